//! Relies on a file that such projects often have, and this one does not.

use super::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "absent-file",
    error_type: ErrorType::E4,
    field_kinds: &["referenced-file-absent"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let is_generated = setup.before(site).any(|earlier| {
        ["auto", "bootstrap"]
            .iter()
            .any(|name| earlier.call.tool.starts_with(name))
    });
    let usual: &[(&str, &str)] = match site.call.tool.as_str() {
        "pip" if site.installs_project() && site.is_pip_install() => &[
            ("requirements.txt", "install -r"),
            ("requirements-dev.txt", "install -r"),
        ],
        "configure" if site.call.program.value == "./configure" && !is_generated => {
            &[("autogen.sh", "./"), ("bootstrap", "./")]
        }
        _ => return None,
    };
    // Such a step would then be there twice.
    let is_named = |file: &str| setup.sites.iter().any(|other| other.text.contains(file));
    let absent: Vec<_> = usual
        .iter()
        .filter(|(file, _)| !setup.facts.has_file(file) && !is_named(file))
        .collect();
    let (file, how) = absent.choose(rng)?;
    let command = match *how {
        "./" => format!("./{file}"),
        _ => format!("{} {how} {file}", site.invocation()),
    };
    Some(site.insert(
        command,
        format!("The project has no `{file}`, and the set-up needs none."),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "./configure"),
            ["./bootstrap\n./configure"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install ."), [""; 0]);
    }
}
