//! Progress on standard error: bars on a terminal, plain lines elsewhere.

use std::fmt::Display;
use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::text::printable;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Prints a line that stays.
pub(crate) fn note(message: impl Display) {
    let message = printable::for_terminal(&message.to_string());
    // A closed standard error is no reason to stop the work.
    BARS.suspend(|| writeln!(std::io::stderr(), "{message}").ok());
}

/// One piece of work, shown until it is dropped.
pub(crate) struct Task {
    name: String,
    bar: ProgressBar,
}

impl Task {
    pub fn new(name: impl Display) -> Self {
        let name = printable::for_terminal(&name.to_string());
        let bar = BARS.add(ProgressBar::new(0).with_prefix(name.clone()));
        bar.enable_steady_tick(Duration::from_millis(250));
        Self { name, bar }
    }

    /// Starts a stage of `count` parts; 0 if they cannot be counted.
    pub fn stage(&self, stage: impl Display, count: usize) {
        let middle = if count == 0 {
            ""
        } else {
            "[{bar:24}] {pos}/{len} "
        };
        let template = format!("{{spinner}} {{prefix:22}} {{elapsed:>4}} {middle}{{wide_msg}}");
        let style = ProgressStyle::with_template(&template).expect("the template is fixed");
        self.bar.set_style(style.progress_chars("=> "));
        self.bar.set_position(0);
        self.bar.set_length(count as u64);
        self.bar
            .set_message(printable::for_terminal(&stage.to_string()));
        // As they are in a pipe, and on a terminal that cannot draw them.
        if BARS.is_hidden() {
            let total = if count == 0 {
                String::new()
            } else {
                format!(" ({count})")
            };
            note(format_args!("{}: {stage}{total}", self.name));
        }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }

    /// Waits for `work`, which is one part of the current stage.
    pub async fn count<T>(&self, work: impl Future<Output = T>) -> T {
        let result = work.await;
        self.advance();
        result
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
