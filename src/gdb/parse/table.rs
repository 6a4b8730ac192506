//! Tables whose cells start under their titles.

use std::collections::BTreeMap;

use super::unwrapped_lines;
use crate::sys::error::{Error, Result};

pub(crate) struct Row {
    pub starred: bool,
    pub cells: BTreeMap<String, String>,
}

impl Row {
    pub fn cell(&self, title: &str) -> &str {
        self.cells.get(title).map_or("", String::as_str)
    }
}

/// The rows under the header that is made of some of `titles`, each as `read` takes it. A reply
/// that starts with `No ` is an empty table, but for a missing thread.
pub(crate) fn table<T>(
    text: &str,
    titles: &[&str],
    read: impl Fn(&Row) -> Option<T>,
) -> Result<Vec<T>> {
    let lines = unwrapped_lines(text);
    let mut lines = lines.iter().map(|(line, _)| line.as_ref());
    let Some(columns) = lines.find_map(|line| columns(line, titles)) else {
        let is_empty = |line: &str| line.starts_with("No ") && !line.starts_with("No thread sel");
        let table = || Error::unexpected(format!("a table of {}", titles.join(", ")), text);
        return if text.lines().any(is_empty) {
            Ok(Vec::new())
        } else {
            Err(table())
        };
    };
    lines
        .filter(|line| {
            line.trim_start_matches(['*', ' '])
                .starts_with(|c: char| c.is_ascii_digit())
        })
        .filter(|line| line.starts_with(['*', ' ']))
        .map(|line| {
            read(&row(line, &columns)).ok_or_else(|| Error::unexpected("a readable row", line))
        })
        .collect()
}

fn columns<'a>(header: &str, titles: &[&'a str]) -> Option<Vec<(&'a str, usize)>> {
    let mut columns = Vec::new();
    let mut rest = header.trim_start();
    while !rest.is_empty() {
        let title = titles
            .iter()
            .filter(|title| rest.starts_with(**title))
            .max_by_key(|t| t.len())?;
        columns.push((*title, header.len() - rest.len()));
        rest = rest[title.len()..].trim_start();
    }
    (columns.len() > 1).then_some(columns)
}

/// A value that is wider than its column pushes the later cells to the right.
fn row(line: &str, columns: &[(&str, usize)]) -> Row {
    let bytes = line.as_bytes();
    let mut cells = BTreeMap::new();
    let mut start = 1;
    let mut shift = 0;
    for (place, (title, _)) in columns.iter().enumerate() {
        let planned = columns
            .get(place + 1)
            .map_or(bytes.len(), |(_, at)| at + shift);
        let mut end = planned.clamp(start, bytes.len());
        while end < bytes.len() && bytes[end - 1] != b' ' {
            end += 1;
            shift += 1;
        }
        cells.insert(
            (*title).into(),
            String::from_utf8_lossy(&bytes[start..end]).trim().into(),
        );
        start = end;
    }
    Row {
        starred: line.starts_with('*'),
        cells,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blank_and_overflowing_cells() {
        let text = "  Id Read Long Name Size\n* 1       a b       4\n  1000 7    c         8\n";
        let cells =
            |row: &Row| Some(["Id", "Read", "Long Name", "Size"].map(|t| row.cell(t).to_owned()));
        let rows = table(text, &["Id", "Read", "Long Name", "Size"], cells).unwrap();
        assert_eq!(rows, [["1", "", "a b", "4"], ["1000", "7", "c", "8"]]);
    }

    #[test]
    fn an_error_is_not_an_empty_table() {
        let read = |text| table(text, &["Id", "State"], |_| Some(()));
        assert!(read("No lanes.\n").unwrap().is_empty());
        assert!(read("No thread selected.\n").is_err());
        assert!(read("Undefined info command: \"lanes\".\n").is_err());
    }
}
