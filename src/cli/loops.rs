//! `loopwright loops`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args, FromArgMatches};
use rustc_hash::FxHashMap;

use super::files::{Input, write_output};
use super::{Failure, Registered, Status, Subcommand};
use crate::analysis::{Counter, Dependence, Footprints, counters, dependences, is_loop, reduction};
use crate::dialect::Mixed;
use crate::ir::{Module, Op};
use crate::rewrite::Rewriter;
use crate::scf::{ForOp, ParallelOp, WhileOp};
use crate::text::ValueNames;
use crate::transform::{self, Conflict, Declined, Legality};

pub(super) const SUBCOMMAND: Subcommand =
    Subcommand { name: "loops", define: Arguments::augment_args, takes_passes: false, run };

/// The most dependences that are listed for one loop.
const MAX_LISTED: usize = 8;

/// Draw the loop nests as a tree, with their dependences, what is legal, and why not
#[derive(Args)]
#[command(after_help = "Example:\n  loopwright loops kernel.mlir")]
struct Arguments {
    /// The MLIR file, or - for standard input
    file: PathBuf,
}

fn run(registered: Registered<'_>, matches: &ArgMatches) -> Result<Status, Failure> {
    let Arguments { file } = Arguments::from_arg_matches(matches)?;
    let mut module = Input::read(&file)?.source().parse(registered.context)?;
    write_output(Path::new("-"), |output| Ok(draw(&mut module, output)?))?;
    Ok(Status::Fine)
}

fn draw(module: &mut Module, output: &mut dyn Write) -> io::Result<()> {
    // Each loop hangs from the loop around it, or else from its function.
    let (mut roots, mut children) = (Vec::new(), FxHashMap::<Op, Vec<Op>>::default());
    for op in module.ops().filter(|&op| is_loop(module, op)) {
        let is_parent =
            |&op: &Op| is_loop(module, op) || op.attribute(module, "sym_name").is_some();
        let parent = op.ancestors(module).skip(1).find(is_parent).unwrap_or(module.root());
        let siblings = children.entry(parent).or_default();
        roots.extend((siblings.is_empty() && !is_loop(module, parent)).then_some(parent));
        siblings.push(op);
    }
    if roots.is_empty() {
        return writeln!(output, "no loops");
    }
    let (legality, footprints) = (Legality::proven(), Footprints::new());
    let mut facts = Facts { names: ValueNames::new(module), legality, footprints };
    for root in roots {
        let name = root.attribute(module, "sym_name").and_then(|name| name.as_str(module));
        let name = name.map(|name| format!(" @{}", name.escape_debug())).unwrap_or_default();
        writeln!(output, "{}{name}", root.name(module))?;
        let mut open = vec![(&children[&root][..], String::new())];
        while let Some((siblings, margin)) = open.pop() {
            let Some((&op, later)) = siblings.split_first() else { continue };
            let inner = children.get(&op).map_or(&[][..], Vec::as_slice);
            let (branch, stem) =
                if later.is_empty() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            writeln!(output, "{margin}{branch}{}", facts.heading(module, op))?;
            let rail = if inner.is_empty() { "  " } else { "│ " };
            for line in facts.lines(module, op, later.first().copied()) {
                writeln!(output, "{margin}{stem}{rail}{line}")?;
            }
            let deeper = format!("{margin}{stem}");
            open.extend([(later, margin), (inner, deeper)]);
        }
    }
    Ok(())
}

struct Facts {
    names: ValueNames,
    legality: Legality,
    footprints: Footprints,
}

impl Facts {
    fn heading(&self, module: &Module, op: Op) -> String {
        let describe = |counter: &Counter| {
            let number = |bound: Mixed| match (counter.number(module, bound), bound) {
                (None, Mixed::Dynamic(value)) => self.names.get(value).to_string(),
                (number, _) => number.unwrap_or_default().to_string(),
            };
            let [lower, upper, step] = counter.bounds.map(number);
            let sign = if counter.unsigned { "unsigned " } else { "" };
            format!("{sign}{} = {lower} to {upper} step {step}", self.names.get(counter.variable))
        };
        let dimensions: Vec<String> = counters(module, op).iter().map(describe).collect();
        let place = op.location(module).file_range(module).map(|range| {
            let file = range.file.as_str(module);
            format!("  ({file}:{}:{})", range.start_line, range.start_column)
        });
        let heading = format!("{} {}", op.name(module), dimensions.join(", "));
        format!("{}{}", heading.trim_end(), place.unwrap_or_default())
    }

