//! What the debuggers and programs of one case share: its clock, its log and its lease.

use std::cell::{Cell, RefCell};
use std::os::fd::{AsFd, BorrowedFd};
use std::panic::Location;
use std::process::Command;
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use rustix::event::PollFlags;

use super::{Case, CaseSetup, Gpus};
use crate::debugger::ProgramOutput;
use crate::event::{CaseEvent, EventWriter, Speaker};
use crate::run::lease::Lease;
use crate::targets::Device;
use crate::{Error, Result, system};

/// A wait that lasts longer than this first sends the events that were held back.
const QUICK: Duration = Duration::from_millis(50);

pub(crate) struct Host {
    pub setup: CaseSetup,
    /// The line of the case that is being carried out.
    pub site: Cell<Option<&'static Location<'static>>>,
    pub last_command: RefCell<Option<String>>,
    pub debuggers_started: Cell<usize>,
    events: RefCell<EventWriter>,
    limit: Duration,
    deadline: Cell<Instant>,
    gpus: Gpus,
    holding: RefCell<Weak<Holding>>,
    devices: RefCell<Vec<Device>>,
    outputs: RefCell<Vec<Weak<ProgramOutput>>>,
}

/// The case's lease, for as long as one of its debuggers or programs lives.
pub(crate) struct Holding {
    host: Rc<Host>,
    _lease: Lease,
}

impl Drop for Holding {
    fn drop(&mut self) {
        // Nothing of this case may still use the GPU when the next one gets it.
        system::kill_descendants();
        self.host.emit_now(&CaseEvent::LeaseReleased);
    }
}

/// When a wait gives up.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    pub at: Instant,
    limit: Duration,
    is_the_cases: bool,
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        Self {
            at: Instant::now() + limit,
            limit,
            is_the_cases: false,
        }
    }

    pub fn missed(self, awaited: &str, actual: &str) -> Error {
        let whose = if self.is_the_cases {
            " (the limit of the whole case)"
        } else {
            ""
        };
        let actual = crate::text::tail(actual, 4096).into();
        Error::Timeout {
            awaited: format!("{awaited}{whose}"),
            limit: self.limit,
            actual,
        }
    }
}

impl Host {
    pub fn new(case: &Case, setup: CaseSetup, events: EventWriter) -> Rc<Self> {
        let limit = setup.limits.for_case(case);
        Rc::new(Self {
            devices: RefCell::new(setup.target.pool.devices[..1].to_vec()),
            setup,
            site: Cell::default(),
            last_command: RefCell::default(),
            debuggers_started: Cell::default(),
            events: events.into(),
            limit,
            deadline: Cell::new(Instant::now() + limit),
            gpus: case.gpus,
            holding: RefCell::default(),
            outputs: RefCell::default(),
        })
    }

    #[track_caller]
    pub fn note_site(&self) {
        self.site.set(Some(Location::caller()));
    }

    pub fn say(&self, speaker: Speaker, text: &str) {
        self.events.borrow_mut().say(speaker, text);
    }

    pub fn emit(&self, event: &CaseEvent) {
        self.events.borrow_mut().emit(event);
    }

    pub fn emit_now(&self, event: &CaseEvent) {
        self.emit(event);
        self.events.borrow_mut().flush();
    }

    /// For reports to draw.
    pub fn emit_lanes(&self, caption: &str, lanes: impl IntoIterator<Item = (u32, char)>) {
        let mut states = vec!['-'; self.devices.borrow()[0].wave_size as usize];
        for (lane, letter) in lanes {
            states
                .get_mut(lane as usize)
                .into_iter()
                .for_each(|state| *state = letter);
        }
        self.emit(&CaseEvent::Lanes {
            caption: caption.into(),
            states: states.into_iter().collect(),
        });
    }

    /// For one reply, `times` as long as usual.
    pub fn deadline(&self, times: u32) -> Deadline {
        self.deadline_after(self.setup.limits.command * times)
    }

