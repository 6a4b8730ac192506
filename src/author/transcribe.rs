//! Turns a session into steps that hold no line number, no thread number and no wave size.

use super::prompt::TypedCommand;
use super::source::ProgramCopy;
use crate::case::Cx;
use crate::gdb::model::{Stop, StopReason};
use crate::gdb::parse;
use crate::machine::need::Need;
use crate::script::command::{self, CommandKind};
use crate::script::{GridItem, SMALLEST_WAVE, ScriptStep, ScriptTest, StepNote};
use crate::sys::console::say;
use crate::sys::text::re;

/// Why a command is kept with no check of its reply.
#[derive(Clone, Copy)]
enum WhyUnchecked {
    UncertainPlace,
    OtherWaves,
    SimulatedMachine,
    HostThread,
    UnmarkedLine,
    Address,
}

impl WhyUnchecked {
    fn tell(self, command: &str) {
        let why = match self {
            Self::UncertainPlace => {
                "it follows an interrupt or a breakpoint that several waves hit, so the next run \
                 may be elsewhere. Use `tbreak`, or a condition that one wave meets"
            }
            Self::OtherWaves => "it shows other waves, which may be anywhere",
            Self::SimulatedMachine => "it shows the machine, which here is no GPU",
            Self::HostThread => "the runtime decides what its threads do",
            Self::UnmarkedLine => "it stops at no line of the program that can take a marker",
            Self::Address => "a value that it reports holds an address",
        };
        say!("No check of `{command}`: {why}.");
    }
}

struct ScriptWriter<'a> {
    cx: &'a Cx,
    session: &'a [TypedCommand],
    /// The name of the program's file.
    file: &'a str,
    source: &'a mut ProgramCopy,
    script: ScriptTest,
    /// Whether the selected thread may be another on the next run, or somewhere else.
    is_place_uncertain: bool,
    is_in_own_file: bool,
    /// A lane of the wave that the steps so far have selected.
    selected: Option<GridItem>,
}

/// Adds the steps and needs of `session` to `script`, and a marker to `source` on each line that a
/// step names.
pub(super) fn transcribe(
    session: &[TypedCommand],
    cx: &Cx,
    script: ScriptTest,
    source: &mut ProgramCopy,
) -> ScriptTest {
    let mut writer = ScriptWriter {
        cx,
        session,
        file: &script.source_name(),
        source,
        script,
        is_place_uncertain: false,
        is_in_own_file: true,
        selected: None,
    };
    writer.need(Need::Unoptimized);
    for (index, exchange) in session.iter().enumerate() {
        let steps = writer.steps(index);
        if !steps.is_empty() {
            writer.note_needs(exchange);
        }
        writer.script.steps.extend(steps);
    }
    writer.script
}

