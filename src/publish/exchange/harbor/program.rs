//! The files with which breakme starts in a task's verifier.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sandbox::Image;
use crate::{Error, Result};

/// The libraries and the loader in what `ldd` prints, which names each by its path.
fn libraries(listing: &str) -> impl Iterator<Item = PathBuf> {
    listing.lines().filter_map(|line| {
        let path = line[line.find('/')?..].rsplit_once(" (")?.0;
        Some(PathBuf::from(path))
    })
}

fn is_own_platform(platform: &str) -> bool {
    let architecture = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    platform == format!("{}/{architecture}", std::env::consts::OS)
}

/// Each file with its name in `tests/bin`. `given` is a build to use in place of this process's.
pub(super) fn files(given: Option<&Path>, image: &Image) -> Result<Vec<(String, PathBuf)>> {
    let program = |path: PathBuf| ("breakme".to_owned(), path);
    if let Some(path) = given {
        return match path.is_file() {
            true => Ok(vec![program(path.to_owned())]),
            false => Err(Error::Input(format!(
                "--verifier {} is not a file; name a build of breakme for {}",
                path.display(),
                image.platform
            ))),
        };
    }
    if !is_own_platform(&image.platform) {
        return Err(Error::Input(format!(
            "the tasks' verifier is breakme itself, and this build does not run on {}; name one that does with --verifier",
            image.platform
        )));
    }
    let own = std::env::current_exe()?;
    // A static build has no libraries to list, and without `ldd` the image's have to do.
    let listing = Command::new("ldd").arg(&own).output();
    let listing = listing.map_or_else(|_| Vec::new(), |output| output.stdout);
    let named = |path: PathBuf| Some((path.file_name()?.to_str()?.to_owned(), path));
    Ok(libraries(&String::from_utf8_lossy(&listing))
        .filter_map(named)
        .chain([program(own)])
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libraries_are_those_with_a_file() {
        let listing = "\tlinux-vdso.so.1 (0x7f)\n\tlibc.so.6 => /my lib/libc.so.6 (0x7e)\n\
                       \tlibm.so.6 => not found\n\t/lib64/ld-linux-x86-64.so.2 (0x7d)\n";
        assert_eq!(
            Vec::from_iter(libraries(listing)),
            ["/my lib/libc.so.6", "/lib64/ld-linux-x86-64.so.2"].map(PathBuf::from)
        );
    }
}
