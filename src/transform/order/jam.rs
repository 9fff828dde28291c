//! Unroll-and-jam: several trips of an outer loop share each of its inner loops.
//!
//! A block falls into runs of ops with a jammed loop between each two. Each run is copied once for
//! each trip of the group, and each jammed loop is built once, around all the copies of its body.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Dependence, Reduction};
use crate::ir::{Block, Module, Op, Value, Values, WalkOrder};
use crate::rewrite::{Builder, EditError, Mapping, Rewriter};
use crate::scf::{self, ForOp};
use crate::transform::band::MAX_BAND;
use crate::transform::copies::{check_growth, empty_loop_like, keep_details, retarget};
use crate::transform::legality::{combine, loosen, neutral, reduction};
use crate::transform::number::Arithmetic;
use crate::transform::trips::Trips;
use crate::transform::{Declined, Legality, Pass, PassOption};

const FACTOR: PassOption<u64> =
    PassOption::new("factor", "4", "how many trips share the inner loops")
        .alias("unroll-jam-factor");

pub(super) fn pass() -> Pass {
    let summary =
        "Unrolls the outermost loop that allows it, and merges the copies of its inner loops";
    Pass::new("scf-for-loop-unroll-and-jam", summary, |run| {
        let (factor, legality) = (run.option(FACTOR), &mut Legality::proven());
        let mut settled = FxHashSet::default();
        for op in run.loops::<ForOp>(WalkOrder::Pre) {
            if settled.contains(&op) {
                continue;
            }
            run.attempt(op, |rewriter, op| {
                let decided = Decision::new(rewriter, op, factor, legality)?;
                settled.extend(op.find::<ForOp>(rewriter));
                decided.apply(rewriter)
            });
        }
        Ok(())
    })
    .option(FACTOR)
}

/// The loops that [`unroll_and_jam`] leaves. No loop is left for one trip or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Jammed {
    /// The new loop over whole groups of trips.
    pub main: Option<ForOp>,
    /// The original loop, which makes the trips that are left over.
    pub remainder: Option<ForOp>,
}

/// Runs `factor` trips of `op` at a time, with one copy of each inner loop for all of them.
///
/// The inner loops that are merged are those whose bounds do not depend on the trip. An iter_arg
/// of `op` that passes through one of them must be a reduction. A factor above a known trip count
/// is lowered to it.
///
/// ```
/// use loopwright::transform::{Legality, unroll_and_jam};
/// use loopwright::{Rewriter, scf::ForOp};
///
/// let mut module = loopwright::parse(
///     "func.func @clear(%a: memref<8x?xf32>, %n: index, %zero: f32) {
///        %c0 = arith.constant 0 : index
///        %c1 = arith.constant 1 : index
///        %c8 = arith.constant 8 : index
///        scf.for %i = %c0 to %c8 step %c1 {
///          scf.for %j = %c0 to %n step %c1 {
///            memref.store %zero, %a[%i, %j] : memref<8x?xf32>
///          }
///        }
///        return
///      }",
/// )?;
/// let outer = module.find::<ForOp>().next().unwrap();
/// unroll_and_jam(&mut Rewriter::new(&mut module), outer, 2, &mut Legality::proven())?;
/// assert!(module.to_string().contains(
///     "
///     scf.for %arg3 = %c0 to %c8 step %c2 {
///       %0 = arith.addi %arg3, %c1 : index
///       scf.for %arg4 = %c0 to %arg1 step %c1 {
///         memref.store %arg2, %arg0[%arg3, %arg4] : memref<8x?xf32>
///         memref.store %arg2, %arg0[%0, %arg4] : memref<8x?xf32>
///       }
///     }"
/// ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn unroll_and_jam(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    factor: u64,
    legality: &mut Legality,
) -> Result<Jammed, Declined> {
    let decided = Decision::new(rewriter, op, factor, legality)?;
    rewriter.transaction(|rewriter| decided.apply(rewriter))
}

struct Decision {
    op: ForOp,
    factor: u64,
    plan: Plan,
    carried: Vec<Carried>,
}

impl Decision {
    fn new(
        module: &Module,
        op: ForOp,
        factor: u64,
        legality: &mut Legality,
    ) -> Result<Self, Declined> {
        let arithmetic = Arithmetic::new(module, op);
        let factor =
            match (factor, Trips::of(&arithmetic, module, op.bounds(module))?.count.range.max) {
                (0, _) => return Err(Declined::ZeroFactor),
                (1, _) | (_, ..=1) => {
                    return Err(Declined::NothingToDo("a group would have one trip"));
                }
                (_, most) => most.min(factor.into()) as u64,
            };
        let plan = Plan::new(module, op)?;
        let carried = plan.carried(module, op)?;
        legality.require(module, op, |dependence| plan.keeps(module, op, dependence, factor))?;
        check_growth(module, op, factor.into())?;
        Ok(Self { op, factor, plan, carried })
    }

