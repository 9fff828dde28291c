//! Running an elementwise op.

use smallvec::SmallVec;

use super::Row;
use super::flags::fastmath_flags;
use crate::interp::{Array, Datum, Fault, Looseness, Operation, Registers, Step, Translator};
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
    step.reserve(&shape)?;
    // A scalar operand stands for each element.
    let (mut scalars, mut lists) = ([None; 3], [&[][..]; 3]);
    for (at, operand) in operands.iter().enumerate() {
        match operand.as_array() {
            Some(array) => lists[at] = &array.elements[..],
            None => scalars[at] = operand.as_scalar().flatten(),
        }
    }
    let mut elements = lists[0].to_vec();
    for (at, element) in elements.iter_mut().enumerate() {
        let operand = |place: usize| lists[place].get(at).copied().unwrap_or(scalars[place]);
        *element = match (operands.len(), *element, operand(1)) {
            (1, Some(a), _) => operation.compute([a, 0, 0]).map_err(Fault::undefined)?,
            (2, Some(a), Some(b)) => operation.compute([a, b, 0]).map_err(Fault::undefined)?,
            (count, a, b) => operation.apply(&[a, b, operand(2)][..count])?,
        };
    }
    Ok(Array { shape, elements }.into())
}
