//! Patterns that replace, erase and move arbitrary ops, and then succeed or decline at random.
//!
//! No stale handle reaches a pattern, the IR stays valid, and a shadow of it that is kept from
//! listener events alone matches the module.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use arbitrary::Unstructured;
use loopwright::dialect::cf;
use loopwright::ir::{Attribute, Block, InsertPoint, Module, Op, Region, Traits, Type, Value};
use loopwright::rewrite::PatternError::NoMatch;
use loopwright::rewrite::{Event, Greedy, Listener, Mapping, Pattern, PatternResult, Patterns};
use loopwright::scf::{self, Bounds, ForOp, IfOp};
use loopwright::{Builder, Rewriter, arith};

use super::invariants::{assert_consistent, blocks, fingerprint};
use super::{below, pick};

const EMPTY: &str = "func.func @f(%x: index, %c: i1) -> index { return %x : index }";

/// Returns the number of rewrites.
pub fn run(bytes: &[u8]) -> usize {
    let (shape, choices) = bytes.split_at(bytes.len() / 3);
    let mut module = loopwright::parse(EMPTY).unwrap();
    let rewriter = &mut Rewriter::new(&mut module);
    let shadow = Shadow::of(rewriter);
    let shadow = rewriter.attach(shadow);
    let shape = &mut Unstructured::new(shape);
    let exit = entry(rewriter).terminator(rewriter);
    let mut values = vec![entry(rewriter).argument(rewriter, 0)];
    while !shape.is_empty() && values.len() < 30 {
        let value = grow(&mut rewriter.before(exit), &values, shape, 3);
        values.push(value);
    }
    rewriter.set_operand(exit, 0, values[values.len() - 1]).unwrap();

    // The patterns decline once their bytes have run out, so the driver ends.
    let choices = Arc::new(Mutex::new(choices.to_vec()));
    let patterns: Patterns = (0..2)
        .map(|benefit| {
            let choices = choices.clone();
            let rewrite = move |rewriter: &mut Rewriter<'_>, op: Op| {
                assert!(rewriter.contains(op), "a stale handle reached a pattern");
                rewriter.verify().unwrap();
                let mut choices = choices.lock().unwrap();
                let kept = choices.len().checked_sub(8).ok_or(NoMatch)?;
                meddle(rewriter, op, &mut Unstructured::new(&choices.split_off(kept)))
            };
            Pattern::on_any("meddle", rewrite).with_benefit(benefit)
        })
        .collect();
    let driver = Greedy::new(&patterns);
    let mut driver = if bytes.len().is_multiple_of(2) { driver } else { driver.without_folding() };
    let root = rewriter.root();
    let rewrites = driver.apply(rewriter, root).unwrap();

    rewriter.verify().unwrap();
    assert_consistent(rewriter);
    assert_eq!(rewriter.detach(shadow), Shadow::of(rewriter), "the events tell another story");
    choices.lock().unwrap().clear();
    let settled = fingerprint(rewriter);
    assert_eq!(driver.apply(rewriter, root).unwrap(), 0, "the driver left work undone");
    assert_eq!(fingerprint(rewriter), settled);
    rewrites
}

/// The first block of the function, whose arguments dominate everything.
fn entry(module: &Module) -> Block {
    module.body().terminator(module).body(module, 0)
}

/// Builds an op that gives an `index`, and that may hold others.
fn grow(b: &mut Builder<'_>, values: &[Value], bytes: &mut Unstructured<'_>, depth: u32) -> Value {
    let [x, y] = [(); 2].map(|()| pick(bytes, values).unwrap());
    let kind = below(bytes, if depth == 0 { 4 } else { 6 });
    let mut nested = |b: &mut Builder<'_>, more: &[Value]| {
        let mut values = [values, more].concat();
        for _ in 0..2 {
            values.push(grow(b, &values, bytes, depth - 1));
        }
        [values[values.len() - 1]]
    };
    match kind {
        0 => arith::constant_index(b, values.len() as i64 % 3),
        1 => arith::addi(b, x, y),
        2 | 3 => b.op("test.effect").operands(&[x, y]).value(Type::INDEX),
        4 => {
            let body = |b: &mut Builder<'_>, _, carried: &[Value]| nested(b, carried);
            scf::for_loop(b, Bounds::new(x, y, y), &[x], body).result(b, 0)
        }
        _ => {
            let condition = entry(b).argument(b, 1);
            scf::if_else(b, condition, &[Type::INDEX], |b, _| nested(b, &[])).result(b, 0)
        }
    }
}

