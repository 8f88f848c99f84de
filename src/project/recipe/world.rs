//! A recipe and its project as one of their worlds has them.

use std::sync::Arc;

use super::{Project, Recipe, Workspace};
use crate::fault::World;
use crate::storage::cache::Cache;
use crate::storage::digest;
use crate::text::document::Splice;
use crate::{Error, Result};

impl Recipe {
    /// Its steps are then those of the corrected documents.
    pub fn in_world(&self, world: &World) -> Self {
        let mut recipe = Self {
            steps: world.steps.clone(),
            already_broken: world.already_broken.clone(),
            as_of: world.as_of.or(self.as_of),
            ..self.clone()
        };
        let inherit = &mut recipe.check.inherit;
        inherit.retain(|name| !world.variables.contains(name));
        inherit.extend(world.variables.iter().cloned());
        recipe
    }
}

impl Project {
    /// Of a project as it is published.
    pub fn in_world(&self, world: &World, cache: &Cache) -> Result<Self> {
        let misfit = || {
            Error::Finding(format!(
                "the changes of world {} do not fit the source",
                world.id()
            ))
        };
        let mut recipe = self.recipe.in_world(world);
        let checkout = self
            .checkout
            .with_changes(&world.files)
            .ok_or_else(misfit)?;
        let state = |path: &String| {
            let sha256 = checkout.exact_text_at(path).map(digest::of_bytes);
            (path.clone(), sha256.unwrap_or_default())
        };
        recipe.check.intact = world.guarded.iter().map(state).collect();
        let text = Splice::apply(&world.splices, self.procedure.document().text());
        let procedure = recipe.procedure(text.ok_or_else(misfit)?)?;
        let folder = recipe.folder.as_deref().unwrap_or(&self.name);
        Ok(Self {
            name: self.name.clone(),
            workspace: Workspace::new(cache, &recipe, &checkout, &procedure, folder)?,
            recipe,
            checkout: Arc::new(checkout),
            procedure,
            world: Some(Arc::new(world.clone())),
            published_steps: self.published_steps.clone(),
        })
    }

    pub fn world_id(&self) -> Option<String> {
        self.world.as_deref().map(World::id)
    }
}
