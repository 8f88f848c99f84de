//! Scores, one column per agent.

use super::table;
use crate::score::Scores;

fn column(scores: &Scores) -> Vec<String> {
    let (located, typed) = (scores.localization, scores.error_type);
    let rates = [
        located.precision,
        located.recall,
        located.f1,
        typed.precision,
        typed.recall,
        typed.f1,
    ]
    .map(Some);
    let rates = rates
        .into_iter()
        .chain([scores.fix_accuracy, scores.pass_at_1]);
    let counts =
        [scores.instances, scores.missing, scores.inconclusive].map(|count| count.to_string());
    rates
        .map(|rate| rate.map_or("not run".to_owned(), |rate| format!("{rate:.3}")))
        .chain(counts)
        .collect()
}

pub(crate) fn scores(agents: &[(&str, &Scores)]) -> String {
    let names = [
        "localization precision",
        "localization recall",
        "localization F1",
        "type precision",
        "type recall",
        "type F1",
        "fix accuracy",
        "Pass@1",
        "instances",
        "missing",
        "inconclusive",
    ];
    let columns: Vec<Vec<String>> = agents.iter().map(|(_, scores)| column(scores)).collect();
    let header: Vec<&str> = ["metric"]
        .into_iter()
        .chain(agents.iter().map(|(name, _)| *name))
        .collect();
    let rows = names.iter().enumerate().map(|(row, name)| {
        [(*name).to_owned()]
            .into_iter()
            .chain(columns.iter().map(|column| column[row].clone()))
            .collect()
    });
    table(&header, 1, rows)
}
