//! The flags that say where things are on this machine.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::run::adoption::PortsFile;
use crate::run::catalog::Catalog;
use crate::suite::Suite;
use crate::sys::cache::Cache;
use crate::sys::error::Result;
use crate::sys::files;

#[derive(Args)]
pub(super) struct PlaceFlags {
    #[command(flatten)]
    suite: SuiteFlag,

    #[command(flatten)]
    testsuite: TestsuiteFlag,

    #[command(flatten)]
    cache: CacheFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Places")]
pub(in crate::cli) struct SuiteFlag {
    /// Take programs and snapshots from this checkout [default: the one around the working directory, else those built in]
    #[arg(long, value_name = "DIR")]
    pub suite: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Choosing tests")]
pub(in crate::cli) struct TestsuiteFlag {
    /// GDB's testsuite, for its .exp files [default: that of the build that --gdb is in, else the ROCm tree's]
    #[arg(long, env = "GDBCASES_TESTSUITE_DIR", value_name = "DIR")]
    pub testsuite_dir: Option<OsString>,
}

#[derive(Args)]
#[command(next_help_heading = "Places")]
pub(super) struct CacheFlags {
    /// Where built programs are kept [default: the user's cache folder]
    #[arg(long, env = "GDBCASES_CACHE_DIR", value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,

    /// The size that the cache is kept within [default: 2048]
    #[arg(long, env = "GDBCASES_CACHE_MIB", value_name = "MIB")]
    pub cache_size: Option<u64>,
}

impl SuiteFlag {
    pub fn locate(&self, catalog: &Catalog, cache: &Cache, out: &Path) -> Result<Suite> {
        let out = files::absolute(out)?;
        Suite::locate(self.suite.as_deref(), &catalog.built_in, cache, &out)
    }

    pub fn ports(&self, catalog: &Catalog) -> Result<PortsFile> {
        let suite = Suite::find_checkout(self.suite.as_deref(), &catalog.built_in)?;
        let checkout = suite.and_then(|suite| suite.checkout);
        PortsFile::read(checkout.as_deref(), catalog.built_in.ports)
    }

    /// For a command that changes the suite, and so cannot do with the built-in one.
    pub fn checkout(&self, catalog: &Catalog, command: &str) -> Result<Suite> {
        let found = Suite::find_checkout(self.suite.as_deref(), &catalog.built_in)?;
        found.ok_or_else(|| Suite::no_checkout(command))
    }
}
