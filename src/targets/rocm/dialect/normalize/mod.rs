//! What the machine decides in the output of ROCgdb and of AMD's runtime.

#[cfg(test)]
mod tests;

use regex::Captures;

use crate::snapshot::normalize::LineKind::{Command, Memory, Message, Value};
use crate::snapshot::normalize::{Rule, Rules, host_thread_row};
use crate::sys::text::re;

#[rustfmt::skip]
pub(super) const RULES: &Rules = &[
    Rule::drop_line("thread announcements", || re!(r"^\[AMDGPU (?i:Wave) .* exited\]$")),
    Rule::drop_line("runtime threads", || re!(r" at .*(?:/rocr|/clr)"))
        .in_lines(host_thread_row).until(1),
    Rule::drop_line("runtime threads", || re!(r" at .*/(?:rocr-runtime|rocr|clr)/"))
        .in_lines(host_thread_row).since(2),
    Rule::drop_line("machine warnings", || re!(
        r"^(?:warning: AMDGPU precise memory access reporting could not|warning: Probes-based dynamic linker interface failed|Reverting to original interface\.)"
    )),
    // About a GPU that the debugger leaves alone, such as one built into the CPU.
    Rule::drop_line("machine warnings", || re!(r"^(?:amd-dbgapi: |warning: )+(?:os_agent_id|AMD GPU gpu_id) \d+.* not supported"))
        .since(2),
    Rule::drop_line("machine warnings", || re!(r"^(?:amd-dbgapi: |warning: )+Cannot locate the amdgpu\.ids file"))
        .since(2),
    // What AMD_LOG_LEVEL turns on, and remarks on the installation.
    Rule::drop_line("runtime messages", || re!(
        r"^:\d:\S+ *:\d+ *: \d+ us:|^Secondary CUID not available|^\S*/amdgpu\.ids: No such file"
    )).since(2),

    Rule::replace("wave numbers", || re!(r"AMDGPU (\w+) [\d?]+(?::[\d?]+){3}"), "AMDGPU $1 <wave>")
        .on(&[Message, Command]),
    Rule::replace("device numbers", || re!(r"AMDGPU (\w+) [\d?: ]*\((?:PK|Q|GPU)ID \d+\)"), "AMDGPU $1 <id>")
        .on(&[Message, Command]),
    Rule::replace("thread numbers", || re!(r"^([* ]) +[\d.]+ +((?:[AU] +)?AMDGPU (?i:Wave|Thread|Dispatch|Queue|Agent) )"), "$1 <n> $2"),
    Rule::replace("device numbers", || re!(r"^Dispatch \d+ has"), "Dispatch <n> has"),
    Rule::replace("device numbers", || re!(r"GPU node-\d+ \(Agent handle: \w+\)"), "GPU node-<n> (Agent handle: <addr>)")
        .since(2),
    Rule::replace("device numbers", || re!(r" (?:[0-9a-f]{4}:)?[0-9a-f]{2}:[0-9a-f]{2}\.\d$"), " <bus>")
        .in_lines(|| re!("AMDGPU Agent")).since(2),

    // The runtime chooses the fences, and a queue's indexes and size.
    Rule::replace("queue state", || re!(r"\] +(?:B|A[as]|R[as])(?:\|[AR][as])* "), "] <fence> ")
        .in_lines(|| re!("AMDGPU Dispatch")),
    Rule::replace("queue state", || re!(r"(<id> +\w+)(?: +\d+){1,3} "), "$1 <n> ")
        .in_lines(|| re!("AMDGPU Queue")),
    // A shortened kernel name ends in a hash of the whole, which for OpenMP holds a file's inode.
    Rule::replace("name hashes", || re!(r#""(\w{11})-[0-9a-f]{4}""#), r#""$1-<hash>""#)
        .on(&[Message, Command]),
    Rule::replace("code objects", || re!(r#"(file|memory)://[^"]*#offset=\w+&size=\d+"#), "$1://<code object>")
        .on(&[Message, Command]),

    // The space is the program's, and the offset in it the compiler's.
    Rule::rewrite("offsets in address spaces", || re!(r"\b(global|generic|local|region|private_lane|private_wave)#0x([0-9a-f]+)"), mask_offset)
        .on(&[Value, Message, Memory]).since(2),
    // Where AMD's emulator puts device memory.
    Rule::replace("likely addresses", || re!(r"\b0x(?:000000)?54[0-9a-f]{8}\b"), "<addr>")
        .on(&[Value, Message]).since(2),
];

/// Offset 0 is a null pointer only in the spaces that reach global memory.
fn mask_offset(found: &Captures) -> Option<String> {
    let is_null = &found[2] == "0" && matches!(&found[1], "global" | "generic");
    (!is_null).then(|| format!("{}#<addr>", &found[1]))
}
