//! From a red run to its causes, and old failures beside new ones.

use crate::lab::Lab;
use crate::support::{
    assert_contains, assert_lacks, assert_matches, expect_exit, files_in, optional, report_skip,
};

crate::tests![
    a_crash_is_shown_once_in_every_view,
    only_new_failures_fail_a_run_with_a_baseline,
    outside_text_is_no_command_to_github,
    history_dates_a_failure,
    frames_are_named_without_debug_information,
    one_core_is_kept_for_each_cause,
];

/// Three cases in which the debugger crashes as it starts.
const CRASHING: &str = "--tests prompt conversation given-command --gdb ./crasher";

fn write_crasher(lab: &Lab) {
    let crash = "python import os; os.kill(os.getpid(), 11)";
    lab.write_debugger("crasher", &format!(r#"exec gdb -ex '{crash}' "$@""#));
}

fn a_crash_is_shown_once_in_every_view() {
    let lab = Lab::new();
    lab.run("--tests prompt conversation --out before", 0);
    write_crasher(&lab);
    let console = lab.run(
        &format!("{CRASHING} --max-failed-retries 1 --keep-going"),
        1,
    );
    assert_eq!(console.matches("Fatal signal").count(), 1, "{console}");
    assert_matches(
        &console,
        r"1 cause:\n  the debugger crashed with SIGSEGV.* \(3 tests\)\n +conversation, given-command, prompt\n",
    );
    let causes = &lab.results()["causes"];
    let cases = serde_json::json!(["conversation", "given-command", "prompt"]);
    assert_eq!((&causes[0]["cases"], &causes[1]), (&cases, &().into()));
    let summary = causes[0]["summary"].as_str().unwrap();
    assert_contains(
        &lab.read("out/report.html"),
        &format!("{summary} (3 tests)"),
    );

    let compared = lab.run("compare before out --only-common", 1);
    assert_contains(&compared, &format!("New failures (2):\n  {summary}:\n"));
    assert_matches(
        &compared,
        r"-> FAIL: prompt: .* lines after it\)\n\n2 regressions, from 1 cause.",
    );
}

fn frames_are_named_without_debug_information() {
    // Debian's gdb is stripped. This build has a symbol table, and still prints `???`.
    let tools = std::env::var("GDBCASES_TOOLS").ok();
    let gdb = tools.map(|tools| format!("{tools}/gdb18/bin/gdb"));
    let Some(gdb) = optional(gdb, "GDBCASES_TOOLS is not set") else {
        return;
    };
    let lab = Lab::new();
    let crash = "shell kill -SEGV $PPID";
    let body = format!(
        r#"case " $* " in *" -batch "*) exec {gdb} "$@";; esac
        exec {gdb} -ex '{crash}' "$@""#
    );
    crate::support::write_script(lab.path("crasher"), &body);
    assert_matches(
        &lab.run("--tests prompt --gdb ./crasher", 1),
        r"(?s)crashed with SIGSEGV in run_under_shell.* #\d shell_command\n",
    );
}

fn one_core_is_kept_for_each_cause() {
    let lab = Lab::new();
    write_crasher(&lab);
    let console = lab.run(
        &format!("{CRASHING} --tests core-1 --max-failed-retries 1"),
        1,
    );
    if lab.sum().contains("UNSUPPORTED") {
        return report_skip("cores do not land in the working folder here");
    }
    let mut cores = files_in(lab.path("out/outputs"));
    cores.retain(|path| path.metadata().unwrap().len() > 1 << 20);
    let results = lab.results();
    let kept = results["causes"][0]["core"].as_str().unwrap();
    assert_eq!(cores, [lab.path("out").join(kept)]);
    assert_contains(&console, &format!("core: out/{kept} "));
    assert_lacks(&lab.sum(), "dumps no core");
}

fn only_new_failures_fail_a_run_with_a_baseline() {
    let lab = Lab::new();
    lab.write("fail", "");
    lab.run("--tests a-pass bad-names --out last-night", 1);
    for baseline in ["last-night", "last-night/gdb.sum"] {
        let console = lab.run(
            &format!("--tests a-pass bad-names --baseline {baseline}"),
            0,
        );
        assert_contains(&console, "1 failed (0 new, 1 old)");
        assert_lacks(&lab.read("out/junit.xml"), "<failure");
        assert_contains(&lab.sum(), "FAIL: gdb.rocm/a-pass.exp");
    }
    // The baseline may be the output folder itself.
    let console = lab.run("--tests a-pass z-pass --baseline out", 1);
    assert_matches(
        &console,
        r"\(1 test, old\)\n +a-pass\n.*\(1 test, new\)\n +z-pass\n",
    );
    assert_eq!(lab.results()["causes"][0]["new_in"][0], "z-pass");
    assert_contains(
        &lab.run("--tests a-pass --baseline nowhere", 2),
        "--baseline: ",
    );
}

fn outside_text_is_no_command_to_github() {
    let lab = Lab::new();
    lab.write("text-one", "x\n::stop-commands::x\n##[error]y");
    lab.write("programs/broken.cpp", "#error a\\\n::add-mask::b ##[group]");
    lab.write("summary.md", "earlier\n");
    let mut command = lab.command("--tests snap-a broken-build");
    command.env("GITHUB_ACTIONS", "true");
    command.env("GITHUB_STEP_SUMMARY", lab.path("summary.md"));
    let console = expect_exit(command, 1);
    let (commands, text): (Vec<_>, Vec<_>) = console
        .lines()
        .partition(|line| line.trim_start().starts_with("::"));
    assert_eq!(commands.len(), 2, "{console}");
    assert!(
        commands
            .iter()
            .all(|line| line.starts_with("::error title="))
    );
    assert_lacks(&text.concat(), "##[");
    assert_matches(
        &lab.read("summary.md"),
        r"(?s)^earlier\n.*2 failed.*build error.*snap-a",
    );
}

fn history_dates_a_failure() {
    let lab = Lab::new();
    for (night, verdict) in [(9, "PASS"), (10, "FAIL"), (11, "FAIL")] {
        let summary = format!(
            "Test run by ci on Mon Mar {night:2} 01:00:00 2026\n\
             PASS: gdb.x/steady.exp: a\n{verdict}: gdb.x/broke.exp: a\n"
        );
        lab.write(&format!("n{night}/gdb.sum"), &summary);
    }
    assert_matches(
        &lab.run("history n10 n11 n9", 0),
        r"^gdb.x/broke.exp +failing since n10 \(2 nights\)\n1 of 2 tests not steady in 3 nights",
    );
}
