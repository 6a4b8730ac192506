//! Printed values.

use crate::Result;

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
        todo!()
    }
    /// A floating-point number.
    pub fn float(&self) -> Result<f64> {
        todo!()
    }
    /// The contents of a quoted string.
    pub fn string(&self) -> Result<String> {
        todo!()
    }
    /// The member `name` of a structure.
    pub fn field(&self, name: &str) -> Result<Value> {
        todo!()
    }
    /// The elements of an array, with `<repeats N times>` written out.
    pub fn elements(&self) -> Result<Vec<Value>> {
        todo!()
    }
    /// The elements of an array of integers.
    pub fn ints(&self) -> Result<Vec<i128>> {
        todo!()
    }
    /// The `x`, `y` and `z` of `threadIdx` and its kin.
    pub fn dim3(&self) -> Result<super::Dim3> {
        todo!()
    }
}
