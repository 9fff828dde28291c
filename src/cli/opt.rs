//! `loopwright opt`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{ArgAction, ArgMatches, Args, FromArgMatches};

use super::files::{Input, write_output};
use super::messages::{note, say};
use super::{Failure, Registered, Status, Subcommand, pass_flags};
use crate::check::{Options, Remedy, Verdict, compare};
use crate::ir::{Location, Module};
use crate::rewrite::{Logger, Rewriter};
use crate::text::{PrintOptions, Source};
use crate::transform::{PassError, PassReport, Passes, Pipeline};

pub(super) const SUBCOMMAND: Subcommand =
    Subcommand { name: "opt", define: Arguments::augment_args, takes_passes: true, run };

/// Transform a file and print it
#[derive(Args)]
#[command(
    args_override_self = true,
    after_help = "\
Examples:
  loopwright opt in.mlir --scf-for-loop-unroll=factor=4 --canonicalize --check -o out.mlir
  loopwright opt in.mlir --pass-pipeline='builtin.module(func.func(cse,dce))'

As in mlir-opt, a long flag may have one dash."
)]
struct Arguments {
    /// The MLIR file, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Write to this file, which is replaced only if all goes well
    #[arg(short, long = "output", alias = "o", value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Check that each pass keeps what the program does, and name the one at fault
    #[arg(long)]
    check: bool,
    /// How many inputs --check gives each function after each pass
    #[arg(long, value_name = "N", default_value = "16", requires = "check")]
    check_inputs: std::num::NonZeroUsize,
    /// The most steps of one run under --check
    #[arg(long, value_name = "N", default_value_t = 5_000_000, requires = "check")]
    check_fuel: u64,
    /// Say why each loop was left alone
    #[arg(long)]
    explain: bool,
    /// List the passes, one a line
    #[arg(long)]
    list_passes: bool,
    /// Write each edit to standard error
    #[arg(long)]
    log_edits: bool,
    /// Spread the functions over this many threads
    #[arg(short, long, value_name = "N", conflicts_with_all = ["check", "log_edits", "mlir_print_ir_after_all"])]
    jobs: Option<NonZeroUsize>,
    /// Treat the parts between `// -----` lines as files of their own
    #[arg(long)]
    split_input_file: bool,
    /// Verify after each pass, rather than after the last
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "true", default_missing_value = "true", hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    verify_each: bool,
    /// Print every op in generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print the locations
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print the module to standard error after each pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Print the time of each phase to standard error
    #[arg(long)]
    mlir_timing: bool,
    /// Use one thread, whatever --jobs says
    #[arg(long)]
    mlir_disable_threading: bool,
    /// Accepted for mlir-opt's sake: unknown ops are always allowed
    #[arg(long)]
    allow_unregistered_dialect: bool,
}

fn run(registered: Registered<'_>, matches: &ArgMatches) -> Result<Status, Failure> {
    let arguments = Arguments::from_arg_matches(matches)?;
    if arguments.list_passes {
        return list_passes(registered.passes);
    }
    let pipeline = pass_flags::pipeline(registered.passes, matches)?;
    let mut opt =
        Opt { registered, arguments: &arguments, pipeline: &pipeline, timer: Timer::new() };
    let input = Input::read(&arguments.file)?;
    let parts =
        if arguments.split_input_file { input.source().split() } else { vec![input.source()] };
    write_output(&arguments.output, |output| {
        // A part that fails does not hide the others.
        let mut failed = None;
        for (index, part) in parts.into_iter().enumerate() {
            if index > 0 {
                writeln!(output, "// -----")?;
            }
            match opt.transform(part) {
                Ok(module) => module.write_to(&mut *output, opt.print_options())?,
                Err(failure) => failed = failed.or(Some(failure.report())),
            }
            opt.timer.lap("print");
        }
        failed.map_or(Ok(()), |status| Err(Failure::Reported(status)))
    })?;
    if arguments.mlir_timing {
        opt.timer.report();
    }
    Ok(Status::Fine)
}

fn list_passes(passes: &Passes) -> Result<Status, Failure> {
    let width = passes.iter().map(|pass| pass.name().len()).max().unwrap_or(0);
    let mut output = io::stdout().lock();
    for pass in passes.iter() {
        writeln!(output, "{:width$}  {}", pass.name(), pass.summary())?;
    }
    Ok(Status::Fine)
}

struct Opt<'a> {
    registered: Registered<'a>,
    arguments: &'a Arguments,
    pipeline: &'a Pipeline,
    timer: Timer,
}

/// Why a pipeline ended early.
enum Stop {
    Pass(PassError),
    Failure(Failure),
}

impl From<PassError> for Stop {
    fn from(error: PassError) -> Self {
        Self::Pass(error)
    }
}

