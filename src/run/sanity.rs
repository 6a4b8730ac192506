//! The job that runs a known-good program, to tell a sick machine from a sick debugger.

use std::rc::Rc;

use crate::case::debugger::Process;
use crate::compile::program::Program;
use crate::job::JobContext;
use crate::results::check::Check;
use crate::results::event::CaseEvent;
use crate::sys::error::{Error, Result};
use crate::sys::system::Exit;

const NAME: &str = "a known-good kernel runs";

pub(super) fn run(program: &str, context: &Rc<JobContext>) {
    let check = match runs_well(program, context) {
        Ok(()) => Check::passed(NAME),
        Err(error) => {
            let mut place = context.log.failure("", "");
            place.site = None;
            Check {
                name: NAME.into(),
                ..Check::of_error(error, place)
            }
        }
    };
    context.log.emit(&CaseEvent::Check(check));
}

fn runs_well(program: &str, context: &Rc<JobContext>) -> Result<()> {
    let executable = context.build(&Program::new(program))?;
    let lease = context.gpus.lease()?;
    let command = context.environment(&lease).command(executable.path());
    let mut process = Process::spawn(context, lease, command)?;
    match process.wait()? {
        Exit::Code(0) => Ok(()),
        exit => Err(Error::unexpected(
            "a normal exit",
            format!("{}[it {exit}]", process.output()?),
        )),
    }
}
