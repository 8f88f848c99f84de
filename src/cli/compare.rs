//! `breakme compare`

use std::path::PathBuf;

use clap::Args;

use super::OutputOptions;
use super::scoring::{ScoringOptions, open_dataset, require_no_trouble};
use crate::evaluate::score::{self, Scores};
use crate::publish::report;
use crate::{Error, Result};

/// Give the paired difference between two agents' scores, with its interval
#[derive(Args, Debug)]
#[command(
    after_help = "Example:\n  breakme compare demo/dataset demo/runs/unchanged demo/runs/oracle"
)]
pub(super) struct Compare {
    dataset: PathBuf,
    /// Answers in any form that `score` takes
    first: PathBuf,
    /// The answers whose lead over the first is given
    second: PathBuf,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    scoring: ScoringOptions,
}

impl Compare {
    pub async fn run(self) -> Result<()> {
        let (dataset, judge) = (open_dataset(&self.dataset)?, self.scoring.judge(false)?);
        let (mut first, instances) = self.scoring.read(&dataset, &self.first)?;
        let (mut second, other_instances) = self.scoring.read(&dataset, &self.second)?;
        if instances != other_instances {
            return Err(Error::input(
                "the two runs were made on different instances; choose common ones with --split, --repo, --id or --limit",
            ));
        }
        if first.name == second.name {
            (first.name, second.name) = (
                self.first.display().to_string(),
                self.second.display().to_string(),
            );
        }
        for answers in [&mut first, &mut second] {
            self.scoring.execute(&dataset, &instances, answers).await?;
        }
        let questions =
            || &first.questions(&instances, false) | &second.questions(&instances, false);
        let verdicts = self.scoring.verdicts(judge.as_ref(), questions).await?;
        let both = [&first, &second].map(|answers| {
            (
                answers,
                Scores::new(&dataset.instances, &instances, answers, &verdicts),
            )
        });
        let notes = Vec::from_iter(
            both.iter()
                .map(|(answers, scores)| report::method(answers, Some(scores), &verdicts)),
        );
        let [(_, before), (_, after)] = &both;
        let differences = score::compare(before, after);
        let sides = [(before, &first.problems), (after, &second.problems)];
        self.output.print(
            &[report::comparison(before, after, &differences)],
            &notes,
            || report::comparison_json(sides, &differences, &verdicts),
            || report::comparison_csv(sides, &differences, &verdicts),
        )?;
        require_no_trouble(&[&first, &second], &verdicts)
    }
}
