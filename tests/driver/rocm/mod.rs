//! The `rocm` target on trees of stand-ins, which test discovery and launch but not ROCgdb, and
//! with the real compiler.

mod compiler;
mod gpus;
mod installation;
mod probes;
mod testsuite;
mod tree;

use std::process::Command;

use crate::support::{
    assert_contains, assert_lacks, assert_matches, copy_from_checkout, expect_exit, read, write,
    write_script,
};
use tree::Tree;

#[test]
fn a_case_is_built_and_launched_as_todays_driver_does() {
    let tree = Tree::new();
    let mut command = tree.command("--rocm-path rocm --filter lane-info");
    let text = expect_exit(
        command
            .env("ROCR_VISIBLE_DEVICES", "GPU-abc,7")
            .env("LD_PRELOAD", "libm.so.6")
            .env("AMD_SERIALIZE_KERNEL", "3")
            .env("AMD_TOKEN", "secret")
            .env("ASAN_OPTIONS", "detect_leaks=1"),
        0,
    );
    assert_contains(&text, "Target rocm (gfx90a,gfx942, wave size 64;");
    assert_contains(&text, "1 case on rocm");

    let usual = "-Wno-unused-command-line-argument -fdiagnostics-color=never -mllvm=-amdgpu-spill-cfi-saved-regs --rocm-path=/rocm \
                 --offload-arch=gfx90a --offload-arch=gfx942 -g -O0";
    assert_matches(
        &tree.calls(),
        &format!(
            r"{usual} -c -x hip \S+/lane-info.cpp .*\n.*{usual} --hip-link -x none \S+.o -o \S+/lane-info\n"
        ),
    );
    assert_contains(
        &tree.calls(),
        "rocgdb -nw -nx -q -iex set exec-wrapper env LD_PRELOAD=libm.so.6 -iex set height 0 -iex set width 0 -iex set interactive-mode on",
    );
    let environment = tree.debuggers_environment();
    let expected = [
        "\nPATH=/rocm/bin:/rocm/llvm/bin:/rocm/lib/llvm/bin:",
        "LD_LIBRARY_PATH=/rocm/lib:/rocm/llvm/lib:",
        "TERM=dumb",
        "AMD_SERIALIZE_KERNEL=3\n",
        "LC_ALL=C\n",
        "ROCR_VISIBLE_DEVICES=GPU-abc\n",
        "detect_leaks=0:detect_leaks=1:log_path=sanitizer:log_path=\"/",
    ];
    expected
        .iter()
        .for_each(|setting| assert_contains(&environment, setting));
    assert_lacks(&environment, "AMD_TOKEN");
    assert_lacks(&environment, "LD_PRELOAD");
}

#[test]
fn every_way_to_name_a_tree() {
    let tree = Tree::new();
    let path = format!(
        "{}:{}",
        tree.path("rocm/bin").display(),
        std::env::var("PATH").unwrap()
    );
    let root = tree.path("rocm").display().to_string();
    for (name, value, why) in [
        ("ROCM_PATH", &root, "ROCM_PATH is set"),
        ("OUTPUT_ARTIFACTS_DIR", &root, "OUTPUT_ARTIFACTS_DIR is set"),
        ("PATH", &path, "rocgdb was found"),
    ] {
        let text = expect_exit(tree.command("doctor").env(name, value), 0);
        assert_matches(
            &text,
            &format!(
                "(?s)rocm: ready.*rocm/lib/llvm/bin/amdclang.*MI300, gfx942.*auto picks rocm: .*{why}"
            ),
        );
    }
    assert_contains(
        &expect_exit(tree.command("doctor").env("ROCM_PATH", ""), 0),
        "auto picks sim",
    );
}

