//! What a reader does once the project is installed: settings, services, data, tests and a first use. No I/O.

use std::collections::BTreeSet;
use std::sync::Arc;

use regex::regex;

use super::draft;
use super::headings::{goes_on, other_matters, own_server};
use super::planned::{self, Planned, Role, Wording};
use super::route::{Route, names_an_account_elsewhere};
use crate::ecosystem::{
    self, Call, ParsedStep, Purpose, Service, Subject, Walk, is_stand_in, services,
};
use crate::generate::discover::reading::asks::{Wish, is_a_choice};
use crate::generate::discover::reading::documents;
use crate::generate::discover::reading::item::Item;
use crate::generate::discover::reading::links::Link;
use crate::generate::discover::reading::manual::{Manual, Page};
use crate::text::document::Command;

/// How many of a page's listings are searched for the project's own programs.
const MOST_LISTINGS: usize = 200;
const MOST_USES: usize = 8;
const MOST_TESTS: usize = 2;
/// A longer run of uses is a list of examples.
const MOST_USES_IN_A_SECTION: usize = 6;
/// Programs whose use says nothing about the project.
const GENERAL_TOOLS: &str = "git gpg tar unzip ls cat less man rm rmdir kill killall pkill ps grep which find exit deactivate \
    su chown open xdg-open vi vim nano read bash sh ssh scp apt dpkg pip conda uv poetry pipenv hatch ipython jupyter mkdocs \
    sphinx-autobuild ccmake cmake meson configure gcc cc rustup tail head diff sleep pre-commit systemctl service";

/// Something on a page that a reader may act on.
enum Entry<'a> {
    Step(Box<Planned>),
    Link(&'a Link),
}

pub(crate) struct Sequel<'a> {
    manual: &'a Manual,
    route: &'a Route,
    subject: &'a Subject<'a>,
    steps: Vec<Planned>,
    visited: BTreeSet<&'a str>,
}

fn is_named_like_the_project(call: &Call, subject: &Subject<'_>) -> bool {
    subject.is_packaged_as(&call.tool)
        || subject.is_packaged_as(call.tool.split(['-', '_']).next().unwrap_or(""))
}

/// Whether the call may run the project, or put its data or assets in place.
fn uses_the_project(call: &Call, subject: &Subject<'_>) -> bool {
    let targets = regex!(
        "migrat|asset|static|db$|database|postgres|init|env|config|serve|^run|start|fixture|seed|demo"
    );
    let upkeep = regex!(r"^(?:docs?|lint|format|(?:dist)?clean|release|(?:code|coding)[_-]\w+)$");
    match call.tool.as_str() {
        _ if call.intent.is_idle || upkeep.is_match(call.verb()) => false,
        "make" | "just" => {
            call.operands().all(|word| targets.is_match(&word.value)) && !call.verb().is_empty()
        }
        "curl" | "wget" | "http" => call
            .operands()
            .any(|word| regex!(r"localhost|127\.0\.0\.1").is_match(&word.value)),
        "cargo" | "go" => call.verb() == "run",
        "npm" | "yarn" | "pnpm" => call.intent.packages.is_empty(),
        _ if call.intent.is_interpreter => {
            !call.arguments.is_empty() && !call.verb().ends_with("setup.py")
        }
        tool => {
            matches!(call.intent.purpose, Purpose::Usage | Purpose::Blocking)
                && (is_named_like_the_project(call, subject)
                    || !GENERAL_TOOLS
                        .split_whitespace()
                        .any(|general| general == tool))
        }
    }
}

/// The commands of `page` that call the project's own programs, and that nothing else gives away as commands.
fn unmarked_uses(page: &Arc<Page>, subject: &Subject<'_>) -> Vec<Planned> {
    let listings = Vec::from_iter(
        page.document
            .listings()
            .iter()
            .take(MOST_LISTINGS)
            .map(Command::span),
    );
    let is_known = |command: &Command| {
        page.items
            .iter()
            .any(|item| item.command.line() == command.line())
    };
    let commands = page
        .document
        .commands_in(&listings)
        .into_iter()
        .take(crate::limits::DOCUMENT_COMMANDS);
    let parsed = commands
        .filter(|command| !is_known(command))
        .map(|command| (planned::parse(command.text(), subject), command));
    let is_own = |step: &ParsedStep| {
        let is_plain = !regex!(r"[<\[({]|: |\.\.\.|^\S*[.:]").is_match(step.text());
        is_plain
            && matches!(&step.calls[..], [only] if is_named_like_the_project(only, subject) && only.tool == only.tool.to_lowercase())
    };
    let step =
        |(parsed, command)| Planned::new(page, Wording::Typed(command, None), parsed, Role::Use);
    Vec::from_iter(parsed.filter(|(step, _)| is_own(step)).map(step))
}