    /// `limit` is scaled by `--timeout-factor`, and cut short by the case's own limit.
    pub fn deadline_after(&self, limit: Duration) -> Deadline {
        let own = Deadline::after(self.setup.limits.scale(limit));
        let cases = Deadline {
            at: self.deadline.get(),
            limit: self.limit,
            is_the_cases: true,
        };
        if own.at < cases.at { own } else { cases }
    }

    pub fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline.get()
    }

    /// Runs `wait` while the case's clock stands still.
    pub fn off_the_clock<T>(&self, wait: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = wait();
        self.deadline.set(self.deadline.get() + start.elapsed());
        result
    }

    pub fn hold(self: &Rc<Self>) -> Result<Rc<Holding>> {
        if let Some(holding) = self.holding.borrow().upgrade() {
            return Ok(holding);
        }
        self.emit_now(&CaseEvent::LeaseAwaited);
        let lease = self.off_the_clock(|| Lease::acquire(&self.setup.target.pool, self.gpus));
        let devices = lease
            .iter()
            .flat_map(|lease| &lease.devices)
            .map(|device| device.id.clone());
        self.emit_now(&CaseEvent::LeaseAcquired {
            devices: devices.collect(),
        });
        let lease = lease?;
        if !lease.devices.is_empty() {
            self.devices.replace(lease.devices.clone());
        }
        let holding = Rc::new(Holding {
            host: self.clone(),
            _lease: lease,
        });
        self.holding.replace(Rc::downgrade(&holding));
        Ok(holding)
    }

    pub fn is_holding(&self) -> bool {
        self.holding.borrow().strong_count() > 0
    }

    /// Those of the latest lease; before any, the target's first.
    pub fn devices(&self) -> Vec<Device> {
        self.devices.borrow().clone()
    }

    /// A command in the case's folder that sees the leased devices alone.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let target = &self.setup.target;
        let mut command = target.environment.command(program);
        if target.emulator.is_some() {
            // mirage passes the emulated GPU down in variables of its own.
            command
                .envs(std::env::vars_os().filter(|(name, _)| name != crate::run::SETUP_VARIABLE));
        } else if self.gpus != Gpus::Exactly(0) {
            let ids: Vec<String> = self.devices().into_iter().map(|device| device.id).collect();
            command.env(&target.pool.variable, ids.join(","));
        }
        command.env(
            "GDBCASES_TIMEOUT_FACTOR",
            self.setup.limits.factor.to_string(),
        );
        command.current_dir(&self.setup.out_dir);
        command
    }

    pub fn new_program_output(&self) -> Result<Rc<ProgramOutput>> {
        let output = Rc::new(ProgramOutput::open()?);
        self.outputs
            .borrow_mut()
            .retain(|output| output.strong_count() > 0);
        self.outputs.borrow_mut().push(Rc::downgrade(&output));
        Ok(output)
    }

    /// Sleeps until one of `files` is ready or a program prints, and says which files are ready.
    /// `None` means that the deadline has passed. Programs' output is read here, because a
    /// program whose terminal is full would block.
    pub fn wait(
        &self,
        files: &[(BorrowedFd, PollFlags)],
        deadline: Deadline,
    ) -> Result<Option<Vec<bool>>> {
        let now = Instant::now();
        if now >= deadline.at {
            return Ok(None);
        }
        let outputs: Vec<_> = self
            .outputs
            .borrow()
            .iter()
            .filter_map(Weak::upgrade)
            .collect();
        let mut all = files.to_vec();
        all.extend(outputs.iter().map(|output| (output.as_fd(), PollFlags::IN)));
        let mut ready = system::wait_for(&all, deadline.at.min(now + QUICK));
        if !ready.contains(&true) {
            self.events.borrow_mut().flush();
            ready = system::wait_for(&all, deadline.at);
        }
        for (output, _) in outputs
            .iter()
            .zip(ready.split_off(files.len()))
            .filter(|(_, ready)| *ready)
        {
            output.read(self)?;
        }
        Ok(Some(ready))
    }

    /// Logs what `/proc` knows of the case's processes, before anything disturbs them.
    pub fn log_processes(&self) {
        let processes = system::describe_descendants(std::process::id());
        self.say(
            Speaker::Driver,
            &format!("Evidence of the timeout:\n{processes}"),
        );
    }
}
