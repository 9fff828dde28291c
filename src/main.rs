//! The `loopwright` command.

/// Its huge pages spare a large module most of its page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    loopwright::cli::main(&Default::default(), &Default::default())
}
