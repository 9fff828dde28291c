//! What holds for every module, valid or not, checked through the public API alone.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use loopwright::ir::{Block, Module, Op, Use, Value, ValueOwner};

/// Every block of the module.
pub fn blocks(module: &Module) -> Vec<Block> {
    module
        .ops()
        .flat_map(|op| op.regions(module))
        .flat_map(|region| region.blocks(module))
        .collect()
}

/// Every value of the module.
pub fn values(module: &Module) -> Vec<Value> {
    let arguments = blocks(module).into_iter().flat_map(|block| block.arguments(module));
    module.ops().flat_map(|op| op.results(module)).chain(arguments).copied().collect()
}

/// Panics unless use lists, predecessors, parents and the order of ops agree with a plain walk.
pub fn assert_consistent(module: &Module) {
    let mut uses: HashMap<Value, HashSet<Use>> = HashMap::new();
    let mut branches: HashMap<Block, Vec<Block>> = HashMap::new();
    for op in module.ops() {
        for (index, &operand) in op.operands(module).iter().enumerate() {
            assert!(module.contains(operand), "{op:?} reads an erased value");
            uses.entry(operand).or_default().insert(Use { op, index });
        }
        for &successor in op.successors(module) {
            assert!(module.contains(successor), "{op:?} branches to an erased block");
            branches.entry(successor).or_default().extend(op.parent_block(module));
        }
    }
    for value in values(module) {
        let expected = uses.remove(&value).unwrap_or_default();
        assert_eq!(value.uses(module).count(), expected.len());
        assert!(value.uses(module).all(|operand| expected.contains(&operand)));
        let siblings = match value.owner(module) {
            ValueOwner::Op(op) => op.results(module),
            ValueOwner::Block(block) => block.arguments(module),
        };
        assert_eq!(siblings[value.position(module)], value);
    }
    assert!(uses.is_empty(), "a value is used that nothing defines");
    for block in blocks(module) {
        let (mut listed, mut expected) =
            (block.predecessors(module), branches.remove(&block).unwrap_or_default());
        listed.sort();
        expected.sort();
        assert_eq!(listed[..], expected);
        assert!(block.parent_region(module).blocks(module).any(|sibling| sibling == block));
        let mut previous: Option<Op> = None;
        for op in block.ops(module) {
            assert_eq!((op.parent_block(module), op.previous(module)), (Some(block), previous));
            assert!(previous.is_none_or(|previous| previous.is_before_in_block(module, op)));
            previous = Some(op);
        }
        assert_eq!(block.last_op(module), previous);
    }
}

/// All that can be read from a module, handles included.
pub fn fingerprint(module: &Module) -> String {
    let mut text = String::new();
    for op in module.ops() {
        let links = (op.parent_block(module), op.operands(module), op.successors(module));
        let details = (op.properties(module), op.attributes(module), op.location(module));
        writeln!(text, "{op:?} {} {links:?} {details:?}", op.name(module)).unwrap();
    }
    for block in blocks(module) {
        writeln!(text, "{block:?} {:?}", block.parent_region(module)).unwrap();
    }
    for value in values(module) {
        let place = (value.owner(module), value.ty(module), value.location(module));
        writeln!(text, "{value:?} {place:?}").unwrap();
    }
    text
}
