//! Carries a recipe over to the documents of another release. No I/O.

use similar::TextDiff;

use crate::Result;
use crate::fault::Quote;
use crate::project::recipe::patch::{self, Hunk};
use crate::project::recipe::{Origin, Recipe};
use crate::text::document::{Command, Document, Format};

/// How alike two commands have to be to count as one that was reworded.
const LEAST_LIKENESS: f32 = 0.6;
/// If they begin with different words, as they do after a slip in the first.
const LEAST_LIKENESS_OF_OTHER_TOOL: f32 = 0.75;

/// How many of the nearest lines that could hold a step are read.
const MOST_PLACES: usize = 50;

/// What became of each part that did not stay as it was, for the maintainer.
pub(super) type Notes = Vec<String>;

/// The line of `text` at which `wanted` begins, the nearest to `near`.
fn nearest_line(text: &str, wanted: &str, near: usize) -> Option<usize> {
    let first = wanted.lines().next()?.split(" ... ").next()?.trim();
    let lines = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !first.is_empty() && line.contains(first));
    lines
        .map(|(_, number)| number)
        .min_by_key(|number: &usize| number.abs_diff(near))
}

/// `hunk` as it applies to `published`. Lines that it adds stay in front of the step that they were in front of.
fn carried_hunk(hunk: &Hunk, recipe: &Recipe, published: &str) -> Option<Hunk> {
    let growth =
        |other: &Hunk| other.new.lines().count() as isize - other.old.lines().count() as isize;
    let earlier = recipe
        .patch
        .iter()
        .filter(|other| other.file == hunk.file && other.line <= hunk.line);
    let end = hunk.line.saturating_add_signed(earlier.map(growth).sum());
    let next = recipe
        .steps
        .iter()
        .filter(|step| step.file == hunk.file && step.line >= end)
        .min_by_key(|step| step.line);
    let line = match next {
        _ if !hunk.old.is_empty() => nearest_line(published, &hunk.old, hunk.line)?,
        Some(next) => {
            let replaced = recipe.patch.iter().find(|other| {
                other.file == hunk.file && other.new.contains(&next.text) && !other.old.is_empty()
            });
            nearest_line(
                published,
                replaced.map_or(&next.text, |other| &other.old),
                hunk.line,
            )?
            .saturating_sub(next.line - end)
            .max(1)
        }
        None => published.lines().count() + 1,
    };
    let carried = Hunk {
        line,
        ..hunk.clone()
    };
    // The release may have taken the repair in.
    let is_needless = hunk.old.is_empty() && published.contains(hunk.new.trim());
    (!is_needless
        && patch::apply(
            std::slice::from_ref(&carried),
            hunk.file.as_deref(),
            published,
        )
        .is_ok())
    .then_some(carried)
}

/// Where `quote` stands now: as it was, or else the command most like it. `taken` are spoken for.
fn carried_quote(
    quote: &Quote,
    document: &Document,
    taken: &[Quote],
    others: &[Quote],
) -> Option<Quote> {
    let commands = document.commands();
    let previous = taken
        .iter()
        .rfind(|earlier| earlier.file == quote.file)
        .map_or(0, |earlier| earlier.line);
    let is_free = |line: usize, text: &str| {
        !taken
            .iter()
            .any(|other| other.file == quote.file && other.line == line && other.text == text)
    };
    let first_word = quote.text.split_whitespace().next()?;
    let lines = document
        .text()
        .lines()
        .zip(1..)
        .filter(|(text, _)| match quote.is_worded() {
            true => text.contains(first_word),
            false => text.contains(quote.text.trim().lines().next().unwrap_or("")),
        });
    let mut lines = Vec::from_iter(
        lines
            .map(|(_, line)| line)
            .filter(|line| is_free(*line, &quote.text)),
    );
    lines.sort_by_key(|line: &usize| (*line < previous, line.abs_diff(quote.line)));
    let at = |line: usize| Quote {
        line,
        file: None,
        ..quote.clone()
    };
    if let Some(line) = lines
        .into_iter()
        .take(MOST_PLACES)
        .find(|line| at(*line).find(document, &commands).is_ok())
    {
        return Some(Quote {
            line,
            ..quote.clone()
        });
    }
    let likeness = |command: &&Command| {
        (TextDiff::from_chars(quote.text.as_str(), command.text()).ratio() * 1000.0) as u32
    };
    let is_new = |command: &&Command| {
        is_free(command.line(), command.text())
            && others.iter().all(|other| other.text != command.text())
    };
    let is_alike = |command: &&Command| {
        let least = if command.text().starts_with(first_word) {
            LEAST_LIKENESS
        } else {
            LEAST_LIKENESS_OF_OTHER_TOOL
        };
        !quote.is_worded() && likeness(command) as f32 >= 1000.0 * least
    };
    let best = commands
        .iter()
        .filter(is_new)
        .filter(is_alike)
        .max_by_key(likeness)?;
    Some(Quote {
        line: best.line(),
        text: best.text().to_owned(),
        ..quote.clone()
    })
}

