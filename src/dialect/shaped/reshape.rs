//! What `expand_shape` and `collapse_shape` share, on memrefs and tensors.
//!
//! A reassociation such as `[[0, 1], [2]]` names, for each collapsed dimension, a run of expanded
//! ones. It is empty where the collapsed shape has rank 0.

use std::ops::Range;

use smallvec::SmallVec;

use super::layout::multiply;
use super::rules::{
    Family, element_count, implies, index_list, int_of_type, shape_of, verify_same_element,
};
use super::{ensure, fold, run};
use crate::dialect::mixed::numbers;
use crate::dialect::{Mixed, MixedList};
use crate::interp::{Fault, Limit, Step};
use crate::ir::{
    Attribute, DYNAMIC, Folded, Module, Op, OpDefinition, Property, Shape, Traits, Type, Value,
    Verdict,
};
use crate::rewrite::Builder;
use crate::text::Syntax;

/// For each collapsed dimension, the expanded dimensions that it stands for.
pub type Reassociation = SmallVec<[Range<usize>; 4]>;

const OUTPUT_SHAPE: &str = "static_output_shape";

fn groups(m: &Module, op: Op) -> impl Iterator<Item = &[Attribute]> {
    let groups = op.property(m, "reassociation").and_then(|groups| groups.as_array(m));
    groups.unwrap_or_default().iter().filter_map(|group| group.as_array(m))
}

pub(crate) fn reassociation(m: &Module, op: Op) -> Reassociation {
    let run = |next: &mut usize, group: &[Attribute]| {
        let start = std::mem::replace(next, *next + group.len());
        Some(start..*next)
    };
    groups(m, op).scan(0, run).collect()
}

pub(crate) fn output_shape(m: &Module, op: Op) -> MixedList {
    Mixed::read(m, op, OUTPUT_SHAPE, &op.operands(m)[1..])
}

/// The shape in which each of `groups` is one dimension.
pub(crate) fn collapsed_shape(expanded: &[i64], groups: &[Range<usize>]) -> Shape {
    let size = |group: &Range<usize>| match &expanded[group.clone()] {
        sizes if sizes.contains(&DYNAMIC) => DYNAMIC,
        sizes => sizes.iter().copied().fold(1, multiply),
    };
    groups.iter().map(size).collect()
}

/// Inserts the op `name`, which expands if there is an `output_shape`.
pub(crate) fn build(
    b: &mut Builder,
    name: &str,
    source: Value,
    groups: &[Range<usize>],
    output_shape: Option<&[Mixed]>,
    ty: Type,
) -> Value {
    let group = |dims: &Range<usize>| {
        let dims: Vec<_> = dims.clone().map(|dim| b.int_attr(Type::I64, dim as i64)).collect();
        b.array_attr(&dims)
    };
    let groups: Vec<_> = groups.iter().map(group).collect();
    let groups = b.array_attr(&groups);
    let (numbers, sizes) = output_shape.map(|sizes| Mixed::store(b, sizes)).unzip();
    let op = b.op(name).operands(&[source]).operands(&sizes.unwrap_or_default());
    op.property("reassociation", groups).property(OUTPUT_SHAPE, numbers).value(ty)
}

pub(crate) fn define_collapse(name: &str, result_name: &'static [&str]) -> OpDefinition {
    let reassociation = Property::required("reassociation", |m, groups| {
        let is_dim = |&dim: &Attribute| int_of_type(m, dim, Type::I64).is_some();
        let is_group = |group: &Attribute| group.as_array(m).is_some_and(|g| g.iter().all(is_dim));
        groups.as_array(m).is_some_and(|groups| groups.iter().all(is_group))
    });
    OpDefinition::new(name)
        .arity(1, 1)
        .traits(Traits::NO_EFFECT)
        .property(reassociation)
        .fold(fold_reshape)
        .with(
            Syntax::format(
                "source -> result",
                "$source $reassociation attr-dict `:` type($source) `into` type($result)",
            )
            .named(result_name),
        )
}

pub(crate) fn define_expand(name: &str, result_name: &'static [&str]) -> OpDefinition {
    let expand = define_collapse(name, result_name).speculatable_if(has_static_output);
    expand.operands(1..).property(index_list(OUTPUT_SHAPE)).with(
        Syntax::format(
            "source, sizes*: index -> result",
            "$source $reassociation `output_shape` mixed($sizes, $static_output_shape) \
             attr-dict `:` type($source) `into` type($result)",
        )
        .named(result_name),
    )
}

