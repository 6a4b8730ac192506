//! Turns a session into steps that hold no line number and no thread number.

use std::collections::BTreeSet;

use super::listen::{Heard, WavePlace};
use super::step::{Place, Step};
use crate::text::re;
use crate::{Exit, Stop, StopReason, parse};

pub(super) struct Story {
    pub steps: Vec<Step>,
    /// The program, with a marker on each line that a step names.
    pub source: Vec<String>,
    file: String,
    /// Whether the selected wave may be another on the next run.
    is_wave_uncertain: bool,
    is_in_own_file: bool,
}

impl Story {
    /// `file` is the name of the program in the suite.
    pub fn tell(heard: &[Heard], file: &str, source: &str) -> Self {
        let source = source.lines().map(Into::into).collect();
        let mut story = Self {
            steps: Vec::new(),
            source,
            file: file.into(),
            is_wave_uncertain: false,
            is_in_own_file: true,
        };
        for (line, number) in heard.iter().zip(1..) {
            story.add(line, number, heard);
        }
        story
    }

    fn add(&mut self, line: &Heard, number: usize, all: &[Heard]) {
        let command = &line.command;
        let name = format!(
            "step {number}: {}",
            crate::text::head(command, 48).trim_end()
        );
        let step = if let Some(found) =
            re!(r"^(?:b|br|break|(tb|tbreak)) +(.*?)(?: +if +(.*))?$").captures(command)
        {
            let hitters = parse::breakpoint(&line.reply)
                .map(|point| waves_that_hit(point.number, all))
                .unwrap_or_default();
            let wave = hitters.first().copied().filter(|_| hitters.len() == 1);
            let condition = found.get(3).map(|condition| condition.as_str().to_owned());
            Step::Break {
                place: self.place(&found[2]),
                condition,
                wave,
                once: found.get(1).is_some(),
            }
        } else if let Some(stop) = &line.stop {
            if let StopReason::Breakpoint(point) = stop.reason {
                self.is_wave_uncertain = waves_that_hit(point, all).len() > 1;
            }
            self.resumption(name, command, stop)
        } else if let Some((group, index)) = line
            .wave
            .filter(|_| re!(r"^t(?:hread)? +[\d.]+$").is_match(command))
        {
            Step::SelectWave(group, index)
        } else {
            let shows_other_waves =
                re!(r"^(?:i(?:nfo)? +th|thread +(?:apply|find))").is_match(command);
            match line.reply.is_empty() || shows_other_waves || self.is_wave_uncertain {
                true => Step::Send(command.clone()),
                false => Step::Snapshot {
                    name,
                    command: command.clone(),
                },
            }
        };
        self.steps.push(step);
    }

    fn resumption(&mut self, name: String, command: &str, stop: &Stop) -> Step {
        if let Some(frame) = &stop.frame {
            self.is_in_own_file = frame
                .file
                .as_ref()
                .is_some_and(|file| file.ends_with(&self.file));
        }
        let command = command.to_owned();
        match &stop.reason {
            StopReason::Signal(signal) if signal == "SIGINT" => Step::Interrupt(command),
            StopReason::Exited(Exit::Code(code)) => Step::Exit {
                name,
                command,
                code: *code,
            },
            _ => {
                let marker = stop
                    .line
                    .filter(|_| self.is_in_own_file)
                    .and_then(|line| self.marker(line));
                Step::Resume {
                    name,
                    command,
                    marker,
                }
            }
        }
    }

    fn place(&mut self, typed: &str) -> Place {
        let line = typed.rsplit(':').next().and_then(|line| line.parse().ok());
        let is_here = !typed.contains(':') || typed.contains(&self.file);
        line.filter(|_| is_here)
            .and_then(|line| self.marker(line))
            .map_or_else(|| Place::AsTyped(typed.into()), Place::Marker)
    }

    /// The line's own comment if no other line has it, else a new one.
    fn marker(&mut self, line: u32) -> Option<String> {
        let comment = |text: &str| {
            text.rsplit_once("//")
                .map(|(_, comment)| comment.trim().to_owned())
        };
        let comments: Vec<Option<String>> = self.source.iter().map(|text| comment(text)).collect();
        let uses = |wanted: &str| {
            comments
                .iter()
                .flatten()
                .filter(|comment| *comment == wanted)
                .count()
        };
        let text = self
            .source
            .get_mut((line as usize).checked_sub(1)?)
            .filter(|text| !text.ends_with('\\'))?;
        if let Some(own) = comment(text).filter(|own| !own.is_empty() && uses(own) == 1) {
            return Some(own);
        }
        let fresh = (1..)
            .map(|number| format!("stop {number}"))
            .find(|fresh| uses(fresh) == 0)?;
        *text += &format!(" // {fresh}");
        Some(fresh)
    }
}

/// Empty if the kernel had one wave, which needs no choosing.
fn waves_that_hit(breakpoint: u32, all: &[Heard]) -> BTreeSet<WavePlace> {
    let hits = all.iter().filter(|line| {
        line.stop
            .as_ref()
            .is_some_and(|stop| stop.reason == StopReason::Breakpoint(breakpoint))
    });
    let has_choice = hits.clone().any(|line| line.wave_count > 1);
    hits.filter(|_| has_choice)
        .filter_map(|line| line.wave)
        .collect()
}
