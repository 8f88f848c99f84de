//! What a call of a build tool means to do.

use super::MAKEFILES;
use crate::ecosystem::interface::{
    Call, Intent, NeededFile, Provision, Purpose, Setup, Site, WantedBy,
};
use crate::text::shell::Word;
use regex::regex;

const TEST_TARGETS: &[&str] = &["check", "test", "tests"];
const PROGRAM_FOLDER: &str = "/usr/local/bin";

pub(super) fn configures_cmake(call: &Call) -> bool {
    call.tool == "cmake" && !call.has(&["--build", "--install", "-E", "-P", "--version"])
}

fn configured_build() -> Option<Provision> {
    WantedBy::Calls(|later| matches!(later.tool.as_str(), "make" | "cmake" | "ninja" | "ctest"))
        .wanting("a configured build")
}

fn make(call: &Call) -> Intent {
    let is_value = |pair: &[Word]| match pair[0].value.as_str() {
        "-C" | "--directory" | "-f" | "--file" => true,
        "-j" | "--jobs" | "-l" => pair[1]
            .value
            .starts_with(|c: char| c.is_ascii_digit() || "$`".contains(c)),
        _ => false,
    };
    let values = Vec::from_iter(
        call.arguments
            .windows(2)
            .filter(|pair| is_value(pair))
            .map(|pair| &pair[1]),
    );
    let targets = call
        .operands()
        .filter(|word| !values.contains(word) && !word.value.contains('='));
    let targets = Vec::from_iter(targets.map(|word| word.value.clone()));
    let purpose_of = |target: &String| match target.as_str() {
        "check" | "distcheck" => Purpose::Test,
        _ if target.contains("test") => Purpose::Test,
        "install" => Purpose::InstallBuilt,
        "all" | "build" => Purpose::Build,
        "release" | "dist" | "upload" | "publish" | "deploy" => Purpose::Release,
        _ => Purpose::Upkeep,
    };
    let purpose = targets
        .iter()
        .map(purpose_of)
        .max()
        .unwrap_or(Purpose::Build);
    let mut intent = Intent::of_subcommand(call, purpose);
    if matches!(call.verb(), "" | "all") {
        intent.action = "make".to_owned();
        intent.provides =
            WantedBy::Calls(|later| later.is("make", "test") || later.tool == "ctest")
                .wanting("the built programs");
    } else {
        intent.provides = WantedBy::Calls(|later| later.intent.activates.is_some())
            .wanting("the environment that it activates");
    }
    intent.targets = targets;
    let idling = regex!(
        r"^(?:-[bBdekprRsSw]*[inqtv][bBdekprRsSwinqtv]*$|--(?:just-print|recon|question|touch|ignore-errors)|(?:SHELL|\.SHELLFLAGS|MAKEFLAGS)=)"
    );
    intent.is_idle = call
        .wrappers
        .iter()
        .filter(|word| word.value.contains('='))
        .chain(&call.arguments)
        .any(|word| idling.is_match(&word.value));
    intent.needs_files = vec![NeededFile {
        paths: MAKEFILES.map(str::to_owned).into(),
        made_by: Some(Purpose::Configure),
    }];
    intent.pitfalls.rejects_unknown_verb = call.verb() == "install";
    intent
}

fn cmake(call: &Call) -> Intent {
    let target = call.value_of(&["--target", "-t"]);
    let generator = call.value_of(&["-G"]);
    let purpose = if call.has(&["--install", "install"]) {
        Purpose::InstallBuilt
    } else if target.is_some_and(|target| TEST_TARGETS.contains(&target.value.as_str())) {
        Purpose::Test
    } else if call.has(&["--build"]) {
        Purpose::Build
    } else if generator.is_none_or(|name| name.value == "Ninja" || name.value.starts_with("Unix")) {
        Purpose::Configure
    } else {
        Purpose::OtherSystem
    };
    let mut intent = Intent::of(call, purpose);
    intent.needs_files = vec![NeededFile::at("CMakeLists.txt")];
    intent.is_idle = target.is_some_and(|target| matches!(target.value.as_str(), "help" | "clean"))
        || call.has(&["-n"]);
    intent.provides = configured_build();
    intent.pitfalls.last_argument =
        (call.last_argument() == "..").then_some("the path of the sources");
    let mode = call.argument(&["--build", "--install"]);
    intent.pitfalls.needed_flag =
        mode.map(|flag| (flag.clone(), "cmake only configures again".to_owned()));
    if configures_cmake(call) {
        intent.pitfalls.program_folder = Some(PROGRAM_FOLDER);
        intent.pitfalls.names_folder_of = &["CMakeLists.txt"];
    }
    intent
}

