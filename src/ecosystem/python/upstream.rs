//! Which pin may mend a set-up that a later day's packages have broken.

use pep440_rs::Version;

use super::pip::install_arguments;
use crate::ecosystem::interface::{Installed, Setup, normalize_name};

/// A dependency that has moved on, and that the failure names.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Suspect {
    pub name: String,
    /// The version that the failing run got.
    pub version: String,
    /// Keeps it to the series that worked.
    pub pin: String,
}

/// The likeliest first: the one that `log` names last.
pub(crate) fn suspects(working: &Installed, failing: &Installed, log: &str) -> Vec<Suspect> {
    let log = normalize_name(log);
    let suspect = |(name, version): (&String, &String)| {
        let (was, is): (Version, Version) =
            (working.get(name)?.parse().ok()?, version.parse().ok()?);
        let part = |at: usize| was.release().get(at).copied().unwrap_or(0);
        let bound = Version::new([part(0), part(1) + 1]);
        let named_at = log.rfind(name.as_str()).filter(|_| is >= bound)?;
        let pin = format!("'{name}<{bound}'");
        Some((
            named_at,
            Suspect {
                name: name.clone(),
                version: version.clone(),
                pin,
            },
        ))
    };
    let mut found = Vec::from_iter(failing.iter().filter_map(suspect));
    found.sort_by_key(|(named_at, _)| std::cmp::Reverse(*named_at));
    Vec::from_iter(found.into_iter().map(|(_, suspect)| suspect))
}

/// Each step that installs with pip, and how it reads with `pin`.
pub(crate) fn pinning(setup: &Setup<'_>, pin: &str) -> Vec<(usize, String)> {
    let sites = setup.sites.iter();
    let installs = sites.filter(|site| !install_arguments(&site.call).is_empty());
    let pinned = installs.filter_map(|site| {
        Some((
            site.step,
            site.with_pin(site.call.arguments.last()?, pin).text,
        ))
    });
    Vec::from_iter(pinned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suspect_has_a_new_series_and_is_named_in_the_log() {
        let installed = |versions: [&str; 4]| {
            let names = ["click", "idna", "jinja2", "werkzeug"].map(str::to_owned);
            Installed::from_iter(names.into_iter().zip(versions.map(str::to_owned)))
        };
        let found = suspects(
            &installed(["8.1.3", "3.3", "3.1.2", "2.2.2"]),
            &installed(["8.2.0", "3.7", "3.1.4", "3.0.3"]),
            "click/core.py, Jinja2: cannot import url_quote from Werkzeug",
        );
        assert_eq!(
            Vec::from_iter(found.iter().map(|suspect| &suspect.pin)),
            ["'werkzeug<2.3'", "'click<8.2'"]
        );
    }
}
