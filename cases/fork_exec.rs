//! Following `fork` and `vfork`, then `exec`, where either the parent or the child uses the GPU.

use gdbcases::{Case, Cx, Debugger, Location, Need, Program, Result, gpu_function};

use super::common::inferior_and_frame;

pub const GPU_TO_NON_GPU: Case = Case::new("fork-exec-gpu-to-non-gpu", |cx| run(cx, "parent"))
    .summary("A GPU program forks and runs a plain one")
    .programs(|| programs("parent"))
    .needs(&[Need::MultiInferior]);

pub const NON_GPU_TO_GPU: Case = Case::new("fork-exec-non-gpu-to-gpu", |cx| run(cx, "child"))
    .summary("A plain program forks and runs a GPU one")
    .programs(|| programs("child"))
    .needs(&[Need::MultiInferior]);

/// `gpu_side` is the one that uses the GPU.
fn run(cx: &Cx, gpu_side: &str) -> Result<()> {
    let variant = |fork: &str, mode: &str, detach: &str| {
        let name = format!("{fork}: follow-fork-mode={mode}: detach-on-fork={detach}");
        cx.variant(name, || {
            let child = cx.build(&program("child", gpu_side))?;
            let parent = cx.build(&parent_program(gpu_side, fork))?;
            let mut gdb = cx.launch(&parent).arg(child.path()).debug()?;
            gdb.quietly(&format!("set follow-fork-mode {mode}"))?;
            gdb.quietly(&format!("set detach-on-fork {detach}"))?;
            follow(cx, &mut gdb, mode, gpu_side)?;
            if detach == "off" {
                finish_the_other(cx, &mut gdb, mode)?;
            }
            Ok(())
        });
    };
    variant("fork", "parent", "on");
    variant("fork", "parent", "off");
    variant("fork", "child", "on");
    variant("fork", "child", "off");
    // A vfork's parent cannot run while its child is held, so following the parent has no "off".
    variant("vfork", "parent", "on");
    variant("vfork", "child", "on");
    variant("vfork", "child", "off");
    Ok(())
}

fn follow(cx: &Cx, gdb: &mut Debugger, followed: &str, gpu_side: &str) -> Result<()> {
    // The parent owns the terminal, and may end first.
    gdb.command("handle SIGHUP nostop noprint")?;
    let uses_gpu = followed == gpu_side;
    let place = if uses_gpu {
        gpu_function(&format!("{followed}_kernel"))
    } else {
        Location::from(format!("{followed}_work"))
    };
    if followed == "parent" {
        // Its first call comes before the fork.
        gdb.run_to(place.clone())?;
    }
    gdb.run_to(place)?;
    let inferior = if followed == "parent" { 1 } else { 2 };
    cx.check_eq(
        "the followed process stops",
        gdb.focus()?.thread.inferior(),
        inferior,
    );
    if uses_gpu {
        gdb.check_on_wave("a wave stops")?;
    } else {
        gdb.check_on_host("a host thread stops")?;
    }
    if cx.supports(Need::Unoptimized, "its frame") {
        let dialogue = inferior_and_frame(gdb, inferior)?;
        cx.snapshot(&format!("in the {followed}"), &dialogue);
    }
    let end = gdb.resume("continue")?;
    cx.check_exit_of("it exits normally", &end, inferior);
    Ok(())
}

fn finish_the_other(cx: &Cx, gdb: &mut Debugger, followed: &str) -> Result<()> {
    let other = if followed == "parent" { 2 } else { 1 };
    gdb.select_inferior(other)?;
    let end = gdb.resume("continue")?;
    cx.check_exit_of("the other exits normally", &end, other);
    Ok(())
}

fn programs(gpu_side: &str) -> Vec<Program> {
    vec![
        parent_program(gpu_side, "fork"),
        parent_program(gpu_side, "vfork"),
        program("child", gpu_side),
    ]
}

fn parent_program(gpu_side: &str, fork: &str) -> Program {
    program("parent", gpu_side).define("FORK", fork)
}

fn program(side: &str, gpu_side: &str) -> Program {
    let program = Program::new("fork-exec.cpp");
    if side == gpu_side {
        program.define("USES_GPU", 1)
    } else {
        program.host_only()
    }
}
