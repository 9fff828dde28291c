//! Edits to functions and their calls. They leave the functions' types to [`repair_types`].

use super::edit::fix;
use super::regions::{drop_block_argument, drop_operand};
use crate::dialect::func::{CallOp, FuncOp, ReturnOp};
use crate::ir::{Module, SymbolTables, Types, Value};
use crate::rewrite::{Mapping, Rewriter};

fn calls(module: &Module, function: FuncOp) -> Vec<CallOp> {
    let is_call = |call: &CallOp| call.callee_name(module) == function.sym_name(module);
    module.find().filter(is_call).collect()
}

pub(super) fn calls_without_callee(module: &Module) -> Vec<CallOp> {
    let symbols = &mut SymbolTables::default();
    module.find().filter(|call: &CallOp| call.callee(module, symbols).is_none()).collect()
}

fn returns(module: &Module, function: FuncOp) -> Vec<ReturnOp> {
    let blocks = function.region(module, 0).blocks(module);
    blocks.filter_map(|block| block.last_op(module)?.downcast(module)).collect()
}

/// Removes an item from the array of attributes `name`, if `function` has that.
fn drop_attributes(rewriter: &mut Rewriter, function: FuncOp, name: &str, at: usize) -> Option<()> {
    let Some(all) = function.property(rewriter, name) else { return Some(()) };
    let mut all = all.as_array(rewriter).filter(|all| at < all.len())?.to_vec();
    all.remove(at);
    let all = rewriter.array_attr(&all);
    rewriter.set_property(function, name, Some(all)).ok()
}

pub(super) fn drop_argument(rewriter: &mut Rewriter, function: FuncOp, at: usize) -> Option<()> {
    let entry = function.entry(rewriter)?;
    drop_block_argument(rewriter, entry, at, None)?;
    drop_attributes(rewriter, function, "arg_attrs", at)?;
    calls(rewriter, function)
        .into_iter()
        .try_for_each(|call| drop_operand(rewriter, *call, at).map(drop))
}

pub(super) fn drop_result(rewriter: &mut Rewriter, function: FuncOp, at: usize) -> Option<()> {
    for exit in returns(rewriter, function) {
        drop_operand(rewriter, *exit, at)?;
    }
    for call in calls(rewriter, function) {
        let result = *call.results(rewriter).get(at)?;
        fix(rewriter, result, 0)?;
        rewriter.erase_results(call, |position| position == at).ok()?;
    }
    drop_attributes(rewriter, function, "res_attrs", at)
}

/// Makes `function` return only `value`. If it is called, it must have one result already.
pub(super) fn return_only(rewriter: &mut Rewriter, function: FuncOp, value: Value) -> Option<()> {
    for exit in returns(rewriter, function) {
        rewriter.set_operands(exit, &[value]).ok()?;
    }
    let ty = value.ty(rewriter);
    for call in calls(rewriter, function) {
        let &[result] = call.results(rewriter) else { return None };
        rewriter.set_type(result, ty).ok()?;
    }
    rewriter.set_property(function, "res_attrs", None).ok()
}

/// Replaces `call` by its callee's body, and erases the callee if that was its only call.
pub(super) fn inline(rewriter: &mut Rewriter, call: CallOp) -> Option<()> {
    let callee = call.callee(rewriter, &mut SymbolTables::default())?;
    let body = callee.region(rewriter, 0).single_block(rewriter)?;
    if callee.is_ancestor(rewriter, *call) {
        return None;
    }
    let mut mapping = Mapping::new();
    mapping.insert_all(body.arguments(rewriter), call.operands(rewriter));
    let results = rewriter.before(call).clone_body(body, &mut mapping);
    rewriter.replace_op(call, &results).ok()?;
    if calls(rewriter, callee).is_empty() { rewriter.erase(callee).ok() } else { Some(()) }
}

/// Gives each function the type that its arguments and its returns call for.
pub(super) fn repair_types(rewriter: &mut Rewriter) -> Option<()> {
    for function in rewriter.find::<FuncOp>().collect::<Vec<_>>() {
        let Some(entry) = function.entry(rewriter) else { continue };
        let inputs: Types = entry.argument_types(rewriter).collect();
        let results: Types = match returns(rewriter, function).first() {
            Some(exit) => exit.operand_types(rewriter).collect(),
            None => function.return_types(rewriter).into(),
        };
        let ty = rewriter.function_type(&inputs, &results);
        let ty = rewriter.type_attr(ty);
        rewriter.set_property(function, "function_type", Some(ty)).ok()?;
    }
    Some(())
}
