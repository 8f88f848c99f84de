//! A block's lines into commands: prompts and output go, continuations join.

use regex::regex;

use super::excerpt::Excerpt;
use super::outline::{Block, BlockKind};
use super::prompt::{self, Hash};
use super::recognize::{self, Language, Lead, Strength, strength};
use crate::limits;
use crate::text::shell;

/// Each costs several parses of the lines below it.
const MOST_UNCLOSED: usize = 10;

/// A command and how it sits in its block.
pub(super) struct Typed {
    pub excerpt: Excerpt,
    /// Followed by a comment on its line, or by its output.
    pub annotated: bool,
}

/// Whether a block must look like commands, or is known to hold some.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    Guess,
    /// A recipe points here, so a slip in a command does not make it prose.
    Known,
}

fn is_session(tag: &str) -> bool {
    tag == "console" || tag.ends_with("session")
}

fn is_remark(line: &str) -> bool {
    let line = line.trim();
    line.is_empty() || line.starts_with('#') || line.starts_with("//") || line == "or"
}

pub(super) fn inline(block: &Block, lead: Lead, trust: Trust) -> Option<Typed> {
    let excerpt = block
        .content
        .from(prompt::length(block.content.text()).unwrap_or(0));
    let text = shell::without_comment(excerpt.text());
    let is_phrase = text.contains(' ') || text == "./configure";
    let is_command = match lead {
        Lead::Instruction => {
            strength(text)
                >= if is_phrase {
                    Strength::Possible
                } else {
                    Strength::Likely
                }
        }
        Lead::Silent => is_phrase && strength(text) >= Strength::Likely,
        Lead::Counterexample => false,
    };
    let wanted =
        trust == Trust::Known && !text.is_empty() || is_command && !recognize::is_windows(text);
    wanted.then(|| Typed {
        excerpt: excerpt.slice(0..text.len()),
        annotated: false,
    })
}

/// Finds prompts, `>`, arrows and `#` included where the block shows that they are nothing else.
struct Prompts {
    /// The mark before the first line, if that is a prompt.
    mark: Option<char>,
    hash: bool,
}

impl Prompts {
    fn of(lines: &[Excerpt], block: &Block, trust: Trust) -> Self {
        let is_loose = block.kind == BlockKind::Loose;
        let first = lines.iter().find(|line| !is_remark(line.text()));
        let is_session = is_session(&block.tag) || first.is_none();
        let has_bare_command = lines
            .iter()
            .any(|line| strength(line.text()) >= Strength::Likely);
        let mark = first.and_then(|line| {
            let mut rest = line.text().trim_start().chars();
            let mark = rest
                .next()
                .filter(|mark| ">＞＃→⇒➔➞➤➡▶►›»⟩❱".contains(*mark))?;
            // In prose an arrow may be a bullet.
            let may_be_bullet = is_loose && mark != '>' && trust == Trust::Guess;
            let is_clear = rest.as_str().starts_with(char::is_whitespace) && !may_be_bullet;
            let least = if is_clear {
                Strength::Possible
            } else {
                Strength::Likely
            };
            (strength(rest.as_str()) >= least).then_some(mark)
        });
        Self {
            mark,
            hash: is_session && !has_bare_command && !is_loose,
        }
    }

    fn length(&self, line: &str) -> Option<usize> {
        let rest = line.trim_start();
        let after_mark = || rest.strip_prefix(self.mark?);
        let after_hash = || {
            rest.strip_prefix("# ")
                .filter(|rest| self.hash && strength(rest) >= Strength::Likely)
        };
        prompt::length(line)
            .or_else(|| Some(line.len() - after_mark().or_else(after_hash)?.trim_start().len()))
    }
}

/// The length of root's prompt before the first of `lines`, in a block that has other prompts.
fn root_prompt(lines: &[Excerpt], trust: Trust) -> Option<usize> {
    let line = lines.first()?.text();
    match prompt::hash(line, lines.get(1).map_or("", Excerpt::text)) {
        Hash::Root(length) => Some(length),
        // Should it be a comment after all, it must not take in the lines below.
        Hash::Doubtful(length) if trust == Trust::Known => {
            let stands_alone = awaited(&line[length..]).is_none()
                && !line.contains("<<")
                && !line.trim_end().ends_with(['\\', '&', '|']);
            stands_alone.then_some(length)
        }
        _ => None,
    }
}

