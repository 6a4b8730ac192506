//! A wave's turn.

use crate::code::CachedInstruction;
use crate::execute::{Core, Event};
use crate::instruction::{Family, Instruction, Place};
use crate::{CodeCache, DecodeError, Surroundings, Wave, mode, sgpr, status, trapsts};

/// ROCr's trap handler takes under a hundred instructions. One that takes this many will never return.
const LONGEST_TRAP_HANDLER: u32 = 100_000;

/// Why a turn ended. It never ends inside the trap handler, so the wave can always be saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// The wave has used its budget, and can go on.
    Budget,
    /// The wave has executed `s_sleep`, and can go on. It probably waits for the host or another wave.
    Sleep,
    /// The pc is on an `s_barrier`, and stays there until [`Wave::pass_barrier`].
    Barrier,
    /// STATUS.HALT is set, mostly by the trap handler.
    Halted,
    /// The wave has executed `s_endpgm`.
    Ended,
}

/// The wave needs something that is not modelled. This says nothing about the program or the debugger.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at pc {pc:#x}: {what} is not modelled")]
pub struct Unsupported {
    pub pc: u64,
    pub what: String,
}

impl Wave {
    /// Executes instructions, and takes their number off `budget`. It goes beyond the budget only to
    /// deliver a trap and to finish the trap handler.
    pub fn run(
        &mut self,
        around: &mut Surroundings,
        budget: &mut u32,
    ) -> Result<Pause, Unsupported> {
        let (mut core, code) = Core::new(self, around);
        while !core.wave.is_halted() {
            if *budget == 0 && !core.trap_pending {
                return Ok(Pause::Budget);
            }
            *budget = budget.saturating_sub(1);
            if let Some(pause) = core.advance(code)? {
                return Ok(pause);
            }
        }
        Ok(Pause::Halted)
    }

    /// Completes the `s_barrier` at which the wave has paused. A wave that is being stepped then traps.
    pub fn pass_barrier(&mut self, around: &mut Surroundings) -> Result<Pause, Unsupported> {
        self.pc += 4;
        let (mut core, code) = Core::new(self, around);
        core.after_instruction(code)?;
        Ok(if self.is_halted() {
            Pause::Halted
        } else {
            Pause::Budget
        })
    }
}

