//! `record`: writes a script or a case from a debugging session.
//!
//! The program's copy and the snapshots are drafted in the job's folder. The checkout is written
//! to only once the case has passed, so however a recording ends, it leaves nothing there by half.

mod playback;
mod prompt;
mod registry;
mod source;
mod transcribe;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use self::playback::DraftPlayer;
use self::prompt::UserPrompt;
use self::source::ProgramCopy;
use crate::case::Case;
use crate::compile::program::Program;
use crate::compile::sources::own_headers;
use crate::job::Settings;
use crate::machine::target::TargetInfo;
use crate::results::log::Log;
use crate::results::test_id::TestId;
use crate::run::JobFolder;
use crate::script::ScriptTest;
use crate::snapshot::UpdateMode;
use crate::sys::console::say;
use crate::sys::edit;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::text::{quote, re};
use crate::sys::{files, system};

/// The user may think for as long as they like.
const NO_HURRY: Duration = Duration::from_secs(1 << 20);
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen \
                        if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait true \
                        try type typeof unsafe unsized use virtual where while yield";

/// What `record` was asked for.
pub(crate) struct RecordRequest {
    pub name: String,
    /// The user's program.
    pub file: PathBuf,
    pub defines: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    /// Whether the test is to be a script, and not a Rust module.
    pub is_script: bool,
}

/// A file's place and its bytes.
type NewFile = (PathBuf, Vec<u8>);

struct NewTest<'a> {
    request: &'a RecordRequest,
    settings: Settings,
    out: PathBuf,
    /// With its name, program and flags, and no step yet.
    outline: ScriptTest,
    /// The copies of the program's own headers, relative to `programs/`.
    headers: Vec<NewFile>,
    cases: PathBuf,
}

/// `cases` are those that exist already, and `out` is the output folder.
pub(crate) fn record(
    request: &RecordRequest,
    cases: &[Case],
    settings: Settings,
    out: &Path,
) -> Result<()> {
    let RecordRequest { name, file, .. } = request;
    let module_name = name.replace('-', "_");
    if !re!(r"^[a-z][a-z0-9_-]*$").is_match(name)
        || KEYWORDS.split_whitespace().any(|word| word == module_name)
    {
        return Err(Error::Setup(format!(
            "{name:?} cannot name a Rust module; use lower-case letters, digits and -, as in my-case"
        )));
    }
    let mut names = cases.iter().map(|case| case.name);
    if names.any(|taken| taken.replace('-', "_") == module_name) {
        return Err(Error::Setup(format!(
            "there is a case called {name} already"
        )));
    }
    let source = fs::read(file).cannot_at("read", file)?;
    let programs = &settings.suite.programs;
    // The markers go into a copy, never into the user's own file.
    let is_in_the_way = files::is_same(file, &programs.join(format!("{name}.cpp")));
    let headers = copies_of_headers(request, programs)?;
    let mut flags = Vec::from_iter(request.defines.iter().map(|define| format!("-D{define}")));
    if !headers.is_empty() {
        flags.extend([format!("-I{name}-headers"), "-I.".into()]);
    }
    let recording = NewTest {
        request,
        cases: settings.suite.require_checkout("record")?.join("cases"),
        settings,
        out: files::absolute(out)?,
        outline: ScriptTest {
            name: name.clone(),
            summary: "A recorded session".into(),
            source: is_in_the_way.then(|| format!("{name}-recorded.cpp")),
            flags,
            ..ScriptTest::default()
        },
        headers,
    };
    recording.check_room()?;

    let path = recording.out.join(TestId::new(name).folder());
    let folder = JobFolder::inspect(&path)?;
    folder.clear()?;
    let made = recording.make(ProgramCopy::new(&source), &path);
    let closed = folder.close();
    made.and(closed)
}

