//! The two halves of a check, looked for in the folder that has the package.

use super::part::{FolderProbe, in_folder, package_folder};
use super::{CheckSearch, Facts, FoundCheck, Interrupted, Subject};

/// A use of the project, and its tests.
pub(crate) type Halves = (Option<FoundCheck>, Option<FoundCheck>);

/// The first runs at the checkout's root, and the second where the first leaves the shell.
pub(crate) async fn find_halves(
    search: &mut CheckSearch<'_>,
    facts_within: fn(&Facts, &str) -> Facts,
) -> Result<Halves, Interrupted> {
    let ecosystem = search.toolset.ecosystem;
    let Some(folder) = package_folder(ecosystem, search.steps, search.subject.facts) else {
        return Ok((
            ecosystem.find_usage(search).await?,
            ecosystem.find_tests(search).await?,
        ));
    };
    let facts = facts_within(search.subject.facts, &folder);
    let mut inside = CheckSearch {
        probe: &mut FolderProbe {
            probe: search.probe,
            folder: &folder,
        },
        subject: &Subject {
            name: facts
                .metadata
                .name
                .as_deref()
                .unwrap_or(search.subject.name),
            facts: &facts,
        },
        nested_in: Some((&folder, search.subject)),
        ..*search
    };
    let usage = ecosystem.find_usage(&mut inside).await?;
    let tests = ecosystem.find_tests(&mut inside).await?;
    let entering = |found: FoundCheck| FoundCheck {
        run: in_folder(&folder, &found.run),
        ..found
    };
    Ok(match (usage.map(entering), tests) {
        (None, tests @ Some(_)) => (None, tests.map(entering)),
        (usage, tests @ Some(_)) => (usage, tests),
        // The tests may lie beside the package's folder.
        (usage, None) => match ecosystem.find_tests(search).await? {
            None => (usage, None),
            tests => (
                usage.map(|found| FoundCheck {
                    run: format!("({})", found.run),
                    ..found
                }),
                tests,
            ),
        },
    })
}
