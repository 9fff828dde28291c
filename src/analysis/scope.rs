//! The loops inside an op, and how often each value in it changes.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::dialect::Mixed;
use crate::ir::{Block, Module, Op, OpView, Traits, Value};
use crate::scf::{
    Bounds, ExecuteRegionOp, ForOp, ForallOp, IfOp, IndexSwitchOp, InductionType, ParallelOp,
    WhileOp,
};

/// How many loops, from the outermost of the scope on, must each be on the same trip for a value
/// to be the same. An invariant has level 0.
pub(super) type Level = usize;

/// The level of a value that may change however many loops stand still.
pub(super) const VOLATILE: Level = Level::MAX;

/// One dimension of an `scf.for`, `scf.parallel` or `scf.forall`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counter {
    pub(crate) variable: Value,
    /// The lower bound, the upper bound and the step.
    pub(crate) bounds: [Mixed; 3],
    pub(crate) unsigned: bool,
}

impl Counter {
    /// How the loop reads its numbers.
    pub(crate) fn ty(self, module: &Module) -> Option<InductionType> {
        let any = self.variable;
        Bounds { unsigned: self.unsigned, ..Bounds::new(any, any, any) }.induction_type(module)
    }

    /// One of the bounds, as the loop reads it, if it is a constant.
    pub(crate) fn number(self, module: &Module, bound: Mixed) -> Option<i128> {
        Some(self.ty(module)?.read(bound.as_constant(module)?))
    }

    #[cfg(feature = "cli")]
    pub(crate) fn trip_count(self, module: &Module) -> Option<u64> {
        let [lower, upper, step] = self.bounds.map(|bound| self.number(module, bound));
        crate::scf::ConstantBounds {
            lower: lower?,
            upper: upper?,
            step: step?,
            ty: self.ty(module)?,
        }
        .trip_count()
    }
}

/// The dimensions of `op`; none unless it is a counted loop.
pub(crate) fn counters(module: &Module, op: Op) -> SmallVec<[Counter; 2]> {
    let signed = |(&variable, bounds)| Counter { variable, bounds, unsigned: false };
    if let Some(op) = op.downcast::<ForOp>(module) {
        let (variable, bounds) = (op.induction_var(module), op.bounds(module));
        let unsigned = bounds.unsigned;
        smallvec![Counter { variable, bounds: bounds.values().map(Mixed::from), unsigned }]
    } else if let Some(op) = op.downcast::<ParallelOp>(module) {
        let bounds = op.bounds(module).into_iter().map(|bounds| bounds.values().map(Mixed::from));
        op.induction_vars(module).iter().zip(bounds).map(signed).collect()
    } else if let Some(op) = op.downcast::<ForallOp>(module) {
        let bounds = op.bounds(module).into_iter().map(|of| [of.lower, of.upper, of.step]);
        op.induction_vars(module).iter().zip(bounds).map(signed).collect()
    } else {
        SmallVec::new()
    }
}

/// Whether `op` is one of the four loops of `scf`.
#[inline]
pub(crate) fn is_loop(module: &Module, op: Op) -> bool {
    !op.regions(module).is_empty()
        && matches!(
            op.name(module),
            ForOp::NAME | WhileOp::NAME | ParallelOp::NAME | ForallOp::NAME
        )
}

/// The loops around some ops.
#[derive(Clone, Debug, Default)]
pub(super) struct Surroundings {
    /// The induction variables, outermost first, of the counted loops outside `repeater`.
    pub(super) loops: SmallVec<[Value; 4]>,
    /// The outermost op that may run the ops again and again, without counting.
    pub(super) repeater: Option<Op>,
}

/// Where a block is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Site {
    /// An index into [`Scope::surroundings`].
    pub(super) surroundings: usize,
    /// Whether the block runs at every point of a box: only loops with invariant bounds hold it.
    pub(super) is_steady: bool,
}

/// What is known of the inside of some ops. Everything outside them is invariant.
#[derive(Debug)]
pub(super) struct Scope {
    pub(super) surroundings: Vec<Surroundings>,
    sites: FxHashMap<Block, Site>,
    /// The values whose level is not that of their block.
    levels: FxHashMap<Value, Level>,
}

impl Scope {
    pub(super) fn new() -> Self {
        let surroundings = vec![Surroundings::default()];
        Self { surroundings, sites: FxHashMap::default(), levels: FxHashMap::default() }
    }

    fn site(&self, block: Option<Block>) -> Site {
        let outside = Site { surroundings: 0, is_steady: true };
        block.and_then(|block| self.sites.get(&block)).copied().unwrap_or(outside)
    }

    pub(super) fn level(&self, module: &Module, value: Value) -> Level {
        self.levels.get(&value).copied().unwrap_or_else(|| {
            match &self.surroundings[self.site(Some(value.parent_block(module))).surroundings] {
                Surroundings { loops, repeater: None } => loops.len(),
                _ => VOLATILE,
            }
        })
    }

    /// Takes in `op`, after the ops around it and before it, and returns where it is.
    pub(super) fn enter(&mut self, module: &Module, op: Op) -> Site {
        let site = self.site(op.parent_block(module));
        if !op.regions(module).is_empty() {
            let inside = self.site_inside(module, op, site);
            let blocks = op.regions(module).iter().flat_map(|region| region.blocks(module));
            self.sites.extend(blocks.map(|block| (block, inside)));
        } else if op.has_traits(module, Traits::NO_EFFECT)
            && op.result_types(module).any(|ty| ty.float_kind(module).is_none())
        {
            let levels = op.operands(module).iter().map(|&operand| self.level(module, operand));
            let level = levels.max().unwrap_or(0);
            self.levels.extend(op.results(module).iter().map(|&result| (result, level)));
        }
        site
    }

    fn site_inside(&mut self, module: &Module, op: Op, site: Site) -> Site {
        let runs_once = op.is::<IfOp>(module)
            || op.is::<IndexSwitchOp>(module)
            || op.is::<ExecuteRegionOp>(module) && op.body(module, 0).next(module).is_none();
        let mut inside = self.surroundings[site.surroundings].clone();
        if runs_once || inside.repeater.is_some() {
            return Site { is_steady: false, ..site };
        }
        let counters = counters(module, op);
        let is_invariant = |bound| match bound {
            Mixed::Static(_) => true,
            Mixed::Dynamic(value) => self.level(module, value) == 0,
        };
        let is_box = counters.iter().flat_map(|counter| counter.bounds).all(is_invariant);
        inside.repeater = counters.is_empty().then_some(op);
        for counter in counters {
            inside.loops.push(counter.variable);
            self.levels.insert(counter.variable, inside.loops.len());
        }
        let is_steady = site.is_steady && is_box && inside.repeater.is_none();
        self.surroundings.push(inside);
        Site { surroundings: self.surroundings.len() - 1, is_steady }
    }
}
