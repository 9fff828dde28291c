//! `loopwright run`.

use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args, FromArgMatches};

use super::files::{Input, write_output};
use super::messages::note;
use super::{Failure, Registered, Status, Subcommand};
use crate::dialect::func::{find_entry, read_arguments, show_results};
use crate::interp::{Event, Fault, Interpreter, Memory, Options, ScalarKind};
use crate::ir::{Module, Op};

pub(super) const SUBCOMMAND: Subcommand =
    Subcommand { name: "run", define: Arguments::augment_args, takes_passes: false, run };

/// Run a function and print its results, one a line
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopwright run kernel.mlir
  loopwright run kernel.mlir --entry dot --arg '[1.5, 2]' --arg '[4, -1]'

Events, such as vector.print, go to standard error.
Exit status: 0 it returned, 1 undefined behaviour, 2 bad input, 3 a limit or an unsupported op.")]
struct Arguments {
    /// The MLIR file, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The function to run [default: main, or else the top-level ops, or else the only function]
    #[arg(long, value_name = "F")]
    entry: Option<String>,
    /// The next argument: a number, true, false, poison, or elements in brackets such as [[1, 2]]
    #[arg(long = "arg", value_name = "V", allow_hyphen_values = true)]
    arguments: Vec<String>,
    /// Stop after about this many ops [default: no limit]
    #[arg(long, value_name = "N")]
    fuel: Option<u64>,
    /// Varies what unknown ops and declared functions return
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Treat a race between parallel iterations as undefined behaviour
    #[arg(long)]
    detect_races: bool,
}

fn run(registered: Registered<'_>, matches: &ArgMatches) -> Result<Status, Failure> {
    let arguments = Arguments::from_arg_matches(matches)?;
    let input = Input::read(&arguments.file)?;
    let module = &input.source().parse(registered.context)?;
    let entry =
        find_entry(module, arguments.entry.as_deref()).map_err(|error| error.to_string())?;
    let blame = |op: Op, message| {
        Failure::from(input.source().diagnose(module, op.location(module), message))
    };

    let mut memory = Memory::default();
    let values = read_arguments(module, entry, &arguments.arguments, &mut memory);
    let values = values.map_err(|error| blame(entry, error.to_string()))?;
    let options = Options { detect_races: arguments.detect_races, ..Options::default() };
    let mut interpreter = Interpreter::new(module, options);
    interpreter.limits.fuel = arguments.fuel.unwrap_or(u64::MAX);
    interpreter.seed = arguments.seed;
    let run = interpreter.run(entry, &values, memory);

    run.events.iter().for_each(|event| show_event(module, event));
    let results = run.outcome.map_err(|stop| {
        blame(stop.op, stop.to_string()).report();
        let is_finding = matches!(stop.fault, Fault::Undefined(_));
        Failure::Reported(if is_finding { Status::Finding } else { Status::Inconclusive })
    })?;
    write_output(Path::new("-"), |output| {
        output.write_all(show_results(module, entry, &results, &run.memory).as_bytes())?;
        Ok(Status::Fine)
    })
}

fn show_event(module: &Module, event: &Event) {
    let types = event.op.operand_types(module);
    let types = types.clone().skip(types.len() - event.operands.len());
    let shown = event.operands.iter().zip(types);
    let shown: Vec<_> =
        shown.map(|(it, ty)| it.display(ScalarKind::of(module, ty)).to_string()).collect();
    note(
        module,
        event.op.location(module),
        "event",
        format_args!("{}({})", event.name, shown.join(", ")),
    );
}
