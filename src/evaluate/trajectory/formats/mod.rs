//! Readers of trajectories, one to a format. No I/O.

mod atif;
mod mini_swe_agent;
mod openhands;
mod repo2run;
mod swe_agent;

pub(crate) use atif::to_atif;
use serde_json::Value;

use super::{Act, Trajectory};
use crate::text::patterns::captures;
use crate::text::shell;
use crate::{Error, Result, limits};

/// The text of another file in the trajectory's folder, by name.
pub(super) type Sibling<'a> = &'a dyn Fn(&str) -> Option<String>;

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The commands of one message that are read. Each gets a copy of what was said and seen.
fn of_turn<'a, T>(commands: &'a [T], trajectory: &mut Trajectory) -> &'a [T] {
    if commands.len() > limits::TURN_COMMANDS {
        trajectory.gaps.push(format!(
            "only the first {} commands of the message at step {} are read",
            limits::TURN_COMMANDS,
            trajectory.actions.len() + 1
        ));
    }
    &commands[..commands.len().min(limits::TURN_COMMANDS)]
}

/// A string, or the text parts of a message.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(
        || {
            list(value)
                .iter()
                .filter_map(|part| part["text"].as_str())
                .collect()
        },
        str::to_owned,
    )
}

/// Agents write a negative code for a command that did not run or did not end.
fn exit_code(value: &Value) -> Option<i32> {
    i32::try_from(value.as_i64()?)
        .ok()
        .filter(|code| *code >= 0)
}

fn exit_code_in(output: &str) -> Option<i32> {
    let stated = regex::regex!(
        r"(?:\A<returncode>|\A\{\s*.returncode.: |\[Command finished with exit code |\[The command completed with exit code )(\d+)"
    );
    captures(stated, output).pop()?.parse().ok()
}

/// A call of one of the usual tools, whichever agent offers it.
fn tool_act(name: &str, arguments: &Value) -> Act {
    let argument = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| arguments[name].as_str())
            .unwrap_or("")
            .to_owned()
    };
    let path = || argument(&["path", "file_path"]);
    let edit = || Act::Edit {
        path: path(),
        old: argument(&["old_str", "old_string"]),
        new: argument(&["new_str", "new_string"]),
    };
    let is_input = arguments["is_input"] == true || arguments["is_input"] == "true";
    match (
        name.to_lowercase().as_str(),
        argument(&["command"]).as_str(),
    ) {
        (
            "bash" | "bash_command" | "execute_bash" | "run" | "run_shell_command" | "shell"
            | "exec_command" | "terminal",
            _,
        ) if !is_input => Some(
            argument(&["command", "keystrokes", "cmd"])
                .trim_end()
                .to_owned(),
        )
        .filter(|command| !command.is_empty())
        .map_or(Act::Say, Act::Shell),
        ("finish" | "submit" | "mark_task_complete", _) => Act::Finish,
        ("read" | "read_file" | "grep" | "glob", _) | (_, "view") => Act::View(path()),
        ("write" | "write_file", _) | (_, "create") => Act::Create(path()),
        (_, "undo_edit") => Act::Undo(path()),
        ("edit" | "multiedit", _) | (_, "str_replace" | "insert") => edit(),
        _ => Act::Say,
    }
}

pub(crate) fn read(content: &str, sibling: Sibling<'_>) -> Result<Trajectory> {
    let mut trajectory = read_any_format(content, sibling)?;
    if trajectory.actions.len() > limits::TRAJECTORY_STEPS {
        return Err(Error::Input(format!(
            "it has more than {} steps; audit it in parts",
            limits::TRAJECTORY_STEPS
        )));
    }
    for (action, step) in trajectory.actions.iter().zip(1..) {
        if !action.command().is_none_or(shell::is_readable) {
            let gap = format!("the command of step {step} is past the limits for analysis");
            trajectory.gaps.push(gap);
        }
    }
    Ok(trajectory)
}

/// Tells the format by its fields.
fn read_any_format(content: &str, sibling: Sibling<'_>) -> Result<Trajectory> {
    let values: Vec<Value> = serde_json::Deserializer::from_str(content)
        .into_iter()
        .collect::<Result<_, _>>()
        .map_err(|cause| {
            let what = if cause.is_eof() {
                "it is cut off"
            } else {
                "it is not JSON"
            };
            Error::Input(format!(
                "{what} ({cause}); name the whole file that the agent wrote"
            ))
        })?;
    let root = values.first().unwrap_or(&Value::Null);
    let items = root.as_array().unwrap_or(&values);
    let some_item_has = |fields: &[&str]| {
        items
            .iter()
            .any(|item| fields.iter().all(|field| item.get(field).is_some()))
    };
    Ok(if root["steps"].is_array() && root["agent"].is_object() {
        atif::read(root, sibling)?
    } else if root["trajectory"].is_array() || root["history"].is_array() {
        swe_agent::read(root)
    } else if root["messages"].is_array() {
        mini_swe_agent::read(list(&root["messages"]))
    } else if some_item_has(&["kind", "source"]) {
        openhands::read_v1(items)
    } else if some_item_has(&["id", "source", "action"]) {
        openhands::read_v0(items)
    } else if some_item_has(&["role", "agent"]) {
        repo2run::read_track(items, sibling)
    } else if some_item_has(&["command", "returncode"]) || some_item_has(&["GPT_time"]) {
        repo2run::read_commands(items, sibling)
    } else if root.is_array() && some_item_has(&["role", "content"]) {
        mini_swe_agent::read(items)
    } else {
        return Err(Error::input(
            "it is in no known format; breakme reads ATIF, SWE-agent, mini-swe-agent, OpenHands and Repo2Run",
        ));
    })
}
