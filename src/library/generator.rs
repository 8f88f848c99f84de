//! `breakme generate`, with mutators of the caller's.

use std::fmt;
use std::path::{Path, PathBuf};

use super::{Dataset, with_engine};
use crate::benchmark::Parameters;
use crate::execute::Conditions;
use crate::generate::inject::CustomMutator;
use crate::generate::{MOST_ERRORS, Request, generate};
use crate::project::recipe::RecipeFile;
use crate::{Command, Error, ErrorType, Mutation, Result};

/// Makes a proven dataset from recipes, as `breakme generate` does. It needs Docker.
///
/// ```no_run
#[doc = include_str!("../../examples/custom_mutator.rs")]
/// ```
#[must_use]
pub struct Generator {
    recipes: Vec<PathBuf>,
    parameters: Parameters,
    custom: Vec<CustomMutator>,
}

impl Generator {
    /// `recipes` are recipe files, or folders of them.
    pub fn new(recipes: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self {
            recipes: recipes
                .into_iter()
                .map(|path| path.as_ref().to_owned())
                .collect(),
            parameters: Parameters::default(),
            custom: Vec::new(),
        }
    }

    /// The same seed gives the same instances. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.parameters.seed = seed;
        self
    }

    /// The most instances per recipe. The default is 20.
    pub fn instances(mut self, most: usize) -> Self {
        self.parameters.instances = most;
        self
    }

    /// Faults per instance, up to 10. The default is 2.
    pub fn errors(mut self, count: usize) -> Self {
        self.parameters.errors = count;
        self
    }

    /// Leaves the built-in mutators out.
    pub fn without_builtin_mutators(mut self) -> Self {
        self.parameters.mutators.clear();
        self
    }

    /// Adds a mutator. `propose` is given each step of each recipe, and should depend on nothing else.
    ///
    /// Its proposals are held to the rules for every fault, and only those that break the set-up
    /// are kept. A package name that one makes up never reaches a registry.
    pub fn mutator(
        mut self,
        name: impl Into<String>,
        error_type: ErrorType,
        propose: impl Fn(&Command) -> Option<Mutation> + Send + Sync + 'static,
    ) -> Self {
        self.custom.push(CustomMutator {
            name: name.into(),
            error_type,
            propose: Box::new(propose),
        });
        self
    }

    /// Writes the dataset to the folder `out`, with progress on standard error.
    ///
    /// # Errors
    ///
    /// If a recipe cannot be read or proven, no instance comes about, or the engine or the network
    /// fails. The other recipes' instances are written all the same.
    pub fn generate(&self, out: impl AsRef<Path>) -> Result<Dataset> {
        let (out, mut parameters) = (out.as_ref(), self.parameters.clone());
        if self.recipes.is_empty() || parameters.instances == 0 || parameters.errors > MOST_ERRORS {
            return Err(Error::Input(format!(
                "give a recipe, and ask for at least one instance with at most {MOST_ERRORS} errors"
            )));
        }
        CustomMutator::check_names(&self.custom)?;
        parameters
            .mutators
            .extend(self.custom.iter().map(|own| own.name.clone()));
        let recipes = RecipeFile::find(&self.recipes)?;
        with_engine(None, async |engine| {
            let request = Request {
                custom: &self.custom,
                ..Request::whole(recipes, out, parameters)
            };
            let summary = generate(request, engine, &Conditions::default()).await?;
            summary.problem.map_or(Ok(()), Err)
        })?;
        Dataset::open(out)
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Generator");
        fields
            .field("recipes", &self.recipes)
            .finish_non_exhaustive()
    }
}
