//! Stop reports.

use std::ops::Range;

use super::words::*;
use super::{frame, lane_list, thread_id, unwrapped_lines, value};
use crate::gdb::model::{LaneId, Stop, StopReason, ThreadId, Value};
use crate::gdb::syntax::split_top_level;
use crate::sys::system::Exit;
use crate::sys::text::re;

/// A stop, and where its report lies in the text.
pub(crate) struct StopReport {
    pub stop: Stop,
    pub span: Range<usize>,
}

/// What a `[Switching to ...]` line says.
#[derive(Clone, Copy, Default)]
pub(crate) struct Switch {
    pub thread: Option<ThreadId>,
    pub lane: Option<LaneId>,
}

/// Every report in `text` that has a headline. `switch` reads the dialect's switching lines.
pub(crate) fn stops(text: &str, switch: impl Fn(&str) -> Option<Switch>) -> Vec<StopReport> {
    let mut reports: Vec<StopReport> = Vec::new();
    let mut is_open = false;
    let mut early_switch: Option<(Switch, usize)> = None;
    let lines = unwrapped_lines(text);
    for (at, (line, span)) in lines.iter().cloned().enumerate() {
        // With one thread, only the values under it tell a watchpoint's banner from a reply to `watch`.
        let has_values = lines
            .get(at + 2)
            .is_some_and(|(below, _)| OLD_VALUE.starts(below) || NEW_VALUE.starts(below));
        let open = reports.last_mut().filter(|_| is_open);
        if let Some(switched) = switch(&line) {
            match open {
                // A signal's banner comes before its switching lines.
                Some(report) if report.stop.frame.is_none() => apply(switched, &mut report.stop),
                _ => early_switch = Some((switched, early_switch.map_or(span.start, |(_, at)| at))),
            }
        } else if let Some(mut stop) = headline(&line, has_values) {
            let (switched, start) = early_switch
                .take()
                .unwrap_or((Switch::default(), span.start));
            apply(switched, &mut stop);
            is_open = !matches!(
                stop.reason,
                StopReason::Exited(_) | StopReason::ThreadExited
            );
            reports.push(StopReport {
                stop,
                span: start..span.end,
            });
        } else if let Some(report) = open
            && absorb(&line, &mut report.stop)
        {
            report.span.end = span.end;
            is_open = source_line(&line).is_none();
        } else if !line.is_empty() && !line.starts_with("warning: ") {
            // That switch was the reply to a command.
            early_switch = None;
        }
    }
    for report in &mut reports {
        report.stop.text = text[report.span.clone()].into();
    }
    reports
}

/// Where a step, `until` or `finish` ended. Such a stop has no headline.
pub(crate) fn step_end(text: &str, switch: impl Fn(&str) -> Option<Switch>) -> Option<Stop> {
    let mut stop = blank(StopReason::Stepped);
    for (line, _) in unwrapped_lines(text) {
        if let Some(switched) = switch(&line) {
            apply(switched, &mut stop);
        } else if let Some(number) = source_line(&line) {
            stop.line = Some(number);
        } else if RETURNED.starts(&line) {
            stop.returned = value(&line).ok();
        } else if !RUN_TILL_EXIT.starts(&line)
            && let Some(found) = frame(&line)
        {
            stop.line = found.line;
            stop.frame = Some(found);
        }
    }
    stop.text = text.into();
    (stop.line.is_some() || stop.frame.is_some()).then_some(stop)
}

