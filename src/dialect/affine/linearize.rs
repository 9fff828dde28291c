//! Ops between several indices and one, in a mixed-radix number system.
//!
//! The basis has a size for each index, outermost first, and may leave out the outermost.

use crate::dialect::mixed::numbers;
use crate::dialect::shaped::rules::{index_list, verify_index_results, verify_indices};
use crate::dialect::shaped::{ensure, fold, run, view};
use crate::dialect::{Mixed, MixedList};
use crate::interp::{Datum, Fault};
use crate::ir::{
    Attribute, DYNAMIC, FoldResult, Module, Op, OpDefinition, OpView, Property, Shape, Traits,
    Type, Types, Value, Values, Verdict,
};
use crate::rewrite::Builder;
use crate::text::{Spelling, Syntax};

const BASIS: &str = "static_basis";

pub(super) fn definitions() -> [OpDefinition; 2] {
    [define_linearize(), define_delinearize()]
}

fn verify_basis(m: &Module, op: Op, values: &[Value], indices: usize) -> Verdict {
    let sizes = numbers(m, op, BASIS).len();
    ensure!(indices == sizes || indices == sizes + 1, "expects a size for each inner index");
    Mixed::verify(m, op, BASIS, values)?;
    verify_index_results(m, op)
}

view! {
    /// `affine.linearize_index`: several indices as one.
    LinearizeIndexOp = "affine.linearize_index", |module, op| {
        /// The indices, outermost first.
        indices: &[Value] = op.operand_segment(module, 0),
        /// The size for each index, or for each but the first.
        basis: MixedList = Mixed::read(module, op, BASIS, op.operand_segment(module, 1)),
        /// Whether each index is promised to lie within its size.
        is_disjoint: bool = op
            .property(module, "disjoint")
            .is_some_and(|flag| flag.as_int(module) != Some(0)),
    }
}

/// The row-major position of `indices` among the sizes `basis`, which may leave out the first.
pub fn linearize_index(
    b: &mut Builder,
    indices: &[Value],
    basis: &[Mixed],
    is_disjoint: bool,
) -> Value {
    let (numbers, sizes) = Mixed::store(b, basis);
    let op = b.op(LinearizeIndexOp::NAME).operand_segments(&[indices, &sizes]);
    let op = op.property("disjoint", is_disjoint.then_some(Attribute::UNIT));
    op.property(BASIS, numbers).value(Type::INDEX)
}

fn define_linearize() -> OpDefinition {
    let disjoint = Property::optional("disjoint", |m, flag| {
        flag == Attribute::UNIT || flag.ty(m) == Some(Type::I1)
    });
    OpDefinition::new(LinearizeIndexOp::NAME)
        .operand_segments(2)
        .results(1..=1)
        .traits(Traits::PURE)
        .property(index_list(BASIS))
        .property(disjoint.with_default("false"))
        .verify(|m, op| {
            let indices = op.operand_segment(m, 0);
            verify_indices(m, indices, indices.len(), "indices")?;
            verify_basis(m, op, op.operand_segment(m, 1), indices.len())
        })
        .with(
            Syntax::format(
                "indices*: index, basis*: index -> linear",
                "(`disjoint` $disjoint^)? ` ` `[` $indices `]` `by` mixed-paren($basis, \
             $static_basis) attr-dict `:` type($linear)",
            )
            .spell("disjoint", Spelling::Unit),
        )
        .fold(|m, op| {
            let view = LinearizeIndexOp::wrap(op);
            if let [only] = *view.indices(m) {
                return fold::to_value(m, op, only);
            }
            let indices = constants(m, view.indices(m).iter().map(|&index| index.into()))?;
            let linear = linearize(&indices, &constants(m, view.basis(m))?, view.is_disjoint(m))?;
            fold::to_index(m, linear)
        })
        .with(run::prepared(
            |m, op| {
                let view = LinearizeIndexOp::wrap(op);
                (view.indices(m).len(), Shape::from(numbers(m, op, BASIS)), view.is_disjoint(m))
            },
            |step, (count, basis, is_disjoint)| {
                let operands = step
                    .ints(0..*count)
                    .and_then(|it| Ok((it, run::resolve(step, *count, basis)?)));
                let linear = operands
                    .ok()
                    .and_then(|(indices, basis)| linearize(&indices, &basis, *is_disjoint));
                Ok(linear.map(|linear| linear as u64))
            },
        ))
}

