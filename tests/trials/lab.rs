//! A folder with an empty suite, in which a test runs the fixture cases.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::support::{self, eventually, expect_exit, on_sim, with};

pub struct Lab(tempfile::TempDir);

impl Lab {
    pub fn new() -> Self {
        let lab = Self(tempfile::Builder::new().prefix("lab é ").tempdir().unwrap());
        ["programs", "snapshots", "cases"]
            .iter()
            .for_each(|folder| std::fs::create_dir(lab.path(folder)).unwrap());
        lab
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = on_sim(std::env::current_exe().unwrap(), self.0.path());
        command
            .env("FIXTURE_RUNNER", "1")
            .env("LAB", self.0.path())
            .env("GDBCASES_LOCK_DIR", self.path("locks"));
        command.args(["--out", "out"]);
        with(command, arguments)
    }

    /// A shell that runs `script`, in which `"$@"` is what [`command`](Self::command) would run.
    pub fn in_shell(&self, script: &str, arguments: &str) -> Command {
        let runner = self.command(arguments);
        let mut shell = Command::new("sh");
        shell.current_dir(self.0.path());
        shell.args(["-c", script, "sh"]);
        shell.arg(runner.get_program()).args(runner.get_args());
        for (name, value) in runner.get_envs() {
            match value {
                Some(value) => shell.env(name, value),
                None => shell.env_remove(name),
            };
        }
        shell
    }

    /// A script for `--gdb`, which runs `body` for cases, and answers the runner's probe as gdb.
    pub fn write_debugger(&self, name: &str, body: &str) {
        let probe = r#"case " $* " in *" -batch "*) exec gdb "$@";; esac"#;
        support::write_script(self.path(name), &format!("{probe}\n{body}"));
    }

    #[track_caller]
    pub fn run(&self, arguments: &str, code: i32) -> String {
        expect_exit(self.command(arguments), code)
    }

    pub fn spawn(&self, arguments: &str) -> Child {
        self.command(arguments)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// For a test that stops processes. The kernel can hang up a whole process group that has a
    /// stopped member, so this runner is not in the group of whoever started the tests.
    pub fn spawn_to_stop(&self, arguments: &str) -> Child {
        let mut command = self.command(arguments);
        command.process_group(0).stdout(Stdio::piped());
        command.spawn().unwrap()
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        support::read(self.path(name))
    }

    pub fn write(&self, name: &str, text: &str) {
        support::write(self.path(name), text);
    }

    pub fn sum(&self) -> String {
        self.read("out/gdb.sum")
    }

    pub fn results(&self) -> serde_json::Value {
        support::results(&self.path("out"))
    }

    #[track_caller]
    pub fn wait_for(&self, name: &str) {
        eventually(name, || self.path(name).exists());
    }
}

pub fn is_alive(pid: &str) -> bool {
    std::fs::read_to_string(Path::new("/proc").join(pid).join("stat"))
        .is_ok_and(|stat| !stat.contains(") Z "))
}

pub fn signal(child: &Child, signal: i32) {
    // SAFETY: the child has not been reaped, so the number is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}
