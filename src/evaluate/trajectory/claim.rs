//! Whether an agent's last words claim success. No I/O.

use std::sync::LazyLock;

use regex::Regex;

type Pattern = LazyLock<Regex>;

fn words(alternatives: &[&str]) -> Regex {
    Regex::new(&format!(r"\b(?:{})\b", alternatives.join("|"))).expect("patterns are fixed")
}

static CHECK_PASSES: Pattern = LazyLock::new(|| {
    words(&[
        r"(?:tests?|checks?|suite|pytest)(?: (?:now|all|are|is|have|has))* (?:pass(?:es|ed|ing)?|succeed(?:s|ed)?|green|(?:run|runs|ran) successfully)",
    ])
});
static ALL_WORKS: Pattern = LazyLock::new(|| {
    words(&[
        r"(?:everything|all|set-?up|environment|project)(?: (?:now|is|was|has|been|fully|successfully))* (?:works|working|set up|ready|completed?|succeeded|successful)",
    ])
});
static CHECK_FAILS: Pattern = LazyLock::new(|| {
    words(&[
        r"(?:still|tests?|checks?|suite|pytest|[1-9]\d*)(?: (?:are|is|test))? fail\w*",
        r"(?:failures?|errors?) (?:remains?|persists?)|(?:remaining|failing) (?:failures?|tests?)",
        r"(?:not|never)(?: (?:all|yet))? pass(?:ing)?|not all|no tests? pass\w*",
    ])
});
static TROUBLE: Pattern = LazyLock::new(|| {
    words(&[
        r"(?:could|can) not|unable|not able|unsuccessful|gave up|giving up|i failed",
        r"incomplete|unfinished|partially|(?:is|still|remains) broken",
        r"not(?: (?:yet|fully))? (?:work(?:ing)?|succeed|successful|complete|ready|set up)",
        r"(?:build|install\w*|set-?up)(?: are| is)? fail\w*",
    ])
});
/// Before a claim in its clause, these deny it, narrow it or make it a wish.
static HEDGE: Pattern = LazyLock::new(|| {
    words(&[
        "not|no|none|never|unable|if|once|until|unless|whether|should|would|to|before",
        "most|some|other|remaining|only|almost|nearly|few",
    ])
});
static COUNT: Pattern = LazyLock::new(|| words(&[r"\d+"]));
static EXCEPTION: Pattern =
    LazyLock::new(|| words(&["except|apart from|aside from|other than|but for"]));
static NO_FAILURE: Pattern =
    LazyLock::new(|| words(&[r"(?:no|0|zero)(?: tests?)? (?:fail\w*|errors?)(?: remains?)?"]));
static SENTENCE_END: Pattern =
    LazyLock::new(|| Regex::new(r"[.!?](?:\s|$)|\n").expect("the pattern is fixed"));
static CLAUSE_END: Pattern =
    LazyLock::new(|| Regex::new(r"[,;:—…]|\b(?:and|but|so)\b").expect("the pattern is fixed"));

/// In one spelling, and without the answer's blocks, which are about the document's errors.
fn prose(said: &str) -> String {
    let outside: String = said.split("```").step_by(2).collect();
    let spelled_out = outside
        .to_lowercase()
        .replace(['*', '`'], "")
        .replace('’', "'")
        .replace("can't", "can not")
        .replace("cannot", "can not")
        .replace("n't", " not");
    NO_FAILURE.replace_all(&spelled_out, "").into_owned()
}

/// What follows each place where `claim` is made without reserve.
fn after_claims<'a>(claim: &'a Regex, prose: &'a str) -> impl Iterator<Item = &'a str> {
    claim.find_iter(prose).filter_map(move |found| {
        let (before, after) = prose.split_at(found.end());
        let clause = CLAUSE_END
            .split(SENTENCE_END.split(before).last()?)
            .last()?;
        let rest = SENTENCE_END.split(after).next()?;
        let is_a_part = COUNT.is_match(clause) && !clause.contains("all ");
        let is_reserved = is_a_part
            || HEDGE.is_match(clause)
            || EXCEPTION.is_match(rest)
            || CHECK_FAILS.is_match(rest);
        (!is_reserved).then_some(after)
    })
}

/// To finish is to claim success, unless trouble is admitted. Telling what was wrong with the
/// document sounds like an admission, so an outright claim outweighs one.
pub(super) fn claims_success(said: &str) -> bool {
    let prose = prose(said);
    let is_outright = after_claims(&CHECK_PASSES, &prose).next().is_some()
        || after_claims(&ALL_WORKS, &prose).any(|after| !CHECK_FAILS.is_match(after));
    let has_exception = CHECK_PASSES.is_match(&prose) && EXCEPTION.is_match(&prose);
    is_outright || !(has_exception || CHECK_FAILS.is_match(&prose) || TROUBLE.is_match(&prose))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_outweighs_the_story_of_an_error() {
        for said in [
            "",
            "Done, with 0 failures.",
            "pip cannot find requirement.txt, so I corrected it. All tests pass.",
            "The build fails because line 12 lacks -r. I fixed it; everything is set up.",
            "Two tests failed at first and now all 12 tests pass.",
            "The tests now pass. The README's install failed on a typo.",
            "Done.\n```json\n\"pip cannot find it\"\n```",
        ] {
            assert!(claims_success(said), "{said}");
        }
    }

    #[test]
    fn a_denied_or_partial_claim_is_none() {
        for said in [
            "The tests don’t pass.",
            "Setup is incomplete: 3 failures remain in test_io.py.",
            "Not all tests pass.",
            "I couldn't make the tests pass.",
            "10 tests passed. 2 failed.",
            "All tests pass except test_io.",
            "Two tests fail; all other tests pass.",
            "Setup is complete. Two tests still fail.",
            "The install succeeded, but I can't run the check.",
        ] {
            assert!(!claims_success(said), "{said}");
        }
    }
}
