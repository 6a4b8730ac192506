//! The testsuite that a ROCm tree ships, run with the command lines of ROCgdb's CI.

use super::tree::Tree;
use crate::support::{
    assert_contains, dejagnu, expect_exit, gdb_source, optional_tool, read, write, write_script,
};

const GPU_TEST: &str = r#"
standard_testfile kernel.cpp
set CXX_FOR_TARGET $HIP_COMPILER_FOR_TARGET
gdb_compile $srcdir/$subdir/$srcfile $binfile.o object {debug c++}
clean_restart
pass "GPU $env(ROCR_VISIBLE_DEVICES), built from [file tail [exec cat $binfile.o]]"
"#;

fn tree_with_testsuite() -> Option<Tree> {
    optional_tool("runtest")?;
    optional_tool("clang")?;
    let source = gdb_source()?;
    let tree = Tree::new();
    let testsuite = tree.path("rocm/tests/rocgdb/gdb/testsuite");
    dejagnu::link_library(&source, &testsuite);
    write(testsuite.join("gdb.dwarf2/host.exp"), "pass $CC_FOR_TARGET");
    write(testsuite.join("gdb.rocm/runtime-core.exp"), GPU_TEST);
    write(testsuite.join("gdb.rocm/kernel.cpp"), "");
    Some(tree)
}

#[test]
fn the_trees_own_testsuite_runs_with_each_toolchain() {
    let Some(tree) = tree_with_testsuite() else {
        return;
    };
    // Host files need no HIP, and one that is skipped does not ask for a GPU.
    write_script(tree.path("rocm/lib/llvm/bin/amdclang++"), "exit 1");
    write(
        tree.path("rocm/tests/rocgdb/gdb/testsuite/gdb.dwarf2/skip.exp"),
        "unsupported here",
    );
    let mut command = tree.command("--parallel -f 0.25 --tests gdb.dwarf2");
    expect_exit(command.env("OUTPUT_ARTIFACTS_DIR", tree.path("rocm")), 0);
    let summary = read(tree.path("out/gdb.sum"));
    assert_contains(&summary, "PASS: gdb.dwarf2/host.exp: gcc\n");
    assert_contains(&summary, "PASS: gdb.dwarf2/host.exp: clang\n");
}

#[test]
fn a_files_hip_objects_are_built_again_only_when_their_source_changes() {
    let Some(tree) = tree_with_testsuite() else {
        return;
    };
    let builds_after_a_run = || {
        let mut command = tree.command("--parallel -f 0.25 --toolchain llvm --gpu-corefile-tests");
        expect_exit(command.env("OUTPUT_ARTIFACTS_DIR", tree.path("rocm")), 0);
        let summary = read(tree.path("out/gdb.sum"));
        // The two GPUs differ, so neither can stand for both.
        assert_contains(
            &summary,
            "runtime-core.exp: GPU 0,1, built from kernel.cpp\n",
        );
        tree.calls().matches("gdb.rocm/kernel.cpp").count()
    };
    assert_eq!(builds_after_a_run(), 1);
    assert_eq!(builds_after_a_run(), 1);
    write(
        tree.path("rocm/tests/rocgdb/gdb/testsuite/gdb.rocm/kernel.cpp"),
        "// Edited.",
    );
    assert_eq!(builds_after_a_run(), 2);
}

#[test]
fn the_trees_ignore_list_counts_unless_another_is_named() {
    let Some(tree) = tree_with_testsuite() else {
        return;
    };
    let folder = tree.path("rocm/tests/rocgdb");
    write(folder.join("gdb/testsuite/gdb.dwarf2/bad.exp"), "fail one");
    let list = r#"{"Generic": ["gdb.dwarf2/bad.exp"]}"#;
    write(folder.join("rocgdb_ignore_list.json"), list);
    write(tree.path("empty.json"), "{}");
    let says_it_uses_the_list = |flags: &str, code| {
        let arguments = format!("--rocm-path rocm --toolchain gnu {flags}");
        expect_exit(tree.command(&arguments), code).contains("the ROCm tree's ignore list")
    };
    assert!(says_it_uses_the_list("--cpu-tests", 0));
    assert!(!says_it_uses_the_list("--cpu-tests --no-xfail", 1));
    assert!(!says_it_uses_the_list(
        "--cpu-tests --ignore-list-file empty.json",
        1
    ));

    // Cases alone do not read it.
    write(folder.join("rocgdb_ignore_list.json"), "no JSON");
    let mut cases = tree.command("--rocm-path rocm --tests simple --case-timeout 5");
    let output = cases.output().unwrap();
    assert_contains(&String::from_utf8_lossy(&output.stdout), ": 1 case");
}

