//! What the messages of the shell, compilers, build tools and database clients say is missing.

use regex::{Regex, escape, regex};

use super::services::{MARIADB, MEMCACHED, POSTGRESQL, REDIS};
use super::software::mentions;
use crate::ecosystem::interface::{Failure, ParsedStep, Purpose, Remedy, Service};
use crate::text::patterns::{captures, latest_captures};
use crate::text::shell::quote;

/// How many of the last lines of output may name what is missing in plain words.
const LAST_LINES: usize = 25;
const MOST_TEMPLATES: usize = 50;

/// The password that a project's settings hold is not in the message.
const TRUST_LOCAL_USERS: &str = "sudo sed -i -E 's/(peer|md5|scram-sha-256)$/trust/' /etc/postgresql/*/main/pg_hba.conf && sudo service postgresql reload";

fn missing_files(failure: &Failure<'_>) -> Vec<Remedy> {
    let output = failure.output;
    let headers = latest_captures(
        &[
            regex!(r"fatal error: ([\w./+-]+\.h\w*): No such file"),
            regex!(r"'([\w./+-]+\.h\w*)' file not found"),
            regex!(r"(?i)(?:error|failed|cannot|could not|missing).*?\b([\w/+-]+\.h)\b"),
        ],
        output,
    );
    let modules = latest_captures(
        &[
            regex!(r"No package '([\w.+-]+)' found"),
            regex!(r"pkg-config --exists ([\w.+-]+)' returned non-zero"),
            regex!(r"Package '?([\w.+-]+)'?,? (?:required by '.*not found|was not found)"),
            regex!(r#"ERROR: Dependency "([\w.+-]+)" not found"#),
            regex!(r"The system library `([\w.+-]+)` required"),
        ],
        output,
    );
    let linked = latest_captures(&[regex!(r"cannot find -l([\w.+-]+)")], output);
    let loaded = latest_captures(
        &[regex!(
            r"\b(lib[\w.+-]+\.so[\d.]*): cannot open shared object"
        )],
        output,
    );
    // A program tries several names in turn, and the last one is another system's.
    let opened = captures(
        regex!(r"cannot load library '(lib[\w.+-]+?)(?:-\d)?'"),
        output,
    );
    let of = |names: Vec<String>, path: &'static str| {
        names.into_iter().map(move |name| {
            Remedy::PackageWith(path.replace("NAME", &escape(&name).replace(r"\-", "-")))
        })
    };
    Vec::from_iter(
        of(failure.missing_programs(), "(usr/)?s?bin/NAME")
            .chain(of(headers, "usr/include/([^ ]*/)?NAME"))
            .chain(of(modules, r"usr/[^ ]*/pkgconfig/NAME\.pc"))
            .chain(of(linked, r"usr/lib/([^/ ]*/)?libNAME\.so"))
            .chain(of(loaded, "(usr/)?lib/([^/ ]*/)?NAME"))
            .chain(of(opened, r"(usr/)?lib/([^/ ]*/)?NAME\.so\.[0-9]+")),
    )
}

/// The software that the last complaints name in plain words.
fn named_in_complaints(output: &str) -> Vec<Remedy> {
    let complains = regex!(
        r"(?i)error|not found|could not|cannot|unable to|missing|please install|is required|failed"
    );
    let last = output.lines().rev().take(LAST_LINES);
    let named = last
        .filter(|line| complains.is_match(line))
        .flat_map(mentions);
    let libraries = named.filter(|mention| Service::in_package(&mention.packages).is_none());
    Vec::from_iter(libraries.map(|mention| Remedy::Packages(mention.packages)))
}

