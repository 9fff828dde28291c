//! Strength reduction: a product of the induction variable becomes a carried sum.
//!
//! `(lower + n * step) * k` is `lower * k + n * (step * k)` in wrapping arithmetic of any width, so
//! no bound is a special case. The sums carry no overflow flags, because the last one is never
//! computed by the original.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::arith;
use crate::ir::{Module, Op, Value, Values, WalkOrder};
use crate::rewrite::{EditError, Rewriter};
use crate::scf::{self, ForOp, InductionType};
use crate::transform::number::Arithmetic;
use crate::transform::{Declined, Pass};

pub(super) fn pass() -> Pass {
    Pass::new("scf-strength-reduce", "Turns `iv * invariant` into a carried sum", |run| {
        run.each_loop(WalkOrder::Post, strength_reduce);
        Ok(())
    })
}

/// Replaces each product of the induction variable of `op`, or of a cast of it, and a value that
/// is invariant in `op`, by an iter_arg. Returns the new loop; `op` is erased.
///
/// ```
/// use loopwright::{Rewriter, scf::ForOp, transform::strength_reduce};
///
/// let mut module = loopwright::parse(
///     "func.func @f(%n: index, %k: index) {
///        %c0 = arith.constant 0 : index
///        %c1 = arith.constant 1 : index
///        scf.for %i = %c0 to %n step %c1 {
///          %offset = arith.muli %i, %k : index
///          vector.print %offset : index
///        }
///        return
///      }",
/// )?;
/// let op = module.find::<ForOp>().next().unwrap();
/// strength_reduce(&mut Rewriter::new(&mut module), op)?;
/// assert!(module.to_string().contains(
/// "    %0 = scf.for %arg2 = %c0 to %arg0 step %c1 iter_args(%arg3 = %c0) -> (index) {
///       vector.print %arg3 : index
///       %1 = arith.addi %arg3, %arg1 : index
///       scf.yield %1 : index
///     }"
/// ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn strength_reduce(rewriter: &mut Rewriter<'_>, op: ForOp) -> Result<ForOp, Declined> {
    rewriter.transaction(|rewriter| {
        let bounds = op.bounds(rewriter);
        let ty = bounds.induction_type(rewriter).ok_or(NO_PRODUCT)?;
        let products = products_by_factor(rewriter, op, ty);
        if products.is_empty() {
            return Err(NO_PRODUCT);
        }

        let arithmetic = Arithmetic::new(rewriter, op);
        let [lower, step] = [bounds.lower, bounds.step].map(|v| arithmetic.read(rewriter, v, ty));
        let (mut inits, mut increments) = (Values::new(), Values::new());
        for &factor in products.keys() {
            let factor_type = InductionType::of(rewriter, factor.ty(rewriter), false);
            let factor = arithmetic.read(rewriter, factor, factor_type.ok_or(NO_PRODUCT)?);
            let b = &mut rewriter.before(op);
            inits.push((lower.cast(factor) * factor).emit(b));
            increments.push((step.cast(factor) * factor).emit(b));
        }

        let new = scf::replace_loop_keeping_init_uses(rewriter, op, &inits, |b, sums| {
            Ok(sums
                .iter()
                .zip(increments)
                .map(|(&sum, by)| arith::addi(b, sum, by))
                .collect::<Values>())
        })?;
        let sums = Values::from_slice(&new.iter_args(rewriter)[op.inits(rewriter).len()..]);
        rewriter.erase(op)?;
        for (products, sum) in products.into_values().zip(sums) {
            products.into_iter().try_for_each(|product| replace(rewriter, new, product, sum))?;
        }
        Ok(new)
    })
}

const NO_PRODUCT: Declined =
    Declined::NothingToDo("the body does not multiply the induction variable by an invariant");

/// Replaces `product`, and erases the cast or constant in the loop `op` that only it used.
fn replace(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    product: Op,
    sum: Value,
) -> Result<(), EditError> {
    let factors = [0, 1].map(|index| product.operand(rewriter, index).defining_op(rewriter));
    rewriter.replace_op(product, &[sum])?;
    for factor in factors.into_iter().flatten() {
        if !factor.is_used(rewriter) && op.is_proper_ancestor(rewriter, factor) {
            rewriter.erase(factor)?;
        }
    }
    Ok(())
}

/// The products in `op` by their invariant factor, in the order of the text.
fn products_by_factor(
    module: &Module,
    op: ForOp,
    ty: InductionType,
) -> IndexMap<Value, Vec<Op>, FxBuildHasher> {
    let induction_var = op.induction_var(module);
    let casts = induction_var.users(module).filter(|&user| keeps_low_bits(module, user, ty));
    let multiples = casts.map(|cast| cast.result(module, 0)).chain([induction_var]);
    let mut found = Vec::new();
    for scaled in multiples {
        for operand in scaled.uses(module) {
            if matches!(operand.op.name(module), "arith.muli" | "index.mul")
                && let factor = operand.op.operand(module, 1 - operand.index)
                && (factor.as_constant_int(module).is_some()
                    || !factor.is_defined_inside(module, *op))
                && InductionType::of(module, factor.ty(module), false).is_some()
            {
                found.push((factor, operand.op));
            }
        }
    }
    found.sort_by(|(_, a), (_, b)| a.text_order(module, *b));
    let mut products = IndexMap::<_, Vec<_>, _>::default();
    found
        .into_iter()
        .for_each(|(factor, product)| products.entry(factor).or_default().push(product));
    products
}

/// Whether `op` casts a `from` to the low bits of the number that it stands for.
fn keeps_low_bits(module: &Module, op: Op, from: InductionType) -> bool {
    let extends_unsigned = match op.name(module) {
        "arith.extsi" | "arith.trunci" | "arith.index_cast" | "index.casts" => false,
        "arith.extui" | "arith.index_castui" | "index.castu" => true,
        _ => return false,
    };
    let width = op.result(module, 0).ty(module).int_or_index_width(module);
    width.is_some_and(|width| width <= from.width || extends_unsigned == from.unsigned)
}
