//! `breakme harbor-verify`

use clap::Args;

use crate::Result;

/// Score an answer inside the verifier of a task from `export harbor`
#[derive(Args, Debug)]
#[command(hide = true, after_help = "Example:\n  breakme harbor-verify")]
pub(super) struct HarborVerify {}

impl HarborVerify {
    #[cfg(unix)]
    pub async fn run(self) -> Result<()> {
        super::print(crate::publish::exchange::harbor::verify().await?)
    }

    #[cfg(not(unix))]
    pub async fn run(self) -> Result<()> {
        Err(crate::Error::input("this runs in a Linux container only"))
    }
}
