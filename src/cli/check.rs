//! `loopwright check`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args, FromArgMatches};
use serde_json::json;

use super::files::{Input, write_output};
use super::{Failure, Registered, Status, Subcommand, ops_flag};
use crate::check::{
    self, Argument, Counterexample, Entry, FunctionReport, Options, Remedy, Report, SetupError,
    ShellCommand, Verdict,
};
use crate::text::Source;

pub(super) const SUBCOMMAND: Subcommand =
    Subcommand { name: "check", define: Arguments::augment_args, takes_passes: false, run };

/// Run two files side by side: the same behaviour, or a counterexample
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopwright check before.mlir after.mlir
  loopwright check before.mlir after.mlir --entry gemm --arg 0=1..64 --assume-no-alias
  loopwright check before.mlir after.mlir --ops ops.toml \\
    --lower 'mlir-opt --convert-linalg-to-loops --lower-affine --mlir-print-op-generic'

Exit status: 0 every function passed, 1 one differs, 2 bad input, 3 one is unchecked.")]
struct Arguments {
    /// The original MLIR file, or - for standard input
    before: PathBuf,
    /// The transformed file, or - for standard input
    after: PathBuf,
    /// Check this function, under its new name if it has one [default: every public one]
    #[arg(long = "entry", value_name = "OLD[=NEW]")]
    entries: Vec<String>,
    /// Fix argument N, from 0: a value, LO..HI with both ends, or sizes and values as in 4x8:0..9
    #[arg(long = "arg", value_name = "N=V", value_parser = argument)]
    arguments: Vec<(usize, Argument)>,
    /// Never let two memref arguments overlap
    #[arg(long)]
    assume_no_alias: bool,
    /// Picks the inputs, and what unknown ops return
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The most steps of one run of the original
    #[arg(long, value_name = "N", default_value_t = Options::default().fuel)]
    fuel: u64,
    /// About how many inputs each function gets [default: 64]
    #[arg(long, value_name = "N")]
    inputs: Option<NonZeroUsize>,
    /// Let two floats differ by this share of the larger one, or of 1 if that is larger still
    #[arg(long, value_name = "T", value_parser = tolerance)]
    float_tolerance: Option<f64>,
    /// Fill the buffers that the programs allocate, and compare them at the end
    #[arg(long)]
    observe_allocs: bool,
    /// Pipe both files through this shell command before reading them
    #[arg(long, value_name = "CMD")]
    lower: Option<String>,
    /// Pair the parts between `// -----` lines, in order
    #[arg(long)]
    split_input_file: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

fn argument(text: &str) -> Result<(usize, Argument), String> {
    let split =
        text.split_once('=').and_then(|(position, rest)| Some((position.parse().ok()?, rest)));
    let (position, rest) = split.ok_or("expected an argument's position, from 0, and '='")?;
    Ok((position, rest.parse::<Argument>().map_err(|error| error.to_string())?))
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it| (0.0..f64::INFINITY).contains(it))
        .ok_or("expected a number, 0 or more")
}

impl From<SetupError> for Failure {
    fn from(error: SetupError) -> Self {
        match error {
            SetupError::Lowered(diagnostic) => diagnostic.into(),
            other => other.to_string().into(),
        }
    }
}

fn run(registered: Registered<'_>, matches: &ArgMatches) -> Result<Status, Failure> {
    let arguments = Arguments::from_arg_matches(matches)?;
    if [&arguments.before, &arguments.after].iter().all(|path| path.as_os_str() == "-") {
        return Err("only one of the files can be standard input".to_owned().into());
    }
    let inputs = [Input::read(&arguments.before)?, Input::read(&arguments.after)?];
    let [before, after] = inputs.each_ref().map(|input| match arguments.split_input_file {
        true => input.source().split(),
        false => vec![input.source()],
    });
    if before.len() != after.len() {
        return Err(format!("the files have {} and {} parts", before.len(), after.len()).into());
    }
    let lower = arguments.lower.as_ref().map(ShellCommand::new);
    let read = |source: Source<'_>| match &lower {
        Some(command) => Ok::<_, Failure>(check::lower(command, source, registered.context)?),
        None => Ok(source.parse(registered.context)?),
    };
    let modules = before.iter().zip(&after).map(|(&old, &new)| Ok([read(old)?, read(new)?]));
    let modules = modules.collect::<Result<Vec<_>, Failure>>()?;
    let modules: Vec<_> = modules.iter().map(<[_; 2]>::each_ref).collect();
    let (mut all, mut parts) = (Report::default(), Vec::new());
    for (part, report) in (1..).zip(check::compare_parts(&modules, &arguments.options())?) {
        all.functions.extend(report.functions);
        parts.resize(all.functions.len(), part);
    }
    let status = match all.counterexample() {
        Some(_) => Status::Finding,
        None if all.passed() => Status::Fine,
        None => Status::Inconclusive,
    };
    let writer = Writer { arguments: &arguments, matches, program: registered.program };
    let written = write_output(Path::new("-"), |output| Ok(writer.write(output, &all, &parts)?));
    match written {
        // A script that reads only the first line still needs the verdict.
        Ok(()) | Err(Failure::ClosedPipe) => Ok(status),
        Err(failure) => Err(failure),
    }
}

