//! The command line: one thin file per command.

mod add;
mod audit;
mod bundle;
mod clean;
mod compare;
mod demo;
mod diff;
mod doctor;
mod export;
mod generate;
mod harbor_verify;
mod import;
mod job;
mod merge;
mod model_options;
mod mutators;
mod options;
mod output_options;
mod parse;
mod report;
mod review;
mod run;
mod schema;
mod score;
mod scoring;
mod show;
mod verify;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use model_options::ModelOptions;
use options::SandboxOptions;
use output_options::OutputOptions;

use crate::{Result, progress};

/// Mutation testing for set-up instructions: break READMEs that work, prove it in Docker, and
/// score agents on finding and fixing the faults.
#[derive(Parser)]
#[command(
    version,
    after_help = "Start with:\n  breakme demo --out demo\n\nExit codes: 0 done, 1 a finding, 2 bad input, 3 infrastructure."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Parse(parse::Parse),
    Add(add::Add),
    Generate(generate::Generate),
    Show(show::Show),
    Verify(verify::Verify),
    Run(run::Run),
    Score(score::Score),
    Compare(compare::Compare),
    Audit(audit::Audit),
    Report(report::Report),
    Review(review::Review),
    Import(import::Import),
    Export(export::Export),
    Bundle(bundle::Bundle),
    Diff(diff::Diff),
    Merge(merge::Merge),
    Job(job::Job),
    Schema(schema::PrintSchema),
    Mutators(mutators::Mutators),
    Doctor(doctor::Doctor),
    Clean(clean::Clean),
    HarborVerify(harbor_verify::HarborVerify),
}

impl Command {
    async fn run(self) -> Result<()> {
        match self {
            Self::Demo(command) => command.run().await,
            Self::Parse(command) => command.run(),
            Self::Add(command) => command.run().await,
            Self::Generate(command) => command.run().await,
            Self::Show(command) => command.run(),
            Self::Verify(command) => command.run().await,
            Self::Run(command) => command.run().await,
            Self::Score(command) => command.run().await,
            Self::Compare(command) => command.run().await,
            Self::Audit(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Review(command) => command.run().await,
            Self::Import(command) => command.run(),
            Self::Export(command) => command.run().await,
            Self::Bundle(command) => command.run().await,
            Self::Diff(command) => command.run(),
            Self::Merge(command) => command.run(),
            Self::Job(command) => command.run(),
            Self::Schema(command) => command.run(),
            Self::Mutators(command) => command.run(),
            Self::Doctor(command) => command.run().await,
            Self::Clean(command) => command.run().await,
            Self::HarborVerify(command) => command.run().await,
        }
    }
}

/// Writes a result to standard output. A reader that has gone away is no error.
fn print(text: impl AsRef<str>) -> Result<()> {
    match std::io::stdout().write_all(text.as_ref().as_bytes()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(cause.into()),
        _ => Ok(()),
    }
}

/// Runs the `breakme` command with this process's arguments.
pub fn run_cli() -> ExitCode {
    let command = Cli::parse().command;
    let result = tokio::runtime::Runtime::new()
        .map_err(Into::into)
        .and_then(|runtime| {
            let result = runtime.block_on(Box::pin(command.run()));
            runtime.shutdown_background();
            result
        });
    result.map_or_else(
        |error| {
            progress::note(format_args!("error: {error}"));
            ExitCode::from(error.exit_code())
        },
        |()| ExitCode::SUCCESS,
    )
}
