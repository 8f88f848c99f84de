//! Shows a package index as it was on a given day. The recording keeps the whole page.

use std::fs::File;
use std::io::{Read, Seek, Write};

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use reqwest::Method;
use reqwest::header::{ACCEPT, HeaderValue};

use super::obtain::Answer;
use super::upstream::Question;
use crate::ecosystem;
use crate::sandbox::{Limit, Trouble};
use crate::text::day::Day;

/// Several times the largest page of a public index.
const MOST_PAGE_BYTES: u64 = 256 << 20;

fn accept(question: &Question) -> &str {
    let value = question.headers.get(ACCEPT);
    value.and_then(|value| value.to_str().ok()).unwrap_or("")
}

/// What to ask in place of `question`, so that the answer has dates.
pub(super) fn with_dates(question: &Question) -> Question {
    let mut asked = question.clone();
    if let Some(index) = ecosystem::dated_index(question.url.path(), "") {
        // The length that is announced has to be that of the dated page.
        if asked.method == Method::HEAD {
            asked.method = Method::GET;
        }
        if let Some(other) = (index.accept_instead)(accept(question)) {
            asked
                .headers
                .insert(ACCEPT, HeaderValue::from_static(other));
        }
    }
    asked
}

/// No compression is asked for, but a host may use some all the same.
fn decoded(body: &File, encoding: &str, url: &str) -> Result<Vec<u8>, Trouble> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Trouble::Network(format!("{url}: the page cannot be dated: {cause}"))
    };
    let reader: Box<dyn Read> = match encoding.to_lowercase().as_str() {
        "" | "identity" => Box::new(body),
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(body)),
        "deflate" => Box::new(ZlibDecoder::new(body)),
        other => return Err(unreadable(&format!("it is compressed with {other}"))),
    };
    let mut page = Vec::new();
    let read = reader.take(MOST_PAGE_BYTES).read_to_end(&mut page);
    match read.map_err(|cause| unreadable(&cause))? as u64 {
        MOST_PAGE_BYTES => Err(Trouble::Limit(Limit::Download)),
        _ => Ok(page),
    }
}

/// `answer` without what was published after `day`. `question` is the client's own.
pub(super) fn as_of(mut answer: Answer, question: &Question, day: Day) -> Result<Answer, Trouble> {
    let recording = &mut answer.recording;
    let header = |name: &str| recording.headers.get(name).map_or("", String::as_str);
    let index = ecosystem::dated_index(question.url.path(), header("content-type"));
    let is_empty = answer.body.metadata().map_err(Trouble::disk)?.len() == 0;
    let Some(index) = index.filter(|_| recording.status == 200 && !is_empty) else {
        return Ok(answer);
    };
    let page = decoded(&answer.body, header("content-encoding"), &recording.url)?;
    let page = str::from_utf8(&page).ok();
    if let Some(dated) = page.and_then(|page| (index.as_of)(page, day, accept(question))) {
        let headers = &mut recording.headers;
        headers.remove("content-encoding");
        headers.insert("content-length".to_owned(), dated.text.len().to_string());
        if let Some(content_type) = dated.content_type {
            headers.insert("content-type".to_owned(), content_type.to_owned());
        }
        answer.body = tempfile::tempfile().map_err(Trouble::disk)?;
        let written = answer.body.write_all(dated.text.as_bytes());
        written.map_err(Trouble::disk)?;
    }
    answer.body.rewind().map_err(Trouble::disk)?;
    Ok(answer)
}
