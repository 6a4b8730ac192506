//! How cuda-gdb is spoken to. Its warps are not threads, so this gives them numbers of its own.

mod normalize;
mod parse;
#[cfg(test)]
mod tests;
mod words;

use std::cell::RefCell;
use std::collections::BTreeMap;

use self::parse::WARP_SIZE;
use crate::gdb::model::{
    Agent, Breakpoint, Dim3, Dispatch, Focus, Frame, Lane, LaneFilter, LaneId, LaneState, Queue,
    Stop, StopReason, Thread, ThreadId, WaveId,
};
use crate::gdb::parse as gdb;
use crate::gdb::parse::{Switch, unreadable};
use crate::gdb::session::{Dialect, Session};
use crate::snapshot::normalize::Rules;
use crate::sys::error::{Error, Result};
use crate::sys::text::re;

/// Above the number of any host thread.
const FIRST_WARP_NUMBER: u32 = 1 << 20;

#[derive(Default)]
pub(super) struct CudaGdb {
    /// The warps that have a number, each with a work-item that selects it.
    warps: RefCell<Vec<(WaveId, Dim3)>>,
    conditions: RefCell<BTreeMap<u32, String>>,
}

fn triple([x, y, z]: Dim3) -> String {
    format!("({x},{y},{z})")
}

fn warp_index([x, y, z]: Dim3, [width, height, _]: Dim3) -> u32 {
    ((z * height + y) * width + x) / WARP_SIZE
}

/// The signal that an AMD GPU gives for the same mistake.
fn signal_for_exception(exception: &str) -> Option<&'static str> {
    match exception {
        // Warp Out-of-range Address, in shared or local memory.
        "CUDA_EXCEPTION_5" => Some("SIGBUS"),
        // Warp Assert.
        "CUDA_EXCEPTION_12" => Some("SIGABRT"),
        _ => None,
    }
}

/// `cuda lane N` may leave the warp when that lane has ended, so work-items are named in full.
fn select(session: &mut Session, wave: WaveId, item: Dim3) -> Result<()> {
    let kernel = wave.dispatch.unwrap_or(0);
    let block = triple(wave.group.unwrap_or_default());
    let reply = session.command(&format!(
        "cuda kernel {kernel} block {block} thread {}",
        triple(item)
    ))?;
    match parse::focus(&reply) {
        Some(lane) if lane.work_item == Some(item) => Ok(()),
        None if reply.starts_with("CUDA focus unchanged.") => Ok(()),
        _ => Err(Error::unexpected(
            format!("the focus on work-item {}", triple(item)),
            reply,
        )),
    }
}

fn selected_lane(session: &mut Session) -> Result<LaneId> {
    let reply = session.command("thread")?;
    parse::focus(&reply).ok_or_else(|| unreadable("the focus on a warp", words::FILE, reply))
}

impl CudaGdb {
    fn number(&self, wave: WaveId, item: Dim3) -> ThreadId {
        let mut warps = self.warps.borrow_mut();
        let place = warps
            .iter()
            .position(|(known, _)| *known == wave)
            .unwrap_or(warps.len());
        match warps.get_mut(place) {
            Some(known) => known.1 = item,
            None => warps.push((wave, item)),
        }
        ThreadId {
            inferior: None,
            number: FIRST_WARP_NUMBER + place as u32,
        }
    }

    /// The lanes of `lanes` on which the breakpoint's condition holds. cuda-gdb names only one.
    fn lanes_hit(&self, session: &mut Session, breakpoint: u32) -> Result<Vec<u32>> {
        let condition = self.conditions.borrow().get(&breakpoint).cloned();
        let Some(condition) = condition else {
            return Ok(self
                .lanes(session, LaneFilter::Active)?
                .iter()
                .map(|lane| lane.index)
                .collect());
        };
        let replies = self.on_lanes(
            session,
            LaneFilter::Active,
            &format!("print ({condition}) != 0"),
        )?;
        let holds = |(lane, reply): &(LaneId, String)| {
            Ok((gdb::value(reply)?.int()? != 0).then_some(lane.index))
        };
        replies
            .iter()
            .map(holds)
            .filter_map(Result::transpose)
            .collect()
    }
}

