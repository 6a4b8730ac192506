//! Snapshots across machines: overlays, twins, and pending files that come from elsewhere.

use crate::lab::Lab;
use crate::snapshots::{ONE, PENDING, changed};
use crate::support::{assert_contains, assert_lacks, on_terminal};

crate::tests![
    an_old_run_does_not_undo_a_newer_baseline,
    an_overlay_applies_only_where_its_name_says,
    review_offers_an_overlay_for_the_machine_that_made_the_text,
    an_output_folder_holds_the_last_runs_pending_snapshots,
    merged_shards_keep_their_pending_snapshots,
    a_foreign_output_folder_is_not_trusted,
    the_emulator_is_not_hardware,
    a_change_at_one_wave_size_names_its_stale_twin,
];

/// `file` as a GPU far away would have recorded it.
fn from_elsewhere(file: &str) -> String {
    let debugger = file
        .lines()
        .find(|line| line.contains("debugger: "))
        .unwrap();
    file.replace(debugger, "  debugger: GNU gdb (rocm-rel-9.1-5) 99.2")
        .replace("target: sim", "target: rocm")
        .replace("x86-64", "gfx942")
}

fn an_overlay_applies_only_where_its_name_says() {
    let lab = changed();
    let base = lab.read(ONE);
    let overlay = "snapshots/snap-a/one@x86-64.snap";
    for elsewhere in ["gfx942", "gdb99.0"] {
        lab.write(
            &format!("snapshots/snap-a/one@{elsewhere}.snap"),
            &base.replace("is A", "is I"),
        );
    }
    lab.run("--tests snap-a", 1);
    assert_contains(
        &lab.run("accept --for version", 1),
        "recorded the old text, and an overlay from",
    );
    lab.run("accept --for architecture", 0);
    assert_eq!(lab.read(ONE), base);
    assert_lacks(&lab.run("--tests snap-a", 0), "warning: unreferenced");

    lab.write("text-one", "lane 1 is A");
    let updated = lab.run("--tests snap-a --update", 0);
    assert_lacks(&updated, "can be deleted");
    std::fs::remove_file(lab.path("snapshots/snap-a/one@gdb99.0.snap")).unwrap();
    assert_contains(
        &lab.run("--tests snap-a", 0),
        &format!("{overlay} equals {ONE}"),
    );

    lab.write("text-one", "lane 1 is U");
    lab.run("--tests snap-a", 1);
    assert_contains(
        &lab.run("accept --for all", 0),
        "deleted   snap-a/one@x86-64.snap",
    );
    assert_contains(&lab.read(ONE), "lane 1 is U");
    assert!(lab.path("snapshots/snap-a/one@gfx942.snap").exists());
    lab.run("--tests snap-a", 0);

    lab.write("snapshots/snap-a/one@gdb1.0.snap", &base);
    assert_contains(
        &lab.run("--tests snap-a", 1),
        "snapshots/snap-a/one@gdb1.0.snap",
    );
}

fn review_offers_an_overlay_for_the_machine_that_made_the_text() {
    let lab = changed();
    let base = lab.read(ONE);
    let theirs = "nightly/snapshots/snap-a/one.snap.new";
    for (text, answer, overlay) in [("is I", "v", "@gdb99.2"), ("is U", "c", "@gfx942@gdb99.2")] {
        lab.write(theirs, &from_elsewhere(&base.replace("is A", text)));
        let mut user = on_terminal(lab.command("review --from nightly"));
        user.exp_string("(gfx942), from this [v]ersion on (99.2)")
            .unwrap();
        if answer == "c" {
            // An overlay is in effect, so this is no answer.
            user.send_line("all").unwrap();
            user.exp_string("[a]s this overlay").unwrap();
        }
        user.send_line(answer).unwrap();
        assert_contains(&user.exp_eof().unwrap(), "1 accepted");
        assert_eq!(
            lab.read(&format!("snapshots/snap-a/one{overlay}.snap")),
            lab.read(theirs)
        );
    }
    assert_eq!(lab.read(ONE), base);
    assert_contains(
        &lab.run("accept --from nightly", 0),
        "is the baseline already",
    );
}

fn an_output_folder_holds_the_last_runs_pending_snapshots() {
    let lab = changed();
    lab.write("text-two", "more");
    assert_contains(&lab.run("--filter snap-", 1), " review snap-a`");
    assert_eq!(lab.read(&format!("out/{PENDING}")), lab.read(PENDING));
    std::fs::remove_file(lab.path("text-two")).unwrap();
    lab.run("--tests snap-a", 1);
    for folder in ["out/snapshots", "snapshots"] {
        assert!(!lab.path(&format!("{folder}/snap-a/two.snap.new")).exists());
        assert!(lab.path(&format!("{folder}/snap-b/two.snap.new")).exists());
    }
    lab.run("accept --from out snap-a", 0);
    assert!(!lab.path(PENDING).exists());
    lab.run("--tests snap-a", 0);
    assert!(!lab.path(&format!("out/{PENDING}")).exists());
}

