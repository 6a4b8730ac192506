use proptest::prelude::*;

use super::{Rocgdb, parse};
use crate::gdb::model::LaneState;
use crate::gdb::session::Dialect;

#[test]
fn lanes_of_a_cluster_and_of_a_running_wave() {
    let table = "  Id   State Target Id                                       Frame \n\
                 * 4    R     AMDGPU Lane 2:1:7:9/4 (1,0,0)/(3,2,0)[4,0,0]   (running)\n  \
                 5    U     AMDGPU Lane 2:1:7:9/5 (1,0,0)/(3,2,0)[0,0,1]   (running)\n";
    let lanes = parse::lanes(table).unwrap();
    assert_eq!(
        lanes.iter().map(|lane| lane.state).collect::<Vec<_>>(),
        [LaneState::Running, LaneState::Unused]
    );
    assert_eq!(
        (lanes[0].id.wave.cluster, lanes[0].id.wave.group),
        (Some([1, 0, 0]), Some([3, 2, 0]))
    );
    assert!(parse::lanes(&table.replace(" U ", " X ")).is_err());
}

#[test]
fn a_heading_must_agree_with_its_id() {
    assert!(
        parse::lane_sections("\nLane 1 (AMDGPU Lane 1:1:1:1/2 (0,0,0)[2,0,0]):\n$1 = 2\n").is_err()
    );
}

#[test]
fn two_runs_normalise_alike() {
    let first = "[New Thread 0x7f01 (LWP 11)]\r\n  Id   Target Id    Frame \r\n  \
        1    Thread 0x7f00 (LWP 10) \"p\"  0x00007f0000001234 in poll () from /lib/libc.so.6\r\n\
        * 6    AMDGPU Wave 1:2:1:1 (10,0,0)/0 \"k\"  k (p=0x7f0000c00000, n=4) at /a b/k.cpp:9\r\n  \
        7    AMDGPU Wave 1:2:1:2 (2,0,0)/0 \"k\"   0x00007f0000005678 in k (p=0x7f0000c00000, n=4) at /a b/k.cpp:8\r\n\
        $3 = (int *) 0x5400c00000\r\n[Inferior 1 (process 10) exited normally]\r\n";
    let second = "  Id   Target Id           Frame \n  \
        12   AMDGPU Wave 3:1:4:90 (2,0,0)/0 \"k\" k (p=0x155512345000, n=4) at ../k.cpp:8\n\
        * 14   AMDGPU Wave 3:1:4:71 (10,0,0)/0 \"k\" k (p=0x155512345000, n=4) at ../k.cpp:9\n\
        $17 = (int *) 0x155512345000\n[Thread 0x7f02 (LWP 33) exited]\n[Inferior 1 (process 32) exited normally]\n";
    let expected = "  Id Target Id Frame\n  <n> AMDGPU Wave <wave> (2,0,0)/0 \"k\" k (p=<addr>, n=4) at k.cpp:8\n\
        * <n> AMDGPU Wave <wave> (10,0,0)/0 \"k\" k (p=<addr>, n=4) at k.cpp:9\n\
        $<n> = (int *) <addr>\n[Inferior 1 (process <pid>) exited normally]\n";
    assert_eq!(Rocgdb.normalize(first), expected);
    assert_eq!(Rocgdb.normalize(second), expected);
}

#[test]
fn sections_of_thread_apply_are_ordered_by_place() {
    let section = |thread, group| {
        format!(
            "\nThread {thread} (AMDGPU Wave 1:1:1:{thread} ({group},0,0)/0 \"k\"):\n$1 = {group}\n"
        )
    };
    assert_eq!(
        Rocgdb.normalize(&(section(7, 1) + &section(6, 0))),
        Rocgdb.normalize(&(section(7, 0) + &section(6, 1)))
    );
}

#[test]
fn what_matters_is_kept() {
    let kept = [
        "$<n> = 0xdeadbeefcafef00d",
        "$<n> = {0xaaaaaaaa, 0x17}",
        "$<n> = \"process 12  at /a/b.c:3, Thread 4 0x7fffffffd000\"",
        "$<n> = (int *) 0x0",
        "mask = 0xffffffffffffffff",
        "<addr> <table>:\t0x0000000100000002\t0x00000003",
        "12\t  x = 0x7fffffffd000;  // thread 5",
        "#1  f (a=-3, p=0x0) at k.cpp:12",
    ];
    for line in kept {
        assert_eq!(Rocgdb.normalize(line), format!("{line}\n"));
    }
}

