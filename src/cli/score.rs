//! `breakme score`

use std::io::BufWriter;
use std::path::{Path, PathBuf};

use clap::Args;

use super::OutputOptions;
use super::scoring::{Metrics, ScoringOptions, open_dataset, require_no_trouble};
use crate::benchmark::{Dataset, Instance};
use crate::evaluate::score::enconda::Evaluation;
use crate::evaluate::score::{Answers, Dimension, JudgeReplies, Scores};
use crate::publish::report;
use crate::storage::output::Single;
use crate::storage::store;
use crate::{Error, Result, progress};

/// Score a run, a file of predictions or an EnConda-Bench results folder
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  breakme score demo/dataset predictions.jsonl --by type,difficulty\n  breakme score --data_root_dir Benchmark_Data --results_dir output/results"
)]
pub(super) struct Score {
    /// A dataset, or EnConda-Bench's data
    #[arg(required_unless_present = "data_root_dir")]
    dataset: Option<PathBuf>,
    /// A run, a results folder, or predictions as JSON Lines, JSON or CSV; - reads those from standard input
    #[arg(required_unless_present_any = ["results_dir", "data_root_dir"])]
    answers: Option<PathBuf>,
    /// With enconda, that evaluator's two files are written too [default: breakme, or enconda with one of the next three]
    #[arg(long, value_enum)]
    metrics: Option<Metrics>,
    /// In place of DATASET
    #[arg(
        long = "data_root_dir",
        alias = "data-root-dir",
        value_name = "DIR",
        conflicts_with = "answers"
    )]
    data_root_dir: Option<PathBuf>,
    /// In place of ANSWERS
    #[arg(
        long = "results_dir",
        alias = "results-dir",
        value_name = "DIR",
        conflicts_with = "answers"
    )]
    results_dir: Option<PathBuf>,
    /// Where --metrics enconda writes [default: evaluation_output]
    #[arg(long = "output_dir", alias = "output-dir", value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// The breakdowns to show as tables; JSON and CSV have all
    #[arg(long, value_enum, value_delimiter = ',', default_value = "type")]
    by: Vec<Dimension>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    scoring: ScoringOptions,
}

pub(super) fn print_scores<'a>(
    dataset: &Dataset,
    instances: &[&'a Instance],
    answers: &'a Answers,
    verdicts: &JudgeReplies<'a>,
    by: &[Dimension],
    output: &OutputOptions,
) -> Result<()> {
    let scores = Scores::new(&dataset.instances, instances, answers, verdicts);
    let mut grids = vec![report::headline(&[&scores])];
    grids.extend(
        by.iter()
            .map(|dimension| report::breakdown(&scores, *dimension)),
    );
    grids.extend(report::budgets(&[&scores]));
    grids.push(report::confusion(&scores));
    let note = report::method(answers, Some(&scores), verdicts);
    output.print(
        &grids,
        &[note],
        || report::scores_json(&scores, &answers.problems, verdicts),
        || report::scores_csv(&scores, &answers.problems, verdicts),
    )
}

impl Score {
    fn print_enconda(
        &self,
        evaluation: &Evaluation<'_>,
        answers: &Answers,
        verdicts: &JudgeReplies<'_>,
    ) -> Result<()> {
        let folder = self
            .output_dir
            .as_deref()
            .unwrap_or(Path::new("evaluation_output"));
        let summary = report::enconda_json(evaluation, &answers.problems, verdicts);
        let (summary_path, path) = (
            folder.join("evaluation_summary.json"),
            folder.join("detailed_evaluation_results.json"),
        );
        // Details beside a summary of ours are ours too.
        if !Single::EncondaSummary.is_at(&summary_path) {
            [&summary_path, &path]
                .into_iter()
                .try_for_each(|path| Single::EncondaSummary.require_free(path))?;
        }
        store::write(&summary_path, store::to_pretty_json(&summary))?;
        let mut details = BufWriter::new(store::draft(&path)?);
        serde_json::to_writer_pretty(&mut details, evaluation).map_err(std::io::Error::from)?;
        store::publish(
            details
                .into_inner()
                .map_err(std::io::IntoInnerError::into_error)?,
            &path,
        )?;

        progress::note(format_args!(
            "wrote the summary and the details to {}",
            folder.display()
        ));
        let grids = [report::enconda_table(evaluation)];
        self.output.print(
            &grids,
            &[report::method(answers, None, verdicts)],
            || summary,
            || grids[0].csv(),
        )
    }

    pub async fn run(self) -> Result<()> {
        let paths = [
            &self.data_root_dir,
            &self.dataset,
            &self.answers,
            &self.results_dir,
        ]
        .into_iter()
        .flatten();
        let [dataset, answers] = paths.collect::<Vec<_>>()[..] else {
            return Err(Error::input("name one dataset and one set of answers"));
        };
        let has_their_flags =
            self.data_root_dir.is_some() || self.results_dir.is_some() || self.output_dir.is_some();
        let is_enconda = self
            .metrics
            .map_or(has_their_flags, |metrics| metrics == Metrics::Enconda);
        let (dataset, judge) = (open_dataset(dataset)?, self.scoring.judge(is_enconda)?);
        let (mut answers, instances) = self.scoring.read(&dataset, answers)?;
        if !is_enconda {
            self.scoring
                .execute(&dataset, &instances, &mut answers)
                .await?;
        }
        let verdicts = self
            .scoring
            .verdicts(judge.as_ref(), || answers.questions(&instances, is_enconda))
            .await?;
        if is_enconda {
            self.print_enconda(
                &Evaluation::new(&instances, &answers, &verdicts),
                &answers,
                &verdicts,
            )?;
        } else {
            print_scores(
                &dataset,
                &instances,
                &answers,
                &verdicts,
                &self.by,
                &self.output,
            )?;
        }
        require_no_trouble(&[&answers], &verdicts)
    }
}
