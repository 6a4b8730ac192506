//! A script as its file has it. `docs/writing-a-case.md` describes the form.

use std::fmt;

use super::command::{has_commands_in_its_block, opens_a_block};
use super::{ScriptStep, ScriptTest};
use crate::machine::need::Need;
use crate::sys::text::quote;

/// A line's number, and what is wrong there.
pub(super) type ScriptMistake = (usize, String);

impl ScriptTest {
    pub(super) fn parse(name: &str, text: &str) -> Result<Self, ScriptMistake> {
        let mut script = Self {
            name: name.into(),
            ..Self::default()
        };
        // To the debugger, a tab is the key that completes a word.
        let text = text.replace('\t', " ");
        let mut lines = text.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            let line = line.trim();
            let here = |what| (number, what);
            if let Some(note) = line.strip_prefix("#>") {
                match script.steps.last_mut() {
                    Some(step) => step.notes.push(note.trim().parse().map_err(here)?),
                    None => script.take_setting(note.trim()).map_err(here)?,
                }
            } else if let Some(comment) = line.strip_prefix('#') {
                if number == 1 {
                    script.summary = comment.trim().into();
                }
            } else if !line.is_empty() {
                // The shell of `run` would take the note for a comment.
                if line.contains(" #>") {
                    return Err(here("write `#>` on a line of its own".into()));
                }
                let mut step = ScriptStep::new(line, []);
                step.line = number;
                if opens_a_block(line) {
                    step.body = Some(body_of_block(line, number, &mut lines)?);
                }
                script.steps.push(step);
            }
        }
        // A file for gdb itself often ends so, and the driver quits anyway.
        script
            .steps
            .pop_if(|step| step.is_quit() && step.notes.is_empty());
        for step in &script.steps {
            step.action().map_err(|what| (step.line, what))?;
        }
        if script.steps.is_empty() {
            return Err((1, "it has no command".into()));
        }
        Ok(script)
    }

    /// Takes in a `#>` line from above the first command.
    fn take_setting(&mut self, text: &str) -> Result<(), String> {
        let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
        let rest = rest.trim();
        let number = || {
            let number = rest.parse::<u32>().ok().filter(|number| *number > 0);
            number.ok_or_else(|| format!("`{word}` takes a number, and `{rest}` is none"))
        };
        match word {
            "needs" => {
                for name in rest.split([' ', ',']).filter(|name| !name.is_empty()) {
                    self.needs.push(need_called(name)?);
                }
            }
            "program" if !rest.is_empty() => self.source = Some(rest.into()),
            "flags" => self
                .flags
                .extend(shlex::split(rest).ok_or("a quote is not closed")?),
            "gpus" => self.gpus = Some(number()? as usize),
            "wave-size" => self.only_wave_size = Some(number()?),
            "target" if crate::targets::named(rest).is_some() => {
                self.only_target = Some(rest.into());
            }
            _ => {
                return Err(format!(
                    "`{text}` cannot stand above the first command; there may be needs NAME..., \
                     program FILE, flags FLAG..., gpus N, wave-size N and target rocm|cuda|sim"
                ));
            }
        }
        Ok(())
    }
}

fn need_called(name: &str) -> Result<Need, String> {
    let wanted = name.trim_start_matches("Need::");
    let mut all = Need::ALL.iter().copied();
    let found = all.find(|need| format!("{need:?}").eq_ignore_ascii_case(wanted));
    found.ok_or_else(|| format!("there is no need `{name}`; there are {:?}", Need::ALL))
}

/// The lines up to the `end` of the block that `opener` opens on the line `start`.
fn body_of_block<'a>(
    opener: &'a str,
    start: usize,
    lines: &mut impl Iterator<Item = (&'a str, usize)>,
) -> Result<Vec<String>, ScriptMistake> {
    let mut body = Vec::new();
    let mut open_blocks = vec![opener];
    for (line, number) in lines {
        let may_nest = open_blocks
            .last()
            .copied()
            .is_some_and(has_commands_in_its_block);
        match line.trim() {
            "end" if open_blocks.len() == 1 => return Ok(body),
            "end" => drop(open_blocks.pop()),
            note if note.starts_with("#>") => {
                let what = "`#>` checks nothing inside a block; it may follow the block's `end`";
                return Err((number, what.into()));
            }
            inner if may_nest && opens_a_block(inner) => open_blocks.push(inner),
            _ => {}
        }
        body.push(line.trim_end().into());
    }
    Err((start, "this block has no `end`".into()))
}

