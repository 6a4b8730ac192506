//! Which of a case's variants one process runs, when they are spread over several.

use std::cell::{Cell, RefCell};

use serde::{Deserialize, Serialize};

/// The outermost variant with this index. The last part also takes any that follow.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    index: usize,
    is_last: bool,
}

impl Part {
    pub fn all(count: usize) -> impl Iterator<Item = Self> {
        (0..count).map(move |index| Self {
            index,
            is_last: index + 1 == count,
        })
    }

    /// From 1.
    pub fn number(self) -> usize {
        self.index + 1
    }
}

/// Notes the outermost variants as the case comes to them.
#[derive(Default)]
pub(crate) struct VariantShare {
    /// `None` for the whole case.
    part: Cell<Option<Part>>,
    seen: RefCell<Vec<String>>,
    depth: Cell<usize>,
}

impl VariantShare {
    pub fn keep_to(&self, part: Part) {
        self.part.set(Some(part));
    }

    /// False if the variant is another part's.
    pub fn enter_variant(&self, prefix: &str) -> bool {
        if let Some(part) = self.part.get()
            && self.depth.get() == 0
        {
            let index = self.seen.borrow().len();
            self.seen.borrow_mut().push(prefix.into());
            if index < part.index || (index > part.index && !part.is_last) {
                return false;
            }
        }
        self.depth.set(self.depth.get() + 1);
        true
    }

    pub fn variants_seen(&self) -> Vec<String> {
        self.seen.borrow().clone()
    }

    pub fn leave_variant(&self) {
        self.depth.set(self.depth.get() - 1);
    }
}
