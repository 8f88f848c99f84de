//! Go, with its modules.

mod commands;
mod mutators;
mod tests_run;

use super::interface::CheckedProject;
use async_trait::async_trait;
use regex::{Regex, regex};

use super::interface::{
    Call, CheckSearch, Client, Confidence, Conventions, Ecosystem, Facts, Found, ImageDefinition,
    Intent, Metadata, Mutator, ParsedStep, Sign, Toolset, normalize_name,
};
use crate::text::patterns::captures;

const MANIFEST: &str = "go.mod";
const IMAGE: &str = "go";
static GO: Toolset = Toolset {
    install_builds: true,
    ..Toolset::new("go", &Go)
};

pub(super) struct Go;

/// The last part of a module's path that is not its major version.
fn short_name(module: &str) -> Option<String> {
    module
        .rsplit('/')
        .find(|part| !regex!(r"^v\d+$").is_match(part))
        .map(str::to_owned)
}

#[async_trait]
impl Ecosystem for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            manifests: &[MANIFEST],
            build_files: &[MANIFEST],
            project_markers: &[MANIFEST],
            test_endings: &["_test.go"],
            ..Conventions::NONE
        }
    }

    fn owns(&self, facts: &Facts) -> Option<Confidence> {
        facts.has_file(MANIFEST).then_some(Confidence::Firm)
    }

    fn metadata(&self, facts: &Facts) -> Vec<(Confidence, Metadata)> {
        let text = facts.text(MANIFEST);
        let module = captures(regex!(r#"(?m)^module\s+"?([^\s"]+)"#), text).concat();
        let required = captures(regex!(r"(?m)^(?:require)?[ \t]+(\S+\.\S+) v\d"), text);
        let metadata = Metadata {
            name: short_name(&module).filter(|name| !name.is_empty()),
            dependencies: required.iter().map(|path| normalize_name(path)).collect(),
            addresses: module,
            ..Metadata::default()
        };
        // Beside a Python package or a crate, a Go module is a helper.
        vec![(Confidence::Weak, metadata)]
    }

    fn interpret(&self, call: &Call) -> Option<Intent> {
        commands::interpret(call)
    }

    /// A module proxy serves `MODULE/@v/FILE` and `MODULE/@latest`, with `!` before each capital.
    fn package_at(&self, segments: &[&str], _: bool) -> Option<(Confidence, String)> {
        let end = segments
            .iter()
            .position(|part| matches!(*part, "@v" | "@latest"))?;
        // The proxy may have a path of its own, and a module's begins with a host.
        let start = segments[..end].iter().position(|part| part.contains('.'))?;
        Some((
            Confidence::Firm,
            segments[start..end].join("/").replace('!', ""),
        ))
    }

    /// The client is asked where it would go, since no one module is on every company's proxy.
    fn client(&self) -> Option<&'static Client> {
        Some(&Client {
            probe: r"go env GOPROXY GOSUMDB | tr ',| ' '\n' | sed -nE 's#^(https?://)?([^/@]*@)?([[:alnum:]-]+\.[[:alnum:].:-]+).*#host:\3#p'",
            certificate_variables: &[],
            timeout_variables: &[],
            variables: &[],
        })
    }

    fn image(&self, name: &str) -> Option<ImageDefinition> {
        (name == IMAGE).then(|| ImageDefinition {
            path: &["/root/go/bin"],
            ..ImageDefinition::with_debian_packages(IMAGE, "golang-go pkg-config")
        })
    }

    fn image_for(&self, _: &[&ParsedStep], _: &Facts) -> String {
        IMAGE.to_owned()
    }

    fn usual_toolset(&self) -> Option<&'static Toolset> {
        Some(&GO)
    }

    fn usual_installs(&self, _: &Facts) -> Vec<Vec<String>> {
        vec![vec![
            "go mod download".to_owned(),
            "go install ./...".to_owned(),
        ]]
    }

    async fn find_usage(&self, search: &mut CheckSearch<'_>) -> Found {
        match search.use_compiled_product().await? {
            None => tests_run::use_installed_program(search).await,
            built => Ok(built),
        }
    }

    async fn find_tests(&self, search: &mut CheckSearch<'_>) -> Found {
        tests_run::find(search).await
    }

    fn passed_count(&self, output: &str) -> Option<String> {
        tests_run::passed(output)
    }

    fn signs(&self) -> Vec<(Sign, &'static Regex)> {
        vec![
            (Sign::FailedSummary, regex!(r"(?m)^FAIL\t|^--- FAIL: ")),
            (Sign::PassedSummary, regex!(r"(?m)^ok  \t")),
            (
                Sign::ErrorMessage,
                regex!(r"(?m)^go: .*(?:not found|cannot find|reading http)"),
            ),
        ]
    }

    fn challenge(&self, call: &Call, check: &str) -> Option<String> {
        (call.tool == "go").then(|| format!("{} breakme-challenge", call.invocation(check)))
    }

    fn build_proofs(&self, project: &CheckedProject<'_>) -> Vec<String> {
        project.compiled_proofs(&[".go"])
    }

    fn mutators(&self) -> &'static [Mutator] {
        mutators::ALL
    }

    #[cfg(test)]
    fn sample(&self) -> super::interface::Sample {
        use super::Purpose::{Build, InstallBuilt, Requirements, Test, Tools};
        super::interface::Sample {
            files: &[
                ("main.go", ""),
                (
                    MANIFEST,
                    "module example.org/sea/kelp/v2\n\nrequire example.org/sea/urchin v1.0.0\n",
                ),
            ],
            commands: &[
                ("go install example.org/sea/linter@latest", Tools),
                ("go mod download", Requirements),
                ("go build -o kelp .", Build),
                ("go install ./cmd/kelp", InstallBuilt),
                ("go test ./...", Test),
            ],
            download: Some((
                "go get example.org/Sea/urchin@v1.0.0",
                &[
                    "/example.org/!sea/urchin/@v/list",
                    "/go/example.org/!sea/urchin/@v/v1.0.0.zip",
                    "/example.org/!sea/urchin/@latest",
                ],
            )),
            test_output: [
                "--- PASS: TestDepth (0.00s)\nok  \texample.org/sea/kelp\t0.1s",
                "FAIL\texample.org/sea/kelp\t0.1s",
            ],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_states_its_name_and_what_it_requires() {
        let text = "module example.org/sea/kelp/v2\r\n\r\ngo 1.19\r\n\r\nrequire example.org/a v1.0.0\r\nrequire (\r\n\texample.org/b v0.1.0 // indirect\r\n)\r\n";
        let metadata = Facts::of(&[(MANIFEST, text)]).metadata;
        assert_eq!(metadata.name.unwrap(), "kelp");
        assert_eq!(
            Vec::from_iter(metadata.dependencies),
            ["example-org/a", "example-org/b"]
        );
    }
}