impl Dialect for CudaGdb {
    fn rules(&self) -> &'static Rules {
        normalize::RULES
    }

    fn switch(&self, line: &str) -> Option<Switch> {
        words::SWITCHING.starts(line).then(|| Switch {
            thread: None,
            lane: parse::focus(line),
        })
    }

    fn disables_gpu_debugging(&self, line: &str) -> bool {
        line.starts_with("warning: ")
            && line.contains("CUDA")
            && line.contains("debugging")
            && line.contains("disabled")
    }

    fn wave_condition(&self, [x, y, z]: Dim3, index: u32) -> String {
        let item = "((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)";
        format!(
            "blockIdx.x == {x} && blockIdx.y == {y} && blockIdx.z == {z} && {item} / {WARP_SIZE} == {index}"
        )
    }

    fn set_breakpoint(
        &self,
        session: &mut Session,
        verb: &str,
        place: &str,
        condition: Option<&str>,
    ) -> Result<Breakpoint> {
        let point = session.set_breakpoint(verb, place, condition)?;
        self.conditions
            .borrow_mut()
            .extend(condition.map(|condition| (point.number, condition.to_owned())));
        Ok(point)
    }

    fn complete_stop(&self, session: &mut Session, stop: &mut Stop) -> Result<()> {
        stop.frame.iter_mut().for_each(parse::tidy);
        if let StopReason::Signal(name) = &mut stop.reason
            && let Some(signal) = signal_for_exception(name)
        {
            *name = signal.into();
        }
        // An exception's banner names a host thread, and no switch follows if the warp had the focus.
        let is_on_device = words::STOP_ON_DEVICE.is_in(&stop.text) || stop.switched_to.is_some();
        if is_on_device {
            stop.thread = Some(self.focus(session)?.thread);
            if let StopReason::Breakpoint(number) = stop.reason {
                stop.lanes = self.lanes_hit(session, number)?;
            }
        }
        Ok(())
    }

    fn threads(&self, session: &mut Session) -> Result<Vec<Thread>> {
        let on_host = session.query("info threads")?;
        let mut threads = Vec::new();
        // A GPU core has no host threads, and this row stands in for them.
        if !on_host.contains(" <main task> ") {
            threads = gdb::threads(&on_host, |_| None)?;
        }
        session.command("set cuda coalescing off")?;
        for kernel in self.dispatches(session)? {
            let mut warps: BTreeMap<(Dim3, u32), Thread> = BTreeMap::new();
            for item in parse::work_items(
                &session.query(&format!("info cuda threads kernel {}", kernel.id))?,
            )? {
                let index = warp_index(item.thread, kernel.workgroup);
                let wave = WaveId {
                    agent: Some(item.device),
                    dispatch: Some(kernel.id),
                    group: Some(item.block),
                    index: Some(index),
                    ..WaveId::default()
                };
                let new = || Thread {
                    id: self.number(wave, item.thread),
                    current: false,
                    wave: Some(wave),
                    name: None,
                    frame: Some(item.frame),
                };
                warps.entry((item.block, index)).or_insert_with(new).current |= item.current;
            }
            threads.extend(warps.into_values());
        }
        Ok(threads)
    }

    fn select_thread(&self, session: &mut Session, thread: ThreadId) -> Result<Focus> {
        let warp = thread
            .number
            .checked_sub(FIRST_WARP_NUMBER)
            .and_then(|place| self.warps.borrow().get(place as usize).copied());
        match warp {
            Some((wave, item)) => select(session, wave, item)?,
            None => drop(session.query(&format!("thread {thread}"))?),
        }
        self.focus(session)
    }

    fn select_lane(&self, session: &mut Session, wanted: u32) -> Result<Focus> {
        let lanes = self.lanes(session, LaneFilter::Used)?;
        let lane = lanes.iter().find(|lane| lane.index == wanted);
        let lane = lane.ok_or_else(|| {
            Error::unexpected(
                format!("a lane {wanted}"),
                format!("{} other lanes", lanes.len()),
            )
        })?;
        select(session, lane.id.wave, lane.id.work_item.unwrap_or_default())?;
        Ok(Focus {
            inactive: lane.state != LaneState::Active,
            ..self.focus(session)?
        })
    }

    fn focus(&self, session: &mut Session) -> Result<Focus> {
        let reply = session.command("thread")?;
        let mut frame = gdb::backtrace(&session.command("frame")?)
            .ok()
            .and_then(|frames| frames.into_iter().next());
        frame.iter_mut().for_each(parse::tidy);
        let Some(mut lane) = parse::focus(&reply) else {
            let thread = re!(r"\[Current thread is ([\d.]+)")
                .captures(&reply)
                .and_then(|found| gdb::thread_id(&found[1]));
            let thread = thread.ok_or_else(|| Error::unexpected("a selected thread", &reply))?;
            return Ok(Focus {
                thread,
                lane: None,
                inactive: false,
                frame,
            });
        };
        let item = lane.work_item.unwrap_or_default();
        lane.wave.index = Some(warp_index(
            item,
            gdb::value(&session.command("print blockDim")?)?.dim3()?,
        ));
        Ok(Focus {
            thread: self.number(lane.wave, item),
            lane: Some(lane),
            inactive: false,
            frame,
        })
    }

    fn lanes(&self, session: &mut Session, filter: LaneFilter) -> Result<Vec<Lane>> {
        let wave = parse::focus(&session.command("thread")?)
            .map(|lane| lane.wave)
            .unwrap_or_default();
        let mut lanes = parse::lanes(&session.query("info cuda lanes")?, wave)?;
        lanes.retain(|lane| match filter {
            LaneFilter::Active => lane.state == LaneState::Active,
            LaneFilter::Inactive => lane.state == LaneState::Inactive,
            LaneFilter::Used | LaneFilter::All => true,
        });
        Ok(lanes)
    }

    fn on_lanes(
        &self,
        session: &mut Session,
        filter: LaneFilter,
        command: &str,
    ) -> Result<Vec<(LaneId, String)>> {
        let before = selected_lane(session)?;
        let mut replies = Vec::new();
        for lane in self.lanes(session, filter)? {
            select(session, lane.id.wave, lane.id.work_item.unwrap_or_default())?;
            replies.push((lane.id, session.query(command)?));
        }
        select(session, before.wave, before.work_item.unwrap_or_default())?;
        Ok(replies)
    }

    fn backtrace(&self, session: &mut Session) -> Result<Vec<Frame>> {
        let mut frames = gdb::backtrace(&session.query("backtrace")?)?;
        frames.iter_mut().for_each(parse::tidy);
        Ok(frames)
    }

    // The host's core would be a second file, of more than 10 GB.
    fn saving_core(&self, file: &str) -> (String, &'static str) {
        let command = format!("generate-core-file --no-cpu --cuda-core-file {file}");
        (command, "Generating GPU core dump")
    }

    fn loading_core(&self, file: &str) -> (String, &'static str) {
        (format!("target cudacore {file}"), "CUDA kernel ")
    }

    fn toolkit_headers(&self) -> &'static [&'static str] {
        &["/include/hip", "/include/crt/", "/include/cuda"]
    }

    fn where_all_are(&self) -> &'static [&'static str] {
        &[
            "set cuda coalescing on",
            "info cuda threads",
            "backtrace",
            "thread apply all -c backtrace",
        ]
    }

    fn agents(&self, session: &mut Session) -> Result<Vec<Agent>> {
        parse::devices(&session.query("info cuda devices")?)
    }

    fn queues(&self, _: &mut Session) -> Result<Vec<Queue>> {
        Err(Error::Unsupported("cuda-gdb does not show queues".into()))
    }

    fn dispatches(&self, session: &mut Session) -> Result<Vec<Dispatch>> {
        parse::kernels(&session.query("info cuda kernels")?)
    }
}
