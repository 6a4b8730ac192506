//! A program that runs with no debugger.

use std::cell::RefCell;
use std::process::Command;
use std::rc::Rc;

use crate::gdb::session::{ProgramOutput, log_processes};
use crate::gdb::transport::{Arrival, Transport};
use crate::job::JobContext;
use crate::job::gpu_access::SharedLease;
use crate::sys::error::{Error, Result};
use crate::sys::sanitizer::SanitizerReports;
use crate::sys::system::Exit;

/// A program that runs with no debugger. Dropping it kills it.
pub struct Process {
    // Dropped in this order: the program is killed before the lease is given back.
    transport: RefCell<Box<dyn Transport>>,
    _lease: Rc<SharedLease>,
    output: RefCell<ProgramOutput>,
    exit: Option<Exit>,
    context: Rc<JobContext>,
}

impl Process {
    pub(crate) fn spawn(
        context: &Rc<JobContext>,
        lease: Rc<SharedLease>,
        command: Command,
    ) -> Result<Self> {
        Ok(Self {
            transport: context.start_program(command)?.into(),
            _lease: lease,
            output: RefCell::default(),
            exit: None,
            context: context.clone(),
        })
    }

    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.transport.borrow().pid()
    }

    /// All that it has printed.
    pub fn output(&self) -> Result<String> {
        let printed = self.transport.borrow_mut().take_printed()?;
        let mut output = self.output.borrow_mut();
        output.add(&printed, &self.context.log)?;
        Ok(output.text().into())
    }

    /// Waits for the next line that holds `part`, and returns it.
    #[track_caller]
    pub fn wait_for_line(&mut self, part: &str) -> Result<String> {
        let awaited = format!("a line with {part:?} from the program");
        self.wait_until(&awaited, |output| output.next_line_with(part))?
            .map_err(|exit| {
                Error::unexpected(
                    awaited,
                    format!("{}[it {exit}]", self.output.borrow().tail()),
                )
            })
    }

    /// Waits for it to end.
    #[track_caller]
    pub fn wait(&mut self) -> Result<Exit> {
        let Err(exit) =
            self.wait_until("the program to end", |_| None::<std::convert::Infallible>)?;
        Ok(exit)
    }

    /// What `found` gives, or how the program ended before that.
    #[track_caller]
    fn wait_until<T>(
        &mut self,
        awaited: &str,
        found: impl Fn(&mut ProgramOutput) -> Option<T>,
    ) -> Result<Result<T, Exit>> {
        let log = &self.context.log;
        log.note_site();
        log.set_last_command(None);
        let deadline = self.context.clock.for_reply();
        let output = self.output.get_mut();
        loop {
            if let Some(thing) = found(output) {
                return Ok(Ok(thing));
            }
            if let Some(exit) = &self.exit {
                return Ok(Err(exit.clone()));
            }
            match self.transport.get_mut().receive(deadline)? {
                Arrival::Printed(text) | Arrival::Said(text) => output.add(&text, log)?,
                Arrival::Ended(exit) => self.exit = Some(exit),
                Arrival::Silence => {
                    log_processes(log);
                    return Err(deadline.missed(awaited, output.tail()));
                }
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let output = self.output().unwrap_or_default();
        self.context
            .note_printed_reports(&SanitizerReports::in_text(&output));
    }
}
