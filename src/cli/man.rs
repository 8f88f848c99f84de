//! `breakme man`

use std::path::PathBuf;

use clap::{Args, CommandFactory};

use super::{Cli, print};
use crate::{Error, Result};

/// Write the man pages, one for each command
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  breakme man --out ~/.local/share/man/man1")]
pub(super) struct Man {
    /// Gets breakme.1, breakme-add.1 and so on; its other files stay
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Man {
    pub fn run(self) -> Result<()> {
        fs_err::create_dir_all(&self.out).map_err(Error::input)?;
        clap_mangen::generate_to(Cli::command(), &self.out)
            .map_err(|cause| Error::from(cause).at(self.out.display()))?;
        print(format!("{}\n", self.out.join("breakme.1").display()))
    }
}
