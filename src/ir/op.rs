//! Reading ops.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::arena::{NONE, handle};
use super::pool::List;
use super::{
    Attribute, Block, Location, Module, OpDefinition, OpName, Region, Traits, Type, Value,
};

#[derive(Clone, Copy)]
pub(super) struct OpNode {
    pub(super) name: OpName,
    pub(super) block: u32,
    pub(super) previous: u32,
    pub(super) next: u32,
    pub(super) regions: List,
}

#[derive(Clone, Copy)]
pub(super) struct OpContents {
    /// Ascends along a block.
    pub(super) order: u64,
    pub(super) operands: List,
    pub(super) results: List,
    pub(super) successors: List,
    pub(super) details: OpDetails,
}

/// What can change about an op without touching any link.
#[derive(Clone, Copy)]
pub(crate) struct OpDetails {
    pub(crate) properties: Attribute,
    pub(crate) attributes: Attribute,
    pub(crate) location: Location,
}

handle! {
    /// An operation.
    Op in ops: OpNode
}

/// A `Copy` wrapper of an [`Op`] of one kind, with accessors named after its parts.
///
/// Declare one with [`op_view!`](crate::op_view).
pub trait OpView: Copy + Into<Op> {
    /// The op's full name, such as `scf.for`.
    const NAME: &'static str;

    /// Wraps `op` without looking at it. [`Op::downcast`] is the checked form.
    fn wrap(op: Op) -> Self;
}

