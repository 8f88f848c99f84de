//! The other names that a maintainer might give a thing, and where a text has a name.

use std::ops::Range;

use regex::regex;

/// Words that mean the same in the name of a file, an extra, a command or a setting.
const SYNONYMS: &[&[&str]] = &[
    &["test", "tests", "testing"],
    &["dev", "develop", "devel"],
    &["doc", "docs"],
    &["all", "full"],
    &["check", "test"],
    &["bootstrap", "autogen"],
    &["init", "setup", "create"],
    &["create", "make", "generate"],
    &["build", "compile", "make"],
    &["migrate", "upgrade"],
    &["seed", "populate", "fill"],
    &["serve", "run", "start"],
    &["settings", "config"],
    &["example", "sample", "demo"],
    &["url", "uri", "dsn"],
    &["database", "db"],
    &["dir", "path", "root"],
    &["file", "path"],
    &["module", "library", "lib"],
    &["host", "hostname", "server"],
    &["addr", "address"],
    &["user", "username"],
    &["password", "passwd", "pass"],
    &["enable", "with", "use"],
    &["local", "dev", "site"],
    &["benchmark", "bench"],
    &["analysis", "lint"],
];

fn in_case_of(model: &str, word: &str) -> String {
    match model.contains(char::is_lowercase) {
        true => word.to_owned(),
        false => word.to_uppercase(),
    }
}

/// Names that say the same as `name`. A file's ending stays.
pub(crate) fn other_names(name: &str) -> Vec<String> {
    let ending = regex!(r"(?:\.[a-z]{1,4})?$").find(name);
    let (stem, ending) = name.split_at(ending.map_or(name.len(), |ending| ending.start()));
    let mut others = Vec::new();
    for part in regex!(r"[A-Za-z]+").find_iter(stem) {
        let word = part.as_str().to_lowercase();
        let groups = SYNONYMS.iter().filter(|group| group.contains(&&*word));
        for synonym in groups.copied().flatten() {
            let (head, tail) = (&stem[..part.start()], &stem[part.end()..]);
            others.push(format!(
                "{head}{}{tail}",
                in_case_of(part.as_str(), synonym)
            ));
        }
    }
    let is_list = stem.contains("requirements");
    match regex!(r"^([A-Za-z0-9]+)([-_])([A-Za-z0-9]+)$").captures(stem) {
        Some(parts) if is_list || others.is_empty() => {
            others.push(format!("{}{}{}", &parts[3], &parts[2], &parts[1]));
        }
        _ if stem == "requirements" => {
            others.extend(["requirements-dev", "dev-requirements"].map(str::to_owned));
        }
        _ => {}
    }
    others.retain(|other| other != stem);
    Vec::from_iter(others.into_iter().map(|other| other + ending))
}

/// Whether a text that has it is likely to mean this very thing, as an ordinary word is not.
pub(crate) fn is_distinctive(name: &str) -> bool {
    name.trim_matches(['-', '_', '.']).contains(['-', '_', '.'])
        || name.len() > 3 && !name.contains(char::is_lowercase)
}

/// Where `text` has `name`, and not as a part of a longer one.
pub(crate) fn uses_of(name: &str, text: &str) -> Vec<Range<usize>> {
    let is_upper = !name.contains(char::is_lowercase);
    let goes_on = |c: char| c.is_alphanumeric() || c == '_' || c == '-' && !is_upper;
    let stands_alone = |range: &Range<usize>| {
        let before = &text[..range.start];
        (!before.ends_with(goes_on) || is_upper && before.ends_with("-D"))
            && !text[range.end..].starts_with(goes_on)
    };
    let found = text.match_indices(name).map(|(at, _)| at..at + name.len());
    Vec::from_iter(found.filter(|range| !range.is_empty() && stands_alone(range)))
}

/// Whether these bytes of `text` are a whole string of a program.
pub(crate) fn is_quoted(text: &str, range: &Range<usize>) -> bool {
    let is_within =
        |mark| text[..range.start].ends_with(mark) && text[range.end..].starts_with(mark);
    is_within('"') || is_within('\'')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_name_keeps_the_style_of_the_old() {
        assert_eq!(other_names("KELP_SETTINGS"), ["KELP_CONFIG"]);
        assert_eq!(
            other_names("init-db"),
            ["setup-db", "create-db", "init-database"]
        );
        assert_eq!(
            other_names("dev-requirements.txt").last().unwrap(),
            "requirements-dev.txt"
        );
        assert_eq!(other_names("kelp"), [""; 0]);
    }

    #[test]
    fn a_name_is_not_found_inside_another() {
        let count = |name, text| uses_of(name, text).len();
        assert_eq!(
            count("init-db", "init-db, init-dbs, re-init-db, `init-db`"),
            2
        );
        assert_eq!(
            count(
                "WITH_SSL",
                "-DWITH_SSL ${WITH_SSL-no} WITH_SSL2 NOT_WITH_SSL"
            ),
            2
        );
    }
}
