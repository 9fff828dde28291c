//! Perfect nests whose loops may change places.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Declined;
use super::copies::guard;
use super::number::Arithmetic;
use super::trips::Trips;
use crate::analysis::Dependence;
use crate::analysis::constant_difference;
use crate::ir::{Module, Op, Value};
use crate::rewrite::Rewriter;
use crate::scf::{Bounds, ForOp};

/// The most loops of a band, which is as deep as dependences are analysed.
pub(super) const MAX_BAND: usize = 16;
/// A loop of this many trips costs less to run in vain than to guard.
const FEW_TRIPS: u64 = 32;

/// A set of a band's loops, with a bit for each position.
pub(super) type LoopSet = u32;

/// Loops of which each holds the next and otherwise only ops without effects or regions. All carry
/// the same values, straight through.
pub(super) struct Band {
    /// Outermost first.
    pub loops: Vec<ForOp>,
    /// The other ops in all but the innermost, each after those that it uses, with the loops that
    /// must be around it.
    pub between: Vec<(Op, LoopSet)>,
    /// For each loop, those that its bounds depend on.
    pub needs: Vec<LoopSet>,
}

/// The next loop of a band.
pub(super) fn inner_loop(module: &Module, outer: ForOp) -> Option<ForOp> {
    let is_plain = |op: &Op| op.regions(module).is_empty() && op.own_effects(module).is_empty();
    let mut others = outer.body(module).ops_without_terminator(module).filter(|op| !is_plain(op));
    let inner: ForOp = others.next()?.downcast(module)?;
    (others.next().is_none() && hands_through(module, outer, inner)).then_some(inner)
}

/// Whether all that `outer` does with its iter_args is to have `inner` carry them.
pub(super) fn hands_through(module: &Module, outer: ForOp, inner: ForOp) -> bool {
    let (entering, leaving) = (outer.iter_args(module), inner.results(module));
    inner.inits(module) == entering
        && outer.yielded(module) == leaving
        && entering.iter().chain(leaving).all(|value| value.single_use(module).is_some())
}

/// The loops of the perfect nest that starts with `outer`.
pub(super) fn nest_from(module: &Module, outer: ForOp) -> impl Iterator<Item = ForOp> {
    std::iter::successors(Some(outer), |&outer| inner_loop(module, outer))
}

/// Whether two loops run over the same values.
pub(super) fn same_bounds(module: &Module, a: Bounds, b: Bounds) -> bool {
    let is_same = |(a, b)| a == b || constant_difference(module, a, b) == Some(0);
    a.unsigned == b.unsigned
        && a.lower.ty(module) == b.lower.ty(module)
        && a.values().into_iter().zip(b.values()).all(is_same)
}

impl Band {
    /// The `depth` loops from `outer` on.
    pub fn new(module: &Module, outer: ForOp, depth: usize) -> Result<Self, Declined> {
        let loops: Vec<ForOp> = nest_from(module, outer).take(depth.min(MAX_BAND)).collect();
        if loops.len() < depth {
            return Err(Declined::ShallowNest { needed: depth, found: loops.len() });
        }
        let mut depends_on = FxHashMap::<Value, LoopSet>::default();
        let union = |depends_on: &FxHashMap<Value, LoopSet>, values: &[Value]| {
            values.iter().filter_map(|value| depends_on.get(value)).fold(0, |all, set| all | set)
        };
        let (mut between, mut needs) = (Vec::new(), Vec::new());
        for (position, op) in loops.iter().enumerate() {
            needs.push(union(&depends_on, &op.bounds(module).values()));
            let Some(&inner) = loops.get(position + 1) else { break };
            depends_on.insert(op.induction_var(module), 1 << position);
            for op in op.body(module).ops_without_terminator(module).filter(|&op| op != *inner) {
                let around = match op.is_itself_speculatable(module) {
                    true => union(&depends_on, op.operands(module)),
                    false => (2 << position) - 1,
                };
                depends_on.extend(op.results(module).iter().map(|&result| (result, around)));
                between.push((op, around));
            }
        }
        Ok(Self { loops, between, needs })
    }

    /// Whether `value` can be had in front of the band.
    pub fn is_invariant(&self, module: &Module, value: Value) -> bool {
        !value.is_defined_inside(module, *self.loops[0])
            || self
                .between
                .iter()
                .any(|&(op, around)| around == 0 && value.defining_op(module) == Some(op))
    }

    /// Readies the band for the loops in `passed[at]` to move inside the loop at `at`.
    ///
    /// What no loop must be around moves in front. A loop that moves out would be reached where it
    /// was not, with a step that may be 0 or a bound that may be poison or vast. So the band goes
    /// under a test that the loops which it passes have a trip.
    pub fn prepare(&self, rewriter: &mut Rewriter<'_>, passed: &[LoopSet]) -> Result<(), Declined> {
        let outer = self.loops[0];
        for &(op, _) in self.between.iter().filter(|(_, around)| *around == 0) {
            rewriter.move_before(op, outer)?;
        }
        let bounds: SmallVec<[Bounds; 4]> =
            self.loops.iter().map(|of| of.bounds(rewriter)).collect();
        let testable = self.needs.iter().take_while(|&&needs| needs == 0).count();
        let mut tested = 0;
        for (&moved, &passed) in bounds.iter().zip(passed) {
            let trips = moved.as_constant(rewriter).and_then(|bounds| bounds.trip_count());
            for at in (0..bounds.len()).filter(|at| passed >> at & 1 == 1) {
                let is_harmless = trips.is_some_and(|trips| trips <= FEW_TRIPS || at >= testable);
                // Equal numbers may still be poison in only one place.
                if !is_harmless && moved != bounds[at] {
                    tested = tested.max(at + 1);
                }
            }
        }
        if tested > testable {
            return Err(Declined::DependentBounds);
        }
        let arithmetic = Arithmetic::new(rewriter, outer);
        let mut runs = arithmetic.boolean(true);
        for &bounds in &bounds[..tested] {
            runs = runs.and(Trips::guarded(runs, rewriter, bounds)?.runs());
        }
        match runs.known() {
            Some(0) => Err(Declined::NothingToDo("the nest makes no trip")),
            Some(_) => Ok(()),
            None => {
                let condition = runs.emit(&mut rewriter.before(outer));
                Ok(guard(rewriter, outer, condition)?)
            }
        }
    }

    /// Whether both ends of `dependence` lie in every loop, so that it has a distance for each. An
    /// op between the loops that may trap does not.
    pub fn holds(&self, dependence: &Dependence) -> bool {
        dependence.distances.len() >= self.loops.len()
    }
}
