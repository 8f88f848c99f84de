//! The calls in an agent's command, with those that another program runs for it. No I/O.

use crate::ecosystem::{self, Call};
use crate::text::shell::Word;

/// Bounds the parsing of launchers that launch launchers.
const MOST_LAUNCHERS: usize = 4;

/// The words of the command that `call` runs.
fn launched_words(call: &Call) -> Option<&[Word]> {
    let words = &call.arguments[..];
    let (valued, own_operands): (&[&str], usize) = match call.tool.as_str() {
        "find" => {
            let is_start = |word: &Word| matches!(word.value.as_str(), "-exec" | "-execdir");
            let rest = &words[words.iter().position(is_start)? + 1..];
            return rest
                .split(|word| matches!(word.value.as_str(), ";" | "+"))
                .next();
        }
        "timeout" => (&["-k", "-s", "--kill-after", "--signal"], 1),
        "xargs" => (&["-I", "-L", "-P", "-d", "-n"], 0),
        "nice" | "nohup" | "stdbuf" | "xvfb-run" => (&["-n", "-s"], 0),
        "command" if call.argument(&["-v", "-V"]).is_none() => (&[], 0),
        _ => return None,
    };
    let mut at = 0;
    while let Some(option) = words.get(at).filter(|word| word.value.starts_with('-')) {
        at += 1 + usize::from(valued.contains(&option.value.as_str()));
    }
    words.get(at + own_operands..)
}

fn launched(call: &Call) -> Option<Call> {
    let mut inner = ecosystem::call_of(launched_words(call)?.to_vec())?;
    let outer = call.wrappers.iter().chain([&call.program]).cloned();
    inner.wrappers = outer.chain(inner.wrappers).collect();
    Some(inner)
}

pub(crate) fn calls(command: &str) -> Vec<Call> {
    let mut calls = Vec::new();
    for mut call in ecosystem::calls(command) {
        for _ in 0..MOST_LAUNCHERS {
            let Some(inner) = launched(&call) else {
                break;
            };
            let launcher = std::mem::replace(&mut call, inner);
            // It also says which files are meant.
            if launcher.tool == "find" {
                calls.push(launcher);
            }
        }
        calls.push(call);
    }
    calls
}
