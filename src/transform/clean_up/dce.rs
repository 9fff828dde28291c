//! Dead code elimination.
//!
//! Everything starts dead. An op that can be observed is live, and so is all that a live op needs.
//! An operand that only flows into a result or block argument is needed only if that value is, so
//! a cycle through iter_args or branches that nothing else reads stays dead.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::edges::{edges, set_edges};
use crate::analysis::Effects;
use crate::ir::{Block, Handle, Module, Op, OpView, Region, Traits, Value, ValueOwner, Values};
use crate::rewrite::{EditError, Rewriter};
use crate::scf::{ConditionOp, ExecuteRegionOp, ForOp, IfOp, IndexSwitchOp, WhileOp, YieldOp};
use crate::transform::Pass;

/// Erases from `scope` the ops, blocks, results, iter_args and block arguments that nothing
/// observable depends on, and calls of functions without effects. Returns how many.
///
/// ```
/// # use loopwright::{Rewriter, parse, transform::*};
/// let mut module = parse("
///   func.func @f(%lb: index, %ub: index, %s: index, %x: i32) -> i32 {
///     %r:2 = scf.for %i = %lb to %ub step %s iter_args(%a = %x, %b = %x) -> (i32, i32) {
///       %twice = arith.addi %a, %a : i32
///       %product = arith.muli %b, %a : i32
///       scf.yield %twice, %product : i32, i32
///     }
///     return %r#0 : i32
///   }")?;
/// # let scope = module.root();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// dce(rewriter, scope)?;
/// let expected = parse("
///   func.func @f(%lb: index, %ub: index, %s: index, %x: i32) -> i32 {
///     %r = scf.for %i = %lb to %ub step %s iter_args(%a = %x) -> (i32) {
///       %twice = arith.addi %a, %a : i32
///       scf.yield %twice : i32
///     }
///     return %r : i32
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn dce(rewriter: &mut Rewriter<'_>, scope: impl Into<Op>) -> Result<usize, EditError> {
    let scope = Some(scope.into()).filter(|&scope| rewriter.contains(scope));
    Liveness::with_calls().sweep(rewriter, scope.ok_or(EditError::Stale)?)
}

pub(super) fn pass() -> Pass {
    Pass::new("dce", "Erases the ops, results and iter_args that nothing needs", |run| {
        let mut liveness = Liveness::with_calls();
        for scope in run.scopes() {
            let erased = liveness.sweep(run, scope)?;
            run.count_applied(erased);
        }
        Ok(())
    })
}

/// An op through which values only flow.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Carrier {
    For,
    While,
    /// Runs one of its regions, and returns what that yields.
    Branch,
}

impl Carrier {
    #[inline]
    fn of(module: &Module, op: Op) -> Option<Self> {
        if op.regions(module).is_empty() {
            return None;
        }
        match op.name(module) {
            ForOp::NAME => Some(Self::For),
            WhileOp::NAME => Some(Self::While),
            IfOp::NAME | IndexSwitchOp::NAME | ExecuteRegionOp::NAME => Some(Self::Branch),
            _ => None,
        }
    }

    /// The operands that the op needs whatever becomes of its results.
    fn controls(self, module: &Module, op: Op) -> &[Value] {
        match self {
            Self::For => &op.operands(module)[..3],
            Self::While => &[],
            Self::Branch => op.operands(module),
        }
    }
}

/// The yields directly in `op`.
pub(super) fn yields(module: &Module, op: Op) -> impl Iterator<Item = Op> {
    let terminators = op.blocks(module).filter_map(|block| block.last_op(module));
    terminators.filter(|terminator| terminator.is::<YieldOp>(module))
}

/// The tables of the analysis, which serve many scopes in turn.
#[derive(Default)]
pub(super) struct Liveness {
    /// Where present, a call has the effects of its callee rather than every effect.
    calls: Option<Effects>,
    /// Whether blocks and their arguments stay.
    pub(super) keeps_blocks: bool,
    /// The mark of what is live. One less marks an op that is in scope, and not yet known live.
    live: u32,
    op_marks: Vec<u32>,
    value_marks: Vec<u32>,
    /// The ops of the scope, in pre-order.
    ops: Vec<Op>,
    pending_ops: Vec<Op>,
    pending_values: Vec<Value>,
    /// What the branches pass to each block argument.
    incoming: FxHashMap<Value, SmallVec<[Value; 2]>>,
}

