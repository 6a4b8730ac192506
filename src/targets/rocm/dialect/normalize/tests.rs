use super::RULES;
use crate::snapshot::normalize::normalize;
use crate::snapshot::normalize::{Normalizer, RulesVersion, without_address_spaces};

#[test]
fn values_are_kept() {
    let kept = [
        "#0  k (mask=0xff, all=0xffffffff, wide=0xffffffff0000ffff) at a.cpp:3",
        "#0  k (s=<addr> \"thread 5  done at /a/b.c:3, process 7\") at a.cpp:3",
        "* <n> AMDGPU Wave <wave> (0,0,0)/0 \"k\" k (s=<addr> \"a   b\") at a.cpp:3",
        "0xffffffff0000ffff",
        "  [0] = 0x123456789abc,",
        "  [1] = \"process 7\",",
        "$<n> = {0xaa <repeats 12 times>}",
        "$<n> = {34 '\"', \"at 0x7fffffffd000\"}",
        "$<n> = (int *) generic#0x0",
        "exec           0xffffffffffffffff  18446744073709551615",
        "exec           0x7fffffffffff      140737488355327",
        "exec           0x7fff0000ffff      140733193453567",
        "vcc            0x5400c00000        360789835776",
        "1: /x $exec = 0x7fff0000ffff",
        "=> <addr> <k()+8>:\ts_mov_b64 s[0:1], 0x123456789abcdef0",
        "Cannot access memory at address 0x10",
    ];
    for line in kept {
        assert_eq!(normalize(line, RULES), format!("{line}\n"));
    }
}

#[test]
fn what_the_machine_decides_is_masked() {
    let pairs = [
        ("data = 0x155512345000", "data = <addr>"),
        ("data = 0x5400c00000", "data = <addr>"),
        (
            "k (out=0x300004000) at a.cpp:6",
            "k (out=<addr>) at a.cpp:6",
        ),
        ("$1 = (int *) local#0x0", "$<n> = (int *) local#<addr>"),
        (
            "private_lane#0x20:\t0x00000001",
            "private_lane#<addr>:\t0x00000001",
        ),
        (
            "$1 = {int (void)} 0x1139 <main>",
            "$<n> = {int (void)} <addr> <main>",
        ),
        (
            "#1  0x000000540002d11c in f (this=0x2a4f68, p=0x2a4f60, s=0x4005 \"a\") at /x/a.cpp:3",
            "#1  f (this=<addr>, p=<addr>, s=<addr> \"a\") at a.cpp:3",
        ),
        (
            "Breakpoint 1 at 0x9a0: file /x/a.cpp, line 2.",
            "Breakpoint 1 at <addr>: file a.cpp, line 2.",
        ),
        ("pc 0x21394a 0x21394a <main+4>", "pc <addr> <addr> <main+4>"),
        (
            "^done,frame={addr=\"0x000000000021394a\",value=\"0x7fffffffd010\",file=\"/x/a.cpp\"}",
            "^done,frame={addr=\"<addr>\",value=\"<addr>\",file=\"a.cpp\"}",
        ),
        (
            "id=\"4\" target-id=\"AMDGPU Lane 6:2:3:90/4 (0,0,0)[4,0,0]\" s=\"process 7\"",
            "id=\"4\" target-id=\"AMDGPU Lane <wave>/4 (0,0,0)[4,0,0]\" s=\"process 7\"",
        ),
        (
            "GPU core dump created: gpucore.111",
            "GPU core dump created: gpucore.<pid>",
        ),
        (
            "Memory access fault by GPU node-2 (Agent handle: 0x1a2b3c0)",
            "Memory access fault by GPU node-<n> (Agent handle: <addr>)",
        ),
        (
            "* 1  A     AMDGPU Agent (GPUID 11) gfx942  Card 912  7296  0000:02:00.0",
            "* <n> A AMDGPU Agent <id> gfx942 Card 912 7296 <bus>",
        ),
    ];
    for (raw, normal) in pairs {
        assert_eq!(normalize(raw, RULES), format!("{normal}\n"));
    }
}

#[test]
fn the_machines_remarks_are_dropped() {
    let remarks = [
        "amd-dbgapi: warning: os_agent_id 7 (`Small'): architecture gfx1036 not supported.",
        "amd-dbgapi: warning: Cannot locate the amdgpu.ids file.",
        ":3:rocdevice.cpp      :2935: 301282 us: [pid:14 tid:0x7f] a queue was made",
        "warning: Source file is more recent than executable.",
        "warning: location number not found for breakpoint 2 address 0x7ffff5a09100.",
        "  2    Thread 0x7f00 (LWP 9) \"p\" wait () at /src/clr/rocclr/wait.cpp:7",
    ];
    for remark in remarks {
        assert_eq!(normalize(&format!("a\n{remark}\nb"), RULES), "a\nb\n");
    }
    let own = "* 1    Thread 0x7f00 (LWP 9) \"p\"   main () at /home/clr0/p.cpp:7";
    assert_eq!(
        normalize(own, RULES),
        "* <n> Thread <host> \"p\" main () at p.cpp:7\n"
    );
    let refusal = "warning: AMD GPU driver's version 1.1 not supported\n";
    assert_eq!(normalize(refusal, RULES), refusal);
}

#[test]
fn a_flat_address_space_reads_like_any_other() {
    let spaced = normalize(
        "#0  k (a=private_lane#0x20, b=generic#0x0) at a.cpp:3",
        RULES,
    );
    let flat = normalize("#0  k (a=0x7fffffffd010, b=0x0) at a.cpp:3", RULES);
    assert_ne!(spaced, flat);
    assert_eq!(without_address_spaces(&spaced), flat);
}

#[test]
fn a_case_adds_rules_and_turns_others_off() {
    let mut normalizer = Normalizer::new(RULES);
    normalizer.add(r"^ticks = \d+$", "ticks = <n>").unwrap();
    normalizer.turn_off("offsets in address spaces");
    assert_eq!(
        normalizer.normalize(
            "ticks = 7\r\n$1 = (char *) local#0x20 \"a\"",
            RulesVersion::CURRENT
        ),
        "ticks = <n>\n$<n> = (char *) local#0x20 \"a\"\n"
    );
    assert!(normalizer.add("(", "").is_err());
    assert!(normalizer.names().any(|name| name == "likely addresses"));
}

/// The second file is what version 0.1.0 made of the first.
#[test]
fn the_first_rules_do_not_change() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");
    let read = |name| std::fs::read_to_string(format!("{folder}/{name}")).unwrap();
    let normal = Normalizer::new(RULES).normalize(&read("transcript.txt"), RulesVersion::FIRST);
    assert_eq!(normal, read("transcript-normalised.txt"));
}
