//! A package index whose entries say when they were published.

use crate::text::day::Day;

/// One kind of page of such an index.
pub(crate) struct DatedIndex {
    /// What to accept in place of what a client accepts, if that would get a page without dates.
    pub accept_instead: fn(accept: &str) -> Option<&'static str>,
    /// The page without what came after the day, in a form that the client accepts. `None` if it
    /// is not in the form that has dates.
    pub as_of: fn(page: &str, day: Day, accept: &str) -> Option<DatedPage>,
}

pub(crate) struct DatedPage {
    pub text: String,
    /// Where it is no longer the host's.
    pub content_type: Option<&'static str>,
}

impl From<String> for DatedPage {
    fn from(text: String) -> Self {
        Self {
            text,
            content_type: None,
        }
    }
}

/// Whether `time` is a time in UTC after the end of `day`.
pub(crate) fn is_after(time: &serde_json::Value, day: Day) -> bool {
    let published = time.as_str().and_then(|time| time.parse::<Day>().ok());
    published.is_some_and(|published| published > day)
}
