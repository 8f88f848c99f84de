//! Other ways to write the calls of make, Autotools, CMake and Meson.

use crate::ecosystem::interface::{Purpose, Respelling, Setup, Site};

pub(super) fn respellings(site: &Site<'_>, setup: &Setup<'_>) -> Vec<Respelling> {
    let call = &site.call;
    let is_configuring = call.intent.purpose == Purpose::Configure;
    let options: &[&str] = match call.tool.as_str() {
        "make" => &["-s", "-r", "-S", "--no-print-directory", "-C .", "V=1"],
        "ninja" => &["-k 1", "-C .", "-v"],
        "cmake" if is_configuring => &[
            "-Wno-dev",
            "--no-warn-unused-cli",
            "-G \"Unix Makefiles\"",
            "-DCMAKE_COLOR_MAKEFILE=OFF",
            "-DCMAKE_C_COMPILER=gcc",
        ],
        "configure" if setup.facts.has_file("Makefile.am") => &[
            "--disable-dependency-tracking",
            "--disable-silent-rules",
            "--cache-file=/dev/null",
            "--srcdir=.",
        ],
        "autoreconf" => &["-W none", "--no-recursive"],
        _ => &[],
    };
    site.with_options(&call.program, options)
}
