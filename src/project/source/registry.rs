//! A published source archive, fetched by its ecosystem's own client in a container.
//!
//! The archive is taken from the gate as it passes, so the client need not get any further.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use super::spec::Registry;
use crate::ecosystem::normalize_name;
use crate::sandbox::{Builtin, Container, ContainerSpec, Hosts, Limits, Policy, Sandbox, Session};
use crate::text::patterns::captures;
use crate::text::shell::quote;
use crate::{Error, Result};

fn command(registry: Registry, name: &str, version: Option<&str>) -> String {
    let pinned = |separator: &str| {
        quote(&version.map_or_else(
            || name.to_owned(),
            |version| format!("{name}{separator}{version}"),
        ))
    };
    match registry {
        Registry::Pypi => format!(
            "pip download --no-deps --no-binary :all: --no-build-isolation --ignore-requires-python {}",
            pinned("==")
        ),
        Registry::Crates => format!("cargo info {}", pinned("@")),
        Registry::Debian => format!(
            "sed -i 's/^Types: deb$/Types: deb-src/; s/^deb /deb-src /' $(find /etc/apt -name '*.list' -o -name '*.sources') \
             && apt-get update && apt-get source --download-only --only-source {}",
            pinned("=")
        ),
    }
}

/// The version in the address of a source archive of `name`; `None` for any other file.
fn archive_version(registry: Registry, name: &str, url: &str) -> Option<String> {
    let pattern = match registry {
        Registry::Pypi => r"-(\d[^/-]*)\.(?:tar\.gz|tar\.bz2|tgz|zip)$",
        Registry::Crates => r"[/-](\d+\.\d+\.[^/]*?)(?:/download|\.crate)$",
        Registry::Debian => r"_(\d[^/]*?)(?:\.orig)?\.tar\.(?:gz|xz|bz2)$",
    };
    // Clients escape the `+`, `~` and `!` of names and versions.
    let url = &percent_encoding::percent_decode_str(url).decode_utf8_lossy();
    let is_packaging = url.contains(".debian.tar.") || url.contains(".orig-");
    let is_named = normalize_name(url).contains(&normalize_name(name));
    captures(pattern, url)
        .pop()
        .filter(|_| is_named && !is_packaging)
}

/// Returns the archive's SHA-256, which is now among the blobs, and its version.
pub(super) async fn fetch(
    sandbox: &Sandbox,
    registry: Registry,
    name: &str,
    version: Option<&str>,
) -> Result<(String, String)> {
    let builtin = if registry == Registry::Crates {
        Builtin::Rust
    } else {
        Builtin::Python
    };
    let image = sandbox.image(&builtin.to_string()).await?;
    let limits = Limits::default();
    let policy = Policy {
        hosts: Hosts::only(image.hosts.clone()),
        keep_bodies: true,
        ..Policy::default()
    };
    let _slot = sandbox.container_slot().await;
    let container = Container::start(
        sandbox,
        ContainerSpec {
            image: &image.id,
            volumes: image.volumes(),
            limits,
            policy,
        },
    )
    .await?;
    let mut session = Session::open(&container, &BTreeMap::new()).await?;
    let deadline = Instant::now() + Duration::from_secs(limits.seconds.into());
    session
        .run(
            &format!("cd /tmp && {}", command(registry, name, version)),
            deadline,
        )
        .await?;
    let downloads = container.gate.downloads();
    let found = downloads
        .iter()
        .find_map(|(url, sha256)| Some((sha256.clone(), archive_version(registry, name, url)?)));
    let (sha256, found_version) = found.ok_or_else(|| {
        Error::Input(format!(
            "no source archive is published; check the name and version. The client said:\n{}",
            session.log.tail()
        ))
    })?;
    // Only the index knows Debian's revision and epoch.
    let debian_version = captures(r"^Get:\d+ \S+ \S+ \S+ (\S+) \(dsc\)", &session.log.text()).pop();
    Ok((
        sha256,
        // To cargo, `1.2` means the newest `1.2.x`, which would not stay the same archive.
        version
            .filter(|_| registry != Registry::Crates)
            .map(str::to_owned)
            .or(debian_version)
            .unwrap_or(found_version),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_source_archive_is_told_from_other_downloads() {
        for (registry, url, version) in [
            (
                Registry::Pypi,
                "https://p.test/ab/my_tool-0.10.1b1.tar.gz",
                Some("0.10.1b1"),
            ),
            (Registry::Pypi, "https://p.test/simple/my-tool/", None),
            (
                Registry::Pypi,
                "https://p.test/ab/setuptools-80.0.tar.gz",
                None,
            ),
            (
                Registry::Crates,
                "https://c.test/crates/my-tool/1.1.3/download",
                Some("1.1.3"),
            ),
            (
                Registry::Crates,
                "https://c.test/crates/my-tool-2d/my-tool-2d-1.0.0%2Bb.crate",
                Some("1.0.0+b"),
            ),
            (
                Registry::Debian,
                "http://d.test/pool/m/my-tool/my-tool_2.14.orig.tar.xz",
                Some("2.14"),
            ),
            (
                Registry::Debian,
                "http://d.test/pool/m/my-tool/my-tool_2.14-2.debian.tar.xz",
                None,
            ),
        ] {
            assert_eq!(
                archive_version(registry, "my-tool", url).as_deref(),
                version,
                "{url}"
            );
        }
    }
}
