//! Whether a project's own steps or check read its document, which the time of last access shows.
//! If they do, no run on one instance stands for another's.

use std::time::Duration;

use tokio::time::Instant;

use crate::ecosystem::{self, Purpose};
use crate::project::recipe::Workspace;
use crate::sandbox::{Exit, Session, Shell};
use crate::text::shell::quote;

const TIME: Duration = Duration::from_secs(60);
/// Fails if one of its arguments has been read since it last ran.
const SCRIPT: &str = r#"for file; do
    [[ ! -f $file || $(stat -c %x "$file") == "$(stat -c %y "$file")" ]] && continue
    touch -a -d "$(stat -c %y "$file")" "$file"
    code=1
done
exit ${code:-0}"#;

/// Whether a document has been read since this was last asked. `own` is a shell of our own.
/// Where the steps have made it impossible to tell, it has.
pub(super) async fn was_read(own: &mut Session, workspace: &Workspace) -> bool {
    let path = |path: &str| quote(&format!("{}/{path}", workspace.root));
    let paths = Vec::from_iter(workspace.document_paths().into_iter().map(path));
    let command = format!("(set -- {}\n{SCRIPT})", paths.join(" "));
    own.run(&command, Instant::now() + TIME).await != Ok(Exit::Returned(0))
}

/// Whether `command` clones or installs, and so reads the document only to copy it.
pub(super) fn only_copies(command: &str) -> bool {
    use Purpose::{Clone, Install, InstallBuilt, Requirements, Tools};
    ecosystem::calls(command).iter().any(|call| {
        let purposes = [Clone, Install, InstallBuilt, Requirements, Tools];
        call.intent.is_set_up_tool && purposes.contains(&call.intent.purpose)
    })
}
