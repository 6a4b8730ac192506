//! Leases on GPUs. They are file locks, so they hold between runners and die with their holder.
//!
//! A lock belongs to an open file, and lasts until it is unlocked or the last process closes that
//! file. A job's supervisor opens the files, so the lease of a worker that dies lasts until the
//! supervisor has ended what the worker left on the GPU.

use std::collections::BTreeMap;
use std::fs::{File, Permissions, TryLockError};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_setfd};

use crate::machine::need::Gpus;
use crate::machine::target::{Device, DevicePool};
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::text::count;

/// `flock` cannot wait for the first of several files, so the first in line looks again this often.
const LOOK_AGAIN: Duration = Duration::from_millis(3);

const MACHINE_FILE: &str = "machine";
const GATE_FILE: &str = "gate";
const WATCH_REGISTERS_FILE: &str = "watch-registers";

/// Whether other cases may debug on this machine meanwhile.
enum MachineSharing {
    Alone,
    BesideOthers,
}

/// What a job asks of the machine.
#[derive(Clone, Copy)]
pub(crate) struct LeaseRequest {
    pub gpus: Gpus,
    /// amd-dbgapi puts a watchpoint on every GPU of the machine, leased or not, and each GPU has
    /// four registers for all processes together. So one job at a time may set watchpoints.
    pub watch_registers: bool,
}

pub(crate) struct Lease {
    pub devices: Vec<Device>,
    locks: Vec<FileLock>,
}

/// Unlocks its file when it is dropped, since another process may keep the file open.
struct FileLock(File);

impl Drop for FileLock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// The lock files that a worker shares with its supervisor, by name. They serve one lease at a time.
#[derive(Default)]
pub(crate) struct LockFiles(BTreeMap<String, File>);

impl LockFiles {
    /// Opens them for the next child to inherit. One that fails is left out, and taking a lease
    /// then says why.
    pub fn open_for_child(pool: &DevicePool) -> Self {
        let devices = pool.devices.iter().filter(|_| pool.contended);
        let shared = [MACHINE_FILE, WATCH_REGISTERS_FILE].map(String::from);
        let names = devices.map(file_of).chain(shared);
        let inheritable = |name: String| {
            let file = open(&pool.lock_folder, &name).ok()?;
            fcntl_setfd(&file, FdFlags::empty()).ok()?;
            Some((name, file))
        };
        Self(names.filter_map(inheritable).collect())
    }

    /// What the child needs for [`inherit`](Self::inherit).
    pub fn description(&self) -> String {
        let files = self.0.iter();
        let numbers: BTreeMap<_, _> = files.map(|(name, file)| (name, file.as_raw_fd())).collect();
        serde_json::to_string(&numbers).unwrap_or_default()
    }

    /// Takes the files over, and keeps them from this process's own children.
    ///
    /// # Safety
    ///
    /// `description` must be that of the files which this process inherited, and is used once.
    pub unsafe fn inherit(description: &str) -> Result<Self> {
        let doing = "inherit the files of leases";
        let numbers: BTreeMap<String, RawFd> = serde_json::from_str(description).cannot(doing)?;
        let mut files = BTreeMap::new();
        for (name, number) in numbers {
            // SAFETY: it is open, and nothing else owns it.
            let file = unsafe { File::from_raw_fd(number) };
            fcntl_setfd(&file, FdFlags::CLOEXEC).cannot(doing)?;
            files.insert(name, file);
        }
        Ok(Self(files))
    }

    /// Opens the file called `name`, and leaves the locking to the caller.
    fn get(&self, folder: &Path, name: &str) -> io::Result<FileLock> {
        let shared = self.0.get(name);
        shared
            .map_or_else(|| open(folder, name), File::try_clone)
            .map(FileLock)
    }
}

fn file_of(device: &Device) -> String {
    format!("gpu-{}", device.lock_name.replace('/', "_"))
}

impl Lease {
    /// How many devices a lease has. Too few in the pool is an `Error::Unsupported`.
    pub fn size(pool: &DevicePool, gpus: Gpus) -> Result<usize> {
        let present = pool.devices.len();
        let wanted = match gpus {
            Gpus::Exactly(wanted) => wanted,
            Gpus::UpTo(most) => most.min(present),
            Gpus::Machine => present,
        };
        if let Some(why) = &pool.why_empty
            && gpus != Gpus::None
        {
            return Err(Error::Unsupported(why.clone()));
        }
        if wanted > present {
            return Err(Error::Unsupported(format!(
                "needs {}, and has {present}",
                count(wanted, "GPU")
            )));
        }
        Ok(wanted)
    }

    /// Blocks until the devices are free.
    pub fn acquire(pool: &DevicePool, gpus: Gpus) -> Result<Self> {
        let request = LeaseRequest {
            gpus,
            watch_registers: false,
        };
        Self::acquire_with(&LockFiles::default(), pool, request)
    }

