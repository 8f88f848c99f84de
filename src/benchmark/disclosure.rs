//! What a dataset leaves out, so that it can be published. No I/O.

use std::collections::BTreeSet;
use std::net::IpAddr;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::execute::{Outcome, Run};
use crate::project::source::Source;

/// What stands for a package host that is not disclosed.
const HIDDEN_HOST: &str = "[package host]";

/// What a dataset may hold besides its own records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Disclosure {
    /// The original documents. Unless this says, those whose source the dataset holds anyway.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub documents: Option<bool>,
    /// The names of the image's package hosts, which may be a company's own.
    pub hosts: bool,
}

impl Disclosure {
    pub fn has_document_of(self, source: &Source) -> bool {
        self.documents.unwrap_or(source.is_local())
    }
}

/// Takes out of a run's record what speaks of the machine that made it.
pub(super) struct Redactor {
    hidden_hosts: BTreeSet<String>,
    /// A hidden host, with any port and path.
    hosts: Option<Regex>,
    logins: Regex,
}

/// A host as logs name it: without its port, and by the domain above it.
fn spellings(host: &str) -> Vec<&str> {
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name);
    let is_address = name == "localhost" || name.parse::<IpAddr>().is_ok();
    let domain = name
        .split_once('.')
        .map(|(_, domain)| domain)
        .filter(|domain| domain.contains('.'));
    match is_address {
        // Tests print these too, with ports of their own.
        true => vec![host],
        false => [name].into_iter().chain(domain).collect(),
    }
}

impl Redactor {
    pub fn new(hidden_hosts: &BTreeSet<String>) -> Self {
        let mut names = Vec::from_iter(hidden_hosts.iter().flat_map(|host| spellings(host)));
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let names = Vec::from_iter(names.into_iter().map(regex::escape)).join("|");
        // apt and cargo also put a host into file names, before `_` and `-`.
        let pattern = format!(
            r#"(?i)\b{{start-half}}(?:{names})(?::\d+)?(?:[/_][^\s'"`<>()]*|\b{{end-half}})"#
        );
        Self {
            hidden_hosts: hidden_hosts.clone(),
            hosts: (!names.is_empty())
                .then(|| Regex::new(&pattern).expect("the names are escaped")),
            logins: Regex::new(r"://[^/\s@]+@").expect("the pattern is fixed"),
        }
    }

    fn text(&self, text: &str) -> String {
        let text = self.logins.replace_all(text, "://");
        match &self.hosts {
            Some(hosts) => hosts.replace_all(&text, HIDDEN_HOST).into_owned(),
            None => text.into_owned(),
        }
    }

    pub fn run(&self, run: &mut Run) {
        run.log = self.text(&run.log);
        // The recipe's own hosts stay whole, since a reader has to allow them by name.
        let shown = |host: &String| {
            if self.hidden_hosts.contains(host) {
                HIDDEN_HOST.to_owned()
            } else {
                host.clone()
            }
        };
        run.traffic.hosts = run.traffic.hosts.iter().map(shown).collect();
        run.traffic.refused = run
            .traffic
            .refused
            .iter()
            .map(|refusal| self.text(refusal))
            .collect();
        if let Outcome::Inconclusive { trouble, .. } = &mut run.outcome {
            trouble.forget_detail();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_goes_in_each_spelling_with_its_path_and_nothing_else_does() {
        let hosts = ["pkgs.corp.test:8081", "127.0.0.1:9000", "depot"].map(str::to_owned);
        let redactor = Redactor::new(&hosts.into());
        for (log, redacted) in [
            (
                "in https://me:key@PKGS.corp.test:8081/team/simple/ (x)",
                "in https://[package host] (x)",
            ),
            (
                "the corp.test index; lists/pkgs.corp.test_debian_dists",
                "the [package host] index; lists/[package host]",
            ),
            (
                "http://127.0.0.1:9000/a, depot: refused",
                "http://[package host] [package host]: refused",
            ),
            (
                "kelp 0.0.1 on 127.0.0.1:80, depots",
                "kelp 0.0.1 on 127.0.0.1:80, depots",
            ),
            ("https://token@forge.test/a", "https://forge.test/a"),
        ] {
            assert_eq!(redactor.text(log), redacted);
        }
    }
}
