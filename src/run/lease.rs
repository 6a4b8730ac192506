//! Leases on GPUs. They are file locks, so they hold between runners and die with their holder.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::IoContext;
use crate::targets::{Device, DevicePool};
use crate::text::count;
use crate::{Error, Gpus, Result};

/// `flock` cannot wait for the first of several files, so the first in line looks again this often.
const LOOK_AGAIN: Duration = Duration::from_millis(3);

pub(crate) struct Lease {
    pub devices: Vec<Device>,
    _locks: Vec<File>,
}

impl Lease {
    /// Blocks until the devices are free. Too few in the pool is an `Error::Unsupported`.
    pub fn acquire(pool: &DevicePool, gpus: Gpus) -> Result<Self> {
        let present = pool.devices.len();
        let wanted = match gpus {
            Gpus::Exactly(wanted) => wanted,
            Gpus::UpTo(most) => most.min(present),
            Gpus::Machine => present,
        };
        if wanted > present {
            return Err(Error::Unsupported(format!(
                "needs {}, and has {present}",
                count(wanted, "GPU")
            )));
        }
        let folder = folder();
        Self::take(&folder, pool, wanted, gpus == Gpus::Machine)
            .cannot_at("take a GPU lease in", &folder)
    }

    fn take(folder: &Path, pool: &DevicePool, wanted: usize, alone: bool) -> io::Result<Self> {
        if !folder.is_dir() {
            fs::create_dir_all(folder)?;
            // Every user of the machine shares it. If another made it first, they did this.
            let _ = fs::set_permissions(folder, Permissions::from_mode(0o1777));
        }
        // Whoever holds the turnstile is next, so one that needs many GPUs is not starved.
        let names: Vec<&str> = pool
            .devices
            .iter()
            .map(|device| device.lock_name.as_str())
            .collect();
        let turnstile = open(
            folder,
            &format!(
                "next-{}",
                &blake3::hash(names.join(" ").as_bytes()).to_hex()[..16]
            ),
        )?;
        turnstile.lock()?;
        let machine = open(folder, "machine")?;
        if alone {
            machine.lock()?
        } else {
            machine.lock_shared()?
        }
        if !pool.contended {
            return Ok(Self {
                devices: pool.devices[..wanted].to_vec(),
                _locks: vec![machine],
            });
        }

        loop {
            let (mut devices, mut locks) = (Vec::new(), Vec::new());
            for device in &pool.devices {
                if devices.len() == wanted {
                    break;
                }
                let lock = open(
                    folder,
                    &format!("gpu-{}", device.lock_name.replace('/', "_")),
                )?;
                match lock.try_lock() {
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
                return Ok(Self {
                    devices,
                    _locks: locks,
                });
            }
            // All or none: runners that see overlapping sets of GPUs cannot deadlock.
            drop(locks);
            std::thread::sleep(LOOK_AGAIN);
        }
    }
}

/// Not under `TMPDIR`, which differs between the users who must agree on it.
fn folder() -> PathBuf {
    let chosen = std::env::var_os("GDBCASES_LOCK_DIR").filter(|folder| !folder.is_empty());
    chosen.map_or_else(|| "/tmp/gdbcases-leases".into(), PathBuf::from)
}

/// Reading is enough for a lock, and is all that another user's file allows.
fn open(folder: &Path, name: &str) -> io::Result<File> {
    let path = folder.join(name);
    match File::create_new(&path) {
        Ok(file) => file
            .set_permissions(Permissions::from_mode(0o644))
            .map(|()| file),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => File::options()
            .read(true)
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
            .open(path),
        Err(error) => Err(error),
    }
}
