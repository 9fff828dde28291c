//! Moving a loop or a region into a function of its own.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::analysis::is_loop;
use crate::dialect::func::{self, CallOp, FuncOp};
use crate::dialect::memref::AllocaOp;
use crate::ir::{
    Block, InsertPoint, Module, Op, Region, SymbolTables, Traits, Types, Use, Value, Values,
};
use crate::rewrite::{Mapping, Rewriter};
use crate::transform::copies::check_stack_buffers;
use crate::transform::{Declined, Pass};

/// What outlining leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outlined {
    /// The new, private function. It stands before the one that calls it.
    pub function: FuncOp,
    /// The call that took the place of the code.
    pub call: CallOp,
}

/// Moves the loop `op`, or any other op but a terminator, into a new function `name`, and calls
/// that. The values that it uses become arguments, but for constants, which are copied.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForOp, transform::*};
/// let mut module = parse("
///   func.func @f(%n: index) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     scf.for %i = %c0 to %n step %c1 {
///       vector.print %i : index
///     }
///     return
///   }")?;
/// # let op: ForOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// outline(rewriter, op, "loop_0")?;
/// let expected = parse("
///   func.func private @loop_0(%arg0: index) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     scf.for %arg1 = %c0 to %arg0 step %c1 {
///       vector.print %arg1 : index
///     }
///     return
///   }
///   func.func @f(%arg0: index) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     call @loop_0(%arg0) : (index) -> ()
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn outline(
    rewriter: &mut Rewriter<'_>,
    op: impl Into<Op>,
    name: &str,
) -> Result<Outlined, Declined> {
    outline_op(rewriter, op.into(), name, &mut SymbolTables::default())
}

/// Moves all but the terminator of the one block of `region` into a new function `name`, and calls
/// that for the values which the terminator needs.
///
/// ```
/// # use loopwright::{parse, prelude::*};
/// let mut module = parse("
///   func.func @f(%n: index, %step: index) {
///     scf.for %i = %step to %n step %step {
///       vector.print %n : index
///     }
///     return
///   }")?;
/// # let loops: Vec<ForOp> = module.find().collect();
/// # let (op, rewriter) = (loops[0], &mut Rewriter::new(&mut module));
/// let body = op.region(rewriter, 0);
/// transform::outline_region(rewriter, body, "body")?;
/// let expected = parse("
///   func.func private @body(%n: index) {
///     vector.print %n : index
///     return
///   }
///   func.func @f(%n: index, %step: index) {
///     scf.for %i = %step to %n step %step {
///       func.call @body(%n) : (index) -> ()
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn outline_region(
    rewriter: &mut Rewriter<'_>,
    region: Region,
    name: &str,
) -> Result<Outlined, Declined> {
    let block = region.single_block(rewriter).filter(|_| !region.is_graph(rewriter));
    let block = block.ok_or(Declined::Shape("the region is not one block that runs in order"))?;
    let ops: Vec<Op> = block.ops_without_terminator(rewriter).collect();
    outline_ops(rewriter, &ops, name, &mut SymbolTables::default())
}

fn outline_op(
    rewriter: &mut Rewriter<'_>,
    op: Op,
    name: &str,
    tables: &mut SymbolTables,
) -> Result<Outlined, Declined> {
    let is_last = op.next(rewriter).is_none() && op.parent_op(rewriter) != Some(rewriter.root());
    if is_last || op.is::<AllocaOp>(rewriter) {
        return Err(Declined::Argument("a terminator or a stack buffer cannot be outlined"));
    }
    outline_ops(rewriter, &[op], name, tables)
}

