use super::{Backend, Claim, Compiler, Target, TargetOptions};
use crate::compile::{BuildJob, BuildRequest, Cache};
use crate::debugger::Dialect;
use crate::{Need, Result};
pub(crate) mod dialect;

pub(crate) struct Rocm;

impl Backend for Rocm {
    fn name(&self) -> &'static str {
        "rocm"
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
