//! A model's fix for documents that do not work. It counts only once they work with it.

use std::collections::{BTreeMap, BTreeSet};

use regex::regex;
use serde::Deserialize;
use serde_json::json;
use similar::TextDiff;

use super::Checked;
use crate::fault::FileChange;
use crate::model::prompts::Prompts;
use crate::model::{Message, Model};
use crate::project::source::Checkout;
use crate::text::document::Splice;
use crate::{Error, Result, progress};

const ROUNDS: usize = 3;
const MOST_FILES: usize = 300;

pub(crate) struct Fixer {
    pub model: Model,
    pub prompts: Prompts,
}

#[derive(Deserialize)]
struct Proposal {
    edits: Vec<TextEdit>,
}

#[derive(Deserialize)]
struct TextEdit {
    file: Option<String>,
    line: usize,
    old: String,
    new: String,
}

/// By path.
type Documents = BTreeMap<String, String>;

/// Or why the edits will not do. `usual` is the file of an edit that names none.
fn edited(documents: &Documents, edits: &[TextEdit], usual: &str) -> Result<Documents, String> {
    let (mut edited, mut edits) = (documents.clone(), Vec::from_iter(edits));
    // From the bottom, so that each line is still where the model saw it.
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.line));
    for TextEdit {
        file,
        line,
        old,
        new,
    } in edits
    {
        let path = file.as_deref().unwrap_or(usual);
        let text = edited
            .get_mut(path)
            .ok_or(format!("{path} is not one of the documents"))?;
        let mut lines = text.split_inclusive('\n');
        let start = lines
            .by_ref()
            .take(line.saturating_sub(1))
            .map(str::len)
            .sum::<usize>();
        let length = lines.next().map_or(0, str::len);
        let found = text[start..]
            .find(old.as_str())
            .filter(|at| *at < length && !old.is_empty());
        let at = start + found.ok_or(format!("`{old}` does not begin on line {line} of {path}"))?;
        let hides_failure =
            |text: &str| regex!(r"\|\||;\s*(?:true|:|exit)\b|\bset \+e").is_match(text);
        if hides_failure(new) && !hides_failure(old) {
            return Err("it hides the failure instead of mending it".to_owned());
        }
        let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        text.replace_range(at..at + old.len(), &new.replace('\n', ending));
    }
    Ok(edited)
}

fn diff(before: &Documents, after: &Documents) -> String {
    let each = before.iter().map(|(path, text)| {
        TextDiff::from_lines(text, &after[path])
            .unified_diff()
            .header(&format!("a/{path}"), &format!("b/{path}"))
            .to_string()
    });
    each.collect()
}

/// Why `tried` does not show that the fix works, if it does not.
fn objection(broken: &Checked, tried: Result<Checked>) -> Result<Option<String>> {
    Ok(match tried {
        Ok(Checked {
            breakage: Some(still),
            ..
        }) => Some(format!(
            "with it, `{}` on line {} {}:\n{}",
            still.command, still.line, still.problem, still.log
        )),
        Ok(mended) if mended.steps.len() < broken.steps.len() => {
            Some("it does away with a step instead of mending it".to_owned())
        }
        Ok(_) => None,
        Err(Error::Input(problem)) => Some(problem),
        Err(trouble) => return Err(trouble),
    })
}

impl Fixer {
    /// The diff of the first proposal with which `follow` finds that the documents work.
    pub(super) async fn proven_fix(
        &self,
        checkout: &Checkout,
        broken: &Checked,
        follow: impl AsyncFn(Checkout) -> Result<Checked>,
    ) -> Result<Option<String>> {
        let Some(breakage) = &broken.breakage else {
            return Ok(None);
        };
        let paths = broken
            .steps
            .iter()
            .filter_map(|step| step.split(':').next());
        let documents = Documents::from_iter(
            BTreeSet::from_iter(paths)
                .into_iter()
                .filter_map(|path| Some((path.to_owned(), checkout.exact_text_at(path)?))),
        );
        let numbered = Vec::from_iter(
            documents
                .iter()
                .map(|(path, text)| json!({"path": path, "lines": Vec::from_iter(text.lines())})),
        );
        let mut files = Vec::from_iter(checkout.facts.paths());
        files.sort_by_key(|path| path.matches('/').count());
        files.truncate(MOST_FILES);
        let values = json!({"documents": numbered, "files": files, "steps": broken.steps, "breakage": breakage});
        let mut messages = vec![Message::User(self.prompts.render("check.md", values)?)];
        for _ in 0..ROUNDS {
            let proposal = self
                .model
                .ask::<Proposal>(&mut messages)
                .await?
                .map_err(|flaw| flaw.to_string());
            let reason = match proposal
                .and_then(|proposal| edited(&documents, &proposal.edits, &breakage.file))
            {
                Ok(mended) => {
                    let changes = documents
                        .iter()
                        .filter(|(path, text)| mended[*path] != **text)
                        .map(|(path, text)| FileChange::Edit {
                            path: path.clone(),
                            splices: vec![Splice::of(text, 0..text.len(), &mended[path])],
                        });
                    let changed = checkout
                        .with_changes(&Vec::from_iter(changes))
                        .ok_or_else(|| Error::input("the edits do not fit"));
                    match objection(broken, async { follow(changed?).await }.await)? {
                        Some(reason) => reason,
                        None => return Ok(Some(diff(&documents, &mended))),
                    }
                }
                Err(reason) => reason,
            };
            messages.push(Message::User(
                self.prompts
                    .render("check-again.md", json!({"reason": reason}))?,
            ));
        }
        progress::note(format_args!(
            "note: none of the model's {ROUNDS} fixes was proven"
        ));
        Ok(None)
    }
}
