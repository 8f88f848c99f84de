//! Gives a service's address with another port or database than the other steps set up.

use regex::regex;

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::interface::renaming::uses_of;
use crate::ecosystem::system::services::prepares_a_database;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "wrong-address",
    error_type: ErrorType::E8,
    field_kinds: &["missing-env-var"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let address = regex!(r"(?:postgres|mysql|redis)[\w+]*://[^\s/]*?(?::(\d+))?/(\w+)")
        .captures(site.text)?;
    let (right, wrong, what) = match address.get(1) {
        Some(port) => (
            port,
            (port.as_str().parse::<u32>().ok()? + 1).to_string(),
            "port",
        ),
        None => (address.get(2)?, format!("{}_dev", &address[2]), "database"),
    };
    let description = format!(
        "The address has the {what} `{wrong}`, but the service has `{}`.",
        right.as_str()
    );
    let sets_it_up = |other: &&Site<'_>| {
        !uses_of(right.as_str(), other.text).is_empty() && prepares_a_database(&other.call)
    };
    Some(
        site.splice(right.range(), &wrong, description)
            .also_at(setup.before(site).filter(sets_it_up).last()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "export URL=redis://localhost:6379/0"),
            ["export URL=redis://localhost:6380/0"]
        );
        assert_eq!(
            proposed(&MUTATOR, "export URL=postgres://a:b@localhost/sea"),
            ["export URL=postgres://a:b@localhost/sea_dev"]
        );
        assert_eq!(
            proposed(&MUTATOR, "git clone https://example.org/kelp"),
            [""; 0]
        );
    }
}
