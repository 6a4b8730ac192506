//! `--replay`: today's cases against a recording, with no debugger, compiler or GPU.

use std::io::Read;
use std::path::Path;
use std::process::Command;

use crate::support::{
    CHECKOUT, assert_contains, assert_lacks, assert_matches, copy_from_checkout, expect_exit, pack,
    read, rocgdb_tests, with, write, write_script,
};

/// Between them they use MI, a second process, questions, Ctrl-C and a silence.
const CASES: &str = "--tests simple mi-attach device-attach device-interrupt";

/// A copy of the suite in which `cases` have run, with their output in `live`.
fn recorded(cases: &str) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    copy_from_checkout(&["programs", "snapshots"], dir.path());
    expect_exit(
        with(
            rocgdb_tests(dir.path()),
            &format!("--suite . --out live {cases}"),
        ),
        0,
    );
    dir
}

/// On a machine that has no tool at all.
fn replay(dir: &Path, arguments: &str) -> Command {
    let mut command = with(
        rocgdb_tests(dir),
        &format!("--suite . --out out {arguments}"),
    );
    command.env("PATH", "/nowhere");
    command
}

fn results_in(summary: &str) -> Vec<&str> {
    summary
        .lines()
        .filter(|line| line.contains(": gdb.rocm/"))
        .collect()
}

fn unpack(recording: &Path) -> String {
    let mut text = String::new();
    let file = std::fs::File::open(recording).unwrap();
    flate2::read::GzDecoder::new(file)
        .read_to_string(&mut text)
        .unwrap();
    text
}

fn without_lines(text: &str, part: &str) -> String {
    let lines = text.split_inclusive('\n');
    lines.filter(|line| !line.contains(part)).collect()
}

/// Replays `recording`, which must give the exit status `code` and the results of the run in `live`.
#[track_caller]
fn assert_replays_as_it_ran(dir: &Path, recording: &str, code: i32) {
    expect_exit(replay(dir, &format!("--replay {recording}")), code);
    assert_eq!(
        results_in(&read(dir.join("out/gdb.sum"))),
        results_in(&read(dir.join("live/gdb.sum")))
    );
}

/// A run of `cases` whose debuggers load `extra.py`.
fn live_with(dir: &Path, cases: &str) -> Command {
    let wrapper = format!(
        "case \"$*\" in *-batch*) exec gdb \"$@\";; esac\nexec gdb -x {}/extra.py \"$@\"",
        dir.display()
    );
    write_script(dir.join("gdb"), &wrapper);
    let flags = format!("--suite . --out live --gdb ./gdb --tests {cases}");
    with(rocgdb_tests(dir), &flags)
}

#[test]
fn the_whole_suite_replays_as_it_ran() {
    let dir = recorded("");
    assert_replays_as_it_ran(dir.path(), "live", 0);
}

#[test]
fn a_red_run_replays_as_it_ran() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    copy_from_checkout(&["programs", "snapshots"], dir);
    for (event, deed) in [
        ("breakpoint_created", "os._exit(3)"),
        ("stop", "os.abort()"),
    ] {
        let script = format!("import gdb, os\ngdb.events.{event}.connect(lambda _: {deed})");
        write(dir.join("extra.py"), &script);
        expect_exit(
            live_with(dir, "simple multi-gpu-peer watchpoint-basic --keep-going"),
            1,
        );
        assert_replays_as_it_ran(dir, "live", 1);
    }
}

#[test]
fn the_drivers_own_commands_may_come_and_go() {
    let dir = recorded("--tests device-attach");
    let recording = unpack(&dir.path().join("live/recording.jsonl.gz"));
    let question = r#"\{"housekeeping":\[\d+,"info inferiors\\n"\]\}\n"#;
    let exchange = regex::Regex::new(&format!(r#"{question}\{{"said":.*\n"#)).unwrap();
    assert!(exchange.is_match(&recording));
    let other = recording.replace("info inferiors", "info threads");
    for changed in [&*exchange.replace_all(&recording, ""), &other] {
        pack(changed, &dir.path().join("changed.gz"));
        assert_replays_as_it_ran(dir.path(), "changed.gz", 0);
    }
}

#[test]
fn the_replay_of_a_run_that_ended_early_is_not_green() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    copy_from_checkout(&["programs", "snapshots"], dir);
    let bug = "[[expect]]\ncase = '*'\nresult = 'xfail'\nreason = 'no check fails'";
    write(dir.join("expectations.toml"), bug);
    let live = "--suite . --out live --tests simple static-global -j 1 --max-failures 1";
    expect_exit(with(rocgdb_tests(dir), live), 1);
    let text = expect_exit(replay(dir, "--replay live --no-xfail"), 1);
    assert_contains(&text, "1 passed");
    assert_contains(&text, "the recorded run ended before it had run this case");
}

#[test]
fn a_recording_holds_no_name_of_the_machine_whoever_printed_it() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    copy_from_checkout(&["programs", "snapshots"], dir);
    let home = dir.join("zoë's home");
    std::fs::create_dir(&home).unwrap();
    let script = r#"import os; os.system('echo "<$HOME> <$USER> <$(uname -n)>"')"#;
    write(dir.join("extra.py"), script);
    let mut live = live_with(dir, "simple");
    live.env("HOME", &home).env("USER", "zoe-k");
    expect_exit(live, 0);
    let recording = unpack(&dir.join("live/recording.jsonl.gz"));
    assert_contains(&recording, "</home/user> <user> <");
    assert_lacks(&recording, "zo");
    assert_replays_as_it_ran(dir, "live", 0);
}

