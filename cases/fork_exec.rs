//! Following `fork` and `vfork`, then `exec`, where either the parent or the child uses the GPU.

use gdbcases::{Case, Cx, Debugger, Location, Need, Program, Result, gpu_function};

use super::common::inferior_and_frame;

pub const GPU_TO_NON_GPU: Case = Case::new("fork-exec-gpu-to-non-gpu", |cx| run(cx, Side::Parent))
    .summary("A GPU program forks and runs a plain one")
    .programs(|| programs(Side::Parent))
    .needs(&[Need::MultiInferior]);

pub const NON_GPU_TO_GPU: Case = Case::new("fork-exec-non-gpu-to-gpu", |cx| run(cx, Side::Child))
    .summary("A plain program forks and runs a GPU one")
    .programs(|| programs(Side::Child))
    .needs(&[Need::MultiInferior]);

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Parent,
    Child,
}

fn run(cx: &Cx, gpu_side: Side) -> Result<()> {
    let child = cx.build(&child_program(gpu_side))?;
    for fork in ["fork", "vfork"] {
        let parent = cx.build(&parent_program(gpu_side, fork))?;
        for followed in [Side::Parent, Side::Child] {
            for detach in ["on", "off"] {
                // A vfork's parent cannot run while its child is held.
                if fork == "vfork" && followed == Side::Parent && detach == "off" {
                    continue;
                }
                let mode = followed.name();
                let name = format!("{fork}: follow-fork-mode={mode}: detach-on-fork={detach}");
                cx.variant(name, || {
                    let mut gdb = cx.launch(&parent).arg(child.path()).debug()?;
                    gdb.quietly(&format!("set follow-fork-mode {mode}"))?;
                    gdb.quietly(&format!("set detach-on-fork {detach}"))?;
                    follow(cx, &mut gdb, followed, gpu_side)?;
                    if detach == "off" {
                        finish_the_other(cx, &mut gdb, followed.other())?;
                    }
                    Ok(())
                });
            }
        }
    }
    Ok(())
}

fn follow(cx: &Cx, gdb: &mut Debugger, followed: Side, gpu_side: Side) -> Result<()> {
    // The parent owns the terminal, and may end first.
    gdb.command("handle SIGHUP nostop noprint")?;
    let uses_gpu = followed == gpu_side;
    let place = if uses_gpu {
        gpu_function(&format!("{}_kernel", followed.name()))
    } else {
        Location::from(format!("{}_work", followed.name()))
    };
    if followed == Side::Parent {
        // Its first call comes before the fork.
        gdb.run_to(place.clone())?;
    }
    gdb.run_to(place)?;
    let inferior = gdb.focus()?.thread.inferior();
    cx.check_eq("the followed process stops", inferior, followed.inferior());
    if uses_gpu {
        cx.check("a wave stops", gdb.is_on_wave()?);
    } else {
        cx.check("a host thread stops", !gdb.is_on_wave()?);
    }
    let name = format!("in the {}", followed.name());
    if cx.supports(Need::Unoptimized, format!("snapshot: {name}")) {
        cx.snapshot(&name, &inferior_and_frame(gdb, followed.inferior())?);
    }
    let end = gdb.resume("continue")?;
    cx.check_exit_of("it exits normally", &end, followed.inferior());
    Ok(())
}

fn finish_the_other(cx: &Cx, gdb: &mut Debugger, other: Side) -> Result<()> {
    gdb.select_inferior(other.inferior())?;
    let end = gdb.resume("continue")?;
    cx.check_exit_of("the other exits normally", &end, other.inferior());
    Ok(())
}

fn programs(gpu_side: Side) -> Vec<Program> {
    vec![
        parent_program(gpu_side, "fork"),
        parent_program(gpu_side, "vfork"),
        child_program(gpu_side),
    ]
}

fn parent_program(gpu_side: Side, fork: &str) -> Program {
    program_of(Side::Parent, gpu_side).define("FORK", fork)
}

fn child_program(gpu_side: Side) -> Program {
    program_of(Side::Child, gpu_side)
}

fn program_of(side: Side, gpu_side: Side) -> Program {
    let program = Program::new("fork-exec.cpp");
    if side == gpu_side {
        program.define("USES_GPU", 1)
    } else {
        program.host_only()
    }
}

impl Side {
    fn name(self) -> &'static str {
        match self {
            Self::Parent => "parent",
            Self::Child => "child",
        }
    }

    fn inferior(self) -> u32 {
        match self {
            Self::Parent => 1,
            Self::Child => 2,
        }
    }

    fn other(self) -> Self {
        match self {
            Self::Parent => Self::Child,
            Self::Child => Self::Parent,
        }
    }
}
