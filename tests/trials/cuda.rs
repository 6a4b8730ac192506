//! Finding and launching `cuda`, on a toolkit of stand-ins. `tests/driver/replay.rs` tests its dialect.

use crate::lab::Lab;
use crate::support::{assert_contains, expect_exit, write_script};

crate::tests![auto_needs_a_working_gpu, a_lease_narrows_the_visible_gpus];

/// A toolkit whose every program prints what `lister` does.
fn toolkit(lab: &Lab, lister: &str) {
    write_script(
        lab.path("cuda/bin/cuda-gdb"),
        r"printf '<answers>\nNVIDIA (R) cuda-gdb 13.0\nhas Python\n</answers>\n'",
    );
    write_script(lab.path("lister"), lister);
    let nvcc = format!(
        "while [ $# -gt 0 ]; do case $1 in -MF) : > \"$2\";; -o) cp '{}' \"$2\";; --version) echo stand-in;; esac; shift; done",
        lab.path("lister").display()
    );
    write_script(lab.path("cuda/bin/nvcc"), &nvcc);
}

fn on_cuda(lab: &Lab, arguments: &str) -> std::process::Command {
    let mut command = lab.command(&format!("--cache-dir cache {arguments}"));
    command
        .env("GDBCASES_TARGET", "cuda")
        .env("CUDA_HOME", lab.path("cuda"));
    command
}

const H100: &str = r"printf 'device\t0000:00:06\tsm_90\t32\t0\tH100\n'";

fn a_lease_narrows_the_visible_gpus() {
    let lab = Lab::new();
    toolkit(&lab, &format!("{H100}; echo sees $CUDA_VISIBLE_DEVICES"));
    assert_contains(
        &expect_exit(on_cuda(&lab, "--tests c-pass"), 0),
        "Target cuda (sm_90, wave size 32; NVIDIA (R) cuda-gdb 13.0)",
    );
    assert_contains(&lab.read("out/gdb.log"), "| sees 0\n");
}

fn auto_needs_a_working_gpu() {
    for (lister, picked) in [
        (H100, "auto picks cuda"),
        ("echo no device; exit 1", "auto picks sim"),
    ] {
        let lab = Lab::new();
        toolkit(&lab, lister);
        assert_contains(
            &expect_exit(
                crate::support::without_rocm(
                    on_cuda(&lab, "doctor").env("GDBCASES_TARGET", "auto"),
                ),
                0,
            ),
            picked,
        );
    }
}
