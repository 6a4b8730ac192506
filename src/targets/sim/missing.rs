//! Finds, in a failed build, the parts of HIP that `sim` does not have.

use std::sync::LazyLock;

use regex::Regex;

use crate::sys::error::Error;

/// What the names of HIP and of its device library look like.
const HIP_NAME: &str = concat!(
    r"(?:hip(?:rtc)?[A-Z_]|HIP_|make_hip|__[a-z]|(?:tex|surf)[123]D|atomic[A-Z])\w*",
    r"|coalesced_\w+|\w*multi_grid\w*|binary_partition|texture|(?:erfc?inv|erfcx|normcdfinv|cyl_bessel_i[01]|r?norm(?:[34]d)?|sincospi|powi)f?",
);

/// g++'s and clang's messages, each with what it shows to be missing.
static MESSAGES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let undeclared = "(?:was not declared|has not been declared|does not name a type)";
    let unknown = r"(?:undeclared identifier|unknown type name|no \w+ named|no arguments to)";
    let messages = [
        (format!("error: '(?:::)?({HIP_NAME})' {undeclared}"), "$1"),
        (format!("error: .*?{unknown} '({HIP_NAME})'"), "$1"),
        (
            r"error: '(?:const )?struct (hip\w+)' has no member named '(\w+)'".into(),
            "$1::$2",
        ),
        (
            r"error: no member named '(\w+)' in '(hip\w+)'".into(),
            "$2::$1",
        ),
        (
            format!("error: '({HIP_NAME})' (?:is not a member of|in namespace) "),
            "$1",
        ),
        (r"fatal error: '?(hip/[\w/.]+)".into(), "<$1>"),
        (
            r"(?i)error: (?:no such instruction|invalid instruction|.*constraint.* in (?:an )?'?asm)"
                .into(),
            "AMD's assembly language",
        ),
    ];
    let compile = |(pattern, part): (String, _)| (Regex::new(&pattern).expect("a regex"), part);
    messages.into_iter().map(compile).collect()
});

pub(super) fn message(part: &str) -> String {
    format!("error: sim does not have {part}")
}

/// Puts what is missing before the compiler's messages, which would blame the program.
pub(super) fn explain(error: Error) -> Error {
    let Error::Build { program, output } = error else {
        return error;
    };
    let parts = parts_named_in(&output);
    if parts.is_empty() {
        return Error::Build { program, output };
    }
    let output = format!("{}\n{output}", message(&parts.join(", ")));
    Error::Build { program, output }
}

fn parts_named_in(output: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for line in output.lines() {
        for (pattern, template) in MESSAGES.iter() {
            let Some(found) = pattern.captures(line) else {
                continue;
            };
            let mut part = String::new();
            found.expand(template, &mut part);
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
    }
    parts
}

/// The header of an installed HIP that a line of the preprocessor's mentions. The compiler finds
/// one when `sim` has none of that name.
pub(super) fn real_header(line: &str) -> Option<&str> {
    let start = line
        .find("/include/hip/")
        .filter(|_| !line.contains("/files/include/"))?;
    line[start + "/include/".len()..].split(['"', ':']).next()
}

/// The errors within a real header would only mislead.
pub(super) fn blame_real_header(error: Error) -> Error {
    let Error::Build { program, output } = error else {
        return error;
    };
    let header = output
        .lines()
        .filter_map(real_header)
        .min_by_key(|name| name.len());
    let blame = header.map(|header| message(&format!("<{header}>")));
    Error::Build {
        program,
        output: blame.unwrap_or(output),
    }
}

#[cfg(test)]
mod tests {
    use super::parts_named_in;

    #[test]
    fn only_what_belongs_to_hip_is_blamed_on_sim() {
        let output = "a.cpp:2:3: error: 'hipGraph_t' was not declared in this scope; did you mean 'hipEvent_t'?\n\
                      a.cpp:3:3: error: use of undeclared identifier 'hipGraph_t'\n\
                      a.cpp:4:3: error: 'hippo' was not declared in this scope\n\
                      a.cpp:5:3: error: use of undeclared identifier 'count'; did you mean '__count'?\n\
                      a.cpp:6:9: error: no member named 'uuid' in 'hipDeviceProp_t'\n\
                      a.cpp:1:10: fatal error: hip/hiprtc.h: No such file or directory\n";
        assert_eq!(
            parts_named_in(output),
            ["hipGraph_t", "hipDeviceProp_t::uuid", "<hip/hiprtc.h>"]
        );
    }
}
