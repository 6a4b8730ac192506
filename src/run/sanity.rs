//! The job that runs a known-good program, to tell a sick machine from a sick debugger.

use std::rc::Rc;

use crate::case::debugger::Process;
use crate::compile::program::Program;
use crate::job::Bench;
use crate::results::check::Check;
use crate::results::event::CaseEvent;
use crate::sys::error::{Error, Result};
use crate::sys::system::Exit;

const NAME: &str = "a known-good kernel runs";

pub(super) fn run(program: &str, bench: &Rc<Bench>) {
    let check = match runs_well(program, bench) {
        Ok(()) => Check::passed(NAME),
        Err(error) => {
            let mut place = bench.log.failure("", "");
            place.site = None;
            Check {
                name: NAME.into(),
                ..Check::of_error(error, place)
            }
        }
    };
    bench.log.emit(&CaseEvent::Check(check));
}

fn runs_well(program: &str, bench: &Rc<Bench>) -> Result<()> {
    let executable = bench.build(&Program::new(program))?;
    let lease = bench.gpus.lease()?;
    let command = bench.environment(&lease).command(executable.path());
    let mut process = Process::spawn(bench, lease, command)?;
    match process.wait()? {
        Exit::Code(0) => Ok(()),
        exit => Err(Error::unexpected(
            "a normal exit",
            format!("{}[it {exit}]", process.output()?),
        )),
    }
}
