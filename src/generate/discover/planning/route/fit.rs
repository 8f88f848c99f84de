//! Whether a command can join the steps that a route already has.

use regex::regex;

use crate::ecosystem::{Purpose, Subject, Toolset, entered, split_at_checkout};
use crate::generate::discover::reading::item::Item;

impl Item {
    pub(super) fn brings_test_tools(&self) -> bool {
        let names_them = ["test", "dev", "--all-"]
            .iter()
            .any(|sign| self.text().contains(sign));
        // A chain's `make test` runs tests and brings nothing.
        !matches!(self.purpose, Purpose::Clone | Purpose::Enter)
            && (names_them && !self.has(Purpose::Test)
                || self.calls.iter().any(|call| call.intent.brings_test_tools))
    }

    pub(super) fn makes_archive(&self) -> bool {
        self.calls.iter().any(|call| call.intent.makes_archive)
    }

    /// Whether it is called optional, and the route's `anchor` is not.
    pub(super) fn is_dispensable(&self, anchor: &Self) -> bool {
        self.is_called_optional && !(anchor.is_called_optional && self.section == anchor.section)
    }

    /// Whether the checkout has the folders that it works on, and they are more than samples.
    pub(super) fn works_on_real_parts(&self, subject: &Subject<'_>) -> bool {
        let aside = regex!(r"(?:^|/)(?:docs?|examples?|samples?|demos?|bench\w*)(?:/|$)");
        let is_real = |part: &String| {
            part.is_empty() || subject.facts.has_folder(part) && !aside.is_match(part)
        };
        self.parts.iter().all(is_real)
    }

    fn goes_back(&self) -> bool {
        let mut paths = self.calls.iter().filter_map(entered);
        self.purpose == Purpose::Enter && paths.all(|path| path.starts_with(".."))
    }
}

/// Whether `item` leads into the checkout from outside, rather than from its root into a folder.
pub(crate) fn enters_checkout(item: &Item, subject: &Subject<'_>, cloned: Option<&str>) -> bool {
    let mut paths = item.calls.iter().filter_map(entered);
    paths.any(|path| {
        split_at_checkout(path, subject, cloned)
            .is_some_and(|(start, _)| !item.enters_own_variable || Some(start) == cloned)
    })
}

/// Whether `command` sets a variable to an address with a login, on another machine than the reader's.
pub(crate) fn names_an_account_elsewhere(command: &str) -> bool {
    regex!(r"^export .*://[^/@\s]+@[a-z][\w-]*\.\w").is_match(command)
}

pub(super) fn fits(item: &Item, toolset: &Toolset) -> bool {
    item.purpose.is_setup()
        && !names_an_account_elsewhere(item.text())
        && item
            .toolset
            .is_none_or(|own| own == toolset || (toolset.admits)(own, item.purpose))
}

/// Whether taking `item` as well would do something twice, as alternatives do. Its neighbour is
/// the last of `taken`.
pub(super) fn repeats<'a>(
    item: &Item,
    mut taken: impl DoubleEndedIterator<Item = &'a Item>,
) -> bool {
    if item.purpose == Purpose::Enter {
        // Each block of a document may begin by entering the same folder.
        let neighbour = taken.rfind(|other| other.has(Purpose::Enter));
        return !item.goes_back()
            && neighbour.is_some_and(|other| {
                other.text() == item.text() && !other.shares_block_with(item)
            });
    }
    let once = [
        Purpose::Clone,
        Purpose::CreateEnvironment,
        Purpose::Activate,
    ];
    let once_in_a_part = [
        Purpose::Configure,
        Purpose::Install,
        Purpose::Build,
        Purpose::InstallBuilt,
    ];
    taken.any(|other| {
        let both_have = |purposes: &[Purpose]| {
            purposes
                .iter()
                .any(|purpose| item.has(*purpose) && other.has(*purpose))
        };
        let is_meant_twice =
            item.purpose <= Purpose::SystemPackages && item.shares_block_with(other);
        both_have(&once)
            || item.shares_part_with(other)
                && (both_have(&once_in_a_part) || other.text() == item.text() && !is_meant_twice)
    })
}

/// Whether `item` is in another tab than `taken`, and that one's tab has its own command for the job.
pub(super) fn is_in_rival_tab(item: &Item, taken: &Item, items: &[Item]) -> bool {
    let does_the_job = |other: &Item| {
        other.tabs == taken.tabs && other.section == taken.section && other.purpose == item.purpose
    };
    item.section == taken.section
        && item.tabs.len() == taken.tabs.len()
        && item.tabs != taken.tabs
        && items.iter().any(does_the_job)
}
