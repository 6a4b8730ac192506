//! Every marker that a case breaks on in device code is one place in real AMDGPU code, outside
//! inlined frames. gdb itself reads the code objects, so the rule is that of its breakpoints.
//!
//! It builds every program for AMD GPUs, so `cargo test` leaves it out. Run it with
//! `cargo test --test markers`. It obeys `HCC_AMDGPU_TARGET`, `HIP_COMPILER_FOR_TARGET` and
//! `GDBCASES_GDB`.

#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use support::{CHECKOUT, copy_from_checkout, expect_exit, files_in, read, rocgdb_tests, write};

/// A line of `programs/` that ends in a marker.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    marker: String,
    file: String,
    number: usize,
}

fn first_groups(pattern: &str, text: &str) -> BTreeSet<String> {
    let pattern = Regex::new(pattern).unwrap();
    let found = pattern.captures_iter(text);
    found.map(|groups| groups[1].to_owned()).collect()
}

fn marked_lines(suite: &Path, markers: &BTreeSet<String>) -> Vec<Line> {
    let mut lines = Vec::new();
    for path in files_in(suite.join("programs")) {
        for (text, number) in read(&path).lines().zip(1..) {
            if let Some((_, comment)) = text.rsplit_once("//")
                && markers.contains(comment.trim())
            {
                lines.push(Line {
                    marker: comment.trim().into(),
                    file: path.file_name().unwrap().to_string_lossy().into(),
                    number,
                });
            }
        }
    }
    lines
}

fn architectures() -> String {
    std::env::var("HCC_AMDGPU_TARGET").unwrap_or("gfx90a".into())
}

/// The executables of these cases, or of all. The flags are CI's, so that its builds are reused.
fn build(suite: &Path, cases: &BTreeSet<String>) -> Vec<String> {
    let mut command = rocgdb_tests(suite);
    command
        .args(["build", "--suite", ".", "--target", "rocm"])
        .args(["--offload-arch", &architectures()])
        .arg("--compile-flags=-Wall -Wextra -Werror")
        .args(
            cases
                .iter()
                .map(|name| format!("--filter=gdb.rocm/{name}.exp")),
        );
    let text = expect_exit(command, 0);
    Vec::from_iter(first_groups(r"(?m)^(?:built|cached) .*?: (/.*)$", &text))
}

/// Each AMDGPU ELF file inside an executable, with whatever follows it.
fn code_objects(executable: &[u8]) -> Vec<&[u8]> {
    const MACHINE_AT: usize = 18;
    const AMDGPU: &[u8] = &[224, 0];
    let starts = memchr::memmem::find_iter(executable, b"\x7fELF");
    let files = starts.map(|start| &executable[start..]);
    files
        .filter(|file| file.get(MACHINE_AT..MACHINE_AT + 2) == Some(AMDGPU))
        .collect()
}

/// What gdb makes of each of `lines` whose file is part of `code_object`.
fn verdicts<'a>(code_object: &[u8], lines: &'a [Line]) -> Vec<(&'a Line, String)> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, code_object).unwrap();
    let mut gdb = Command::new(std::env::var("GDBCASES_GDB").unwrap_or("gdb".into()));
    gdb.args(["-nx", "-batch", "-x"])
        .arg(format!("{CHECKOUT}/tests/markers/places.py"))
        .arg(file.path());
    for Line { file, number, .. } in lines {
        gdb.args(["-ex", &format!("python report({file:?}, {number})")]);
    }
    let text = expect_exit(gdb, 0);
    let mut found = Vec::new();
    for line in lines {
        let start = format!("verdict {} {} ", line.file, line.number);
        let verdict = text.lines().find_map(|said| said.strip_prefix(&start));
        match verdict.unwrap_or_else(|| panic!("no {start}in:\n{text}")) {
            "foreign" => {}
            verdict => found.push((line, verdict.into())),
        }
    }
    found
}

/// What is wrong with the device markers that `source`, a file of cases, breaks on, and how many
/// places were looked at.
fn examine(suite: &Path, source: &str) -> (BTreeSet<String>, usize) {
    let named = first_groups(r#"gpu_marker\(\s*"(.*?)"\s*,?\s*\)"#, source);
    let mut markers = named.clone();
    // A marker that comes in a variable is one of the file's strings, and in device code.
    if Regex::new(r#"gpu_marker\(\s*[^\s"]"#)
        .unwrap()
        .is_match(source)
    {
        markers.extend(first_groups(r#""([\w ,'-]+)""#, source));
    }
    let lines = marked_lines(suite, &markers);
    let mut faults = BTreeSet::new();
    let mut unseen = named.clone();
    let mut places = 0;
    let cases = first_groups(r#"Case::new\(\s*"(.*?)""#, source);
    let executables = if lines.is_empty() {
        Vec::new()
    } else {
        build(suite, &cases)
    };
    for executable in executables {
        let bytes = std::fs::read(&executable).unwrap();
        let objects = code_objects(&bytes);
        if !objects.is_empty() {
            assert!(
                objects.len() >= architectures().split(',').count(),
                "{executable}"
            );
        }
        for (line, verdict) in objects.iter().flat_map(|object| verdicts(object, &lines)) {
            if verdict == "has no device code" && !named.contains(&line.marker) {
                continue;
            }
            places += 1;
            unseen.remove(&line.marker);
            if verdict != "fine" {
                faults.insert(format!("{}: `{}` {verdict}", line.file, line.marker));
            }
        }
    }
    faults.extend(
        unseen
            .iter()
            .map(|marker| format!("`{marker}` is in no code object")),
    );
    (faults, places)
}

#[test]
fn each_device_marker_is_one_place_outside_inlined_frames() {
    let suite = Path::new(CHECKOUT);
    let (mut faults, mut places) = (Vec::new(), 0);
    for path in files_in(suite.join("cases")) {
        let (found, count) = examine(suite, &read(&path));
        faults.extend(
            found
                .iter()
                .map(|fault| format!("{}: {fault}", path.display())),
        );
        places += count;
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(places > 0, "no case has a device marker");
    println!("{places} places are fine on {}", architectures());
}

#[test]
fn bad_markers_are_found() {
    let program = "#include <hip/hip_runtime.h>
        template <class T> __device__ T twice(T x) {
          return x + x; // doubled
        }
        __device__ __forceinline__ int next(int x) {
          return x + 1; // inlined
        }
        __global__ void kernel(int *x) {
          // empty
          *x = twice(*x) + twice(1L) + next(*x); // good
        }
        int main() {
          kernel<<<1, 1>>>(nullptr); // on the host
        }";
    let case = r#"Case::new("simple", run); gpu_marker(place); ["doubled"];
        gpu_marker("inlined"); gpu_marker("empty"); gpu_marker("good");
        gpu_marker("on the host"); gpu_marker("misspelt");"#;
    let dir = tempfile::tempdir().unwrap();
    copy_from_checkout(&["programs", "snapshots"], dir.path());
    write(dir.path().join("programs/simple.cpp"), program);
    let expected = [
        "`misspelt` is in no code object",
        "simple.cpp: `doubled` has 2 locations",
        "simple.cpp: `empty` has no device code",
        "simple.cpp: `inlined` is inlined into kernel(int*)",
        "simple.cpp: `on the host` has no device code",
    ];
    assert_eq!(Vec::from_iter(examine(dir.path(), case).0), expected);
}
