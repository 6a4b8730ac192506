//! Places in a program, named without line numbers.

use std::path::PathBuf;

use crate::{Error, Result, files};

/// A place to stop. A string converts to one: a function's name, or whatever else `break` takes.
#[derive(Clone, Debug)]
pub struct Location(Kind);

#[derive(Clone, Debug)]
enum Kind {
    AsTyped(String),
    Marker(String),
}

/// The one line of the program's sources whose `//` comment is `text`.
pub fn marker(text: &str) -> Location {
    Location(Kind::Marker(text.into()))
}

impl From<&str> for Location {
    fn from(typed: &str) -> Self {
        Self(Kind::AsTyped(typed.into()))
    }
}

impl From<String> for Location {
    fn from(typed: String) -> Self {
        Self(Kind::AsTyped(typed))
    }
}

impl Location {
    /// As `break` takes it.
    pub(super) fn spell(&self, sources: &[PathBuf]) -> Result<String> {
        match &self.0 {
            Kind::AsTyped(typed) => Ok(typed.clone()),
            Kind::Marker(text) => {
                find_marker(text, sources).map(|(file, line)| match file.contains(' ') {
                    true => format!("'{file}':{line}"),
                    false => format!("{file}:{line}"),
                })
            }
        }
    }
}

/// The file's name, without its folder, and the line.
pub(super) fn find_marker(text: &str, sources: &[PathBuf]) -> Result<(String, u32)> {
    let mut found = Vec::new();
    for source in sources {
        let name = source.file_name().unwrap_or_default().to_string_lossy();
        for (line, number) in files::read_text(source)?.lines().zip(1..) {
            if line
                .rsplit_once("//")
                .is_some_and(|(_, comment)| comment.trim() == text)
            {
                found.push((name.to_string(), number));
            }
        }
    }
    match found.len() {
        1 => Ok(found.remove(0)),
        count => Err(Error::Setup(format!(
            "the comment `// {text}` must end one line of {sources:?}, and ends {count}"
        ))),
    }
}
