//! What the shell's own commands, git and apt mean to do.

use crate::ecosystem::interface::{Call, Intent, Package, Purpose, WantedBy};

const PREINSTALLED: &[&str] = &[
    "apt", "bash", "cat", "cd", "chmod", "cp", "echo", "export", "git", "ls", "mkdir", "sh",
    "source",
];
const OTHER_SYSTEMS: &str = "brew port yum dnf pacman makepkg zypper apk emerge pkg pkg_add pkgin choco vcpkg nix-env xcodebuild open";
/// How their scripts' names end.
const OTHER_SHELLS: &[&str] = &[
    "fish", "csh", "tcsh", "nu", "ps1", "bat", "xsh", "elv", "zsh",
];

/// The address that a `git clone` is given, and the folder that it makes.
fn clone_target(call: &Call) -> Option<(&str, &str)> {
    let mut from_url = call
        .operands()
        .map(|word| word.value.as_str())
        .skip_while(|word| !word.contains([':', '<']));
    let url = from_url.next()?;
    let last = url.trim_end_matches('/').rsplit(['/', ':']).next()?;
    let value = call.value_of(&["-b", "--branch", "--depth", "-o", "--origin", "-j"]);
    let named = from_url.next().filter(|folder| {
        call.last_argument() != url && value.is_none_or(|word| word.value != *folder)
    });
    Some((url, named.unwrap_or(last.trim_end_matches(".git"))))
}

fn git(call: &Call) -> Intent {
    let purpose = match call.verb() {
        "clone" => Purpose::Clone,
        "submodule" => Purpose::Prepare,
        "push" | "tag" | "commit" => Purpose::Release,
        "status" | "diff" | "log" | "show" | "branch" | "ls-files" | "grep" | "blame" => {
            Purpose::Inspect
        }
        _ => Purpose::Usage,
    };
    let mut intent = Intent::of_subcommand(call, purpose);
    if let Some((url, folder)) = clone_target(call).filter(|_| purpose == Purpose::Clone) {
        (intent.clones, intent.creates) = (Some(url.to_owned()), Some(folder.to_owned()));
        intent.provides =
            WantedBy::Path(folder.to_owned()).wanting(format!("the folder `{folder}`"));
    } else if call.verb() == "submodule" {
        intent.pitfalls.needed_subcommand = call.arguments.first().cloned();
    }
    intent
}

fn apt(call: &Call) -> Intent {
    let mut intent = Intent::of_subcommand(call, Purpose::Usage);
    intent.is_idle = call.has(&["-s", "--simulate", "-d", "--download-only"]);
    match call.verb() {
        "update" => {
            intent.purpose = Purpose::SystemPackages;
            intent.provides =
                WantedBy::Calls(|later| later.is("apt", "install")).wanting("the package lists");
        }
        "install" => {
            intent.purpose = Purpose::SystemPackages;
            intent.packages = Package::listed_in(call, 1);
            intent.provides = WantedBy::ProjectCode.wanting("the installed packages");
            intent.pitfalls.lists_system_packages = true;
        }
        "build-dep" => {
            intent.purpose = Purpose::SystemPackages;
            intent.packages = Package::listed_in(call, 1);
            intent.installs_their_needs = true;
        }
        "download" | "source" | "reinstall" => intent.packages = Package::listed_in(call, 1),
        "remove" | "purge" => {
            intent.removes = Vec::from_iter(call.operands().skip(1).map(|word| word.value.clone()))
        }
        "list" | "show" | "check" => intent.purpose = Purpose::Inspect,
        _ => {}
    }
    intent
}

/// For the programs that make, move or mark files.
fn file_tool(call: &Call) -> Intent {
    let path = call.operands().last().map_or("", |word| &word.value);
    let at_path = WantedBy::Path(path.to_owned());
    let mut intent = Intent::of(
        call,
        if call.tool == "mv" {
            Purpose::Usage
        } else {
            Purpose::Prepare
        },
    );
    intent.provides = match call.tool.as_str() {
        "mkdir" => at_path.wanting(format!("the folder `{path}`")),
        "chmod" => at_path.wanting(format!("permission to execute `{path}`")),
        _ => WantedBy::ProjectCode.wanting(format!("the file `{path}`")),
    };
    let recursive = call
        .argument(&["-r", "-R", "-a"])
        .filter(|_| call.tool == "cp");
    intent.pitfalls.needed_flag =
        recursive.map(|flag| (flag.clone(), "the folder is not copied".to_owned()));
    intent
}

