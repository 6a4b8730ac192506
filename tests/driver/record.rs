//! `record`, from what people type to a case that compiles and passes.

use std::collections::BTreeSet;
use std::fs::Permissions;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::{
    CHECKOUT, assert_contains, assert_lacks, assert_matches, copy_from_checkout, expect_exit,
    on_terminal, read, rocgdb_tests, with, write,
};

const KERNEL: &str = "#include <hip/hip_runtime.h>
__device__ int triple(int i)
{
  return i * 3;
}
__global__ void k(int *out)
{
  int i = threadIdx.x;
  int j = triple(i);
  out[i] = j;
}
int main()
{
  int *out;
  hipMalloc(&out, 800);
  k<<<1, 128>>>(out);
  return hipDeviceSynchronize();
}
";

/// A copy of the example crate, with the kernel as `mine.cpp`.
fn own_crate() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    copy_from_checkout(&["examples/own-cases/."], dir.path());
    write(dir.path().join("mine.cpp"), KERNEL);
    dir
}

#[track_caller]
fn record(dir: &Path, arguments: &str, typed: &str, code: i32) -> String {
    write(dir.join("typed"), typed);
    let mut command = with(
        rocgdb_tests(dir),
        &format!("record {arguments} --suite . --out out"),
    );
    command.stdin(std::fs::File::open(dir.join("typed")).unwrap());
    expect_exit(command, code)
}

#[test]
fn recorded_cases_pass_at_both_wave_sizes() {
    let own = own_crate();
    let dir = own.path();
    let module = |name: &str| read(dir.join(format!("cases/{name}.rs")));

    let mut user = on_terminal(with(
        rocgdb_tests(dir),
        "record stepping mine.cpp --suite .",
    ));
    let typed = [
        ("tbreak mine.cpp:9", "Temporary breakpoint 1"),
        ("run", "hit Temporary"),
        ("\x1b[A", "no arrow keys"),
        ("lane 40", "lane 40"),
        ("prnt i", "Undefined"),
        ("next", "out[i] = j"),
        ("print j", "$1 = "),
        ("info lanes", "Target Id"),
        ("info threads", "AMDGPU Wave"),
        ("continue", "exited normally"),
    ];
    for (command, reply) in typed {
        user.exp_string("(gdb) ").unwrap();
        user.send_line(command).unwrap();
        user.exp_string(reply).unwrap();
    }
    user.send_line("quit").unwrap();
    let text = user.exp_eof().unwrap();
    // rexpect's reader keeps a core busy from the end of the output until it is dropped.
    drop(user);
    assert_contains(&text, "Wrote cases/stepping.rs");
    assert_contains(&text, "No check of `info threads`: it shows other waves");
    assert_lacks(&text, "No check of `print j`");
    assert_matches(
        &module("stepping"),
        r#"(?s)Need::Lanes.*gpu_marker\("stop 1"\).*check_at.*"stop 2".*check_int\("print j".*snapshot_by_wave_size"#,
    );
    assert_contains(&record(dir, "stepping mine.cpp", "", 2), "already");

    let typed = "define twice\nprint 2 * $arg0\nend\nb triple if i == 70\nr\nbt\nlist\n\
                 delete\nn\ndelete\ny\nfin\np $\ntwice i\nadvance 10\nc\n";
    record(dir, "asking mine.cpp --wave-size 32", typed, 0);
    assert_matches(
        &module("asking"),
        r#"(?s)gdb.block.*gpu_function\("triple"\).*delete_breakpoints.*returned_text\(\), Some\("210".*"\$", 210.*line_of.*continue_to_exit"#,
    );
    assert_lacks(&module("asking"), "list");

    let typed = "tbreak 10\nrun\nlane 1\nprint j\nlane 40\nprint j\n";
    assert_contains(&record(dir, "wide mine.cpp", typed, 0), "waves of 64 lanes");

    let runner = compile_crate(dir);
    let run = |flags: &str| expect_exit(with(crate::support::on_sim(&runner, dir), flags), 0);
    let text = run("--repeat 2 --wave-size 64");
    assert_contains(&text, ": 4 passed\n");
    assert_lacks(&text, "warning");
    assert_contains(
        &run("--repeat 2 --wave-size 32"),
        ": 3 passed, 1 unsupported",
    );
}

