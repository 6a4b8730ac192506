//! Stack frames.

/// A stack frame as the debugger prints it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The `N` of `#N`.
    pub level: Option<u32>,
    /// The program counter, printed when it is not at the start of a line.
    pub address: Option<u64>,
    /// With its namespaces and template arguments, or `??`.
    pub function: String,
    /// Names and printed values.
    pub arguments: Vec<(String, String)>,
    /// The source file, as printed.
    pub file: Option<String>,
    /// The source line.
    pub line: Option<u32>,
    /// The shared library, for a frame without line information.
    pub library: Option<String>,
}

impl Frame {
    /// The printed value of the argument `name`.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments
            .iter()
            .find(|(n, _)| n == name)
            .map(|(_, value)| value.as_str())
    }

    /// The function with its printed arguments, such as `add (a=19, b=23)`.
    pub fn call(&self) -> String {
        let arguments: Vec<String> = self
            .arguments
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        format!("{} ({})", self.function, arguments.join(", "))
    }
}
