//! Turns a remedy into steps. One that the documents give comes before a repair of our own.

use std::collections::BTreeSet;

use super::trial::{Settled, Trial};
use crate::ecosystem::{self, Failure, Purpose, Remedy, Service, debian, services, software};
use crate::generate::discover::planning::draft;
use crate::generate::discover::planning::headings::other_matters;
use crate::generate::discover::planning::planned::{self, Planned, Role, Wording};
use crate::generate::discover::planning::whole::installs;
use crate::generate::discover::reading::asks::Wish;
use crate::project::recipe::User;
use crate::sandbox::Trouble;

/// How many of the documents' installs are asked whether they bring a package along.
const MOST_SIMULATIONS: usize = 6;

const STALE_DAYS: i64 = 3 * 365;

pub(crate) enum Mended {
    /// The step is worth running again.
    InPlace,
    ForANewContainer,
    /// It would take `--repair`.
    NotAllowed(String),
    No,
}

/// `text` with `new` for the word `old`.
fn with_word(text: &str, old: &str, new: &str) -> String {
    let word = regex::Regex::new(&format!(
        r"[ \t]*(?:\\\s+)?[ \t]{}(\s|$)",
        regex::escape(old)
    ))
    .expect("it is escaped");
    let replace = |found: &regex::Captures<'_>| match new {
        "" => found[1].to_owned(),
        _ => found[0].replacen(old, new, 1),
    };
    word.replace(text, replace).into_owned()
}