/// Whether all of a report was read. Words that the readers do not know end up in the name of its
/// function, or leave it without a place or without its lanes.
pub(crate) fn is_understood(stop: &Stop) -> bool {
    let function = stop.function();
    let has_stray_words = THREAD
        .strip_from(function)
        .is_some_and(|rest| rest.starts_with(' '))
        || (split_top_level(function).len() > 1 && !function.contains("operator"))
        || (function.contains("lane") && re!(r"(?:^| )lanes? [\[\d]").is_match(function));
    let names_a_lane = |line: &str| SWITCHING.starts(line) && line.contains(", lane ");
    let has_lost_lane = stop.switched_to.is_none() && stop.text.lines().any(names_a_lane);
    let is_half_a_hit = matches!(stop.reason, StopReason::Breakpoint(_))
        && ((stop.frame.is_none() && stop.line.is_none())
            || (stop.switched_to.is_some() && stop.lanes.is_empty()));
    !(has_stray_words || has_lost_lane || is_half_a_hit)
}

/// Whether `line` reports the end of a process.
pub(crate) fn is_process_end(line: &str) -> bool {
    ending(line).is_some_and(|stop| stop.reason != StopReason::ThreadExited)
}

fn blank(reason: StopReason) -> Stop {
    Stop {
        reason,
        thread: None,
        thread_name: None,
        inferior: None,
        switched_to: None,
        lanes: Vec::new(),
        frame: None,
        line: None,
        returned: None,
        text: String::new(),
    }
}

fn apply(switch: Switch, stop: &mut Stop) {
    stop.thread = stop.thread.or(switch.thread);
    stop.switched_to = switch.lane.or(stop.switched_to);
}

fn headline(line: &str, has_values: bool) -> Option<Stop> {
    if let Some(stop) = ending(line) {
        return Some(stop);
    }
    let signs = [BREAKPOINT, CATCHPOINT, WATCHPOINT, RECEIVED_SIGNAL, STOPPED];
    if !signs.iter().any(|word| word.is_in(line)) {
        return None;
    }
    let subject = re!(format!(
        r#"^(?:{THREAD} ([\d.]+)(?: "(.*?)")?|\w+ thread|{PROGRAM}) ({HIT}|{RECEIVED_SIGNAL}|{STOPPED}$)"#
    ));
    let subject = subject.captures(line);
    let rest = &line[subject.as_ref().map_or(0, |found| found[0].len())..];
    let mut stop = match subject.as_ref().map_or("", |found| &found[3]) {
        verb if STOPPED.is(verb) => blank(StopReason::Stopped),
        verb if RECEIVED_SIGNAL.is(verb) => {
            blank(StopReason::Signal(rest.split(',').next()?.into()))
        }
        verb => hit(rest, has_values || !verb.is_empty())?,
    };
    if let Some(subject) = subject {
        stop.thread = subject.get(1).and_then(|id| thread_id(id.as_str()));
        stop.thread_name = subject.get(2).map(|name| name.as_str().into());
    }
    Some(stop)
}

fn ending(line: &str) -> Option<Stop> {
    if THREAD_EXITED.is(line) {
        return Some(blank(StopReason::ThreadExited));
    }
    if let Some(signal) = TERMINATED.strip_from(line) {
        return Some(blank(StopReason::Exited(Exit::Signal(
            signal.split(',').next()?.into(),
        ))));
    }
    let of_inferior = INFERIOR.strip_from(line)?;
    let found = re!(format!(
        r"^(\d+) \(.*\) (?:{EXITED_NORMALLY}|{EXITED_WITH_CODE} ([0-7]+))\]$"
    ))
    .captures(of_inferior)?;
    let code = found
        .get(2)
        .map_or(Ok(0), |octal| i32::from_str_radix(octal.as_str(), 8))
        .ok()?;
    Some(Stop {
        inferior: found[1].parse().ok(),
        ..blank(StopReason::Exited(Exit::Code(code)))
    })
}

