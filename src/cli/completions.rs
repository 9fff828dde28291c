//! `loopwright completions`.

use std::io::Write;

use clap::{ArgMatches, Args, FromArgMatches};
use clap_complete::Shell;

use super::{Failure, Registered, SUBCOMMANDS, Status, Subcommand};

pub(super) const SUBCOMMAND: Subcommand =
    Subcommand { name: "completions", define: Arguments::augment_args, takes_passes: false, run };

/// Print a script that completes subcommands, flags and passes
#[derive(Args)]
#[command(after_help = "Example:\n  source <(loopwright completions bash)")]
struct Arguments {
    /// The shell
    shell: Shell,
}

fn run(registered: Registered<'_>, matches: &ArgMatches) -> Result<Status, Failure> {
    let Arguments { shell } = Arguments::from_arg_matches(matches)?;
    let mut command = super::command(registered, SUBCOMMANDS);
    // The generator panics on a failed write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, registered.program, &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Status::Fine)
}
