//! Folding an elementwise op: by running it on constants, and by identities of its function.
//!
//! A fold may turn poison into a value, and never the reverse. An op that would give poison or
//! undefined behaviour is left as it is.

use smallvec::{SmallVec, smallvec};

use super::{Row, operation};
use crate::interp::{Function, Operation, Scalar, ScalarKind, Test, element_count};
use crate::ir::{Attribute, AttributeKind, DYNAMIC, FoldResult, Folded, Module, Op, Type, Value};

/// What an identity makes of a result.
#[derive(Clone, Copy)]
enum Simpler {
    Value(Value),
    /// These bits in every element.
    Bits(u64),
}

impl Row {
    #[inline]
    pub(super) fn fold(self, module: &mut Module, op: Op) -> Option<Folded> {
        let first = self.operation(module, op, 0)?;
        let mut constants = op.operands(module).iter().map(|operand| operand.as_constant(module));
        if let Some(constants) = constants.by_ref().collect::<Option<SmallVec<[_; 3]>>>() {
            let results = (0..op.results(module).len()).map(|index| {
                let operation =
                    self.operation(module, op, index).filter(|_| !self.is_approximate)?;
                let ty = op.result(module, index).ty(module);
                evaluate(module, &operation, &constants, ty).map(FoldResult::Constant)
            });
            return results.collect();
        }
        let &[result] = op.results(module) else { return None };
        let ty = result.ty(module);
        let simpler = match *op.operands(module) {
            [operand] => undo(module, &first, operand).map(Simpler::Value),
            [lhs, rhs] => simplify(module, &first, lhs, rhs)
                .or_else(|| simplify(module, &first, rhs, lhs).filter(|_| self.is_commutative)),
            _ => None,
        };
        Some(smallvec![match simpler? {
            Simpler::Value(value) if value.ty(module) == ty => FoldResult::Value(value),
            Simpler::Bits(bits) if has_constants(module, ty) =>
                FoldResult::Constant(splat_attr(module, ty, bits)),
            _ => return None,
        }])
    }
}

fn has_constants(module: &Module, ty: Type) -> bool {
    ty.element(module).is_none() || ty.shape(module).is_some_and(|shape| !shape.contains(&DYNAMIC))
}

/// The scalar of type `ty` with these bits, or a vector or tensor full of it.
pub(crate) fn splat_attr(module: &mut Module, ty: Type, bits: u64) -> Attribute {
    match ty.element(module) {
        Some(_) => module.dense_attr(ty, &[bits]),
        None => module.scalar_attr(ty, bits),
    }
}

/// Whether a dense attribute stores one element for all.
pub(crate) fn is_splat(module: &Module, attribute: Attribute) -> bool {
    let AttributeKind::Dense(ty, bytes) = attribute.kind(module) else { return false };
    let width = ty.element_or_self(module).bit_width(module);
    width.is_some_and(|width| bytes.len() == width.div_ceil(8) as usize)
}

/// The bits of a scalar constant, or of each element of a splat.
#[inline]
pub(in crate::dialect) fn uniform_constant(module: &Module, value: Value) -> Option<u64> {
    uniform(module, value.as_constant(module)?)
}

#[inline]
fn uniform(module: &Module, constant: Attribute) -> Option<u64> {
    let splat = || constant.dense_element(module, 0).filter(|_| is_splat(module, constant));
    constant.as_bits(module).or_else(splat)
}

fn evaluate(
    module: &mut Module,
    operation: &Operation,
    constants: &[Attribute],
    ty: Type,
) -> Option<Attribute> {
    let at = |place: usize| {
        let element =
            |it: &Attribute| it.as_bits(module).or_else(|| it.dense_element(module, place));
        let operands: SmallVec<[Scalar; 3]> = constants.iter().map(element).collect();
        // Compiled code sees the sign and payload of a NaN, which a run does not.
        let is_nan =
            |bits: &u64| operation.input.is_float() && operation.input.to_f64(*bits).is_nan();
        let sees_bits = matches!(operation.function, Function::Bitcast | Function::Other(_));
        if sees_bits && operands.iter().flatten().any(is_nan) {
            return None;
        }
        operation.apply(&operands).ok().flatten()
    };
    if constants.iter().all(|&constant| uniform(module, constant).is_some()) {
        let bits = at(0).filter(|_| has_constants(module, ty))?;
        return Some(splat_attr(module, ty, bits));
    }
    let count = element_count(ty.shape(module)?).filter(|&count| count > 0)?;
    let elements = (0..count).map(at).collect::<Option<Vec<_>>>()?;
    Some(module.dense_attr(ty, &elements))
}

