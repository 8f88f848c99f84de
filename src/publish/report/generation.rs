//! What `generate` prints at the end.

use std::path::Path;

use super::table;
use crate::fault::ErrorType;
use crate::generate::{Counts, Summary};

fn row(name: String, counts: Counts) -> Vec<String> {
    let Counts {
        proposed,
        proven,
        harmless,
        inconclusive,
        unsound,
        spare,
    } = counts;
    [name]
        .into_iter()
        .chain(
            [proposed, proven, harmless, inconclusive, unsound, spare]
                .map(|count| count.to_string()),
        )
        .collect()
}

pub(crate) fn generation(summary: &Summary, out: &Path) -> String {
    let mut total = Counts::default();
    let mut rows = Vec::new();
    for error_type in ErrorType::ALL {
        let counts = summary
            .fault_counts
            .types
            .get(&error_type)
            .copied()
            .unwrap_or_default();
        total.add(counts);
        rows.push(row(format!("{error_type} {}", error_type.title()), counts));
    }
    rows.push(row("all".to_owned(), total));
    let mut text = table(
        &[
            "type",
            "proposed",
            "proven",
            "harmless",
            "inconclusive",
            "unsound",
            "spare",
        ],
        1,
        rows,
    );
    text += &format!(
        "\n{} instances from {} recipes{} ({} runs executed, {} reused)\n",
        summary.instances.values().sum::<usize>(),
        summary.instances.len(),
        if summary.written {
            format!(" in {}", out.display())
        } else {
            ", not written".to_owned()
        },
        summary.runs.executed,
        summary.runs.reused
    );
    if let Some(usage) = &summary.model {
        text += &format!(
            "model: {usage}; {} proposals broke a rule and were not run\n",
            summary.fault_counts.flawed
        );
    }
    text.extend(
        summary
            .skipped
            .iter()
            .map(|(name, reason)| format!("skipped {name}: {reason}\n")),
    );
    text
}
