//! Script tests: a file of gdb commands beside its program, which runs as a case does and needs no
//! Rust compiler. It is also the one form of a session that `record` makes.

pub(crate) mod command;
mod note;
mod rust;
mod step;
mod text;

pub(crate) use note::{GridItem, StepNote};
pub(crate) use step::{SMALLEST_WAVE, ScriptStep};

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use include_dir::{Dir, File};

use crate::case::debugger::Debugger;
use crate::case::{Case, Cx};
use crate::compile::program::Program;
use crate::machine::need::{Gpus, Need};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::text::{decode, head, re};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ScriptTest {
    pub name: String,
    /// The comment on its first line.
    pub summary: String,
    /// The source in `programs/`, unless that is `NAME.cpp`.
    pub source: Option<String>,
    pub flags: Vec<String>,
    pub needs: Vec<Need>,
    pub gpus: Option<usize>,
    /// Set if the steps make sense at this wave size alone.
    pub only_wave_size: Option<u32>,
    /// Set if they hold raw commands of a debugger other than ROCgdb.
    pub only_target: Option<String>,
    pub steps: Vec<ScriptStep>,
}

/// The scripts among `files`, which are relative to `programs/`. A `.gdb`
/// file with no program and no `#>` line is there for a case to `source`.
fn names_of_scripts<'a>(
    files: &[&'a Path],
    read: impl Fn(&Path) -> Result<String>,
) -> Result<Vec<&'a str>> {
    let mut names = Vec::new();
    for file in files
        .iter()
        .filter(|file| file.parent() == Some(Path::new("")))
    {
        if let Some(name) = file.to_str().and_then(|name| name.strip_suffix(".gdb"))
            && !name.starts_with('.')
            && (files.contains(&&*file.with_extension("cpp"))
                || re!(r"(?m)^\s*#>").is_match(&read(file)?))
        {
            names.push(name);
        }
    }
    Ok(names)
}

impl ScriptTest {
    pub fn file(programs: &Path, name: &str) -> PathBuf {
        programs.join(format!("{name}.gdb"))
    }

    /// Those in the folder `programs`.
    pub fn all_in(programs: &Path) -> Result<Vec<Self>> {
        let files = files::list_relative(programs);
        let files = Vec::from_iter(files.iter().map(PathBuf::as_path));
        let names = names_of_scripts(&files, |file| files::read_text(&programs.join(file)))?;
        let scripts = names.into_iter().map(|name| Self::read(programs, name));
        scripts.collect()
    }

    /// Those that a binary carries.
    pub fn all_built_in(programs: &Dir) -> Result<Vec<Self>> {
        let read = |file: &Path| decode(programs.get_file(file).map_or(&[], File::contents));
        let files = Vec::from_iter(programs.files().map(File::path));
        let parse = |name| {
            let file = Self::file(Path::new(""), name);
            Self::parse(name, &read(&file)).map_err(|mistake| refusal(&file, mistake))
        };
        let names = names_of_scripts(&files, |file| Ok(read(file)))?;
        names.into_iter().map(parse).collect()
    }

    /// Refuses a mistake, with its line.
    pub fn read(programs: &Path, name: &str) -> Result<Self> {
        let file = Self::file(programs, name);
        let refuse = |mistake| refusal(&file, mistake);
        let script = Self::parse(name, &files::read_text(&file)?).map_err(refuse)?;
        let source = programs.join(script.source_name());
        if !source.is_file() {
            let what = format!("its program, {}, does not exist", source.display());
            return Err(refuse((1, what)));
        }
        for step in &script.steps {
            step.check_markers(&source).map_err(refuse)?;
        }
        Ok(script)
    }

    pub fn source_name(&self) -> String {
        let usual = || format!("{}.cpp", self.name);
        self.source.clone().unwrap_or_else(usual)
    }

    /// A [`Case`] is a constant, so the few bytes of its description are leaked.
    pub fn into_case(self) -> Case {
        let flags = self.flags.iter();
        let program = flags.fold(Program::new(self.source_name()), Program::flag);
        Case::new(self.name.leak(), run)
            .summary(self.summary.leak())
            .needs(self.needs.leak())
            .gpus(Gpus::Exactly(self.gpus.unwrap_or(1)))
            .debugging(Box::leak(Box::new(program)))
    }

    /// Carries out the steps, and calls `after_step` with the index of each that is done.
    pub fn perform(&self, cx: &Cx, mut after_step: impl FnMut(usize)) -> Result<()> {
        let mut gdb = self.start(cx)?;
        for (index, (step, name)) in self.steps.iter().zip(self.check_names()).enumerate() {
            let site = format!("programs/{}.gdb:{}", self.name, step.line);
            cx.context().log.pin_site(site);
            step.perform(&name, cx, &mut gdb)?;
            after_step(index);
        }
        Ok(())
    }

    fn start(&self, cx: &Cx) -> Result<Debugger> {
        let site = format!("programs/{}.gdb", self.name);
        cx.context().log.pin_site(site);
        if let Some(target) = &self.only_target {
            cx.require_that(cx.facts().target == *target, reason_for_target(target))?;
        }
        let gdb = cx.debug()?;
        if let Some(size) = self.only_wave_size {
            cx.require_that(cx.wave_size() == size, reason_for_wave_size(size))?;
        }
        Ok(gdb)
    }

    /// A name for each step's check and snapshot. It is the command and holds no line number, so
    /// that a step can be added without renaming the others.
    fn check_names(&self) -> Vec<String> {
        let mut taken = BTreeSet::new();
        // A snapshot's file keeps only the letters and digits of its name.
        let words = |name: &str| {
            re!("[^a-z0-9]+")
                .replace_all(&name.to_lowercase(), "")
                .into_owned()
        };
        let mut name_of = |step: &ScriptStep| {
            // Reports take what is in brackets at the end of a name for a remark.
            let command = head(&step.command, 48).trim_end().replace(" (", "(");
            let mut name = command.clone();
            let mut number = 1;
            while !taken.insert(words(&name)) {
                number += 1;
                name = format!("{command} #{number}");
            }
            name
        };
        self.steps.iter().map(&mut name_of).collect()
    }
}

fn refusal(file: &Path, (line, what): text::ScriptMistake) -> Error {
    Error::BadFile(format!("{}:{line}: {what}", file.display()))
}

fn reason_for_target(target: &str) -> String {
    format!("it is written in the commands of {target}'s debugger")
}

fn reason_for_wave_size(size: u32) -> String {
    format!("it is written for waves of {size} lanes")
}

/// The body of every script's case.
fn run(cx: &Cx) -> Result<()> {
    let programs = &cx.context().settings.suite.programs;
    ScriptTest::read(programs, cx.name())?.perform(cx, drop)
}
