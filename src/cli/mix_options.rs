//! The flags that decide which instances a recipe yields. One that is left out stays as the dataset has it.

use std::collections::BTreeSet;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum, value_parser};

use crate::benchmark::{Level, Parameters, Preset};
use crate::fault::{ErrorType, Family};
use crate::generate::MOST_ERRORS;
use crate::{Error, Result, ecosystem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Injector {
    /// Deterministic edits; `breakme mutators` lists them
    Mutators,
    /// A model's proposals
    Llm,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Options that the dataset remembers")]
pub(super) struct MixOptions {
    /// The same seed gives the same instances [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The mix of faults and decoys [default: hard; with --mutators, only those, and no decoys]
    #[arg(long, value_enum, ignore_case = true)]
    preset: Option<Preset>,
    /// The most instances per recipe, shared among the levels; or a number for each level [default: 20]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = value_parser!(u32).range(1..))]
    instances: Vec<u32>,
    /// Faults per instance, or several levels such as 2,4,8; 0 gives clean controls only [default: 2]
    #[arg(long, value_name = "K", value_delimiter = ',', value_parser = value_parser!(u8).range(0..=MOST_ERRORS as i64))]
    errors: Vec<u8>,
    /// The least decoys in an instance, where they fit [default: 4 in the hard mix]
    #[arg(long, value_name = "N")]
    decoys: Option<u8>,
    /// Keep only faults of these types, such as E1,E7
    #[arg(long, value_name = "TYPES", value_delimiter = ',')]
    types: Vec<ErrorType>,
    /// Keep only faults of these families
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
    families: Vec<Family>,
    /// Also add a clean control, with decoys and no fault, for each world of a recipe
    #[arg(long)]
    controls: bool,
    /// The most instances that one fault may be in [default: 6]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    uses: Option<u32>,
    /// Keep only faults whose check fails for a reader who carries on past the failing command
    #[arg(long)]
    blocking: bool,
    /// The share of projects in the dev split; the others are in test [default: 25]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(0..=100))]
    dev_percent: Option<u8>,
    /// What proposes the faults; `mutators,llm` takes half from each [default: mutators]
    #[arg(long, value_enum, value_delimiter = ',')]
    injector: Vec<Injector>,
    /// How often the model is asked in one conversation, rejections going back to it [default: 3]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=20))]
    rounds: Option<u8>,
    /// Keep only faults whose type, clarity and realism the model approves
    #[arg(long)]
    llm_filter: bool,
    /// Use only these mutators; `breakme mutators` lists them
    #[arg(long, value_name = "NAMES", value_delimiter = ',', hide_possible_values = true,
          value_parser = PossibleValuesParser::new(ecosystem::catalogue().iter().map(|listed| listed.name)))]
    mutators: Vec<String>,
    /// Leave out faults that need the gate, so that every instance can be exported
    #[arg(long)]
    exportable: bool,
}

/// `given`, in order and each once; or else what there was.
fn chosen<T: Ord + Clone>(given: &[T], earlier: Vec<T>) -> Vec<T> {
    match given {
        [] => earlier,
        _ => Vec::from_iter(BTreeSet::from_iter(given.iter().cloned())),
    }
}

impl MixOptions {
    pub fn names_a_model(&self) -> bool {
        self.llm_filter || self.injector.contains(&Injector::Llm)
    }

