//! Talking to a debugger: what it says as types, the parsers, the dialogue and its transport.

pub(crate) mod command_names;
pub(crate) mod model;
pub(crate) mod parse;
pub(crate) mod session;
pub(crate) mod syntax;
pub(crate) mod transport;
