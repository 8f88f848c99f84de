//! Leaves out the step that makes a database, its tables or rows, or generated files.

use regex::regex;

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::system::services::prepares_a_database;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-data-step",
    error_type: ErrorType::E6,
    field_kinds: &["missing-prerequisite-step"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let makes_data = regex!(
        r"(?:^|/)(?:migrate|upgrade|seed|populate|loaddata|collectstatic|compilemessages|(?:init|create|setup|build|compile|generate|make)[-_][\w.-]+)$"
    );
    let mut words = [&site.call.program].into_iter().chain(site.call.operands());
    let is_meant = prepares_a_database(&site.call)
        || !site.call.intent.is_set_up_tool
            && !site.call.intent.is_preinstalled
            && words.any(|word| makes_data.is_match(&word.value));
    let next = setup.after(site).next().filter(|_| is_meant)?;
    let description = format!(
        "The step `{}` is missing, so what it makes is not there when it is needed.",
        site.text
    );
    // The step could be put back anywhere before the site is started.
    let starts_the_site = |later: &&Site<'_>| {
        later.step > next.step && later.call.has(&["run", "runserver", "serve", "start"])
    };
    Some(
        site.leave_out(next, description)?
            .also_at(setup.after(site).find(starts_the_site)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "kelp migrate\nkelp serve"),
            ["kelp serve"]
        );
        assert_eq!(
            proposed(&MUTATOR, "createdb kelp\nkelp serve"),
            ["kelp serve"]
        );
        assert_eq!(proposed(&MUTATOR, "apt-get upgrade\nkelp serve"), [""; 0]);
    }
}
