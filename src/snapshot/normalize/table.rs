//! The rules for every GDB, in the order in which they apply.
//!
//! Stored snapshots depend on the rows of their version. To change what a row does, end it with
//! `until`, add another with `since`, and raise [`RulesVersion::CURRENT`](super::RulesVersion).

use regex::{Captures, Regex};

use super::rule::LineKind::{Command, Memory, Message, Value};
use super::rule::Rule;
use crate::sys::text::re;

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    Rule::drop_line("thread announcements", thread_announcement),
    // Runtimes differ in how many threads they start, and in where those wait.
    Rule::drop_line("runtime threads", || re!(r"(?:[^0-9]|[^:0-9]\d+)$| at .*(?:sysdeps|nptl)"))
        .in_lines(host_thread_row),
    Rule::drop_line("machine warnings", || re!(
        r"^(?:warning: (?:Source file is more recent than|could not find '\.gnu_debugaltlink'|Unable to find libthread_db)|Missing (?:separate|rpms, try:) .*debuginfo)"
    )).since(2),
    // Whether it comes depends on when another GPU loads its code.
    Rule::drop_line("machine warnings", || re!(r"^warning: location number not found for breakpoint "))
        .since(2),

    Rule::replace("history numbers", || re!(r"^(Value returned is )?\$\d+ = "), "$1$$<n> = ")
        .on(&[Value]),
    Rule::replace("thread numbers", || re!(r"Thread 0x[0-9a-f]+ \(LWP \d+\)(?: \(id [\d.]+\))?"), "Thread <host>")
        .on(&[Message, Command]),
    Rule::replace("process ids", || re!(r"(LWP|process|^\(gdb\) attach) \d+"), "$1 <pid>")
        .on(&[Message, Command]),
    Rule::replace("process ids", || re!(r"(core)\.\d+\b"), "$1.<pid>")
        .on(&[Message, Command]).since(2),
    Rule::replace("thread numbers", || re!(r"([Tt]hread(?: is)?) \d+(?:\.\d+)?(,| |$)"), "$1 <n>$2")
        .on(&[Message, Command]),

    // Whether a frame shows its pc depends on the compiler.
    Rule::replace("frame addresses", || re!(r"(?:\w+#)?(?:0x[0-9a-f]+|<addr>) in |^(?:0x[0-9a-f]+|<addr>)\t"), ""),

    Rule::rewrite("addresses", || re!(
        r#""(?:[^"\\]|\\.)*"|(\* ?(?:const)?\) |\)\) |\]\) |@)?(\w+#)?0x([0-9a-f]+)( <[^r]| <r[^e]| <re[^p]| "(?:[^"\\]|\\.)*")?"#
    ), first_pointer_mask).on(&[Value]).until(1),
    Rule::replace("addresses", || re!(r"^(?:\w+#)?0x[0-9a-f]+"), "<addr>")
        .on(&[Memory]).until(1),
    Rule::replace("addresses", || re!(r"(=|@| at |address )(?:\w+#)?0x0*[1-9a-f][0-9a-f]*"), "$1<addr>")
        .until(1),
    Rule::replace("addresses", || re!(r"(?:\w+#)?0x[0-9a-f]{10,}"), "<addr>")
        .until(1),

    // A number is an address if what stands before it says so,
    Rule::replace("addresses", || re!(r"^(=> |   )?0x[0-9a-f]+"), "$1<addr>")
        .on(&[Memory]).since(2),
    Rule::replace("addresses", || re!(r"(\* ?(?:const|restrict)?\) |\)\) |\]\) |@|\bthis ?= ?)0x0*[1-9a-f][0-9a-f]*"), "$1<addr>")
        .on(&[Value, Message]).since(2),
    Rule::replace("addresses", || re!(r#"( at |\b(?:pc|rip)(?: +| = )|\baddr=")0x0*[1-9a-f][0-9a-f]*"#), "$1<addr>")
        .since(2),
    // (an address in the first page is a null pointer and an offset, which the program decides)
    Rule::replace("addresses", || re!(r"(address )0x0*[1-9a-f][0-9a-f]{3,}"), "$1<addr>")
        .on(&[Value, Message]).since(2),
    // or a symbol or a string follows it,
    Rule::rewrite("addresses", || re!(r#"(^|[^#\w])0x0*[1-9a-f][0-9a-f]*( <repeats | <| [LuU]?")"#), mask_unless_repeated)
        .on(&[Value, Message, Memory]).since(2),
    // or it fills a column of a table,
    Rule::replace("addresses", || re!(r" 0x[0-9a-f]{16}\b"), " <addr>")
        .in_lines(table_row).since(2),
    // or it lies where Linux puts stacks, heaps and mappings,
    Rule::rewrite("likely addresses", || re!(r"(\b)0x(?:0000)?(?:7[0-9a-f]|5[5-9a-f]|6[0-5]|1[45]|2[ab])([0-9a-f]{10})\b"), mask_unless_lane_mask)
        .on(&[Value, Message]).since(2),
    // or it is an argument of 9 to 12 digits, since GDB prints whole numbers there in decimal,
    Rule::rewrite("likely addresses", || re!(r"(\w=)0x[1-9a-f]([0-9a-f]{8,11})\b"), mask_unless_lane_mask)
        .since(2),
    // or an argument that malloc could give a program which is linked at a fixed address.
    Rule::replace("likely addresses", || re!(r"(\w=)0x(?:[2-9a-f][0-9a-f]{4}|[0-9a-f]{6}|[1-3][0-9a-f]{6})0([,)])"), "$1<addr>$2")
        .since(2),

    Rule::replace("directories", || re!(r#"(\) (?:at|from) |: file |in file "|program: |symbols from |^Line \d+ of ")[^"]*/"#), "$1"),
    Rule::replace("directories", || re!(r"( at )\.{0,2}/.*/([^/]+:\d+)$"), "$1$2"),
    Rule::replace("directories", || re!(r#"(,(?:file|fullname)=")[^"]*/"#), "$1")
        .since(2),

    Rule::replace("thread numbers", || re!(r"^([* ]) +[\d.]+ +(Thread <host>)"), "$1 <n> $2"),
    Rule::replace("padding", || re!(r"(^ |[^ ]) {2,}"), "$1 ")
        .in_lines(table_row),
];

pub(super) fn thread_announcement() -> &'static Regex {
    re!(concat!(
        r"^(?:\[New (?:Thread|LWP|process) |\[(?:Thread|LWP) .* exited\]$|\[Thread debugging using ",
        r"|Using host libthread_db |\[Switching to Thread 0x|\[Detaching after ",
        r"|warning: Error disabling address space randomization",
        r"|warning: Temporarily disabling breakpoints for unloaded )"
    ))
}

/// A host thread's row in `info threads`.
pub(crate) fn host_thread_row() -> &'static Regex {
    re!(r"^[* ] +[\d.]+ +Thread 0x.*\(LWP ")
}

fn table_row() -> &'static Regex {
    re!(r"^(?:[* ] +(?:[\d.]+|<n>|Id|Num) |Num +Type|\d+(?:\.\d+)? +(?:hw )?\w+point )")
}

fn mask_unless_repeated(found: &Captures) -> Option<String> {
    let is_symbol = &found[2] != " <repeats ";
    is_symbol.then(|| format!("{}<addr>{}", &found[1], &found[2]))
}

/// The lanes of a partial wave give such numbers as 0x7fffffffffff and 0x555555555555.
pub(super) fn mask_unless_lane_mask(found: &Captures) -> Option<String> {
    let digits = found[2].as_bytes();
    let is_regular = digits[0] != b'0' && digits.iter().all(|&digit| digit == digits[0]);
    (!is_regular).then(|| format!("{}<addr>", &found[1]))
}

/// How version 1 told a pointer from a number in a value.
fn first_pointer_mask(found: &Captures) -> Option<String> {
    let part = |index| found.get(index).map_or("", |part| part.as_str());
    let is_mapped = part(3).len() == 12 && ["7f", "55", "56"].contains(&&part(3)[..2]);
    let is_pointer = is_mapped || [1, 2, 4].iter().any(|&index| !part(index).is_empty());
    let is_masked = is_pointer && !matches!(part(3), "" | "0");
    is_masked.then(|| format!("{}<addr>{}", part(1), part(4)))
}
