//! The names of the tasks' own images, and the script that builds them.

use std::path::Path;

use crate::Result;
use crate::storage::store;

const SCRIPT: &str = "build-images.sh";
/// No registry has it, so a runner that lacks an image cannot get a stranger's.
const LOCAL_REPOSITORY: &str = "localhost/breakme-task";

pub(super) struct TaskImages {
    pub agent: String,
    pub verifier: String,
}

pub(super) struct Prebuilt<'a> {
    /// Of a registry, to which the script also pushes.
    repository: Option<&'a str>,
    commands: String,
}

impl<'a> Prebuilt<'a> {
    pub fn new(repository: Option<&'a str>) -> Self {
        Self {
            repository,
            commands: String::new(),
        }
    }

    /// `content` stands for all that goes into them, so that no runner keeps an earlier image for a changed task.
    pub fn add(&mut self, id: &str, content: &str) -> TaskImages {
        let [agent, verifier] = ["environment", "tests"].map(|folder| {
            let name = format!(
                "{}:{id}-{folder}-{content:.8}",
                self.repository.unwrap_or(LOCAL_REPOSITORY)
            );
            self.commands += &format!("docker build --force-rm --tag {name} {id}/{folder}\n");
            if self.repository.is_some() {
                self.commands += &format!("docker push {name}\n");
            }
            name
        });
        TaskImages { agent, verifier }
    }

    /// Returns what to tell the user.
    pub fn write(self, out: &Path) -> Result<String> {
        let script = format!(
            "#!/bin/bash\nset -euo pipefail\ncd \"$(dirname \"$0\")\"\n{}",
            self.commands
        );
        store::write(&out.join(SCRIPT), script)?;
        let verb = if self.repository.is_some() {
            "Build and push"
        } else {
            "Build"
        };
        Ok(format!(
            "{verb} their images on this engine: run {SCRIPT} in that folder with bash\n"
        ))
    }
}
