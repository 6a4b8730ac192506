//! Short ways for a case to read what the debugger said.

use super::{Agent, Dispatch, Lane, LaneState, Queue, Thread, ThreadId};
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

/// The `State` column of a table of lanes.
pub trait LaneTable {
    /// The `Id` and `State` columns, with neighbours that are alike joined: `0A 1I 2A 3-63U`.
    fn states(&self) -> String;

    /// The numbers of the lanes that are in this state.
    fn in_state(&self, state: LaneState) -> Vec<u32>;
}

impl LaneTable for [Lane] {
    fn states(&self) -> String {
        let runs =
            self.chunk_by(|one, next| one.state == next.state && one.index + 1 == next.index);
        let spelled = runs.map(|run| match run {
            [first, .., last] => format!("{}-{}{}", first.index, last.index, last.state.letter()),
            _ => format!("{}{}", run[0].index, run[0].state.letter()),
        });
        Vec::from_iter(spelled).join(" ")
    }

    fn in_state(&self, state: LaneState) -> Vec<u32> {
        let lanes = self.iter().filter(|lane| lane.state == state);
        lanes.map(|lane| lane.index).collect()
    }
}
