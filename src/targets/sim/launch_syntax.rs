//! Turns preprocessed HIP into C++: kernel launches and `__shared__`. Line numbers are kept.

use std::ops::Range;

/// A token's place in the source. Directives and white space lie between tokens.
type CppToken = Range<usize>;

struct CppSource<'a> {
    text: &'a str,
    tokens: Vec<CppToken>,
}

/// The error names the file and the line.
pub(super) fn rewrite(text: &str) -> Result<String, String> {
    let source = CppSource {
        text,
        tokens: tokenize(text),
    };
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    // For each open brace, whether it is a function's or a class's rather than a namespace's.
    let mut braces = Vec::new();
    for at in 0..source.tokens.len() {
        match source.word(at) {
            "{" => braces.push(!source.opens_namespace(at)),
            "}" => drop(braces.pop()),
            "__shared__" => edits.extend(source.shared(at, braces.contains(&true))?),
            "hipLaunchKernel" if source.word(at + 1) == "(" => {
                edits.extend(source.packed_launch(at, "ordinary"));
            }
            "hipLaunchCooperativeKernel" if source.word(at + 1) == "(" => {
                edits.extend(source.packed_launch(at, "cooperative"));
            }
            "<" if source.spells(at, "<<<") && source.before(at) != "operator" => {
                edits.extend(source.launch(at)?);
            }
            _ => {}
        }
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut rewritten = String::with_capacity(text.len());
    let mut done = 0;
    for (range, replacement) in edits {
        let kept = text.get(done..range.start);
        rewritten += kept.ok_or_else(|| source.error(range.start, "launches overlap"))?;
        rewritten += &replacement;
        rewritten.extend(text[range.clone()].matches('\n'));
        done = range.end;
    }
    Ok(rewritten + &text[done..])
}

impl CppSource<'_> {
    fn word(&self, at: usize) -> &str {
        self.tokens
            .get(at)
            .map_or("", |token| &self.text[token.clone()])
    }

    fn before(&self, at: usize) -> &str {
        self.word(at.wrapping_sub(1))
    }

    fn spells(&self, at: usize, signs: &str) -> bool {
        (0..signs.len()).all(|offset| self.word(at + offset) == &signs[offset..=offset])
    }

    fn is_name(&self, at: usize) -> bool {
        let word = self.word(at);
        word.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && !["else", "return", "do"].contains(&word)
    }

    fn opens_namespace(&self, brace: usize) -> bool {
        let mut heading = (0..brace)
            .rev()
            .map(|at| self.word(at))
            .take_while(|word| ![";", "{", "}"].contains(word));
        self.before(brace).starts_with('"') || heading.any(|word| word == "namespace")
    }

    /// `extern __shared__ T name[];` names the launch's dynamic shared memory.
    fn shared(&self, at: usize, in_function: bool) -> Result<Vec<(Range<usize>, String)>, String> {
        let keyword = self.tokens[at].clone();
        let is_qualifier = |at: &usize| ["extern", "volatile", "const"].contains(&self.word(*at));
        let mut nearby = (0..at)
            .rev()
            .take_while(is_qualifier)
            .chain((at + 1..).take_while(is_qualifier));
        let Some(external) = nearby.find(|&at| self.word(at) == "extern") else {
            return Ok(vec![(keyword, "thread_local".into())]);
        };
        let end = (at..self.tokens.len())
            .find(|&at| self.word(at) == ";")
            .unwrap_or(at);
        let bracket = (at..end).find(|&at| self.spells(at, "[]")).ok_or_else(|| {
            self.error(
                keyword.start,
                "an extern __shared__ variable must be an array without a size",
            )
        })?;
        let name = self.tokens[bracket - 1].start;
        let semicolon = self.tokens[end].start;
        if !in_function {
            let label = r#" __asm__("hipsim_dynamic_shared")"#;
            return Ok(vec![
                (keyword, "__thread".into()),
                (semicolon..semicolon, label.into()),
            ]);
        }
        let pointer = format!("*const {}", self.word(bracket - 1));
        let pointer = if self.word(bracket + 2) == "[" {
            format!("({pointer})")
        } else {
            pointer
        };
        Ok(vec![
            (self.tokens[external].clone(), String::new()),
            (keyword, String::new()),
            (name..self.tokens[bracket + 1].end, pointer),
            (semicolon..semicolon, " = hipsim::DynamicShared()".into()),
        ])
    }

    /// See `include/hipsim/launch.h`.
    fn launch(&self, open: usize) -> Result<[(Range<usize>, String); 2], String> {
        let here = self.tokens[open].start;
        let first = self
            .kernel_start(open)
            .ok_or_else(|| self.error(here, "no kernel stands before <<<"))?;
        let mut depth = 0;
        let close = (open + 3..self.tokens.len())
            .take_while(|&at| self.word(at) != ";")
            .find(|&at| {
                depth += i32::from(self.word(at) == "(") - i32::from(self.word(at) == ")");
                depth == 0 && self.spells(at, ">>>(")
            });
        let close = close.ok_or_else(|| self.error(here, "this <<< has no >>>(ARGUMENTS)"))?;

        let mut kernel = String::new();
        for at in first..open {
            let is_apart = at > first && self.tokens[at - 1].end < self.tokens[at].start;
            kernel.extend([if is_apart { " " } else { "" }, self.word(at)]);
        }
        let name = self.kernel_name(first..open);
        let lambdas = format!(
            "), [&](auto hipsim_tag) -> decltype(hipsim::address_of(hipsim_tag, {kernel})) \
             {{ return hipsim::address_of(hipsim_tag, {kernel}); }}, \
             [=](hipsim::LaunchTag, auto &...hipsim_arguments) {{ {kernel}(hipsim_arguments...); }})"
        );
        Ok([
            (
                self.tokens[first].start..self.tokens[open + 2].end,
                format!("hipsim::launch(\"{name}\", hipsim::Shape("),
            ),
            (
                self.tokens[close].start..self.tokens[close + 2].end,
                lambdas,
            ),
        ])
    }

    /// `hipLaunchKernel((const void *)KERNEL, ...)`, or the same with a named cast.
    /// `grid` is a value of `hipsim::Grid`.
    fn packed_launch(&self, call: usize, grid: &str) -> Vec<(Range<usize>, String)> {
        let first = call + 2;
        let is_in_cast = |at: &usize| ["const", "void", "*"].contains(&self.word(*at));
        let type_end = |start| (start..).find(|at| !is_in_cast(at)).unwrap_or(start);
        let kernel = match self.word(first) {
            "reinterpret_cast" => type_end(first + 2) + 1,
            "(" if is_in_cast(&(first + 1)) => type_end(first + 1) + 1,
            _ => first,
        };
        let Some(kernel_token) = self.tokens.get(kernel) else {
            return Vec::new();
        };
        let comma = (kernel..self.tokens.len()).find(|&at| self.word(at) == ",");
        let name = self.kernel_name(kernel..comma.unwrap_or(kernel));
        vec![(
            self.tokens[call].start..kernel_token.start,
            format!("hipsim::enqueue_packed(hipsim::Grid::{grid}, \"{name}\", "),
        )]
    }

    /// The last name before any template arguments.
    fn kernel_name(&self, tokens: Range<usize>) -> &str {
        let before_arguments = tokens.take_while(|&at| self.word(at) != "<");
        let name = before_arguments.filter(|&at| self.is_name(at)).last();
        name.map_or("", |at| self.word(at))
    }

    /// The first token of the expression that ends before `end`.
    fn kernel_start(&self, end: usize) -> Option<usize> {
        let mut at = end;
        loop {
            match self.before(at) {
                ")" => return self.opening(at - 1, "(", ")"),
                "]" => {
                    at = self.opening(at - 1, "[", "]")?;
                    continue;
                }
                ">" => at = self.opening(at - 1, "<", ">")?,
                _ => {}
            }
            at = at.checked_sub(1).filter(|&name| self.is_name(name))?;
            at -= usize::from(self.before(at) == "template");
            if self.before(at) == "." {
                at -= 1;
            } else if at >= 2 && (self.spells(at - 2, "::") || self.spells(at - 2, "->")) {
                at -= 2;
                if !self.is_name(at.wrapping_sub(1)) && ![">", "]"].contains(&self.before(at)) {
                    return Some(at);
                }
            } else {
                return Some(at);
            }
        }
    }

    fn opening(&self, closing: usize, open: &str, close: &str) -> Option<usize> {
        let mut depth = 0;
        let mut parentheses = 0;
        (0..=closing).rev().find(|&at| {
            let word = self.word(at);
            // Inside parentheses, `<` and `>` compare.
            if open == "<" {
                parentheses += i32::from(word == ")") - i32::from(word == "(");
            }
            if parentheses == 0 {
                depth += i32::from(word == close) - i32::from(word == open);
            }
            depth == 0
        })
    }

    fn error(&self, offset: usize, message: &str) -> String {
        let mut lines = self.text[..offset].rsplit('\n').enumerate();
        let place = lines.find_map(|(below, line)| {
            let (number, file) = line.strip_prefix("# ")?.split_once(" \"")?;
            Some(format!(
                "{}:{}: ",
                file.rsplit_once('"')?.0,
                (number.parse::<usize>().ok()? + below).saturating_sub(1)
            ))
        });
        format!("{}error: {message}", place.unwrap_or_default())
    }
}

