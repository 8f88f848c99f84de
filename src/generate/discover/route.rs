//! The paths through a document that could set this checkout up. No I/O.

use std::collections::BTreeSet;

use super::item::Item;
use crate::ecosystem::{self, Call, Purpose, Subject, Toolset};
use crate::limits;

/// How far above the main command, in lines, a clone or an environment still belongs to it.
const REACH: usize = 80;

#[derive(Clone, Debug)]
pub(super) struct Route {
    pub steps: Vec<Item>,
    /// The line of the command that the route is built around.
    pub anchor: usize,
    pub toolset: &'static Toolset,
    /// Higher is likelier to work and to make a good recipe. Below zero it cannot work.
    pub promise: i32,
}

impl Item {
    /// Whether it names a file or build system that the project lacks.
    fn lacks_its_files(&self, subject: &Subject<'_>, earlier: &[&Item]) -> bool {
        let facts = subject.facts;
        let moved = earlier.iter().any(|item| {
            item.calls.iter().any(|call| {
                call.tool == "cd"
                    && facts.has_folder(call.verb())
                    && !subject.is_packaged_as(call.verb())
            })
        });
        let is_made =
            |purpose: Purpose| earlier.iter().any(|item| item.has(purpose)) || self.has(purpose);
        let lacks = |call: &Call| {
            let mut needed = call.intent.needs_files.iter();
            needed.any(|file| {
                !file.paths.iter().any(|path| facts.has_file(path))
                    && !file.made_by.is_some_and(is_made)
            })
        };
        !moved && self.calls.iter().any(lacks)
    }

    /// Whether the project comes with the file that its tool builds from, and no step has to make that.
    fn has_a_build_file(&self, subject: &Subject<'_>) -> bool {
        let needed = self.calls.iter().flat_map(|call| &call.intent.needs_files);
        let mut made = needed
            .filter(|file| file.made_by.is_some())
            .flat_map(|file| &file.paths);
        made.any(|path| subject.facts.has_file(path))
    }

    fn brings_test_tools(&self) -> bool {
        let names_them = ["test", "dev", "--all-"]
            .iter()
            .any(|sign| self.text().contains(sign));
        !matches!(self.purpose, Purpose::Clone | Purpose::Enter)
            && (names_them || self.calls.iter().any(|call| call.intent.brings_test_tools))
    }
}

fn fits(item: &Item, toolset: &Toolset) -> bool {
    item.purpose.is_setup()
        && item
            .toolset
            .is_none_or(|own| own == toolset || (toolset.admits)(own, item.purpose))
}

/// Whether taking `item` as well would do something twice, as alternatives do.
fn repeats(item: &Item, taken: &[&Item]) -> bool {
    let once = [
        Purpose::Clone,
        Purpose::CreateEnvironment,
        Purpose::Activate,
        Purpose::Configure,
        Purpose::Install,
        Purpose::Build,
        Purpose::InstallBuilt,
    ];
    taken.iter().any(|other| {
        other.command.text() == item.command.text()
            || once
                .iter()
                .any(|purpose| item.has(*purpose) && other.has(*purpose))
    })
}

/// Whether `item` leads into the checkout rather than into one of its folders.
pub(super) fn enters_checkout(item: &Item, subject: &Subject<'_>, cloned: Option<&str>) -> bool {
    item.calls
        .iter()
        .filter(|call| call.tool == "cd")
        .any(|call| {
            let folder = call.verb().trim_end_matches('/');
            let is_version = |rest: &str| {
                rest.starts_with(|c: char| c.is_ascii_digit() || "<$".contains(c))
                    || rest.to_lowercase().starts_with("x.")
            };
            let unversioned = folder
                .rsplit_once('-')
                .filter(|(_, rest)| is_version(rest))
                .map_or(folder, |(name, _)| name);
            let is_subproject = ecosystem::conventions()
                .flat_map(|names| names.project_markers)
                .any(|file| subject.facts.has_file(&format!("{folder}/{file}")));
            Some(folder) == cloned
                || is_stand_in(folder)
                || !is_subproject && subject.is_packaged_as(unversioned)
        })
}

/// Whether a folder's name is for the reader to fill in.
pub(super) fn is_stand_in(folder: &str) -> bool {
    let lower = folder.to_lowercase();
    folder.starts_with(['<', '[', '{', '~', '$'])
        || ["path/to", "path_to", "path-to", "your"]
            .iter()
            .any(|sign| lower.contains(sign))
}