impl fmt::Display for ScriptTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# {}", self.summary)?;
        let joined = |words: Vec<String>| (!words.is_empty()).then(|| words.join(" "));
        let needs = self.needs.iter().map(|need| format!("{need:?}"));
        let settings = [
            ("program", self.source.clone()),
            ("flags", joined(self.flags.iter().map(quote).collect())),
            ("needs", joined(needs.collect())),
            ("gpus", self.gpus.map(|count| count.to_string())),
            (
                "wave-size",
                self.only_wave_size.map(|size| size.to_string()),
            ),
            ("target", self.only_target.clone()),
        ];
        for (word, value) in settings {
            if let Some(value) = value {
                writeln!(f, "#> {word} {value}")?;
            }
        }
        writeln!(f)?;
        for step in &self.steps {
            writeln!(f, "{}", step.command)?;
            if let Some(body) = &step.body {
                body.iter().try_for_each(|line| writeln!(f, "{line}"))?;
                writeln!(f, "end")?;
            }
            let mut notes = step.notes.iter();
            notes.try_for_each(|note| writeln!(f, "#> {note}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const EVERYTHING: &str = "\
# All that a script can say
#> program other.cpp
#> flags '-DA=1 2' -Iinclude
#> needs Lanes Unoptimized
#> gpus 2
#> wave-size 64
#> target sim

define twice
if $arg0
print 2 * $arg0
end
end
tbreak {stop 1} if i > 3
#> on gpu
#> in wave of (1,0,0) item 70
run
#> at {stop 1}
#> signal SIGABRT
thread (1,0,0) item 70
finish
#> returned {a = 1,  b = 2}
continue
#> old 0
#> new 42
print i
#> value -7
info lanes
#> snapshot by wave size
info threads
#> unchecked
twice 0
#> quiet
continue
#> killed SIGABRT
";

    #[test]
    fn a_script_is_printed_as_it_was_read() {
        let script = ScriptTest::parse("all", EVERYTHING).unwrap();
        assert_eq!(script.to_string(), EVERYTHING);
    }

    #[test]
    fn a_mistake_is_refused_with_its_line() {
        for (text, line, cause) in [
            ("#> needs Lane\nrun", 1, "no need `Lane`"),
            ("#> value 3\nprint i", 1, "above the first command"),
            ("run\n\nprint i\n#> valeu 3", 4, "is no note"),
            ("print i\n#> value three", 2, "takes an integer"),
            (
                "run\nbacktrace\n#> value 3",
                2,
                "`value 3` does not go with",
            ),
            ("print/x i\n#> value 3", 1, "does not go with"),
            ("print i\n#> value 3\n#> value 4", 1, "does not go with"),
            ("run\n#> exit 0\n#> unchecked", 1, "does not go with"),
            ("run\n#> at stop 1", 2, "in braces"),
            ("break {stop 1", 1, "is not closed"),
            ("run\ndefine a\nprint 1", 2, "no `end`"),
            ("thread (1,0) item 3", 1, "no work-item"),
            ("quit\nrun", 1, "last command"),
            ("run\nquit\n#> exit 3", 2, "does not go with"),
            ("run #> exit 3", 1, "a line of its own"),
            ("if 1\nprint i\n#> value 3\nend", 3, "inside a block"),
            ("break {stop 1} thread 1", 1, "may follow a marker"),
            ("layout src", 1, "no screen"),
            ("# empty", 1, "no command"),
        ] {
            let (at, what) = ScriptTest::parse("a", text).unwrap_err();
            assert!(at == line && what.contains(cause), "{text}: {at}: {what}");
        }
    }

    #[test]
    fn python_and_prose_open_no_block() {
        let text = "define a\npython\nif x: y()\nend\nend\ndocument a\nwhile it runs\nend\nrun";
        let steps = ScriptTest::parse("a", text).unwrap().steps;
        let commands = Vec::from_iter(steps.iter().map(|step| &step.command));
        assert_eq!(commands, ["define a", "document a", "run"]);
    }

    #[test]
    fn steps_keep_their_names_apart() {
        let script = ScriptTest::parse("a", "p a+b\np a-b\np f (1)\nquit").unwrap();
        assert_eq!(script.check_names(), ["p a+b", "p a-b #2", "p f(1)"]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_text_is_read_or_refused(
            lines in prop::collection::vec(prop_oneof![
                prop::sample::select(Vec::from_iter(EVERYTHING.lines().map(String::from))),
                r"(#> )?(at|in wave of|break|thread|lane|until)? ?[{}()0-9é,& ]{0,6}",
            ], 0..8),
        ) {
            if let Ok(script) = ScriptTest::parse("a", &lines.join("\n")) {
                let printed = script.to_string();
                prop_assert_eq!(ScriptTest::parse("a", &printed).unwrap().to_string(), printed);
                script.as_rust();
            }
        }
    }
}
