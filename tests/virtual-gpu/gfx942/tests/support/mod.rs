#![allow(dead_code, reason = "each test uses a part")]

pub mod listing;
pub mod llvm;
pub mod machine;
