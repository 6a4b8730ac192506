//! Hunting a failure that comes and goes.

use gdbcases::{Case, Cx, Result};

use crate::fixtures::{case, given, lab, launch};
use crate::lab::Lab;
use crate::support::{assert_contains, assert_lacks, eventually};

crate::tests![
    repetitions_use_every_gpu_at_once,
    a_hunt_names_the_attempt_and_where_it_parts,
];

pub const CASES: &[Case] = &[case("meets-itself", meeting), case("rare", rare)];

/// It ends only once each of three GPUs has had a repetition.
fn meeting(cx: &Cx) -> Result<()> {
    let mut program = launch(cx, "devices")?.spawn()?;
    std::fs::write(lab(&program.wait_for_line("sees ")?), "")?;
    eventually("the other repetitions", || {
        (0..3).all(|gpu| lab(&format!("sees {gpu}")).exists())
    });
    cx.check("they have met", true);
    Ok(())
}

fn repetitions_use_every_gpu_at_once() {
    Lab::new().run("--tests meets-itself --repeat 3 --devices 3 -j3", 0);
}

/// It goes wrong in the attempt that the file `unlucky` names.
fn rare(cx: &Cx) -> Result<()> {
    let is_unlucky = cx
        .folder()
        .ends_with(format!("attempt-{}", given("unlucky")));
    std::fs::write(
        cx.folder().join("value"),
        if is_unlucky { "8" } else { "7" },
    )?;
    let mut gdb = cx.launch_bare().debug()?;
    gdb.check("the value is read", "shell cat value; echo", "7")?;
    gdb.snapshot("value", ["shell cat value; echo"])
}

fn a_hunt_names_the_attempt_and_where_it_parts() {
    let lab = Lab::new();
    lab.run("--tests rare --update", 0);
    lab.write("unlucky", "11");
    let text = lab.run("--tests rare --until-failure --repeat 50 -j1", 1);
    assert_contains(&text, "1 of 11 runs failed");
    assert_contains(&text, "It failed in outputs/rare/attempt-11, and passed");
    assert_contains(&text, " (gdb) shell cat value; echo\n    -7\n    +8\n");
    assert_contains(&text, "--repeat 50 --until-failure");
    assert_lacks(&text, "mask");
    assert_lacks(&text, "accept");
    let is_kept = |number| {
        lab.path(&format!("out/outputs/rare/attempt-{number}"))
            .exists()
    };
    assert_eq!([2, 3, 11].map(is_kept), [false, true, true]);
}
