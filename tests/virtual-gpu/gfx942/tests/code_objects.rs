//! The decoder against LLVM's disassembler, over every gfx942 code object in the files under the
//! folders of `CODE_OBJECT_PATH`.

mod support;

use object::elf::{EM_AMDGPU, FileHeader64};
use object::{LittleEndian as LE, read::elf::FileHeader};
use std::collections::BTreeSet;
use support::listing::{Listed, assert_no_differences, disassemble};

/// The code object for gfx942 with which `bytes` start. Its section headers come last.
fn code_object(bytes: &[u8]) -> Option<&[u8]> {
    const GFX942: u32 = 0x4c;
    let header = FileHeader64::<LE>::parse(bytes).ok()?;
    let size = header.e_shoff(LE) as usize
        + usize::from(header.e_shnum(LE)) * usize::from(header.e_shentsize(LE));
    (header.e_machine(LE) == EM_AMDGPU && header.e_flags(LE) & 0xff == GFX942)
        .then(|| &bytes[..size])
}

#[test]
fn every_instruction_reads_as_in_llvm() {
    let folders =
        std::env::var_os("CODE_OBJECT_PATH").expect("CODE_OBJECT_PATH lists folders of programs");
    let mut code_objects = BTreeSet::new();
    for folder in std::env::split_paths(&folders) {
        let mut found = 0;
        let entries = walkdir::WalkDir::new(&folder)
            .into_iter()
            .map(Result::unwrap);
        for file in entries.filter(|entry| entry.file_type().is_file()) {
            let bytes = std::fs::read(file.path()).unwrap();
            for start in memchr::memmem::find_iter(&bytes, b"\x7fELF") {
                if let Some(code_object) = code_object(&bytes[start..]) {
                    code_objects.insert(code_object.to_vec());
                    found += 1;
                }
            }
        }
        assert!(
            found > 0,
            "there is no code object for gfx942 in {}",
            folder.display()
        );
    }

    let file = tempfile::NamedTempFile::new().unwrap();
    let mut instructions = BTreeSet::new();
    for code_object in &code_objects {
        std::fs::write(&file, code_object).unwrap();
        instructions.extend(
            disassemble(file.path())
                .into_iter()
                .map(|(_, listed)| listed),
        );
    }
    // Some programs hold an illegal instruction on purpose.
    instructions.retain(|listed| !listed.text.starts_with(".long"));
    // A test of the driver needs this one to be unknown.
    instructions.retain(|listed| listed.text != "s_ttracedata");
    assert!(!instructions.is_empty());
    println!(
        "{} distinct instructions in {} code objects",
        instructions.len(),
        code_objects.len()
    );
    assert_no_differences(
        &instructions
            .iter()
            .filter_map(Listed::difference)
            .collect::<Vec<_>>(),
    );
}
