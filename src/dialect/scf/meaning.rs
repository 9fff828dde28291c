//! What the `scf` ops do when they run.

use smallvec::SmallVec;

use super::{ExecuteRegionOp, ForOp, ForallOp, IfOp, IndexSwitchOp, ParallelOp, WhileOp};
use crate::dialect::{Mixed, arith};
use crate::interp::{Dimension, Fault, Function, Looseness, Meaning, Schedule, Test, Translator};
use crate::ir::{Block, Module, Op, OpDefinition, OpView, Value};

/// `definition` with its meaning. A terminator has none: the op around it translates it.
pub(super) fn attach(definition: OpDefinition) -> OpDefinition {
    let meaning = match definition.name() {
        ForOp::NAME => Meaning::translate(for_loop),
        IfOp::NAME => Meaning::translate(if_else),
        IndexSwitchOp::NAME => Meaning::translate(index_switch),
        WhileOp::NAME => Meaning::translate(while_loop),
        ParallelOp::NAME => Meaning::translate(parallel),
        ForallOp::NAME => Meaning::translate(forall),
        ExecuteRegionOp::NAME => Meaning::run_once(),
        _ => return definition,
    };
    definition.with(meaning)
}

/// Assigns the last operands of `op` to `targets`.
fn pass(t: &mut Translator<'_>, op: Op, targets: &[Value]) {
    let sources = t.operands(op);
    t.assign(targets, &sources[sources.len() - targets.len()..]);
}

/// Queues `block`, whose terminator passes its operands to `targets`.
fn yield_to<'m>(t: &mut Translator<'m>, block: Block, targets: &'m [Value]) {
    t.inline(block);
    t.then(move |t| pass(t, block.terminator(t.module()), targets));
}

fn dimension(t: &mut Translator<'_>, induction: Value, bounds: [Mixed; 3]) -> Dimension {
    let [lower, upper, step] = bounds.map(|bound| match bound {
        Mixed::Static(number) => t.constant(number as u64),
        Mixed::Dynamic(value) => t.register(value),
    });
    Dimension { induction, lower, upper, step }
}

fn for_loop(t: &mut Translator<'_>, op: Op) -> Result<(), Fault> {
    let (module, view) = (t.module(), ForOp::wrap(op));
    let (body, carried) = (view.body(module), view.iter_args(module));
    let bounds = view.bounds(module).values().map(Mixed::Dynamic);
    let dimension = dimension(t, view.induction_var(module), bounds);
    let schedule = if view.is_unsigned(module) { Schedule::Unsigned } else { Schedule::Signed };
    pass(t, op, carried);
    t.repeat(&[dimension], schedule, body, move |t| pass(t, body.terminator(module), carried))?;
    t.then(move |t| t.rename(op.results(module), carried));
    Ok(())
}

fn if_else(t: &mut Translator<'_>, op: Op) -> Result<(), Fault> {
    let (module, view) = (t.module(), IfOp::wrap(op));
    let (otherwise, end) = (t.label(), t.label());
    t.note_choice();
    t.jump_unless(view.condition(module), otherwise);
    yield_to(t, view.then_block(module), op.results(module));
    t.then(move |t| {
        let Some(block) = view.else_block(module) else { return t.bind(otherwise) };
        t.jump(end);
        t.bind(otherwise);
        yield_to(t, block, op.results(module));
        t.then(move |t| t.bind(end));
    });
    Ok(())
}

fn index_switch(t: &mut Translator<'_>, op: Op) -> Result<(), Fault> {
    let (module, view) = (t.module(), IndexSwitchOp::wrap(op));
    let cases: Vec<_> = view.cases(module).iter().map(|&case| (case, t.label())).collect();
    let end = t.label();
    t.note_choice();
    t.switch(view.selector(module), cases.iter().copied());
    yield_to(t, view.default_block(module), op.results(module));
    for (index, (_, label)) in cases.into_iter().enumerate() {
        t.then(move |t| {
            t.jump(end);
            t.bind(label);
        });
        yield_to(t, view.case_block(module, index), op.results(module));
    }
    t.then(move |t| t.bind(end));
    Ok(())
}

