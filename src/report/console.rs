//! What a run prints while it goes on: a line for each test, and for one that is slow.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::results::check::{Check, Verdict, title};
use crate::results::format::{CaseResult, RunEvent, RunResults, Status};
use crate::sys::console::say;
use crate::sys::text::one_line;

pub(crate) const TIMING_HEADING: &str = "Times on ";
/// A test is called slow after this long, and again whenever its time has doubled.
const SLOW: Duration = Duration::from_secs(30);

pub(crate) struct Console {
    progress: ProgressBar,
    running: Vec<RunningTest>,
    is_quiet: bool,
    /// Where there is no progress bar to show what is running.
    slow_watch: Option<(mpsc::Sender<Vec<RunningTest>>, JoinHandle<()>)>,
}

pub(crate) struct ConsoleStyle {
    /// Prints nothing for a job that passes.
    pub is_quiet: bool,
    pub shows_progress: bool,
}

#[derive(Clone)]
struct RunningTest {
    name: String,
    /// When it started, and later by as long as it has waited for a GPU.
    since: Instant,
    waiting_since: Option<Instant>,
}

impl RunningTest {
    fn set_waiting(&mut self, is_waiting: bool, now: Instant) {
        self.since = now - self.time_at_work(now);
        self.waiting_since = is_waiting.then_some(now);
    }

    fn time_at_work(&self, now: Instant) -> Duration {
        self.waiting_since.unwrap_or(now) - self.since
    }
}

pub(super) fn painted(status: Status, width: usize) -> String {
    let style = match status {
        Status::Passed => AnsiColor::Green.on_default(),
        Status::Failed | Status::NotRun => AnsiColor::Red.on_default().bold(),
        _ => AnsiColor::Yellow.on_default(),
    };
    format!("{style}{status:<width$}{style:#}")
}

impl Console {
    pub fn new(cases: usize, style: ConsoleStyle) -> Self {
        let is_terminal = std::io::stdout().is_terminal();
        let is_live = style.shows_progress && is_terminal;
        let target = if is_live {
            ProgressDrawTarget::stdout()
        } else {
            ProgressDrawTarget::hidden()
        };
        let progress = ProgressBar::with_draw_target(Some(cases as u64), target);
        if is_live
            && let Ok(style) =
                ProgressStyle::with_template("[{pos}/{len}] {elapsed} running: {wide_msg}")
        {
            progress.set_style(style);
            progress.enable_steady_tick(Duration::from_millis(500));
        }
        let slow_watch = (!is_terminal).then(|| {
            let (sender, updates) = mpsc::channel();
            (
                sender,
                std::thread::spawn(move || watch_for_slow_tests(&updates)),
            )
        });
        Self {
            progress,
            running: Vec::new(),
            is_quiet: style.is_quiet,
            slow_watch,
        }
    }