fn leading_up<'a>(
    items: &'a [Item],
    at: usize,
    toolset: &Toolset,
    subject: &Subject<'_>,
) -> Vec<&'a Item> {
    let anchor = &items[at];
    let near = || {
        items[..at]
            .iter()
            .rev()
            .take_while(|item| item.command.line() + REACH >= anchor.command.line())
    };
    let cloned = near()
        .filter(|item| item.has(Purpose::Clone))
        .flat_map(|item| &item.calls)
        .find_map(|call| Some(call.intent.clone_target()?.1));
    let mut taken = vec![anchor];
    let mut past_alternative = false;
    for item in near() {
        let in_block = item.command.block() == anchor.command.block();
        let in_section = item.section == anchor.section;
        past_alternative |= !in_block && taken.iter().any(|later| later.is_alternative)
            || item.purpose == Purpose::Published
            || item.purpose >= anchor.purpose
                && item.purpose.is_setup()
                && item.purpose > Purpose::Clone;
        let wanted = match item.purpose {
            Purpose::Enter if enters_checkout(item, subject, cloned) => !taken
                .iter()
                .any(|other| enters_checkout(other, subject, cloned) || other.has(Purpose::Clone)),
            Purpose::Clone => true,
            Purpose::SystemPackages => in_section || item.is_prerequisite,
            // It belongs to an earlier environment than the one that was taken.
            Purpose::Activate
                if taken
                    .iter()
                    .any(|other| other.has(Purpose::CreateEnvironment)) =>
            {
                false
            }
            Purpose::CreateEnvironment | Purpose::Activate => {
                toolset.uses_environments
                    && (in_section || item.toolset.is_none_or(|own| !own.has_own_environments))
            }
            Purpose::Requirements if item.is_prerequisite && !item.is_optional => true,
            Purpose::Enter | Purpose::Prepare | Purpose::Tools | Purpose::Requirements => {
                in_block || in_section && !past_alternative && !item.is_inline && !item.is_optional
            }
            _ => false,
        };
        if wanted
            && taken.len() < limits::STEPS / 2
            && fits(item, toolset)
            && !repeats(item, &taken)
        {
            taken.push(item);
        }
    }
    taken.reverse();
    taken
}

/// How good a main command the one at `at` is, if it can be one, and the toolset of its route.
fn weigh(items: &[Item], at: usize, subject: &Subject<'_>) -> Option<(i32, &'static Toolset)> {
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

/// Adds the commands after the one at `at` that still belong to its `steps`.
fn follow_up<'a>(steps: &mut Vec<&'a Item>, items: &'a [Item], at: usize, toolset: &Toolset) {
    let anchor = &items[at];
    let mut block = anchor.command.block();
    for item in items[at + 1..]
        .iter()
        .take_while(|item| item.section == anchor.section)
    {
        let starts_anew = matches!(item.purpose, Purpose::Clone | Purpose::Configure)
            && steps.iter().any(|step| step.purpose == Purpose::Build);
        if starts_anew || steps.len() + 1 >= limits::STEPS {
            break;
        }
        let in_block = item.command.block() == block;
        let wanted = match item.purpose {
            Purpose::Enter | Purpose::Prepare => {
                in_block || !item.is_inline && !item.has(Purpose::Enter) && toolset.is_piecemeal
            }
            Purpose::Tools => in_block || item.brings_test_tools(),
            Purpose::Activate => steps
                .iter()
                .any(|step| step.has(Purpose::CreateEnvironment) || step.has(Purpose::Install)),
            Purpose::Requirements | Purpose::Build | Purpose::InstallBuilt => true,
            _ => false,
        };
        if wanted && fits(item, toolset) && !repeats(item, steps) {
            block = item.command.block();
            steps.push(item);
        }
    }
    // What the tests need is often installed under a heading of their own.
    if toolset.is_piecemeal && !steps.iter().any(|step| step.brings_test_tools()) {
        let last = steps.last().map_or(0, |step| step.command.line());
        let is_test_install = |item: &&Item| {
            matches!(item.purpose, Purpose::Tools | Purpose::Requirements)
                && item.uses(toolset)
                && item.brings_test_tools()
        };
        steps.extend(
            items
                .iter()
                .filter(|item| item.command.line() > last)
                .find(is_test_install),
        );
    }
}

/// The index of a step that makes an environment which no other step uses.
fn unused_environment(steps: &[&Item]) -> Option<usize> {
    let is_used = |folder: &str| {
        let mut others = steps
            .iter()
            .filter(|step| step.purpose != Purpose::CreateEnvironment);
        others.any(|step| {
            step.has(Purpose::Activate)
                || step.text().contains(folder)
                || step.calls.iter().any(|call| call.intent.finds_environment)
        })
    };
    steps.iter().position(|step| matches!(&step.calls[..], [only] if only.intent.created_environment().is_some_and(|folder| !is_used(folder))))
}

