//! What the machine lets a debugger do.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit, setrlimit};

fn setting(name: &str) -> Option<String> {
    Some(
        std::fs::read_to_string(format!("/proc/sys/kernel/{name}"))
            .ok()?
            .trim()
            .into(),
    )
}

/// Yama's level, where there is Yama.
pub(crate) fn ptrace_scope() -> Option<u32> {
    setting("yama/ptrace_scope")?.parse().ok()
}

/// Why no debugger can run here, found by trying what every debugger does first.
pub(crate) fn why_no_tracing() -> Option<String> {
    // The child never gets as far as running this.
    let mut trial = Command::new("/proc/self/exe");
    // SAFETY: both are single system calls, which are safe between fork and exec.
    unsafe {
        trial.pre_exec(|| match libc::ptrace(libc::PTRACE_TRACEME, 0, 0, 0) {
            0 => libc::_exit(0),
            _ => Err(io::Error::last_os_error()),
        })
    };
    let refusal = match trial.status() {
        Ok(status) if status.success() => return None,
        Ok(status) => format!("a process that tried it {}", super::exit_of(status)),
        Err(error) => error.to_string(),
    };
    let fix = match ptrace_scope() {
        Some(scope @ 2..) => format!("kernel.yama.ptrace_scope is {scope}, and must be at most 1"),
        _ => "a container needs --cap-add=SYS_PTRACE and a seccomp profile that allows it".into(),
    };
    Some(format!("ptrace is forbidden here ({refusal}); {fix}"))
}

/// Yama's level 1 is no obstacle, since the programs invite a debugger. Its higher levels ask the
/// same of attaching as of starting a program.
pub(crate) fn why_no_attaching() -> Option<String> {
    why_no_tracing()
}

/// Lets the user attach to what `command` starts, where Yama would allow only its ancestors.
pub(crate) fn invite_debuggers(command: &mut Command) {
    // SAFETY: prctl is one system call, which is safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            // It fails where there is no Yama, and so no need for it.
            let _ = rustix::process::set_ptracer(rustix::process::PTracer::Any);
            Ok(())
        })
    };
}

pub(crate) fn why_no_cores() -> Option<String> {
    if getrlimit(Resource::Core).maximum == Some(0) {
        return Some("the hard limit on core files is 0".into());
    }
    let pattern = setting("core_pattern").unwrap_or_default();
    let is_elsewhere = pattern.is_empty() || pattern.starts_with(['|', '/', '@']);
    is_elsewhere.then(|| {
        format!("kernel.core_pattern is {pattern:?}, so cores do not land in the program's folder")
    })
}

/// Lets this process's children dump the largest cores that the hard limit allows.
pub(crate) fn allow_cores() {
    limit_cores(getrlimit(Resource::Core).maximum);
}

/// Lets a debugger dump core, while the programs that it starts keep this process's limit. Many of
/// them crash on purpose, and the core of one that uses a GPU takes gigabytes.
pub(crate) struct CoresOfDebugger {
    /// The kernel's list of its children, which is read afresh each time.
    children: Option<File>,
}

impl CoresOfDebugger {
    /// `debugger` is an unreaped child. Without the list of its children it gets no cores.
    pub fn allow(debugger: u32) -> Self {
        let children = File::open(format!("/proc/{debugger}/task/{debugger}/children")).ok();
        if children.is_some() {
            let maximum = getrlimit(Resource::Core).maximum;
            limit_cores_of(
                debugger,
                Rlimit {
                    current: maximum,
                    maximum,
                },
            );
        }
        Self { children }
    }

    /// Call it before each command. A program stops at a fatal signal, so it can dump core only
    /// after a later command.
    pub fn withhold_from_programs(&self) {
        let mut list = [0; 4096];
        let length = self
            .children
            .as_ref()
            .and_then(|file| file.read_at(&mut list, 0).ok());
        let list = String::from_utf8_lossy(&list[..length.unwrap_or(0)]);
        // Each number ends with a space, so one that was cut off is left out.
        for child in list
            .split_inclusive(' ')
            .filter_map(|it| it.strip_suffix(' ')?.parse().ok())
        {
            limit_cores_of(child, getrlimit(Resource::Core));
        }
    }
}

fn limit_cores_of(process: u32, limit: Rlimit) {
    if let Some(process) = Pid::from_raw(process.cast_signed()) {
        // The process may have ended.
        let _ = prlimit(Some(process), Resource::Core, limit);
    }
}

pub(crate) fn forbid_cores() {
    limit_cores(Some(0));
}

fn limit_cores(current: Option<u64>) {
    let maximum = getrlimit(Resource::Core).maximum;
    // Moving within the hard limit cannot fail.
    let _ = setrlimit(Resource::Core, Rlimit { current, maximum });
}
