//! Offsets, sizes and strides, as `memref.subview` and the slices of tensors have them.

use smallvec::SmallVec;

use super::rules::{index_list, shape_of};
use super::{ensure, fold, run};
use crate::dialect::mixed::numbers;
use crate::dialect::{Mixed, MixedList};
use crate::interp::{Fault, Step};
use crate::ir::{DYNAMIC, Folded, Module, Op, OpDefinition, Shape, Traits, Type, Value, Verdict};
use crate::rewrite::Builder;
use crate::text::Syntax;

/// The names of the properties that hold the offsets, the sizes and the strides.
pub(crate) const LISTS: [&str; 3] = ["static_offsets", "static_sizes", "static_strides"];

/// In each dimension, `size` indices from `offset` on, `stride` apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slice {
    /// The first index in each dimension.
    pub offsets: MixedList,
    /// The number of indices in each dimension.
    pub sizes: MixedList,
    /// The distance between indices in each dimension.
    pub strides: MixedList,
}

impl Slice {
    /// A slice of the given lists.
    pub fn new(offsets: &[Mixed], sizes: &[Mixed], strides: &[Mixed]) -> Self {
        Self { offsets: offsets.into(), sizes: sizes.into(), strides: strides.into() }
    }

    /// A slice whose strides are 1.
    pub fn contiguous(offsets: &[Mixed], sizes: &[Mixed]) -> Self {
        Self::new(offsets, sizes, &MixedList::from_elem(Mixed::Static(1), sizes.len()))
    }

    /// The sizes, with [`DYNAMIC`] for each value.
    pub fn shape(&self) -> Shape {
        Mixed::split(&self.sizes).0
    }

    /// This slice with numbers for its constants, so that equal slices compare equal.
    #[must_use]
    pub fn folded(mut self, module: &Module) -> Self {
        for item in self.offsets.iter_mut().chain(&mut self.sizes).chain(&mut self.strides) {
            *item = item.folded(module);
        }
        self
    }

    /// Whether this slice lies within `shape` whatever happens at run time.
    pub fn is_surely_within(&self, module: &Module, shape: &[i64]) -> bool {
        shape.iter().enumerate().all(|(dim, &extent)| {
            let constant = |list: &MixedList| list.get(dim)?.as_constant(module);
            match [&self.offsets, &self.sizes, &self.strides].map(constant) {
                [Some(offset), Some(size), Some(stride)] => is_within(offset, size, stride, extent),
                _ => false,
            }
        })
    }

    /// Whether the verifier accepts the numbers in this slice for `shape`.
    pub(crate) fn may_lie_in(&self, shape: &[i64]) -> bool {
        let [offsets, sizes, strides] =
            [&self.offsets, &self.sizes, &self.strides].map(|list| Mixed::split(list).0);
        let fits = |dim: usize| may_be_within(offsets[dim], sizes[dim], strides[dim], shape[dim]);
        (0..shape.len()).all(fits)
    }

    /// Whether this slice is the whole of the static `shape`.
    fn covers(&self, m: &Module, shape: &[i64]) -> bool {
        let all = |list: &MixedList, number| list.iter().all(|i| i.as_constant(m) == Some(number));
        let sizes = self.sizes.iter().map(|size| size.folded(m));
        all(&self.offsets, 0)
            && all(&self.strides, 1)
            && sizes.eq(shape.iter().map(|&size| Mixed::Static(size)))
    }

    /// The slice of an op that has `leading` operands before it.
    pub(crate) fn of(m: &Module, op: Op, leading: usize) -> Self {
        let [offsets, sizes, strides] = [0, 1, 2]
            .map(|list| Mixed::read(m, op, LISTS[list], op.operand_segment(m, leading + list)));
        Self { offsets, sizes, strides }
    }

    /// Inserts the op `name`, with the operands `leading` and then this slice.
    pub(crate) fn build(&self, b: &mut Builder, name: &str, leading: &[Value], to: &[Type]) -> Op {
        let lists = [&self.offsets, &self.sizes, &self.strides].map(|list| Mixed::store(b, list));
        let groups: SmallVec<[&[Value]; 5]> =
            leading.chunks(1).chain(lists.iter().map(|(_, values)| &values[..])).collect();
        let mut op = b.op(name).operand_segments(&groups).results(to);
        for (name, (numbers, _)) in LISTS.into_iter().zip(&lists) {
            op = op.property(name, *numbers);
        }
        op.build()
    }
}

/// Whether every index of one dimension of a slice is below `extent`, and none is negative.
/// An empty slice may start at the end.
pub(super) fn is_within(offset: i64, size: i64, stride: i64, extent: i64) -> bool {
    let last = i128::from(offset) + (i128::from(size) - 1) * i128::from(stride);
    match size {
        ..0 => false,
        0 => (0..=extent).contains(&offset),
        _ => (0..extent).contains(&offset) && (0..extent.into()).contains(&last),
    }
}

/// Whether one dimension of a slice, in which any number may be [`DYNAMIC`], is not plainly outside.
fn may_be_within(offset: i64, size: i64, stride: i64, extent: i64) -> bool {
    let is_known = size != DYNAMIC && stride != DYNAMIC;
    let last = || offset.wrapping_add((size - 1).wrapping_mul(stride));
    let is_outside = || offset >= extent || (is_known && last() >= extent);
    offset == DYNAMIC || (offset >= 0 && (extent == DYNAMIC || !is_outside()))
}

/// Starts the definition of an op that has `leading` operands and then a slice.
pub(crate) fn define(name: &str, leading: u32) -> OpDefinition {
    let definition = OpDefinition::new(name).operand_segments(leading as usize + 3);
    LISTS.into_iter().map(index_list).fold(definition.operands(leading..), OpDefinition::property)
}

