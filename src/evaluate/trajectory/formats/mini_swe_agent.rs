//! mini-swe-agent's messages, with tool calls or with fenced commands.

use std::collections::VecDeque;

use serde_json::Value;

use regex::regex;

use super::{exit_code, exit_code_in, list, of_turn, text};
use crate::evaluate::trajectory::{Act, Format, Trajectory};
use crate::text::patterns::captures;

const SUBMISSION: &str = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT";

pub(super) fn read(messages: &[Value]) -> Trajectory {
    let mut trajectory = Trajectory::new(Format::MiniSweAgent);
    // Results come in the order of their commands.
    let mut waiting = VecDeque::new();
    for message in messages {
        let (content, extra) = (text(&message["content"]), &message["extra"]);
        if message["role"] == "assistant" {
            let mut commands = Vec::from_iter(
                list(&extra["actions"])
                    .iter()
                    .map(|action| text(&action["command"])),
            );
            if extra["actions"].is_null() {
                // It runs nothing from a reply with several.
                commands = Some(captures(
                    regex!(r"(?mR)(?s)```(?:mswea_bash_command|bash)\s*\n(.*?)\n```"),
                    &content,
                ))
                .filter(|fenced| fenced.len() == 1)
                .unwrap_or_default();
            }
            let commands = of_turn(&commands, &mut trajectory);
            waiting = (trajectory.actions.len()..).take(commands.len()).collect();
            for command in commands {
                trajectory.push(Act::Shell(command.clone()), &content);
            }
        } else if message["role"] != "exit"
            && let Some(at) = waiting.pop_front()
        {
            let action = &mut trajectory.actions[at];
            action.exit_code = exit_code(&extra["returncode"]).or_else(|| exit_code_in(&content));
            action.output = extra["raw_output"].as_str().map_or(content, str::to_owned);
        }
    }
    let status = messages
        .last()
        .and_then(|last| last["extra"]["exit_status"].as_str());
    let last = trajectory.actions.last().filter(|last| {
        last.command()
            .is_some_and(|command| command.contains(SUBMISSION))
    });
    if status.map_or(last.is_some(), |status| status == "Submitted") {
        let thought = last.map(|last| last.thought.clone()).unwrap_or_default();
        trajectory.push(Act::Finish, &thought);
    }
    trajectory
}
