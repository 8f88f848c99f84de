//! Finds a check by trying commands in the environment that the steps made.
//!
//! A check has two halves. The first uses what was installed or built, and so fails when no step
//! has run; the second runs the tests, if any can be made to pass.

use super::role::{Family, Item};
use super::route::Route;
use super::test_report;
use crate::ecosystem::{Subject, normalize_name};
use crate::execute::Prober;
use crate::project::recipe::Check;
use crate::sandbox::Trouble;
use crate::text::patterns::captures;
use crate::text::shell::quote;

/// A check runs for every fault and attempt, so a slower suite is cut down to a part.
const TEST_SECONDS: u32 = 25;
/// For runners that first compile or install.
const BUILDING_TEST_SECONDS: u32 = 150;
const TIMED_OUT: i32 = 124;
/// New programs and libraries in the checkout, shallowest first.
const LIST_PRODUCTS: &str = r"git ls-files --others | grep -Ev 'CMakeFiles|/(deps|incremental|tests?|examples?)/|target/\w+/build/|\.l?o$' |
    while read -r f; do [[ $f == *.a || $f == *.rlib || $f == *.so ]] || { [[ -x $f ]] && head -c4 $f | grep -q ELF; } && echo $f; done";

type Found = Result<Option<Check>, Trouble>;

pub(super) struct Examiner<'a> {
    pub subject: &'a Subject<'a>,
    pub route: &'a Route,
    pub documented: &'a [Item],
}

fn check(run: String, expect: Option<String>) -> Check {
    Check {
        run,
        expect,
        ..Check::default()
    }
}

/// The first of `commands` that succeeds and shows that tests passed.
async fn first_passing(
    prober: &mut Prober<'_, '_>,
    commands: Vec<String>,
    seconds: u32,
    needs_count: bool,
) -> Found {
    for command in commands {
        let (code, output) = prober.probe(&command, seconds).await?;
        let count = test_report::passed(&output);
        if code == 0 && (count.is_some() || !needs_count) {
            return Ok(Some(check(command, count)));
        }
    }
    Ok(None)
}

