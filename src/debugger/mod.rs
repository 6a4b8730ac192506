pub(crate) trait Dialect {
    /// Removes what varies from run to run, and keeps what matters.
    fn normalize(&self, text: &str) -> String;
}
/// The command line that every debugger of `target` starts with, for callers that give it the user's terminal.
pub(crate) fn base_arguments(target: &crate::targets::Target) -> Vec<String> {
    todo!()
}
