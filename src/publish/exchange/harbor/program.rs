//! Finds the static program that each task gets as its verifier.

use std::path::{Path, PathBuf};

use crate::sandbox::Image;
use crate::{Error, Result};

pub(super) const NAME: &str = "breakme-verifier";

fn is_own_platform(platform: &str) -> bool {
    let architecture = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    platform == format!("{}/{architecture}", std::env::consts::OS)
}

/// `given` is a build to use in place of the one that was installed with breakme.
pub(super) fn find(given: Option<&Path>, image: &Image) -> Result<PathBuf> {
    let remedy = format!(
        "name a build of {NAME} for {} with --verifier",
        image.platform
    );
    if let Some(path) = given {
        let is_named = path
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(NAME));
        return match path.is_file() && is_named {
            true => Ok(path.to_owned()),
            false => Err(Error::Input(format!(
                "{} is no file called {NAME}; {remedy}",
                path.display()
            ))),
        };
    }
    if !is_own_platform(&image.platform) {
        return Err(Error::Input(format!(
            "this machine's {NAME} does not run in the images; {remedy}"
        )));
    }
    // In a library's case the running program is somebody else's.
    let beside = std::env::current_exe()?.with_file_name(NAME);
    let on_path = std::env::var_os("PATH").unwrap_or_default();
    [beside]
        .into_iter()
        .chain(std::env::split_paths(&on_path).map(|folder| folder.join(NAME)))
        .find(|path| path.is_file())
        .ok_or_else(|| {
            Error::Input(format!(
                "{NAME} is neither beside breakme nor on PATH; install both programs, or {remedy}"
            ))
        })
}
