//! What a failed step's output says that it lacks.

use regex::regex;

use super::{ParsedStep, Purpose, Subject, Walk};
use crate::text::patterns::latest_captures;

pub(crate) struct Failure<'a> {
    pub subject: &'a Subject<'a>,
    /// The steps that have passed.
    pub earlier: &'a [&'a ParsedStep],
    pub step: &'a ParsedStep,
    pub output: &'a str,
}

impl Failure<'_> {
    /// Whether a step with this purpose has passed.
    pub fn comes_after(&self, purpose: Purpose) -> bool {
        self.earlier.iter().any(|step| step.has(purpose))
    }

    /// The way from the folder that the step ran in to `path`, which starts at the root.
    pub fn path_to(&self, path: &str) -> String {
        Walk::after(self.earlier, self.subject).path_to(path)
    }

    /// The programs that were not found.
    pub fn missing_programs(&self) -> Vec<String> {
        latest_captures(
            &[
                regex!(r"(?mR)(?:^|: )([\w.+-]+): (?:[cC]ommand )?not found$"),
                regex!(
                    r"(?mR)^(?:g?make(?:\[\d+\])?|(?:/usr/bin/)?env|exec): \W?([\w.+-]+)\W?: No such file"
                ),
                regex!(r#"Can't exec "([\w.+-]+)""#),
                regex!(r"FileNotFoundError: .*directory: '([\w+-]+)'"),
                regex!(r"([\w.+-]+) executable not found"),
                regex!(r"command '([\w.+-]+)' failed: No such file"),
                regex!(r#"[pP]rogram\S* \W+([\w.+-]+)\W.* not found"#),
            ],
            self.output,
        )
    }
}

/// A guess. Only running the step again tells whether it helps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    /// The system's package with a file whose path matches this extended regular expression.
    PackageWith(String),
    /// These of the system's packages, with spaces between.
    Packages(String),
    /// The step names a package that the system lacks.
    OtherPackage(String),
    Service(&'static Service),
    /// A command to run before the step.
    Run(String),
    /// The step should read like this.
    Rewrite(String),
    /// The step should run only these tests, since others fail or take too long.
    FewerTests(String),
    OrdinaryUser,
    /// The project is older than the language in the image. This one has an earlier release.
    Image(String),
    /// A dependency has moved on since the project was released.
    OlderIndex,
}

/// A server that the system packages.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Service {
    pub name: &'static str,
    pub package: &'static str,
    /// What `service` starts it by.
    pub script: &'static str,
    /// Succeeds once it takes requests.
    pub ready: &'static str,
    /// What documents call it after `service` or `systemctl`.
    pub aliases: &'static [&'static str],
}
