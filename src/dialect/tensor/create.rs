//! Ops that make a tensor from nothing, or from scalars.

use crate::dialect::Mixed;
use crate::dialect::shaped::rules::{
    Family::Tensor, element_count, element_of, shape_of, verify_indices,
};
use crate::dialect::shaped::{ensure, fold, run, view};
use crate::interp::{Array, Dimension, Fault, Meaning, Registers, Schedule, Translator};
use crate::ir::{Block, Module, Op, OpDefinition, OpView, Traits, Type, Types, Value, Values};
use crate::rewrite::Builder;
use crate::text::Syntax;

pub(super) fn definitions() -> [OpDefinition; 5] {
    [define_empty(), define_from_elements(), define_splat(), define_generate(), define_yield()]
}

/// Whether the op's operands from `first` on are constants that are valid sizes.
fn has_valid_sizes(m: &Module, op: Op, first: usize) -> bool {
    op.operands(m)[first..].iter().all(|size| size.as_constant_int(m) >= Some(0))
}

view! {
    /// `tensor.empty`: a tensor whose elements are poison.
    EmptyOp = "tensor.empty", |module, op| {
        /// The size of each dimension that is `?` in the type.
        dynamic_sizes: &[Value] = op.operands(module),
    }
}

/// A tensor of the type `ty` whose elements are poison, with a size for each `?` in its shape.
pub fn empty(b: &mut Builder, ty: Type, dynamic_sizes: &[Value]) -> Value {
    b.op(EmptyOp::NAME).operands(dynamic_sizes).value(ty)
}

fn define_empty() -> OpDefinition {
    OpDefinition::new(EmptyOp::NAME)
        .operands(..)
        .results(1..=1)
        .traits(Traits::NO_EFFECT)
        .speculatable_if(|m, op| has_valid_sizes(m, op, 0))
        .verify(|m, op| Tensor.verify_dynamic_sizes(m, op, op.operands(m)))
        .with(Syntax::format(
            "sizes*: index -> tensor",
            "`(` $sizes `)` attr-dict `:` type($tensor)",
        ))
        .with(run::with_shape(|step, shape| step.splat(&run::resolve(step, 0, shape)?, None)))
}

view! {
    /// `tensor.from_elements`: a tensor of its operands.
    FromElementsOp = "tensor.from_elements", |module, op| {
        /// The elements, in row-major order.
        elements: &[Value] = op.operands(module),
    }
}

/// A tensor of the static type `ty`, with `elements` in row-major order.
pub fn from_elements(b: &mut Builder, ty: Type, elements: &[Value]) -> Value {
    b.op(FromElementsOp::NAME).operands(elements).value(ty)
}

fn define_from_elements() -> OpDefinition {
    OpDefinition::new(FromElementsOp::NAME)
        .operands(..)
        .results(1..=1)
        .traits(Traits::PURE)
        .verify(|m, op| {
            let (shape, element) = Tensor.ranked(m, op.result(m, 0), "result")?;
            let fits = element_count(shape) == Some(op.operands(m).len() as i64);
            ensure!(fits, "expects an operand for each element of a static shape");
            ensure!(op.operand_types(m).all(|ty| ty == element), "expects the element type");
            Ok(())
        })
        .fold(fold::to_dense)
        .with(
            Syntax::format(
                "elements*: element(tensor) -> tensor",
                "$elements attr-dict `:` type($tensor)",
            )
            .named(&["from_elements"]),
        )
        .with(run::with_shape(|step, shape| {
            let elements = (0..step.reserve(shape)?).map(|at| step.scalar(at)).collect();
            Ok(Array { shape: shape.clone(), elements })
        }))
}

view! {
    /// `tensor.splat`: a tensor whose elements are all the same.
    SplatOp = "tensor.splat", |module, op| {
        /// The element.
        value: Value = op.operand(module, 0),
        /// The size of each dimension that is `?` in the type.
        dynamic_sizes: &[Value] = &op.operands(module)[1..],
    }
}

/// A tensor of `shape` that is `value` throughout, with a size for each `?` in the shape.
pub fn splat(b: &mut Builder, value: Value, shape: &[i64], dynamic_sizes: &[Value]) -> Value {
    let element = value.ty(b);
    let ty = b.tensor_type(shape, element);
    b.op(SplatOp::NAME).operands(&[value]).operands(dynamic_sizes).value(ty)
}

fn define_splat() -> OpDefinition {
    OpDefinition::new(SplatOp::NAME)
        .operands(1..)
        .results(1..=1)
        .traits(Traits::NO_EFFECT)
        .speculatable_if(|m, op| has_valid_sizes(m, op, 1))
        .verify(|m, op| {
            Tensor.verify_dynamic_sizes(m, op, &op.operands(m)[1..])?;
            let fits = op.operand(m, 0).ty(m) == element_of(m, op.result(m, 0));
            ensure!(fits, "expects the element type");
            Ok(())
        })
        .fold(fold::to_dense)
        .with(
            Syntax::format(
                "value: element(tensor), sizes*: index -> tensor",
                "$value (`[` $sizes^ `]`)? attr-dict `:` type($tensor)",
            )
            .named(&["splat"]),
        )
        .with(run::with_shape(|step, shape| {
            step.splat(&run::resolve(step, 1, shape)?, step.scalar(0))
        }))
}

