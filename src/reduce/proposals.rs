//! The edits that are worth a try on a program, the coarsest first.

use std::cmp::Reverse;

use super::behaviour::observe;
use super::edit::{Edit, has_numbers};
use super::size::{LARGE, attributes};
use crate::dialect::func::{FuncOp, ReturnOp};
use crate::dialect::scf::ForOp;
use crate::ir::{AttributeKind, Block, Module, Op, Traits, Value};

/// How many earlier values are tried in the place of a value.
const NEIGHBOURS: usize = 3;
/// How many operands of an op, around a result's own position, are tried in its place.
const MAX_OPERANDS: usize = 16;
/// From how many loops one step drops a carried value.
const MAX_NEST: usize = 8;

pub(super) fn all(module: &Module) -> Vec<Edit> {
    let ops: Vec<Op> = module.ops().collect();
    let regions = ops.iter().flat_map(|op| op.regions(module));
    let blocks: Vec<Block> = regions.flat_map(|region| region.blocks(module)).collect();
    let mut runs = erasable_runs(module, &blocks).into_iter().peekable();
    let mut edits = Vec::new();
    while let Some((_, run)) = runs.next_if(|&(size, _)| ops.len() >= LARGE && size >= LARGE / 8) {
        edits.push(Edit::Erase(run));
    }
    // A caller comes after its callee as a rule, and its results decide what else is needed.
    let functions: Vec<FuncOp> = module.find().collect();
    functions.into_iter().rev().for_each(|function| results(module, function, &mut edits));
    edits.extend(runs.map(|(_, run)| Edit::Erase(run)));
    ops.iter().for_each(|&op| structure(module, op, &mut edits));
    replacements(module, &blocks, &mut edits);
    ops.iter().for_each(|&op| details(module, op, &mut edits));
    edits
}

fn results(module: &Module, function: FuncOp, edits: &mut Vec<Edit>) {
    let last = function.entry(module).and_then(|entry| entry.last_op(module));
    let returned = last
        .filter(|last| last.is::<ReturnOp>(module))
        .map_or(&[][..], |last| last.operands(module));
    let sources = returned
        .iter()
        .filter_map(|value| value.defining_op(module))
        .flat_map(|op| op.operands(module));
    // A scalar stays a scalar, so that any runner can still print it.
    let sources = sources.filter(|source| source.ty(module).bit_width(module).is_some());
    edits.extend(returned.iter().chain(sources).map(|&value| Edit::Return(function, value)));
    edits.extend((0..returned.len()).rev().map(|at| Edit::DropResult(*function, at)));
}

/// Halves of each block, then quarters, and so on down to single ops, with the number of ops in each.
fn erasable_runs(module: &Module, blocks: &[Block]) -> Vec<(usize, Vec<Op>)> {
    let mut runs = Vec::new();
    for block in blocks {
        let is_erasable = |op: &Op| !op.has_traits(module, Traits::TERMINATOR);
        let ops: Vec<Op> = block.ops(module).filter(is_erasable).collect();
        let lengths = std::iter::successors(Some(ops.len()), |&length| {
            (length > 1).then(|| length.div_ceil(2))
        });
        for length in lengths.filter(|&length| length > 0) {
            let size = |run: &[Op]| run.iter().map(|op| op.walk(module).count()).sum();
            runs.extend(ops.rchunks(length).map(|run| (size(run), run.to_vec())));
        }
    }
    runs.sort_by_key(|&(size, _)| Reverse(size));
    runs
}

fn structure(module: &Module, op: Op, edits: &mut Vec<Edit>) {
    edits.extend((0..op.successors(module).len()).map(|edge| Edit::Follow(op, edge)));
    edits.extend(op.downcast(module).map(Edit::InlineCall));
    let Some(entry) = op.regions(module).first().and_then(|region| region.entry(module)) else {
        return;
    };
    if op != module.root() && !op.is::<FuncOp>(module) {
        edits.extend((0..op.regions(module).len()).map(|region| Edit::Inline(op, region)));
        for (at, &result) in op.results(module).iter().enumerate().rev() {
            let carriers: Vec<Edit> = carriers(module, result).take(MAX_NEST).collect();
            edits.extend((carriers.len() > 1).then_some(Edit::Sequence(carriers)));
            edits.push(Edit::DropResult(op, at));
        }
    }
    edits.extend((0..entry.arguments(module).len()).rev().map(|at| Edit::DropArgument(op, at)));
}

