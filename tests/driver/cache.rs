//! The compile cache, through `rocgdb-tests build` on a copy of one program.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::support::{
    assert_contains, copy_from_checkout, expect_exit, read, rocgdb_tests, with, write, write_script,
};

struct Copy(tempfile::TempDir);

impl Copy {
    fn new() -> Self {
        let dir = tempfile::Builder::new().prefix("a b é").tempdir().unwrap();
        copy_from_checkout(&["programs", "snapshots"], dir.path());
        Self(dir)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, arguments: &str) -> Command {
        with(
            rocgdb_tests(self.0.path()),
            &format!("--suite . --cache-dir cache --filter simple.exp {arguments}"),
        )
    }

    /// `built` or `cached`, and the executable.
    fn build(&self, arguments: &str) -> (String, PathBuf) {
        let text = expect_exit(self.command(&format!("build {arguments}")), 0);
        let (outcome, path) = text.lines().nth(1).unwrap().split_once("simple: ").unwrap();
        (outcome.trim().into(), path.into())
    }

    fn outcome(&self) -> String {
        self.build("").0
    }
}

#[test]
fn entries_follow_sources_headers_flags_and_compiler() {
    let copy = Copy::new();
    assert_eq!([copy.outcome(), copy.outcome()], ["built", "cached"]);
    for file in ["programs/simple.cpp", "programs/support.h"].map(|name| copy.path(name)) {
        let text = read(&file);
        write(&file, &format!("{text}// changed\n"));
        assert_eq!(copy.outcome(), "built");
        write(&file, &text);
        assert_eq!(copy.outcome(), "cached");
    }
    assert_eq!(copy.build("--optimization=-DOTHER").0, "built");
    let compiler = which::which("g++").or(which::which("clang++")).unwrap();
    for version in ["", "# upgraded\n"] {
        write_script(
            copy.path("cxx"),
            &format!("{version}exec {} \"$@\"", compiler.display()),
        );
        assert_contains(
            &expect_exit(
                copy.command("build").env("GDBCASES_CXX", copy.path("cxx")),
                0,
            ),
            "1 built",
        );
    }
}

#[test]
fn damage_is_rebuilt() {
    let copy = Copy::new();
    let executable = copy.build("").1;
    fs::write(
        &executable,
        vec![0; fs::metadata(&executable).unwrap().len() as usize],
    )
    .unwrap();
    assert_eq!(copy.outcome(), "built");
    fs::write(executable.with_file_name(".manifest"), "{").unwrap();
    assert_eq!(copy.outcome(), "built");
    let scripts = walkdir::WalkDir::new(copy.path("cache"))
        .into_iter()
        .flatten()
        .filter(|file| file.file_name() == "stops.py");
    assert_eq!(
        scripts
            .map(|script| fs::remove_file(script.path()).unwrap())
            .count(),
        1
    );
    expect_exit(copy.command(""), 0);
}

#[test]
fn concurrent_runs_build_once_and_a_killed_build_does_no_harm() {
    let copy = Copy::new();
    write_script(
        copy.path("cxx"),
        &format!(
            "case \"$*\" in *-pthread*) if mkdir '{}'; then for last; do :; done; echo half > \"$last\"; kill -9 $PPID; exit; fi;; esac\nexec c++ \"$@\"",
            copy.path("killed").display()
        ),
    );
    let start = || {
        copy.command("build")
            .env("GDBCASES_CXX", copy.path("cxx"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    assert_eq!(start().wait().unwrap().code(), None);
    let texts = [(); 4]
        .map(|()| start())
        .map(|run| String::from_utf8(run.wait_with_output().unwrap().stdout).unwrap())
        .concat();
    assert_eq!(
        (
            texts.matches("1 built").count(),
            texts.matches("1 cached").count()
        ),
        (1, 3)
    );
}

#[test]
fn it_is_private_and_bounded() {
    let copy = Copy::new();
    let old = copy.build("").1;
    let root = old.ancestors().nth(3).unwrap();
    assert_eq!(
        fs::metadata(root).unwrap().permissions().mode() & 0o777,
        0o700
    );
    let new = copy.build("--optimization=-DOTHER --cache-size 0").1;
    assert_eq!((old.exists(), new.exists()), (false, true));
    fs::set_permissions(root, fs::Permissions::from_mode(0o777)).unwrap();
    assert_contains(
        &expect_exit(copy.command("build"), 2),
        "another user can write to the cache",
    );
}

#[test]
fn a_folder_that_one_user_made_is_open_to_the_next() {
    let copy = Copy::new();
    copy.build("");
    let mode = fs::metadata(copy.path("cache"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o7777, 0o1777);
}

#[test]
fn a_static_library_is_part_of_the_program() {
    let copy = Copy::new();
    let archive = copy.path("lib/libextra.a");
    write(&archive, "!<arch>\n");
    let outcome = || copy.build("--optimization='-Llib -lextra'").0;
    assert_eq!([outcome(), outcome()], ["built", "cached"]);
    write(&archive, "!<thin>\n");
    assert_eq!(outcome(), "built");
}
