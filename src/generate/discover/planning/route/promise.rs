//! How likely a route is to work and to make a good recipe.

use std::collections::BTreeSet;

use crate::ecosystem::{self, Purpose, Subject, Toolset};
use crate::generate::discover::reading::item::Item;

impl Item {
    /// Whether the project comes with the file that its tool builds from, and no step has to make that.
    fn has_a_build_file(&self, subject: &Subject<'_>) -> bool {
        let needed = self.calls.iter().flat_map(|call| &call.intent.needs_files);
        let mut made = needed
            .filter(|file| file.made_by.is_some())
            .flat_map(|file| &file.paths);
        made.any(|path| subject.facts.has_file(path))
    }
}

/// How good a main command the one at `at` is, if it can be one, and the toolset of its route.
pub(super) fn weigh(
    items: &[Item],
    at: usize,
    subject: &Subject<'_>,
) -> Option<(i32, &'static Toolset)> {
    let anchor = &items[at];
    let toolset = anchor.toolset?;
    let configures = |item: &Item| {
        item.purpose == Purpose::Configure && item.command.block() == anchor.command.block()
    };
    let weight = match anchor.purpose {
        Purpose::Install | Purpose::Configure => 20,
        // Where projects are installed into environments, a build is a side matter.
        Purpose::Build
            if ecosystem::owner_of(subject.facts)
                .usual_toolset()
                .is_some_and(|usual| usual.uses_environments) =>
        {
            4
        }
        // After a configure step, that one is the anchor.
        Purpose::Build if !items[..at].iter().any(configures) => 16,
        Purpose::InstallBuilt if toolset.install_builds || anchor.has_a_build_file(subject) => 10,
        Purpose::Requirements => 8,
        Purpose::Test if toolset.tests_set_up => 4,
        Purpose::CreateEnvironment if anchor.calls.iter().any(|call| call.intent.installs_more) => {
            12
        }
        Purpose::Tools => {
            let installed = items[at..].iter().filter(|item| {
                item.calls
                    .first()
                    .is_some_and(|call| anchor.text().contains(&call.tool))
            });
            return installed
                .filter_map(|item| item.toolset)
                .find(|runner| runner.only_runs_tests)
                .map(|runner| (2, runner));
        }
        _ => return None,
    };
    Some((weight, toolset))
}

/// What `steps` add to or take from the weight of their `anchor`.
pub(super) fn promise_of(steps: &[Item], anchor: &Item, subject: &Subject<'_>) -> i32 {
    let is_unbuilt = anchor.purpose == Purpose::Configure
        && !steps
            .iter()
            .any(|step| step.has(Purpose::Build) || step.has(Purpose::InstallBuilt));
    let drawbacks = steps
        .iter()
        .flat_map(|step| &step.calls)
        .map(|call| call.intent.drawback);
    2 * steps.len().min(7) as i32 + 8 * i32::from(steps.iter().any(Item::brings_test_tools))
        - 3 * i32::from(anchor.is_inline)
        - 3 * i32::from(anchor.purposes.iter().any(|purpose| !purpose.is_setup()))
        - 4 * i32::from(anchor.is_called_optional && !anchor.brings_test_tools())
        - i32::from(!anchor.parts.iter().any(String::is_empty))
        - 6 * i32::from(!anchor.works_on_real_parts(subject))
        - 15 * i32::from(is_unbuilt)
        - BTreeSet::from_iter(drawbacks).iter().sum::<i32>()
}
