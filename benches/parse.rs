//! CPU time to parse a folder of READMEs, and how it grows with a document's size.
//!
//! `cargo bench --bench parse -- FOLDER`

#[path = "../tests/readmes/mod.rs"]
mod readmes;

use breakme::{Document, Format};
use cpu_time::ProcessTime;

/// The CPU seconds taken, and the commands found.
fn parse<'a>(documents: impl Iterator<Item = (&'a str, &'a str)>) -> (f64, usize) {
    let started = ProcessTime::now();
    let commands = documents
        .map(|(name, text)| {
            Document::parse(text, Format::of(name, text))
                .unwrap()
                .commands()
                .len()
        })
        .sum();
    (started.elapsed().as_secs_f64(), commands)
}

fn main() {
    let folder = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'))
        .expect("name a folder of READMEs");
    let documents = readmes::below(folder.as_ref());
    let (seconds, commands) = parse(
        documents
            .iter()
            .map(|(name, text)| (name.as_str(), text.as_str())),
    );
    let megabytes = documents.iter().map(|(_, text)| text.len()).sum::<usize>() as f64 / 1e6;
    println!(
        "{} documents, {megabytes:.1} MB, {commands} commands: {seconds:.2} s of CPU",
        documents.len()
    );
    for ending in [".md", ".rst"] {
        let Some((name, text)) = documents
            .iter()
            .filter(|(name, _)| name.ends_with(ending))
            .max_by_key(|(_, text)| text.len())
        else {
            continue;
        };
        let fastest = |text: &str| {
            (0..20)
                .map(|_| parse([(name.as_str(), text)].into_iter()).0)
                .fold(f64::MAX, f64::min)
        };
        let growth = fastest(&format!("{text}\n\n").repeat(10)) / fastest(text);
        println!(
            "the largest {ending} ({} kB), ten times over: {growth:.1} times the CPU",
            text.len() / 1000
        );
    }
}
