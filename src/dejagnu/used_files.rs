//! What a `.exp` file is made of, as far as its text shows.
//!
//! That is its script, and the programs, headers and Tcl files that it names, wherever they are in
//! the testsuite. Of a library that it loads, only the procs that it reaches count, since every GPU
//! test loads `lib/rocm.exp`. `lib/gdb.exp` is the framework, and no part of any test.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::sys::files;
use crate::sys::text::re;

const LIBRARY_FOLDER: &str = "lib";
const FRAMEWORK: &str = "lib/gdb.exp";

/// The texts by their paths in the testsuite. A library's procs are under `PATH PROC`.
pub(super) struct UsedFiles(BTreeMap<String, String>);

impl UsedFiles {
    /// A file that cannot be read is empty here, and fails its test.
    pub fn of(root: &Path, script: &str) -> Self {
        let (folder, name) = script.rsplit_once('/').unwrap_or(("", script));
        let stem = name.trim_end_matches(".exp");
        let neighbours = files::list_relative(&root.join(folder));
        let neighbours = neighbours.iter().filter_map(|it| it.to_str());
        let mut namesakes: Vec<&str> = neighbours.filter_map(|it| it.strip_prefix(stem)).collect();
        namesakes.retain(|rest| !rest.ends_with(".exp"));

        let mut used = BTreeMap::new();
        let mut words = BTreeSet::new();
        let mut known_files = BTreeSet::from([script.to_owned(), FRAMEWORK.into()]);
        let mut unread = vec![FilePart::whole(root, script)];
        let mut uncalled = Vec::new();
        while let Some(part) = unread.pop() {
            // `standard_testfile` gives a test the sources of its own name, and takes `-other.c`
            // for `STEM-other.c`. Some tests have a folder of their name.
            let is_used = |rest: &mut &str| {
                rest.starts_with(['.', '/'])
                    || (rest.starts_with(['-', '_']) && part.text.contains(*rest))
            };
            let own = namesakes.extract_if(.., is_used);
            let own = own.map(|rest| format!("{folder}/{stem}{rest}"));
            for path in own.chain(part.named_files(root, folder)) {
                if known_files.insert(path.clone()) {
                    let file = FilePart::whole(root, &path);
                    match is_in_library(&path) && path.ends_with(".exp") {
                        true => uncalled.extend(file.split_into_procs()),
                        false => unread.push(file),
                    }
                }
            }
            words.extend(
                re!(r"\w+")
                    .find_iter(&part.text)
                    .map(|it| it.as_str().to_owned()),
            );
            let is_called =
                |it: &mut FilePart| it.proc.as_ref().is_none_or(|it| words.contains(it));
            unread.extend(uncalled.extract_if(.., is_called));
            let key = match part.proc {
                Some(proc) => format!("{} {proc}", part.path),
                None => part.path,
            };
            used.insert(key, part.text);
        }
        Self(used)
    }

    /// It leaves out the lines of copyright, which GDB rewrites in every file each year.
    pub fn hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for (path, text) in &self.0 {
            let text = re!(r"Copyright (?:\(C\) )?\d[\d, -]*").replace_all(text, "");
            hasher.update(format!("{path}\0{}\0{text}", text.len()).as_bytes());
        }
        hasher.finalize().to_hex()[..32].into()
    }

    /// Without headers and libraries, since not every test uses all that they offer.
    pub fn own_text(self) -> String {
        let is_own = |path: &str| !path.ends_with(".h") && !is_in_library(path);
        let own = self.0.into_iter().filter(|(path, _)| is_own(path));
        own.map(|(_, text)| text).collect()
    }
}

fn is_in_library(path: &str) -> bool {
    Path::new(path).starts_with(LIBRARY_FOLDER)
}

/// A file, or one proc of a library, or all of a library that is outside its procs.
struct FilePart {
    path: String,
    proc: Option<String>,
    text: String,
}

impl FilePart {
    fn whole(root: &Path, path: &str) -> Self {
        Self {
            path: path.into(),
            proc: None,
            text: files::read_text(&root.join(path)).unwrap_or_default(),
        }
    }

    /// Leaves out comments. In GDB's style only a command at the top level starts in the first column.
    fn split_into_procs(&self) -> impl Iterator<Item = Self> {
        let mut texts: BTreeMap<Option<&str>, String> = BTreeMap::new();
        let mut proc = None;
        for line in self.text.lines() {
            if line.trim().is_empty() || re!(r"^\s*#(?:\s|$)").is_match(line) {
                continue;
            } else if line.starts_with(|first: char| first.is_ascii_alphabetic()) {
                let definition = re!(r"^(?:gdb_caching_proc|proc\w*)\s+(\w+)\s").captures(line);
                proc = definition.and_then(|found| Some(found.get(1)?.as_str()));
            }
            texts.entry(proc).or_default().extend([line, "\n"]);
        }
        texts.into_iter().map(|(proc, text)| Self {
            path: self.path.clone(),
            proc: proc.map(String::from),
            text,
        })
    }

