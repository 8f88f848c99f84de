//! Carries what people wrote into a card over to its next version. No I/O.

use std::collections::BTreeMap;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// `fresh`, with each line that `edited` adds to `written` at the place where it stood.
pub(super) fn with_notes(fresh: &str, written: &str, edited: &str) -> String {
    let [fresh, written, edited] =
        [fresh, written, edited].map(|card| Vec::from_iter(card.lines()));
    let changes = capture_diff_slices(Algorithm::Myers, &written, &fresh);
    let place_now = |line: usize| {
        let change = changes
            .iter()
            .find(|change| change.old_range().contains(&line));
        change.map_or(fresh.len(), |change| {
            let (old, new) = (change.old_range(), change.new_range());
            (new.start + line - old.start).min(new.end)
        })
    };
    let mut notes: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
    for edit in capture_diff_slices(Algorithm::Myers, &written, &edited) {
        if edit.tag() != DiffTag::Equal {
            notes
                .entry(place_now(edit.old_range().start))
                .or_default()
                .extend(&edited[edit.new_range()]);
        }
    }
    let lines = (0..=fresh.len()).flat_map(|at| {
        notes
            .remove(&at)
            .unwrap_or_default()
            .into_iter()
            .chain(fresh.get(at).copied())
    });
    lines.flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn notes_stay_in_place_while_the_figures_move() {
        assert_eq!(
            super::with_notes(
                "# Card\n3 instances\nkelp\nmill\nLimits\n",
                "# Card\n2 instances\nmill\nLimits\n",
                "licence: ours\r\n# Card\r\n2 instances\r\nmill\r\nAsk us.\r\nLimits\r\nThe end",
            ),
            "licence: ours\n# Card\n3 instances\nkelp\nmill\nAsk us.\nLimits\nThe end\n"
        );
    }
}
