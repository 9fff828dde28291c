//! How many steps a function takes at least, whatever its input.
//!
//! A kernel that is far too long to run is refused at once, and not once its fuel is spent.

use rustc_hash::FxHashMap;

use crate::dialect::scf::{ConstantBounds, ForOp, ForallOp, InductionType, ParallelOp};
use crate::ir::{Block, Module, Op, SymbolTables};

/// How many loops and calls are looked into, one within the other.
const DEPTH: usize = 32;

#[derive(Default)]
pub(super) struct Costs {
    symbols: SymbolTables,
    functions: FxHashMap<Op, u64>,
}

impl Costs {
    /// No run of `function` that returns has fewer [steps](crate::interp::Run::steps).
    pub(super) fn least_steps(&mut self, module: &Module, function: Op) -> u64 {
        self.function(module, function, DEPTH)
    }

    fn function(&mut self, module: &Module, function: Op, depth: usize) -> u64 {
        if let Some(&known) = self.functions.get(&function) {
            return known;
        }
        // A recursive call counts for nothing.
        self.functions.insert(function, 0);
        let entry = function.regions(module).first().and_then(|body| body.entry(module));
        let steps = entry.map_or(0, |entry| self.block(module, entry, depth));
        self.functions.insert(function, steps);
        steps
    }

    fn block(&mut self, module: &Module, block: Block, depth: usize) -> u64 {
        let Some(depth) = depth.checked_sub(1) else { return 0 };
        let steps = block.ops(module).map(|op| match trips(module, op) {
            Some(trips) => trips.saturating_mul(self.block(module, op.body(module, 0), depth)),
            None => {
                let name = op.property(module, "callee").filter(|_| op.name(module) == "func.call");
                let callee = name.and_then(|name| self.symbols.lookup(module, op, name));
                callee.map_or(0, |callee| self.function(module, callee, depth))
            }
        });
        steps.fold(0, |sum, inner| sum.saturating_add(inner).saturating_add(1))
    }
}

/// How often the body of `op` runs, if it is a loop and that is a constant.
fn trips(module: &Module, op: Op) -> Option<u64> {
    let multiply = |all: u64, trips: Option<u64>| Some(all.saturating_mul(trips?));
    if let Some(parallel) = op.downcast::<ParallelOp>(module) {
        parallel.bounds(module).iter().map(|it| it.trip_count(module)).try_fold(1, multiply)
    } else if let Some(forall) = op.downcast::<ForallOp>(module) {
        let mut trips = forall.bounds(module).into_iter().map(|it| {
            let [lower, upper, step] =
                [it.lower, it.upper, it.step].map(|it| it.as_constant(module).map(i128::from));
            let ty = InductionType::INDEX;
            ConstantBounds { lower: lower?, upper: upper?, step: step?, ty }.trip_count()
        });
        trips.try_fold(1, multiply)
    } else {
        op.downcast::<ForOp>(module)?.bounds(module).trip_count(module)
    }
}
