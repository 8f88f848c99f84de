//! Has go build from a `vendor` folder that the project does not have.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "unvendored-build",
    error_type: ErrorType::E8,
    field_kinds: &["wrong-or-missing-flag"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let call = &site.call;
    let builds_project =
        (call.is("go", "build") || call.is("go", "install")) && call.intent.packages.is_empty();
    let is_vendored = setup.facts.has_folder("vendor")
        || setup
            .sites
            .iter()
            .any(|other| other.text.contains("vendor"));
    let description = "`-mod=vendor` takes the dependencies from a `vendor` folder, which the project does not have and no step makes.";
    let verb = call
        .operands()
        .next()
        .filter(|_| builds_project && !is_vendored && !site.text.contains("-mod"))?;
    Some(site.add_after(verb, "-mod=vendor", description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(proposed(&MUTATOR, "go build ."), ["go build -mod=vendor ."]);
        assert_eq!(proposed(&MUTATOR, "go mod vendor\ngo build ."), [""; 0]);
    }
}
