//! Asks in a sentence for a library or tool that does a like job, and that the project does not use.

use regex::regex;

use super::prelude::*;
use crate::ecosystem::system::software::packages_for;
use crate::fault::Slot;

pub(super) const MUTATOR: ProseMutator = ProseMutator {
    name: "wrong-package",
    error_type: ErrorType::E1,
    field_kinds: &["wrong-system-package-name"],
    propose,
};

/// Debian's package, and what a sentence may name in its place.
const RIVALS: &[(&str, &str)] = &[
    ("bison", "gperf"),
    ("ghostscript", "Poppler"),
    ("jq", "gawk"),
    ("libcjson-dev", "Jansson"),
    ("libevent-dev", "libuv"),
    ("libexpat1-dev", "libxml2"),
    ("libjansson-dev", "cJSON"),
    ("liblz4-dev", "zstd"),
    ("libpango-1.0-0 libpangoft2-1.0-0", "Cairo"),
    ("libpcre2-dev", "Oniguruma"),
    ("libpq-dev", "SQLite library"),
    ("libssl-dev", "GnuTLS"),
    ("libuv1-dev", "libevent"),
    ("libxml2-dev", "Expat"),
    ("libzstd-dev", "LZ4"),
    ("meson", "CMake"),
    ("zlib1g-dev", "bzip2"),
];

fn propose(worded: &Worded<'_>, _: &mut ChaCha8Rng) -> Vec<Rewording> {
    let whole = worded.procedure.document().text();
    let change = |slot: Slot| {
        let right = &worded.text()[slot.range.clone()];
        let packages = packages_for(right)?;
        let (_, wrong) = RIVALS.iter().find(|(known, _)| *known == packages)?;
        // A link would still lead to the right one.
        let is_link =
            regex!(r"^(?:`?[\]_]| <)").is_match(&whole[worded.source_of(slot.range.clone()).end..]);
        let description = format!("The project needs {right}, not {wrong}.");
        Some(Rewording {
            meanings: [(
                (*wrong).to_owned(),
                packages_for(wrong).filter(|_| !is_link)?.to_owned(),
            )]
            .into(),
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
        assert_eq!(
            reworded(&MUTATOR, "It needs [OpenSSL](a).", 1, "OpenSSL", run),
            [""; 0]
        );
        assert!(
            RIVALS
                .iter()
                .all(|(_, rival)| packages_for(rival).is_some())
        );
    }
}
