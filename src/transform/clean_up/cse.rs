//! Common subexpression elimination.
//!
//! One walk keeps a table of the ops seen. Nothing leaves the table when its block ends: a match
//! counts only if its block still dominates. Each write starts a new *epoch* of memory, and an op
//! that reads matches only within one.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use crate::analysis::{EffectKinds, Effects};
use crate::ir::{
    Attribute, Block, Dominance, Handle, Module, Op, OpName, OpView, Region, Traits, Type, Value,
};
use crate::rewrite::{EditError, Rewriter};
use crate::scf::{ExecuteRegionOp, IfOp, IndexSwitchOp};
use crate::transform::Pass;

/// Replaces each op in `scope` by an equal one that dominates it, and erases trivially dead ops.
/// Returns how many ops went.
///
/// Ops with regions and calls take part. So does an op that reads memory, if nothing may write or
/// free any between the two.
///
/// ```
/// # use loopwright::{Rewriter, parse, transform::*};
/// let mut module = parse("
///   func.func @f(%m: memref<i32>, %x: i32) -> (i32, i32) {
///     %a = memref.load %m[] : memref<i32>
///     %b = memref.load %m[] : memref<i32>
///     %p = arith.addi %a, %x : i32
///     %q = arith.addi %x, %b : i32
///     return %p, %q : i32, i32
///   }")?;
/// # let scope = module.root();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// cse(rewriter, scope)?;
/// let expected = parse("
///   func.func @f(%m: memref<i32>, %x: i32) -> (i32, i32) {
///     %a = memref.load %m[] : memref<i32>
///     %p = arith.addi %a, %x : i32
///     return %p, %p : i32, i32
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn cse(rewriter: &mut Rewriter<'_>, scope: impl Into<Op>) -> Result<usize, EditError> {
    Merger::default().run(rewriter, scope.into())
}

pub(super) fn pass() -> Pass {
    Pass::new("cse", "Merges equal ops, and loads with no write between them", |run| {
        let mut merger = Merger::default();
        for scope in run.scopes() {
            let erased = merger.run(run, scope)?;
            run.count_applied(erased);
        }
        Ok(())
    })
}

#[derive(Clone, Copy)]
struct Seen {
    op: Op,
    block: Block,
    epoch: u32,
    is_spelled: bool,
}

/// The ops seen in one op that is, or may be, isolated from above.
#[derive(Default)]
struct Table {
    /// By the hash of all but their regions.
    by_outline: FxHashMap<u64, Seen>,
    /// Ops with regions whose outlines have met.
    by_contents: FxHashMap<Vec<Token>, Seen>,
}

/// What is left to do, the next on top.
enum Task {
    /// Visits a block, in an epoch or else in a new one.
    Enter(Block, Option<u32>),
    Leave(Region),
    /// Goes on with an op whose regions are done, in the epoch before it.
    Finish(Op, u32),
}

#[derive(Default)]
struct Merger {
    effects: Effects,
    dominance: Dominance,
    table: Table,
    outer_tables: Vec<Table>,
    /// For each region that is being visited, the block that the walk is in.
    current: Vec<Option<Block>>,
    tasks: Vec<Task>,
    epoch: u32,
    epochs: u32,
    erased: usize,
}

fn is_barrier(module: &Module, op: Op) -> bool {
    op.has_traits(module, Traits::ISOLATED_FROM_ABOVE) || op.is_opaque(module)
}

impl Merger {
    fn run(&mut self, rewriter: &mut Rewriter<'_>, scope: Op) -> Result<usize, EditError> {
        if !rewriter.contains(scope) {
            return Err(EditError::Stale);
        }
        self.current.resize(Region::slot_count(rewriter), None);
        self.table = Table::default();
        self.descend(rewriter, scope);
        while let Some(task) = self.tasks.pop() {
            let next = match task {
                Task::Enter(block, epoch) => {
                    self.current[block.parent_region(rewriter).slot()] = Some(block);
                    self.epoch = epoch.unwrap_or_else(|| self.new_epoch());
                    block.first_op(rewriter)
                }
                Task::Leave(region) => self.current[region.slot()].take().and(None),
                Task::Finish(op, epoch) => {
                    if is_barrier(rewriter, op) {
                        self.table = self.outer_tables.pop().unwrap_or_default();
                    }
                    self.epoch = epoch;
                    let next = op.next(rewriter).filter(|_| op != scope);
                    self.merge(rewriter, op)?;
                    next
                }
            };
            self.visit_from(rewriter, next)?;
        }
        Ok(std::mem::take(&mut self.erased))
    }

    fn new_epoch(&mut self) -> u32 {
        self.epochs += 1;
        self.epochs
    }

    /// Visits the ops of a block up to the first that has regions.
    fn visit_from(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        mut next: Option<Op>,
    ) -> Result<(), EditError> {
        while let Some(op) = next {
            if !op.regions(rewriter).is_empty() {
                self.descend(rewriter, op);
                break;
            }
            next = op.next(rewriter);
            self.merge(rewriter, op)?;
        }
        Ok(())
    }

    fn descend(&mut self, module: &Module, op: Op) {
        self.tasks.push(Task::Finish(op, self.epoch));
        if is_barrier(module, op) {
            self.outer_tables.push(std::mem::take(&mut self.table));
            self.table.by_outline.reserve(28);
        }
        // A region that may run again, or later, sees the writes of all the others and its own.
        let runs_once =
            [IfOp::NAME, IndexSwitchOp::NAME, ExecuteRegionOp::NAME].contains(&op.name(module));
        let keeps_epoch = runs_once
            || op.has_traits(module, Traits::RECURSIVE_EFFECTS)
                && !self.effects.of_op(module, op).changes_memory();
        for &region in op.regions(module).iter().rev() {
            let Some(entry) = region.entry(module) else { continue };
            self.tasks.push(Task::Leave(region));
            if entry.next(module).is_some() {
                let blocks = region.reverse_post_order(module).into_iter().skip(1).rev();
                self.tasks.extend(blocks.map(|block| Task::Enter(block, None)));
            }
            self.tasks.push(Task::Enter(entry, keeps_epoch.then_some(self.epoch)));
        }
    }

