//! What a command is for.

use regex::regex;

/// The set-up purposes come first, from the least to the most telling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub(crate) enum Purpose {
    #[strum(to_string = "enters a folder")]
    Enter,
    #[strum(to_string = "prepares files or variables")]
    Prepare,
    #[strum(to_string = "installs system packages")]
    SystemPackages,
    #[strum(to_string = "activates an environment")]
    Activate,
    #[strum(to_string = "creates an environment")]
    CreateEnvironment,
    #[strum(to_string = "installs tools or dependencies")]
    Tools,
    #[strum(to_string = "installs listed requirements")]
    Requirements,
    #[strum(to_string = "clones the project")]
    Clone,
    #[strum(to_string = "installs what was built")]
    InstallBuilt,
    #[strum(to_string = "builds the project")]
    Build,
    #[strum(to_string = "configures the build")]
    Configure,
    #[strum(to_string = "installs this checkout")]
    Install,
    #[strum(to_string = "runs the tests, which is the check's job")]
    Test,
    #[strum(to_string = "looks something up")]
    Inspect,
    #[default]
    #[strum(to_string = "uses the project")]
    Usage,
    #[strum(to_string = "lints, formats or builds the manual")]
    Upkeep,
    #[strum(to_string = "installs a published release, not this checkout")]
    Published,
    #[strum(to_string = "clones another project")]
    OtherProject,
    #[strum(to_string = "downloads from outside the package hosts")]
    Download,
    #[strum(to_string = "needs a container engine")]
    Container,
    #[strum(to_string = "starts a server or waits for input")]
    Blocking,
    #[strum(to_string = "belongs to releasing or deployment")]
    Release,
    #[strum(to_string = "is for another operating system")]
    OtherSystem,
}

impl Purpose {
    pub fn is_setup(self) -> bool {
        self < Self::Test
    }

    /// Whether it configures, builds or installs the checkout.
    pub fn works_on_project(self) -> bool {
        (Self::InstallBuilt..=Self::Install).contains(&self)
    }

    /// Whether it works on the checkout, or installs the tools or libraries of its language.
    pub fn installs_or_builds(self) -> bool {
        self.works_on_project() || matches!(self, Self::Tools | Self::Requirements)
    }

    /// What the name and folder of one of a project's own scripts suggest.
    pub fn of_script(script: &str) -> Self {
        let name = script.rsplit('/').next().unwrap_or(script);
        let stem = name.split('.').next().unwrap_or("").to_lowercase();
        let path = script.trim_start_matches("./");
        match stem.as_str() {
            "configure" => Self::Configure,
            "build" => Self::Build,
            "install" | "setup" | "install_dev" | "install-dev" => Self::Install,
            "autogen" | "bootstrap" | "buildconf" | "migrate" => Self::Prepare,
            _ if stem.contains("test") => Self::Test,
            _ if regex!(
                r"^(?:(?:quick|dev)[_-]?(?:install|setup)|setup[_-]?(?:dev|v?env)\w*)$"
            )
            .is_match(&stem) =>
            {
                Self::Install
            }
            // The project's own helper scripts stand among set-up steps for a reason.
            _ if path.starts_with("scripts/") || path.starts_with("tools/") => Self::Prepare,
            _ => Self::Usage,
        }
    }
}
