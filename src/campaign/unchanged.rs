//! Whether a transformation has left a program alone.

use crate::ir::{Block, Module, Op, Region, Value};
use crate::text::PrintOptions;

/// Whether `after` is a clone of `before` that no edit has changed. It need not be valid.
pub(super) fn is_untouched(before: &Module, after: &Module) -> bool {
    let mut others = after.ops();
    before.ops().all(|op| others.next() == Some(op) && is_same(before, after, op))
        && others.next().is_none()
        && after.interns_like(before)
}

/// Whether `op` is the same in both modules, apart from its location and the ops inside it.
fn is_same(before: &Module, after: &Module, op: Op) -> bool {
    let are_same = |old: &[Value], new: &[Value]| {
        old == new && old.iter().all(|value| value.ty(before) == value.ty(after))
    };
    let is_same_region = |region: &Region| {
        let has_same_arguments =
            |block: Block| are_same(block.arguments(before), block.arguments(after));
        region.blocks(before).eq(region.blocks(after))
            && region.blocks(before).all(has_same_arguments)
    };
    op.op_name(before) == op.op_name(after)
        && op.parent_block(before) == op.parent_block(after)
        && op.operands(before) == op.operands(after)
        && op.successors(before) == op.successors(after)
        && op.properties(before) == op.properties(after)
        && op.attributes(before) == op.attributes(after)
        && are_same(op.results(before), op.results(after))
        && op.regions(before) == op.regions(after)
        && op.regions(before).iter().all(is_same_region)
}

/// Whether two valid modules print alike.
pub(super) fn print_alike(before: &Module, after: &Module) -> bool {
    let modules = [before, after];
    let [old, new] = modules.map(|module| module.ops().map(move |op| op.name(module)));
    let options = PrintOptions { assume_verified: true, ..PrintOptions::default() };
    old.eq(new) && before.display(options).to_string() == after.display(options).to_string()
}