    #[inline]
    fn merge(&mut self, rewriter: &mut Rewriter<'_>, op: Op) -> Result<(), EditError> {
        let kinds = self.effects.of_op(rewriter, op);
        if kinds.changes_memory() {
            self.epoch = self.new_epoch();
        }
        if kinds.is_observable() {
            return Ok(());
        }
        if !op.is_used(rewriter) {
            if !op.is_structural(rewriter) {
                self.erased += 1;
                rewriter.erase(op)?;
            }
        } else if !kinds.contains(EffectKinds::ALLOCATE)
            && !op.has_traits(rewriter, Traits::TERMINATOR)
            && let Some(twin) = self.twin(rewriter, op, kinds.contains(EffectKinds::READ))
        {
            self.erased += 1;
            rewriter.replace_op_with_op(op, twin)?;
        }
        Ok(())
    }

    /// An equal op that can stand for `op`. Where there is none, `op` enters the table.
    #[inline]
    fn twin(&mut self, module: &Module, op: Op, reads: bool) -> Option<Op> {
        let this =
            Seen { op, block: op.parent_block(module)?, epoch: self.epoch, is_spelled: false };
        let Self { table, current, dominance, .. } = self;
        let mut is_available = |seen: &Seen| {
            seen.op != op
                && (!reads || seen.epoch == this.epoch)
                && module.contains(seen.op)
                && current[seen.block.parent_region(module).slot()].is_some_and(|inside| {
                    inside == seen.block || dominance.block_dominates(module, seen.block, inside)
                })
        };
        let outline = Outline::of(module, op);
        let first = table.by_outline.entry(outline.hash_code()).or_insert(this);
        if !is_available(first) || Outline::of(module, first.op) != outline {
            *first = this;
            return None;
        }
        if op.regions(module).is_empty() {
            return Some(first.op);
        }
        if !first.is_spelled {
            first.is_spelled = true;
            table.by_contents.insert(spell(module, first.op), *first);
        }
        let twin = table.by_contents.entry(spell(module, op)).or_insert(this);
        if !is_available(twin) {
            *twin = this;
        }
        (twin.op != op).then_some(twin.op)
    }
}

/// An op without its regions.
struct Outline<'m> {
    module: &'m Module,
    op: Op,
    kind: (OpName, Attribute, Attribute),
    /// Both operands of a commutative op, the lesser first.
    pair: Option<[Value; 2]>,
}

impl<'m> Outline<'m> {
    #[inline(always)]
    fn of(module: &'m Module, op: Op) -> Self {
        let pair = match *op.operands(module) {
            [a, b] if op.has_traits(module, Traits::COMMUTATIVE) => Some([a.min(b), a.max(b)]),
            _ => None,
        };
        Self {
            module,
            op,
            kind: (op.op_name(module), op.properties(module), op.attributes(module)),
            pair,
        }
    }

    #[inline]
    fn operands(&self) -> &[Value] {
        self.pair.as_ref().map_or(self.op.operands(self.module), |pair| pair)
    }

    #[inline]
    fn hash_code(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.kind.hash(&mut hasher);
        self.operands().iter().for_each(|operand| operand.hash(&mut hasher));
        self.op.result_types(self.module).for_each(|ty| ty.hash(&mut hasher));
        hasher.finish()
    }
}

impl PartialEq for Outline<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.operands()) == (other.kind, other.operands())
            && self.op.result_types(self.module).eq(other.op.result_types(self.module))
            && self.op.regions(self.module).len() == other.op.regions(self.module).len()
    }
}

/// A piece of an op's contents. Two ops are equal if their tokens are.
#[derive(PartialEq, Eq, Hash)]
enum Token {
    Op(OpName, Attribute, Attribute),
    Outside(Value),
    /// A value that the op defines, by its number.
    Inside(usize),
    Defines(Type),
    Region,
    /// A block's number, and how many ops it has.
    Block(usize, usize),
    Successor(usize),
}

fn spell(module: &Module, root: Op) -> Vec<Token> {
    let blocks = root.walk(module).flat_map(|op| op.blocks(module));
    let arguments = blocks.clone().flat_map(|block| block.arguments(module));
    let values = root.walk(module).flat_map(|op| op.results(module)).chain(arguments);
    let values: FxHashMap<Value, usize> = values.copied().zip(0..).collect();
    let blocks: FxHashMap<Block, usize> = blocks.zip(0..).collect();
    let token =
        |value: &Value| values.get(value).map_or(Token::Outside(*value), |&at| Token::Inside(at));
    let mut tokens = Vec::new();
    for op in root.walk(module) {
        tokens.push(Token::Op(op.op_name(module), op.properties(module), op.attributes(module)));
        tokens.extend(op.operands(module).iter().map(token));
        tokens.extend(op.result_types(module).map(Token::Defines));
        tokens.extend(op.successors(module).iter().map(|to| Token::Successor(blocks[to])));
        for region in op.regions(module) {
            tokens.push(Token::Region);
            for block in region.blocks(module) {
                tokens.push(Token::Block(blocks[&block], block.ops(module).count()));
                tokens.extend(block.argument_types(module).map(Token::Defines));
            }
        }
    }
    tokens
}