/// The cases that have changed since then leave the recording, and none may fail in another way.
#[test]
fn recordings_of_format_1_still_replay() {
    for (target, unchanged) in [("cuda", "static-global"), ("rocm", "precise-memory-exec")] {
        let dir = tempfile::tempdir().unwrap();
        copy_from_checkout(&["programs", "snapshots", "expectations.toml"], dir.path());
        let file = format!("{CHECKOUT}/tests/fixtures/recordings-1/{target}.jsonl.gz");
        replay(dir.path(), "--replay").arg(&file).output().unwrap();
        let results = crate::support::results(&dir.path().join("out"));
        for case in results["cases"].as_array().unwrap() {
            let checks = case["attempts"][0]["checks"].as_array().unwrap();
            for check in checks.iter().filter(|check| check["verdict"] != "PASS") {
                assert_ne!(check["verdict"], "FAIL", "{}: {check}", case["name"]);
                assert_lacks(&check.to_string(), "the question Need");
            }
            if case["name"] == unchanged {
                assert_eq!(case["status"], "passed", "{case}");
            }
        }
    }
}

/// Real debuggers on real machines. `.ci/record` makes these again when a case's commands change.
#[test]
fn every_case_that_ran_in_a_kept_recording_still_passes() {
    let recordings = std::fs::read_dir(Path::new(CHECKOUT).join("tests/recordings")).unwrap();
    let recordings: Vec<_> = recordings.map(|file| file.unwrap().path()).collect();
    for (file, architecture) in [("cuda.jsonl.gz", "sm_90"), ("rocm.jsonl.gz", "gfx942")] {
        let recording = recordings.iter().find(|path| path.ends_with(file));
        assert_contains(&unpack(recording.unwrap()), architecture);
    }
    for recording in recordings {
        let dir = tempfile::tempdir().unwrap();
        copy_from_checkout(&["programs", "snapshots", "expectations.toml"], dir.path());
        expect_exit(replay(dir.path(), "--replay").arg(&recording), 0);

        let results = crate::support::results(&dir.path().join("out"));
        let text = unpack(&recording);
        let cases = text.split("\n{\"case\":\"").skip(1);
        let ran: Vec<&str> = cases
            .filter(|entries| entries.contains("\n{\"started\":"))
            .collect();
        assert!(!ran.is_empty());
        for entries in ran {
            let name = entries.split('"').next().unwrap();
            let mut all = results["cases"].as_array().unwrap().iter();
            let case = all
                .find(|case| case["name"] == name)
                .unwrap_or_else(|| panic!("{name} is gone"));
            // It learns from its debugger that upstream GDB lacks the setting that it tests.
            let skips_itself = name == "lds-exception" && recording.ends_with("rocm.jsonl.gz");
            assert_eq!(
                case["status"],
                if skips_itself {
                    "unsupported"
                } else {
                    "passed"
                },
                "{name} in {}",
                recording.display()
            );
        }
    }
}

#[test]
fn a_replay_gives_the_same_results_and_says_what_it_is() {
    let dir = recorded(CASES);
    let text = expect_exit(replay(dir.path(), "--replay live"), 0);
    assert_contains(&text, "4 cases on sim, replayed, in ");
    assert_matches(
        &text,
        r"warning: the recording lacks \d+ cases: [\w-]+(, [\w-]+){4} and \d+ more\n",
    );
    assert_eq!(
        results_in(&read(dir.path().join("out/gdb.sum"))),
        results_in(&read(dir.path().join("live/gdb.sum")))
    );
    for report in [
        "gdb.sum",
        "gdb.log",
        "junit.xml",
        "report.html",
        "results.json",
    ] {
        assert_contains(
            &read(dir.path().join("out").join(report)),
            "recording.jsonl.gz, recorded on ",
        );
        assert_matches(
            &read(dir.path().join("live").join(report)),
            "(?s)host.*CPU simulator.*compiler.*suite",
        );
    }

    let recording = unpack(&dir.path().join("live/recording.jsonl.gz"));
    assert_lacks(&recording, dir.path().to_str().unwrap());
    assert_lacks(&recording, crate::support::shared_cache().to_str().unwrap());
    assert_contains(
        &expect_exit(replay(dir.path(), "--replay live --tests names"), 2),
        "lacks 1 case: names\n",
    );
    assert_contains(
        &expect_exit(replay(dir.path(), "--replay out"), 2),
        "pass another --out",
    );

    for flag in ["--wave-size 32", "--emulate gfx942", "--optimization -O1"] {
        let text = expect_exit(replay(dir.path(), &format!("--replay live {flag}")), 2);
        let (name, _) = flag.split_once(' ').unwrap();
        assert_contains(&text, &format!("leave out {name} or --replay"));
    }
    assert_contains(
        &expect_exit(replay(dir.path(), "--replay live --target rocm"), 2),
        "recorded on sim, not on rocm",
    );
    for shard in [1, 2] {
        let flags = format!("--replay live --target sim --shard {shard}/2 --out s{shard}");
        assert_contains(&expect_exit(replay(dir.path(), &flags), 0), "2 cases on ");
    }
    assert_contains(
        &expect_exit(with(rocgdb_tests(dir.path()), "merge s1 s2 --out all"), 0),
        "4 cases on sim, replayed",
    );
}

