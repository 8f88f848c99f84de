//! One small call, to see whether a model can be worked with.

use super::{Message, Model, Tools};
use crate::Result;

const QUESTION: &str = "Run the command `true` with the `bash` tool.";

/// What a person should know of a model that answered.
pub(crate) async fn probe(model: &Model) -> Result<String> {
    let messages = [Message::User(QUESTION.to_owned())];
    let asked = async { Ok(model.sample(&messages, Tools::Shell).await?) };
    let (reply, _) = Model::unless_denied(Some(model), asked).await?;
    let (settings, adjustments) = (&model.settings, model.adjustments());
    let address = settings
        .endpoint
        .address_of(adjustments.api(settings.endpoint.api));
    let mut findings = vec![format!("{} answers at {address}", settings.name)];
    findings.extend(adjustments.0.iter().map(ToString::to_string));
    findings.push(
        match (
            &reply.flaw,
            reply.calls.iter().any(|call| call.command().is_some()),
        ) {
            (Some(flaw), _) => flaw.to_string(),
            (None, true) => "it calls tools".to_owned(),
            (None, false) => {
                "it called no tool, so `--agent shell` may need --no-tool-calls".to_owned()
            }
        },
    );
    Ok(findings.join("; "))
}
