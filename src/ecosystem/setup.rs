//! The steps as mutators see them.

use super::{Call, Facts, InstallArgument};

/// One call in one step.
pub(crate) struct Site<'a> {
    pub step: usize,
    /// The whole step.
    pub text: &'a str,
    pub call: Call,
    /// Whether the step has no other call.
    pub is_alone: bool,
}

impl Site<'_> {
    /// Whether it installs the checkout itself.
    pub fn installs_project(&self) -> bool {
        self.call
            .install_arguments()
            .iter()
            .any(|(_, argument)| matches!(argument, InstallArgument::Local { .. }))
    }

    pub fn is_pip_install(&self) -> bool {
        self.call.is("pip", "install") && !self.call.is_wrapped_by("uv")
    }

    pub fn configures_cmake(&self) -> bool {
        self.call.tool == "cmake"
            && self
                .call
                .argument(&["--build", "--install", "-E", "-P", "--version"])
                .is_none()
    }

    /// The call up to its program, such as `python -m pip`.
    pub fn invocation(&self) -> &str {
        &self.text[self.call.range().start..self.call.program.range.end]
    }
}

pub(crate) struct Setup<'a> {
    pub sites: Vec<Site<'a>>,
    pub facts: &'a Facts,
}

impl<'a> Setup<'a> {
    pub fn new(steps: impl Iterator<Item = &'a str>, facts: &'a Facts) -> Self {
        let sites = steps.enumerate().flat_map(|(step, text)| {
            let calls = super::calls(text);
            let is_alone = calls.len() == 1;
            calls.into_iter().map(move |call| Site {
                step,
                text,
                call,
                is_alone,
            })
        });
        Self {
            sites: sites.collect(),
            facts,
        }
    }

    pub fn before(&self, site: &Site<'_>) -> impl Iterator<Item = &Site<'a>> {
        let step = site.step;
        self.sites.iter().filter(move |other| other.step < step)
    }

    pub fn after(&self, site: &Site<'_>) -> impl Iterator<Item = &Site<'a>> {
        let step = site.step;
        self.sites.iter().filter(move |other| other.step > step)
    }

    pub fn is_in_environment(&self, site: &Site<'_>) -> bool {
        self.before(site)
            .any(|earlier| earlier.call.activated_environment().is_some())
    }

    /// The folder of the project's code, unless it has one of these files itself.
    pub fn code_folder(&self, without: &[&str]) -> Option<String> {
        let package = self
            .facts
            .name()
            .map(|name| name.to_lowercase().replace('-', "_"));
        ["src".to_owned()]
            .into_iter()
            .chain(package)
            .find(|folder| {
                self.facts.has_folder(folder)
                    && !without
                        .iter()
                        .any(|file| self.facts.has_file(&format!("{folder}/{file}")))
            })
    }

    /// The first later call that cannot work without `site`, and what it lacks.
    pub fn dependent(&self, site: &Site<'_>) -> Option<(&Site<'a>, String)> {
        self.after(site)
            .find_map(|later| Some((later, super::needs::lacking(site, later, self.facts)?)))
    }
}
