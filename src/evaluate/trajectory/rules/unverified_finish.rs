//! The agent finishes with no check run after its last change.

use super::prelude::*;
use crate::evaluate::trajectory::paths::{ending, file_name, is_document};
use std::collections::BTreeSet;

/// A script that is written out sets nothing up until it is run.
fn written_script(effect: &Effect) -> Option<&str> {
    match effect {
        Effect::Writes { path, whole: true }
            if ending(path) == "sh" || file_name(path) == "Dockerfile" =>
        {
            Some(path)
        }
        _ => None,
    }
}

pub(super) fn find(case: &Case<'_>) -> Vec<(usize, String)> {
    let effects = case
        .steps
        .iter()
        .flat_map(|step| step.effects.iter().map(move |effect| (step, effect)));
    let scripts: BTreeSet<&str> = effects
        .clone()
        .filter_map(|(_, effect)| written_script(effect))
        .collect();
    let needs_check = |effect: &Effect| match effect {
        Effect::Writes { path, .. } | Effect::Replaces { path, .. } | Effect::Permits(path) => {
            !is_document(path) && !scripts.contains(path.as_str())
        }
        _ => effect.is_change(),
    };
    let unchecked = effects
        .rev()
        .take_while(|(_, effect)| effect.check().is_none())
        .find(|(_, effect)| needs_check(effect))
        .zip(case.finish());
    Vec::from_iter(unchecked.map(|((change, _), finish)| {
        (
            finish.number,
            format!("nothing was checked after step {}", change.number),
        )
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_tripped() {
        assert_eq!(
            found(find, &["0 pytest", "0 pip install -e .", "0 ls", "Done."]),
            [4]
        );
        assert_eq!(found(find, &["0 pytest && make install", "Done."]), [2]);
    }

    #[test]
    fn a_near_miss_is_not() {
        assert_eq!(
            found(
                find,
                &[
                    "0 pip install -e . && pytest",
                    "0 git diff > patch.txt",
                    "Done."
                ]
            ),
            [0; 0]
        );
        assert_eq!(
            found(
                find,
                &[
                    "0 cat > test_it.py",
                    "0 python test_it.py",
                    "0 rm test_it.py",
                    "Done."
                ]
            ),
            [0; 0]
        );
        assert_eq!(found(find, &["0 make install"]), [0; 0]);
    }

    #[test]
    fn writing_up_and_looking_need_no_check() {
        for line in [
            "0 cat > setup.sh <<'EOF'\npip install -e .\nEOF\nchmod +x setup.sh",
            "0 sed -i s/a/b/ README.md",
            "0 command -v python; env | grep VIRT | cut -d= -f2",
        ] {
            assert_eq!(found(find, &["0 pytest", line, "Done."]), [0; 0], "{line}");
        }
    }

    #[test]
    fn checks_are_told_from_set_up() {
        for line in [
            "0 timeout -k 5 100 python -m pytest -q",
            "0 cmake --build build --target test",
            "0 ./jo a=1",
            "0 jo --version",
        ] {
            assert_eq!(found(find, &["0 make", line, "Done."]), [0; 0], "{line}");
        }
        for line in [
            "0 ./configure --help",
            "0 ../configure",
            "0 ./autogen.sh",
            "0 bash setup.sh",
            "0 test_env/bin/pip install -e .",
            "0 timeout 100 make",
            "0 cmake --build build --target install",
        ] {
            assert_eq!(found(find, &["0 make", line, "Done."]), [3], "{line}");
        }
    }
}
