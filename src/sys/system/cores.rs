//! Whose core file is this?

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::sys::text::{head, re};

const LONGEST_PROCESS_NAME: usize = 15;
const ELF_MAGIC: &[u8] = b"\x7fELF";
const ELF_TYPE_OFFSET: usize = 16;
const ELF_TYPE_CORE: u8 = 4;
/// The kernel writes its notes near the start.
const NOTES_WITHIN: u64 = 4 << 20;
/// The header of `NT_PRPSINFO` on 64-bit Linux: name size, data size, type and name.
const PROCESS_NOTE: &[u8] = b"\x05\0\0\0\x88\0\0\0\x03\0\0\0CORE\0\0\0\0";

pub(crate) struct DumpedProcess {
    pub pid: u32,
    /// Its command's name, cut to 15 bytes.
    pub name: String,
}

impl DumpedProcess {
    /// Whether it was the debugger that was started as `program`. That may be a script which starts
    /// one of several builds, such as `rocgdb-py3.12`.
    pub fn is_debugger(&self, program: &Path) -> bool {
        let started = program.file_name().unwrap_or_default().to_string_lossy();
        self.name == head(&started, LONGEST_PROCESS_NAME)
            || re!(r"^(?:gdb|rocgdb(?:-py.*)?|cuda-gdb.*)$").is_match(&self.name)
    }
}

/// `None` if the file is no core that the kernel wrote.
pub(crate) fn dumped_process(path: &Path) -> Option<DumpedProcess> {
    let mut file = File::open(path).ok()?;
    let mut header = [0; ELF_TYPE_OFFSET + 1];
    file.read_exact(&mut header).ok()?;
    if !header.starts_with(ELF_MAGIC) || header[ELF_TYPE_OFFSET] != ELF_TYPE_CORE {
        return None;
    }
    let mut start = Vec::new();
    file.take(NOTES_WITHIN).read_to_end(&mut start).ok()?;
    let note = &start[memchr::memmem::find(&start, PROCESS_NOTE)? + PROCESS_NOTE.len()..];
    let name = String::from_utf8_lossy(note.get(40..56)?);
    Some(DumpedProcess {
        pid: u32::from_le_bytes(note.get(24..28)?.try_into().ok()?),
        name: name.trim_end_matches('\0').into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_no_debugger_for_having_gdb_in_its_name() {
        let is_debugger = |name: &str| {
            let name = name.into();
            DumpedProcess { pid: 2, name }.is_debugger("/opt/a-build-with-a-long-name".as_ref())
        };
        for name in [
            "gdb",
            "rocgdb-py_3.12",
            "cuda-gdb-minima",
            "a-build-with-a-",
        ] {
            assert!(is_debugger(name), "{name}");
        }
        for name in ["gdb-crasher", "with-gdb", "rocgdb-test", "gdbserver"] {
            assert!(!is_debugger(name), "{name}");
        }
    }
}
