//! Comparing, updating and reviewing snapshots.

use std::process::Command;

use crate::case_as_test::{self, InstaWishes, Outcome};
use crate::lab::Lab;
use crate::support::{
    CHECKOUT, assert_contains, assert_lacks, expect_exit, on_terminal, optional_tool, read,
};

crate::tests![
    a_mismatch_fails_until_it_is_accepted,
    a_failing_case_keeps_its_snapshots_pending,
    a_text_that_awaits_its_first_baseline_is_left_pending,
    hardware_is_the_authority,
    a_debugger_with_no_gpu_ranks_between_sim_and_the_emulator,
    baselines_are_read_as_people_save_them,
    a_review_that_nobody_can_see_ends_with_an_error,
    a_write_that_fails_costs_no_baseline,
    only_snapshots_that_could_have_been_used_are_unreferenced,
    review_asks_once_for_a_repeated_change,
    cargo_insta_sees_the_same_files,
    a_baseline_of_the_first_rules_matches_until_it_is_updated,
    a_case_changes_the_rules,
    address_spaces_bind_only_those_who_have_them,
    a_text_that_varies_is_never_a_baseline,
    a_rust_test_obeys_instas_variables,
];

pub const ONE: &str = "snapshots/snap-a/one.snap";
pub const PENDING: &str = "snapshots/snap-a/one.snap.new";

/// Baselines of `lane 1 is A`, which the cases now contradict.
pub fn changed() -> Lab {
    let lab = Lab::new();
    lab.write("text-one", "lane 1 is A");
    lab.run("--filter snap- --update", 0);
    lab.write("text-one", "lane 1 is I");
    lab
}

fn a_mismatch_fails_until_it_is_accepted() {
    let lab = changed();
    let mut inheriting = lab.command("--filter snap-");
    inheriting.envs([
        ("INSTA_UPDATE", "always"),
        ("INSTA_FORCE_PASS", "1"),
        ("INSTA_FORCE_UPDATE", "1"),
        ("CI", "true"),
    ]);
    assert_contains(
        &expect_exit(inheriting, 1),
        "    -lane 1 is A\n    +lane 1 is I\n",
    );
    assert_contains(&lab.read(ONE), "lane 1 is A");
    assert_contains(&lab.read(PENDING), "target: sim\n  debugger: GNU gdb");

    lab.run("accept snap-a", 0);
    lab.run("reject snap-b", 0);
    assert_contains(&lab.run("accept", 0), "No snapshot is pending.");
    lab.run("--tests snap-a", 0);
    lab.run("--tests snap-b", 1);
    lab.write("text-one", "lane 1 is A");
    lab.run("--tests snap-b", 0);
    assert!(!lab.path("snapshots/snap-b/one.snap.new").exists());
}

fn a_failing_case_keeps_its_snapshots_pending() {
    let lab = changed();
    lab.write("fail", "");
    assert_contains(&lab.run("--tests snap-a --update", 1), "2 FAIL");
    assert_contains(&lab.run("accept", 1), "other checks of its case failed");
    assert_contains(&lab.read(ONE), "lane 1 is A");
    lab.run("accept --force", 0);
    assert_contains(&lab.read(ONE), "lane 1 is I");
    assert_lacks(&lab.read(ONE), "held");
}

fn a_text_that_awaits_its_first_baseline_is_left_pending() {
    let lab = Lab::new();
    lab.write("text-first", "lane 1 is A");
    assert_contains(&lab.run("--tests snap-a", 0), "1 snapshot pending");
    assert_contains(&lab.sum(), "UNSUPPORTED: gdb.rocm/snap-a.exp: snapshot");
    lab.run("accept --from out", 0);
    lab.write("text-first", "lane 1 is I");
    assert_contains(&lab.run("--tests snap-a", 1), "-lane 1 is A");
}

fn hardware_is_the_authority() {
    let lab = changed();
    lab.write(ONE, &lab.read(ONE).replace("target: sim", "target: rocm"));
    assert_contains(&lab.run("list --snapshots", 0), "snap-a/one.snap  rocm (");
    assert_contains(
        &lab.run("--tests snap-a --update", 1),
        "Hardware is the authority, so sim is held to it",
    );
    assert_contains(&lab.run("accept", 1), "--overwrite-hardware");
    assert_contains(&lab.read(ONE), "lane 1 is A");
    lab.run("--tests snap-a --update --overwrite-hardware", 0);
    assert_contains(&lab.run("list --snapshots", 0), "snap-a/one.snap  sim (");
}

