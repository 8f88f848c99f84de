//! The one error type, sorted by who has to act.

use std::fmt::Display;
use std::io::ErrorKind;

/// Why an operation stopped. Every message names its cause and, where there is one, the remedy.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input was understood and found wanting, such as a recipe that does not work.
    #[error("{0}")]
    Finding(String),
    /// A file or argument has to be corrected.
    #[error("{0}")]
    Input(String),
    /// The engine, the network or the disk got in the way; the same command may succeed later.
    #[error("{0}")]
    Infrastructure(String),
    /// Ctrl-C or a request to terminate.
    #[error("interrupted; the same command picks up where this one stopped")]
    Interrupted,
}

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The process exit code: 1 for a finding, 2 for bad input, 3 for infrastructure, 130 when interrupted.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Finding(_) => 1,
            Self::Input(_) => 2,
            Self::Infrastructure(_) => 3,
            Self::Interrupted => 130,
        }
    }

    /// The same kind of error with another message.
    pub(crate) fn reworded(&self, message: String) -> Self {
        match self {
            Self::Finding(_) => Self::Finding(message),
            Self::Input(_) => Self::Input(message),
            Self::Infrastructure(_) => Self::Infrastructure(message),
            Self::Interrupted => Self::Interrupted,
        }
    }

    /// The same error, with `place` in front of its message.
    pub(crate) fn at(self, place: impl Display) -> Self {
        self.reworded(format!("{place}: {self}"))
    }

    /// For errors while reading what the user named, which `?` would blame on the machine.
    pub(crate) fn input(cause: impl Display) -> Self {
        Self::Input(cause.to_string())
    }

    /// For errors while writing where the user said: the place is at fault, unless its disk is full.
    pub(crate) fn of_named_path(cause: std::io::Error) -> Self {
        if is_full(&cause) {
            cause.into()
        } else {
            Self::input(cause)
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        let remedy = if is_full(&cause) {
            "; make room, and run the same command again"
        } else {
            ""
        };
        Self::Infrastructure(with_causes(&cause) + remedy)
    }
}

fn is_full(cause: &std::io::Error) -> bool {
    matches!(
        cause.kind(),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded
    )
}

/// An error with its causes, which HTTP clients keep out of the top message.
pub(crate) fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut messages: Vec<String> = std::iter::successors(Some(error), |error| error.source())
        .map(ToString::to_string)
        .collect();
    messages.dedup_by(|cause, effect| effect.contains(cause.as_str()));
    messages.join(": ")
}
