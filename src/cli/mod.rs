//! The command line: arguments, subcommands and exit codes.

/// Runs `learn` with the process's arguments.
pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
