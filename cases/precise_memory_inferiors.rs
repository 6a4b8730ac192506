//! `set amdgpu precise-memory` belongs to an inferior, and passes to those that come from it.

use gdbcases::{Case, Cx, Debugger, Gpus, Need, Program, Result};

const NEEDS: &[Need] = &[Need::AmdgpuSettings, Need::MultiInferior];
const SHOW: &str = "show amdgpu precise-memory";
const REPORTING: &str = "AMDGPU precise memory access reporting";

pub const EXEC: Case = Case::new("precise-memory-exec", exec)
    .summary("The precise-memory setting outlives exec, in both follow modes")
    .programs(|| vec![Program::new("precise-memory-exec.cpp").host_only()])
    .needs(NEEDS)
    .gpus(Gpus::None);

pub const FORK: Case = Case::new("precise-memory-fork", fork)
    .summary("A forked child inherits the precise-memory setting")
    .programs(|| vec![Program::new("precise-memory-fork.cpp").host_only()])
    .needs(NEEDS)
    .gpus(Gpus::None);

pub const MULTI_INFERIORS: Case = Case::new("precise-memory-multi-inferiors", multi_inferiors)
    .summary("Each inferior has its own precise-memory setting, which a clone copies")
    .programs(Vec::new)
    .needs(NEEDS)
    .gpus(Gpus::None);

fn exec(cx: &Cx) -> Result<()> {
    cx.variant("follow-exec-mode=same", || follow_exec(cx, "same", 1));
    cx.variant("follow-exec-mode=new", || follow_exec(cx, "new", 2));
    Ok(())
}

fn follow_exec(cx: &Cx, mode: &str, inferior: u32) -> Result<()> {
    let mut gdb = turn_on_in_main(cx)?;
    gdb.quietly(&format!("set follow-exec-mode {mode}"))?;
    gdb.run_to("after_exec")?;
    gdb.check_int("the new program's inferior", "$_inferior", inferior)?;
    check_in_process(&mut gdb, "it is on after exec", "on")
}

fn fork(cx: &Cx) -> Result<()> {
    let mut gdb = turn_on_in_main(cx)?;
    gdb.quietly("set follow-fork-mode child")?;
    gdb.run_to("in_child")?;
    gdb.check_int("the child is a new inferior", "$_inferior", 2)?;
    check_in_process(&mut gdb, "it is on in the child", "on")
}

fn turn_on_in_main(cx: &Cx) -> Result<Debugger> {
    let mut gdb = cx.debug()?;
    // Whether a running process has it enabled depends on the GPUs, so only this is a snapshot.
    gdb.snapshot("default", [SHOW])?;
    gdb.run_to("main")?;
    check_in_process(&mut gdb, "it is off at first", "off")?;
    // It may warn that the GPUs cannot honour it.
    gdb.command("set amdgpu precise-memory on")?;
    check_in_process(&mut gdb, "it is on once set", "on")?;
    Ok(gdb)
}

/// Whether it is also enabled depends on the machine's GPUs.
fn check_in_process(gdb: &mut Debugger, name: &str, value: &str) -> Result<()> {
    let pattern = format!(r"^{REPORTING} is {value} \(currently (en|dis)abled\)\.$");
    gdb.check(name, SHOW, &pattern)?;
    Ok(())
}

fn multi_inferiors(cx: &Cx) -> Result<()> {
    cx.variant("add-inferior", || added_inferior(cx));
    cx.variant("clone-inferior with the default", || {
        cloned_inferior(cx, None)
    });
    cx.variant("clone-inferior with on", || cloned_inferior(cx, Some("on")));
    cx.variant("clone-inferior with off", || {
        cloned_inferior(cx, Some("off"))
    });
    Ok(())
}

fn added_inferior(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch_bare().debug()?;
    check_in_python(&mut gdb, "Python reads the default", "False")?;
    gdb.snapshot("turned on", [SHOW, "set amdgpu precise-memory", SHOW])?;
    check_in_python(&mut gdb, "Python reads the change", "True")?;

    gdb.command_expecting("add-inferior", "Added inferior 2")?;
    gdb.select_inferior(2)?;
    check_with_no_process(&mut gdb, "the new inferior has it off", "off")?;
    check_in_python(&mut gdb, "Python reads the new inferior's", "False")?;
    gdb.select_inferior(1)?;
    check_with_no_process(&mut gdb, "the first still has it on", "on")
}

fn cloned_inferior(cx: &Cx, chosen: Option<&str>) -> Result<()> {
    let mut gdb = cx.launch_bare().debug()?;
    check_with_no_process(&mut gdb, "it is off at first", "off")?;
    if let Some(value) = chosen {
        gdb.quietly(&format!("set amdgpu precise-memory {value}"))?;
        check_with_no_process(&mut gdb, "the original has what was set", value)?;
    }

    gdb.command_expecting("clone-inferior", "Added inferior 2")?;
    gdb.select_inferior(2)?;
    check_with_no_process(&mut gdb, "the clone has the same", chosen.unwrap_or("off"))
}

fn check_with_no_process(gdb: &mut Debugger, name: &str, value: &str) -> Result<()> {
    let expected = format!("{REPORTING} is {value} (currently disabled).");
    gdb.check_reply(name, SHOW, &expected)
}

fn check_in_python(gdb: &mut Debugger, name: &str, value: &str) -> Result<()> {
    let command = "python print(gdb.parameter('amdgpu precise-memory'))";
    gdb.given(Need::Python)
        .check(name, command, &format!("^{value}$"))
}
