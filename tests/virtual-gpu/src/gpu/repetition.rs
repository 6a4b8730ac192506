//! Notices a wave that runs in circles, so that it need not keep a CPU busy.

use gfx942::{LANES, Wave};

/// The longest circle that is noticed, in turns.
const LONGEST_SPAN: u32 = 512;

/// Brent's search for a cycle, over the wave's state at the end of each turn. It affects only how
/// fast a wave runs, so a wrong answer does no harm.
#[derive(Default)]
pub struct Repetition {
    mark: u64,
    turns_since_mark: u32,
    span: u32,
    is_repeating: bool,
}

impl Repetition {
    /// Returns whether the wave seems to be in a circle.
    pub fn observe(&mut self, wave: &Wave) -> bool {
        let state = fingerprint(wave);
        self.turns_since_mark += 1;
        if state == self.mark {
            self.span = std::mem::take(&mut self.turns_since_mark);
            self.is_repeating = true;
        } else if self.turns_since_mark >= self.span {
            *self = Self {
                mark: state,
                span: (self.span * 2).clamp(1, LONGEST_SPAN),
                ..Self::default()
            };
        }
        self.is_repeating
    }
}

fn fingerprint(wave: &Wave) -> u64 {
    let mut columns = [0u32; LANES];
    for row in [&wave.vgprs, &wave.agprs, &wave.scratch]
        .into_iter()
        .flatten()
    {
        for (column, word) in columns.iter_mut().zip(row) {
            *column = column.wrapping_add(*word);
        }
    }
    let words = columns.iter().chain(&wave.sgprs);
    words.fold(wave.pc, |sum, &word| {
        sum.rotate_left(7).wrapping_add(word.into())
    })
}
