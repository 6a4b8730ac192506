//! The parsers against published ROCgdb output, from the folder in `ROCGDB_TRANSCRIPTS`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Rocgdb, parse};
use crate::gdb::model::{Dim3, Frame, LaneId, LaneState, Stop, StopReason};
use crate::gdb::session::Dialect;
use crate::testing::optional::report_skip;

/// By the number that starts each file's name.
fn transcripts() -> Option<BTreeMap<u32, String>> {
    let Some(folder) = std::env::var_os("ROCGDB_TRANSCRIPTS") else {
        report_skip("ROCGDB_TRANSCRIPTS is not set");
        return None;
    };
    let read = |path: PathBuf| {
        Some((
            path.file_name()?.to_str()?.get(..2)?.parse().ok()?,
            crate::sys::files::read_text(&path).unwrap(),
        ))
    };
    let all: BTreeMap<u32, String> = crate::sys::files::list(folder.as_ref())
        .into_iter()
        .filter_map(read)
        .collect();
    assert_eq!(all.len(), 28);
    Some(all)
}

fn is_header(line: &str) -> bool {
    line.trim_start().starts_with("Id ") && line.contains("Target Id")
}

/// Found without the parsers: a number, then a target id.
fn is_row(line: &str) -> bool {
    crate::sys::text::re!(r"^[* ] +\d+ +(?:[AIUR] +)?(?:AMDGPU |Thread 0x)").is_match(line)
}

fn tables(text: &str) -> Vec<String> {
    let lines: Vec<&str> = text.lines().collect();
    let chunks = lines.chunk_by(|_, next| !is_header(next) && next.starts_with(['*', ' ']));
    chunks
        .filter(|chunk| is_header(chunk[0]))
        .map(|chunk| chunk.join("\n"))
        .collect()
}

fn triple(value: Option<Dim3>) -> String {
    value.map_or("?,?,?".into(), |[x, y, z]| format!("{x},{y},{z}"))
}

fn known(value: Option<impl ToString>) -> String {
    value.map_or("?".into(), |value| value.to_string())
}

fn spell_lane(lane: LaneId) -> String {
    let wave = lane.wave;
    let numbers = [
        known(wave.agent),
        known(wave.queue),
        known(wave.dispatch),
        known(wave.number),
    ]
    .join(":");
    format!(
        "AMDGPU Lane {numbers}/{} ({})[{}]",
        lane.index,
        triple(wave.group),
        triple(lane.work_item)
    )
}

fn spell_frame(frame: &Frame) -> String {
    let address = frame
        .address
        .map(|pc| format!("{pc:#018x} in "))
        .unwrap_or_default();
    let arguments: Vec<String> = frame
        .arguments
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    let place = frame
        .file
        .as_ref()
        .map(|file| format!(" at {file}:{}", known(frame.line)));
    let place = place.or(frame
        .library
        .as_ref()
        .map(|library| format!(" from {library}")));
    format!(
        "{address}{} ({}){}",
        frame.function,
        arguments.join(", "),
        place.unwrap_or_default()
    )
}

/// Each row, written again from its parsed values alone. `..` stands for what is not parsed.
fn respelled(table: &str) -> Vec<String> {
    let star = |current| if current { "*" } else { "" };
    let header = table.lines().next().unwrap();
    if header.contains("Architecture") {
        let state = |debuggable| if debuggable { "A" } else { "U" };
        let agents = parse::agents(table).unwrap().into_iter();
        agents
            .map(|a| {
                format!(
                    "{} {} {} AMDGPU Agent .. {} {} .. {}",
                    star(a.current),
                    a.id,
                    state(a.debuggable),
                    a.architecture,
                    a.name,
                    a.location
                )
            })
            .collect()
    } else if header.contains("Read") {
        let index = |index: Option<u64>| index.map(|index| index.to_string()).unwrap_or_default();
        let queues = parse::queues(table).unwrap().into_iter();
        queues
            .map(|q| {
                format!(
                    "{} {} AMDGPU Queue {}:..) {} {} {} {} 0x..",
                    star(q.current),
                    q.id,
                    q.agent,
                    q.kind,
                    index(q.read),
                    index(q.write),
                    q.size
                )
            })
            .collect()
    } else if header.contains("Grid") {
        let dispatches = parse::dispatches(table).unwrap().into_iter();
        dispatches
            .map(|d| {
                format!(
                    "{} {} AMDGPU Dispatch {}:..) [{}..[{}..] {} {}",
                    star(d.current),
                    d.id,
                    d.agent,
                    d.grid[0],
                    d.workgroup[0],
                    d.cells["Fence"],
                    d.kernel
                )
            })
            .collect()
    } else if header.contains("State") {
        let lanes = parse::lanes(table).unwrap().into_iter();
        let state = |state| if state == LaneState::Active { "A" } else { "I" };
        lanes
            .map(|l| {
                format!(
                    "{} {} {} {} {}",
                    star(l.current),
                    l.index,
                    state(l.state),
                    spell_lane(l.id),
                    l.frame.as_ref().map_or(l.frame_text, spell_frame)
                )
            })
            .collect()
    } else {
        let spell = |t: crate::gdb::model::Thread| {
            let id = t.wave.map_or("Thread 0x..)".into(), |w| {
                let numbers = [
                    known(w.agent),
                    known(w.queue),
                    known(w.dispatch),
                    known(w.number),
                ]
                .join(":");
                format!(
                    "AMDGPU Wave {numbers} ({})/{}",
                    triple(w.group),
                    known(w.index)
                )
            });
            format!(
                "{} {} {id} \"{}\" {}",
                star(t.current),
                t.id,
                t.name.unwrap(),
                spell_frame(&t.frame.unwrap())
            )
        };
        parse::threads(table)
            .unwrap()
            .into_iter()
            .map(spell)
            .collect()
    }
}