view! {
    /// `tensor.generate`: a tensor whose elements its body computes from their indices.
    GenerateOp = "tensor.generate", |module, op| {
        /// The size of each dimension that is `?` in the type.
        dynamic_sizes: &[Value] = op.operands(module),
        /// The block, which takes an index for each dimension and yields the element.
        body: Block = op.body(module, 0),
    }
}

/// A tensor of the type `ty`, whose element at some indices is what `body` builds from them.
pub fn generate(
    b: &mut Builder,
    ty: Type,
    dynamic_sizes: &[Value],
    body: impl FnOnce(&mut Builder, &[Value]) -> Value,
) -> Value {
    let op = b.op(GenerateOp::NAME).operands(dynamic_sizes).results(&[ty]).regions(1).build();
    let (region, rank) = (op.region(b, 0), ty.shape(b).map_or(0, <[i64]>::len));
    let block = b.append_block(region, &Types::from_elem(Type::INDEX, rank));
    let indices = Values::from_slice(block.arguments(b));
    let mut inner = b.at_end(block);
    let element = body(&mut inner, &indices);
    inner.op(YieldOp::NAME).operands(&[element]).build();
    op.result(b, 0)
}

fn define_generate() -> OpDefinition {
    OpDefinition::new(GenerateOp::NAME)
        .operands(..)
        .results(1..=1)
        .regions(1..=1)
        .traits(Traits::SINGLE_BLOCK | Traits::RECURSIVE_EFFECTS)
        .speculatable_if(|m, op| has_valid_sizes(m, op, 0))
        .verify(|m, op| {
            Tensor.verify_dynamic_sizes(m, op, op.operands(m))?;
            let (shape, element) = Tensor.ranked(m, op.result(m, 0), "result")?;
            let body = op.region(m, 0).entry(m).ok_or("expects a body")?;
            verify_indices(m, body.arguments(m), shape.len(), "block arguments")?;
            let end = body.terminator(m);
            let fits = end.is::<YieldOp>(m) && end.operand_types(m).eq([element]);
            ensure!(fits, "expects its body to end in a 'tensor.yield' of the element type");
            Ok(())
        })
        .with(
            Syntax::format("sizes*: index -> tensor", "$sizes region attr-dict `:` type($tensor)")
                .named(&["generated"]),
        )
        .with(Meaning::translate(translate_generate))
}

fn translate_generate(t: &mut Translator, op: Op) -> Result<(), Fault> {
    let m = t.module();
    run::expect_flat(m, op)?;
    let (result, body) = (op.result(m, 0), op.body(m, 0));
    let (shape, indices) = (shape_of(m, result), body.arguments(m));
    t.evaluate(move |step| step.splat(&run::resolve(step, 0, shape)?, None));
    let dimension = |(&induction, size): (&Value, Mixed)| {
        let upper = run::register(t, size);
        Dimension { induction, lower: t.constant(0), upper, step: t.constant(1) }
    };
    let dimensions: Vec<_> =
        indices.iter().zip(Mixed::join(shape, op.operands(m))).map(dimension).collect();
    t.repeat(&dimensions, Schedule::Parallel, body, move |t| {
        let values =
            [body.terminator(m).operand(m, 0), result].into_iter().chain(indices.iter().copied());
        let inputs: Registers = values.map(|value| t.register(value)).collect();
        t.evaluate_on(&inputs, &[], |step| {
            let (element, indices) = (step.scalar(0), step.ints(2..step.operand_count())?);
            let tensor = step.array_mut(1)?;
            tensor.locate(&indices).map(|at| tensor.elements[at] = element)
        });
    })
}

view! {
    /// `tensor.yield`: ends the body of a `tensor.generate`.
    YieldOp = "tensor.yield", |module, op| {
        /// The element.
        value: Value = op.operand(module, 0),
    }
}

fn define_yield() -> OpDefinition {
    let definition = OpDefinition::new(YieldOp::NAME).arity(1, 0);
    definition
        .traits(Traits::TERMINATOR | Traits::PURE)
        .verify(|m, op| {
            let parent = op.parent_op(m).map(|parent| parent.name(m));
            let fits = matches!(parent, Some(GenerateOp::NAME | "tensor.pad"));
            ensure!(fits, "must be in a 'tensor.generate' or a 'tensor.pad'");
            Ok(())
        })
        .with(Syntax::format("value", "$value attr-dict `:` type($value)"))
}