impl Liveness {
    fn with_calls() -> Self {
        Self { calls: Some(Effects::new()), ..Self::default() }
    }

    pub(super) fn sweep(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        scope: Op,
    ) -> Result<usize, EditError> {
        if !rewriter.contains(scope) {
            return Ok(0);
        }
        let mut erased = 0;
        while let Some(unreachable) = self.collect(rewriter, scope) {
            erased += unreachable.len();
            erase_blocks(rewriter, &unreachable)?;
        }
        self.seed(rewriter, scope);
        self.propagate(rewriter);
        Ok(erased + self.prune(rewriter)?)
    }

    /// Lists the ops of `scope`, unless it finds blocks that no path reaches.
    fn collect(&mut self, module: &Module, scope: Op) -> Option<Vec<Block>> {
        self.live += 2;
        self.op_marks.resize(Op::slot_count(module), 0);
        self.value_marks.resize(Value::slot_count(module), 0);
        self.ops.clear();
        let mut unreachable = Vec::new();
        for op in scope.walk(module) {
            self.op_marks[op.slot()] = self.live - 1;
            self.ops.push(op);
            for &region in op.regions(module) {
                if has_branches(module, region) && !self.keeps_blocks {
                    let reached: FxHashSet<_> =
                        region.reverse_post_order(module).into_iter().collect();
                    unreachable.extend(region.blocks(module).filter(|to| !reached.contains(to)));
                }
            }
        }
        (!unreachable.is_empty()).then_some(unreachable)
    }

    fn seed(&mut self, module: &Module, scope: Op) {
        self.incoming = FxHashMap::default();
        for at in 0..self.ops.len() {
            let op = self.ops[at];
            if self.is_observable(module, op) || op.is_named(module) {
                self.mark_op(op);
            }
            if op.successors(module).is_empty() {
                continue;
            }
            // The blocks that the scope itself branches to lie outside it.
            if self.keeps_blocks || op == scope || edges(module, op).is_none() {
                let arguments = op.successors(module).iter().flat_map(|to| to.arguments(module));
                arguments.for_each(|&argument| self.mark_value(module, argument));
            }
            for (to, values) in edges(module, op).map(|(_, edges)| edges).unwrap_or_default() {
                for (&argument, value) in to.arguments(module).iter().zip(values) {
                    self.incoming.entry(argument).or_default().push(value);
                }
            }
        }
        let used = scope.results(module).iter().filter(|result| result.is_used(module));
        used.for_each(|&result| self.mark_value(module, result));
        if scope.ends_block(module) || scope == module.root() {
            self.mark_op(scope);
        }
    }

    #[inline]
    fn is_observable(&mut self, module: &Module, op: Op) -> bool {
        op.is_itself_observable(module)
            && self.calls.as_mut().is_none_or(|effects| {
                effects.callee(module, op).is_none() || effects.of_op(module, op).is_observable()
            })
    }

    #[inline]
    fn mark_op(&mut self, op: Op) {
        if self.op_marks[op.slot()] == self.live - 1 {
            self.op_marks[op.slot()] = self.live;
            self.pending_ops.push(op);
        }
    }

    #[inline]
    fn mark_value(&mut self, module: &Module, value: Value) {
        match value.defining_op(module) {
            Some(op) if op.regions(module).is_empty() => self.mark_op(op),
            _ if self.is_dead(value) => {
                self.value_marks[value.slot()] = self.live;
                self.pending_values.push(value);
            }
            _ => {}
        }
    }

    /// Whether a block argument, or the result of an op with regions, is dead.
    #[inline]
    fn is_dead(&self, value: Value) -> bool {
        self.value_marks[value.slot()] != self.live
    }

    fn propagate(&mut self, module: &Module) {
        loop {
            while let Some(op) = self.pending_ops.pop() {
                self.need_op(module, op);
            }
            let Some(value) = self.pending_values.pop() else { return };
            self.need_value(module, value);
        }
    }

