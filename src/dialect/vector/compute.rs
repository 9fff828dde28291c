//! Ops that compute the elements of vectors.

use crate::dialect::elementwise::flags::{FASTMATH, FASTMATH_WORDS, fastmath_flags};
use crate::dialect::keywords::keywords;
use crate::dialect::shaped::rules::{Family::Vector, element_of};
use crate::dialect::shaped::{ensure, run, view};
use crate::interp::{Array, Fault, Function, Looseness, Meaning, Operation, Translator};
use crate::ir::{Attribute, Module, Op, OpDefinition, OpView, Property, Traits, Type, Value};
use crate::rewrite::Builder;
use crate::text::{Enumeration, Spelling, Syntax};

pub(super) fn definitions() -> [OpDefinition; 3] {
    [define_step(), define_fma(), define_reduction()]
}

/// The vector of the indices from 0 up to `length`.
pub fn step(b: &mut Builder, length: i64) -> Value {
    let ty = b.vector_type(&[length], Type::INDEX);
    b.op("vector.step").value(ty)
}

fn define_step() -> OpDefinition {
    OpDefinition::new("vector.step")
        .arity(0, 1)
        .traits(Traits::PURE)
        .verify(|m, op| {
            let (shape, element) = Vector.ranked(m, op.result(m, 0), "result")?;
            ensure!(shape.len() == 1 && element == Type::INDEX, "expects one dimension of 'index'");
            Ok(())
        })
        .with(Syntax::format("-> vector", "attr-dict `:` type($vector)"))
        .with(run::with_shape(|step, shape| {
            let elements = (0..step.reserve(shape)? as u64).map(Some).collect();
            Ok(Array { shape: shape.clone(), elements })
        }))
}

/// `lhs * rhs + addend` on vectors of floats, rounded once.
pub fn fma(b: &mut Builder, lhs: Value, rhs: Value, addend: Value) -> Value {
    let ty = lhs.ty(b);
    b.op("vector.fma").operands(&[lhs, rhs, addend]).value(ty)
}

fn define_fma() -> OpDefinition {
    OpDefinition::new("vector.fma")
        .arity(3, 1)
        .traits(Traits::PURE)
        .verify(|m, op| {
            let result = op.result(m, 0);
            ensure!(Vector.element(m, result, "result")?.float_kind(m).is_some(), "expects floats");
            ensure!(
                op.operand_types(m).all(|ty| ty == result.ty(m)),
                "expects one type throughout"
            );
            Ok(())
        })
        .with(Syntax::format(
            "lhs, rhs: lhs, addend: lhs -> result: lhs",
            "$lhs `,` $rhs `,` $addend attr-dict `:` type($lhs)",
        ))
        .with(run::prepared(
            |m, op| run::numeric_kind(m, op.result(m, 0)),
            |step, kind| {
                let fma = Operation::new(Function::Fma, kind.clone()?);
                let (lhs, rhs, mut sum) = (step.array(0)?, step.array(1)?, step.take_array(2)?);
                step.charge(sum.elements.len())?;
                for ((sum, &lhs), &rhs) in
                    sum.elements.iter_mut().zip(&lhs.elements).zip(&rhs.elements)
                {
                    *sum = fma.apply(&[lhs, rhs, *sum])?;
                }
                Ok(sum)
            },
        ))
}

keywords! {
    /// How `vector.reduction` combines two elements.
    CombiningKind {
        Add "add", Mul "mul", MinUI "minui", MinSI "minsi", MinNumF "minnumf", MaxUI "maxui",
        MaxSI "maxsi", MaxNumF "maxnumf", And "and", Or "or", Xor "xor", MinimumF "minimumf",
        MaximumF "maximumf",
    }
}

static KIND: Enumeration = Enumeration::cases("vector.kind", CombiningKind::NAMES);

impl CombiningKind {
    fn from_attribute(m: &Module, kind: Attribute) -> Option<Self> {
        Some(Self::ALL[KIND.value(m, kind)? as usize])
    }

    fn function(self, is_float: bool) -> Function {
        match self {
            Self::Add if is_float => Function::AddF,
            Self::Mul if is_float => Function::MulF,
            Self::Add => Function::Add,
            Self::Mul => Function::Mul,
            Self::MinUI => Function::MinU,
            Self::MinSI => Function::MinS,
            Self::MinNumF => Function::MinNumF,
            Self::MaxUI => Function::MaxU,
            Self::MaxSI => Function::MaxS,
            Self::MaxNumF => Function::MaxNumF,
            Self::And => Function::And,
            Self::Or => Function::Or,
            Self::Xor => Function::Xor,
            Self::MinimumF => Function::MinimumF,
            Self::MaximumF => Function::MaximumF,
        }
    }

    /// Whether it can combine elements of the type `ty`.
    pub fn accepts(self, module: &Module, ty: Type) -> bool {
        ty.bit_width(module).is_some()
            && (matches!(self, Self::Add | Self::Mul)
                || self.name().ends_with('f') == ty.float_kind(module).is_some())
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
    OpDefinition::new(ReductionOp::NAME)
        .operands(1..=2)
        .results(1..=1)
        .traits(Traits::PURE)
        .property(Property::required("kind", |m, kind| {
            CombiningKind::from_attribute(m, kind).is_some()
        }))
        .property(FASTMATH)
        .verify(|m, op| {
            let (shape, element) = Vector.ranked(m, op.operand(m, 0), "operand")?;
            ensure!(shape.len() <= 1, "expects a vector of rank 0 or 1");
            let mut scalars = op.operand_types(m).skip(1).chain(op.result_types(m));
            ensure!(scalars.all(|ty| ty == element), "expects the element type of its vector");
            let kind = ReductionOp::wrap(op).kind(m);
            ensure!(kind.accepts(m, element), "cannot apply '{}' to this type", kind.name());
            Ok(())
        })
        .with(
            Syntax::format(
                "vector, accumulator?: result -> result",
                "$kind `,` $vector (`,` $accumulator^)? (`fastmath` `` $fastmath^)? attr-dict `:` \
             type($vector) `into` type($result)",
            )
            .spell("kind", Spelling::Enum(&KIND))
            .spell("fastmath", Spelling::Enum(&FASTMATH_WORDS)),
        )
        .with(Meaning::translate(translate_reduction))
}

fn translate_reduction(t: &mut Translator, op: Op) -> Result<(), Fault> {
    let m = t.module();
    run::expect_flat(m, op)?;
    let element = run::numeric_kind(m, op.result(m, 0))?;
    let function = ReductionOp::wrap(op).kind(m).function(element.is_float());
    if !fastmath_flags(m, op).is_empty() {
        t.loosen(Looseness::FAST_MATH);
    }
    // MLIR starts a sum of floats from +0, which shows where every element is -0.
    let neutral = matches!(function, Function::AddF).then_some(Some(0));
    let operation = Operation::new(function, element);
    t.evaluate(move |step| {
        let vector = step.array(0)?;
        step.charge(vector.elements.len())?;
        let start = if step.operand_count() > 1 { Some(step.scalar(1)) } else { neutral };
        let mut scalars = start.into_iter().chain(vector.elements.iter().copied());
        let first = scalars.next().flatten();
        scalars.try_fold(first, |combined, next| operation.apply(&[combined, next]))
    });
    Ok(())
}
