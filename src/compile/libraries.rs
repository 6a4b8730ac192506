//! The optional libraries that a program may be built against.

use std::path::PathBuf;

use super::{BuildRequest, Cache};
use crate::error::IoContext;
use crate::targets::Compiler;
use crate::{Error, Need, Result};

/// Adds the flags of `library` to `request`. One that is not installed is `Error::Unsupported`.
pub(super) fn add(
    library: Need,
    request: &mut BuildRequest,
    compiler: &Compiler,
    cache: &Cache,
) -> Result<()> {
    if library == Need::RocShmem {
        let root = rocshmem_root(compiler).map_err(Error::Unsupported)?;
        request
            .flags
            .push(format!("-I{}", root.join("include").display()));
        request
            .link_flags
            .push(format!("-L{}", root.join("lib").display()));
        request
            .link_flags
            .extend(["-lrocshmem", "-lhsa-runtime64"].map(String::from));
        return Ok(());
    }
    let wrapper = mpi_wrapper(compiler).map_err(Error::Unsupported)?;
    let [includes, folders] = cache.probe(&wrapper, "folders", || {
        let ask = |question| -> Result<Vec<String>> {
            let answer = compiler
                .environment
                .command(&wrapper)
                .arg(question)
                .output();
            let answer = answer.cannot_at("run", &wrapper)?;
            if !answer.status.success() {
                return Err(Error::Unsupported(format!(
                    "{} is not Open MPI's",
                    wrapper.display()
                )));
            }
            Ok(String::from_utf8_lossy(&answer.stdout)
                .split_whitespace()
                .map(Into::into)
                .collect())
        };
        Ok([ask("--showme:incdirs")?, ask("--showme:libdirs")?])
    })?;
    request.defines.push("OMPI_SKIP_MPICXX".into());
    request
        .flags
        .extend(includes.iter().map(|folder| format!("-I{folder}")));
    request
        .link_flags
        .extend(folders.iter().map(|folder| format!("-L{folder}")));
    request.link_flags.push("-lmpi".into());
    Ok(())
}

/// Why `Need::Mpi` or `Need::RocShmem` is unmet.
pub(crate) fn missing_library(compiler: &Compiler, library: Need) -> Option<String> {
    let rocshmem = (library == Need::RocShmem)
        .then(|| rocshmem_root(compiler).err())
        .flatten();
    rocshmem.or(mpi_wrapper(compiler).err())
}

fn mpi_wrapper(compiler: &Compiler) -> Result<PathBuf, String> {
    let found = compiler
        .environment
        .find("mpirun")
        .and(compiler.environment.find("mpicxx"));
    found.ok_or_else(|| "Open MPI is not installed".into())
}

fn rocshmem_root(compiler: &Compiler) -> Result<PathBuf, String> {
    let roots = ["ROCSHMEM_ROOT", "ROCM_PATH"].map(|name| compiler.environment.get(name));
    let mut roots = roots.into_iter().flatten().map(PathBuf::from);
    let found = roots.find(|root| root.join("include/rocshmem/rocshmem.hpp").exists());
    found.ok_or_else(|| "rocSHMEM is not installed for this target".into())
}
