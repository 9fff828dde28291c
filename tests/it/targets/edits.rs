//! Random edits, sensible or not, in nested transactions, with handles that may be stale.
//!
//! After each, the links are consistent; a refused edit and a rollback leave no trace; and a handle
//! that went stale for good never comes back to life.

use std::collections::HashSet;

use arbitrary::Unstructured;
use loopwright::ir::{Block, InsertPoint, Module, Op, Region, Type, Use, Value};
use loopwright::rewrite::{EditError, Event, Mapping, Rewriter};

use super::invariants::{assert_consistent, blocks, fingerprint, values};
use super::{below, pick};

/// Every handle that has been seen, live or not.
#[derive(Default)]
struct Handles {
    ops: Vec<Op>,
    blocks: Vec<Block>,
    regions: Vec<Region>,
    values: Vec<Value>,
}

impl Handles {
    fn refresh(&mut self, module: &Module) {
        /// Keeps a few stale handles beside the live ones.
        fn merge<H: loopwright::ir::Handle>(module: &Module, all: &mut Vec<H>, live: Vec<H>) {
            all.retain(|&handle| !module.contains(handle));
            all.truncate(2);
            all.splice(..0, live);
        }
        let regions = module.ops().flat_map(|op| op.regions(module)).copied().collect();
        merge(module, &mut self.ops, module.ops().collect());
        merge(module, &mut self.blocks, blocks(module));
        merge(module, &mut self.regions, regions);
        merge(module, &mut self.values, values(module));
    }
}

/// Returns how many edits took effect.
pub fn run(bytes: &[u8]) -> usize {
    let bytes = &mut Unstructured::new(bytes);
    let mut module = Module::default();
    let rewriter = &mut Rewriter::new(&mut module);
    if below(bytes, 2) == 1 {
        rewriter.attach(assert_event_is_timely);
    }
    let (mut handles, mut open, mut gone) = (Handles::default(), Vec::new(), HashSet::<Op>::new());
    let mut applied = 0;
    while !bytes.is_empty() && rewriter.ops().count() < 200 {
        handles.refresh(rewriter);
        let before = fingerprint(rewriter);
        match below(bytes, 16) {
            13 => open.push((rewriter.begin(), before)),
            14 => open.pop().into_iter().for_each(|(checkpoint, _)| rewriter.commit(checkpoint)),
            15 => {
                let Some((checkpoint, expected)) = open.pop() else { continue };
                rewriter.rollback(checkpoint);
                assert_eq!(fingerprint(rewriter), expected, "a rollback left a trace");
            }
            _ => match edit(rewriter, &handles, bytes) {
                Some(Ok(())) => applied += 1,
                _ => assert_eq!(fingerprint(rewriter), before, "a refused edit left a trace"),
            },
        }
        assert_consistent(rewriter);
        assert!(rewriter.ops().all(|op| !gone.contains(&op)), "a stale handle came back");
        if open.is_empty() {
            gone.extend(handles.ops.iter().filter(|&&op| !rewriter.contains(op)));
        }
        // Whatever the module has become, the verifier must answer.
        _ = rewriter.verify();
    }
    applied
}

fn assert_event_is_timely(module: &Module, event: Event<'_>) {
    match event {
        Event::OpErasing(op) => assert!(!op.is_used(module)),
        Event::OpReplacing { op, values } => assert_eq!(op.results(module).len(), values.len()),
        Event::OpInserted(op) | Event::OpMoved { op, .. } => {
            assert!(module.root().is_proper_ancestor(module, op));
        }
        _ => {}
    }
}