/// `ops` follow each other in a block.
fn outline_ops(
    rewriter: &mut Rewriter<'_>,
    ops: &[Op],
    name: &str,
    tables: &mut SymbolTables,
) -> Result<Outlined, Declined> {
    let &first =
        ops.first().ok_or(Declined::NothingToDo("the region holds only its terminator"))?;
    let (table, caller) = place_of(rewriter, first)?;
    if tables.lookup_in(rewriter, table, name).is_some() {
        return Err(Declined::Argument("the name is taken"));
    }
    check_stack_buffers(rewriter, ops.iter().copied())?;
    let inside: Vec<Op> = ops.iter().flat_map(|op| op.walk(rewriter)).collect();
    let is_inside: FxHashSet<Op> = inside.iter().copied().collect();
    let mut captured: IndexMap<Value, Vec<Use>, FxBuildHasher> = IndexMap::default();
    for &op in &inside {
        for (index, &value) in op.operands(rewriter).iter().enumerate() {
            let owner = value
                .defining_op(rewriter)
                .unwrap_or_else(|| value.parent_block(rewriter).parent_op(rewriter));
            if !is_inside.contains(&owner) {
                captured.entry(value).or_default().push(Use { op, index });
            }
        }
    }
    let is_needed = |result: &Value| result.users(rewriter).any(|user| !is_inside.contains(&user));
    let results: Values =
        ops.iter().flat_map(|op| op.results(rewriter)).copied().filter(is_needed).collect();
    let arguments: Values =
        captured.keys().copied().filter(|value| value.as_constant(rewriter).is_none()).collect();
    let [inputs, outputs] =
        [&arguments, &results].map(|values| rewriter.types_of(values).collect::<Types>());

    let (location, private) = (first.location(rewriter), rewriter.string_attr("private"));
    let function = FuncOp::create(
        &mut rewriter.before(caller).with_location(location),
        name,
        &inputs,
        &outputs,
    );
    rewriter.set_property(function, "sym_visibility", private)?;
    let call = func::call(&mut rewriter.before(first), function, &arguments);
    for (index, &result) in results.iter().enumerate() {
        let returned = call.result(rewriter, index);
        rewriter.replace_uses_with_if(result, returned, |_, operand| {
            !is_inside.contains(&operand.op)
        })?;
    }
    let (entry, mut mapping): (Block, _) = (function.body(rewriter, 0), Mapping::new());
    mapping.insert_all(&arguments, entry.arguments(rewriter));
    let b = &mut rewriter.at_end(entry);
    for (value, uses) in captured {
        if let Some(constant) = value.defining_op(b).filter(|_| mapping.get(value).is_none()) {
            b.clone_op(constant, &mut mapping);
        }
        uses.into_iter().try_for_each(|operand| b.set_use(operand, mapping.lookup(value)))?;
    }
    ops.iter().try_for_each(|&op| b.move_op(op, InsertPoint::End(entry)))?;
    func::return_values(b, &results);
    Ok(Outlined { function, call })
}

/// The symbol table around `op`, and the function in it that holds `op`.
fn place_of(module: &Module, op: Op) -> Result<(Op, FuncOp), Declined> {
    // An unknown op may be a symbol table, or give the ops in it a meaning that a call would lose.
    let mut around =
        op.ancestors(module).filter(|&around| around != op).take_while(|op| !op.is_opaque(module));
    let caller = around.find_map(|op| op.downcast::<FuncOp>(module));
    let table = caller.and_then(|caller| caller.parent_op(module));
    let table = table.filter(|table| table.has_traits(module, Traits::SYMBOL_TABLE));
    table.zip(caller).ok_or(Declined::Shape(
        "the code is not in a func.func of a module, or an unknown op holds it",
    ))
}

pub(super) fn pass() -> Pass {
    let pass = Pass::new("scf-outline-loops", "Moves each outermost loop into a function", |run| {
        // The numbers only rise, so the tables need not learn the new names.
        let (mut tables, mut names) =
            (SymbolTables::default(), (0_u64..).map(|number| format!("loop_{number}")));
        for op in run.outermost(is_loop) {
            run.attempt(op, |rewriter, op| {
                let (table, _) = place_of(rewriter, op)?;
                let name = names.find(|name| tables.lookup_in(rewriter, table, name).is_none());
                outline_op(rewriter, op, &name.expect("numbers do not run out"), &mut tables)
            });
        }
        Ok(())
    });
    pass.whole_module()
}
