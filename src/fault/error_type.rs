//! The six types of fault.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A fault's type, by EnConda-Bench's codes. There is no E3 or E5.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub enum ErrorType {
    /// Dependency installation.
    E1,
    /// Command usage or syntax.
    E2,
    /// File path or missing file.
    E4,
    /// Logical order.
    E6,
    /// Version compatibility.
    E7,
    /// Other.
    E8,
}

impl ErrorType {
    /// Every type, in the order of their codes.
    pub const ALL: [Self; 6] = [Self::E1, Self::E2, Self::E4, Self::E6, Self::E7, Self::E8];

    /// The code as it is written, such as `E1`.
    pub fn code(self) -> &'static str {
        ["E1", "E2", "E4", "E6", "E7", "E8"][self as usize]
    }

    /// What the code stands for.
    pub fn title(self) -> &'static str {
        match self {
            Self::E1 => "dependency installation",
            Self::E2 => "command usage or syntax",
            Self::E4 => "file path or missing file",
            Self::E6 => "logical order",
            Self::E7 => "version compatibility",
            Self::E8 => "other",
        }
    }
}

impl fmt::Display for ErrorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.code())
    }
}

impl FromStr for ErrorType {
    type Err = crate::Error;

    /// Reads a code in either case, with or without words after it, as in `e1: dependency`.
    fn from_str(text: &str) -> crate::Result<Self> {
        let code = text
            .trim()
            .split(|c: char| !c.is_ascii_alphanumeric())
            .next()
            .unwrap_or("");
        let found = Self::ALL
            .into_iter()
            .find(|known| known.code().eq_ignore_ascii_case(code));
        found.ok_or_else(|| {
            crate::Error::Input(format!(
                "`{text}` is not a type; use E1, E2, E4, E6, E7 or E8"
            ))
        })
    }
}
