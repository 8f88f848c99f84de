//! Puts the command that an earlier release or commit gave for a step in that step's place.

use std::collections::{BTreeMap, BTreeSet};

use regex::regex;

use super::{Candidate, FaultWriter};
use crate::benchmark::EarlierCommand;
use crate::ecosystem::{self, Call, Purpose};
use crate::fault::{ErrorType, Family, Files, Procedure, Rewording};
use crate::project::source::EarlierDocument;
use crate::text::document::{Document, Format};
use crate::text::shell;

const MOST_PER_STEP: usize = 3;

/// What a command is for, where another command for that would be the same step.
fn job(call: &Call) -> Option<Purpose> {
    match call.intent.purpose {
        // One that only names packages may have been for any other step.
        Purpose::Install | Purpose::Requirements => (call.intent.packages.is_empty()
            || call.intent.installs_more)
            .then_some(Purpose::Install),
        job @ (Purpose::CreateEnvironment
        | Purpose::Activate
        | Purpose::Configure
        | Purpose::Build
        | Purpose::Test) => Some(job),
        _ => None,
    }
}

/// Its first argument that is neither an option nor what may be an option's value.
fn verb(call: &Call) -> Option<&str> {
    let words = || call.arguments.iter().map(|word| word.value.as_str());
    let mut pairs = [""].into_iter().chain(words()).zip(words());
    let (_, verb) =
        pairs.find(|(before, word)| !before.starts_with('-') && !word.starts_with('-'))?;
    Some(verb)
}

/// In hundredths: how surely `earlier` was for the step that is now `text`. Below half it was not.
fn likeness(earlier: &str, text: &str) -> usize {
    let [old, new] = [earlier, text].map(|text| BTreeSet::from_iter(text.split_whitespace()));
    let shared = 100 * old.intersection(&new).count() / old.union(&new).count().max(1);
    match [earlier, text]
        .map(ecosystem::calls)
        .each_ref()
        .map(Vec::as_slice)
    {
        [[old], [new]] if job(old).is_some() && job(old) == job(new) => {
            50 + shared / 4 + 25 * usize::from(old.intent.purpose == new.intent.purpose)
        }
        [[old], [new]]
            if old.intent.action == new.intent.action
                && old.intent.purpose == new.intent.purpose =>
        {
            let is_elsewhere = matches!(old.intent.purpose, Purpose::Clone | Purpose::Enter);
            let has_its_verb = verb(old).is_none_or(|verb| new.has(&[verb]));
            if is_elsewhere || !has_its_verb {
                0
            } else {
                shared
            }
        }
        _ => 0,
    }
}

/// A pool is published, and a command may have been taken out of a document for what it gave away.
fn may_be_private(command: &str) -> bool {
    regex!(r"(?i)://|@|host|token|secret|passw|key|auth|credential|\b\w+=\S{12}|\w{24}")
        .is_match(command)
}

fn step_for(earlier: &str, procedure: &Procedure) -> Option<usize> {
    let typed = procedure
        .steps()
        .iter()
        .enumerate()
        .filter(|(at, _)| !procedure.is_worded(*at));
    let scored = typed.map(|(at, step)| (likeness(earlier, step.text()), at));
    scored
        .filter(|(likeness, _)| *likeness >= 50)
        .max()
        .map(|(_, at)| at)
}

/// Those that were for one of its steps, and that its documents no longer have. The newest come first.
pub(crate) fn earlier_commands(
    documents: &[EarlierDocument],
    procedure: &Procedure,
) -> Vec<EarlierCommand> {
    let unquoted = |text: &str| text.replace(['"', '\''], "");
    let today = procedure
        .document()
        .commands()
        .into_iter()
        .chain(procedure.steps().to_vec());
    let mut seen = BTreeSet::from_iter(today.map(|command| unquoted(command.text())));
    let (mut found, mut counts) = (Vec::new(), BTreeMap::<usize, usize>::new());
    for EarlierDocument {
        version,
        path,
        text,
    } in documents
    {
        let commands =
            Document::parse(text, Format::of(path, text)).map(|document| document.commands());
        for command in commands.unwrap_or_default() {
            let text = command.text();
            let is_new = shell::placeholders(text).next().is_none()
                && !may_be_private(text)
                && seen.insert(unquoted(text));
            let Some(step) = is_new.then(|| step_for(text, procedure)).flatten() else {
                continue;
            };
            let count = counts.entry(step).or_default();
            *count += 1;
            found.extend((*count <= MOST_PER_STEP).then(|| EarlierCommand {
                version: version.clone(),
                text: text.to_owned(),
            }));
        }
    }
    found
}

