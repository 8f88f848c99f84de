//! The six types of fault.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, IntoStaticStr, VariantArray};

/// A fault's type, by EnConda-Bench's codes. There is no E3 or E5.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumMessage,
    IntoStaticStr,
    VariantArray,
)]
pub enum ErrorType {
    /// Dependency installation.
    #[strum(message = "dependency installation")]
    E1,
    /// Command usage or syntax.
    #[strum(message = "command usage or syntax")]
    E2,
    /// File path or missing file.
    #[strum(message = "file path or missing file")]
    E4,
    /// Logical order.
    #[strum(message = "logical order")]
    E6,
    /// Version compatibility.
    #[strum(message = "version compatibility")]
    E7,
    /// Other.
    #[strum(message = "other")]
    E8,
}

impl ErrorType {
    /// Every type, in the order of their codes.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.as_array().unwrap();

    /// The code as it is written, such as `E1`.
    pub fn code(self) -> &'static str {
        self.into()
    }

    /// What the code stands for.
    pub fn title(self) -> &'static str {
        self.get_message().expect("every type has a title")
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
