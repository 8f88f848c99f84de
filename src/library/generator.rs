//! `breakme generate`, with mutators, drifts and decoys of the caller's.

use std::fmt;
use std::path::{Path, PathBuf};

use super::{Dataset, with_engine};
use crate::benchmark::Parameters;
use crate::execute::Conditions;
use crate::generate::inject::{Custom, CustomDecoys, CustomDrifter, CustomMutator};
use crate::generate::{MOST_ERRORS, Request, generate};
use crate::project::recipe::RecipeFile;
use crate::{Command, Drift, Error, ErrorType, Files, Mutation, Preset, Result};

/// Makes a proven dataset from recipes, as `breakme generate` does. It needs Docker.
///
/// ```no_run
#[doc = include_str!("../../examples/custom_mutator.rs")]
/// ```
#[must_use]
pub struct Generator {
    recipes: Vec<PathBuf>,
    /// Its mutators and decoys are chosen at the end, so that the order of the calls does not matter.
    parameters: Parameters,
    preset: Option<Preset>,
    decoys: Option<usize>,
    has_builtin_mutators: bool,
    custom: Custom,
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
            preset: None,
            decoys: None,
            has_builtin_mutators: true,
            custom: Custom::default(),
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

    /// The mix of faults and decoys. The default is the hard one.
    pub fn preset(mut self, preset: Preset) -> Self {
        self.preset = Some(preset);
        self
    }

    /// The least decoys in an instance, where they fit. The hard mix has 4.
    pub fn decoys(mut self, least: usize) -> Self {
        self.decoys = Some(least);
        self
    }

    /// Leaves the built-in mutators and drifts out. There are then no decoys, unless another call asks for them.
    pub fn without_builtin_mutators(mut self) -> Self {
        self.has_builtin_mutators = false;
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
        self.custom.mutators.push(CustomMutator {
            name: name.into(),
            error_type,
            propose: Box::new(propose),
        });
        self
    }

    /// Adds a drift. `propose` is given each step with the project's other files, and should depend on nothing else.
    ///
    /// One of the recipe's two worlds gets the change, if the project works with it. The old step is
    /// then a fault there, and the new step is one in the other world. `error_type` is theirs.
    ///
    /// ```no_run
    #[doc = include_str!("../../examples/custom_drift.rs")]
    /// ```
    pub fn drift(
        mut self,
        name: impl Into<String>,
        error_type: ErrorType,
        propose: impl Fn(&Command, &Files) -> Option<Drift> + Send + Sync + 'static,
    ) -> Self {
        self.custom.drifters.push(CustomDrifter {
            name: name.into(),
            error_type,
            propose: Box::new(propose),
        });
        self
    }

    /// Adds a kind of decoy. `propose` is given each step, and returns another text for it that is
    /// right too. It is drawn like the built-in ones, and kept only if the set-up passes with it.
    pub fn decoy(
        mut self,
        name: impl Into<String>,
        propose: impl Fn(&Command) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.custom.decoys.push(CustomDecoys {
            name: name.into(),
            propose: Box::new(propose),
        });
        self
    }

    fn parameters(&self) -> Parameters {
        let is_hard = self.has_builtin_mutators || !self.custom.decoys.is_empty();
        let mut preset = Parameters::of(self.preset.unwrap_or(if is_hard {
            Preset::Hard
        } else {
            Preset::Easy
        }));
        if !self.has_builtin_mutators {
            (preset.mutators, preset.reserve) = (Vec::new(), Vec::new());
        }
        preset.mutators.extend(self.custom.names().cloned());
        let Parameters {
            seed,
            instances,
            errors,
            ..
        } = self.parameters;
        Parameters {
            seed,
            instances,
            errors,
            decoys: self.decoys.unwrap_or(preset.decoys),
            ..preset
        }
    }

    /// Writes the dataset to the folder `out`, with progress on standard error.
    ///
    /// # Errors
    ///
    /// If a recipe cannot be read or proven, no instance comes about, or the engine or the network
    /// fails. The other recipes' instances are written all the same.
    pub fn generate(&self, out: impl AsRef<Path>) -> Result<Dataset> {
        let (out, parameters) = (out.as_ref(), self.parameters());
        if self.recipes.is_empty() || parameters.instances == 0 || parameters.errors > MOST_ERRORS {
            return Err(Error::Input(format!(
                "give a recipe, and ask for at least one instance with at most {MOST_ERRORS} errors"
            )));
        }
        self.custom.check_names()?;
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
