//! `breakme parse`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::print;
use crate::document::{Command, Document, Format};
use crate::{Result, limits, report, store};

/// List the shell commands in a document
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  breakme parse README.md")]
pub(super) struct Parse {
    /// A Markdown, reStructuredText or plain text file
    document: PathBuf,
    /// Print each command's text and line as JSON
    #[arg(long)]
    json: bool,
}

impl Parse {
    pub fn run(self) -> Result<()> {
        let text = store::read_text(&self.document, limits::TEXT_BYTES)?;
        let format = Format::of(
            &self
                .document
                .file_name()
                .unwrap_or_default()
                .to_string_lossy(),
            &text,
        );
        let document =
            Document::parse(text, format).map_err(|error| error.at(self.document.display()))?;
        let commands = document.commands();
        if self.json {
            let entry = |command: &Command| json!({"text": command.text(), "line": command.line()});
            return print(store::to_pretty_json(
                &json!({"commands": commands.iter().map(entry).collect::<Vec<_>>()}),
            ));
        }
        print(report::table(
            &["line", "command"],
            2,
            commands
                .iter()
                .map(|command| vec![command.line().to_string(), command.text().to_owned()]),
        ))
    }
}
