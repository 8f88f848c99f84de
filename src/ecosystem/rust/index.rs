//! Cargo's sparse index, as it was on a given day.

use serde_json::Value;

use crate::ecosystem::interface::{DatedIndex, is_after};
use crate::text::day::Day;

static SPARSE: DatedIndex = DatedIndex {
    accept_instead: |_| None,
    as_of: |page, day, _| Some(as_of(page, day).into()),
};

pub(super) fn at(segments: &[&str]) -> Option<&'static DatedIndex> {
    let is_entry = match segments {
        [.., "1", name] if name.len() == 1 => true,
        [.., "2", name] if name.len() == 2 => true,
        [.., "3", start, name] if name.len() == 3 => name.starts_with(start),
        [.., start, middle, name] => {
            start.len() == 2 && middle.len() == 2 && name.starts_with(&[*start, *middle].concat())
        }
        _ => false,
    };
    is_entry.then_some(&SPARSE)
}

/// Each line is one release.
fn as_of(page: &str, day: Day) -> String {
    let is_later = |line: &str| {
        serde_json::from_str::<Value>(line).is_ok_and(|release| is_after(&release["pubtime"], day))
    };
    String::from_iter(page.split_inclusive('\n').filter(|line| !is_later(line)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_releases_go_and_undated_ones_stay() {
        let kept = "{\"vers\":\"1\"}\n{\"vers\":\"2\",\"pubtime\":\"2024-01-31T23:59:59Z\"}\n";
        let page = format!("{kept}{{\"vers\":\"3\",\"pubtime\":\"2024-02-01T00:00:00Z\"}}\n");
        assert_eq!(as_of(&page, "2024-01-31".parse().unwrap()), kept);
    }

    #[test]
    fn an_entry_is_known_by_its_path() {
        let is_entry = |path: &str| at(&Vec::from_iter(path.split('/'))).is_some();
        assert_eq!(
            ["1/a", "2/cc", "3/l/log", "index/it/oa/itoa"].map(is_entry),
            [true; 4]
        );
        assert_eq!(
            ["config.json", "crates/itoa/1.0.0/download"].map(is_entry),
            [false; 2]
        );
    }
}
