//! What the words before a block of a reply say about it.

use regex::regex;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cue {
    /// It takes the place of an earlier one.
    Correction,
    Example,
    /// It is called a script.
    Script,
    None,
}

/// The last line and its last sentence, in lower case.
fn ending(lead: &str) -> (String, String) {
    let line = lead
        .trim_end()
        .lines()
        .next_back()
        .unwrap_or("")
        .to_lowercase();
    let plain = line.replace("e.g.", "for example");
    let sentence = regex!(r"[.!?] ")
        .split(&plain)
        .last()
        .unwrap_or("")
        .to_owned();
    (line, sentence)
}

fn corrects(sentence: &str) -> bool {
    regex!(r"\b(?:final|corrected|correction|revised|updated|amended|fixed (?:answer|script|version)|real|actual)\b")
        .is_match(sentence)
}

fn reconsiders(line: &str) -> bool {
    regex!(r"\b(?:(?:wait|hmm|no)[,.!:]|actually|oops|sorry|i forgot|i missed|my mistake|second thought|scratch that|use this|i was wrong|(?:ignore|disregard) (?:the|that|my))").is_match(line)
}

fn illustrates(sentence: &str) -> bool {
    regex!(r"\b(?:examples?|for instance|for reference|usage|sample|illustrat\w+)\b")
        .is_match(sentence)
}

pub(super) fn before_errors(lead: &str) -> Cue {
    let (line, sentence) = ending(lead);
    let supposes = regex!(r"\b(?:would|if|draft|earlier|previous|rejected)\b");
    let shows_form = regex!(r"\b(?:format|template|schema|shape)\b");
    if regex!(r"\b(?:here(?: is|'s| are) my|my answer(?: is|:))").is_match(&sentence) {
        Cue::Correction
    } else if illustrates(&sentence)
        || regex!(r"\b(?:if|once|had)\b.*\bwould\b").is_match(&sentence)
    {
        Cue::Example
    } else if corrects(&sentence) || reconsiders(&line) {
        Cue::Correction
    } else if supposes.is_match(&sentence)
        || (shows_form.is_match(&sentence) && !sentence.contains("answer"))
    {
        Cue::Example
    } else {
        Cue::None
    }
}

pub(super) fn before_code(lead: &str) -> Cue {
    let (line, sentence) = ending(lead);
    let names_script = regex!(r"\bscript\b|\w\.sh\b").is_match(&sentence);
    let names_part =
        regex!(r"\b(?:command|line|step|check)\b").is_match(&sentence) && !names_script;
    let presents = names_script
        && regex!(r"\b(?:here|this script|following script|below)\b|^\W*(?:and )?(?:then,? )?(?:the|my|a) (?:\S+ ){0,2}script\b").is_match(&sentence);
    let is_whole =
        names_script && regex!(r"\b(?:full|complete|whole) (?:\S+ )?script").is_match(&sentence);
    let is_for_later = regex!(
        r"\b(?:after\w*|once|then|later|optional\w*|alternative\w*|try it|verify|you (?:can|could|may)|to (?:run|use|test|check|try|confirm|uninstall|clean)|(?:run|use|execute|invoke) (?:it|the)|readme (?:says|has)|original)\b"
    );
    if illustrates(&sentence)
        || (is_for_later.is_match(&sentence) && !presents && !reconsiders(&line))
    {
        Cue::Example
    } else if !names_part && (corrects(&sentence) || is_whole || reconsiders(&line)) {
        Cue::Correction
    } else if names_script {
        Cue::Script
    } else {
        Cue::None
    }
}

/// Text that only stands for what belongs in its place.
pub(super) fn is_placeholder(text: &str) -> bool {
    regex!(
        r"(?i)\A(?:#!.*\n)?[#\s]*(?:\.\.\.|…|<[^<>\n]*>|string|(?:the|your) (?:\w+ )?(?:script|commands)(?: goes)?(?: here)?|the specific cause)\s*\z"
    )
    .is_match(text)
}
