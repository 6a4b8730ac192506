//! Traps, steps, barriers, faults and watches, in short programs that LLVM assembles.

use crate::support::machine::{DATA, Machine};
use gfx942::{AddressWatch, Pause, mode, sgpr, status, trapsts};
use std::array::from_fn;

/// It sends the trap id and the doorbell, and halts the wave where it trapped.
const HANDLER: &str = "
handler:
  s_mov_b32 ttmp2, exec_lo
  s_sendmsg sendmsg(MSG_GET_DOORBELL)
  s_and_b32 m0, ttmp1, 0xff0000
  s_or_b32 m0, m0, exec_lo
  s_mov_b32 exec_lo, ttmp2
  s_sendmsg sendmsg(MSG_INTERRUPT)
  s_bitset1_b32 ttmp12, 13
  s_setreg_b32 hwreg(HW_REG_STATUS), ttmp12
  s_rfe_b64 ttmp[0:1]";

/// s[0:1] holds the address of free memory.
fn machine(source: &str) -> Machine {
    let mut machine = Machine::with_assembly(&format!("{source}\ns_endpgm\n{HANDLER}"));
    machine.settings.trap_handler = machine.symbols["handler"];
    machine.wave.set_pair(0, DATA);
    machine
}

#[track_caller]
fn assert_pauses(machine: &mut Machine, budget: u32, pause: Pause, label: &str) {
    assert_eq!(machine.run(budget), Ok(pause));
    assert_eq!(
        machine.wave.pc, machine.symbols[label],
        "the pc is not at {label}"
    );
}

#[test]
fn a_trap_runs_the_whole_handler_and_keeps_the_state() {
    let mut machine = machine("s_cmp_eq_u32 0, 1\n trap: s_trap 2");
    machine.settings.doorbell = 5;
    machine.settings.debugger_attached = true;
    assert_pauses(&mut machine, 2, Pause::Halted, "trap");
    assert_eq!(machine.memory.interrupts, [(0x2_0005, true)]);
    assert_eq!(machine.wave.status() & (status::SCC | status::PRIV), 0);
    assert_eq!(machine.wave.sgprs[sgpr::TTMP + 13], 1 << 23);
    assert_pauses(&mut machine, 9, Pause::Halted, "trap");
}

#[test]
fn a_step_traps_after_one_instruction() {
    let mut machine = machine("s_mov_b32 s2, 1000\n next: s_mov_b32 s2, 0");
    machine.wave.mode |= mode::DEBUG_EN;
    assert_pauses(&mut machine, 9, Pause::Halted, "next");
    assert_eq!(
        (machine.wave.sgprs[2], machine.wave.trapsts),
        (1000, trapsts::TRAP_AFTER_INST)
    );
}

#[test]
fn a_barrier_holds_even_a_stepped_wave_until_it_is_passed() {
    let mut machine = machine("s_barrier\n next: s_nop 0");
    machine.wave.mode |= mode::DEBUG_EN;
    assert_pauses(&mut machine, 9, Pause::Barrier, "start");
    assert_pauses(&mut machine, 9, Pause::Barrier, "start");
    assert_eq!(
        machine.turn(|wave, around| wave.pass_barrier(around)),
        Ok(Pause::Halted)
    );
    assert_eq!(machine.wave.pc, machine.symbols["next"]);
}

#[test]
fn a_turn_ends_at_its_budget_or_at_a_sleep() {
    let mut machine =
        machine("s_nop 0\n second: s_sleep 1\n third: s_sendmsg sendmsg(MSG_INTERRUPT)\n end:");
    assert_pauses(&mut machine, 1, Pause::Budget, "second");
    assert_pauses(&mut machine, 9, Pause::Sleep, "third");
    assert_pauses(&mut machine, 9, Pause::Ended, "end");
    assert_eq!(machine.memory.interrupts, [(0, false)]);
}

