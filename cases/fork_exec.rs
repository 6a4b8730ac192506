//! Following `fork` and `vfork`, then `exec`, where either the parent or the child uses the GPU.

use gdbcases::{Case, Cx, Executable, Need, Program, Result};

use super::common::EXITED;

pub const GPU_TO_NON_GPU: Case = Case::new("fork-exec-gpu-to-non-gpu", |cx| run(cx, true))
    .summary("A GPU program forks and runs a plain one")
    .programs(|| programs(true))
    .needs(&[Need::MultiInferior]);

pub const NON_GPU_TO_GPU: Case = Case::new("fork-exec-non-gpu-to-gpu", |cx| run(cx, false))
    .summary("A plain program forks and runs a GPU one")
    .programs(|| programs(false))
    .needs(&[Need::MultiInferior]);

const FORKS: [&str; 2] = ["fork", "vfork"];

/// A parent for each of [`FORKS`], and then the child.
fn programs(parent_uses_gpu: bool) -> Vec<Program> {
    let plain = Program::new("fork-exec.cpp");
    let on_gpu = plain.clone().define("USES_GPU", 1);
    let (parent, child) = if parent_uses_gpu {
        (on_gpu, plain)
    } else {
        (plain, on_gpu)
    };
    FORKS
        .iter()
        .map(|fork| parent.clone().define("FORK", fork))
        .chain([child])
        .collect()
}

fn run(cx: &Cx, parent_uses_gpu: bool) -> Result<()> {
    let built = programs(parent_uses_gpu)
        .iter()
        .map(|program| cx.build(program))
        .collect::<Result<Vec<_>>>()?;
    for (fork, parent) in FORKS.into_iter().zip(&built) {
        for (followed, detach) in [
            ("parent", "on"),
            ("parent", "off"),
            ("child", "on"),
            ("child", "off"),
        ] {
            // A vfork's parent cannot run while its child is held.
            if (fork, followed, detach) != ("vfork", "parent", "off") {
                let uses_gpu = parent_uses_gpu == (followed == "parent");
                let name = format!("{fork}: follow-fork-mode={followed}: detach-on-fork={detach}");
                cx.variant(name, || {
                    follow(
                        cx,
                        [parent, &built[FORKS.len()]],
                        followed,
                        detach,
                        uses_gpu,
                    )
                });
            }
        }
    }
    Ok(())
}

fn follow(
    cx: &Cx,
    [parent, child]: [&Executable; 2],
    followed: &str,
    detach: &str,
    uses_gpu: bool,
) -> Result<()> {
    let mut gdb = cx.launch(parent).arg(child.path()).debug()?;
    gdb.quietly(&format!("set follow-fork-mode {followed}"))?;
    gdb.quietly(&format!("set detach-on-fork {detach}"))?;
    // The parent owns the terminal, and may end first.
    gdb.command("handle SIGHUP nostop noprint")?;
    let function = format!("{followed}_{}", if uses_gpu { "kernel" } else { "work" });
    let (own, other) = if followed == "parent" { (1, 2) } else { (2, 1) };

    gdb.run_to(&*function)?;
    if followed == "parent" {
        // Its first call came before the fork.
        gdb.run_to(&*function)?;
    }
    let focus = gdb.focus()?;
    cx.check_eq(
        "the followed process stops, in a wave if it uses the GPU",
        (focus.thread.inferior(), focus.lane.is_some()),
        (own, uses_gpu),
    );
    let end = gdb.resume("continue")?;
    cx.check_eq(
        "it exits normally",
        (end.reason, end.inferior),
        (EXITED, Some(own)),
    );
    if detach == "off" {
        gdb.command(&format!("inferior {other}"))?;
        let end = gdb.resume("continue")?;
        cx.check_eq(
            "the other exits normally",
            (end.reason, end.inferior),
            (EXITED, Some(other)),
        );
    }
    Ok(())
}
