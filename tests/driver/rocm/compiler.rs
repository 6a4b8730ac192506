//! Building with the real `hipcc`.

use std::process::Command;

use tempfile::TempDir;

use crate::support::{
    assert_contains, copy_from_checkout, expect_exit, optional_tool, read, rocgdb_tests, with,
    without_rocm, write,
};

/// A copy of the suite in which the program of `simple` is `source`.
fn suite_with(source: &str) -> Option<TempDir> {
    optional_tool("hipcc")?;
    let dir = tempfile::tempdir().unwrap();
    copy_from_checkout(&["programs", "snapshots"], dir.path());
    write(dir.path().join("programs/simple.cpp"), source);
    Some(dir)
}

fn build(dir: &TempDir, arguments: &str) -> Command {
    let usual =
        "build --suite . --cache-dir cache --target rocm --offload-arch gfx90a -F simple.exp";
    let mut command = with(rocgdb_tests(dir.path()), &format!("{usual} {arguments}"));
    without_rocm(&mut command);
    command
}

#[test]
fn flags_reach_the_link_and_device_code_is_made() {
    let source = "#include <hip/hip_runtime.h>\n__global__ void kernel() {}\nint main() { kernel<<<1, 1>>>(); }";
    let Some(dir) = suite_with(source) else {
        return;
    };
    let text = expect_exit(build(&dir, "--optimization='-O3 -flto'"), 0);
    let executable = text.lines().nth(1).unwrap().split_once(": ").unwrap().1;
    assert_contains(&read(executable), "amdgcn-amd-amdhsa--gfx90a");
}

#[test]
fn the_cache_knows_device_headers_and_the_compilers_variables() {
    let source = "#ifdef __HIP_DEVICE_COMPILE__\n#include \"device only.h\"\n#endif\nint main() {}";
    let Some(dir) = suite_with(source) else {
        return;
    };
    let header = dir.path().join("programs/device only.h");
    write(&header, "");
    assert_contains(&expect_exit(build(&dir, ""), 0), "1 built");
    let text = expect_exit(build(&dir, "").env("HIP_VISIBLE_DEVICES", "1"), 0);
    assert_contains(&text, "1 cached");
    let text = expect_exit(build(&dir, "").env("HIP_SOMETHING", "1"), 0);
    assert_contains(&text, "1 built");
    write(&header, "#error changed\n");
    assert_contains(&expect_exit(build(&dir, ""), 1), "#error changed");
}
