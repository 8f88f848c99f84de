//! The paths through a document that could set this checkout up. No I/O.

use super::role::{Family, Item, Role};
use crate::ecosystem::{InstallArgument, Subject};
use crate::limits;

/// How far above the main command, in lines, a clone or an environment still belongs to it.
const REACH: usize = 80;

#[derive(Clone, Debug)]
pub(super) struct Route {
    pub steps: Vec<Item>,
    /// The line of the command that the route is built around.
    pub anchor: usize,
    pub family: Family,
    /// Higher is likelier to work and to make a good recipe. Below zero it cannot work.
    pub promise: i32,
}

impl Item {
    pub(super) fn has(&self, role: Role) -> bool {
        self.roles.contains(&role)
    }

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
        let generated = |role: Role| earlier.iter().any(|item| item.has(role)) || self.has(role);
        let lacks = |call: &crate::ecosystem::Call| match call.tool.as_str() {
            "make" => facts.makefile().is_empty() && !generated(Role::Configure),
            "configure" => !facts.has_file("configure") && !generated(Role::Prepare),
            "cmake" => !facts.has_file("CMakeLists.txt"),
            "meson" => !facts.has_file("meson.build"),
            "python" => call.verb() == "setup.py" && !facts.has_file("setup.py"),
            _ => call.install_arguments().iter().any(|(word, argument)| {
                *argument == InstallArgument::RequirementsFile && !facts.has_file(&word.value)
            }),
        };
        !moved && self.calls.iter().any(lacks)
    }

    fn brings_test_tools(&self) -> bool {
        let text = self.command.text();
        self.role != Role::Clone
            && self.role != Role::Enter
            && ["test", "dev", "--all-", "poetry install"]
                .iter()
                .any(|sign| text.contains(sign))
    }
}

fn fits(item: &Item, family: Family) -> bool {
    let is_python_tool =
        matches!(item.role, Role::Tools | Role::Requirements) && item.family == Some(Family::Pip);
    item.role.is_setup()
        && match item.family {
            None => true,
            // Conda sets up an environment for pip to work in, and pip installs the other tools.
            Some(Family::Conda) => matches!(family, Family::Conda | Family::Pip),
            Some(own) => {
                own == family || is_python_tool && !matches!(family, Family::Cargo | Family::Native)
            }
        }
}

