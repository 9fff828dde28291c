//! Copying ops within a module.

use rustc_hash::FxHashMap;

use super::stencil::{Destination, Stencil};
use super::{Builder, Rewriter};
use crate::ir::{Block, Module, Op, Place, Region, Value, Values};

/// What each value and block stands for in a copy. Cloning adds all that it copies.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl Mapping {
    /// A mapping in which everything stands for itself.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets `new` stand for `old`.
    #[inline]
    pub fn insert(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    /// Lets each of `new` stand for its counterpart in `old`.
    #[inline]
    pub fn insert_all(&mut self, old: &[Value], new: &[Value]) {
        for index in 0..old.len().min(new.len()) {
            self.insert(old[index], new[index]);
        }
    }

    /// What stands for `value`, if anything else does.
    #[inline]
    pub fn get(&self, value: Value) -> Option<Value> {
        self.values.get(&value).copied()
    }

    /// What stands for `value`: itself, unless it is mapped.
    #[inline]
    pub fn lookup(&self, value: Value) -> Value {
        self.get(value).unwrap_or(value)
    }

    /// What stands for each of `values`.
    pub fn lookup_all(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.lookup(value)).collect()
    }

    /// Lets the block `new` stand for `old`.
    pub fn insert_block(&mut self, old: Block, new: Block) {
        self.blocks.insert(old, new);
    }

    /// What stands for `block`: itself, unless it is mapped.
    pub fn lookup_block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    pub(super) fn reserve(&mut self, values: usize) {
        self.values.reserve(values.saturating_sub(self.values.len()));
    }

    fn copy_op(&mut self, module: &mut Module, op: Op, place: Place) -> Op {
        let operands = self.lookup_all(op.operands(module));
        module.expect_live(&operands, &[]);
        for &successor in op.successors(module) {
            module.expect_live(&[], &[self.lookup_block(successor)]);
        }
        let operand = |_: &Module, index: usize| operands[index];
        let copy = module.copy_op(op, (operand, |block| self.lookup_block(block)), &[], place);
        self.insert_all(op.results(module), copy.results(module));
        copy
    }
}

impl Builder<'_> {
    /// Inserts a copy of `op` and all that it holds, with their locations. Operands and successors
    /// go through `mapping`.
    pub fn clone_op(&mut self, op: impl Into<Op>, mapping: &mut Mapping) -> Op {
        let op = op.into();
        // In a graph region an op may use its own result, and so must its copy.
        let uses_itself = op.operands(self).iter().any(|it| it.defining_op(self) == Some(op));
        if op.regions(self).is_empty() && !uses_itself {
            return self.clone_without_regions(op, mapping);
        }
        let destination = Destination::at(self, self.insertion_point());
        Stencil::of_op(self, op).copy_through(self, destination, mapping);
        let (block, next) = self.insertion_point().resolve(self).expect("the copy went there");
        next.map_or(block.last_op(self), |next| next.previous(self)).expect("the copy is there")
    }

    /// Inserts a copy of `op` whose regions are empty.
    pub fn clone_without_regions(&mut self, op: impl Into<Op>, mapping: &mut Mapping) -> Op {
        let (op, place) = (op.into(), self.insertion_point().place(self));
        mapping.copy_op(self, op, place)
    }

    /// Inserts copies of the ops of `block` but for its terminator, and returns what stands for
    /// the terminator's operands. Map the block's arguments first.
    pub fn clone_body(&mut self, block: Block, mapping: &mut Mapping) -> Values {
        let terminator = block.terminator(self);
        let destination = Destination::at(self, self.insertion_point());
        Stencil::of_body(self, block).copy_through(self, destination, mapping);
        mapping.lookup_all(terminator.operands(self))
    }
}

impl Rewriter<'_> {
    /// Appends copies of the blocks of `from` to `to`. Panics if either region was erased.
    pub fn clone_region(&mut self, from: Region, to: Region, mapping: &mut Mapping) {
        Stencil::of_region(self, from).copy_through(self, Destination::Blocks(to), mapping);
    }
}
