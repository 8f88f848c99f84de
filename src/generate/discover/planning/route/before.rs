//! The commands that lead up to a route's main one.

use super::fit::{enters_checkout, fits, is_in_rival_tab, repeats};
use crate::ecosystem::{Purpose, Subject, Toolset};
use crate::generate::discover::reading::item::{Item, REACH};
use crate::limits;

/// A reading of the document upwards from the `anchor`.
struct Ascent<'a> {
    subject: &'a Subject<'a>,
    toolset: &'a Toolset,
    anchor: &'a Item,
    cloned: Option<&'a str>,
    /// The anchor first.
    taken: Vec<&'a Item>,
    /// What comes now belongs to another way of doing the anchor's job.
    past_alternative: bool,
}

impl Ascent<'_> {
    fn has(&self, purpose: Purpose) -> bool {
        self.taken.iter().any(|step| step.has(purpose))
    }

    /// Whether it is in the anchor's block, or in the one that builds the anchor's archive.
    fn is_in_block(&self, item: &Item) -> bool {
        item.shares_block_with(self.anchor)
            || self
                .taken
                .iter()
                .any(|step| step.makes_archive() && step.shares_block_with(item))
    }

    /// Whether it builds or installs another folder of the checkout than the anchor does.
    fn is_for_another_part(&self, item: &Item) -> bool {
        let is_sure = item.shares_block_with(self.anchor)
            || fits(item, self.toolset)
                && item.works_on_real_parts(self.subject)
                && self.anchor.works_on_real_parts(self.subject);
        let is_set_against = self.anchor.is_alternative && !item.is_alternative;
        item.purpose.works_on_project()
            && !item.shares_part_with(self.anchor)
            && is_sure
            && !is_set_against
    }

    fn note_alternative(&mut self, item: &Item) {
        self.past_alternative |= !self.is_in_block(item)
            && self.taken.iter().any(|later| later.is_alternative)
            || item.purpose == Purpose::Published
            || item.purpose >= self.anchor.purpose
                && item.purpose.is_setup()
                && item.purpose > Purpose::Clone
                && !self.is_for_another_part(item);
    }

    fn wants(&self, item: &Item) -> bool {
        let enters = |item: &Item| enters_checkout(item, self.subject, self.cloned);
        let in_section = item.section == self.anchor.section;
        let is_on_the_way = self.is_in_block(item) && !item.is_dispensable(self.anchor)
            || in_section && !self.past_alternative && !item.is_inline && !item.is_optional;
        match item.purpose {
            Purpose::Enter if enters(item) => {
                !self.has(Purpose::Clone) && !self.taken.iter().any(|other| enters(other))
            }
            Purpose::Clone => true,
            Purpose::SystemPackages => {
                (in_section || item.is_prerequisite) && !item.is_dispensable(self.anchor)
            }
            // It belongs to an earlier environment than the one that was taken.
            Purpose::Activate if self.has(Purpose::CreateEnvironment) => false,
            Purpose::CreateEnvironment | Purpose::Activate => {
                self.toolset.uses_environments
                    && (in_section || item.toolset.is_none_or(|own| !own.has_own_environments))
            }
            Purpose::Prepare if item.makes_archive() => {
                self.anchor
                    .calls
                    .iter()
                    .any(|call| call.intent.installs_archive)
                    && !self.taken.iter().any(|step| step.makes_archive())
            }
            Purpose::Requirements if item.is_prerequisite && !item.is_optional => true,
            Purpose::Enter | Purpose::Prepare | Purpose::Tools | Purpose::Requirements => {
                is_on_the_way
            }
            _ => is_on_the_way && self.is_for_another_part(item),
        }
    }
}

/// The steps up to the one at `at`, of those that are `allowed`.
pub(super) fn leading_up(
    items: &[Item],
    at: usize,
    toolset: &Toolset,
    subject: &Subject<'_>,
    allowed: fn(&Item) -> bool,
) -> Vec<Item> {
    let anchor = &items[at];
    let is_near = |item: &Item| item.command.line() + REACH >= anchor.command.line();
    let above = || items[..at].iter().rev().filter(|item| allowed(item));
    let cloned = above()
        .take_while(|item| is_near(item))
        .filter(|item| item.has(Purpose::Clone))
        .flat_map(|item| &item.calls)
        .find_map(|call| Some(call.intent.clone_target()?.1));
    let mut ascent = Ascent {
        subject,
        toolset,
        anchor,
        cloned,
        taken: vec![anchor],
        past_alternative: false,
    };
    for item in above() {
        let taken = || ascent.taken.iter().copied();
        // A section's system packages go together, however long it is.
        let continues_packages = item.purpose == Purpose::SystemPackages
            && taken().any(|step| {
                step.section == item.section
                    && (step.purpose == item.purpose || std::ptr::eq(step, anchor))
            });
        if !is_near(item) && !continues_packages
            || taken().any(|step| is_in_rival_tab(item, step, items))
        {
            continue;
        }
        ascent.note_alternative(item);
        if ascent.wants(item)
            && ascent.taken.len() < limits::STEPS / 2
            && (fits(item, toolset) || ascent.is_for_another_part(item))
            && !repeats(item, ascent.taken.iter().copied())
        {
            ascent.taken.push(item);
        }
    }
    Vec::from_iter(ascent.taken.into_iter().rev().cloned())
}
