//! Changes a recipe's file, and keeps its comments and the layout of what stays. No I/O.

use toml_edit::{Array, DocumentMut, Item, Value};

use super::Recipe;

/// Gives each step the comments above the earlier step with its text.
fn keep_comments(old: &Array, new: &mut Array) {
    let text = |step: &Value| Some(step.as_inline_table()?.get("text")?.as_str()?.to_owned());
    for step in new.iter_mut() {
        let earlier = old
            .iter()
            .find(|earlier| text(earlier).is_some() && text(earlier) == text(step));
        let above = earlier
            .and_then(|earlier| earlier.decor().prefix()?.as_str())
            .filter(|above| above.contains('#'));
        above
            .into_iter()
            .for_each(|above| step.decor_mut().set_prefix(above));
    }
}

fn replace(old: &mut Item, mut new: Item) {
    if let (Some(earlier), Some(later)) = (old.as_value(), new.as_value_mut()) {
        *later.decor_mut() = earlier.decor().clone();
    }
    if let (Some(earlier), Some(later)) = (old.as_array(), new.as_array_mut()) {
        keep_comments(earlier, later);
    }
    *old = new;
}

/// `text`, which reads as `old`, so changed that it reads as `new`.
pub(crate) fn rewritten(text: &str, old: &Recipe, new: &Recipe) -> String {
    let (Ok(mut document), Ok(written)) = (
        text.parse::<DocumentMut>(),
        new.to_toml().parse::<DocumentMut>(),
    ) else {
        return new.to_toml();
    };
    let (before, after) = (serde_json::json!(old), serde_json::json!(new));
    let keys = [&before, &after]
        .into_iter()
        .filter_map(|fields| fields.as_object())
        .flat_map(|fields| fields.keys());
    for key in keys.filter(|key| before[key] != after[key]) {
        match (key.as_str(), written.get(key)) {
            ("check", Some(check)) => replace(
                &mut document[key]["expect"],
                check.get("expect").cloned().unwrap_or_default(),
            ),
            (_, Some(item)) => replace(&mut document[key], item.clone()),
            (_, None) => drop(document.remove(key)),
        }
    }
    Some(document.to_string())
        .filter(|text| Recipe::from_toml(text).is_ok_and(|read| read == *new))
        .unwrap_or_else(|| new.to_toml())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_stay_where_they_were() {
        let text = "# Mine\nsource = 'x' # local\ndocument = 'README'\nsteps = [\n  # slow\n  { line = 3, text = \"make\" },\n]\n\n[check]\n# why\nrun = 'make check'\nexpect = '2 passed'\n";
        let old = Recipe::from_toml(text).unwrap();
        let mut new = old.clone();
        (new.steps[0].line, new.check.expect) = (7, Some("5 passed".to_owned()));
        assert_eq!(
            rewritten(text, &old, &new),
            text.replace("= 3", "= 7")
                .replace("'2 passed'", "\"5 passed\"")
        );
    }
}
