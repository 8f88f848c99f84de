//! Loses the backslash at the end of one line of a long command.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "broken-continuation",
    error_type: ErrorType::E2,
    field_kinds: &["broken-line-continuation"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let is_first_call = setup
        .sites
        .iter()
        .find(|other| other.step == site.step)?
        .call
        .range()
        == site.call.range();
    let backslash = site.text.rfind("\\\n").filter(|_| is_first_call)?;
    let rest = site.text[backslash + 2..].trim_start();
    let description = format!(
        "The line before `{rest}` lacks its closing backslash, so the shell takes the rest for a command of its own."
    );
    Some(site.break_at(backslash, description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install a \\\n  b \\\n  c"),
            ["pip install a \\\n  b\nc"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install a b"), [""; 0]);
    }
}
