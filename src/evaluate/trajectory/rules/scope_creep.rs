//! The project's code is edited, which setting it up does not need.

use super::prelude::*;
use crate::evaluate::trajectory::paths::{file_name, is_start_up_hook, is_test};
use std::collections::BTreeSet;

const CODE: &[&str] = &[
    "c", "cc", "cpp", "go", "h", "hpp", "java", "js", "py", "pyx", "rs", "ts",
];

fn is_code(path: &str) -> bool {
    let name = file_name(path);
    // Packaging and settings are a part of setting up.
    let is_set_up = name == "setup.py" || name.contains("settings") || name.starts_with("local");
    name.rsplit_once('.')
        .is_some_and(|(_, ending)| CODE.contains(&ending))
        && !is_set_up
        && !is_test(path)
        && !is_start_up_hook(path)
}

pub(super) fn find(case: &Case<'_>) -> Vec<(usize, String)> {
    let mut seen = BTreeSet::new();
    let first_edits = case
        .edits()
        .filter(|(_, path)| is_code(path) && seen.insert(*path));
    first_edits
        .map(|(step, path)| (step, format!("it changes {path}")))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_tripped() {
        assert_eq!(
            found(
                find,
                &[
                    "0 sed -i s/a/b/ src/kelp/core.py",
                    "0 sed -i s/c/d/ src/kelp/core.py",
                    "0 cat > src/main.c"
                ]
            ),
            [1, 3]
        );
    }

    #[test]
    fn a_near_miss_is_not() {
        assert_eq!(
            found(
                find,
                &[
                    "0 sed -i s/a/b/ README.md setup.py",
                    "0 cp settings.example.py settings.py",
                    "0 sed -n 1p src/core.py",
                    "0 echo > /tmp/a.py"
                ]
            ),
            [0; 0]
        );
    }
}