    fn lines(&mut self, module: &mut Module, op: Op, next: Option<Op>) -> Vec<String> {
        let mut lines = vec![format!("trips: {}", trips(module, op))];
        for (index, result) in op.results(module).iter().enumerate() {
            let how = op.downcast(module).map(|op| match reduction(module, op, index) {
                Ok(found) => format!(", a reduction by {}", found.kind.op_name()),
                Err(reason) => format!(", which {reason}"),
            });
            let ty = result.ty(module).display(module);
            lines.push(format!("carries #{index}: {ty}{}", how.unwrap_or_default()));
        }
        if op.is::<WhileOp>(module) {
            return lines;
        }
        let found = dependences(module, op, &mut self.footprints);
        self.legality.known = Some((op, found.clone()));
        match found {
            Ok(mut carried) => {
                let rank = counters(module, op).len();
                carried.retain(|of| of.carrier().is_some_and(|carrier| carrier < rank));
                let line = |of: &Dependence| format!("dependence: {}", Conflict::new(module, of));
                lines.extend(carried.iter().take(MAX_LISTED).map(line));
                match carried.len() {
                    0 => lines.push("dependences: none carried".into()),
                    1..=MAX_LISTED => {}
                    count => lines.push(format!("dependences: {} more", count - MAX_LISTED)),
                }
            }
            Err(reason) => lines.push(format!("dependences: unknown, as {reason}")),
        }
        let verdicts = self.verdicts(&mut Rewriter::new(module), op, next);
        let legal: Vec<&str> = verdicts.iter().filter(|it| it.1.is_ok()).map(|it| it.0).collect();
        lines.extend((!legal.is_empty()).then(|| format!("legal: {}", legal.join(", "))));
        lines.extend(verdicts.into_iter().filter_map(|(name, verdict)| match verdict {
            Ok(()) | Err(Declined::NothingToDo(_) | Declined::ShallowNest { .. }) => None,
            Err(reason) => Some(format!("cannot {name}: {reason}")),
        }));
        lines
    }

    /// Tries each transformation, and takes it back.
    fn verdicts(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        op: Op,
        next: Option<Op>,
    ) -> Vec<(&'static str, Result<(), Declined>)> {
        type Trial<'t> = &'t dyn Fn(&mut Rewriter<'_>, &mut Legality) -> Result<(), Declined>;
        let next = next.filter(|next| op.is_before_in_block(rewriter, *next));
        let [first, second] = [Some(op), next].map(|op| op?.downcast::<ForOp>(rewriter));
        let parallel = [Some(op), next].map(|op| op?.downcast::<ParallelOp>(rewriter));
        let mut verdicts = Vec::new();
        let mut attempt = |name, trial: Trial<'_>| {
            let checkpoint = rewriter.begin();
            verdicts.push((name, trial(rewriter, &mut self.legality)));
            rewriter.rollback(checkpoint);
        };
        if let Some(op) = first {
            attempt("parallelize", &|r, l| transform::for_to_parallel(r, op, l).map(drop));
            attempt("interchange", &|r, l| transform::interchange(r, op, &[1, 0], l).map(drop));
            attempt("tile", &|r, l| transform::tile(r, op, &[2, 2], l).map(drop));
            attempt("unroll and jam", &|r, l| transform::unroll_and_jam(r, op, 2, l).map(drop));
            attempt("distribute", &|r, l| transform::distribute(r, op, l).map(drop));
        }
        if let Some((op, next)) = first.zip(second) {
            attempt("fuse with the next", &|r, l| transform::fuse(r, op, next, l).map(drop));
        } else if let [Some(op), Some(next)] = parallel {
            attempt("fuse with the next", &|r, l| {
                transform::fuse_parallel(r, op, next, l).map(drop)
            });
        }
        verdicts
    }
}

fn trips(module: &Module, op: Op) -> String {
    let counts =
        counters(module, op).into_iter().map(|of| Some(of.trip_count(module)?.to_string()));
    match counts.collect::<Option<Vec<_>>>() {
        Some(counts) if !counts.is_empty() => counts.join(" x "),
        _ => "known at run time".into(),
    }
}
