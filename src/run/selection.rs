//! Which cases, and which files of GDB's own testsuite, a request takes.

use std::collections::BTreeSet;

use super::Job;
use super::catalog::Catalog;
use super::config::Setup;
use super::originals::{self, NO_TESTSUITE, TestForm, TestsuiteConfig};
use crate::dejagnu::Testsuite;
use crate::results::test_id::{GPU_FOLDER, TestId};
use crate::suite::pattern::TestPattern;
use crate::sys::command_error::{CommandResult, refuse};
use crate::sys::text::one_line;

#[derive(Default)]
pub(crate) struct TestRequest {
    pub filters: Vec<String>,
    /// For a replay and for `--interactive`, which cannot serve `.exp` files.
    pub filters_only_cases: bool,
    /// Of cases, files and folders.
    pub names: Vec<String>,
    /// Every folder but `gdb.rocm`.
    pub takes_host_files: bool,
}

/// The jobs of all shards.
#[derive(Default)]
pub(crate) struct SelectedJobs {
    pub jobs: Vec<Job>,
    pub warnings: Vec<String>,
}

impl TestRequest {
    /// Whether it names nothing, and so means all cases.
    pub fn is_bare(&self) -> bool {
        self.filters.is_empty() && self.names.is_empty() && !self.takes_host_files
    }

    /// Looks for the testsuite only if it can matter.
    pub fn select(
        &self,
        catalog: &Catalog,
        config: &TestsuiteConfig,
        setup: &Setup,
    ) -> CommandResult<SelectedJobs> {
        let can_matter = self.needs_testsuite(config)
            || !self.names.is_empty()
            || !(self.filters.is_empty() || self.filters_only_cases)
            || config.folder.is_some();
        let testsuite = if can_matter {
            config.open(setup)?
        } else {
            None
        };
        self.select_among(catalog, config, testsuite.as_ref())
    }

    fn needs_testsuite(&self, config: &TestsuiteConfig) -> bool {
        self.takes_host_files || config.form.is_some_and(|form| form != TestForm::Port)
    }

    fn select_among(
        &self,
        catalog: &Catalog,
        config: &TestsuiteConfig,
        testsuite: Option<&Testsuite>,
    ) -> CommandResult<SelectedJobs> {
        let wanted = self.wanted_scripts(catalog, testsuite)?;
        if config.form != Some(TestForm::Port) {
            self.refuse_part_of_gpu_folder(testsuite)?;
        }
        if let Some(testsuite) = testsuite {
            if config.form == Some(TestForm::Original) {
                // A named test that is only a port would otherwise not run at all.
                let files: Vec<&str> = testsuite.scripts.iter().map(String::as_str).collect();
                for name in &self.names {
                    TestPattern::name(name)?.take(&files, ".exp file")?;
                }
            }
            let wants_cases = self.is_bare() || self.filters_only_cases;
            let form = config.form.or(wants_cases.then_some(TestForm::Port));
            // A filter is how one works on the cases themselves, unless it speaks of files.
            let names_a_folder =
                |filter: &String| TestPattern::filter(filter).is_ok_and(|it| it.names_a_folder());
            let prefers_ports = self.names.is_empty() && !self.filters.iter().any(names_a_folder);
            return originals::jobs_for(&wanted, form, prefers_ports, catalog, testsuite, config);
        }
        if self.needs_testsuite(config) {
            return refuse(NO_TESTSUITE);
        }
        Ok(SelectedJobs {
            jobs: originals::ports_of(&wanted, catalog),
            warnings: Vec::new(),
        })
    }

    /// The cases are only a part of `gdb.rocm`, and must not pass for all that a glob would find there.
    fn refuse_part_of_gpu_folder(&self, testsuite: Option<&Testsuite>) -> CommandResult {
        let is_gpu_folder =
            |name: &String| TestPattern::name(name).is_ok_and(|name| name.searches_gpu_folder());
        let why = match testsuite {
            _ if !self.names.iter().any(is_gpu_folder) => return Ok(()),
            Some(testsuite) if testsuite.scripts.iter().any(|file| is_on_gpu(file)) => {
                return Ok(());
            }
            Some(testsuite) => format!(
                "{} has none of its files; name another testsuite",
                testsuite.root.display()
            ),
            None => NO_TESTSUITE.into(),
        };
        refuse(format!(
            "the files of {GPU_FOLDER} were asked for, but {why}, or pass --use port to run the cases alone"
        ))
    }

    /// The tests as DejaGnu names them, whether they then run as ports or as originals.
    fn wanted_scripts(
        &self,
        catalog: &Catalog,
        testsuite: Option<&Testsuite>,
    ) -> CommandResult<BTreeSet<String>> {
        let ported = catalog.ported_scripts();
        if self.is_bare() {
            return Ok(ported);
        }
        let cases = catalog.names();
        let files = testsuite.map_or(&[][..], |testsuite| &testsuite.scripts);
        let known: Vec<&str> = ported.iter().chain(files).map(String::as_str).collect();

        let mut wanted = Vec::new();
        for filter in &self.filters {
            let pattern = TestPattern::filter(filter)?;
            wanted.extend(match testsuite {
                // A word such as `finish` must not bring in half of `gdb.base` beside its case.
                Some(_) if !self.filters_only_cases => match pattern.take(&known, "test") {
                    Err(_) => pattern.in_any_folder().take(&known, "test")?,
                    taken => taken?,
                },
                _ => pattern.take(&cases, "case")?,
            });
        }
        for name in &self.names {
            let pattern = TestPattern::name(name)?;
            wanted.extend(match testsuite {
                Some(_) => pattern.take(&known, "test")?,
                None => match pattern.take(&cases, "case") {
                    Err(_) if pattern.names_a_folder() => {
                        let name = one_line(name);
                        return refuse(format!("no case matches '{name}', and {NO_TESTSUITE}"));
                    }
                    taken => taken?,
                },
            });
        }
        if self.takes_host_files {
            wanted.extend(known.iter().copied().filter(|file| !is_on_gpu(file)));
        }
        Ok(wanted.into_iter().map(TestId::script_named).collect())
    }
}

