//! Makes cargo notice new files in the folders that are embedded in the binary, and tells a release
//! build its commit.

use std::process::Command;

fn main() {
    for path in ["expectations.toml", "programs", "snapshots", "src/targets"] {
        println!("cargo::rerun-if-changed={path}");
    }
    // Following the commit would rebuild everything after each one, which a developer does not want.
    let is_release = std::env::var("PROFILE").is_ok_and(|profile| profile == "release");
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
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    output.status.success().then(|| text.trim().into())
}
