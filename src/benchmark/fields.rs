//! How two records differ, field by field. No I/O.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// A field that is not there is null.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct FieldChange {
    /// Such as `check.run` or `faults[1].type`, counted from 1.
    pub field: String,
    pub was: Value,
    pub now: Value,
}

/// A step that has only moved is still that step.
fn likeness(item: &Value) -> String {
    let name = [&item["id"], &item["text"]]
        .into_iter()
        .find(|name| name.is_string());
    name.unwrap_or(item).to_string()
}

fn collect(field: &str, was: &Value, now: &Value, changes: &mut Vec<FieldChange>) {
    match (was, now) {
        _ if was == now => {}
        (Value::Object(old), Value::Object(new)) => {
            for name in BTreeSet::from_iter(old.keys().chain(new.keys())) {
                let inner = if field.is_empty() {
                    name.clone()
                } else {
                    format!("{field}.{name}")
                };
                collect(&inner, &was[name], &now[name], changes);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.iter().chain(new).all(Value::is_object) => {
            let [left, right] = [old, new].map(|items| Vec::from_iter(items.iter().map(likeness)));
            for part in capture_diff_slices(Algorithm::Myers, &left, &right) {
                let (tag, before, after) = part.as_tag_tuple();
                let first = if tag == DiffTag::Delete {
                    before.start
                } else {
                    after.start
                };
                let (before, after) = (&old[before], &new[after]);
                for at in 0..before.len().max(after.len()) {
                    let [was, now] =
                        [before, after].map(|items| items.get(at).unwrap_or(&Value::Null));
                    collect(&format!("{field}[{}]", first + at + 1), was, now, changes);
                }
            }
        }
        _ => changes.push(FieldChange {
            field: field.to_owned(),
            was: was.clone(),
            now: now.clone(),
        }),
    }
}

pub(super) fn changes(was: &impl Serialize, now: &impl Serialize) -> Vec<FieldChange> {
    let mut changes = Vec::new();
    collect(
        "",
        &serde_json::json!(was),
        &serde_json::json!(now),
        &mut changes,
    );
    changes
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_new_step_leaves_the_later_ones_alone() {
        let was =
            json!({"check": {"run": "a"}, "steps": [{"text": "x"}, {"text": "z", "line": 2}]});
        let now = json!({"check": {"run": "b"}, "steps": [{"text": "x"}, {"text": "y"}, {"text": "z", "line": 3}]});
        let found = super::changes(&was, &now)
            .into_iter()
            .map(|change| json!([change.field, change.was, change.now]));
        assert_eq!(
            json!(Vec::from_iter(found)),
            json!([["check.run", "a", "b"], ["steps[2]", null, {"text": "y"}], ["steps[3].line", 2, 3]])
        );
    }
}
