//! PyPI's pages, as they were on a given day.

use std::collections::BTreeSet;

use html_escape::{encode_double_quoted_attribute, encode_text};
use pep440_rs::Version;
use serde_json::Value;

use super::pins::release_of;
use crate::ecosystem::interface::{DatedIndex, DatedPage, is_after};
use crate::text::day::Day;

const JSON: &str = "application/vnd.pypi.simple.v1+json";
/// As pip words it, so that its recordings serve.
const JSON_FIRST: &str = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html; q=0.1, text/html; q=0.01";

/// PEP 691 and 700. Only the JSON form has dates.
static SIMPLE: DatedIndex = DatedIndex {
    accept_instead: |accept| (!accept.starts_with(JSON)).then_some(JSON_FIRST),
    as_of: simple_as_of,
};

/// `/pypi/NAME/json` and `/pypi/NAME/VERSION/json`.
static PROJECT: DatedIndex = DatedIndex {
    accept_instead: |_| None,
    as_of: |page, day, _| Some(project_as_of(page, day)?.into()),
};

pub(super) fn at(segments: &[&str], content_type: &str) -> Option<&'static DatedIndex> {
    match segments {
        _ if content_type.starts_with(JSON) => Some(&SIMPLE),
        [.., "pypi", _, "json"] | [.., "pypi", _, _, "json"] => Some(&PROJECT),
        [.., "simple" | "+simple", _] => Some(&SIMPLE),
        _ => None,
    }
}

/// Those before `own` in what `pip index versions` prints, which is the newest first.
pub(super) fn versions_before(output: &str, own: &str) -> Vec<String> {
    let listed = output
        .lines()
        .find_map(|line| line.strip_prefix("Available versions: "));
    let is_earlier = |version: &&str| {
        let pair = version.parse::<Version>().ok().zip(own.parse().ok());
        pair.is_some_and(|(version, own)| version < own)
    };
    let versions = listed.unwrap_or("").split(',').map(str::trim);
    Vec::from_iter(versions.filter(is_earlier).map(str::to_owned))
}

fn versions_of(files: &[Value]) -> BTreeSet<Version> {
    let version = |file: &Value| Some(release_of(file["filename"].as_str()?)?.1);
    files.iter().filter_map(version).collect()
}

fn simple_as_of(page: &str, day: Day, accept: &str) -> Option<DatedPage> {
    let mut page: Value = serde_json::from_str(page).ok()?;
    let files = page.get_mut("files")?.as_array_mut()?;
    let all = versions_of(files);
    files.retain(|file| !is_after(&file["upload-time"], day));
    if !accept.contains(JSON) {
        return Some(DatedPage {
            text: format!(
                "<!DOCTYPE html>\n<html><body>\n{}</body></html>\n",
                String::from_iter(files.iter().filter_map(link))
            ),
            content_type: Some("text/html; charset=utf-8"),
        });
    }
    let later = &all - &versions_of(files);
    if let Some(versions) = page.get_mut("versions").and_then(Value::as_array_mut) {
        versions.retain(|version| {
            let version = version.as_str().and_then(|text| text.parse().ok());
            version.is_none_or(|version| !later.contains(&version))
        });
    }
    Some(page.to_string().into())
}

/// One of a table of hashes, as `name=digits`.
fn hash(hashes: &Value) -> Option<String> {
    let hashes = hashes.as_object()?;
    let sha256 = hashes.iter().find(|(name, _)| *name == "sha256");
    let (name, digits) = sha256.or(hashes.iter().next())?;
    Some(format!("{name}={}", digits.as_str()?))
}

