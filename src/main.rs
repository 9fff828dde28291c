//! The `loopwright` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    loopwright::cli::main(&Default::default(), &Default::default())
}