impl Core<'_> {
    /// Executes one instruction of the program, and the trap that it leads to.
    #[inline(always)]
    fn advance(&mut self, code: &mut CodeCache) -> Result<Option<Pause>, Unsupported> {
        let pause = match self.execute_next(code)? {
            None => None,
            Some(Event::Sleep) => Some(Pause::Sleep),
            Some(Event::Barrier) => return Ok(Some(Pause::Barrier)),
            Some(Event::End) => return Ok(Some(Pause::Ended)),
            Some(Event::Trap(id)) => return self.trap(id, code).map(|()| None),
            Some(Event::Exception) => {
                self.note_step();
                return self.trap(0, code).map(|()| None);
            }
            Some(Event::Unmodelled(_)) => unreachable!("it has become an error"),
        };
        self.after_instruction(code)?;
        // A wave that sleeps has nothing pending, so only a step can have halted it.
        Ok(pause.filter(|_| !self.wave.is_halted()))
    }

    #[inline(always)]
    fn after_instruction(&mut self, code: &mut CodeCache) -> Result<(), Unsupported> {
        if self.note_step() || (self.trap_pending && self.settings.precise_memory) {
            self.trap(0, code)?;
        }
        Ok(())
    }

    /// If the wave is being stepped, says so in TRAPSTS and returns true.
    fn note_step(&mut self) -> bool {
        let is_stepping = self.wave.mode & mode::DEBUG_EN != 0;
        if is_stepping {
            self.wave.trapsts |= trapsts::TRAP_AFTER_INST;
        }
        is_stepping
    }

    /// Executes the instruction at the pc. The pc stays on one that does not complete.
    #[inline(always)]
    fn execute_next(&mut self, code: &mut CodeCache) -> Result<Option<Event>, Unsupported> {
        let pc = self.wave.pc;
        let unsupported = |what| Err(Unsupported { pc, what });
        let cached = match code.at(pc, self.bus) {
            Ok(cached) => cached,
            Err(DecodeError::Illegal) => {
                self.wave.trapsts |= trapsts::ILLEGAL_INST;
                return Ok(Some(Event::Trap(0)));
            }
            Err(DecodeError::Unknown(what)) => return unsupported(what),
            Err(DecodeError::Truncated) => {
                self.wave.trapsts |= trapsts::MEM_VIOL | trapsts::XNACK_ERROR;
                return Ok(Some(Event::Trap(0)));
            }
        };
        let instruction = &cached.instruction;
        if !self.has_registers_for(cached) {
            if self.lacks_vector_result_of(instruction) {
                self.wave.pc += instruction.size();
                return Ok(None);
            }
            return unsupported(format!(
                "`{instruction}` in a wave that lacks those registers"
            ));
        }
        if self.trap_pending
            && instruction.opcode.family == Family::Sopp
            && instruction.opcode.name != "s_nop"
        {
            return Ok(Some(Event::Trap(0)));
        }
        self.wave.pc += instruction.size();
        let Err(event) = (instruction.opcode.execute)(self, instruction) else {
            return Ok(None);
        };
        if !matches!(event, Event::Sleep | Event::Exception) {
            self.wave.pc = pc;
        }
        match event {
            Event::Unmodelled(what) => unsupported(format!("{what} (in `{instruction}`)")),
            event => Ok(Some(event)),
        }
    }

    fn has_registers_for(&self, cached: &CachedInstruction) -> bool {
        cached.vgprs <= self.wave.vgprs.len()
            && cached.agprs <= self.wave.agprs.len()
            && (!cached.uses_ttmps || self.in_trap_handler())
    }

    /// The ISA's manual says that vector arithmetic then has no effect.
    fn lacks_vector_result_of(&self, instruction: &Instruction) -> bool {
        let is_beyond = |first| usize::from(first) >= self.wave.vgprs.len();
        instruction.opcode.family == Family::Valu
            && matches!(instruction.results[0].place, Place::Vgpr(first) if is_beyond(first))
    }

    /// Does what the hardware and the driver's own handler do at a trap, and then runs the runtime's
    /// handler to its end. The registers are those that ROCr's `trap_handler.s` expects.
    #[cold]
    fn trap(&mut self, id: u8, code: &mut CodeCache) -> Result<(), Unsupported> {
        const DEBUGGER_ATTACHED_SHIFT: u32 = 23;
        let (wave, settings) = (&mut *self.wave, self.settings);
        let pc = wave.pc;
        if settings.trap_handler == 0 {
            return Err(Unsupported {
                pc,
                what: format!("trap {id} without a trap handler"),
            });
        }
        wave.set_pair(sgpr::TTMP, pc | u64::from(id) << 48);
        wave.status |= status::PRIV;
        wave.sgprs[sgpr::TTMP + 12] = wave.status();
        wave.sgprs[sgpr::TTMP + 13] =
            u32::from(settings.debugger_attached) << DEBUGGER_ATTACHED_SHIFT;
        wave.set_pair(sgpr::TTMP + 14, settings.trap_memory);
        wave.pc = settings.trap_handler;
        self.trap_pending = false;

        for _ in 0..LONGEST_TRAP_HANDLER {
            let event = self.execute_next(code)?;
            if self.trap_pending || !matches!(event, None | Some(Event::Sleep)) {
                return Err(Unsupported {
                    pc: self.wave.pc,
                    what: "a trap handler that traps, waits or ends".into(),
                });
            }
            if !self.in_trap_handler() {
                return Ok(());
            }
        }
        Err(Unsupported {
            pc,
            what: "a trap handler that does not return".into(),
        })
    }
}
