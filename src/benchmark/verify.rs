//! Checks a dataset against its hashes and the rules for proofs, without running anything.

use std::collections::BTreeSet;
use std::path::Path;

use serde::de::IgnoredAny;

use super::contradictions::contradiction;
use super::{
    CARD, Dataset, FOLDERS, Finding, FindingKind, Hiding, INSTANCES, Implied, Instance, MANIFEST,
    Manifest, MustBreak, Original, Pool, Proofs, Shard, Verification, WorldName, are_unrelated,
    by_world, evidence, labels, pool_path, proofs_path, read_manifest, recipe_path,
};
use crate::execute::Run;
use crate::fault::{Fault, Procedure, Variant};
use crate::project::source::pack;
use crate::storage::{digest, store};
use crate::{Error, Result};

/// How many findings a refusal names. `verify` has them all.
const MOST_NAMED: usize = 10;

/// Also returns the dataset if it could be read.
pub(crate) fn verify(folder: &Path) -> Result<(Verification, Option<Dataset>)> {
    let (mut report, path) = (Verification::default(), folder.join(MANIFEST));
    let manifest = match read_manifest(folder) {
        Err(error) if path.is_file() && store::read_json::<IgnoredAny>(&path).is_err() => {
            report.corrupt(error);
            return Ok((report, None));
        }
        manifest => manifest?,
    };
    for part in FOLDERS.iter().filter(|part| folder.join(part).is_dir()) {
        for entry in pack::walk(&folder.join(part), |_, _| true) {
            let path = format!("{part}{}", entry?.path);
            if !manifest.files.contains_key(&path)
                && !path.contains("/.")
                && folder.join(&path).is_file()
            {
                report.corrupt(format_args!("{path}: not in the manifest"));
            }
        }
    }
    let is_converted = |(path, expected): &(&String, &String)| {
        let bytes = fs_err::read(folder.join(path)).unwrap_or_default();
        let with_lf = regex::bytes::regex!("\r\n").replace_all(&bytes, b"\n");
        with_lf.len() < bytes.len() && digest::of_bytes(with_lf) == **expected
    };
    if let Some((path, _)) = manifest.files.get_key_value(INSTANCES).filter(is_converted) {
        report.corrupt(format_args!(
            "{path}: its line endings were changed to CRLF, as git does with core.autocrlf. Commit a .gitattributes with `* -text` in the dataset's folder, and clone it again"
        ));
        return Ok((report, None));
    }
    // The card is for people, who may add to it.
    for (path, expected) in manifest.files.iter().filter(|(path, _)| *path != CARD) {
        match digest::of_file(&folder.join(path)) {
            Ok(found) if found == *expected => {}
            Ok(_) => report.corrupt(format_args!(
                "{path}: changed since the dataset was written"
            )),
            Err(_) => report.corrupt(format_args!("{path}: missing or unreadable")),
        }
    }
    let dataset = match Dataset::with_manifest(folder, manifest) {
        Ok(dataset) => dataset,
        Err(error) => {
            report.corrupt(error);
            return Ok((report, None));
        }
    };
    report.instances = dataset.instances.len();
    let unfinished = dataset.manifest.unfinished.iter();
    report.skipped.extend(
        unfinished
            .map(|repo| format!("{repo}: its generation was interrupted; run that command again")),
    );
    // A shard may have been dealt no project.
    let Manifest { shard, offered, .. } = &dataset.manifest;
    if report.instances == 0 && (*shard == Shard::WHOLE || !shard.of(offered.clone()).is_empty()) {
        report.findings.push(FindingKind::Empty.found(format_args!(
            "{INSTANCES}: it has no instance; generate the dataset again"
        )));
    }
    let mut seen = BTreeSet::new();
    for instance in &dataset.instances {
        let Instance { id, repo, .. } = instance;
        if !seen.insert(id) {
            report.corrupt(format_args!("instance {id} of {repo}: appears twice"));
        }
        if dataset.manifest.checksums.get(id) != Some(&instance.checksum()) {
            report.corrupt(format_args!("instance {id} of {repo}: a label or edit was changed: the record does not have its checksum"));
        }
    }
    if let Some(listed) = &dataset.manifest.instances {
        for id in BTreeSet::from_iter(listed).symmetric_difference(&seen) {
            let state = if listed.contains(*id) {
                "missing"
            } else {
                "not in the manifest"
            };
            report.corrupt(format_args!("instance {id}: {state}"));
        }
    }
    let mut needed = vec![INSTANCES.to_owned()];
    if dataset.manifest.imported_from.is_some() {
        report.findings.extend(labels::findings(&dataset.instances));
        report.skipped.push("the instances are imported, unproven and unlocated, so only their labels were compared".to_owned());
    } else {
        for (repo, instances) in dataset.by_repo() {
            if instances
                .iter()
                .any(|instance| instance.attributes.split != instances[0].attributes.split)
            {
                report.corrupt(format_args!("{repo}: the project is in two splits"));
            }
        }
        for (name, instances) in by_world(&dataset.instances) {
            needed.extend([recipe_path(name.repo), proofs_path(name)]);
            needed.extend(name.world.map(|_| pool_path(name.repo)));
            verify_world(&dataset, name, &instances, &mut report)
                .unwrap_or_else(|error| report.corrupt(error));
        }
    }
    for path in needed
        .iter()
        .filter(|path| !dataset.manifest.files.contains_key(*path))
    {
        let finding = FindingKind::Corruption.found(format_args!("{path}: not in the manifest"));
        if !report.findings.contains(&finding) {
            report.findings.push(finding);
        }
    }
    Ok((report, Some(dataset)))
}

