//! Ops that give another view of a buffer.

use rustc_hash::FxHashMap;

use crate::dialect::shaped::layout::{
    StridedLayout, add, explicit_layout, multiply, verify_same_memory_space, verify_strided,
};
use crate::dialect::shaped::rules::{
    Family::MemRef, implies, int_of_type, is_power_of_two, may_be_equal, shape_of,
    shape_surely_fits, verify_compatible, verify_same_element,
};
use crate::dialect::shaped::{conversion_syntax, ensure, fold, run, slice, view};
use crate::dialect::{Mixed, Slice};
use crate::interp::{Datum, Fault, Meaning, Step, View, row_major};
use crate::ir::{
    DYNAMIC, Module, Op, OpDefinition, OpView, Property, Traits, Type, Types, Value, Values,
    Verdict,
};
use crate::rewrite::Builder;
use crate::text::{Spelling, Syntax};

pub(super) fn definitions() -> [OpDefinition; 5] {
    [
        define_cast(),
        define_subview(),
        define_reinterpret_cast(),
        define_assume_alignment(),
        define_distinct_objects(),
    ]
}

/// Checks that the op's source and result are memrefs of one element type and memory space.
pub(super) fn verify_view(m: &Module, op: Op) -> Result<(Value, Value), String> {
    let (source, result) = (op.operand(m, 0), op.result(m, 0));
    MemRef.element(m, source, "source")?;
    MemRef.element(m, result, "result")?;
    verify_same_element(m, source, result)?;
    verify_same_memory_space(m, source, result)?;
    Ok((source, result))
}

/// As [`run::prepared`], for an op that makes a view from its first operand, or poison from poison.
pub(super) fn viewing<P: 'static>(
    prepare: fn(&Module, Op) -> P,
    run: fn(&Step, &View, &P) -> Result<View, Fault>,
) -> Meaning {
    Meaning::translate(move |t, op| {
        let plan = prepare(t.module(), op);
        t.evaluate(move |step| match step.operand(0) {
            Datum::View(source) => run(step, &source, &plan).map(Datum::from),
            _ => Ok(Datum::Poison),
        });
        Ok(())
    })
}

view! {
    /// `memref.cast`: the same view, under a type that states more or less about it.
    CastOp = "memref.cast", |module, op| {
        /// The memref.
        source: Value = op.operand(module, 0),
    }
}

/// `source` as a `ty`. It is undefined behaviour if it does not fit that type.
pub fn cast(b: &mut Builder, source: Value, ty: Type) -> Value {
    b.op(CastOp::NAME).operands(&[source]).value(ty)
}

fn define_cast() -> OpDefinition {
    OpDefinition::new(CastOp::NAME)
        .arity(1, 1)
        .traits(Traits::NO_EFFECT)
        .speculatable_if(|m, op| {
            let (from, to) = (op.operand(m, 0).ty(m), op.result(m, 0).ty(m));
            shape_surely_fits(m, from, to) && layout_surely_fits(m, from, to)
        })
        .verify(|m, op| {
            let (source, result) = verify_view(m, op)?;
            verify_compatible(m, source, result)?;
            let (from, to) = (source.ty(m), result.ty(m));
            ensure!(from.shape(m).or(to.shape(m)).is_some(), "expects a ranked type");
            let are_ranked = from.shape(m).and(to.shape(m)).is_some();
            if are_ranked && explicit_layout(m, from) != explicit_layout(m, to) {
                let from = verify_strided(m, source, "source")?;
                let to = verify_strided(m, result, "result")?;
                let fits = from.strides.iter().zip(&to.strides).all(|(&a, &b)| may_be_equal(a, b));
                ensure!(fits && may_be_equal(from.offset, to.offset), "expects compatible layouts");
            }
            Ok(())
        })
        .fold(fold::cast)
        .with(conversion_syntax().named(&["cast"]))
        .with(viewing(
            |m, op| Claims::new(m, op, Some(op.operand(m, 0).ty(m))),
            |step, source, claims| claims.check(step, source.clone()),
        ))
}

/// What the type of an op's result says about its layout, and the run has yet to check.
struct Claims {
    layout: Option<StridedLayout>,
    is_row_major: bool,
}

