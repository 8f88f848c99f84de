//! The report's figures: bars, tables and the plot of cost against Pass@1.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Page, ReportedAgent};
use crate::evaluate::score::{Dimension, GroupedSums, Interval, Metric, Scores, difficulties};
use crate::evaluate::trajectory::FaultProgress;
use crate::fault::ErrorType;
use crate::publish::report::Grid;
use crate::publish::report::scores::fraction;

const LEADING: [Metric; 6] = [
    Metric::PassAt1,
    Metric::PassAt1NeedingReadme,
    Metric::LocalizationF1,
    Metric::TypeF1,
    Metric::FixAccuracy,
    Metric::FalseAlarmRate,
];

#[derive(Serialize)]
pub(super) struct Bars {
    title: String,
    /// Each with its count and its length in percent.
    bars: Vec<(String, usize, usize)>,
}

impl Bars {
    fn new(title: impl ToString, counts: impl IntoIterator<Item = (impl ToString, usize)>) -> Self {
        let counts: Vec<(String, usize)> = counts
            .into_iter()
            .map(|(name, count)| (name.to_string(), count))
            .collect();
        let most = counts
            .iter()
            .map(|(_, count)| *count)
            .max()
            .unwrap_or(0)
            .max(1);
        Self {
            title: title.to_string(),
            bars: counts
                .into_iter()
                .map(|(name, count)| (name, count, 100 * count / most))
                .collect(),
        }
    }

    fn counting(title: &str, names: impl Iterator<Item = impl ToString>) -> Self {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        names.for_each(|name| *counts.entry(name.to_string()).or_default() += 1);
        Self::new(title, counts)
    }
}

pub(super) fn dataset_bars(page: &Page<'_>) -> Vec<Bars> {
    let faults = || {
        page.instances
            .iter()
            .flat_map(|instance| instance.bare_faults())
    };
    let proofs = || page.sources.values().map(|source| &source.proofs);
    let proven: usize = proofs().map(|proofs| proofs.faults.len()).sum();
    let tried = proven + page.rejected;
    let funnel = [
        (
            "proposed",
            proofs()
                .map(|proofs| proofs.proposed)
                .sum::<usize>()
                .max(tried),
        ),
        ("tried", tried),
        ("proven", proven),
        (
            "in an instance",
            BTreeSet::from_iter(faults().map(|fault| &fault.id)).len(),
        ),
    ];
    let mut all = vec![
        Bars::new(
            "Faults, from proposed to proven",
            funnel.into_iter().filter(|_| proven > 0),
        ),
        Bars::counting(
            "Errors by type",
            faults().map(|fault| format!("{} {}", fault.error_type, fault.error_type.title())),
        ),
        Bars::counting("Errors by family", faults().map(|fault| fault.family())),
        Bars::counting("Errors by difficulty", faults().flat_map(difficulties)),
        Bars::counting(
            "Instances by project",
            page.instances.iter().map(|instance| &instance.repo),
        ),
    ];
    all.retain(|bars| !bars.bars.is_empty());
    all
}

type Intervals = BTreeMap<Metric, Interval>;

/// The agents by Pass@1, the floors, and then the runs that have no rank. Each has its intervals
/// if it has any.
fn ranked(agents: &[ReportedAgent]) -> Vec<(String, &GroupedSums, Option<&Intervals>)> {
    let (mut rows, mut unranked) = (Vec::new(), Vec::new());
    for agent in agents {
        let Scores {
            name,
            grouped,
            intervals,
            ..
        } = &agent.scores;
        match agent.flaw() {
            None => rows.push((name.clone(), grouped, Some(intervals))),
            Some(flaw) => unranked.push((format!("not ranked: {name} ({flaw})"), grouped, None)),
        }
    }
    let rank = |grouped: &GroupedSums| {
        [Metric::PassAt1, Metric::LocalizationF1, Metric::TypeF1]
            .map(|metric| grouped.overall.get(metric))
    };
    rows.sort_by(|(_, left, _), (_, right, _)| {
        rank(right)
            .partial_cmp(&rank(left))
            .expect("scores are numbers")
    });
    let floors = agents.iter().take(1).flat_map(|agent| &agent.scores.floors);
    rows.extend(floors.map(|(floor, grouped)| (format!("floor: {}", floor.name()), grouped, None)));
    rows.append(&mut unranked);
    rows
}

fn header<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    ["agent"]
        .into_iter()
        .chain(names)
        .map(str::to_owned)
        .collect()
}

