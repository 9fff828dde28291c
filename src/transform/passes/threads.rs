//! Running a pipeline on many functions at once.
//!
//! The top-level ops are cut into batches by their sizes alone. A worker copies its batch, and the
//! symbols that it refers to, into a private module and runs the passes there. The results then
//! replace the originals in source order, so nothing depends on the threads or their timing.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::pipeline::Step;
use crate::ir::{InsertPoint, Location, Module, Op};
use crate::rewrite::{Importer, Rewriter};
use crate::transform::{PassError, PassReport, Pipeline};

const MAX_BATCHES: usize = 64;
const MIN_BATCH_OPS: usize = 256;
/// About as many light passes as copying the functions out and back costs.
const LIGHT_PASSES: usize = 8;

/// Threads that a caller lends. It holds no state of ours, so any number of contexts can share one.
///
/// With the feature `rayon`, a `rayon::ThreadPool` is one.
pub trait ThreadPool {
    /// Calls `task` once with each number below `count`, and returns when all calls have.
    fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync));
}

#[cfg(feature = "rayon")]
impl ThreadPool for rayon::ThreadPool {
    fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        use rayon::prelude::*;
        self.install(|| (0..count).into_par_iter().with_max_len(1).for_each(task));
    }
}

impl Pipeline {
    /// [`run`](Self::run), with the functions spread over `pool`. The result is the same for any
    /// number of threads. A few cheap built-in passes run on the calling thread, which is faster.
    ///
    /// The top-level ops may be replaced by copies, so handles into them go stale. A pass sees the
    /// functions of other batches as they were when the work was spread. A report's time is summed
    /// over the threads.
    pub fn run_parallel(
        &self,
        module: &mut Module,
        pool: &(impl ThreadPool + ?Sized),
    ) -> Result<Vec<PassReport>, PassError> {
        let mut reports = Vec::new();
        for steps in self.steps.chunk_by(|a, b| !a.pass.is_whole_module && !b.pass.is_whole_module)
        {
            let pays = steps.len() > LIGHT_PASSES || steps.iter().any(|step| !step.pass.is_light);
            let may_spread = pays && !steps[0].pass.is_whole_module;
            let batches = if may_spread { batches(module) } else { Vec::new() };
            if batches.len() > 1 {
                reports.extend(spread(module, steps, &batches, pool)?);
                continue;
            }
            for step in steps {
                reports.push(step.run_on(module, &step.roots(module))?);
            }
        }
        Ok(reports)
    }
}

/// Runs of top-level ops; none where those may share values.
fn batches(module: &Module) -> Vec<Vec<Op>> {
    let ops = module.body().ops(module);
    if !ops.clone().all(|op| op.is_self_contained(module)) {
        return Vec::new();
    }
    let sizes: Vec<usize> = ops.clone().map(|op| op.walk(module).count()).collect();
    let full = sizes.iter().sum::<usize>().div_ceil(MAX_BATCHES).max(MIN_BATCH_OPS);
    let (mut batches, mut batch, mut filled) = (Vec::new(), Vec::new(), 0);
    for (op, size) in ops.zip(sizes) {
        batch.push(op);
        filled += size;
        if filled >= full || op.next(module).is_none() {
            batches.push(std::mem::take(&mut batch));
            filled = 0;
        }
    }
    batches
}

fn spread(
    module: &mut Module,
    steps: &[Step],
    batches: &[Vec<Op>],
    pool: &(impl ThreadPool + ?Sized),
) -> Result<Vec<PassReport>, PassError> {
    let source = &*module;
    let named = batches.iter().flatten().filter_map(|&op| Some((op.symbol_name(source)?, op)));
    let symbols: FxHashMap<&str, Op> = named.collect();
    let outcomes: Vec<OnceLock<_>> = batches.iter().map(|_| OnceLock::new()).collect();
    pool.run(batches.len(), &|index| {
        outcomes[index].get_or_init(|| {
            let mut private = Private::new(source, &symbols, &batches[index]);
            let reports: Result<Vec<_>, _> = steps.iter().map(|step| private.run(step)).collect();
            (private, reports)
        });
    });

    // Nothing is merged unless every batch has succeeded.
    let mut finished = Vec::new();
    for outcome in outcomes {
        let (private, reports) = outcome.into_inner().expect("a pool runs every task");
        let reports = reports.map_err(|error| {
            let location = Importer::new(&private.module).location(module, error.location);
            PassError { location, ..error }
        })?;
        finished.push((private, reports));
    }
    let mut totals: Vec<_> = steps.iter().map(Step::empty_report).collect();
    let (end, rewriter) = (InsertPoint::End(module.body()), &mut Rewriter::new(module));
    for (batch, (private, reports)) in batches.iter().zip(finished) {
        batch.iter().try_for_each(|&op| rewriter.erase(op))?;
        let mut importer = Importer::new(&private.module);
        for op in private.own_ops() {
            let copy = importer.op(&mut rewriter.at(end, Location::UNKNOWN), op);
            copy.map_err(|error| PassError::new(Location::UNKNOWN, error))?;
        }
        for (total, report) in totals.iter_mut().zip(reports) {
            total.applied += report.applied;
            total.time += report.time;
            total.remarks.extend(report.remarks.into_iter().map(|mut remark| {
                let notes = remark.reason.notes_mut().into_iter().map(|(location, _)| location);
                for location in notes.chain([&mut remark.location]) {
                    *location = importer.location(rewriter, *location);
                }
                remark
            }));
        }
    }
    Ok(totals)
}

/// A worker's module.
struct Private {
    module: Module,
    /// The copies of other batches' symbols, which are there to be read.
    borrowed: FxHashSet<Op>,
}

impl Private {
    fn new(source: &Module, symbols: &FxHashMap<&str, Op>, batch: &[Op]) -> Self {
        let mut module = Module::new(source.context());
        let end = InsertPoint::End(module.body());
        let mut importer = Importer::new(source);
        let mut copy = |importer: &mut Importer<'_>, op: Op| {
            let b = &mut crate::Builder::new(&mut module, end, Location::UNKNOWN);
            importer.op(b, op).expect("the op is self-contained")
        };
        batch.iter().for_each(|&op| _ = copy(&mut importer, op));
        let (mut copied, mut borrowed) =
            (FxHashSet::from_iter(batch.iter().copied()), FxHashSet::default());
        while let Some(name) = importer.take_symbol() {
            let symbol = symbols.get(name.as_str(source)).copied();
            borrowed
                .extend(symbol.filter(|&op| copied.insert(op)).map(|op| copy(&mut importer, op)));
        }
        Self { module, borrowed }
    }

    fn own_ops(&self) -> impl Iterator<Item = Op> {
        self.module.body().ops(&self.module).filter(|op| !self.borrowed.contains(op))
    }

    fn run(&mut self, step: &Step) -> Result<PassReport, PassError> {
        let roots = step.roots_among(&self.module, self.own_ops().collect());
        step.run_on(&mut self.module, &roots)
    }
}