#[test]
fn a_broken_set_up_is_an_error_and_never_falls_back() {
    let tree = Tree::new();
    let refused = |arguments: &str, cause: &str| {
        assert_contains(
            &expect_exit(tree.command(&format!("--filter simple {arguments}")), 2),
            cause,
        )
    };
    refused(
        "--rocm-path nowhere",
        "--rocm-path names nowhere, which is not a folder",
    );
    refused("--rocm-path .", "has no executable bin/rocgdb");
    refused("--offload-arch gfx90a", "there is no rocgdb");
    refused("--gdb gdb", "is not ROCgdb");
    refused(
        "--rocm-path rocm --offload-arch 'gfx90a;true'",
        "is no AMD GPU architecture",
    );
    refused(
        "--rocm-path rocm --wave-size 32",
        "--wave-size means nothing on rocm",
    );
    refused(
        "--rocm-path rocm --emulate mi300x --offload-arch gfx1100",
        "--emulate mi300x runs gfx942 code, and --offload-arch asks for gfx1100",
    );
    refused(
        "--rocm-path rocm --pass-env A=1",
        "give the variable's name alone",
    );
    tree.debugger_answers("GNU gdb (ROCm) 18.0.50\nset amdgpu precise-memory");
    refused(
        "--rocm-path rocm",
        "calls itself ROCm's, but has no `info lanes`",
    );
    tree.debugger_answers("GNU gdb (ROCm) 18.0.50\ninfo lanes");
    write(tree.path("devices"), "");
    refused("--rocm-path rocm", "no usable GPU");
}

#[test]
fn building_needs_no_gpu_and_probes_the_compiler() {
    let tree = Tree::new();
    std::fs::remove_file(tree.path("rocm/bin/rocgdb")).unwrap();
    write(tree.path("old-compiler"), "");
    let mut command = tree.command("build --rocm-path rocm --filter static-global");
    command.env("GDBCASES_GDB", "/not/built/yet");
    assert_contains(
        &expect_exit(
            command.env("HCC_AMDGPU_TARGET", "gfx1030,gfx90a,gfx1030"),
            0,
        ),
        "2 built",
    );
    assert_contains(
        &tree.calls(),
        "never --rocm-path=/rocm --offload-arch=gfx1030 --offload-arch=gfx90a -g -fgpu-rdc -O0 -c",
    );
    assert_lacks(&tree.calls(), "list-devices");
}

#[test]
fn an_uninstalled_debugger_gets_its_data_directory() {
    let tree = Tree::new();
    write_script(
        tree.path("build/gdb"),
        &format!("exec {} \"$@\"", tree.path("rocm/bin/rocgdb").display()),
    );
    let shown = expect_exit(
        Command::new("gdb").args(["-nx", "-batch", "-ex", "show data-directory"]),
        0,
    );
    std::os::unix::fs::symlink(
        shown.split('"').nth(1).unwrap(),
        tree.path("build/data-directory"),
    )
    .unwrap();
    expect_exit(
        tree.command("--rocm-path rocm --gdb build/gdb --tests breakpoint-after-exit"),
        0,
    );
    assert_contains(
        &tree.calls(),
        "rocgdb -nw -nx -q -data-directory /build/data-directory -iex",
    );
}

#[test]
fn the_emulator_takes_over_from_sim_and_not_from_hardware() {
    let tree = Tree::new();
    copy_from_checkout(&["programs", "snapshots"], &tree.path(""));
    let baseline = tree.path("snapshots/deep-stack/backtrace.snap");
    let on_hardware = "--suite . --rocm-path rocm --filter deep-stack --update";
    let emulated = format!("{on_hardware} --emulate mi300x");
    expect_exit(tree.command(&emulated), 0);
    assert_contains(&read(&baseline), "emulated: true");
    expect_exit(tree.command(on_hardware), 0);
    let other_text = read(&baseline).replace("#12", "#13");
    write(&baseline, &other_text);
    assert_contains(
        &expect_exit(tree.command(&emulated), 1),
        "so the emulator is held to it",
    );
    assert_eq!(read(&baseline), other_text);
}

#[test]
fn another_emulator_is_named_and_is_held_to_amds() {
    let tree = Tree::new();
    copy_from_checkout(&["programs", "snapshots"], &tree.path(""));
    let baseline = tree.path("snapshots/deep-stack/backtrace.snap");
    let update = "--suite . --rocm-path rocm --filter deep-stack --update";
    let inside_another = |code| {
        let mut run = tree.command(update);
        expect_exit(run.env("GDBCASES_EMULATOR", "our model 1.0"), code)
    };
    assert_contains(&inside_another(0), "emulated by our model 1.0;");
    assert_contains(&read(&baseline), "emulator: our model 1.0");

    expect_exit(
        tree.command(&format!("{update} --emulate own --emulated-gpus 2")),
        0,
    );
    assert_contains(&tree.calls(), "run --profile own --gpus-per-node 2 --");
    assert_contains(&read(&baseline), "emulator: mirage 0.1.0");
    write(&baseline, &read(&baseline).replace("#12", "#13"));
    assert_contains(
        &inside_another(1),
        "so an emulator that is not AMD's is held to it",
    );
}

