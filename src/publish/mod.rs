//! Tables, pages and other tools' formats.

pub(crate) mod exchange;
pub(crate) mod kubernetes;
pub(crate) mod report;
