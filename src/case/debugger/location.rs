//! Places in a program, named without line numbers.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::sys::error::{Error, Result};
use crate::sys::files;

/// A place to stop. A string converts to one: a function's name, or whatever else `break` takes.
#[derive(Clone, Debug)]
pub struct Location(Place);

#[derive(Clone, Debug)]
pub(crate) enum Place {
    AsTyped(String),
    Marker(String),
    GpuMarker(String),
    GpuFunction(String),
    GpuSymbol(String),
}

/// The one line of the program's sources whose `//` comment is `text`.
pub fn marker(text: &str) -> Location {
    Location(Place::Marker(text.into()))
}

/// A [`marker`] in device code.
pub fn gpu_marker(text: &str) -> Location {
    Location(Place::GpuMarker(text.into()))
}

/// The kernel or device function with this whole name, namespaces included.
///
/// A bare `add` would also match `llvm::ConstantRange::add`, which the HIP runtime calls before
/// the first kernel. So this is spelled `-qualified FILE:add`, or without the file for a program
/// of several sources. gdb searches a file only for functions that have debug information and
/// are not inlined; [`gpu_symbol`] finds the others.
pub fn gpu_function(name: &str) -> Location {
    Location(Place::GpuFunction(name.into()))
}

/// Like [`gpu_function`], for one that has no debug information or may be inlined. It is looked
/// for in every library, so give it a name that none of them has.
pub fn gpu_symbol(name: &str) -> Location {
    Location(Place::GpuSymbol(name.into()))
}

impl From<&str> for Location {
    fn from(typed: &str) -> Self {
        Self(Place::AsTyped(typed.into()))
    }
}

impl From<String> for Location {
    fn from(typed: String) -> Self {
        Self(Place::AsTyped(typed))
    }
}

impl Location {
    pub(crate) fn of(place: Place) -> Self {
        Self(place)
    }

    /// Whether only a wave may stop here.
    pub(crate) fn is_on_gpu(&self) -> bool {
        match self.0 {
            Place::AsTyped(_) | Place::Marker(_) => false,
            Place::GpuMarker(_) | Place::GpuFunction(_) | Place::GpuSymbol(_) => true,
        }
    }

    /// As `break` and `until` take it.
    pub(super) fn spell(&self, sources: &[PathBuf]) -> Result<String> {
        let linespec = self.linespec(sources)?;
        if self.is_qualified() {
            Ok(format!("-qualified {linespec}"))
        } else {
            Ok(linespec)
        }
    }

    /// As `-break-insert` takes it, which has an option of its own for a whole name.
    pub(super) fn spell_for_mi(&self, sources: &[PathBuf]) -> Result<String> {
        let option = if self.is_qualified() {
            "--qualified "
        } else {
            ""
        };
        Ok(format!("{option}\"{}\"", self.linespec(sources)?))
    }

    fn is_qualified(&self) -> bool {
        matches!(self.0, Place::GpuFunction(_) | Place::GpuSymbol(_))
    }

    fn linespec(&self, sources: &[PathBuf]) -> Result<String> {
        match &self.0 {
            Place::AsTyped(text) | Place::GpuSymbol(text) => Ok(text.clone()),
            Place::Marker(text) | Place::GpuMarker(text) => {
                let (file, line) = find_marker(text, sources)?;
                Ok(format!("{}:{line}", quoted(&file)))
            }
            Place::GpuFunction(name) => match sources {
                [source] => Ok(format!("{}:{name}", quoted(&file_name(source)))),
                _ => Ok(name.clone()),
            },
        }
    }
}

fn file_name(source: &Path) -> Cow<'_, str> {
    source.file_name().unwrap_or_default().to_string_lossy()
}

fn quoted(file: &str) -> String {
    if file.contains(' ') {
        format!("'{file}'")
    } else {
        file.into()
    }
}

/// The text by which a [`marker`] names `line`.
pub(crate) fn line_comment(line: &str) -> Option<&str> {
    line.rsplit_once("//").map(|(_, comment)| comment.trim())
}

/// The file's name, without its folder, and the line.
pub(crate) fn find_marker(text: &str, sources: &[PathBuf]) -> Result<(String, u32)> {
    let mut found = Vec::new();
    for source in sources {
        let name = file_name(source);
        for (line, number) in files::read_text(source)?.lines().zip(1..) {
            if line_comment(line) == Some(text) {
                found.push((name.to_string(), number));
            }
        }
    }
    match found.len() {
        1 => Ok(found.remove(0)),
        count => Err(Error::Misuse(format!(
            "the comment `// {text}` must end one line of {sources:?}, and ends {count}"
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_function_is_looked_for_in_the_one_source() {
        let add = gpu_function("add");
        let one = ["programs/my sum.cpp".into()];
        assert_eq!(add.spell(&one).unwrap(), "-qualified 'my sum.cpp':add");
        assert_eq!(
            add.spell_for_mi(&one).unwrap(),
            r#"--qualified "'my sum.cpp':add""#
        );
        let two = ["a.cpp".into(), "b.cpp".into()];
        assert_eq!(add.spell(&two).unwrap(), "-qualified add");
        assert_eq!(gpu_symbol("add").spell(&one).unwrap(), "-qualified add");
    }
}
