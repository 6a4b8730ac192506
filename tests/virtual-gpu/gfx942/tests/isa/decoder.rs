//! Random words. Whatever the decoder makes of them, LLVM must make the same.

use crate::seed;
use crate::support::listing::{Listed, assert_no_differences, disassemble};
use crate::support::llvm::{assemble, cpu_flag};
use gfx942::{DecodeError, decode};
use std::collections::{BTreeMap, BTreeSet};

/// Each encoding's fixed bits, and the mask of its opcode.
const ENCODINGS: [(u32, u32); 13] = [
    (0x8000_0000, 0x1f80_0000),
    (0xb000_0000, 0x0f80_0000),
    (0xbe80_0000, 0x0000_3f00),
    (0xbf00_0000, 0x001f_0000),
    (0xbf80_0000, 0x001f_0000),
    (0x0000_0000, 0x7e00_0000),
    (0x7c00_0000, 0x01fe_0000),
    (0x7e00_0000, 0x0000_fe00),
    (0xd000_0000, 0x03ff_0000),
    (0xc000_0000, 0x001c_0000),
    (0xd800_0000, 0x01fe_0000),
    (0xdc00_0000, 0x01fc_0000),
    (0xe0a0_0000, 0x0004_0000),
];

/// Most bits are clear, since few words without that are instructions at all.
fn random_words(random: &mut fastrand::Rng) -> [u32; 2] {
    const SDWA: u32 = 249;
    const LITERAL: u32 = 255;
    let (fixed, opcode) = ENCODINGS[random.usize(..ENCODINGS.len())];
    let operands = !opcode & u32::MAX >> opcode.leading_zeros();
    let mut sparse = || (0..random.u32(1..5)).fold(u32::MAX, |bits, _| bits & random.u32(..));
    let (first, second) = (fixed | sparse() & operands, sparse());
    let first = first | random.u32(..) & opcode;
    match random.u32(..8) {
        0 => [first & !0x1ff | SDWA, second],
        1 => [first | LITERAL, random.u32(..)],
        _ => [first, second],
    }
}

/// LLVM's view of each of some instructions. The padding lets it find its feet after one that it rejects.
fn listed_by_llvm(instructions: &[[u32; 2]]) -> Vec<Listed> {
    let line =
        |[first, second]: &[u32; 2]| format!(".long {first}, {second}, 0xbf800000, 0xbf800000\n");
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("words.o");
    assemble(&instructions.iter().map(line).collect::<String>(), &object);
    let starts = disassemble(&object)
        .into_iter()
        .filter(|(address, _)| address % 16 == 0);
    let listed: Vec<_> = starts.map(|(_, listed)| listed).collect();
    assert_eq!(listed.len(), instructions.len());
    listed
}

#[test]
fn whatever_decodes_reads_as_in_llvm() {
    let mut random = fastrand::Rng::with_seed(seed());
    let mut by_mnemonic = BTreeMap::<String, BTreeSet<_>>::new();
    for [first, second] in std::iter::repeat_with(|| random_words(&mut random)).take(1_000_000) {
        let Ok(ours) = decode(first, Some(second)) else {
            continue;
        };
        let mnemonic: String = ours.to_string().split(' ').next().unwrap().into();
        // LLVM 15 cuts this one's literal to 16 bits and lacks its long form. LLVM 22 agrees with us.
        if ours.size() == 8 && mnemonic.starts_with("v_dot2c_") && cpu_flag().ends_with("gfx940") {
            continue;
        }
        let samples = by_mnemonic.entry(mnemonic).or_default();
        if samples.len() < 60 {
            samples.insert([
                first,
                if ours.size() == 8 {
                    second
                } else {
                    0xbf80_0000
                },
            ]);
        }
    }
    assert!(
        by_mnemonic.len() > 400,
        "only {} mnemonics were reached",
        by_mnemonic.len()
    );
    let instructions: Vec<_> = by_mnemonic.into_values().flatten().collect();
    let differences: Vec<_> = listed_by_llvm(&instructions)
        .iter()
        .filter_map(Listed::difference)
        .collect();
    assert_no_differences(&differences);
}

#[test]
fn whatever_is_illegal_is_no_instruction_to_llvm() {
    let flat_opcodes = (0..128)
        .flat_map(|opcode| (0..3).map(move |segment| 0xdc00_0000 | opcode << 18 | segment << 14));
    let is_illegal = |first: &u32| matches!(decode(*first, Some(0)), Err(DecodeError::Illegal));
    let illegal: Vec<_> = flat_opcodes
        .filter(is_illegal)
        .map(|first| [first, 0])
        .collect();
    assert!(is_illegal(&0xdead_beef));
    for listed in listed_by_llvm(&illegal) {
        assert!(listed.text.starts_with(".long"), "{listed:x?}");
    }
}
