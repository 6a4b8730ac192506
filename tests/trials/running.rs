//! Exit codes, retries, expected failures, the ignore list and shards.

use crate::lab::Lab;
use crate::support::{assert_contains, assert_lacks, expect_exit, on_terminal};

crate::tests![
    nothing_tested_is_never_green,
    a_retry_that_passes_is_flaky,
    failed_reruns_the_failures,
    failed_takes_the_set_up_of_its_own_folder_alone,
    expected_failures_are_per_check_and_architecture,
    the_ignore_list_excuses_whole_cases,
    a_broken_ignore_list_is_refused,
    shards_merge_only_when_whole,
    an_unwritable_folder_is_named,
    a_terminal_gets_a_progress_line,
];

fn nothing_tested_is_never_green() {
    let lab = Lab::new();
    assert_contains(
        &lab.run("--filter a-pass --filter no-such-case", 2),
        "no case matches 'no-such-case'",
    );
    assert_contains(&lab.run("--tests unsupported", 2), "sim runs x86-64 code");
    lab.run("--tests unsupported --bisect", 125);
    lab.run("--tests unsupported a-pass", 0);
    lab.write("programs/broken.cpp", "int main() { undeclared(); }");
    assert_contains(&lab.run("--tests broken-build a-pass", 1), "undeclared");
    lab.write("text-one", "text");
    assert_contains(&lab.run("--tests snap-a", 1), "there is no such snapshot");
    assert_contains(
        &lab.run("--tests a-pass --gdb /bin/false --bisect", 125),
        "/bin/false",
    );
    assert!(
        !lab.path("out/gdb.sum").exists(),
        "the last run's report could pass for this one's"
    );
}

fn a_retry_that_passes_is_flaky() {
    let lab = Lab::new();
    lab.run("--tests flaky", 1);
    lab.write("runs", "");
    assert_contains(
        &lab.run("--tests flaky --max-failed-retries 3", 0),
        "FLAKY       flaky",
    );
    assert_eq!(
        (&lab.results()["cases"][0]["status"], lab.read("runs")),
        (&"flaky".into(), "xx".into())
    );
    assert_contains(
        &lab.read("out/gdb.log"),
        "> attempt 1 of 2\n> FAIL: gdb.rocm/flaky.exp: this is not the first run",
    );
    assert_contains(&lab.read("out/junit.xml"), "<flakyFailure");
    lab.write("runs", "");
    assert_contains(
        &lab.run("--tests flaky --repeat 3 -j1", 1),
        "1 of 3 runs failed",
    );
}

fn failed_reruns_the_failures() {
    let lab = Lab::new();
    assert_contains(&lab.run("--failed", 2), "needs an earlier run");
    lab.run("--tests flaky a-pass", 1);
    assert_lacks(&lab.run("--failed", 0), "a-pass");
    lab.run("--failed", 2);
}

fn failed_takes_the_set_up_of_its_own_folder_alone() {
    let lab = Lab::new();
    lab.write_debugger("mine", "exit 1");
    lab.run("--tests quits-cli --gdb ./mine --wave-size 32", 1);
    assert_contains(&lab.run("--failed", 1), "wave size 32");
    assert_contains(&lab.run("--failed --wave-size 64", 2), "another set-up");

    let copy = "cp -r out copy; exec \"$@\"";
    let said = expect_exit(lab.in_shell(copy, "--failed --out copy --wave-size 32"), 2);
    assert_contains(&said, "name it with --gdb");
    std::os::unix::fs::symlink(lab.path("cases"), lab.path("copy/snapshots")).unwrap();
    assert_contains(&lab.run("--failed --out copy", 2), "is a link");

    lab.write_debugger("mine", "exec gdb \"$@\"");
    lab.run("--failed", 0);
}

fn expected_failures_are_per_check_and_architecture() {
    let lab = Lab::new();
    lab.write("architecture", "x86*");
    lab.run("--tests known-failure", 0);
    assert_contains(
        &lab.sum(),
        "XFAIL: gdb.rocm/known-failure.exp: known (PRMS the driver drops it)\nKFAIL: gdb.rocm/known-failure.exp: known bug (PRMS: bug 12)\nPASS",
    );
    assert_contains(&lab.run("--tests known-failure --no-xfail", 1), "2 FAIL");
    lab.write("architecture", "gfx90a");
    assert_contains(&lab.run("--tests known-failure", 1), "2 FAIL");
    lab.write("architecture", "x86-64");
    lab.write("fail", "");
    assert_contains(
        &lab.run("--tests known-failure", 1),
        "1 FAIL, 1 XFAIL, 1 KFAIL",
    );
    std::fs::rename(lab.path("fail"), lab.path("mended")).unwrap();
    assert_contains(
        &lab.run("--tests known-failure", 1),
        "1 PASS, 1 XPASS, 1 KPASS",
    );
}

