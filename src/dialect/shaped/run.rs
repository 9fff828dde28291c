//! What the meanings of several ops share.

use crate::dialect::Mixed;
use crate::interp::{
    Array, Datum, Fault, Meaning, Register, Results, ScalarKind, Step, Translator, strided_cells,
};
use crate::ir::{DYNAMIC, Module, Op, Shape, Type, TypeKind, Value};

/// Refuses an op on scalable vectors, or on elements that are themselves shaped.
pub(crate) fn expect_flat(m: &Module, op: Op) -> Result<(), Fault> {
    let check = |ty: Type| match ty.kind(m) {
        TypeKind::Vector { scalable, .. } if scalable.contains(&true) => {
            Err(Fault::unsupported("the vector is scalable"))
        }
        _ if ty.element_or_self(m).element(m).is_some() => {
            Err(Fault::unsupported("the elements are not scalars"))
        }
        _ => Ok(()),
    };
    op.operand_types(m).chain(op.result_types(m)).try_for_each(check)
}

/// The meaning of an op on [flat](expect_flat) values. `prepare` reads the op once, and `run` gets
/// what it found each time that the op runs.
pub(crate) fn prepared<P: 'static, R: Results + 'static>(
    prepare: fn(&Module, Op) -> P,
    run: fn(&mut Step, &P) -> Result<R, Fault>,
) -> Meaning {
    Meaning::translate(move |t, op| {
        expect_flat(t.module(), op)?;
        let plan = prepare(t.module(), op);
        t.evaluate(move |step| run(step, &plan));
        Ok(())
    })
}

/// The meaning of an op that needs to know nothing but its result's static shape.
pub(crate) fn with_shape<R: Results + 'static>(
    run: fn(&mut Step, &Shape) -> Result<R, Fault>,
) -> Meaning {
    prepared(|m, op| super::rules::shape_of(m, op.result(m, 0)).into(), run)
}

/// The meaning of an op whose result is the element of its first operand at the others.
pub(crate) fn load() -> Meaning {
    Meaning::translate(|t, op| {
        let m = t.module();
        t.load(op.result(m, 0), op.operand(m, 0), &op.operands(m)[1..])
    })
}

/// `numbers`, with the operands from `first` on in the places of those that are [`DYNAMIC`].
pub(crate) fn resolve(step: &Step, first: usize, numbers: &[i64]) -> Result<Shape, Fault> {
    let mut resolved = Shape::from(numbers);
    for (number, operand) in resolved.iter_mut().filter(|it| **it == DYNAMIC).zip(first..) {
        *number = step.int(operand)?;
    }
    Ok(resolved)
}

/// Checks that `datum` has the shape that the type of the op's result states.
pub(crate) fn expect_result_shape(step: &Step, datum: &Datum) -> Result<(), Fault> {
    let m = step.module();
    let fits = datum.fits(m, step.op().result(m, 0).ty(m));
    expect(fits, "the sizes do not fit the type of the result")
}

/// Undefined behaviour for `reason`, unless `condition` holds.
pub(crate) fn expect(condition: bool, reason: &'static str) -> Result<(), Fault> {
    if condition { Ok(()) } else { Err(Fault::undefined(reason)) }
}

/// The kind of the scalars of `value`, which must be one that can be computed with.
pub(crate) fn numeric_kind(m: &Module, value: Value) -> Result<ScalarKind, Fault> {
    match ScalarKind::of(m, value.ty(m)) {
        ScalarKind::Token => Err(Fault::unsupported("it computes with a type that cannot be run")),
        kind => Ok(kind),
    }
}

/// The register that holds `index`.
pub(crate) fn register(t: &mut Translator, index: Mixed) -> Register {
    match index {
        Mixed::Static(number) => t.constant(number as u64),
        Mixed::Dynamic(value) => t.register(value),
    }
}

/// The array of `shape` whose elements lie in `source` at `offset + Σ index × stride`.
pub(crate) fn gather(
    step: &mut Step,
    source: &Array,
    offset: i64,
    shape: &[i64],
    strides: &[i64],
) -> Result<Array, Fault> {
    let mut elements = Vec::with_capacity(step.reserve(shape)?);
    elements.extend(strided_cells(offset, shape, strides).map(|at| source.elements[at]));
    Ok(Array { shape: shape.into(), elements })
}
