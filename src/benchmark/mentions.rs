//! The lines outside the steps at which a fault can be blamed too. No I/O.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Combination;
use crate::fault::{ErrorType, Family, Fault, Variant};
use crate::text::document::{Splice, pages};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub file: String,
    pub line: usize,
}

/// Where `fault` has put words outside the steps of `variant`, which `whole` gave, and the other lines
/// of a list of prerequisites that it has shortened.
pub(super) fn mentions(
    fault: &Fault,
    whole: &Combination<'_>,
    variant: &Variant,
    first: &str,
) -> Vec<Position> {
    let of_faults = whole.faults.iter().flat_map(|fault| &fault.splices);
    let of_decoys = whole.decoys.iter().flat_map(|decoy| &decoy.splices);
    let all = Vec::from_iter(of_faults.chain(of_decoys).cloned());
    let pages = pages::split(&variant.text);
    let positions = |splice: &Splice| {
        let page = pages.iter().rfind(|page| page.start <= splice.start)?;
        let at = page
            .text
            .get(..splice.start - page.start)?
            .matches('\n')
            .count();
        let lines = match (splice.old.is_empty(), splice.new.is_empty()) {
            (false, false) => at..at + 1,
            (false, true)
                if fault.family() == Family::Prose && fault.error_type == ErrorType::E1 =>
            {
                list_at(page.text, at)
            }
            _ => return None,
        };
        let is_free = move |line: &usize| {
            let mut passages = variant.steps.iter().map(|step| &step.passage);
            !passages.any(|step| step.file.as_deref() == page.file && step.covers(*line))
        };
        Some(lines.map(|at| at + 1).filter(is_free).map(|line| Position {
            file: page.file.unwrap_or(first).to_owned(),
            line,
        }))
    };
    let placed = Splice::after(&fault.splices, &all).unwrap_or_default();
    let mut seen = BTreeSet::new();
    let found = placed.iter().filter_map(positions).flatten();
    Vec::from_iter(found.filter(|one| seen.insert((one.file.clone(), one.line))))
}

/// The indices of the lines around the one at `at`, between two blank ones.
fn paragraph_at(lines: &[&str], at: usize) -> Range<usize> {
    let is_blank = |line: &&str| line.trim().is_empty();
    let (before, after) = lines.split_at(at.min(lines.len()));
    let start = before
        .iter()
        .rposition(is_blank)
        .map_or(0, |blank| blank + 1);
    start..before.len() + after.iter().take_while(|line| !is_blank(line)).count()
}

/// The paragraph at `at`, with the one that introduces it. An item that is gone has no line of its own,
/// so readers blame any of these.
fn list_at(text: &str, at: usize) -> Range<usize> {
    let lines = Vec::from_iter(text.lines());
    let list = paragraph_at(&lines, at);
    let above = lines[..list.start]
        .iter()
        .rposition(|line| !line.trim().is_empty());
    match above.filter(|last| lines[*last].trim_end().ends_with(':')) {
        Some(last) => paragraph_at(&lines, last).start..list.end,
        None => list,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_takes_in_the_sentence_that_introduces_it_and_no_other() {
        let list = "\n\n* make\n* jq\n\nThen build.\n";
        assert_eq!(
            list_at(&format!("# Kelp\n\nIt needs\nthese:{list}"), 6),
            2..7
        );
        assert_eq!(list_at(&format!("# Kelp\n\nIt is\nsmall.{list}"), 6), 5..7);
        assert_eq!(list_at("* make\n", 9), 0..1);
    }
}
