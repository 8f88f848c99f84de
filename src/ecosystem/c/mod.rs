//! C and its kin, built with make, Autotools, CMake or Meson.

mod blind_install;
mod commands;
mod decoys;
mod drifts;
mod mutators;
mod repairs;
mod tests_run;

use super::interface::CheckedProject;
use async_trait::async_trait;
use regex::{Regex, regex};
use std::collections::BTreeSet;

use super::interface::{
    Call, CheckSearch, Client, Confidence, Conventions, Drifter, Ecosystem, Facts, Found,
    ImageDefinition, Insertion, Installed, Intent, Metadata, Mutator, ParsedStep, Respelling,
    Setup, Sign, Site, Toolset,
};
use crate::text::patterns::captures;

const IMAGE: &str = "c";
const TOOLS: &[&str] = &[
    "autoconf",
    "automake",
    "bison",
    "cmake",
    "file",
    "flex",
    "libtool",
    "meson",
    "ninja-build",
    "pkg-config",
];
const MAKEFILES: [&str; 3] = ["GNUmakefile", "Makefile", "makefile"];

/// Those of the Makefile at the project's top, if it has one before any step.
fn targets(facts: &Facts) -> Vec<String> {
    let mut texts = MAKEFILES.iter().map(|name| facts.text(name));
    let makefile = texts.find(|text| !text.is_empty()).unwrap_or("");
    captures(regex!(r"(?mR)^([A-Za-z][\w.-]*)\s*:(?:[^=]|$)"), makefile)
}
/// Each build system's file with its usual commands, the most direct first.
const BUILDS: [(&str, &[&str]); 5] = [
    ("configure", &["./configure", "make"]),
    (
        "CMakeLists.txt",
        &["mkdir build", "cd build", "cmake ..", "make"],
    ),
    ("configure.ac", &["autoreconf -i", "./configure", "make"]),
    ("meson.build", &["meson setup build", "ninja -C build"]),
    ("Makefile", &["make"]),
];
static NATIVE: Toolset = Toolset::new("native", &C);

pub(super) struct C;

