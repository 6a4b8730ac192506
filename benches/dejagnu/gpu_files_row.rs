//! GDB's own GPU tests under real HIP and GDB, on the virtual GPU of `.ci/amd-stack`.

use std::process::Command;

use crate::exp_rows::sized;
use crate::rows::compare;
use crate::sides::{Bench, CHECKOUT, ROCGDB_TESTS};

/// Within the tree of `.ci/amd-stack`.
const TESTSUITE: &str = "/opt/gdb/source/gdb/testsuite";

fn on_virtual_gpu(bench: &Bench, folder: &str) -> Command {
    std::fs::create_dir_all(bench.path(folder)).unwrap();
    let mut command = Command::new(format!("{CHECKOUT}/.ci/amd-stack"));
    command.args(["run", "mirage", "run", "--profile", "mi300x", "--"]);
    command.current_dir(bench.path(folder));
    command
}

/// Each figure is of one run, since a pass over the files takes minutes. `make check` has no cache.
pub fn beside_make_check(bench: &Bench) {
    if !rustix::process::geteuid().is_root() {
        return println!("  SKIPPED: it needs root, and the tree of .ci/amd-stack");
    }
    let tests = sized("gdb.rocm/*.exp", "gdb.rocm/simple.exp");
    let hipcc = format!("HIPCC_FOR_TARGET={CHECKOUT}/.ci/hipcc");
    let mut configure = on_virtual_gpu(bench, "gpu-make");
    configure.args(["sh", &format!("{TESTSUITE}/configure")]);
    bench.run([configure]);

    for jobs in [1, 2] {
        let mut make = on_virtual_gpu(bench, "gpu-make");
        make.args(["make", "check", &format!("TESTS={tests}")]);
        make.arg(format!("RUNTESTFLAGS=GDB=/opt/gdb/bin/gdb {hipcc}"));
        if jobs > 1 {
            make.args(["FORCE_PARALLEL=1", &format!("-j{jobs}")]);
        }
        let make = bench.run([make]).seconds;

        bench.remove("gpu-ours");
        for cache in ["cold", "warm"] {
            let mut ours = on_virtual_gpu(bench, "gpu-ours");
            ours.args([ROCGDB_TESTS, "--target", "rocm", &format!("-j{jobs}")]);
            ours.args([
                "--cache-dir",
                "cache",
                "--lock-dir",
                "locks",
                "--out",
                "out",
            ]);
            ours.args(["--testsuite-dir", TESTSUITE, "--runtestflags", &hipcc]);
            ours.args(["--use", "original", "--toolchain", "gnu", "--tests", tests]);
            let ours = bench.run([ours]).seconds;
            let sides = ["gpu-make", "gpu-ours/out"].map(|side| bench.path(side));
            for [old, new] in [[&sides[0], &sides[1]], [&sides[1], &sides[0]]] {
                let mut comparison = Command::new(ROCGDB_TESTS);
                comparison.arg("compare").args([old, new]);
                bench.run([comparison]);
            }
            println!("  -j{jobs}, {cache} cache");
            compare(ours, &[("make check", make)]);
        }
    }
}
