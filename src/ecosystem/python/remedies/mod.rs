//! What a traceback says that a Python set-up lacks.

mod packages;
mod settings;
mod test_runs;

use regex::regex;

use super::{image_with_python, packaging};
use crate::ecosystem::interface::{Failure, Remedy};
pub(crate) use packages::COMMON_TOOLS;

/// For a Django command that finds no tables.
fn migration(failure: &Failure<'_>) -> Option<Remedy> {
    let has_no_tables = regex!(
        r#"django\.db\.utils\.\w+: .*(?:no such table|relation "\w+" does not exist|Table '.*' doesn't exist)"#
    );
    let manager = regex!(r"^.*(?:manage\.py|django-admin|-m django)").find(failure.step.text())?;
    let mut steps = failure.earlier.iter().chain([&failure.step]);
    let migrates = steps.any(|step| regex!(r" (?:migrate|test)\b").is_match(step.text()));
    (has_no_tables.is_match(failure.output) && !migrates)
        .then(|| Remedy::Run(format!("{} migrate", manager.as_str())))
}

/// For the shell functions of virtualenvwrapper, which documents take for granted.
fn without_wrapper(failure: &Failure<'_>) -> Option<Remedy> {
    let mut calls = failure.step.calls.iter();
    let call = calls.find(|call| call.range() == (0..failure.step.text().len()))?;
    let name = call.last_argument();
    let activation = format!("source ~/.virtualenvs/{name}/bin/activate");
    let sharing = if call.has(&["--system-site-packages"]) {
        " --system-site-packages"
    } else {
        ""
    };
    let command = match call.tool.as_str() {
        "mkvirtualenv" => format!("python -m venv{sharing} ~/.virtualenvs/{name} && {activation}"),
        "workon" => activation,
        _ => return None,
    };
    let is_missing = failure.missing_programs().contains(&call.tool);
    (is_missing && regex!(r"^[\w.-]+$").is_match(name)).then_some(Remedy::Rewrite(command))
}

