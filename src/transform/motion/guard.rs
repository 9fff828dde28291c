//! Running something ahead of a loop only if the loop runs.
//!
//! The loop itself stays where it is. A small `scf.if` before it computes the values, and where the
//! loop has no trips gives fillers that nothing reads. Such a branch can leave an outer loop in turn.

use smallvec::SmallVec;

use crate::analysis::{Counter, EffectKinds, Effects, counters, span_of};
use crate::arith;
use crate::dialect::Mixed;
use crate::ir::{DYNAMIC, Module, Op, Type, Value, Values};
use crate::rewrite::Builder;
use crate::scf::{self, Bounds, InductionType};
use crate::tensor;
use crate::transform::number::{Arithmetic, Number};

/// The comparisons `lower < upper` that must all hold, in order, for some loops to have a trip.
/// Those that surely hold are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Guard(SmallVec<[(Mixed, Mixed, InductionType); 2]>);

impl Guard {
    /// When the counted loop `op` runs; `None` if it never does, or is no such loop.
    pub fn of(module: &Module, op: Op) -> Option<Self> {
        let (mut guard, counters) = (Self::default(), counters(module, op));
        for &counter in &counters {
            let Counter { bounds: [lower, upper, _], unsigned, .. } = counter;
            let span = match (lower, upper) {
                (Mixed::Dynamic(lower), Mixed::Dynamic(upper)) => {
                    span_of(module, Bounds { unsigned, ..Bounds::new(lower, upper, upper) })
                }
                _ => (counter.number(module, lower).zip(counter.number(module, upper)))
                    .map(|(lower, upper)| (upper - lower).into()),
            };
            match span {
                Some(span) if span.max <= 0 => return None,
                Some(span) if span.min > 0 => {}
                _ => guard.0.push((lower, upper, counter.ty(module)?)),
            }
        }
        (!counters.is_empty()).then_some(guard)
    }

    /// Whether the loops surely run.
    pub fn is_sure(&self) -> bool {
        self.0.is_empty()
    }

    /// Also requires that an inner loop runs.
    pub fn and(&mut self, inner: Self) {
        for test in inner.0 {
            if !self.0.contains(&test) {
                self.0.push(test);
            }
        }
    }

    /// The values that are compared.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.0.iter().flat_map(|&(lower, upper, _)| Mixed::split(&[lower, upper]).1)
    }

    /// Builds the condition just before `anchor`, where `b` is; `None` where it surely holds.
    pub fn emit(&self, b: &mut Builder<'_>, anchor: Op) -> Option<Value> {
        let arithmetic = Arithmetic::new(b, anchor);
        let runs = self.0.iter().map(|&(lower, upper, ty)| {
            let [lower, upper] = [lower, upper].map(|bound| match bound {
                Mixed::Static(number) => arithmetic.index(number.into()),
                Mixed::Dynamic(value) => arithmetic.read(b, value, ty),
            });
            lower.less_than(upper)
        });
        runs.reduce(Number::and).map(|runs| runs.emit(b))
    }
}

/// The values of these `types` that `build` gives where `condition` holds, and fillers elsewhere.
pub(super) fn guarded(
    b: &mut Builder<'_>,
    condition: Option<Value>,
    types: &[Type],
    build: impl FnOnce(&mut Builder<'_>) -> Values,
) -> Values {
    match condition {
        None => build(b),
        Some(condition) => {
            let fillers: Values = types.iter().map(|&ty| filler(b, ty)).collect();
            guarded_or(b, condition, &fillers, build)
        }
    }
}

/// The values that `build` gives where `condition` holds, and `otherwise` elsewhere.
pub(super) fn guarded_or(
    b: &mut Builder<'_>,
    condition: Value,
    otherwise: &[Value],
    build: impl FnOnce(&mut Builder<'_>) -> Values,
) -> Values {
    let types: SmallVec<[Type; 4]> = b.types_of(otherwise).collect();
    let branch = scf::IfOp::create(b, condition, &types, !otherwise.is_empty());
    let (then_block, else_block) = (branch.then_block(b), branch.else_block(b));
    let then = &mut b.at_end(then_block);
    let built = build(then);
    scf::yield_values(then, &built);
    if let Some(block) = else_block {
        scf::yield_values(&mut b.at_end(block), otherwise);
    }
    branch.results(b).into()
}

/// Whether [`filler`] can make a `ty`.
pub(super) fn has_filler(module: &Module, ty: Type) -> bool {
    if ty.is_tensor(module) {
        return ty.shape(module).is_some();
    }
    let scalar = if ty.is_vector(module) { ty.element_or_self(module) } else { ty };
    let float_width = scalar.float_kind(module).map(|kind| kind.width());
    float_width.or(scalar.int_or_index_width(module)).is_some_and(|width| (1..=64).contains(&width))
}

/// Any value of the type `ty`.
pub(super) fn filler(b: &mut Builder<'_>, ty: Type) -> Value {
    if !ty.is_tensor(b) {
        let zero = if ty.is_vector(b) { b.dense_attr(ty, &[0]) } else { b.scalar_attr(ty, 0) };
        return arith::constant(b, zero);
    }
    let dynamic = ty.shape(b).unwrap_or_default().iter().filter(|&&size| size == DYNAMIC).count();
    let sizes: Values = (0..dynamic).map(|_| arith::constant_index(b, 0)).collect();
    tensor::empty(b, ty, &sizes)
}

/// Whether the program may end in `op`, as it does in a failed assertion. What comes after it may
/// be safe only because of that.
pub(in crate::transform) fn may_stop(module: &Module, op: Op, effects: &mut Effects) -> bool {
    effects.of_op(module, op).contains(EffectKinds::OUTPUT) && op.name(module) != "vector.print"
}
