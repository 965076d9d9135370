fn main() -> std::process::ExitCode {
    driftlog::main()
}
