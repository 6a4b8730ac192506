//! Keeps the signals of a test away from processes that are not its own, and ends its own with it.
//!
//! Debian 12's `kill` program reads `kill -9 -12345` as "every process", and some of GDB's tests
//! run that command.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use landlock::{Ruleset, RulesetAttr, RulesetStatus, Scope};
use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter};
use rustix::process::{Signal, set_parent_process_death_signal};

/// From now on, this thread and all that it starts can signal only each other. Before Linux 6.12,
/// or without Landlock, they only lose the means to signal every process at once.
pub(crate) fn confine_signals() {
    let confined = Ruleset::default()
        .scope(Scope::Signal)
        .and_then(Ruleset::create)
        .and_then(|rules| rules.restrict_self());
    if !confined.is_ok_and(|status| status.ruleset == RulesetStatus::FullyEnforced) {
        // A sandbox that refuses this as well has nothing else to offer.
        let _ = refuse_signals_to_everyone();
    }
}

/// Makes the kernel kill what `command` starts when this thread ends. That is all that is left to
/// free a GPU if one SIGKILL hits the runner and the supervisors at once.
pub(crate) fn tie_to_this_thread(command: &mut Command) {
    // SAFETY: prctl is one system call, which is safe between fork and exec.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

/// Makes `kill(-1, ...)` fail with EPERM. The filter is written out, because the crates that make
/// filters kill 32-bit programs, which GDB's tests run.
fn refuse_signals_to_everyone() -> io::Result<()> {
    let instruction = |code: u32, k: u32, jf: u8| sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let load = |offset: usize| instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0);
    let skip_unless = |value: u32, skipped: u8| instruction(BPF_JMP | BPF_JEQ, value, skipped);
    let answer = |action: u32| instruction(BPF_RET, action, 0);
    let mut filter = [
        load(std::mem::offset_of!(seccomp_data, nr)),
        skip_unless(libc::SYS_kill as u32, 3),
        load(std::mem::offset_of!(seccomp_data, args)),
        skip_unless((-1_i32).cast_unsigned(), 1),
        answer(libc::SECCOMP_RET_ERRNO | libc::EPERM.cast_unsigned()),
        answer(libc::SECCOMP_RET_ALLOW),
    ];
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_mut_ptr(),
    };
    // SAFETY: the kernel only reads `program` and `filter`, which outlive the calls.
    let is_installed = unsafe {
        libc::prctl(
            libc::PR_SET_NO_NEW_PRIVS,
            1_usize,
            0_usize,
            0_usize,
            0_usize,
        ) == 0
            && libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) == 0
    };
    match is_installed {
        true => Ok(()),
        false => Err(io::Error::last_os_error()),
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    /// Signal 0 is never delivered: it only asks whether a signal could be.
    fn shell_may_signal(target: &str) -> bool {
        let mut shell = Command::new("bash");
        shell.args(["-c", &format!("builtin kill -0 -- {target}")]);
        shell.output().unwrap().status.success()
    }

    #[test]
    fn without_landlock_a_signal_to_every_process_is_still_refused() {
        assert!(shell_may_signal("-1"));
        // The filter stays with the thread that installs it.
        let confined = std::thread::spawn(|| {
            super::refuse_signals_to_everyone().unwrap();
            [shell_may_signal("-1"), shell_may_signal("$$")]
        });
        assert_eq!(confined.join().unwrap(), [false, true]);
    }
}
