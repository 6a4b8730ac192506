//! What varies in ROCgdb's own output.

use crate::parse::{Line, Rules};
use crate::text::re;

pub(super) const RULES: Rules = Rules { is_noise, mask };

fn is_noise(line: &str) -> bool {
    let starts = [
        "warning: AMDGPU precise memory access reporting could not be enabled",
        "warning: Probes-based dynamic linker interface failed",
        "Reverting to original interface.",
    ];
    starts.iter().any(|start| line.starts_with(start))
        || (line.starts_with("[AMDGPU Wave ") && line.ends_with(" exited]"))
}

fn mask(line: &mut Line) {
    line.replace(
        "AMDGPU ",
        || re!(r"AMDGPU (Lane|Wave|Thread) [\d?]+(?::[\d?]+){3}"),
        "AMDGPU $1 <wave>",
    );
    line.replace(
        "ID ",
        || re!(r"AMDGPU (Dispatch|Queue|Agent) [\d?: ]*\((?:PK|Q|GPU)ID \d+\)"),
        "AMDGPU $1 <id>",
    );
    line.replace(
        "AMDGPU ",
        || re!(r"^([* ]) +[\d.]+ +((?:[AU] +)?AMDGPU (?:Wave|Thread|Dispatch|Queue|Agent) )"),
        "$1 <n> $2",
    );
    line.replace(
        "Dispatch ",
        || re!(r"^Dispatch \d+ has"),
        "Dispatch <n> has",
    );
    // The runtime chooses the fences, and a queue's indexes and size.
    line.replace(
        "AMDGPU Dispatch",
        || re!(r"\] +(?:B|A[as]|R[as])(?:\|[AR][as])* "),
        "] <fence> ",
    );
    line.replace(
        "AMDGPU Queue",
        || re!(r"(<id> +\w+)(?: +\d+){1,3} "),
        "$1 <n> ",
    );
    // The digits that end a shortened kernel name are a hash, whose method is not documented.
    line.replace("-", || re!(r#""(\w{11})-[0-9a-f]{4}""#), r#""$1-<hash>""#);
    line.replace(
        "://",
        || re!(r#"(file|memory)://[^"]*#offset=\w+&size=\d+"#),
        "$1://<code object>",
    );
}
