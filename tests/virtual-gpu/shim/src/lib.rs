//! Preloaded into every process under `mirage run`, this library sends driver calls to the server
//! and stands in for libdrm. It keeps no state of the GPU, so threads, `fork` and `exec` need no care.

#![allow(
    clippy::missing_safety_doc,
    reason = "each function has the contract of the C function that it replaces"
)]

mod protocol;

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::io::{self, Read};
use std::mem::{transmute, zeroed};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::time::{Duration, Instant};

/// What the runtime must read in its environment, whoever has started it.
const RUNTIME_SETTINGS: [(&CStr, &CStr); 2] = [
    // There are no copy engines, so kernels do the copying.
    (c"HSA_ENABLE_SDMA", c"0"),
    // Host memory then comes from the driver, and the server reaches it with no system call.
    (c"HSA_USERPTR_FOR_PAGED_MEM", c"0"),
];

/// Whether `fd` is `/dev/kfd` or a render node, which are all one file.
fn is_device(fd: c_int) -> bool {
    // SAFETY: both calls only fill in the structure that they are given.
    unsafe {
        let (mut open, mut device) = (zeroed(), zeroed());
        libc::fstat(fd, &mut open) == 0
            && libc::stat(c"/dev/kfd".as_ptr(), &mut device) == 0
            && (open.st_dev, open.st_ino) == (device.st_dev, device.st_ino)
    }
}

fn call_server(message: [u64; 2]) -> io::Result<i32> {
    let mut server = UnixStream::connect(protocol::SOCKET)?;
    let (start, size) = (message.as_ptr().cast(), size_of_val(&message));
    // SAFETY: `start` and `size` describe `message`. An empty socket takes it without blocking.
    if unsafe { libc::send(server.as_raw_fd(), start, size, libc::MSG_NOSIGNAL) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let mut answer = [0; 4];
    server.read_exact(&mut answer)?;
    Ok(i32::from_ne_bytes(answer))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ioctl(fd: c_int, request: c_ulong, argument: *mut c_void) -> c_int {
    if (request >> 8) as u8 != b'K' || !is_device(fd) {
        return unsafe { libc::syscall(libc::SYS_ioctl, fd, request, argument) } as c_int;
    }
    match call_server([request, argument as u64]) {
        Ok(result @ 0..) => result,
        Ok(error) => {
            unsafe { *libc::__errno_location() = -error };
            -1
        }
        // The runtime would repeat a failed wait for ever.
        Err(error) => {
            eprintln!("virtual GPU: the server is gone: {error}");
            unsafe { libc::_exit(protocol::FAILURE_STATUS.into()) }
        }
    }
}

/// A debugger can write to device memory that the program itself may not touch, such as scratch.
/// Linux allows that for a shared file only if the mapping is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mmap(
    address: *mut c_void,
    size: usize,
    mut protection: c_int,
    flags: c_int,
    fd: c_int,
    offset: libc::off_t,
) -> *mut c_void {
    if protection == libc::PROT_NONE && flags & libc::MAP_SHARED != 0 && is_device(fd) {
        protection = libc::PROT_READ | libc::PROT_WRITE;
    }
    let [protection, flags, fd] = [protection, flags, fd].map(i64::from);
    unsafe { libc::syscall(libc::SYS_mmap, address, size, protection, flags, fd, offset) as _ }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn getenv(name: *const c_char) -> *const c_char {
    type Getenv = unsafe extern "C" fn(*const c_char) -> *const c_char;
    static ORIGINAL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

    let wanted = unsafe { CStr::from_ptr(name) };
    if let Some((_, value)) = RUNTIME_SETTINGS.iter().find(|(name, _)| *name == wanted) {
        return value.as_ptr();
    }
    let original = find_once(&ORIGINAL, c"getenv", || libc::RTLD_NEXT);
    unsafe { transmute::<*mut c_void, Getenv>(original)(name) }
}

/// HIP spins while it waits for a kernel, and would take a whole CPU from the server. This makes it
/// nap between its looks at the signal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hsa_signal_wait_scacquire(
    signal: u64,
    condition: c_int,
    wanted: i64,
    nanoseconds: u64,
    hint: c_int,
) -> i64 {
    type Wait = unsafe extern "C" fn(u64, c_int, i64, u64, c_int) -> i64;
    static ORIGINAL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
    const SPINNING: c_int = 1;

    let original = find_once(&ORIGINAL, c"hsa_signal_wait_scacquire", || unsafe {
        let already_loaded = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
        libc::dlopen(c"libhsa-runtime64.so.1".as_ptr(), already_loaded)
    });
    let original = unsafe { transmute::<*mut c_void, Wait>(original) };
    let wait = |limit| unsafe { original(signal, condition, wanted, limit, hint) };
    if hint != SPINNING {
        return wait(nanoseconds);
    }
    let started = Instant::now();
    loop {
        let (value, waited) = (wait(0), started.elapsed());
        if protocol::meets(value, condition as u32, wanted) != Some(false)
            || waited >= Duration::from_nanos(nanoseconds)
        {
            return value;
        }
        std::thread::sleep((waited / 8).min(Duration::from_millis(5)));
    }
}

/// The function of `library` that one of ours replaces. It takes no lock, which `fork` could strand.
fn find_once(found: &AtomicPtr<c_void>, name: &CStr, library: fn() -> *mut c_void) -> *mut c_void {
    if found.load(Ordering::Relaxed).is_null() {
        // SAFETY: the name is a C string.
        let function = unsafe { libc::dlsym(library(), name.as_ptr()) };
        found.store(function, Ordering::Relaxed);
    }
    found.load(Ordering::Relaxed)
}

/// A device's handle is a descriptor of its own, plus one so that it is never null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_device_initialize(
    fd: c_int,
    major: *mut u32,
    minor: *mut u32,
    device: *mut usize,
) -> c_int {
    unsafe {
        let own = libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 0);
        if own < 0 {
            return -*libc::__errno_location();
        }
        (*major, *minor, *device) = (3, 57, own as usize + 1);
    }
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_device_get_fd(device: usize) -> c_int {
    device as c_int - 1
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_device_deinitialize(device: usize) -> c_int {
    unsafe { libc::close(amdgpu_device_get_fd(device)) }
}

#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_get_marketing_name(_device: usize) -> *const c_char {
    protocol::NAME.as_ptr()
}

/// Fills in `struct amdgpu_gpu_info` as far as the runtime reads it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_query_gpu_info(_device: usize, info: *mut [u32; 19]) -> c_int {
    const FAMILY_ID: usize = 3;
    const COUNTER_KILOHERTZ: usize = 18;
    let mut words = [0; 19];
    words[FAMILY_ID] = 141;
    words[COUNTER_KILOHERTZ] = 1_000_000;
    unsafe { info.write(words) };
    0
}
