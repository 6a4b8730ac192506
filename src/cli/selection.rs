//! Which names a filter takes.

use std::collections::HashSet;

use globset::Glob;

use crate::results::test_id::TestId;
use crate::sys::error::{Error, Result};
use crate::sys::text::one_line;

/// `lane_info` and `lane-info` are one name.
pub(super) fn canonical(name: &str) -> String {
    name.replace('_', "-")
}

/// How much of a name a filter must give.
#[derive(Clone, Copy)]
enum Extent {
    Part,
    Whole,
}

fn matches(filter: &str, extent: Extent, name: &str) -> Result<bool> {
    let Some(within) = TestId::within_gpu_folder(filter) else {
        return Ok(true);
    };
    let (text, extent) = match within.strip_suffix(".exp") {
        Some(stem) => (stem, Extent::Whole),
        None => (within, extent),
    };
    let text = canonical(text);
    let name = canonical(name);
    if text.contains(['*', '?', '[', '{']) {
        let glob = Glob::new(&text)
            .map_err(|error| Error::Setup(format!("the filter is no valid glob: {error}")))?;
        return Ok(glob.compile_matcher().is_match(name));
    }
    Ok(match extent {
        Extent::Whole => name == text,
        Extent::Part => !text.is_empty() && name.contains(&text),
    })
}

/// The items that any filter or any exact name takes; all, if there is neither. A filter that
/// takes nothing is an error, even beside one that does.
pub(super) fn select<T>(
    items: Vec<T>,
    name: impl Fn(&T) -> String,
    filters: &[String],
    exact: &[String],
    kind: &str,
) -> Result<Vec<T>> {
    if filters.is_empty() && exact.is_empty() {
        return Ok(items);
    }
    let names: Vec<String> = items.iter().map(name).collect();
    let mut taken = HashSet::new();
    for (list, extent) in [(filters, Extent::Part), (exact, Extent::Whole)] {
        for filter in list {
            let mut hits = Vec::new();
            for (place, name) in names.iter().enumerate() {
                if matches(filter, extent, name)? {
                    hits.push(place);
                }
            }
            if hits.is_empty() {
                let candidates: Vec<&str> = names.iter().map(String::as_str).collect();
                return Err(no_match(kind, filter, &canonical(filter), &candidates));
            }
            taken.extend(hits);
        }
    }
    let chosen = items
        .into_iter()
        .enumerate()
        .filter(|(place, _)| taken.contains(place));
    Ok(chosen.map(|(_, item)| item).collect())
}

/// The error for `filter` taking nothing. `wanted` is how it would be spelled among `candidates`.
pub(super) fn no_match(kind: &str, filter: &str, wanted: &str, candidates: &[&str]) -> Error {
    let hint = match similar::get_close_matches(wanted, candidates, 1, 0.7).first() {
        Some(name) => format!("did you mean {name}?"),
        None => "see `rocgdb-tests list`".into(),
    };
    Error::Setup(format!("no {kind} matches '{}'; {hint}", one_line(filter)))
}

#[cfg(test)]
mod tests {
    fn taken(filter: &str) -> crate::sys::error::Result<Vec<&'static str>> {
        let names = vec![
            "lane-info",
            "lane-execution",
            "simple",
            "simple-check",
            "convenience_variables",
        ];
        super::select(
            names,
            |name| name.to_string(),
            &[filter.into()],
            &[],
            "case",
        )
    }

    #[test]
    fn every_spelling_of_a_filter() {
        for filter in [
            "lane-info",
            "lane_info",
            "gdb.rocm/lane-info.exp",
            "*info",
            "e-i",
        ] {
            assert_eq!(taken(filter).unwrap(), ["lane-info"], "{filter}");
        }
        assert_eq!(taken("simple").unwrap(), ["simple", "simple-check"]);
        assert_eq!(taken("simple.exp").unwrap(), ["simple"]);
        assert_eq!(taken("gdb.rocm/*.exp").unwrap().len(), 5);
        assert_eq!(
            taken("convenience-variables").unwrap(),
            ["convenience_variables"]
        );
    }

    #[test]
    fn a_filter_that_takes_nothing_is_an_error() {
        assert_eq!(
            taken("lane-inof").unwrap_err().to_string(),
            "no case matches 'lane-inof'; did you mean lane-info?"
        );
        assert!(taken("").is_err());
        assert!(
            taken("[")
                .unwrap_err()
                .to_string()
                .contains("no valid glob")
        );
    }
}