impl Opt<'_> {
    fn print_options(&self) -> PrintOptions {
        PrintOptions {
            generic: self.arguments.mlir_print_op_generic,
            debug_info: self.arguments.mlir_print_debuginfo,
            assume_verified: true,
        }
    }

    /// The transformed module, which is valid.
    fn transform(&mut self, source: Source<'_>) -> Result<Module, Failure> {
        let mut module = source.parse(self.registered.context)?;
        self.timer.lap("parse");
        if self.arguments.log_edits {
            Rewriter::new(&mut module).attach(Logger::new(io::stderr()));
        }
        let outcome = match self.arguments.jobs {
            Some(jobs) => self.run_in_parallel(source, &mut module, jobs),
            None => self.run_in_order(source, &mut module),
        };
        match outcome {
            Ok(()) => Ok(module),
            Err(Stop::Pass(error)) => {
                Err(source.diagnose(&module, error.location, error.message).into())
            }
            Err(Stop::Failure(failure)) => Err(failure),
        }
    }

    fn run_in_order(&mut self, source: Source<'_>, module: &mut Module) -> Result<(), Stop> {
        let (arguments, pipeline) = (self.arguments, self.pipeline);
        let mut remaining = pipeline.passes().len();
        let mut before = arguments.check.then(|| module.clone());
        let after_pass = |module: &Module, report: &PassReport| {
            self.timer.lap(&report.pass);
            self.explain(module, report);
            if arguments.mlir_print_ir_after_all {
                say(format_args!("// -----// IR Dump After {} //----- //", report.pass));
                let options = PrintOptions { assume_verified: false, ..self.print_options() };
                _ = module.write_to(io::stderr().lock(), options);
            }
            remaining -= 1;
            if arguments.verify_each || arguments.check {
                self.verify(source, module, &format!("the pass '{}'", report.pass))?;
            } else if remaining == 0 {
                self.verify(source, module, "the pipeline")?;
            }
            if let Some(before) = &mut before {
                check(before, module, &report.pass, arguments).map_err(Stop::Failure)?;
                if remaining > 0 {
                    before.clone_from(module);
                }
                self.timer.lap("check");
            }
            Ok(())
        };
        pipeline.run_observed(module, after_pass).map(drop)
    }

    fn run_in_parallel(
        &mut self,
        source: Source<'_>,
        module: &mut Module,
        jobs: NonZeroUsize,
    ) -> Result<(), Stop> {
        let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let threads = if self.arguments.mlir_disable_threading { 1 } else { jobs.min(cores).get() };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool =
            pool.map_err(|error| Stop::Failure(format!("cannot start threads: {error}").into()))?;
        let reports = self.pipeline.run_parallel(module, &pool)?;
        self.timer.lap("passes");
        reports.iter().for_each(|report| self.explain(module, report));
        self.verify(source, module, "the pipeline")
    }

    fn verify(&mut self, source: Source<'_>, module: &Module, culprit: &str) -> Result<(), Stop> {
        let verdict = module.verify();
        self.timer.lap("verify");
        verdict.map_err(|fault| {
            let message = format!("{culprit} made invalid IR: {fault}");
            Failure::from(source.diagnose(module, fault.location, message)).report();
            Stop::Failure(Failure::Reported(Status::Finding))
        })
    }

    fn explain(&self, module: &Module, report: &PassReport) {
        for remark in report.remarks.iter().filter(|_| self.arguments.explain) {
            let message = format!("{} left this alone: {}", report.pass, remark.reason);
            note(module, remark.location, "remark", message);
            for (location, label) in remark.reason.notes() {
                note(module, location, "note", label);
            }
        }
    }
}

/// Fails on a counterexample, and lists the functions of which nothing was shown.
fn check(
    before: &Module,
    after: &Module,
    pass: &str,
    arguments: &Arguments,
) -> Result<(), Failure> {
    // Printing is far cheaper than running, and most passes leave most files alone.
    let options = PrintOptions { generic: true, assume_verified: true, debug_info: false };
    if before.display(options).to_string() == after.display(options).to_string() {
        return Ok(());
    }
    let (inputs, fuel) = (arguments.check_inputs.get(), arguments.check_fuel);
    let options = Options { inputs, fuel, ..Options::default() };
    let report = compare(before, after, &options).map_err(|error| error.to_string())?;
    if let Some(counterexample) = report.counterexample() {
        Failure::from(format!("the pass '{pass}' changed what the program does\n{counterexample}"))
            .report();
        return Err(Failure::Reported(Status::Finding));
    }
    for function in &report.functions {
        if let Verdict::Unchecked(reason) = &function.verdict {
            let advice = match function.remedy {
                Some(Remedy::Fuel) => " (see `--check-fuel`)".into(),
                Some(remedy) => format!(" (see {remedy} of the subcommand `check`)"),
                None => String::new(),
            };
            let name = &function.name;
            let message = format!("{name} is unchecked after '{pass}': {reason}{advice}");
            note(before, Location::UNKNOWN, "note", message);
        }
    }
    Ok(())
}

/// The time spent in each phase, in the order in which they first ran.
struct Timer {
    last: Instant,
    phases: indexmap::IndexMap<String, Duration>,
}

impl Timer {
    fn new() -> Self {
        Self { last: Instant::now(), phases: indexmap::IndexMap::new() }
    }

    /// Adds the time since the last call to `phase`.
    fn lap(&mut self, phase: &str) {
        let start = std::mem::replace(&mut self.last, Instant::now());
        *self.phases.entry(phase.into()).or_default() += self.last - start;
    }

    fn report(&self) {
        let total: Duration = self.phases.values().sum();
        let phases = self.phases.iter().map(|(phase, &time)| (phase.as_str(), time));
        for (phase, time) in phases.chain([("total", total)]) {
            let (milliseconds, share) =
                (time.as_secs_f64() * 1e3, time.div_duration_f64(total) * 1e2);
            say(format_args!("{milliseconds:10.3} ms {share:5.1}%  {phase}"));
        }
    }
}
