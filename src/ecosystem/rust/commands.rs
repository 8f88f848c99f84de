//! What a call of cargo means to do.

use super::{CARGO, MANIFEST};
use crate::ecosystem::interface::{Call, Intent, Package, Pitfalls, Proposal, Purpose, Site};

fn install_without_path(site: &Site<'_>) -> Option<Proposal> {
    let path = site
        .call
        .value_of(&["--path"])
        .filter(|path| path.value == ".")?;
    let description =
        "cargo no longer installs the current folder's crate by default; it needs `--path .`.";
    Some(site.remove(site.call.argument(&["--path"])?, path, description))
}

fn named_folders(call: &Call) -> Vec<String> {
    let paths = call.values_of(&["--path", "--manifest-path"]);
    Vec::from_iter(
        paths
            .iter()
            .map(|path| path.trim_end_matches(MANIFEST).to_owned()),
    )
}

fn cargo(call: &Call) -> Intent {
    let (verb, path) = (call.verb(), call.argument(&["--path"]));
    let purpose = match verb {
        "test" => Purpose::Test,
        "build" => Purpose::Build,
        // A library's first use is also what builds it.
        "run" if call.has(&["--example"]) => Purpose::Build,
        "install" if path.is_some() => Purpose::InstallBuilt,
        "install" if call.has(&["--git"]) => Purpose::Published,
        _ => Purpose::Usage,
    };
    let names_crates = matches!(verb, "add" | "binstall" | "info")
        || verb == "install" && purpose == Purpose::Usage;
    Intent {
        toolset: Some(&CARGO),
        packages: if names_crates {
            Package::listed_in(call, 1)
        } else {
            Vec::new()
        },
        is_idle: call.has(&["--no-run", "--list"]),
        works_on: named_folders(call),
        runs_code: verb == "run",
        needs_project_folder: true,
        pitfalls: Pitfalls {
            last_argument: (call.last_argument() == ".").then_some("the path of the project"),
            needed_flag: path.map(|flag| {
                (
                    flag.clone(),
                    "cargo takes the folder for the name of a crate".to_owned(),
                )
            }),
            rejects_unknown_verb: true,
            needs_two_hyphens: true,
            offline_option: (verb == "build").then_some("--offline"),
            program_folder: Some("$HOME/.cargo/bin"),
            names_folder_of: if path.is_some() { &[MANIFEST] } else { &[] },
            removed_form: (verb == "install").then_some(install_without_path),
            ..Pitfalls::default()
        },
        ..Intent::of_subcommand(call, purpose)
    }
}

pub(super) fn interpret(call: &Call) -> Option<Intent> {
    match call.tool.as_str() {
        "cargo" => Some(cargo(call)),
        "rustup" => Some(Intent::of(call, Purpose::Download)),
        _ => None,
    }
}