impl ScriptWriter<'_> {
    /// None for a command that has no place in a test.
    fn steps(&mut self, index: usize) -> Vec<ScriptStep> {
        let exchange = &self.session[index];
        let kind = CommandKind::of(&exchange.command);
        let (_, arguments) = command::split(&exchange.command);
        if exchange.body.is_some() {
            let mut block = ScriptStep::new(&exchange.command, []);
            block.body = exchange.body.clone();
            if command::runs_its_block(&exchange.command) {
                block.notes.push(self.check_of_text(&exchange.command));
            }
            return vec![block];
        }
        if let Some(stop) = &exchange.stop {
            return self.resumption(index, stop);
        }
        if kind == CommandKind::Aside || kind.resumes() || command::is_a_slip(&exchange.reply) {
            return Vec::new();
        }
        let is_a_number = re!(r"^[\d.]+$").is_match(arguments);
        match kind {
            CommandKind::Break | CommandKind::BreakOnce => {
                Vec::from_iter(self.breakpoint(exchange))
            }
            CommandKind::Thread | CommandKind::Lane if is_a_number => self.selection(exchange),
            _ => vec![ScriptStep::new(&exchange.command, self.check_of(exchange))],
        }
    }

    fn breakpoint(&mut self, exchange: &TypedCommand) -> Option<ScriptStep> {
        let number = parse::breakpoint(&exchange.reply).ok()?.number;
        let (verb, arguments) = command::split(&exchange.command);
        let (location, condition) = command::location_and_condition(arguments);
        let hits = self.hits_of(number);
        let (mut words, mut note) = (vec![verb.to_owned()], None);
        match self.place(location, &hits) {
            Some(place) => {
                words.push(place);
                note = (!hits.is_empty()).then_some(StepNote::OnGpu);
            }
            None => words.push(location.into()),
        }
        words.extend(condition.map(|condition| format!("if {condition}")));
        let tie = self.tie(&hits).map(StepNote::InWaveOf);
        if tie.is_some() {
            self.need(Need::Python);
        }
        Some(ScriptStep::new(
            words.join(" ").trim(),
            note.into_iter().chain(tie),
        ))
    }

    /// The exchanges in which a wave hit the breakpoint, by their indexes.
    fn hits_of(&self, breakpoint: u32) -> Vec<usize> {
        let mut hits = Vec::new();
        for (index, exchange) in self.session.iter().enumerate() {
            let reason = exchange.stop.as_ref().map(|stop| &stop.reason);
            if reason == Some(&StopReason::Breakpoint(breakpoint)) && exchange.selected.is_some() {
                hits.push(index);
            }
        }
        hits
    }

    /// The lane that the user went on with, if all the hits were by one wave.
    fn tie(&self, hits: &[usize]) -> Option<GridItem> {
        let size = self.cx.wave_size();
        let wave_at = |index: usize| {
            let item = self.session[index].selected?;
            Some((item.group, item.index / size))
        };
        let &first = hits.first()?;
        if hits.iter().any(|&hit| wave_at(hit) != wave_at(first)) {
            return None;
        }
        let mut later = self.session[first + 1..].iter();
        let is_kept = |next: &&TypedCommand| {
            CommandKind::of(&next.command) != CommandKind::Aside && !command::is_a_slip(&next.reply)
        };
        match later.find(is_kept) {
            Some(next) if CommandKind::of(&next.command) == CommandKind::Lane => next.selected,
            _ => self.session[first].selected,
        }
    }

    /// A marker or a device function in place of what was typed, if there is one.
    fn place(&mut self, typed: &str, hits: &[usize]) -> Option<String> {
        if let Some(marker) = self.marker_of_typed_line(typed) {
            return Some(format!("{{{marker}}}"));
        }
        let mut functions = Vec::new();
        for &hit in hits {
            let stop = self.session[hit].stop.as_ref();
            let frame = stop.and_then(|stop| stop.frame.as_ref());
            functions.extend(frame.map(|frame| (&frame.function, &frame.file)));
        }
        functions.dedup();
        let name = typed.strip_prefix(&format!("{}:", self.file));
        match functions[..] {
            [(function, file)] if command::is_a_function(name.unwrap_or(typed)) => {
                let is_in_the_file = self.is_own_file(file.as_deref())
                    && !self.source.forces_inlining()
                    && command::is_a_function(function);
                let option = if is_in_the_file { "" } else { "-qualified " };
                Some(format!("{option}{function}"))
            }
            _ => None,
        }
    }

    fn is_own_file(&self, path: Option<&str>) -> bool {
        path.and_then(|path| path.rsplit('/').next()) == Some(self.file)
    }

    /// For `27` or `FILE:27`.
    fn marker_of_typed_line(&mut self, typed: &str) -> Option<String> {
        let found = re!(r"^(?:'?(.*?)'?:)?(\d+)$").captures(typed)?;
        let is_here = match found.get(1) {
            Some(file) => self.is_own_file(Some(file.as_str())),
            None => self.is_in_own_file,
        };
        if !is_here {
            return None;
        }
        self.source.marker(found[2].parse().ok()?)
    }

    fn resumption(&mut self, index: usize, stop: &Stop) -> Vec<ScriptStep> {
        let exchange = &self.session[index];
        let kind = CommandKind::of(&exchange.command);
        let (verb, arguments) = command::split(&exchange.command);
        let mut step = ScriptStep::new(&exchange.command, []);
        if kind == CommandKind::RunToLine
            && let Some(marker) = self.marker_of_typed_line(arguments)
        {
            step.command = format!("{verb} {{{marker}}}");
        }
        if let Some(frame) = &stop.frame {
            self.is_in_own_file = self.is_own_file(frame.file.as_deref());
        }

        let mut lane = None;
        match &stop.reason {
            StopReason::Signal(signal) if signal == "SIGINT" => {
                self.is_place_uncertain = true;
                step.command += " &";
                return vec![step, ScriptStep::new("interrupt", [])];
            }
            StopReason::Exited(_) | StopReason::Signal(_) => {
                self.is_place_uncertain = false;
                self.selected = exchange.selected;
                step.notes.push(StepNote::Because(stop.reason.clone()));
            }
            StopReason::Breakpoint(number) => {
                let tie = self.tie(&self.hits_of(*number));
                self.is_place_uncertain = exchange.selected.is_some() && tie.is_none();
                self.selected = tie;
                // A wider wave would start from a lower lane.
                lane = tie.filter(|item| {
                    Some(*item) == exchange.selected && (item.index / SMALLEST_WAVE) % 2 == 1
                });
            }
            StopReason::Watchpoint { .. } => self.selected = exchange.selected,
            _ => {}
        }
        // A step in an uncertain wave may end at another wave's breakpoint.
        let may_end_elsewhere = self.is_place_uncertain && kind == CommandKind::Step;
        if self.is_in_own_file && !may_end_elsewhere {
            let marker = stop.line.and_then(|line| self.source.marker(line));
            step.notes.extend(marker.map(StepNote::At));
        }
        let values = [
            (stop.returned_text(), StepNote::Returned as fn(_) -> _),
            (stop.old_text(), StepNote::Old),
            (stop.new_text(), StepNote::New),
        ];
        let mut is_value_lost = false;
        for (value, note) in values {
            match value {
                Some(text)
                    if self.is_place_uncertain || text.contains("0x") || text.contains('\n') =>
                {
                    is_value_lost = true;
                }
                _ => step.notes.extend(value.map(|text| note(text.into()))),
            }
        }
        if may_end_elsewhere || (is_value_lost && self.is_place_uncertain) {
            WhyUnchecked::UncertainPlace.tell(&exchange.command);
        } else if is_value_lost {
            WhyUnchecked::Address.tell(&exchange.command);
        } else if step.notes.is_empty() {
            WhyUnchecked::UnmarkedLine.tell(&exchange.command);
        }
        if step.notes.is_empty() {
            step.notes.push(StepNote::Unchecked);
        }
        let lane = lane.filter(|_| self.cx.has(Need::Lanes));
        Vec::from_iter(
            [step]
                .into_iter()
                .chain(lane.map(|item| select_lane(item.index))),
        )
    }

    fn selection(&mut self, exchange: &TypedCommand) -> Vec<ScriptStep> {
        if !exchange.reply.contains("[Switching to ") {
            return Vec::new();
        }
        let Some(item) = exchange.selected else {
            self.selected = None;
            return match command::split(&exchange.command) {
                (_, "1") => vec![ScriptStep::new("thread 1", [])],
                _ => {
                    WhyUnchecked::HostThread.tell(&exchange.command);
                    self.need_wording();
                    vec![ScriptStep::new(&exchange.command, [StepNote::Unchecked])]
                }
            };
        };
        if CommandKind::of(&exchange.command) == CommandKind::Thread {
            self.selected = Some(item);
            self.need(Need::WaveThreads);
            let mut steps = vec![ScriptStep::new(format!("thread {item}"), [])];
            if (item.index / SMALLEST_WAVE) % 2 == 1 && self.cx.has(Need::Lanes) {
                steps.push(select_lane(item.index));
            }
            return steps;
        }
        let size = self.cx.wave_size();
        let (index, first) = match self.selected {
            Some(selected) => (item.index, selected.index),
            None => (item.index % size, 0),
        };
        if index / SMALLEST_WAVE != first / SMALLEST_WAVE {
            // With narrower waves, this lane is in one that was not brought here.
            self.script.only_wave_size = Some(size);
        }
        vec![select_lane(index)]
    }

    /// The note of a command that neither sets a breakpoint, nor resumes, nor selects.
    fn check_of(&mut self, exchange: &TypedCommand) -> Option<StepNote> {
        let TypedCommand { command, reply, .. } = exchange;
        if command::deletes_all(command) {
            return None;
        }
        if exchange.was_confirmed {
            return Some(StepNote::Unchecked);
        }
        if reply.is_empty() {
            return (!command::is_quiet(command)).then_some(StepNote::Quiet);
        }
        if self.why_unchecked(command).is_none()
            && CommandKind::of(command) == CommandKind::Print
            && command::is_expression(command::split(command).1)
            && let Some(found) = re!(r"^\$\d+ = (-?\d+)\n$").captures(reply)
            && let Ok(value) = found[1].parse()
        {
            return Some(StepNote::Value(value));
        }
        Some(self.check_of_text(command))
    }

    /// The note of a command whose reply can be checked only as a whole.
    fn check_of_text(&mut self, command: &str) -> StepNote {
        self.need_wording();
        match self.why_unchecked(command) {
            Some(why) => {
                why.tell(command);
                StepNote::Unchecked
            }
            None if command::lists_lanes(command) => StepNote::SnapshotByWaveSize,
            None => StepNote::Snapshot,
        }
    }

    fn why_unchecked(&self, command: &str) -> Option<WhyUnchecked> {
        let is_simulated = self.cx.context().settings.backend().is_simulated();
        if command::shows_other_waves(command) {
            Some(WhyUnchecked::OtherWaves)
        } else if is_simulated && command::shows_the_machine(command) {
            Some(WhyUnchecked::SimulatedMachine)
        } else if self.is_place_uncertain {
            Some(WhyUnchecked::UncertainPlace)
        } else {
            None
        }
    }

    fn note_needs(&mut self, exchange: &TypedCommand) {
        let is_on_wave = exchange.selected.is_some();
        if is_on_wave {
            self.need(Need::Lanes);
        }
        let reason = exchange.stop.as_ref().map(|stop| &stop.reason);
        if is_on_wave && matches!(reason, Some(StopReason::Watchpoint { .. })) {
            self.need(Need::DeviceWatchpoints);
        }
        if exchange.command.starts_with("py") {
            self.need(Need::Python);
        }
        if exchange.command.contains("scheduler-locking") {
            self.need(Need::WaveThreads);
        }
        if command::shows_the_machine(&exchange.command) && is_on_wave {
            self.need(Need::AmdIsa);
        }
    }

    /// For a command that is sent as it was typed.
    fn need_wording(&mut self) {
        match self.cx.has(Need::RocgdbWording) {
            true => self.need(Need::RocgdbWording),
            false => self.script.only_target = Some(self.cx.facts().target),
        }
    }

    /// A need that is unmet here cannot be one, since the session worked.
    fn need(&mut self, need: Need) {
        if self.cx.has(need) && !self.script.needs.contains(&need) {
            self.script.needs.push(need);
        }
    }
}

fn select_lane(index: u32) -> ScriptStep {
    ScriptStep::new(format!("lane {index}"), [])
}