/// Whether the procedure goes on behind this link of `page`, and not only its explanation.
fn leads_on(link: &Link, page: &Page) -> bool {
    let is_for_the_curious =
        regex!(r"\b(?:more|further|also|other|full|advanced)\b|reference/|android")
            .is_match(&link.words);
    let sentence = page.document.passage(link.offset..link.offset + 1);
    let headings = Vec::from_iter(
        sentence
            .iter()
            .flat_map(|sentence| page.document.headings(sentence)),
    );
    let is_elsewhere = headings
        .iter()
        .rev()
        .skip(1)
        .any(|title| other_matters().is_match(title));
    link.is_include
        || link.is_about_set_up()
            && !is_for_the_curious
            && !is_a_choice(&link.words)
            && !is_elsewhere
}

impl<'a> Sequel<'a> {
    /// `own`, the route's steps on `page`, with what stands between and after them.
    pub fn follow(
        manual: &'a Manual,
        page: &'a Arc<Page>,
        own: Vec<Planned>,
        route: &'a Route,
        subject: &'a Subject<'a>,
    ) -> Vec<Planned> {
        let way = manual.way_to(&page.path);
        let mut sequel = Self {
            manual,
            route,
            subject,
            steps: Vec::new(),
            visited: way.iter().copied().collect(),
        };
        sequel.walk(page, &own, 0);
        // Back on the pages that led here, below their link.
        for pair in way.windows(2).rev() {
            let Some(earlier) = manual.page(pair[0]) else {
                continue;
            };
            let link = earlier
                .links
                .iter()
                .find(|link| link.file() == Some(pair[1]));
            sequel.walk(earlier, &[], link.map_or(0, |link| link.offset));
        }
        if !sequel.has_role(Role::Use) {
            sequel.find_a_first_use(page);
        }
        if !sequel.has_role(Role::Test) {
            sequel.find_the_tests(page);
        }
        sequel.steps
    }

    fn has_role(&self, role: Role) -> bool {
        self.steps.iter().any(|step| step.role == role)
    }

