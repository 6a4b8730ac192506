//! Each script in `planted_blindness/` makes a gdb that cannot see the device, in one way. Every
//! case that debugs a kernel must go red under it.

use std::path::PathBuf;

use regex::Regex;

use crate::suite::{Run, Status, driver, fresh_folder, gdb_with, is_narrowed, listed};
use crate::support::{CHECKOUT, files_in};

/// These must stay green, which also shows that the debugger is only blind.
const CASES_THAT_DEBUG_NO_KERNEL: &[&str] = &["simple-outside-debugger"];

/// Most of a blind run is spent waiting for stops that never come.
const WAITING: [&str; 4] = ["--jobs", "8", "--default-timeout", "10"];

fn faults_under(script: PathBuf) -> Vec<String> {
    let form = script.file_stem().unwrap().to_string_lossy();
    let folder = fresh_folder(&form);
    let mut command = driver(CHECKOUT);
    command.arg("--gdb").arg(gdb_with(&[&script], &folder));
    command.args(WAITING);
    let run = Run::of(command, &listed(&[]), &folder.join("out"));
    run.assert_no_script_broke();

    // In the log, what the debugger said is indented.
    let wave = Regex::new(r"(?m)^  .*AMDGPU (Wave|Lane) \d+:").unwrap();
    let host_stop = Regex::new(r"reakpoint \d+, main \(").unwrap();
    let mut faults = Vec::new();
    let (mut red, mut host_stops) = (0, 0);
    for case in &run.cases {
        let (name, log) = (case.name.as_str(), run.log(case));
        assert!(!wave.is_match(log), "{form}: {name} saw a wave");
        host_stops += host_stop.find_iter(log).count();
        let debugs_a_kernel = !CASES_THAT_DEBUG_NO_KERNEL.contains(&name);
        match case.status {
            Status::Unsupported => println!("{form}: {name} is not tried: it is not for sim"),
            Status::Failed if debugs_a_kernel => red += 1,
            Status::Failed => faults.push(format!("{form}: {name} is red without a kernel")),
            Status::Passed if debugs_a_kernel => faults.push(format!("{form}: {name} is green")),
            Status::Passed => {}
        }
    }
    if host_stops == 0 && !is_narrowed() {
        faults.push(format!("{form}: gdb cannot debug the host either"));
    }
    println!("{form}: {red} cases went red");
    faults
}

#[test]
fn every_case_that_debugs_a_kernel_goes_red() {
    let scripts = files_in(format!("{CHECKOUT}/tests/planted_blindness"));
    let faults = Vec::from_iter(scripts.into_iter().flat_map(faults_under));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