    pub fn observe(&mut self, event: &RunEvent) {
        match event {
            RunEvent::CaseStarted(id) => self.running.push(RunningTest {
                name: one_line(id.as_str()),
                since: Instant::now(),
                waiting_since: None,
            }),
            RunEvent::AwaitsGpu(id, is_waiting) => {
                let name = one_line(id.as_str());
                if let Some(test) = self.running.iter_mut().find(|test| test.name == name) {
                    test.set_waiting(*is_waiting, Instant::now());
                }
            }
            RunEvent::CaseFinished(case) => {
                let name = one_line(case.id.as_str());
                self.running.retain(|test| test.name != name);
                self.progress.inc(1);
                if case.status != Status::NotRun
                    && !(self.is_quiet && case.status == Status::Passed)
                {
                    let all = self.progress.length().unwrap_or_default();
                    let line = case_line(case, self.progress.position(), all);
                    self.progress.suspend(|| say!("{line}"));
                }
            }
        }
        let names: Vec<&str> = self.running.iter().map(|test| &*test.name).collect();
        self.progress.set_message(names.join(", "));
        if let Some((watch, _)) = &self.slow_watch {
            let _ = watch.send(self.running.clone());
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
        if let Some((sender, thread)) = self.slow_watch.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

/// `updates` lists the running tests whenever they change.
fn watch_for_slow_tests(updates: &mpsc::Receiver<Vec<RunningTest>>) {
    let mut running = Vec::new();
    let mut last_look = Instant::now();
    loop {
        match updates.recv_timeout(Duration::from_secs(1)) {
            Ok(tests) => running = tests,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        let now = Instant::now();
        for test in &running {
            if is_newly_slow(test.time_at_work(last_look), test.time_at_work(now)) {
                let (name, seconds) = (&test.name, test.time_at_work(now).as_secs_f64());
                say!("SLOW        {name:<34} {seconds:>6.0} s  still running");
            }
        }
        last_look = now;
    }
}

fn is_newly_slow(at_last_look: Duration, now: Duration) -> bool {
    let doublings = |time: Duration| (time.as_secs() / SLOW.as_secs()).checked_ilog2();
    doublings(now) > doublings(at_last_look)
}

/// `3 PASS, 1 FAIL`.
pub(super) fn tally<'a>(checks: impl IntoIterator<Item = &'a Check>) -> String {
    let mut counts: BTreeMap<Verdict, usize> = BTreeMap::new();
    for check in checks {
        *counts.entry(check.verdict).or_default() += 1;
    }
    let parts = counts
        .iter()
        .map(|(verdict, count)| format!("{count} {verdict}"));
    parts.collect::<Vec<_>>().join(", ")
}

/// The line of the test that ended as number `done` of `all`.
fn case_line(case: &CaseResult, done: u64, all: u64) -> String {
    let mut details = match case.status {
        Status::Unsupported => match case.checks() {
            [first, ..] if case.id.is_case() => one_line(first.remark.as_deref().unwrap_or("")),
            // DejaGnu's files give their reason as a result's name.
            [.., last] => title(last),
            [] => String::new(),
        },
        _ => tally(case.checks()),
    };
    if case.attempts.len() > 1 && case.status != Status::Unsupported {
        let failed = case.attempts.iter().filter(|it| it.has_failed_by_itself());
        details += &format!(
            "; {} of {} runs failed",
            failed.count(),
            case.attempts.len()
        );
    }
    if case.fails_as_before() {
        details += "; as in the baseline";
    }
    format!(
        "{} {:<34} {:>6.2} s  {details:<18} [{done}/{all}]",
        painted(case.status, 11),
        case.id,
        case.seconds()
    )
}

/// A line for each case, the slowest first.
pub(crate) fn timing(results: &RunResults) -> String {
    let mut cases: Vec<&CaseResult> = results.cases.iter().collect();
    cases.sort_by(|a, b| b.seconds().total_cmp(&a.seconds()));
    let lines = cases
        .iter()
        .map(|case| format!("{:>8.2} s  {}\n", case.seconds(), case.id));
    format!(
        "{TIMING_HEADING}{}\n{}",
        results.target,
        lines.collect::<String>()
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::tests::nightly;

    #[test]
    fn each_test_has_a_line_with_a_count() {
        let cases = nightly().cases;
        let lines = cases
            .iter()
            .zip(1..)
            .map(|(case, done)| case_line(case, done, 14) + "\n");
        let lines: String = lines.collect();
        insta::assert_snapshot!(anstream::adapter::strip_str(&lines).to_string());
    }

    #[test]
    fn a_wait_for_a_gpu_makes_no_test_slow() {
        let (start, time) = (Instant::now(), Duration::from_secs);
        let mut test = RunningTest {
            name: "a".into(),
            since: start,
            waiting_since: None,
        };
        test.set_waiting(true, start + time(2));
        assert_eq!(test.time_at_work(start + time(50)), time(2));
        test.set_waiting(true, start + time(60));
        test.set_waiting(false, start + time(100));
        assert_eq!(test.time_at_work(start + time(103)), time(5));
    }

    #[test]
    fn a_slow_test_is_named_whenever_its_time_has_doubled() {
        let time = Duration::from_secs;
        let named = (1..300).filter(|&now| is_newly_slow(time(now - 1), time(now)));
        assert_eq!(named.collect::<Vec<_>>(), [30, 60, 120, 240]);
    }
}
