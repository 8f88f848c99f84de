//! What holds for every ecosystem. Each gives a [`Sample`], so that none can leave a part out unseen.

use std::collections::BTreeSet;

use async_trait::async_trait;

use super::interface::{
    CheckSearch, Ecosystem, Facts, Interrupted, ParsedStep, Probe, Purpose, Sample, Sign, Subject,
};
use super::{ALL, lookup};
use crate::fault::seeded;
use crate::text::document::{Document, Format};

fn each(test: impl Fn(&'static dyn Ecosystem, Sample)) {
    for ecosystem in ALL {
        println!("{}", ecosystem.name());
        test(*ecosystem, ecosystem.sample());
    }
}

/// For all but the system, which has no projects of its own.
fn each_language(test: impl Fn(&'static dyn Ecosystem, Sample, &Subject<'_>)) {
    each(|ecosystem, sample| {
        let facts = Facts::of(sample.files);
        if ecosystem.name() != "system" {
            test(
                ecosystem,
                sample,
                &Subject {
                    name: "kelp",
                    facts: &facts,
                },
            );
        }
    });
}

fn parsed(script: &str, subject: &Subject<'_>) -> Vec<ParsedStep> {
    let document = Document::parse(format!("```sh\n{script}\n```\n"), Format::Markdown).unwrap();
    let parse = |command| lookup::parse_step(command, subject, lookup::owner_of(subject.facts));
    Vec::from_iter(document.commands().into_iter().map(parse))
}

#[test]
fn its_packaging_files_are_read_and_make_the_project_its_own() {
    each_language(|ecosystem, sample, subject| {
        assert_eq!(lookup::owner_of(subject.facts).name(), ecosystem.name());
        let read = |(path, _): &&(&str, &str)| ecosystem.reads(path);
        let facts = Facts::of(&Vec::from_iter(sample.files.iter().filter(read).copied()));
        assert!(
            Subject {
                name: "other",
                facts: &facts
            }
            .is_cloned_from("https://example.org/sea/kelp.git")
        );
        let conventions = ecosystem.conventions();
        assert!(
            conventions
                .build_files
                .iter()
                .all(|file| ecosystem.reads(file))
        );
        assert!(!conventions.build_files.is_empty() && !conventions.project_markers.is_empty());
    });
}

#[test]
fn no_other_ecosystem_claims_its_commands() {
    each(|ecosystem, sample| {
        for (command, purpose) in sample.commands {
            let call = &lookup::calls(command)[0];
            assert_eq!(call.intent.purpose, *purpose, "{command}");
            let claims = ALL.iter().filter(|other| other.interpret(call).is_some());
            assert_eq!(
                Vec::from_iter(claims.map(|other| other.name())),
                [ecosystem.name()],
                "{command}"
            );
        }
    });
}

#[test]
fn the_gate_knows_each_package_that_it_installs_by_the_same_name() {
    each(|ecosystem, sample| {
        assert_eq!(sample.download.is_some(), ecosystem.client().is_some());
        if let Some((command, paths)) = sample.download {
            let at_gate = paths.iter().map(|path| lookup::package_at(path).unwrap());
            assert_eq!(
                BTreeSet::from_iter(at_gate),
                lookup::requested_packages(command)
            );
            assert!(!paths.is_empty());
        }
    });
}

#[test]
fn its_usual_install_is_a_set_up_in_an_image_that_exists() {
    each_language(|ecosystem, _, subject| {
        let steps = parsed(
            &ecosystem.usual_installs(subject.facts)[0].join("\n"),
            subject,
        );
        let toolset = ecosystem.usual_toolset().unwrap();
        assert!(
            steps
                .iter()
                .any(|step| step.purpose.is_setup() && step.uses(toolset))
        );
        assert_eq!(toolset.ecosystem.name(), ecosystem.name());
        let image = lookup::image_for(toolset, &Vec::from_iter(&steps), subject.facts);
        assert_eq!(ecosystem.image(&image).unwrap().name, image);
        assert_eq!(lookup::image_named(&image), ecosystem.image(&image));
    });
}

/// A shell in which every command succeeds, the listings name one program, and the tests pass.
struct Passing(&'static str);

#[async_trait]
impl Probe for Passing {
    async fn run(&mut self, command: &str, _: u32) -> Result<(i32, String), Interrupted> {
        Ok((
            0,
            if command.starts_with("git ls-files") {
                "kelp"
            } else {
                self.0
            }
            .to_owned(),
        ))
    }
}

#[test]
fn its_tests_are_found_counted_and_challenged() {
    each_language(|ecosystem, sample, subject| {
        let [passing, failing] = sample.test_output;
        assert_eq!(lookup::printed_sign(passing), Some(Sign::PassedSummary));
        assert_eq!(lookup::printed_sign(failing), Some(Sign::FailedSummary));
        let mut search = CheckSearch {
            nested_in: None,
            probe: &mut Passing(passing),
            passed_count: lookup::passed_count,
            subject,
            toolset: ecosystem.usual_toolset().unwrap(),
            steps: &[],
            documented: &[],
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap();
        assert!(matches!(
            runtime.block_on(ecosystem.find_usage(&mut search)),
            Ok(Some(_))
        ));
        let check = runtime
            .block_on(ecosystem.find_tests(&mut search))
            .ok()
            .flatten()
            .unwrap();
        assert_eq!(check.expect, Some(ecosystem.passed_count(passing).unwrap()));
        let call = &lookup::calls(&check.run)[0];
        assert_eq!(call.intent.purpose, Purpose::Test);
        assert!(ecosystem.challenge(call, &check.run).is_some());
    });
}

#[test]
fn what_its_check_uses_can_be_told_from_a_stand_in() {
    each_language(|ecosystem, _, subject| {
        let check = "./kelp --version";
        let project = super::CheckedProject {
            subject,
            check,
            calls: &lookup::calls(check),
            read: &|_| Some(String::new()),
        };
        assert_eq!(ecosystem.build_proofs(&project).len(), 1);
    });
}

#[test]
fn its_own_mutators_and_the_general_ones_break_its_commands() {
    each(|ecosystem, sample| {
        let facts = Facts::of(sample.files);
        let setup = lookup::setup(sample.commands.iter().map(|(command, _)| *command), &facts);
        let mut rng = seeded(0, "", "");
        let mut applies = |mutator: &super::interface::Mutator| {
            setup
                .sites
                .iter()
                .any(|site| (mutator.propose)(site, &setup, &mut rng).is_some())
        };
        assert!(ecosystem.mutators().iter().any(&mut applies));
        assert!(
            super::general::MUTATORS
                .iter()
                .filter(|mutator| applies(mutator))
                .count()
                >= 3
        );
    });
}

#[test]
fn no_two_mutators_or_ecosystems_share_a_name() {
    let names = Vec::from_iter(
        lookup::mutators()
            .iter()
            .map(|mutator| mutator.name)
            .chain(ALL.iter().map(|ecosystem| ecosystem.name())),
    );
    assert_eq!(BTreeSet::from_iter(&names).len(), names.len());
}
