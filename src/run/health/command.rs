//! `health`: makes the health check on every GPU, and runs no test.

use std::path::Path;
use std::time::Instant;

use super::{Diagnosis, HealthCheck, watch};
use crate::machine::target::TargetInfo;
use crate::results::format::Culprit;
use crate::run::attempt::{self, RunControl};
use crate::run::config::Setup;
use crate::suite::Suite;
use crate::sys::command_error::{CommandError, CommandResult, refuse};
use crate::sys::console::say;
use crate::sys::system::{self, StopRequest};
use crate::sys::text::printable;
use crate::sys::{files, parallel};

/// It fails for a fault of the debugger's. One of the machine's means that nothing was tested.
pub(crate) fn check_every_gpu(setup: &Setup, out: &Path) -> CommandResult {
    let out = files::absolute(out)?;
    // The check brings its own program, and takes no snapshot.
    let settings = setup.settings(setup.open_target()?, Suite::checked_out(&out));
    let target = &settings.target;
    if let Some(why) = target
        .pool
        .why_empty
        .clone()
        .or_else(system::why_no_tracing)
    {
        return refuse(format!("the machine is at fault: {why}"));
    }
    say!("Target {}", TargetInfo::of(target));
    for note in &target.notes {
        say!("note: {}", printable(note));
    }
    system::adopt_orphans()?;
    let stop = StopRequest::catch()?;
    let control = RunControl::new(Instant::now(), &stop, &out);
    let check = HealthCheck::new(&settings, setup);
    let gpus = watch::distinct_gpus(&target.pool);
    let diagnoses = parallel::map(gpus, gpus.len(), |gpu| check.diagnose(&gpu.id, control));
    attempt::clean_up_launcher(&settings).ok();
    if stop.is_raised() {
        return Err(CommandError::Interrupted);
    }

    let (mut is_debugger_sick, mut is_machine_unfit) = (false, false);
    for (gpu, diagnosis) in gpus.iter().zip(diagnoses) {
        let about = |news: &str| format!("GPU {} ({}) {news}", gpu.id, gpu.name);
        let text = match diagnosis? {
            Diagnosis::Healthy => {
                about("is healthy: the debugger stops in a kernel, steps and continues")
            }
            Diagnosis::Sick(sickness) => {
                is_debugger_sick |= sickness.culprit == Culprit::Debugger;
                is_machine_unfit |= sickness.culprit == Culprit::Machine;
                sickness.text
            }
            Diagnosis::Unknown(why) => {
                is_machine_unfit = true;
                about(&format!("could not be checked: {why}"))
            }
        };
        say!("{}", printable(text.trim_end()));
    }
    match (is_debugger_sick, is_machine_unfit) {
        (true, _) => Err(CommandError::Failed),
        (false, true) => Err(CommandError::NothingTested),
        (false, false) => Ok(()),
    }
}
