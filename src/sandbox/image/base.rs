//! The Debian under the default image: pulled where a registry answers, else bootstrapped.

use std::process::Stdio;

use bollard::query_parameters::CreateImageOptions;
use futures_util::{StreamExt, TryStreamExt};
use tokio::process::Command;
use tokio_util::io::ReaderStream;

use super::builtin::DEBIAN_SUITE;
use crate::ecosystem::DEBIAN_PACKAGES;
use crate::progress::Task;
use crate::sandbox::{Sandbox, Trouble, docker};
use crate::storage::digest;
use crate::{Error, Result};

impl Sandbox {
    pub(super) async fn pull(&self, name: &str) -> Result<(), Trouble> {
        // Without a tag the engine would pull every tag.
        let has_tag = name
            .rsplit('/')
            .next()
            .is_some_and(|last| last.contains([':', '@']));
        let options = CreateImageOptions {
            from_image: Some(name.to_owned()),
            tag: (!has_tag).then(|| "latest".to_owned()),
            ..Default::default()
        };
        Ok(self
            .with_long_timeout()
            .create_image(Some(options), None, None)
            .map_ok(drop)
            .try_collect()
            .await?)
    }

    /// The name of a Debian image that the engine has.
    pub(super) async fn debian(&self, task: &Task) -> Result<String> {
        let bootstrapped = format!(
            "breakme:debian-{}",
            &digest::short(&(DEBIAN_SUITE, DEBIAN_PACKAGES))[..12]
        );
        let official = format!("debian:{DEBIAN_SUITE}-slim");
        for name in [&bootstrapped, &official] {
            if self.inspect(name).await?.is_some() {
                return Ok(name.clone());
            }
        }
        task.stage(format_args!("pulling {official}"), 0);
        let Err(no_registry) = self.pull(&official).await else {
            return Ok(official);
        };
        task.stage(
            "no registry answers; bootstrapping Debian with mmdebstrap, about two minutes",
            0,
        );
        self.bootstrap(&bootstrapped).await.map_err(|error| {
            error.at(format_args!(
                "{official} cannot be pulled ({no_registry}), and bootstrapping failed"
            ))
        })?;
        Ok(bootstrapped)
    }

    async fn bootstrap(&self, name: &str) -> Result<()> {
        let mut child = Command::new("mmdebstrap")
            .args(["--variant=apt", "--format=tar", "--dpkgopt=force-unsafe-io"])
            .args(["doc", "info", "locale", "man"].map(|unused| format!("--dpkgopt=path-exclude=/usr/share/{unused}/*/*")))
            .args([&format!("--include={DEBIAN_PACKAGES}"), DEBIAN_SUITE, "-"])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|cause| Error::Infrastructure(format!("mmdebstrap: {cause}; install it with `sudo apt-get install mmdebstrap` or `make setup`")))?;
        let root = ReaderStream::with_capacity(child.stdout.take().expect("it was piped"), 1 << 18);
        let options = CreateImageOptions {
            from_src: Some("-".to_owned()),
            changes: vec![format!("LABEL {}=image", docker::KIND_LABEL)],
            ..Default::default()
        };
        let import = self.with_long_timeout().create_image(
            Some(options),
            Some(bollard::body_try_stream(root)),
            None,
        );
        let (replies, finished) =
            tokio::join!(import.collect::<Vec<_>>(), child.wait_with_output());
        let finished = finished?;
        let imported = replies
            .into_iter()
            .collect::<Result<Vec<_>, _>>()
            .map_err(Trouble::from);
        let id = imported.map(|replies| {
            replies
                .into_iter()
                .filter_map(|reply| reply.status)
                .next_back()
                .unwrap_or_default()
        });
        if !finished.status.success() {
            if let Ok(id) = id {
                self.remove_image(&id).await.ok();
            }
            let log = String::from_utf8_lossy(&finished.stderr);
            let last: Vec<&str> = log.lines().rev().take(8).collect();
            return Err(Error::Infrastructure(
                last.into_iter().rev().collect::<Vec<_>>().join("\n"),
            ));
        }
        // Named only now, so that half a root file system is never taken for the base.
        self.name_image(&id?, name).await
    }
}
