//! Running an elementwise op.

use smallvec::SmallVec;

use super::Row;
use super::flags::fastmath_flags;
use crate::interp::{
    Array, Datum, Fault, Looseness, Operation, Registers, Scalar, Step, Translator,
};
use crate::ir::Op;

impl Row {
    #[inline]
    pub(super) fn translate(self, t: &mut Translator<'_>, op: Op) -> Result<(), Fault> {
        let (module, results) = (t.module(), op.results(t.module()));
        let mut operations = SmallVec::<[Operation; 2]>::new();
        for index in 0..results.len() {
            operations.push(self.operation(module, op, index).ok_or_else(|| {
                Fault::unsupported(
                    "only integers of 1 to 64 bits, f16, bf16, f32 and f64 are computed on",
                )
            })?);
        }
        if operations[0].input.is_float() && !fastmath_flags(module, op).is_empty() {
            t.loosen(Looseness::FAST_MATH);
        }
        if results[0].ty(module).element(module).is_some() {
            t.evaluate(move |step| {
                operations.iter().map(|it| apply_to_each(step, it)).collect::<Result<Vec<_>, _>>()
            });
            return Ok(());
        }
        if let [only] = *operations {
            t.compute(only);
            return Ok(());
        }
        let operands: Registers = op.operands(module).iter().map(|&it| t.register(it)).collect();
        for (operation, &result) in operations.into_iter().zip(results) {
            let result = t.register(result);
            t.apply(operation, result, &operands);
        }
        Ok(())
    }
}

fn apply_to_each(step: &mut Step<'_>, operation: &Operation) -> Result<Datum, Fault> {
    let shape = step.array(0)?.shape.clone();
    let mut operands = SmallVec::<[Datum; 3]>::new();
    for (index, ty) in step.op().operand_types(step.module()).enumerate() {
        if ty.element(step.module()).is_some() && step.array(index)?.shape != shape {
            return Err(Fault::undefined("the operands differ in shape"));
        }
        operands.push(step.operand(index));
    }
    let count = step.reserve(&shape)?;
    let mut elements = Vec::with_capacity(count);
    let mut scalars: [Scalar; 3] = [None; 3];
    for at in 0..count {
        for (scalar, operand) in scalars.iter_mut().zip(&operands) {
            *scalar =
                operand.as_array().map_or_else(|| operand.as_scalar()?, |array| array.elements[at]);
        }
        elements.push(operation.apply(&scalars[..operands.len()])?);
    }
    Ok(Array { shape, elements }.into())
}
