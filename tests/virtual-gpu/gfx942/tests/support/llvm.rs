//! LLVM's tools, which are the judge of these tests.
//!
//! `LLVM_VERSION` chooses them. The default is Debian 12's 15, which predates gfx942 but has gfx940,
//! with the same instructions.

use std::path::Path;
use std::process::Command;

fn version() -> String {
    std::env::var("LLVM_VERSION").unwrap_or_else(|_| "15".into())
}

pub fn cpu_flag() -> &'static str {
    if version() == "15" {
        "-mcpu=gfx940"
    } else {
        "-mcpu=gfx942"
    }
}

pub fn tool(name: &str) -> Command {
    Command::new(format!("{name}-{}", version()))
}

pub fn output_of(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Assembles `source` into the file `object`.
pub fn assemble(source: &str, object: &Path) {
    let file = object.with_extension("s");
    std::fs::write(&file, source).unwrap();
    let flags = [
        "-triple=amdgcn-amd-amdhsa",
        cpu_flag(),
        "-filetype=obj",
        "-o",
    ];
    output_of(tool("llvm-mc").args(flags).arg(object).arg(file));
}
