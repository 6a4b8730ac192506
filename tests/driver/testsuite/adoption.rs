//! A port runs alone only once it has passed beside its original, and only where it can.

use super::lab::Lab;
use crate::support::{
    assert_contains, assert_matches, copy_from_checkout, expect_exit, read, results, rocgdb_tests,
    with, write, write_script,
};

/// A checkout in which `multi-gpu-peer` has passed beside its original, and `simple` has not.
fn after_adoption() -> Option<Lab> {
    let lab = Lab::new(&[
        ("gdb.rocm/multi-gpu-peer.exp", "pass {the original}"),
        ("gdb.rocm/multi-gpu-peer.cpp", ""),
        ("gdb.rocm/simple.exp", "fail {the original}"),
    ])?;
    copy_from_checkout(&["programs", "snapshots"], &lab.path(""));
    lab.run("--suite . --tests multi-gpu-peer simple", 1);
    let said = adopt(&lab, 0);
    assert_matches(
        &said,
        "adopted +multi-gpu-peer\nnot adopted +simple: the original is FAIL",
    );
    Some(lab)
}

fn adopt(lab: &Lab, code: i32) -> String {
    expect_exit(
        with(rocgdb_tests(&lab.path("")), "adopt --suite . --from out"),
        code,
    )
}

/// The forms in which `multi-gpu-peer` runs.
fn forms(lab: &Lab, flags: &str) -> Vec<&'static str> {
    lab.run(&format!("--suite . --tests multi-gpu-peer {flags}"), 0);
    let results = results(&lab.path("out"));
    let form = |case: &serde_json::Value| match case["name"] == "multi-gpu-peer" {
        true => "port",
        false => "original",
    };
    results["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(form)
        .collect()
}

#[test]
fn an_adopted_port_runs_alone_where_it_can_until_its_original_changes() {
    let Some(lab) = after_adoption() else {
        return;
    };
    assert_eq!(forms(&lab, ""), ["port"]);
    assert_contains(&adopt(&lab, 2), "no port passed beside its original");
    let list = expect_exit(
        with(
            rocgdb_tests(&lab.path("")),
            "list --suite . --testsuite-dir testsuite",
        ),
        0,
    );
    assert_matches(
        &list,
        "adopted +gdb.rocm/multi-gpu-peer.exp\nported +gdb.rocm/simple.exp",
    );

    // The port needs two GPUs.
    assert_eq!(forms(&lab, "--devices 1"), ["original", "port"]);
    assert_eq!(
        forms(&lab, "--runtestflags=--target_board=unix"),
        ["original"]
    );
    assert_eq!(
        forms(&lab, "--runtestflags=GDBFLAGS=-readnow"),
        ["original", "port"]
    );

    let original = lab.path("testsuite/gdb.rocm/multi-gpu-peer.exp");
    let adopted = read(lab.path("ports.toml"));
    write(lab.path("ports.toml"), &adopted.replace("[sim.", "[rocm."));
    assert_eq!(forms(&lab, ""), ["original", "port"]);
    write(
        lab.path("ports.toml"),
        &format!("\u{feff}{}", adopted.replace('\n', "\r\n")),
    );
    assert_eq!(forms(&lab, ""), ["port"]);
    write(
        lab.path("testsuite/gdb.rocm/multi-gpu-peer.cpp"),
        "// It has grown.",
    );
    assert_eq!(forms(&lab, ""), ["original", "port"]);

    // The original that stood in for a port can be run again, or its failure be left to stand.
    write(
        &original,
        "pass one\ngdb_assert [file exists $srcdir/mended] two",
    );
    let skipping = "--suite . --filter multi-gpu-peer --devices 1";
    lab.run(skipping, 1);
    write(lab.path("testsuite/mended"), "");
    lab.run(&format!("{skipping} --failed"), 0);
    write(&original, "fail {what the port misses}");
    lab.run("--suite . --tests multi-gpu-peer", 1);
    adopt(&lab, 0);
    assert!(!read(lab.path("ports.toml")).contains("multi-gpu-peer"));

    write(lab.path("ports.toml"), "format = 2");
    assert_contains(&adopt(&lab, 2), "ports.toml: it has format 2");
    assert_eq!(read(lab.path("ports.toml")), "format = 2");

    std::fs::remove_file(lab.path("ports.toml")).unwrap();
    write(&original, "unsupported {a skip clears no failure}");
    lab.run("--suite . --tests multi-gpu-peer --failed", 1);
    let rest = lab.run(
        "--suite . --tests multi-gpu-peer --failed --keep-failures",
        2,
    );
    assert_contains(&rest, "no such case");
}

#[test]
fn a_known_failure_does_not_stand_in_for_the_original() {
    let Some(lab) = after_adoption() else {
        return;
    };
    let entry = "case = 'multi-gpu-peer'\nresult = 'kfail'\ncovers = ['crash']\nreason = 'known'";
    write(lab.path("known.toml"), &format!("[[expect]]\n{entry}"));
    let crash = "python gdb.events.new_thread.connect(lambda _: __import__('os').abort())";
    write_script(
        lab.path("gdb"),
        &format!("exec gdb -iex \"{crash}\" \"$@\""),
    );
    let crashing = "--expectations known.toml --gdb ./gdb";
    assert_eq!(forms(&lab, crashing), ["original", "port"]);

    let both = lab.run(&format!("--suite . --tests multi-gpu-peer {crashing}"), 0);
    assert_contains(&both, "the port was cut short, and the original passed");
    assert_contains(&adopt(&lab, 2), "a known failure cut the port short");
}
