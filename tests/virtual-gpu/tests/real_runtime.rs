//! The virtual GPU under the real HIP runtime, with no debugger. It needs root, HIP, Open MPI, and
//! `rocgdb-tests` on the PATH: `.ci/amd-stack virtual_gpu` runs it.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Output, Stdio};

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const WATCHDOG: i32 = 128 + libc::SIGALRM;

fn on_two_gpus(command: &[&str]) -> Command {
    let mut mirage = Command::new(env!("CARGO_BIN_EXE_mirage"));
    mirage.args(["run", "--profile", "mi300x", "--gpus-per-node", "2", "--"]);
    mirage.args(command).stdin(Stdio::null());
    mirage
}

fn shell(script: &str) -> Command {
    on_two_gpus(&["sh", "-c", script])
}

fn text_of(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

/// One of the suite's programs, as one of its cases builds it.
struct Built {
    name: String,
    defines: String,
    path: String,
}

fn build_all(optimization: &str) -> Vec<Built> {
    let output = Command::new("rocgdb-tests")
        .args(["build", "--target", "rocm", "--offload-arch", "gfx942"])
        .arg(format!("--optimization={optimization}"))
        .current_dir(CHECKOUT)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", text_of(&output));
    let parse = |line: &str| {
        let line = line.strip_prefix("built ").or(line.strip_prefix("cached "));
        let (description, path) = line?.trim().split_once(": ")?;
        let (name, defines) = description.split_once(' ').unwrap_or((description, ""));
        Some(Built {
            name: name.trim_end_matches(".cpp").into(),
            defines: defines.into(),
            path: path.into(),
        })
    };
    text_of(&output).lines().filter_map(parse).collect()
}

/// Runs a program, and says what is wrong with how it ended.
fn complaint(program: &Built, all: &[Built]) -> Option<String> {
    let path_of = |name| &*all.iter().find(|one| one.name == name).unwrap().path;
    let path = &*program.path;
    let words = match &*program.name {
        // No rank has this number, so none skips the barrier.
        "barrier-deadlock" if program.defines.contains("WITH_MPI") => {
            let mpirun = [
                "mpirun",
                "--allow-run-as-root",
                "--oversubscribe",
                "-n",
                "3",
            ];
            [&mpirun[..], &[path, "-1"]].concat()
        }
        "barrier-deadlock" => vec![path, "-1"],
        "exec-bit-extract" => vec![path, path_of("bit-extract")],
        // The pipe lasts until the child has ended too.
        "fork-exec" => vec![
            "bash",
            "-o",
            "pipefail",
            "-c",
            "$0 $1 | cat",
            path,
            path_of("simple"),
        ],
        "snapshot-objfile-on-load" => vec![path, path_of("module-kernel"), "zero"],
        "loading-under-hits" => vec![path, path_of("calling-kernel")],
        "alu-exceptions" => vec![path, "reciprocal", "0"],
        "module-kernel" | "calling-kernel" => return None,
        _ => vec![path],
    };
    let (status, message) = match &*program.name {
        "branch-fault" | "precise-memory" => (1, "illegal memory access"),
        "illegal-insn-sigill" => (1, "HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION"),
        "step-abort" => (1, "HSA_STATUS_ERROR_EXCEPTION"),
        "lds-exception" => (1, "bytes[beyond] == 'b'"),
        // One workgroup expects a debugger to have changed its memory.
        "shared-memory" => (1, "words[word] == expected(word)"),
        // These spin until a debugger lets them go.
        "spin" | "lane-info" | "multi-gpu-concurrent" => (WATCHDOG, ""),
        "fork-exec" if program.defines.contains("FORK") => (0, "the sum is 42"),
        _ => (0, ""),
    };
    let mut command = on_two_gpus(&words);
    command.env("HSA_DISABLE_COREDUMP_ON_EXCEPTION", "1");
    if status == WATCHDOG {
        command.env("GDBCASES_WATCHDOG_SECONDS", "3");
    }
    let output = command.output().unwrap();
    let (text, ended) = (text_of(&output), output.status);
    let Built { name, defines, .. } = program;
    (ended.code() != Some(status) || !text.contains(message))
        .then(|| format!("{name} {defines}: {ended}, not {status} with '{message}':\n{text}"))
}

fn check_every_program(optimization: &str) {
    let all = build_all(optimization);
    let sources = Path::new(CHECKOUT).join("programs").read_dir().unwrap();
    let files = sources.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut left_out: BTreeSet<String> = files.filter(|file| file.ends_with(".cpp")).collect();
    for program in &all {
        left_out.remove(&format!("{}.cpp", program.name));
    }
    assert_eq!(Vec::from_iter(left_out), ["barrier-deadlock-rocshmem.cpp"]);
    let complaints = Vec::from_iter(all.iter().filter_map(|one| complaint(one, &all)));
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn every_unoptimised_program_ends_as_it_should() {
    check_every_program("-O0");
}

#[test]
fn every_optimised_program_ends_as_it_should() {
    check_every_program("-O3");
}

#[test]
fn the_command_sees_the_gpus_and_gives_its_status() {
    let mut command = shell("rocm_agent_enumerator; echo $GDBCASES_EMULATOR; exit 7");
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(7));
    assert!(text_of(&output).starts_with("gfx942\ngfx942\ngdbcases virtual GPU "));
    assert!(!Path::new("/dev/virtual-gpu").exists());
}

#[test]
fn a_request_to_end_reaches_the_command() {
    let mut command = shell("trap 'exit 9' TERM; echo ready; while sleep 0.1; do :; done");
    let mut mirage = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(mirage.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "ready");
    // SAFETY: the child has not been waited for, so the id is still its own.
    unsafe { libc::kill(mirage.id() as i32, libc::SIGTERM) };
    assert_eq!(mirage.wait().unwrap().code(), Some(9));
}

#[test]
fn nothing_goes_on_after_what_is_not_modelled() {
    let checkpoint_call = "import fcntl; fcntl.ioctl(open('/dev/kfd'), 0x4b22)";
    let mut command = shell(&format!("python3 -c \"{checkpoint_call}\"; echo went on"));
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(86));
    let message = "virtual GPU: the driver call 0x22 is not modelled\n";
    assert_eq!(text_of(&output), message);
}
