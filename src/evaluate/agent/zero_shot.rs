//! The document and the file tree in, errors and a script out, in one call.

use super::Thinker;
use super::conduct::Effort;
use crate::evaluate::answer::{Prediction, read_reply};
use crate::evaluate::trajectory::{Act, Ending};
use crate::model::{Message, Reply, Tools};

/// The answer in a reply, or why it holds none.
pub(super) fn answer_in(reply: &Reply) -> Result<Prediction, String> {
    reply
        .flaw
        .as_ref()
        .map_or_else(|| read_reply(&reply.text), |flaw| Err(flaw.to_string()))
}

pub(super) async fn attempt(thinker: &Thinker, prompt: &str, effort: &mut Effort) {
    let reply = match thinker
        .model
        .sample(&[Message::User(prompt.to_owned())], Tools::None)
        .await
    {
        Ok((reply, delay)) => {
            effort.excuse(delay);
            reply
        }
        Err(silence) => return effort.ending = silence.into(),
    };
    effort.count(&reply);
    match answer_in(&reply) {
        Ok(answer) => effort.answer = Some(answer),
        Err(reason) => effort.ending = Ending::ToolError(reason),
    }
    effort.trajectory.push(Act::Finish, &reply.text);
}
