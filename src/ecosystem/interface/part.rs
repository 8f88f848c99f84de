//! A package that lies in a folder of its checkout, such as `backend/`.

use async_trait::async_trait;

use super::{Ecosystem, Facts, Interrupted, ParsedStep, Probe, Subject, Walk};
use crate::text::shell::quote;

/// The folder with the package that `steps` set up, unless that is at the checkout's root.
pub(crate) fn package_folder(
    ecosystem: &dyn Ecosystem,
    steps: &[&ParsedStep],
    facts: &Facts,
) -> Option<String> {
    let subject = Subject { name: "", facts };
    let (mut walk, mut folders) = (Walk::new(&subject), Vec::new());
    for step in steps {
        let parts = walk.take(step);
        if step
            .toolset
            .is_none_or(|toolset| toolset.ecosystem.name() != ecosystem.name())
        {
            continue;
        } else if step.purpose.works_on_project() {
            folders.extend(parts);
            continue;
        }
        let files = step.calls.iter().flat_map(|call| &call.intent.needs_files);
        for path in files
            .flat_map(|file| &file.paths)
            .map(|path| walk.resolve(path))
        {
            folders.push(
                path.rsplit_once('/')
                    .map_or("", |(folder, _)| folder)
                    .to_owned(),
            );
        }
    }
    // A path may begin with whatever name the document gives the checkout.
    let existing = |path: &String| {
        let starts = [0]
            .into_iter()
            .chain(path.match_indices('/').map(|(at, _)| at + 1));
        let mut endings = starts.map(|at| &path[at..]);
        endings
            .find(|folder| facts.has_packaging_in(folder))
            .map(str::to_owned)
    };
    let found = Vec::from_iter(folders.iter().map(existing));
    if found.contains(&None) && ecosystem.owns(facts).is_some() {
        return None;
    }
    found
        .into_iter()
        .flatten()
        .rfind(|folder| ecosystem.owns(&facts.within(folder)).is_some())
}

/// `command` as it has to be run from the checkout's root.
pub(crate) fn in_folder(folder: &str, command: &str) -> String {
    match folder {
        "" => command.to_owned(),
        _ => format!("cd {} && {command}", quote(folder)),
    }
}

/// Runs every command in `folder`.
pub(crate) struct FolderProbe<'a> {
    pub probe: &'a mut dyn Probe,
    pub folder: &'a str,
}

#[async_trait]
impl Probe for FolderProbe<'_> {
    async fn run(&mut self, command: &str, seconds: u32) -> Result<(i32, String), Interrupted> {
        self.probe
            .run(&in_folder(self.folder, command), seconds)
            .await
    }
}
