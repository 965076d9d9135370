// glibc's allocator cannot reuse the aligned buffers in which git's objects are unpacked, so
// reading a large history held five times the memory that it needed.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    driftlog::main()
}