    /// Like [`acquire`](Self::acquire), for a process that has a supervisor.
    pub fn acquire_with(
        files: &LockFiles,
        pool: &DevicePool,
        request: LeaseRequest,
    ) -> Result<Self> {
        let wanted = Self::size(pool, request.gpus)?;
        // The kernel debugs a process on every GPU that it can open, whichever of them it uses.
        let must_be_alone = wanted > 0 && pool.serializing_gpu.is_some();
        let company = if request.gpus == Gpus::Machine || must_be_alone {
            MachineSharing::Alone
        } else {
            MachineSharing::BesideOthers
        };
        let take_all = || {
            // The registers come first, so that a job which waits for them keeps no GPU idle.
            let mut registers = None;
            if request.watch_registers && pool.contended {
                let lock = files.get(&pool.lock_folder, WATCH_REGISTERS_FILE)?;
                lock.0.lock()?;
                registers = Some(lock);
            }
            let mut lease = Self::take(files, pool, wanted, company)?;
            lease.locks.extend(registers);
            io::Result::Ok(lease)
        };
        take_all().cannot_at("take a GPU lease in", &pool.lock_folder)
    }

    fn take(
        files: &LockFiles,
        pool: &DevicePool,
        wanted: usize,
        company: MachineSharing,
    ) -> io::Result<Self> {
        let folder = &pool.lock_folder;
        // Whoever holds the turnstile is next, so one that needs many GPUs is not starved.
        let turnstile = (wanted > 0).then(|| wait_at(folder, &turnstile_of(pool)));
        let _turnstile = turnstile.transpose()?;
        // New shared locks would overtake a job that waits to be alone, so that job holds this gate
        // until it has the machine.
        let gate = wait_at(folder, GATE_FILE)?;
        let machine = files.get(folder, MACHINE_FILE)?;
        match company {
            MachineSharing::Alone => machine.0.lock()?,
            MachineSharing::BesideOthers => machine.0.lock_shared()?,
        }
        drop(gate);
        if !pool.contended {
            return Ok(Self {
                devices: pool.devices[..wanted].to_vec(),
                locks: vec![machine],
            });
        }

        loop {
            let mut devices = Vec::new();
            let mut locks = Vec::new();
            for device in &pool.devices {
                if devices.len() == wanted {
                    break;
                }
                let lock = files.get(folder, &file_of(device))?;
                match lock.0.try_lock() {
                    Ok(()) => {
                        devices.push(device.clone());
                        locks.push(lock);
                    }
                    Err(TryLockError::WouldBlock) => {}
                    Err(TryLockError::Error(error)) => return Err(error),
                }
            }
            if devices.len() == wanted {
                locks.push(machine);
                return Ok(Self { devices, locks });
            }
            // All or none: runners that see overlapping sets of GPUs cannot deadlock.
            drop(locks);
            std::thread::sleep(LOOK_AGAIN);
        }
    }
}

fn turnstile_of(pool: &DevicePool) -> String {
    let devices = pool.devices.iter();
    let names: Vec<&str> = devices.map(|device| device.lock_name.as_str()).collect();
    let hash = blake3::hash(names.join(" ").as_bytes());
    format!("next-{}", &hash.to_hex()[..16])
}

/// Blocks until this process alone holds the file. The lock only keeps a place in a queue, so the
/// supervisor need not share it.
fn wait_at(folder: &Path, name: &str) -> io::Result<FileLock> {
    let file = open(folder, name)?;
    file.lock()?;
    Ok(FileLock(file))
}

/// On NFS an exclusive lock needs a file that is open for writing, so every user may write these.
fn open(folder: &Path, name: &str) -> io::Result<File> {
    if !folder.is_dir() {
        files::create_shared_folder(folder)?;
    }
    let path = folder.join(name);
    let mut options = File::options();
    options
        .read(true)
        .write(true)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    match options.clone().create_new(true).open(&path) {
        Ok(file) => {
            file.set_permissions(Permissions::from_mode(0o666))?;
            return Ok(file);
        }
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        Err(error) => return Err(error),
    }
    match options.open(&path) {
        // Another user's file that only they may write. Elsewhere than on NFS, reading is enough.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            options.write(false).open(&path)
        }
        opened => opened,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn two_gpus(folder: &Path) -> DevicePool {
        let mut pool = DevicePool::new("GPUS", Vec::new(), folder.into());
        let gpu = |name: &str| Device {
            lock_name: name.into(),
            ..pool.typical()
        };
        pool.devices = vec![gpu("a"), gpu("b")];
        pool
    }

    #[test]
    fn the_watch_registers_are_held_with_the_gpu_and_stop_no_other_job() {
        let folder = tempfile::tempdir().unwrap();
        let pool = two_gpus(folder.path());
        let lease = |watch_registers| {
            let request = LeaseRequest {
                gpus: Gpus::Exactly(1),
                watch_registers,
            };
            Lease::acquire_with(&LockFiles::default(), &pool, request).unwrap()
        };
        let are_free = || {
            let file = FileLock(open(folder.path(), WATCH_REGISTERS_FILE).unwrap());
            file.0.try_lock().is_ok()
        };

        let watching = lease(true);
        let other = lease(false);
        assert_ne!(watching.devices, other.devices);
        assert!(!are_free());
        drop(watching);
        assert!(are_free());
    }
}
