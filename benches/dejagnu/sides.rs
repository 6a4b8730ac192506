//! How each side is run. A run whose checks fail stops the benchmark.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use crate::dejagnu::{self, Testsuite};

pub const ROCGDB_TESTS: &str = env!("CARGO_BIN_EXE_rocgdb-tests");
pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Bench {
    folder: tempfile::TempDir,
    pub gdb_source: PathBuf,
}

/// A finished run.
pub struct Run {
    pub seconds: f64,
    /// Of all its processes.
    pub cpu: f64,
    pub output: String,
    notes: String,
}

impl Run {
    /// The figures that its processes noted under `name`.
    pub fn noted(&self, name: &str) -> impl Iterator<Item = f64> {
        self.notes
            .lines()
            .filter_map(move |line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
    }

    pub fn figure(&self, name: &str) -> f64 {
        self.noted(name).last().unwrap()
    }
}

fn children_cpu() -> f64 {
    // SAFETY: getrusage fills the structure, of which all zeros is a valid value.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime]
        .iter()
        .map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
        .sum()
}

impl Bench {
    pub fn new() -> Self {
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let gdb_source = dejagnu::unpack(shared).filter(|_| which::which("runtest").is_ok());
        let gdb_source =
            gdb_source.expect("the peer needs: sudo apt-get install dejagnu gdb-source");
        let mut copy = Command::new("cp");
        copy.arg("-r")
            .arg(format!("{CHECKOUT}/benches/dejagnu/gdb.bench"))
            .arg(gdb_source.join("gdb/testsuite"));
        assert!(copy.status().unwrap().success());
        Self {
            folder: tempfile::tempdir_in(shared).unwrap(),
            gdb_source,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn remove(&self, name: &str) {
        if self.path(name).exists() {
            fs::remove_dir_all(self.path(name)).unwrap();
        }
    }

    pub fn machine(&self) -> String {
        let cpus = fs::read_to_string("/proc/cpuinfo").unwrap();
        let model = cpus
            .lines()
            .find_map(|line| line.strip_prefix("model name\t: "))
            .unwrap_or("an unknown CPU");
        let run = self.run([self.ours("--tests simple")]);
        format!(
            "{} x {model}\n{}",
            std::thread::available_parallelism().unwrap(),
            run.output
                .lines()
                .next()
                .unwrap()
                .rsplit_once(':')
                .unwrap()
                .0
        )
    }

    /// Runs the commands side by side.
    pub fn run(&self, commands: impl IntoIterator<Item = Command>) -> Run {
        let notes = self.path("notes");
        let output = self.path("output");
        fs::write(&notes, "")
            .and_then(|()| fs::write(&output, ""))
            .unwrap();
        let log = || fs::File::options().append(true).open(&output).unwrap();
        let start = Instant::now();
        let cpu = children_cpu();
        let spawn = |mut command: Command| {
            command
                .env("BENCH_NOTES", &notes)
                .stdout(log())
                .stderr(log())
                .spawn()
                .unwrap()
        };
        let children: Vec<_> = commands.into_iter().map(spawn).collect();
        let failures = children
            .into_iter()
            .filter_map(|mut child| child.wait().ok().filter(|status| !status.success()))
            .count();
        let seconds = start.elapsed().as_secs_f64();
        let cpu = children_cpu() - cpu;
        let [output, notes] = [output, notes].map(|file| fs::read_to_string(file).unwrap());
        assert!(
            failures == 0 && !output.contains("ERROR"),
            "a side failed:\n{output}"
        );
        Run {
            seconds,
            cpu,
            output,
            notes,
        }
    }

    fn configure(&self, mut command: Command, cache: &str) -> Command {
        command
            .env("GDBCASES_TARGET", "sim")
            .env("GDBCASES_CACHE_DIR", self.path(cache));
        command.env("GDBCASES_LOCK_DIR", self.path("locks"));
        command
    }

    fn runner(&self, program: &Path, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(["--suite", CHECKOUT, "--out", "out"])
            .args(arguments.split_whitespace())
            .current_dir(&self.folder);
        self.configure(command, "cache")
    }

    pub fn ours(&self, arguments: &str) -> Command {
        self.runner(ROCGDB_TESTS.as_ref(), arguments)
    }

    /// This program as a runner of other cases.
    pub fn ours_with(&self, cases: &str, arguments: &str) -> Command {
        let mut command = self.runner(&std::env::current_exe().unwrap(), arguments);
        command.env("BENCH_CASES", cases);
        command
    }

    /// The words of the command line that our driver gave gdb for `case`, which has just run.
    pub fn our_gdb_command(&self, case: &str) -> Vec<String> {
        shlex::split(
            &fs::read_to_string(self.path(&format!("out/outputs/{case}/gdb.cmd"))).unwrap(),
        )
        .unwrap()
    }

    /// What loads `sim` into gdb, and with `tuned` the setting that we add for speed.
    pub fn gdb_arguments(&self, tuned: bool) -> Vec<String> {
        let script = self
            .our_gdb_command("simple")
            .into_iter()
            .find(|word| word.ends_with("start.py"))
            .unwrap();
        let setting = ["-iex", "set debug-file-directory"]
            .into_iter()
            .filter(|_| tuned);
        setting.chain(["-ix", &script]).map(String::from).collect()
    }

    /// One `runtest` over the files, in a folder for this job.
    pub fn theirs(&self, job: usize, files: &[&str], tuned: bool) -> Command {
        let scripts: Vec<String> = files
            .iter()
            .map(|file| format!("gdb.bench/{file}.exp"))
            .collect();
        self.theirs_on(&self.gdb_source, job, &scripts, tuned)
    }

    pub fn theirs_on(&self, source: &Path, job: usize, scripts: &[String], tuned: bool) -> Command {
        let suite = Testsuite::new(source, &self.path(&format!("dejagnu-{job}")));
        let mut command = suite.runtest(&scripts[0]);
        command.args(&scripts[1..]);
        let flags = self
            .gdb_arguments(tuned)
            .iter()
            .map(|word| format!("\"{word}\" "))
            .collect::<String>();
        command
            .env("BENCH_GDBFLAGS", flags)
            .env("BENCH_TUNED", tuned.to_string());
        command
            .env("ROCGDB_TESTS", ROCGDB_TESTS)
            .env("CHECKOUT", CHECKOUT);
        self.configure(command, "their-cache")
    }
}
