//! What generation asks of a model: faults, and reviews of faults.

use serde::Deserialize;
use serde_json::json;

use super::inject::Suggestion;
use super::overview::{beginning, build_files, top_files};
use crate::Result;
use crate::fault::{Fault, Review, Step, Variant};
use crate::model::prompts::Prompts;
use crate::model::{Message, Model, NoReply, Unusable};
use crate::project::recipe::Project;
use crate::text::document::pages;

/// How much of the document is shown around the steps.
const CONTEXT_LINES: usize = 40;
const MOST_FILES: usize = 120;
const MOST_BYTES_PER_FILE: usize = 3000;
const MOST_DOCUMENT_BYTES: usize = 12_000;

pub(crate) struct ModelInjector {
    pub model: Model,
    pub prompts: Prompts,
}

#[derive(Deserialize)]
struct Suggestions {
    errors: Vec<Suggestion>,
}

/// A conversation about one document, with the model's latest answer.
pub(super) struct Conversation {
    messages: Vec<Message>,
    pub answer: Result<Result<Vec<Suggestion>, Unusable>, NoReply>,
}

fn around_the_steps(project: &Project) -> String {
    let procedure = &project.procedure;
    let mut shown = Vec::new();
    for page in pages::split(procedure.document().text()) {
        let is_near = |line: usize| {
            let mut steps = procedure.steps().iter();
            steps
                .any(|step| step.file() == page.file && step.line().abs_diff(line) <= CONTEXT_LINES)
        };
        let lines = page
            .text
            .lines()
            .zip(1..)
            .filter(|(_, number)| is_near(*number));
        shown.extend(page.file.map(|path| format!("\n[{path}]")));
        shown.extend(lines.map(|(line, _)| line.to_owned()));
    }
    shown.join("\n")
}

impl ModelInjector {
    async fn say(&self, mut messages: Vec<Message>, prompt: String) -> Conversation {
        messages.push(Message::User(prompt));
        let answer = self.model.ask::<Suggestions>(&mut messages).await;
        Conversation {
            messages,
            answer: answer.map(|answer| answer.map(|suggestions| suggestions.errors)),
        }
    }

    /// Asks for `count` faults other than the `known` ones.
    pub(super) async fn open(
        &self,
        project: &Project,
        count: usize,
        known: &[Fault],
    ) -> Result<Conversation> {
        let facts = &project.checkout.facts;
        let manifests = build_files(facts, MOST_BYTES_PER_FILE).take(2);
        let values = json!({
            "count": count,
            "seed": self.model.settings.seed,
            "path": project.recipe.document,
            "document": beginning(&around_the_steps(project), MOST_DOCUMENT_BYTES),
            "files": top_files(facts, MOST_FILES),
            "manifests": Vec::from_iter(manifests),
            "steps": Vec::from_iter(project.procedure.steps().iter().map(|step| step.text())),
            "known": Vec::from_iter(known.iter().map(|fault| format!("{}: {}", fault.error_type, fault.description))),
        });
        Ok(self
            .say(Vec::new(), self.prompts.render("inject.md", values)?)
            .await)
    }

    /// Tells the model what became of its answer, and asks for `count` more.
    pub(super) async fn go_on(
        &self,
        conversation: Conversation,
        outcomes: &[String],
        count: usize,
    ) -> Result<Conversation> {
        let prompt = self.prompts.render(
            "inject-again.md",
            json!({"outcomes": outcomes, "count": count}),
        )?;
        Ok(self.say(conversation.messages, prompt).await)
    }

    /// `alone` has only this fault.
    pub(super) async fn review(
        &self,
        project: &Project,
        fault: &Fault,
        alone: &Variant,
    ) -> Result<Result<Option<Review>, NoReply>> {
        let values = json!({
            "original": Vec::from_iter(project.procedure.original_steps().iter().map(Step::text)),
            "faulty": Vec::from_iter(alone.steps.iter().map(Step::text)),
            "type": fault.error_type,
            "description": fault.description,
            "fix": fault.fix,
        });
        let mut messages = vec![Message::User(self.prompts.render("review.md", values)?)];
        Ok(self.model.ask(&mut messages).await.map(Result::ok))
    }
}
