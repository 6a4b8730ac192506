//! A process that calls the driver, and its calls.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::Duration;

use bytemuck::Pod;

use crate::failure::{Failure, Result};

const BAD_ADDRESS: Failure = Failure::Refused(libc::EFAULT);

/// One program in one process. Like the real driver's state, it ends at `exec`.
#[derive(Clone)]
pub struct Client {
    pub pid: i32,
    memory: Rc<File>,
}

impl Client {
    pub fn open(pid: i32) -> Result<Self> {
        let path = format!("/proc/{pid}/mem");
        match File::options().read(true).write(true).open(&path) {
            Ok(memory) => Ok(Self {
                pid,
                memory: memory.into(),
            }),
            Err(error) if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ESRCH)) => {
                Err(Failure::Refused(libc::ESRCH))
            }
            Err(error) => Err(Failure::Fatal(format!("cannot open {path}: {error}"))),
        }
    }

    /// Address 0 is an error while the program lives. Afterwards, its memory reads as empty.
    pub fn is_alive(&self) -> bool {
        !matches!(self.memory.read_at(&mut [0], 0), Ok(0))
    }

    pub fn read_bytes(&self, address: u64, bytes: &mut [u8]) -> Result {
        let result = self.memory.read_exact_at(bytes, address);
        result.or(Err(BAD_ADDRESS))
    }

    pub fn write_bytes(&self, address: u64, bytes: &[u8]) -> Result {
        let result = self.memory.write_all_at(bytes, address);
        result.or(Err(BAD_ADDRESS))
    }

    pub fn read<T: Pod>(&self, address: u64) -> Result<T> {
        let mut value = T::zeroed();
        self.read_bytes(address, bytemuck::bytes_of_mut(&mut value))?;
        Ok(value)
    }

    pub fn read_array<T: Pod>(&self, address: u64, count: u32) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); count as usize];
        self.read_bytes(address, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    pub fn write<T: Pod>(&self, address: u64, value: T) -> Result {
        self.write_bytes(address, bytemuck::bytes_of(&value))
    }

    /// Writes as much of `value` as a buffer of `room` bytes takes.
    pub fn write_within<T: Pod>(&self, address: u64, room: u32, value: T) -> Result {
        let size = size_of::<T>().min(room as usize);
        self.write_bytes(address, &bytemuck::bytes_of(&value)[..size])
    }
}

/// A call whose thread waits for the answer. A call that blocks is kept as a clone.
#[derive(Clone)]
pub struct Call {
    pub client: Client,
    /// The address of the call's structure.
    pub argument: u64,
    pub connection: Rc<UnixStream>,
}

impl Call {
    pub fn read<T: Pod>(&self) -> Result<T> {
        self.client.read(self.argument)
    }

    pub fn write<T: Pod>(&self, value: T) -> Result {
        self.client.write(self.argument, value)
    }

    /// Lets `change` work on the call's structure, and hands it back.
    pub fn update<T: Pod>(&self, change: impl FnOnce(&mut T) -> Result) -> Result {
        let mut value = self.read()?;
        change(&mut value)?;
        self.write(value)
    }

    /// Takes a result or a negative `errno`.
    pub fn answer(&self, result: i32) {
        // A caller that has died needs no answer.
        let _ = (&*self.connection).write_all(&result.to_ne_bytes());
    }
}

pub fn read_clock(clock: libc::clockid_t) -> Duration {
    // SAFETY: the call only fills in the structure.
    let time = unsafe {
        let mut time = std::mem::zeroed();
        libc::clock_gettime(clock, &mut time);
        time
    };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The clock of every GPU, which ticks at 1 GHz.
pub fn gpu_time() -> u64 {
    read_clock(libc::CLOCK_MONOTONIC).as_nanos() as u64
}
