//! The debugger that is tested is the one that the user means, in the environment that they mean.

use super::tree::Tree;
use crate::support::{
    assert_contains, assert_lacks, assert_matches, expect_exit, write, write_script,
};

impl Tree {
    /// A script at `name` that runs `first`, and then the tree's debugger.
    fn wrap_debugger(&self, name: &str, first: &str) {
        let real = self.path("rocm/bin/rocgdb");
        write_script(
            self.path(name),
            &format!("{first}\nexec {} \"$@\"", real.display()),
        );
    }

    fn path_with(&self, folder: &str) -> String {
        let usual = std::env::var("PATH").unwrap();
        format!("{}:{usual}", self.path(folder).display())
    }
}

#[test]
fn pips_entry_point_is_the_debugger_and_its_sdk_names_the_tree() {
    let tree = Tree::new();
    tree.wrap_debugger("venv/bin/rocgdb", "");
    let root = tree.path("rocm");
    let sdk = format!("echo 'Expanding...'; echo {}", root.display());
    write_script(tree.path("venv/bin/rocm-sdk"), &sdk);
    let text = expect_exit(
        tree.command("doctor")
            .env("PATH", tree.path_with("venv/bin")),
        0,
    );
    assert_matches(
        &text,
        r"(?s)debugger +\S+/venv/bin/rocgdb:.*/rocm/lib/llvm/bin/amdclang",
    );
}

#[test]
fn the_build_under_test_beats_the_machines_rocm_path() {
    let tree = Tree::new();
    write(tree.path("other/bin/nothing"), "");
    let doctor = |arguments: &str, code| {
        let mut command = tree.command(arguments);
        command
            .env("OUTPUT_ARTIFACTS_DIR", "rocm")
            .env("ROCM_PATH", "other");
        expect_exit(command, code)
    };
    assert_contains(
        &doctor("doctor", 0),
        "chose the ROCm in rocm, and ROCM_PATH is ignored",
    );
    assert_contains(
        &doctor("doctor --try-rocm-path", 2),
        "other has no executable bin/rocgdb",
    );
}

#[test]
fn a_developers_own_libraries_are_not_displaced() {
    let tree = Tree::new();
    tree.wrap_debugger("build/gdb", "");
    let search_path = |arguments: &str| {
        let mut command = tree.command(&format!("--tests deep-stack {arguments}"));
        command
            .env("LD_LIBRARY_PATH", "/own")
            .env("PATH", tree.path_with("rocm/bin"));
        expect_exit(command, 0);
        tree.debuggers_environment()
    };
    assert_contains(&search_path("--gdb build/gdb"), "\nLD_LIBRARY_PATH=/own\n");
    assert_contains(&tree.calls(), "-Wl,-rpath,/rocm/lib ");
    let own_first = "\nLD_LIBRARY_PATH=/own:/rocm/lib:";
    assert_contains(&search_path("--gdb build/gdb --rocm-path rocm"), own_first);

    tree.wrap_debugger("build/gdb", "[ $LD_LIBRARY_PATH = /own ] && exit 127");
    assert_contains(&search_path("--gdb build/gdb"), own_first);
}

#[test]
fn what_a_launcher_prints_is_not_the_debuggers_answer() {
    let tree = Tree::new();
    tree.wrap_debugger(
        "launcher",
        "printf 'rocgdb-py3.12 is not usable'; echo 'gdb 2' >&2",
    );
    let text = expect_exit(tree.command("doctor --rocm-path rocm --gdb ./launcher"), 0);
    assert_matches(&text, r"debugger +\S+/launcher: GNU gdb");
}

#[test]
fn variables_are_passed_on_by_name_or_prefix() {
    let tree = Tree::new();
    let mut command = tree.command("--rocm-path rocm --tests deep-stack --pass-env 'ONE,MANY_*'");
    for name in ["ONE", "ONE_MORE", "MANY_A"] {
        command.env(name, "1");
    }
    expect_exit(command, 0);
    let environment = tree.debuggers_environment();
    assert_contains(&environment, "\nONE=1\n");
    assert_contains(&environment, "\nMANY_A=1\n");
    assert_lacks(&environment, "ONE_MORE");
}