    fn apply(self, rewriter: &mut Rewriter<'_>) -> Result<Jammed, Declined> {
        let Self { op, factor, plan, carried } = self;
        loosen(rewriter, carried.iter().filter_map(Carried::reduction))?;
        let arithmetic = Arithmetic::new(rewriter, op);
        let (groups, rest) = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?.groups(factor);
        let inits = Values::from_slice(op.inits(rewriter));
        let main = empty_loop_like(&mut rewriter.before(op), op, groups.outer, &inits)?;
        let group = groups.group(groups.outer.induction_var(main.induction_var(rewriter)));
        let (body, variable) = (main.body(rewriter), op.induction_var(rewriter));
        let mut copies = vec![Mapping::new(); factor as usize];
        if variable.is_used(rewriter) {
            for (trip, copy) in (0_i128..).zip(&mut copies) {
                copy.insert(variable, group.value_at(trip).emit(&mut rewriter.at_end(body)));
            }
        }
        plan.build_group(rewriter, op, main, &carried, &mut copies)?;

        let results = Values::from_slice(main.results(rewriter));
        let remainder = retarget(rewriter, op, rest, &results)?;
        Ok(Jammed { main: retarget(rewriter, main, groups.outer, &inits)?, remainder })
    }
}

/// How the copies get an iter_arg of the unrolled loop.
enum Carried {
    /// Each takes it from the previous one, before the run at this place.
    HandedOver(usize),
    /// Each computes a part.
    Split(Reduction),
}

impl Carried {
    fn reduction(&self) -> Option<&Reduction> {
        if let Self::Split(reduction) = self { Some(reduction) } else { None }
    }
}

#[derive(Default)]
struct Plan {
    /// For each op directly in a jammed loop or the outer one, its place in its block: run `k` is
    /// place `2 * k`, and the jammed loop after it is place `2 * k + 1`.
    places: FxHashMap<Op, usize>,
    /// The values that differ between the trips of a group.
    varying: FxHashSet<Value>,
    /// The ops that compute the same in every copy.
    uniform: FxHashSet<Op>,
}

impl Plan {
    fn new(module: &Module, op: ForOp) -> Result<Self, Declined> {
        let (mut plan, body) = (Self::default(), op.body(module));
        plan.varying.extend(body.arguments(module));
        plan.divide(module, body, 1);
        match plan.places[&body.terminator(module)] {
            0 if body.ops(module).any(|op| op.is::<ForOp>(module)) => {
                Err(Declined::DependentBounds)
            }
            0 => Err(Declined::NothingToDo("the loop holds no loop to jam")),
            _ => Ok(plan),
        }
    }

    fn divide(&mut self, module: &Module, block: Block, depth: usize) {
        let mut place = 0;
        for op in block.ops(module) {
            let is_uniform = |values: &[Value]| !values.iter().any(|of| self.varying.contains(of));
            let inner = op.downcast::<ForOp>(module).filter(|_| depth < MAX_BAND);
            if let Some(inner) = inner.filter(|inner| is_uniform(&inner.bounds(module).values())) {
                self.places.insert(op, place + 1);
                place += 2;
                self.varying.extend(inner.iter_args(module).iter().chain(op.results(module)));
                self.divide(module, inner.body(module), depth + 1);
                continue;
            }
            let is_plain = op.regions(module).is_empty() && op.own_effects(module).is_empty();
            if is_plain && is_uniform(op.operands(module)) {
                self.uniform.insert(op);
            } else {
                self.varying.extend(op.results(module));
            }
            self.places.insert(op, place);
        }
    }

    fn carried(&self, module: &Module, op: ForOp) -> Result<Vec<Carried>, Declined> {
        let body = op.body(module);
        let place = |op| body.ancestor_of(module, op).map(|op| self.places[&op]);
        let pairs = op.iter_args(module).iter().zip(op.yielded(module)).enumerate();
        let carried = |(index, (argument, next)): (usize, (&Value, &Value))| {
            let ready = match next.defining_op(module) {
                Some(definer) => place(definer).unwrap_or(0).next_multiple_of(2),
                None if next.parent_block(module) == body && next.position(module) > 0 => {
                    self.places[&body.terminator(module)]
                }
                None => 0,
            };
            match argument.users(module).all(|user| place(user) >= Some(ready)) {
                true => Ok(Carried::HandedOver(ready)),
                false => reduction(module, op, index).map(Carried::Split),
            }
        };
        pairs.map(carried).collect()
    }

    /// Whether the sink still follows the source when it is in a later copy of one group.
    fn keeps(&self, module: &Module, op: ForOp, dependence: &Dependence, factor: u64) -> bool {
        let Dependence { sources, sinks, distances, .. } = dependence;
        if dependence.carrier() != Some(0) || distances[0].min as u64 >= factor {
            return true;
        }
        let (mut block, mut inner) = (op.body(module), distances[1..].iter());
        loop {
            let ends = [sources[sources.len() - 1], sinks[0]];
            let [Some(source), Some(sink)] = ends.map(|op| block.ancestor_of(module, op)) else {
                return false;
            };
            let [from, to] = [source, sink].map(|op| self.places[&op]);
            if from != to || from % 2 == 0 {
                return from <= to;
            }
            match inner.next().map_or(-1, |distance| distance.min) {
                0 => block = source.body(module, 0),
                least => return least > 0,
            }
        }
    }

