//! Short ways for a case to read what the debugger said.

use super::{Agent, Dispatch, Lane, Queue, Thread, ThreadId};
use crate::sys::error::{Error, Result};

/// Takes the value out of an `Option` that the case cannot do without.
pub trait Required<T> {
    /// The value, or an error that says `what` was expected.
    fn required(self, what: &str) -> Result<T>;
}

impl<T> Required<T> for Option<T> {
    fn required(self, what: &str) -> Result<T> {
        self.ok_or_else(|| Error::unexpected(what, "none"))
    }
}

/// The first columns of a table of threads, lanes, agents, queues or dispatches.
pub trait Table {
    /// What the `Id` column holds.
    type Id;

    /// The id of each row.
    fn ids(&self) -> Vec<Self::Id>;

    /// The ids of the rows that are marked with `*`.
    fn starred(&self) -> Vec<Self::Id>;
}

macro_rules! table_of {
    ($row:ty, $column:ident: $id:ty) => {
        impl Table for [$row] {
            type Id = $id;

            fn ids(&self) -> Vec<$id> {
                self.iter().map(|row| row.$column).collect()
            }

            fn starred(&self) -> Vec<$id> {
                let starred = self.iter().filter(|row| row.current);
                starred.map(|row| row.$column).collect()
            }
        }
    };
}

table_of!(Thread, id: ThreadId);
table_of!(Lane, index: u32);
table_of!(Agent, id: u32);
table_of!(Queue, id: u32);
table_of!(Dispatch, id: u32);
