//! Which names a filter takes.

use globset::Glob;

use crate::text::one_line;
use crate::{Error, Result};

/// `lane_info` and `lane-info` are one name.
fn canonical(name: &str) -> String {
    name.replace('_', "-")
}

fn matches(filter: &str, exact: bool, name: &str) -> Result<bool> {
    let file = filter
        .rsplit_once("gdb.rocm/")
        .map_or(filter, |(_, file)| file);
    let (text, exact) = file
        .strip_suffix(".exp")
        .map_or((file, exact), |stem| (stem, true));
    let (text, name) = (canonical(text), canonical(name));
    if text.contains(['*', '?', '[', '{']) {
        let glob = Glob::new(&text)
            .map_err(|error| Error::Setup(format!("the filter is no valid glob: {error}")))?;
        return Ok(glob.compile_matcher().is_match(name));
    }
    // `gdb.rocm` is the folder of all cases.
    Ok(text == "gdb.rocm"
        || (text.is_empty() && !filter.is_empty())
        || if exact {
            name == text
        } else {
            !text.is_empty() && name.contains(&text)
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
    let mut taken = vec![filters.is_empty() && exact.is_empty(); items.len()];
    let names: Vec<String> = items.iter().map(name).collect();
    for (filter, exact) in filters
        .iter()
        .map(|filter| (filter, false))
        .chain(exact.iter().map(|name| (name, true)))
    {
        let hits = names
            .iter()
            .map(|name| matches(filter, exact, name))
            .collect::<Result<Vec<bool>>>()?;
        if !hits.contains(&true) {
            let wanted = canonical(filter);
            let candidates: Vec<&str> = names.iter().map(String::as_str).collect();
            let close = similar::get_close_matches(wanted.as_str(), &candidates, 1, 0.7);
            let hint = close
                .first()
                .map_or("see `rocgdb-tests list`".into(), |name| {
                    format!("did you mean {name}?")
                });
            return Err(Error::Setup(format!(
                "no {kind} matches '{}'; {hint}",
                one_line(filter)
            )));
        }
        taken
            .iter_mut()
            .zip(hits)
            .for_each(|(taken, hit)| *taken |= hit);
    }
    Ok(items
        .into_iter()
        .zip(taken)
        .filter_map(|(item, taken)| taken.then_some(item))
        .collect())
}

#[cfg(test)]
mod tests {
    fn taken(filter: &str) -> crate::Result<Vec<&'static str>> {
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
