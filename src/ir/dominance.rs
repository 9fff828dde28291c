//! Which values an op may use.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::value::{ARGUMENT, ValueData};
use super::{Block, Module, Op, Region, Traits, Value, ValueOwner};

/// Answers dominance queries. It keeps the dominator tree of each region with several blocks that
/// it was asked about, so make a new one after changing branches or blocks.
#[derive(Debug, Default)]
pub struct Dominance {
    trees: FxHashMap<Region, FxHashMap<Block, TreeNode>>,
}

/// A reachable block's place in its region's dominator tree.
#[derive(Clone, Debug)]
struct TreeNode {
    parent: Option<Block>,
    /// The pre-order numbers of the blocks that it dominates, its own first.
    subtree: std::ops::Range<u32>,
}

impl Region {
    /// Whether a value may be used here before its definition: in a module, and in a region of one
    /// block that an unknown op holds.
    #[inline]
    pub fn is_graph(self, module: &Module) -> bool {
        let op = self.parent_op(module);
        self.single_block(module).is_some()
            && (op.is_opaque(module) || op.has_traits(module, Traits::GRAPH_REGIONS))
    }

    /// The blocks that the entry reaches, each before those that it dominates.
    pub fn reverse_post_order(self, module: &Module) -> Vec<Block> {
        let mut order = Vec::new();
        let mut seen: rustc_hash::FxHashSet<Block> = self.entry(module).into_iter().collect();
        let mut path: Vec<_> = self.entry(module).map(|entry| (entry, 0)).into_iter().collect();
        while let Some((block, next)) = path.pop() {
            let Some(&successor) = block.successors(module).get(next) else {
                order.push(block);
                continue;
            };
            path.push((block, next + 1));
            if seen.insert(successor) {
                path.push((successor, 0));
            }
        }
        order.reverse();
        order
    }
}

impl Module {
    /// The slot of the block that defines a value.
    #[inline(always)]
    pub(super) fn home_of(&self, value: &ValueData) -> u32 {
        if value.position & ARGUMENT != 0 { value.owner } else { self.ops[value.owner].block }
    }

    /// Whether `value` is defined earlier in the block of `op`.
    #[inline]
    pub(crate) fn is_defined_before(&self, value: Value, op: Op) -> bool {
        op.data(self);
        self.follows(value.data(self), op)
    }

    /// Whether `op` comes after the definition of a value, in its block. Nearly every use does, or
    /// is inside an op that does.
    #[inline(always)]
    pub(super) fn follows(&self, value: &ValueData, op: Op) -> bool {
        let order = |op: u32| self.op_contents[op as usize].order;
        self.ops[op.0.slot].block == self.home_of(value)
            && (value.position & ARGUMENT != 0 || order(value.owner) < order(op.0.slot))
    }
}

impl Dominance {
    /// Whether `op` may use `value`: it is defined before `op` on every path, and no op that is
    /// isolated from above stands between them.
    pub fn value_dominates(&mut self, module: &Module, value: Value, mut op: Op) -> bool {
        let home = module.blocks[module.home_of(value.data(module))].region;
        while let Some(block) = op.parent_block(module) {
            if module.blocks[block.0.slot].region == home {
                return module.follows(value.data(module), op) || self.reaches(module, value, op);
            }
            op = block.parent_op(module);
            if op.has_traits(module, Traits::ISOLATED_FROM_ABOVE) {
                break;
            }
        }
        false
    }

    /// Whether `value` dominates `op`, which is directly in the region that defines it.
    #[cold]
    pub(super) fn reaches(&mut self, module: &Module, value: Value, op: Op) -> bool {
        let home = value.parent_block(module);
        let block = Block::at(module, op.data(module).block);
        if home != block {
            return self.block_dominates(module, home, block);
        }
        match value.owner(module) {
            ValueOwner::Block(_) => true,
            ValueOwner::Op(definition) => {
                definition.is_before_in_block(module, op)
                    || block.parent_region(module).is_graph(module)
                    || !self.is_reachable(module, block)
            }
        }
    }

