//! `record`: writes a case from a debugging session.
//!
//! The program's copy and the snapshots are drafted in the job's folder. The checkout is written
//! to only once the case has passed, so however a recording ends, it leaves nothing there by half.

mod command;
mod module;
mod playback;
mod prompt;
mod script;
mod source;
mod step;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use self::playback::Player;
use self::prompt::Prompt;
use self::script::Script;
use self::source::Source;
use crate::case::Case;
use crate::job::Settings;
use crate::machine::target::TargetInfo;
use crate::results::log::Log;
use crate::results::test_id::TestId;
use crate::run::JobFolder;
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

struct Recording<'a> {
    name: &'a str,
    settings: Settings,
    out: PathBuf,
    users_file: &'a Path,
    /// The name of the copy in `programs/`.
    program_name: String,
    module_name: String,
    cases: PathBuf,
}

/// `cases` are those that exist already, and `out` is the output folder.
pub(crate) fn record(
    name: &str,
    file: &Path,
    cases: &[Case],
    settings: Settings,
    out: &Path,
) -> Result<()> {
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
    let mut program_name = format!("{name}.cpp");
    if files::is_same(file, &settings.suite.programs.join(&program_name)) {
        // The markers go into a copy, never into the user's own file.
        program_name = format!("{name}-recorded.cpp");
    }
    let recording = Recording {
        name,
        cases: settings.suite.require_checkout("record")?.join("cases"),
        settings,
        out: files::absolute(out)?,
        users_file: file,
        program_name,
        module_name,
    };
    recording.check_room()?;

    let path = recording.out.join(TestId::new(name).folder());
    let folder = JobFolder::inspect(&path)?;
    folder.clear()?;
    let made = recording.make(Source::new(&source), &path);
    let closed = folder.close();
    made.and(closed)
}

impl Recording<'_> {
    fn module(&self) -> PathBuf {
        self.cases.join(format!("{}.rs", self.module_name))
    }

    fn program(&self) -> PathBuf {
        self.settings.suite.programs.join(&self.program_name)
    }

    fn snapshots(&self) -> PathBuf {
        self.settings.suite.snapshots.join(self.name)
    }

    fn registry(&self) -> PathBuf {
        self.cases.join("mod.rs")
    }

    /// Returns the registry as it is to be.
    fn check_room(&self) -> Result<String> {
        for path in [self.module(), self.program(), self.snapshots()] {
            if path.symlink_metadata().is_ok() {
                let path = path.display();
                return Err(Error::Setup(format!("{path} exists already")));
            }
        }
        module::registered(&edit::read(&self.registry())?, &self.module_name)
    }

    fn make(&self, mut source: Source, folder: &Path) -> Result<()> {
        system::adopt_orphans()?;
        // A folder of its own, so that no file of the user's is in its way.
        let draft = tempfile::Builder::new().prefix("draft-").tempdir_in(folder);
        let draft = draft.cannot_at("write in", folder)?;
        let program = draft.path().join(&self.program_name);
        files::replace(&program, source.bytes())?;
        let mut settings = self.settings.clone();
        settings.suite.snapshots = draft.path().join("snapshots");
        settings.suite.pending = draft.path().join("pending");
        settings.suite.checkout = None;
        let player = Player {
            name: self.name,
            program: &program,
            folder,
            settings,
        };

        let cx = player.context(UpdateMode::Off, Some(NO_HURRY), Log::new(std::io::sink()));
        let mut gdb = cx.debug()?;
        let (typed_path, typed) = self.create_typed_file()?;
        let shown_path = quote(&typed_path);
        say!("Target {}", TargetInfo::of(&self.settings.target));
        say!(
            "Recording {}, whose program is {}. `quit` writes the case.",
            self.name,
            self.program_name
        );
        say!("What you type is saved in {shown_path}");
        let users_file = self.users_file.file_name().unwrap_or_default();
        let mut prompt = Prompt {
            cx: &cx,
            typed,
            users_file: &users_file.to_string_lossy(),
            copys_file: &self.program_name,
        };
        let session = prompt.run(&mut gdb);
        drop(gdb);

        let written = session.and_then(|session| {
            let mut script = Script::of(&session, &cx, &self.program_name, &mut source);
            files::replace(&program, source.bytes())?;
            say!("\nPlaying it back, to make its snapshots.");
            let snapshots = player.settle(&mut script)?;
            let drafts = &player.settings.suite.snapshots;
            self.install(&script, &source, drafts, &snapshots)
        });
        written.map_err(|error| {
            Error::Setup(format!(
                "{error}\nNo case was written. To try again, edit what you typed, and add \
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
            let path = folder.join(format!("{}.{number}.gdb", self.name));
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                created => return Ok((path.clone(), created.cannot_at("write", &path)?)),
            }
        }
    }

    /// `snapshots` are relative to `drafts`.
    fn install(
        &self,
        script: &Script,
        source: &Source,
        drafts: &Path,
        snapshots: &BTreeSet<PathBuf>,
    ) -> Result<()> {
        // The session may have taken hours.
        let registry = self.check_room()?;
        let module = module::text(self.name, &self.program_name, script);
        let mut new_files = vec![
            (self.program(), source.bytes()),
            (self.module(), module.into_bytes()),
        ];
        for file in snapshots {
            let draft = drafts.join(file);
            let text = fs::read(&draft).cannot_at("read", &draft)?;
            new_files.push((self.settings.suite.snapshots.join(file), text));
        }

        let mut created = Vec::new();
        let installed = create_all(&new_files, &mut created)
            .and_then(|()| edit::save(&self.registry(), &registry));
        if installed.is_err() {
            for path in created {
                files::remove(path)?;
            }
            // It stays if anything is left in it.
            let _ = fs::remove_dir(self.snapshots());
            return installed;
        }
        // The module is correct without it.
        let _ = std::process::Command::new("rustfmt")
            .args(["--edition", "2024"])
            .arg(self.module())
            .output();

        if let Some(size) = script.only_wave_size {
            say!("It depends on waves of {size} lanes, so it is UNSUPPORTED with others.");
        }
        say!("Wrote cases/{}.rs", self.module_name);
        say!("Wrote programs/{}", self.program_name);
        if !snapshots.is_empty() {
            say!("Wrote snapshots/{}/", self.name);
        }
        say!("Run it with: cargo run -- --filter {}", self.name);
        Ok(())
    }
}

/// Notes each file in `created`, so that a failure can be undone.
fn create_all<'a>(new_files: &'a [(PathBuf, Vec<u8>)], created: &mut Vec<&'a Path>) -> Result<()> {
    for (path, bytes) in new_files {
        path.parent().map_or(Ok(()), edit::create_folder)?;
        let mut file = File::create_new(path).cannot_at("write", path)?;
        edit::give_to_owner_of_folder(path);
        created.push(path);
        file.write_all(bytes).cannot_at("write", path)?;
    }
    Ok(())
}
