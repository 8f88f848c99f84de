//! The commands that follow a route's main one and still belong to it.

use super::fit::{enters_checkout, fits, is_in_rival_tab, repeats};
use crate::ecosystem::{Purpose, Subject, Toolset, Walk};
use crate::generate::discover::reading::item::Item;
use crate::limits;

/// A reading of the document downwards from the `anchor`.
struct Descent<'a> {
    subject: &'a Subject<'a>,
    toolset: &'a Toolset,
    anchor: &'a Item,
    steps: Vec<Item>,
    /// Where the steps have left the shell.
    walk: Walk<'a>,
}

fn located(item: &Item, walk: &mut Walk<'_>) -> Item {
    let mut item = item.clone();
    item.parts = walk.take(&item);
    item
}

impl Descent<'_> {
    fn has(&self, purpose: Purpose) -> bool {
        self.steps.iter().any(|step| step.has(purpose))
    }

    fn is_in_block(&self, item: &Item) -> bool {
        self.steps
            .last()
            .is_some_and(|last| last.shares_block_with(item))
    }

    /// Whether it builds or installs a folder of the checkout that no step has.
    fn is_for_another_part(&self, item: &Item) -> bool {
        let mut main = self
            .steps
            .iter()
            .filter(|step| step.purpose.works_on_project());
        let is_sure = self.is_in_block(item) && !item.is_dispensable(self.anchor)
            || fits(item, self.toolset)
                && item.works_on_real_parts(self.subject)
                && !item.is_inline
                && !item.is_optional;
        item.purpose.works_on_project()
            && self.anchor.purpose.works_on_project()
            && is_sure
            && !self.is_set_against_a_step(item)
            && !main.any(|step| step.shares_part_with(item))
    }

    fn is_set_against_a_step(&self, item: &Item) -> bool {
        let is_rival = |step: &Item| {
            step.purpose == item.purpose && !(step.is_alternative && step.shares_block_with(item))
        };
        item.is_alternative
            && item.purpose >= Purpose::SystemPackages
            && self.steps.last().is_some_and(is_rival)
    }

    fn starts_anew(&self, item: &Item) -> bool {
        self.steps.iter().any(|step| step.purpose == Purpose::Build)
            && (item.purpose == Purpose::Clone
                || item.purpose == Purpose::Configure && !self.is_for_another_part(item))
    }

    /// Whether the first of `rest` prepares a command of its block that the route wants.
    fn leads_to_a_step(&self, rest: &[Item]) -> bool {
        let mut walk = self.walk.clone();
        let block = rest
            .iter()
            .take_while(|item| item.shares_block_with(&rest[0]));
        let next = block
            .map(|item| located(item, &mut walk))
            .find(|item| item.purpose > Purpose::Prepare);
        next.is_some_and(|next| {
            next.purpose >= Purpose::Requirements
                && next.works_on_real_parts(self.subject)
                && self.wants(&next, &[])
        })
    }

    /// `rest` are the section's commands from `item` on.
    fn wants(&self, item: &Item, rest: &[Item]) -> bool {
        let in_block = self.is_in_block(item);
        let is_dispensable = item.is_dispensable(self.anchor) && !item.brings_test_tools();
        let is_new_part = self.is_for_another_part(item);
        let wanted = match item.purpose {
            Purpose::Enter | Purpose::Prepare if in_block => {
                !is_dispensable || item.has(Purpose::Enter)
            }
            Purpose::Enter | Purpose::Prepare => {
                let stands_alone =
                    !item.has(Purpose::Enter) && self.toolset.is_piecemeal && !item.makes_archive();
                !item.is_inline
                    && !is_dispensable
                    && !enters_checkout(item, self.subject, None)
                    && (stands_alone || self.leads_to_a_step(rest))
            }
            Purpose::SystemPackages => !item.is_optional && !item.is_inline,
            Purpose::Tools => in_block && !is_dispensable || item.brings_test_tools(),
            Purpose::Activate => self.has(Purpose::CreateEnvironment) || self.has(Purpose::Install),
            Purpose::Requirements => !is_dispensable,
            Purpose::Build | Purpose::InstallBuilt => {
                in_block
                    || item.works_on_real_parts(self.subject)
                    || item.shares_part_with(self.anchor)
            }
            _ => is_new_part,
        };
        wanted
            && (fits(item, self.toolset) || is_new_part)
            && !self.is_set_against_a_step(item)
            && !repeats(item, self.steps.iter())
    }
}

/// What the tests need is often installed under a heading of their own.
fn test_install<'a>(steps: &[Item], items: &'a [Item], toolset: &Toolset) -> Option<&'a Item> {
    if !toolset.is_piecemeal || steps.iter().any(Item::brings_test_tools) {
        return None;
    }
    let last = steps.last()?.command.line();
    items.iter().find(|item| {
        item.command.line() > last
            && matches!(item.purpose, Purpose::Tools | Purpose::Requirements)
            && item.uses(toolset)
            && item.brings_test_tools()
    })
}

/// `steps`, which end with the item at `at`, and the later ones that belong with them.
pub(super) fn following_up(
    steps: &[Item],
    items: &[Item],
    at: usize,
    toolset: &Toolset,
    subject: &Subject<'_>,
) -> Vec<Item> {
    let mut walk = Walk::new(subject);
    let steps = Vec::from_iter(steps.iter().map(|step| located(step, &mut walk)));
    let anchor = steps.last().unwrap_or(&items[at]).clone();
    let mut descent = Descent {
        subject,
        toolset,
        anchor: &anchor,
        steps,
        walk,
    };
    let later = &items[at + 1..];
    let section = &later[..later
        .iter()
        .take_while(|item| item.section == anchor.section)
        .count()];
    // Its commands are meant for a folder that the route does not enter.
    let mut block_elsewhere = None;
    for (index, item) in section.iter().enumerate() {
        if !item.purpose.is_setup()
            || block_elsewhere == Some(item.command.block())
            || descent
                .steps
                .iter()
                .any(|step| is_in_rival_tab(item, step, items))
        {
            continue;
        }
        let mut walk = descent.walk.clone();
        let item = located(item, &mut walk);
        if descent.starts_anew(&item) || descent.steps.len() + 1 >= limits::STEPS {
            break;
        } else if descent.wants(&item, &section[index..]) {
            descent.steps.push(item);
            descent.walk = walk;
        } else if item.purpose == Purpose::Enter
            && !descent
                .steps
                .iter()
                .any(|step| step.shares_part_with(&item))
            && !repeats(&item, descent.steps.iter())
        {
            block_elsewhere = Some(item.command.block());
        }
    }
    let for_tests = test_install(&descent.steps, items, toolset);
    descent
        .steps
        .extend(for_tests.map(|item| located(item, &mut descent.walk)));
    descent.steps
}
