//! Each file in `planted_quirks/` does a harmless thing that real machines do, and every case must
//! stay green under all of them.
//!
//! A `.py` file is loaded into gdb, a `.cpp` file is preloaded into the programs, and a `.flags`
//! file goes to the compiler. Each says where its behaviour was seen (`Source:`), and gives a
//! pattern (`Trace:`) that must be in some case's log with the quirk, and not in it without.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;

use crate::suite::{Run, Status, driver, fresh_folder, gdb_with, is_narrowed, listed};
use crate::support::{CHECKOUT, expect_exit, files_in, read, write};

/// The names of the quirks to load, with commas between them. All are loaded without it.
const CHOICE: &str = "GDBCASES_QUIRKS";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Script,
    Preloaded,
    CompileFlags,
}

struct Quirk {
    name: String,
    path: PathBuf,
    kind: Kind,
    trace: Regex,
}

impl Quirk {
    /// None for a header.
    fn read(path: PathBuf) -> Option<Self> {
        let kind = match path.extension().unwrap().to_str().unwrap() {
            "py" => Kind::Script,
            "cpp" => Kind::Preloaded,
            "flags" => Kind::CompileFlags,
            "h" => return None,
            _ => panic!("{} is no kind of quirk", path.display()),
        };
        let text = read(&path);
        let field = |label: &str| match text.lines().find_map(|line| line.split_once(label)) {
            Some((_, value)) => value,
            None => panic!("{} has no {label:?}", path.display()),
        };
        field("Source: ");
        Some(Self {
            name: path.file_stem().unwrap().to_string_lossy().into(),
            trace: Regex::new(field("Trace: ")).unwrap(),
            path,
            kind,
        })
    }
}

fn chosen_quirks() -> Vec<Quirk> {
    let files = files_in(format!("{CHECKOUT}/tests/planted_quirks"));
    let mut quirks = Vec::from_iter(files.into_iter().filter_map(Quirk::read));
    if let Ok(choice) = std::env::var(CHOICE) {
        let names = Vec::from_iter(choice.split(','));
        for name in &names {
            let exists = quirks.iter().any(|quirk| quirk.name == *name);
            assert!(exists, "{CHOICE} names {name:?}, which is no quirk");
        }
        quirks.retain(|quirk| names.contains(&quirk.name.as_str()));
    }
    quirks
}

fn files_of(quirks: &[Quirk], kind: Kind) -> Vec<&Path> {
    let of_kind = quirks.iter().filter(|quirk| quirk.kind == kind);
    of_kind.map(|quirk| quirk.path.as_path()).collect()
}

/// `DEVICE_FUNCTION(name)` for each kernel and device function of the suite.
fn device_functions_header() -> String {
    let definition = Regex::new(r"__(?:global|device)__[^(;={]* \*?&?([a-z]\w*)\(").unwrap();
    let mut lines = BTreeSet::new();
    for program in files_in(format!("{CHECKOUT}/programs")) {
        for found in definition.captures_iter(&read(program)) {
            if &found[1] != "operator" {
                lines.insert(format!("DEVICE_FUNCTION({})\n", &found[1]));
            }
        }
    }
    assert!(lines.contains("DEVICE_FUNCTION(add)\n"), "{lines:?}");
    lines.into_iter().collect()
}

fn build_library(sources: &[&Path], folder: &Path) -> PathBuf {
    write(
        folder.join("device_functions.h"),
        &device_functions_header(),
    );
    let library = folder.join("libquirks.so");
    let mut compiler = Command::new("g++");
    compiler.args(["-std=c++17", "-O2", "-shared", "-fPIC", "-fno-exceptions"]);
    compiler.args(["-Wall", "-Wextra", "-Werror", "-Wl,--as-needed", "-I"]);
    compiler.arg(folder).args(sources).arg("-o").arg(&library);
    expect_exit(compiler, 0);
    library
}

/// A machine that has some quirks.
struct Machine {
    gdb: PathBuf,
    library: Option<PathBuf>,
    compile_flags: Vec<String>,
}

impl Machine {
    fn new(quirks: &[Quirk], folder: &Path) -> Self {
        let sources = files_of(quirks, Kind::Preloaded);
        let mut compile_flags = Vec::new();
        for file in files_of(quirks, Kind::CompileFlags) {
            let text = read(file);
            let flags = text.lines().filter(|line| !line.starts_with('#'));
            compile_flags.extend(flags.map(String::from));
        }
        Self {
            gdb: gdb_with(&files_of(quirks, Kind::Script), folder),
            library: (!sources.is_empty()).then(|| build_library(&sources, folder)),
            compile_flags,
        }
    }

    fn driver(&self, wave_size: &str) -> Command {
        let mut command = driver(CHECKOUT);
        command.args(["--wave-size", wave_size]);
        command.arg("--gdb").arg(&self.gdb);
        if let Some(library) = &self.library {
            command.env("LD_PRELOAD", library);
            command.args(["--pass-env", "LD_PRELOAD"]);
        }
        if !self.compile_flags.is_empty() {
            command.arg(format!("--compile-flags={}", self.compile_flags.join(" ")));
        }
        command
    }
}

/// For each quirk, the quickest case whose log has its trace.
fn cases_with_traces(quirks: &[Quirk], run: &Run) -> BTreeSet<String> {
    let mut cases = Vec::from_iter(run.cases.iter().map(|case| (case, run.log(case))));
    cases.sort_by(|(a, _), (b, _)| a.seconds().total_cmp(&b.seconds()));
    let (mut names, mut without_trace) = (BTreeSet::new(), Vec::new());
    for quirk in quirks {
        match cases.iter().find(|(_, log)| quirk.trace.is_match(log)) {
            Some((case, _)) => {
                println!("{} took effect, as in {}", quirk.name, case.name);
                names.insert(case.name.clone());
            }
            None => without_trace.push(&quirk.name),
        }
    }
    assert!(
        without_trace.is_empty() || is_narrowed(),
        "these quirks left no trace: {without_trace:?}"
    );
    names
}

#[test]
fn every_case_stays_green() {
    let folder = fresh_folder("quirks");
    let quirks = chosen_quirks();
    let machine = Machine::new(&quirks, &folder);
    let mut controls = BTreeSet::new();
    for wave_size in ["64", "32"] {
        let out = folder.join(format!("wave{wave_size}"));
        let run = Run::of(machine.driver(wave_size), &listed(&[]), &out);
        let is_red = run.cases.iter().any(|case| case.status == Status::Failed);
        assert!(!is_red, "{}", run.console);
        run.assert_no_script_broke();
        println!("At wave size {wave_size}:");
        controls.extend(cases_with_traces(&quirks, &run));
    }

    let controls = Vec::from_iter(controls);
    let plain = Run::of(driver(CHECKOUT), &controls, &folder.join("plain"));
    for case in &plain.cases {
        assert_eq!(case.status, Status::Passed, "{}", plain.console);
        let log = plain.log(case);
        for Quirk { name, trace, .. } in &quirks {
            assert!(
                !trace.is_match(log),
                "the trace of {name} proves nothing: {} has it without the quirk",
                case.name
            );
        }
    }
}