fn the_ignore_list_excuses_whole_cases() {
    let lab = Lab::new();
    lab.write("list.json", "\u{feff}{\r\n\"Generic\": [\"gdb.rocm/a-pass.exp\"],\r\n\"LLVM\": [\"gdb.rocm/no-check.exp\"]\r\n}\r\n");
    let listed = "--tests gdb.rocm/a-pass.exp gdb.rocm/no-check.exp --ignore-list-file list.json --parallel -f 0.5";
    let text = lab.run(
        &format!("{listed} --timing --output-ignore-list-file new.json"),
        0,
    );
    assert_contains(&text, "1 passed, 1 failed but ignored");
    assert_contains(&text, "a-pass is on the ignore list, and passed");
    assert_contains(&lab.read("out/rocgdb_timing.log"), " s  a-pass\n");
    lab.run(&format!("{listed} --toolchain gnu"), 1);
    lab.run(&format!("{listed} --no-xfail"), 1);
    lab.run("--tests a-pass no-check --ignore-list-file new.json", 0);
}

fn a_broken_ignore_list_is_refused() {
    let lab = Lab::new();
    let broken = [
        (
            "{\n\"Generic\": [\n\"a\",\n]}",
            "list.json:4: this is no ignore list: trailing comma",
        ),
        (
            "{\n\"Generic\": \"a\"}",
            "list.json:2: this is no ignore list: invalid type",
        ),
        (
            "{\n\n\"generic\": []}",
            "list.json:3: this is no ignore list: its keys are Generic",
        ),
        (
            "{\"GCC\": [],\n\"GCC\": []}",
            "list.json:2: this is no ignore list: duplicate field `GCC`",
        ),
    ];
    for (text, message) in broken {
        lab.write("list.json", text);
        assert_contains(
            &lab.run("--tests a-pass --ignore-list-file list.json", 2),
            message,
        );
    }
}

fn shards_merge_only_when_whole() {
    let lab = Lab::new();
    let cases = "--tests a-pass c-pass no-check z-pass";
    for (shard, code) in [(1, 0), (2, 0), (3, 1)] {
        lab.run(&format!("{cases} --shard {shard}/3 --out s{shard}"), code);
    }
    assert_contains(&lab.run("merge s1 s2 s3", 1), "4 cases on sim");
    assert_contains(
        &lab.read("out/gdb.log"),
        "/misbehave\nPASS: gdb.rocm/c-pass.exp",
    );
    assert_contains(&lab.run("merge s1 s3", 2), "shard 2/3 is missing");
    assert_contains(&lab.run("merge s1 s2 s3 s2", 2), "shard 2/3 is doubled");
    lab.run("--tests a-pass c-pass z-pass --shard 3/3 --out other", 0);
    assert_contains(&lab.run("merge s1 s2 other", 2), "shards of different runs");
    lab.run(&format!("{cases} --out night"), 1);
    let cut_by_times = |shard| format!("{cases} --baseline night --shard {shard}/3 --out t{shard}");
    for shard in 1..=3 {
        lab.command(&cut_by_times(shard)).output().unwrap();
    }
    assert_contains(&lab.run("merge t1 t2 t3", 0), "4 cases on sim");
    assert_contains(&lab.run("merge s1 t2 t3", 2), "--baseline differ");
    assert_contains(&lab.run(&format!("{cases} --shard 5/5"), 2), "too many");
}

fn an_unwritable_folder_is_named() {
    let lab = Lab::new();
    lab.write("file", "");
    assert_contains(
        &lab.run("--tests a-pass --out file/out", 2),
        "cannot create file/out",
    );
    assert_contains(
        &lab.run("--tests a-pass --cache-dir file", 2),
        "cannot create the cache",
    );
}

fn a_terminal_gets_a_progress_line() {
    let lab = Lab::new();
    let mut user = on_terminal(lab.command("--tests hold-1"));
    user.exp_regex(r"\[0/1\] .* running: hold-1").unwrap();
    lab.write("release-all", "");
    assert_contains(&user.exp_eof().unwrap(), "\x1b[32mPASS");

    let mut plain = lab.command("--tests a-pass");
    plain.env("TERM", "xterm").env("NO_COLOR", "1");
    let text = rexpect::session::spawn_command(plain, Some(120_000))
        .unwrap()
        .exp_eof()
        .unwrap();
    assert_contains(&text, "PASS  ");
    assert_lacks(&text, "\x1b[32m");
    assert_lacks(&lab.run("--tests a-pass", 0), "\x1b");
}
