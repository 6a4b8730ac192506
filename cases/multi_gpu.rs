//! What the cases on `multi-gpu.h` share.

use gdbcases::{Cx, Debugger, Error, Gpus, Need, Required, Result, Rows, Table, ThreadId};

/// As many as the programs can use.
pub const EVERY_GPU: Gpus = Gpus::UpTo(64);

/// The devices form a ring.
pub fn device_after(cx: &Cx, device: usize) -> usize {
    (device + 1) % cx.gpu_count()
}

/// What the programs first put in the memory of this device.
pub fn first_value(device: usize) -> i128 {
    100 * (device as i128 + 1)
}

/// Which agent each of HIP's devices is. The two are numbered apart, so they are matched by their
/// places on the PCI bus. There is no answer where a GPU is split into devices that share a place.
pub fn agents_of_devices(cx: &Cx, gdb: &mut Debugger) -> Result<Option<Vec<u32>>> {
    let agents = gdb.agents()?;
    let mut ids = Vec::new();
    for device in 0..cx.gpu_count() {
        let location = gdb
            .print(&format!("'multi-gpu.h'::pci_locations[{device}]"))?
            .string()?;
        let there = agents.such_that(|agent| agent.debuggable && is_at(&agent.location, &location));
        if there.len() > 1 {
            return Ok(None);
        }
        ids.push(there.only(&format!("an agent at {location}"))?.id);
    }
    Ok(Some(ids))
}

/// An agent's location ends with a function's number, and has no domain before ROCm 6.2.
fn is_at(agent_location: &str, device_location: &str) -> bool {
    let without_function = agent_location.rsplit_once('.');
    without_function.is_some_and(|(place, _)| device_location.ends_with(place))
}

/// Checks that the selected wave runs on this device, and that its agent is starred.
#[track_caller]
pub fn check_device(cx: &Cx, gdb: &mut Debugger, who: &str, device: usize) -> Result<()> {
    let name = format!("{who} is on its device");
    if !cx.supports(Need::DeviceTables, &name) {
        return Ok(());
    }
    let agent = gdb.selected_agent()?;
    cx.check_eq(
        format!("{who} stars its agent"),
        gdb.agents()?.starred(),
        [agent],
    );
    if let Some(agents) = agents_of_devices(cx, gdb)? {
        cx.check_eq(name, agent, agents[device]);
    } else {
        cx.untested(&name, "several devices share a place on the PCI bus");
    }
    Ok(())
}

/// Selects the wave of the program's `LiveWave` that has this role.
pub fn select_live_wave(gdb: &mut Debugger, role: &str) -> Result<ThreadId> {
    for wave in gdb.waves()? {
        gdb.select_thread(wave.id)?;
        let kernel = gdb.backtrace()?.pop().required("a frame")?;
        if kernel.argument("role") == Some(role) {
            return Ok(wave.id);
        }
    }
    Err(Error::unexpected(
        format!("a wave with the role {role}"),
        "none",
    ))
}

/// The waves of the program's `LiveWave`s, for a debugger that cannot read their roles.
pub fn live_waves(gdb: &mut Debugger) -> Result<Vec<ThreadId>> {
    Ok(gdb
        .waves()?
        .such_that(|wave| wave.function() == "stay_alive")
        .ids())
}
