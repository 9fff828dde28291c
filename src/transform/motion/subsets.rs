//! Hoisting the extraction and insertion of a fixed subset of a carried tensor.
//!
//! The versions of the tensor must form one chain, from the iter_arg through insertions and inner
//! loops to the yield, and only extractions may look at them. A subset is hoisted if every other
//! one on the chain is the same, or provably apart from it.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::promotion::{
    Cell, Extent, MAX_DEPTH, NO_CELL, Transfer, any_cells, each_loop_inwards, extent, first_stop,
    promote,
};
use crate::analysis::{AffineForm, Effects, TooComplex};
use crate::dialect::access::AccessKind;
use crate::ir::{Module, Op, Type, Use, Value};
use crate::rewrite::Rewriter;
use crate::scf::ForOp;
use crate::transform::{Declined, Pass};

/// The most different subsets of one tensor that are compared with each other.
const MAX_SUBSETS: usize = 1024;

pub(super) fn pass() -> Pass {
    let summary = "Carries a fixed slice of a tensor instead of extracting and inserting it";
    Pass::new("loop-invariant-subset-hoisting", summary, |run| {
        let effects = &mut Effects::new();
        each_loop_inwards(run, |rewriter, op| hoist_all(rewriter, op, effects));
        Ok(())
    })
}

/// Carries each fixed subset that `op` takes out of a tensor iter_arg and puts back as an iter_arg
/// of its own, through inner loops too. Returns the new loop; `op` is erased.
///
/// The subset may be a slice, a vector or an element. Unless it is surely in bounds, it is taken
/// out and put back only if the loops around its accesses run.
///
/// ```
/// use loopwright::{Rewriter, scf::ForOp, transform::hoist_subsets};
///
/// let mut module = loopwright::parse(
///     "func.func @f(%n: index, %t: tensor<8xf32>) -> tensor<8xf32> {
///        %c1 = arith.constant 1 : index
///        %r = scf.for %i = %c1 to %n step %c1 iter_args(%a = %t) -> (tensor<8xf32>) {
///          %old = tensor.extract_slice %a[4] [2] [1] : tensor<8xf32> to tensor<2xf32>
///          %new = arith.mulf %old, %old : tensor<2xf32>
///          %b = tensor.insert_slice %new into %a[4] [2] [1] : tensor<2xf32> into tensor<8xf32>
///          scf.yield %b : tensor<8xf32>
///        }
///        return %r : tensor<8xf32>
///      }",
/// )?;
/// let op = module.find::<ForOp>().next().unwrap();
/// hoist_subsets(&mut Rewriter::new(&mut module), op)?;
/// assert!(module.to_string().contains(
/// "    %extracted_slice = tensor.extract_slice %arg1[4] [2] [1] : tensor<8xf32> to tensor<2xf32>
///     %0:2 = scf.for %arg2 = %c1 to %arg0 step %c1 iter_args(%arg3 = %arg1, %arg4 = %extracted_slice) -> (tensor<8xf32>, tensor<2xf32>) {
///       %1 = arith.mulf %arg4, %arg4 : tensor<2xf32>
///       scf.yield %arg3, %1 : tensor<8xf32>, tensor<2xf32>
///     }
///     %inserted_slice = tensor.insert_slice %0#1 into %0#0[4] [2] [1] : tensor<2xf32> into tensor<8xf32>"
/// ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn hoist_subsets(rewriter: &mut Rewriter<'_>, op: ForOp) -> Result<ForOp, Declined> {
    rewriter.transaction(|rewriter| hoist_all(rewriter, op, &mut Effects::new()))
}

/// A hoisted slice is a carried tensor too, and may have subsets of its own.
fn hoist_all(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    effects: &mut Effects,
) -> Result<ForOp, Declined> {
    let (mut op, mut cells) = (op, cells(rewriter, op, 0, effects)?);
    loop {
        let seen = op.inits(rewriter).len();
        op = promote(rewriter, op, &cells)?;
        let Ok(inner) = self::cells(rewriter, op, seen, effects) else { return Ok(op) };
        cells = inner;
    }
}

/// The subsets that can be hoisted from the iter_args of `op` from the position `first` on.
fn cells(
    module: &Module,
    op: ForOp,
    first: usize,
    effects: &mut Effects,
) -> Result<Vec<Cell>, Declined> {
    let mut candidates = Vec::new();
    let mut stop = None;
    for (index, iter_arg) in op.iter_args(module).iter().enumerate().skip(first) {
        if !iter_arg.ty(module).is_tensor(module) {
            continue;
        }
        let mut subsets = Subsets::default();
        if let Err(reason) = subsets.follow(module, op, index, 0) {
            candidates.push(Err(reason));
            continue;
        }
        let stop = *stop.get_or_insert_with(|| first_stop(module, op, effects));
        for (at, ((own, _), transfers)) in
            subsets.0.iter().enumerate().filter(|(_, (key, _))| key.1.is_some())
        {
            let mut others = subsets.0.keys().enumerate().filter(|(other, _)| *other != at);
            if !is_updated_in_place(module, op, transfers) {
                candidates
                    .push(Err(Declined::NothingToDo("a slice is overwritten rather than updated")));
                continue;
            }
            candidates.push(Cell::new(module, op, transfers.clone(), Some(index), stop).and_then(
                |cell| {
                    let is_alone = others.all(|(_, (other, _))| are_apart(own, other));
                    if is_alone { Ok(cell) } else { Err(Declined::OverlappingSubsets) }
                },
            ));
        }
    }
    any_cells(candidates.into_iter())
}

