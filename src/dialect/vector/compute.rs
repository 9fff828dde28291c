//! Ops that compute the elements of vectors.


use crate::dialect::shaped::rules::{Family::Vector, element_of};
use crate::dialect::shaped::{ensure, keywords, view};
use crate::ir::{Attribute, Module, OpDefinition, OpView, Property, Traits, Type, Value};
use crate::text::{Spelling,Enumeration};
use crate::text::Syntax;
use crate::rewrite::Builder;

pub(super) fn definitions() -> [OpDefinition; 3] {
    [define_step(), define_fma(), define_reduction()]
}

/// The vector of the indices from 0 up to `length`.
pub fn step(b: &mut Builder, length: i64) -> Value {
    let ty = b.vector_type(&[length], Type::INDEX);
    b.op("vector.step").value(ty)
}

fn define_step() -> OpDefinition {
    OpDefinition::new("vector.step").arity(0, 1).traits(Traits::PURE).verify(|m, op| {
        let (shape, element) = Vector.ranked(m, op.result(m, 0), "result")?;
        ensure!(shape.len() == 1 && element == Type::INDEX, "expects one dimension of 'index'");
        Ok(())
    })
.with(Syntax::format("-> vector", "attr-dict `:` type($vector)"))
}

/// `lhs * rhs + addend` on vectors of floats, rounded once.
pub fn fma(b: &mut Builder, lhs: Value, rhs: Value, addend: Value) -> Value {
    let ty = lhs.ty(b);
    b.op("vector.fma").operands(&[lhs, rhs, addend]).value(ty)
}

fn define_fma() -> OpDefinition {
    OpDefinition::new("vector.fma").arity(3, 1).traits(Traits::PURE).verify(|m, op| {
        let result = op.result(m, 0);
        ensure!(Vector.element(m, result, "result")?.float_kind(m).is_some(), "expects floats");
        ensure!(op.operand_types(m).all(|ty| ty == result.ty(m)), "expects one type throughout");
        Ok(())
    })
.with(Syntax::format("lhs, rhs: lhs, addend: lhs -> result: lhs", "$lhs `,` $rhs `,` $addend attr-dict `:` type($lhs)"))
}

keywords! {
    /// How `vector.reduction` combines two elements.
    CombiningKind {
        Add "add", Mul "mul", MinUI "minui", MinSI "minsi", MinNumF "minnumf", MaxUI "maxui",
        MaxSI "maxsi", MaxNumF "maxnumf", And "and", Or "or", Xor "xor", MinimumF "minimumf",
        MaximumF "maximumf",
    }
}

static KIND: Enumeration = Enumeration::cases("vector.kind", CombiningKind::KEYWORDS);

impl CombiningKind {
    fn from_attribute(m: &Module, kind: Attribute) -> Option<Self> {
        Some(Self::ALL[KIND.value(m, kind)? as usize])
    }

    /// Whether it can combine elements of the type `ty`.
    pub fn accepts(self, module: &Module, ty: Type) -> bool {
        ty.bit_width(module).is_some()
            && (matches!(self, Self::Add | Self::Mul)
                || self.keyword().ends_with('f') == ty.float_kind(module).is_some())
    }
}

view! {
    /// `vector.reduction`: the elements of a vector of rank 0 or 1, combined from first to last.
    ReductionOp = "vector.reduction", |module, op| {
        /// How two elements are combined.
        kind: CombiningKind = op
            .property(module, "kind")
            .and_then(|kind| CombiningKind::from_attribute(module, kind))
            .expect("verified"),
        /// The vector.
        vector: Value = op.operand(module, 0),
        /// The value to start from.
        accumulator: Option<Value> = op.operands(module).get(1).copied(),
    }
}

/// `accumulator`, if any, and the elements of `vector`, combined in that order.
pub fn reduction(
    b: &mut Builder,
    kind: CombiningKind,
    vector: Value,
    accumulator: Option<Value>,
) -> Value {
    let kind = KIND.attribute(b, kind as u32);
    let element = element_of(b, vector);
    let op = b.op(ReductionOp::NAME).property("kind", kind);
    op.operands(&[vector]).operands(accumulator.as_slice()).value(element)
}

fn define_reduction() -> OpDefinition {
    let fastmath = Property::optional("fastmath", |m, flags| {
        flags.as_opaque(m).is_some_and(|text| text.starts_with("arith.fastmath<"))
    });
    OpDefinition::new(ReductionOp::NAME)
        .operands(1..=2)
        .results(1..=1)
        .traits(Traits::PURE)
        .property(Property::required("kind", |m, kind| {
            CombiningKind::from_attribute(m, kind).is_some()
        }))
        .property(fastmath.with_default("#arith.fastmath<none>"))
        .verify(|m, op| {
            let (shape, element) = Vector.ranked(m, op.operand(m, 0), "operand")?;
            ensure!(shape.len() <= 1, "expects a vector of rank 0 or 1");
            let mut scalars = op.operand_types(m).skip(1).chain(op.result_types(m));
            ensure!(scalars.all(|ty| ty == element), "expects the element type of its vector");
            let kind = ReductionOp::wrap(op).kind(m);
            ensure!(kind.accepts(m, element), "cannot apply '{}' to this type", kind.keyword());
            Ok(())
        })
.with(Syntax::format("vector, accumulator?: result -> result", "$kind `,` $vector (`,` $accumulator^)? (`fastmath` `` $fastmath^)? attr-dict `:` \
             type($vector) `into` type($result)").spell("kind", Spelling::Enum(&KIND)))
}
