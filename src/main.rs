//! The `breakme` command.

fn main() -> std::process::ExitCode {
    breakme::run_cli()
}