/// For messages that name no file, or one that several packages have.
fn of_known_messages(output: &str) -> Vec<Remedy> {
    let messages = [
        (
            regex!(r"PKG_(?:CHECK|PROG)\w+|pkg-config script could not"),
            "pkg-config",
        ),
        (
            regex!(r"undefined macro: (?:AC_PROG_LIBTOOL|LT_)|`?LIBTOOL'? is undefined"),
            "libtool",
        ),
        (
            regex!(r"undefined macro: AX_|unexpected token.*\n.*AX_"),
            "autoconf-archive",
        ),
        (
            regex!(r"(?:macro:? '?|library.*)AM_(?:ICONV|GNU_GETTEXT)"),
            "gettext",
        ),
        (
            regex!(
                r"Python\.h: No such file|development version of the Python|[fF]ind Python\S* \(?(?:missing: \S+_)?(?:development|headers|INCLUDE)"
            ),
            "python3-dev",
        ),
        (
            regex!("No time zone found with key|/usr/share/zoneinfo\\S*: No such"),
            "tzdata",
        ),
        // The package with these files only looks for a client.
        (
            regex!(r"\b(?:psql|createdb|createuser): (?:command )?not found"),
            "postgresql-client",
        ),
    ];
    let shown = messages
        .into_iter()
        .filter(|(pattern, _)| pattern.is_match(output));
    Vec::from_iter(shown.map(|(_, package)| Remedy::Packages(package.to_owned())))
}

