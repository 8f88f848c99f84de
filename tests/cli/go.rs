//! A Go project, from its README to a solved instance. Its dependency is on a registry on loopback.

use std::io::Write;

use serde_json::json;

use crate::harness::{Place, place_with_docker};
use crate::mock_upstream::Upstream;

const DEPENDENCY: &str = "example.org/harbour/fathom";

/// Serves `tests/go/fathom` by the protocol of a module proxy.
fn publish(place: &Place, registry: &Upstream) {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for file in ["go.mod", "fathom.go"] {
        archive
            .start_file(
                format!("{DEPENDENCY}@v1.0.0/{file}"),
                zip::write::SimpleFileOptions::default(),
            )
            .unwrap();
        archive
            .write_all(place.read(&format!("fathom/{file}")).as_bytes())
            .unwrap();
    }
    let path = |ending: &str| format!("/{DEPENDENCY}/@v/v1.0.0.{ending}");
    registry.serve(&path("zip"), 200, archive.finish().unwrap().into_inner());
    registry.serve(&path("mod"), 200, place.read("fathom/go.mod"));
    registry.serve(&path("info"), 200, r#"{"Version": "v1.0.0"}"#);
}

#[test]
fn a_go_project_is_added_broken_and_solved() {
    let mut place = place_with_docker!();
    // The image is built with this machine's own network.
    place.small_project("first", "image = 'breakme:go'");
    place.prove("first", &[]);
    let registry = Upstream::start(&mut place);
    // The registry speaks plain HTTP, and a new certificate would make it another image.
    place.variables.retain(|(name, _)| *name != "SSL_CERT_FILE");
    place.copy("tests/go/.", "");
    publish(&place, &registry);

    let added = place.breakme("add depth --json").json();
    assert_eq!(
        (&added["image"], added["steps"].as_array().unwrap().len()),
        (&json!("breakme:go"), 6)
    );
    assert!(
        added["check"]
            .as_str()
            .unwrap()
            .ends_with("&& GOPROXY=off go test -v -vet=off ./..."),
        "{added}"
    );
    assert!(
        registry
            .take_requests()
            .contains(&format!("{DEPENDENCY}/@v/v1.0.0.zip"))
    );

    let mutators = "get-for-install,unvendored-build,missing-subcommand";
    place
        .breakme(&format!(
            "generate repos/depth.toml --out=d --mutators={mutators}"
        ))
        .assert(0, "2 instances");
    let proofs = place.read("d/proofs/depth.json");
    for cause in [
        "depth: command not found",
        "inconsistent vendoring",
        "go download: unknown command",
    ] {
        assert!(proofs.contains(cause), "{cause}: {proofs}");
    }
    place
        .breakme("run d --agent=oracle --out=run")
        .assert(0, "");
    assert_eq!(place.breakme("score d run --json").json()["solved"], 1.0);
}
