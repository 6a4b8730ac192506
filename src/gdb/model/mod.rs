//! What the debugger says, as types that mean the same on every target.

mod device;
mod frame;
mod reading;
mod stop;
mod value;
mod wave;

pub use device::{Agent, Dispatch, Queue};
pub use frame::Frame;
pub use reading::{LaneTable, Required, Rows, Table};
pub use stop::{Breakpoint, Stop, StopReason};
pub use value::Value;
pub use wave::{Dim3, Focus, Lane, LaneFilter, LaneId, LaneState, Thread, ThreadId, WaveId};
