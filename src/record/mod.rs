//! `record`: writes a case from a debugging session.

mod listen;
mod step;
mod story;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use self::step::Step;
use self::story::Story;
use crate::case::CaseSetup;
use crate::cli::say;
use crate::error::IoContext;
use crate::event::{CaseEvent, Check, EventWriter, SnapshotState};
use crate::run::results::TargetInfo;
use crate::snapshot::{UpdateMode, pending_path};
use crate::text::re;
use crate::{Case, Cx, Error, Result, files, report, system};

/// After the run that makes the snapshots, to find those that vary.
const REPLAYS: usize = 3;
const KEYWORDS: &str = "as async await box break const continue crate do dyn else enum extern false final fn for gen if impl in let loop \
                        macro match mod move mut priv pub ref return self static struct super trait true try type unsafe use virtual where while yield";

struct Recording {
    case: Case,
    setup: CaseSetup,
    module_name: String,
    module: PathBuf,
    registry: PathBuf,
    program: PathBuf,
    snapshots: PathBuf,
}

pub(crate) fn record(name: &str, is_taken: bool, file: &Path, mut setup: CaseSetup) -> Result<u8> {
    let module_name = name.replace('-', "_");
    if !re!(r"^[a-z][a-z\d_-]*$").is_match(name)
        || KEYWORDS.split_whitespace().any(|word| word == module_name)
    {
        return Err(Error::Setup(format!(
            "{name:?} cannot name a Rust module; use lower-case letters, digits and -, as in my-case"
        )));
    }
    let cases = setup.suite.require_checkout("record")?.join("cases");
    setup.out_dir = setup.out_dir.join("outputs").join(name);
    let recording = Recording {
        case: Case::new(String::leak(name.into()), |_| Ok(())),
        module: cases.join(format!("{module_name}.rs")),
        registry: cases.join("mod.rs"),
        program: setup.suite.programs.join(format!("{name}.cpp")),
        snapshots: setup.suite.snapshots.join(name),
        module_name,
        setup,
    };
    let source = files::read_text(file)?;
    let is_in_place = file
        .canonicalize()
        .is_ok_and(|file| file == recording.program);
    if is_taken
        || recording.module.exists()
        || recording.snapshots.exists()
        || (recording.program.exists() && !is_in_place)
    {
        return Err(Error::Setup(format!(
            "there is a case, a program or a snapshot called {name} already"
        )));
    }
    registered(
        &files::read_text(&recording.registry)?,
        &recording.module_name,
    )?;

    let outcome = recording.make(&source);
    if outcome.is_err() {
        files::remove(&recording.snapshots)?;
        if is_in_place {
            files::replace(&recording.program, source)?
        } else {
            files::remove(&recording.program)?
        }
    }
    outcome.map(|()| 0)
}