/// Whether taking `item` as well would do something twice, as alternatives do.
fn repeats(item: &Item, taken: &[&Item]) -> bool {
    let once = [
        Role::Clone,
        Role::CreateEnvironment,
        Role::Activate,
        Role::Configure,
        Role::Install,
        Role::Build,
        Role::InstallBuilt,
    ];
    taken.iter().any(|other| {
        other.command.text() == item.command.text()
            || once.iter().any(|role| item.has(*role) && other.has(*role))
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
            let is_subproject = ["setup.py", "pyproject.toml", "Cargo.toml", "CMakeLists.txt"]
                .iter()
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
    family: Family,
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
        .filter(|item| item.has(Role::Clone))
        .flat_map(|item| &item.calls)
        .find_map(|call| Some(call.clone_target()?.1));
    let mut taken = vec![anchor];
    let mut past_alternative = false;
    for item in near() {
        let in_block = item.command.block() == anchor.command.block();
        let in_section = item.section == anchor.section;
        past_alternative |= !in_block && taken.iter().any(|later| later.is_alternative)
            || item.role == Role::Published
            || item.role >= anchor.role && item.role.is_setup() && item.role > Role::Clone;
        let wanted = match item.role {
            Role::Enter if enters_checkout(item, subject, cloned) => !taken
                .iter()
                .any(|other| enters_checkout(other, subject, cloned) || other.has(Role::Clone)),
            Role::Clone => true,
            Role::SystemPackages => in_section || item.is_prerequisite,
            // It belongs to an earlier environment than the one that was taken.
            Role::Activate if taken.iter().any(|other| other.has(Role::CreateEnvironment)) => false,
            Role::CreateEnvironment | Role::Activate => {
                !matches!(family, Family::Cargo | Family::Native)
                    && (in_section || item.family != Some(Family::Conda))
            }
            Role::Requirements if item.is_prerequisite && !item.is_optional => true,
            Role::Enter | Role::Prepare | Role::Tools | Role::Requirements => {
                in_block || in_section && !past_alternative && !item.is_inline && !item.is_optional
            }
            _ => false,
        };
        if wanted && taken.len() < limits::STEPS / 2 && fits(item, family) && !repeats(item, &taken)
        {
            taken.push(item);
        }
    }
    taken.reverse();
    taken
}

fn route(items: &[Item], at: usize, subject: &Subject<'_>) -> Option<Route> {
    let anchor = &items[at];
    let mut family = anchor.family?;
    let in_section = |item: &&Item| item.section == anchor.section;
    let weight = match anchor.role {
        Role::Install | Role::Configure => 20,
        Role::Build if subject.is_python() => 4,
        // After a configure step, that one is the anchor.
        Role::Build
            if !items[..at].iter().any(|item| {
                item.role == Role::Configure && item.command.block() == anchor.command.block()
            }) =>
        {
            16
        }
        Role::InstallBuilt if family == Family::Cargo || !subject.facts.makefile().is_empty() => 10,
        Role::Requirements => 8,
        // These install or build what they need themselves.
        Role::Test if matches!(family, Family::Cargo | Family::Uv) => 4,
        Role::CreateEnvironment if anchor.calls.iter().any(|call| call.is("conda", "env")) => 12,
        Role::Tools
            if items[at..].iter().any(|item| {
                item.family == Some(Family::Tox)
                    && anchor.command.text().contains(&item.calls[0].tool)
            }) =>
        {
            family = Family::Tox;
            2
        }
        _ => return None,
    };
    let mut steps = leading_up(items, at, family, subject);
    let mut block = anchor.command.block();
    for item in items[at + 1..].iter().take_while(in_section) {
        if steps.len() + 1 >= limits::STEPS {
            break;
        }
        let in_block = item.command.block() == block;
        if matches!(item.role, Role::Clone | Role::Configure)
            && steps.iter().any(|step| step.role == Role::Build)
        {
            break;
        }
        let wanted = match item.role {
            Role::Enter | Role::Prepare => {
                in_block || !item.is_inline && !item.has(Role::Enter) && family == Family::Pip
            }
            Role::Tools => in_block || item.brings_test_tools(),
            Role::Activate => steps
                .iter()
                .any(|step| step.has(Role::CreateEnvironment) || step.has(Role::Install)),
            Role::Requirements | Role::Build | Role::InstallBuilt => true,
            _ => false,
        };
        if wanted && fits(item, family) && !repeats(item, &steps) {
            block = item.command.block();
            steps.push(item);
        }
    }
    // What the tests need is often installed under a heading of their own.
    if family == Family::Pip && !steps.iter().any(|step| step.brings_test_tools()) {
        let last = steps.last().map_or(0, |step| step.command.line());
        let is_test_install = |item: &&Item| {
            matches!(item.role, Role::Tools | Role::Requirements)
                && item.family == Some(Family::Pip)
                && item.brings_test_tools()
        };
        steps.extend(
            items
                .iter()
                .filter(|item| item.command.line() > last)
                .find(is_test_install),
        );
    }
    let uses = |folder: &str| {
        let mut others = steps
            .iter()
            .filter(|step| step.role != Role::CreateEnvironment);
        others.any(|step| {
            step.has(Role::Activate)
                || step.command.text().contains(folder)
                || step.command.text().contains("uv ")
        })
    };
    let unused = steps.iter().position(|step| {
        step.calls.len() == 1
            && step.calls[0]
                .created_environment()
                .is_some_and(|folder| !uses(folder))
    });
    if let Some(at) = unused {
        steps.remove(at);
    }
    let position = steps
        .iter()
        .position(|step| step.command.line() == anchor.command.line())
        .unwrap_or(0);
    let is_hopeless = anchor.lacks_its_files(subject, &steps[..position]);
    let kept: Vec<Item> = (0..steps.len())
        .filter(|at| {
            *at == position || !steps[*at].lacks_its_files(subject, &steps[..*at]) || is_hopeless
        })
        .map(|at| steps[at].clone())
        .collect();
    let has = |test: &dyn Fn(&Item) -> bool| i32::from(kept.iter().any(test));
    let is_unbuilt = anchor.role == Role::Configure
        && !kept
            .iter()
            .any(|step| step.has(Role::Build) || step.has(Role::InstallBuilt));
    let promise = weight + 2 * kept.len().min(7) as i32 + 8 * has(&Item::brings_test_tools)
        - 3 * i32::from(anchor.is_inline)
        - 12 * has(&|step| step.family == Some(Family::Conda))
        - 6 * has(&|step| {
            step.command.text().contains("setup.py") || step.command.text().contains("[all")
        })
        - 15 * i32::from(is_unbuilt);
    Some(Route {
        steps: kept,
        anchor: anchor.command.line(),
        family,
        promise: if is_hopeless { -1 } else { promise.max(0) },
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