/// What each run lacks.
pub(super) fn completeness(agents: &[ReportedAgent]) -> Grid {
    let row = |ReportedAgent {
                   scores, answers, ..
               }: &ReportedAgent| {
        vec![
            scores.name.clone(),
            scores.missing.to_string(),
            scores.inconclusive.to_string(),
            answers.problems.unknown.len().to_string(),
            scores
                .truncated_replies
                .map_or("-".to_owned(), |count| count.to_string()),
        ]
    };
    Grid {
        title: "What the scores rest on".to_owned(),
        header: header([
            "attempts not made",
            "attempts with no verdict",
            "instances no longer in the dataset",
            "replies cut off by the token limit",
        ]),
        rows: agents.iter().map(row).collect(),
    }
}

/// The leaderboard, and F1 by type.
pub(super) fn standings(agents: &[ReportedAgent]) -> Vec<Grid> {
    let Some(first) = agents.first() else {
        return Vec::new();
    };
    let (mut board, mut by_type) = (Vec::new(), Vec::new());
    for (name, grouped, intervals) in ranked(agents) {
        let cell = |metric: Metric| {
            let interval = intervals
                .and_then(|intervals| intervals.get(&metric))
                .map(|[low, high]| format!(" ({low:.2} to {high:.2})"));
            fraction(grouped.overall.get(metric)) + &interval.unwrap_or_default()
        };
        let typed = |error_type: ErrorType| {
            fraction(
                grouped
                    .groups
                    .get(Dimension::Type, error_type.code())
                    .get(Metric::TypeF1),
            )
        };
        board.push(
            [name.clone()]
                .into_iter()
                .chain(LEADING.map(cell))
                .collect(),
        );
        by_type.push(
            [name]
                .into_iter()
                .chain(ErrorType::ALL.map(typed))
                .collect(),
        );
    }
    vec![
        Grid {
            title: format!(
                "Leaderboard on {} instances, with 95% intervals",
                first.scores.instances
            ),
            header: header(LEADING.map(Metric::title)),
            rows: board,
        },
        Grid {
            title: "Type F1 by type".to_owned(),
            header: header(ErrorType::ALL.map(ErrorType::code)),
            rows: by_type,
        },
    ]
}

#[derive(Serialize)]
pub(super) struct Point {
    name: String,
    tokens: u64,
    pass_at_1: String,
    /// Fractions of the axes.
    x: f64,
    y: f64,
}

/// The ranked agents that state their tokens, the dearest last.
pub(super) fn costs(agents: &[ReportedAgent]) -> Vec<Point> {
    let measured = |ReportedAgent { scores, .. }: &ReportedAgent| {
        Some((
            scores.name.clone(),
            scores.grouped.overall.get(Metric::Tokens)?,
            scores.grouped.overall.get(Metric::PassAt1)?,
        ))
    };
    let mut points = Vec::from_iter(
        agents
            .iter()
            .filter(|agent| agent.flaw().is_none())
            .filter_map(measured),
    );
    points.sort_by(|(_, left, _), (_, right, _)| left.total_cmp(right));
    let most = points.last().map_or(1.0, |(_, tokens, _)| tokens.max(1.0));
    let point = |(name, tokens, y): (String, f64, f64)| Point {
        name,
        tokens: tokens.round() as u64,
        pass_at_1: fraction(Some(y)),
        x: tokens / most,
        y,
    };
    points.into_iter().map(point).collect()
}

fn audited(agents: &[ReportedAgent]) -> impl Iterator<Item = &ReportedAgent> {
    agents.iter().filter(|agent| !agent.trajectories.is_empty())
}

pub(super) fn funnels(agents: &[ReportedAgent]) -> Vec<Bars> {
    let funnel = |agent: &ReportedAgent| {
        FaultProgress::funnel(
            agent
                .trajectories
                .values()
                .flat_map(|(_, audit)| &audit.faults),
        )
    };
    audited(agents)
        .map(|agent| {
            Bars::new(
                format!("{}: how far it got", agent.scores.name),
                funnel(agent),
            )
        })
        .collect()
}

pub(super) fn scorecards(agents: &[ReportedAgent]) -> Vec<Grid> {
    let grid = |agent: &ReportedAgent| {
        crate::publish::report::audit::scorecards(
            format!("{}: scorecards", agent.scores.name),
            agent.trajectories.values().map(|(_, audit)| audit),
        )
    };
    audited(agents).map(grid).collect()
}