/// One edit; `None` where there is nothing to apply it to.
fn edit(
    rewriter: &mut Rewriter<'_>,
    handles: &Handles,
    bytes: &mut Unstructured<'_>,
) -> Option<Result<(), EditError>> {
    let (op, block) = (pick(bytes, &handles.ops)?, pick(bytes, &handles.blocks)?);
    let (anchor, region) = (pick(bytes, &handles.ops)?, pick(bytes, &handles.regions)?);
    let target = pick(bytes, &handles.blocks)?;
    let points = [
        InsertPoint::End(target),
        InsertPoint::Start(target),
        InsertPoint::Before(anchor),
        InsertPoint::After(anchor),
    ];
    let point = pick(bytes, &points)?;
    let ty = pick(bytes, &[Type::I32, Type::I32, Type::I32, Type::F64])?;
    let list: Vec<Value> =
        (0..below(bytes, 4)).filter_map(|_| pick(bytes, &handles.values)).collect();
    let (first, last) = (list.first().copied(), list.last().copied());
    // Builders panic on stale handles, as they say.
    let can_build = rewriter.contains(op)
        && rewriter.contains(block)
        && list.iter().all(|&value| rewriter.contains(value));
    Some(match below(bytes, 31) {
        0..=5 if can_build => {
            let mut b = if below(bytes, 2) == 0 {
                rewriter.at_end(block)
            } else {
                rewriter.at_start(block)
            };
            let successors: Vec<_> = (below(bytes, 6) == 5 && b.contains(target))
                .then_some(target)
                .into_iter()
                .collect();
            let new = b.op("test.op").operands(&list).results(&[ty; 3][..below(bytes, 4)]);
            new.regions(below(bytes, 3)).successors(&successors).build();
            Ok(())
        }
        6 | 7 if rewriter.contains(region) && region.parent_op(rewriter) != rewriter.root() => {
            rewriter.append_block(region, &[ty; 2][..below(bytes, 3)]);
            Ok(())
        }
        8 if can_build && op != rewriter.root() => {
            let (before, mut mapping) = (rewriter.clone(), mapping_of(first, last));
            let copy = rewriter.at_end(block).clone_op(op, &mut mapping);
            assert_copied(&before, op.walk(&before), rewriter, copy.walk(rewriter), &mapping);
            Ok(())
        }
        9 => rewriter.erase(op),
        10 => rewriter.erase_block(block),
        11 => rewriter.replace_op(op, &list),
        12 => rewriter.replace_all_uses_with(first?, last?),
        13 => rewriter.replace_all_uses_except(first?, last?, [op, anchor]),
        14 => replace_within(rewriter, op, first?, last?),
        15 => rewriter.set_use(Use { op, index: below(bytes, 3) }, first?),
        16 => rewriter.set_operands(op, &list),
        17 => rewriter.set_successors(op, &[block, target][..below(bytes, 3)]),
        18 => rewriter.move_op(op, point),
        19 => rewriter.move_block_before(block, target),
        20 => rewriter.move_region(region, pick(bytes, &handles.regions)?),
        21 => rewriter.inline_block(block, point, &list),
        22 => rewriter.splice_ops(block, point),
        23 => rewriter.split_block(point).map(drop),
        24 => rewriter.add_argument(block, ty, rewriter.root().location(rewriter)).map(drop),
        25 => rewriter.erase_arguments(block, |_| below(bytes, 2) == 1),
        26 => rewriter.set_type(first?, ty),
        27 => {
            let tag = rewriter.int_attr(Type::I64, below(bytes, 3) as i64);
            rewriter.set_attribute(op, "test.tag", tag)
        }
        28 => rewriter.add_operands(op, &list),
        29 if can_build && rewriter.contains(region) && op != rewriter.root() => {
            let (before, mut mapping) = (rewriter.clone(), mapping_of(first, last));
            let to = *op.regions(rewriter).first()?;
            let earlier = to.blocks(rewriter).count();
            rewriter.clone_region(region, to, &mut mapping);
            let originals = region.blocks(&before).flat_map(|block| block.walk(&before));
            let copies = to.blocks(rewriter).skip(earlier).flat_map(|block| block.walk(rewriter));
            assert_copied(&before, originals, rewriter, copies, &mapping);
            Ok(())
        }
        30 if can_build && rewriter.contains(target) => {
            let (before, mut mapping) = (rewriter.clone(), mapping_of(first, last));
            let terminator = block.last_op(rewriter)?;
            let earlier = target.ops(rewriter).count();
            let yielded = rewriter.at_end(target).clone_body(block, &mut mapping);
            assert_eq!(yielded, mapping.lookup_all(terminator.operands(rewriter)));
            let originals = block.ops_without_terminator(&before).flat_map(|op| op.walk(&before));
            let copies = target.ops(rewriter).skip(earlier).flat_map(|op| op.walk(rewriter));
            assert_copied(&before, originals, rewriter, copies, &mapping);
            Ok(())
        }
        _ => return None,
    })
}

fn mapping_of(old: Option<Value>, new: Option<Value>) -> Mapping {
    let mut mapping = Mapping::new();
    mapping.insert_all(old.as_slice(), new.as_slice());
    mapping
}

/// Checks that each copy is its original, seen through `mapping`.
fn assert_copied(
    before: &Module,
    originals: impl Iterator<Item = Op>,
    after: &Module,
    mut copies: impl Iterator<Item = Op>,
    mapping: &Mapping,
) {
    for original in originals {
        let copy = copies.next().expect("each op has a copy");
        assert!(!before.contains(copy));
        assert!(copy.result_types(after).eq(original.result_types(before)));
        assert_eq!(copy.attributes(after), original.attributes(before));
        assert_eq!(copy.results(after), &mapping.lookup_all(original.results(before))[..]);
        assert_eq!(copy.operands(after), &mapping.lookup_all(original.operands(before))[..]);
        let mapped = |block| mapping.lookup_block(block);
        for (&old, &new) in original.successors(before).iter().zip(copy.successors(after)) {
            let is_valid = original.parent_region(before) == Some(old.parent_region(before));
            assert!(new == mapped(old) || !is_valid);
        }
        assert!(original.blocks(before).map(mapped).eq(copy.blocks(after)));
    }
    assert_eq!(copies.next(), None);
}

/// Replaces within a scope, and compares the uses that were offered with a plain search.
fn replace_within(
    rewriter: &mut Rewriter<'_>,
    scope: Op,
    old: Value,
    new: Value,
) -> Result<(), EditError> {
    let before = rewriter.clone();
    let mut offered = Vec::new();
    rewriter.replace_uses_within_if(scope, old, new, |_, operand| {
        offered.push(operand);
        operand.index != 1
    })?;
    let expected: Vec<Use> =
        old.uses(&before).filter(|operand| scope.is_ancestor(&before, operand.op)).collect();
    assert!(
        offered.len() == expected.len() && expected.iter().all(|operand| offered.contains(operand))
    );
    assert!(
        offered
            .iter()
            .all(|operand| operand.get(rewriter) == if operand.index == 1 { old } else { new })
    );
    Ok(())
}
