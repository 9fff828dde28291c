//! Ops that read and write the elements of buffers.

use smallvec::smallvec;

use crate::dialect::keywords::keywords;
use crate::dialect::shaped::rules::{Family::MemRef, element_of, int_of_type, verify_compatible};
use crate::dialect::shaped::{ensure, memory, run, view};
use crate::interp::{Fault, Function, Looseness, Meaning, Operation, Step, Translator};
use crate::ir::{Attribute, Effect, Module, Op, OpDefinition, OpView, Property, Type, Value};
use crate::rewrite::Builder;
use crate::text::{Spelling, Syntax};

pub(super) fn definitions() -> [OpDefinition; 4] {
    [define_load(), define_store(), define_atomic_rmw(), define_copy()]
}

view! {
    /// `memref.load`: reads one element.
    LoadOp = "memref.load", |module, op| {
        /// The memref.
        memref: Value = op.operand(module, 0),
        /// An index for each dimension.
        indices: &[Value] = &op.operands(module)[1..],
    }
}

/// The element of `memref` at `indices`.
pub fn load(b: &mut Builder, memref: Value, indices: &[Value]) -> Value {
    let element = element_of(b, memref);
    b.op(LoadOp::NAME).operands(&[memref]).operands(indices).value(element)
}

fn define_load() -> OpDefinition {
    memory::define_load(LoadOp::NAME)
        .verify(|m, op| MemRef.verify_access(m, op.operands(m), op.result(m, 0)))
        .with(Syntax::format(
            "memref, indices*: index -> value: element(memref)",
            "$memref `[` $indices `]` attr-dict `:` type($memref)",
        ))
        .with(run::load())
}

view! {
    /// `memref.store`: writes one element.
    StoreOp = "memref.store", |module, op| {
        /// What is written.
        value: Value = op.operand(module, 0),
        /// The memref.
        memref: Value = op.operand(module, 1),
        /// An index for each dimension.
        indices: &[Value] = &op.operands(module)[2..],
    }
}

/// Writes `value` to `memref` at `indices`.
pub fn store(b: &mut Builder, value: Value, memref: Value, indices: &[Value]) -> StoreOp {
    StoreOp::wrap(b.op(StoreOp::NAME).operands(&[value, memref]).operands(indices).build())
}

fn define_store() -> OpDefinition {
    memory::define_store(StoreOp::NAME)
        .verify(|m, op| MemRef.verify_access(m, &op.operands(m)[1..], op.operand(m, 0)))
        .with(Syntax::format(
            "value: element(memref), memref, indices*: index",
            "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)",
        ))
        .with(Meaning::translate(|t, op| {
            let (m, op) = (t.module(), StoreOp::wrap(op));
            t.store(op.value(m), op.memref(m), op.indices(m))
        }))
}

keywords! {
    /// How `memref.atomic_rmw` combines the element with its operand.
    AtomicKind {
        AddF "addf", AddI "addi", AndI "andi", Assign "assign", MaximumF "maximumf",
        MaxNumF "maxnumf", MaxS "maxs", MaxU "maxu", MinimumF "minimumf", MinNumF "minnumf",
        MinS "mins", MinU "minu", MulF "mulf", MulI "muli", OrI "ori", XorI "xori",
    }
}

impl AtomicKind {
    fn from_attribute(m: &Module, number: Attribute) -> Option<Self> {
        Self::ALL.get(usize::try_from(int_of_type(m, number, Type::I64)?).ok()?).copied()
    }

    fn function(self) -> Option<Function> {
        Some(match self {
            Self::Assign => return None,
            Self::AddF => Function::AddF,
            Self::AddI => Function::Add,
            Self::AndI => Function::And,
            Self::MaximumF => Function::MaximumF,
            Self::MaxNumF => Function::MaxNumF,
            Self::MaxS => Function::MaxS,
            Self::MaxU => Function::MaxU,
            Self::MinimumF => Function::MinimumF,
            Self::MinNumF => Function::MinNumF,
            Self::MinS => Function::MinS,
            Self::MinU => Function::MinU,
            Self::MulF => Function::MulF,
            Self::MulI => Function::Mul,
            Self::OrI => Function::Or,
            Self::XorI => Function::Xor,
        })
    }

    /// Whether it can combine elements of the type `ty`.
    pub fn accepts(self, module: &Module, ty: Type) -> bool {
        let (is_float, is_int) = (ty.float_kind(module).is_some(), ty.int_width(module).is_some());
        match self {
            Self::Assign => is_float || is_int,
            _ if self.name().ends_with('f') => is_float,
            _ => is_int,
        }
    }
}