impl Examiner<'_> {
    /// The checks that pass, the strongest first.
    pub async fn examine(&self, prober: &mut Prober<'_, '_>) -> Result<Vec<Check>, Trouble> {
        let (usage, tests) = match self.route.family {
            Family::Cargo | Family::Native => (
                self.use_product(prober).await?,
                self.built_tests(prober).await?,
            ),
            Family::Tox => (None, self.tox_tests(prober).await?),
            _ => (self.import(prober).await?, self.python_tests(prober).await?),
        };
        Ok(match (usage, tests) {
            (Some(usage), Some(tests)) => vec![
                check(format!("{} && {}", usage.run, tests.run), tests.expect),
                usage,
            ],
            (usage, tests) => usage.into_iter().chain(tests).collect(),
        })
    }

    /// What goes in front of `python` to get the project's environment.
    fn runner(&self) -> String {
        let calls = || self.route.steps.iter().flat_map(|step| &step.calls);
        let unactivated = calls()
            .find_map(|call| call.created_environment())
            .filter(|folder| {
                calls().any(|call| call.program.value.contains(folder) || call.is_wrapped_by("uv"))
            });
        match self.route.family {
            Family::Poetry => "poetry run ".to_owned(),
            Family::Manager(tool) => format!("{tool} run "),
            _ if calls().any(|call| call.activated_environment().is_some()) => String::new(),
            Family::Uv => "uv run --no-sync ".to_owned(),
            _ => unactivated.map_or(String::new(), |folder| format!("{folder}/bin/")),
        }
    }

    /// The project's top-level modules, the one with its name first.
    fn modules(&self) -> Vec<String> {
        let paths: String = self
            .subject
            .facts
            .paths()
            .map(|path| format!("{path}\n"))
            .collect();
        let patterns = [
            r"^(?:src/|lib/|python/)?(\w+)/__init__\.py$",
            r"^(?:src/)?(\w+/\w+)/__init__\.py$",
            r"^(?:src/)?(\w+)\.py$",
        ];
        let mut modules: Vec<String> = patterns
            .iter()
            .flat_map(|pattern| captures(pattern, &paths))
            .map(|path| path.replace('/', "."))
            .collect();
        let others = [
            "test",
            "tests",
            "doc",
            "docs",
            "example",
            "examples",
            "setup",
            "conftest",
            "noxfile",
            "scripts",
            "tools",
            "src",
            "benchmarks",
            "versioneer",
        ];
        modules.retain(|module| !module.split('.').any(|part| others.contains(&part)));
        let name = normalize_name(self.subject.name);
        modules.sort_by_key(|module| {
            (
                !self.subject.is_packaged_as(module),
                !name.contains(&normalize_name(module)),
            )
        });
        modules.truncate(4);
        modules
    }

    async fn import(&self, prober: &mut Prober<'_, '_>) -> Found {
        // `-I` keeps the working folder off the path, so that only an installed project is found.
        let isolation = if self
            .route
            .steps
            .iter()
            .any(|step| step.has(super::Role::Install))
        {
            "-I "
        } else {
            ""
        };
        let python = format!("{}python {isolation}-c", self.runner());
        let imports = self
            .modules()
            .iter()
            .map(|module| format!("{python} 'import {module}'"))
            .collect();
        let Some(import) = first_passing(prober, imports, 60, false).await? else {
            return Ok(None);
        };
        let facts = self.subject.facts;
        let entry_points = captures(
            r#"^\s*["']?([\w-]+) ?= ?[\w.]+:\w"#,
            &[facts.text("setup.cfg"), facts.text("setup.py")].concat(),
        );
        let programs = [
            facts.keys("project.scripts"),
            facts.keys("tool.poetry.scripts"),
            entry_points,
        ]
        .concat();
        let with_program = programs.iter().take(1).map(|program| {
            format!(
                "{} && {}{} --help",
                import.run,
                self.runner(),
                quote(program)
            )
        });
        Ok(first_passing(prober, with_program.collect(), 20, false)
            .await?
            .or(Some(import)))
    }

    async fn python_tests(&self, prober: &mut Prober<'_, '_>) -> Found {
        let is_runner =
            |item: &&Item, tool: &str| item.calls.len() == 1 && item.calls[0].tool == tool;
        let documented = self.documented.iter().filter(|item| {
            !is_runner(item, "pytest")
                && item.family != Some(Family::Tox)
                && !item.command.text().contains("setup.py")
        });
        let documented = documented
            .take(2)
            .map(|item| item.command.text().to_owned())
            .collect();
        if let Some(found) = first_passing(prober, documented, TEST_SECONDS, true).await? {
            return Ok(Some(found));
        }
        let pytest = format!("{}python -m pytest -q", self.runner());
        let operands = self
            .documented
            .iter()
            .filter(|item| is_runner(item, "pytest"))
            .flat_map(|item| item.calls[0].operands());
        let folder = operands
            .map(|word| word.value.as_str())
            .find(|path| self.subject.facts.has_folder(path))
            .map_or(String::new(), |path| format!(" {}", quote(path)));
        // Plug-ins drift, and one that crashes or lints takes every test with it.
        let plain = format!("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {pytest} -o addopts=");
        for pytest in [pytest, plain] {
            let (code, output) = prober
                .probe(
                    &format!("{pytest}{folder} -rpfE --tb=no --continue-on-collection-errors"),
                    TEST_SECONDS,
                )
                .await?;
            if output.contains("No module named pytest") {
                break;
            } else if let (0, Some(count)) = (code, test_report::passed(&output)) {
                return Ok(Some(check(format!("{pytest}{folder}"), Some(count))));
            }
            let pinned = test_report::pin_pytest(&output, code != TIMED_OUT).map(|pins| {
                format!(
                    "{pytest}{} {pins}",
                    if pins.starts_with('-') { &folder } else { "" }
                )
            });
            if let Some(found) =
                first_passing(prober, Vec::from_iter(pinned), TEST_SECONDS, true).await?
            {
                return Ok(Some(found));
            } else if code == TIMED_OUT {
                // Collecting the whole suite, or its first file, is already too slow.
                let files = self
                    .test_files()
                    .take(2)
                    .map(|file| format!("{pytest} {}", quote(file)));
                return first_passing(prober, files.collect(), TEST_SECONDS / 2, true).await;
            }
        }
        let folders = ["tests", "test"]
            .into_iter()
            .filter(|folder| self.subject.facts.has_folder(folder));
        first_passing(
            prober,
            folders
                .map(|folder| format!("{}python -m unittest discover {folder}", self.runner()))
                .collect(),
            TEST_SECONDS,
            true,
        )
        .await
    }

    fn test_files(&self) -> impl Iterator<Item = &str> {
        self.subject.facts.paths().filter(|path| {
            path.ends_with(".py")
                && path
                    .rsplit('/')
                    .next()
                    .is_some_and(|name| name.starts_with("test_"))
        })
    }

    /// tox installs the checkout itself. One file of tests keeps it quick.
    async fn tox_tests(&self, prober: &mut Prober<'_, '_>) -> Found {
        let tool = if self
            .route
            .steps
            .iter()
            .any(|step| step.command.text().contains("nox"))
        {
            "nox -s tests"
        } else {
            "tox -e py"
        };
        let partial = self
            .test_files()
            .take(2)
            .map(|file| format!("{tool} -- {}", quote(file)));
        first_passing(
            prober,
            partial.chain([tool.to_owned()]).collect(),
            BUILDING_TEST_SECONDS,
            true,
        )
        .await
    }

    async fn use_product(&self, prober: &mut Prober<'_, '_>) -> Found {
        let (_, listing) = prober.probe(LIST_PRODUCTS, 60).await?;
        let is_library = |path: &str| {
            [".a", ".rlib", ".so"]
                .iter()
                .any(|ending| path.ends_with(ending) || path.contains(".so."))
        };
        let stem = |path: &str| {
            path.rsplit('/')
                .next()
                .unwrap_or(path)
                .split('.')
                .next()
                .unwrap_or("")
                .to_owned()
        };
        let mut products: Vec<&str> = listing.lines().filter(|line| !line.contains(' ')).collect();
        products.sort_by_key(|path| {
            (
                !self.subject.is_packaged_as(&stem(path)),
                is_library(path),
                path.matches('/').count(),
            )
        });
        let mut uses = Vec::new();
        for product in products.into_iter().take(3) {
            // libtool puts a wrapper, which finds the libraries, beside the real program.
            let program = format!("./{}", quote(&product.replace(".libs/", "")));
            match is_library(product) {
                true if product.ends_with(".rlib") => uses.push(format!("ar t {}", quote(product))),
                true => uses.push(format!("nm -g {} | grep -c ' T '", quote(product))),
                false => uses.extend([
                    format!("{program} --version"),
                    format!("{program} --help"),
                    format!("ldd {}", quote(product)),
                ]),
            }
        }
        first_passing(prober, uses, 5, false).await
    }

    async fn built_tests(&self, prober: &mut Prober<'_, '_>) -> Found {
        if self.route.family == Family::Cargo {
            let (code, output) = prober
                .probe("cargo test --no-fail-fast", BUILDING_TEST_SECONDS)
                .await?;
            if let (0, Some(count)) = (code, test_report::passed(&output)) {
                return Ok(Some(check("cargo test".to_owned(), Some(count))));
            }
            let narrower = test_report::pin_cargo(&output)
                .map(|pins| format!("cargo test {pins}"))
                .into_iter()
                .chain(["cargo test --lib".to_owned()]);
            return first_passing(
                prober,
                narrower.filter(|_| code != TIMED_OUT).collect(),
                BUILDING_TEST_SECONDS,
                true,
            )
            .await;
        }
        let (_, folder) = prober.probe("git ls-files --others | grep -Em1 '^[^/]+/(Makefile|build.ninja)$' && ! test -e config.status", 20).await?;
        let folder = folder
            .lines()
            .next()
            .and_then(|line| line.split_once('/'))
            .filter(|(folder, _)| !self.subject.facts.has_folder(folder));
        let (tool, folder) = folder.map_or(("make", String::new()), |(folder, file)| {
            (
                if file == "Makefile" { "make" } else { "ninja" },
                format!(" -C {}", quote(folder)),
            )
        });
        let prefers_test = self
            .documented
            .iter()
            .any(|item| item.command.text().ends_with("test"));
        let targets = if prefers_test {
            ["test", "check"]
        } else {
            ["check", "test"]
        };
        // A target that is only a folder's name succeeds without running anything.
        for command in targets.map(|target| format!("{tool}{folder} {target}")) {
            match prober.probe(&command, 2 * TEST_SECONDS).await? {
                (0, output)
                    if test_report::passed(&output).is_some()
                        || !output.contains("Nothing to be done")
                            && !output.contains("is up to date") =>
                {
                    return Ok(Some(check(command, test_report::passed(&output))));
                }
                (TIMED_OUT, _) => break,
                _ => {}
            }
        }
        Ok(None)
    }
}
