//! The licence under which a project is published.

use std::sync::LazyLock;

use spdx::detection::scan::Scanner;
use spdx::detection::{Store, TextData};

use super::Checkout;
use crate::ecosystem::Facts;

/// A longer field is the licence's text, not its name.
const LONGEST_NAME: usize = 60;

fn declared(facts: &Facts) -> Option<String> {
    facts
        .metadata
        .licences
        .iter()
        .find(|name| name.len() <= LONGEST_NAME)
        .cloned()
}

fn recognized(text: &str) -> Option<String> {
    static KNOWN: LazyLock<Option<Store>> = LazyLock::new(|| Store::load_inline().ok());
    let scanner = Scanner::new(KNOWN.as_ref()?).confidence_threshold(0.9);
    Some(scanner.scan(&TextData::new(text)).license?.name.to_owned())
}

/// A common licence with its appendix cut off is easily taken for a rare variant of it.
fn is_common(name: &str) -> bool {
    spdx::license_id(name).is_some_and(spdx::LicenseId::is_osi_approved)
}

impl Checkout {
    /// As its packaging declares it, or as its licence file reads, or else where to look.
    pub fn licence(&self) -> String {
        let file = self.facts.paths().find(|path| {
            let name = path.to_lowercase();
            !name.contains('/')
                && ["licen", "copying"]
                    .iter()
                    .any(|start| name.starts_with(start))
        });
        let classified = &self.facts.metadata.licence_category;
        declared(&self.facts)
            .or_else(|| {
                recognized(&self.read(file?).ok()?)
                    .filter(|name| classified.is_none() || is_common(name))
            })
            .or_else(|| classified.clone())
            .or_else(|| Some(format!("see its {}", file?)))
            .unwrap_or_else(|| "not stated".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_licence_is_declared_or_recognized() {
        let of = |text: &str| declared(&Facts::of(&[("PKG-INFO", text)]));
        assert_eq!(of("License: MIT\n").unwrap(), "MIT");
        assert_eq!(of("License: Copyright (c) 2020\n"), None);
        assert_eq!(
            recognized(include_str!("../../../LICENSE")).unwrap(),
            "Apache-2.0"
        );
        assert_eq!(["Apache-2.0", "Pixar"].map(is_common), [true, false]);
        assert_eq!(recognized("All rights reserved."), None);
    }
}