#[test]
fn a_file_runs_inside_the_emulator() {
    let Some(tree) = tree_with_testsuite() else {
        return;
    };
    let script = "clean_restart\ngdb_test {show environment EMULATED_GPU} { = yes}";
    write(
        tree.path("rocm/tests/rocgdb/gdb/testsuite/gdb.rocm/emulated.exp"),
        script,
    );
    let arguments = "--rocm-path rocm --emulate mi300x --toolchain llvm --tests emulated";
    assert_contains(&expect_exit(tree.command(arguments), 0), "1 PASS");
}

#[test]
fn a_build_depends_on_the_headers_and_libraries_of_the_device_pass() {
    let Some(tree) = tree_with_testsuite() else {
        return;
    };
    let testsuite = tree.path("rocm/tests/rocgdb/gdb/testsuite");
    let script = r#"
        exec $HIP_COMPILER_FOR_TARGET -c --cuda-device-only $srcdir/$subdir/kernel.cpp -o [pwd]/module
        pass "[exec cat module] for $env(HCC_AMDGPU_TARGET)"
    "#;
    write(testsuite.join("gdb.rocm/module.exp"), script);
    // As clang does for device code, it writes no dependency file.
    let compiler = r#"
        cd "$(dirname "$0")"; echo >>builds
        echo "$PWD/device.h" >>"$CC_PRINT_HEADERS_FILE"
        echo " \"/none\" \"-mlink-builtin-bitcode\" \"$PWD/ocml.bc\"" >>"$CC_PRINT_OPTIONS_FILE"
        for output; do :; done; cat device.h ocml.bc >"$output"
    "#;
    write_script(tree.path("own/clang"), compiler);
    let arguments = format!(
        "--rocm-path rocm --toolchain gnu --offload-arch gfx942 --tests module --runtestflags HIP_COMPILER_FOR_TARGET={}",
        tree.path("own/clang").display()
    );
    for (header, library, builds) in [("a", "1", 1), ("a", "1", 1), ("b", "1", 2), ("b", "2", 3)] {
        write(tree.path("own/device.h"), header);
        write(tree.path("own/ocml.bc"), library);
        expect_exit(tree.command(&arguments), 0);
        assert_contains(
            &read(tree.path("out/gdb.sum")),
            &format!(": {header}{library} for gfx942\n"),
        );
        assert_eq!(read(tree.path("own/builds")).len(), builds);
    }
}

#[test]
fn the_compiler_gets_huge_pages_unless_the_user_has_tuned_its_heap() {
    let Some(tree) = tree_with_testsuite() else {
        return;
    };
    let testsuite = tree.path("rocm/tests/rocgdb/gdb/testsuite");
    let script = r#"
        exec $HIP_COMPILER_FOR_TARGET -c $srcdir/$subdir/kernel.cpp -o [pwd]/tunables
        pass [exec cat tunables]
    "#;
    write(testsuite.join("gdb.rocm/heap.exp"), script);
    let compiler = r#"for output; do :; done; echo "$GLIBC_TUNABLES" >"$output""#;
    write_script(tree.path("own/clang"), compiler);
    let arguments = format!(
        "--rocm-path rocm --toolchain gnu --tests heap --runtestflags HIP_COMPILER_FOR_TARGET={}",
        tree.path("own/clang").display()
    );
    let summary = || read(tree.path("out/gdb.sum"));
    expect_exit(tree.command(&arguments).env_remove("GLIBC_TUNABLES"), 0);
    assert_contains(&summary(), "heap.exp: glibc.malloc.hugetlb=1");

    write(testsuite.join("gdb.rocm/kernel.cpp"), "// Another build.");
    let own = "glibc.malloc.arena_max=1";
    expect_exit(tree.command(&arguments).env("GLIBC_TUNABLES", own), 0);
    assert_contains(&summary(), &format!("heap.exp: {own}\n"));
}
