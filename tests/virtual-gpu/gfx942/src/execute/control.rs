//! Branches, calls, messages and the hardware registers.

use super::{Core, Event, Outcome, table};
use crate::instruction::Type::{B16, U32, U64};
use crate::instruction::{Instruction, Opcode};
use crate::{LDS_APERTURE, PRIVATE_APERTURE, sgpr, status};

pub(super) const TABLES: &[&[Opcode]] = &[CONTROL];

// Every access completes at once and nothing is cached, so there is nothing to wait for or to flush.
const CONTROL: &[Opcode] = table! {
    Sopp 0 s_nop(B16) => |_, _| Ok(());
    Sopp 12 s_waitcnt(B16) => |_, _| Ok(());
    Mubuf 40 buffer_wbl2() => |_, _| Ok(());
    Mubuf 41 buffer_inv() => |_, _| Ok(());

    Sopp 2 s_branch(B16) => |core, i| branch_if(true, core, i);
    Sopp 4 s_cbranch_scc0(B16) => |core, i| branch_if(!core.wave.scc, core, i);
    Sopp 5 s_cbranch_scc1(B16) => |core, i| branch_if(core.wave.scc, core, i);
    Sopp 6 s_cbranch_vccz(B16) => |core, i| branch_if(core.wave.pair(sgpr::VCC) == 0, core, i);
    Sopp 7 s_cbranch_vccnz(B16) => |core, i| branch_if(core.wave.pair(sgpr::VCC) != 0, core, i);
    Sopp 8 s_cbranch_execz(B16) => |core, i| branch_if(core.wave.exec() == 0, core, i);
    Sopp 9 s_cbranch_execnz(B16) => |core, i| branch_if(core.wave.exec() != 0, core, i);
    Sop1 28 s_getpc_b64() -> U64 => save_pc;
    Sop1 29 s_setpc_b64(U64) => |core, i| jump(core, core.wave.scalar(&i.sources[0]));
    Sop1 30 s_swappc_b64(U64) -> U64 => call;
    Sopk 21 s_call_b64() -> U64 => |core, i| save_pc(core, i).and_then(|()| branch_if(true, core, i));

    Sopp 1 s_endpgm() => |_, _| Err(Event::End);
    Sopp 10 s_barrier() => |_, _| Err(Event::Barrier);
    Sopp 14 s_sleep(B16) => |_, _| Err(Event::Sleep);
    Sopp 16 s_sendmsg(B16) => send_message;
    Sopp 18 s_trap(B16) => |_, i| Err(Event::Trap(i.immediate as u8));
    Sop1 31 s_rfe_b64(U64) => return_from_trap;
    Sopk 17 s_getreg_b32() -> U32 => get_register;
    Sopk 18 s_setreg_b32(U32) => set_register;
};

fn branch_if(taken: bool, core: &mut Core, instruction: &Instruction) -> Outcome {
    if taken {
        core.wave.pc = core
            .wave
            .pc
            .wrapping_add_signed(4 * i64::from(instruction.immediate));
    }
    Ok(())
}

/// The pc has 48 bits, and its lowest two are zero.
fn jump(core: &mut Core, target: u64) -> Outcome {
    core.wave.pc = target & 0xffff_ffff_fffc;
    Ok(())
}

fn save_pc(core: &mut Core, instruction: &Instruction) -> Outcome {
    core.wave.set_scalar(&instruction.results[0], core.wave.pc);
    Ok(())
}

fn call(core: &mut Core, instruction: &Instruction) -> Outcome {
    let target = core.wave.scalar(&instruction.sources[0]);
    save_pc(core, instruction)?;
    jump(core, target)
}

fn return_from_trap(core: &mut Core, instruction: &Instruction) -> Outcome {
    if !core.in_trap_handler() {
        return Err(Event::Unmodelled("a return without a trap"));
    }
    core.wave.status &= !status::PRIV;
    jump(core, core.wave.scalar(&instruction.sources[0]))
}

fn send_message(core: &mut Core, instruction: &Instruction) -> Outcome {
    const INTERRUPT: i32 = 1;
    const GET_DOORBELL: i32 = 10;
    match instruction.immediate {
        INTERRUPT => core
            .bus
            .interrupt(core.wave.sgprs[sgpr::M0], core.in_trap_handler()),
        GET_DOORBELL => core.wave.sgprs[sgpr::EXEC] = core.settings.doorbell,
        _ => return Err(Event::Unmodelled("that message")),
    }
    Ok(())
}

const MODE: u32 = 1;
const STATUS: u32 = 2;
const TRAPSTS: u32 = 3;
/// The state of instructions that are being replayed. None ever is, so it is zero.
const IB_STS: u32 = 7;
/// The top 16 bits of each aperture. Older compilers read them here.
const SH_MEM_BASES: u32 = 15;

/// The hardware register that an instruction names, and the lowest bit and the mask of its field.
fn hardware_field(instruction: &Instruction) -> (u32, u32, u32) {
    let bits = instruction.immediate as u32;
    let (low, width) = (bits >> 6 & 31, (bits >> 11 & 31) + 1);
    (bits & 63, low, u32::MAX >> (32 - width) << low)
}

fn get_register(core: &mut Core, instruction: &Instruction) -> Outcome {
    let (register, low, mask) = hardware_field(instruction);
    let value = match register {
        MODE => core.wave.mode,
        STATUS => core.wave.status(),
        TRAPSTS => core.wave.trapsts,
        SH_MEM_BASES => (LDS_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32,
        _ => return Err(Event::Unmodelled("that hardware register")),
    };
    core.wave
        .set_scalar(&instruction.results[0], (value & mask) >> low);
    Ok(())
}

fn set_register(core: &mut Core, instruction: &Instruction) -> Outcome {
    let (register, low, mask) = hardware_field(instruction);
    let value: u32 = core.wave.scalar(&instruction.sources[0]);
    let changed = |old: u32| old & !mask | value << low & mask;
    match register {
        MODE => core.wave.mode = changed(core.wave.mode),
        STATUS if core.in_trap_handler() => core
            .wave
            .set_status(changed(core.wave.status()) | status::PRIV),
        TRAPSTS => core.wave.trapsts = changed(core.wave.trapsts),
        IB_STS if changed(0) == 0 => {}
        _ => return Err(Event::Unmodelled("that write to a hardware register")),
    }
    Ok(())
}
