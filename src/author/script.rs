//! Turns a session into steps that hold no line number, no thread number and no wave size.

use super::command::{self, Kind};
use super::prompt::{Exchange, WorkItem};
use super::source::Source;
use super::step::{Action, Breakpoint, Resumption, SMALLEST_WAVE, Step};
use crate::case::Cx;
use crate::case::debugger::Place;
use crate::gdb::model::{Stop, StopReason};
use crate::gdb::parse;
use crate::machine::need::Need;
use crate::sys::console::say;
use crate::sys::system::Exit;
use crate::sys::text::{head, re};

/// What the recorded case does.
#[derive(Clone, Default)]
pub(super) struct Script {
    pub steps: Vec<Step>,
    pub needs: Vec<Need>,
    /// Set if the steps make sense at this wave size alone.
    pub only_wave_size: Option<u32>,
    /// Set if they hold raw commands of a debugger other than ROCgdb.
    pub only_target: Option<String>,
}

/// Why a command is kept with no check of its reply.
#[derive(Clone, Copy)]
enum Unchecked {
    UncertainPlace,
    OtherWaves,
    SimulatedMachine,
    HostThread,
    UnmarkedLine,
    Address,
}

impl Unchecked {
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
            Self::Address => "the value that it returns holds an address",
        };
        say!("No check of `{command}`: {why}.");
    }
}

struct ScriptWriter<'a> {
    cx: &'a Cx,
    session: &'a [Exchange],
    /// The name of the program's file.
    file: &'a str,
    source: &'a mut Source,
    script: Script,
    /// Whether the selected thread may be another on the next run, or somewhere else.
    is_place_uncertain: bool,
    is_in_own_file: bool,
    /// A lane of the wave that the steps so far have selected.
    selected: Option<WorkItem>,
}

impl Script {
    /// Adds a marker to `source`, which is called `file`, on each line that a step names.
    pub fn of(session: &[Exchange], cx: &Cx, file: &str, source: &mut Source) -> Self {
        let mut writer = ScriptWriter {
            cx,
            session,
            file,
            source,
            script: Self::default(),
            is_place_uncertain: false,
            is_in_own_file: true,
            selected: None,
        };
        writer.need(Need::Unoptimized);
        let mut number = 1;
        for (index, exchange) in session.iter().enumerate() {
            let name = format!("step {number}: {}", head(&exchange.command, 48).trim_end());
            let actions = writer.actions(index);
            if !actions.is_empty() {
                number += 1;
            }
            for action in actions {
                writer.note_needs(exchange, &action);
                writer.script.steps.push(Step {
                    name: name.clone(),
                    command: exchange.command.clone(),
                    action,
                });
            }
        }
        writer.script
    }
}

