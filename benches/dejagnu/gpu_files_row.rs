//! GDB's own GPU tests under real HIP and GDB, on the virtual GPU of `.ci/amd-stack`.

use std::process::Command;

use crate::exp_rows::sized;
use crate::rows::{compare, medians};
use crate::sides::{Bench, CHECKOUT, ROCGDB_TESTS};

/// Within the tree of `.ci/amd-stack`.
const TESTSUITE: &str = "/opt/gdb/source/gdb/testsuite";
/// Where each side works.
const MAKE: &str = "gpu-make";
const OURS: &str = "gpu-ours";

/// What both sides are given.
struct Sides<'a> {
    bench: &'a Bench,
    jobs: usize,
    gpus: usize,
}

impl Sides<'_> {
    fn on_virtual_gpu(&self, folder: &str) -> Command {
        std::fs::create_dir_all(self.bench.path(folder)).unwrap();
        let mut command = Command::new(format!("{CHECKOUT}/.ci/amd-stack"));
        command.args(["run", "mirage", "run", "--profile", "mi300x"]);
        command.args(["--gpus-per-node", &self.gpus.to_string(), "--"]);
        command.current_dir(self.bench.path(folder));
        command
    }

    /// One file expects a child's exit before its parent's breakpoint. With no idle core it can
    /// lose that race, under either driver.
    fn files(&self) -> Vec<&'static str> {
        let mut files = Vec::from_iter(every_file().iter().map(String::as_str));
        files.retain(|file| self.jobs == 1 || *file != "gdb.rocm/multi-inferior-gpu.exp");
        files
    }

    fn time_make_check(&self) -> f64 {
        self.bench.remove(MAKE);
        let mut configure = self.on_virtual_gpu(MAKE);
        configure.args(["sh", &format!("{TESTSUITE}/configure")]);
        self.bench.run([configure]);

        let mut make = self.on_virtual_gpu(MAKE);
        make.args([
            "make",
            "check",
            &format!("TESTS={}", self.files().join(" ")),
        ]);
        make.arg(format!("RUNTESTFLAGS=GDB=/opt/gdb/bin/gdb {}", hipcc()));
        if self.jobs > 1 {
            make.args(["FORCE_PARALLEL=1", &format!("-j{}", self.jobs)]);
        }
        self.bench.run([make]).seconds
    }

    /// `form` is the value of `--use`.
    fn time_ours(&self, form: &str) -> f64 {
        let mut ours = self.on_virtual_gpu(OURS);
        ours.args([ROCGDB_TESTS, "--target", "rocm", "--suite", CHECKOUT]);
        ours.args(["--cache-dir", "cache", "--lock-dir", "locks"]);
        ours.args(["--out", form, &format!("-j{}", self.jobs)]);
        ours.args(["--testsuite-dir", TESTSUITE, "--runtestflags", &hipcc()]);
        ours.args(["--use", form, "--toolchain", "gnu", "--tests"]);
        ours.args(self.files());
        self.bench.run([ours]).seconds
    }

    fn require_same_results(&self) {
        let make = self.bench.path(MAKE);
        let ours = self.bench.path(OURS).join("original");
        for old_and_new in [[&make, &ours], [&ours, &make]] {
            let mut comparison = Command::new(ROCGDB_TESTS);
            comparison.arg("compare").args(old_and_new);
            self.bench.run([comparison]);
        }
    }
}

fn hipcc() -> String {
    format!("HIPCC_FOR_TARGET={CHECKOUT}/.ci/hipcc")
}

/// Each by its name, since a pattern would also select the cases that this testsuite lacks.
fn every_file() -> &'static [String] {
    static FILES: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| {
        let pattern = sized("gdb.rocm/*.exp", "gdb.rocm/simple.exp");
        let mut list = Command::new(format!("{CHECKOUT}/.ci/amd-stack"));
        list.args([
            "run",
            "sh",
            "-c",
            &format!("cd {TESTSUITE} && ls {pattern}"),
        ]);
        let listed = String::from_utf8(list.output().unwrap().stdout).unwrap();
        listed.lines().map(String::from).collect()
    });
    &FILES
}

/// `make check` has no cache, so it has one figure beside our two.
pub fn beside_make_check(bench: &Bench) {
    if !rustix::process::geteuid().is_root() {
        return println!("  SKIPPED: it needs root, and the tree of .ci/amd-stack");
    }
    for (jobs, gpus) in [(1, 1), (2, 1), (2, 2)] {
        let sides = Sides { bench, jobs, gpus };
        let samples = if jobs == 1 { sized(3, 1) } else { 1 };
        let [make, cold, warm] = medians(samples, || {
            let make = sides.time_make_check();
            bench.remove(OURS);
            let [cold, warm] = [(); 2].map(|()| {
                let seconds = sides.time_ours("original");
                sides.require_same_results();
                seconds
            });
            [make, cold, warm]
        });
        let report = |what: &str, ours: f64| {
            println!("  -j{jobs} on {gpus} GPU, {what}");
            compare(ours, &[("make check", make)]);
        };
        report("cold cache", cold);
        report("warm cache", warm);
        if jobs == 1 {
            sides.time_ours("port");
            let [ports] = medians(samples, || [sides.time_ours("port")]);
            report("warm cache, as ports", ports);
        }
    }
}