/// Whether a line ends in `|name|`, which reStructuredText replaces, and not in a pipe.
fn ends_in_substitution(line: &str) -> bool {
    let filters =
        regex!(r"^(?:awk|cat|cut|e?grep|head|jq|rev|sed|sort|tac|tail|tee|tr|uniq|wc|xargs)\b");
    regex!(r"\|(\w(?:[\w .-]*\w)?)\|\s*$")
        .captures(line)
        .is_some_and(|name| !filters.is_match(&name[1]))
}

/// How surely an unprompted line has to look like a command, or `None` if the block holds none.
fn threshold(
    block: &Block,
    lead: Lead,
    lines: &[Excerpt],
    is_transcript: bool,
) -> Option<Strength> {
    let texts = || {
        lines
            .iter()
            .map(|line| line.text().trim())
            .filter(|line| !is_remark(line))
    };
    let previous = std::iter::once("").chain(texts());
    let mut strengths = texts()
        .zip(previous)
        .filter(|(_, previous)| !previous.ends_with('\\'))
        .map(|(line, _)| strength(line));
    let language = recognize::language(&block.tag);
    let starts_with_prompt = || {
        lines
            .iter()
            .find(|line| !is_remark(line.text()))
            .is_some_and(|line| line.text().trim_start().starts_with("$ "))
    };
    let is_unix_only = |line: &str| {
        ["source ", ". ", "./", "sudo ", "export ", "python3"]
            .iter()
            .any(|sign| line.contains(sign))
    };
    // A list of requirements, one to a line.
    let only_names = texts().all(|line| {
        !line.contains([' ', '/']) && !["make", "pytest", "tox", "nox"].contains(&line)
    });
    match language {
        Language::Windows => None,
        _ if texts().next().is_some_and(recognize::is_windows) && !texts().any(is_unix_only) => {
            None
        }
        Language::Unstated
            if !is_transcript
                && (lead == Lead::Counterexample || only_names && lead == Lead::Silent) =>
        {
            None
        }
        Language::Other if is_transcript => starts_with_prompt().then_some(Strength::Certain),
        // Commands are often tagged with the project's language.
        Language::Other => {
            let all: Vec<Strength> = strengths.collect();
            let only_commands = all.iter().all(|found| *found >= Strength::Likely)
                && all.contains(&Strength::Certain);
            only_commands.then_some(Strength::Likely)
        }
        _ if is_transcript => Some(Strength::Certain),
        Language::Shell => Some(Strength::Possible),
        Language::Unstated => {
            let first = strengths.next()?;
            let (likely, all) = strengths.fold(
                (usize::from(first >= Strength::Likely), 1),
                |(likely, all), found| (likely + usize::from(found >= Strength::Likely), all + 1),
            );
            let is_shell = first >= Strength::Likely || likely * 2 >= all;
            match block.kind {
                BlockKind::Loose if is_shell && lead == Lead::Instruction => {
                    Some(Strength::Possible)
                }
                BlockKind::Loose => Some(if is_shell {
                    Strength::Likely
                } else {
                    Strength::Certain
                }),
                _ => (is_shell || lead == Lead::Instruction && first == Strength::Possible)
                    .then_some(Strength::Possible),
            }
        }
    }
}

