//! The IR: a [`Module`] that owns everything, and small `Copy` handles into it.
//!
//! A handle is read together with its module, as in `op.operands(&module)`. Edits go through a
//! [`Rewriter`](crate::rewrite::Rewriter). Reading through a handle to something erased panics, as
//! indexing past the end of a slice does; [`Module::contains`] asks first.

mod affine;
mod arena;
mod attribute;
mod block;
mod construct;
mod context;
mod definition;
mod dominance;
mod edit;
mod erase;
mod journal;
mod links;
mod listener;
mod location;
mod module;
mod op;
mod point;
mod pool;
mod raw;
mod resource;
mod state;
mod symbol;
mod types;
mod value;
mod verify;
mod walk;

pub use affine::{AffineExpr, AffineMap, AffineOperator, IntegerSet};
pub(crate) use attribute::stored_bytes;
pub use attribute::{
    Attribute, AttributeKind, Identifier, NamedAttribute, sign_extend, zero_extend,
};
pub use block::{Block, Region};
pub use context::{Context, OpName};
pub use definition::{
    Effect, EffectList, FoldResult, Folded, OpDefinition, Property, Traits, Verdict,
};
pub use dominance::Dominance;
pub(crate) use erase::StillUsed;
pub use journal::Checkpoint;
pub use listener::{Event, Listener, ListenerId};
pub use location::{FileRange, Location, LocationKind};
pub use module::{Handle, Module};
pub use op::{Op, OpView};
pub use point::InsertPoint;
pub(crate) use point::Place;
pub use raw::RawHandle;
pub use resource::{Resource, ResourceKey, ResourceSection};
pub(crate) use state::OpParts;
pub use state::OpState;
pub use symbol::SymbolTables;
pub use types::{DYNAMIC, FloatKind, Shape, Signedness, Type, TypeKind, Types};
pub use value::{Use, Value, ValueOwner, Values};
pub use verify::VerifyError;
pub use walk::WalkOrder;
