//! `loopwright fuzz`.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use clap::{ArgMatches, Args, FromArgMatches};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::files::{Input, write_output};
use super::generate::ProgramFlags;
use super::messages::say;
use super::subject::{SubjectFlags, seconds};
use super::{Failure, Registered, Status, Subcommand, random_passes};
use crate::campaign::{Campaign, Finding, Report};
use crate::{Context, Module};

pub(super) const SUBCOMMAND: Subcommand =
    Subcommand { name: "fuzz", define: Arguments::augment_args, takes_passes: true, run };

/// Test passes or another tool on random programs, and save what fails, reduced
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopwright fuzz --tool 'mlir-opt --scf-for-loop-peeling' --seconds 30 --out findings
  loopwright fuzz --scf-for-loop-unroll=factor=3 --count 10000 --out findings
  loopwright fuzz --tool 'my-opt --my-pass' --seeds tests/ --out findings

Exit status: 0 clean, 1 a finding, 2 bad usage, 3 no program was changed and checked.")]
struct Arguments {
    /// The folder for the findings, one .mlir file each
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    subject: SubjectFlags,
    /// Test a random pipeline of passes on each program
    #[arg(long)]
    random_passes: bool,
    /// Stop after this long [default: 60, unless --count is given]
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<Duration>,
    /// Try exactly this many seeds, rather than lean toward the programs that get changed
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// The first seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The number of threads [default: one for each core]
    #[arg(short, long, value_name = "J")]
    jobs: Option<NonZeroUsize>,
    /// Mutate the .mlir files in this folder, instead of generating programs
    #[arg(long, value_name = "DIR", conflicts_with = "programs")]
    seeds: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    programs: ProgramFlags,
}

fn run(registered: Registered<'_>, matches: &ArgMatches) -> Result<Status, Failure> {
    let arguments = Arguments::from_arg_matches(matches)?;
    let (context, defaults) = (registered.context, arguments.subject.campaign()?);
    let named = arguments.subject.subject(
        registered,
        matches,
        ("--random-passes", arguments.random_passes),
    )?;
    let campaign = Campaign {
        programs: arguments.programs.options(context)?,
        corpus: arguments
            .seeds
            .as_ref()
            .map_or(Ok(Vec::new()), |folder| read_corpus(folder, context))?,
        first_seed: arguments.seed,
        count: arguments.count,
        duration: arguments
            .seconds
            .or(arguments.count.is_none().then_some(Duration::from_secs(60))),
        jobs: arguments.jobs.unwrap_or(defaults.jobs),
        ..defaults
    };
    let out = &arguments.out;
    fs::create_dir_all(out)
        .and_then(|()| tempfile::tempfile_in(out))
        .map_err(|error| format!("cannot write to the folder {}: {error}", out.display()))?;

    let explain = |mut finding: Finding| match &named {
        Some(named) => {
            finding.command = Some(named.command.clone());
            finding
        }
        None => random_passes::explain(registered.program, registered.passes, &campaign, finding),
    };
    let subject = named
        .as_ref()
        .map_or_else(|| random_passes::subject(registered.passes), |it| it.subject.clone());
    let (mut saved, mut seen, mut trouble) = (IndexMap::new(), FxHashSet::default(), None);
    let report = campaign.run_observed(subject, |report| {
        let fresh = report.findings.iter().filter(|it| seen.insert((it.kind, it.seed)));
        for finding in fresh.cloned().map(explain) {
            show_progress("");
            let path = out.join(finding.name()).with_extension("mlir");
            match write_output(&path, |output| Ok(write!(output, "{finding}")?)) {
                Ok(()) if saved.contains_key(&path) => {}
                Ok(()) => say(format_args!("{}: {}", path.display(), finding.message)),
                Err(failure) => {
                    // The finding must not be lost with the file.
                    say(&finding);
                    trouble = Some(failure);
                    campaign.stop.store(true, Ordering::Relaxed);
                }
            }
            saved.insert(path, finding);
        }
        show_progress(&rates(report, saved.len()));
    });
    show_progress("");
    let summary =
        if arguments.json { json(&report, &saved) } else { summary(&report, &saved, out) };
    // A closed pipe must not hide the exit status.
    _ = writeln!(io::stdout(), "{summary}");
    trouble.map_or(Ok(()), Err)?;
    Ok(match (saved.len(), report.conclusive) {
        (1.., _) => Status::Finding,
        (0, 0) => Status::Inconclusive,
        (0, _) => Status::Fine,
    })
}

