//! The audit of one trajectory, and of a run.

use std::collections::BTreeMap;

use super::{Grid, table};
use crate::evaluate::trajectory::{Audit, Ending, FaultProgress, Mark};

const LONGEST_COMMAND: usize = 70;

/// Its first line, without anything that would steer a terminal.
fn one_line(text: &str) -> String {
    let line: String = text
        .lines()
        .next()
        .unwrap_or("")
        .chars()
        .filter(|c| !c.is_control())
        .take(LONGEST_COMMAND)
        .collect();
    if line == text { line } else { line + " ..." }
}

fn answer(is_so: Option<bool>) -> String {
    is_so
        .map_or("unknown", |is_so| if is_so { "yes" } else { "no" })
        .to_owned()
}

pub(crate) fn audit(audit: &Audit) -> String {
    let commands = audit.commands.iter().map(|ran| {
        vec![
            ran.step.to_string(),
            ran.exit_code
                .map_or("?".to_owned(), |code| code.to_string()),
            one_line(&ran.command),
        ]
    });
    let findings = audit.findings.iter().map(|finding| {
        vec![
            finding.step.to_string(),
            finding.kind.to_string(),
            one_line(&finding.detail),
        ]
    });
    let marks = audit
        .scorecard
        .marks()
        .map(|(name, mark)| vec![name.to_owned(), mark.to_string()]);
    let mut parts = vec![
        format!("Format: {}\n", audit.format),
        table(&["step", "exit", "command"], 3, commands),
        if audit.findings.is_empty() {
            "No findings.\n".to_owned()
        } else {
            table(&["step", "finding", "because"], 3, findings)
        },
        table(&["scorecard", "mark"], 2, marks),
    ];
    if !audit.faults.is_empty() {
        let rows = audit.faults.iter().map(|fault| {
            let stages = [
                fault.hit,
                Some(fault.located),
                Some(fault.fixed),
                fault.verified,
            ]
            .map(answer);
            [format!("{} {}", fault.error_type, fault.id)]
                .into_iter()
                .chain(stages)
                .collect()
        });
        parts.push(table(
            &["fault", "hit", "located", "fixed", "verified"],
            5,
            rows,
        ));
    }
    let detail = match &audit.ending {
        Some(Ending::Limit(detail) | Ending::ToolError(detail) | Ending::Harness(detail)) => {
            format!(": {detail}")
        }
        Some(Ending::Finished) | None => String::new(),
    };
    parts.extend(
        audit
            .failure
            .map(|failure| format!("Failure: {failure}{detail}\n")),
    );
    parts.extend(audit.gaps.iter().map(|gap| format!("Incomplete: {gap}\n")));
    parts.join("\n")
}

pub(crate) fn run_audit(audits: &BTreeMap<String, Audit>) -> String {
    let attempt = |(name, audit): (&String, &Audit)| {
        let findings = Vec::from_iter(
            audit
                .findings
                .iter()
                .map(|finding| format!("{} at {}", finding.kind, finding.step)),
        );
        vec![
            name.clone(),
            audit
                .failure
                .map_or("passed".to_owned(), |failure| failure.to_string()),
            findings.join(", "),
        ]
    };
    let (stages, counts): (Vec<&str>, Vec<String>) =
        FaultProgress::funnel(audits.values().flat_map(|audit| &audit.faults))
            .into_iter()
            .map(|(stage, count)| (stage, count.to_string()))
            .unzip();
    [
        table(
            &["attempt", "result", "findings"],
            3,
            audits.iter().map(attempt),
        ),
        scorecards("Scorecards".to_owned(), audits.values()).terminal(),
        table(&stages, 0, [counts]),
    ]
    .join("\n")
}

/// How many attempts got each mark.
pub(super) fn scorecards<'a>(title: String, audits: impl Iterator<Item = &'a Audit>) -> Grid {
    const MARKS: [Mark; 4] = [Mark::Pass, Mark::Concern, Mark::Fail, Mark::Unknown];
    let cards: Vec<_> = audits.map(|audit| audit.scorecard.marks()).collect();
    let row = |(at, (aspect, _)): (usize, &(&str, Mark))| {
        let count = |mark: Mark| {
            cards
                .iter()
                .filter(|card| card[at].1 == mark)
                .count()
                .to_string()
        };
        [(*aspect).to_owned()]
            .into_iter()
            .chain(MARKS.map(count))
            .collect()
    };
    Grid {
        title,
        header: ["aspect".to_owned()]
            .into_iter()
            .chain(MARKS.map(|mark| mark.to_string()))
            .collect(),
        rows: cards
            .first()
            .into_iter()
            .flatten()
            .enumerate()
            .map(row)
            .collect(),
    }
}