/// Folds a reshape that changes nothing, or that undoes another.
fn fold_reshape(m: &mut Module, op: Op) -> Option<Folded> {
    let source = op.operand(m, 0);
    fold::to_value(m, op, source).or_else(|| {
        let inverse = source.defining_op(m)?;
        let is_undone = match inverse.name(m).split_once('.')? {
            ("memref" | "tensor", "expand_shape") => op.property(m, OUTPUT_SHAPE).is_none(),
            // Dynamic sizes may be split in another way than they were merged.
            ("memref" | "tensor", "collapse_shape") => has_static_output(m, op),
            _ => false,
        };
        let is_undone = is_undone && reassociation(m, op) == reassociation(m, inverse);
        is_undone.then(|| fold::to_value(m, op, inverse.operand(m, 0)))?
    })
}

/// Checks that the reassociation takes the shape of `expanded` to that of `collapsed`.
pub(crate) fn verify(
    m: &Module,
    op: Op,
    family: Family,
    collapsed: Value,
    expanded: Value,
) -> Verdict {
    verify_same_element(m, collapsed, expanded)?;
    let (collapsed, _) = family.ranked(m, collapsed, "collapsed value")?;
    let (expanded, _) = family.ranked(m, expanded, "expanded value")?;
    let runs = reassociation(m, op);
    ensure!(runs.len() == collapsed.len(), "expects a group for each collapsed dimension");
    if runs.is_empty() {
        // MLIR leaves this to run time for tensors.
        let fits = family == Family::Tensor || keeps_count(&runs, expanded);
        ensure!(fits, "expects only sizes of 1 beside rank 0");
        return Ok(());
    }
    let dims = groups(m, op).flatten().map(|dim| dim.as_int(m));
    let is_in_order = dims.eq((0..expanded.len() as i64).map(Some));
    let is_valid = is_in_order && runs.iter().all(|run| !run.is_empty());
    ensure!(is_valid, "expects groups that list each expanded dimension once, in order");
    let fits = *collapsed_shape(expanded, &runs) == *collapsed;
    ensure!(fits, "expects each collapsed size to be the product of its group");
    Ok(())
}

/// Checks that there is a size for each dimension of the result.
pub(crate) fn verify_output_shape(m: &Module, op: Op) -> Verdict {
    let rank = shape_of(m, op.result(m, 0)).len();
    ensure!(numbers(m, op, OUTPUT_SHAPE).len() == rank, "expects an output shape of rank {rank}");
    Mixed::verify(m, op, OUTPUT_SHAPE, &op.operands(m)[1..])
}

/// Whether the output shape is the result's static shape, and so cannot be wrong at run time.
fn has_static_output(m: &Module, op: Op) -> bool {
    let shape = shape_of(m, op.result(m, 0));
    op.operands(m).len() == 1
        && numbers(m, op, OUTPUT_SHAPE) == shape
        && keeps_count(&reassociation(m, op), shape)
}

/// Whether `groups` collapse `expanded` into as many elements. Without any, there is one.
pub(crate) fn keeps_count(groups: &[Range<usize>], expanded: &[i64]) -> bool {
    !groups.is_empty() || expanded.iter().all(|&size| size == 1)
}

/// A reshape, as it runs.
pub(crate) struct Plan {
    pub(crate) groups: Reassociation,
    output_shape: Shape,
}

impl Plan {
    pub(crate) fn new(m: &Module, op: Op) -> Self {
        Self { groups: reassociation(m, op), output_shape: numbers(m, op, OUTPUT_SHAPE).into() }
    }

    /// The sizes that `expanded` collapses to.
    pub(crate) fn collapse(&self, expanded: &[i64]) -> Result<Shape, Fault> {
        run::expect(keeps_count(&self.groups, expanded), "rank 0 has exactly one element")?;
        let size = |group: &Range<usize>| element_count(&expanded[group.clone()]);
        Ok(self.groups.iter().map(size).collect::<Option<_>>().ok_or(Limit::Memory)?)
    }

    /// The sizes that `collapsed` expands to.
    pub(crate) fn expand(&self, step: &Step, collapsed: &[i64]) -> Result<Shape, Fault> {
        let (m, sizes) = (step.module(), run::resolve(step, 1, &self.output_shape)?);
        let fits = implies(&sizes, shape_of(m, step.op().result(m, 0)))
            && self.collapse(&sizes).is_ok_and(|sizes| *sizes == *collapsed);
        run::expect(fits, "the output shape does not fit the source and the result").map(|()| sizes)
    }
}
