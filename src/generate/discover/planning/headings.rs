//! What a heading says about the steps below it.

use regex::{Regex, regex};

/// Headings of what is not the ordinary way to set a checkout up.
pub(crate) fn other_matters() -> &'static Regex {
    regex!(
        r"(?i)docker|windows|mac ?os|os ?x|android|\bios\b|bsd|fedora|centos|alpine|releasing|release (?:process|checklist|procedure|notes)|(?:mak|cut|creat|prepar)\w* (?:a )?(?:new )?release|\bdocs\b|documentation|lint|format|style|troubleshoot|problem|upgrad|uninstall|production|deploy|debug|optional|advanced|custom|non-standard|\boptions\b|coverage|cross|faq|benchmark|profil|leak|fuzz|translat|pull request|commit|packaging|backup|history|change"
    )
}

/// Headings of what follows an install.
pub(crate) fn goes_on() -> &'static Regex {
    regex!(
        r"(?i)config|setting|database|migrat|\brun|start|serv|test|usage|example|demo|initiali|compil|build|install|step|asset|environment|launch|\btry|set.?up|develop|data\b"
    )
}

/// Headings of the server that comes with a project, which may stand among those on deployment.
pub(crate) fn own_server() -> &'static Regex {
    regex!(r"(?i)(?:standalone|development|built.?in) (?:web ?)?server")
}
