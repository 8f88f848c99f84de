//! Asks cargo for a feature that the crate does not declare.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "unknown-feature",
    error_type: ErrorType::E1,
    field_kinds: &["wrong-extra"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let last =
        site.call.arguments.last().filter(|_| {
            site.call.tool == "cargo" && matches!(site.call.verb(), "build" | "install")
        })?;
    if site.call.argument(&["--features", "-F", "--"]).is_some()
        || !site.call.intent.packages.is_empty()
    {
        return None;
    }
    let declares = |name: &str| {
        ["features", "dependencies"].iter().any(|table| {
            setup
                .facts
                .value("Cargo.toml", &format!("{table}.{name}"))
                .is_some()
        })
    };
    let absent: Vec<&str> = ["cli", "full", "bin"]
        .into_iter()
        .filter(|name| !declares(name))
        .collect();
    let feature = absent.choose(rng)?;
    Some(site.add_after(
        last,
        &format!("--features {feature}"),
        format!("`Cargo.toml` declares no feature `{feature}`, so cargo refuses to build."),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "cargo build --release"),
            ["cargo build --release --features full"]
        );
        assert_eq!(proposed(&MUTATOR, "cargo install just"), [""; 0]);
    }
}