fn is_in_body(module: &Module, op: Op) -> bool {
    op.ancestors(module).count() > 2 && !op.has_traits(module, Traits::TERMINATOR)
}

fn meddle(rewriter: &mut Rewriter<'_>, matched: Op, bytes: &mut Unstructured<'_>) -> PatternResult {
    let declines = below(bytes, 4) == 3;
    for _ in 0..=below(bytes, 3) {
        let candidates: Vec<Op> = match below(bytes, 3) {
            0 if rewriter.contains(matched) => vec![matched],
            1 if rewriter.contains(matched) => matched.ancestors(rewriter).collect(),
            _ => rewriter.ops().collect(),
        };
        let candidates: Vec<Op> =
            candidates.into_iter().filter(|&op| is_in_body(rewriter, op)).collect();
        edit(rewriter, pick(bytes, &candidates).ok_or(NoMatch)?, bytes)?;
    }
    if declines { Err(NoMatch) } else { Ok(()) }
}

fn edit(rewriter: &mut Rewriter<'_>, op: Op, bytes: &mut Unstructured<'_>) -> PatternResult {
    let (x, block) = (entry(rewriter).argument(rewriter, 0), op.parent_block(rewriter).unwrap());
    let all_x = vec![x; op.results(rewriter).len()];
    let has_room = rewriter.ops().count() < 300;
    match (below(bytes, 11), op.downcast::<ForOp>(rewriter), op.downcast::<IfOp>(rewriter)) {
        (1, ..) if has_room => {
            let copy = rewriter.before(op).clone_op(op, &mut Mapping::new());
            rewriter.replace_op_with_op(op, copy)?;
        }
        (2, ..) if has_room => {
            let new = grow(&mut rewriter.before(op), &[x], bytes, 1);
            rewriter.replace_op_within_block(op, &vec![new; all_x.len()], block)?;
        }
        (3, ..) => {
            let new = grow(&mut rewriter.before(op), &[x], bytes, 1);
            rewriter.erase(new.defining_op(rewriter).unwrap())?;
        }
        (4, ..) => {
            let doomed: Vec<Op> = block.ops_without_terminator(rewriter).take(4).collect();
            for op in doomed {
                rewriter.replace_op(op, &vec![x; op.results(rewriter).len()])?;
            }
        }
        (5, ..) if op.regions(rewriter).is_empty() => {
            rewriter.set_operands(op, &vec![x; op.operands(rewriter).len()])?;
            rewriter.move_op(op, InsertPoint::Start(entry(rewriter)))?;
        }
        (6, ..) => rewriter.set_attribute(op, "seen", Attribute::UNIT)?,
        (7, ..) if block.parent_region(rewriter) == entry(rewriter).parent_region(rewriter) => {
            let tail = rewriter.split_block(InsertPoint::Before(op))?;
            cf::br(&mut rewriter.at_end(block), tail, &[]);
        }
        (8.., Some(old), _) => {
            scf::replace_loop_with_new_yields(rewriter, old, &[x], |_, carried| Ok([carried[0]]))?;
        }
        (8.., _, Some(branch)) => {
            let exit = branch.then_block(rewriter).terminator(rewriter);
            rewriter.inline_block(branch.then_block(rewriter), InsertPoint::Before(op), &[])?;
            let yielded = exit.operands(rewriter).to_vec();
            rewriter.erase(exit)?;
            rewriter.replace_op(op, &yielded)?;
        }
        _ => rewriter.replace_op(op, &all_x)?,
    }
    Ok(())
}

