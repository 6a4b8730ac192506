//! The driver reads the debugger rightly, whatever it and the program print.

use crate::lab::Lab;
use crate::support::{assert_contains, assert_lacks, expect_exit};

crate::tests![
    row_order_does_not_matter_but_a_missing_row_does,
    read_size_does_not_matter,
    text_around_the_prompt_does_not_matter,
    a_missed_stop_is_one_failure,
    a_crashing_debugger_fails_its_case_alone,
    a_failure_says_where_what_and_what_came,
    long_output_is_kept_and_endless_output_is_refused,
    the_users_settings_change_nothing,
    a_case_can_be_replayed_by_hand,
];

fn row_order_does_not_matter_but_a_missing_row_does() {
    let lab = Lab::new();
    lab.run("--tests parked --update", 0);
    lab.run("--tests parked --repeat 50", 0);
    lab.write("without", "beta");
    assert_contains(
        &lab.run("--tests parked", 1),
        "\n    -  <n> Thread <host> \"misbehave\" beta () at misbehave.cpp:",
    );
}

fn read_size_does_not_matter() {
    let lab = Lab::new();
    lab.run("--tests crowd --update", 0);
    let verdicts = ["check", "check-read1", "check-readmore"].map(|how| {
        lab.run(
            &format!("--tests crowd conversation workers --check-type {how} --timeout-factor 5"),
            0,
        );
        lab.sum().lines().skip(1).collect::<Vec<_>>().join("\n")
    });
    assert_eq!([&verdicts[1], &verdicts[2]], [&verdicts[0]; 2]);
    assert_contains(
        &verdicts[0],
        "PASS: gdb.rocm/conversation.exp: outer: inner: nested\n",
    );
    assert_contains(
        &verdicts[0],
        "UNTESTED: gdb.rocm/conversation.exp: left out (on purpose)\n",
    );
}

fn text_around_the_prompt_does_not_matter() {
    assert_contains(
        &Lab::new().run("--tests prompt workers", 0),
        "Checks: 6 PASS",
    );
}

fn a_missed_stop_is_one_failure() {
    let lab = Lab::new();
    let text = lab.run("--tests missed-stop z-pass -j1", 1);
    assert_contains(&text, "exited normally]");
    assert_contains(&text, "Checks: 1 PASS, 1 FAIL\n");
    assert_lacks(&lab.sum(), "timeout");
}

fn a_crashing_debugger_fails_its_case_alone() {
    let deaths = [
        (
            "python import os; print('last words', flush=True); os.kill(os.getpid(), 9)",
            "was killed by SIGKILL",
            "last words",
        ),
        (
            "maint internal-error planted",
            "hit an internal error",
            "internal-error: planted",
        ),
        (
            r"echo warning: amd-dbgapi: could not attach to process\n",
            "cannot debug the GPU",
            "amd-dbgapi",
        ),
    ];
    for (command, how, words) in deaths {
        let lab = Lab::new();
        lab.write("command", command);
        let text = lab.run("--tests given-command z-pass -j1 --default-timeout 1000", 1);
        assert_contains(&text, &format!("(the debugger {how})"));
        assert_contains(text.split_once("got:").unwrap().1, words);
        assert_contains(&lab.sum(), "PASS: gdb.rocm/z-pass.exp");
    }
}

fn a_failure_says_where_what_and_what_came() {
    let lab = Lab::new();
    lab.write("command", "echo no");
    let text = lab.run("--tests given-command", 1);
    let line = include_str!("fixtures.rs")
        .lines()
        .position(|line| line.contains("it prints yes"))
        .unwrap()
        + 1;
    assert_contains(
        &text,
        &format!(
            "at:       tests/trials/fixtures.rs:{line}\n    command:  echo no\n    expected: a match for /yes/\n    got:      no\n"
        ),
    );
    assert_contains(&text, " --filter given-command --target sim");
    assert_contains(
        &lab.sum(),
        "PASS: gdb.rocm/given-command.exp: the case goes on",
    );
}

fn long_output_is_kept_and_endless_output_is_refused() {
    let lab = Lab::new();
    lab.write("mebibytes", "65");
    lab.run("--tests flood --timeout-factor 10", 0);
    lab.write("mebibytes", "1000000");
    let text = lab.run("--tests flood --timeout-factor 10", 1);
    assert_contains(&text, "expected: at most 128 MiB in a program's output");
    assert_contains(&text, "expected: at most 128 MiB in one reply");
}

fn the_users_settings_change_nothing() {
    let lab = Lab::new();
    lab.run("--tests parked --update", 0);
    lab.write(
        "home/.gdbinit",
        "set print frame-info short-location\nquit\n",
    );
    lab.write("home/.config/gdb/gdbearlyinit", "set style enabled on\n");
    lab.write("home/.inputrc", "\"i\": \"x\"\n");
    let mut command = lab.command("--tests parked conversation");
    command
        .env("HOME", lab.path("home"))
        .env("INPUTRC", lab.path("home/.inputrc"))
        .env("PYTHONHOME", "/nowhere")
        .env("SHELL", "/bin/false");
    command.envs([
        ("TERM", "xterm"),
        ("LC_ALL", "de_DE.UTF-8"),
        ("COLUMNS", "20"),
        ("LINES", "3"),
        ("DEBUGINFOD_URLS", "file:///nowhere"),
    ]);
    expect_exit(command, 0);
}

fn a_case_can_be_replayed_by_hand() {
    let lab = Lab::new();
    lab.write("command", r"echo yes, again\n");
    lab.run("--tests given-command", 0);
    let mut replay = std::process::Command::new("sh");
    replay
        .args(["-c", "sh gdb.cmd < gdb.in"])
        .current_dir(lab.path("out/outputs/given-command"));
    let text = expect_exit(replay, 0);
    assert_contains(&text, "Temporary breakpoint 1, ready ()");
    assert_contains(&text, "yes, again");
}
