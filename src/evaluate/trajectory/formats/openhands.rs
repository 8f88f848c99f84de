//! OpenHands' two unrelated formats. In each, an observation names the action that it answers.

use std::collections::HashMap;

use serde_json::Value;

use super::{exit_code, text, tool_act};
use crate::evaluate::trajectory::{Act, Format, Trajectory};

pub(super) fn read_v0(events: &[Value]) -> Trajectory {
    let mut trajectory = Trajectory::new(Format::OpenhandsV0);
    let mut actions: HashMap<&Value, usize> = HashMap::new();
    for event in events {
        if let Some(name) = event["action"]
            .as_str()
            .filter(|_| event["source"] == "agent")
        {
            let arguments = &event["args"];
            let said = ["final_thought", "thought", "content"]
                .map(|field| text(&arguments[field]))
                .into_iter()
                .find(|said| !said.is_empty());
            actions.insert(&event["id"], trajectory.actions.len());
            trajectory.push(tool_act(name, arguments), &said.unwrap_or_default());
        } else if let Some(at) = actions.get(&event["cause"]) {
            let (action, extras) = (&mut trajectory.actions[*at], &event["extras"]);
            action.exit_code =
                exit_code(&extras["metadata"]["exit_code"]).or(exit_code(&extras["exit_code"]));
            action.output = text(&event["content"]);
        }
    }
    trajectory
}

pub(super) fn read_v1(events: &[Value]) -> Trajectory {
    let mut trajectory = Trajectory::new(Format::OpenhandsV1);
    let mut actions: HashMap<&Value, usize> = HashMap::new();
    for event in events {
        match event["kind"].as_str() {
            Some("ActionEvent") => {
                let arguments = &event["action"];
                actions.insert(&event["id"], trajectory.actions.len());
                let said = arguments["message"]
                    .as_str()
                    .map_or_else(|| text(&event["thought"]), str::to_owned);
                trajectory.push(
                    tool_act(event["tool_name"].as_str().unwrap_or(""), arguments),
                    &said,
                );
            }
            Some("ObservationEvent") => {
                if let Some(at) = actions.get(&event["action_id"]) {
                    let (action, observation) =
                        (&mut trajectory.actions[*at], &event["observation"]);
                    (action.exit_code, action.output) = (
                        exit_code(&observation["exit_code"]),
                        text(&observation["content"]),
                    );
                }
            }
            // A message with no tool call ends the agent's turn.
            Some("MessageEvent") if event["source"] == "agent" => {
                trajectory.push(Act::Finish, &text(&event["llm_message"]["content"]));
            }
            _ => {}
        }
    }
    trajectory
}
