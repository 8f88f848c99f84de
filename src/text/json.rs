//! The JSON in a reply, which models wrap in fences, prose and their own reasoning.

use serde::de::DeserializeOwned;

/// Bounds the work on a reply that is full of braces.
const MOST_STARTS: usize = 50;

pub(crate) fn without_reasoning(reply: &str) -> &str {
    reply.rsplit("</think>").next().unwrap_or(reply)
}

/// The first object in `reply` that reads as a `T`, and whether anything stood around it.
pub(crate) fn extract_json<T: DeserializeOwned>(reply: &str) -> Result<(T, bool), String> {
    let text = without_reasoning(reply).trim();
    let mut first_failure = None;
    for (start, _) in text.match_indices('{').take(MOST_STARTS) {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter();
        match values.next() {
            Some(Ok(value)) => return Ok((value, values.byte_offset() < text.len())),
            Some(Err(cause)) => first_failure = first_failure.or(Some(cause.to_string())),
            None => {}
        }
    }
    Err(first_failure.unwrap_or_else(|| "it holds no JSON object".to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Verdict {
        same: bool,
    }

    #[test]
    fn an_object_is_found_in_whatever_surrounds_it() {
        assert_eq!(
            extract_json(" {\"same\": true}\n"),
            Ok((Verdict { same: true }, false))
        );
        for reply in [
            "```json\n{\"same\": true}\n```",
            "With ${HOME}: {\"same\": true}.",
            "<think>{\"same\": false}</think>So: {\"same\": true}",
        ] {
            assert_eq!(
                extract_json(reply),
                Ok((Verdict { same: true }, true)),
                "{reply}"
            );
        }
        for reply in [
            "These are not the same.",
            "{\"same\": \"perhaps\"}",
            "{\"same\": tr",
            "",
        ] {
            assert!(extract_json::<Verdict>(reply).is_err(), "{reply}");
        }
    }
}
