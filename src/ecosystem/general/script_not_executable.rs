//! Runs a script directly that lacks the execute bit.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "script-not-executable",
    error_type: ErrorType::E8,
    field_kinds: &["script-not-executable"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let script = site
        .call
        .arguments
        .first()
        .filter(|_| site.call.intent.is_interpreter)?;
    if !setup.facts.has_file(&script.value) || setup.facts.is_executable(&script.value) {
        return None;
    }
    let description = format!(
        "`{}` is run directly, but it is not executable; it has to be given to {}.",
        script.value, site.call.program.value
    );
    Some(site.splice(
        site.call.program.range.start..script.range.end,
        &format!("./{}", script.value.trim_start_matches("./")),
        description,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "bash scripts/seed.sh --all"),
            ["./scripts/seed.sh --all"]
        );
        assert_eq!(proposed(&MUTATOR, "bash elsewhere.sh"), [""; 0]);
    }
}