fn debugger_like_text() -> impl Strategy<Value = String> {
    let pieces = [
        "\n",
        "\n",
        "\r\n",
        " ",
        "  ",
        "\t",
        "* ",
        "(gdb) ",
        "$1 = ",
        "#0  ",
        "0x7fffffffd000",
        " in ",
        "f (a=1",
        ")",
        " at ",
        "/a/b.c:3",
        "\"",
        "{",
        "}",
        "<",
        ">",
        ", ",
        "7",
        "4294967296",
        "é",
        "\x1b[1m",
        "Thread 5 ",
        "hit Breakpoint 1, ",
        "with lanes [0-3 9], ",
        "received signal SIGINT, ",
        "stopped.",
        "[Switching to thread 5, lane 1 (",
        "AMDGPU Lane 1:1:1:1/1 (0,0,0)[1,0,0]",
        "AMDGPU Wave 1:1:?:1 (0,0,0)/0",
        "Thread 0x1 (LWP 2)",
        "):",
        "Lane 1 (",
        "  Id   State Target Id   Frame\n",
        "  Id   Target Id   Frame\n",
        "  1    A     ",
        "[Inferior 1 (process 2) exited with code 01]",
        " <repeats 9 times>",
        "^done,a=",
        "[",
        "]",
        "\\",
        " has target id ",
        "Old value = ",
        "[Switching focus to CUDA kernel 0, grid 1, block (0,0,0), thread (1,0,0), device 0, sm 1, warp 0, lane 1]",
    ];
    let piece = prop_oneof![9 => prop::sample::select(pieces.to_vec()).prop_map(String::from), 1 => ".{0,3}"];
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn normalising_twice_is_normalising_once(text in debugger_like_text()) {
        for dialect in crate::targets::BACKENDS.iter().map(|backend| backend.dialect()) {
            let once = dialect.normalize(&text);
            prop_assert_eq!(dialect.normalize(&once), once);
        }
    }

    #[test]
    fn no_parser_panics(text in debugger_like_text()) {
        for dialect in crate::targets::BACKENDS.iter().map(|backend| backend.dialect()) {
            for report in dialect.stops(&text) {
                prop_assert_eq!(text.get(report.span), Some(&*report.stop.text));
            }
            drop(dialect.step_end(&text));
        }
        drop((parse::threads(&text), parse::lanes(&text), parse::agents(&text), parse::queues(&text), parse::dispatches(&text)));
        drop((parse::focus(&text), parse::lane_sections(&text), crate::gdb::parse::backtrace(&text), crate::gdb::parse::breakpoint(&text)));
        drop((crate::gdb::parse::mi::record(&text), crate::gdb::parse::value(&text), crate::dejagnu::summary::GdbSum::parse(&text)));
        let value = crate::gdb::model::Value(text);
        drop((value.int(), value.string(), value.elements(), value.dim3()));
    }
}

#[test]
fn ids_may_name_their_inferior() {
    let agents = "  Id  State Target Id              Architecture Device Name Cores Threads Location\n\
                  * 2.3 A     AMDGPU Agent (GPUID 7) gfx90a       MI210       416   3328    0000:4a:00.0\n";
    let agent = &parse::agents(agents).unwrap()[0];
    assert_eq!((agent.inferior, agent.id), (Some(2), 3));
    let queues = "  Id   Target Id                Type         Read   Write  Size     Address\n\
                  * 2.4  AMDGPU Queue 3:4 (QID 0) HSA          0      1      4096     0x00007f0000000000\n";
    let queue = &parse::queues(queues).unwrap()[0];
    assert_eq!((queue.inferior, queue.id, queue.agent), (Some(2), 4, 3));
    let dispatches = "  Id   Target Id                      Grid    Workgroup Fence   Kernel Function\n\
                      * 2.5  AMDGPU Dispatch 3:4:5 (PKID 0) [1,1,1] [1,1,1]   B|Aa|Ra k()\n";
    let dispatch = &parse::dispatches(dispatches).unwrap()[0];
    assert_eq!((dispatch.inferior, dispatch.id), (Some(2), 5));
}

/// In the formats of GDB 18.1's `amd-dbgapi-target.c` and `infrun.c`.
#[test]
fn upstream_gdb_has_nameless_waves_and_no_lanes() {
    let wave = "AMDGPU Wave 1:2:1:7 (3,0,0)/1";
    let report = format!(
        "[Switching to thread 6 ({wave})]\n\nThread 6 hit Breakpoint 1, k () at k.cpp:9\n9\t}}\n"
    );
    let stop = &Rocgdb.stops(&report)[0].stop;
    assert_eq!(
        (stop.thread.unwrap().number, stop.function(), stop.line),
        (6, "k", Some(9))
    );
    assert!(stop.lanes.is_empty() && stop.switched_to.is_none() && stop.thread_name.is_none());

    let focus = parse::focus(&format!("[Current thread is 6 ({wave})]\n")).unwrap();
    assert_eq!((focus.thread.number, focus.lane), (6, None));
    let table =
        format!("  Id   Target Id                     Frame \n* 6    {wave} k () at k.cpp:9\n");
    let listed = parse::threads(&table).unwrap()[0].wave.unwrap();
    assert_eq!((listed.group, listed.index), (Some([3, 0, 0]), Some(1)));
}