fn constants(m: &Module, list: impl IntoIterator<Item = Mixed>) -> Option<Shape> {
    list.into_iter().map(|item| item.as_constant(m)).collect()
}

/// `None` is poison, for indices that break their promise to be disjoint.
fn linearize(indices: &[i64], basis: &[i64], is_disjoint: bool) -> Option<i64> {
    let (outer, inner) = indices.split_at(indices.len() - basis.len());
    let mut digits = inner.iter().zip(basis).zip(outer.len()..);
    digits.try_fold(outer.first().copied().unwrap_or(0), |linear, ((&index, &size), place)| {
        let is_within = size >= 0 && index < size && (index >= 0 || place == 0);
        (is_within || !is_disjoint).then(|| linear.wrapping_mul(size).wrapping_add(index))
    })
}

view! {
    /// `affine.delinearize_index`: one index as several.
    DelinearizeIndexOp = "affine.delinearize_index", |module, op| {
        /// The index.
        linear_index: Value = op.operand(module, 0),
        /// The size for each result, or for each but the first.
        basis: MixedList = Mixed::read(module, op, BASIS, &op.operands(module)[1..]),
    }
}

/// The indices whose row-major position is `index`. `basis` has the size for each, or for each but
/// the first unless `has_outer_bound`.
pub fn delinearize_index(
    b: &mut Builder,
    index: Value,
    basis: &[Mixed],
    has_outer_bound: bool,
) -> Values {
    let types = Types::from_elem(Type::INDEX, basis.len() + usize::from(!has_outer_bound));
    let (numbers, sizes) = Mixed::store(b, basis);
    let op = b.op(DelinearizeIndexOp::NAME).operands(&[index]).operands(&sizes);
    op.property(BASIS, numbers).results(&types).build().results(b).into()
}

fn define_delinearize() -> OpDefinition {
    OpDefinition::new(DelinearizeIndexOp::NAME)
        .operands(1..)
        .results(..)
        .traits(Traits::NO_EFFECT)
        .property(index_list(BASIS))
        .speculatable_if(|m, op| {
            op.operands(m)[1..].iter().all(|size| size.as_constant_int(m) > Some(0))
        })
        .verify(|m, op| {
            verify_indices(m, &op.operands(m)[..1], 1, "indices")?;
            let is_valid = numbers(m, op, BASIS).iter().all(|&size| size > 0 || size == DYNAMIC);
            ensure!(is_valid, "expects a basis of positive sizes");
            verify_basis(m, op, &op.operands(m)[1..], op.results(m).len())
        })
        .with(Syntax::format(
            "linear: index, basis*: index -> indices*",
            "$linear `into` mixed-paren($basis, $static_basis) attr-dict `:` type($indices)",
        ))
        .fold(|m, op| {
            let (view, count) = (DelinearizeIndexOp::wrap(op), op.results(m).len());
            if count == 1 {
                return fold::to_value(m, op, view.linear_index(m));
            }
            let linear = view.linear_index(m).as_constant_int(m).filter(|_| count > 0)?;
            let indices = delinearize(linear, &constants(m, view.basis(m))?, count).ok()?;
            Some(
                indices
                    .iter()
                    .map(|&it| FoldResult::Constant(m.int_attr(Type::INDEX, it)))
                    .collect(),
            )
        })
        .with(run::prepared(
            |m, op| (op.results(m).len(), Shape::from(numbers(m, op, BASIS))),
            |step, (count, basis)| {
                let (linear, basis) = (step.scalar(0), run::resolve(step, 1, basis)?);
                let indices = delinearize(linear.unwrap_or(0) as i64, &basis, *count)?;
                Ok(Vec::from_iter(
                    indices.iter().map(|&index| Datum::from(linear.map(|_| index as u64))),
                ))
            },
        ))
}

/// The `count` indices. The outermost takes what the others leave, whatever its size.
fn delinearize(mut linear: i64, basis: &[i64], count: usize) -> Result<Shape, Fault> {
    run::expect(basis.iter().all(|&size| size > 0), "a size of the basis is not positive")?;
    let mut indices = Shape::from_elem(0, count);
    if let Some((outermost, inner)) = indices.split_first_mut() {
        for (index, &size) in inner.iter_mut().rev().zip(basis.iter().rev()) {
            (*index, linear) = (linear.rem_euclid(size), linear.div_euclid(size));
        }
        *outermost = linear;
    }
    Ok(indices)
}