    /// `own`, and then the others that are about the checkout as a whole.
    fn pages_to_search(&self, own: &'a Arc<Page>) -> Vec<&'a Arc<Page>> {
        let others = self.manual.pages.iter().filter(|page| {
            page.path != own.path && documents::own_folder(&page.path, self.subject.facts).is_none()
        });
        Vec::from_iter([own].into_iter().chain(others))
    }

    /// Takes the first page's test commands, and what its part on tests prepares for them.
    fn find_the_tests(&mut self, own: &'a Arc<Page>) {
        let walk = Walk::after(&draft::parsed(&self.steps), self.subject);
        if !walk.resolve(".").is_empty() {
            return;
        }
        for page in self.pages_to_search(own) {
            let is_about_tests = |step: &Planned| {
                (step.is_for_tests() || regex!(r"(?i)(?:^|/)test\w*\.\w+$").is_match(&page.path))
                    && !step.is_under(other_matters())
            };
            let before = self.steps.len();
            for step in self.steps_on(page).into_iter().filter(is_about_tests) {
                if !self.has_role(Role::Test) || step.parsed.purpose == Purpose::Test {
                    self.consider(step, &[]);
                }
            }
            if self.has_role(Role::Test) {
                return;
            }
            self.steps.truncate(before);
        }
    }

    /// Takes the first quick start or example application, wherever it stands.
    fn find_a_first_use(&mut self, own: &'a Arc<Page>) {
        let title = regex!(r"(?i)quick.?start|example (?:app|project|site)|demo");
        for page in self.pages_to_search(own) {
            let mut steps = self.steps_on(page);
            steps.retain(|step| {
                step.written()
                    .and_then(|written| page.document.headings(written).next())
                    .is_some_and(|heading| title.is_match(heading))
            });
            let (first, before) = (steps.first().map(Planned::section), self.steps.len());
            for step in steps
                .into_iter()
                .filter(|step| Some(step.section()) == first)
            {
                self.consider(step, &[]);
            }
            if self.steps[before..]
                .iter()
                .any(|step| step.role == Role::Use)
            {
                return;
            }
            self.steps.truncate(before);
        }
    }

    fn steps_on(&self, page: &Arc<Page>) -> Vec<Planned> {
        let asked = page
            .asks
            .iter()
            .map(|ask| Planned::asked(page, ask.clone(), self.subject));
        let typed = page
            .items
            .iter()
            .map(|item| Planned::typed(page, item, Role::Side));
        let mut steps = Vec::from_iter(asked.chain(typed).chain(unmarked_uses(page, self.subject)));
        steps.sort_by_key(Planned::offset);
        let end = |step: &Planned| step.written().map_or(0, |written| written.span().end);
        steps.dedup_by(|later, earlier| {
            later.offset() < end(earlier) && matches!(earlier.wish(), Some(Wish::File(_)))
        });
        steps
    }

    fn walk(&mut self, page: &'a Arc<Page>, own: &[Planned], from: usize) {
        // From the top of the route's first section, which may begin with a snippet or a service.
        let steps = self.steps_on(page);
        let top = own
            .first()
            .and_then(|first| steps.iter().find(|step| step.section() == first.section()));
        let from = top.map_or(from, Planned::offset);
        let links = page
            .links
            .iter()
            .map(|link| (link.offset, Entry::Link(link)));
        let mut entries = Vec::from_iter(
            steps
                .into_iter()
                .map(|step| (step.offset(), Entry::Step(Box::new(step))))
                .chain(links),
        );
        entries.sort_by_key(|(offset, _)| *offset);
        let (mut given_up, mut is_on_course) = (BTreeSet::new(), true);
        for (_, entry) in entries.into_iter().filter(|(offset, _)| *offset >= from) {
            let step = match entry {
                Entry::Link(link) => {
                    let path = link.file().filter(|path| {
                        is_on_course && leads_on(link, page) && self.visited.insert(path)
                    });
                    let linked = path.and_then(|path| self.manual.page(path));
                    linked
                        .into_iter()
                        .for_each(|linked| self.walk(linked, &[], 0));
                    continue;
                }
                Entry::Step(step) => *step,
            };
            if let Some(main) = own.iter().find(|main| main.is_same_as(&step)) {
                self.steps.push(main.clone());
                is_on_course = true;
                continue;
            }
            let is_beside_route = own.iter().any(|main| main.section() == step.section());
            let is_sequel = (step.section().is_none() || step.is_under(goes_on()))
                && (!step.is_under(other_matters()) || step.is_under(own_server()));
            let starts_anew = matches!(
                step.parsed.purpose,
                Purpose::Published
                    | Purpose::Container
                    | Purpose::Clone
                    | Purpose::OtherProject
                    | Purpose::CreateEnvironment
                    | Purpose::Configure
            );
            if starts_anew && !is_beside_route && step.wish().is_none() && !is_inline(&step) {
                given_up.insert(step.section());
            }
            is_on_course = is_beside_route || is_sequel && !given_up.contains(&step.section());
            if is_on_course {
                self.consider(step, own);
            }
        }
    }

    fn has(&self, own: &[Planned], purpose: Purpose) -> bool {
        self.steps
            .iter()
            .chain(own)
            .any(|step| step.parsed.has(purpose))
    }

    /// How `step` takes part, if it does. `own` are the route's steps on its page.
    fn role_of(&self, step: &Planned, own: &[Planned]) -> Option<Role> {
        let parsed = &step.parsed;
        let is_installed = self.has_role(Role::Main);
        let uses = || {
            self.steps
                .iter()
                .filter(|earlier| earlier.role == Role::Use)
        };
        let is_test = parsed.purpose == Purpose::Test
            || parsed.purpose == Purpose::Usage
                && regex!(r"\btests?\b").is_match(parsed.text())
                && step.is_for_tests();
        let fits = parsed.toolset.is_none_or(|own| {
            own == self.route.toolset || (self.route.toolset.admits)(own, parsed.purpose)
        });
        let every = |test: &dyn Fn(&Call) -> bool| {
            parsed
                .calls
                .iter()
                .all(|call| test(call) || call.intent.purpose <= Purpose::Prepare)
        };
        let is_taken = match parsed.purpose {
            _ if parsed
                .calls
                .iter()
                .any(|call| Service::started_by(call).is_some()) =>
            {
                true
            }
            _ if parsed.calls.iter().any(services::prepares_a_database)
                && every(&|call| services::prepares_a_database(call) || call.tool == "echo") =>
            {
                // Without statements to run, a client only opens its console.
                let opens_a_console =
                    regex!(r"^(?:sudo (?:-\S+ \w+ )?)?(?:psql|mysql|mariadb)\b[^<|]*$")
                        .is_match(parsed.text())
                        && !regex!(r" -(?:\w*[cef]\b|-command|-execute|-file)")
                            .is_match(parsed.text());
                return (!opens_a_console).then_some(Role::Use);
            }
            _ if is_test => {
                // A second runner is there in case the first does not work here.
                let runner = |step: &ParsedStep| step.calls.last().map(|call| call.tool.clone());
                let mut tests = self
                    .steps
                    .iter()
                    .filter(|earlier| earlier.role == Role::Test);
                let is_first = tests.clone().count() < MOST_TESTS
                    && tests.all(|earlier| runner(&earlier.parsed) != runner(parsed));
                let is_quick = parsed.toolset.is_none_or(|own| !own.only_runs_tests);
                // Straight after `configure`, it is also what builds the project.
                let builds = self.steps.last().is_some_and(|last| {
                    last.parsed.purpose == Purpose::Configure && !last.parsed.has(Purpose::Build)
                });
                return (is_installed && is_first && is_quick).then_some(if builds {
                    Role::Side
                } else {
                    Role::Test
                });
            }
            Purpose::Enter => parsed
                .calls
                .iter()
                .all(|call| self.subject.facts.has_folder(call.verb()) || call.verb() == ".."),
            // A route has taken the plain assignments that its steps use.
            Purpose::Prepare
                if parsed.calls.is_empty() || regex!(r"^\w+=\S*$").is_match(parsed.text()) =>
            {
                let name = parsed.text().split('=').next().unwrap_or("");
                let later = &step.page.document.text()[step.offset()..];
                [format!("${name}"), format!("${{{name}")]
                    .iter()
                    .any(|used| later.contains(used))
            }
            Purpose::Prepare => {
                !parsed
                    .text()
                    .split([' ', '='])
                    .skip(1)
                    .any(|word| is_stand_in(word) && !word.starts_with(['$', '~']))
                    && !regex!(r"X\.Y|/home/|^(?:git|pre-commit) ").is_match(parsed.text())
                    && !names_an_account_elsewhere(parsed.text())
            }
            Purpose::SystemPackages => true,
            Purpose::Requirements | Purpose::Tools | Purpose::Install => {
                let is_for_tests = regex!(r"test|dev").is_match(parsed.text())
                    && !regex!("doc|lint|tox|nox").is_match(parsed.text());
                is_installed
                    && fits
                    && is_for_tests
                    && parsed
                        .calls
                        .iter()
                        .all(|call| call.intent.targets.is_empty())
            }
            Purpose::Build | Purpose::InstallBuilt => {
                is_installed
                    && fits
                    && !self.has(own, parsed.purpose)
                    && !self.has(own, Purpose::Install)
            }
            _ if parsed.calls.iter().all(|call| call.tool == "echo") => parsed.text().contains('>'),
            _ => {
                let is_few = uses().count() < MOST_USES
                    && uses()
                        .filter(|earlier| {
                            earlier.page.path == step.page.path
                                && earlier.section() == step.section()
                        })
                        .count()
                        < MOST_USES_IN_A_SECTION;
                let is_use =
                    !parsed.calls.is_empty() && every(&|call| uses_the_project(call, self.subject));
                return (is_installed && is_few && is_use).then_some(Role::Use);
            }
        };
        is_taken.then_some(Role::Side)
    }

    fn consider(&mut self, mut step: Planned, own: &[Planned]) {
        let is_repeat = self.steps.iter().chain(own).any(|earlier| {
            earlier.is_same_as(&step)
                || step.answer().is_none() && earlier.parsed.text() == step.parsed.text()
                || exported(&step)
                    .is_some_and(|name| name != "PATH" && Some(name) == exported(earlier))
        });
        let role = match (&step.wording, step.wish()) {
            _ if is_repeat => None,
            (_, Some(Wish::Answer(_))) => {
                let asking = self.steps.last().filter(|last| {
                    last.page.path == step.page.path && last.section() == step.section()
                });
                asking
                    .filter(|last| last.wish().is_none() || last.answer().is_some())
                    .map(|_| Role::Side)
            }
            // It has its place before the route's first install.
            (_, Some(Wish::Environment(_))) => None,
            (_, Some(_)) => Some(Role::Side),
            (Wording::Typed(_, Some(item)), _) if is_passed_over(item, &step) => None,
            _ => self.role_of(&step, own),
        };
        if let Some(role) = role {
            step.role = role;
            self.steps.push(step);
        }
    }
}

/// The variable that it sets. A second value is one to choose instead.
fn exported(step: &Planned) -> Option<&str> {
    Some(
        step.parsed
            .text()
            .strip_prefix("export ")?
            .split_once('=')?
            .0,
    )
}

fn is_inline(step: &Planned) -> bool {
    matches!(&step.wording, Wording::Typed(_, Some(item)) if item.is_inline)
}

/// Whether the prose offers it as a choice, or only mentions it.
fn is_passed_over(item: &Item, step: &Planned) -> bool {
    let lead = step.page.document.lead(&item.command);
    let is_told =
        regex!(r"(?i)\b(?:run|type|execute|with|then|linux:)\b[^.]{0,20}$").is_match(lead);
    let is_bare = ecosystem::calls(item.text())
        .iter()
        .all(|call| call.arguments.is_empty())
        && !item.purpose.is_setup()
        && item.purpose != Purpose::Test;
    let is_an_option = item.purpose == Purpose::Prepare
        && regex!(r"(?i)\b(?:if|can|may|e\.g|for example)\b[^.]*$").is_match(lead);
    item.is_optional
        || item.is_alternative
        || is_an_option
        || item.is_inline && (!is_told || is_bare)
}
