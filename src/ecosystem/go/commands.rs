//! What a call of the go command means to do.

use super::{GO, MANIFEST};
use crate::ecosystem::interface::{Call, Intent, NeededFile, Package, Purpose, WantedBy};
use crate::text::shell::Word;

/// Options whose value is no package.
const VALUED_OPTIONS: &[&str] = &["-o", "-C", "-tags", "-ldflags", "-gcflags", "-modfile"];

/// The operands that name a module by its address, and so are looked up at a proxy.
fn remote_packages(call: &Call) -> Vec<Package> {
    let package = |pair: &[Word]| {
        let [before, word] = pair else { return None };
        let name = word.value.split('@').next()?.trim_end_matches("/...");
        let (host, _) = name.split_once('/')?;
        let is_remote = host.contains('.') && host.starts_with(|c: char| c.is_ascii_alphanumeric());
        (is_remote && !VALUED_OPTIONS.contains(&before.value.as_str())).then(|| Package {
            word: word.clone(),
            name: name.to_owned(),
            is_renamed_by_packagers: true,
        })
    };
    Vec::from_iter(call.arguments.windows(2).filter_map(package))
}

fn go(call: &Call) -> Intent {
    let verb = call.verb();
    let packages = if matches!(verb, "install" | "get" | "run") {
        remote_packages(call)
    } else {
        Vec::new()
    };
    let purpose = match verb {
        "install" | "get" if !packages.is_empty() => Purpose::Tools,
        "get" => Purpose::Requirements,
        "mod" if call.has(&["download", "tidy", "vendor"]) => Purpose::Requirements,
        "install" => Purpose::InstallBuilt,
        "build" => Purpose::Build,
        "generate" => Purpose::Prepare,
        "env" if call.has(&["-w"]) => Purpose::Prepare,
        "test" => Purpose::Test,
        "env" | "list" | "version" | "doc" => Purpose::Inspect,
        "fmt" | "vet" => Purpose::Upkeep,
        _ => Purpose::Usage,
    };
    let mut intent = Intent::of_subcommand(call, purpose);
    intent.toolset = Some(&GO);
    intent.is_idle = call.has(&["-n", "-list"]);
    intent.runs_code = verb == "run";
    intent.needs_project_folder = packages.is_empty() && !matches!(verb, "env" | "version");
    intent.needs_files.extend(
        intent
            .needs_project_folder
            .then(|| NeededFile::at(MANIFEST)),
    );
    intent.packages = packages;
    let output = call.value_of(&["-o"]);
    let local = call
        .operands()
        .filter(|word| word.value.starts_with("./") && Some(*word) != output);
    intent.works_on = call.values_of(&["-C"]);
    intent
        .works_on
        .extend(local.map(|word| word.value.trim_end_matches("...").to_owned()));
    if verb == "install" {
        // Go is there already, so what needs the step is a call of what it installed.
        intent.provides =
            WantedBy::Calls(|later| later.tool != "go" && !later.intent.is_preinstalled)
                .wanting("the installed program");
    }
    let pitfalls = &mut intent.pitfalls;
    pitfalls.program_folder = Some("$HOME/go/bin");
    pitfalls.needed_subcommand = call.arguments.first().filter(|_| verb == "mod").cloned();
    let output = call.argument(&["-o"]).filter(|_| verb == "build");
    pitfalls.needed_flag = output.map(|flag| {
        (
            flag.clone(),
            "go takes the program's name for a package".to_owned(),
        )
    });
    intent
}

pub(super) fn interpret(call: &Call) -> Option<Intent> {
    match call.tool.as_str() {
        "go" => Some(go(call)),
        "gofmt" | "golangci-lint" | "staticcheck" => Some(Intent::of(call, Purpose::Upkeep)),
        "goreleaser" => Some(Intent::of(call, Purpose::Release)),
        _ => None,
    }
}
