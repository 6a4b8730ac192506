//! Short ways for a case to read what the debugger said.

use std::fmt::Debug;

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

/// Any list, such as the rows of a table, the frames of a backtrace, or several stops.
pub trait Rows<Row> {
    /// One value of each row, as in `waves.column(Thread::function)`.
    fn column<'a, Cell>(&'a self, cell: impl Fn(&'a Row) -> Cell) -> Vec<Cell>
    where
        Row: 'a;

    /// The rows of which `holds` is true, as in `waves.such_that(Thread::is_running)`.
    fn such_that(&self, holds: impl Fn(&Row) -> bool) -> Vec<Row>;

    /// The one row. With none or several, it is an error that says `what` was expected.
    fn only(&self, what: &str) -> Result<Row>;
}

impl<Row: Clone + Debug> Rows<Row> for [Row] {
    fn column<'a, Cell>(&'a self, cell: impl Fn(&'a Row) -> Cell) -> Vec<Cell> {
        self.iter().map(cell).collect()
    }

    fn such_that(&self, holds: impl Fn(&Row) -> bool) -> Vec<Row> {
        self.iter().filter(|row| holds(row)).cloned().collect()
    }

    fn only(&self, what: &str) -> Result<Row> {
        match self {
            [row] => Ok(row.clone()),
            [] => Err(Error::unexpected(what, "none")),
            rows => {
                let lines = rows.column(|row| format!("{row:?}")).join("\n");
                Err(Error::unexpected(
                    what,
                    format!("{} rows\n{lines}", rows.len()),
                ))
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_row_is_the_only_one() {
        let rows = [1, 2, 3];
        assert_eq!(rows.such_that(|&row| row == 2).only("two").unwrap(), 2);
        assert!(rows.such_that(|&row| row > 1).only("one row").is_err());
        assert!(rows.such_that(|&row| row > 3).only("one row").is_err());
    }
}