fn meson(call: &Call) -> Intent {
    let purpose = match call.verb() {
        "test" => Purpose::Test,
        _ if call.has(&["install"]) => Purpose::InstallBuilt,
        "compile" => Purpose::Build,
        // It lists or changes the options of a build that is configured already.
        "configure" => Purpose::Upkeep,
        _ => Purpose::Configure,
    };
    let mut intent = Intent::of(call, purpose);
    intent.needs_files = vec![NeededFile::at("meson.build")];
    intent.provides = configured_build();
    intent.pitfalls.needed_subcommand = call
        .arguments
        .first()
        .filter(|_| call.verb() == "compile")
        .cloned();
    intent
}

/// The scripts that generate `configure` in other projects.
fn generating_scripts(site: &Site<'_>, setup: &Setup<'_>) -> Vec<(&'static str, String)> {
    let generates = |earlier: &Site<'_>| {
        ["auto", "bootstrap"]
            .iter()
            .any(|name| earlier.call.tool.starts_with(name))
    };
    let scripts = ["autogen.sh", "bootstrap"]
        .into_iter()
        .filter(|_| !setup.before(site).any(generates));
    Vec::from_iter(scripts.map(|script| (script, format!("./{script}"))))
}

fn configure(call: &Call) -> Intent {
    let mut intent = Intent::of_unknown_program(call);
    intent.needs_files = vec![NeededFile {
        made_by: Some(Purpose::Prepare),
        ..NeededFile::at("configure")
    }];
    intent.provides = configured_build();
    intent.pitfalls.program_folder = Some(PROGRAM_FOLDER);
    if call.program.value == "./configure" {
        intent.pitfalls.runs_beside = &["configure"];
        intent.pitfalls.usual_files = Some(generating_scripts);
    }
    intent
}

/// For `autoreconf`, and the scripts that projects wrap around it.
fn generator(call: &Call) -> Intent {
    let mut intent = Intent::of_unknown_program(call);
    intent.provides =
        WantedBy::Calls(|later| later.tool == "configure").wanting("the `configure` script");
    if call.tool == "autoreconf" {
        intent.purpose = Purpose::Prepare;
        let install = call.argument(&["-i", "--install", "-fi", "-if", "-fiv", "-vif", "-ivf"]);
        let effect = "the helper scripts that `configure` needs are not put in place";
        intent.pitfalls.needed_flag = install.map(|flag| (flag.clone(), effect.to_owned()));
    }
    intent
}

/// The folders that `call` is told to work in, or to take the sources from.
fn named_folders(call: &Call) -> Vec<String> {
    match call.tool.as_str() {
        "make" | "ninja" | "meson" => call.values_of(&["-C", "--directory"]),
        "cmake" => call.values_of(&["-S", "--build", "--install"]),
        _ => Vec::new(),
    }
}

pub(super) fn interpret(call: &Call) -> Option<Intent> {
    let plain = |purpose| Intent::of(call, purpose);
    let tool = call.tool.as_str();
    let mut intent = match tool {
        "make" => make(call),
        "cmake" => cmake(call),
        "meson" => meson(call),
        "configure" => configure(call),
        "autoreconf" | "autogen.sh" | "bootstrap" | "bootstrap.sh" => generator(call),
        "ninja" if call.has(TEST_TARGETS) => plain(Purpose::Test),
        "ninja" if call.has(&["install"]) => plain(Purpose::InstallBuilt),
        "ninja" => plain(Purpose::Build),
        "aclocal" | "autoconf" | "automake" | "autoheader" | "libtoolize" => {
            plain(Purpose::Prepare)
        }
        "gcc" => plain(Purpose::Usage),
        "ccmake" => plain(Purpose::Blocking),
        "ctest" => {
            return Some(Intent {
                is_idle: call.has(&["-N", "--show-only"]),
                ..plain(Purpose::Test)
            });
        }
        "just" if call.verb() == "test" => return Some(plain(Purpose::Test)),
        _ => return None,
    };
    intent.works_on = named_folders(call);
    intent.is_set_up_tool = true;
    intent.is_idle |= tool == "ninja" && call.has(&["-n"]);
    intent.needs_project_folder = matches!(tool, "make" | "cmake" | "autoreconf" | "ninja");
    Some(intent)
}
