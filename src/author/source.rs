//! The copy of the user's program, which keeps its bytes and gains only markers.

use crate::case::debugger::line_comment;

pub(super) struct ProgramCopy {
    /// With their line ends.
    lines: Vec<Vec<u8>>,
}

impl ProgramCopy {
    pub fn new(bytes: &[u8]) -> Self {
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        Self {
            lines: lines.map(Vec::from).collect(),
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.lines.concat()
    }

    /// Whether a function may be inlined even without optimisation.
    pub fn forces_inlining(&self) -> bool {
        let bytes = self.bytes();
        let text = String::from_utf8_lossy(&bytes);
        text.contains("__forceinline__") || text.contains("always_inline")
    }

    /// The line's own comment if no other line has it, else a new one.
    pub fn marker(&mut self, number: u32) -> Option<String> {
        let comments: Vec<String> = self.lines.iter().map(|line| comment(line)).collect();
        let uses = |wanted: &str| comments.iter().filter(|one| *one == wanted).count();
        let index = (number as usize).checked_sub(1)?;
        let own = comments.get(index)?;
        if !own.is_empty() && !own.contains(char::REPLACEMENT_CHARACTER) && uses(own) == 1 {
            return Some(own.clone());
        }

        let line = &mut self.lines[index];
        if line.trim_ascii_end().ends_with(b"\\") {
            return None;
        }
        let mut names = (1..).map(|number| format!("stop {number}"));
        let fresh = names.find(|name| uses(name) == 0)?;
        let line_end = line.iter().rev().take_while(|byte| b"\r\n".contains(byte));
        let at = line.len() - line_end.count();
        line.splice(at..at, format!(" // {fresh}").bytes());
        Some(fresh)
    }
}

fn comment(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    line_comment(&line).unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use super::ProgramCopy;

    #[test]
    fn a_marker_is_all_that_changes() {
        let mut source = ProgramCopy::new(b"a; // Andr\xe9\r\nb; // own\nc \\\r\nd;");
        assert_eq!(source.marker(1).unwrap(), "stop 1");
        assert_eq!(source.marker(2).unwrap(), "own");
        assert_eq!(source.marker(3), None);
        assert_eq!(source.marker(4).unwrap(), "stop 2");
        assert_eq!(source.marker(1).unwrap(), "stop 1");
        assert_eq!(
            source.bytes(),
            b"a; // Andr\xe9 // stop 1\r\nb; // own\nc \\\r\nd; // stop 2"
        );
    }
}