/// The operands and the result of an op that takes a slice of its source.
pub(crate) const TAKING: &str = "source, offsets*: index, sizes*: index, strides*: index -> result";

/// Starts the definition of such an op.
pub(crate) fn define_taking(name: &str, result_name: &'static [&str]) -> OpDefinition {
    let format = "$source `` mixed($offsets, $static_offsets) mixed($sizes, $static_sizes) \
        mixed($strides, $static_strides) attr-dict `:` type($source) `to` type($result)";
    define(name, 1)
        .results(1..=1)
        .traits(Traits::NO_EFFECT)
        .speculatable_if(|m, op| {
            Slice::of(m, op, 1).is_surely_within(m, shape_of(m, op.operand(m, 0)))
        })
        .with(Syntax::format(TAKING, format).named(result_name))
}

/// Folds an op whose slice is all of `whole` to its first operand.
pub(crate) fn fold_whole(m: &Module, op: Op, leading: usize, whole: Value) -> Option<Folded> {
    let folded = fold::to_value(m, op, op.operand(m, 0))?;
    Slice::of(m, op, leading).covers(m, shape_of(m, whole)).then_some(folded)
}

/// The offsets, sizes and strides that `op` states as numbers.
pub(crate) fn static_lists(m: &Module, op: Op) -> [&[i64]; 3] {
    LISTS.map(|list| numbers(m, op, list))
}

/// Checks that the offsets, sizes and strides have these `lengths` and their operands.
pub(crate) fn verify_lists(m: &Module, op: Op, leading: usize, lengths: [usize; 3]) -> Verdict {
    for group in 0..leading {
        ensure!(op.operand_segment(m, group).len() == 1, "expects 1 operand in group #{group}");
    }
    for (list, numbers) in static_lists(m, op).into_iter().enumerate() {
        let (noun, length) = (["offsets", "sizes", "strides"][list], lengths[list]);
        ensure!(numbers.len() == length, "expects {length} {noun}, but has {}", numbers.len());
        Mixed::verify(m, op, LISTS[list], op.operand_segment(m, leading + list))?;
        let is_valid = |&number: &i64| number >= 0 || number == DYNAMIC || noun == "strides";
        ensure!(numbers.iter().all(is_valid), "expects {noun} that are not negative");
    }
    Ok(())
}

/// Checks that the op's slice may lie in `whole`, and has the shape of `part`. Both are ranked.
pub(crate) fn verify(m: &Module, op: Op, leading: usize, whole: Value, part: Value) -> Verdict {
    let shape = shape_of(m, whole);
    verify_lists(m, op, leading, [shape.len(); 3])?;
    let [offsets, sizes, strides] = static_lists(m, op);
    let fits = kept_dims(sizes, shape_of(m, part)).is_some();
    ensure!(fits, "expects the slice's type to have its sizes, less any that are 1");
    for (dim, &extent) in shape.iter().enumerate() {
        let fits = may_be_within(offsets[dim], sizes[dim], strides[dim], extent);
        ensure!(fits, "runs out of bounds in dimension {dim}");
    }
    Ok(())
}

/// For each dimension of `reduced`, its place in `sizes`. `None` unless `reduced` is `sizes`
/// without some that are 1.
pub(crate) fn kept_dims(sizes: &[i64], reduced: &[i64]) -> Option<SmallVec<[usize; 4]>> {
    let mut kept = SmallVec::new();
    for (dim, size) in sizes.iter().enumerate() {
        if reduced.get(kept.len()) == Some(size) {
            kept.push(dim);
        } else if *size != 1 {
            return None;
        }
    }
    (kept.len() == reduced.len()).then_some(kept)
}

/// An op's slice, as it runs.
pub(crate) struct Plan {
    /// The offsets, the sizes and the strides, one after another as their operands are.
    numbers: Vec<i64>,
    leading: usize,
    kept: SmallVec<[usize; 4]>,
}

impl Plan {
    /// The plan of an op with `leading` operands before its slice, which has the shape of `part`.
    pub(crate) fn new(m: &Module, op: Op, leading: usize, part: Value) -> Self {
        let lists = static_lists(m, op);
        let kept = kept_dims(lists[1], shape_of(m, part)).unwrap_or_default();
        Self { numbers: lists.concat(), leading, kept }
    }

    /// The plan of an op whose result is a slice of its first operand.
    pub(crate) fn taking(m: &Module, op: Op) -> Self {
        Self::new(m, op, 1, op.result(m, 0))
    }

    /// Where the slice lies in something with these `sizes` and `strides`: its offset from the
    /// first element of that, its sizes and its strides.
    pub(crate) fn locate(
        &self,
        step: &Step,
        sizes: &[i64],
        strides: &[i64],
    ) -> Result<(i64, Shape, Shape), Fault> {
        let numbers = run::resolve(step, self.leading, &self.numbers)?;
        let (offsets, rest) = numbers.split_at(sizes.len());
        let (counts, steps) = rest.split_at(sizes.len());
        let mut offset = 0_i64;
        for (dim, &size) in sizes.iter().enumerate() {
            if !is_within(offsets[dim], counts[dim], steps[dim], size) {
                return Err(Fault::undefined(format!(
                    "the slice is out of bounds: it starts at {} in dimension {dim} of size {size}",
                    offsets[dim]
                )));
            }
            offset = offset.wrapping_add(offsets[dim].wrapping_mul(strides[dim]));
        }
        let kept =
            self.kept.iter().map(|&dim| (counts[dim], steps[dim].wrapping_mul(strides[dim])));
        let (sizes, strides) = kept.unzip();
        Ok((offset, sizes, strides))
    }
}
