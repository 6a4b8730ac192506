//! `hang`: attaches to each process in turn, looks, and detaches.

use super::{App, say};
use crate::error::IoContext;
use crate::event::EventWriter;
use crate::run::results::TargetInfo;
use crate::suite::Suite;
use crate::text::printable;
use crate::{Case, Cx, Error, Gpus, Hang, Rank, Result, system};

pub(super) fn hang(app: &App, pids: &[u32]) -> Result<u8> {
    if let Some(gone) = pids
        .iter()
        .find(|pid| !std::path::Path::new(&format!("/proc/{pid}")).exists())
    {
        return Err(Error::Setup(format!("there is no process {gone}")));
    }
    let folder = tempfile::tempdir().cannot("create a temporary folder")?;
    let mut setup = app.setup(Suite::checked_out(folder.path()))?;
    setup.out_dir = folder.path().into();
    say!("Target {}", TargetInfo::of(&setup.target));
    system::adopt_orphans()?;
    // The processes have the GPUs already.
    let cx = Cx::new(
        &Case::new("hang", |_| Ok(())).gpus(Gpus::Exactly(0)),
        setup,
        EventWriter::new(std::io::sink()),
    );

    let (mut ranks, mut failures) = (Vec::<Rank>::new(), 0);
    for &pid in pids {
        if ranks.iter().any(|rank| rank.pid == pid) {
            continue;
        }
        match cx.host().off_the_clock(|| sample(&cx, pid)) {
            Ok(rank) => ranks.push(rank),
            Err(error) => {
                eprintln!("error: process {pid}: {}", printable(&error.to_string()));
                failures += 1;
            }
        }
    }
    if ranks.is_empty() {
        return Ok(2);
    }
    say!("{}", Hang::new(ranks).to_string().trim_end());
    Ok(u8::from(failures > 0))
}

fn sample(cx: &Cx, pid: u32) -> Result<Rank> {
    let mut gdb = cx.launch_bare().debug()?;
    gdb.attach(pid)?;
    let rank = Rank::sample(&mut gdb, pid);
    let detached = gdb.detach();
    rank.and_then(|rank| detached.map(|_| rank))
}
