//! A marker that is deleted, or a snapshot whose text is changed, turns its case red with a
//! failure that names it. All is done in a copy of the suite.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::suite::{Case, Run, driver, executables, fresh_folder, is_narrowed, listed};
use crate::support::{CHECKOUT, copy_from_checkout, files_in, read, write};

/// `all`, or any other text as the seed of a sample.
const CHOICE: &str = "GDBCASES_BREAK";
const SAMPLE_SIZE: usize = 5;

enum Outcome {
    Noticed,
    /// Only another target uses it.
    NotTried,
    Missed,
}

fn seed() -> String {
    std::env::var(CHOICE).unwrap_or("1".into())
}

/// The same for one seed and name, whatever else the suite holds.
fn lot(name: &str) -> usize {
    let hash = blake3::hash(format!("{} {name}", seed()).as_bytes());
    usize::from_le_bytes(*hash.as_bytes().first_chunk().unwrap())
}

fn sample<T: ToString>(mut all: Vec<T>) -> Vec<T> {
    if seed() != "all" {
        all.sort_by_key(|each| lot(&each.to_string()));
        all.truncate(SAMPLE_SIZE);
    }
    all
}

fn copy_of_suite(name: &str) -> PathBuf {
    let suite = fresh_folder(name);
    copy_from_checkout(&["programs", "snapshots"], &suite);
    suite
}

fn judge(kind: &str, outcomes: Vec<(String, Outcome)>) {
    let (mut noticed, mut not_tried, mut missed) = (0, 0, Vec::new());
    for (name, outcome) in outcomes {
        match outcome {
            Outcome::Noticed => noticed += 1,
            Outcome::NotTried => {
                not_tried += 1;
                println!("not tried, since sim does not use it: {name}");
            }
            Outcome::Missed => missed.push(name),
        }
    }
    let choice = format!("{CHOICE}={}", seed());
    println!("{kind}, with {choice}: {noticed} noticed, {not_tried} not tried");
    assert!(
        missed.is_empty(),
        "with {choice}, no case noticed that these {kind} were broken:\n{}",
        missed.join("\n")
    );
    assert!(noticed > 0, "with {choice}, no {kind} were tried");
}

/// Changes one letter or digit below the header.
fn change_snapshot(path: &Path) {
    let text = read(path);
    let body = text.find("\n---\n").expect("a header") + "\n---\n".len();
    let mut bytes = text.into_bytes();
    let places =
        Vec::from_iter((body..bytes.len()).filter(|&at| bytes[at].is_ascii_alphanumeric()));
    let at = places[lot(&path.file_name().unwrap().to_string_lossy()) % places.len()];
    bytes[at] = if bytes[at] == b'7' { b'8' } else { b'7' };
    std::fs::write(path, bytes).unwrap();
}

fn case_of(snapshot: &str) -> String {
    snapshot.split('/').next().unwrap().into()
}

/// Those after each `@` in `CASE/NAME@wave32@cuda.snap`.
fn qualifiers(snapshot: &str) -> Vec<&str> {
    snapshot
        .trim_end_matches(".snap")
        .split('@')
        .skip(1)
        .collect()
}

fn outcome_of_snapshot(snapshot: &str, case: &Case) -> Outcome {
    if case.failed_over(snapshot) {
        Outcome::Noticed
    } else if !case.compared(snapshot) && case.leaves_checks_to_other_targets() {
        Outcome::NotTried
    } else {
        Outcome::Missed
    }
}

/// A case goes on after a snapshot that differs, so one run tries many. Each needs its own failure.
#[test]
fn a_changed_snapshot_is_noticed() {
    let suite = copy_of_suite("snapshots");
    let is_for_sim = |file: &String| qualifiers(file).iter().all(|each| each.starts_with("wave"));
    let (ours, others): (Vec<_>, Vec<_>) =
        listed(&["--snapshots"]).into_iter().partition(is_for_sim);
    let mut outcomes = Vec::from_iter(others.into_iter().map(|file| (file, Outcome::NotTried)));

    let mut by_wave_size: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for file in sample(ours) {
        change_snapshot(&suite.join("snapshots").join(&file));
        let is_wave32 = qualifiers(&file).contains(&"wave32");
        let wave_size = if is_wave32 { "32" } else { "64" };
        by_wave_size.entry(wave_size).or_default().push(file);
    }
    for (wave_size, files) in by_wave_size {
        let mut cases = Vec::from_iter(files.iter().map(|file| case_of(file)));
        cases.sort();
        cases.dedup();
        let mut command = driver(&suite);
        command.args(["--wave-size", wave_size]);
        let run = Run::of(command, &cases, &suite.join(format!("wave{wave_size}")));
        for file in files {
            let case = run.cases.iter().find(|case| case.name == case_of(&file));
            let outcome = outcome_of_snapshot(&file, case.unwrap());
            outcomes.push((file, outcome));
        }
    }
    judge("snapshots", outcomes);
}

