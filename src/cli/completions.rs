//! `breakme completions`

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Cli, print};
use crate::Result;
use crate::storage::store;

/// Print a shell's completion script
#[derive(Args, Debug)]
#[command(
    after_help = "Example:\n  breakme completions bash >~/.local/share/bash-completion/completions/breakme"
)]
pub(super) struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // The generators would offer hidden commands too.
        let whole = Cli::command();
        let shown = whole.get_subcommands().filter(|own| !own.is_hide_set());
        let mut command = clap::Command::new("breakme")
            .version(env!("CARGO_PKG_VERSION"))
            .subcommands(shown.cloned());
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "breakme", &mut script);
        print(store::decode(&script))
    }
}
