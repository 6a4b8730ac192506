//! Printed values.

use std::fmt;

use super::Dim3;
use crate::gdb::syntax::{split_top_level, unescape};
use crate::sys::error::{Error, Result};
use crate::sys::text::re;

/// The most elements that an array is written out to.
const MOST_REPEATS: usize = 1 << 22;

/// A value as the debugger prints it, without the `$1 = `.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value(pub(crate) String);

impl Value {
    /// The text.
    pub fn text(&self) -> &str {
        &self.0
    }

    /// An integer, character, boolean or pointer, in any radix and address space.
    pub fn int(&self) -> Result<i128> {
        let number =
            re!(r"^(?:\(.*\) )?(?:\w+#)?(-?)(0x[0-9a-f]+|\d+|true|false)(?: ['<\x22].*)?$");
        let parsed = number.captures(&self.0).and_then(|found| {
            let magnitude = match &found[2] {
                "true" => Ok(1),
                "false" => Ok(0),
                digits if digits.starts_with("0x") => i128::from_str_radix(&digits[2..], 16),
                digits if digits.starts_with('0') => i128::from_str_radix(digits, 8),
                digits => digits.parse(),
            };
            magnitude
                .ok()
                .map(|n| if found[1].is_empty() { n } else { -n })
        });
        parsed.ok_or_else(|| self.is_not("an integer"))
    }

    /// The contents of a quoted string.
    pub fn string(&self) -> Result<String> {
        let quoted = re!(r#"^(?:[^"{]* )?"((?:[^"\\]|\\.)*)"$"#).captures(&self.0);
        let quoted = quoted.ok_or_else(|| self.is_not("a string"))?;
        Ok(unescape(&quoted[1]))
    }

    /// The member `name` of a structure.
    fn field(&self, name: &str) -> Result<Value> {
        let found = self.parts().into_iter().flatten().find_map(|part| {
            part.trim_start_matches("static ")
                .strip_prefix(name)?
                .strip_prefix(" = ")
        });
        found
            .map(|text| Self(text.into()))
            .ok_or_else(|| self.is_not(&format!("a member {name}")))
    }

    /// The elements of an array, with `<repeats N times>` written out.
    pub(crate) fn elements(&self) -> Result<Vec<Value>> {
        let mut elements = Vec::new();
        for part in self.parts().ok_or_else(|| self.is_not("an array"))? {
            let repeated = re!(r"^(.*) <repeats (\d+) times>$").captures(part);
            let (text, times) = match &repeated {
                Some(found) => (&found[1], found[2].parse().unwrap_or(usize::MAX)),
                None => (part, 1),
            };
            if text.ends_with("...") || times > MOST_REPEATS - elements.len() {
                return Err(self.is_not("a whole array (see `set print elements`)"));
            }
            elements.extend(std::iter::repeat_n(Self(text.into()), times));
        }
        Ok(elements)
    }

    /// The elements of an array of integers.
    pub fn ints(&self) -> Result<Vec<i128>> {
        self.elements()?.iter().map(Self::int).collect()
    }

    /// The `x`, `y` and `z` of `threadIdx` and its kin.
    pub fn dim3(&self) -> Result<Dim3> {
        let axis =
            |name| u32::try_from(self.field(name)?.int()?).map_err(|_| self.is_not("coordinates"));
        Ok([axis("x")?, axis("y")?, axis("z")?])
    }

    fn parts(&self) -> Option<Vec<&str>> {
        Some(split_top_level(
            self.0.strip_prefix('{')?.strip_suffix('}')?,
        ))
    }

    fn is_not(&self, kind: &str) -> Error {
        Error::unexpected(kind, &self.0)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Value {
        Value(text.into())
    }

    #[test]
    fn integers_in_every_spelling() {
        let spellings = [
            ("-12", -12),
            ("0", 0),
            ("0xffffffff", 0xffff_ffff),
            ("010", 8),
            ("97 'a'", 97),
            ("true", 1),
            ("(int *) 0x1000 <table>", 0x1000),
            ("(void *) private_lane#0x20", 0x20),
        ];
        for (text, number) in spellings {
            assert_eq!(value(text).int().unwrap(), number, "{text}");
        }
        for text in ["1.5", "<optimized out>", "void", "{1}"] {
            assert!(value(text).int().is_err(), "{text}");
        }
    }

    #[test]
    fn structures_and_arrays() {
        let nested = value(r#"{ab = 1, a = {0, 7 <repeats 3 times>}, s = 0x10 "x, \"y\303\251"}"#);
        assert_eq!(nested.field("a").unwrap().ints().unwrap(), [0, 7, 7, 7]);
        assert_eq!(nested.field("s").unwrap().string().unwrap(), "x, \"yé");
        assert!(nested.field("b").is_err());
        assert_eq!(value("{x = 66, y = 0, z = 2}").dim3().unwrap(), [66, 0, 2]);
        assert!(value("{1, 2...}").elements().is_err());
    }
}
