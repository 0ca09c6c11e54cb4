//! The program. All of it is in the library, which the Python package runs too.

fn main() -> std::process::ExitCode {
    wardsmith::run(std::env::args_os(), None).into()
}
