//! Tells a GPU test that is skipped because something is broken from one that does not apply.

use std::path::Path;

use crate::sys::files;
use crate::sys::text::re;

/// Where `hooks.tcl` writes the messages of each failed build, with a NUL after them.
pub(super) const FAILED_BUILDS_FILE: &str = "failed-builds";
/// Their `allow_` procs ask about the host and the debugger, as for Python or `fork`.
const HOST_LIBRARIES: [&str; 2] = ["lib/gdb.exp", "lib/gdbserver-support.exp"];

/// The compiler's messages for each build, other than a probe's, that failed in `folder`.
pub(super) fn failed_builds(folder: &Path) -> Vec<String> {
    let text = files::read_text(&folder.join(FAILED_BUILDS_FILE)).unwrap_or_default();
    text.split_terminator('\0').map(String::from).collect()
}

/// Whether `result` says that a `require` found no working GPU, compiler or debugger.
pub(super) fn is_refusal_of_gpu(result: &str, testsuite: &Path) -> bool {
    let Some(requirement) = result.strip_prefix("require failed: ") else {
        return false;
    };
    if requirement.ends_with("(remote debugging)") {
        return false;
    }
    let probe = requirement.split(' ').next().unwrap_or_default();
    let names_a_fault = re!(
        r"(?i) \(.*(failed to (compile|build|link)|no .*compiler|compiler not found|no suitable amdgpu|amd-dbgapi)"
    );
    let guards_a_kind_of_test = probe.starts_with("allow_");
    (guards_a_kind_of_test || names_a_fault.is_match(requirement))
        && !is_about_the_host(probe, testsuite)
}

fn is_about_the_host(probe: &str, testsuite: &Path) -> bool {
    let definition = format!("proc {probe} ");
    HOST_LIBRARIES.iter().any(|library| {
        files::read_text(&testsuite.join(library)).is_ok_and(|text| text.contains(&definition))
    })
}