/// The modules in the `.mlir` files below `folder`. A part that cannot be read is named and skipped.
fn read_corpus(folder: &Path, context: &Context) -> Result<Vec<Module>, Failure> {
    let mut corpus = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry.map_err(|error| format!("cannot read the seeds: {error}"))?.into_path();
        if path.extension().is_none_or(|extension| extension != "mlir") || path.is_dir() {
            continue;
        }
        let Ok(input) = Input::read(&path).map_err(Failure::report) else { continue };
        for part in input.source().split() {
            match part.parse(context) {
                Ok(module) if module.body().first_op(&module).is_some() => corpus.push(module),
                Ok(_) => {}
                Err(error) => say(format_args!(
                    "{}:{}:{}: skipped: {}",
                    error.file, error.line, error.column, error.message
                )),
            }
        }
    }
    if corpus.is_empty() {
        return Err(format!("{} holds no .mlir file that can be read", folder.display()).into());
    }
    Ok(corpus)
}

/// Replaces the last line of a terminal. Wrapping is off meanwhile, so that it stays one line.
fn show_progress(line: &str) {
    if io::stderr().is_terminal() {
        _ = write!(io::stderr(), "\r\x1b[K\x1b[?7l{line}\x1b[?7h");
    }
}

fn programs_per_second(report: &Report) -> f64 {
    report.programs as f64 / report.elapsed.as_secs_f64()
}

fn rates(report: &Report, findings: usize) -> String {
    let share = |part: u64, whole: u64| 100 * part / whole.max(1);
    format!(
        "{} programs, {:.0} a second, {}% transformed, {}% of those conclusive, {findings} finding(s)",
        report.programs,
        programs_per_second(report),
        share(report.transformed, report.programs),
        share(report.conclusive, report.transformed),
    )
}

fn summary(report: &Report, saved: &IndexMap<PathBuf, Finding>, out: &Path) -> String {
    let Report { seeds, elapsed, failed, unreadable, .. } = report;
    let size = report.ops / report.programs.max(1);
    let mut lines = vec![
        rates(report, saved.len()),
        format!("seeds {seeds:?}, {size} ops on average, {:.1} s", elapsed.as_secs_f64()),
    ];
    if *failed > 0 {
        lines.push(format!("{failed} program(s) failed; the findings are in {}", out.display()));
    }
    if *unreadable > 0 {
        lines.push(format!("{unreadable} output(s) could not be read"));
    }
    let reasons = report.reasons.clone().sorted_by(|_, one, _, other| other.cmp(one));
    lines.extend(
        reasons.take(3).map(|(reason, count)| format!("not checked {count} time(s): {reason}")),
    );
    if report.conclusive == 0 {
        lines.push("inconclusive: no program was changed and checked".into());
    }
    lines.join("\n")
}

fn json(report: &Report, saved: &IndexMap<PathBuf, Finding>) -> String {
    let findings = saved.iter().map(|(path, finding)| {
        serde_json::json!({
            "file": path.to_string_lossy(),
            "kind": finding.kind.to_string(),
            "message": finding.message,
            "command": finding.command,
            "seed": finding.seed,
            "expected": finding.expected,
            "actual": finding.actual,
            "visible": finding.is_visible,
        })
    });
    let reasons = report.reasons.iter().map(|(reason, &count)| (reason.clone(), count.into()));
    let summary = serde_json::json!({
        "first_seed": report.seeds.start,
        "next_seed": report.seeds.end,
        "seconds": report.elapsed.as_secs_f64(),
        "programs": report.programs,
        "programs_per_second": programs_per_second(report),
        "ops": report.ops,
        "transformed": report.transformed,
        "conclusive": report.conclusive,
        "unreadable": report.unreadable,
        "failed": report.failed,
        "not_checked": reasons.collect::<serde_json::Map<_, _>>(),
        "findings": findings.collect::<Vec<_>>(),
    });
    format!("{summary:#}")
}
