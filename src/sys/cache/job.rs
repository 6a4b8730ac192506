//! One cache entry while it is made.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::Cache;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::text::command_line;
use crate::sys::timed_command;

pub(crate) struct BuildJob<'a> {
    pub cache: &'a Cache,
    /// A private folder, deleted afterwards.
    pub scratch: PathBuf,
    /// The file or folder that is kept.
    pub output: PathBuf,
    pub dependencies: BTreeSet<PathBuf>,
    /// For each tool that it runs, where no case's limit covers it.
    pub limit: Option<Duration>,
    pub(super) log: String,
}

impl BuildJob<'_> {
    /// Runs and logs a tool, and returns its standard output.
    pub fn run(&mut self, command: &mut Command) -> Result<Vec<u8>> {
        // A compiler that is killed leaves its temporary files where they are cleared away.
        command.stdin(Stdio::null()).env("TMPDIR", &self.scratch);
        let result = match self.limit {
            Some(limit) => timed_command::run(command, limit)?,
            None => command
                .output()
                .cannot_at("run", Path::new(command.get_program()))?,
        };
        let messages = String::from_utf8_lossy(&result.stderr);
        let entry = format!("{}\n{messages}", command_line(command));
        if !result.status.success() {
            return Err(self.failure(format!("{entry}({})", result.status)));
        }
        self.log += &entry;
        Ok(result.stdout)
    }

    /// Makes an object of each source, with the command that `compile` begins.
    pub fn compile_each(
        &mut self,
        sources: &[PathBuf],
        compile: impl Fn(&Path) -> Command,
    ) -> Result<Vec<PathBuf>> {
        let mut objects = Vec::new();
        for (number, source) in sources.iter().enumerate() {
            let [object, depfile] =
                ["o", "d"].map(|end| self.scratch.join(format!("{number}.{end}")));
            self.run(
                compile(source)
                    .args(["-MD", "-MF"])
                    .arg(&depfile)
                    .arg("-o")
                    .arg(&object),
            )?;
            self.depend_on_listed(&depfile)?;
            objects.push(object);
        }
        Ok(objects)
    }

    pub fn failure(&self, output: String) -> Error {
        let program = self
            .output
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into();
        Error::Build { program, output }
    }

    /// Makes the entry depend on the contents of the files in a `-MD` dependency file.
    pub fn depend_on_listed(&mut self, depfile: &Path) -> Result<()> {
        let listed = prerequisites(&files::read_text(depfile)?);
        self.dependencies.extend(
            listed
                .into_iter()
                .filter(|path| !path.starts_with(&self.scratch)),
        );
        Ok(())
    }
}

fn prerequisites(rules: &str) -> Vec<PathBuf> {
    let protected = rules
        .replace("\\\n", " ")
        .replace("\\ ", "\0")
        .replace("\\#", "#")
        .replace("$$", "$");
    let lists = protected
        .lines()
        .filter_map(|rule| Some(rule.split_once(": ").or(rule.split_once(" :"))?.1));
    lists
        .flat_map(str::split_ascii_whitespace)
        .map(|word| word.replace('\0', " ").into())
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_with_spaces_survive_make_syntax() {
        let listed = super::prerequisites("a\\ b.o: /x/a\\ b.cpp \\\n /y/\\#é$$.h\n");
        assert_eq!(
            listed,
            ["/x/a b.cpp", "/y/#é$.h"].map(std::path::PathBuf::from)
        );
    }
}
