//! Showing that what a check uses was built from the checkout, and is no stand-in.

use std::collections::BTreeSet;

use regex::regex;

use super::{Call, Purpose, Subject};
use crate::text::patterns::captures;
use crate::text::shell::quote;

const MOST_SOURCES: usize = 300;
const MOST_TEXTS: usize = 400;
/// A product has at least this many of the sources' texts, or a tenth of them.
const LEAST_TEXTS: usize = 6;

pub(crate) struct CheckedProject<'a> {
    pub subject: &'a Subject<'a>,
    pub check: &'a str,
    /// The check's.
    pub calls: &'a [Call],
    /// The text of a file as it was published.
    pub read: &'a dyn Fn(&str) -> Option<String>,
}

/// At most `most` of `items`, evenly spread.
pub(crate) fn sample<T>(items: Vec<T>, most: usize) -> impl Iterator<Item = T> {
    let stride = items.len().div_ceil(most).max(1);
    items.into_iter().step_by(stride)
}

impl CheckedProject<'_> {
    /// The programs and libraries that the check runs or inspects, and the set-up has to make.
    fn products(&self) -> BTreeSet<&str> {
        let named = self
            .calls
            .iter()
            .filter_map(|call| match call.tool.as_str() {
                "ldd" | "nm" | "ar" => call.operands().last(),
                tool if call.program.value.contains('/') || self.subject.is_packaged_as(tool) => {
                    Some(&call.program)
                        .filter(|_| matches!(call.intent.purpose, Purpose::Usage | Purpose::Test))
                }
                _ => None,
            });
        named
            .map(|word| word.value.as_str())
            .filter(|path| !self.subject.facts.has_file(path))
            .collect()
    }

    /// For each product: that it is compiled, is not Debian's, and has texts of the sources with these `endings`.
    pub fn compiled_proofs(&self, endings: &[&str]) -> Vec<String> {
        let is_own = |path: &&str| {
            endings.iter().any(|ending| path.ends_with(ending))
                && !regex!("test|example|bench|fuzz").is_match(path)
        };
        let sources = Vec::from_iter(self.subject.facts.paths().filter(is_own));
        if sources.is_empty() {
            return Vec::new();
        }
        // Those without escapes, or braces at which a formatting macro would cut them up.
        let literal = regex!(r#"(?m)^[^#"\n]*"([ !#-\[\]-z]{16,120})(?:\\n)?""#);
        let texts = sample(sources, MOST_SOURCES)
            .filter_map(self.read)
            .flat_map(|source| captures(literal, &source));
        let texts = Vec::from_iter(sample(
            Vec::from_iter(BTreeSet::from_iter(texts)),
            MOST_TEXTS,
        ));
        let (script, least) = (
            quote(include_str!("is-compiled.sh")),
            LEAST_TEXTS.min(texts.len() / 10),
        );
        let proof = |product| {
            format!(
                "bash -c {script} bash {} {least} {}",
                quote(product),
                quote(&texts.join("\n"))
            )
        };
        Vec::from_iter(self.products().into_iter().map(proof))
    }
}
