//! `loopwright gen`, and the flags that describe generated programs.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgMatches, Args, FromArgMatches};

use super::files::write_output;
use super::{Failure, Registered, Status, Subcommand};
use crate::Context;
use crate::generate::{Features, Options};
use crate::text::PrintOptions;

pub(super) const SUBCOMMAND: Subcommand =
    Subcommand { name: "gen", define: Arguments::augment_args, takes_passes: false, run };

/// Print a random program that is valid, ends, and has no undefined behaviour
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopwright gen --seed 7 | loopwright run
  loopwright gen --seed 7 --size 200 --without tensors,vectors")]
struct Arguments {
    /// Picks the program
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write to this file
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    programs: ProgramFlags,
}

#[derive(Args)]
#[group(id = "programs")]
pub(super) struct ProgramFlags {
    /// About how many ops a program has, on average
    #[arg(long, value_name = "OPS", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    size: u32,
    /// Keep these out of the programs
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', value_parser = feature())]
    without: Vec<Features>,
    /// Let programs hold vector.print, and compare what they print
    #[arg(long)]
    prints: bool,
    /// Put this attribute, NAME or NAME=VALUE, on each loop, for passes that wait for a marker
    #[arg(long, value_name = "ATTR", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    loop_attr: Option<String>,
}

fn feature() -> impl TypedValueParser<Value = Features> {
    let names =
        Features::default().iter_names().map(|(name, _)| name.to_lowercase().replace('_', "-"));
    let named = |name: String| Features::from_name(&name.to_uppercase().replace('-', "_"));
    PossibleValuesParser::new(names).map(move |name| named(name).unwrap_or(Features::empty()))
}

impl ProgramFlags {
    pub(super) fn options(&self, context: &Context) -> Result<Options, Failure> {
        let mut features = Features::default() - self.without.iter().copied().collect();
        features.set(Features::PRINTS, self.prints);
        let (size, loop_attribute) = (self.size as usize, self.loop_attr.clone());
        let options = Options { size, features, loop_attribute, context: context.clone() };
        options.validate().map_err(|error| format!("in --loop-attr: {}", error.message))?;
        Ok(options)
    }
}

fn run(registered: Registered<'_>, matches: &ArgMatches) -> Result<Status, Failure> {
    let arguments = Arguments::from_arg_matches(matches)?;
    let program = arguments.programs.options(registered.context)?.program_from_seed(arguments.seed);
    write_output(&arguments.output, |output| {
        Ok(program.write_to(output, PrintOptions::default())?)
    })?;
    Ok(Status::Fine)
}