    #[inline]
    fn need_op(&mut self, module: &Module, op: Op) {
        if let Some(parent) = op.parent_op(module) {
            self.mark_op(parent);
        }
        let operands = match Carrier::of(module, op) {
            Some(carrier) => carrier.controls(module, op),
            None if op.results(module).is_empty() => match op.name(module) {
                YieldOp::NAME => &[],
                ConditionOp::NAME => &op.operands(module)[..1],
                _ => edges(module, op).map_or(op.operands(module), |(choosers, _)| choosers),
            },
            None => op.operands(module),
        };
        operands.iter().for_each(|&operand| self.mark_value(module, operand));
        for block in op.blocks(module) {
            let backwards = std::iter::successors(block.last_op(module), |op| op.previous(module));
            let is_part = op.has_traits(module, Traits::TERMINATOR);
            let candidates = backwards.take(if is_part { usize::MAX } else { 1 });
            candidates.filter(|op| op.ends_block(module)).for_each(|op| self.mark_op(op));
        }
    }

    /// Marks what flows into `value`.
    fn need_value(&mut self, module: &Module, value: Value) {
        let (op, block) = match value.owner(module) {
            ValueOwner::Op(op) => (op, None),
            ValueOwner::Block(block) => (block.parent_op(module), Some(block)),
        };
        if self.op_marks[op.slot()] < self.live - 1 {
            return;
        }
        self.mark_op(op);
        let at = value.position(module);
        let mut need = |value: Value| self.mark_value(module, value);
        match (Carrier::of(module, op), block) {
            (Some(Carrier::For), Some(_)) if at == 0 => {}
            (Some(Carrier::For), _) => {
                let (op, at) = (ForOp::wrap(op), at - usize::from(block.is_some()));
                let slot = [
                    op.inits(module),
                    op.iter_args(module),
                    op.yielded(module),
                    op.results(module),
                ];
                slot.iter().for_each(|values| need(values[at]));
            }
            (Some(Carrier::While), _) => {
                let op = WhileOp::wrap(op);
                if block == Some(op.before_block(module)) {
                    need(op.operand(module, at));
                    need(op.yield_op(module).operand(module, at));
                } else {
                    need(op.condition_op(module).forwarded(module)[at]);
                    need(op.after_block(module).argument(module, at));
                    need(op.result(module, at));
                }
            }
            (Some(Carrier::Branch), None) => {
                yields(module, op).for_each(|exit| need(exit.operand(module, at)));
            }
            _ => {
                for source in self.incoming.remove(&value).unwrap_or_default() {
                    self.mark_value(module, source);
                }
            }
        }
    }

    /// Erases what is dead: first the operands that flow into it, then the ops, then the values.
    fn prune(&mut self, rewriter: &mut Rewriter<'_>) -> Result<usize, EditError> {
        let (mut dead, mut holders) = (Vec::new(), Vec::new());
        for &op in &self.ops {
            if self.op_marks[op.slot()] != self.live {
                dead.push(op);
            } else if !op.regions(rewriter).is_empty() {
                if self.has_dead_values(rewriter, op) {
                    self.cut_flows(rewriter, op)?;
                    holders.push(op);
                }
            } else if let Some((_, mut edges)) = edges(rewriter, op)
                && edges.iter().any(|(to, _)| self.any_dead(to.arguments(rewriter)))
            {
                for (to, values) in &mut edges {
                    *values = self.feeding(&[], values, to.arguments(rewriter));
                }
                set_edges(rewriter, op, &edges)?;
            }
        }
        erase_ops(rewriter, &dead)?;
        let mut erased = dead.len();
        // Only the marks of an op's own values are read, and each op is replaced at most once.
        for op in holders {
            erased += self.erase_values(rewriter, op)?;
        }
        Ok(erased)
    }

    fn any_dead(&self, values: &[Value]) -> bool {
        values.iter().any(|&value| self.is_dead(value))
    }

    /// The blocks of `op` that may lose arguments, each with the number that stay in any case.
    fn open_blocks(&self, module: &Module, op: Op) -> impl Iterator<Item = (Block, usize)> {
        let carrier = Carrier::of(module, op);
        let has_edges = !self.keeps_blocks;
        let is_open = move |block: &Block| match block.is_entry(module) {
            true => carrier.is_some(),
            false => has_edges,
        };
        let fixed = usize::from(carrier == Some(Carrier::For));
        op.blocks(module).filter(is_open).map(move |block| (block, fixed))
    }