pub(super) fn block(block: &Block, lead: Lead, trust: Trust) -> Vec<Typed> {
    let lines = block.content.lines();
    let prompts = Prompts::of(&lines, block, trust);
    // What follows the opening of a here-document says nothing about the block.
    let opening = lines
        .iter()
        .position(|line| shell::heredoc_delimiter(line.text()).is_some());
    let is_transcript = lines[..opening.map_or(lines.len(), |at| at + 1)]
        .iter()
        .any(|line| prompts.length(line.text()).is_some());
    let least = match trust {
        Trust::Known if !is_transcript => Strength::None,
        Trust::Known => Strength::Certain,
        Trust::Guess => match threshold(block, lead, &lines, is_transcript) {
            Some(least) => least,
            None => return Vec::new(),
        },
    };
    let mut commands = Vec::new();
    let (mut may_be_output, mut unclosed) = (false, 0);
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        let prompt = prompts.length(line.text());
        let root = || root_prompt(&lines[at..], trust).filter(|_| is_transcript);
        let any_prompt = prompt.or_else(root);
        let first = line.from(any_prompt.unwrap_or(0));
        let text = first.text().trim_start();
        let is_typed = any_prompt.is_some() || !may_be_output && strength(text) >= least;
        if is_remark(text) || !is_typed || text.len() > limits::COMMAND_LINE_BYTES {
            may_be_output &= !is_remark(text) || text.is_empty() && is_session(&block.tag);
            at += 1;
            continue;
        }
        let first = first.from(first.text().len() - text.len());
        let (whole, used) = join(first, &lines[at + 1..], any_prompt.is_some(), &mut unclosed);
        at += used;
        may_be_output = prompt.is_some();
        let code = shell::without_comment(whole.text());
        let has_output = may_be_output
            && lines.get(at).is_some_and(|next| {
                !is_remark(next.text()) && prompts.length(next.text()).is_none()
            });
        if trust == Trust::Known || !recognize::is_windows(code) {
            let annotated = has_output || code.len() < whole.text().trim_end().len();
            commands.push(Typed {
                excerpt: whole.slice(0..code.len()),
                annotated,
            });
        }
    }
    commands
}

/// Joins `first` with the lines of `rest` that belong to it, and counts them all.
/// `unclosed` counts the block's constructs whose end was looked for in vain.
fn join(
    first: Excerpt,
    rest: &[Excerpt],
    prompted: bool,
    unclosed: &mut usize,
) -> (Excerpt, usize) {
    let near = rest.iter().take(limits::COMMAND_LINES - 1);
    let rest = &rest[..near
        .take_while(|line| line.text().len() <= limits::COMMAND_LINE_BYTES)
        .count()];
    let extend = |command: &mut Excerpt, lines: &[Excerpt]| {
        for line in lines {
            let second_prompt = prompted && (line.text().starts_with("> ") || line.text() == ">");
            command.join(
                "\n",
                &line.from(if second_prompt {
                    line.text().len().min(2)
                } else {
                    0
                }),
            );
        }
    };
    let mut command = first;
    let mut used = 0;
    let mut last = command.text().to_owned();
    while used < rest.len() {
        let more = if let Some(word) = shell::heredoc_delimiter(&last) {
            let closes = |line: &Excerpt| line.text().trim_start_matches("> ").trim() == word;
            rest[used..].iter().position(closes).map_or(0, |at| at + 1)
        } else {
            let goes_on = last.trim_end().ends_with(['\\', '&', '|'])
                && !ends_in_substitution(&last)
                && ["\\", "&&", "|"]
                    .iter()
                    .any(|end| shell::without_comment(&last).ends_with(end));
            usize::from(goes_on && !rest[used].text().trim().is_empty())
        };
        if more == 0 {
            break;
        }
        extend(&mut command, &rest[used..used + more]);
        used += more;
        rest[used - 1].text().clone_into(&mut last);
    }
    let Some(closer) = awaited(command.text())
        .filter(|_| *unclosed < MOST_UNCLOSED && !shell::is_complete(command.text()))
    else {
        return (command, used + 1);
    };
    // A few tries keep the cost per line constant. A construct that never closes stands alone.
    let ends = (used..rest.len())
        .filter(|at| rest[*at].text().contains(closer))
        .take(4);
    let (mut longer, mut joined) = (command.clone(), used);
    for end in ends {
        extend(&mut longer, &rest[joined..=end]);
        joined = end + 1;
        if shell::is_complete(longer.text()) {
            return (longer, joined + 1);
        }
    }
    *unclosed += usize::from(joined > used);
    (command, used + 1)
}

/// What would close the quote or compound command that `text` seems to leave open.
fn awaited(text: &str) -> Option<&'static str> {
    let count = |mark: char| text.matches(mark).count();
    match text.split_whitespace().next()? {
        "for" | "while" | "until" => Some("done"),
        "if" => Some("fi"),
        "case" => Some("esac"),
        _ if count('"') % 2 == 1 => Some("\""),
        _ if count('\'') % 2 == 1 => Some("'"),
        _ if count('{') > count('}') => Some("}"),
        _ if count('(') > count(')') => Some(")"),
        _ => None,
    }
}
