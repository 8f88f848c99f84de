//! Asks in a sentence for a library or tool that does a like job, and that the project does not use.

use regex::regex;

use super::prelude::*;
use crate::fault::Slot;

pub(super) const MUTATOR: ProseMutator = ProseMutator {
    name: "wrong-package",
    error_type: ErrorType::E1,
    field_kinds: &["wrong-system-package-name"],
    propose,
};

/// Debian's package, and the name and the package that a sentence may have in its place.
const RIVALS: &[(&str, &str, &str)] = &[
    ("bison", "gperf", "gperf"),
    ("ghostscript", "Poppler", "poppler-utils"),
    ("jq", "gawk", "gawk"),
    ("libcjson-dev", "Jansson", "libjansson-dev"),
    ("libevent-dev", "libuv", "libuv1-dev"),
    ("libexpat1-dev", "libxml2", "libxml2-dev"),
    ("libjansson-dev", "cJSON", "libcjson-dev"),
    ("liblz4-dev", "zstd", "libzstd-dev"),
    ("libpango-1.0-0", "Cairo", "libcairo2"),
    ("libpcre2-dev", "Oniguruma", "libonig-dev"),
    ("libpq-dev", "SQLite", "libsqlite3-dev"),
    ("libssl-dev", "GnuTLS", "libgnutls28-dev"),
    ("libuv1-dev", "libevent", "libevent-dev"),
    ("libxml2-dev", "Expat", "libexpat1-dev"),
    ("libzstd-dev", "LZ4", "liblz4-dev"),
    ("meson", "CMake", "cmake"),
    ("zlib1g-dev", "bzip2", "libbz2-dev"),
];

const NEARBY_BYTES: usize = 200;

fn propose(worded: &Worded<'_>, _: &mut ChaCha8Rng) -> Vec<Rewording> {
    let whole = worded.procedure.document().text();
    let change = |slot: Slot| {
        let right = &worded.text()[slot.range.clone()];
        let package = slot.meaning.as_deref().unwrap_or(right).split(' ').next()?;
        let (_, wrong, its_package) = RIVALS.iter().find(|(known, ..)| *known == package)?;
        // A link, an address or an option beside it would still lead to the right one.
        let source = worded.source_of(slot.range.clone());
        let after = &whole[source.end..whole.floor_char_boundary(source.end + NEARBY_BYTES)];
        let is_given_away = regex!(r"^(?:`?[\]_]| <)").is_match(after)
            || after.to_lowercase().contains(&right.to_lowercase());
        let description = format!("The project needs {right}, not {wrong}.");
        (!is_given_away).then(|| Rewording {
            meanings: [(wrong.to_string(), its_package.to_string())].into(),
            ..Rewording::new(vec![worded.splice(slot.range, wrong)], description)
        })
    };
    Vec::from_iter(worded.prerequisites().into_iter().filter_map(change))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        let run = "apt-get install {{OpenSSL = libssl-dev}}";
        assert_eq!(
            reworded(&MUTATOR, "It needs OpenSSL.", 1, "OpenSSL", run),
            ["It needs GnuTLS."]
        );
        for telling in [
            "It needs [OpenSSL](a).",
            "It needs OpenSSL, or WITH_OPENSSL=no.",
        ] {
            assert_eq!(reworded(&MUTATOR, telling, 1, "OpenSSL", run), [""; 0]);
        }
    }
}
