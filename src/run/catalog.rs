//! The cases and the files that a binary carries.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Job;
use crate::case::Case;
use crate::results::test_id::TestId;
use crate::script::ScriptTest;
use crate::suite::{BuiltIn, Suite};
use crate::sys::command_error::{CommandResult, refuse};
use crate::sys::files;
use crate::sys::text::{decode, re};

pub(crate) struct Catalog {
    /// By name.
    pub cases: Vec<Case>,
    pub built_in: BuiltIn,
}

impl Catalog {
    pub fn new(mut cases: Vec<Case>, built_in: BuiltIn) -> CommandResult<Self> {
        cases.sort_by_key(|case| case.name);
        // A case's name is also a folder's.
        let is_plain = |case: &&Case| re!("^[A-Za-z0-9_-]+$").is_match(case.name);
        if let Some(odd) = cases.iter().find(|case| !is_plain(case)) {
            return refuse(format!(
                "the case name {:?} may hold only letters, digits, - and _",
                odd.name
            ));
        }
        if let Some(pair) = cases.windows(2).find(|pair| pair[0].name == pair[1].name) {
            return refuse(format!("two cases are called {}", pair[0].name));
        }
        Ok(Self { cases, built_in })
    }

    /// Adds the script tests of the checkout that `suite` names or that we are in, or else those
    /// that are built in.
    pub fn with_scripts(mut self, suite: Option<&Path>) -> CommandResult<Self> {
        let checkout = Suite::find_checkout(suite, &self.built_in)?;
        let checkout = checkout.and_then(|suite| suite.checkout);
        if let Some(checkout) = &checkout {
            refuse_unlisted_cases(&checkout.join("cases"))?;
        }
        let folder = checkout.as_deref().or(self.built_in.live_folder());
        let scripts = match (folder, self.built_in.programs) {
            (Some(folder), _) => ScriptTest::all_in(&folder.join("programs"))?,
            (None, Some(programs)) => ScriptTest::all_built_in(programs)?,
            (None, None) => Vec::new(),
        };
        for script in scripts {
            if self.names().contains(&script.name.as_str()) {
                return refuse(format!(
                    "programs/{}.gdb has the name of a case; rename or delete it",
                    script.name
                ));
            }
            self.cases.push(script.into_case());
        }
        Self::new(self.cases, self.built_in)
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.cases.iter().map(|case| case.name).collect()
    }

    pub fn cases_among(&self, jobs: &[Job]) -> Vec<Case> {
        let mut cases = self.cases.clone();
        cases.retain(|case| jobs.iter().any(|job| job.id.as_str() == case.name));
        cases
    }

    /// What DejaGnu calls each case.
    pub fn ported_scripts(&self) -> BTreeSet<String> {
        let cases = self.cases.iter();
        cases.map(|case| TestId::new(case.name).script()).collect()
    }

    /// Says so if the checkout has cases that this binary was not built from.
    pub fn why_stale(&self, suite: &Suite) -> Option<String> {
        let built_from = self.built_in.case_sources?;
        let checkout = suite.checkout.as_ref()?;
        let cases = checkout.join("cases");
        let is_unknown = |file: &PathBuf| {
            let name = file.strip_prefix(&cases).ok();
            let known = name.and_then(|name| built_from.get_file(name));
            file.extension().is_some_and(|extension| extension == "rs")
                && known.map(|known| decode(known.contents()).replace("\r\n", "\n"))
                    != files::read_text(file).ok()
        };
        let file = files::list(&cases).into_iter().find(is_unknown)?;
        Some(format!(
            "this binary is older than the checkout, or from another one: it was not built from this \
             {}; use `cargo run`, or install it again",
            file.strip_prefix(checkout).ok()?.display()
        ))
    }
}

/// The compiler never reads a file that no module names, so its case would be left out in silence.
fn refuse_unlisted_cases(folder: &Path) -> CommandResult {
    let Ok(list) = files::read_text(&folder.join("mod.rs")) else {
        return Ok(());
    };
    let code = re!("//.*").replace_all(&list, "");
    let words = BTreeSet::from_iter(re!(r"\w+").find_iter(&code).map(|word| word.as_str()));
    for file in files::list_relative(folder) {
        let module = file.to_str().and_then(|name| name.strip_suffix(".rs"));
        if let Some(module) = module.filter(|name| !name.contains(['/', '.']))
            && module != "mod"
            && !words.contains(module)
            && re!(r"(?m)^pub const \w+: (?:\w+::)?Case\b")
                .is_match(&files::read_text(&folder.join(&file))?)
        {
            return refuse(format!(
                "cases/{module}.rs has a case that is in no run; add `{module},` to cases/mod.rs"
            ));
        }
    }
    Ok(())
}
