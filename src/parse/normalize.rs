//! Takes out of a transcript what varies from run to run, and leaves what matters.

use std::borrow::Cow;

use regex::{Captures, Regex};

use crate::text::re;

/// What a dialect adds to the rules for every GDB.
pub(crate) struct Rules {
    /// Whether a line says nothing about the program.
    pub is_noise: fn(&str) -> bool,
    /// Masks the dialect's own ids in a line that holds no value and no source.
    pub mask: fn(&mut Line),
}

/// A line that is being rewritten.
pub(crate) struct Line(pub String);

impl Line {
    /// Replaces each match. `hint` is text that every match holds; most lines lack it, and then
    /// the pattern is never compiled.
    pub fn replace(&mut self, hint: &str, pattern: fn() -> &'static Regex, with: &str) {
        if self.0.contains(hint)
            && let Cow::Owned(changed) = pattern().replace_all(&self.0, with)
        {
            self.0 = changed;
        }
    }
}

pub(crate) fn normalize(text: &str, rules: &Rules) -> String {
    // One rule can uncover a match for another.
    let mut current = once(text, rules);
    loop {
        let next = once(&current, rules);
        if next == current {
            return current;
        }
        current = next;
    }
}

fn once(text: &str, rules: &Rules) -> String {
    let plain = match text.contains('\x1b') {
        true => re!(r"\x1b\[[\d;?]*[A-Za-z]").replace_all(text, ""),
        false => text.into(),
    };
    let mut lines = Vec::new();
    for line in plain
        .lines()
        .map(|line| line.trim_start_matches('\r').trim_end())
    {
        if is_thread_noise(line) || (rules.is_noise)(line) || is_runtime_thread_row(line) {
            continue;
        }
        let mut line = Line(line.into());
        if is_value(&line.0) {
            mask_value(&mut line);
        } else if !is_source(&line.0) {
            (rules.mask)(&mut line);
            mask_other(&mut line);
        }
        lines.push(line.0);
    }
    sort_waves(&mut lines);
    let text = lines.join("\n");
    let text = text.trim_matches('\n');
    if text.is_empty() {
        String::new()
    } else {
        format!("{text}\n")
    }
}

pub(crate) fn is_thread_noise(line: &str) -> bool {
    let starts = [
        "[New Thread ",
        "[New LWP ",
        "[New process ",
        "[Thread debugging using ",
        "Using host libthread_db ",
        "[Switching to Thread 0x",
        "[Detaching after ",
        "warning: Error disabling address space randomization",
        "warning: Temporarily disabling breakpoints for unloaded ",
    ];
    starts.iter().any(|start| line.starts_with(start))
        || ((line.starts_with("[Thread ") || line.starts_with("[LWP "))
            && line.ends_with(" exited]"))
}

/// A row for a host thread that is not in the program's own code. Runtimes differ in how many
/// such threads they start, and where they wait.
fn is_runtime_thread_row(line: &str) -> bool {
    line.contains("(LWP ")
        && re!(r"^[* ] +[\d.]+ +Thread 0x").is_match(line)
        && (!re!(r"\) at .*:\d+$").is_match(line)
            || re!(r" at .*(sysdeps|nptl|/rocr|/clr)").is_match(line))
}

fn is_source(line: &str) -> bool {
    line.split_once('\t')
        .is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}

fn is_value(line: &str) -> bool {
    line.contains(" = ")
        && re!(r"^(?:(?:Value returned is )?\$(?:\d+|<n>)|(?:Old v|New v|V)alue|\d+: .*?| *\w+) = ")
            .is_match(line)
}

/// A number in hex is kept, unless its type, its symbol or its size shows that it is an address.
fn mask_value(line: &mut Line) {
    line.replace("$", || re!(r"^(Value returned is )?\$\d+ = "), "$1$$<n> = ");
    if !line.0.contains("0x") {
        return;
    }
    let token = re!(
        r#""(?:[^"\\]|\\.)*"|(\* ?(?:const)?\) |\)\) |\]\) |@)?(\w+#)?0x([0-9a-f]+)( <[^r]| <r[^e]| <re[^p]| "(?:[^"\\]|\\.)*")?"#
    );
    let masked = token.replace_all(&line.0, |found: &Captures| {
        let part = |index| found.get(index).map_or("", |part| part.as_str());
        let is_mapped = part(3).len() == 12 && ["7f", "55", "56"].contains(&&part(3)[..2]);
        let is_pointer = is_mapped || [1, 2, 4].iter().any(|&index| !part(index).is_empty());
        match is_pointer && !matches!(part(3), "" | "0") {
            true => format!("{}<addr>{}", part(1), part(4)),
            false => found[0].to_owned(),
        }
    });
    line.0 = masked.into_owned();
}

