//! Open MPI, built against as its own compiler wrapper says.

use std::path::{Path, PathBuf};

use super::LibraryFlags;
use crate::machine::target::Compiler;
use crate::sys::error::{Error, IoContext, Result};

pub(crate) fn wrapper(compiler: &Compiler) -> Result<PathBuf> {
    let environment = &compiler.environment;
    let found = environment.find("mpirun").and(environment.find("mpicxx"));
    found.ok_or_else(|| Error::Unsupported("Open MPI is not installed".into()))
}

/// The wrapper's flags are taken whole. Without its `-rpath`, a program loads another MPI's
/// library of the same name, and every process is rank 0.
pub(crate) fn flags(compiler: &Compiler) -> Result<LibraryFlags> {
    let wrapper = wrapper(compiler)?;
    let mut compile = ask(compiler, &wrapper, "--showme:compile")?;
    compile.push("-DOMPI_SKIP_MPICXX".into());
    let link = ask(compiler, &wrapper, "--showme:link")?;
    Ok(LibraryFlags { compile, link })
}

fn ask(compiler: &Compiler, wrapper: &Path, question: &str) -> Result<Vec<String>> {
    let answer = compiler.environment.command(wrapper).arg(question).output();
    let answer = answer.cannot_at("run", wrapper)?;
    if !answer.status.success() {
        let wrapper = wrapper.display();
        return Err(Error::Unsupported(format!("{wrapper} is not Open MPI's")));
    }
    let printed = String::from_utf8_lossy(&answer.stdout);
    Ok(printed.split_whitespace().map(Into::into).collect())
}
