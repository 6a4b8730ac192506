//! The text of a program, as far as it is the suite's or the user's own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::program::Program;
use crate::sys::files;
use crate::sys::text::re;

/// A header that is no part of the compiler's own.
#[derive(Debug, PartialEq)]
pub(crate) struct OwnHeader {
    pub file: PathBuf,
    /// The path by which an include folder would have to offer it.
    pub name: PathBuf,
}

/// The headers that `source` includes, from beside itself or from `folders`. This needs no
/// compiler, so it also finds those that an `#if` leaves out.
pub(crate) fn own_headers(source: &Path, folders: &[PathBuf]) -> Vec<OwnHeader> {
    let mut headers = Vec::new();
    let mut seen = BTreeSet::new();
    let mut unread = vec![(source.to_owned(), PathBuf::new())];
    while let Some((file, name)) = unread.pop() {
        let text = files::read_text(&file).unwrap_or_default();
        for include in re!(r#"(?m)^\s*#\s*include\s*(["<])([^">]+)"#).captures_iter(&text) {
            let (_, [quote, wanted]) = include.extract();
            let beside = (file.with_file_name(wanted), name.with_file_name(wanted));
            let in_folders = folders
                .iter()
                .map(|folder| (folder.join(wanted), wanted.into()));
            let mut places = (quote == "\"")
                .then_some(beside)
                .into_iter()
                .chain(in_folders);
            if let Some((file, name)) = places.find(|(file, _)| file.is_file())
                && seen.insert(file.canonicalize().ok())
            {
                unread.push((file.clone(), name.clone()));
                headers.push(OwnHeader { file, name });
            }
        }
    }
    headers
}

impl Program {
    /// The folders that its `-I` flags name, where `programs` is the suite's folder.
    fn include_folders(&self, programs: &Path) -> Vec<PathBuf> {
        let named = self.flags.iter().filter_map(|flag| flag.strip_prefix("-I"));
        let named = named.filter(|folder| !folder.is_empty());
        named.map(|folder| programs.join(folder)).collect()
    }

    /// A hash of its sources and of their headers in the suite, which is the same on every machine.
    pub(crate) fn hash_of_sources(&self, programs: &Path) -> String {
        let mut folders = self.include_folders(programs);
        folders.retain(|folder| folder.starts_with(programs));
        let mut hash = blake3::Hasher::new();
        for source in self.sources.iter().map(|source| programs.join(source)) {
            let headers = own_headers(&source, &folders).into_iter();
            for file in std::iter::once(source).chain(headers.map(|header| header.file)) {
                let text = files::read_text(&file).unwrap_or_default();
                hash.update(blake3::hash(text.as_bytes()).as_bytes());
            }
        }
        hash.finalize().to_hex()[..32].into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_are_found_beside_their_file_and_in_folders() {
        let dir = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let file = dir.path().join(name);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        };
        write(
            "a.cpp",
            "#include \"sub/b.h\"\n#include <d.h>\n#include <vector>",
        );
        write("sub/b.h", "# include \"c.h\"\n#include \"b.h\"");
        write("sub/c.h", "");
        write("include/d.h", "");
        let headers = own_headers(&dir.path().join("a.cpp"), &[dir.path().join("include")]);
        let names = Vec::from_iter(headers.iter().map(|header| header.name.to_str().unwrap()));
        assert_eq!(names, ["sub/b.h", "d.h", "sub/c.h"]);

        let program = Program::new("a.cpp").flag("-Iinclude");
        let before = program.hash_of_sources(dir.path());
        write("include/d.h", "int changed;");
        assert_ne!(program.hash_of_sources(dir.path()), before);
    }
}