fn mask_other(line: &mut Line) {
    // The words that `x` prints are values.
    if line.0.contains(":\t")
        && re!(r"^(?:\w+#)?(?:0x[0-9a-f]+|<addr>)(?: <.*>)?:\t").is_match(&line.0)
    {
        return line.replace("0x", || re!(r"^(?:\w+#)?0x[0-9a-f]+"), "<addr>");
    }
    let is_command = line.0.starts_with("(gdb) ");
    line.replace(
        "LWP ",
        || re!(r"Thread 0x[0-9a-f]+ \(LWP \d+\)(?: \(id [\d.]+\))?"),
        "Thread <host>",
    );
    line.replace("LWP ", || re!(r"LWP \d+"), "LWP <pid>");
    line.replace("process ", || re!(r"process \d+"), "process <pid>");
    line.replace(
        "attach ",
        || re!(r"^\(gdb\) attach \d+"),
        "(gdb) attach <pid>",
    );
    line.replace(
        "hread ",
        || re!(r"([Tt]hread(?: is)?) \d+(?:\.\d+)?(,| |$)"),
        "$1 <n>$2",
    );
    if is_command {
        return;
    }
    // Whether a frame shows its pc depends on the compiler.
    line.replace("0x", || re!(r"(?:\w+#)?0x[0-9a-f]+ in "), "");
    line.replace("0x", || re!(r"^0x[0-9a-f]+\t"), "");
    line.replace(
        "0x",
        || re!(r"(=|@| at |address )(?:\w+#)?0x0*[1-9a-f][0-9a-f]*"),
        "$1<addr>",
    );
    line.replace("0x", || re!(r"(?:\w+#)?0x[0-9a-f]{10,}"), "<addr>");
    line.replace("/", || re!(r#"(\) (?:at|from) |: file |in file "|program: |symbols from |^Line \d+ of ")[^"]*/"#), "$1");
    line.replace("/", || re!(r"( at )\.{0,2}/.*/([^/]+:\d+)$"), "$1$2");
    if line.0.contains("  ")
        && re!(r"^(?:[* ] +(?:[\d.]+|<n>|Id|Num) |Num +Type|\d+(?:\.\d+)? +(?:hw )?\w+point )")
            .is_match(&line.0)
    {
        let (marker, cells) = line
            .0
            .split_at(if line.0.starts_with(['*', ' ']) { 2 } else { 0 });
        line.0 = format!(
            "{marker}{}",
            cells
                .split(' ')
                .filter(|cell| !cell.is_empty())
                .collect::<Vec<_>>()
                .join(" ")
        );
        line.replace(
            "Thread <host>",
            || re!(r"^([* ]) [\d.]+ (Thread <host>)"),
            "$1 <n> $2",
        );
    }
}

/// Puts rows, `thread find` hits and `thread apply` sections in an order that depends on their
/// text alone.
fn sort_waves(lines: &mut Vec<String>) {
    let is_row = |line: &str| line.starts_with("* <n> ") || line.starts_with("  <n> ");
    let is_hit = |line: &str| line.starts_with("Thread <n>") && line.contains(" has target ");
    for run in lines.chunk_by_mut(|a, b| (is_row(a) && is_row(b)) || (is_hit(a) && is_hit(b))) {
        run.sort_by_cached_key(|line| {
            let place = line
                .split_once(" (")
                .filter(|_| is_hit(line))
                .map(|(_, place)| place);
            (
                natural_key(place.or(line.get(2..)).unwrap_or("")),
                line.clone(),
            )
        });
    }

    let is_heading = |line: &str| line.starts_with("Thread <n> (") && line.ends_with("):");
    let mut sorted = Vec::with_capacity(lines.len());
    for reply in lines.chunk_by(|_, next| !next.starts_with("(gdb) ")) {
        let first = reply
            .iter()
            .position(|line| is_heading(line))
            .unwrap_or(reply.len());
        let mut sections: Vec<&[String]> = reply[first..]
            .chunk_by(|_, next| !is_heading(next))
            .collect();
        for section in &mut sections {
            let blank = section
                .iter()
                .rev()
                .take_while(|line| line.is_empty())
                .count();
            *section = &section[..section.len() - blank];
        }
        sections.sort_by_cached_key(|section| (natural_key(&section.join("\n")), section.to_vec()));
        sorted.extend_from_slice(&reply[..first]);
        sorted.extend(sections.join(&String::new()));
    }
    *lines = sorted;
}

/// Orders numbers by size rather than by their first digit.
fn natural_key(text: &str) -> Vec<u8> {
    let runs = text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.flat_map(|run| {
        let zeros = if run[0].is_ascii_digit() {
            20_usize.saturating_sub(run.len())
        } else {
            0
        };
        std::iter::repeat_n(b'0', zeros).chain(run.iter().copied())
    })
    .collect()
}