#[test]
fn every_table_row_is_read_and_can_be_written_again() {
    let Some(transcripts) = transcripts() else {
        return;
    };
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut total = 0;
    for (number, text) in &transcripts {
        let lines = crate::gdb::parse::unwrapped_lines(text);
        let printed: Vec<String> = lines
            .iter()
            .filter(|(line, _)| is_row(line))
            .map(|(line, _)| squeezed(line))
            .collect();
        let parsed: Vec<String> = tables(text)
            .iter()
            .flat_map(|table| respelled(table))
            .collect();
        assert_eq!(parsed.len(), printed.len(), "transcript {number}");
        for (parsed, printed) in parsed.iter().zip(&printed) {
            let pattern = format!(
                "^{}$",
                regex::escape(&squeezed(parsed)).replace(r"\.\.", ".*")
            );
            assert!(
                regex::Regex::new(&pattern).unwrap().is_match(printed),
                "transcript {number}:\n{parsed}\n{printed}"
            );
        }
        total += parsed.len();
    }
    assert_eq!(total, 277);
}

fn spell_stop(stop: &Stop) -> String {
    let reason = match &stop.reason {
        StopReason::Breakpoint(number) => format!("breakpoint {number}"),
        StopReason::Signal(name) => name.clone(),
        StopReason::Watchpoint {
            number,
            old: Some(old),
            new: Some(new),
        } => {
            format!("watchpoint {number} {old}>{new}")
        }
        StopReason::Exited(exit) => return exit.to_string(),
        other => format!("{other:?}"),
    };
    let lanes = stop
        .lanes
        .first()
        .map(|first| format!(" lanes {first}+{}", stop.lanes.len()))
        .unwrap_or_default();
    let place = stop
        .switched_to
        .map(|lane| format!(" ({})[{}]", triple(lane.wave.group), triple(lane.work_item)));
    format!(
        "{} {reason}{lanes}{} {}:{}",
        known(stop.thread),
        place.unwrap_or_default(),
        stop.function(),
        known(stop.line)
    )
}

