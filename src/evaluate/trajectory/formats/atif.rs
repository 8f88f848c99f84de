//! Harbor's Agent Trajectory Interchange Format, which we also write. It allows no unknown keys
//! and has no exit codes, so ours go under `extra`.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Sibling, exit_code, exit_code_in, list, of_turn, text, tool_act};
use crate::evaluate::trajectory::{Act, Action, Format, Trajectory};
use crate::text::json::extract_json;
use crate::{Error, Result};

/// How the agent's version starts in a file that we wrote.
const OUR_VERSION: &str = "breakme ";

/// How Terminus gives its commands where a file has no tool calls.
#[derive(Deserialize)]
struct Typed {
    commands: Vec<Value>,
    #[serde(default)]
    task_complete: bool,
}

fn read_step(step: &Value, trajectory: &mut Trajectory) {
    let (message, results) = (
        text(&step["message"]),
        list(&step["observation"]["results"]),
    );
    let calls = list(&step["tool_calls"]);
    for call in of_turn(calls, trajectory) {
        let result = results
            .iter()
            .find(|result| result["source_call_id"] == call["tool_call_id"])
            .or(results.first().filter(|_| calls.len() == 1));
        let act = tool_act(
            call["function_name"].as_str().unwrap_or(""),
            &call["arguments"],
        );
        let action = trajectory.push(
            act,
            call["arguments"]["message"].as_str().unwrap_or(&message),
        );
        if let Some(result) = result {
            action.output = text(&result["content"]);
            action.exit_code =
                exit_code(&result["extra"]["exit_code"]).or_else(|| exit_code_in(&action.output));
        }
    }
    if !calls.is_empty() {
        return;
    }
    let Ok((
        Typed {
            commands,
            task_complete,
        },
        _,
    )) = extract_json(&message)
    else {
        trajectory.push(Act::Say, &message);
        return;
    };
    for command in of_turn(&commands, trajectory) {
        trajectory.push(tool_act("bash", command), &message).output = results
            .iter()
            .map(|result| text(&result["content"]))
            .collect();
    }
    if task_complete {
        trajectory.push(Act::Finish, &message);
    }
}

/// Many agents finish by replying without a tool call. We write a finish as a call, so a message
/// at the end of our own file is from an attempt that was cut short.
fn read_last_word(file: &Value, trajectory: &mut Trajectory) {
    let is_ours = text(&file["agent"]["version"]).starts_with(OUR_VERSION);
    let said = list(&file["steps"])
        .last()
        .filter(|step| step["source"] == "agent" && list(&step["tool_calls"]).is_empty())
        .map(|step| text(&step["message"]))
        .filter(|said| !is_ours && !said.trim().is_empty());
    if let Some(last) = trajectory.actions.last_mut()
        && last.act == Act::Say
        && said.as_ref() == Some(&last.thought)
    {
        last.act = Act::Finish;
    }
}

pub(super) fn read(first: &Value, sibling: Sibling<'_>) -> Result<Trajectory> {
    let mut trajectory = Trajectory::new(Format::Atif);
    trajectory.verdict = Deserialize::deserialize(&first["extra"]["breakme"])
        .map_err(|cause| Error::input(cause).at("extra.breakme"))?;
    let mut file = first.clone();
    let mut followed = BTreeSet::new();
    loop {
        let steps = list(&file["steps"])
            .iter()
            .filter(|step| step["source"] == "agent" && step["is_copied_context"] != true);
        steps.for_each(|step| read_step(step, &mut trajectory));
        let Some(next) = file["continued_trajectory_ref"].as_str() else {
            read_last_word(&file, &mut trajectory);
            break;
        };
        if !followed.insert(next.to_owned()) {
            return Err(Error::Input(format!(
                "it goes on in {next} twice; correct `continued_trajectory_ref`"
            )));
        }
        let Some(content) = sibling(next) else {
            trajectory
                .gaps
                .push(format!("it goes on in {next}, which is not beside it"));
            break;
        };
        file = serde_json::from_str(&content).map_err(|cause| Error::input(cause).at(next))?;
    }
    Ok(trajectory)
}

fn step(action: &Action, step_id: usize) -> Value {
    let editor = |arguments: Value| ("str_replace_editor", arguments);
    let mut step = json!({"step_id": step_id, "source": "agent", "message": action.thought});
    let (name, arguments) = match &action.act {
        Act::Say => return step,
        Act::Shell(command) => ("bash", json!({"command": command})),
        Act::View(path) => editor(json!({"command": "view", "path": path})),
        Act::Create(path) => editor(json!({"command": "create", "path": path})),
        Act::Edit { path, old, new } => {
            editor(json!({"command": "str_replace", "path": path, "old_str": old, "new_str": new}))
        }
        Act::Undo(path) => editor(json!({"command": "undo_edit", "path": path})),
        Act::Finish => ("finish", json!({})),
    };
    let id = format!("call-{step_id}");
    step["tool_calls"] =
        json!([{"tool_call_id": id, "function_name": name, "arguments": arguments}]);
    step["observation"] = json!({"results": [{"source_call_id": id, "content": action.output, "extra": {"exit_code": action.exit_code}}]});
    step
}

/// The task is its step 1, so our step N is its step N + 1.
pub(crate) fn to_atif(trajectory: &Trajectory, agent: &str, model: &str, tokens: u64) -> Value {
    let task = json!({"step_id": 1, "source": "user", "message": trajectory.task});
    let steps = Vec::from_iter(
        [task].into_iter().chain(
            trajectory
                .actions
                .iter()
                .zip(2..)
                .map(|(action, id)| step(action, id)),
        ),
    );
    json!({
        "schema_version": "ATIF-v1.7",
        "agent": {"name": agent, "version": format!("{OUR_VERSION}{}", env!("CARGO_PKG_VERSION")), "model_name": model},
        "final_metrics": {"total_steps": steps.len(), "extra": {"total_tokens": tokens}},
        "steps": steps,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_we_write_reads_back() {
        let mut written = Trajectory::ours("Set it up.");
        let edit = Act::Edit {
            path: "a".into(),
            old: "b".into(),
            new: "c".into(),
        };
        for act in [
            Act::Say,
            Act::View("a".into()),
            Act::Create("a".into()),
            edit,
            Act::Undo("a".into()),
            Act::Shell("make".into()),
            Act::Finish,
        ] {
            written.push(act, "So.");
        }
        (written.actions[5].exit_code, written.actions[5].output) = (Some(2), "No rule".into());
        assert_eq!(
            read(&to_atif(&written, "a", "m", 0), &|_| None)
                .unwrap()
                .actions,
            written.actions
        );
    }

    #[test]
    fn a_last_message_is_the_finish_unless_we_wrote_the_file() {
        let mut written = Trajectory::ours("Set it up.");
        written.push(Act::Say, "Let me see.");
        written.push(Act::Say, "All tests pass.");
        let acts = |file: &Value| {
            let actions = read(file, &|_| None).unwrap().actions;
            Vec::from_iter(actions.into_iter().map(|action| action.act))
        };
        let mut file = to_atif(&written, "a", "m", 0);
        assert_eq!(acts(&file), [Act::Say, Act::Say]);
        file["agent"]["version"] = json!("1.0");
        assert_eq!(acts(&file), [Act::Say, Act::Finish]);
        file["continued_trajectory_ref"] = json!("next.json");
        assert_eq!(acts(&file), [Act::Say, Act::Say]);
    }
}
