//! Runs a bash script with `sh`, which is dash on Debian.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "sh-for-bash",
    error_type: ErrorType::E2,
    field_kinds: &["sh-instead-of-bash"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let program = &site.call.program;
    let (script, text) = match site.call.tool.as_str() {
        "bash" => (site.call.verb(), "sh".to_owned()),
        tool if tool.ends_with(".sh") => (program.value.as_str(), format!("sh {}", program.value)),
        _ => return None,
    };
    let description = format!(
        "`{script}` is written for bash, but is run with `sh`, which lacks the features that it uses."
    );
    setup
        .facts
        .has_file(script)
        .then(|| site.splice(program.range.clone(), &text, description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "bash scripts/seed.sh"),
            ["sh scripts/seed.sh"]
        );
        assert_eq!(proposed(&MUTATOR, "sh scripts/seed.sh"), [""; 0]);
    }
}