/// Names, numbers and literals are one token each, and so is every other character.
fn tokenize(text: &str) -> Vec<CppToken> {
    let bytes = text.as_bytes();
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80;
    let run = |from: usize, within: &dyn Fn(u8) -> bool| {
        (from..bytes.len())
            .find(|&at| !within(bytes[at]))
            .unwrap_or(bytes.len())
    };
    let mut tokens = Vec::new();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at = match byte {
            b'#' if at == 0 || bytes[at - 1] == b'\n' => run(at, &|byte| byte != b'\n'),
            b'0'..=b'9' => run(at, &|byte| is_word(byte) || byte == b'\''),
            b'"' if at > 0 && bytes[at - 1] == b'R' => {
                let delimiter = text[at + 1..].split('(').next().unwrap_or("");
                let end = format!("){delimiter}\"");
                text[at..]
                    .find(&end)
                    .map_or(bytes.len(), |found| at + found + end.len())
            }
            b'"' | b'\'' => {
                let mut end = at + 1;
                while end < bytes.len() && bytes[end] != byte && bytes[end] != b'\n' {
                    end += 1 + usize::from(bytes[end] == b'\\');
                }
                (end + 1).min(bytes.len())
            }
            _ if is_word(byte) => run(at, &is_word),
            _ => at + 1,
        };
        if !byte.is_ascii_whitespace() && byte != b'#' {
            tokens.push(start..at);
        }
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::rewrite;

    #[test]
    fn a_launch_keeps_its_lines() {
        let text = "if (x) ::a::k<T<1>, (2 > 1)>\n  <<<n >> 1,\n f(1)>>>\n(p);\nnext";
        let rewritten = rewrite(text).unwrap();
        assert!(
            rewritten.starts_with("if (x) hipsim::launch(\"k\", hipsim::Shape(\nn >> 1,"),
            "{rewritten}"
        );
        assert!(
            rewritten.contains("{ ::a::k<T<1>, (2 > 1)>(hipsim_arguments...); }"),
            "{rewritten}"
        );
        assert_eq!(rewritten.lines().count(), text.lines().count());
    }

    #[test]
    fn look_alikes_are_left_alone() {
        let text = r#"s = "k<<<1>>>()"; r = R"x(")<<<)x"; operator<<<T>(a); n = 1'000; c = '"';"#;
        assert_eq!(rewrite(text).unwrap(), text);
    }

    #[test]
    fn a_broken_launch_names_its_line() {
        let error = rewrite("# 7 \"a.cpp\"\n\nk<<<1, 2>>(x);").unwrap_err();
        assert_eq!(error, "a.cpp:8: error: this <<< has no >>>(ARGUMENTS)");
    }
}
