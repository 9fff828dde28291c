//! Promotion of a cell of memory to an iter_arg.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::promotion::{
    Cell, MAX_DEPTH, Transfer, any_cells, each_loop_inwards, extent, first_stop, promote,
};
use crate::analysis::{Dependence, Effects, TooComplex};
use crate::ir::{Module, Op};
use crate::rewrite::Rewriter;
use crate::scf::ForOp;
use crate::transform::legality::refuse;
use crate::transform::{Declined, Legality, Pass};

pub(super) fn pass() -> Pass {
    Pass::new("scf-promote-memory", "Keeps a loop-invariant memory cell in an iter_arg", |run| {
        let (effects, legality) = (&mut Effects::new(), &mut Legality::proven());
        each_loop_inwards(run, |rewriter, op| promote_cells(rewriter, op, effects, legality));
        Ok(())
    })
}

/// Carries each cell of memory that `op` writes at a fixed place as an iter_arg, through the loops
/// and branches inside it too. Returns the new loop; `op` is erased.
///
/// The cell is loaded before the loop and stored after it, under a test that the loops around its
/// accesses run, unless they surely do. Nothing else in the loop may touch it.
///
/// ```
/// use loopwright::transform::{Legality, promote_memory};
/// use loopwright::{Rewriter, scf::ForOp};
///
/// let mut module = loopwright::parse(
///     "func.func @f(%sum: memref<index>) {
///        %c1 = arith.constant 1 : index
///        %c9 = arith.constant 9 : index
///        scf.for %i = %c1 to %c9 step %c1 {
///          %old = memref.load %sum[] : memref<index>
///          %new = arith.addi %old, %i : index
///          memref.store %new, %sum[] : memref<index>
///        }
///        return
///      }",
/// )?;
/// let op = module.find::<ForOp>().next().unwrap();
/// promote_memory(&mut Rewriter::new(&mut module), op, &mut Legality::proven())?;
/// assert!(module.to_string().contains(
/// "    %0 = memref.load %arg0[] : memref<index>
///     %1 = scf.for %arg1 = %c1 to %c9 step %c1 iter_args(%arg2 = %0) -> (index) {
///       %2 = arith.addi %arg2, %arg1 : index
///       scf.yield %2 : index
///     }
///     memref.store %1, %arg0[] : memref<index>"
/// ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn promote_memory(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    legality: &mut Legality,
) -> Result<ForOp, Declined> {
    rewriter.transaction(|rewriter| promote_cells(rewriter, op, &mut Effects::new(), legality))
}

fn promote_cells(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    effects: &mut Effects,
    legality: &mut Legality,
) -> Result<ForOp, Declined> {
    let module: &Module = rewriter;
    let mut places = IndexMap::<_, Vec<Transfer>, FxBuildHasher>::default();
    let mut holders: Vec<Op> = Vec::new();
    for inner in op.walk(module) {
        while holders.pop_if(|holder| Some(*holder) != inner.parent_op(module)).is_some() {}
        holders.extend((!inner.regions(module).is_empty()).then_some(inner));
        if holders.len() > MAX_DEPTH {
            return Err(TooComplex::Depth.into());
        }
        if let [access] = &inner.accesses(module)[..]
            && access.buffer.ty(module).is_memref(module)
            && let Some(transfer) = Transfer::of(module, inner, access)
        {
            let place = (access.buffer, extent(module, access), transfer.value(module).ty(module));
            places.entry(place).or_default().push(transfer);
        }
    }
    let stop = first_stop(module, op, effects);
    let cells = any_cells(
        places.into_values().map(|transfers| Cell::new(module, op, transfers, None, stop)),
    )?;

    let dependences = legality.dependences(module, op)?;
    let intruders = intruders(&cells, &dependences);
    let alone = cells
        .into_iter()
        .zip(intruders)
        .map(|(cell, intruder)| refuse(module, intruder).map(|()| cell));
    let cells = any_cells(alone)?;
    promote(rewriter, op, &cells)
}

/// For each cell, a dependence that ties it to an access that is not its own.
fn intruders<'d>(cells: &[Cell], dependences: &'d [Dependence]) -> Vec<Option<&'d Dependence>> {
    let transfers = cells.iter().enumerate();
    let cell_of: FxHashMap<Op, usize> =
        transfers.flat_map(|(at, cell)| cell.transfers.iter().map(move |t| (t.op, at))).collect();
    let mut intruders = vec![None; cells.len()];
    for dependence in dependences {
        let owners = dependence.sources.iter().chain(&*dependence.sinks).map(|op| cell_of.get(op));
        if owners.clone().any(|owner| owner != cell_of.get(&dependence.sources[0])) {
            owners.flatten().for_each(|&cell| _ = intruders[cell].get_or_insert(dependence));
        }
    }
    intruders
}