/// The headers of the user's program that the suite lacks, each in the folder `NAME-headers`.
fn copies_of_headers(request: &RecordRequest, programs: &Path) -> Result<Vec<NewFile>> {
    let mut copies = Vec::new();
    for header in own_headers(&request.file, &request.include_folders) {
        let bytes = fs::read(&header.file).cannot_at("read", &header.file)?;
        let leads_outside = header
            .name
            .components()
            .any(|part| part == Component::ParentDir);
        let obstacle = match fs::read(programs.join(&header.name)) {
            Ok(of_the_suite) if of_the_suite == bytes => continue,
            Ok(_) => "the suite has another header of that name; rename yours",
            Err(_) if header.name.is_absolute() => continue,
            Err(_) if leads_outside => "its path has `..`; include it by its name, and pass -I",
            Err(_) => {
                let folder = PathBuf::from(format!("{}-headers", request.name));
                copies.push((folder.join(header.name), bytes));
                continue;
            }
        };
        let file = header.file.display();
        return Err(Error::Setup(format!("cannot copy {file}: {obstacle}")));
    }
    Ok(copies)
}

impl NewTest<'_> {
    fn module_name(&self) -> String {
        self.request.name.replace('-', "_")
    }

    /// The script, or the Rust module.
    fn test_file(&self) -> PathBuf {
        match self.request.is_script {
            true => ScriptTest::file(&self.settings.suite.programs, &self.request.name),
            false => self.cases.join(format!("{}.rs", self.module_name())),
        }
    }

    fn program(&self) -> PathBuf {
        self.settings
            .suite
            .programs
            .join(self.outline.source_name())
    }

    fn snapshots(&self) -> PathBuf {
        self.settings.suite.snapshots.join(&self.request.name)
    }

    fn registry(&self) -> PathBuf {
        self.cases.join("mod.rs")
    }

    /// Returns the registry as it is to be, unless the test is a script.
    fn check_room(&self) -> Result<Option<String>> {
        let programs = &self.settings.suite.programs;
        let headers = self.headers.iter().map(|(name, _)| programs.join(name));
        for path in headers.chain([self.test_file(), self.program(), self.snapshots()]) {
            if path.symlink_metadata().is_ok() {
                let path = path.display();
                return Err(Error::Setup(format!("{path} exists already")));
            }
        }
        if self.request.is_script {
            return Ok(None);
        }
        registry::registered(&edit::read(&self.registry())?, &self.module_name()).map(Some)
    }

    /// Writes the program and its headers in the folder `draft`.
    fn draft_program(&self, source: &ProgramCopy, draft: &Path) -> Result<Program> {
        let file = draft.join(self.outline.source_name());
        files::replace(&file, source.bytes())?;
        for (name, bytes) in &self.headers {
            let header = draft.join(name);
            header.parent().map_or(Ok(()), files::create_folder)?;
            files::replace(&header, bytes)?;
        }
        let headers = draft.join(format!("{}-headers", self.request.name));
        let defines = self
            .request
            .defines
            .iter()
            .map(|define| format!("-D{define}"));
        // The draft is not in `programs/` yet, and must find the headers that are.
        let flags = defines.chain([format!("-I{}", headers.display()), "-I.".into()]);
        Ok(flags.fold(Program::new(file), Program::flag))
    }

    fn make(&self, mut source: ProgramCopy, folder: &Path) -> Result<()> {
        let (name, program_name) = (&self.request.name, self.outline.source_name());
        system::adopt_orphans()?;
        // A folder of its own, so that no file of the user's is in its way.
        let draft = tempfile::Builder::new().prefix("draft-").tempdir_in(folder);
        let draft = draft.cannot_at("write in", folder)?;
        let mut settings = self.settings.clone();
        settings.suite.snapshots = draft.path().join("snapshots");
        settings.suite.pending = draft.path().join("pending");
        settings.suite.checkout = None;
        let player = DraftPlayer {
            name,
            program: self.draft_program(&source, draft.path())?,
            folder,
            settings,
        };

        let cx = player.context(UpdateMode::Off, Some(NO_HURRY), Log::new(std::io::sink()));
        let mut gdb = cx.debug()?;
        let (typed_path, typed) = self.create_typed_file()?;
        let shown_path = quote(&typed_path);
        say!("Target {}", TargetInfo::of(&self.settings.target));
        say!("Recording {name}, whose program is {program_name}. `quit` writes the test.");
        say!("What you type is saved in {shown_path}");
        let users_file = self.request.file.file_name().unwrap_or_default();
        let mut prompt = UserPrompt {
            cx: &cx,
            typed,
            users_file: &users_file.to_string_lossy(),
            copys_file: &program_name,
        };
        let session = prompt.run(&mut gdb);
        drop(gdb);

        let written = session.and_then(|session| {
            let mut script =
                transcribe::transcribe(&session, &cx, self.outline.clone(), &mut source);
            self.draft_program(&source, draft.path())?;
            say!("\nPlaying it back, to make its snapshots.");
            let snapshots = player.settle(&mut script)?;
            let drafts = &player.settings.suite.snapshots;
            self.install(&script, &source, drafts, &snapshots)
        });
        written.map_err(|error| {
            Error::Setup(format!(
                "{error}\nNo test was written. To try again, edit what you typed, and add \
                 `< {shown_path}` to this command."
            ))
        })
    }

    /// Never one that is there, which may be all that is left of an earlier session.
    fn create_typed_file(&self) -> Result<(PathBuf, File)> {
        let folder = self.out.join("recordings");
        files::create_folder(&folder)?;
        let mut number = 1;
        loop {
            let path = folder.join(format!("{}.{number}.gdb", self.request.name));
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                created => return Ok((path.clone(), created.cannot_at("write", &path)?)),
            }
        }
    }

    /// `snapshots` are relative to `drafts`.
    fn install(
        &self,
        script: &ScriptTest,
        source: &ProgramCopy,
        drafts: &Path,
        snapshots: &BTreeSet<PathBuf>,
    ) -> Result<()> {
        // The session may have taken hours.
        let registry = self.check_room()?;
        let text = match self.request.is_script {
            true => script.to_string(),
            false => script.as_rust(),
        };
        let mut new_files = vec![
            (self.test_file(), text.into_bytes()),
            (self.program(), source.bytes()),
        ];
        for (name, bytes) in &self.headers {
            new_files.push((self.settings.suite.programs.join(name), bytes.clone()));
        }
        for file in snapshots {
            let draft = drafts.join(file);
            let text = fs::read(&draft).cannot_at("read", &draft)?;
            new_files.push((self.settings.suite.snapshots.join(file), text));
        }

        let mut created = Vec::new();
        let installed = create_all(&new_files, &mut created)
            .and_then(|()| registry.map_or(Ok(()), |text| edit::save(&self.registry(), &text)));
        if installed.is_err() {
            for path in created {
                files::remove(path)?;
            }
            // It stays if anything is left in it.
            let _ = fs::remove_dir(self.snapshots());
            return installed;
        }
        if !self.request.is_script {
            // The module is correct without it.
            let _ = std::process::Command::new("rustfmt")
                .args(["--edition", "2024"])
                .arg(self.test_file())
                .output();
        }

        if let Some(size) = script.only_wave_size {
            say!("It depends on waves of {size} lanes, so it is UNSUPPORTED with others.");
        }
        let checkout = self.cases.parent().unwrap_or(&self.cases);
        for (path, _) in &new_files {
            say!(
                "Wrote {}",
                path.strip_prefix(checkout).unwrap_or(path).display()
            );
        }
        let runner = match self.request.is_script {
            true => &self.settings.suite.command,
            false => "cargo run --",
        };
        say!("Run it with: {runner} --filter {}", self.request.name);
        Ok(())
    }
}

/// Notes each file in `created`, so that a failure can be undone.
fn create_all<'a>(new_files: &'a [NewFile], created: &mut Vec<&'a Path>) -> Result<()> {
    for (path, bytes) in new_files {
        path.parent().map_or(Ok(()), edit::create_folder)?;
        let mut file = File::create_new(path).cannot_at("write", path)?;
        edit::give_to_owner_of_folder(path);
        created.push(path);
        file.write_all(bytes).cannot_at("write", path)?;
    }
    Ok(())
}
