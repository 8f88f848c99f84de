//! Flips the default of a CMake option that the goal depends on.

use regex::regex;

use crate::ecosystem::interface::scene::prelude::*;
use crate::ecosystem::interface::{Purpose, Site};
use crate::fault::{Early, FileChange, Mismatch};
use crate::text::document::Splice;

pub(super) const DRIFTER: Drifter = Drifter {
    name: "flip-default",
    error_type: ErrorType::E2,
    field_kinds: &["wrong-or-missing-flag"],
    propose,
};

const LISTS: &str = "CMakeLists.txt";

fn propose(scene: &Scene<'_>, step: usize, rng: &mut ChaCha8Rng) -> Option<DriftSite> {
    let is_configuring = |site: &&Site<'_>| {
        site.call.tool == "cmake" && site.call.intent.purpose == Purpose::Configure
    };
    let site = scene.sites(step).find(is_configuring)?;
    let text = scene.files.text(LISTS)?;
    let options =
        regex!(r#"(?i)\boption\s*\(\s*(\w+)\s+"[^"]*"\s+(ON|OFF)\s*\)"#).captures_iter(text);
    let options = Vec::from_iter(options.filter(|option| {
        let name = option[1].to_uppercase();
        // Turning something on that was off breaks nothing.
        let is_built =
            option[2].eq_ignore_ascii_case("on") != regex!(r"WITHOUT|DISABLE|NO_").is_match(&name);
        is_built && is_wanted(&name, scene.fixed) && !site.text.contains(&option[1])
    }));
    let option = options.choose(rng)?;
    let (name, default) = (&option[1], option.get(2)?);
    let was = default.as_str().to_uppercase();
    let now = if was == "ON" { "OFF" } else { "ON" };
    let flipped = FileChange::Edit {
        path: LISTS.to_owned(),
        splices: vec![Splice::of(text, default.range(), now)],
    };
    let (head, tail) = site.text.split_at(site.call.program.range.end);
    let description = format!(
        "`{name}` is {now} by default, so the build lacks what the goal needs; pass `-D{name}={was}`."
    );
    let stale = Mismatch::shown_by(LISTS, name, description);
    Some(DriftSite {
        early: Early::Decoy,
        ..scene.reworded(
            step,
            &format!("{head} -D{name}={was}{tail}"),
            vec![flipped],
            stale,
        )
    })
}

/// Whether the task asks for what this option builds.
fn is_wanted(option: &str, check: &str) -> bool {
    let wishes = [
        ("SHARED", ".so"),
        ("STATIC", ".a "),
        ("TEST", " test"),
        ("TEST", " check"),
        ("TEST", "ctest"),
    ];
    let mut wishes = wishes.into_iter();
    wishes.any(|(part, sign)| option.contains(part) && check.contains(sign))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_every_use_and_nothing_else() {
        let files = [(
            LISTS,
            "option(KELP_DOCS \"\" ON)\noption(KELP_WITHOUT_TESTS \"Skip\" OFF)",
        )];
        let (steps, changed) = drifted(&DRIFTER, "cmake ..", &files).unwrap();
        assert_eq!(steps, "cmake -DKELP_WITHOUT_TESTS=OFF ..");
        assert_eq!(
            changed[LISTS],
            "option(KELP_DOCS \"\" ON)\noption(KELP_WITHOUT_TESTS \"Skip\" ON)"
        );
    }
}