    /// The files of the testsuite that its text names. `test_folder` is that of the script.
    fn named_files(&self, root: &Path, test_folder: &str) -> Vec<String> {
        let own_folder = self.path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let mut named = Vec::new();
        for line in self.text.lines() {
            // Comments often name other tests.
            let loads = re!(r"^[^#]*\b(?:source|load_lib)\s").is_match(line);
            let folders = match line.contains("load_lib") {
                true => [LIBRARY_FOLDER; 4],
                false => [own_folder, test_folder, "", LIBRARY_FOLDER],
            };
            let names = re!(r"(?:\w|[./+-])+\.\w+")
                .find_iter(line)
                .map(|it| it.as_str());
            for name in names.filter(|name| loads || !name.ends_with(".exp")) {
                // A path often starts with variables, as `$srcdir/$subdir/a.c` does.
                let ends = name.match_indices('/').map(|(at, _)| &name[at + 1..]);
                let ends = std::iter::once(name).chain(ends);
                let mut paths = ends
                    .flat_map(|end| folders.map(|it| joined(it, end)))
                    .flatten();
                named.extend(paths.find(|path| root.join(path).is_file()));
            }
        }
        named
    }
}

/// `folder/name` without dots, unless it leads out of the testsuite.
fn joined(folder: &str, name: &str) -> Option<String> {
    let mut steps = Vec::new();
    for step in folder.split('/').chain(name.split('/')) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()?),
            _ => steps.push(step),
        }
    }
    Some(steps.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCRIPT: &str = "# Copyright 2023-2026 FSF\n\
        load_lib gdb.exp\nload_lib rocm.exp\nstandard_testfile .cpp -child.cpp\n\
        source $srcdir/$subdir/common.exp\nsource ${srcdir}/gdb.base/steps.tcl\n\
        # Unlike a-other.exp.\ncheck_waves\n";
    const LIBRARY: &str = "set lock gpu.lock\n\
        # A comment.\n\
        proc check_waves {} {\n    count_waves direct\n}\n\
        gdb_caching_proc count_waves {} {\n    build lister.cpp indirect\n}\n\
        proc for_other_tests {} {\n    unrelated unused.cpp\n}\n";

    #[test]
    fn the_hash_covers_what_a_test_uses_and_nothing_else() {
        // Each file, and whether the hash changes as it grows.
        let texts = [
            ("gdb.rocm/a.exp", SCRIPT, true),
            ("gdb.rocm/a.cpp", "#include \"utils.h\"", true),
            ("gdb.rocm/a-child.cpp", "#include \"../lib/wait.c\"", true),
            ("gdb.rocm/utils.h", "#include \"gdb_watchdog.h\"", true),
            ("gdb.rocm/common.exp", "build $subdir/more/b.cpp", true),
            ("gdb.rocm/more/b.cpp", "#include \"b.h\"", true),
            ("gdb.rocm/more/b.h", "#include \"../../../out.h\"", true),
            ("gdb.base/steps.tcl", "", true),
            ("lib/wait.c", "", true),
            ("lib/gdb_watchdog.h", "", true),
            ("lib/lister.cpp", "", true),
            ("lib/rocm.exp", LIBRARY, true),
            ("lib/unused.cpp", "", false),
            ("lib/gdb.exp", "", false),
            ("gdb.rocm/a-other.exp", "", false),
            ("gdb.rocm/a-other.cpp", "", false),
            ("../out.h", "", false),
        ];
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("testsuite");
        for (name, text, _) in texts {
            files::replace(&root.join(name), text).unwrap();
        }
        let hash = || UsedFiles::of(&root, "gdb.rocm/a.exp").hash();
        let changes = |name: &str, old: &str, new: String| {
            let before = hash();
            files::replace(&root.join(name), new).unwrap();
            let has_changed = hash() != before;
            files::replace(&root.join(name), old).unwrap();
            has_changed
        };
        for (name, text, counts) in texts {
            let grown = format!("{text}\nmore\n");
            assert_eq!(changes(name, text, grown), counts, "{name}");
        }
        for (word, counts) in [
            (" direct", true),
            (" indirect", true),
            ("gpu.lock", true),
            ("unrelated", false),
            ("comment", false),
        ] {
            let edited = LIBRARY.replace(word, " new");
            assert_eq!(changes("lib/rocm.exp", LIBRARY, edited), counts, "{word}");
        }
        let next_year = SCRIPT.replace("2026", "2027").replace('\n', "\r\n");
        assert!(!changes("gdb.rocm/a.exp", SCRIPT, next_year));
    }
}