fn is_on_gpu(script: &str) -> bool {
    script.split('/').next() == Some(GPU_FOLDER)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::Case;
    use crate::results::toolchain::Toolchain;

    const FILES: [&str; 4] = [
        "gdb.base/break.exp",
        "gdb.base/simple.exp",
        "gdb.rocm/simple.exp",
        "gdb.rocm/unported.exp",
    ];

    fn named(names: &str) -> TestRequest {
        TestRequest {
            names: names.split(' ').map(Into::into).collect(),
            ..TestRequest::default()
        }
    }

    fn filtered(filters: &str) -> TestRequest {
        TestRequest {
            filters: named(filters).names,
            ..TestRequest::default()
        }
    }

    /// The jobs, or the refusal. No `files` stand for no testsuite.
    fn selected(request: &TestRequest, form: Option<TestForm>, files: &[&str]) -> String {
        let cases = ["lane-info", "simple", "simple-check"].map(|name| Case::new(name, |_| Ok(())));
        let catalog = Catalog::new(cases.into(), Default::default()).unwrap();
        let testsuite = Testsuite {
            root: "ts".into(),
            scripts: files.iter().map(|file| file.to_string()).collect(),
        };
        let config = TestsuiteConfig {
            form,
            toolchains: [Toolchain::Gnu].into(),
            ..TestsuiteConfig::default()
        };
        let testsuite = (!files.is_empty()).then_some(&testsuite);
        match request.select_among(&catalog, &config, testsuite) {
            Ok(selected) => {
                let ids: Vec<_> = selected.jobs.iter().map(|job| job.id.as_str()).collect();
                ids.join(" ")
            }
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn names_take_cases_files_and_folders() {
        for (names, jobs) in [
            ("simple", "simple"),
            ("lane_info.exp gdb.rocm/simple", "lane-info simple"),
            ("unported", "gdb.rocm/unported.exp@gnu"),
            ("src/testsuite/gdb.base/break.exp", "gdb.base/break.exp@gnu"),
            (
                "gdb.base/",
                "gdb.base/break.exp@gnu gdb.base/simple.exp@gnu",
            ),
            ("gdb.*/simple.exp", "simple gdb.base/simple.exp@gnu"),
            (
                "gdb.rocm",
                "lane-info simple simple-check gdb.rocm/unported.exp@gnu",
            ),
            (
                "simple gdb.base/brake.exp",
                "no test matches 'gdb.base/brake.exp'; did you mean gdb.base/break.exp?",
            ),
        ] {
            assert_eq!(selected(&named(names), Some(TestForm::Port), &FILES), jobs);
        }
    }

    #[test]
    fn a_filter_looks_in_other_folders_if_gdb_rocm_has_nothing() {
        for (filter, jobs) in [
            ("simple", "simple simple-check"),
            ("port", "gdb.rocm/unported.exp@gnu"),
            ("rea", "gdb.base/break.exp@gnu"),
            ("gdb.base/sim", "gdb.base/simple.exp@gnu"),
            ("gdb.*/simple.exp", "simple gdb.base/simple.exp@gnu"),
        ] {
            assert_eq!(
                selected(&filtered(filter), Some(TestForm::Port), &FILES),
                jobs
            );
        }
        assert!(selected(&filtered("nothing"), None, &FILES).starts_with("no test matches"));
    }

    #[test]
    fn a_filter_that_names_a_folder_keeps_the_original() {
        assert_eq!(selected(&filtered("simple.exp"), None, &FILES), "simple");
        assert_eq!(
            selected(&filtered("gdb.rocm/simple.exp"), None, &FILES),
            "simple gdb.rocm/simple.exp@gnu"
        );
    }

    #[test]
    fn a_bare_request_takes_the_cases_and_cpu_tests_the_other_folders() {
        let mut request = TestRequest::default();
        let port = Some(TestForm::Port);
        assert_eq!(
            selected(&request, port, &FILES),
            "lane-info simple simple-check"
        );
        request.takes_host_files = true;
        let host_files = "gdb.base/break.exp@gnu gdb.base/simple.exp@gnu";
        assert_eq!(selected(&request, port, &FILES), host_files);
        assert_eq!(selected(&request, port, &[]), NO_TESTSUITE);
    }

    #[test]
    fn the_cases_stand_for_all_of_gdb_rocm_only_on_request() {
        for name in ["gdb.rocm", "gdb.rocm/*.exp", "gdb.rocm/*e*"] {
            for files in [&[][..], &["gdb.base/break.exp"]] {
                assert!(selected(&named(name), None, files).contains("pass --use port"));
                let cases = selected(&named(name), Some(TestForm::Port), files);
                assert_eq!(cases, "lane-info simple simple-check");
            }
        }
    }

    #[test]
    fn without_a_testsuite_only_cases_are_known() {
        assert_eq!(
            selected(&filtered("simple"), None, &[]),
            "simple simple-check"
        );
        assert_eq!(selected(&named("gdb.rocm/simple.exp"), None, &[]), "simple");
        assert!(selected(&named("simpel"), None, &[]).ends_with("did you mean simple?"));
        assert!(selected(&named("gdb.base"), None, &[]).ends_with(NO_TESTSUITE));
        assert_eq!(
            selected(&named("simple"), Some(TestForm::Both), &[]),
            NO_TESTSUITE
        );
    }
}