pub(super) fn of(failure: &Failure<'_>) -> Vec<Remedy> {
    let Failure {
        subject,
        earlier,
        step,
        output,
    } = failure;
    let mut remedies = packages::of(failure);
    remedies.extend(settings::of(failure));
    remedies.extend(migration(failure));
    remedies.extend(without_wrapper(failure));
    remedies.extend(test_runs::narrowed(failure).map(Remedy::FewerTests));
    let created = earlier
        .iter()
        .flat_map(|step| &step.calls)
        .filter_map(|call| call.intent.created_environment())
        .next_back();
    let activated = step
        .calls
        .iter()
        .find_map(|call| call.intent.activates.as_deref());
    if let Some((created, activated)) = created
        .zip(activated)
        .filter(|_| output.contains("No such file"))
    {
        remedies.push(Remedy::Rewrite(step.text().replacen(activated, created, 1)));
    }
    let removals = [
        (
            regex!(r"from 'collections' \(|module 'collections' has no attribute"),
            9,
        ),
        (
            regex!(
                r"module '(?:inspect|asyncio|gettext)' has no attribute|longintrepr\.h: No such"
            ),
            10,
        ),
    ];
    let last_with_it = removals
        .iter()
        .find(|(removal, _)| removal.is_match(output));
    let fails_to_build = regex!("metadata-generation-failed|Failed to build|Failed building wheel");
    let last_supported = packaging::newest_python(subject.facts)
        .filter(|minor| (7..=10).contains(minor) && fails_to_build.is_match(output));
    let minor = last_with_it.map(|(_, minor)| *minor).or(last_supported);
    remedies.extend(
        minor
            .and_then(|minor| image_with_python(minor, ""))
            .map(Remedy::Image),
    );
    let has_moved_on = regex!(
        r"(?mR)^(?:E +|\s*)(?:ImportError: cannot import name|AttributeError: (?:module|type object)|TypeError: .*(?:unexpected keyword|positional argument)|ModuleNotFoundError: No module named '(?:\w+\.|pkg_resources)|error in .* use_2to3 is invalid)"
    );
    remedies.extend(has_moved_on.is_match(output).then_some(Remedy::OlderIndex));
    remedies
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ecosystem::remedies_for;

    const PACKAGING: (&str, &str) = (
        "pyproject.toml",
        "[project]\nname = 'kelp'\nversion = '1'\n[project.optional-dependencies]\ntest = ['pytest', 'django-tide-chart']\n",
    );

    fn run(command: &str) -> Remedy {
        Remedy::Run(command.to_owned())
    }

    #[test]
    fn a_module_of_no_known_package_is_looked_for_in_the_tests_needs() {
        let output = "ModuleNotFoundError: No module named 'charts'";
        let steps = ["cd demo", "pip install -e ..", "python manage.py migrate"];
        let files = [PACKAGING, ("demo/manage.py", "")];
        assert_eq!(
            remedies_for(&files, &steps, output),
            [run("pip install -e \"..[test]\"")]
        );
        let handled = format!("{output}\nDuring handling of the above exception, another occurred");
        assert_eq!(remedies_for(&files, &steps, &handled), []);
        let steps = ["pip install -e '.[test]'", "pytest"];
        assert_eq!(remedies_for(&files, &steps, output), []);
    }

    #[test]
    fn a_pinned_package_that_no_longer_imports_is_upgraded_before_the_index_is_dated() {
        let output = "  File \"/v/site-packages/django/apps.py\", line 1, in load\n    load()\n  File \"/v/site-packages/debug_toolbar/panels.py\", line 6, in <module>\n    from django import gone\nImportError: cannot import name 'gone'";
        let files = [("requirements.txt", "django\ndjango-debug-toolbar==3.8.1\n")];
        assert_eq!(
            remedies_for(&files, &["python manage.py migrate"], output),
            [
                run("pip install --upgrade django-debug-toolbar"),
                Remedy::OlderIndex
            ]
        );
    }

    #[test]
    fn settings_that_are_missing_get_a_value() {
        let files = [PACKAGING, ("tests/settings.py", "")];
        for (output, command) in [
            (
                "    raise KeyError(key) from None\nKeyError: 'APP_SECRET'",
                "export APP_SECRET=for-development-only",
            ),
            (
                "ImproperlyConfigured: Set the DATABASE_URL environment variable",
                "export DATABASE_URL=sqlite:///kelp.sqlite3",
            ),
            (
                "Requested setting DEBUG, but settings are not configured.",
                "export DJANGO_SETTINGS_MODULE=tests.settings",
            ),
        ] {
            assert_eq!(
                remedies_for(&files, &["django-admin migrate"], output),
                [run(command)]
            );
        }
        let unknown = "    raise KeyError(key) from None\nKeyError: 'TIDE_TABLE'";
        assert_eq!(remedies_for(&files, &["django-admin migrate"], unknown), []);
    }

    #[test]
    fn the_checkout_takes_the_place_of_a_requirements_file_that_a_release_lacks() {
        let output = "ERROR: Could not open requirements file: [Errno 2]";
        let remedies = remedies_for(
            &[PACKAGING],
            &["pip install -r requirements/dev.txt"],
            output,
        );
        let commands = ["pip install -e \".[test]\"", "pip install -e ."];
        assert_eq!(
            remedies,
            commands.map(|command| Remedy::Rewrite(command.to_owned()))
        );
    }

    #[test]
    fn a_build_that_fails_gets_what_it_lacks_before_an_older_python() {
        let files = [("setup.py", "'Programming Language :: Python :: 3.8'")];
        let output = "fatal error: lber.h: No such file\nFailed to build python-ldap";
        let remedies = remedies_for(&files, &["pip install ."], output);
        assert!(
            matches!(&remedies[..], [Remedy::PackageWith(_), .., Remedy::Image(name)] if name == "python3.8")
        );
    }

    #[test]
    fn a_missing_program_is_not_taken_for_a_module() {
        let files = [("PKG-INFO", "Name: kelp\nRequires-Dist: pymysql\n")];
        let remedies = remedies_for(
            &files,
            &["mysql -e 'select 1'"],
            "bash: mysql: command not found",
        );
        assert!(
            matches!(remedies[..], [Remedy::PackageWith(_)]),
            "{remedies:?}"
        );
        assert_eq!(
            remedies_for(&files, &["workon kelp"], "bash: workon: command not found")[0],
            Remedy::Rewrite("source ~/.virtualenvs/kelp/bin/activate".to_owned())
        );
    }

    #[test]
    fn venv_takes_the_place_of_virtualenvwrapper() {
        let steps = ["mkvirtualenv --python $(which python3) --system-site-packages kelp"];
        let remedies = remedies_for(&[], &steps, "bash: mkvirtualenv: command not found");
        let command = "python -m venv --system-site-packages ~/.virtualenvs/kelp && source ~/.virtualenvs/kelp/bin/activate";
        assert_eq!(remedies[0], Remedy::Rewrite(command.to_owned()));
    }

    #[test]
    fn tables_that_are_missing_are_migrated_once() {
        let output = "django.db.utils.OperationalError: no such table: auth_user";
        let steps = [
            "python site/manage.py migrate",
            "python site/manage.py seed",
        ];
        assert_eq!(remedies_for(&[], &steps[1..], output), [run(steps[0])]);
        assert_eq!(remedies_for(&[], &steps, output), []);
    }

    #[test]
    fn tests_are_cut_down_only_when_nothing_else_helps() {
        let output = "t/a.py ..  [ 50%]\nt/b.py .F  [100%]\nCould not connect to Redis at localhost:6379\nFAILED t/b.py::two[x] - No\n= 1 failed, 3 passed in 1s =";
        let remedies = remedies_for(&[PACKAGING], &["pytest -v"], output);
        assert!(matches!(remedies[0], Remedy::Service(_)));
        assert_eq!(
            remedies[1..],
            [Remedy::FewerTests(
                "pytest -v --deselect t/b.py::two".to_owned()
            )]
        );
        let cut_short = "t/a.py ..s  [ 10%]\nt/b.py .F  [ 20%]\nt/c.py ...";
        assert_eq!(
            remedies_for(&[PACKAGING, ("t/a.py", "")], &["pytest t"], cut_short),
            [Remedy::FewerTests("pytest t/a.py".to_owned())]
        );
        assert_eq!(
            remedies_for(
                &[PACKAGING],
                &["make test"],
                "FAILED t/b.py::two\n1 failed, 3 passed in 1s"
            ),
            []
        );
    }
}