    /// Fills the body of `main` with the copies of that of `op`.
    fn build_group(
        &self,
        rewriter: &mut Rewriter<'_>,
        op: ForOp,
        main: ForOp,
        carried: &[Carried],
        copies: &mut [Mapping],
    ) -> Result<(), Declined> {
        let [arguments, yielded, incoming] =
            [op.iter_args(rewriter), op.yielded(rewriter), main.iter_args(rewriter)]
                .map(Values::from_slice);
        copies[0].insert_all(&arguments, &incoming);
        let mut handovers = FxHashMap::<usize, Vec<[Value; 2]>>::default();
        for (index, carried) in carried.iter().enumerate() {
            match carried {
                Carried::HandedOver(run) => {
                    handovers.entry(*run).or_default().push([arguments[index], yielded[index]])
                }
                Carried::Split(Reduction { kind, .. }) => {
                    let start = neutral(&mut rewriter.before(main), *kind, incoming[index])?;
                    copies[1..].iter_mut().for_each(|copy| copy.insert(arguments[index], start));
                }
            }
        }
        let (from, to) = (op.body(rewriter), main.body(rewriter));
        let b = &mut rewriter.at_end(to);
        self.build_block(b, from, copies, &handovers)?;
        let outgoing = |(carried, &value): (&Carried, &Value)| {
            let mut parts = copies.iter().map(|copy| copy.lookup(value));
            match carried {
                Carried::HandedOver(_) => parts.next_back(),
                Carried::Split(of) => parts.reduce(|all, part| combine(b, of.kind, [all, part])),
            }
        };
        let outgoing: Values = carried.iter().zip(&yielded).filter_map(outgoing).collect();
        scf::yield_values(b, &outgoing);
        Ok(())
    }

    /// Builds the copies of all but the terminator of `block`. Before each run, a copy takes the
    /// iter_args in `handovers` from what the previous copy yields.
    fn build_block(
        &self,
        b: &mut Builder<'_>,
        block: Block,
        copies: &mut [Mapping],
        handovers: &FxHashMap<usize, Vec<[Value; 2]>>,
    ) -> Result<(), EditError> {
        let ops: Vec<Op> = block.ops_without_terminator(b).collect();
        let mut rest = &ops[..];
        for place in (0..).step_by(2) {
            let run;
            (run, rest) = rest.split_at(rest.partition_point(|op| self.places[op] == place));
            for at in 0..copies.len() {
                let (earlier, [copy, ..]) = copies.split_at_mut(at) else { break };
                let Some(previous) = earlier.last() else {
                    run.iter().for_each(|&op| _ = b.clone_op(op, copy));
                    continue;
                };
                for &[argument, yielded] in handovers.get(&place).into_iter().flatten() {
                    copy.insert(argument, previous.lookup(yielded));
                }
                for &op in run {
                    if self.uniform.contains(&op) {
                        copy.insert_all(op.results(b), &previous.lookup_all(op.results(b)));
                    } else {
                        b.clone_op(op, copy);
                    }
                }
            }
            let Some(inner) = rest.split_off_first().and_then(|op| op.downcast(b)) else { break };
            self.build_loop(b, inner, copies)?;
        }
        Ok(())
    }

    fn build_loop(
        &self,
        b: &mut Builder<'_>,
        op: ForOp,
        copies: &mut [Mapping],
    ) -> Result<(), EditError> {
        let of_all = |copies: &[Mapping], values: &[Value]| -> Values {
            copies.iter().flat_map(|copy| copy.lookup_all(values)).collect()
        };
        let bounds = op.bounds(b);
        let [lower, upper, step] = bounds.values().map(|value| copies[0].lookup(value));
        let (inits, location) = (of_all(copies, op.inits(b)), op.location(b));
        let point = b.insertion_point();
        let b = &mut b.at(point, location);
        let jammed = ForOp::create(b, scf::Bounds { lower, upper, step, ..bounds }, &inits);
        keep_details(b, *op, *jammed)?;
        let count = op.inits(b).len();
        for (at, copy) in copies.iter_mut().enumerate() {
            copy.insert(op.induction_var(b), jammed.induction_var(b));
            copy.insert_all(op.iter_args(b), &jammed.iter_args(b)[at * count..]);
            copy.insert_all(op.results(b), &jammed.results(b)[at * count..]);
        }
        let (from, to) = (op.body(b), jammed.body(b));
        let b = &mut b.at_end(to);
        self.build_block(b, from, copies, &FxHashMap::default())?;
        let yielded = of_all(copies, op.yielded(b));
        scf::yield_values(b, &yielded);
        Ok(())
    }
}
