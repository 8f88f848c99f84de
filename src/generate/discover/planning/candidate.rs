//! One procedure to try, with what its trials have settled. No I/O.

use super::planned::{Planned, Role};
use crate::ecosystem::{Purpose, Toolset};
use crate::generate::discover::reading::item::Item;
use crate::project::recipe::Recipe;

#[derive(Clone)]
pub(crate) struct Candidate {
    /// The source, the first document, the origin, and whatever else trials have settled.
    pub base: Recipe,
    pub steps: Vec<Planned>,
    /// The documents' commands that failed, and were left out.
    pub already_broken: Vec<Planned>,
    pub toolset: &'static Toolset,
    /// The documents' own test commands.
    pub tests: Vec<Item>,
    /// In place of the leanest image, which has not worked.
    pub image: Option<String>,
    /// An earlier `as_of` has been tried, and did not work.
    pub keeps_its_day: bool,
    /// Higher is fuller, and likelier to work. Below zero it cannot work.
    pub promise: i32,
}

impl Candidate {
    pub fn new(base: Recipe, steps: Vec<Planned>, toolset: &'static Toolset) -> Self {
        let page = steps
            .iter()
            .rfind(|step| step.role == Role::Main)
            .map(|step| &step.page);
        let items = page.into_iter().flat_map(|page| &page.items);
        Self {
            tests: Vec::from_iter(items.filter(|item| item.purpose == Purpose::Test).cloned()),
            base,
            steps,
            already_broken: Vec::new(),
            toolset,
            image: None,
            keeps_its_day: false,
            promise: 0,
        }
    }

    /// Leaves out the last steps if they only prepare for tests, of which none has run.
    pub fn drop_preparations_for_tests(&mut self) {
        let prepares = |step: &mut Planned| step.role == Role::Side && step.is_for_tests();
        while self.steps.pop_if(prepares).is_some() {}
    }
}
