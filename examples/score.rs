// Prints three metrics of some answers:
// cargo run --example score -- demo/dataset demo/runs/oracle/predictions.jsonl

use breakme::{Dataset, Error, Metric};

fn main() -> breakme::Result<()> {
    let [_, dataset, answers] = &Vec::from_iter(std::env::args_os())[..] else {
        return Err(Error::Input("name a dataset and its answers".into()));
    };
    let scores = Dataset::open(dataset)?.score(answers)?;
    for metric in [Metric::LocalizationF1, Metric::FixAccuracy, Metric::PassAt1] {
        match scores.get(metric) {
            Some(value) => println!("{metric}: {value:.2}"),
            None => println!("{metric}: cannot be measured"),
        }
    }
    println!("{} predictions are missing", scores.missing());
    Ok(())
}