/// Whether a file that is sourced is there to set the shell up for the project.
fn holds_settings(path: &str) -> bool {
    let is_outside =
        path.starts_with(['~', '/']) || path.starts_with("$HOME") || path.starts_with("${HOME");
    // As the shell functions of a tool that a step has installed.
    let is_installed = path.starts_with("/usr/") && path.ends_with(".sh");
    !path.is_empty()
        && (!is_outside || is_installed)
        && !path.contains("complet")
        && Purpose::of_script(path) != Purpose::Test
}

pub(super) fn interpret(call: &Call) -> Option<Intent> {
    let (plain, operand) = (|purpose| Intent::of(call, purpose), call.verb());
    let mut intent = match call.tool.as_str() {
        "git" => git(call),
        "apt" => apt(call),
        "dpkg" if call.has(&["-l", "-L", "-s", "-S"]) => plain(Purpose::Inspect),
        "bash" | "sh" => Intent::of_interpreter(call),
        "mkdir" | "chmod" | "cp" | "mv" | "ln" => file_tool(call),
        "cd" => Intent {
            provides: WantedBy::ProjectFolder.wanting(format!("`{operand}` as its working folder")),
            ..plain(Purpose::Enter)
        },
        "pushd" | "popd" => plain(Purpose::Enter),
        "declare" | "typeset" | "readonly" | "unset" if !operand.is_empty() => {
            plain(Purpose::Prepare)
        }
        // Its other options, such as `-e`, would change how the later steps run.
        "set" if matches!(call.last_argument(), "-a" | "+a" | "allexport") => Intent {
            exports_assignments: call.has(&["-a", "-o"]),
            ..plain(Purpose::Prepare)
        },
        "export" => Intent {
            provides: WantedBy::ProjectCode
                .wanting(format!("the variable `{}`", operand.split('=').next()?)),
            ..plain(Purpose::Prepare)
        },
        "source" if operand.contains("activate") => {
            let folder = operand.strip_suffix("/bin/activate");
            Intent {
                activates: folder.map(str::to_owned),
                provides: folder.and(WantedBy::ProjectCode.wanting("the active environment")),
                ..plain(Purpose::Activate)
            }
        }
        "source" if holds_settings(operand) => plain(Purpose::Prepare),
        // Clients of registries that have no ecosystem here.
        "npm" | "yarn" | "pnpm" | "gem" if matches!(operand, "install" | "add" | "i") => Intent {
            packages: Package::listed_in(call, 1),
            ..plain(Purpose::Usage)
        },
        "npx" => Intent {
            packages: Vec::from_iter(Package::listed_in(call, 0).into_iter().take(1)),
            ..plain(Purpose::Usage)
        },
        "touch" | "ldconfig" => plain(Purpose::Prepare),
        "docker" | "docker-compose" | "podman" | "kubectl" | "helm" | "vagrant" => {
            plain(Purpose::Container)
        }
        "curl" | "wget" => plain(Purpose::Download),
        "vi" | "vim" | "nano" | "read" => plain(Purpose::Blocking),
        tool if OTHER_SYSTEMS.split(' ').any(|other| other == tool) => plain(Purpose::OtherSystem),
        tool if PREINSTALLED.contains(&tool) => plain(Purpose::Usage),
        _ => return None,
    };
    intent.is_for_other_shell = call.tool == "source"
        && operand
            .rsplit_once('.')
            .is_some_and(|(_, ending)| OTHER_SHELLS.contains(&ending));
    intent.is_preinstalled = PREINSTALLED.contains(&call.tool.as_str());
    Some(intent)
}

#[cfg(test)]
mod tests {
    use crate::ecosystem::calls;

    #[test]
    fn a_clone_names_its_folder() {
        for (command, folder) in [
            ("git clone https://example.org/a/b.git", "b"),
            ("git clone --depth 1 git@example.org:a/b.git here", "here"),
            ("git clone https://example.org/<you>/b/ --branch dev", "b"),
        ] {
            assert_eq!(calls(command)[0].intent.clone_target().unwrap().1, folder);
        }
    }
}
