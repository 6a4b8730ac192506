//! Plain values that the layers above pass around, and the readers that make them from text.

pub(crate) mod check;
pub(crate) mod environment;
pub(crate) mod event;
pub(crate) mod expectation;
pub(crate) mod facts;
pub(crate) mod limits;
pub(crate) mod model;
pub(crate) mod need;
pub(crate) mod parse;
pub(crate) mod program;
pub(crate) mod recording;
pub(crate) mod results;
pub(crate) mod sanitizer;
pub(crate) mod script;
pub(crate) mod suite;
pub(crate) mod summary;
pub(crate) mod syntax;
pub(crate) mod target;
pub(crate) mod test_id;
