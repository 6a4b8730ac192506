//! A private mount namespace in which the machine seems to have AMD's driver.

use std::ffi::{CString, c_ulong};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::ptr::null;

use crate::failure::checked;
use crate::{memory, topology};

/// A folder that every machine has. A tmpfs covers it only while the namespace is set up.
const WORKSHOP: &str = "/tmp";

/// Moves this process there, and returns the file that is `/dev/kfd` and every render node.
pub fn enter(shim: &Path, gpus: usize) -> Result<File, String> {
    // SAFETY: the call takes no pointer.
    checked(unsafe { libc::unshare(libc::CLONE_NEWNS) })
        .map_err(|error| format!("cannot make a mount namespace, which needs root: {error}"))?;
    // Without this, the mounts below would reach the machine's own namespace.
    mount("", "/", "", libc::MS_REC | libc::MS_PRIVATE, "")
        .map_err(|error| format!("the root folder must be a mount point: {error}"))?;
    furnish(shim, gpus).map_err(|error| format!("cannot set up the devices: {error}"))
}

fn furnish(shim: &Path, gpus: usize) -> io::Result<File> {
    let shim = fs::read(shim)?;
    mount("tmpfs", WORKSHOP, "tmpfs", 0, "size=100%,mode=755")?;

    write("dev/kfd", "")?;
    let device = in_workshop("dev/kfd");
    fs::create_dir(in_workshop("dev/dri"))?;
    for gpu in 0..gpus {
        let node = format!("dev/dri/renderD{}", topology::render_minor(gpu));
        fs::hard_link(&device, in_workshop(node))?;
    }
    let device = File::options().read(true).write(true).open(device)?;
    device.set_len(memory::DEVICE_FILE_SIZE)?;

    // With a copy, the shim may be rebuilt during a run.
    write("dev/virtual-gpu/shim.so", shim)?;
    write("etc/ld.so.preload", "/dev/virtual-gpu/shim.so\n")?;
    for (path, text) in topology::files(gpus) {
        write(format!("sys/devices/virtual/kfd/kfd/topology/{path}"), text)?;
    }
    fs::create_dir_all(in_workshop("sys/class/kfd"))?;
    let link = in_workshop("sys/class/kfd/kfd");
    symlink("../../devices/virtual/kfd/kfd", link)?;

    for folder in ["dev", "etc", "sys/class", "sys/devices/virtual"] {
        add_to(folder)?;
    }
    // SAFETY: the path is a C string.
    checked(unsafe { libc::umount2(c_path(WORKSHOP)?.as_ptr(), libc::MNT_DETACH) })?;
    Ok(device)
}

/// Puts the workshop's `folder` in place of the machine's, with those of its entries that ours lacks.
fn add_to(folder: &str) -> io::Result<()> {
    let (ours, real) = (in_workshop(folder), Path::new("/").join(folder));
    for entry in real.read_dir()? {
        let entry = entry?;
        let (original, copy) = (entry.path(), ours.join(entry.file_name()));
        let found = entry.metadata()?;
        if copy.symlink_metadata().is_ok() {
            continue;
        } else if found.is_symlink() {
            symlink(original.read_link()?, copy)?;
        } else if original == Path::new("/dev/ptmx") {
            // Linux looks for the terminals beside this node, and finds none beside a bound one.
            // SAFETY: the path is a C string.
            checked(unsafe { libc::mknod(c_path(&copy)?.as_ptr(), found.mode(), found.rdev()) })?;
            fs::set_permissions(copy, found.permissions())?;
        } else {
            match found.is_dir() {
                true => fs::create_dir(&copy)?,
                false => fs::write(&copy, "")?,
            }
            bind(&original, &copy)?;
        }
    }
    bind(&ours, &real)
}

fn in_workshop(path: impl AsRef<Path>) -> PathBuf {
    Path::new(WORKSHOP).join(path)
}

fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let path = in_workshop(path);
    fs::create_dir_all(path.parent().expect("the path is in a folder"))?;
    fs::write(path, contents)
}

fn bind(source: &Path, target: &Path) -> io::Result<()> {
    mount(source, target, "", libc::MS_BIND | libc::MS_REC, "")
}

fn c_path(path: impl AsRef<Path>) -> io::Result<CString> {
    Ok(CString::new(path.as_ref().as_os_str().as_bytes())?)
}

fn mount(
    source: impl AsRef<Path>,
    target: impl AsRef<Path>,
    kind: &str,
    flags: c_ulong,
    options: &str,
) -> io::Result<()> {
    let (from, to) = (c_path(source)?, c_path(&target)?);
    let (kind, options) = (CString::new(kind)?, CString::new(options)?);
    let options = match options.is_empty() {
        true => null(),
        false => options.as_ptr().cast(),
    };
    // SAFETY: every pointer is a C string or null.
    let result = unsafe { libc::mount(from.as_ptr(), to.as_ptr(), kind.as_ptr(), flags, options) };
    checked(result).map(drop).map_err(|error| {
        io::Error::other(format!("mounting {}: {error}", target.as_ref().display()))
    })
}