/// A module's structure. An event lets it read only what that event says has changed.
#[derive(Debug, Default, PartialEq)]
struct Shadow {
    references: BTreeMap<Op, (Vec<Value>, Vec<Block>)>,
    details: BTreeMap<Op, (Attribute, Attribute)>,
    arguments: BTreeMap<Block, Vec<Value>>,
    ops: BTreeMap<Block, Vec<Op>>,
    blocks: BTreeMap<Region, Vec<Block>>,
}

impl Shadow {
    fn of(module: &Module) -> Self {
        let mut shadow = Self::default();
        for op in module.ops() {
            shadow.read_references(module, op);
            shadow.read_details(module, op);
            for &region in op.regions(module) {
                shadow.blocks.insert(region, region.blocks(module).collect());
            }
        }
        for block in blocks(module) {
            shadow.arguments.insert(block, block.arguments(module).to_vec());
            shadow.ops.insert(block, block.ops(module).collect());
        }
        shadow
    }

    fn read_references(&mut self, module: &Module, op: Op) {
        self.references.insert(op, (op.operands(module).to_vec(), op.successors(module).to_vec()));
    }

    fn read_details(&mut self, module: &Module, op: Op) {
        self.details.insert(op, (op.properties(module), op.attributes(module)));
    }

    fn place_op(&mut self, module: &Module, op: Op) {
        insert(self.ops.get_mut(&op.parent_block(module).unwrap()), op, op.next(module));
    }

    fn place_block(&mut self, module: &Module, block: Block) {
        insert(self.blocks.get_mut(&block.parent_region(module)), block, block.next(module));
    }
}

/// A revived item comes before its successor has, and so goes last.
fn insert<T: PartialEq + Copy>(list: Option<&mut Vec<T>>, item: T, next: Option<T>) {
    let list = list.expect("the holder was announced");
    let place = list.iter().position(|&other| Some(other) == next);
    list.insert(place.unwrap_or(list.len()), item);
}

fn remove<T: PartialEq>(list: Option<&mut Vec<T>>, item: T) {
    let list = list.expect("the holder was announced");
    list.remove(list.iter().position(|other| *other == item).expect("the item was announced"));
}

impl Listener for Shadow {
    fn notify(&mut self, module: &Module, event: Event<'_>) {
        match event {
            Event::OpInserted(op) => {
                self.read_references(module, op);
                self.read_details(module, op);
                self.blocks.extend(op.regions(module).iter().map(|&region| (region, Vec::new())));
                self.place_op(module, op);
            }
            Event::OpMoved { op, from } => {
                remove(self.ops.get_mut(&from), op);
                self.place_op(module, op);
            }
            Event::OperandsChanged { op, .. } => self.read_references(module, op),
            Event::OpModified(op) => self.read_details(module, op),
            Event::OpErasing(op) => {
                remove(self.ops.get_mut(&op.parent_block(module).unwrap()), op);
                self.references.remove(&op);
                self.details.remove(&op);
                for region in op.regions(module) {
                    assert_eq!(self.blocks.remove(region), Some(Vec::new()));
                }
            }
            Event::BlockInserted(block) => {
                self.arguments.insert(block, block.arguments(module).to_vec());
                self.ops.insert(block, Vec::new());
                self.place_block(module, block);
            }
            Event::BlockMoved { block, from } => {
                remove(self.blocks.get_mut(&from), block);
                self.place_block(module, block);
            }
            Event::ArgumentsChanged(block) => {
                self.arguments.insert(block, block.arguments(module).to_vec());
            }
            Event::BlockErasing(block) => {
                remove(self.blocks.get_mut(&block.parent_region(module)), block);
                self.arguments.remove(&block);
                assert_eq!(self.ops.remove(&block), Some(Vec::new()));
            }
            _ => {}
        }
    }
}
