//! A git revision with its submodules. Cloning runs none of the project's code.

use std::path::Path;
use std::process::Stdio;

use tokio::process::Command;

use crate::{Error, Result};

/// What git prints when the network rather than the address is at fault.
const NETWORK_FAULTS: &[&str] = &[
    "Could not resolve",
    "Failed to connect",
    "timed out",
    "Connection re",
    "early EOF",
    "returned error: 5",
];

async fn git(folder: &Path, allow_local: bool, arguments: &[&str]) -> Result<String> {
    let output = Command::new("git")
        .current_dir(folder)
        .args([
            "-c",
            "core.autocrlf=false",
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "advice.detachedHead=false",
        ])
        .args(arguments)
        // A remote project's submodules must not read this machine's repositories.
        .env(
            "GIT_ALLOW_PROTOCOL",
            if allow_local {
                "file:git:http:https:ssh"
            } else {
                "git:http:https:ssh"
            },
        )
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("GIT_LFS_SKIP_SMUDGE", "1")
        .stdin(Stdio::null())
        .kill_on_drop(true)
        .output()
        .await
        .map_err(|cause| Error::Infrastructure(format!("git: {cause}; install git")))?;
    let complaint = format!(
        "git {}: {}",
        arguments[0],
        String::from_utf8_lossy(&output.stderr).trim()
    );
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        false if NETWORK_FAULTS.iter().any(|fault| complaint.contains(fault)) => {
            Err(Error::Infrastructure(complaint))
        }
        false => Err(Error::Input(complaint)),
    }
}

/// Checks `revision` out into the empty `folder`, and returns its commit.
pub(super) async fn check_out(url: &str, revision: Option<&str>, folder: &Path) -> Result<String> {
    let git = async |arguments: &[&str]| git(folder, url.starts_with("file://"), arguments).await;
    let revision = revision.unwrap_or("HEAD");
    git(&["init", "--quiet"]).await?;
    git(&["remote", "add", "--", "origin", url]).await?;
    // Not every server hands out one commit, and none does by an abbreviated name.
    let wanted = match git(&["fetch", "--quiet", "--depth=1", "origin", revision]).await {
        Ok(_) => "FETCH_HEAD",
        Err(Error::Input(_)) => git(&["fetch", "--quiet", "--tags", "origin"])
            .await
            .map(|_| revision)?,
        Err(other) => return Err(other),
    };
    let commit = git(&[
        "rev-parse",
        "--verify",
        "--quiet",
        &format!("{wanted}^{{commit}}"),
    ])
    .await;
    let commit = commit.map_err(|_| {
        Error::Input(format!(
            "there is no revision {revision}; name a commit, tag or branch"
        ))
    })?;
    git(&["checkout", "--quiet", &commit]).await?;
    git(&["submodule", "update", "--quiet", "--init", "--recursive"]).await?;
    Ok(commit)
}