/// A file as PEP 503 lists it.
fn link(file: &Value) -> Option<String> {
    let url = file["url"].as_str()?;
    let fragment = hash(&file["hashes"]).filter(|_| !url.contains('#'));
    let href = fragment.map_or(url.to_owned(), |hash| format!("{url}#{hash}"));
    let mut attributes = vec![("href".to_owned(), href)];
    for name in ["requires-python", "yanked", "core-metadata", "upload-time"] {
        let value = match &file[name] {
            Value::String(text) => Some(text.clone()),
            Value::Bool(true) if name == "yanked" => Some(String::new()),
            Value::Bool(true) => Some("true".to_owned()),
            other => hash(other),
        };
        attributes.extend(value.map(|value| (format!("data-{name}"), value)));
    }
    let attributes = attributes
        .iter()
        .map(|(name, value)| format!(" {name}=\"{}\"", encode_double_quoted_attribute(value)));
    Some(format!(
        "<a{}>{}</a><br>\n",
        String::from_iter(attributes),
        encode_text(file["filename"].as_str()?)
    ))
}

/// The rest of `info` stays that of today's release, since the page has no other.
fn project_as_of(page: &str, day: Day) -> Option<String> {
    // False if that took the last of them.
    let keep_earlier = |files: &mut Value| {
        files.as_array_mut().is_none_or(|files| {
            let was_empty = files.is_empty();
            files.retain(|file| !is_after(&file["upload_time"], day));
            was_empty || !files.is_empty()
        })
    };
    let mut page: Value = serde_json::from_str(page).ok()?;
    let is_current = keep_earlier(page.get_mut("urls")?);
    if let Some(releases) = page.get_mut("releases").and_then(Value::as_object_mut) {
        releases.retain(|_, files| keep_earlier(files));
        let latest = releases
            .iter()
            .filter(|(_, files)| files.get(0).is_some())
            .filter_map(|(name, files)| Some((name.parse::<Version>().ok()?, name, files)))
            .max_by_key(|(version, ..)| (version.is_stable(), version.clone()))
            .map(|(_, name, files)| (name.clone(), files.clone()));
        if let Some((name, files)) = latest.filter(|_| !is_current) {
            *page.pointer_mut("/info/version")? = name.into();
            page["urls"] = files;
        }
    }
    Some(page.to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn day() -> Day {
        "2024-01-31".parse().unwrap()
    }

    #[test]
    fn both_forms_of_the_simple_page_list_the_same_files() {
        let page = json!({"versions": ["1", "2", "3"], "files": [
            {"filename": "a-1.tar.gz", "url": "a-1.tar.gz", "yanked": true},
            {"filename": "a-2.tar.gz", "url": "a-2.tar.gz", "upload-time": "2024-01-31T23:59:59Z",
             "hashes": {"md5": "0", "sha256": "1"}, "requires-python": ">=3", "yanked": false},
            {"filename": "a-3.tar.gz", "url": "a-3.tar.gz", "upload-time": "2024-02-01T00:00:00Z"},
        ]});
        let dated = |accept| simple_as_of(&page.to_string(), day(), accept).unwrap().text;
        assert_eq!(
            serde_json::from_str::<Value>(&dated(JSON_FIRST)).unwrap(),
            json!({"versions": ["1", "2"], "files": [page["files"][0], page["files"][1]]})
        );
        let html = dated("text/html");
        assert_eq!(
            Vec::from_iter(html.lines().filter(|line| line.starts_with("<a"))),
            [
                r#"<a href="a-1.tar.gz" data-yanked="">a-1.tar.gz</a><br>"#,
                r#"<a href="a-2.tar.gz#sha256=1" data-requires-python="&gt;=3" data-upload-time="2024-01-31T23:59:59Z">a-2.tar.gz</a><br>"#
            ]
        );
        assert!(simple_as_of("<html>", day(), JSON).is_none());
    }

    #[test]
    fn a_project_s_page_names_the_latest_release_of_the_day() {
        let [old, new] =
            ["2023", "2025"].map(|year| json!([{"upload_time": format!("{year}-01-01T00:00:00")}]));
        let page = json!({"info": {"version": "11"}, "urls": new,
            "releases": {"9": old, "10": old, "11rc1": old, "11": new}});
        assert_eq!(
            serde_json::from_str::<Value>(&project_as_of(&page.to_string(), day()).unwrap())
                .unwrap(),
            json!({"info": {"version": "10"}, "urls": old, "releases": {"9": old, "10": old, "11rc1": old}})
        );
    }
}
