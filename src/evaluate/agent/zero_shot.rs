//! The document and the file tree in, errors and a script out, in one call.

use super::attempt_state::AttemptState;
use crate::evaluate::answer::{Prediction, read_reply};
use crate::evaluate::trajectory::{Act, Ending};
use crate::model::{Message, Model, Reply, Tools};

/// The answer in a reply, or why it holds none.
pub(super) fn answer_in(reply: &Reply) -> Result<Prediction, String> {
    reply
        .flaw
        .as_ref()
        .map_or_else(|| read_reply(&reply.text), |flaw| Err(flaw.to_string()))
}

pub(super) async fn attempt(model: &Model, prompt: &str, state: &mut AttemptState) {
    let reply = match model
        .sample(&[Message::User(prompt.to_owned())], Tools::None)
        .await
    {
        Ok((reply, delay)) => {
            state.excuse(delay);
            reply
        }
        Err(no_reply) => return state.ending = no_reply.into(),
    };
    state.count(&reply);
    match answer_in(&reply) {
        Ok(answer) => state.answer = Some(answer),
        Err(reason) => state.ending = Ending::ToolError(reason),
    }
    state.trajectory.push(Act::Finish, &reply.text);
}
