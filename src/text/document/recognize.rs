//! Whether a line or block is something a reader would type into a Unix shell.

use std::sync::LazyLock;

use regex::{Regex, regex};

/// Programs that set-up instructions call, and whose names begin no English sentence.
const PROGRAMS: &str = "aclocal apk apt apt-get aptitude autoconf automake autoreconf bash bazel black brew \
    bundle cargo cc cd chmod chown clang cmake conda coverage cp createdb ctest curl deactivate django-admin dnf \
    docker docker-compose dpkg easy_install emerge flake8 flask flit g++ gcc gem git gmake gradle gunicorn hatch hg \
    isort jupyter kubectl ldconfig libtoolize ln ls mamba maturin meson micromamba mkdir mkdocs mkvirtualenv mv \
    mvn mypy ninja nosetests nox npm npx nvm pacman pdm pip pip-compile pip-sync pipenv pipx pixi pkg pnpm podman \
    poetry popd pre-commit psql pushd py.test pyenv pylint pytest python rm ruff rustc rustup rye scons sed sh \
    sphinx-build sqlite3 streamlit sudo svn systemctl tar tox twine unzip uv uvicorn uvx vcpkg virtualenv wget \
    workon yarn yum zypper";
/// Programs whose names are also words or appear in other languages.
const WORDLIKE_PROGRAMS: &str =
    ". cat echo env eval export go invoke just make node port set source touch unset";
const VERBS: &str = "activate add build check clone create develop env init install run submodule sync test \
    update venv -m";
const ENGLISH: &str = "a an and are as be by can for from has have if in into is it of on or should sure that \
    the then this to was which will with you your";

fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// How surely a line is a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    None,
    /// An unknown program: a command in a shell block, anything elsewhere.
    Possible,
    /// A known program, a script or an option.
    Likely,
    /// A known program with one of its subcommands.
    Certain,
}

fn is_prose(words: &[&str]) -> bool {
    let unquoted = words
        .iter()
        .take_while(|word| !word.contains(['"', '\'', '#', ';']));
    let english = unquoted.filter(|word| listed(ENGLISH, word)).count();
    let has_option = words.iter().any(|word| word.starts_with('-'));
    !matches!(words[0], "echo" | "for" | "if")
        && !has_option
        && (english >= 2
            || words.iter().take(3).any(|word| word.ends_with(','))
            || words.last().is_some_and(|word| word.ends_with(':')) && english > 0
            || words
                .get(1)
                .is_some_and(|second| ["sure", "is", "are", "..."].contains(second)))
}

pub(super) fn strength(line: &str) -> Strength {
    let program = regex!(
        r#"^["(]?(?:[a-z_~$./<][A-Za-z0-9_./~${}<>+"-]*|[A-Z][A-Za-z0-9_.-]*/\S+|\[\[?|[({]|Rscript|R)[;)]?$"#
    );
    let assignment = regex!(r"^[A-Za-z_][A-Za-z0-9_]*=[^=]");
    let words: Vec<&str> = line.split_whitespace().take(24).collect();
    let Some(first) = words.first().map(|first| first.trim_end_matches(';')) else {
        return Strength::None;
    };
    let second = words.get(1).copied().unwrap_or("");
    if line.len() > crate::limits::COMMAND_LINE_BYTES {
        return Strength::None;
    }
    if assignment.is_match(first) {
        let calls_program = words[1..]
            .iter()
            .any(|word| listed(PROGRAMS, word) || *word == "make" || word.starts_with("./"));
        return if calls_program {
            Strength::Likely
        } else {
            Strength::Possible
        };
    }
    let is_other_language = matches!(second, "=" | ":=" | "+=" | "==" | "=>" | "-" | ":")
        && first != "cd"
        || matches!(
            first,
            "or" | "and" | "import" | "from" | "def" | "class" | "..." | ".." | "then"
        )
        || first.starts_with("//")
        || first.starts_with('<') && !second.starts_with('-')
        || first.ends_with('/');
    let is_function = first.ends_with("()") && second == "{";
    if !(program.is_match(first) || is_function) || is_other_language || is_prose(&words) {
        return Strength::None;
    }
    let name = first
        .trim_start_matches('(')
        .rsplit('/')
        .next()
        .unwrap_or(first);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_known = listed(PROGRAMS, name) || matches!(unversioned, "python" | "pip");
    let is_wordlike = listed(WORDLIKE_PROGRAMS, first) && (words.len() > 1 || first == "make");
    // "python 3.8" and "cmake >= 3.10" are requirements.
    let is_version = second
        .trim_start_matches(['(', 'v'])
        .starts_with(|c: char| c.is_ascii_digit() || "=≥".contains(c))
        || second.starts_with(">=");
    let has_option = words[1..]
        .iter()
        .any(|word| word.len() > 1 && word.starts_with('-') && !word.ends_with(['-', '>']));
    // "collected 3 items" and "pip 24.0 from ..." are output.
    let counts = words.len() > 2
        && second.chars().all(|c| c.is_ascii_digit() || c == '.')
        && second != "."
        && second != "..";
    if counts && !has_option && !listed("chmod kill seq sleep timeout", first) {
        Strength::None
    } else if (is_known || is_wordlike) && listed(VERBS, second) {
        Strength::Certain
    } else if (is_known || is_wordlike) && !is_version
        || first.starts_with("./")
        || first.starts_with("../")
        || has_option
    {
        Strength::Likely
    } else {
        Strength::Possible
    }
}

