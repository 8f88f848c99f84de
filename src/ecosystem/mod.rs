//! What each language's packaging files and commands mean, and the ways to break them. No I/O.
//!
//! Each ecosystem is a folder that implements [`Ecosystem`]. The rest of the program asks
//! `lookup`, and so names none of them.

mod c;
#[cfg(test)]
mod conformance;
mod general;
mod go;
mod interface;
mod lookup;
mod python;
mod rust;
mod system;

pub(crate) use interface::{
    Call, CheckSearch, CheckedProject, DEFAULT_IMAGE, Ecosystem, Facts, FoundCheck,
    ImageDefinition, Insertion, Interrupted, ParsedStep, Probe, Proposal, Purpose, Registry, Setup,
    Sign, Site, Subject, Toolset, normalize_name,
};
pub(crate) use lookup::{
    call_of, calls, challenge, clients, conventions, dated_index, facts, goals, image_for,
    image_named, is_manifest, keeps_its_turn_when_idle, mutators, needs_of, owner_of, package_at,
    parse_step, passed_count, printed_sign, registries, repairs, requested_packages, setup,
};

pub(crate) use general::drifts::renamed_everywhere;
pub(crate) use general::prose::{PROSE_MUTATORS, Worded};
pub(crate) use interface::renaming::uses_of;
pub(crate) use interface::scene::{Renaming, is_source};
pub(crate) use interface::{Installed, Scene};
pub(crate) use lookup::catalogue::{
    EARLIER_COMMAND, LATER_INDEX, Listed, catalogue, is_usually_late, shows_in_its_words,
    shows_in_the_document,
};
pub(crate) use lookup::missing_names::steps_with_missing_names;
pub(crate) use lookup::{build_dependencies, drifters, respellings};
pub(crate) use python::{pinning, suspects};

pub(crate) use interface::{REMOVAL, TIMED_OUT, Walk, entered, is_stand_in, split_at_checkout};

pub(crate) use lookup::{find_halves, is_nested_manifest, owner_of_package, sets_projects_up};

pub(crate) use interface::{Failure, Remedy, Service};
#[cfg(test)]
use lookup::remedies_for;
pub(crate) use lookup::{build_tools_of, remedies};
pub(crate) use python::{COMMON_TOOLS, new_environment};
pub(crate) use system::LEAN_IMAGE;
pub(crate) use system::{debian, promises, services, software};

pub(crate) use python::{
    DEBIAN_PACKAGES, PythonPins, conda_forge, image_with_python, note_python_download,
};
pub(crate) use system::DebianFile;

/// Where two have an equal say, the earlier one decides.
const ALL: &[&dyn Ecosystem] = &[
    &system::System,
    &python::Python,
    &rust::Rust,
    &go::Go,
    &c::C,
];
