//! Puts off a fatal signal until this process has ended and reaped a child.

use std::sync::atomic::{AtomicI32, Ordering};

use crate::sys::system;

static CAUGHT: AtomicI32 = AtomicI32::new(0);

extern "C" fn note(signal: i32) {
    CAUGHT.store(signal, Ordering::SeqCst);
}

/// A signal that came meanwhile takes its course when this is dropped. Those that are handled or
/// ignored already are left alone. signal-hook cannot serve, since it never restores the default.
pub(super) struct HeldSignals(Vec<i32>);

impl HeldSignals {
    pub fn hold() -> Self {
        let mut held = Vec::new();
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            if system::handler_of(signal) == libc::SIG_DFL {
                // SAFETY: the handler only stores to an atomic.
                unsafe { libc::signal(signal, note as extern "C" fn(i32) as libc::sighandler_t) };
                held.push(signal);
            }
        }
        Self(held)
    }

    pub fn has_caught_one(&self) -> bool {
        self.0.contains(&CAUGHT.load(Ordering::SeqCst))
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        for &signal in &self.0 {
            // SAFETY: the default action runs none of our code.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        if self.has_caught_one() {
            let _ = signal_hook::low_level::raise(CAUGHT.load(Ordering::SeqCst));
        }
    }
}