#[test]
fn todays_checks_and_snapshots_judge_the_recording() {
    let dir = recorded("--tests simple");
    let recording = unpack(&dir.path().join("live/recording.jsonl.gz"));
    pack(
        recording.replace("a=19", "a=91"),
        &dir.path().join("other.gz"),
    );
    let text = expect_exit(replay(dir.path(), "--replay other.gz --tests simple"), 1);
    assert_matches(&text, r"(?s)FAIL: snapshot: .*\+.*a=91");

    pack(
        recording.replace(r#"{"exited":[0,0]}"#, r#"{"killed":[0,"SIGSEGV"]}"#),
        &dir.path().join("other.gz"),
    );
    let text = expect_exit(replay(dir.path(), "--replay other.gz --tests simple"), 1);
    assert_contains(
        &text,
        "the debugger quits (the debugger was killed by SIGSEGV)",
    );
    assert_contains(
        &expect_exit(replay(dir.path(), "--failed"), 2),
        "holds a replay, which --failed cannot join with a live run",
    );
}

#[test]
fn a_case_with_another_program_or_command_stops_there() {
    let dir = recorded("--tests simple-check");
    let program = dir.path().join("programs/simple-check.cpp");
    write(&program, &format!("\n{}", read(&program)));
    let text = expect_exit(replay(dir.path(), "--replay live --tests simple-check"), 1);
    assert_matches(&text, r"now: +simple-check.cpp.* as it is today");

    let recording = unpack(&dir.path().join("live/recording.jsonl.gz"));
    pack(
        without_lines(&recording, r#"{"sources":"#),
        &dir.path().join("old.gz"),
    );
    let text = expect_exit(
        replay(dir.path(), "--replay old.gz --tests simple-check"),
        1,
    );
    assert_matches(
        &text,
        r"now: +t?break simple-check.cpp:\d+.*\n +recorded: t?break simple-check.cpp:\d+",
    );
    let summary = read(dir.path().join("out/gdb.sum"));
    assert_eq!(summary.matches("\nUNRESOLVED: ").count(), 1, "{summary}");
    assert_lacks(&summary, "\nFAIL: ");

    write(&program, "does not compile");
    let live = "--suite . --out out --tests simple-check";
    expect_exit(with(rocgdb_tests(dir.path()), live), 1);
    assert_contains(
        &expect_exit(replay(dir.path(), "--replay live --failed"), 2),
        "holds a live run, which --failed cannot join with a replay",
    );
}

#[test]
fn a_mistyped_check_is_reported_beside_an_unsupported_one() {
    let dir = recorded("--tests simple");
    let entry = "[[expect]]\ncase = 'simple'\ncheck = 'backtrac'\nresult = 'xfail'\nreason = 'r'";
    write(dir.path().join("expectations.toml"), entry);
    let text = expect_exit(replay(dir.path(), "--replay live"), 0);
    assert_contains(&text, "1 UNSUPPORTED");
    assert_contains(&text, r#"no check of simple matched "backtrac"; if it is"#);
}

#[test]
fn a_damaged_recording_is_refused() {
    let dir = recorded("--tests simple-outside-debugger");
    let original = dir.path().join("live/recording.jsonl.gz");
    let damaged = dir.path().join("damaged");
    let refusal = || expect_exit(replay(dir.path(), "--replay damaged"), 2);
    let bytes = std::fs::read(&original).unwrap();
    for length in [0, bytes.len() / 2, bytes.len() - 3] {
        std::fs::write(&damaged, &bytes[..length]).unwrap();
        assert_contains(&refusal(), "damaged is damaged, or is no recording");
    }
    let text = unpack(&original);
    pack(text.replace("\"started\":{", "\"begun\":{"), &damaged);
    assert_matches(&refusal(), r"line \d+: unknown variant `begun`");
    pack(text.replace("\"format\":2", "\"format\":3"), &damaged);
    assert_contains(&refusal(), "has format 3, and this release reads up to 2");
    pack(
        text.replace("\"name\":\"sim\"", "\"name\":\"tpu\""),
        &damaged,
    );
    assert_contains(&refusal(), "recorded on tpu");
}
