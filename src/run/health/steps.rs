//! The steps of a health check, as its worker takes them. The first that fails ends it.

use std::path::PathBuf;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::case::Cx;
use crate::case::debugger::gpu_marker;
use crate::compile::program::Program;
use crate::gdb::model::StopReason;
use crate::job::JobContext;
use crate::sys::error::{Error, Result};
use crate::sys::system::Exit;

/// The prefix of the results of the one step that needs no debugger.
pub(super) const KERNEL_STEP: &str = "run a kernel with no debugger";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HealthSteps {
    /// It exits with 0 if the GPU works.
    pub(super) program: PathBuf,
    /// Then `program` must be `health.cpp`.
    pub(super) uses_debugger: bool,
}

impl HealthSteps {
    pub fn take(&self, context: &Rc<JobContext>) {
        let program = Program::new(&self.program);
        Cx::new(context.clone(), "health", Some(program)).execute(|cx| {
            let executable = cx.executable()?;
            // One lease covers all steps, so that no test comes between them.
            let _lease = context.gpus.lease()?;
            step(cx, KERNEL_STEP, || {
                let mut process = cx.launch(&executable).spawn()?;
                expect_normal_exit(process.wait()?, &process.output()?)
            })?;
            match self.uses_debugger {
                true => debug(cx),
                false => Ok(()),
            }
        });
    }
}

fn debug(cx: &Cx) -> Result<()> {
    let mut gdb = step(cx, "start the debugger", || cx.debug())?;
    step(cx, "stop in the kernel", || {
        gdb.run_to(gpu_marker("before the step"))
    })?;
    step(cx, "step in the kernel", || {
        let stop = gdb.resume("next")?;
        match stop.line == Some(gdb.line_of("after the step")?) {
            true => Ok(()),
            false => Err(Error::unexpected("a stop on the next line", stop.text)),
        }
    })?;
    step(cx, "continue to the end", || {
        let stop = gdb.resume("continue")?;
        match stop.reason {
            StopReason::Exited(exit) => expect_normal_exit(exit, &gdb.program_output()?),
            _ => Err(Error::unexpected("the program's end", stop.text)),
        }
    })
}

/// Its one result has `name` as its prefix.
fn step<T>(cx: &Cx, name: &str, body: impl FnOnce() -> Result<T>) -> Result<T> {
    cx.prefixed(name, || {
        let result = body()?;
        cx.check("done", true);
        Ok(result)
    })
}

fn expect_normal_exit(exit: Exit, output: &str) -> Result<()> {
    match exit {
        Exit::Code(0) => Ok(()),
        _ => Err(Error::unexpected(
            "a normal exit",
            format!("{output}[it {exit}]"),
        )),
    }
}
