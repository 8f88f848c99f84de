//! Proves the same faults and instances in several ways, and compares verdicts, time and memory.
//!
//! `cargo bench --bench proofs -- RECIPES...` times each argument by itself: a recipe file, or
//! several with commas between them. `--docker-build` adds that way.

mod docker_build;
mod generation;
#[path = "../measure/mod.rs"]
mod measure;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use generation::{Generation, Verdicts, generate};

const INSTANCES: usize = 20;

/// One recipe group's wall times, in seconds.
#[derive(Default)]
struct Times {
    no_reuse: f64,
    docker_build: Option<f64>,
    cold: f64,
    warm: f64,
    /// What the distinct commands of the cold run took, divided by the jobs.
    limit: f64,
}

fn groups() -> Vec<Vec<PathBuf>> {
    let named = std::env::args().skip(1);
    let named = named.filter(|argument| !argument.starts_with('-'));
    Vec::from_iter(named.map(|group| group.split(',').map(PathBuf::from).collect()))
}

fn assert_same(way: &str, found: &Verdicts, cold: &Verdicts) {
    let differing: Vec<_> = cold
        .iter()
        .filter(|(run, verdict)| found.get(*run) != Some(verdict))
        .map(|(run, verdict)| (run, verdict, found.get(run)))
        .collect();
    assert!(
        differing.is_empty() && found.len() == cold.len(),
        "{way} disagrees with cold: {differing:#?}"
    );
}

fn all_ways(recipes: &[PathBuf], folder: &Path, jobs: usize) -> (Times, Generation) {
    let with_docker_build = std::env::args().any(|argument| argument == "--docker-build");
    // It has no gate, which some faults need.
    let flags = Vec::from_iter(with_docker_build.then_some("--exportable"));
    let cache = folder.join("cache");
    let cold = generate(recipes, &cache, &folder.join("cold"), INSTANCES, &flags);
    let warm = generate(recipes, &cache, &folder.join("warm"), INSTANCES, &flags);
    let no_reuse = generate(
        recipes,
        &folder.join("empty-cache"),
        &folder.join("no-reuse"),
        INSTANCES,
        &[&flags[..], &["--no-reuse"]].concat(),
    );
    for (way, other) in [("warm", &warm), ("--no-reuse", &no_reuse)] {
        assert_same(way, &other.verdicts(), &cold.verdicts());
        assert!(
            other.instances == cold.instances,
            "{way} gave other instances than cold"
        );
    }
    let docker_build = with_docker_build.then(|| {
        let (verdicts, seconds) =
            docker_build::prove(&cold, &cache, &folder.join("docker-build"), jobs);
        assert_same("docker build", &verdicts, &cold.verdicts());
        seconds
    });
    let times = Times {
        no_reuse: no_reuse.seconds,
        docker_build,
        cold: cold.seconds,
        warm: warm.seconds,
        limit: cold.command_seconds / jobs as f64,
    };
    (times, cold)
}

fn print_row(name: &str, times: &Times) {
    let Times {
        no_reuse,
        docker_build,
        cold,
        warm,
        limit,
    } = times;
    println!(
        "| {name} | {no_reuse:.0} s | {cold:.0} s | {warm:.2} s | {:.2} | {:.2} | {:.0} |{}",
        no_reuse / cold,
        cold / limit,
        cold / warm,
        docker_build.map_or(String::new(), |seconds| format!(
            " `docker build` / cold: {:.2}",
            seconds / cold
        ))
    );
}

fn images(recipes: &[PathBuf]) -> BTreeSet<String> {
    let image = |recipe: &PathBuf| {
        let recipe: toml::Table = std::fs::read_to_string(recipe).unwrap().parse().unwrap();
        Some(recipe.get("image")?.as_str()?.to_owned())
    };
    recipes.iter().filter_map(image).collect()
}

/// A recipe that enters its folder, and writes what `command` prints to a file.
fn small_recipe(folder: &Path, name: &str, command: &str, image: &str) -> PathBuf {
    let steps = [format!("cd {name}"), format!("{command} > made")];
    std::fs::create_dir_all(folder.join(name)).unwrap();
    let readme = format!("```sh\n{}\n```\n", steps.join("\n"));
    std::fs::write(folder.join(name).join("README.md"), readme).unwrap();
    let [enter, last] = steps;
    let recipe = format!(
        "source = '{name}'\nimage = '{image}'\ndocument = 'README.md'\nstart = 'parent'\n\
         steps = [{{ line = 2, text = '{enter}' }}, {{ line = 3, text = '{last}' }}]\n\
         check.run = 'cat made'\n"
    );
    let path = folder.join(format!("{name}.toml"));
    std::fs::write(&path, recipe).unwrap();
    path
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let path = |name: &str| scratch.path().join(name);
    let jobs = std::thread::available_parallelism().map_or(1, usize::from);
    let groups = groups();
    // First, so that building the images is not charged to any way.
    for (number, image) in images(&groups.concat()).iter().enumerate() {
        let recipe = small_recipe(scratch.path(), &format!("image-{number}"), "true", image);
        generate(
            &[recipe],
            &path("other-cache"),
            &path(image),
            1,
            &["--errors=1"],
        );
    }
    let step = "head -c 1G /dev/zero | tee /dev/stderr | wc -c";
    let flood = [small_recipe(
        scratch.path(),
        "flood",
        step,
        "breakme:python",
    )];
    let flood = generate(
        &flood,
        &path("other-cache"),
        &path("flooded"),
        1,
        &["--errors=1"],
    );
    let mut memory = vec![(
        "a step that prints a gigabyte".to_owned(),
        flood.peak_megabytes,
    )];

    let mut all = Times::default();
    println!(
        "| recipes | `--no-reuse` | cold | warm | no-reuse / cold | cold / limit | cold / warm |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (number, recipes) in groups.iter().enumerate() {
        let names = recipes
            .iter()
            .map(|path| path.file_stem().unwrap().to_string_lossy());
        let name = Vec::from_iter(names).join(", ");
        let (times, cold) = all_ways(recipes, &path(&number.to_string()), jobs);
        print_row(&name, &times);
        memory.push((format!("cold, {name}"), cold.peak_megabytes));
        all.no_reuse += times.no_reuse;
        all.cold += times.cold;
        all.warm += times.warm;
        all.limit += times.limit;
    }
    print_row("all", &all);
    println!("\nAll ways reached the same verdicts, with {jobs} jobs.\n");

    let (more, uses) = (10 * INSTANCES, format!("--uses={}", 10 * INSTANCES));
    let last = groups.len() - 1;
    let (recipe, cache) = (&groups[last][..1], path(&format!("{last}/cache")));
    let larger = generate(recipe, &cache, &path("larger"), more, &[&uses]);
    let count = larger.instances.lines().count();
    let name = format!("{} with {count} instances", recipe[0].display());
    memory.push((name, larger.peak_megabytes));
    println!("| run | peak memory |\n|---|--:|");
    for (name, megabytes) in memory {
        println!("| {name} | {megabytes:.0} MB |");
    }
}
