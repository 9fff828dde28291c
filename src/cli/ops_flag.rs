//! `--ops`, which every subcommand takes that reads MLIR.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use super::Failure;
use super::files::Input;
use crate::Context;
use crate::check::declare_ops;

const OPS: &str = "ops";

pub(super) fn add(command: Command) -> Command {
    if matches!(command.get_name(), "gen" | "completions") {
        return command;
    }
    let flag = Arg::new(OPS).long(OPS).value_name("FILE").action(ArgAction::Append);
    let help = "Declare what unknown ops do, in TOML; a later file overrides an earlier one";
    command.arg(flag.value_parser(value_parser!(PathBuf)).help(help))
}

pub(super) fn files(matches: &ArgMatches) -> impl Iterator<Item = &PathBuf> {
    matches.try_get_many(OPS).ok().flatten().into_iter().flatten()
}

/// `base` with the declarations of the files.
pub(super) fn context(base: &Context, matches: &ArgMatches) -> Result<Context, Failure> {
    let mut context = base.clone();
    for path in files(matches) {
        declare_ops(&mut context, Input::read(path)?.source())?;
    }
    Ok(context)
}
