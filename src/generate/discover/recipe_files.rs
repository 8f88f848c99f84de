//! The folder of recipes: choosing a name in it, and writing without losing anything.

use std::path::{Path, PathBuf};

use super::GivenUp;

use crate::project::recipe::{Recipe, RecipeFile, rewritten};
use crate::project::source::{Checkout, Source};
use crate::storage::store;
use crate::{Result, limits, progress};

/// The package's name or, failing that, the last part of the source's address.
pub(super) fn project_name(checkout: &Checkout, base: &Path) -> String {
    let address = match &checkout.source {
        Source::Path(path) => base
            .join(path)
            .canonicalize()
            .map_or_else(|_| path.clone(), |path| path.to_string_lossy().into_owned()),
        Source::Git { url, .. } => url.split(['?', '#']).next().unwrap_or("").to_owned(),
        Source::Package { name, .. } => name.clone(),
    };
    let last = address
        .trim_end_matches('/')
        .rsplit(['/', '\\', ':'])
        .next()
        .unwrap_or("");
    let version = last.match_indices(['-', '_']).map(|(at, _)| at).find(|at| {
        last[at + 1..].starts_with(|c: char| c.is_ascii_digit()) && last[*at..].contains('.')
    });
    let bare = [".git", ".zip", ".tgz", ".tar"]
        .iter()
        .fold(&last[..version.unwrap_or(last.len())], |name, ending| {
            name.split(ending).next().unwrap_or(name)
        });
    let name = checkout.package_name().unwrap_or_else(|| bare.to_owned());
    let name: String = name
        .chars()
        .map(|c| {
            if c.is_alphanumeric() || "._+-".contains(c) {
                c
            } else {
                '-'
            }
        })
        .take(100)
        .collect();
    Some(name.trim_start_matches(['.', '_', '+', '-']).to_owned())
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| "project".to_owned())
}

/// The source as a recipe in `repos` has to name it.
pub(super) fn source_from(repos: &Path, checkout: &Checkout, base: &Path) -> Result<Source> {
    let Source::Path(path) = &checkout.source else {
        return Ok(checkout.source.clone());
    };
    let (target, repos) = (
        fs_err::canonicalize(base.join(path))?,
        repos
            .canonicalize()
            .or_else(|_| std::path::absolute(repos))?,
    );
    let relative = pathdiff::diff_paths(&target, repos)
        .unwrap_or(target)
        .to_string_lossy()
        .into_owned();
    Ok(Source::Path(if relative.is_empty() {
        ".".to_owned()
    } else {
        relative
    }))
}

/// The file for this source: the one that has it already, or the first name that is free.
pub(super) fn file_for(
    repos: &Path,
    name: &str,
    source: &Source,
    checkout: &Checkout,
) -> (RecipeFile, Option<Recipe>) {
    let version = match source {
        Source::Package { version, .. } => version.clone(),
        _ => checkout.facts.metadata.version.clone(),
    };
    let versioned = version
        .map(|version| format!("{name}-{}", version.replace([':', '~', '!'], ".")))
        .filter(|name| store::is_plain_name(name));
    let file = |name: String| RecipeFile {
        path: repos.join(format!("{name}.toml")),
        name,
    };
    let files: Vec<RecipeFile> = [name.to_owned()]
        .into_iter()
        .chain(versioned)
        .map(file)
        .collect();
    let hashed = file(format!("{name}-{}", &checkout.sha256[..8]));
    let known = files.iter().chain([&hashed]).find_map(|file| {
        Some((
            file.clone(),
            file.read()
                .ok()
                .filter(|recipe| recipe.source.to_string() == source.to_string()),
        ))
        .filter(|(_, recipe)| recipe.is_some())
    });
    known.unwrap_or_else(|| {
        (
            files
                .into_iter()
                .find(|file| !file.path.exists())
                .unwrap_or(hashed),
            None,
        )
    })
}

/// Leaves what got furthest for the user to finish. Its ending keeps `generate` from reading it.
pub(super) fn write_draft(file: &RecipeFile, draft: &Recipe, why: &GivenUp) -> Result<PathBuf> {
    let mut draft = draft.clone();
    draft.folder.take_if(|folder| *folder == file.name);
    let note = format!(
        "This draft is not proven: {}\nGive it a check.run if it has none.",
        why.detail
    );
    let comment = note
        .lines()
        .map(|line| format!("# {}\n", line.replace(char::is_control, " ")));
    let text = String::from_iter(comment) + &draft.to_toml();
    // An earlier draft may have been edited.
    let numbered = (1..).map(|number| match number {
        1 => file.path.with_extension("toml.draft"),
        _ => file.path.with_extension(format!("toml.draft{number}")),
    });
    let steps =
        |text: &str| Vec::from_iter(text.lines().filter(|line| !line.starts_with('#'))).concat();
    let is_free = |path: &PathBuf| {
        !path.exists()
            || store::read_text(path, limits::TEXT_BYTES)
                .is_ok_and(|old| steps(&old) == steps(&text))
    };
    let path = numbered
        .into_iter()
        .find(is_free)
        .expect("there is no last number");
    store::write(&path, text)?;
    Ok(path)
}

/// A recipe that is replaced may have been edited, so it is kept beside the new one.
pub(super) fn write(file: &RecipeFile, recipe: &Recipe) -> Result<()> {
    let mut recipe = recipe.clone();
    recipe.folder.take_if(|folder| *folder == file.name);
    if file.read().is_ok_and(|known| known == recipe) {
        return Ok(());
    }
    replace(file, recipe.to_toml())
}

/// Changes the file, which reads as `old`, no more than it must.
pub(super) fn rewrite(file: &RecipeFile, old: &Recipe, new: &Recipe) -> Result<()> {
    let text = store::read_text(&file.path, limits::TEXT_BYTES)?;
    match old == new {
        true => Ok(()),
        false => replace(file, rewritten(&text, old, new)),
    }
}

fn replace(file: &RecipeFile, text: String) -> Result<()> {
    if file.path.exists() {
        let mut kept = file.path.with_extension("toml.old");
        for number in 2.. {
            if !kept.exists() {
                break;
            }
            kept = file.path.with_extension(format!("toml.old{number}"));
        }
        store::copy(&file.path, &kept)?;
        progress::note(format_args!("the earlier recipe is now {}", kept.display()));
    }
    store::write(&file.path, text)?;
    progress::note(format_args!("wrote {}", file.path.display()));
    Ok(())
}
