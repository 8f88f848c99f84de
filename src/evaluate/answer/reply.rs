//! A model's whole reply: JSON with the errors, and a fenced script. No I/O.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde::Deserialize;
use serde_json::Value;

use super::Prediction;
use super::fields::Fields;
use crate::text::json::{extract_json, without_reasoning};

/// An object that has a list of errors.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Report(Prediction);

impl TryFrom<Value> for Report {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let fields = Fields::of(&value)?;
        let mut doubts = Vec::new();
        let errors = fields
            .claims(&mut doubts)?
            .ok_or("its JSON has no `errors`")?;
        Ok(Self(Prediction {
            errors,
            script: fields.script()?,
            doubts,
            ..Prediction::default()
        }))
    }
}

/// The longest, since a reply may quote single commands before it gives its script.
pub(crate) fn fenced_script(reply: &str) -> Option<String> {
    let mut events = Parser::new(without_reasoning(reply));
    let mut scripts = Vec::new();
    while let Some(event) = events.next() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(tag))) = event
            && ["bash", "sh", "shell"].contains(&tag.trim().to_lowercase().as_str())
        {
            let texts = events.by_ref().map_while(|event| {
                if let Event::Text(text) = event {
                    Some(text.into_string())
                } else {
                    None
                }
            });
            scripts.push(texts.collect::<String>());
        }
    }
    scripts.into_iter().max_by_key(String::len)
}

/// The prediction has no id yet.
pub(crate) fn read_reply(reply: &str) -> Result<Prediction, String> {
    let (Report(mut prediction), _) = extract_json(reply)
        .map_err(|reason| format!("the reply's errors cannot be read: {reason}"))?;
    // What comes before the errors is more likely a quotation from the document.
    let after = reply
        .rfind("\n```json")
        .and_then(|start| fenced_script(&reply[start..]));
    prediction.script = prediction.script.or(after).or_else(|| fenced_script(reply));
    Ok(prediction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_or_a_quotation_is_not_the_script() {
        let (long, errors, short) = (
            "```bash\ncd the-wrong-folder\n```\n",
            "```json\n{\"errors\": []}\n```\n",
            "```bash\nmake\n```\n",
        );
        for reply in [
            format!("{long}{errors}{short}"),
            format!("{long}{errors}{short}").replace('\n', "\r\n"),
            format!("<think>\n\n{long}</think>\n{short}{errors}"),
        ] {
            assert_eq!(read_reply(&reply).unwrap().script.unwrap(), "make\n");
        }
    }

    #[test]
    fn errors_and_the_script_are_taken_from_their_fences() {
        let reply = "Try\n```sh\nls\n```\n```json\n{\"detected_errors\": [{\"error_type\": \"e4\", \"fix_suggestion\": \"`cd a`\"}]}\n```\n```bash\ncd ${A}\nmake\n```";
        let prediction = read_reply(reply).unwrap();
        assert_eq!(
            (
                prediction.errors[0].code.as_deref(),
                prediction.errors[0].fix.as_deref()
            ),
            (Some("E4"), Some("cd a"))
        );
        assert_eq!(prediction.script.unwrap(), "cd ${A}\nmake\n");
        assert!(read_reply("```json\n{\"detected_errors\": [{\"error_type\": \"E4\"},").is_err());
    }
}