/// What `steps` add to or take from the weight of their `anchor`.
fn promise_of(steps: &[Item], anchor: &Item) -> i32 {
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
        - 15 * i32::from(is_unbuilt)
        - BTreeSet::from_iter(drawbacks).iter().sum::<i32>()
}

fn route(items: &[Item], at: usize, subject: &Subject<'_>) -> Option<Route> {
    let (anchor, (weight, toolset)) = (&items[at], weigh(items, at, subject)?);
    let mut steps = leading_up(items, at, toolset, subject);
    follow_up(&mut steps, items, at, toolset);
    if let Some(unused) = unused_environment(&steps) {
        steps.remove(unused);
    }
    let position = steps
        .iter()
        .position(|step| step.command.line() == anchor.command.line())
        .unwrap_or(0);
    let is_hopeless = anchor.lacks_its_files(subject, &steps[..position]);
    let kept = (0..steps.len()).filter(|at| {
        *at == position || is_hopeless || !steps[*at].lacks_its_files(subject, &steps[..*at])
    });
    let kept = Vec::from_iter(kept.map(|at| steps[at].clone()));
    Some(Route {
        promise: if is_hopeless {
            -1
        } else {
            (weight + promise_of(&kept, anchor)).max(0)
        },
        steps: kept,
        anchor: anchor.command.line(),
        toolset,
    })
}

/// Every route, the most promising first.
pub(super) fn routes(items: &[Item], subject: &Subject<'_>) -> Vec<Route> {
    // A bound on the work for documents with thousands of commands.
    let mut routes: Vec<Route> = (0..items.len())
        .filter_map(|at| route(items, at, subject))
        .take(100)
        .collect();
    routes.sort_by_key(|route| -route.promise);
    routes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ecosystem::Facts;
    use crate::text::document::{Document, Format};

    fn best(files: &[&str], text: &str) -> Vec<String> {
        let facts = Facts::of(
            &files
                .iter()
                .map(|file| (*file, "[project]\nname = 'kelp'"))
                .collect::<Vec<_>>(),
        );
        let subject = Subject {
            name: "kelp",
            facts: &facts,
        };
        let items =
            super::super::classify(&Document::parse(text, Format::Markdown).unwrap(), &subject);
        let route = routes(&items, &subject).into_iter().next();
        route
            .iter()
            .flat_map(|route| &route.steps)
            .map(|step| step.command.text().to_owned())
            .collect()
    }

    #[test]
    fn the_checkout_with_its_test_tools_wins_over_the_alternatives() {
        let text = "# Kelp\n## Install\n    pip install kelp\nor\n\n    conda install kelp\n## From source\n    git clone https://example.org/a/python-kelp.git\n    \
            cd python-kelp\n    python -m venv env\n    . env/bin/activate\n    pip install .\n## Tests\n    pip install -e '.[test]'\n    pytest\n    mkdocs serve\n\
            ## Releasing\n    pip install -e '.[dev]' twine\n";
        let expected = [
            "git clone https://example.org/a/python-kelp.git",
            "cd python-kelp",
            "python -m venv env",
            ". env/bin/activate",
            "pip install -e '.[test]'",
        ];
        assert_eq!(best(&["pyproject.toml"], text), expected);
    }

    #[test]
    fn other_systems_projects_and_absent_build_files_are_passed_over() {
        let text = "# Kelp\n## Build\n    git clone https://example.org/b/ports.git\n    cd ports\n    make\n\nWith meson:\n\n    meson build\n    ninja -C build\n\n\
            Or:\n\n    mkdir build && cd build\n    cmake ..\n    make\n    make test\n    sudo make install\n## macOS\n    brew install cmake\n    cmake -B b\n    cmake --build b\n";
        assert_eq!(
            best(&["CMakeLists.txt"], text),
            [
                "mkdir build && cd build",
                "cmake ..",
                "make",
                "sudo make install"
            ]
        );
    }

    #[test]
    fn options_are_left_out_and_the_tests_needs_are_fetched_from_their_section() {
        let text = "# Kelp\n## Install\n    tar xf kelp-1.0.tar.gz\n    cd kelp-1.0\n\nOptional:\n\n    pip install torch\n\nThen:\n\n    pip install .\n\
            ## Tests\n    pip install -r requirements-dev.txt\n    pytest\n";
        assert_eq!(
            best(&["pyproject.toml", "requirements-dev.txt"], text),
            [
                "cd kelp-1.0",
                "pip install .",
                "pip install -r requirements-dev.txt"
            ]
        );
    }

    #[test]
    fn installing_the_published_package_is_no_route() {
        assert_eq!(
            best(
                &["pyproject.toml"],
                "    pip install -U 'Kelp[fast]'\n    kelp --help\n"
            ),
            [""; 0]
        );
    }
}
