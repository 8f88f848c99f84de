//! The steps as mutators see them.

use super::{Call, Facts, WantedBy};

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
    /// The call up to its program, such as `python -m pip`.
    pub fn invocation(&self) -> &str {
        self.call.invocation(self.text)
    }
}

pub(crate) struct Setup<'a> {
    pub sites: Vec<Site<'a>>,
    pub facts: &'a Facts,
}

fn words(call: &Call) -> impl Iterator<Item = &str> {
    call.arguments
        .iter()
        .chain([&call.program])
        .map(|word| word.value.as_str())
}

fn mentions(call: &Call, path: &str) -> bool {
    let path = path.trim_start_matches("./").trim_end_matches('/');
    let is_in = |word: &str| {
        word.trim_start_matches("./")
            .strip_prefix(path)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    !path.is_empty() && words(call).any(is_in)
}

impl<'a> Setup<'a> {
    pub(in crate::ecosystem) fn new(
        steps: impl Iterator<Item = (&'a str, Vec<Call>)>,
        facts: &'a Facts,
    ) -> Self {
        let sites = steps.enumerate().flat_map(|(step, (text, calls))| {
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
            .any(|earlier| earlier.call.intent.activates.is_some())
    }

    /// The folder of the project's code, unless it has one of these files itself.
    pub fn code_folder(&self, without: &[&str]) -> Option<String> {
        let name = self.facts.metadata.name.as_ref();
        let package = name.map(|name| name.to_lowercase().replace('-', "_"));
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

    fn wants(&self, call: &Call, wanted_by: &WantedBy) -> bool {
        match wanted_by {
            WantedBy::Path(path) => mentions(call, path),
            WantedBy::ProjectFolder => {
                call.intent.needs_project_folder
                    || words(call).any(|word| self.facts.has_file(word) || word.starts_with(".."))
            }
            WantedBy::ProjectCode => {
                !call.intent.is_preinstalled
                    || call.intent.is_interpreter && self.facts.has_file(call.verb())
            }
            WantedBy::Calls(is_meant) => is_meant(call),
        }
    }

    /// The first later call that cannot work without `site`, and what it lacks.
    pub fn dependent(&self, site: &Site<'_>) -> Option<(&Site<'a>, String)> {
        let provision = site.call.intent.provides.as_ref()?;
        let later = self
            .after(site)
            .find(|later| self.wants(&later.call, &provision.wanted_by))?;
        Some((later, provision.what.clone()))
    }
}
