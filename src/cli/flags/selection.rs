//! The flags that choose tests.

use clap::Args;

use super::TestsuiteFlag;
use crate::results::test_id::GPU_FOLDER;
use crate::results::toolchain::Toolchain;
use crate::run::originals::{TestForm, TestsuiteConfig};
use crate::run::selection::TestRequest;
use crate::run::shard::Shard;

#[derive(Args)]
#[command(next_help_heading = "Choosing tests")]
pub(in crate::cli) struct FilterFlag {
    /// Take the cases and .exp files whose names hold TEXT or match it as a glob; NAME.exp takes one
    #[arg(long, short = 'F', value_name = "TEXT")]
    pub filter: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Choosing tests")]
pub(in crate::cli) struct SelectionFlags {
    #[command(flatten)]
    pub filter: FilterFlag,

    /// Run exactly these cases, or files and folders of GDB's testsuite
    #[arg(long, value_name = "CASE", num_args = 1..)]
    pub tests: Vec<String>,

    /// Run all of gdb.rocm
    #[arg(long)]
    pub gpu_tests: bool,

    /// Run every folder but gdb.rocm
    #[arg(long, conflicts_with_all = ["tests", "gpu_tests", "gpu_corefile_tests"])]
    pub cpu_tests: bool,

    /// Run gdb.rocm/runtime-core*.exp
    #[arg(long, conflicts_with_all = ["tests", "gpu_tests"])]
    pub gpu_corefile_tests: bool,

    /// What runs of a test that has been ported [default: with --tests, both until the port is adopted]
    #[arg(long = "use", value_name = "WHICH")]
    pub form: Option<TestForm>,

    /// The host compilers that each .exp file runs with in turn, and the lists of --ignore-list-file that count [default: both]
    #[arg(long, value_name = "NAME", num_args = 1..)]
    pub toolchain: Vec<Toolchain>,

    /// Run the Kth of N parts of the selection; `merge` joins their output
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub shard: Option<Shard>,
}

impl SelectionFlags {
    pub fn request(&self) -> TestRequest {
        let mut names = self.tests.clone();
        if self.gpu_tests && names.is_empty() {
            names.push(GPU_FOLDER.into());
        }
        if self.gpu_corefile_tests {
            names.push(format!("{GPU_FOLDER}/runtime-core*.exp"));
        }
        TestRequest {
            filters: self.filter.filter.clone(),
            names,
            filters_only_cases: false,
            takes_host_files: self.cpu_tests,
        }
    }

    pub fn testsuite(&self, place: &TestsuiteFlag) -> TestsuiteConfig {
        TestsuiteConfig {
            // An empty variable counts as unset.
            folder: place
                .testsuite_dir
                .clone()
                .filter(|name| !name.is_empty())
                .map(Into::into),
            form: self.form,
            toolchains: match self.toolchain.is_empty() {
                true => Toolchain::ALL.into(),
                false => self.toolchain.iter().copied().collect(),
            },
            ..TestsuiteConfig::default()
        }
    }
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let parts = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    parts
        .filter(|(index, count)| (1..=*count).contains(index))
        .map(|(index, count)| Shard { index, count })
        .ok_or("it must be K/N, with K from 1 to N")
}
