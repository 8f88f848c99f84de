//! Enters a folder by a name that it does not have.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "wrong-directory",
    error_type: ErrorType::E4,
    field_kinds: &["wrong-directory"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let folder = site
        .call
        .operands()
        .next()
        .filter(|_| site.call.tool == "cd")?;
    let right = folder.value.trim_end_matches('/');
    if right.contains(['/', '.', '~', '$']) {
        return None;
    }
    let (wrong, reason) = if setup.facts.has_folder(right) && site.step > 1
        || setup
            .before(site)
            .any(|earlier| earlier.call.tool == "mkdir")
    {
        (
            neighbours(right)
                .into_iter()
                .find(|other| !setup.facts.has_folder(other))?,
            "the folder is",
        )
    } else {
        // What the folder is called when the project is downloaded as an archive, or imported.
        let names = [
            format!("{right}-main"),
            format!("{right}-master"),
            right.replace('-', "_"),
        ];
        (
            names
                .into_iter()
                .filter(|other| other != right)
                .collect::<Vec<_>>()
                .choose(rng)?
                .clone(),
            "the checkout is in",
        )
    };
    let proposal = site.change(
        folder,
        right,
        &wrong,
        format!("There is no folder `{wrong}`; {reason} `{right}`."),
    )?;
    let creation = setup
        .before(site)
        .find(|earlier| earlier.call.tool == "mkdir" && earlier.call.argument(&[right]).is_some());
    Some(proposal.also_at(creation))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "mkdir build\ncd build"),
            ["mkdir build\ncd _build"]
        );
        assert_eq!(proposed(&MUTATOR, "cd .."), [""; 0]);
    }
}
