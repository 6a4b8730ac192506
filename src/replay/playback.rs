//! Answers a job from its recording.
//!
//! Each process has a queue of its events. Reading takes them up to the next thing that was
//! typed, and then finds silence. Typing must match that next thing, or else the job has diverged,
//! and nothing more is played. Only the driver's own commands may come and go between releases.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::format::{Question, RecordedEvent};
use super::privacy::{PrivacyMask, PrivateNames};
use crate::gdb::transport::{Arrival, QUOTE_NEXT_KEY, Transport};
use crate::sys::error::{Error, Result};
use crate::sys::job_clock::{Clock, Deadline};
use crate::sys::system::Exit;

/// How a prompt ends, on the command line and in MI.
const PROMPT_END: &str = "(gdb) ";
const SIGTERM: &str = "(SIGTERM)";
const NOT_RUN: &str = "the recorded run ended before it had run this case";
const CUT: &str = "the recording ends here, because the case said more than a recording keeps";

pub(crate) struct Playback {
    folders: PrivacyMask,
    answers: RefCell<BTreeMap<Question, VecDeque<Box<RawValue>>>>,
    processes: RefCell<VecDeque<RecordedProcess>>,
    is_cut: bool,
    divergence: RefCell<Option<String>>,
}

struct RecordedProcess {
    pid: u32,
    arguments: Vec<String>,
    events: VecDeque<RecordedEvent>,
}

struct PlayedTransport {
    process: RecordedProcess,
    playback: Rc<Playback>,
    /// Where the command of the driver's own lies that is about to be sent.
    announced: Option<usize>,
}

fn deed_of_the_case(event: &RecordedEvent) -> Option<&str> {
    match event {
        RecordedEvent::Sent(_, line) => Some(line),
        RecordedEvent::Terminated(_) => Some(SIGTERM),
        _ => None,
    }
}

/// Keys as the text that they spell.
pub(super) fn typed_text(keys: &[u8]) -> String {
    let unquoted: Vec<u8> = keys
        .iter()
        .copied()
        .filter(|&key| key != QUOTE_NEXT_KEY)
        .collect();
    String::from_utf8_lossy(&unquoted).into()
}

impl Playback {
    /// The runner wrote `file` from a recording that it has checked.
    pub fn new(file: &Path, names: &PrivateNames) -> Self {
        let mut answers: BTreeMap<Question, VecDeque<_>> = BTreeMap::new();
        let mut processes: VecDeque<RecordedProcess> = VecDeque::new();
        let mut is_cut = false;
        let mut first_of_part = 0;
        let mut divergence = None;
        for event in super::read_events(file) {
            match event {
                RecordedEvent::Answer { question, answer } => {
                    answers.entry(question).or_default().push_back(answer)
                }
                RecordedEvent::Started { pid, arguments } => {
                    processes.push_back(RecordedProcess {
                        pid,
                        arguments,
                        events: VecDeque::new(),
                    });
                }
                RecordedEvent::Part => first_of_part = processes.len(),
                RecordedEvent::Cut => is_cut = true,
                RecordedEvent::NotRun => divergence = Some(NOT_RUN.into()),
                _ => {
                    let number = event.process().and_then(|n| n.checked_add(first_of_part));
                    if let Some(process) = number.and_then(|number| processes.get_mut(number)) {
                        process.events.push_back(event);
                    }
                }
            }
        }
        Self {
            folders: names.folders_only().mask(),
            answers: answers.into(),
            processes: processes.into(),
            is_cut,
            divergence: divergence.into(),
        }
    }

    pub fn has_answer(&self, question: &Question) -> bool {
        let question = question.without_folders(&self.folders);
        self.answers.borrow().contains_key(&question)
    }

    /// The answers to one question come in their order, and the last one stays.
    pub fn answer<T: DeserializeOwned>(&self, question: &Question) -> Result<T> {
        let question = question.without_folders(&self.folders);
        let asked = format!("the question {question:?}");
        let mut all = self.answers.borrow_mut();
        let answer = all
            .get_mut(&question)
            .and_then(|answers| match answers.len() {
                0 | 1 => answers.front().cloned(),
                _ => answers.pop_front(),
            });
        let answer = answer.ok_or_else(|| self.diverge(&asked, "no answer to it"))?;
        serde_json::from_str(answer.get())
            .map_err(|error| self.diverge(&asked, &format!("a damaged answer: {error}")))
    }

    pub fn next_process(self: &Rc<Self>, arguments: &[String]) -> Result<Box<dyn Transport>> {
        self.check_on_track()?;
        let describe = |arguments: &[String]| format!("a start of `{}`", arguments.join(" "));
        let wanted = self.folders.apply(&describe(arguments));
        match self.processes.borrow_mut().pop_front() {
            Some(process) if describe(&process.arguments) == wanted => {
                Ok(Box::new(PlayedTransport {
                    process,
                    playback: self.clone(),
                    announced: None,
                }))
            }
            Some(other) => Err(self.diverge(&wanted, &describe(&other.arguments))),
            None => Err(self.diverge(&wanted, "no further process")),
        }
    }

    pub fn divergence(&self) -> Option<String> {
        self.divergence.borrow().clone()
    }

    fn check_on_track(&self) -> Result<()> {
        match self.divergence() {
            Some(how) => Err(Error::Setup(how)),
            None => Ok(()),
        }
    }

    pub fn diverge(&self, now: &str, recorded: &str) -> Error {
        let how = format!("the case has left its recording\nnow:      {now}\nrecorded: {recorded}");
        Error::Setup(self.divergence.borrow_mut().get_or_insert(how).clone())
    }
}

