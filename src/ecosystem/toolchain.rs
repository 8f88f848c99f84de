//! Making a step ask for another interpreter or compiler.

use super::{Proposal, Site};

impl Site<'_> {
    /// Asks for Python 3.`minor`, which is outside the project's `range`.
    pub fn with_python(&self, minor: u8, range: &str) -> Option<Proposal> {
        let call = &self.call;
        let cause =
            format!("The command asks for Python 3.{minor}, but the project requires {range}");
        let pin = call
            .arguments
            .iter()
            .find(|word| word.value.starts_with("python=3"));
        if let Some(pin) = pin.filter(|_| call.tool == "conda") {
            return self.change(
                pin,
                &pin.value,
                &format!("python=3.{minor}"),
                format!("{cause}."),
            );
        }
        let description = format!("{cause}, and 3.{minor} is not installed.");
        let named = call.value_of(&["-p", "--python"]);
        let mut words = call.wrappers.iter().chain([&call.program]).chain(named);
        match words.find(|word| matches!(word.value.as_str(), "python" | "python3")) {
            Some(python) => Some(self.splice(
                python.range.clone(),
                &format!("python3.{minor}"),
                description,
            )),
            None if call.tool == "uv" && named.is_none() => Some(self.add_after(
                call.argument(&["venv", "sync"])?,
                &format!("--python 3.{minor}"),
                description,
            )),
            None => None,
        }
    }

    /// Has a step that configures a build choose this C compiler.
    pub fn with_compiler(
        &self,
        compiler: &str,
        description: impl Into<String>,
    ) -> Option<Proposal> {
        let start = self.call.range().start;
        if self.text.contains("CC=") || self.text.contains("_COMPILER") {
            None
        } else if self.configures_cmake() {
            Some(self.add_after(
                &self.call.program,
                &format!("-DCMAKE_C_COMPILER={compiler}"),
                description,
            ))
        } else {
            (self.call.tool == "configure")
                .then(|| self.splice(start..start, &format!("CC={compiler} "), description))
        }
    }
}