#[test]
fn every_stop_banner_is_read() {
    let Some(transcripts) = transcripts() else {
        return;
    };
    let expected: &[(u32, &str)] = &[
        (1, "6 breakpoint 1 lanes 0+64 (2,0,0)[0,0,0] vectorAdd:35"),
        (1, "26 breakpoint 1 lanes 0+64 (6,0,0)[0,0,0] vectorAdd:35"),
        (
            1,
            "36 breakpoint 2 lanes 0+64 (2,0,0)[0,0,0] vectorAddStride:51",
        ),
        (1, "exited with code 0"),
        (
            2,
            "6 breakpoint 1 lanes 0+32 (2,0,0)[0,0,0] __omp_offloading_37_2b4d86_main_l38_debug__:41",
        ),
        (
            2,
            "8 breakpoint 1 lanes 0+32 __omp_offloading_37_2b4d86_main_l38_debug__:41",
        ),
        (
            2,
            "37 breakpoint 1 lanes 0+7 (31,0,0)[0,0,0] __omp_offloading_37_2b4d86_main_l38_debug__:41",
        ),
        (2, "exited with code 0"),
        (3, "7 breakpoint 1 lanes 0+64 (0,0,0)[0,0,0] multi_wave:19"),
        (3, "8 breakpoint 1 lanes 0+64 (0,0,0)[64,0,0] multi_wave:19"),
        (4, "7 breakpoint 1 lanes 0+64 (?,?,?)[?,?,?] add_one:13"),
        (4, "exited with code 0"),
        (5, "1 breakpoint 1 main:27"),
        (5, "7 breakpoint 2 lanes 0+64 (?,?,?)[?,?,?] add_one:13"),
        (5, "7 watchpoint 3 0>1 add_one:15"),
        (5, "exited with code 0"),
        (6, "7 SIGSEGV (?,?,?)[?,?,?] bad_access:17"),
        (
            16,
            "21 breakpoint 2 lanes 40+1 (3,0,0)[232,0,0] saxpy_kernel:7",
        ),
        (
            17,
            "7 breakpoint 1 lanes 0+1 (0,0,0)[0,0,0] do_an_addition:6",
        ),
        (
            18,
            "10 breakpoint 2 lanes 0+64 (0,0,0)[0,0,0] saxpy_kernel:19",
        ),
        (20, "6 SIGSEGV (31,0,0)[0,0,1] crux_p1sin:7"),
        (21, "6 SIGBUS (0,0,0)[0,0,0] jones_p1sin_device:317"),
        (22, "6 SIGSEGV (0,0,0)[32,0,0] fee_kernel:442"),
        (
            23,
            "6 SIGSEGV (0,0,0)[224,0,0] Fortran::runtime::Descriptor::InlineElements:396",
        ),
        (24, "6 SIGABRT :?"),
        (25, "6 SIGSEGV :?"),
        (28, "1 SIGSEGV main:39"),
    ];
    let mut found = Vec::new();
    for (number, text) in &transcripts {
        let reports = Rocgdb.stops(text);
        let banners = text.lines().filter(|line| {
            [" hit ", " received signal ", "[Inferior "]
                .iter()
                .any(|words| line.contains(words))
        });
        assert_eq!(
            reports.len(),
            banners.filter(|line| line.starts_with(['T', '['])).count(),
            "transcript {number}"
        );
        found.extend(
            reports
                .iter()
                .map(|report| (*number, spell_stop(&report.stop))),
        );
    }
    assert_eq!(
        found
            .iter()
            .map(|(number, text)| (*number, text.as_str()))
            .collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn the_other_replies_are_read() {
    let Some(transcripts) = transcripts() else {
        return;
    };
    let switched = parse::focus(transcripts[&19].split_once("$4 = 0\n").unwrap().1).unwrap();
    assert_eq!(
        (
            switched.thread.to_string(),
            switched.lane.unwrap().work_item
        ),
        ("128".into(), Some([128, 0, 0]))
    );
    assert_eq!(switched.frame.unwrap().line, Some(19));
    let inactive = transcripts[&2]
        .split("\n+")
        .find(|reply| reply.contains("lane is inactive"))
        .unwrap();
    assert_eq!(
        parse::focus(inactive)
            .map(|focus| (focus.inactive, focus.frame.unwrap().line))
            .unwrap(),
        (true, Some(41))
    );
    assert!(
        crate::gdb::parse::breakpoint(&transcripts[&17])
            .unwrap()
            .pending
    );
    assert_eq!(
        crate::gdb::parse::breakpoint(&transcripts[&5])
            .unwrap()
            .line,
        Some(27)
    );
    let frames = crate::gdb::parse::backtrace(&transcripts[&23]).unwrap();
    assert_eq!(
        (frames.len(), frames[2].argument("from")),
        (4, Some("generic#0x0"))
    );
    let disabled: Vec<u32> = transcripts
        .iter()
        .filter(|(_, text)| {
            text.lines()
                .any(|line| Rocgdb.machine_refuses_debugging(line))
        })
        .map(|(n, _)| *n)
        .collect();
    assert_eq!(disabled, [26]);
}

#[test]
fn normalising_leaves_no_id_of_the_run() {
    let Some(transcripts) = transcripts() else {
        return;
    };
    let varying = regex::Regex::new(
        r"AMDGPU \w+ [0-9]|LWP [0-9]|process [0-9]|Thread [0-9]|\$[0-9]+ =|\) at [^ ]*/",
    )
    .unwrap();
    for (number, text) in &transcripts {
        let normal = Rocgdb.normalize(text);
        assert_eq!(
            normal.lines().find(|line| varying.is_match(line)),
            None,
            "transcript {number}"
        );
        assert_eq!(
            normal.matches("AMDGPU Lane").count(),
            text.matches("AMDGPU Lane").count(),
            "transcript {number}"
        );
    }
}