    fn levels(&self, earlier: Vec<Level>) -> Result<Vec<Level>> {
        if self.errors.is_empty() && self.instances.is_empty() {
            return Ok(earlier);
        }
        let errors = match &self.errors[..] {
            [] => Vec::from_iter(earlier.iter().map(|level| level.errors)),
            given => Vec::from_iter(given.iter().copied().map(usize::from)),
        };
        let instances = match &self.instances[..] {
            [] => vec![
                earlier
                    .iter()
                    .filter(|level| level.errors > 0 || earlier.len() == 1)
                    .map(|level| level.instances)
                    .sum(),
            ],
            given => Vec::from_iter(given.iter().map(|most| *most as usize)),
        };
        if BTreeSet::from_iter(&errors).len() < errors.len()
            || ![1, errors.len()].contains(&instances.len())
        {
            return Err(Error::input(
                "name each level of --errors once, and give --instances one number, or one for each level",
            ));
        }
        let paired = errors.iter().zip(instances.iter().cycle());
        let mut levels =
            Vec::from_iter(paired.map(|(&errors, &instances)| Level { errors, instances }));
        levels.sort_by_key(|level| (level.errors == 0, level.errors));
        let faulty = errors.iter().filter(|errors| **errors > 0).count().max(1);
        for (at, level) in levels
            .iter_mut()
            .enumerate()
            .filter(|_| instances.len() == 1)
        {
            level.instances = level.instances / faulty + usize::from(at < level.instances % faulty);
        }
        let is_restated = self.instances.is_empty()
            && levels
                .iter()
                .map(|level| level.errors)
                .eq(earlier.iter().map(|level| level.errors));
        Ok(if is_restated { earlier } else { levels })
    }

    /// `earlier` with the preset, mutators and decoys that the flags ask for.
    fn mix(&self, earlier: Parameters) -> Parameters {
        let uses_mutators = self.injector.is_empty() || self.injector.contains(&Injector::Mutators);
        // Whoever names mutators asks for those alone.
        let named = self
            .preset
            .or((!self.mutators.is_empty()).then_some(Preset::Easy));
        let gains_mutators =
            self.injector.contains(&Injector::Mutators) && earlier.mutators.is_empty();
        let mut mix = match named.or(gains_mutators.then_some(earlier.preset)) {
            Some(preset) => {
                let Parameters {
                    preset,
                    mutators,
                    reserve,
                    decoys,
                    ..
                } = Parameters::of(preset);
                let decoys = if preset == earlier.preset {
                    earlier.decoys
                } else {
                    decoys
                };
                Parameters {
                    preset,
                    mutators,
                    reserve,
                    decoys,
                    ..earlier
                }
            }
            None => earlier,
        };
        if !self.mutators.is_empty() || !uses_mutators {
            let all = ecosystem::catalogue()
                .iter()
                .map(|listed| listed.name.to_owned());
            mix.mutators = all
                .filter(|name| uses_mutators && self.mutators.contains(name))
                .collect();
            mix.reserve.clear();
        }
        mix
    }

    /// `earlier`, changed by the flags that were given. `model` is the name of the one that is set up.
    pub fn applied_to(&self, earlier: &Parameters, model: Option<&String>) -> Result<Parameters> {
        let mut levels = self.levels(earlier.levels())?;
        let (Level { errors, instances }, mix) = (levels.remove(0), self.mix(earlier.clone()));
        let injects = match &self.injector[..] {
            [] => mix.injector.is_some(),
            given => given.contains(&Injector::Llm),
        };
        let reviews = self.llm_filter || mix.reviewer.is_some();
        Ok(Parameters {
            seed: self.seed.unwrap_or(mix.seed),
            instances,
            errors,
            further_levels: levels,
            decoys: self.decoys.map_or(mix.decoys, usize::from),
            types: chosen(&self.types, mix.types),
            families: chosen(&self.families, mix.families),
            exportable: self.exportable || mix.exportable,
            uses: self.uses.map_or(mix.uses, |uses| uses as usize),
            controls: self.controls || mix.controls,
            blocking: self.blocking || mix.blocking,
            dev_percent: self.dev_percent.unwrap_or(mix.dev_percent),
            injector: model.cloned().or(mix.injector).filter(|_| injects),
            rounds: self.rounds.map_or(mix.rounds, usize::from),
            reviewer: model.cloned().or(mix.reviewer).filter(|_| reviews),
            ..mix
        })
    }
}
