use super::*;

/// A process with a wave for each backtrace.
fn rank(pid: u32, backtraces: &[&str]) -> Rank {
    let wave = |backtrace: &&str| {
        let frames = crate::gdb::parse::backtrace(backtrace).unwrap();
        (WaveId::default(), waiting_frames(frames, &["/include/hip"]))
    };
    Rank {
        pid,
        number: None,
        has_callers: true,
        waves: backtraces.iter().map(wave).collect(),
    }
}

/// The last line of the report on processes 1, 2 and so on.
fn verdict(processes: &[&[&str]]) -> String {
    let ranks = processes.iter().zip(1..);
    let hang = Hang::new(ranks.map(|(waves, pid)| rank(pid, waves)).collect());
    hang.to_string().lines().last().unwrap().into()
}

const NOBODY: &str = "No process stands out.";
const ROOT: &str = "\
#0  rocshmem::Context::wait_until<long> (value=1) at context.hpp:3
#1  rocshmem::IPCContext::internal_direct_barrier (pe=0) at coll.cpp:42
#2  rocshmem::rocshmem_ctx_barrier_all_wg () at gpu.cpp:7
#3  rocshmem::rocshmem_barrier_all_wg () at gpu.cpp:9
#4  exchange () at k.cpp:5";
const MEMBER: &str = "\
#0  rocshmem::Context::wait_until<long> (value=1) at context.hpp:4
#1  rocshmem::IPCContext::internal_direct_barrier (pe=1) at coll.cpp:61
#2  rocshmem::rocshmem_ctx_barrier_all_wg () at gpu.cpp:7
#3  rocshmem::rocshmem_barrier_all_wg () at gpu.cpp:9
#4  exchange () at k.cpp:5";
const SKIPPER: &str = "#0  exchange () at k.cpp:7";

#[test]
fn the_root_and_the_others_wait_in_one_barrier() {
    assert_eq!(
        verdict(&[&[ROOT], &[MEMBER], &[SKIPPER]]),
        "Missing from rocshmem_barrier_all_wg: process 3"
    );
    assert_eq!(
        verdict(&[&[SKIPPER], &[MEMBER]]),
        "Missing from rocshmem_barrier_all_wg: process 1"
    );
}

#[test]
fn the_root_of_a_full_barrier_is_not_blamed() {
    assert_eq!(verdict(&[&[ROOT], &[MEMBER], &[MEMBER]]), NOBODY);
    assert_eq!(verdict(&[&[ROOT, SKIPPER], &[MEMBER]]), NOBODY);
}

#[test]
fn a_process_without_waves_is_missing() {
    let hang = Hang::new(vec![rank(1, &[ROOT]), rank(2, &[]), rank(3, &[MEMBER])]);
    let report = hang.to_string();
    assert!(report.contains("Hint: it waits for another rank to write."));
    assert!(
        report.ends_with("No waves: process 2\nMissing from rocshmem_barrier_all_wg: process 2\n")
    );
}

#[test]
fn a_launcher_does_not_hide_the_rank_that_skipped() {
    assert_eq!(
        verdict(&[&[], &[ROOT], &[SKIPPER], &[MEMBER]]),
        "Missing from rocshmem_barrier_all_wg: process 1, process 3"
    );
}

#[test]
fn a_library_needs_no_debug_information() {
    let waiting = "\
#0  0x7f10 in void rocshmem::Context::wait_until<long>(long*, int, long) () from file:///k#offset=8192&size=64
#1  0x7f20 in rocshmem::rocshmem_barrier_all_wg() () from file:///k#offset=8192&size=64
#2  0x7f30 in exchange (skips=false) at k.cpp:5";
    let hang = Hang::new(vec![
        rank(1, &[waiting]),
        rank(2, &[waiting]),
        rank(3, &[SKIPPER]),
    ]);
    assert_eq!(hang.groups[0].wait_function(), "rocshmem_barrier_all_wg");
    assert_eq!(hang.groups[0].frames.len(), 3);
    assert_eq!(hang.missing()[0].pid, 3);
}

#[test]
fn a_program_needs_no_debug_information() {
    let waiting = "\
#0  0x7f10 in __ockl_get_local_id () from memory://7#offset=0x10&size=64
#1  0x7f20 in meet(Board*, void (*)(int)) () from memory://7#offset=0x10&size=64
#2  0x7f30 in exchange(Board*) () from memory://7#offset=0x10&size=64";
    let skipper = "#0  0x7f40 in exchange(Board*) () from memory://7#offset=0x10&size=64";
    assert_eq!(
        verdict(&[&[waiting], &[skipper], &[waiting]]),
        "Missing from meet: process 2"
    );
    let cut_short = "#0  0x7f20 in meet(Board*) const ()\n#1  0x0 in ?? ()";
    assert_eq!(
        verdict(&[&[cut_short], &[skipper], &[cut_short]]),
        "Missing from meet: process 2"
    );
}

#[test]
fn a_barrier_of_the_programs_own_may_have_a_root_too() {
    let root = "#0  poll () at k.cpp:1\n#1  meet () at k.cpp:10\n#2  k () at k.cpp:20";
    let member = "#0  poll () at k.cpp:1\n#1  meet () at k.cpp:12\n#2  k () at k.cpp:20";
    let idle =
        "#0  __syncthreads () at /include/hip/a.h:1\n#1  meet () at k.cpp:14\n#2  k () at k.cpp:20";
    let skipper = "#0  poll () at k.cpp:1\n#1  k () at k.cpp:21";
    assert_eq!(
        verdict(&[&[root, idle], &[member, idle], &[skipper, skipper]]),
        "Missing from meet: process 3"
    );
}

#[test]
fn two_calls_of_one_function_are_two_places() {
    let first =
        "#0  atomicAdd () at /include/hip/a.h:1\n#1  poll () at k.cpp:1\n#2  k () at k.cpp:20";
    let second = "#0  poll () at k.cpp:1\n#1  k () at k.cpp:21";
    assert_eq!(
        verdict(&[&[first], &[second], &[first]]),
        "Missing from poll: process 2"
    );
}

#[test]
fn a_tie_blames_nobody() {
    assert_eq!(
        verdict(&[&["#0  a () at k.cpp:1"], &["#0  b () at k.cpp:2"]]),
        NOBODY
    );
}

#[test]
fn a_debugger_that_cannot_unwind_names_nobody_and_says_why() {
    let mut ranks = vec![rank(1, &[ROOT]), rank(2, &[MEMBER]), rank(3, &[SKIPPER])];
    ranks.iter_mut().for_each(|rank| rank.has_callers = false);
    let hang = Hang::new(ranks);
    assert!(hang.missing().is_empty());
    assert!(hang.to_string().contains("cannot unwind a wave"));
}