impl Trial<'_> {
    pub(crate) async fn get_package_lists(&mut self) -> Result<(), Trouble> {
        if !std::mem::replace(&mut self.has_package_lists, true) {
            self.shell(debian::UPDATE).await?;
        }
        Ok(())
    }

    /// The last line that a question to the package index prints.
    async fn ask_index(&mut self, question: &str) -> Result<Option<String>, Trouble> {
        self.get_package_lists().await?;
        let (_, output) = self
            .shell(&format!("(set +eu\n{question}\n) 2>/dev/null"))
            .await?;
        Ok(output
            .lines()
            .next_back()
            .map(str::to_owned)
            .filter(|line| !line.is_empty()))
    }

    pub(crate) fn remedies(&self, step: &Planned, output: &str) -> Vec<Remedy> {
        let earlier = draft::parsed(&self.candidate.steps);
        let failure = Failure {
            subject: self.subject,
            earlier: &earlier,
            step: &step.parsed,
            output,
        };
        let mut remedies = ecosystem::remedies(&failure);
        // An example that calls some other program is no reason to install that.
        let is_a_client = step.parsed.calls.iter().any(services::prepares_a_database);
        let lacks_itself = failure
            .missing_programs()
            .iter()
            .any(|name| step.parsed.calls.iter().any(|call| call.tool == *name));
        // No package makes a container engine, or another system's tools, work here.
        let is_out_of_reach = failure
            .missing_programs()
            .iter()
            .any(|name| planned::parse(name, self.subject).purpose >= Purpose::Container);
        if is_out_of_reach
            || matches!(step.role, Role::Use | Role::Test) && lacks_itself && !is_a_client
        {
            remedies.retain(|remedy| matches!(remedy, Remedy::Run(_)));
        }
        remedies
    }

    /// Whether one of its tools depends on a published release of the project itself, which it now may.
    pub(crate) fn needs_its_own_release(&mut self, denied: &BTreeSet<String>) -> bool {
        let was_denied = !denied.is_disjoint(&self.project.withheld());
        let recipe = &self.project.procedure;
        let installs = |step: &crate::text::document::Command| {
            planned::parse(step.text(), self.subject).has(Purpose::Install)
        };
        let is_needed = was_denied
            && self.candidate.base.withhold.is_none()
            && recipe.steps().iter().any(installs);
        if is_needed {
            self.candidate.base.withhold = Some(Default::default());
        }
        is_needed
    }

    async fn take(&mut self, step: Planned) -> Result<Mended, Trouble> {
        Ok(match self.settle(step, &[]).await? {
            Settled::Passed(step) => {
                self.candidate.steps.push(*step);
                Mended::InPlace
            }
            Settled::StartAgain(_) => Mended::ForANewContainer,
            Settled::Stuck(_) => Mended::No,
        })
    }

    async fn add(&mut self, command: &str, before: &Planned) -> Result<Mended, Trouble> {
        if !self.may_repair {
            return Ok(Mended::NotAllowed(format!("run `{command}` first")));
        }
        self.take(Planned::added(&before.page, command, self.subject))
            .await
    }

    /// The documents' steps that install packages and can still be taken in order, the shortest first.
    fn documented_installs(&self, failed: &Planned) -> Vec<Planned> {
        let done = || {
            self.candidate
                .steps
                .iter()
                .chain(&self.candidate.already_broken)
        };
        let is_in_order = |step: &Planned| {
            let is_beside = |other: &&Planned| {
                other.page.path == step.page.path && other.section() == step.section()
            };
            step.wish().is_some()
                || done()
                    .chain([failed])
                    .filter(is_beside)
                    .all(|other| other.is_same_as(failed) && step.offset() < other.offset())
        };
        // A patched page is another text, whose steps stand elsewhere.
        let is_unpatched = |step: &Planned| {
            done().chain([failed]).all(|other| {
                other.page.path != step.page.path || std::sync::Arc::ptr_eq(&other.page, &step.page)
            })
        };
        let all = self
            .manual
            .pages
            .iter()
            .flat_map(|page| installs(page, self.subject));
        let is_open = |step: &Planned| {
            (step.wish().is_some() || !step.is_under(other_matters()))
                && !done().chain([failed]).any(|other| other.is_same_as(step))
                && is_in_order(step)
                && is_unpatched(step)
        };
        let mut open = Vec::from_iter(all.filter(is_open));
        open.sort_by_key(|step| step.packages().len());
        open
    }

    /// One of those that names `package`, or else brings it along. A server is never brought along.
    async fn documented_install(
        &mut self,
        package: &str,
        failed: &Planned,
    ) -> Result<Option<Planned>, Trouble> {
        let open = self.documented_installs(failed);
        if let Some(naming) = open.iter().find(|step| step.packages().contains(&package)) {
            return Ok(Some(naming.clone()));
        }
        let is_plain = |step: &Planned| {
            step.services().is_empty()
                && !step
                    .packages()
                    .iter()
                    .any(|name| self.subject.is_packaged_as(name))
        };
        for step in Vec::from_iter(open.into_iter().filter(is_plain).take(MOST_SIMULATIONS)) {
            if self
                .ask_index(&debian::brought_by(&step.packages(), package))
                .await?
                .is_some()
            {
                return Ok(Some(step));
            }
        }
        Ok(None)
    }

    async fn install(&mut self, packages: &str, step: &Planned) -> Result<Mended, Trouble> {
        self.get_package_lists().await?;
        let is_own = packages
            .split(' ')
            .any(|package| self.subject.is_packaged_as(package));
        let is_new = format!(
            "! ({}) &>/dev/null && {}",
            debian::has(packages),
            debian::first_available(&[packages.to_owned()])
        );
        if is_own || self.ask_index(&is_new).await?.is_none() {
            return Ok(Mended::No);
        }
        if let Some(documented) = self
            .documented_install(packages.split(' ').next().unwrap_or(""), step)
            .await?
            && let mended @ (Mended::InPlace | Mended::ForANewContainer) =
                self.take(documented).await?
        {
            return Ok(mended);
        }
        self.add(&debian::install(packages), step).await
    }

    async fn start(
        &mut self,
        service: &'static Service,
        step: &Planned,
    ) -> Result<Mended, Trouble> {
        if let mended @ (Mended::NotAllowed(_) | Mended::ForANewContainer) =
            self.install(service.package, step).await?
        {
            return Ok(mended);
        }
        match self
            .candidate
            .steps
            .iter()
            .any(|done| done.services().contains(&service))
        {
            true => Ok(Mended::InPlace),
            false => self.add(&service.start(), step).await,
        }
    }

    /// What a sentence's words stand for is our own guess, and is mended without a patch. A package
    /// that it names itself is its own error.
    async fn rename(&mut self, old: &str, step: &mut Planned) -> Result<Mended, Trouble> {
        let new = self
            .ask_index(&debian::first_available(&software::successors(old)))
            .await?
            .unwrap_or_default();
        let Wording::Asked(ask) = &step.wording else {
            return Ok(self.rewrite(with_word(step.parsed.text(), old, &new), step));
        };
        let (mut ask, Some(Wish::Software(mut named))) = (ask.clone(), step.wish().cloned()) else {
            return Ok(Mended::No);
        };
        let mut text = step
            .reworded
            .clone()
            .unwrap_or_else(|| ask.passage.text().to_owned());
        for (words, packages) in named.iter_mut().filter(|(_, packages)| packages == old) {
            if words == old && !new.is_empty() {
                if !self.may_repair {
                    return Ok(Mended::NotAllowed(format!("write `{new}` for `{old}`")));
                }
                text = text.replacen(old, &new, 1);
                words.clone_from(&new);
            }
            packages.clone_from(&new);
        }
        named.retain(|(_, packages)| !packages.is_empty());
        if named.is_empty() {
            return Ok(Mended::No);
        }
        ask.wish = Wish::Software(named);
        *step = Planned::asked_as(&step.page, ask, text, self.subject);
        // No repair was spent on it.
        self.repairs_left += 1;
        Ok(Mended::InPlace)
    }

    fn rewrite(&self, text: String, step: &mut Planned) -> Mended {
        let parsed = planned::parse(&text, self.subject);
        let installs_nothing = parsed.purpose == Purpose::SystemPackages
            && parsed
                .calls
                .iter()
                .all(|call| call.intent.packages.is_empty());
        match () {
            () if step.wish().is_some() || text == step.parsed.text() || installs_nothing => {
                Mended::No
            }
            () if !self.may_repair => Mended::NotAllowed(format!("write `{text}`")),
            () => {
                step.parsed = parsed;
                Mended::InPlace
            }
        }
    }

    pub(crate) async fn apply(
        &mut self,
        remedy: &Remedy,
        step: &mut Planned,
    ) -> Result<Mended, Trouble> {
        tracing::debug!(?remedy, "trying a remedy");
        let base = &mut self.candidate.base;
        Ok(match remedy {
            Remedy::PackageWith(path) => match self.ask_index(&debian::package_with(path)).await? {
                Some(package) => self.install(&package, step).await?,
                None => Mended::No,
            },
            Remedy::Packages(packages) => self.install(packages, step).await?,
            Remedy::OtherPackage(old) => self.rename(old, step).await?,
            Remedy::Service(service) => self.start(service, step).await?,
            Remedy::Run(command) => self.add(command, step).await?,
            Remedy::Rewrite(text) | Remedy::FewerTests(text) => self.rewrite(text.clone(), step),
            Remedy::OrdinaryUser if base.user == User::Root => {
                base.user = User::Ordinary;
                Mended::ForANewContainer
            }
            Remedy::OlderIndex if self.candidate.keeps_its_day => Mended::No,
            Remedy::OlderIndex => {
                // An example may have been stale already when the project was released.
                let days = [self.released, self.released.plus(-STALE_DAYS)];
                match days
                    .into_iter()
                    .find(|day| base.as_of.is_some_and(|now| now > *day))
                {
                    Some(day) if self.may_repair => {
                        base.as_of = Some(day);
                        Mended::ForANewContainer
                    }
                    Some(day) => Mended::NotAllowed(format!("set `as_of = \"{day}\"`")),
                    None => Mended::No,
                }
            }
            Remedy::Image(name) if self.candidate.image.is_none() => {
                self.candidate.image = Some(name.clone());
                Mended::ForANewContainer
            }
            Remedy::OrdinaryUser | Remedy::Image(_) => Mended::No,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_is_replaced_or_dropped_as_a_whole_word() {
        assert_eq!(
            with_word("apt install python-dev python git", "python", "python3"),
            "apt install python-dev python3 git"
        );
        assert_eq!(with_word("apt install a \\\n\tb", "b", ""), "apt install a");
    }
}