impl Recording {
    fn make(&self, source: &str) -> Result<()> {
        let name = self.case.name;
        system::adopt_orphans()?;
        files::create_folder(&self.setup.out_dir)?;
        files::replace(&self.program, source)?;
        say!(
            "Target {}\nRecording {name}, whose program is {name}.cpp. `quit` writes the case.",
            TargetInfo::of(&self.setup.target)
        );
        let unhurried = self.case.time_limit(Duration::from_secs(1 << 20));
        let mut heard = Vec::new();
        let listened = listen::listen(
            &Cx::new(
                &unhurried,
                self.setup.clone(),
                EventWriter::new(std::io::sink()),
            ),
            &mut heard,
        );
        let typed = self.setup.out_dir.join("typed.gdb");
        files::replace(
            &typed,
            heard
                .iter()
                .flat_map(|line| [&line.command, "\n"])
                .collect::<String>(),
        )?;
        let keep = |error: Error| {
            Error::Setup(format!(
                "{error}\nNo case was written. What you typed is in {}",
                typed.display()
            ))
        };
        listened.map_err(keep)?;

        let mut story = Story::tell(&heard, &format!("{name}.cpp"), source);
        files::replace(&self.program, story.source.join("\n") + "\n")?;
        say!("\nPlaying it back, to make its snapshots.");
        self.play(&mut story.steps, UpdateMode::On).map_err(keep)?;
        (0..REPLAYS)
            .try_for_each(|_| self.play(&mut story.steps, UpdateMode::Off))
            .map_err(keep)?;
        for (line, _) in heard
            .iter()
            .zip(&story.steps)
            .filter(|(line, step)| matches!(step, Step::Send(_)) && !line.reply.is_empty())
        {
            say!(
                "No snapshot of `{}`: its reply varies from run to run.",
                line.command
            );
        }

        files::replace(&self.module, step::module(name, &story.steps))?;
        files::replace(
            &self.registry,
            registered(&files::read_text(&self.registry)?, &self.module_name)?,
        )?;
        // The module is correct without it.
        let _ = std::process::Command::new("rustfmt")
            .args(["--edition", "2024"])
            .arg(&self.module)
            .output();
        say!(
            "Wrote cases/{}.rs, programs/{name}.cpp and snapshots/{name}/.\nRun it with: cargo run -- --filter {name}",
            self.module_name
        );
        Ok(())
    }

    /// A step whose snapshot differs loses it.
    fn play(&self, steps: &mut [Step], update: UpdateMode) -> Result<()> {
        let log = self.setup.out_dir.join(crate::run::EVENTS_FILE);
        let events = EventWriter::new(File::create(&log).cannot_at("write", &log)?);
        Cx::new(
            &self.case,
            CaseSetup {
                update,
                ..self.setup.clone()
            },
            events,
        )
        .execute(|cx| {
            let mut gdb = cx.debug()?;
            steps.iter().try_for_each(|step| step.perform(cx, &mut gdb))
        });
        let mut failures: Vec<Check> = Vec::new();
        for event in files::read_text(&log)?
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
        {
            match event {
                CaseEvent::Check(check) if check.verdict.is_unexpected() => failures.push(check),
                CaseEvent::Snapshot {
                    file,
                    state: SnapshotState::Pending,
                } => {
                    let baseline = self.setup.suite.snapshots.join(file);
                    files::remove(&pending_path(&baseline))
                        .and_then(|()| files::remove(&baseline))?;
                }
                _ => {}
            }
        }
        for step in steps {
            if let Step::Snapshot { name, command } = step
                && let Some(at) = failures
                    .iter()
                    .position(|check| check.name.strip_prefix("snapshot: ") == Some(name))
            {
                failures.remove(at);
                *step = Step::Send(command.clone());
            }
        }
        match failures.first() {
            Some(check) => Err(Error::Setup(format!(
                "the session does not play back: {}\n{}",
                report::title(check),
                report::explain(check).trim_end()
            ))),
            None => Ok(()),
        }
    }
}

/// `cases/mod.rs`, with the module declared and listed in order.
fn registered(registry: &str, module: &str) -> Result<String> {
    let mut lines: Vec<String> = registry.lines().map(Into::into).collect();
    let is_declaration: fn(&str) -> bool = |line| line.starts_with("mod ") && line.ends_with(';');
    for (new, is_sibling) in [
        (format!("mod {module};"), is_declaration),
        (format!("    {module}::CASE,"), |line| {
            line.ends_with("::CASE,")
        }),
    ] {
        let name = |line: &str| line.split([';', ':']).next().unwrap_or("").to_owned();
        let next = lines
            .iter()
            .position(|line| is_sibling(line) && name(line) > name(&new));
        let at = next.or_else(|| Some(lines.iter().rposition(|line| is_sibling(line))? + 1));
        let at = at.ok_or_else(|| {
            Error::Setup(
                "cases/mod.rs needs `mod NAME;` lines, and a list with one `NAME::CASE,` a line"
                    .into(),
            )
        })?;
        lines.insert(at, new);
    }
    Ok(lines.join("\n") + "\n")
}