#[test]
fn a_recorded_script_runs_with_its_headers_and_macros() {
    let own = own_crate();
    let dir = own.path();
    write(dir.join("beside.h"), "#include <factor.h>\n");
    write(dir.join("include/factor.h"), "#define FACTOR (BASE + 1)\n");
    let program = KERNEL.replace("i * 3", "i * FACTOR");
    write(
        dir.join("mine.cpp"),
        &format!("#include \"beside.h\"\n{program}"),
    );
    let typed = "tbreak 11 if i == 2\nrun\nprint j\nwatch -l out[2]\ncontinue\nbt\n";
    record(dir, "--script mine mine.cpp -Iinclude -DBASE=4", typed, 0);
    let script = dir.join("programs/mine.gdb");
    assert_matches(
        &read(&script),
        r"(?s)tbreak \{stop 1\} if i == 2\n#> on gpu\n.*print j\n#> value 10\n.*#> new 10\nbt\n",
    );
    assert!(!dir.join("cases/mine.rs").exists());

    std::fs::remove_dir_all(dir.join("include")).unwrap();
    let run = |code| expect_exit(with(rocgdb_tests(dir), "--suite . --tests mine"), code);
    assert_contains(&run(0), "1 passed");
    let replay = "--suite . --replay rocgdb-tests-out --tests mine --out again";
    expect_exit(with(rocgdb_tests(dir), replay), 0);
    let text = read(&script);
    let line = text.lines().position(|line| line == "print j").unwrap() + 1;
    write(&script, &text.replace("value 10", "value 11"));
    assert_contains(&run(1), &format!("programs/mine.gdb:{line}\n"));
}

