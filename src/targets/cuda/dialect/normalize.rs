//! What the machine decides in the output of cuda-gdb.

use crate::snapshot::normalize::LineKind::{Command, Memory, Message};
use crate::snapshot::normalize::{Rule, Rules};
use crate::sys::text::re;

#[rustfmt::skip]
pub(super) const RULES: &Rules = &[
    Rule::drop_line("runtime messages", || re!(r"^warning: Cuda Driver error detected")),
    Rule::drop_line("thread announcements", || re!(r"^CUDA focus unchanged\.$")),
    Rule::replace("device numbers", || re!(r"kernel \d+, grid \d+"), "kernel <n>, grid <n>")
        .in_lines(|| re!("CUDA kernel")),
    Rule::replace("wave numbers", || re!(r"device \d+, sm \d+, warp \d+"), "device <n>, sm <n>, warp <n>")
        .on(&[Message, Command]),
    Rule::replace("wave numbers", || re!(r"^Device \d+ SM \d+ Warp \d+"), "Device <n> SM <n> Warp <n>"),
    Rule::replace("wave numbers", || re!(r"( Active +)0x[0-9a-f]+ "), "$1<sms> ")
        .since(2),
    Rule::replace("name hashes", || re!(r"_INTERNAL_\w+::"), "")
        .on(&[Message, Command, Memory]),
    Rule::replace("padding", || re!(r"^ +Ln +State +PC +"), "  Ln State PC "),
];
