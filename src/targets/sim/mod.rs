use super::{Backend, Claim, Compiler, Target, TargetOptions};
use crate::compile::{BuildJob, BuildRequest, Cache};
use crate::debugger::Dialect;
use crate::{Need, Result};

pub(crate) struct Sim;

impl Backend for Sim {
    fn name(&self) -> &'static str {
        "sim"
    }
    fn claim(&self, options: &TargetOptions, cache: &Cache) -> Claim {
        todo!()
    }
    fn compiler(&self, options: &TargetOptions, cache: &Cache) -> Result<Compiler> {
        todo!()
    }
    fn open(&self, options: &TargetOptions, cache: &Cache) -> Result<Target> {
        todo!()
    }
    fn build(&self, compiler: &Compiler, request: &BuildRequest, job: &mut BuildJob) -> Result<()> {
        todo!()
    }
    fn lacks(&self, target: &Target, need: Need) -> Option<String> {
        todo!()
    }
    fn dialect(&self) -> Box<dyn Dialect> {
        Box::new(super::rocm::dialect::Rocgdb)
    }
}