fn merged_shards_keep_their_pending_snapshots() {
    let lab = changed();
    lab.run("--filter snap- --shard 1/2 --out s1", 1);
    lab.write("fail", "");
    lab.run("--filter snap- --shard 2/2 --out s2", 1);
    let stale = "all/snapshots/snap-a/two.snap.new";
    lab.write(stale, &lab.read(PENDING));
    assert_contains(&lab.run("merge s1 s2 --out all", 1), "review --from all`");
    assert!(!lab.path(stale).exists());
    lab.run("reject", 0);
    let text = lab.run("accept --from all", 1);
    assert_contains(&text, "accepted  snap-a/one.snap");
    assert_contains(
        &text,
        "left      snap-b/one.snap: other checks of its case failed",
    );
}

fn a_foreign_output_folder_is_not_trusted() {
    let lab = changed();
    let base = lab.read(ONE);
    let good = from_elsewhere(&base.replace("is A", "is I"));
    let put =
        |name: &str, text: &str| lab.write(&format!("theirs/snapshots/{name}.snap.new"), text);
    put("snap-a/one", &good.replace("gfx942", "../../gfx942"));
    put("snap-a/deep/two", &good);
    put("snap-a/\x1b[2Jodd", &good);
    put("snap-a/broken", "---\ninfo: [\n---\ntext");
    put("no-such-case/one", &good);
    put("snap-b/one", &good);
    let link = lab.path("theirs/snapshots/snap-a/link.snap.new");
    std::os::unix::fs::symlink(lab.path(ONE), link).unwrap();

    let text = lab.run("accept --from theirs --for architecture", 1);
    assert_eq!(text.matches("left      ").count(), 6, "{text}");
    assert_lacks(&text, "\x1b");
    let listed = lab.run("list --snapshots", 0);
    let names: Vec<_> = listed
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    assert_eq!(
        names,
        [
            "snap-a/one.snap",
            "snap-b/one.snap",
            "snap-b/one@gfx942.snap"
        ]
    );
    assert_contains(
        &lab.run("accept --from programs", 2),
        "not the output folder of a run",
    );
}

fn the_emulator_is_not_hardware() {
    let lab = changed();
    let on_hardware = from_elsewhere(&lab.read(ONE));
    let emulated = on_hardware
        .replace("  rules:", "  emulated: true\n  rules:")
        .replace("is A", "is U");
    lab.write("theirs/snapshots/snap-a/one.snap.new", &emulated);
    lab.run("accept --from theirs", 0);
    assert_contains(&lab.run("list --snapshots", 0), "rocm (emulated gfx942");
    lab.run("--tests snap-a --update", 1);
    assert_eq!(lab.read(ONE), emulated);

    lab.write(ONE, &on_hardware.replace("99.2", "99.1"));
    for scope in ["all", "architecture", "version"] {
        let text = lab.run(&format!("accept --from theirs --for {scope}"), 1);
        assert_contains(&text, "hardware recorded its baseline");
    }
}

fn a_change_at_one_wave_size_names_its_stale_twin() {
    let lab = Lab::new();
    lab.write("text-sized", "lanes are active");
    lab.run("--tests snap-a --update --wave-size 32", 0);
    assert_lacks(
        &lab.run("--tests snap-a --update --wave-size 64", 0),
        "stale",
    );
    lab.write("text-sized", "lanes are busy");
    lab.run("--tests snap-a --wave-size 64", 1);
    assert_contains(&lab.run("accept", 0), "sized@wave32.snap may be stale");
    assert_contains(
        &lab.run("--tests snap-a --update --wave-size 32", 0),
        "sized@wave64.snap may be stale",
    );
}

fn an_old_run_does_not_undo_a_newer_baseline() {
    let lab = Lab::new();
    lab.write("text-one", "last night");
    lab.run("--tests snap-a --out nightly", 1);
    lab.write("text-one", "today");
    lab.run("--tests snap-a --update", 0);
    let said = lab.run("accept --from nightly", 1);
    assert_contains(&said, "its baseline has changed since that run");
    assert_contains(&lab.read("snapshots/snap-a/one.snap"), "today");
    lab.run("accept --from nightly --force", 0);
    assert_contains(&lab.read("snapshots/snap-a/one.snap"), "last night");
}