/// Whether `line` begins with the name of a known program.
pub(super) fn calls_program(line: &str) -> bool {
    let first = line.split_whitespace().next().unwrap_or("");
    listed(PROGRAMS, first)
        || listed(WORDLIKE_PROGRAMS, first)
        || regex!(r"^(?:python|pip)[\d.]+$").is_match(first)
}

pub(super) fn has_english(line: &str) -> bool {
    let mut words = line.split_whitespace().take_while(|word| *word != "#");
    words.any(|word| listed(ENGLISH, word))
}

pub(super) fn is_windows(line: &str) -> bool {
    static WINDOWS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"^(?:\([\w.-]+\)\s*)?(?:PS[ >]|[A-Za-z]:\\|\.\\|\$env:|py(?:\.exe)? -|set [A-Za-z_]+=|setx |x?copy |choco |winget |nmake\b|msbuild\b|[A-Z][a-z]+-[A-Z][a-z]+)",
            r"|^[^#'\x22]*(?:\\Scripts\\|/Scripts/[Aa]ctivate|%[A-Z_]{3,}%)",
            r"|^(?:call )?[^\s#]*\.(?:bat|ps1|cmd|exe)\b",
        ))
        .unwrap()
    });
    WINDOWS.is_match(line)
}

/// Whether a heading or sentence is about Windows alone; `None` if it names no system.
pub(super) fn is_about_windows(text: &str) -> Option<bool> {
    let aside = regex!(r"\([^()]{20,}\)");
    let windows = regex!(r"(?i-u)\b(?:windows|powershell|visual studio|msvc)\b");
    let others =
        regex!(r"(?i-u)linux|unix|ubuntu|debian|\bmac|posix|wsl|not on|except|other than|unless");
    let text = aside.replace_all(text, "");
    others
        .is_match(&text)
        .then_some(false)
        .or_else(|| windows.is_match(&text).then_some(true))
}

/// As [`is_about_windows`], for a tab's label, which may be just the name of a shell.
pub(super) fn is_windows_tab(label: &str) -> Option<bool> {
    let shell = regex!(r"(?i-u)^(?:cmd(?:\.exe)?|command prompt|pwsh|win(?:32|64)?)$");
    is_about_windows(label).or_else(|| shell.is_match(label).then_some(true))
}

/// What the prose before a block or span says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lead {
    Instruction,
    /// It is output, or something not to type.
    Counterexample,
    Silent,
}

pub(super) fn lead(prose: &str) -> Lead {
    let counterexample = regex!(
        r"(?i-u)(?:\b(?:do not|don't|never) (?:run|use|type)|instead of|\b(?:output|prints|should see)(?: is| something| like| this| the following)*:)[\s`:]*$"
    );
    let instruction = regex!(
        r"(?i-u)\b(?:run|running|type|typing|execute|commands?|(?:tests?|build|install)(?: it| them)? (?:with|using))[\s`:'\x22]*$"
    );
    let end = &prose[prose.floor_char_boundary(prose.len().saturating_sub(60))..];
    if counterexample.is_match(end) {
        Lead::Counterexample
    } else if instruction.is_match(end) {
        Lead::Instruction
    } else {
        Lead::Silent
    }
}

/// What a block's language tag promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Shell,
    Windows,
    Unstated,
    Other,
}

pub(super) fn language(tag: &str) -> Language {
    let shells = "bash bash-session cli command commandline console ksh posix sh sh-session shell shell-script \
        shell-session shell_session shellscript shellsession term terminal zsh";
    if listed(shells, tag) {
        Language::Shell
    } else if listed(
        "bat batch batchfile cmd dos dosbatch doscon posh powershell ps ps1 ps1con pwsh winbatch",
        tag,
    ) {
        Language::Windows
    } else if tag.is_empty() || listed("code default none plain plaintext text txt", tag) {
        Language::Unstated
    } else {
        Language::Other
    }
}
