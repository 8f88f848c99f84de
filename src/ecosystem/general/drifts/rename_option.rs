//! Renames an option of the project's build or of its own program.

use regex::regex;

use super::names::{renamed_everywhere, unused};
use crate::ecosystem::interface::renaming::is_quoted;
use crate::ecosystem::interface::scene::prelude::*;

pub(super) const DRIFTER: Drifter = Drifter {
    name: "rename-option",
    error_type: ErrorType::E2,
    field_kinds: &["removed-flag"],
    propose,
};

fn propose(scene: &Scene<'_>, step: usize, rng: &mut ChaCha8Rng) -> Option<DriftSite> {
    let mut words = scene
        .sites(step)
        .flat_map(|site| site.call.arguments.iter().map(|word| (&site.call, word)));
    words.find_map(|(call, word)| {
        let found = regex!(r"^(?:-D(\w+)=|(--[a-z][\w-]+))").captures(&word.value)?;
        let old = found.get(1).or(found.get(2))?.as_str();
        let definitions = |_: &str, text: &str| {
            let mut found = uses_of(old, text);
            found.retain(|range| {
                let (before, after) = (text[..range.start].trim_end(), &text[range.end..]);
                // In CMake, in a parser of arguments, and in a shell's `case`.
                [
                    "option(",
                    "OPTION(",
                    "add_argument(\"",
                    "add_argument('",
                    "option(\"",
                    "option('",
                ]
                .iter()
                .any(|opening| before.ends_with(opening))
                    || old.starts_with("--") && (after.starts_with(')') || after.starts_with("=*)"))
            });
            found
        };
        let defined_in = scene
            .source_with(&definitions)
            .filter(|_| !scene.is_fixed(old))?;
        let new = &unused(scene, other_names(old), rng)?;
        let renaming = Renaming {
            what: "option",
            old,
            new,
            defined_in,
        };
        if !old.starts_with("--") {
            return Some(renamed_everywhere(scene, &renaming));
        }
        // Other programs have options of the same name.
        let program = [&*call.tool, call.verb()]
            [usize::from(["python", "bash", "sh"].contains(&&*call.tool))];
        let find = |path: &str, text: &str| {
            let mut found = uses_of(old, text);
            found.retain(|range| {
                let before = text[..range.start].rsplit('\n').next().unwrap_or("");
                path == defined_in
                    || before.contains(program)
                    || before.ends_with('`')
                    || path.contains("test") && is_quoted(text, range)
            });
            found
        };
        scene.renamed(&renaming, &find)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_every_use_and_nothing_else() {
        let files = [("CMakeLists.txt", "option(KELP_DB \"\" OFF)\nif(KELP_DB)")];
        let (steps, changed) = drifted(&DRIFTER, "cmake -DKELP_DB=ON .", &files).unwrap();
        assert_eq!(steps, "cmake -DKELP_DATABASE=ON .");
        let own = [
            ("kelp.py", "add_argument('--user')"),
            ("ci", "pip install --user .\npython kelp.py --user"),
        ];
        let renamed = drifted(&DRIFTER, "python kelp.py --user", &own).unwrap().1;
        assert_eq!(
            renamed["ci"],
            "pip install --user .\npython kelp.py --username"
        );
        assert!(!changed["CMakeLists.txt"].contains("KELP_DB"));
        assert_eq!(
            drifted(&DRIFTER, "cmake -DCMAKE_BUILD_TYPE=Debug .", &files),
            None
        );
    }
}