/// The dataset, for every command that would pass damage on or score by it.
pub(crate) fn verify_or_refuse(folder: &Path) -> Result<Dataset> {
    let (report, dataset) = verify(folder)?;
    dataset
        .filter(|_| report.count(FindingKind::Corruption) == 0)
        .ok_or_else(|| {
            Error::Finding(format!(
                "{} fails verification, and is corrupt; restore it, or generate it again:\n  {}",
                folder.display(),
                Vec::from_iter(
                    report
                        .findings
                        .iter()
                        .filter(|finding| finding.kind == FindingKind::Corruption)
                        .take(MOST_NAMED)
                        .map(Finding::to_string)
                )
                .join("\n  ")
            ))
        })
}

fn verify_world(
    dataset: &Dataset,
    name: WorldName<'_>,
    instances: &[&Instance],
    report: &mut Verification,
) -> Result<()> {
    let (repo, proofs) = (name.repo, dataset.proofs(name)?);
    let (mut recipe, world) = (dataset.recipe_file(repo).read()?, dataset.world(name)?);
    if let Some(world) = &world {
        recipe = recipe.in_world(world);
    }
    if !proofs.recipe.holds() {
        report.corrupt(format_args!(
            "{name}: the runs on record do not prove the recipe"
        ));
    }
    let procedure = dataset
        .document(instances[0])?
        .map(|text| recipe.procedure(text))
        .transpose()?;
    if procedure.is_none() {
        report.skipped.push(format!("{name}: the document is not in the dataset, so its edits were not applied; --rerun restores it"));
    }
    let pool = dataset
        .unedited::<Pool>(&pool_path(repo))
        .unwrap_or_default();
    let own = pool
        .worlds
        .into_iter()
        .find(|own| own.id().as_deref() == name.world);
    let pooled = own.map(|own| own.faults).unwrap_or_default();
    for instance in instances {
        let mut flaws = proof_flaws(
            instance,
            &proofs,
            dataset.manifest.parameters_of(repo).must_break(),
        );
        flaws.extend(instance.faults.iter().filter_map(|located| {
            contradiction(
                located,
                instance,
                proofs.faults.get(&located.fault.id),
                &recipe,
                &pooled,
            )
        }));
        let faulty = procedure
            .as_ref()
            .and_then(|procedure| instance.faulty_text(procedure.document().text()));
        for fault in instance.bare_faults() {
            if let Some((shown, proof)) = fault.evidence.as_ref().zip(proofs.faults.get(&fault.id))
                && !evidence::is_on_record(shown, proof, &recipe.check, faulty.as_deref())
            {
                flaws.push(format!(
                    "the evidence of fault {}, {shown}, is not there",
                    fault.id
                ));
            }
        }
        if let Some(procedure) = &procedure {
            let original = Original {
                repo,
                world: world.as_ref(),
                origin: recipe.origin,
                path: &recipe.document,
                text: procedure.document().text(),
                attributes: instance.attributes.clone(),
            };
            flaws.extend(document_flaw(instance, &original, procedure).map(str::to_owned));
        }
        for flaw in flaws {
            report.corrupt(format_args!("instance {} of {repo}: {flaw}", instance.id));
        }
    }
    Ok(())
}

