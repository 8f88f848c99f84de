//! One document with its faults, as a line of `instances.jsonl`.

use super::mentions::{Position, mentions};
use super::{Clues, Combination, Hiding, RecipeAttributes};
use crate::fault::{Decoy, Fault, Passage, Place, Step, Variant, World};
use crate::project::recipe::{Origin, Project};
use crate::storage::digest;
use crate::text::document::{Splice, pages};
use crate::{Error, Result};
use std::collections::BTreeSet;

/// A fault with its lines in one faulty document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LocatedFault {
    /// The document that these lines are in; none for the first.
    pub file: Option<String>,
    /// Where the fix goes. An imported fault has no line.
    pub line: Option<usize>,
    /// The first line of each command that counts as locating it.
    pub lines: Vec<usize>,
    /// The line that the fix also removes.
    pub drop_line: Option<usize>,
    /// What else counts as locating it, in other documents.
    pub also: Vec<Position>,
    /// Lines outside the steps that have the same mistake.
    pub mentions: Vec<Position>,
    pub fault: Fault,
}

/// A step that differs from the published one, and is right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LocatedDecoy {
    /// None in the first document.
    pub file: Option<String>,
    pub line: usize,
    pub kind: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Instance {
    pub id: String,
    pub repo: String,
    /// None for the project as it is published.
    pub world: Option<String>,
    pub origin: Option<Origin>,
    /// The document's path in the project.
    pub document: String,
    /// The paths of the procedure's other documents.
    pub further_documents: Vec<String>,
    pub original_sha256: String,
    pub faulty_sha256: String,
    pub needs_gate: bool,
    pub attributes: RecipeAttributes,
    pub faults: Vec<LocatedFault>,
    pub decoys: Vec<LocatedDecoy>,
    /// The changes that are proven harmless. One on a faulty step is not among `decoys`.
    pub harmless: Vec<Decoy>,
    pub hides: Vec<Hiding>,
    pub clues: Option<Clues>,
    /// The faulty document's steps, so that scoring needs no document.
    pub steps: Vec<Step>,
    pub already_broken: Vec<Passage>,
    /// Commands beside the steps. No proof ran them, so blaming one is neither right nor wrong.
    pub other_commands: Vec<Passage>,
    /// Set on an instance of another benchmark, which has no original, proof or location.
    pub imported: Option<Imported>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Imported {
    /// Always false, as is the next; they are for whoever reads the line.
    pub proven: bool,
    pub located: bool,
    /// Its name where it came from.
    pub name: String,
    /// As stated there, right or wrong.
    pub level: String,
    pub repository: Option<String>,
    pub revision: Option<String>,
    /// For each fault, corrections of which some are wrong on purpose.
    pub candidates: Vec<Vec<String>>,
}

/// The document that an instance is made from.
pub(crate) struct Original<'a> {
    pub repo: &'a str,
    pub world: Option<&'a World>,
    pub origin: Origin,
    pub path: &'a str,
    pub text: &'a str,
    pub attributes: RecipeAttributes,
}

impl<'a> Original<'a> {
    pub fn of(project: &'a Project, attributes: RecipeAttributes) -> Self {
        let Project {
            name,
            recipe,
            procedure,
            ..
        } = project;
        Self {
            repo: name,
            world: project.world.as_deref(),
            origin: recipe.origin,
            path: &recipe.document,
            text: procedure.document().text(),
            attributes,
        }
    }
}

fn located_decoys(
    world: Option<&World>,
    whole: &Combination<'_>,
    variant: &Variant,
) -> Vec<LocatedDecoy> {
    let locate = |step: &Step| {
        let is_its_place = |index: usize| step.place == Place::Step(index);
        let mut drifts = world.iter().flat_map(|world| &world.drifts);
        let drifted = drifts
            .find(|drift| is_its_place(drift.step))
            .map(|drift| &drift.kind);
        let reworded = whole
            .decoys
            .iter()
            .find(|decoy| decoy.steps().any(is_its_place));
        let is_sound = whole
            .faults
            .iter()
            .all(|fault| !fault.touched().contains(&step.place));
        Some(LocatedDecoy {
            file: step.passage.file.clone(),
            line: step.passage.line,
            kind: drifted
                .or(reworded.map(|decoy| &decoy.kind))
                .filter(|_| is_sound)?
                .clone(),
        })
    };
    Vec::from_iter(variant.steps.iter().filter_map(locate))
}