fn of_services(output: &str) -> Vec<Remedy> {
    let signs = [
        (
            regex!(
                r"(?:PGSQL\.5432|port 5432)\W* failed: (?:No such file|Connection refused)|unknown user:? postgres|user postgres does not exist"
            ),
            &POSTGRESQL,
        ),
        (
            regex!(r"connecting to \S+:6379|Could not connect to Redis at \S+:6379"),
            &REDIS,
        ),
        (
            regex!(r"Can't connect to (?:local )?(?:MySQL )?server"),
            &MARIADB,
        ),
        (regex!(r"(?i)11211.*refused|refused.*11211"), &MEMCACHED),
    ];
    let stopped = signs.into_iter().filter(|(sign, _)| sign.is_match(output));
    let made = |pattern: &Regex, command: &'static str| {
        let names = latest_captures(&[pattern], output).into_iter().take(1);
        names.map(move |name| Remedy::Run(command.replace("NAME", &quote(&name))))
    };
    let wants_a_password =
        regex!(r"(?:password|Peer) authentication failed for user|no password supplied")
            .is_match(output);
    let extensions = latest_captures(&[regex!(r#"extension "(\w+)" is not available"#)], output);
    Vec::from_iter(
        stopped
            .map(|(_, service)| Remedy::Service(service))
            .chain(wants_a_password.then(|| Remedy::Run(TRUST_LOCAL_USERS.to_owned())))
            .chain(extensions.into_iter().map(|name| {
                Remedy::PackageWith(format!(r"usr/share/postgresql/[0-9]+/extension/{name}(-[0-9]+)?\.control"))
            }))
            .chain(made(
                regex!(r"Access denied for user '(\w+)'@'localhost'(?: \(using password: NO\)|\W*$)"),
                "sudo mariadb -e \"CREATE OR REPLACE USER NAME@localhost; GRANT ALL ON *.* TO NAME@localhost WITH GRANT OPTION\"",
            ))
            .chain(made(
                regex!(r#"role "([\w-]+)" does not exist"#),
                "sudo -u postgres createuser --superuser NAME",
            ))
            .chain(made(
                regex!(r#"database "([\w-]+)" does not exist"#),
                "sudo -u postgres createdb NAME",
            ))
            .chain(made(
                regex!(r"Unknown database '([\w-]+)'"),
                "sudo mariadb-admin create NAME",
            )),
    )
}

fn of_locales(output: &str) -> Option<Remedy> {
    let sign = regex!(
        r"(?i)unsupported locale|invalid locale|cannot change locale|locale.* not (?:available|installed|found|supported)"
    );
    let named = captures(regex!(r"\b([a-z]{2}_[A-Z]{2})\b"), output).pop();
    let locale = named.unwrap_or_else(|| "en_US".to_owned());
    sign.is_match(output).then(|| {
        Remedy::Run(format!(
            "sudo apt-get install -y locales && sudo localedef -i {locale} -f UTF-8 {locale}.UTF-8"
        ))
    })
}

/// For what the steps themselves have built or should have.
fn of_own_files(failure: &Failure<'_>) -> Vec<Remedy> {
    let Failure {
        subject,
        earlier,
        step,
        output,
    } = failure;
    let mut remedies = Vec::new();
    let is_own =
        |program: &String| subject.is_packaged_as(program.split(['_', '-']).next().unwrap_or(""));
    let built_with_make = earlier
        .iter()
        .any(|step| step.calls.iter().any(|call| call.tool == "make"));
    if failure.missing_programs().iter().any(is_own)
        && built_with_make
        && !failure.comes_after(Purpose::InstallBuilt)
    {
        remedies.push(Remedy::Run("sudo make install".to_owned()));
    }
    if failure.comes_after(Purpose::InstallBuilt) && output.contains("cannot open shared object") {
        remedies.push(Remedy::Run("sudo ldconfig".to_owned()));
    }
    if output.contains("Permission denied") {
        let script = step
            .calls
            .iter()
            .map(|call| &call.program.value)
            .find(|path| {
                path.starts_with("./") && output.contains(&format!("{path}: Permission denied"))
            });
        remedies.extend(script.map(|path| Remedy::Run(format!("chmod +x {}", quote(path)))));
        if step.calls.len() == 1
            && matches!(
                step.purpose,
                Purpose::InstallBuilt | Purpose::SystemPackages
            )
        {
            remedies.push(Remedy::Rewrite(format!("sudo {}", step.text())));
        }
    }
    remedies
}

/// For a settings file that is missing, and that the project ships a template of.
fn of_templates(failure: &Failure<'_>) -> Vec<Remedy> {
    let complains = regex!(
        r"(?i)no such file|not found|does not exist|no module named|could not|cannot|missing"
    );
    let complaints = Vec::from_iter(
        failure
            .output
            .lines()
            .rev()
            .take(LAST_LINES)
            .filter(|line| complains.is_match(line)),
    );
    let facts = failure.subject.facts;
    let copy = |template: &str| {
        let mark = regex!(r"[._-](?:example|sample|template|dist)(\.\w+)?$");
        let path = mark.replace(template, "$1");
        let name = path.rsplit('/').next()?.trim_end_matches(".py");
        let named = Regex::new(&format!(r"\W{}(?:\.py)?(?:[^\w./]|$)", escape(name))).ok()?;
        let is_missed =
            !facts.has_file(&path) && complaints.iter().any(|line| named.is_match(line));
        let [from, to] = is_missed
            .then_some([template, &path])?
            .map(|path| quote(&failure.path_to(path)));
        Some(Remedy::Run(format!("cp {from} {to}")))
    };
    let templates = facts.paths().filter(|path| {
        regex!(r"\w[._-](?:example|sample|template|dist)(?:\.\w+)?$").is_match(path)
    });
    Vec::from_iter(templates.take(MOST_TEMPLATES).filter_map(copy))
}

/// For a script that is not where the shell is, and that the checkout has in one other folder.
fn of_folders(failure: &Failure<'_>) -> Option<Remedy> {
    let absent =
        regex!(r"(?:can't open file '[^']*/|: \./)([\w.-]+)'?: (?:\[Errno 2\] )?No such file");
    let name = captures(absent, failure.output)
        .pop()
        .filter(|name| failure.step.text().contains(name))?;
    let paths = failure.subject.facts.paths();
    let folders = paths.filter_map(|path| {
        path.strip_suffix(&name)
            .filter(|folder| folder.is_empty() || folder.ends_with('/'))
    });
    let [folder] = Vec::from_iter(folders)[..] else {
        return None;
    };
    let path = failure.path_to(folder);
    (!failure.step.purpose.is_setup()).then(|| Remedy::Run(format!("cd {}", quote(&path))))
}

/// A chain such as `make && make check`, without the tests that end it.
fn without_its_tests(step: &ParsedStep) -> Option<String> {
    let tests = step
        .calls
        .last()
        .filter(|_| step.purposes.last() == Some(&Purpose::Test))?;
    let before = step.text()[..tests.range().start]
        .trim_end()
        .strip_suffix("&&")?;
    step.purposes
        .iter()
        .any(|purpose| purpose.works_on_project())
        .then(|| before.trim_end().to_owned())
}

pub(super) fn of(failure: &Failure<'_>) -> Vec<Remedy> {
    let output = failure.output;
    let unknown = latest_captures(
        &[
            regex!(r"E: Unable to locate package (\S+)"),
            regex!(r"E: Package '(\S+)' has no installation candidate"),
        ],
        output,
    );
    if !unknown.is_empty() {
        return Vec::from_iter(unknown.into_iter().map(Remedy::OtherPackage));
    }
    let refuses_root = regex!(
        r"(?i)(?:not|never|refus\w+|n't) (?:\w+ ){0,4}(?:as|by) (?:the )?\W?(?:root|superuser)|as root is not|are you running as root"
    );
    let mut remedies = Vec::from_iter(
        refuses_root
            .is_match(output)
            .then_some(Remedy::OrdinaryUser),
    );
    remedies.extend(of_own_files(failure));
    let started = failure.step.calls.iter().filter_map(Service::started_by);
    let absent = started.filter(|_| output.contains("unrecognized service"));
    remedies.extend(absent.map(|service| Remedy::Packages(service.package.to_owned())));
    remedies.extend(of_services(output));
    remedies.extend(of_folders(failure));
    remedies.extend(of_templates(failure));
    remedies.extend(of_locales(output));
    remedies.extend(of_known_messages(output));
    remedies.extend(missing_files(failure));
    remedies.extend(named_in_complaints(output));
    remedies.extend(without_its_tests(failure.step).map(Remedy::FewerTests));
    remedies
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ecosystem::remedies_for;

    #[test]
    fn a_missing_settings_file_is_copied_from_its_template() {
        let files = [
            ("site/local_settings.py.example", ""),
            ("kelp.sample.ini", ""),
            ("site/run.py", ""),
        ];
        for (output, command) in [
            (
                "ModuleNotFoundError: No module named 'site.local_settings'",
                "cp ../site/local_settings.py.example ../site/local_settings.py",
            ),
            (
                "error: /workspace/kelp/kelp.ini: No such file or directory",
                "cp ../kelp.sample.ini ../kelp.ini",
            ),
        ] {
            let remedies = remedies_for(&files, &["cd site", "python run.py"], output);
            assert_eq!(remedies[0], Remedy::Run(command.to_owned()));
        }
        assert_eq!(
            remedies_for(&files, &["./run"], "read kelp.ini\nerror: no tide"),
            []
        );
    }

    #[test]
    fn a_build_is_kept_when_the_tests_on_its_line_fail() {
        let files = [("Makefile", "all:\n"), ("main.c", "")];
        let remedies = remedies_for(&files, &["make && make check"], "FAIL: tides");
        assert_eq!(remedies, [Remedy::FewerTests("make".to_owned())]);
    }

    #[test]
    fn a_script_is_looked_for_in_the_one_folder_that_has_it() {
        let (steps, output) = (
            ["python manage.py migrate"],
            "python: can't open file '/w/manage.py': [Errno 2] No such file",
        );
        let files = [("demo/manage.py", ""), ("other/manage.py", "")];
        assert_eq!(
            remedies_for(&files[..1], &steps, output),
            [Remedy::Run("cd demo".to_owned())]
        );
        assert_eq!(remedies_for(&files, &steps, output), []);
    }

    #[test]
    fn a_database_that_refuses_its_user_lets_it_in() {
        let refused = "FATAL:  password authentication failed for user \"clerk\"";
        assert_eq!(
            remedies_for(&[], &["./run"], refused),
            [Remedy::Run(TRUST_LOCAL_USERS.to_owned())]
        );
        let denied = "(1045, \"Access denied for user 'clerk'@'localhost' (using password: NO)\")";
        assert!(
            matches!(&remedies_for(&[], &["./run"], denied)[..], [Remedy::Run(command)] if command.contains("USER clerk@localhost"))
        );
    }
}
