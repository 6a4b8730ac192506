//! Decoded code.

use crate::instruction::{Instruction, Place};
use crate::{Bus, DecodeError, decode, sgpr};
use std::collections::HashMap;

const PAGE_WORDS: usize = 256;

/// An instruction, with what a wave must have to execute it.
pub(crate) struct CachedInstruction {
    pub instruction: Instruction,
    pub vgprs: usize,
    pub agprs: usize,
    pub uses_ttmps: bool,
}

impl CachedInstruction {
    fn new(instruction: Instruction) -> Self {
        let (mut vgprs, mut agprs, mut uses_ttmps) = (0, 0, false);
        for operand in instruction.operands() {
            let end = |first| usize::from(first) + usize::from(operand.words);
            match operand.place {
                Place::Vgpr(first) => vgprs = end(first).max(vgprs),
                Place::Agpr(first) => agprs = end(first).max(agprs),
                Place::Sgpr(first) => uses_ttmps |= (sgpr::TTMP..sgpr::M0).contains(&first.into()),
                Place::Absent | Place::Constant { .. } => {}
            }
        }
        Self {
            instruction,
            vgprs,
            agprs,
            uses_ttmps,
        }
    }
}

/// The instructions of one process that have been decoded so far.
#[derive(Default)]
pub struct CodeCache {
    instructions: Vec<CachedInstruction>,
    /// For each word of a page of code, its place in `instructions`.
    pages: Vec<[Option<u32>; PAGE_WORDS]>,
    /// For the number of each page, its place in `pages`.
    page_places: HashMap<u64, usize>,
    /// The entry of `page_places` that was used last.
    current_page: Option<(u64, usize)>,
}

impl CodeCache {
    /// Forgets everything. Call it whenever code may have changed: when a debugger resumes a queue,
    /// and before a dispatch.
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    #[inline]
    pub(crate) fn at(
        &mut self,
        pc: u64,
        bus: &mut dyn Bus,
    ) -> Result<&CachedInstruction, DecodeError> {
        let (number, word) = (pc / 4 / PAGE_WORDS as u64, (pc / 4) as usize % PAGE_WORDS);
        let page = match self.current_page {
            Some((current, page)) if current == number => page,
            _ => self.turn_to(number),
        };
        let place = match self.pages[page][word] {
            Some(place) => place,
            None => {
                let place = self.add(pc, bus)?;
                *self.pages[page][word].insert(place)
            }
        };
        Ok(&self.instructions[place as usize])
    }

    fn turn_to(&mut self, number: u64) -> usize {
        let page = *self.page_places.entry(number).or_insert_with(|| {
            self.pages.push([None; PAGE_WORDS]);
            self.pages.len() - 1
        });
        self.current_page = Some((number, page));
        page
    }

    #[cold]
    fn add(&mut self, pc: u64, bus: &mut dyn Bus) -> Result<u32, DecodeError> {
        let mut fetch = |address| bus.fetch(address).map_err(|_| DecodeError::Truncated);
        let first = fetch(pc)?;
        // The next word is fetched only if it is needed, since memory may end here.
        let decoded = match decode(first, None) {
            Err(DecodeError::Truncated) => decode(first, Some(fetch(pc + 4)?)),
            decoded => decoded,
        };
        let instruction = decoded.map_err(|error| match error {
            DecodeError::Unknown(what) => DecodeError::Unknown(format!("{what} (in {first:08X})")),
            other => other,
        })?;
        self.instructions.push(CachedInstruction::new(instruction));
        Ok(self.instructions.len() as u32 - 1)
    }
}