/// A comment that follows code and is no sentence.
struct Marker {
    /// Relative to `programs/`.
    program: PathBuf,
    line: usize,
    text: String,
}

impl std::fmt::Display for Marker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: `{}`", self.program.display(), self.text)
    }
}

fn markers() -> Vec<Marker> {
    let programs = Path::new(CHECKOUT).join("programs");
    let mut markers = Vec::new();
    for path in files_in(&programs) {
        for (line, text) in read(&path).lines().enumerate() {
            let Some((code, comment)) = text.rsplit_once("// ") else {
                continue;
            };
            let is_prose = comment.ends_with('.') || comment.starts_with("namespace");
            if !code.trim().is_empty() && !code.contains("//") && !is_prose {
                markers.push(Marker {
                    program: path.strip_prefix(&programs).unwrap().into(),
                    line,
                    text: comment.trim().into(),
                });
            }
        }
    }
    markers
}

/// What a case is made of.
struct Makeup {
    case: String,
    source: String,
    executables: Vec<Vec<u8>>,
}

impl Makeup {
    fn of_every_case() -> Vec<Self> {
        let sources = Vec::from_iter(files_in(format!("{CHECKOUT}/cases")).iter().map(read));
        let mut makeups = Vec::new();
        for case in listed(&[]) {
            let name = regex::escape(&case);
            let definition = regex::Regex::new(&format!(r#"Case::new\(\s*"{name}""#)).unwrap();
            let source = sources.iter().find(|source| definition.is_match(source));
            let paths = executables(&case);
            makeups.push(Self {
                source: source.cloned().unwrap_or_default(),
                executables: Vec::from_iter(paths.iter().map(|path| std::fs::read(path).unwrap())),
                case,
            });
        }
        makeups
    }

    /// The debug information names the sources.
    fn builds(&self, marker: &Marker) -> bool {
        let file = format!("/{}\0", marker.program.display());
        let has_it = |bytes: &Vec<u8>| memchr::memmem::find(bytes, file.as_bytes()).is_some();
        self.executables.iter().any(has_it)
    }

    fn quotes(&self, marker: &Marker) -> bool {
        self.source.contains(&format!("\"{}\"", marker.text))
    }
}

fn outcome_of_marker(marker: &Marker, makeups: &[Makeup], suite: &Path) -> Outcome {
    let mut users = Vec::from_iter(makeups.iter().filter(|makeup| makeup.builds(marker)));
    if users.is_empty() && makeups.iter().any(|makeup| makeup.quotes(marker)) {
        return Outcome::NotTried;
    }
    // A case may also put the text together, or take it from another file.
    users.sort_by_key(|makeup| !makeup.quotes(marker));

    let path = suite.join("programs").join(&marker.program);
    let whole = read(&path);
    let mut lines = Vec::from_iter(whole.lines());
    lines[marker.line] = lines[marker.line].rsplit_once("//").unwrap().0;
    write(&path, &(lines.join("\n") + "\n"));
    let mut outcome = Outcome::Missed;
    for user in users {
        let cases = std::slice::from_ref(&user.case);
        let run = Run::of(driver(suite), cases, &suite.join("out"));
        if run.cases[0].failed_over(&format!("`// {}`", marker.text)) {
            outcome = Outcome::Noticed;
            break;
        }
        if user.quotes(marker) && run.cases[0].leaves_checks_to_other_targets() {
            outcome = Outcome::NotTried;
        }
    }
    write(&path, &whole);
    outcome
}

#[test]
fn a_deleted_marker_is_noticed() {
    let suite = copy_of_suite("markers");
    let makeups = Makeup::of_every_case();
    let mut markers = markers();
    if is_narrowed() {
        let is_ours =
            |marker: &Marker, makeup: &Makeup| makeup.builds(marker) && makeup.quotes(marker);
        markers.retain(|marker| makeups.iter().any(|makeup| is_ours(marker, makeup)));
    }
    let mut outcomes = Vec::new();
    for marker in sample(markers) {
        let outcome = outcome_of_marker(&marker, &makeups, &suite);
        outcomes.push((marker.to_string(), outcome));
    }
    judge("markers", outcomes);
}