impl Claims {
    /// The claims beyond those of the type `known`.
    fn new(m: &Module, op: Op, known: Option<Type>) -> Self {
        let ty = op.result(m, 0).ty(m);
        let mut layout = StridedLayout::of(m, ty)
            .filter(|_| !known.is_some_and(|known| layout_surely_fits(m, known, ty)));
        let is_row_major = layout.is_some() && explicit_layout(m, ty).is_none();
        // The machine lays out a buffer whose layout is a map in its own way.
        if let (Some(layout), Some(known)) =
            (&mut layout, known.and_then(|ty| StridedLayout::of(m, ty)))
        {
            let claims = layout.strides.iter_mut().chain([&mut layout.offset]);
            let pairs = claims.zip(known.strides.into_iter().chain([known.offset]));
            pairs
                .filter(|(claim, known)| **claim == *known)
                .for_each(|(claim, _)| *claim = DYNAMIC);
        }
        Self { layout, is_row_major }
    }

    fn check(&self, step: &Step, view: View) -> Result<View, Fault> {
        run::expect_result_shape(step, &view.clone().into())?;
        if let Some(layout) = self.layout.as_ref().filter(|_| !view.sizes.contains(&0)) {
            let claimed = if self.is_row_major { &row_major(&view.sizes) } else { &layout.strides };
            let fits =
                |dim: usize| view.sizes[dim] == 1 || may_be_equal(claimed[dim], view.strides[dim]);
            let fits = (0..claimed.len()).all(fits) && may_be_equal(layout.offset, view.offset);
            run::expect(fits, "the layout does not fit the type of the result")?;
        }
        Ok(view)
    }
}

/// Whether every memref of the type `from` has a layout that fits the compatible type `to`.
fn layout_surely_fits(m: &Module, from: Type, to: Type) -> bool {
    let is_implied = || {
        let (known, claimed) = (StridedLayout::of(m, from)?, StridedLayout::of(m, to)?);
        // The identity layout also makes a claim about the strides that it leaves dynamic.
        let is_stated = explicit_layout(m, to).is_some() || !claimed.strides.contains(&DYNAMIC);
        let offset_fits = implies(&[known.offset], &[claimed.offset]);
        Some(is_stated && offset_fits && implies(&known.strides, &claimed.strides))
    };
    let is_same = from.shape(m).is_some() && explicit_layout(m, from) == explicit_layout(m, to);
    to.shape(m).is_none() || is_same || is_implied() == Some(true)
}

view! {
    /// `memref.subview`: a slice of a memref, in the same buffer.
    SubViewOp = "memref.subview", |module, op| {
        /// The memref.
        source: Value = op.operand(module, 0),
        /// The part of it that the result shows.
        slice: Slice = Slice::of(module, op, 1),
    }
}

/// A view of `slice` of `source`, with the same rank.
///
/// # Panics
/// If `source` has no strided layout.
pub fn subview(b: &mut Builder, source: Value, slice: &Slice) -> Value {
    subview_with_shape(b, source, slice, &slice.shape())
}

/// A view of `slice` of `source`, whose `shape` leaves out some of the slice's sizes of 1.
///
/// # Panics
/// If `source` has no strided layout, or `shape` is not such a shape.
pub fn subview_with_shape(b: &mut Builder, source: Value, slice: &Slice, shape: &[i64]) -> Value {
    let like = source.ty(b);
    let whole = StridedLayout::of(b, like).expect("the source has a strided layout");
    let [offsets, steps] = [&slice.offsets, &slice.strides].map(|list| Mixed::split(list).0);
    let mut layout = sliced_layout(whole, &offsets, &steps);
    let kept = slice::kept_dims(&slice.shape(), shape).expect("the shape is that of the slice");
    layout.strides = kept.iter().map(|&dim| layout.strides[dim]).collect();
    let ty = layout.memref_type(b, shape, like);
    slice.build(b, SubViewOp::NAME, &[source], &[ty]).result(b, 0)
}