fn while_loop(t: &mut Translator<'_>, op: Op) -> Result<(), Fault> {
    let (module, view) = (t.module(), WhileOp::wrap(op));
    let (before, after) = (view.before_block(module), view.after_block(module));
    let (condition, exit) = (view.condition_op(module), t.label());
    pass(t, op, before.arguments(module));
    t.cycle(|t, head| {
        t.inline(before);
        t.then(move |t| {
            t.jump_unless(condition.condition(module), exit);
            pass(t, *condition, after.arguments(module));
        });
        yield_to(t, after, before.arguments(module));
        t.then(move |t| {
            t.jump(head);
            t.bind(exit);
            pass(t, *condition, op.results(module));
        });
    });
    Ok(())
}

fn parallel(t: &mut Translator<'_>, op: Op) -> Result<(), Fault> {
    let (module, view) = (t.module(), ParallelOp::wrap(op));
    let bounds = view.induction_vars(module).iter().zip(view.bounds(module));
    let dimensions: SmallVec<[_; 4]> = bounds
        .map(|(&var, bounds)| dimension(t, var, bounds.values().map(Mixed::Dynamic)))
        .collect();
    pass(t, op, op.results(module));
    t.repeat(&dimensions, Schedule::Parallel, view.body(module), move |t| {
        let reduce = view.reduce_op(module);
        for (index, partial) in t.operands(*reduce).into_iter().enumerate() {
            let (combiner, total) =
                (reduce.combiner(module, index), &op.results(module)[index..=index]);
            t.then(move |t| {
                let so_far = t.register(total[0]);
                t.loosen(order_dependence(module, combiner));
                t.assign(combiner.arguments(module), &[so_far, partial]);
            });
            yield_to(t, combiner, total);
        }
    })
}

/// How the outcome of a reduction by `combiner` depends on the order, as far as its form shows.
fn order_dependence(module: &Module, combiner: Block) -> Looseness {
    let arguments = combiner.arguments(module);
    let are_both =
        |values: &[Value]| values.len() == 2 && arguments.iter().all(|it| values.contains(it));
    let on_both = |value: Value| {
        let op = value.defining_op(module).filter(|op| are_both(op.operands(module)))?;
        let operation = arith::operation(module, op).filter(|_| value.position(module) == 0)?;
        operation.promises.is_empty().then_some(operation.function)
    };
    let result = combiner.terminator(module).operand(module, 0);
    let is_extreme = |select: arith::SelectOp| {
        let orders = |test: Test| test.includes(Test::LESS) != test.includes(Test::GREATER);
        are_both(&select.operands(module)[1..])
            && matches!(on_both(select.condition(module)), Some(Function::Compare(test)) if orders(test))
    };
    let has_effects = combiner
        .ops(module)
        .any(|op| !op.own_effects(module).is_empty() || !op.regions(module).is_empty());
    match on_both(result) {
        _ if has_effects => Looseness::ORDER,
        Some(function) => function.order_dependence(),
        None if result.defined_by(module).is_some_and(is_extreme) => Looseness::empty(),
        None => Looseness::ORDER,
    }
}

fn forall(t: &mut Translator<'_>, op: Op) -> Result<(), Fault> {
    let (module, view) = (t.module(), ForallOp::wrap(op));
    let bounds = view.induction_vars(module).iter().zip(view.bounds(module));
    let dimensions: SmallVec<[_; 4]> =
        bounds.map(|(&var, it)| dimension(t, var, [it.lower, it.upper, it.step])).collect();
    let shared = view.shared_outs(module);
    shared.iter().for_each(|&tensor| t.pin(tensor));
    pass(t, op, shared);
    t.repeat(&dimensions, Schedule::Parallel, view.body(module), move |t| {
        view.in_parallel_op(module).writes(module).for_each(|write| t.inline_op(write));
    })?;
    t.then(move |t| t.rename(op.results(module), shared));
    Ok(())
}