view! {
    /// `memref.atomic_rmw`: updates one element in one step, and returns what it was.
    AtomicRmwOp = "memref.atomic_rmw", |module, op| {
        /// How the element is updated.
        kind: AtomicKind = op
            .property(module, "kind")
            .and_then(|kind| AtomicKind::from_attribute(module, kind))
            .expect("verified"),
        /// What the element is combined with.
        value: Value = op.operand(module, 0),
        /// The memref.
        memref: Value = op.operand(module, 1),
        /// An index for each dimension.
        indices: &[Value] = &op.operands(module)[2..],
    }
}

/// Combines the element of `memref` at `indices` with `value`, and returns what it was.
pub fn atomic_rmw(
    b: &mut Builder,
    kind: AtomicKind,
    value: Value,
    memref: Value,
    indices: &[Value],
) -> Value {
    let (kind, ty) = (b.int_attr(Type::I64, kind as i64), value.ty(b));
    let op = b.op(AtomicRmwOp::NAME).property("kind", kind);
    op.operands(&[value, memref]).operands(indices).value(ty)
}

fn define_atomic_rmw() -> OpDefinition {
    OpDefinition::new(AtomicRmwOp::NAME)
        .operands(2..)
        .results(1..=1)
        .property(Property::required("kind", |m, kind| {
            AtomicKind::from_attribute(m, kind).is_some()
        }))
        .effects(|m, op| smallvec![Effect::Read(op.operand(m, 1)), Effect::Write(op.operand(m, 1))])
        .verify(|m, op| {
            MemRef.verify_access(m, &op.operands(m)[1..], op.operand(m, 0))?;
            let (kind, ty) = (AtomicRmwOp::wrap(op).kind(m), op.operand(m, 0).ty(m));
            ensure!(op.result(m, 0).ty(m) == ty, "expects to return the element type");
            ensure!(kind.accepts(m, ty), "cannot apply '{}' to this type", kind.name());
            Ok(())
        })
        .with(
            Syntax::format(
                "value, memref, indices*: index -> old",
                "$kind $value `,` $memref `[` $indices `]` attr-dict `:` `(` type($value) `,` \
             type($memref) `)` `->` type($old)",
            )
            .spell("kind", Spelling::Keyword(Type::I64, AtomicKind::NAMES)),
        )
        .with(Meaning::translate(translate_atomic_rmw))
}

fn translate_atomic_rmw(t: &mut Translator, op: Op) -> Result<(), Fault> {
    let m = t.module();
    let (kind, element) = (AtomicRmwOp::wrap(op).kind(m), run::numeric_kind(m, op.result(m, 0))?);
    let operation = kind.function().map(|function| Operation::new(function, element));
    let among_equals = match kind {
        _ if op.is_used(m) => Looseness::ORDER,
        AtomicKind::Assign => Looseness::ORDER,
        AtomicKind::AddF | AtomicKind::MulF => Looseness::FLOAT_ORDER,
        _ => Looseness::empty(),
    };
    t.evaluate(move |step| {
        let (value, view) = (step.scalar(0), step.view(1)?);
        let cell = view.locate(&step.ints(2..step.operand_count())?)?;
        let update = |old| operation.map_or(Ok(value), |operation| operation.apply(&[old, value]));
        step.atomic(view.buffer, cell, (kind as u32, among_equals), update)
    });
    Ok(())
}

view! {
    /// `memref.copy`: copies every element between two memrefs of one shape.
    CopyOp = "memref.copy", |module, op| {
        /// What is read.
        source: Value = op.operand(module, 0),
        /// What is written.
        target: Value = op.operand(module, 1),
    }
}

/// Copies the elements of `source` to `target`.
pub fn copy(b: &mut Builder, source: Value, target: Value) -> CopyOp {
    CopyOp::wrap(b.op(CopyOp::NAME).operands(&[source, target]).build())
}

fn define_copy() -> OpDefinition {
    OpDefinition::new(CopyOp::NAME)
        .arity(2, 0)
        .effects(|m, op| smallvec![Effect::Read(op.operand(m, 0)), Effect::Write(op.operand(m, 1))])
        .verify(|m, op| {
            MemRef.element(m, op.operand(m, 0), "source")?;
            MemRef.element(m, op.operand(m, 1), "target")?;
            verify_compatible(m, op.operand(m, 0), op.operand(m, 1))
        })
        .with(Syntax::format(
            "source, target",
            "$source `,` $target attr-dict `:` type($source) `to` type($target)",
        ))
        .with(Meaning::evaluate(run_copy))
}

/// Everything is read before anything is written, so the two may overlap.
fn run_copy(step: &mut Step) -> Result<(), Fault> {
    let (source, target) = (step.view(0)?, step.view(1)?);
    run::expect(source.sizes == target.sizes, "the shapes differ")?;
    let mut elements = Vec::with_capacity(step.reserve(&source.sizes)?);
    for cell in source.cells() {
        elements.push(step.read(source.buffer, cell)?);
    }
    target.cells().zip(elements).try_for_each(|(cell, it)| step.write(target.buffer, cell, it))
}