#[test]
fn a_fault_traps_at_once_only_with_precise_memory() {
    let page_fault = trapsts::MEM_VIOL | trapsts::XNACK_ERROR;
    for (precise, label) in [(true, "next"), (false, "wait")] {
        for (address, exceptions) in [(1 << 40, page_fault), (1 << 60, trapsts::MEM_VIOL)] {
            let mut machine = machine(
                "global_store_byte v0, v0, s[0:1]\n next: v_mov_b32 v1, 0\n wait: s_waitcnt 0",
            );
            machine.settings.precise_memory = precise;
            machine.wave.set_pair(0, address);
            assert_pauses(&mut machine, 1, Pause::Halted, label);
            assert_eq!(machine.wave.trapsts, exceptions);
        }
    }
}

#[test]
fn the_lanes_before_a_fault_still_store() {
    let mut machine = machine("global_store_byte v0, v0, s[0:1]");
    machine
        .wave
        .set_pair(0, machine.memory.bytes.len() as u64 - 3);
    assert_eq!(machine.run(9), Ok(Pause::Halted));
    assert!(machine.memory.bytes.ends_with(&[0, 1, 2]));
}

#[test]
fn a_watch_sees_only_its_kind_of_access_by_an_active_lane() {
    let fired = |access: &str, exec: u64, enable: u32| {
        let mut machine = machine(&format!("v_lshlrev_b32 v1, 2, v0\n {access}"));
        let watch = AddressWatch {
            address: DATA + 128,
            mask: !127,
            reads: false,
            writes: true,
            atomics: true,
        };
        machine.settings.watches[2] = Some(watch);
        machine.wave.mode |= enable;
        machine.wave.set_pair(sgpr::EXEC, exec);
        machine.wave.set_pair(sgpr::FLAT_SCRATCH, DATA);
        let halted = machine.run(9) == Ok(Pause::Halted);
        assert_eq!(
            machine.wave.trapsts,
            if halted { trapsts::ADDR_WATCH[2] } else { 0 }
        );
        halted
    };
    let (store, on) = (
        "global_store_dword v1, v0, s[0:1]",
        mode::EXCP_EN_ADDR_WATCH,
    );
    assert!(fired(store, 1 << 32, on));
    assert!(!fired(store, 1 << 31, on));
    assert!(!fired(store, 1 << 32, 0));
    assert!(fired(
        "global_store_dwordx2 v1, v[0:1], s[0:1]",
        1 << 31,
        on
    ));
    assert!(fired("global_atomic_add v1, v0, s[0:1]", 1 << 32, on));
    assert!(fired("scratch_store_dword off, v0, s2", 1 << 32, on));
    assert!(!fired("global_load_dword v0, v1, s[0:1]", 1 << 32, on));
}

#[test]
fn equal_or_consecutive_addresses_cost_one_access() {
    let mut machine = machine(
        "v_lshlrev_b32 v1, 2, v0
         global_store_dword v1, v0, s[0:1]
         global_load_dword v3, v1, s[0:1]
         global_store_dword v2, v0, s[0:1]
         global_load_dword v4, v2, s[0:1]
         global_atomic_add v5, v2, v0, s[0:1] sc0
         s_load_dwordx2 s[2:3], s[0:1], 0",
    );
    assert_eq!(machine.run(9), Ok(Pause::Ended));
    assert_eq!(machine.memory.accesses, 6);
    assert_eq!(machine.wave.vgprs[3], machine.wave.vgprs[0]);
    assert_eq!(machine.wave.vgprs[4], [63; 64]);
    assert_eq!(
        machine.wave.vgprs[5],
        from_fn(|lane| 63 + (0..lane as u32).sum::<u32>())
    );
    assert_eq!(machine.wave.sgprs[2..4], [63 + 2016, 1]);
}

#[test]
fn an_arithmetic_exception_traps_only_if_it_is_enabled() {
    for (instruction, exception) in [
        ("v_sqrt_f32 v1, -1.0", trapsts::INVALID),
        ("v_mul_f32 v1, 1, v9", trapsts::INPUT_DENORM),
        ("v_rcp_f32 v1, 0", trapsts::FLOAT_DIV0),
        (
            "v_mov_b32 v1, 1e30\n v_mul_f32 v1, v1, v1",
            trapsts::OVERFLOW | trapsts::INEXACT,
        ),
        (
            "v_mov_b32 v1, 1e-30\n v_mul_f32 v1, v1, v1",
            trapsts::UNDERFLOW | trapsts::INEXACT,
        ),
        ("v_sqrt_f32 v1, 2.0", trapsts::INEXACT),
        ("v_rcp_iflag_f32 v1, 0", trapsts::INT_DIV0),
    ] {
        let mut machine = machine(&format!("v_sqrt_f32 v1, 4.0\n {instruction}\n next:"));
        let mut others = machine.wave.clone();
        machine.wave.mode |= exception << mode::EXCP_EN_SHIFT;
        assert_pauses(&mut machine, 9, Pause::Halted, "next");
        assert_eq!(machine.wave.trapsts, exception, "{instruction}");
        others.mode |= (0x7f & !exception) << mode::EXCP_EN_SHIFT;
        machine.wave = others;
        assert_eq!(machine.run(9), Ok(Pause::Ended));
    }
}

