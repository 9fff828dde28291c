//! The whole command, for any set of ops and passes.
//!
//! ```no_run
//! use loopwright::transform::Passes;
//!
//! fn main() -> std::process::ExitCode {
//!     let (context, passes) = (loopwright::Context::default(), Passes::default());
//!     // Register your own ops and passes here.
//!     loopwright::cli::main(&context, &passes)
//! }
//! ```

mod check;
mod completions;
mod files;
mod fuzz;
mod generate;
mod loops;
mod messages;
mod ops_flag;
mod opt;
mod pass_flags;
mod random_passes;
mod reduce;
mod run;
mod subject;
mod suggest;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ArgMatches, Command};

use crate::Context;
use crate::transform::Passes;
use messages::Failure;

/// In the order in which the help lists them.
const SUBCOMMANDS: &[Subcommand] = &[
    // One file each.
    opt::SUBCOMMAND,
    run::SUBCOMMAND,
    check::SUBCOMMAND,
    loops::SUBCOMMAND,
    generate::SUBCOMMAND,
    fuzz::SUBCOMMAND,
    reduce::SUBCOMMAND,
    completions::SUBCOMMAND,
];

/// How the command ended. Its number is the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// All is well.
    Fine = 0,
    /// There is a difference or a finding.
    Finding = 1,
    /// The input or the usage is wrong.
    BadInput = 2,
    /// Nothing was shown either way.
    Inconclusive = 3,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

/// What the caller has registered.
#[derive(Clone, Copy)]
struct Registered<'a> {
    context: &'a Context,
    passes: &'a Passes,
    /// The name by which the command was started.
    program: &'a str,
}

struct Subcommand {
    name: &'static str,
    /// Adds the summary, the examples and the arguments, as `clap::Args::augment_args` does.
    define: fn(Command) -> Command,
    /// Whether each pass is a flag, for [`pass_flags::pipeline`] to read.
    takes_passes: bool,
    run: fn(Registered<'_>, &ArgMatches) -> Result<Status, Failure>,
}

/// Runs the command on this process's arguments.
pub fn main(context: &Context, passes: &Passes) -> ExitCode {
    run(context, passes, std::env::args_os()).into()
}

/// Runs the command on `arguments`, of which the first is the program's name.
pub fn run(
    context: &Context,
    passes: &Passes,
    arguments: impl IntoIterator<Item = impl Into<OsString>>,
) -> Status {
    let mut arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    let program =
        arguments.first().and_then(|path| std::path::Path::new(path).file_stem()?.to_str());
    let program = &program.unwrap_or("loopwright").to_owned();
    let registered = Registered { context, passes, program };
    // Start-up time counts, so only the subcommand that is named gets defined.
    let named = SUBCOMMANDS.iter().find(|it| arguments.get(1).is_some_and(|name| name == it.name));
    let mut command = command(registered, named.map_or(SUBCOMMANDS, std::slice::from_ref));
    let with_passes = named.filter(|named| named.takes_passes).map(|named| named.name);
    if let Some(definition) = with_passes.and_then(|name| command.find_subcommand(name)) {
        pass_flags::double_dashes(definition, &mut arguments[2..]);
    }
    let matches = match command.try_get_matches_from_mut(arguments) {
        Ok(matches) => matches,
        Err(help) if !help.use_stderr() => {
            _ = help.print();
            return Status::Fine;
        }
        Err(error) => {
            let definition = with_passes.and_then(|name| command.find_subcommand(name));
            let better = definition.and_then(|it| pass_flags::explain(&error, it, passes));
            return better.unwrap_or_else(|| error.into()).report();
        }
    };
    let Some((subcommand, (_, matches))) = named.zip(matches.subcommand()) else {
        return Failure::from("the subcommand must come first".to_owned()).report();
    };
    let run = |context| (subcommand.run)(Registered { context: &context, ..registered }, matches);
    ops_flag::context(context, matches).and_then(run).unwrap_or_else(Failure::report)
}

fn command(registered: Registered<'_>, subcommands: &[Subcommand]) -> Command {
    let subcommands = subcommands.iter().map(|subcommand| {
        let command = ops_flag::add((subcommand.define)(Command::new(subcommand.name)));
        if subcommand.takes_passes { pass_flags::add(command, registered.passes) } else { command }
    });
    Command::new(registered.program.to_owned())
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help(
            "Example:\n  loopwright opt in.mlir --scf-for-loop-unroll=factor=2 --check\n\n\
             Exit status: 0 fine, 1 a difference or finding, 2 bad input or usage, 3 inconclusive.",
        )
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands(subcommands)
}
