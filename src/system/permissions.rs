//! What the machine lets a debugger do.

use rustix::process::{Resource, Rlimit, geteuid, getrlimit, setrlimit};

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

/// Level 1 is no obstacle: the programs invite a debugger.
pub(crate) fn why_no_attaching() -> Option<String> {
    let scope =
        ptrace_scope().filter(|&scope| scope > 2 || (scope == 2 && !geteuid().is_root()))?;
    Some(format!("kernel.yama.ptrace_scope is {scope}"))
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

/// Sets this process's limit on core files to the most, or to nothing.
pub(crate) fn allow_cores(allowed: bool) {
    let maximum = getrlimit(Resource::Core).maximum;
    // Moving within the hard limit cannot fail.
    let _ = setrlimit(
        Resource::Core,
        Rlimit {
            current: if allowed { maximum } else { Some(0) },
            maximum,
        },
    );
}
