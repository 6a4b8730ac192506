//! Expectation files, from the command line to the reports.

use crate::lab::Lab;
use crate::support::{assert_contains, assert_lacks};

crate::tests![
    the_suites_file_and_named_ones_count,
    a_skipped_case_is_not_run,
    a_skipped_variant_is_not_run,
    a_crash_is_excused_only_on_request,
    a_known_wrong_text_is_no_baseline,
    entries_that_name_nothing_are_reported,
    written_entries_excuse_their_run,
    shards_with_other_expectations_do_not_merge,
    an_ignore_list_may_hold_comments,
];

fn entry(case: &str, keys: &str) -> String {
    format!("[[expect]]\ncase = '{case}'\nreason = 'it is known'\n{keys}\n")
}

fn the_suites_file_and_named_ones_count() {
    let lab = Lab::new();
    let on_sim = "result = 'xfail'\nwhen = { target = 'sim', debugger = '>=7' }";
    let saved_on_windows = format!("\u{feff}{}", entry("a-*", on_sim)).replace('\n', "\r\n");
    lab.write("expectations.toml", &saved_on_windows);
    lab.write(
        "more.toml",
        &entry("flaky", "result = 'kfail'\ncheck = '* first run'"),
    );
    lab.write("fail", "");
    let run = "--tests a-pass flaky c-pass --expectations more.toml";
    lab.run(run, 0);
    let sum = lab.sum();
    assert_contains(
        &sum,
        "XFAIL: gdb.rocm/a-pass.exp: there is no file `fail` (PRMS it is known)",
    );
    assert_contains(&sum, "KFAIL: gdb.rocm/flaky.exp: this is not the first run");
    assert_contains(
        &lab.run(&format!("{run} --no-xfail"), 1),
        "Checks: 2 PASS, 1 FAIL",
    );

    std::fs::remove_file(lab.path("fail")).unwrap();
    let text = lab.run("--tests a-pass", 1);
    assert_contains(&text, "XPASS: the whole case");
    assert_contains(&text, "expectations.toml:1");

    lab.write("more.toml", &entry("flaky", "result = 'fail'"));
    assert_contains(&lab.run(run, 2), "more.toml:4: unknown variant `fail`");
    lab.write(
        "more.toml",
        &entry("flaky", "result = 'skip'\nwhen.target = 'ROCm'"),
    );
    assert_contains(&lab.run(run, 2), r#"more.toml:1: no target matches "ROCm""#);
}

fn a_skipped_case_is_not_run() {
    let lab = Lab::new();
    lab.write("expectations.toml", &entry("flaky", "result = 'skip'"));
    assert_contains(&lab.run("--tests flaky", 2), "it is known");
    assert_contains(&lab.sum(), "UNTESTED: gdb.rocm/flaky.exp: skipped");
    lab.run("--tests flaky a-pass", 0);
    assert!(!lab.path("runs").exists());
    lab.run("--tests flaky --no-xfail", 1);
    assert!(lab.path("runs").exists());

    lab.write(
        "expectations.toml",
        &entry("a-pass", "result = 'skip'\ncheck = '*'"),
    );
    assert_contains(&lab.run("--tests a-pass", 2), "Checks: 1 UNTESTED");
}

fn a_skipped_variant_is_not_run() {
    let lab = Lab::new();
    lab.write("text-1", "text");
    lab.write("text-2", "text");
    let skip = entry("spread-texts", "result = 'skip'\ncheck = '2: *'");
    lab.write("expectations.toml", &skip);
    lab.run("--tests spread-texts --update", 0);
    assert_contains(
        &lab.sum(),
        "UNTESTED: gdb.rocm/spread-texts.exp: 2: skipped",
    );
    assert_lacks(&lab.sum(), "2: snapshot");
}

fn a_crash_is_excused_only_on_request() {
    let lab = Lab::new();
    lab.write("command", "python import os; os.abort()");
    let run = "--tests given-command a-pass";
    lab.write("expectations.toml", &entry("given-*", "result = 'kfail'"));
    assert_contains(&lab.run(run, 1), "the debugger crashed with SIGABRT");
    let covering = "result = 'kfail'\ncovers = ['crash']";
    lab.write("expectations.toml", &entry("given-*", covering));
    // The case might have used it, had it got further.
    lab.write("text-one", "text");
    lab.run("--tests snap-a --update", 0);
    let baseline = lab.read("snapshots/snap-a/one.snap");
    lab.write("snapshots/given-command/later.snap", &baseline);
    let text = lab.run(run, 0);
    assert_contains(&text, "1 KFAIL");
    assert_lacks(&text, "unreferenced");
}

fn a_known_wrong_text_is_no_baseline() {
    let lab = Lab::new();
    lab.write("text-one", "right");
    lab.run("--tests snap-a --update", 0);
    lab.write("text-one", "wrong");
    let keys = "result = 'kfail'\ncheck = 'snapshot: one'";
    lab.write("expectations.toml", &entry("snap-a", keys));
    assert_contains(&lab.run("--tests snap-a a-pass --update", 0), "1 KFAIL");
    lab.write("text-one", "right");
    assert_contains(&lab.run("--tests snap-a", 1), "KPASS: snapshot: one");
}

fn entries_that_name_nothing_are_reported() {
    let lab = Lab::new();
    let entries = [
        entry("a-pas", "result = 'xfail'"),
        entry("a-pass", "result = 'xfail'\ncheck = 'no such check'"),
        entry("gdb.rocm/flaky.exp", "result = 'xfail'"),
        entry("z-pass", "result = 'xfail'\ncheck = 'it is not selected'"),
        entry(
            "a-pass",
            "result = 'kfail'\ncheck = 'rare'\ncovers = ['crash']\nmay_pass = true",
        ),
        entry(
            "a-pass",
            "result = 'xfail'\ncheck = 'elsewhere'\nwhen.target = 'rocm'",
        ),
    ];
    lab.write("expectations.toml", &entries.concat());
    let text = lab.run("--tests a-pass flaky", 1);
    assert_contains(&text, r#"expectations.toml:1: no case matches "a-pas""#);
    assert_contains(
        &text,
        r#"expectations.toml:5: no check of a-pass matched "no such check""#,
    );
    assert_contains(&text, r#"means DejaGnu's file; the case is "flaky""#);
    assert_lacks(&text, "it is not selected");
    assert_lacks(&text, "elsewhere");
    assert_lacks(&text, "\"rare\"");

    let entries = [
        entry("gdb.rocm/a-pass.exp", "result = 'skip'"),
        entry("gdb.rocm/a-pas.exp", "result = 'skip'"),
        entry("a-pas.exp", "result = 'skip'"),
        entry("gdb.rocm/z-pass.exp@*", "result = 'skip'"),
        entry("gdb.base/break.exp", "result = 'skip'"),
    ];
    lab.write("expectations.toml", &entries.concat());
    let text = lab.run("--tests a-pass", 0);
    assert_lacks(&text, "gdb.rocm/a-pas");
    assert_contains(&text, r#"no case matches "a-pas.exp""#);
    assert_lacks(&text, "z-pass");
    assert_lacks(&text, "break.exp");
}

fn written_entries_excuse_their_run() {
    let lab = Lab::new();
    lab.write("fail", "");
    lab.write("command", r#"python import os; x = {"[*]": os.abort()}"#);
    lab.write("programs/broken.cpp", "int main() { undeclared(); }");
    let run = "--tests a-pass c-pass broken-build dies given-command no-check stuck";
    lab.run(&format!("{run} --output-expectations new.toml"), 1);
    let excused = format!("{run} --expectations new.toml");
    assert_lacks(&lab.run(&excused, 0), "warning");

    let written = lab.read("new.toml");
    let text = lab.run(&format!("{excused} --output-expectations ./new.toml"), 2);
    assert_contains(&text, "would replace");
    assert_eq!(lab.read("new.toml"), written);

    let text = lab.run("--tests flaky --repeat 2 -j1 --output-expectations -", 1);
    assert_contains(
        &text,
        "check = \"this is not the first run\"\nresult = \"skip\"",
    );
}

fn shards_with_other_expectations_do_not_merge() {
    let lab = Lab::new();
    let known = entry("flaky", "result = 'xfail'");
    lab.write("here.toml", &known);
    lab.write("there.toml", &format!("# The same entry.\n{known}"));
    lab.write("other.toml", &known.replace("xfail", "skip"));
    for (shard, name) in [(1, "here"), (2, "there"), (2, "other")] {
        let flags = format!("--shard {shard}/2 --expectations {name}.toml");
        lab.run(&format!("--tests a-pass z-pass {flags}"), 0);
        std::fs::rename(lab.path("out"), lab.path(name)).unwrap();
    }
    lab.run("merge here there", 0);
    assert_contains(&lab.run("merge here other", 2), "different expectations");
}

fn an_ignore_list_may_hold_comments() {
    let lab = Lab::new();
    let run = "--tests a-pass no-check --ignore-list-file list.json";
    let list = r#"{"_comment": "Generic", "notes": {"GCC": 1}, "Generic": ["no-check"]}"#;
    lab.write("list.json", list);
    assert_contains(&lab.run(run, 0), "1 failed but ignored");
    lab.write("list.json", r#"{"Genreic": ["no-check"]}"#);
    assert_contains(&lab.run(run, 2), r#"not "Genreic""#);
}
