//! The commands of `rocgdb-tests`, on its own cases.

mod support;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use support::{
    CHECKOUT, assert_contains, assert_matches, copy_from_checkout, expect_exit, on_terminal, read,
    rocgdb_tests, with, write,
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
    for module in
        names("cases").filter(|name| !["mod.rs", "cargo_test.rs"].contains(&name.as_str()))
    {
        assert_contains(
            &modules,
            &format!("mod {};", module.trim_end_matches(".rs")),
        );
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
fn help_and_completions() {
    assert_contains(
        &expect_exit(in_checkout("--help"), 0),
        "rocgdb-tests --filter lane-info",
    );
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
    write(
        dir.path().join("raw"),
        "[New Thread 0x7f (LWP 3)]\r\n$12 = 0xbadf00d\r\n",
    );
    let text = expect_exit(
        in_checkout("normalize").stdin(std::fs::File::open(dir.path().join("raw")).unwrap()),
        0,
    );
    assert_eq!(text, "$<n> = 0xbadf00d\n");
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
        let report = r"(?s)\ATarget sim.*Group 1: 4 waves in barrier_all_wg\n.*#1 exchange.*Group 2: 2 waves in collect_results\n  process (\d+):.*Missing from barrier_all_wg: process (\d+)\n\z";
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

/// The recorded case is compiled into a copy of the example crate, and must pass there.
#[test]
fn record_writes_a_case_that_passes() {
    let dir = tempfile::tempdir().unwrap();
    copy_from_checkout(&["examples/own-cases/.", "Cargo.lock"], dir.path());
    let manifest = dir.path().join("Cargo.toml");
    write(&manifest, &read(&manifest).replace("../..", CHECKOUT));
    let kernel = "#include <hip/hip_runtime.h>\n__global__ void k(int *out)\n{\n  int i = threadIdx.x;\n  int j = i * 3;\n  out[i] = j;\n}\n\
                  int main()\n{\n  int *out;\n  hipMalloc(&out, 800);\n  k<<<1, 200>>>(out);\n  return hipDeviceSynchronize();\n}\n";
    write(dir.path().join("mine.cpp"), kernel);

    let mut user = on_terminal(with(rocgdb_tests(dir.path()), "record triple mine.cpp"));
    let typed = [
        ("tbreak 5", "Temporary breakpoint 1"),
        ("run", "hit Temporary"),
        ("prnt i", "Undefined"),
        ("lane 2", "lane 2"),
        ("next", "out[i] = j"),
        ("print j", "$1 = "),
        ("info threads", "AMDGPU Wave"),
        ("continue", "exited normally"),
    ];
    for (command, reply) in typed {
        user.exp_string("(gdb) ").unwrap();
        user.send_line(command).unwrap();
        user.exp_string(reply).unwrap();
    }
    user.send_line("quit").unwrap();
    assert_contains(&user.exp_eof().unwrap(), "Wrote cases/triple.rs");
    let module = read(dir.path().join("cases/triple.rs"));
    assert_matches(
        &module,
        r#"(?s)marker\("stop 1"\),\s+&gdb.wave_condition\(.*check_at.*"stop 2".*cx.snapshot\(\s*"step 5: print j""#,
    );
    assert_contains(
        &expect_exit(with(rocgdb_tests(dir.path()), "record triple mine.cpp"), 2),
        "already",
    );

    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("own-cases");
    let mut cargo = support::on_sim(env!("CARGO"), dir.path());
    cargo
        .args(["run", "--quiet", "--offline", "--target-dir"])
        .arg(target)
        .args(["--", "--repeat", "5"]);
    let text = expect_exit(cargo, 0);
    assert_matches(&text, r"\ATarget sim");
    assert_contains(&text, "2 passed");
}
