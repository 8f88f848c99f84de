//! Which tab each byte of a document stands in.

use crate::limits;

#[derive(Clone, Debug)]
struct Tab {
    label: String,
    parent: Option<usize>,
}

/// Tabs are opened and closed in the order of the text.
#[derive(Clone, Debug, Default)]
pub(super) struct Tabs {
    tabs: Vec<Tab>,
    /// The innermost tab from each offset on.
    changes: Vec<(usize, Option<usize>)>,
}

impl Tabs {
    fn innermost(&self, offset: usize) -> Option<usize> {
        let after = self.changes.partition_point(|(from, _)| *from <= offset);
        self.changes[..after].last()?.1
    }

    pub fn open(&mut self, offset: usize, label: &str) {
        let parent = self.innermost(offset);
        let label = label.trim().chars().take(200).collect();
        self.changes.push((offset, Some(self.tabs.len())));
        self.tabs.push(Tab { label, parent });
    }

    /// Closes the innermost tab.
    pub fn close(&mut self, offset: usize) {
        let parent = self.innermost(offset).and_then(|at| self.tabs[at].parent);
        self.changes.push((offset, parent));
    }

    /// The labels of the tabs around a byte, innermost first.
    pub fn labels(&self, offset: usize) -> impl Iterator<Item = &str> {
        std::iter::successors(self.innermost(offset), |at| self.tabs[*at].parent)
            .map(|at| self.tabs[at].label.as_str())
            .take(limits::NESTING)
    }

    /// Adds the tabs of another file, which stands `offset` bytes into the text.
    pub fn append(&mut self, other: Self, offset: usize) {
        let earlier = self.tabs.len();
        let renumbered = |tab: Option<usize>| tab.map(|at| at + earlier);
        self.changes.push((offset, None));
        for (from, tab) in other.changes {
            self.changes.push((from + offset, renumbered(tab)));
        }
        for mut tab in other.tabs {
            tab.parent = renumbered(tab.parent);
            self.tabs.push(tab);
        }
    }
}
