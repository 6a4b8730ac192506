//! Answers a job from its recording.
//!
//! Each process has a queue of its entries. Reading takes them up to the next thing that was
//! typed, and then finds silence. Typing must match that next thing, or else the job has diverged,
//! and nothing more is played.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::rc::Rc;

use serde::de::DeserializeOwned;

use super::NeutralPaths;
use crate::gdb::transport::{Arrival, QUOTE_NEXT_KEY, Transport};
use crate::replay::format::{Entry, Question};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::job_clock::Deadline;
use crate::sys::system::Exit;

const SIGTERM: &str = "(SIGTERM)";
const CUT: &str = "the recording ends here, because the case said more than a recording keeps";

pub(super) struct Playback {
    paths: NeutralPaths,
    answers: RefCell<BTreeMap<Question, VecDeque<serde_json::Value>>>,
    processes: RefCell<VecDeque<RecordedProcess>>,
    is_cut: bool,
    divergence: RefCell<Option<String>>,
}

struct RecordedProcess {
    pid: u32,
    arguments: Vec<String>,
    entries: VecDeque<Entry>,
}

struct PlayedTransport {
    process: RecordedProcess,
    playback: Rc<Playback>,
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
    pub fn new(file: &Path, paths: NeutralPaths) -> Self {
        let mut answers: BTreeMap<Question, VecDeque<_>> = BTreeMap::new();
        let mut processes: VecDeque<RecordedProcess> = VecDeque::new();
        let mut is_cut = false;
        let mut first_of_part = 0;
        let text = files::read_text(file).unwrap_or_default();
        for entry in text
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
        {
            match entry {
                Entry::Answer { question, answer } => {
                    answers.entry(question).or_default().push_back(answer)
                }
                Entry::Started { pid, arguments } => {
                    processes.push_back(RecordedProcess {
                        pid,
                        arguments,
                        entries: VecDeque::new(),
                    });
                }
                Entry::Sent(number, _)
                | Entry::Said(number, _)
                | Entry::Printed(number, _)
                | Entry::Drained(number, _)
                | Entry::Waiting(number)
                | Entry::Silence(number)
                | Entry::Terminated(number)
                | Entry::Exited(number, _)
                | Entry::Killed(number, _) => {
                    if let Some(process) = processes.get_mut(number.saturating_add(first_of_part)) {
                        process.entries.push_back(entry);
                    }
                }
                Entry::Part => first_of_part = processes.len(),
                Entry::Cut => is_cut = true,
                Entry::Case(_) => {}
            }
        }
        Self {
            paths,
            answers: answers.into(),
            processes: processes.into(),
            is_cut,
            divergence: RefCell::default(),
        }
    }

    /// The answers to one question come in their order, and the last one stays.
    pub fn answer<T: DeserializeOwned>(&self, question: &Question) -> Result<T> {
        let question = match question {
            Question::Build(program) => &Question::Build(self.paths.apply(program)),
            other => other,
        };
        let mut all = self.answers.borrow_mut();
        let answer = all
            .get_mut(question)
            .and_then(|answers| match answers.len() {
                0 | 1 => answers.front().cloned(),
                _ => answers.pop_front(),
            });
        let Some(answer) = answer else {
            return Err(self.diverge(&format!("the question {question:?}"), "no answer to it"));
        };
        serde_json::from_value(answer).map_err(|error| {
            self.diverge(
                &format!("the question {question:?}"),
                &format!("a damaged answer: {error}"),
            )
        })
    }

    pub fn next_process(self: &Rc<Self>, arguments: &[String]) -> Result<Box<dyn Transport>> {
        self.check_on_track()?;
        let describe = |arguments: &[String]| format!("a start of `{}`", arguments.join(" "));
        let wanted = self.paths.apply(&describe(arguments));
        match self.processes.borrow_mut().pop_front() {
            Some(process) if describe(&process.arguments) == wanted => {
                Ok(Box::new(PlayedTransport {
                    process,
                    playback: self.clone(),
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

    fn diverge(&self, now: &str, recorded: &str) -> Error {
        let how = format!("the case has left its recording\nnow:      {now}\nrecorded: {recorded}");
        Error::Setup(self.divergence.borrow_mut().get_or_insert(how).clone())
    }
}

impl PlayedTransport {
    /// Passes the next thing that was done to the process, which must be `now`.
    fn act(&mut self, now: &str) -> Result<()> {
        self.playback.check_on_track()?;
        let entries = &mut self.process.entries;
        let next = entries
            .iter()
            .enumerate()
            .find_map(|(at, entry)| match entry {
                Entry::Sent(_, text) => Some((at, text.as_str())),
                Entry::Terminated(_) => Some((at, SIGTERM)),
                _ => None,
            });
        let at = match next {
            Some((at, recorded)) if recorded == now => at,
            Some((_, recorded)) => {
                return Err(self.playback.diverge(now.trim_end(), recorded.trim_end()));
            }
            None if self.playback.is_cut => return Err(self.playback.diverge(now.trim_end(), CUT)),
            None => return Err(self.playback.diverge(now.trim_end(), "nothing more")),
        };
        let later = entries.split_off(at).into_iter().skip(1);
        // Text that the case has not read yet is still to come, but a wait that it left out is not.
        entries.retain(|entry| !matches!(entry, Entry::Silence(_) | Entry::Waiting(_)));
        entries.extend(later);
        Ok(())
    }
}

impl Transport for PlayedTransport {
    fn pid(&self) -> u32 {
        self.process.pid
    }

    fn send(&mut self, keys: &[u8]) -> Result<()> {
        self.act(&self.playback.paths.apply(&typed_text(keys)))
    }

    fn receive(&mut self, _: Deadline) -> Result<Arrival> {
        self.playback.check_on_track()?;
        let entries = &mut self.process.entries;
        let arrival = match entries.front() {
            Some(Entry::Said(_, text)) => Arrival::Said(text.clone()),
            Some(Entry::Printed(_, text) | Entry::Drained(_, text)) => {
                Arrival::Printed(text.clone())
            }
            Some(Entry::Exited(_, code)) => Arrival::Ended(Exit::Code(*code)),
            Some(Entry::Killed(_, signal)) => Arrival::Ended(Exit::Signal(signal.clone())),
            Some(Entry::Silence(_)) => Arrival::Silence,
            // Nobody waited here when it was recorded, so what would have come is not known.
            Some(Entry::Sent(_, text)) => {
                return Err(self.playback.diverge("a wait", text.trim_end()));
            }
            None if self.playback.is_cut => return Err(self.playback.diverge("a wait", CUT)),
            _ => return Err(self.playback.diverge("a wait", "no such wait")),
        };
        entries.pop_front();
        Ok(arrival)
    }

    fn take_printed(&mut self) -> Result<String> {
        let mut printed = String::new();
        while let Some(Entry::Printed(_, text)) = self.process.entries.front() {
            printed += text;
            self.process.entries.pop_front();
        }
        if let Some(Entry::Drained(_, text)) = self.process.entries.front() {
            printed += text;
            self.process.entries.pop_front();
        }
        Ok(printed)
    }

    fn is_waiting_for_input(&mut self) -> bool {
        let is_waiting = matches!(self.process.entries.front(), Some(Entry::Waiting(_)));
        if is_waiting {
            self.process.entries.pop_front();
        }
        is_waiting
    }

    fn terminate(&mut self) {
        // The wait that follows reports a divergence.
        let _ = self.act(SIGTERM);
    }
}