#[test]
fn upstream_gdb_records_baselines_of_its_own() {
    let tree = Tree::new();
    copy_from_checkout(&["programs", "snapshots"], &tree.path(""));
    tree.debugger_answers("GNU gdb (GDB) 18.1\nset amdgpu precise-memory");
    let folder = tree.path("snapshots/breakpoint-after-exit");
    let _ = std::fs::remove_file(folder.join("break@upstream.snap"));
    let shared = read(folder.join("break.snap"));
    let update = "--suite . --rocm-path rocm --filter breakpoint-after-exit --update";
    expect_exit(tree.command(update), 0);
    assert_contains(
        &read(folder.join("break@upstream.snap")),
        "GNU gdb (GDB) 18.1",
    );
    assert_eq!(read(folder.join("break.snap")), shared);
}

#[test]
fn hardware_takes_over_a_baseline_from_sim() {
    let tree = Tree::new();
    copy_from_checkout(&["programs", "snapshots"], &tree.path(""));
    let baseline = tree.path("snapshots/deep-stack/backtrace.snap");
    write(&baseline, &read(&baseline).replace("#12", "#13"));
    let on_rocm = "--suite . --rocm-path rocm --filter deep-stack";
    assert_matches(
        &expect_exit(tree.command(on_rocm), 1),
        "The baseline was recorded on sim .* accept it with `.*rocgdb-tests --suite .* review deep-stack`",
    );
    expect_exit(tree.command("--suite . accept deep-stack"), 0);
    assert_contains(&read(&baseline), "target: rocm");

    expect_exit(
        tree.command("--suite . --rocm-path rocm --filter static-global --update"),
        0,
    );
    assert_matches(
        &expect_exit(tree.command("--suite . list --snapshots"), 0),
        r"static-global/globals.snap +rocm \(gfx90a, MI210;",
    );
}

#[test]
fn each_emulated_case_has_its_own_mirage_run() {
    let tree = Tree::new();
    let text = expect_exit(tree.command("--rocm-path rocm --emulate MI300 --tests deep-stack breakpoint-after-exit --sanity-check -j 2"), 0);
    assert_contains(&text, "emulated mi300x by mirage 0.1.0");
    assert_matches(
        &text,
        "(?s)mirage cleanup failed.*--sanity-check is ignored",
    );
    let calls = tree.calls();
    let launches: Vec<&str> = calls
        .lines()
        .filter_map(|call| call.strip_prefix("mirage ")?.split(" /").next())
        .collect();
    // The device probe, and two cases.
    assert_eq!(
        launches,
        [
            "run --profile mi300x --",
            "run --profile mi300x --",
            "run --profile mi300x --",
            "cleanup"
        ]
    );
    assert_contains(&calls, "--offload-arch=gfx942 -g");
    assert_contains(&read(tree.path("environment")), "EMULATED_GPU=yes");

    write(
        tree.path("rocm/share/therock/dist_info.json"),
        r#"{"dist_amdgpu_targets": "gfx942;gfx950"}"#,
    );
    assert_contains(
        &expect_exit(tree.command("--rocm-path rocm --emulate gfx1250"), 2),
        "cannot emulate gfx1250",
    );
    assert_contains(
        &expect_exit(tree.command("--rocm-path rocm --emulate mi100"), 2),
        "the emulator has mi300x",
    );
}

#[test]
fn a_job_outlives_the_part_of_the_emulator_that_started_it() {
    let tree = Tree::new();
    let calls = tree.path("calls");
    let mirage = format!(
        r#"[ $1 = run ] || exit 0
        shift 4
        case $1 in *list-devices) exec "$@";; esac
        ("$@" & until grep -q deep-stack {}; do sleep 0.05; done) | cat"#,
        calls.display()
    );
    write_script(tree.path("rocm/bin/mirage"), &mirage);
    let run = tree.command("--rocm-path rocm --emulate mi300x --tests deep-stack");
    assert_contains(&expect_exit(run, 0), "by an unnamed emulator");
}
