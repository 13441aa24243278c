//! The `learn` command.

fn main() -> std::process::ExitCode {
    cuda_learn::main()
}
