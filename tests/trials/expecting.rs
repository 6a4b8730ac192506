//! The verbs that ask and check in one step can fail, and hold back what a target lacks.

use gdbcases::LaneFilter::Used;
use gdbcases::{Cx, Need, Program, Result, gpu_function};

use crate::lab::Lab;
use crate::support::{CHECKOUT, assert_contains};

crate::tests![each_verb_fails_when_it_should];

const REFUSED: [&str; 16] = [
    "nonsense",
    "info nonsense",
    "info line nothing",
    "print nothing",
    "print 1 +",
    "print *(int *) 0",
    "set var 1 = 2",
    "set non-stop on",
    "set confirm maybe",
    "frame 9",
    "down",
    "thread 99",
    "inferior 9",
    "condition 99",
    "handle SIGNOTHING nostop",
    "source nothing.gdb",
];

pub fn case(cx: &Cx) -> Result<()> {
    let executable = cx.build(&Program::new(format!("{CHECKOUT}/programs/simple.cpp")))?;
    let mut gdb = cx.launch(&executable).debug()?;
    gdb.run_to("main")?;
    cx.check("main is no wave", !gdb.is_on_wave()?);
    cx.check("main has no wave", gdb.selected_wave().is_err());
    cx.check("main has no lane", gdb.selected_lane().is_err());
    cx.check("no frame 9", gdb.select_frame(9).is_err());
    cx.check("no inferior 9", gdb.select_inferior(9).is_err());
    let refused = gdb.command_expecting("print nothing", r"^\$");
    cx.check("a refusal is an error", refused.is_err());
    for command in REFUSED {
        cx.check(format!("refused: {command}"), gdb.command(command).is_err());
    }
    let reply = gdb.reply_to("print nothing")?;
    cx.check_match("a refusal can be read", &reply, "^No symbol");
    cx.check(
        "an empty list is no refusal",
        gdb.command("info display").is_ok(),
    );

    let stop = gdb.run_to(gpu_function("add"))?;
    cx.check_stop("wrong function", &stop, "main");
    cx.check_hit("right hit", &stop, 2_u32, "add");
    cx.check_hit("another breakpoint", &stop, 1_u32, "add");
    cx.check_hit("a hit elsewhere", &stop, 2_u32, "main");
    cx.check_signal("no signal", &stop, "SIGTRAP");
    cx.check_exit("no exit", &stop, 0);
    cx.check_exit_of("no exit of an inferior", &stop, 1);
    cx.check_each("right rows", &[2, 4], |n| n % 2 == 0);
    cx.check_each("one wrong row", &[2, 3], |n| n % 2 == 0);
    cx.check_each("no rows", &[0; 0], |_| true);
    gdb.check_output("no output", "the sum")?;
    gdb.print("1")?;
    let dialogue = gdb.dialogue(|gdb| gdb.print("a").and_then(|_| gdb.print("b")))?;
    let both = r"\A\(gdb\) print a\n.* = 19\n\(gdb\) print b\n.* = 23\n\z";
    cx.check_match("right dialogue", &dialogue, both);
    cx.check_lanes("wrong lanes", &stop, [0, 1]);
    gdb.check_int("wrong value", "a", 20)?;
    gdb.check_int("no such symbol", "nothing", 0)?;
    gdb.check_int("no integer", "$void", 0)?;
    gdb.check_ints("right array", "{a, b}", [19, 23])?;
    gdb.check_ints("no array", "a", [19])?;
    gdb.check_string("right string", r#""ab""#, "ab")?;
    gdb.check_string("no string", "a", "19")?;
    gdb.check_dim3("right size", "blockDim", [1, 1, 1])?;
    gdb.check_dim3("no size", "a", [19, 1, 1])?;
    gdb.check_on_lanes("right lanes", Used, "a", [0], |_| 19)?;
    gdb.check_on_lanes("a lane is missing", Used, "a", [0, 1], |_| 19)?;
    gdb.check_on_lanes("no value on a lane", Used, "nothing", [0], |_| 19)?;
    cx.given(Need::Lanes).check("need met", false);
    cx.given(Need::Lanes)
        .and(Need::AmdIsa)
        .check("second unmet", true);
    gdb.given(Need::AmdIsa)
        .and(Need::Lanes)
        .check_int("first unmet", "a = 0", 0)?;
    gdb.check_int("its command was not sent", "a", 19)?;

    cx.require_that(true, "nothing is missing")?;
    cx.require_that(false, "it needs a third GPU")
}

fn each_verb_fails_when_it_should() {
    let lab = Lab::new();
    lab.run("--tests expecting", 1);
    let sum = lab.sum();
    for command in REFUSED {
        assert_contains(
            &sum,
            &format!("\nPASS: gdb.rocm/expecting.exp: refused: {command}\n"),
        );
    }
    for (verdict, name) in [
        ("PASS", "main is no wave"),
        ("PASS", "main has no wave"),
        ("PASS", "main has no lane"),
        ("PASS", "no frame 9"),
        ("PASS", "no inferior 9"),
        ("PASS", "a refusal is an error"),
        ("PASS", "a refusal can be read"),
        ("PASS", "an empty list is no refusal"),
        ("FAIL", "wrong function"),
        ("PASS", "right hit"),
        ("FAIL", "another breakpoint"),
        ("FAIL", "a hit elsewhere"),
        ("FAIL", "no signal"),
        ("FAIL", "no exit"),
        ("FAIL", "no exit of an inferior"),
        ("PASS", "right rows"),
        ("FAIL", "one wrong row"),
        ("FAIL", "no rows"),
        ("FAIL", "no output"),
        ("PASS", "right dialogue"),
        ("FAIL", "wrong lanes"),
        ("FAIL", "wrong value"),
        ("FAIL", "no such symbol"),
        ("FAIL", "no integer"),
        ("PASS", "right array"),
        ("FAIL", "no array"),
        ("PASS", "right string"),
        ("FAIL", "no string"),
        ("PASS", "right size"),
        ("FAIL", "no size"),
        ("PASS", "right lanes"),
        ("FAIL", "a lane is missing"),
        ("FAIL", "no value on a lane"),
        ("FAIL", "need met"),
        ("UNSUPPORTED", "second unmet"),
        ("UNSUPPORTED", "first unmet"),
        ("PASS", "its command was not sent"),
        ("UNSUPPORTED", "require failed (it needs a third GPU)"),
    ] {
        assert_contains(
            &sum,
            &format!("\n{verdict}: gdb.rocm/expecting.exp: {name}"),
        );
    }
}