#[test]
fn a_script_by_hand_is_checked_by_snapshots_and_refused_at_a_mistake() {
    let own = own_crate();
    let dir = own.path();
    write(dir.join("programs/plain.cpp"), KERNEL);
    let script = dir.join("programs/plain.gdb");
    let commands = "\u{feff}break triple if i == 5\r\nrun\r\n\tprint i\r\nset confirm off\r\ndelete\r\nc\r\nquit";
    write(&script, commands);
    let run = |flags: &str, code| {
        expect_exit(
            with(
                rocgdb_tests(dir),
                &format!("--suite . --tests plain {flags}"),
            ),
            code,
        )
    };
    run("", 1);
    run("--update", 0);
    assert_contains(&run("", 0), "3 PASS");
    assert_contains(
        &read(dir.join("snapshots/plain/run.snap")),
        "why: a breakpoint\nin: triple\nat: return i * 3;",
    );
    let rust = expect_exit(with(rocgdb_tests(dir), "print-rust plain --suite ."), 0);
    assert_contains(&rust, r#"cx.snapshot("run", &stop.outline());"#);

    write(&script, &commands.replace("print i", "print typo"));
    assert_contains(&run("--update", 1), "No symbol \"typo\"");
    write(&script, "break main\nrun\n#> at {nowhere}");
    assert_contains(
        &run("", 2),
        "programs/plain.gdb:2: the comment `// nowhere`",
    );
}

#[test]
fn a_reply_after_several_waves_hits_is_said_to_be_unchecked() {
    let own = own_crate();
    // A program may also use the suite's headers.
    write(own.path().join("programs/ours.h"), "");
    write(
        own.path().join("mine.cpp"),
        &format!("{KERNEL}#include \"ours.h\"\n"),
    );
    let typed = "break 9\nrun\nprint i\ncontinue\n";
    assert_matches(
        &record(own.path(), "mine mine.cpp", typed, 0),
        "No check of `print i`: .* several waves hit",
    );
}

#[test]
fn the_users_source_keeps_its_bytes() {
    let own = own_crate();
    let dir = own.path();
    let mut source = KERNEL.replace('\n', "\r\n").into_bytes();
    source.extend(b"// Andr\xe9");
    std::fs::write(dir.join("programs/mine.cpp"), &source).unwrap();
    write(dir.join("out/outputs/mine/notes.txt"), "the user's");

    let text = record(dir, "mine programs/mine.cpp", "", 2);
    assert_contains(&text, "No test was written");
    record(dir, "mine programs/mine.cpp", "break 15\nrun\n", 0);

    assert_eq!(
        std::fs::read(dir.join("programs/mine.cpp")).unwrap(),
        source
    );
    let marked = KERNEL.replace("800);", "800); // stop 1");
    let mut marked = marked.replace('\n', "\r\n").into_bytes();
    marked.extend(b"// Andr\xe9");
    let copy = std::fs::read(dir.join("programs/mine-recorded.cpp")).unwrap();
    assert_eq!(copy, marked);
    assert_contains(&read(dir.join("cases/mine.rs")), "mine-recorded.cpp\")]");
    assert_eq!(read(dir.join("out/outputs/mine/notes.txt")), "the user's");
}

#[test]
fn the_list_of_cases_gains_two_lines_and_is_otherwise_the_same_file() {
    let own = own_crate();
    let dir = own.path();
    let before = "\u{feff}mod odd_lanes;\r\nconst ALL: &[Case] = &[\n    a::CASE,\n];";
    let after = "\u{feff}mod mine;\r\nmod odd_lanes;\r\n\
                 const ALL: &[Case] = &[\n    a::CASE,\n    mine::CASE,\n];";
    let (link, list) = (dir.join("cases/mod.rs"), dir.join("list.rs"));
    write(&list, before);
    std::fs::set_permissions(&list, Permissions::from_mode(0o640)).unwrap();
    std::fs::remove_file(&link).unwrap();
    symlink(&list, &link).unwrap();

    record(dir, "mine mine.cpp", "break 15\nrun\n", 0);
    assert_eq!(read(&list), after);
    assert!(link.is_symlink());
    assert_eq!(list.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_case_that_the_list_lacks_is_an_error() {
    let own = own_crate();
    let dir = own.path();
    write(
        dir.join("cases/forgotten.rs"),
        &read(dir.join("cases/odd_lanes.rs")),
    );
    let text = expect_exit(with(rocgdb_tests(dir), "list --suite ."), 2);
    assert_contains(&text, "add `forgotten,` to cases/mod.rs");
}

#[test]
fn what_was_typed_outlives_a_kill() {
    let own = own_crate();
    let dir = own.path();
    let typed = "break main\nrun\nprint 6 * 7\n";
    let mut command = with(
        rocgdb_tests(dir),
        "record mine mine.cpp --suite . --out out",
    );
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    keyboard.write_all(typed.as_bytes()).unwrap();
    let mut screen = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(screen.any(|line| line.unwrap().contains("$1 = 42")));
    child.kill().unwrap();
    child.wait().unwrap();

    let saved = dir.join("out/recordings/mine.1.gdb");
    record(dir, "mine mine.cpp", &read(&saved), 0);
    assert_eq!(read(&saved), typed);
}

/// Compiles a copy of the example crate against the library that this test was built with.
/// Cargo would build every dependency again for it.
fn compile_crate(dir: &Path) -> PathBuf {
    let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
    rustc.current_dir(dir);
    let mut folders = BTreeSet::new();
    for (name, file) in built_libraries() {
        if name == "gdbcases" {
            rustc.arg(format!("--extern=gdbcases={}", file.display()));
        }
        folders.insert(format!("-Ldependency={}", file.parent().unwrap().display()));
    }
    rustc.args(folders);
    expect_exit(
        with(
            rustc,
            "--edition=2024 -Cstrip=debuginfo src/main.rs -o own-cases",
        ),
        0,
    );
    dir.join("own-cases")
}

/// Each library's name and file. Cargo is asked, since its folder also holds older builds.
fn built_libraries() -> Vec<(String, PathBuf)> {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let mut cargo = with(
        Command::new(env!("CARGO")),
        "test --no-run --quiet --frozen --test driver --message-format json",
    );
    cargo.arg("--target-dir").arg(target).current_dir(CHECKOUT);
    expect_exit(cargo, 0)
        .lines()
        .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
        .filter(|message| {
            message["reason"] == "compiler-artifact" && message["executable"].is_null()
        })
        .map(|artifact| {
            let name = artifact["target"]["name"].as_str().unwrap();
            let file = artifact["filenames"][0].as_str().unwrap();
            (name.into(), file.into())
        })
        .collect()
}

#[test]
fn a_script_checks_what_its_blocks_print_and_records_no_complaint() {
    let own = own_crate();
    let dir = own.path();
    write(dir.join("mine.cpp"), KERNEL);
    let typed = "start\nif 1\nprint 6 * 7\nend\npython\nif True: pass\nend\n";
    record(dir, "--script mine mine.cpp", typed, 0);
    let script = dir.join("programs/mine.gdb");
    let text = read(&script).replace("#> snapshot\n", "") + "kill\n";
    let run = |text: &str, flags: &str, code| {
        write(&script, text);
        let flags = format!("--suite . --tests mine {flags}");
        expect_exit(with(rocgdb_tests(dir), flags.trim_end()), code)
    };
    run(&text, "", 0);
    assert_contains(&run(&text.replace("6 * 7", "6 * 8"), "", 1), "= 48");
    let complaint = run(&format!("{text}print 1 / 0\n"), "--update", 1);
    assert_contains(&complaint, "got Division by zero");
}