/// The operation that defines `value`, and its operands.
#[inline]
fn source(module: &Module, value: Value) -> Option<(Operation, &[Value])> {
    let op = value.defining_op(module).filter(|_| value.position(module) == 0)?;
    Some((operation(module, op)?, op.operands(module)))
}

/// What `outer` of `operand` is, if it has the type of the result.
fn undo(module: &Module, outer: &Operation, operand: Value) -> Option<Value> {
    use Function::*;
    if matches!(outer.function, Bitcast) && outer.input == outer.output {
        return Some(operand);
    }
    let (inner, &[original]) = source(module, operand)? else { return None };
    let lost_nothing = inner.input.width() <= inner.output.width();
    let is_inverse = match (outer.function, inner.function) {
        (ResizeS | ResizeU, ResizeS | ResizeU) | (ConvertF(_), ConvertF(_)) => lost_nothing,
        // On its way through a float, an integer that reads as a NaN changes.
        (Bitcast, Bitcast) => !inner.output.is_float(),
        (NegF, NegF) => true,
        _ => false,
    };
    is_inverse.then_some(original)
}

fn simplify(module: &Module, operation: &Operation, lhs: Value, rhs: Value) -> Option<Simpler> {
    use Function::*;
    let (same, kind) = (Simpler::Value(lhs), operation.input);
    if lhs == rhs {
        return match operation.function {
            Sub | Xor => Some(Simpler::Bits(0)),
            And | Or | MaxS | MaxU | MinS | MinU | MaximumF | MinimumF | MaxNumF | MinNumF => {
                Some(same)
            }
            Compare(test) => Some(Simpler::Bits(test.includes(Test::EQUAL).into())),
            _ => None,
        };
    }
    let Some(constant) = uniform_constant(module, rhs) else {
        return cancel(module, operation.function, lhs, rhs).map(Simpler::Value);
    };
    if kind.is_float() {
        let is = |value: f64| constant == kind.nearest(value);
        return match operation.function {
            AddF => is(-0.0).then_some(same),
            SubF => is(0.0).then_some(same),
            MulF | DivF => is(1.0).then_some(same),
            _ => None,
        };
    }
    let (zero, ones, one) = (constant == 0, constant == u64::MAX, constant == kind.wrap(1));
    let least = kind.wrap(1 << (kind.width() - 1));
    let (is_least, is_most) = (constant == least, constant == !least);
    match operation.function {
        Add | Sub | Or | Xor | Shl | ShrS | ShrU | MaxU if zero => Some(same),
        Mul | DivS | DivU | CeilDivS | CeilDivU | FloorDivS if one => Some(same),
        And | MinU if ones => Some(same),
        MaxS if is_least => Some(same),
        MinS if is_most => Some(same),
        Mul | And | MinU if zero => Some(Simpler::Value(rhs)),
        Or | MaxU if ones => Some(Simpler::Value(rhs)),
        MaxS if is_most => Some(Simpler::Value(rhs)),
        MinS if is_least => Some(Simpler::Value(rhs)),
        RemS | RemU if one => Some(Simpler::Bits(0)),
        Compare(test) => decide(test, kind, lhs, constant),
        function => cancel(module, function, lhs, rhs).map(Simpler::Value),
    }
}

/// A comparison with a constant that every value answers alike, or that an `i1` answers as itself.
fn decide(test: Test, kind: ScalarKind, lhs: Value, constant: u64) -> Option<Simpler> {
    let least = kind.wrap(1 << (kind.width() - 1));
    let ends = if test.includes(Test::UNSIGNED) { [0, u64::MAX] } else { [least, !least] };
    let answer = |value: u64| test.on_ints(value, constant);
    if ends.iter().all(|&end| answer(end) == answer(constant)) {
        return Some(Simpler::Bits(answer(constant).into()));
    }
    (kind.width() == 1 && answer(u64::MAX)).then_some(Simpler::Value(lhs))
}

/// `(a + b) - b`, `(a - b) + b` and `(a ^ b) ^ b` are `a`.
fn cancel(module: &Module, outer: Function, lhs: Value, rhs: Value) -> Option<Value> {
    use Function::{Add, Sub, Xor};
    if !matches!(outer, Add | Sub | Xor) {
        return None;
    }
    let (inner, &[a, b]) = source(module, lhs)? else { return None };
    match (outer, inner.function) {
        (Sub, Add) | (Add, Sub) | (Xor, Xor) if b == rhs => Some(a),
        (Sub, Add) | (Xor, Xor) if a == rhs => Some(b),
        _ => None,
    }
}
