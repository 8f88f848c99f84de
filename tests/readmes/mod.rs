//! Reads a collection of other people's READMEs, for a test and a benchmark.

use std::path::Path;

/// The path and text of each README below `folder`.
pub fn below(folder: &Path) -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    files
        .filter(|file| {
            let name = file.file_name().to_string_lossy().to_lowercase();
            name.starts_with("readme") && !name.ends_with(".json")
        })
        .map(|file| {
            (
                file.path().display().to_string(),
                String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned(),
            )
        })
        .collect()
}
