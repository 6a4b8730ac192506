//! Finds the globs that may match a name, without trying each of them.

use std::collections::{BTreeSet, HashMap};

use aho_corasick::AhoCorasick;

use super::Pattern;

/// Each glob is filed under a piece of text that every name which it matches must hold.
#[derive(Clone, Debug)]
pub(super) struct GlobIndex {
    pieces: AhoCorasick,
    /// For each piece, the places of its globs.
    filed: Vec<Vec<usize>>,
    /// The places of the globs that have no such piece, and of those that are absent.
    unfiled: Vec<usize>,
}

impl GlobIndex {
    pub fn new<'a>(globs: impl Iterator<Item = Option<&'a Pattern>>) -> Self {
        let pieces_of_each: Vec<Vec<&str>> = globs
            .map(|glob| glob.into_iter().flat_map(Pattern::fixed_pieces).collect())
            .collect();
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for piece in pieces_of_each.iter().flatten() {
            *uses.entry(piece).or_default() += 1;
        }
        let mut by_piece: HashMap<&str, Vec<usize>> = HashMap::new();
        for (place, pieces) in pieces_of_each.iter().enumerate() {
            // Globs often share a long prefix, so the rarest piece tells them apart best.
            let rarest = pieces
                .iter()
                .min_by_key(|piece| (uses[*piece], usize::MAX - piece.len()));
            by_piece
                .entry(rarest.unwrap_or(&""))
                .or_default()
                .push(place);
        }
        let unfiled = by_piece.remove("").unwrap_or_default();
        let (pieces, filed): (Vec<&str>, _) = by_piece.into_iter().unzip();
        Self {
            pieces: AhoCorasick::new(pieces).expect("the globs hold less than 2 GiB"),
            filed,
            unfiled,
        }
    }

    /// The places, in order, of all globs that match `name`, and of a few that do not.
    pub fn candidates(&self, name: &str) -> BTreeSet<usize> {
        let found = self.pieces.find_overlapping_iter(name);
        let filed = found.flat_map(|piece| &self.filed[piece.pattern()]);
        filed.chain(&self.unfiled).copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_name_is_tried_against_few_of_many_globs() {
        let texts =
            (0..5000).map(|n| format!("a long prefix * that all share: a[[]{n}[]] is {n}."));
        let globs: Vec<Pattern> = texts.map(|text| text.parse().unwrap()).collect();
        let index = GlobIndex::new(globs.iter().map(Some));
        let found = index.candidates("a long prefix x that all share: a[4321] is 4321.");
        assert_eq!(found, [4321].into());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_match_is_missed(
            texts in prop::collection::vec(r"([ab/*?,!\]]|\*\*|\[!?[ab\]{}]{1,2}\]|\{a,b?\}){0,5}", 1..8),
            names in prop::collection::vec(r"[ab/\]{}]{0,4}", 30),
        ) {
            let globs: Vec<Pattern> = texts.iter().filter_map(|text| text.parse().ok()).collect();
            let index = GlobIndex::new(globs.iter().map(Some));
            for name in names.iter().chain(&texts) {
                let found = index.candidates(name);
                for (place, glob) in globs.iter().enumerate() {
                    prop_assert!(found.contains(&place) || !glob.matches(name), "{} {}", glob, name);
                }
            }
        }
    }
}
