//! The hooks through which an op says which elements it touches, and what it is a view of.
//!
//! Without them an op is taken to touch all of each buffer in its effects, and a memref that it
//! returns may be any memory.

use smallvec::SmallVec;

use super::Mixed;
use crate::ir::{Attribute, Effect, EffectList, Module, Op, OpDefinition, Value};

/// The subscripts `offset`, `offset + stride`, and so on, `size` in all, along one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first subscript.
    pub offset: Mixed,
    /// How many subscripts there are.
    pub size: Mixed,
    /// The distance between them.
    pub stride: Mixed,
}

/// A span for each dimension of a buffer.
pub type Spans = SmallVec<[Span; 3]>;

impl Span {
    /// `size` subscripts in a row.
    pub fn new(offset: impl Into<Mixed>, size: impl Into<Mixed>) -> Self {
        Self { offset: offset.into(), size: size.into(), stride: Mixed::Static(1) }
    }

    /// The spans of the one element at `subscripts`.
    pub fn element(subscripts: &[Value]) -> Spans {
        subscripts.iter().map(|&subscript| Self::new(subscript, 1)).collect()
    }
}

/// What an [`Access`] does to its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    /// Reads them.
    Read,
    /// Writes them. Where the buffer is a tensor, the op's first result is the changed tensor.
    Write,
    /// Reads and then writes them, as an atomic does.
    Update,
}

/// The elements of one operand that an op touches.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// The operand: a memref, or a tensor of which the op extracts or inserts a subset.
    pub buffer: Value,
    /// What is done.
    pub kind: AccessKind,
    /// The box that holds the elements.
    pub spans: Spans,
    /// Whether the op may skip a part of the box, which may then reach outside the buffer.
    pub is_partial: bool,
    /// The result or operand that is a plain copy of the whole box, in row-major order.
    /// An op that names one does nothing else.
    pub value: Option<Value>,
}

impl Access {
    /// An access to every element of a box.
    pub fn new(kind: AccessKind, buffer: Value, spans: Spans) -> Self {
        Self { buffer, kind, spans, is_partial: false, value: None }
    }

    /// The access of an op that only copies a box into its result `value`.
    pub fn load(value: Value, buffer: Value, spans: Spans) -> Self {
        Self { value: Some(value), ..Self::new(AccessKind::Read, buffer, spans) }
    }

    /// The access of an op that only copies its operand `value` into a box.
    pub fn store(value: Value, buffer: Value, spans: Spans) -> Self {
        Self { value: Some(value), ..Self::new(AccessKind::Write, buffer, spans) }
    }

    /// This access, under a mask or clipped to the buffer.
    #[must_use]
    pub fn partial(self) -> Self {
        Self { is_partial: true, value: None, ..self }
    }
}

/// The accesses of one op.
pub type AccessList = SmallVec<[Access; 1]>;

/// The hook that lists an op's accesses. Its effects must name the same memrefs;
/// [`OpDefinition::accesses`] sets both.
#[derive(Clone, Copy, Debug)]
pub struct Accesses(pub fn(&Module, Op) -> AccessList);

/// The memory behind a memref that an op returns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// The elements of this memref, under the same subscripts.
    Same(Value),
    /// As [`Same`](Self::Same), and no other result of the op shares an element with it.
    Distinct(Value),
    /// A box of a memref.
    Slice {
        /// The memref.
        source: Value,
        /// The box.
        spans: Spans,
        /// For each span, whether the view lacks that dimension, which has size 1.
        dropped: SmallVec<[bool; 4]>,
    },
    /// Elements of this memref, each once, under other subscripts.
    Reshaped(Value),
    /// Any elements of the allocation behind this memref, maybe under several subscripts each.
    Reinterpreted(Value),
    /// The global that this symbol reference names.
    Global(Attribute),
}

/// The hook that says what an op's result, given by its position, is a view of.
#[derive(Clone, Copy, Debug)]
pub struct ViewOf(pub fn(&Module, Op, usize) -> Option<View>);

impl OpDefinition {
    /// Sets the hook [`Accesses`], and makes those accesses the op's only effects.
    pub fn accesses(self, hook: fn(&Module, Op) -> AccessList) -> Self {
        self.with(Accesses(hook)).effects(move |module, op| {
            let mut effects = EffectList::new();
            for Access { buffer, kind, .. } in hook(module, op) {
                if !buffer.ty(module).is_tensor(module) {
                    effects.extend((kind != AccessKind::Write).then_some(Effect::Read(buffer)));
                    effects.extend((kind != AccessKind::Read).then_some(Effect::Write(buffer)));
                }
            }
            effects
        })
    }
}

impl Op {
    /// The accesses that the op states through its hook [`Accesses`].
    #[inline]
    pub fn accesses(self, module: &Module) -> AccessList {
        self.hook(module).map_or_else(AccessList::new, |Accesses(hook)| hook(module, self))
    }
}

impl Value {
    /// What this memref is a view of, as its op states through the hook [`ViewOf`].
    #[inline]
    pub fn view(self, module: &Module) -> Option<View> {
        let op = self.defining_op(module)?;
        op.hook::<ViewOf>(module)?.0(module, op, self.position(module))
    }
}