/// `recipe` with its patch and steps found again. `read` gives a file of the new release.
pub(super) fn carry(
    recipe: &Recipe,
    read: &dyn Fn(&str) -> Result<String>,
) -> Result<(Recipe, Notes)> {
    let (mut carried, mut notes) = (recipe.clone(), Notes::new());
    let path = |file: &Option<String>| file.clone().unwrap_or_else(|| recipe.document.clone());
    let published = |file: &Option<String>| read(&path(file)).unwrap_or_default();
    carried.patch.clear();
    for hunk in &recipe.patch {
        match carried_hunk(hunk, recipe, &published(&hunk.file)) {
            Some(hunk) => carried.patch.push(hunk),
            None => notes.push(format!(
                "{}:{}: this part of the patch no longer applies, and is left out",
                path(&hunk.file),
                hunk.line
            )),
        }
    }
    if carried.patch.is_empty() {
        carried.origin = Origin::AsWritten;
    }
    let mut documents = std::collections::BTreeMap::new();
    for file in recipe
        .steps
        .iter()
        .chain(&recipe.already_broken)
        .map(|quote| &quote.file)
    {
        if !documents.contains_key(file) {
            let text = patch::apply(&carried.patch, file.as_deref(), &published(file))?;
            documents.insert(
                file,
                Document::parse(text.clone(), Format::of(&path(file), &text))?,
            );
        }
    }
    carried.steps.clear();
    for step in &recipe.steps {
        let (place, found) = (
            format!("{}:{}", path(&step.file), step.line),
            carried_quote(step, &documents[&step.file], &carried.steps, &recipe.steps),
        );
        match &found {
            Some(found) if found.text != step.text => {
                notes.push(format!("{place}: `{}` is now `{}`", step.text, found.text))
            }
            Some(_) => {}
            None => notes.push(format!("{place}: `{}` is gone", step.text)),
        }
        carried.steps.extend(found);
    }
    let still_there = |quote: &Quote| {
        carried_quote(quote, &documents[&quote.file], &carried.steps, &[])
            .filter(|found| found.text == quote.text)
    };
    carried.already_broken = Vec::from_iter(recipe.already_broken.iter().filter_map(still_there));
    Ok((carried, notes))
}

/// `steps`, with those of `found` that `is_new` put in after the one that they follow there.
pub(super) fn with_newcomers(
    steps: &[Quote],
    found: &[Quote],
    is_new: impl Fn(&Quote) -> bool,
) -> Vec<Quote> {
    let (mut merged, mut after) = (steps.to_vec(), 0);
    for quote in found {
        match merged
            .iter()
            .position(|own| (&own.file, own.line) == (&quote.file, quote.line))
        {
            Some(at) => after = at + 1,
            None if is_new(quote) => {
                let above = merged[after..]
                    .iter()
                    .take_while(|own| own.file == quote.file && own.line < quote.line);
                after += above.count();
                merged.insert(after, quote.clone());
                after += 1;
            }
            None => {}
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECIPE: &str = r#"source = "x"
document = "README.md"
origin = "repaired"
steps = [
  { line = 1, text = "zlib", run = "apt-get install {{zlib = zlib1g-dev}}" },
  { line = 3, text = "autoreconf -i" },
  { line = 4, text = "./configure --with-zlib" },
  { line = 5, text = "make" },
  { line = 6, text = "make docs" },
]
check.run = "make check"
patch = [{ line = 3, new = "    autoreconf -i\n" }]
"#;

    #[test]
    fn steps_and_repairs_follow_their_text() {
        let text = "# Kelp 2\n\nIt needs zlib.\n\n    ./configure --with-zlib\n    make -j2\n";
        let (carried, notes) = carry(
            &Recipe::from_toml(RECIPE).unwrap(),
            &|_| Ok(text.to_owned()),
        )
        .unwrap();
        let steps = Vec::from_iter(
            carried
                .steps
                .iter()
                .map(|step| (step.line, step.text.as_str())),
        );
        assert_eq!(
            steps,
            [
                (3, "zlib"),
                (5, "autoreconf -i"),
                (6, "./configure --with-zlib"),
                (7, "make -j2")
            ]
        );
        assert_eq!(
            notes,
            [
                "README.md:5: `make` is now `make -j2`",
                "README.md:6: `make docs` is gone"
            ]
        );
        assert!(
            carried
                .procedure(carried.documents(&|_| Ok(text.to_owned())).unwrap())
                .is_ok()
        );
    }

    #[test]
    fn a_repair_that_the_release_has_taken_in_goes() {
        let text = "It needs zlib.\n\n    autoreconf -i\n    ./configure --with-zlib\n    make\n    make docs\n";
        let (carried, _) = carry(
            &Recipe::from_toml(RECIPE).unwrap(),
            &|_| Ok(text.to_owned()),
        )
        .unwrap();
        assert_eq!(
            (carried.origin, carried.steps.len()),
            (Origin::AsWritten, 5)
        );
    }
}
