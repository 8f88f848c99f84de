//! Finding a check, by trying commands in the environment that the steps made.

use async_trait::async_trait;

use super::{ParsedStep, Subject, Toolset};
use crate::text::shell::quote;

/// A check runs for every fault and attempt, so a slower suite is cut down to a part.
pub(crate) const TEST_SECONDS: u32 = 25;
/// For runners that first compile or install.
pub(crate) const BUILDING_TEST_SECONDS: u32 = 150;
/// Up to this many failing tests are left out by name.
pub(crate) const MOST_EXCLUSIONS: usize = 6;
/// The exit code of a command that ran out of time.
pub(crate) const TIMED_OUT: i32 = 124;
/// New programs and libraries in the checkout, shallowest first.
const LIST_PRODUCTS: &str = r"git ls-files --others | grep -Ev 'CMakeFiles|/(deps|incremental|tests?|examples?)/|target/\w+/build/|\.l?o$' |
    while read -r f; do [[ $f == *.a || $f == *.rlib || $f == *.so ]] || { [[ -x $f ]] && head -c4 $f | grep -q ELF; } && echo $f; done";

/// Trouble has ended the search. The [`Probe`] knows which.
pub(crate) struct Interrupted;

/// The shell in which the check will run.
#[async_trait]
pub(crate) trait Probe: Send {
    /// The exit code and output of `command`, which is stopped after `seconds`.
    async fn run(&mut self, command: &str, seconds: u32) -> Result<(i32, String), Interrupted>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FoundCheck {
    pub run: String,
    /// The words that say how many tests passed.
    pub expect: Option<String>,
}

pub(crate) type Found = Result<Option<FoundCheck>, Interrupted>;

pub(crate) struct CheckSearch<'a> {
    pub probe: &'a mut dyn Probe,
    /// Reads any runner's count of passed tests, since `make test` may call any.
    pub passed_count: fn(&str) -> Option<String>,
    pub subject: &'a Subject<'a>,
    /// Where the subject is a package below the root: its folder, and the whole checkout.
    pub nested_in: Option<(&'a str, &'a Subject<'a>)>,
    pub toolset: &'static Toolset,
    pub steps: &'a [&'a ParsedStep],
    /// The document's own test commands.
    pub documented: &'a [&'a ParsedStep],
}

fn is_library(path: &str) -> bool {
    [".a", ".rlib", ".so"]
        .iter()
        .any(|ending| path.ends_with(ending))
        || path.contains(".so.")
}

/// Commands that show a program or library to be whole, the most telling first.
fn uses_of(product: &str) -> Vec<String> {
    // libtool puts a wrapper, which finds the libraries, beside the real program.
    let program = format!("./{}", quote(&product.replace(".libs/", "")));
    match is_library(product) {
        true if product.ends_with(".rlib") => vec![format!("ar t {}", quote(product))],
        true => vec![format!("nm -g {} | grep -c ' T '", quote(product))],
        false => vec![
            format!("{program} --version"),
            format!("{program} --help"),
            format!("ldd {}", quote(product)),
        ],
    }
}

impl CheckSearch<'_> {
    async fn first(&mut self, commands: Vec<String>, seconds: u32, needs_count: bool) -> Found {
        for run in commands {
            let (code, output) = self.probe.run(&run, seconds).await?;
            let expect = (self.passed_count)(&output);
            if code == 0 && (expect.is_some() || !needs_count) {
                return Ok(Some(FoundCheck { run, expect }));
            }
        }
        Ok(None)
    }

    pub async fn first_succeeding(&mut self, commands: Vec<String>, seconds: u32) -> Found {
        self.first(commands, seconds, false).await
    }

    /// The first of `commands` that succeeds and shows that tests passed.
    pub async fn first_passing(&mut self, commands: Vec<String>, seconds: u32) -> Found {
        self.first(commands, seconds, true).await
    }

    /// A use of a program or library that the steps compiled into the checkout.
    pub async fn use_compiled_product(&mut self) -> Found {
        let (_, listing) = self.probe.run(LIST_PRODUCTS, 60).await?;
        let mut products = Vec::from_iter(listing.lines().filter(|line| !line.contains(' ')));
        products.sort_by_key(|path| {
            let name = path.rsplit('/').next().unwrap_or(path);
            let stem = name.split('.').next().unwrap_or("");
            (
                !self.subject.is_packaged_as(stem),
                is_library(path),
                path.matches('/').count(),
            )
        });
        let uses = Vec::from_iter(products.into_iter().take(3).flat_map(uses_of));
        self.first_succeeding(uses, 5).await
    }
}
