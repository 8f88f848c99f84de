//! The steps as mutators see them.

use crate::shell::{self, Call, InstallArgument};
use crate::source::Facts;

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
}

pub(crate) struct Setup<'a> {
    pub sites: Vec<Site<'a>>,
    pub facts: &'a Facts,
}

impl<'a> Setup<'a> {
    pub fn new(steps: impl Iterator<Item = &'a str>, facts: &'a Facts) -> Self {
        let sites = steps.enumerate().flat_map(|(step, text)| {
            let calls = shell::calls(text);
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

    /// The first later call that cannot work without `site`, and what it lacks.
    pub fn dependent(&self, site: &Site<'_>) -> Option<(&Site<'a>, String)> {
        self.after(site)
            .find_map(|later| Some((later, super::needs::lacking(site, later, self.facts)?)))
    }
}