fn a_debugger_with_no_gpu_ranks_between_sim_and_the_emulator() {
    let lab = changed();
    lab.run("--tests snap-a", 1);
    let (old, new) = (lab.read(ONE), lab.read(PENDING));
    let on_rocm = |file: &str, device: &str| {
        file.replace("target: sim", "target: rocm")
            .replace("device: CPU simulator", &format!("device: {device}"))
    };
    for gpu in ["MI300X", "MI300X\n  emulated: true"] {
        lab.write(ONE, &on_rocm(&old, gpu));
        lab.write(PENDING, &on_rocm(&new, "no GPU"));
        assert_contains(&lab.run("accept", 1), "--overwrite-hardware");

        lab.write(ONE, &on_rocm(&old, "no GPU"));
        lab.write(PENDING, &on_rocm(&new, gpu));
        lab.run("accept", 0);
        assert_contains(&lab.read(ONE), "lane 1 is I");
    }

    lab.write(ONE, &on_rocm(&old, "no GPU"));
    lab.write(PENDING, &new);
    assert_contains(
        &lab.run("accept", 1),
        "a debugger with no GPU recorded its baseline",
    );
}

fn baselines_are_read_as_people_save_them() {
    let lab = Lab::new();
    lab.write("text-one", "first line\nsecond line");
    let stored = read(format!("{CHECKOUT}/tests/fixtures/format-1/one.snap"));
    for text in [
        stored.clone(),
        format!("\u{feff}{}", stored.replace('\n', "\r\n")),
        stored.trim_end().into(),
    ] {
        lab.write(ONE, &text);
        lab.run("--tests snap-a", 0);
    }
    let conflicted = stored.replace(
        "second line",
        "<<<<<<< ours\nsecond line\n=======\n>>>>>>> theirs",
    );
    lab.write(ONE, &conflicted);
    assert_contains(
        &lab.run("--tests snap-a --update", 1),
        "one.snap:11: this is a conflict marker",
    );
    assert_eq!(lab.read(ONE), conflicted);
    lab.write(ONE, "");
    assert_contains(
        &lab.run("--tests snap-a", 1),
        "one.snap:1: a snapshot starts with a header",
    );
}

fn a_review_that_nobody_can_see_ends_with_an_error() {
    let lab = changed();
    lab.run("--tests snap-a", 1);
    let review = lab.in_shell("exec \"$@\" >/dev/full", "review");
    assert_contains(&expect_exit(review, 2), "write standard output");
}

/// A limit on file sizes fails a write half-way, as a full disk does.
fn a_write_that_fails_costs_no_baseline() {
    let lab = changed();
    lab.write("text-one", &"a long line\n".repeat(2000));
    lab.run("--tests snap-a", 1);
    let before = lab.read(ONE);
    let limited = lab.in_shell("trap '' XFSZ; ulimit -f 4; exec \"$@\"", "accept");
    assert_contains(&expect_exit(limited, 2), "File too large");
    assert_eq!(lab.read(ONE), before);
    assert_eq!(
        std::fs::read_dir(lab.path("snapshots/snap-a"))
            .unwrap()
            .count(),
        2
    );
}

fn only_snapshots_that_could_have_been_used_are_unreferenced() {
    let lab = Lab::new();
    ["text-one", "text-two", "text-sized"]
        .iter()
        .for_each(|name| lab.write(name, "text"));
    lab.run("--filter snap- --update --wave-size 32", 0);
    lab.run("--filter snap- --update", 0);
    lab.write("snapshots/snap-a/one@cuda.snap", &lab.read(ONE));
    lab.write("snapshots/no-such-case/one.snap", &lab.read(ONE));
    std::fs::remove_file(lab.path("text-two")).unwrap();
    let text = lab.run("--tests snap-a", 0);
    let listed: Vec<&str> = text
        .lines()
        .filter_map(|line| line.strip_prefix("warning: unreferenced snapshot: snapshots/"))
        .collect();
    assert_eq!(listed, ["no-such-case/one.snap", "snap-a/two.snap"]);
}

fn review_asks_once_for_a_repeated_change() {
    let lab = changed();
    lab.write("text-two", "something new");
    lab.run("--filter snap-", 1);
    let mut user = on_terminal(lab.command("review"));
    let shown = user.exp_string("Accept these 2").unwrap();
    assert_contains(&shown, "\x1b[7m\x1b[32mI\x1b[0m");
    assert_contains(&shown, "The same change is in 1 more snapshot");
    user.send_line("what?").unwrap();
    user.exp_string("Accept these 2").unwrap();
    user.send_line("a").unwrap();
    user.exp_string("something").unwrap();
    user.send_line("r").unwrap();
    assert_contains(
        &user.exp_eof().unwrap(),
        "2 accepted, 2 rejected, 0 still pending",
    );
    assert_contains(&lab.read("snapshots/snap-b/one.snap"), "lane 1 is I");
    assert!(!lab.path("snapshots/snap-b/two.snap").exists());
}

fn cargo_insta_sees_the_same_files() {
    let Some(cargo_insta) = optional_tool("cargo-insta") else {
        return;
    };
    let lab = changed();
    lab.write(
        "Cargo.toml",
        "[package]\nname = \"stub\"\nedition = \"2024\"\n[workspace]\n",
    );
    lab.write("src/lib.rs", "");
    lab.run("--tests snap-a", 1);
    let ours = lab.read(PENDING);
    lab.write("fail", "");
    lab.run("--tests snap-b", 1);
    std::fs::remove_file(lab.path("fail")).unwrap();
    assert_contains(
        &expect_exit(
            Command::new(cargo_insta)
                .arg("accept")
                .current_dir(lab.path("")),
            0,
        ),
        "one.snap",
    );
    assert_eq!(lab.read(ONE), ours);
    assert_contains(&lab.read("snapshots/snap-b/one.snap"), "lane 1 is A");
    lab.run("--tests snap-a", 0);
    assert_contains(
        &lab.run("list --snapshots", 0),
        "sim (x86-64, CPU simulator; GNU gdb",
    );
}