#[test]
fn an_illegal_instruction_traps_with_the_pc_on_it() {
    let mut machine = machine(".long 0xdeadbeef");
    assert_pauses(&mut machine, 9, Pause::Halted, "start");
    assert_eq!(machine.wave.trapsts, trapsts::ILLEGAL_INST);
}

#[test]
fn changed_code_runs_once_the_cache_is_cleared() {
    let mut machine = machine("s_branch start");
    assert_eq!(machine.run(9), Ok(Pause::Budget));
    machine.memory.bytes.copy_within(
        machine.wave.pc as usize + 4..machine.wave.pc as usize + 8,
        machine.wave.pc as usize,
    );
    machine.code.clear();
    assert_eq!(machine.run(9), Ok(Pause::Ended));
}

#[test]
fn what_is_not_modelled_is_named() {
    for (instruction, name) in [
        ("v_sin_f32 v0, v0", "the Valu opcode 0x169 (in 7E005300)"),
        ("v_add_u32_e64 v0, v0, v0 clamp", "the modifier clamp"),
        ("v_mov_b32_dpp v0, v0 row_shl:1", "v_mov_b32 with DPP"),
        ("v_dot2c_f32_f16 v0, v0, v0", "half precision"),
        ("s_mov_b32 s0, src_scc", "the operand 253"),
        (
            "s_mov_b32 ttmp4, 0",
            "`s_mov_b32 ttmp4, 0` in a wave that lacks those registers",
        ),
        (
            "v_mov_b32 v0, v8",
            "`v_mov_b32_e32 v0, v8` in a wave that lacks those registers",
        ),
        (
            "s_getreg_b32 s0, hwreg(HW_REG_HW_ID)",
            "that hardware register (in `s_getreg_b32 s0, 0xf804`)",
        ),
        (
            "scratch_load_dword v0, off, s0",
            "an access beyond the wave's scratch",
        ),
    ] {
        let mut machine = machine(instruction);
        machine.wave.vgprs.truncate(8);
        let error = machine.run(9).unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
        assert_eq!(error.pc, machine.symbols["start"]);
    }
}

#[test]
fn arithmetic_into_a_register_that_the_wave_lacks_does_nothing() {
    // The last word is ELF's tag DT_GNU_HASH.
    let mut machine = machine("s_mov_b64 vcc, 5\n v_add_co_u32 v8, vcc, 0, v0\n .long 0x6ffffef5");
    machine.wave.vgprs.truncate(8);
    let before = machine.wave.vgprs.clone();
    assert_eq!(machine.run(9), Ok(Pause::Ended));
    assert_eq!(machine.wave.vgprs, before);
    assert_eq!(machine.wave.sgprs[sgpr::VCC], 5);
}

#[test]
fn a_jump_out_of_memory_faults_at_its_target() {
    let mut machine = machine("s_setpc_b64 s[0:1]");
    machine.wave.set_pair(0, 1 << 40);
    assert_eq!(machine.run(9), Ok(Pause::Halted));
    assert_eq!(machine.wave.pc, 1 << 40);
    assert_eq!(
        machine.wave.trapsts,
        trapsts::MEM_VIOL | trapsts::XNACK_ERROR
    );
}

#[test]
fn a_relative_call_saves_the_next_address() {
    let mut machine = machine("s_call_b64 s[2:3], callee\n next: s_trap 2\n callee:");
    assert_pauses(&mut machine, 1, Pause::Budget, "callee");
    assert_eq!(machine.wave.pair(2), machine.symbols["next"]);
}
