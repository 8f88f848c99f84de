//! Logs on standard error, for `-v` and `RUST_LOG`.

use std::io::{self, Write};

use tracing_subscriber::filter::{EnvFilter, LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::progress;

/// Prints each event as a note: above the bars, and harmless to a terminal.
struct Notes;

impl Write for Notes {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        progress::note(String::from_utf8_lossy(event).trim_end());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `verbosity` counts the `-v` flags, which take the place of `RUST_LOG`.
pub(super) fn start(verbosity: u8) {
    let wanted = match verbosity {
        0 => EnvFilter::from_default_env(),
        1 => EnvFilter::new("debug"),
        _ => EnvFilter::new("trace"),
    };
    // The HTTP and Docker clients log headers and whole addresses, which may hold secrets.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), LevelFilter::TRACE);
    let lines = tracing_subscriber::fmt::layer().with_writer(|| Notes);
    let subscriber = tracing_subscriber::registry()
        .with(lines)
        .with(wanted)
        .with(ours);
    // A program that calls `run_cli` may have set its own.
    subscriber.try_init().ok();
}
