//! From a route to a recipe: where it starts, its placeholders, image and prerequisites. No I/O.

use super::item::{Item, parsed};
use super::placement::place;
use super::route::Route;
use crate::ecosystem::{self, Subject};
use crate::fault::Quote;
use crate::project::recipe::Recipe;
use crate::sandbox::Builtin;

pub(super) fn quote(item: &Item) -> Quote {
    Quote::of(&item.command)
}

/// By the name that its ecosystem has for it.
pub(super) fn image(route: &Route, subject: &Subject<'_>) -> String {
    ecosystem::image_for(route.toolset, &parsed(&route.steps), subject.facts)
}

/// `base` names the source and the document. The check is still to be found.
pub(super) fn draft(base: &Recipe, route: &mut Route, subject: &Subject<'_>) -> Recipe {
    let mut recipe = base.clone();
    place(&mut recipe, &mut route.steps, subject);
    let image = image(route, subject);
    let needs = ecosystem::needs_of(&parsed(&route.steps), subject.facts, &image);
    recipe.image = Builtin::full_name(&image);
    recipe.steps = route.steps.iter().map(quote).collect();
    recipe.prerequisites = needs.prerequisites;
    recipe.env.extend(needs.env);
    recipe.check.inherit = needs.inherit;
    recipe
}
