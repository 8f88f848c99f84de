//! From what the documents say to procedures worth trying, and from those to recipes. No I/O.

pub(super) mod advice;
pub(super) mod author;
pub(super) mod candidate;
pub(super) mod draft;
pub(super) mod dry_run;
pub(super) mod headings;
pub(super) mod literal;
pub(super) mod patching;
pub(super) mod placement;
pub(super) mod plan;
pub(super) mod planned;
pub(super) mod repair;
pub(super) mod route;
pub(super) mod sequel;
pub(super) mod style;
pub(super) mod whole;
