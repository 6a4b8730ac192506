//! Copies the programs and snapshots that the binary carries, and tells a release build its commit.
//!
//! Only a release build follows those files. Any other reads them from its checkout, so that
//! editing a program compiles and links nothing.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/targets/sim/files");
    println!("cargo::rerun-if-changed=src/targets/cuda/files");
    let is_release = env::var("PROFILE").is_ok_and(|profile| profile == "release");
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    for folder in ["programs", "snapshots"] {
        if out.join(folder).exists() {
            fs::remove_dir_all(out.join(folder))?;
        }
        copy_folder(Path::new(folder), &out.join(folder))?;
        if is_release {
            println!("cargo::rerun-if-changed={folder}");
        }
    }
    if !is_release {
        let checkout = env::current_dir()?;
        println!("cargo::rustc-env=SUITE_CHECKOUT={}", checkout.display());
    }
    // Following the commit would rebuild everything after each one, which a developer does not want.
    if is_release
        && git(&["ls-files", "Cargo.toml"]).is_some_and(|tracked| !tracked.is_empty())
        && let Some(commit) = git(&[
            "describe",
            "--always",
            "--dirty= with changes",
            "--exclude=*",
        ])
        && let Some(history) = git(&["rev-parse", "--git-path", "logs/HEAD"])
    {
        println!("cargo::rustc-env=SUITE_COMMIT={commit}");
        println!("cargo::rerun-if-changed={history}");
        println!("cargo::rerun-if-changed=cases");
    }
    Ok(())
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &copy)?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    output.status.success().then(|| text.trim().into())
}