fn proof_flaws(instance: &Instance, proofs: &Proofs, must_break: MustBreak) -> Vec<String> {
    let mut flaws = Vec::new();
    if instance.attributes.needs_readme != proofs.usual_install.as_ref().map(|run| !run.passed()) {
        flaws.push("the run on record disagrees on whether the usual install passes".to_owned());
    }
    let faults = instance.bare_faults();
    for fault in &faults {
        let proof = proofs.faults.get(&Fault::id_of(
            &instance.repo,
            &instance.original_sha256,
            &fault.splices,
        ));
        if !proof.is_some_and(|proof| proof.holds_for(fault, must_break)) {
            flaws.push(format!("no runs on record prove fault {}", fault.id));
        }
    }
    let whole = instance.whole();
    if whole
        .mended()
        .is_some_and(|decoys| !proofs.decoys.get(&decoys.key()).is_some_and(Run::passed))
    {
        flaws.push("no run on record shows that its decoys are harmless".to_owned());
    }
    if instance.clues.is_some() && instance.hides != Hiding::among(&faults, proofs) {
        flaws.push("the runs on record disagree on which faults hide which".to_owned());
    }
    for together in whole.parts() {
        let key = together.key();
        let failure = proofs.combinations.get(&key).and_then(Run::failed_at);
        let is_shown = match proofs.implied.get(&key) {
            None => failure.is_some(),
            Some(Implied::Unrelated) => are_unrelated(&together.faults, faults.len()),
            Some(Implied::FailsFirst(id)) => {
                let alone = proofs
                    .faults
                    .get(id)
                    .and_then(|proof| proof.runs[0].failed_at());
                together.faults.iter().any(|fault| fault.id == *id)
                    && alone.is_some()
                    && alone == failure
            }
        };
        if !is_shown {
            flaws.push(format!("no run on record shows that {key} fail together"));
        }
    }
    for [first, second] in whole.pairs() {
        if !first.own_places().is_disjoint(&second.own_places()) {
            flaws.push(format!("{} and {} touch one command", first.id, second.id));
        }
    }
    flaws
}

/// Makes the instance again from the document and its faults.
pub(crate) fn document_flaw(
    instance: &Instance,
    original: &Original<'_>,
    procedure: &Procedure,
) -> Option<&'static str> {
    if digest::of_bytes(original.text) != instance.original_sha256 {
        return Some("it was made from another document");
    }
    let whole = instance.whole();
    let Some(variant) = Variant::with_decoys(procedure, &whole.faults, &whole.decoys) else {
        return Some("its edits do not fit the document");
    };
    let again = Instance {
        hides: instance.hides.clone(),
        clues: instance.clues.clone(),
        // Earlier datasets list none.
        other_commands: match instance.other_commands.is_empty() {
            true => Vec::new(),
            false => variant.other_commands(procedure),
        },
        ..Instance::new(original, &whole, variant)
    };
    (again.checksum() != instance.checksum())
        .then_some("its lines or steps are not what its edits give")
}