/// Edits that drop `result` from its loop, and from the loops inside that hand it outwards.
fn carriers(module: &Module, result: Value) -> impl Iterator<Item = Edit> {
    let carrier = |value: Value| Some((value.defined_by::<ForOp>(module)?, value.position(module)));
    let inner = move |&(op, at): &(ForOp, usize)| {
        carrier(op.body(module).terminator(module).operand(module, at))
    };
    std::iter::successors(carrier(result), inner).map(|(op, at)| Edit::DropResult(*op, at))
}

/// The values that are defined shortly before `value`, in its block or around it, nearest first.
fn earlier(module: &Module, value: Value) -> impl Iterator<Item = Value> {
    let start =
        value.defining_op(module).unwrap_or_else(|| value.parent_block(module).parent_op(module));
    let around = start
        .ancestors(module)
        .take_while(|op| !op.has_traits(module, Traits::ISOLATED_FROM_ABOVE));
    let values = around.flat_map(|op| {
        let before = std::iter::successors(op.previous(module), |op| op.previous(module));
        let arguments =
            op.parent_block(module).into_iter().flat_map(|block| block.arguments(module));
        before.flat_map(|op| op.results(module)).chain(arguments)
    });
    let siblings =
        value.defining_op(module).map_or(value.parent_block(module).arguments(module), |_| &[]);
    siblings.iter().take(value.position(module)).chain(values).take(64).copied()
}

fn replacements(module: &Module, blocks: &[Block], edits: &mut Vec<Edit>) {
    let defined = blocks.iter().flat_map(|block| {
        block.arguments(module).iter().chain(block.ops(module).flat_map(|op| op.results(module)))
    });
    let values: Vec<Value> = defined.copied().filter(|value| value.is_used(module)).collect();
    let is_scalar = |value: &Value| value.ty(module).bit_width(module).is_some();
    let observed = observe(module, &values.iter().copied().filter(is_scalar).collect::<Vec<_>>());
    for &value in values.iter().rev() {
        let (ty, constant) = (value.ty(module), value.as_constant(module));
        let is_alike = |other: &Value| other.ty(module) == ty;
        let operands = value.defining_op(module).map_or(&[][..], |op| op.operands(module));
        let twin = earlier(module, value)
            .find(|other| constant.is_some() && other.as_constant(module) == constant);
        let nearby = operands.iter().skip(value.position(module).saturating_sub(MAX_OPERANDS / 2));
        let others = nearby.take(MAX_OPERANDS).copied().filter(is_alike).chain(twin);
        let others = others.chain(earlier(module, value).filter(is_alike).take(NEIGHBOURS));
        edits.extend(others.map(|other| Edit::Replace(value, other)));
        if has_numbers(module, ty) {
            let seen = observed.get(&value).into_iter().flatten().copied();
            let smaller = value.as_constant_int(module).into_iter().flat_map(smaller_numbers);
            edits.extend(seen.chain([0, 1]).chain(smaller).map(|bits| Edit::Fix(value, bits)));
        }
        // A constant that is there already is the cheapest thing to put in one use's place.
        let is_constant = |other: &Value| is_alike(other) && other.as_constant(module).is_some();
        if let Some(other) = earlier(module, value).find(is_constant).filter(|_| constant.is_none())
        {
            edits.extend(
                value.uses(module).map(|used| Edit::SetOperand(used.op, used.index, other)),
            );
        }
    }
}

/// Numbers nearer to zero than `number`. A large one falls by an eighth at least, to save rounds.
fn smaller_numbers(number: i64) -> impl Iterator<Item = u64> {
    let step = if number.unsigned_abs() < 32 { number.signum() } else { number / 8 };
    [2, number.wrapping_neg(), number / 65536, number / 16, number / 2, number - step]
        .into_iter()
        .map(|number| number as u64)
}

fn details(module: &Module, op: Op, edits: &mut Vec<Edit>) {
    for (name, value) in attributes(module, op) {
        // Without these, a global would be another file's to define or to see.
        if !["initial_value", "sym_visibility"].contains(&name) {
            edits.push(Edit::SetAttribute(op, name.into(), None));
        }
        if matches!(value.kind(module), AttributeKind::Dense(..)) {
            edits.extend([0, 1].map(|bits| Edit::SetAttribute(op, name.into(), Some(bits))));
        }
    }
    if op.name(module).starts_with("arith.") && op.results(module).len() == 1 {
        edits.push(Edit::Add(op));
    }
}
