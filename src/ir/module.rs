//! The owner of all IR.

use std::fmt::Debug;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::arena::Arena;
use super::block::{BlockData, Edge, RegionData};
use super::erase::Node;
use super::journal::Journal;
use super::op::{OpContents, OpNode};
use super::pool::Pool;
use super::resource::Extras;
use super::value::{UseLink, ValueData};
use super::{
    AttributeKind, Block, Context, Location, LocationKind, Op, OpParts, Region, TypeKind, Value,
};

pub(super) type Interner<T> = IndexSet<T, FxBuildHasher>;

/// A program: one `builtin.module` op, all that is nested in it, and its types and attributes.
///
/// A clone is a few copies of memory, and every handle is valid in the clone too. It has no
/// listeners and no open transaction.
#[derive(Clone)]
pub struct Module {
    pub(super) context: Context,
    pub(super) ops: Arena<OpNode>,
    /// Parallel to `ops`, and apart from it so that a walk touches little memory.
    pub(super) op_contents: Vec<OpContents>,
    pub(super) blocks: Arena<BlockData>,
    pub(super) regions: Arena<RegionData>,
    pub(super) values: Arena<ValueData>,

    pub(super) operands: Pool<Value>,
    /// Parallel to `operands`.
    pub(super) use_links: Vec<UseLink>,
    /// Op results and block arguments.
    pub(super) value_lists: Pool<Value>,
    pub(super) location_lists: Pool<Location>,
    pub(super) region_lists: Pool<Region>,
    pub(super) successor_lists: Pool<Block>,
    /// Parallel to `successor_lists`.
    pub(super) edges: Vec<Edge>,
    /// For each block, the slots of the edges that lead to it.
    pub(super) branch_lists: Pool<u32>,

    pub(super) types: Interner<TypeKind>,
    pub(super) attributes: Interner<AttributeKind>,
    pub(super) identifiers: Interner<Box<str>>,
    pub(super) locations: Interner<LocationKind>,
    /// The names that the context does not register, each with the family that it falls in.
    pub(super) other_op_names: IndexMap<Box<str>, Option<usize>, FxBuildHasher>,

    pub(crate) extras: Arc<Extras>,

    pub(super) journal: Journal,
    pub(super) scratch: Scratch,
}

/// Vectors that edits borrow, so as not to allocate them each time. A clone starts without.
#[derive(Default)]
pub(super) struct Scratch {
    /// Empty between uses.
    pub(super) tree: Vec<Node>,
    value_table: Vec<u32>,
}

impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// An [`Op`], [`Block`], [`Region`] or [`Value`].
///
/// A handle belongs to the module that made it, and to the clones made of that module afterwards.
pub trait Handle: Copy + Debug {
    /// Whether this has not been erased.
    fn is_live(self, module: &Module) -> bool;

    /// A small number for dense side tables. It may be reused once this is erased.
    fn slot(self) -> usize;

    /// An upper bound on the [`slot`](Self::slot) of every handle of this kind.
    fn slot_count(module: &Module) -> usize;
}

impl Module {
    /// An empty module whose ops are defined by `context`.
    pub fn new(context: &Context) -> Self {
        let mut module = Self {
            context: context.clone(),
            ops: Arena::new(),
            op_contents: Vec::new(),
            blocks: Arena::new(),
            regions: Arena::new(),
            values: Arena::new(),
            operands: Pool::new(),
            use_links: Vec::new(),
            value_lists: Pool::new(),
            location_lists: Pool::new(),
            region_lists: Pool::new(),
            successor_lists: Pool::new(),
            edges: Vec::new(),
            branch_lists: Pool::new(),
            types: super::types::predefined(),
            attributes: super::attribute::predefined(),
            identifiers: Interner::default(),
            locations: super::location::predefined(),
            other_op_names: IndexMap::default(),
            extras: Arc::default(),
            journal: Journal::default(),
            scratch: Scratch::default(),
        };
        let region = module.new_region();
        module.create_block(region, None, std::iter::empty());
        let parts = OpParts::plain(module.op_name("builtin.module"), &[], &[]);
        let root = module.new_op(&parts, Location::UNKNOWN);
        module.give_regions(root, 1, |_, _| region);
        module
    }

    /// The definitions of this module's ops.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The `builtin.module` op that holds everything else. It cannot be moved or erased.
    #[inline]
    pub fn root(&self) -> Op {
        Op::at(self, 0)
    }

    /// The block of top-level ops.
    pub fn body(&self) -> Block {
        self.root().body(self, 0)
    }

    /// Whether `handle` has not been erased.
    #[inline]
    pub fn contains(&self, handle: impl Handle) -> bool {
        handle.is_live(self)
    }

    /// Whether each type, attribute and name of `original` has the same handle here, as in a clone.
    pub(crate) fn interns_like(&self, original: &Self) -> bool {
        fn extends<T: PartialEq>(new: &Interner<T>, old: &Interner<T>) -> bool {
            new.iter().take(old.len()).eq(old)
        }
        let names = self.other_op_names.keys().take(original.other_op_names.len());
        Arc::ptr_eq(&self.extras, &original.extras)
            && extends(&self.types, &original.types)
            && extends(&self.attributes, &original.attributes)
            && extends(&self.identifiers, &original.identifiers)
            && names.eq(original.other_op_names.keys())
    }

    /// Makes room for about `ops` more ops, where there is any. Room that is never used takes
    /// addresses, not memory.
    pub fn reserve(&mut self, ops: usize) {
        _ = self.ops.try_reserve(ops);
        _ = self.op_contents.try_reserve(ops);
        _ = self.values.try_reserve(ops);
        _ = self.value_lists.items.try_reserve(ops);
        _ = self.operands.items.try_reserve(2 * ops);
        _ = self.use_links.try_reserve(2 * ops);
        _ = self.location_lists.items.try_reserve(ops / 2);
        _ = self.blocks.try_reserve(ops / 4);
        _ = self.regions.try_reserve(ops / 4);
        _ = self.region_lists.items.try_reserve(ops / 4);
        // What is interned grows far more slowly than the ops do.
        let few = ops.min(100);
        _ = self.types.try_reserve(few / 8);
        _ = self.identifiers.try_reserve(few / 8);
        _ = self.attributes.try_reserve(few);
    }

    /// A side table by the [slots](Handle::slot) of values, as its last user left it. Unlike a new
    /// one, it costs a small edit of a large module next to nothing.
    pub(crate) fn value_table(&mut self) -> &mut Vec<u32> {
        &mut self.scratch.value_table
    }
}

impl Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Module").field("ops", &self.ops().count()).finish_non_exhaustive()
    }
}
