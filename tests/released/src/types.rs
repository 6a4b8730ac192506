//! Every released field and variant, with its type. Compiling this is the check.
//!
//! A `match` without a wildcard also fails when a variant is added to an enum that was closed.

#![allow(dead_code, clippy::type_complexity)]

use std::collections::BTreeMap;
use std::time::Duration;

use gdbcases::*;

fn is<T>(_: T) {}

fn agent(it: Agent) {
    is::<String>(it.architecture);
    is::<bool>(it.current);
    is::<bool>(it.debuggable);
    is::<u32>(it.id);
    is::<String>(it.location);
    is::<String>(it.name);
}

fn breakpoint(it: Breakpoint) {
    is::<Option<u32>>(it.line);
    is::<u32>(it.number);
    is::<bool>(it.pending);
}

fn dispatch(it: Dispatch) {
    is::<u32>(it.agent);
    is::<BTreeMap<String, String>>(it.cells);
    is::<bool>(it.current);
    is::<Dim3>(it.grid);
    is::<u32>(it.id);
    is::<String>(it.kernel);
    is::<Dim3>(it.workgroup);
}

fn focus(it: Focus) {
    is::<Option<Frame>>(it.frame);
    is::<bool>(it.inactive);
    is::<Option<LaneId>>(it.lane);
    is::<ThreadId>(it.thread);
}

fn frame(it: Frame) {
    is::<Option<u64>>(it.address);
    is::<Vec<(String, String)>>(it.arguments);
    is::<Option<String>>(it.file);
    is::<String>(it.function);
    is::<Option<u32>>(it.level);
    is::<Option<String>>(it.library);
    is::<Option<u32>>(it.line);
}

fn hang(it: Hang) {
    is::<Vec<WaveGroup>>(it.groups);
    is::<Vec<Rank>>(it.ranks);
}

fn lane(it: Lane) {
    is::<bool>(it.current);
    is::<Option<Frame>>(it.frame);
    is::<String>(it.frame_text);
    is::<LaneId>(it.id);
    is::<u32>(it.index);
    is::<LaneState>(it.state);
}

fn lane_id(it: LaneId) {
    is::<u32>(it.index);
    is::<WaveId>(it.wave);
    is::<Option<Dim3>>(it.work_item);
}

fn mi_record(it: MiRecord) {
    is::<String>(it.class);
    is::<MiValue>(it.results);
    is::<Option<u64>>(it.token);
}

fn mi_reply(it: MiReply) {
    is::<String>(it.console);
    is::<Vec<MiRecord>>(it.notices);
    is::<MiRecord>(it.result);
}

fn queue(it: Queue) {
    is::<u32>(it.agent);
    is::<bool>(it.current);
    is::<u32>(it.id);
    is::<String>(it.kind);
    is::<Option<u64>>(it.read);
    is::<u64>(it.size);
    is::<Option<u64>>(it.write);
}

fn rank(it: Rank) {
    is::<Option<u32>>(it.number);
    is::<u32>(it.pid);
    is::<Vec<(WaveId, Vec<Frame>)>>(it.waves);
}

fn stop(it: Stop) {
    is::<Option<Frame>>(it.frame);
    is::<Option<u32>>(it.inferior);
    is::<Vec<u32>>(it.lanes);
    is::<Option<u32>>(it.line);
    is::<StopReason>(it.reason);
    is::<Option<Value>>(it.returned);
    is::<Option<LaneId>>(it.switched_to);
    is::<String>(it.text);
    is::<Option<ThreadId>>(it.thread);
    is::<Option<String>>(it.thread_name);
}

fn thread(it: Thread) {
    is::<bool>(it.current);
    is::<Option<Frame>>(it.frame);
    is::<ThreadId>(it.id);
    is::<Option<String>>(it.name);
    is::<Option<WaveId>>(it.wave);
}

fn wave_group(it: WaveGroup) {
    is::<Vec<Frame>>(it.frames);
    is::<Vec<(u32, WaveId)>>(it.members);
}

fn wave_id(it: WaveId) {
    is::<Option<u32>>(it.agent);
    is::<Option<Dim3>>(it.cluster);
    is::<Option<u32>>(it.dispatch);
    is::<Option<Dim3>>(it.group);
    is::<Option<u32>>(it.index);
    is::<Option<u64>>(it.number);
    is::<Option<u32>>(it.queue);
}

fn error(it: Error) {
    match it {
        Error::Build { output, program } => {
            is::<String>(output);
            is::<String>(program);
        }
        Error::DebuggerLost { how, last_words } => {
            is::<String>(how);
            is::<String>(last_words);
        }
        Error::Io { action, source } => {
            is::<String>(action);
            is::<std::io::Error>(source);
        }
        Error::Setup(inner) => is::<String>(inner),
        Error::Timeout {
            actual,
            awaited,
            limit,
        } => {
            is::<String>(actual);
            is::<String>(awaited);
            is::<Duration>(limit);
        }
        Error::Unexpected { actual, expected } => {
            is::<String>(actual);
            is::<String>(expected);
        }
        Error::Unsupported(inner) => is::<String>(inner),
        _ => {}
    }
}

fn exit(it: Exit) {
    match it {
        Exit::Code(inner) => is::<i32>(inner),
        Exit::Signal(inner) => is::<String>(inner),
    }
}

fn gpus(it: Gpus) {
    match it {
        Gpus::Exactly(inner) => is::<usize>(inner),
        Gpus::Machine => {}
        Gpus::UpTo(inner) => is::<usize>(inner),
        _ => {}
    }
}

fn lane_filter(it: LaneFilter) {
    match it {
        LaneFilter::Active => {}
        LaneFilter::All => {}
        LaneFilter::Inactive => {}
        LaneFilter::Used => {}
    }
}

fn lane_state(it: LaneState) {
    match it {
        LaneState::Active => {}
        LaneState::Inactive => {}
        LaneState::Running => {}
        LaneState::Unused => {}
    }
}

fn mi_value(it: MiValue) {
    match it {
        MiValue::Items(inner) => is::<Vec<(String, MiValue)>>(inner),
        MiValue::Missing => {}
        MiValue::Text(inner) => is::<String>(inner),
        _ => {}
    }
}

fn need(it: Need) {
    match it {
        Need::AddressSpaces => {}
        Need::AmdIsa => {}
        Need::AmdRuntime => {}
        Need::Attach => {}
        Need::DeviceWatchpoints => {}
        Need::HipLanguage => {}
        Need::HostNativeAtomics => {}
        Need::KernelCores => {}
        Need::LanesInMi => {}
        Need::LateCodeLoading => {}
        Need::LockStep => {}
        Need::Mpi => {}
        Need::MultiInferior => {}
        Need::NonStop => {}
        Need::Python => {}
        Need::RocShmem => {}
        Need::RocgdbWording => {}
        Need::SharedDevice => {}
        Need::TrapsWhileStepping => {}
        Need::Unoptimized => {}
        Need::WaveThreads => {}
        _ => {}
    }
}

fn stop_reason(it: StopReason) {
    match it {
        StopReason::Breakpoint(inner) => is::<u32>(inner),
        StopReason::Exited(inner) => is::<Exit>(inner),
        StopReason::Signal(inner) => is::<String>(inner),
        StopReason::Stepped => {}
        StopReason::Stopped => {}
        StopReason::ThreadExited => {}
        StopReason::Watchpoint { new, number, old } => {
            is::<Option<Value>>(new);
            is::<u32>(number);
            is::<Option<Value>>(old);
        }
        _ => {}
    }
}