fn hit(text: &str, may_be_watchpoint: bool) -> Option<Stop> {
    if may_be_watchpoint
        && let Some(found) = re!(format!(r"^[A-Za-z (/)]*{WATCHPOINT} (\d+): ")).captures(text)
    {
        return Some(blank(StopReason::Watchpoint {
            number: found[1].parse().ok()?,
            old: None,
            new: None,
        }));
    }
    let banner = re!(format!(
        r"^(?:{BREAKPOINT}|{CATCHPOINT}) (\d+)(?:\.\d+)?(?: \(.*?\))?, (?:{WITH_LANES} \[?([\d -]+)\]?, )?"
    ));
    let found = banner.captures(text)?;
    let mut stop = blank(StopReason::Breakpoint(found[1].parse().ok()?));
    stop.lanes = found
        .get(2)
        .map_or(Some(Vec::new()), |list| lane_list(list.as_str()))?;
    absorb(&text[found[0].len()..], &mut stop);
    Some(stop)
}

/// Adds a line under the headline to `stop`. False if it is no part of the report.
fn absorb(line: &str, stop: &mut Stop) -> bool {
    if let StopReason::Watchpoint { old, new, .. } = &mut stop.reason {
        for (label, place) in [(OLD_VALUE, old), (NEW_VALUE, new)] {
            if let Some(text) = label.strip_from(line) {
                *place = Some(Value(text.into()));
                return true;
            }
        }
    }
    if let Some(number) = source_line(line) {
        stop.line = stop.line.or(Some(number));
        return true;
    }
    if stop.frame.is_none() && !line.to_lowercase().starts_with("warning") {
        stop.frame = frame(line);
        stop.line = stop.frame.as_ref().and_then(|frame| frame.line);
        return stop.frame.is_some();
    }
    false
}

/// `12<TAB>code`, with an address in front if the stop is within the line.
fn source_line(line: &str) -> Option<u32> {
    let line = line.strip_prefix("warning: ").unwrap_or(line);
    let mut cells = line.split('\t').skip_while(|cell| cell.starts_with("0x"));
    let number = cells.next()?.parse().ok()?;
    cells.next().map(|_| number)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reasons(text: &str) -> Vec<StopReason> {
        stops(text, |_| None)
            .into_iter()
            .map(|report| report.stop.reason)
            .collect()
    }

    #[test]
    fn endings() {
        let text = "[Inferior 2 (process 9) exited with code 012]\n\
                    Program terminated with signal SIGKILL, Killed.\nCommand aborted, thread exited.\n";
        let exits = [Exit::Code(10), Exit::Signal("SIGKILL".into())].map(StopReason::Exited);
        assert_eq!(
            reasons(text),
            [&exits[..], &[StopReason::ThreadExited]].concat()
        );
    }

    #[test]
    fn replies_that_only_look_like_stops() {
        let text = "Breakpoint 1 at 0x1: file k.cpp, line 3.\nHardware watchpoint 2: x\n\
                    $1 = \"Thread 1 hit Breakpoint 1, f ()\"\n[Thread 0x1 (LWP 2) exited]\n";
        assert_eq!(reasons(text), []);
    }

    #[test]
    fn a_report_ends_at_its_source_line() {
        let text = "\nThread 2.7 \"k\" hit Breakpoint 3.1, with lanes [0-2 8], k (n=1) at k.cpp:5\n5\t  n++;\n$1 = 4\n";
        let [StopReport { stop, span }] = &stops(text, |_| None)[..] else {
            panic!()
        };
        assert_eq!(
            (stop.thread.unwrap().inferior(), &stop.lanes[..]),
            (2, &[0, 1, 2, 8][..])
        );
        assert_eq!(
            (stop.function(), stop.line, &text[span.end..]),
            ("k", Some(5), "$1 = 4\n")
        );
    }

    #[test]
    fn finish_names_the_caller_and_the_value() {
        let text = "Run till exit from #0  f () at k.cpp:2\n0x10 in g (a=1) at k.cpp:9\n9\t  f();\nValue returned is $3 = 42\n";
        let stop = step_end(text, |_| None).unwrap();
        assert_eq!((stop.function(), stop.line), ("g", Some(9)));
        assert_eq!(stop.returned.unwrap().text(), "42");
        assert!(step_end("The program is not being run.\n", |_| None).is_none());
    }
}