/// The accesses to the versions of one tensor, by their extent and, if they are plain copies, the
/// type of what they copy.
#[derive(Default)]
struct Subsets(IndexMap<(Extent, Option<Type>), Vec<Transfer>, FxBuildHasher>);

impl Subsets {
    /// Follows the chain from the iter_arg `index` of `op`, which is `depth` loops in, to its yield.
    fn follow(
        &mut self,
        module: &Module,
        op: ForOp,
        index: usize,
        depth: usize,
    ) -> Result<(), Declined> {
        if depth == MAX_DEPTH {
            return Err(TooComplex::Depth.into());
        }
        let end = Use { op: *op.yield_op(module), index };
        let mut version = op.iter_args(module)[index];
        loop {
            let mut uses: Vec<Use> = version.uses(module).collect();
            uses.sort_by(|a, b| a.op.text_order(module, b.op));
            let mut successor = None;
            for operand in uses {
                if self.is_successor(module, version, operand.op)?
                    && successor.replace(operand).is_some()
                {
                    return Err(Declined::OverlappingSubsets);
                }
            }
            let next =
                successor.filter(|next| next.op.parent_block(module) == Some(op.body(module)));
            version = match next.ok_or(Declined::OverlappingSubsets)? {
                next if next == end => return Ok(()),
                next if next.op == end.op => return Err(NO_CELL),
                next => match next.op.downcast::<ForOp>(module) {
                    Some(inner) => {
                        let index = next.index - inner.bounds(module).values().len();
                        self.follow(module, inner, index, depth + 1)?;
                        inner.result(module, index)
                    }
                    None => next.op.result(module, 0),
                },
            };
        }
    }

    /// Notes what `user` does with `version`, and returns whether it hands the tensor on.
    fn is_successor(
        &mut self,
        module: &Module,
        version: Value,
        user: Op,
    ) -> Result<bool, Declined> {
        match (user.name(module), &user.accesses(module)[..]) {
            ("scf.for" | "scf.yield", _) => Ok(true),
            ("tensor.dim" | "tensor.rank", _) => Ok(false),
            (_, [access]) if access.buffer == version && is_used_once(module, version, user) => {
                let transfer = Transfer::of(module, user, access);
                let ty = transfer.map(|transfer| transfer.value(module).ty(module));
                self.0.entry((extent(module, access), ty)).or_default().extend(transfer);
                if self.0.len() > MAX_SUBSETS {
                    return Err(TooComplex::Accesses.into());
                }
                let hands_on = access.kind != AccessKind::Read;
                match user.results(module).first() {
                    Some(result) if !hands_on || result.ty(module) == version.ty(module) => {
                        Ok(hands_on)
                    }
                    _ => Err(Declined::OverlappingSubsets),
                }
            }
            _ => Err(Declined::OverlappingSubsets),
        }
    }
}

/// Whether each tensor that `transfers` insert is made from one that they extract. Carrying any
/// other saves nothing, and MLIR cannot bufferize a loop that yields it.
fn is_updated_in_place(module: &Module, root: ForOp, transfers: &[Transfer]) -> bool {
    let (writes, reads): (Vec<&Transfer>, _) =
        transfers.iter().partition(|transfer| transfer.is_write());
    let mut derived: FxHashSet<Value> = reads.iter().map(|read| read.value(module)).collect();
    let mut pending: Vec<Value> =
        derived.iter().copied().filter(|value| value.ty(module).is_tensor(module)).collect();
    while let Some(value) = pending.pop() {
        for user in value.users(module) {
            // What is yielded comes out of the op around the yield.
            let maker =
                if user.next(module).is_none() { user.parent_op(module) } else { Some(user) };
            let results = maker
                .filter(|maker| maker != &*root)
                .map_or(&[][..], |maker| maker.results(module));
            pending.extend(results.iter().filter(|result| {
                result.ty(module) == value.ty(module) && derived.insert(**result)
            }));
        }
    }
    writes
        .iter()
        .map(|write| write.value(module))
        .all(|value| !value.ty(module).is_tensor(module) || derived.contains(&value))
}

fn is_used_once(module: &Module, value: Value, user: Op) -> bool {
    user.operands(module).iter().filter(|&&operand| operand == value).count() == 1
}

/// Whether two boxes share no element: in some dimension, one ends before the other starts, or
/// they take turns.
fn are_apart(first: &Extent, second: &Extent) -> bool {
    let positive = |form: &AffineForm| {
        (form.terms.is_empty() && form.constant > 0).then_some(i128::from(form.constant))
    };
    first.iter().zip(second).any(
        |([start, size, stride], [other_start, other_size, other_stride])| {
            let (Some(stride), Some(other_stride)) = (positive(stride), positive(other_stride))
            else {
                return false;
            };
            let gap = i128::from(other_start.constant.wrapping_sub(start.constant));
            start.terms == other_start.terms
                && (positive(size).is_some_and(|size| gap > (size - 1) * stride)
                    || positive(other_size).is_some_and(|size| -gap > (size - 1) * other_stride)
                    || (stride == other_stride && gap % stride != 0))
        },
    )
}