#[async_trait]
impl Ecosystem for C {
    fn name(&self) -> &'static str {
        "c"
    }

    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            manifests: &[
                "CMakeLists.txt",
                "GNUmakefile",
                "Makefile",
                "Makefile.am",
                "configure.ac",
                "makefile",
                "meson.build",
            ],
            build_files: &["CMakeLists.txt", "configure.ac", "Makefile"],
            project_markers: &["CMakeLists.txt"],
            build_folders: &["builddir"],
            compiled_endings: &[".gcda", ".gcno", ".o"],
            ..Conventions::NONE
        }
    }

    /// Projects of every language have a Makefile, and one that no other claims is built with it.
    fn owns(&self, facts: &Facts) -> Option<Confidence> {
        let is_native =
            facts.has_any_file(&["CMakeLists.txt", "configure", "configure.ac", "meson.build"]);
        Some(if is_native {
            Confidence::Firm
        } else {
            Confidence::Weak
        })
    }

    fn metadata(&self, facts: &Facts) -> Vec<(Confidence, Metadata)> {
        let addresses = facts.text("configure.ac").to_owned();
        vec![(
            Confidence::Firm,
            Metadata {
                addresses,
                ..Metadata::default()
            },
        )]
    }

    fn usual_name(&self, program: &str) -> Option<&'static str> {
        (program == "gmake").then_some("make")
    }

    fn interpret(&self, call: &Call) -> Option<Intent> {
        commands::interpret(call)
    }

    /// Its libraries come from the system's packages.
    fn package_at(&self, _: &[&str], _: bool) -> Option<(Confidence, String)> {
        None
    }

    fn client(&self) -> Option<&'static Client> {
        None
    }

    fn image(&self, name: &str) -> Option<ImageDefinition> {
        (name == IMAGE).then(|| ImageDefinition::with_debian_packages(IMAGE, &TOOLS.join(" ")))
    }

    fn build_tools_of(&self, image: &str) -> &'static [&'static str] {
        if image == IMAGE { TOOLS } else { &[] }
    }

    fn image_for(&self, _: &[&ParsedStep], _: &Facts) -> String {
        IMAGE.to_owned()
    }

    fn usual_toolset(&self) -> Option<&'static Toolset> {
        Some(&NATIVE)
    }

    fn usual_installs(&self, facts: &Facts) -> Vec<Vec<String>> {
        let builds = BUILDS.iter().filter(|(file, _)| facts.has_file(file));
        Vec::from_iter(
            builds.map(|(_, commands)| Vec::from_iter(commands.iter().map(ToString::to_string))),
        )
    }

    fn repairs(&self, steps: &[&ParsedStep], facts: &Facts) -> Vec<Insertion> {
        Vec::from_iter(repairs::generate_configure(steps, facts))
    }

    async fn find_usage(&self, search: &mut CheckSearch<'_>) -> Found {
        search.use_compiled_product().await
    }

    async fn find_tests(&self, search: &mut CheckSearch<'_>) -> Found {
        tests_run::find(search).await
    }

    fn passed_count(&self, output: &str) -> Option<String> {
        tests_run::passed_count(output)
    }

    fn signs(&self) -> Vec<(Sign, &'static Regex)> {
        vec![
            (
                Sign::FailedSummary,
                regex!(r"(?mR)^g?make(?:\[\d+\])?: \*\*\* |^ninja: build stopped"),
            ),
            (
                Sign::FailedSummary,
                regex!(r"(?mR)\b[1-9]\d* tests? failed out of \d|^[1-9]\d* of \d+ tests? failed"),
            ),
            (
                Sign::FailedSummary,
                regex!(r"(?mR)^(?:# (?:FAIL|ERROR|XPASS)|Fail): +[1-9]"),
            ),
            (
                Sign::PassedSummary,
                regex!(r"(?mR)^100% tests passed|^All \d+ tests passed|^(?:# FAIL|Fail): +0"),
            ),
            (
                Sign::ErrorMessage,
                regex!(r"(?mR)^configure: error: |^CMake Error"),
            ),
        ]
    }

    fn challenge(&self, call: &Call, check: &str) -> Option<String> {
        matches!(call.tool.as_str(), "make" | "ninja")
            .then(|| format!("{} -f breakme-challenge", call.invocation(check)))
    }

    fn blind_install(&self, facts: &Facts, needs: &BTreeSet<String>) -> Vec<String> {
        let usual = self
            .usual_installs(facts)
            .into_iter()
            .next()
            .unwrap_or_default();
        blind_install::adapt(usual, facts, needs)
    }

    fn build_proofs(&self, project: &CheckedProject<'_>) -> Vec<String> {
        project.compiled_proofs(&[".c", ".cc", ".cpp", ".cxx"])
    }

    fn mutators(&self) -> &'static [Mutator] {
        mutators::ALL
    }

    fn drifters(&self) -> &'static [Drifter] {
        drifts::ALL
    }

    fn respellings(&self, site: &Site<'_>, setup: &Setup<'_>, _: &Installed) -> Vec<Respelling> {
        decoys::respellings(site, setup)
    }

    fn names_what_is_undeclared(&self, call: &Call, facts: &Facts) -> bool {
        let declared = targets(facts);
        let mut named = call.intent.targets.iter();
        call.tool == "make"
            && !declared.is_empty()
            && named.any(|target| !declared.contains(target))
    }

    fn idle_mutators_keep_their_turn(&self) -> bool {
        true
    }

    #[cfg(test)]
    fn sample(&self) -> super::interface::Sample {
        use super::Purpose::{Build, Configure, Prepare, Test};
        super::interface::Sample {
            files: &[
                ("main.c", ""),
                (
                    "configure.ac",
                    "AC_INIT([kelp], [1], [https://example.org/sea/kelp/issues])",
                ),
            ],
            commands: &[
                ("autoreconf -i", Prepare),
                ("./configure", Configure),
                ("make", Build),
                ("make check", Test),
            ],
            download: None,
            test_output: [
                "100% tests passed, 0 tests failed out of 9",
                "make: *** [Makefile:2: check] Error 8",
            ],
        }
    }
}
