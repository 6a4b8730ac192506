//! The commands of `rocgdb-tests`, on its own cases.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{
    CHECKOUT, assert_contains, assert_lacks, assert_matches, expect_exit, read, rocgdb_tests, with,
};

fn in_checkout(arguments: &str) -> Command {
    with(rocgdb_tests(CHECKOUT.as_ref()), arguments)
}

#[test]
fn the_embedded_suite_runs_in_an_empty_folder() {
    let dir = tempfile::tempdir().unwrap();
    let text = expect_exit(
        with(
            rocgdb_tests(dir.path()),
            "--filter gdb.rocm/lane-info.exp --wave-size 32 --sanity-check --out o",
        ),
        0,
    );
    assert_matches(&text, r"\ATarget sim \(x86-64, wave size 32;");
    assert_contains(
        &read(dir.path().join("o/gdb.sum")),
        "PASS: gdb.rocm/lane-info.exp: full wave: snapshot: full wave\n",
    );
    assert_contains(
        &expect_exit(with(rocgdb_tests(dir.path()), "--update"), 2),
        "--update needs a checkout",
    );
}

#[test]
fn a_green_run_prints_no_expectations() {
    let dir = tempfile::tempdir().unwrap();
    let arguments = "--tests simple-outside-debugger --output-expectations -";
    let text = expect_exit(with(rocgdb_tests(dir.path()), arguments), 0);
    assert_lacks(&text, "[[expect]]");
    assert_lacks(&text, "\n\n\n");
}

#[test]
fn every_file_of_the_suite_is_in_use() {
    let names = |folder: &str| {
        std::fs::read_dir(Path::new(CHECKOUT).join(folder))
            .unwrap()
            .map(|file| file.unwrap().file_name().into_string().unwrap())
    };
    let listed = expect_exit(in_checkout("list"), 0);
    let cases: Vec<&str> = listed
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    let modules: String = names("cases")
        .map(|name| read(format!("{CHECKOUT}/cases/{name}")))
        .collect();
    let list = read(format!("{CHECKOUT}/cases/mod.rs"));
    for module in
        names("cases").filter(|name| !["mod.rs", "cargo_test.rs"].contains(&name.as_str()))
    {
        let module = module.trim_end_matches(".rs");
        let is_declared = modules.contains(&format!("mod {module};"));
        let is_listed = list.split([' ', ',']).any(|word| word == module);
        assert!(is_declared || is_listed, "nothing names cases/{module}.rs");
    }
    for program in names("programs").filter(|name| name.ends_with(".cpp")) {
        assert!(
            cases.contains(&program.trim_end_matches(".cpp")) || modules.contains(&program),
            "no case builds {program}"
        );
    }
    names("snapshots").for_each(|folder| {
        assert!(
            cases.contains(&folder.as_str()),
            "no case is called {folder}"
        )
    });
    let table = read(format!("{CHECKOUT}/docs/cases.md"));
    cases
        .iter()
        .for_each(|case| assert_contains(&table, &format!("| `{case}` |")));
}

#[test]
fn completions_and_bad_values() {
    assert_contains(
        &expect_exit(in_checkout("completions bash"), 0),
        "--timeout-factor",
    );
    for bad in [
        "--wave-size 48",
        "-j 0",
        "--shard 3/2",
        "--timeout-factor nan",
        "--target hip",
        "--suite docs",
    ] {
        assert_contains(&expect_exit(in_checkout(bad), 2), "error: ");
    }
}

#[test]
fn normalize_reads_standard_input() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("raw");
    let plain = "[New Thread 0x7f (LWP 3)]\r\n$12 = 0xbadf00d\r\n";
    let marked = format!("\u{feff}{plain}");
    let utf_16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    let saved: [Vec<u8>; 4] = [
        plain.into(),
        marked.as_str().into(),
        utf_16(u16::to_le_bytes),
        utf_16(u16::to_be_bytes),
    ];
    for bytes in saved {
        std::fs::write(&path, bytes).unwrap();
        let input = std::fs::File::open(&path).unwrap();
        let text = expect_exit(in_checkout("normalize").stdin(input), 0);
        assert_eq!(text, "$<n> = 0xbadf00d\n");
    }
}

#[test]
fn hang_names_the_missing_process_and_leaves_all_running() {
    let built = expect_exit(in_checkout("build --filter barrier-deadlock -j1"), 0);
    let executable = built
        .lines()
        .find_map(|line| line.split_once(" barrier-deadlock: "))
        .unwrap()
        .1;
    let mut job = Command::new(executable)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(job.stdout.take().unwrap()).lines().take(3);
    let pids: Vec<String> = lines
        .map(|line| line.unwrap().rsplit(' ').next().unwrap().into())
        .collect();
    // They are attached to and signalled below, so none may mean a group or init.
    assert!(pids.iter().all(|pid| pid.parse::<u32>().unwrap() > 1));

    let looks = [(); 2].map(|()| {
        in_checkout(&format!("hang {}", pids.join(" ")))
            .output()
            .unwrap()
    });
    let states: Vec<String> = pids
        .iter()
        .map(|pid| read(format!("/proc/{pid}/status")))
        .collect();
    expect_exit(
        Command::new("sh").args(["-c", &format!("kill {}", pids.join(" "))]),
        0,
    );
    job.wait().unwrap();
    for look in looks {
        let report = r"(?s)\ATarget sim.*1 wave in wait_until_set\n  process (\d+):[^\n]*\n  #0 [^\n]*\n  #1 collect_results .*Missing from barrier_all_wg: process (\d+)\n\z";
        let text = String::from_utf8(look.stdout).unwrap();
        let found = regex::Regex::new(report)
            .unwrap()
            .captures(&text)
            .unwrap_or_else(|| panic!("{text}"));
        assert_eq!((&found[1], look.status.code()), (&found[2], Some(0)));
    }
    states
        .iter()
        .for_each(|status| assert_matches(status, r"(?s)State:\t[SR].*TracerPid:\t0\n"));
    assert_contains(
        &expect_exit(in_checkout(&format!("hang {}", pids[0])), 2),
        "there is no process",
    );
}