impl Arguments {
    fn options(&self) -> Options {
        let defaults = Options::default();
        Options {
            entries: self.entries.iter().map(|entry| Entry::from(&**entry)).collect(),
            arguments: self.arguments.iter().cloned().collect(),
            assume_no_alias: self.assume_no_alias,
            seed: self.seed,
            fuel: self.fuel,
            inputs: self.inputs.map_or(defaults.inputs, NonZeroUsize::get),
            float_tolerance: self.float_tolerance,
            observe_allocations: self.observe_allocs,
            ..defaults
        }
    }
}

struct Writer<'a> {
    arguments: &'a Arguments,
    matches: &'a ArgMatches,
    program: &'a str,
}

impl Writer<'_> {
    /// `parts` has the number of each function's part.
    fn write(
        &self,
        output: &mut dyn Write,
        report: &Report,
        parts: &[usize],
    ) -> std::io::Result<()> {
        let functions = report.functions.iter().zip(parts);
        if self.arguments.json {
            let verdict = match report.counterexample() {
                Some(_) => "differs",
                None if report.passed() => "passed",
                None => "unchecked",
            };
            let functions: Vec<_> = functions.map(|(it, &part)| self.json(it, part)).collect();
            return writeln!(output, "{:#}", json!({ "verdict": verdict, "functions": functions }));
        }
        if report.functions.is_empty() {
            return write!(output, "{report}");
        }
        for (function, part) in functions {
            if self.arguments.split_input_file {
                write!(output, "part {part}: ")?;
            }
            writeln!(output, "{function}")?;
            if let Verdict::Differs(counterexample) = &function.verdict {
                writeln!(output, "  replay: {}", self.replay(counterexample))?;
            }
        }
        Ok(())
    }

    fn json(&self, function: &FunctionReport, part: usize) -> serde_json::Value {
        let (verdict, reason, counterexample) = match &function.verdict {
            Verdict::Passed => ("passed", None, None),
            Verdict::Differs(counterexample) => ("differs", None, Some(counterexample)),
            Verdict::Unchecked(reason) => ("unchecked", Some(reason), None),
        };
        let counterexample = counterexample.map(|it| {
            json!({
                "difference": it.difference,
                "arguments": it.arguments.iter().map(Argument::to_string).collect::<Vec<_>>(),
                "shown_arguments": it.shown_arguments,
                "seed": it.seed,
                "suggested_declarations": it.suggested_declarations().collect::<Vec<_>>(),
                "replay": self.replay(it),
            })
        });
        let unreached = function.unreached.iter();
        let unreached =
            unreached.map(|it| json!({ "side": it.side.to_string(), "place": it.place }));
        json!({
            "name": function.name,
            "part": part,
            "verdict": verdict,
            "reason": reason,
            "see": function.remedy.map(Remedy::flags).unwrap_or_default(),
            "inputs": function.inputs,
            "conclusive": function.conclusive,
            "unreached": unreached.collect::<Vec<_>>(),
            "notes": function.notes,
            "counterexample": counterexample,
        })
    }

    /// The command whose first input is the counterexample's.
    fn replay(&self, counterexample: &Counterexample) -> String {
        let Self { arguments, matches, program } = *self;
        let Counterexample { function, function_after, seed, .. } = counterexample;
        let path = |path: &PathBuf| match path.to_string_lossy() {
            text if text.starts_with('-') && text != "-" => format!("./{text}"),
            text => text.into_owned(),
        };
        let mut words =
            vec![program.into(), "check".into(), path(&arguments.before), path(&arguments.after)];
        let mut flag = |name: &str, value: Option<String>| {
            words.extend(value.into_iter().flat_map(|value| [name.into(), value]));
        };
        let is_renamed = function != function_after;
        flag(
            "--entry",
            Some(if is_renamed {
                format!("{function}={function_after}")
            } else {
                function.clone()
            }),
        );
        for (position, argument) in counterexample.arguments.iter().enumerate() {
            flag("--arg", Some(format!("{position}={argument}")));
        }
        flag("--seed", (*seed != 0).then(|| seed.to_string()));
        flag(
            "--fuel",
            (arguments.fuel != Options::default().fuel).then(|| arguments.fuel.to_string()),
        );
        flag("--float-tolerance", arguments.float_tolerance.map(|it| format!("{it:?}")));
        flag("--lower", arguments.lower.clone());
        ops_flag::files(matches).for_each(|file| flag("--ops", Some(path(file))));
        words.extend(arguments.observe_allocs.then(|| "--observe-allocs".into()));
        words.extend(arguments.split_input_file.then(|| "--split-input-file".into()));
        let quoter = shlex::Quoter::new().allow_nul(true);
        quoter.join(words.iter().map(String::as_str)).unwrap_or_default()
    }
}