impl PlayedTransport {
    /// Where the driver's own command `line` was sent, before the case did anything else.
    fn find_housekeeping(&self, line: &str) -> Option<usize> {
        let events = self.process.events.iter();
        let mut before_the_case = events.take_while(|event| deed_of_the_case(event).is_none());
        before_the_case
            .position(|event| matches!(event, RecordedEvent::Housekeeping(_, sent) if sent == line))
    }

    /// Where the case did `now` next. Otherwise, what it did instead.
    fn find(&self, now: &str) -> Result<usize, &str> {
        let mut events = self.process.events.iter().enumerate();
        match events.find_map(|(at, event)| Some((at, deed_of_the_case(event)?))) {
            Some((at, deed)) if deed == now => Ok(at),
            // In format 1, a case's command that the driver also sends counts as housekeeping.
            next => self.find_housekeeping(now).ok_or(match next {
                Some((_, deed)) => deed,
                None if self.playback.is_cut => CUT,
                None => "nothing more",
            }),
        }
    }

    /// Passes the next thing that was done to the process, which must be `now`.
    fn act(&mut self, now: &str) -> Result<()> {
        self.playback.check_on_track()?;
        let found = self.announced.take().map_or_else(|| self.find(now), Ok);
        let at = found.map_err(|then| self.playback.diverge(now.trim_end(), then.trim_end()))?;
        let later = self.process.events.split_off(at).into_iter().skip(1);
        while self.skip_housekeeping() {}
        // Text that the case has not read yet is still to come, but a wait that it left out is not.
        self.process.events.retain(|event| {
            use RecordedEvent::{OutOfTime, Silence, Waiting};
            !matches!(event, Silence(_) | Waiting(_) | OutOfTime(_))
        });
        self.process.events.extend(later);
        Ok(())
    }

    /// Drops the first command of the driver's own that is left, and the debugger's reply to it.
    fn skip_housekeeping(&mut self) -> bool {
        let events = &mut self.process.events;
        let is_housekeeping = |event: &_| matches!(event, RecordedEvent::Housekeeping(..));
        let Some(mut at) = events.iter().position(is_housekeeping) else {
            return false;
        };
        events.remove(at);
        while let Some(event) = events.get_mut(at) {
            match event {
                RecordedEvent::Said(_, text) => match text.split_once(PROMPT_END) {
                    Some((_, after_the_prompt)) => {
                        *text = after_the_prompt.into();
                        break;
                    }
                    None => text.clear(),
                },
                RecordedEvent::Sent(..) | RecordedEvent::Housekeeping(..) => break,
                _ => {}
            }
            at += 1;
        }
        true
    }

    /// Passes the next event if it is such a one.
    fn pass(&mut self, is_such: fn(&RecordedEvent) -> bool) -> bool {
        let events = &mut self.process.events;
        events.front().is_some_and(is_such) && events.pop_front().is_some()
    }
}

impl Transport for PlayedTransport {
    fn pid(&self) -> u32 {
        self.process.pid
    }

    fn send(&mut self, keys: &[u8]) -> Result<()> {
        self.act(&self.playback.folders.apply(&typed_text(keys)))
    }

    fn announce_housekeeping(&mut self, line: &str) -> bool {
        self.announced = self.find_housekeeping(&self.playback.folders.apply(&format!("{line}\n")));
        self.announced.is_some()
    }

    fn receive(&mut self, _: Deadline) -> Result<Arrival> {
        self.playback.check_on_track()?;
        while let Some(RecordedEvent::Housekeeping(..)) = self.process.events.front() {
            self.skip_housekeeping();
        }
        let events = &mut self.process.events;
        let arrival = match events.front() {
            Some(RecordedEvent::Said(_, text)) => Arrival::Said(text.clone()),
            Some(RecordedEvent::Printed(_, text) | RecordedEvent::Drained(_, text)) => {
                Arrival::Printed(text.clone())
            }
            Some(RecordedEvent::Exited(_, code)) => Arrival::Ended(Exit::Code(*code)),
            Some(RecordedEvent::Killed(_, signal)) => Arrival::Ended(Exit::Signal(signal.clone())),
            Some(RecordedEvent::Silence(_)) => Arrival::Silence,
            // Nobody waited here when it was recorded, so what would have come is not known.
            Some(RecordedEvent::Sent(_, text)) => {
                return Err(self.playback.diverge("a wait", text.trim_end()));
            }
            None if self.playback.is_cut => return Err(self.playback.diverge("a wait", CUT)),
            _ => return Err(self.playback.diverge("a wait", "no such wait")),
        };
        events.pop_front();
        Ok(arrival)
    }

    fn take_printed(&mut self) -> Result<String> {
        let mut printed = String::new();
        while let Some(RecordedEvent::Printed(_, text)) = self.process.events.front() {
            printed += text;
            self.process.events.pop_front();
        }
        if let Some(RecordedEvent::Drained(_, text)) = self.process.events.front() {
            printed += text;
            self.process.events.pop_front();
        }
        Ok(printed)
    }

    fn is_waiting_for_input(&mut self) -> bool {
        self.pass(|event| matches!(event, RecordedEvent::Waiting(_)))
    }

    fn is_out_of_time(&mut self, _: &Clock) -> bool {
        self.pass(|event| matches!(event, RecordedEvent::OutOfTime(_)))
    }

    fn terminate(&mut self) {
        // The wait that follows reports a divergence.
        let _ = self.act(SIGTERM);
    }
}
