//! Commands that ask Debian's index about packages. They send no name anywhere.

use crate::text::shell::quote;

pub(crate) const UPDATE: &str = "sudo apt-get update";

pub(crate) fn install(packages: &str) -> String {
    format!("sudo apt-get install -y {packages}")
}

/// Prints the first of `candidates` that can be installed. Each is one or more names.
pub(crate) fn first_available(candidates: &[String]) -> String {
    let candidates = Vec::from_iter(candidates.iter().map(|names| quote(names))).join(" ");
    let exact = "-o APT::Cmd::Pattern-Only=true";
    format!(
        "for names in {candidates}; do apt-get install -s {exact} -- $names &>/dev/null && echo \"$names\" && break; done"
    )
}

/// Prints the package that has a file whose path matches `pattern`: the shallowest such file, and
/// then the shortest name.
pub(crate) fn package_with(pattern: &str) -> String {
    format!(
        "set -- {}\n{}",
        quote(pattern),
        include_str!("package-with.sh")
    )
}

/// Succeeds if all of `packages` are installed.
pub(crate) fn has(packages: &str) -> String {
    format!("plan=$(apt-get install -s --no-upgrade -- {packages}) && ! grep -q ^Inst <<<\"$plan\"")
}

/// Prints a line if installing `packages` would install `wanted`.
pub(crate) fn brought_by(packages: &[&str], wanted: &str) -> String {
    let packages = Vec::from_iter(packages.iter().map(|name| quote(name))).join(" ");
    format!(
        "apt-get install -s -- {packages} | grep -F {}",
        quote(&format!("Inst {wanted} "))
    )
}
