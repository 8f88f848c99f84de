//! Sets `PATH` to one folder instead of adding that folder to it.

use super::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "overwritten-path",
    error_type: ErrorType::E8,
    field_kinds: &["missing-env-var"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let is_first = |wanted: fn(&Site<'_>) -> bool| wanted(site) && !setup.before(site).any(wanted);
    let folder = if is_first(|site| site.call.tool == "cargo") {
        "$HOME/.cargo/bin"
    } else if is_first(|site| site.call.is("pip", "install")) && !setup.is_in_environment(site) {
        "$HOME/.local/bin"
    } else if is_first(|site| site.configures_cmake() || site.call.tool == "configure") {
        "/usr/local/bin"
    } else {
        return None;
    };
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
