//! Renames an environment variable that the project reads.

use regex::regex;

use super::names::{renamed_everywhere, unused};
use crate::ecosystem::interface::scene::prelude::*;

pub(super) const DRIFTER: Drifter = Drifter {
    name: "rename-variable",
    error_type: ErrorType::E8,
    field_kinds: &["missing-env-var"],
    propose,
};

fn propose(scene: &Scene<'_>, step: usize, rng: &mut ChaCha8Rng) -> Option<DriftSite> {
    let command = scene.procedure.original_steps().swap_remove(step);
    let mut assigned = regex!(r"(?:^|\s)([A-Z][A-Z0-9_]{3,})=").captures_iter(command.text());
    assigned.find_map(|found| {
        let old = found.get(1)?.as_str();
        let reads = |_: &str, text: &str| {
            let mut found = uses_of(old, text);
            found.retain(|range| {
                let line =
                    &text[text[..range.start].rfind('\n').map_or(0, |at| at + 1)..range.start];
                regex!(r#"(?i)\$\{?$|(?:env\w*|get|var)\s*[(\[]\s*["']$"#).is_match(line)
            });
            found
        };
        let defined_in = scene
            .source_with(&reads)
            .filter(|_| !is_other_programs(old) && !scene.is_fixed(old))?;
        let project = scene.setup.facts.metadata.name.as_deref().unwrap_or("app");
        let prefix = project.rsplit(['-', '_', '.']).next()?.to_uppercase();
        let mut names = other_names(old);
        names.extend((!old.contains(&prefix)).then(|| format!("{prefix}_{old}")));
        let new = &unused(scene, names, rng)?;
        Some(DriftSite {
            variables: [old, new].map(str::to_owned).into(),
            ..renamed_everywhere(
                scene,
                &Renaming {
                    what: "variable",
                    old,
                    new,
                    defined_in,
                },
            )
        })
    })
}

/// A project may read one of these too, but cannot rename it.
fn is_other_programs(name: &str) -> bool {
    regex!(r"^(?:HOME|LANG|USER|SHELL|DEBIAN_FRONTEND|VIRTUAL_ENV|\w*FLAGS|\w*PATH|(?:LC|PIP|UV|CARGO|FLASK|DJANGO_SETTINGS)_\w+|(?:PG|PYTHON)\w+)$").is_match(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_every_use_and_nothing_else() {
        let files = [
            ("run.sh", "echo ${APP_SETTINGS-none} $CFLAGS"),
            (".ci.yml", "APP_SETTINGS: a"),
        ];
        let (steps, changed) = drifted(&DRIFTER, "export APP_SETTINGS=a", &files).unwrap();
        assert_eq!(steps, "export APP_CONFIG=a");
        assert_eq!(changed[".ci.yml"], "APP_CONFIG: a");
        assert_eq!(
            drifted(&DRIFTER, "export CFLAGS=-g\nexport UNREAD=1", &files),
            None
        );
    }
}
