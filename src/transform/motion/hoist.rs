//! Loop-invariant code motion.
//!
//! Pure ops leave first. An op that reads memory or may trap leaves only if nothing in the loop
//! writes what it reads and nothing before it may stop the program, and then runs just when the
//! first trip would have run it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::guard::{Guard, guarded, has_filler, may_stop};
use crate::analysis::{Dependence, EffectKinds, Effects, is_loop};
use crate::ir::{Block, InsertPoint, Module, Op, Types, Value, Values, WalkOrder};
use crate::rewrite::{EditError, Rewriter};
use crate::scf::WhileOp;
use crate::transform::legality::refuse;
use crate::transform::{Declined, Legality, Pass};

pub(super) fn pass() -> Pass {
    Pass::new("loop-invariant-code-motion", "Moves invariant ops, loads too, out of loops", |run| {
        let (effects, legality) = (&mut Effects::new(), &mut Legality::proven());
        for op in run.select(WalkOrder::Post, is_loop) {
            run.attempt(op, |rewriter, op| hoist(rewriter, op, effects, legality));
        }
        Ok(())
    })
}

/// Moves the ops that compute the same on every trip to before the loop `op`, which is an
/// `scf.for`, `while`, `parallel` or `forall`. Returns how many moved.
///
/// Loads, divisions and other ops that are unsafe to speculate move under a test that the loop
/// runs, unless it surely does.
///
/// ```
/// use loopwright::transform::{Legality, hoist_invariants};
/// use loopwright::{Rewriter, scf::ForOp};
///
/// let mut module = loopwright::parse(
///     "func.func @f(%lb: i32, %ub: i32, %x: i32) {
///        scf.for %i = %lb to %ub step %x : i32 {
///          %square = arith.muli %x, %x : i32
///          %ratio = arith.divsi %square, %ub : i32
///          vector.print %ratio : i32
///        }
///        return
///      }",
/// )?;
/// let op = module.find::<ForOp>().next().unwrap();
/// hoist_invariants(&mut Rewriter::new(&mut module), op, &mut Legality::proven())?;
/// assert!(module.to_string().contains(
/// "    %0 = arith.muli %arg2, %arg2 : i32
///     %1 = arith.cmpi slt, %arg0, %arg1 : i32
///     %c0_i32 = arith.constant 0 : i32
///     %2 = scf.if %1 -> (i32) {
///       %3 = arith.divsi %0, %arg1 : i32
///       scf.yield %3 : i32
///     } else {
///       scf.yield %c0_i32 : i32
///     }
///     scf.for %arg3 = %arg0 to %arg1 step %arg2  : i32 {
///       vector.print %2 : i32
///     }"
/// ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn hoist_invariants(
    rewriter: &mut Rewriter<'_>,
    op: impl Into<Op>,
    legality: &mut Legality,
) -> Result<usize, Declined> {
    let op = op.into();
    if !is_loop(rewriter, op) {
        return Err(Declined::Argument("the op is no loop"));
    }
    rewriter.transaction(|rewriter| hoist(rewriter, op, &mut Effects::new(), legality))
}

fn hoist(
    rewriter: &mut Rewriter<'_>,
    op: Op,
    effects: &mut Effects,
    legality: &mut Legality,
) -> Result<usize, Declined> {
    let mut mover = Mover { op, effects, legality, written: None, moved: 0, obstacle: None };
    for index in 0..op.regions(rewriter).len() {
        let body = op.body(rewriter, index);
        if !mover.hoist_pure(rewriter, body)? {
            continue;
        }
        // Only the first region of a `while` surely runs.
        let is_while = op.is::<WhileOp>(rewriter);
        let guard =
            if is_while { (index == 0).then(Guard::default) } else { Guard::of(rewriter, op) };
        if let Some(guard) = guard {
            mover.hoist_guarded(rewriter, body, &guard)?;
        }
    }
    match mover.moved {
        0 => Err(mover.obstacle.unwrap_or(Declined::NothingToDo("no op can leave the loop"))),
        moved => Ok(moved),
    }
}

struct Mover<'a> {
    op: Op,
    effects: &'a mut Effects,
    legality: &'a mut Legality,
    /// The ops that read what the loop may write, once that was asked.
    written: Option<Result<Readers, Declined>>,
    moved: usize,
    /// Why an invariant read stays.
    obstacle: Option<Declined>,
}

/// The dependences of a loop, and for each op in any of them the position of one.
type Readers = (FxHashMap<Op, usize>, Vec<Dependence>);

