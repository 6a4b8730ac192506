/// A command line around a list of cases.
pub struct Runner;
impl Runner {
    /// A runner of these cases.
    pub fn new(cases: &[crate::Case]) -> Self {
        todo!()
    }
    /// The files to use outside a checkout.
    pub fn embed(
        self,
        programs: &'static include_dir::Dir<'static>,
        snapshots: &'static include_dir::Dir<'static>,
    ) -> Self {
        todo!()
    }
    /// Reads the command line and does what it says.
    pub fn main(self) -> std::process::ExitCode {
        todo!()
    }
}