impl ScriptWriter<'_> {
    /// None for a command that has no place in a case.
    fn actions(&mut self, index: usize) -> Vec<Action> {
        let exchange = &self.session[index];
        let kind = Kind::of(&exchange.command);
        let (_, arguments) = command::split(&exchange.command);
        if let Some(body) = &exchange.body {
            return vec![Action::Block(body.clone())];
        }
        if let Some(stop) = &exchange.stop {
            return self.resumption(index, stop);
        }
        if kind == Kind::Aside || kind.resumes() || command::is_a_slip(&exchange.reply) {
            return Vec::new();
        }
        let is_a_number = re!(r"^[\d.]+$").is_match(arguments);
        match kind {
            Kind::Break | Kind::BreakOnce => Vec::from_iter(self.breakpoint(exchange)),
            Kind::Thread | Kind::Lane if is_a_number => self.selection(exchange),
            _ => vec![self.other_command(exchange)],
        }
    }

    fn breakpoint(&mut self, exchange: &Exchange) -> Option<Action> {
        let number = parse::breakpoint(&exchange.reply).ok()?.number;
        let (_, arguments) = command::split(&exchange.command);
        let parts = re!(r"^(.*?)(?:(?:^| +)if\b *(.*))?$").captures(arguments)?;
        let hits = self.hits_of(number);
        Some(Action::Break(Breakpoint {
            place: self.place(&parts[1], &hits),
            condition: parts.get(2).map(|condition| condition.as_str().into()),
            tied_to: self.tie(&hits),
            is_temporary: Kind::of(&exchange.command) == Kind::BreakOnce,
        }))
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
    fn tie(&self, hits: &[usize]) -> Option<WorkItem> {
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
        let is_kept = |next: &&Exchange| {
            Kind::of(&next.command) != Kind::Aside && !command::is_a_slip(&next.reply)
        };
        match later.find(is_kept) {
            Some(next) if Kind::of(&next.command) == Kind::Lane => next.selected,
            _ => self.session[first].selected,
        }
    }

    fn place(&mut self, typed: &str, hits: &[usize]) -> Place {
        if let Some(marker) = self.marker_of_typed_line(typed) {
            return match hits {
                [] => Place::Marker(marker),
                _ => Place::GpuMarker(marker),
            };
        }
        let mut functions = Vec::new();
        for &hit in hits {
            let stop = self.session[hit].stop.as_ref();
            let frame = stop.and_then(|stop| stop.frame.as_ref());
            functions.extend(frame.map(|frame| (&frame.function, &frame.file)));
        }
        functions.dedup();
        let name = typed.strip_prefix(&format!("{}:", self.file));
        let is_a_name = re!(r"^[A-Za-z_]\w*(?:::\w+)*(?:<.*>)?$").is_match(name.unwrap_or(typed));
        match functions[..] {
            [(function, file)] if is_a_name => {
                if self.is_own_file(file.as_deref()) && !self.source.forces_inlining() {
                    Place::GpuFunction(function.clone())
                } else {
                    Place::GpuSymbol(function.clone())
                }
            }
            _ => Place::AsTyped(typed.into()),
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

    fn resumption(&mut self, index: usize, stop: &Stop) -> Vec<Action> {
        let exchange = &self.session[index];
        let kind = Kind::of(&exchange.command);
        let (verb, arguments) = command::split(&exchange.command);
        let mut resumption = Resumption::default();
        if kind == Kind::RunToLine {
            let marker = self.marker_of_typed_line(arguments);
            resumption.to_marker = marker.map(|marker| (verb.into(), marker));
        }
        if let Some(frame) = &stop.frame {
            self.is_in_own_file = self.is_own_file(frame.file.as_deref());
        }

        let mut lane = None;
        match &stop.reason {
            StopReason::Signal(signal) if signal == "SIGINT" => {
                self.is_place_uncertain = true;
                return vec![Action::Interrupt];
            }
            StopReason::Exited(Exit::Code(0)) if kind == Kind::Continue && arguments.is_empty() => {
                self.is_place_uncertain = false;
                return vec![Action::ContinueToExit];
            }
            StopReason::Exited(_) | StopReason::Signal(_) => {
                self.is_place_uncertain = false;
                self.selected = exchange.selected;
                resumption.reason = Some(stop.reason.clone());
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
        let may_end_elsewhere = self.is_place_uncertain && kind == Kind::Step;
        if self.is_in_own_file && !may_end_elsewhere {
            resumption.marker = stop.line.and_then(|line| self.source.marker(line));
        }
        if let Some(value) = &stop.returned
            && !self.is_place_uncertain
            && !value.text().contains("0x")
        {
            resumption.returned = Some(value.text().into());
        }
        let is_value_lost = stop.returned.is_some() && resumption.returned.is_none();
        if may_end_elsewhere || (is_value_lost && self.is_place_uncertain) {
            Unchecked::UncertainPlace.tell(&exchange.command);
        } else if is_value_lost {
            Unchecked::Address.tell(&exchange.command);
        } else if resumption.reason.is_none()
            && resumption.marker.is_none()
            && resumption.returned.is_none()
        {
            Unchecked::UnmarkedLine.tell(&exchange.command);
        }
        let mut actions = vec![Action::Resume(resumption)];
        if self.cx.has(Need::Lanes) {
            actions.extend(lane.map(|item| Action::SelectLane(item.index)));
        }
        actions
    }

    fn selection(&mut self, exchange: &Exchange) -> Vec<Action> {
        if !exchange.reply.contains("[Switching to ") {
            return Vec::new();
        }
        let Some(item) = exchange.selected else {
            self.selected = None;
            return match command::split(&exchange.command) {
                (_, "1") => vec![Action::SelectMainThread],
                _ => {
                    Unchecked::HostThread.tell(&exchange.command);
                    vec![Action::Send]
                }
            };
        };
        if Kind::of(&exchange.command) == Kind::Thread {
            self.selected = Some(item);
            let mut actions = vec![Action::SelectWave(item)];
            if (item.index / SMALLEST_WAVE) % 2 == 1 && self.cx.has(Need::Lanes) {
                actions.push(Action::SelectLane(item.index));
            }
            return actions;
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
        vec![Action::SelectLane(index)]
    }

    fn other_command(&self, exchange: &Exchange) -> Action {
        let Exchange { command, reply, .. } = exchange;
        if re!(r"^d(?:el|ele|elet|elete)?(?: +br\w*)?$").is_match(command) {
            return Action::DeleteBreakpoints;
        }
        if exchange.was_confirmed {
            return Action::Confirm;
        }
        if reply.is_empty() {
            return Action::Quietly;
        }
        if let Some(cause) = self.why_unchecked(command) {
            cause.tell(command);
            return Action::Send;
        }
        let (_, expression) = command::split(command);
        if Kind::of(command) == Kind::Print
            && !expression.starts_with(['/', '-'])
            && let Some(found) = re!(r"^\$\d+ = (-?\d+)\n$").captures(reply)
            && let Ok(value) = found[1].parse()
        {
            let expression = expression.into();
            return Action::CheckInt { expression, value };
        }
        if command::lists_lanes(command) {
            Action::SnapshotByWaveSize
        } else {
            Action::Snapshot
        }
    }

    fn why_unchecked(&self, command: &str) -> Option<Unchecked> {
        let is_simulated = self.cx.context().settings.backend().is_simulated();
        if command::shows_other_waves(command) {
            Some(Unchecked::OtherWaves)
        } else if is_simulated && command::shows_the_machine(command) {
            Some(Unchecked::SimulatedMachine)
        } else if self.is_place_uncertain {
            Some(Unchecked::UncertainPlace)
        } else {
            None
        }
    }

    fn note_needs(&mut self, exchange: &Exchange, action: &Action) {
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
        match action {
            Action::Break(breakpoint) if breakpoint.tied_to.is_some() => self.need(Need::Python),
            Action::SelectWave(_) => self.need(Need::WaveThreads),
            Action::Snapshot | Action::SnapshotByWaveSize | Action::Send => {
                if self.cx.has(Need::RocgdbWording) {
                    self.need(Need::RocgdbWording);
                } else {
                    self.script.only_target = Some(self.cx.facts().target);
                }
            }
            _ => {}
        }
    }

    /// A need that is unmet here cannot be one, since the session worked.
    fn need(&mut self, need: Need) {
        if self.cx.has(need) && !self.script.needs.contains(&need) {
            self.script.needs.push(need);
        }
    }
}