fn sliced_layout(mut layout: StridedLayout, offsets: &[i64], steps: &[i64]) -> StridedLayout {
    for ((stride, &offset), &step) in layout.strides.iter_mut().zip(offsets).zip(steps) {
        layout.offset = add(layout.offset, multiply(offset, *stride));
        *stride = multiply(*stride, step);
    }
    layout
}

fn define_subview() -> OpDefinition {
    slice::define_taking(SubViewOp::NAME, &["subview"])
        .verify(|m, op| {
            let (source, result) = verify_view(m, op)?;
            let whole = verify_strided(m, source, "source")?;
            let found = verify_strided(m, result, "result")?;
            slice::verify(m, op, 1, source, result)?;
            let [offsets, sizes, steps] = slice::static_lists(m, op);
            let expected = sliced_layout(whole, offsets, steps);
            ensure!(found.offset == expected.offset, "expects a result with the slice's offset");
            let fits = strides_fit(sizes, &expected.strides, &found.strides);
            ensure!(fits, "expects a result with the slice's strides");
            Ok(())
        })
        .fold(|m, op| slice::fold_whole(m, op, 1, op.operand(m, 0)))
        .with(viewing(slice::Plan::taking, |step, source, plan| {
            let (offset, sizes, strides) = plan.locate(step, &source.sizes, &source.strides)?;
            Ok(View {
                buffer: source.buffer,
                offset: source.offset.wrapping_add(offset),
                sizes,
                strides,
            })
        }))
}

/// Whether `reduced` is `strides` without those of some dimensions of size 1. Of several such
/// dimensions with one stride, MLIR drops the first.
fn strides_fit(sizes: &[i64], strides: &[i64], reduced: &[i64]) -> bool {
    if strides.len() == reduced.len() {
        return strides == reduced;
    }
    let mut spare = FxHashMap::<i64, isize>::default();
    strides.iter().for_each(|&stride| *spare.entry(stride).or_default() += 1);
    reduced.iter().for_each(|&stride| *spare.entry(stride).or_default() -= 1);
    let is_kept = |&(&size, &stride): &(&i64, &i64)| {
        let spare = spare.entry(stride).or_default();
        let is_dropped = size == 1 && *spare > 0;
        *spare -= isize::from(is_dropped);
        !is_dropped
    };
    sizes.iter().zip(strides).filter(is_kept).map(|(_, stride)| stride).eq(reduced)
}

view! {
    /// `memref.reinterpret_cast`: a view of a memref's buffer, whatever the memref showed of it.
    ReinterpretCastOp = "memref.reinterpret_cast", |module, op| {
        /// The memref.
        source: Value = op.operand(module, 0),
        /// The one offset from the start of the buffer, and the sizes and strides of the result.
        slice: Slice = Slice::of(module, op, 1),
    }
}

/// A view of the buffer of `source`, with `offset` counted from the start of that buffer.
pub fn reinterpret_cast(
    b: &mut Builder,
    source: Value,
    offset: Mixed,
    sizes: &[Mixed],
    strides: &[Mixed],
) -> Value {
    let (slice, like) = (Slice::new(&[offset], sizes, strides), source.ty(b));
    let (offset, strides) = (Mixed::split(&[offset]).0[0], Mixed::split(strides).0);
    let ty = StridedLayout { offset, strides }.memref_type(b, &slice.shape(), like);
    slice.build(b, ReinterpretCastOp::NAME, &[source], &[ty]).result(b, 0)
}

fn define_reinterpret_cast() -> OpDefinition {
    slice::define(ReinterpretCastOp::NAME, 1)
        .results(1..=1)
        .traits(Traits::NO_EFFECT)
        .verify(|m, op| {
            let (_, result) = verify_view(m, op)?;
            let (layout, shape) = (verify_strided(m, result, "result")?, shape_of(m, result));
            slice::verify_lists(m, op, 1, [1, shape.len(), shape.len()])?;
            let [offset, sizes, strides] = slice::static_lists(m, op);
            ensure!(implies(sizes, shape), "expects a result with its sizes");
            ensure!(implies(offset, &[layout.offset]), "expects a result with its offset");
            ensure!(implies(strides, &layout.strides), "expects a result with its strides");
            Ok(())
        })
        .with(
            Syntax::format(
                slice::TAKING,
                "$source `to` `offset` `` `:` mixed($offsets, $static_offsets) `,` `sizes` `` `:` \
             mixed($sizes, $static_sizes) `,` `strides` `` `:` mixed($strides, $static_strides) \
             attr-dict `:` type($source) `to` type($result)",
            )
            .named(&["reinterpret_cast"]),
        )
        .with(viewing(
            |m, op| (slice::static_lists(m, op).concat(), Claims::new(m, op, None)),
            |step, source, (numbers, claims)| {
                let numbers = run::resolve(step, 1, numbers)?;
                let (sizes, strides) = numbers[1..].split_at(numbers.len() / 2);
                let (sizes, strides) = (sizes.into(), strides.into());
                claims
                    .check(step, View { buffer: source.buffer, offset: numbers[0], sizes, strides })
            },
        ))
}

