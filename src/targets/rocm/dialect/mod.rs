mod normalize;
pub(crate) mod parse;
pub(crate) struct Rocgdb;
impl crate::debugger::Dialect for Rocgdb {
    fn normalize(&self, text: &str) -> String {
        normalize::normalize(text)
    }
}
