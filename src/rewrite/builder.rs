//! Making ops at a place.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::Rewriter;
use crate::ir::{
    Attribute, Block, InsertPoint, Location, Module, NamedAttribute, Op, OpParts, OpState, Type,
    Value,
};

/// Inserts new ops, one after another, at a place in a block. It dereferences to a [`Rewriter`].
///
/// Each dialect has a function for each of its ops that takes a builder. Building checks no types:
/// that is [`Module::verify`]'s job. It panics, before it changes anything, on a handle to
/// something erased.
#[derive(Debug)]
pub struct Builder<'m> {
    rewriter: Rewriter<'m>,
    /// Always `Before` or `End`, so that it stays behind what is inserted.
    point: InsertPoint,
    location: Location,
}

impl<'m> Deref for Builder<'m> {
    type Target = Rewriter<'m>;

    #[inline]
    fn deref(&self) -> &Rewriter<'m> {
        &self.rewriter
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.rewriter
    }
}

#[inline]
#[track_caller]
fn resolve(module: &Module, point: InsertPoint) -> (Block, Option<Op>) {
    point.resolve(module).expect("nothing can be inserted beside the root of a module")
}

impl<'m> Builder<'m> {
    /// A builder that inserts at `point`, and gives its ops `location`.
    #[inline]
    pub fn new(module: &'m mut Module, point: InsertPoint, location: Location) -> Self {
        let mut builder = Self { rewriter: Rewriter::new(module), point, location };
        builder.set_insertion_point(point);
        builder
    }

    /// Where the next op goes.
    #[inline]
    pub fn insertion_point(&self) -> InsertPoint {
        self.point
    }

    /// The block into which the next op goes.
    #[inline]
    pub fn insertion_block(&self) -> Block {
        resolve(self, self.point).0
    }

    /// Sets where the next op goes.
    #[inline]
    pub fn set_insertion_point(&mut self, point: InsertPoint) {
        let (block, next) = resolve(self, point);
        self.point = next.map_or(InsertPoint::End(block), InsertPoint::Before);
    }

    /// The location that new ops get.
    #[inline]
    pub fn location(&self) -> Location {
        self.location
    }

    /// This builder, with another location for its ops.
    #[inline]
    #[must_use]
    pub fn with_location(self, location: Location) -> Self {
        Self { location, ..self }
    }

    /// Inserts the op that `state` describes.
    #[inline]
    pub fn create(&mut self, state: &OpState) -> Op {
        self.create_from(&state.into())
    }

    #[inline]
    pub(crate) fn create_from(&mut self, parts: &OpParts<'_>) -> Op {
        let (point, location) = (self.point, self.location);
        self.create_op(parts, location, point)
    }

    /// Inserts the op `name` with one result, and returns that. A quick [`op`](Self::op).
    #[inline(always)]
    pub(crate) fn value(&mut self, name: &str, operands: &[Value], ty: Type) -> Value {
        let name = self.op_name(name);
        self.create_from(&OpParts::plain(name, operands, &[ty])).result(self, 0)
    }

    /// Starts an op of any kind, known or not.
    #[inline]
    pub fn op(&mut self, name: &str) -> NewOp<'_, 'm> {
        let state = OpState::new(self.op_name(name));
        NewOp { builder: self, state, properties: SmallVec::new() }
    }
}

/// An op that is being put together. Each method appends to what is there.
#[derive(Debug)]
#[must_use = "nothing is inserted until `build` or `value` is called"]
pub struct NewOp<'b, 'm> {
    builder: &'b mut Builder<'m>,
    state: OpState,
    properties: SmallVec<[NamedAttribute; 4]>,
}

impl NewOp<'_, '_> {
    /// Adds operands.
    #[inline]
    pub fn operands(mut self, operands: &[Value]) -> Self {
        operands.iter().for_each(|&operand| self.state.operands.push(operand));
        self
    }

    /// Adds all the operands in groups, and the property `operandSegmentSizes` that divides them.
    pub fn operand_segments(mut self, groups: &[&[Value]]) -> Self {
        self.state.operands.extend(groups.iter().copied().flatten().copied());
        let sizes: SmallVec<[i64; 4]> = groups.iter().map(|group| group.len() as i64).collect();
        let sizes = self.builder.dense_array_attr(Type::I32, &sizes);
        self.property("operandSegmentSizes", sizes)
    }

    /// Adds results of these types.
    #[inline]
    pub fn results(mut self, types: &[Type]) -> Self {
        types.iter().for_each(|&ty| self.state.result_types.push(ty));
        self
    }

    /// Adds an inherent attribute, unless `value` is `None`.
    #[inline]
    pub fn property(mut self, name: &str, value: impl Into<Option<Attribute>>) -> Self {
        if let Some(value) = value.into() {
            self.properties.push((self.builder.identifier(name), value));
        }
        self
    }

    /// Adds a discardable attribute.
    pub fn attribute(mut self, name: &str, value: Attribute) -> Self {
        self.state.attributes = self.builder.with_entry(self.state.attributes, name, Some(value));
        self
    }

    /// Adds `count` empty regions.
    #[inline]
    pub fn regions(mut self, count: usize) -> Self {
        self.state.region_count += count;
        self
    }

    /// Adds successors.
    pub fn successors(mut self, successors: &[Block]) -> Self {
        self.state.successors.extend_from_slice(successors);
        self
    }

    /// Inserts the op.
    #[inline]
    pub fn build(mut self) -> Op {
        self.insert()
    }

    /// Inserts the op with one result, of type `ty`, and returns that result.
    #[inline]
    pub fn value(mut self, ty: Type) -> Value {
        self.state.result_types.push(ty);
        self.insert().result(self.builder, 0)
    }

    #[inline]
    fn insert(&mut self) -> Op {
        if !self.properties.is_empty() {
            self.state.properties = self.builder.dictionary_attr(&self.properties);
        }
        self.builder.create(&self.state)
    }
}
