//! The build that a programmer would choose, told where the check looks for its results.

use std::collections::BTreeSet;

use crate::ecosystem::interface::Facts;
use crate::text::shell::quote;

/// Programs that a check calls, and that no project has to install.
const SYSTEM_PROGRAMS: &str = "ar awk bash cat cc cd cmake cmp ctest diff echo false gcc grep head ldd ls make meson ninja nm \
    perl printf python python3 sed sh sort tail test true wc [";

/// Changes the `usual` commands as far as what the check `needs` calls for.
pub(super) fn adapt(usual: Vec<String>, facts: &Facts, needs: &BTreeSet<String>) -> Vec<String> {
    let folders = needs
        .iter()
        .filter_map(|need| Some(need.trim_start_matches("./").split_once('/')?.0));
    let build_folder = folders
        .map(quote)
        .find(|folder| !facts.has_folder(folder) && !folder.starts_with(['.', '\'']));
    let uses_libtool = needs.iter().any(|need| need.contains(".libs/"));
    let generate = ["autogen.sh", "bootstrap"]
        .into_iter()
        .find(|script| facts.is_executable(script));
    let generate = generate.map_or("autoreconf -i".to_owned(), |script| format!("./{script}"));
    let mut commands = match build_folder {
        Some(folder) => {
            let configure = match () {
                () if facts.has_file("CMakeLists.txt") && !uses_libtool => "cmake ..",
                () if facts.has_file("configure") => "../configure",
                () if facts.has_file("meson.build") => {
                    return vec![
                        format!("meson setup {folder}"),
                        format!("ninja -C {folder}"),
                    ];
                }
                () => return usual,
            };
            vec![
                format!("mkdir {folder}"),
                format!("cd {folder}"),
                configure.to_owned(),
                "make".to_owned(),
            ]
        }
        None if facts.has_file("configure.ac") && !facts.has_file("configure") => {
            vec![generate, "./configure".to_owned(), "make".to_owned()]
        }
        None => usual,
    };
    let is_installed = |need: &String| {
        !need.contains('/')
            && !SYSTEM_PROGRAMS
                .split_whitespace()
                .any(|known| known == need)
            && !need.contains("build")
    };
    if commands.last().is_some_and(|last| last == "make") && needs.iter().any(is_installed) {
        commands.extend(["make install".to_owned(), "ldconfig".to_owned()]);
    }
    commands
}

#[cfg(test)]
mod tests {
    use crate::ecosystem::{Facts, owner_of};

    #[test]
    fn the_build_goes_where_the_check_looks() {
        let both = [
            ("CMakeLists.txt", ""),
            ("configure.ac", ""),
            ("bootstrap", "#!/bin/sh"),
            ("src/a.c", ""),
        ];
        for (files, needs, expected) in [
            (
                &both[..],
                "nm out/libkelp.a make",
                "mkdir out; cd out; cmake ..; make",
            ),
            (
                &both[..],
                "nm src/.libs/libkelp.a make",
                "./bootstrap; ./configure; make",
            ),
            (&[("Makefile", "")], "kelp", "make; make install; ldconfig"),
            (
                &[("Cargo.toml", "")],
                "ldd target/release/kelp cargo",
                "cargo fetch; cargo build --release",
            ),
        ] {
            let facts = Facts::of(files);
            let commands = owner_of(&facts)
                .blind_install(&facts, &needs.split(' ').map(str::to_owned).collect());
            assert_eq!(commands.join("; "), expected);
        }
    }
}
