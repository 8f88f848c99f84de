//! The `breakme-verifier` program, which `breakme export harbor` puts into each task.

fn main() -> std::process::ExitCode {
    breakme::run_harbor_verifier()
}
