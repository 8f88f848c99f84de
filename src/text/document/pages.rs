//! Several files as one text, so that one list of splices and one hash cover a whole procedure.

use std::ops::Range;

use regex::regex;

/// One file of a joined text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Page<'a> {
    /// The first file goes without.
    pub file: Option<&'a str>,
    pub text: &'a str,
    /// Where its text begins in the whole.
    pub start: usize,
}

impl Page<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// No document has a NUL, so none can be taken for two. A single file is left as it is.
pub(crate) fn join<'a>(
    first: &str,
    others: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> String {
    let others = others
        .into_iter()
        .map(|(path, text)| format!("\n\0{path}\0\n{text}"));
    String::from_iter([first.to_owned()].into_iter().chain(others))
}

/// The files that [`join`] was given.
pub(crate) fn split(joined: &str) -> Vec<Page<'_>> {
    let (mut pages, mut file, mut start) = (Vec::new(), None, 0);
    for mark in regex!(r"\n\x00[^\x00\n]+\x00\n").find_iter(joined) {
        let text = &joined[start..mark.start()];
        pages.push(Page { file, text, start });
        (file, start) = (Some(mark.as_str().trim_matches(['\n', '\0'])), mark.end());
    }
    let text = &joined[start..];
    pages.push(Page { file, text, start });
    pages
}

/// Each file's path and text; `first` is the path of the first.
pub(crate) fn files<'a>(first: &'a str, joined: &'a str) -> Vec<(&'a str, &'a str)> {
    let named = |page: Page<'a>| (page.file.unwrap_or(first), page.text);
    Vec::from_iter(split(joined).into_iter().map(named))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_come_back_byte_for_byte() {
        let all = [("README", "a\r\n"), ("docs/b.md", ""), ("c", "\nc")];
        assert_eq!(files("README", &join(all[0].1, all[1..].to_vec())), all);
        assert_eq!(join("alone", []), "alone");
    }
}
