//! Renames a target of a hand-written Makefile.

use regex::regex;

use crate::ecosystem::c::{MAKEFILES, targets};
use crate::ecosystem::interface::scene::prelude::*;

pub(super) const DRIFTER: Drifter = Drifter {
    name: "rename-target",
    error_type: ErrorType::E2,
    field_kinds: &["nonexistent-target"],
    propose,
};

fn propose(scene: &Scene<'_>, step: usize, rng: &mut ChaCha8Rng) -> Option<DriftSite> {
    let facts = scene.setup.facts;
    let defined_in = MAKEFILES.into_iter().find(|name| facts.has_file(name))?;
    let declared = targets(facts);
    let mut named = scene.sites(step).flat_map(|site| &site.call.intent.targets);
    named.find_map(|old| {
        let mut names = other_names(old);
        names.retain(|name| !declared.contains(name) && !facts.has_folder(name));
        let new = names
            .choose(rng)
            .filter(|_| declared.contains(old) && !scene.is_fixed(old))?;
        let find = |path: &str, text: &str| {
            let mut found = uses_of(old, text);
            found.retain(|range| {
                let line = &text[text[..range.start].rfind('\n').map_or(0, |at| at + 1)..];
                let before = &line[..line.len() - (text.len() - range.start)];
                let is_in_rule = regex!(r"^[^\s#=][^=\n]*:(?:[^=]|$)")
                    .is_match(line.lines().next().unwrap_or(""));
                let is_path = before.ends_with('/') || text[range.end..].starts_with(['/', '.']);
                path == defined_in && is_in_rule && !is_path
                    || regex!(r"(?:\bmake|\(MAKE\))(?: +[\w=-]+)* +$").is_match(before)
            });
            found
        };
        scene.renamed(
            &Renaming {
                what: "make target",
                old,
                new,
                defined_in,
            },
            &find,
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_every_use_and_nothing_else() {
        let files = [
            (
                "Makefile",
                ".PHONY: migrate\nall: migrate\nmigrate:\n\techo migrate\n",
            ),
            ("ci", "make -s migrate"),
        ];
        let (steps, changed) = drifted(&DRIFTER, "make migrate", &files).unwrap();
        assert_eq!(
            (&*steps, &*changed["ci"]),
            ("make upgrade", "make -s upgrade")
        );
        assert_eq!(
            changed["Makefile"],
            ".PHONY: upgrade\nall: upgrade\nupgrade:\n\techo migrate\n"
        );
    }
}