    fn has_dead_values(&self, module: &Module, op: Op) -> bool {
        let mut blocks = self.open_blocks(module, op);
        blocks.any(|(block, fixed)| self.any_dead(&block.arguments(module)[fixed..]))
            || Carrier::of(module, op).is_some() && self.any_dead(op.results(module))
    }

    /// `fixed`, and then those of `sources` that flow into live `targets`.
    fn feeding(&self, fixed: &[Value], sources: &[Value], targets: &[Value]) -> Values {
        let live = sources.iter().zip(targets).filter(|(_, target)| !self.is_dead(**target));
        fixed.iter().chain(live.map(|(source, _)| source)).copied().collect()
    }

    fn cut_flows(&self, rewriter: &mut Rewriter<'_>, op: Op) -> Result<(), EditError> {
        let Some(carrier) = Carrier::of(rewriter, op) else { return Ok(()) };
        let results = Values::from_slice(op.results(rewriter));
        let mut users: SmallVec<[Op; 2]> = yields(rewriter, op).collect();
        users.extend((carrier != Carrier::Branch).then_some(op));
        // The last operands of `user` flow into `targets`.
        let cut = |rewriter: &mut Rewriter<'_>, user: Op, targets: &[Value]| {
            let operands = user.operands(rewriter);
            let (fixed, sources) = operands.split_at(operands.len() - targets.len());
            let operands = self.feeding(fixed, sources, targets);
            rewriter.set_operands(user, &operands)
        };
        let targets = match op.downcast::<WhileOp>(rewriter) {
            Some(op) => {
                cut(rewriter, *op.condition_op(rewriter), &results)?;
                Values::from_slice(op.before_block(rewriter).arguments(rewriter))
            }
            None => results,
        };
        users.into_iter().try_for_each(|user| cut(rewriter, user, &targets))
    }

    fn erase_values(&self, rewriter: &mut Rewriter<'_>, op: Op) -> Result<usize, EditError> {
        let mut erased = 0;
        let mut doomed = |values: &[Value], fixed: usize| {
            let doomed =
                values.iter().enumerate().map(|(at, &value)| at >= fixed && self.is_dead(value));
            let doomed: SmallVec<[bool; 16]> = doomed.collect();
            erased += doomed.iter().filter(|&&is_dead| is_dead).count();
            doomed.contains(&true).then_some(doomed)
        };
        for (block, fixed) in self.open_blocks(rewriter, op).collect::<Vec<_>>() {
            if let Some(doomed) = doomed(block.arguments(rewriter), fixed) {
                rewriter.erase_arguments(block, |at| doomed[at])?;
            }
        }
        if Carrier::of(rewriter, op).is_some()
            && let Some(doomed) = doomed(op.results(rewriter), 0)
        {
            rewriter.erase_results(op, |at| doomed[at])?;
        }
        Ok(erased)
    }
}

fn has_branches(module: &Module, region: Region) -> bool {
    region.entry(module).is_some_and(|entry| entry.next(module).is_some())
}

fn drop_references(rewriter: &mut Rewriter<'_>, ops: Vec<Op>) -> Result<(), EditError> {
    ops.into_iter().try_for_each(|op| {
        rewriter.set_operands(op, &[])?;
        rewriter.set_successors(op, &[])
    })
}

/// Erases ops, listed in pre-order with all that they hold, that may use each other in cycles.
fn erase_ops(rewriter: &mut Rewriter<'_>, ops: &[Op]) -> Result<(), EditError> {
    let users_first = ops.iter().rev().copied();
    let mut tangled: Vec<Op> = users_first.filter(|&op| rewriter.erase(op).is_err()).collect();
    tangled.retain(|&op| rewriter.contains(op));
    drop_references(rewriter, tangled.clone())?;
    tangled.into_iter().try_for_each(|op| rewriter.erase(op))
}

/// Erases blocks that may refer to each other.
fn erase_blocks(rewriter: &mut Rewriter<'_>, blocks: &[Block]) -> Result<(), EditError> {
    let ops = blocks.iter().flat_map(|block| block.walk(rewriter)).collect();
    drop_references(rewriter, ops)?;
    blocks.iter().rev().try_for_each(|&block| rewriter.erase_block(block))
}
