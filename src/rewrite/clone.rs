//! Copying ops within a module.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Builder, Rewriter};
use crate::ir::{Block, Module, Op, Region, Use, Value, Values};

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
}

impl Builder<'_> {
    /// Inserts a copy of `op` and all that it holds, with their locations. Operands and successors
    /// go through `mapping`.
    #[inline]
    pub fn clone_op(&mut self, op: impl Into<Op>, mapping: &mut Mapping) -> Op {
        let op = op.into();
        if op.regions(self).is_empty() {
            return self.clone_without_regions(op, mapping);
        }
        let mut copier = Copier::new(self, op.regions(self));
        let copy = self.clone_without_regions(op, mapping);
        for index in 0..op.regions(self).len() {
            let (from, to) = (op.region(self, index), copy.region(self, index));
            copier.copy_blocks(self, from, to, mapping);
        }
        copier.copy_ops(self, mapping);
        copy
    }

    /// Inserts a copy of `op` whose regions are empty.
    #[inline]
    pub fn clone_without_regions(&mut self, op: impl Into<Op>, mapping: &mut Mapping) -> Op {
        let op = op.into();
        let (place, known) = (self.place(), &*mapping);
        let lookups = (|value| known.lookup(value), |block| known.lookup_block(block));
        let copy = self.copy_op(op, lookups, place);
        mapping.insert_all(op.results(self), copy.results(self));
        copy
    }

    /// Inserts copies of the ops of `block` but for its terminator, and returns what stands for
    /// the terminator's operands. Map the block's arguments first.
    pub fn clone_body(&mut self, block: Block, mapping: &mut Mapping) -> Values {
        let terminator = block.terminator(self);
        let ops: SmallVec<[Op; 16]> = block.ops_without_terminator(self).collect();
        mapping.values.reserve(ops.len().saturating_sub(mapping.values.len()));
        for op in ops {
            self.clone_op(op, mapping);
        }
        mapping.lookup_all(terminator.operands(self))
    }
}

impl Rewriter<'_> {
    /// Appends copies of the blocks of `from` to `to`. Panics if either region was erased.
    pub fn clone_region(&mut self, from: Region, to: Region, mapping: &mut Mapping) {
        let mut copier = Copier::new(self, &[from]);
        copier.copy_blocks(self, from, to, mapping);
        copier.copy_ops(self, mapping);
    }
}

/// Copies the contents of regions. It lists them first, so a copy can go inside its original.
struct Copier {
    /// In pre-order, each with the block that it is in.
    originals: Vec<(Op, Block)>,
    /// Whether an op may use a value that is defined later in the text.
    has_forward_uses: bool,
}

impl Copier {
    fn new(module: &Module, regions: &[Region]) -> Self {
        let blocks = regions.iter().flat_map(|region| region.blocks(module));
        let ops = blocks.flat_map(|block| block.walk(module));
        let originals = ops.filter_map(|op| Some((op, op.parent_block(module)?))).collect();
        Self { originals, has_forward_uses: false }
    }

    fn copy_blocks(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        from: Region,
        to: Region,
        mapping: &mut Mapping,
    ) {
        let blocks: SmallVec<[Block; 2]> = from.blocks(rewriter).collect();
        self.has_forward_uses |= blocks.len() > 1 || from.is_graph(rewriter);
        for block in blocks {
            let arguments = Values::from_slice(block.arguments(rewriter));
            let copy = rewriter.append_block_like(to, &arguments);
            mapping.insert_all(&arguments, copy.arguments(rewriter));
            mapping.insert_block(block, copy);
        }
    }

    fn copy_ops(mut self, rewriter: &mut Rewriter<'_>, mapping: &mut Mapping) {
        let originals = std::mem::take(&mut self.originals);
        let mut copies = Vec::with_capacity(originals.len());
        for &(op, block) in &originals {
            let copy =
                rewriter.at_end(mapping.lookup_block(block)).clone_without_regions(op, mapping);
            for index in 0..op.regions(rewriter).len() {
                let (from, to) = (op.region(rewriter, index), copy.region(rewriter, index));
                self.copy_blocks(rewriter, from, to, mapping);
            }
            copies.push(copy);
        }
        if !self.has_forward_uses {
            return;
        }
        let module: &mut Module = rewriter;
        for (&(original, _), op) in originals.iter().zip(copies) {
            for index in 0..op.operands(module).len() {
                module.set_use(Use { op, index }, mapping.lookup(original.operand(module, index)));
            }
        }
    }
}