/// Declares an [`OpView`](crate::ir::OpView), which dereferences to its [`Op`](crate::ir::Op).
///
/// ```
/// loopwright::op_view! {
///     /// Adds one to its operand.
///     IncrementOp = "demo.increment"
/// }
/// ```
#[macro_export]
macro_rules! op_view {
    ($(#[$doc:meta])* $view:ident = $name:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $view($crate::ir::Op);

        impl $crate::ir::OpView for $view {
            const NAME: &'static str = $name;

            fn wrap(op: $crate::ir::Op) -> Self {
                Self(op)
            }
        }

        impl ::std::convert::From<$view> for $crate::ir::Op {
            fn from(view: $view) -> Self {
                view.0
            }
        }

        impl ::std::ops::Deref for $view {
            type Target = $crate::ir::Op;

            fn deref(&self) -> &$crate::ir::Op {
                &self.0
            }
        }
    };
}

impl Op {
    #[inline]
    #[track_caller]
    pub(super) fn contents(self, module: &Module) -> &OpContents {
        &module.op_contents[self.live_slot(module) as usize]
    }

    #[inline]
    pub(crate) fn details(self, module: &Module) -> OpDetails {
        self.contents(module).details
    }

    /// The full name, such as `scf.for`.
    #[inline]
    pub fn name(self, module: &Module) -> &str {
        self.op_name(module).as_str(module)
    }

    /// The interned name.
    #[inline]
    pub fn op_name(self, module: &Module) -> OpName {
        self.data(module).name
    }

    /// What the context knows of this op; `None` for an unknown op.
    #[inline]
    pub fn definition(self, module: &Module) -> Option<&OpDefinition> {
        self.op_name(module).definition(module)
    }

    /// Whether the op is known to have all of `traits`.
    #[inline]
    pub fn has_traits(self, module: &Module, traits: Traits) -> bool {
        self.definition(module).is_some_and(|definition| definition.traits.contains(traits))
    }

    /// The op's hook of type `H`, such as its syntax or its meaning.
    #[inline]
    pub fn hook<H: 'static>(self, module: &Module) -> Option<&H> {
        self.definition(module)?.hook()
    }

    /// Whether this is an op of the kind `V`.
    #[inline]
    pub fn is<V: OpView>(self, module: &Module) -> bool {
        self.name(module) == V::NAME
    }

    /// This op as a `V`, if it is one.
    #[inline]
    pub fn downcast<V: OpView>(self, module: &Module) -> Option<V> {
        self.is::<V>(module).then(|| V::wrap(self))
    }

    /// Where the op came from.
    #[inline]
    pub fn location(self, module: &Module) -> Location {
        self.details(module).location
    }

    /// The values that the op reads.
    #[inline]
    pub fn operands(self, module: &Module) -> &[Value] {
        &module.operands[self.contents(module).operands]
    }

    /// The operand at `index`, which must exist.
    #[inline]
    pub fn operand(self, module: &Module, index: usize) -> Value {
        self.operands(module)[index]
    }

    /// The operands of group `index`, as the property `operandSegmentSizes` divides them.
    /// Empty where the property is missing or does not fit the operands.
    pub fn operand_segment(self, module: &Module, index: usize) -> &[Value] {
        let segment = || {
            let sizes = self.property(module, "operandSegmentSizes")?.as_dense_array(module)?;
            let mut sizes = sizes.iter().map(|&size| size as u32 as usize);
            let start: usize = sizes.by_ref().take(index).sum();
            self.operands(module).get(start..start + sizes.next()?)
        };
        segment().unwrap_or_default()
    }

    /// The values that the op defines.
    #[inline]
    pub fn results(self, module: &Module) -> &[Value] {
        &module.value_lists[self.contents(module).results]
    }

    /// The result at `index`, which must exist.
    #[inline]
    pub fn result(self, module: &Module, index: usize) -> Value {
        self.results(module)[index]
    }

    /// The types of the operands.
    #[inline]
    pub fn operand_types(self, module: &Module) -> impl ExactSizeIterator<Item = Type> + Clone {
        module.types_of(self.operands(module))
    }

    /// The types of the results.
    #[inline]
    pub fn result_types(self, module: &Module) -> impl ExactSizeIterator<Item = Type> + Clone {
        module.types_of(self.results(module))
    }

    /// Whether any result is used.
    #[inline]
    pub fn is_used(self, module: &Module) -> bool {
        self.results(module).iter().any(|result| result.is_used(module))
    }

    /// The regions that the op holds.
    #[inline]
    pub fn regions(self, module: &Module) -> &[Region] {
        &module.region_lists[self.data(module).regions]
    }

    /// The region at `index`, which must exist.
    #[inline]
    pub fn region(self, module: &Module, index: usize) -> Region {
        self.regions(module)[index]
    }

    /// The entry block of the region at `index`, which must exist and not be empty.
    #[inline(always)]
    pub fn body(self, module: &Module, index: usize) -> Block {
        let entry = module.regions[self.region(module, index).0.slot].first_block;
        Block(module.blocks.follow(entry).expect("the region has a block"))
    }

    /// The blocks that this terminator may branch to.
    #[inline]
    pub fn successors(self, module: &Module) -> &[Block] {
        &module.successor_lists[self.contents(module).successors]
    }

    /// The inherent attributes, written `<{…}>`. A dictionary, unless the op is unknown.
    /// A property that has its default value is left out.
    #[inline]
    pub fn properties(self, module: &Module) -> Attribute {
        self.details(module).properties
    }

    /// The inherent attribute `name`.
    #[inline]
    pub fn property(self, module: &Module, name: &str) -> Option<Attribute> {
        self.properties(module).get(module, name)
    }

    /// The dictionary of discardable attributes, written `{…}`.
    #[inline]
    pub fn attributes(self, module: &Module) -> Attribute {
        self.details(module).attributes
    }

    /// The inherent or discardable attribute `name`.
    pub fn attribute(self, module: &Module, name: &str) -> Option<Attribute> {
        self.property(module, name).or_else(|| self.attributes(module).get(module, name))
    }

    /// The block that holds the op. Only the module's root has none.
    #[inline]
    pub fn parent_block(self, module: &Module) -> Option<Block> {
        module.blocks.follow(self.data(module).block).map(Block)
    }

    /// The region that holds the op.
    #[inline]
    pub fn parent_region(self, module: &Module) -> Option<Region> {
        Some(self.parent_block(module)?.parent_region(module))
    }

    /// The op that holds this one.
    #[inline]
    pub fn parent_op(self, module: &Module) -> Option<Op> {
        Some(self.parent_block(module)?.parent_op(module))
    }

    /// This op, then its parent, and so on up to the root.
    #[inline]
    pub fn ancestors(self, module: &Module) -> impl Iterator<Item = Op> + Clone {
        std::iter::successors(Some(self), |op| op.parent_op(module))
    }

    /// The innermost `V` around this op.
    pub fn enclosing<V: OpView>(self, module: &Module) -> Option<V> {
        self.ancestors(module).skip(1).find_map(|op| op.downcast(module))
    }

    /// Whether `other` is this op or is nested in it.
    #[inline(always)]
    pub fn is_ancestor(self, module: &Module, other: Op) -> bool {
        self == other || self.is_proper_ancestor(module, other)
    }

    /// Whether `other` is nested in this op.
    #[inline(always)]
    pub fn is_proper_ancestor(self, module: &Module, other: Op) -> bool {
        let (node, mut block) = (self.data(module), other.data(module).block);
        // Stopping at this op's own block keeps the answer cheap for its neighbours in a deep nest.
        while node.regions.len > 0 && block != node.block && block != NONE {
            let holder = module.regions[module.blocks[block].region].op;
            if holder == self.0.slot {
                return true;
            }
            block = module.ops[holder].block;
        }
        false
    }

    /// The next op in the block.
    #[inline]
    pub fn next(self, module: &Module) -> Option<Op> {
        module.ops.follow(self.data(module).next).map(Op)
    }

    /// The previous op in the block.
    #[inline]
    pub fn previous(self, module: &Module) -> Option<Op> {
        module.ops.follow(self.data(module).previous).map(Op)
    }

    /// Whether both ops are in one block and this one comes first. Takes constant time.
    #[inline]
    pub fn is_before_in_block(self, module: &Module, other: Op) -> bool {
        self.data(module).block == other.data(module).block
            && self.contents(module).order < other.contents(module).order
    }

    /// Which of two ops comes first in the text, for putting the users of a value in an order that
    /// does not depend on its use list.
    pub fn text_order(self, module: &Module, other: Op) -> Ordering {
        let path = |op: Op| op.ancestors(module).collect::<SmallVec<[Op; 8]>>();
        let (ours, theirs) = (path(self), path(other));
        let mut levels = ours.iter().rev().zip(theirs.iter().rev());
        let Some((&a, &b)) = levels.find(|(a, b)| a != b) else {
            return ours.len().cmp(&theirs.len());
        };
        let place = |op: Op| {
            let block = Block::at(module, op.data(module).block);
            let region = block.parent_region(module);
            let earlier_blocks = region.blocks(module).take_while(|&other| other != block).count();
            (region.position(module), earlier_blocks, op.contents(module).order)
        };
        place(a).cmp(&place(b))
    }
}