impl Mover<'_> {
    /// Moves the pure invariant ops of `body`. Returns whether other invariant ops may follow.
    fn hoist_pure(&mut self, rewriter: &mut Rewriter<'_>, body: Block) -> Result<bool, EditError> {
        let (mut next, mut has_others) = (body.first_op(rewriter), false);
        while let Some(op) = next {
            next = op.next(rewriter);
            // The effects of a nest are remembered, while its invariance takes a walk.
            let stays = !op.regions(rewriter).is_empty() && !self.only_reads(rewriter, op);
            if stays || next.is_none() || !is_invariant(rewriter, op, body, |_| false) {
                continue;
            }
            // What holds a loop is pure, but may take far longer than a loop that never runs.
            if self.effects.is_pure(rewriter, op)
                && !op.walk(rewriter).any(|op| is_loop(rewriter, op))
            {
                rewriter.move_before(op, self.op)?;
                self.moved += 1;
            } else {
                has_others |= self.only_reads(rewriter, op);
            }
        }
        Ok(has_others)
    }

    fn only_reads(&mut self, module: &Module, op: Op) -> bool {
        EffectKinds::READ.contains(self.effects.of_op(module, op))
    }

    /// Moves the remaining invariant ops of `body`, which runs where `guard` holds.
    fn hoist_guarded(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        body: Block,
        guard: &Guard,
    ) -> Result<(), EditError> {
        let (mut ops, mut leaving, mut is_reached) = (Vec::new(), FxHashSet::default(), true);
        let module: &Module = rewriter;
        for op in body.ops_without_terminator(module) {
            let can_leave = self.only_reads(module, op)
                && is_invariant(module, op, body, |definition| leaving.contains(&definition))
                && (is_reached || self.effects.is_pure(module, op))
                && (guard.is_sure() || op.result_types(module).all(|ty| has_filler(module, ty)))
                && self.reads_what_stays(module, op);
            if can_leave {
                leaving.insert(op);
                ops.push(op);
            }
            is_reached = is_reached && !may_stop(module, op, self.effects);
        }
        if ops.is_empty() {
            return Ok(());
        }
        self.moved += ops.len();
        if guard.is_sure() {
            return ops.into_iter().try_for_each(|op| rewriter.move_before(op, self.op));
        }

        let stays =
            |user: Op| body.ancestor_of(module, user).is_none_or(|op| !leaving.contains(&op));
        let results = ops.iter().flat_map(|op| op.results(module)).copied();
        let needed: Values = results.filter(|result| result.users(module).any(stays)).collect();
        let types: Types = module.types_of(&needed).collect();
        let b = &mut rewriter.before(self.op);
        let (condition, mut block) = (guard.emit(b, self.op), body);
        let outside = guarded(b, condition, &types, |then| {
            block = then.insertion_block();
            needed.clone()
        });
        let (terminator, branch) = (block.terminator(rewriter), block.parent_op(rewriter));
        ops.into_iter().try_for_each(|op| rewriter.move_op(op, InsertPoint::Before(terminator)))?;
        needed.into_iter().zip(outside).try_for_each(|(inside, outside)| {
            rewriter.replace_uses_with_if(inside, outside, |m, at| !branch.is_ancestor(m, at.op))
        })
    }

    /// Whether nothing in the loop may write what `op` reads.
    fn reads_what_stays(&mut self, module: &Module, op: Op) -> bool {
        if self.effects.of_op(module, op).is_empty()
            || !self.effects.of_op(module, self.op).changes_memory()
        {
            return true;
        }
        let written = self.written.get_or_insert_with(|| {
            let dependences = self.legality.dependences(module, self.op)?;
            let ops = dependences.iter().enumerate().flat_map(|(at, dependence)| {
                dependence.sources.iter().chain(&*dependence.sinks).map(move |&op| (op, at))
            });
            Ok((ops.collect(), dependences))
        });
        let obstacle = match written {
            Err(reason) => Some(reason.clone()),
            Ok((readers, dependences)) => {
                let found = op.walk(module).find_map(|op| readers.get(&op));
                refuse(module, found.map(|&at| &dependences[at])).err()
            }
        };
        let is_free = obstacle.is_none();
        self.obstacle = self.obstacle.take().or(obstacle);
        is_free
    }
}

/// Whether `op`, with all that it holds, uses nothing that `body` defines, but for the results of
/// the ops that are `leaving`.
#[inline]
fn is_invariant(module: &Module, op: Op, body: Block, leaving: impl Fn(Op) -> bool) -> bool {
    let is_fixed = |value: &Value| {
        value.parent_block(module) != body || value.defining_op(module).is_some_and(&leaving)
    };
    op.operands(module).iter().all(is_fixed)
        && (op.regions(module).is_empty()
            || op.walk(module).all(|op| op.operands(module).iter().all(is_fixed)))
}
