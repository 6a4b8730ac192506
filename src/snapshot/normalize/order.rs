//! The order in which waves are listed is the machine's.

/// Puts rows, `thread find` hits and `thread apply` sections in an order that depends on their
/// text alone.
pub(super) fn sort_waves(lines: &mut Vec<String>) {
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
pub(super) fn natural_key(text: &str) -> Vec<u8> {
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
