//! The instruction set of the virtual GPU: as much of AMD's gfx942 (CDNA 3) as our programs use.
//!
//! The caller owns the waves and everything around them. It gives each [`Wave`] a turn with
//! [`Wave::run`], and the [`Pause`] says what the wave waits for. Nothing is guessed: an unknown
//! instruction, operand or modifier is an [`Unsupported`] that names it.

mod code;
mod decode;
mod execute;
mod instruction;
mod registers;
mod run;
mod surroundings;
mod text;
mod wave;

pub use code::CodeCache;
pub use decode::{DecodeError, decode};
pub use instruction::Instruction;
pub use run::{Pause, Unsupported};
pub use surroundings::{AddressWatch, Bus, PageFault, QueueSettings, Surroundings};
pub use surroundings::{LDS_APERTURE, PRIVATE_APERTURE};
pub use wave::{LANES, Lanes, Wave, mode, sgpr, status, trapsts};
