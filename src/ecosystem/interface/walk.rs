//! Follows `cd`, to tell which part of the checkout each command works on.

use std::collections::BTreeSet;

use regex::regex;

use super::{Call, ParsedStep, Subject};

/// Whether a folder's name is for the reader to fill in.
pub(crate) fn is_stand_in(folder: &str) -> bool {
    let lower = folder.to_lowercase();
    folder.starts_with(['<', '[', '{', '~', '$'])
        || ["path/to", "path_to", "path-to", "your"]
            .iter()
            .any(|sign| lower.contains(sign))
}

fn without_version(folder: &str) -> &str {
    let is_version = |rest: &str| {
        rest.starts_with(|c: char| c.is_ascii_digit() || "<$".contains(c))
            || rest.to_lowercase().starts_with("x.")
    };
    folder
        .rsplit_once('-')
        .filter(|(_, rest)| is_version(rest))
        .map_or(folder, |(name, _)| name)
}

/// For a path that comes from outside the checkout: the start that names the checkout, and the rest.
pub(crate) fn split_at_checkout<'a>(
    path: &'a str,
    subject: &Subject<'_>,
    cloned: Option<&str>,
) -> Option<(&'a str, &'a str)> {
    let (path, facts) = (path.trim_end_matches('/'), subject.facts);
    let bare = path.trim_start_matches("./");
    let cut = |length: usize| {
        let (start, rest) = path.split_at(path.len() - bare.len() + length);
        (start, rest.trim_start_matches('/'))
    };
    let first = bare.split('/').next().unwrap_or(bare);
    if let Some(cloned) = cloned
        && bare
            .strip_prefix(cloned)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    {
        return Some(cut(cloned.len()));
    } else if is_stand_in(bare) {
        let below = bare
            .match_indices('/')
            .map(|(at, _)| cut(at))
            .find(|(start, rest)| {
                let last = start.rsplit('/').next().unwrap_or(start);
                facts.has_folder(rest)
                    && !subject.is_packaged_as(rest)
                    && (subject.is_packaged_as(last)
                        || is_stand_in(last) && !matches!(last, "~" | "$HOME"))
            });
        return Some(below.unwrap_or((path, "")));
    }
    let is_inside = match first == bare {
        true => facts.has_project_in(bare),
        false => facts.has_folder(bare) || facts.has_file(bare),
    };
    (!is_inside && subject.is_packaged_as(without_version(first))).then(|| cut(first.len()))
}

/// The folder that `call` changes to, if it names one.
pub(crate) fn entered(call: &Call) -> Option<&str> {
    matches!(call.tool.as_str(), "cd" | "pushd")
        .then(|| call.verb())
        .filter(|path| !path.is_empty())
}

/// The state of a shell that has run some commands. Paths start at the checkout's root.
#[derive(Clone)]
pub(crate) struct Walk<'a> {
    subject: &'a Subject<'a>,
    cloned: Option<String>,
    folder: String,
    /// Where `cd -` and `popd` lead.
    previous: String,
    pushed: Vec<String>,
    /// Words that commands were given, one of which may have made a folder.
    mentioned: BTreeSet<String>,
}

impl<'a> Walk<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        Self {
            subject,
            cloned: None,
            folder: String::new(),
            previous: String::new(),
            pushed: Vec::new(),
            mentioned: BTreeSet::new(),
        }
    }

    pub fn return_to_root(&mut self) {
        *self = Self {
            cloned: self.cloned.take(),
            ..Self::new(self.subject)
        };
    }

    /// Where `path` leads from the working folder.
    pub fn resolve(&self, path: &str) -> String {
        let from_outside = split_at_checkout(path, self.subject, self.cloned.as_deref())
            .filter(|_| self.folder.is_empty() || is_stand_in(path));
        let (start, path) = from_outside.map_or((&self.folder[..], path), |(_, rest)| ("", rest));
        let mut names = Vec::new();
        for name in start.split('/').chain(path.split('/')) {
            match name {
                "" | "." => {}
                ".." => drop(names.pop()),
                _ => names.push(name),
            }
        }
        names.join("/")
    }

    /// Where `steps` leave the shell.
    pub fn after(steps: &[&ParsedStep], subject: &'a Subject<'a>) -> Self {
        let mut walk = Self::new(subject);
        for step in steps {
            walk.take(step);
        }
        walk
    }

    /// The way from the working folder to `path`, which starts at the root.
    pub fn path_to(&self, path: &str) -> String {
        let up = self.folder.split_terminator('/').map(|_| "..");
        let names = Vec::from_iter(up.chain(path.split_terminator('/')));
        if names.is_empty() {
            ".".to_owned()
        } else {
            names.join("/")
        }
    }

    /// The way from `folder` to what `path` names from the working folder.
    pub fn path_from(&self, folder: &str, path: &str) -> String {
        if path.starts_with(['/', '~', '$']) {
            return path.to_owned();
        }
        let target = self.resolve(path);
        match target.strip_prefix(&format!("{folder}/")) {
            Some(inside) => inside.to_owned(),
            None => "../".repeat(folder.split_terminator('/').count()) + &target,
        }
    }

    /// `folder` without the folders at its end that only hold what is built.
    fn part_at(&self, mut folder: &str) -> String {
        while !folder.is_empty() {
            let (parent, name) = folder.rsplit_once('/').unwrap_or(("", folder));
            let is_made = !self.subject.facts.has_folder(folder) && self.mentioned.contains(name);
            if !is_made
                && !regex!(r"(?i-u)build|^(?:out|dist|target|release|debug)$").is_match(name)
            {
                break;
            }
            folder = parent;
        }
        folder.to_owned()
    }

    fn change_folder(&mut self, call: &Call) {
        let next = match (call.tool.as_str(), entered(call)) {
            ("popd", _) => self.pushed.pop().unwrap_or_default(),
            ("cd", None) if call.has(&["-"]) => self.previous.clone(),
            (_, Some(path)) => self.resolve(path),
            _ => return,
        };
        self.pushed
            .extend((call.tool == "pushd").then(|| self.folder.clone()));
        self.previous = std::mem::replace(&mut self.folder, next);
    }

    /// Runs `step`, and returns the parts that it works on. The root is the empty one.
    pub fn take(&mut self, step: &ParsedStep) -> Vec<String> {
        let (start, mut parts) = (self.folder.clone(), Vec::new());
        for (call, purpose) in step.calls.iter().zip(&step.purposes) {
            if let Some((_, folder)) = call.intent.clone_target() {
                self.cloned = Some(folder.to_owned());
            } else if entered(call).is_none() {
                let names = call.operands().flat_map(|word| word.value.split('/'));
                self.mentioned.extend(names.map(str::to_owned));
            }
            self.change_folder(call);
            if purpose.works_on_project() {
                let named = call.intent.works_on.iter().map(|path| self.resolve(path));
                let here = call.intent.works_on.is_empty().then(|| self.folder.clone());
                parts.extend(named.chain(here).map(|folder| self.part_at(&folder)));
            }
        }
        if parts.is_empty() {
            parts.push(self.part_at(&self.folder));
        }
        if step.text().starts_with('(') {
            self.folder = start;
        }
        parts
    }
}
