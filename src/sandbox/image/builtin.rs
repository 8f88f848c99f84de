//! The images that breakme builds itself.

use std::fmt;

use crate::storage::digest;

const PREFIX: &str = "breakme:";
pub(super) const AGENT_TAG: &str = "breakme:agent";
pub(super) const DEBIAN_SUITE: &str = "bookworm";
pub(super) const DEBIAN_PACKAGES: &str = "build-essential ca-certificates curl git python-is-python3 python3 \
    python3-dev python3-pip python3-venv python3-wheel sudo unzip wget xz-utils";
const SYSTEM_PATH: &str =
    "/root/.local/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const SYSTEM_CERTIFICATES: &str = "/etc/ssl/certs/ca-certificates.crt";

/// A script that installs conda-forge's packages; `arguments` are a folder and their names.
pub(super) fn conda_forge(arguments: &str) -> String {
    format!("set -- {arguments}\n{}", include_str!("conda-forge.sh"))
}

/// One of our images. All but the first add a layer to the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    Python,
    C,
    Rust,
    Conda,
    /// Python 3 with this minor version, from conda-forge.
    OtherPython(u8),
}

impl fmt::Display for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Python => write!(f, "{PREFIX}python"),
            Self::C => write!(f, "{PREFIX}c"),
            Self::Rust => write!(f, "{PREFIX}rust"),
            Self::Conda => write!(f, "{PREFIX}conda"),
            Self::OtherPython(minor) => write!(f, "{PREFIX}python3.{minor}"),
        }
    }
}

impl Builtin {
    /// The minor version of the default image's Python 3.
    pub const PYTHON_MINOR: u8 = 11;

    pub fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix(PREFIX)? {
            "python" => Self::Python,
            "c" => Self::C,
            "rust" => Self::Rust,
            "conda" => Self::Conda,
            other => match other.strip_prefix("python3.")?.parse().ok()? {
                Self::PYTHON_MINOR => Self::Python,
                minor => Self::OtherPython(minor),
            },
        })
    }

    /// Whether `name` is one that we give to an image or its Debian base.
    pub(super) fn is_tag(name: &str) -> bool {
        name.rsplit_once('-').is_some_and(|(kind, hash)| {
            hash.len() == 12
                && (kind == "breakme:debian" || kind == AGENT_TAG || Self::named(kind).is_some())
        })
    }

    pub(super) fn script(self) -> String {
        let apt = |packages: &str| format!("apt-get update && apt-get install {packages}");
        match self {
            Self::Python => format!("set -- '{DEBIAN_PACKAGES}'\n{}", include_str!("python.sh")),
            Self::C => {
                apt("autoconf automake bison cmake file flex libtool meson ninja-build pkg-config")
            }
            // Debian's plain `cargo` is too old for today's crates.
            Self::Rust => apt("cargo-web libssl-dev pkg-config rust-web-clippy rustfmt-web"),
            Self::Conda => conda_forge("/opt/conda conda pip python=3.11"),
            Self::OtherPython(minor) => conda_forge(&format!("/opt/python pip python=3.{minor}")),
        }
    }

    pub(super) fn environment(self) -> Vec<String> {
        let (path, extra): (&str, &[&str]) = match self {
            Self::Python | Self::C => ("", &[]),
            Self::Rust => ("/root/.cargo/bin:", &[]),
            // `conda activate` is a shell function.
            Self::Conda => (
                "/opt/conda/bin:",
                &["BASH_ENV=/opt/conda/etc/profile.d/conda.sh"],
            ),
            Self::OtherPython(_) => ("/opt/python/bin:", &[]),
        };
        let common = [
            "LANG=C.UTF-8",
            "DEBIAN_FRONTEND=noninteractive",
            "UV_PYTHON_DOWNLOADS=never",
            "UV_LINK_MODE=copy",
            "POETRY_KEYRING_ENABLED=false",
        ];
        let certificates = ["SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE"]
            .map(|name| format!("{name}={SYSTEM_CERTIFICATES}"));
        let fixed = common.iter().chain(extra).map(ToString::to_string);
        fixed
            .chain(certificates)
            .chain([format!("PATH={path}{SYSTEM_PATH}")])
            .collect()
    }

    /// The engine's name for it, which changes with its definition and the host's certificates.
    pub(super) fn tag(self, certificates: &str) -> String {
        let definition = (
            DEBIAN_SUITE,
            Self::Python.script(),
            self.script(),
            self.environment(),
            certificates,
        );
        format!("{self}-{}", &digest::short(&definition)[..12])
    }
}