impl Instance {
    /// `variant` is the original with `whole` in it. What only runs show is left empty.
    pub fn new(original: &Original<'_>, whole: &Combination<'_>, variant: Variant) -> Self {
        let faults = &whole.faults;
        let passage_at = |place: &Place| {
            variant
                .steps
                .iter()
                .find(|step| step.place == *place)
                .map(|step| &step.passage)
        };
        let locate = |fault: &&Fault| {
            let passages = || fault.places.iter().filter_map(passage_at);
            let file = passages().next().and_then(|first| first.file.clone());
            let (here, elsewhere): (Vec<&Passage>, Vec<&Passage>) =
                passages().partition(|passage| passage.file == file);
            let position = |passage: &Passage| Position {
                file: passage.file.as_deref().unwrap_or(original.path).to_owned(),
                line: passage.line,
            };
            let dropped = fault.drop.as_ref().and_then(passage_at);
            LocatedFault {
                file,
                line: here.first().map(|passage| passage.line),
                lines: here.iter().map(|passage| passage.line).collect(),
                drop_line: dropped.map(|passage| passage.line),
                also: elsewhere.into_iter().map(position).collect(),
                mentions: mentions(fault, whole, &variant, original.path),
                fault: (*fault).clone(),
            }
        };
        let mut located: Vec<LocatedFault> = faults.iter().map(locate).collect();
        located.sort_by_key(|fault| (fault.file.clone(), fault.line));
        let others = pages::split(original.text)
            .into_iter()
            .filter_map(|page| page.file);
        let mut instance = Self {
            id: String::new(),
            repo: original.repo.to_owned(),
            world: original.world.map(World::id),
            origin: Some(original.origin),
            document: original.path.to_owned(),
            further_documents: others.map(str::to_owned).collect(),
            original_sha256: digest::of_bytes(original.text),
            faulty_sha256: digest::of_bytes(&variant.text),
            needs_gate: faults.iter().any(|fault| fault.needs_gate),
            attributes: original.attributes.clone(),
            faults: located,
            decoys: located_decoys(original.world, whole, &variant),
            harmless: whole.decoys.iter().copied().cloned().collect(),
            hides: Vec::new(),
            clues: None,
            steps: variant.steps,
            already_broken: variant.already_broken,
            other_commands: Vec::new(),
            imported: None,
        };
        instance.id = instance.task_id();
        instance
    }

    /// The hash of what an agent is given: the project's world, its document and the edits to it. A new instance
    /// has it as its id, so that correcting a label or a proof changes none.
    pub fn task_id(&self) -> String {
        let task = (
            &self.repo,
            &self.document,
            &self.original_sha256,
            &self.faulty_sha256,
            BTreeSet::from_iter(self.splices()),
        );
        match &self.world {
            Some(world) => digest::short(&(task, world)),
            None => digest::short(&task),
        }
    }

    fn splices(&self) -> impl Iterator<Item = &Splice> {
        let of_faults = self
            .faults
            .iter()
            .flat_map(|located| &located.fault.splices);
        of_faults.chain(self.harmless.iter().flat_map(|decoy| &decoy.splices))
    }

    /// The hash of everything but the id.
    pub fn checksum(&self) -> String {
        digest::short(&Self {
            id: String::new(),
            ..self.clone()
        })
    }

    /// The name by which people know it.
    pub fn name(&self) -> &str {
        self.imported
            .as_ref()
            .map_or(&self.id, |imported| &imported.name)
    }

    pub fn bare_faults(&self) -> Vec<&Fault> {
        self.faults.iter().map(|located| &located.fault).collect()
    }

    /// All its faults and decoys.
    pub fn whole(&self) -> Combination<'_> {
        Combination::new(&self.bare_faults(), &Vec::from_iter(&self.harmless))
    }

    pub fn faulty_text(&self, original: &str) -> Option<String> {
        Splice::apply(&Vec::from_iter(self.splices().cloned()), original)
    }

    pub fn faulty_document(&self, project: &Project) -> Result<String> {
        self.faulty_text(project.procedure.document().text())
            .ok_or_else(|| self.misfit())
    }

    pub fn misfit(&self) -> Error {
        Error::Finding(format!("the edits of {} do not fit its document", self.id))
    }

    pub fn step_at(&self, file: Option<&str>, line: usize) -> Option<&Step> {
        let is_there =
            |step: &&Step| step.passage.file.as_deref() == file && step.passage.covers(line);
        self.steps.iter().find(is_there)
    }

    /// The document that `name` means, as its steps name it: its path, a longer path to it, or an
    /// end of its path that no other has.
    pub fn document_named(&self, name: Option<&str>) -> Option<Option<&str>> {
        // With one document the task asks for no file, so an agent may mean anything by it.
        let name = name.filter(|_| !self.further_documents.is_empty());
        let Some(name) = name.map(|name| name.trim().replace('\\', "/").to_lowercase()) else {
            return Some(None);
        };
        let others = self
            .further_documents
            .iter()
            .map(|path| Some(path.as_str()));
        let all = Vec::from_iter([None].into_iter().chain(others));
        let path =
            |file: &Option<&str>| format!("/{}", file.unwrap_or(&self.document).to_lowercase());
        let name = format!("/{}", name.trim_start_matches("./"));
        // Only a path from the root, or from the project's folder, has more in front.
        let leads_there = |file: &&Option<&str>| {
            name.strip_suffix(&path(file)).is_some_and(|front| {
                front.is_empty()
                    || front.starts_with("//")
                    || front[1..] == self.repo.to_lowercase()
            })
        };
        let ends = Vec::from_iter(all.iter().filter(|file| path(file).ends_with(&name)));
        let whole = all
            .iter()
            .filter(leads_there)
            .max_by_key(|file| path(file).len());
        whole
            .or(ends.first().copied().filter(|_| ends.len() == 1))
            .copied()
    }
}
