//! The clock of every time limit. It stands still while this process does not run, as after
//! SIGSTOP or in a frozen container, so such time counts against no limit.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A thread of ours reads the clock this often, so a much longer gap means that nothing ran.
const TICK: Duration = Duration::from_millis(250);
const LONGEST_GAP: Duration = Duration::from_millis(1000);

struct RunningTime {
    counted: Instant,
    last_look: Instant,
    is_paused: bool,
}

static TIME: LazyLock<Mutex<RunningTime>> = LazyLock::new(|| {
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(TICK);
            now();
        }
    });
    Mutex::new(RunningTime {
        counted: Instant::now(),
        last_look: Instant::now(),
        is_paused: false,
    })
});

fn up_to_date() -> MutexGuard<'static, RunningTime> {
    let mut time = TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let look = Instant::now();
    let gap = look - time.last_look;
    time.last_look = look;
    if !time.is_paused {
        time.counted += if gap > LONGEST_GAP { TICK } else { gap };
    }
    time
}

/// Now, less the time in which this process did not run. Every deadline is on this clock.
pub(crate) fn now() -> Instant {
    up_to_date().counted
}

/// A deadline for waits that only an event ends.
pub(crate) fn never() -> Instant {
    now() + Duration::from_secs(10 * 365 * 24 * 3600)
}

/// Runs `wait` while the clock of the whole process stands still.
pub(crate) fn uncounted<T>(wait: impl FnOnce() -> T) -> T {
    let was_paused = std::mem::replace(&mut up_to_date().is_paused, true);
    let result = wait();
    up_to_date().is_paused = was_paused;
    result
}
