//! Sets `PATH` to one folder instead of adding that folder to it.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "overwritten-path",
    error_type: ErrorType::E8,
    field_kinds: &["missing-env-var"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let folder_of = |site: &Site<'_>| site.call.intent.pitfalls.program_folder;
    let folder = folder_of(site)?;
    let uses_environment = site
        .call
        .intent
        .toolset
        .is_some_and(|toolset| toolset.uses_environments);
    // An environment has its own folder on `PATH`.
    if uses_environment && setup.is_in_environment(site)
        || setup
            .before(site)
            .any(|earlier| folder_of(earlier) == Some(folder))
    {
        return None;
    }
    let description = format!(
        "`PATH` is set to `{folder}` alone, without `:$PATH`, so the system's programs are no longer found."
    );
    Some(site.precede(
        format!("export PATH=\"{folder}\""),
        format!("export PATH=\"{folder}:$PATH\""),
        description,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "cargo fetch\ncargo build"),
            ["export PATH=\"$HOME/.cargo/bin\"\ncargo fetch\ncargo build"]
        );
        assert_eq!(proposed(&MUTATOR, "make"), [""; 0]);
    }
}
