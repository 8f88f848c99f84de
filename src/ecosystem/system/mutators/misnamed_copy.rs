//! Copies a template of settings to a name that the project does not read.

use regex::regex;

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::interface::renaming::other_names;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "misnamed-copy",
    error_type: ErrorType::E4,
    field_kinds: &["wrong-file-path"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let [template, copy] = Vec::from_iter(site.call.operands())[..] else {
        return None;
    };
    let is_template = site.call.tool == "cp"
        && regex!(r"example|sample|template|default|\.dist\b").is_match(&template.value);
    let right = copy
        .value
        .rsplit('/')
        .next()
        .filter(|name| is_template && name.len() > 2)?;
    let mut names = other_names(right);
    names.extend(names.is_empty().then(|| format!("{right}.local")));
    let wrong = names.choose(rng)?;
    site.change(
        copy,
        right,
        wrong,
        format!("The project reads `{right}`, not `{wrong}`."),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "cp .env.example .env"),
            ["cp .env.example .env.local"]
        );
        assert_eq!(
            proposed(&MUTATOR, "cp settings.ini.dist conf/settings.ini"),
            ["cp settings.ini.dist conf/config.ini"]
        );
        assert_eq!(proposed(&MUTATOR, "cp kelp /usr/bin/kelp"), [""; 0]);
    }
}
