//! Package indexes as they were on a recipe's day.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::json;

use crate::harness::place_with_docker;
use crate::mock_upstream::{Upstream, mock_recipe};

#[test]
fn every_client_sees_the_index_of_the_day_and_days_share_recordings() {
    let mut place = place_with_docker!();
    let upstream = Upstream::start(&mut place);
    let files = [("1.0", "2024-01-31T23:59:59Z"), ("2.0", "2024-02-01T00:00:00Z")].map(|(version, time)| {
        upstream.publish("frond", version);
        let name = format!("frond-{version}-py3-none-any.whl");
        json!({"filename": name, "url": format!("/files/{name}"), "hashes": {}, "upload-time": time})
    });
    let page = json!({"meta": {"api-version": "1.1"}, "name": "frond", "files": files});
    let mut packed = GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(page.to_string().as_bytes()).unwrap();
    upstream.serve("/simple/frond/", 200, packed.finish().unwrap());
    upstream.add_header("/simple/frond/", "content-encoding", "gzip");
    upstream.add_header(
        "/simple/frond/",
        "content-type",
        "application/vnd.pypi.simple.v1+json",
    );
    upstream.serve("/simple/Frond", 302, "/simple/frond/");
    let steps = [
        "pip install frond",
        "curl -fsSL https://packages.test/simple/Frond >page",
        "curl -fsSI https://packages.test/simple/frond/ | grep -i \"content-length: $(wc -c <page)\"",
    ];
    let check =
        "python -c 'import frond; print(frond.VERSION, open(\"page\").read().count(\"<a \"))'";
    place.project(
        "kelp",
        &steps,
        check,
        &(mock_recipe() + "\nas_of = 2024-01-31"),
    );
    assert_eq!(place.prove("kelp", &[])["fresh"]["log"], "1.0 1");

    upstream.take_requests();
    place.edit("kelp.toml", "2024-01-31", "2024-02-01");
    assert_eq!(place.prove("kelp", &[])["fresh"]["log"], "2.0 2");
    let asked = upstream.take_requests();
    assert!(!asked.contains("/simple/frond/"), "{asked}");
}
