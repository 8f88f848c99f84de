//! Creates a database that its user does not own, which was enough before PostgreSQL 15.

use regex::regex;

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-owner",
    error_type: ErrorType::E7,
    field_kinds: &["wrong-or-missing-flag"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let owner = regex!(r"(?: (?:WITH )?OWNER(?: =)?| --owner| -O)[ =](\w+)").captures(site.text);
    let owner = owner.filter(|_| ["psql", "createdb"].contains(&&*site.call.tool))?;
    let description = format!(
        "The database is not owned by `{}`. Since PostgreSQL 15 only its owner may create tables in the public schema.",
        &owner[1]
    );
    Some(site.splice(owner.get(0)?.range(), "", description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(proposed(&MUTATOR, "createdb -O kelp sea"), ["createdb sea"]);
        assert_eq!(
            proposed(&MUTATOR, "psql -c 'CREATE DATABASE sea OWNER kelp'"),
            ["psql -c 'CREATE DATABASE sea'"]
        );
        assert_eq!(proposed(&MUTATOR, "createdb sea"), [""; 0]);
    }
}