/// Each in place of its step. One that asks for a package which the project no longer knows is left
/// out, since anybody may hold that name today. So is one for a `drifted` step: it would be wrong in two
/// ways, and an agent that reported both would be charged with a false claim. That holds too for an install from a
/// file that is gone, beside another install: it reads as a step too many, and as packages that the other one lacks.
pub(crate) fn faults(
    earlier: &[EarlierCommand],
    writer: &FaultWriter<'_>,
    files: &Files,
    drifted: &[usize],
) -> Vec<Candidate> {
    let write = |EarlierCommand { version, text }: &EarlierCommand| {
        let step = step_for(text, writer.procedure).filter(|step| !drifted.contains(step))?;
        let installs = ecosystem::calls(text)
            .iter()
            .any(|call| job(call) == Some(Purpose::Install));
        let lacks_a_name =
            !ecosystem::steps_with_missing_names(&[text], writer.setup.facts, files).is_empty();
        let error_type = match (installs, lacks_a_name && !text.contains('[')) {
            (_, true) => ErrorType::E4,
            (true, _) => ErrorType::E1,
            _ => ErrorType::E2,
        };
        let mut others = writer.setup.sites.iter().filter(|site| site.step != step);
        if installs
            && error_type == ErrorType::E4
            && others.any(|site| job(&site.call) == Some(Purpose::Install))
        {
            return None;
        }
        let today = writer.procedure.steps()[step].text();
        let description =
            format!("`{text}` is what {version} said; the project now needs `{today}`.");
        let rewording = Rewording::new(writer.replacing(step, text), description);
        let candidate = writer.reword(
            ecosystem::EARLIER_COMMAND,
            error_type,
            Family::History,
            rewording,
        );
        candidate
            .ok()
            .filter(|candidate| !candidate.fault.needs_gate)
    };
    Vec::from_iter(earlier.iter().filter_map(write))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::inject::fault_writer::with_writer;

    #[test]
    fn an_old_command_goes_to_the_step_that_does_its_job() {
        let old = "```sh\ncd kelp-1\npip install kelp\npip install -r dev.txt\nflask init-db\npip install -e '.[a]'\nflask --app kelp routes\npip install idna\npip install -i https://me:hunter2@localhost -e .\n```";
        let documents = [EarlierDocument {
            version: "release 1".into(),
            path: "README.md".into(),
            text: old.into(),
        }];
        let found = with_writer(
            "```sh\ncd kelp\npip install -e .[a]\nflask --app kelp init-db\n```\n",
            |writer| {
                let earlier = earlier_commands(&documents, writer.procedure);
                assert!(earlier.iter().all(|one| !one.text.contains("hunter2")));
                assert_eq!(faults(&earlier, writer, &Files::default(), &[1]).len(), 1);
                let faults = faults(&earlier, writer, &Files::default(), &[]).into_iter();
                Vec::from_iter(faults.map(|one| {
                    (
                        one.fault.places[0].step(),
                        one.fault.edits[0].new_text().unwrap().to_owned(),
                    )
                }))
            },
        );
        assert_eq!(
            found,
            [
                (1, "pip install -r dev.txt".to_owned()),
                (2, "flask init-db".to_owned())
            ]
        );
    }

    #[test]
    fn an_install_from_a_lost_file_is_left_out_beside_another_install() {
        let earlier = [EarlierCommand {
            version: "release 1".into(),
            text: "pip install -r lost.txt".into(),
        }];
        let count = |first: &str| {
            with_writer(
                &format!("```sh\n{first}\npip install -e .[a]\n```\n"),
                |writer| faults(&earlier, writer, &Files::default(), &[]).len(),
            )
        };
        assert_eq!(
            (count("pip install idna"), count("pip install -e .")),
            (1, 0)
        );
    }
}
