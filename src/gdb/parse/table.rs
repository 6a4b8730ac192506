//! Tables whose cells start under their titles.

use std::collections::BTreeMap;

use super::words::{NO_SELECTION, NONE};
use super::{Word, unreadable, unwrapped_lines};
use crate::sys::error::Result;

pub(crate) struct Row {
    pub starred: bool,
    /// By the first spelling of their titles.
    pub cells: BTreeMap<String, String>,
}

impl Row {
    pub fn cell(&self, title: Word) -> &str {
        self.cells.get(title.name()).map_or("", String::as_str)
    }
}

/// A title in a table's header.
struct Heading {
    /// Its place among the titles that the parser knows.
    known: Option<usize>,
    name: String,
    start: usize,
}

/// The rows under the header that starts with the first of `titles`, each as `read` takes it.
/// `titles` are in their order, and `words_file` is where they stand.
pub(crate) fn table<T>(
    text: &str,
    titles: &[Word],
    words_file: &str,
    read: impl Fn(&Row) -> Option<T>,
) -> Result<Vec<T>> {
    let lines = unwrapped_lines(text);
    let mut lines = lines.iter().map(|(line, _)| line.as_ref());
    let is_header = |found: &Vec<Heading>| found.len() > 1 && found[0].known == Some(0);
    let Some(mut columns) = lines
        .by_ref()
        .map(|line| headings(line, titles))
        .find(is_header)
    else {
        if text
            .lines()
            .any(|line| NONE.starts(line) && !NO_SELECTION.starts(line))
        {
            return Ok(Vec::new());
        }
        let names: Vec<&str> = titles.iter().map(|title| title.name()).collect();
        return Err(unreadable(
            &format!("a table of {}", names.join(", ")),
            words_file,
            text,
        ));
    };
    let is_row = |line: &&str| {
        let rest = line.trim_start_matches(['*', ' ']);
        rest.len() < line.len() && rest.starts_with(|c: char| c.is_ascii_digit())
    };
    let rows: Vec<&str> = lines.filter(is_row).collect();
    name_by_place(&mut columns, titles);
    // An unknown word that stands over the middle of a cell is the end of the title before it.
    let starts_a_cell =
        |at: usize, row: &str| row.as_bytes().get(at - 1).is_none_or(|&byte| byte == b' ');
    columns.retain(|it| it.known.is_some() || rows.iter().all(|row| starts_a_cell(it.start, row)));
    let read = |line| {
        read(&row(line, &columns)).ok_or_else(|| unreadable("a readable row", words_file, line))
    };
    rows.into_iter().map(read).collect()
}

/// Titles have spaces both in them and between them, so a run of unknown words counts as one.
fn headings(header: &str, titles: &[Word]) -> Vec<Heading> {
    let mut found: Vec<Heading> = Vec::new();
    let mut rest = header.trim_start();
    while !rest.is_empty() {
        let start = header.len() - rest.len();
        let is_here = |spelling: &&str| {
            rest.split_at_checked(spelling.len())
                .is_some_and(|(head, tail)| {
                    head.eq_ignore_ascii_case(spelling)
                        && (tail.is_empty() || tail.starts_with(' '))
                })
        };
        let unseen =
            (0..titles.len()).filter(|&place| found.iter().all(|it| it.known != Some(place)));
        let longest = unseen
            .filter_map(|place| {
                Some((
                    titles[place]
                        .spellings()
                        .filter(is_here)
                        .map(str::len)
                        .max()?,
                    place,
                ))
            })
            .max();
        let length = longest.map_or(rest.find(' ').unwrap_or(rest.len()), |(length, _)| length);
        match (longest, found.last_mut()) {
            (None, Some(last)) if last.known.is_none() => {
                last.name = header[last.start..start + length].into()
            }
            _ => found.push(Heading {
                known: longest.map(|(_, place)| place),
                name: longest
                    .map_or(&rest[..length], |(_, place)| titles[place].name())
                    .into(),
                start,
            }),
        }
        rest = rest[length..].trim_start();
    }
    found
}

/// An unknown title that stands where just one known title is missing is that one, reworded.
fn name_by_place(columns: &mut [Heading], titles: &[Word]) {
    for at in 1..columns.len() {
        let next = columns
            .get(at + 1)
            .map_or(Some(titles.len()), |next| next.known);
        if let (Some(before), None, Some(after)) = (columns[at - 1].known, columns[at].known, next)
            && before + 2 == after
            && columns
                .iter()
                .all(|column| column.known != Some(before + 1))
        {
            columns[at].known = Some(before + 1);
            columns[at].name = titles[before + 1].name().into();
        }
    }
}

/// A value that is wider than its column pushes the later cells to the right.
fn row(line: &str, columns: &[Heading]) -> Row {
    let bytes = line.as_bytes();
    let mut cells = BTreeMap::new();
    let mut start = 1;
    let mut shift = 0;
    for (place, column) in columns.iter().enumerate() {
        let planned = columns
            .get(place + 1)
            .map_or(bytes.len(), |next| next.start + shift);
        let mut end = planned.clamp(start, bytes.len());
        while end < bytes.len() && bytes[end - 1] != b' ' {
            end += 1;
            shift += 1;
        }
        cells.insert(
            column.name.clone(),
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

    const TITLES: [Word; 4] = [
        Word("Id"),
        Word("Read"),
        Word("Long Name|Name"),
        Word("Size"),
    ];

    fn read(text: &str) -> Result<Vec<[String; 4]>> {
        table(text, &TITLES, "words.rs", |row| {
            Some(TITLES.map(|title| row.cell(title).into()))
        })
    }

    #[test]
    fn blank_and_overflowing_cells() {
        let text = "  Id Read Long Name Size\n* 1       a b       4\n  1000 7    c         8\n";
        assert_eq!(
            read(text).unwrap(),
            [["1", "", "a b", "4"], ["1000", "7", "c", "8"]]
        );
    }

    #[test]
    fn a_reworded_or_new_title_changes_no_cell() {
        for text in [
            "  ID READ Long name Size\n  1  2    a b       12345678",
            "  Id Read Name      Size\n  1  2    a b       12345678",
            "  Id Read Other Id  Size\n  1  2    a b       12345678",
            "  Id Read Long Name Bytes\n  1  2    a b       12345678",
            "  Id Read Long Name Size (B)\n  1  2    a b       12345678",
            "  Id Read A New One Long Name Size\n  1  2    x y       a b       12345678",
        ] {
            assert_eq!(
                read(text).unwrap(),
                [["1", "2", "a b", "12345678"]],
                "{text}"
            );
        }
    }

    #[test]
    fn an_error_is_not_an_empty_table() {
        assert!(read("No lanes.\n").unwrap().is_empty());
        assert!(read("No thread selected.\n").is_err());
        assert!(read("Undefined info command: \"lanes\".\n").is_err());
        let reworded = read("  Num Read\n  1   2\n").unwrap_err();
        assert!(reworded.to_string().contains("see words.rs"));
    }
}