    /// Whether `first` runs before `second` on every path, or holds it.
    pub fn properly_dominates(&mut self, module: &Module, first: Op, second: Op) -> bool {
        let Some(home) = first.parent_block(module) else { return first != second };
        match home.parent_region(module).ancestor_of(module, second) {
            None => false,
            Some(peer) if peer == first => first != second,
            Some(peer) => match Block::at(module, peer.data(module).block) {
                block if block == home => first.is_before_in_block(module, peer),
                block => self.block_dominates(module, home, block),
            },
        }
    }

    /// Whether every path from the entry to `second` passes `first`, a block of the same region.
    /// That holds trivially where no path reaches `second`.
    pub fn block_dominates(&mut self, module: &Module, first: Block, second: Block) -> bool {
        if first.is_entry(module) {
            return true;
        }
        let region = second.parent_region(module);
        if !self.trees.contains_key(&region) && is_behind(module, first, second) {
            return true;
        }
        let tree = self.tree(module, region);
        tree.get(&second).is_none_or(|second| {
            tree.get(&first).is_some_and(|first| first.subtree.contains(&second.subtree.start))
        })
    }

    /// Whether a path leads from its region's entry to `block`.
    pub fn is_reachable(&mut self, module: &Module, block: Block) -> bool {
        block.is_entry(module) || self.immediate_dominator(module, block).is_some()
    }

    /// The parent of `block` in the dominator tree; `None` for an entry or unreachable block.
    pub fn immediate_dominator(&mut self, module: &Module, block: Block) -> Option<Block> {
        self.tree(module, block.parent_region(module)).get(&block)?.parent
    }

    fn tree(&mut self, module: &Module, region: Region) -> &FxHashMap<Block, TreeNode> {
        self.trees.entry(region).or_insert_with(|| dominator_tree(module, region))
    }
}

/// Whether a short search backwards from `second` shows that every path to it passes `first`. That
/// spares a single query about nearby blocks the tree of a large region.
fn is_behind(module: &Module, first: Block, second: Block) -> bool {
    const MOST_BLOCKS: usize = 16;
    let mut seen = SmallVec::<[Block; MOST_BLOCKS]>::from_slice(&[second]);
    let mut next = 0;
    while let Some(&block) = seen.get(next) {
        next += 1;
        if block == first {
            continue;
        } else if block.is_entry(module)
            || seen.len() + block.predecessor_count(module) > MOST_BLOCKS
        {
            return false;
        }
        for predecessor in block.predecessors(module) {
            if !seen.contains(&predecessor) {
                seen.push(predecessor);
            }
        }
    }
    true
}

/// Iterates to a fixed point in reverse post-order, after Cooper, Harvey and Kennedy.
fn dominator_tree(module: &Module, region: Region) -> FxHashMap<Block, TreeNode> {
    let blocks = region.reverse_post_order(module);
    let number: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    let mut predecessors = vec![Vec::new(); blocks.len()];
    // Latest first, so that the meets below climb the tree once between them.
    for (from, block) in blocks.iter().enumerate().rev() {
        for successor in block.successors(module) {
            predecessors[number[successor]].push(from);
        }
    }

    const UNSET: usize = usize::MAX;
    let mut parents: Vec<usize> =
        (0..blocks.len()).map(|at| if at == 0 { 0 } else { UNSET }).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in 1..blocks.len() {
            let meet = |mut a: usize, mut b: usize| {
                while a != b {
                    if a > b { a = parents[a] } else { b = parents[b] }
                }
                a
            };
            let known = predecessors[block].iter().copied().filter(|&from| parents[from] != UNSET);
            let parent = known.reduce(meet).expect("an earlier block branches here");
            changed |= std::mem::replace(&mut parents[block], parent) != parent;
        }
    }

    let mut sizes = vec![1_u32; blocks.len()];
    for block in (1..blocks.len()).rev() {
        sizes[parents[block]] += sizes[block];
    }
    // The pre-order number that the next child of each block takes.
    let mut next_child = vec![0_u32; blocks.len()];
    let nodes = blocks.iter().enumerate().map(|(at, &block)| {
        let start = next_child[parents[at]];
        next_child[parents[at]] += sizes[at];
        next_child[at] = start + 1;
        let parent = (at > 0).then(|| blocks[parents[at]]);
        (block, TreeNode { parent, subtree: start..start + sizes[at] })
    });
    nodes.collect()
}
