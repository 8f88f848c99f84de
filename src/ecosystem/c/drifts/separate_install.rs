//! Gives an Automake project's program an install target of its own, which the usual one leaves out.

use regex::regex;

use crate::ecosystem::interface::scene::prelude::*;
use crate::fault::{Early, Mismatch};

pub(super) const DRIFTER: Drifter = Drifter {
    name: "separate-install",
    error_type: ErrorType::E6,
    field_kinds: &["missing-prerequisite-step"],
    propose,
};

const SOURCE: &str = "Makefile.am";
const TARGET: &str = "install-programs";
const UNINSTALLED: &str = "noinst_PROGRAMS";

/// The one program that a `Makefile.am` installs.
fn program_of(text: &str) -> Option<&str> {
    let (_, [program]) = regex!(r"(?m)^bin_PROGRAMS *= *([\w.-]+) *$")
        .captures(text)?
        .extract();
    let is_alone = text.matches("bin_PROGRAMS").count() == 1 && !text.contains(UNINSTALLED);
    is_alone.then_some(program)
}

fn rule(program: &str, uses_libtool: bool) -> String {
    // What libtool leaves in the build folder is only a script that starts the program.
    let wrapper = if uses_libtool {
        "$(LIBTOOL) --mode=install "
    } else {
        ""
    };
    format!(
        "{TARGET}: {program}$(EXEEXT)\n\t$(MKDIR_P) \"$(DESTDIR)$(bindir)\"\n\
         \t{wrapper}$(INSTALL_PROGRAM) {program}$(EXEEXT) \"$(DESTDIR)$(bindir)\"\n"
    )
}

fn propose(scene: &Scene<'_>, step: usize, _: &mut ChaCha8Rng) -> Option<DriftSite> {
    let mut sites = scene.sites(step);
    let site = sites.find(|site| regex!(r"^(?:sudo )?make install$").is_match(site.text))?;
    if !scene.is_fixed("installed") || scene.mentions(TARGET) {
        return None;
    }
    let (path, text, program) = scene.files.iter().find_map(|(path, text)| {
        let program = path.ends_with(SOURCE).then(|| program_of(text))??;
        scene.is_fixed(program).then_some((path, text, program))
    })?;
    let configuration = scene.files.text("configure.ac")?;
    let uses_libtool = regex!(r"LT_INIT|A[CM]_PROG_LIBTOOL").is_match(configuration);
    let changed = format!(
        "{}\n\n{}",
        text.replace("bin_PROGRAMS", UNINSTALLED).trim_end(),
        rule(program, uses_libtool)
    );
    let arguments = match path.rsplit_once('/') {
        Some((folder, _)) => format!("-C {folder} {TARGET}"),
        None => TARGET.to_owned(),
    };
    let stale = format!(
        "`make install` leaves `{program}` out, which the goal needs; `make {arguments}` installs it."
    );
    let early = format!("There is no target `{TARGET}`; `make install` installs `{program}`.");
    let second = site.text.replace("install", &arguments);
    Some(DriftSite {
        early: Early::Fault(Mismatch::shown_by(path, "bin_PROGRAMS", early)),
        ..scene.reworded(
            step,
            &format!("{} && {second}", site.text),
            vec![scene.rewritten(path, &changed)?],
            Mismatch::shown_by(path, TARGET, stale).mended_anywhere_with(&[TARGET, program]),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_the_program_that_the_goal_names_to_a_target_of_its_own() {
        let files = [
            ("configure.ac", "LT_INIT\n"),
            ("aids/Makefile.am", "bin_PROGRAMS = rake\n"),
            ("tools/Makefile.am", "bin_PROGRAMS = kelp\n"),
        ];
        let (steps, changed) = drifted(&DRIFTER, "sudo make install", &files).unwrap();
        assert_eq!(
            steps,
            "sudo make install && sudo make -C tools install-programs"
        );
        assert_eq!(Vec::from_iter(changed.keys()), ["tools/Makefile.am"]);
        let text = &changed["tools/Makefile.am"];
        assert!(text.starts_with("noinst_PROGRAMS = kelp\n\ninstall-programs: kelp$(EXEEXT)\n"));
        assert!(text.contains("\t$(LIBTOOL) --mode=install $(INSTALL_PROGRAM) kelp"));
        assert_eq!(drifted(&DRIFTER, "make install-strip", &files), None);
    }

    #[test]
    fn leaves_a_list_of_programs_alone() {
        for text in [
            "bin_PROGRAMS = kelp rake\n",
            "bin_PROGRAMS = kelp\nbin_PROGRAMS += rake\n",
            "bin_PROGRAMS = kelp\nnoinst_PROGRAMS = rake\n",
        ] {
            let files = [("configure.ac", ""), (SOURCE, text)];
            assert_eq!(drifted(&DRIFTER, "make install", &files), None);
        }
    }
}