fn a_baseline_of_the_first_rules_matches_until_it_is_updated() {
    let lab = Lab::new();
    let stored = read(format!("{CHECKOUT}/tests/fixtures/format-1/one.snap"));
    let stored = stored.replace("first line\nsecond line", "#0  k (mask=<addr>) at a.cpp:3");
    lab.write(ONE, &stored);
    lab.write("text-one", "#0  k (mask=0xff) at a.cpp:3");
    lab.run("--tests snap-a", 0);
    assert_eq!(lab.read(ONE), stored);
    lab.run("--tests snap-a --update", 0);
    assert_contains(&lab.read(ONE), "  rules: 3\n---\n#0  k (mask=0xff)");
    lab.write("text-one", "#0  k (mask=0x1) at a.cpp:3");
    lab.run("--tests snap-a", 1);
    lab.write(ONE, &lab.read(ONE).replace("rules: 3", "rules: 99"));
    assert_contains(&lab.run("--tests snap-a", 1), "a newer rocgdb-tests");
}

fn a_case_changes_the_rules() {
    let lab = Lab::new();
    lab.write("text-one", "ticks = 7\n$1 = (int *) local#0x20");
    lab.write("keep", "offsets in address spaces");
    lab.run("--tests snap-a --update", 0);
    assert_contains(&lab.read(ONE), "ticks = <n>\n$<n> = (int *) local#0x20\n");
    lab.write("keep", "offsets");
    assert_contains(&lab.run("--tests snap-a", 1), "offsets in address spaces");
}

fn address_spaces_bind_only_those_who_have_them() {
    let lab = Lab::new();
    lab.write("text-one", "#0  k (p=private_lane#0x20) at a.cpp:3");
    lab.run("--tests snap-a --update", 0);
    let on_hardware = lab.read(ONE).replace("target: sim", "target: rocm");
    assert_contains(&on_hardware, "p=private_lane#<addr>");
    lab.write(ONE, &on_hardware);
    lab.write("text-one", "#0  k (p=0x7fffffffd010) at a.cpp:3");
    lab.run("--tests snap-a --update", 0);
    assert_eq!(lab.read(ONE), on_hardware);

    lab.write(PENDING, &on_hardware.replace("private_lane#", "local#"));
    assert_contains(&lab.run("accept", 0), "accepted");
}

fn a_text_that_varies_is_never_a_baseline() {
    let lab = changed();
    let before = lab.read(ONE);
    // The fixture takes the first line away in each run.
    lab.write("texts-in-turn", "B\nB\nC");
    assert_contains(
        &lab.run("--tests snap-a --update --repeat 3 -j1", 1),
        "different texts",
    );
    assert_contains(&lab.run("accept", 1), "its text varied");
    assert_eq!(lab.read(ONE), before);
    lab.write("texts-in-turn", "B\nB\nB");
    assert_contains(
        &lab.run("--tests snap-a --update --repeat 3 -j1", 0),
        "1 snapshot updated",
    );
    assert!(lab.read(ONE).ends_with("---\nB\n"));
}

fn a_rust_test_obeys_instas_variables() {
    let lab = changed();
    let passes = |variables: &[(&str, &str)]| {
        let variable = |name: &str| Some(variables.iter().find(|(set, _)| *set == name)?.1.into());
        let wishes = InstaWishes::read(variable).unwrap();
        let outcome = case_as_test::run(
            lab.command(""),
            "snap-a",
            &lab.path(""),
            &lab.path("out"),
            &wishes,
        );
        outcome.unwrap() == Outcome::Passed
    };
    let reviewing = [("INSTA_UPDATE", "new"), ("INSTA_FORCE_PASS", "1")];
    let always = [("INSTA_UPDATE", "always")];
    assert!(!passes(&[]) && lab.path(PENDING).exists());
    assert!(!passes(&[("CI", "true")]) && !lab.path(PENDING).exists());
    assert!(passes(&reviewing) && lab.path(PENDING).exists());

    let on_sim = lab.read(ONE);
    lab.write(ONE, &on_sim.replace("target: sim", "target: rocm"));
    assert!(!passes(&reviewing) && !lab.path(PENDING).exists());
    assert!(!passes(&always));
    lab.write(ONE, &on_sim);
    lab.write("fail", "");
    assert!(!passes(&reviewing) && !lab.path(PENDING).exists());
    assert!(!passes(&always));
    assert_eq!(lab.read(ONE), on_sim);

    std::fs::remove_file(lab.path("fail")).unwrap();
    assert!(passes(&always));
    assert_contains(&lab.read(ONE), "lane 1 is I");
}