view! {
    /// `memref.assume_alignment`: the same view, with a promise about its address.
    AssumeAlignmentOp = "memref.assume_alignment", |module, op| {
        /// The memref.
        source: Value = op.operand(module, 0),
    }
}

/// `source`, with the promise that its address is a multiple of `bytes`, a power of two.
pub fn assume_alignment(b: &mut Builder, source: Value, bytes: u32) -> Value {
    let (bytes, ty) = (b.int_attr(Type::I32, bytes.into()), source.ty(b));
    b.op(AssumeAlignmentOp::NAME).operands(&[source]).property("alignment", bytes).value(ty)
}

fn define_assume_alignment() -> OpDefinition {
    OpDefinition::new(AssumeAlignmentOp::NAME)
        .arity(1, 1)
        .traits(Traits::PURE)
        .property(Property::required("alignment", |m, bytes| {
            is_power_of_two(int_of_type(m, bytes, Type::I32))
        }))
        .verify(verify_same_memrefs)
        .with(
            Syntax::format(
                "source -> result: source",
                "$source `,` $alignment attr-dict `:` type($source)",
            )
            .spell("alignment", Spelling::Integer(Type::I32))
            .named(&["assume_align"]),
        )
        .with(Meaning::forward(0))
}

fn verify_same_memrefs(m: &Module, op: Op) -> Verdict {
    op.operands(m).iter().try_for_each(|&memref| MemRef.ranked(m, memref, "operand").map(drop))?;
    ensure!(op.operand_types(m).eq(op.result_types(m)), "expects to return its operands' types");
    Ok(())
}

crate::op_view! {
    /// `memref.distinct_objects`: its operands, with the promise that they do not overlap.
    DistinctObjectsOp = "memref.distinct_objects"
}

/// `memrefs`, with the promise that no two of them share an element.
pub fn distinct_objects(b: &mut Builder, memrefs: &[Value]) -> Values {
    let types: Types = b.types_of(memrefs).collect();
    b.op(DistinctObjectsOp::NAME).operands(memrefs).results(&types).build().results(b).into()
}

fn define_distinct_objects() -> OpDefinition {
    OpDefinition::new(DistinctObjectsOp::NAME)
        .operands(1..)
        .results(1..)
        .traits(Traits::NO_EFFECT)
        .verify(verify_same_memrefs)
        .with(Syntax::format(
            "memrefs* -> results*: memrefs",
            "$memrefs attr-dict `:` type($memrefs)",
        ))
        .with(Meaning::evaluate(run_distinct_objects))
}

fn run_distinct_objects(step: &mut Step) -> Result<Vec<Datum>, Fault> {
    let memrefs: Vec<Datum> = (0..step.operand_count()).map(|at| step.operand(at)).collect();
    let mut views: Vec<&View> = memrefs.iter().filter_map(Datum::as_view).collect();
    views.sort_by_key(|view| view.buffer);
    for sharers in views.chunk_by(|a, b| a.buffer == b.buffer).filter(|views| views.len() > 1) {
        let mut owners = FxHashMap::default();
        for (owner, view) in sharers.iter().enumerate() {
            step.reserve(&view.sizes)?;
            let is_alone = view.cells().all(|cell| *owners.entry(cell).or_insert(owner) == owner);
            run::expect(is_alone, "two of the memrefs overlap")?;
        }
    }
    Ok(memrefs)
}
