//! The ways to set a Python project up.

use super::Python;
use crate::ecosystem::interface::{Call, Intent, Purpose, Toolset};

const fn toolset(name: &'static str) -> Toolset {
    Toolset {
        // pip installs the other tools.
        admits: |other, purpose| {
            other.name == "pip" && matches!(purpose, Purpose::Tools | Purpose::Requirements)
        },
        uses_environments: true,
        ..Toolset::new(name, &Python)
    }
}

pub(super) static PIP: Toolset = Toolset {
    // Conda sets up an environment for pip to work in.
    admits: |other, _| other.name == "conda",
    is_piecemeal: true,
    ..toolset("pip")
};
pub(super) static UV: Toolset = Toolset {
    tests_set_up: true,
    ..toolset("uv")
};
pub(super) static CONDA: Toolset = Toolset {
    has_own_environments: true,
    ..toolset("conda")
};
pub(super) static TOX: Toolset = Toolset {
    only_runs_tests: true,
    ..toolset("tox")
};
pub(super) static POETRY: Toolset = toolset("poetry");
/// Like Poetry, each runs a command in its environment with `run`.
pub(super) static MANAGERS: [Toolset; 3] = [toolset("pipenv"), toolset("pdm"), toolset("hatch")];

pub(super) fn of_call(call: &Call, intent: &Intent) -> Option<&'static Toolset> {
    let uses = |toolset: &&Toolset| call.tool == toolset.name || call.is_wrapped_by(toolset.name);
    let is_test = intent.purpose == Purpose::Test;
    let manager = MANAGERS.iter().find(uses);
    Some(match call.tool.as_str() {
        _ if uses(&&POETRY) => &POETRY,
        "uv" if call.verb() == "sync" => &UV,
        _ if is_test && call.is_wrapped_by("uv") => &UV,
        "conda" => &CONDA,
        "tox" | "nox" if is_test => &TOX,
        _ if manager.is_some() => manager?,
        "pip" | "pip-sync" | "python" | "flit" | "maturin" | "tox" | "pytest" | "unittest" => &PIP,
        _ => return None,
    })
}
