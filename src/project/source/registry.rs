//! A published source archive, fetched by its ecosystem's own client in a container.
//!
//! The archive is taken from the gate as it passes, so the client need not get any further.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use crate::ecosystem::{Registry, normalize_name};
use crate::sandbox::{
    Builtin, Container, ContainerSpec, Hosts, Limits, Log, Policy, Sandbox, Session, Shell,
};
use crate::text::patterns::captures;
use crate::text::shell::quote;
use crate::{Error, Result};

fn command(registry: &Registry, name: &str, version: Option<&str>) -> String {
    let pin = version.map_or(String::new(), |version| {
        format!("{}{version}", registry.separator)
    });
    format!("{} {}", registry.download, quote(&format!("{name}{pin}")))
}

/// The version in the address of a source archive of `name`; `None` for any other file.
fn archive_version(registry: &Registry, name: &str, url: &str) -> Option<String> {
    // Clients escape the `+`, `~` and `!` of names and versions.
    let url = &percent_encoding::percent_decode_str(url).decode_utf8_lossy();

    let is_named = normalize_name(url).contains(&normalize_name(name));
    captures((registry.archive)(), url)
        .pop()
        .filter(|_| is_named)
}

/// Runs `command` where the registry's client is. Returns its log, and each download's address and SHA-256.
async fn ask(
    sandbox: &Sandbox,
    registry: &Registry,
    command: &str,
) -> Result<(Log, Vec<(String, String)>)> {
    let image = sandbox.image(&Builtin::full_name(registry.image)).await?;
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
            unsaved_volume: None,
            limits,
            policy,
            allows_sudo: false,
        },
    )
    .await?;
    let mut session = Session::open(&container, &BTreeMap::new()).await?;
    let deadline = Instant::now() + Duration::from_secs(limits.seconds.into());
    session
        .run(&format!("cd /tmp && {command}"), deadline)
        .await?;
    Ok((std::mem::take(&mut session.log), container.gate.downloads()))
}

/// The releases before `version`, the newest first. None where the client cannot list them.
pub(super) async fn earlier_versions(
    sandbox: &Sandbox,
    registry: &Registry,
    name: &str,
    version: &str,
) -> Result<Vec<String>> {
    let Some(listing) = &registry.listing else {
        return Ok(Vec::new());
    };
    let (log, _) = ask(
        sandbox,
        registry,
        &format!("{} {}", listing.command, quote(name)),
    )
    .await?;
    Ok((listing.before)(&log.text(), version))
}

/// Returns the archive's SHA-256, which is now among the blobs, and its version.
pub(super) async fn fetch(
    sandbox: &Sandbox,
    registry: &Registry,
    name: &str,
    version: Option<&str>,
) -> Result<(String, String)> {
    let (log, downloads) = ask(sandbox, registry, &command(registry, name, version)).await?;
    let found = downloads
        .iter()
        .find_map(|(url, sha256)| Some((sha256.clone(), archive_version(registry, name, url)?)));
    if let (None, Some(file)) = (&found, (registry.unserved)(&log.text())) {
        return Err(Error::Input(format!(
            "the mirror lists this package but lacks its upstream archive {file}; use another mirror, version or source"
        )));
    }
    let (sha256, found_version) = found.ok_or_else(|| {
        Error::Input(format!(
            "no source archive is published; check the name and version. The client said:\n{}",
            log.tail()
        ))
    })?;
    let lasting = (registry.lasting_version)(version, &log.text());
    Ok((sha256, lasting.unwrap_or(found_version)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_source_archive_is_told_from_other_downloads() {
        for (prefix, url, version) in [
            (
                "pypi:",
                "https://p.test/ab/my_tool-0.10.1b1.tar.gz",
                Some("0.10.1b1"),
            ),
            ("pypi:", "https://p.test/simple/my-tool/", None),
            ("pypi:", "https://p.test/ab/setuptools-80.0.tar.gz", None),
            (
                "crate:",
                "https://c.test/crates/my-tool/1.1.3/download",
                Some("1.1.3"),
            ),
            (
                "crate:",
                "https://c.test/crates/my-tool-2d/my-tool-2d-1.0.0%2Bb.crate",
                Some("1.0.0+b"),
            ),
            (
                "deb:",
                "http://d.test/pool/m/my-tool/my-tool_2.14.orig.tar.xz",
                Some("2.14"),
            ),
            (
                "deb:",
                "http://d.test/pool/m/my-tool/my-tool_2.14-2.debian.tar.xz",
                None,
            ),
        ] {
            let registry = crate::ecosystem::registries()
                .find(|registry| registry.prefix == prefix)
                .unwrap();
            assert_eq!(
                archive_version(registry, "my-tool", url).as_deref(),
                version,
                "{url}"
            );
        }
    }
}
