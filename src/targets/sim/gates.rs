//! Puts a gate (see `runtime/switch.S`) at each source line of a program's assembly.

use std::collections::HashSet;
use std::path::Path;

/// What follows the `nop` of a gate: a short jump over the call.
const JUMP: &str = "\t.byte 0xeb, 5\n";
const UNVIEW: &str = "\tcall hipsim_unview\n";
/// Parts of the mangled names in `launch.h`. clang names a lambda without its parameters, so the
/// tag alone does not mark them all.
const LAUNCH_HELPERS: [&str; 5] = [
    "6hipsim9LaunchTag",
    "NS_9LaunchTag",
    "6hipsim7enqueue",
    "6hipsim8Deducing",
    "6hipsim10Converting",
];

/// Code from `runtime_headers` and from the system's headers runs a lane at a time.
pub(super) fn insert(assembly: &str, runtime_headers: &Path) -> String {
    let lines: Vec<&str> = assembly.lines().collect();
    let is_foreign = |path: &Path| {
        path.starts_with(runtime_headers)
            || ["/usr/include", "/usr/lib", "/usr/bin"]
                .iter()
                .any(|system| path.starts_with(system))
            || path.to_string_lossy().contains("/include/c++/")
    };
    let foreign: HashSet<&str> = lines
        .iter()
        .filter_map(|line| {
            line.trim_start()
                .strip_prefix(".file")?
                .trim_start()
                .split_once([' ', '\t'])
        })
        .filter(|(_, names)| {
            let quoted = names
                .split('"')
                .skip(1)
                .step_by(2)
                .map(crate::gdb::syntax::unescape);
            is_foreign(&quoted.collect::<std::path::PathBuf>())
        })
        .map(|(number, _)| number)
        .collect();

    let mut gated = String::with_capacity(assembly.len() * 2);
    let is_symbol = |line: &str| {
        line.starts_with(|c: char| c == '_' || c.is_alphabetic()) && line.contains(':')
    };
    for function in lines.chunk_by(|_, next| !is_symbol(next)) {
        gate_function(function, &foreign, &mut gated);
    }
    gated
}

fn gate_function(lines: &[&str], foreign: &HashSet<&str>, gated: &mut String) {
    let is_launch_helper = LAUNCH_HELPERS.iter().any(|name| lines[0].contains(name));
    let is_main = lines[0].starts_with("main:");
    let uses_sse = lines.iter().any(|line| line.contains("%xmm"));
    let park = if uses_sse {
        "\tcall hipsim_park_sse\n"
    } else {
        "\tcall hipsim_park\n"
    };
    let mut has_frame = false;
    // The row that the instructions belong to, and whether one has been written for it.
    let mut row = String::new();
    let mut is_gated = false;
    let mut straight_from_gate = false;

    for &line in lines {
        let words: Vec<&str> = line.split_whitespace().take(3).collect();
        match words[..] {
            [".cfi_def_cfa_register", ..] => has_frame = true,
            // An epilogue. clang may put more of the body after it.
            [".cfi_def_cfa", register, ..] => has_frame = ["6,", "%rbp,"].contains(&register),
            [".cfi_restore_state"] => has_frame = true,
            [".cfi_endproc"] => has_frame = false,
            [".loc", ..] if is_launch_helper => continue,
            [".loc", file, number] => {
                // Without its discriminator, which would make gdb merge a gate's two rows.
                let next = format!("\t.loc {file} {number} 0\n");
                is_gated = has_frame && !is_main && number != "0" && !foreign.contains(file);
                if is_gated {
                    if !(straight_from_gate && next == row) {
                        let first = if line.contains("prologue_end") {
                            next.replace('\n', " prologue_end\n")
                        } else {
                            next.clone()
                        };
                        let first = first.replace('\n', " is_stmt 1\n");
                        gated.extend([park, &first, "\tnop\n", JUMP, &next, UNVIEW]);
                    }
                    (row, straight_from_gate) = (next, true);
                    continue;
                }
                straight_from_gate = false;
            }
            ["#", "hipsim", "gate"] => gated.extend([park, "\tnop\n", JUMP, UNVIEW]),
            // After `finish`, the other lanes are shown here.
            ["call" | "callq", ..] if is_gated => {
                gated.extend([line, "\n\tnop\n", JUMP, UNVIEW]);
                continue;
            }
            [label, ..] if is_jump_target(label) => straight_from_gate = false,
            _ => {}
        }
        gated.extend([line, "\n"]);
    }
}

/// gcc's `.L7:` or clang's `.LBB0_7:`.
fn is_jump_target(word: &str) -> bool {
    let name = word
        .strip_prefix(".L")
        .and_then(|name| name.strip_suffix(':'))
        .unwrap_or("");
    name.starts_with(|c: char| c.is_ascii_digit()) || (name.starts_with("BB") && name.contains('_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_of_a_body_gets_one_gate() {
        let assembly = "\t.file 1 \"/src/k.cpp\"\n\t.file 2 \"/usr/include/x.h\"\nk:\n\t.loc 1 3\n\tpush %rbp\n\
                        \t.cfi_def_cfa_register 6\n\t.loc 1 4\n\t.loc 1 4 discriminator 1\n.L2:\n\t.loc 1 4\n\
                        \t.loc 2 9\n\t.cfi_def_cfa 7, 8\n\t.loc 1 5\n";
        assert_eq!(
            insert(assembly, Path::new("/sim"))
                .matches("call hipsim_park")
                .count(),
            2
        );
    }
}
