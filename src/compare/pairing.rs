//! Which line of one summary is which line of another.
//!
//! Names are not unique, a failure adds a remark to its name, and some names hold a folder or an
//! address. So lines are paired by their exact text first, and what is left by ever looser keys.

use std::borrow::Cow;
use std::collections::HashMap;

use strum::IntoEnumIterator;

use crate::dejagnu::summary::{SummaryEntry, SummaryLabel, without_remark};
use crate::results::check::Verdict;
use crate::results::masking::without_places;
use crate::sys::text::one_line;

/// The strictest comes first.
#[derive(Clone, Copy, PartialEq, strum::EnumIter)]
enum NameLikeness {
    Exact,
    /// Without what a failure adds, so that `f (1) (timeout)` finds `f (1)` and not `f (2)`.
    WithoutFailureRemark,
    WithoutRemarks,
    /// Also without what depends on where and when the run was made.
    Anywhere,
}

impl NameLikeness {
    fn key<'a>(self, entry: &SummaryEntry<'a>) -> PairingKey<'a> {
        let text = entry.text.trim_end();
        let is_error = entry.outcome == SummaryLabel::Error;
        let name = match self {
            Self::Exact => text.into(),
            // In an error's message, parentheses hold the cause.
            Self::Anywhere if is_error => without_places(text).into(),
            _ if is_error => text.into(),
            Self::WithoutFailureRemark => without_failure_remark(text, entry.outcome).into(),
            Self::WithoutRemarks => without_remarks(text).into(),
            // DejaGnu writes a control character as it is, and our reports spell it out.
            Self::Anywhere => one_line(&without_places(without_remarks(text))).into(),
        };
        PairingKey {
            variation: entry.variation,
            error_in: is_error.then_some(entry.script),
            name,
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct PairingKey<'a> {
    variation: &'a str,
    /// A result names its file, but an error does not.
    error_in: Option<Option<&'a str>>,
    name: Cow<'a, str>,
}

fn without_failure_remark(name: &str, outcome: SummaryLabel) -> &str {
    if outcome == SummaryLabel::Result(Verdict::Pass) {
        return name;
    }
    without_remark(name).unwrap_or(name)
}

fn without_remarks(mut name: &str) -> &str {
    while let Some(shorter) = without_remark(name) {
        name = shorter;
    }
    name
}

/// The places of the unpaired lines that share a key.
#[derive(Default)]
struct UnpairedLines {
    old: Vec<usize>,
    new: Vec<usize>,
}

/// A line of either summary or of both.
pub(super) struct LinePair<'a> {
    pub old: Option<SummaryEntry<'a>>,
    pub new: Option<SummaryEntry<'a>>,
}

struct LinePairing<'a, 'b> {
    old: &'b [SummaryEntry<'a>],
    new: &'b [SummaryEntry<'a>],
    partner_of_old: Vec<Option<usize>>,
    new_is_paired: Vec<bool>,
}

impl<'a> LinePairing<'a, '_> {
    fn unpaired_groups(&self, likeness: NameLikeness) -> Vec<UnpairedLines> {
        let mut groups: HashMap<PairingKey<'a>, UnpairedLines> = HashMap::new();
        for (at, entry) in self.old.iter().enumerate() {
            if self.partner_of_old[at].is_none() {
                groups.entry(likeness.key(entry)).or_default().old.push(at);
            }
        }
        for (at, entry) in self.new.iter().enumerate() {
            if !self.new_is_paired[at] {
                groups.entry(likeness.key(entry)).or_default().new.push(at);
            }
        }
        groups.into_values().collect()
    }

    /// Pairs the uses of a repeated name by their places, also where a failure added a remark.
    fn pair_repeated_names(&mut self) {
        for group in self.unpaired_groups(NameLikeness::WithoutFailureRemark) {
            if group.old.len() > 1
                && group.old.len() == group.new.len()
                && is_one_name_as_it_ran(self.old, &group.old)
                && is_one_name_as_it_ran(self.new, &group.new)
            {
                self.pair_in_order(&group, |_| true);
            }
        }
    }

    /// Pairs, in order, the lines of `group` that are still free and whose outcome is `wanted`.
    fn pair_in_order(&mut self, group: &UnpairedLines, wanted: impl Fn(SummaryLabel) -> bool) {
        let mut old = group.old.clone();
        let mut new = group.new.clone();
        old.retain(|&at| self.partner_of_old[at].is_none() && wanted(self.old[at].outcome));
        new.retain(|&at| !self.new_is_paired[at] && wanted(self.new[at].outcome));
        for (old, new) in old.into_iter().zip(new) {
            self.partner_of_old[old] = Some(new);
            self.new_is_paired[new] = true;
        }
    }
}

/// Whether the lines at `places` share a name, and no merge can have sorted them by their remarks.
fn is_one_name_as_it_ran(entries: &[SummaryEntry], places: &[usize]) -> bool {
    let texts: Vec<&str> = places
        .iter()
        .map(|&at| entries[at].text.trim_end())
        .collect();
    let name = NameLikeness::WithoutFailureRemark
        .key(&entries[places[0]])
        .name;
    let are_all_bare = texts.iter().all(|text| *text == name);
    // With no bare use, the parentheses may be what tells the names apart.
    are_all_bare || (texts.contains(&&*name) && !texts.is_sorted())
}

/// Every line once: those of `old` in their order, then those that only `new` has.
pub(super) fn pair<'a>(old: &[SummaryEntry<'a>], new: &[SummaryEntry<'a>]) -> Vec<LinePair<'a>> {
    let mut pairing = LinePairing {
        old,
        new,
        partner_of_old: vec![None; old.len()],
        new_is_paired: vec![false; new.len()],
    };
    pairing.pair_repeated_names();
    for likeness in NameLikeness::iter() {
        for group in pairing.unpaired_groups(likeness) {
            // A name that both runs use equally often is told apart by its place. Otherwise places
            // mean nothing: one use is missing, or a merge has sorted the lines by their text.
            let places_hold = likeness == NameLikeness::Exact && group.old.len() == group.new.len();
            if !places_hold {
                for verdict in Verdict::ALL {
                    pairing
                        .pair_in_order(&group, |outcome| outcome == SummaryLabel::Result(verdict));
                }
            }
            pairing.pair_in_order(&group, |_| true);
        }
    }

    let mut pairs = Vec::with_capacity(old.len());
    for (entry, partner) in old.iter().zip(pairing.partner_of_old) {
        pairs.push(LinePair {
            old: Some(*entry),
            new: partner.map(|at| new[at]),
        });
    }
    for (entry, is_paired) in new.iter().zip(pairing.new_is_paired) {
        if !is_paired {
            pairs.push(LinePair {
                old: None,
                new: Some(*entry),
            });
        }
    }
    pairs
}
