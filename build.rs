//! Links `breakme-verifier` statically, so that it runs in any image of its architecture.
//!
//! Cargo can only make all of a package's programs static, and `breakme` needs the system's name
//! resolver. So the linker is shown stand-ins for the shared libraries, which name the static ones.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name: &str, value: &str| env::var(name).is_ok_and(|found| found == value);
    // With musl every program is static already.
    if !is("CARGO_CFG_TARGET_OS", "linux") || !is("CARGO_CFG_TARGET_ENV", "gnu") {
        return Ok(());
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let runtime = "-l:libgcc_eh.a -l:libgcc.a";
    fs::write(folder.join("libgcc_s.so"), format!("GROUP({runtime})"))?;
    fs::write(
        folder.join("libc.so"),
        format!("GROUP(-l:libc.a {runtime})"),
    )?;
    fs::write(folder.join("libm.so"), "GROUP(-l:libm.a)")?;
    for argument in ["-static-pie".to_owned(), format!("-L{}", folder.display())] {
        println!("cargo::rustc-link-arg-bin=breakme-verifier={argument}");
    }
    Ok(())
}
