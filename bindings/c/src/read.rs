//! Reading the IR.

use std::ffi::{c_char, c_void};

use crate::boundary::{In, LwTextCallback, Out, give_list, give_text, present};
use crate::handle::{Handle, LwAttribute, LwBlock, LwLocation, LwOp, LwRegion, LwType, LwValue};
use crate::status::{LwStatus, call, give};

/// One operand of one op. `lw_op_set_operand` changes it.
#[repr(C)]
pub struct LwUse {
    /// The op that reads the value.
    pub op: LwOp,
    /// Which of its operands the value is.
    pub index: usize,
}

/// Gets each op of a walk. Returning false ends the walk, which is no error.
pub type LwWalkCallback = Option<extern "C" fn(op: LwOp, user_data: *mut c_void) -> bool>;

/// Visits `root` and the ops in it. The callback may move, replace or erase any op: the walk visits
/// the ops that existed when it began, and skips those that are erased.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_walk(
    root: LwOp,
    post_order: bool,
    callback: LwWalkCallback,
    user_data: *mut c_void,
) -> LwStatus {
    call(|| {
        root.module.exclusively(|_| {
            let visit = present(callback)?;
            let ops: Vec<LwOp> = root.read(|m, op| match post_order {
                true => root.module.wrap_all(op.walk_post_order(m)),
                false => root.module.wrap_all(op.walk(m)),
            })?;
            ops.into_iter().filter(|op| op.read(|_, _| ()).is_ok()).all(|op| visit(op, user_data));
            Ok(())
        })
    })
}

/// The full name, such as `scf.for`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_name(
    op: LwOp,
    callback: LwTextCallback,
    user_data: *mut c_void,
) -> LwStatus {
    give_text(callback, user_data, || op.read(|m, it| it.name(m).to_owned()))
}

/// Whether the op's full name is `name`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_is(op: LwOp, name: In<c_char>, answer: Out<bool>) -> LwStatus {
    give(answer, || name.string().and_then(|name| op.read(|m, it| it.name(m) == name)))
}

/// The values that the op reads.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_operands(
    op: LwOp,
    items: Out<LwValue>,
    capacity: usize,
    count: Out<usize>,
) -> LwStatus {
    give_list(items, capacity, count, || {
        op.read(|m, it| op.module.wrap_all(it.operands(m).to_vec()))
    })
}

/// The values that the op defines.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_results(
    op: LwOp,
    items: Out<LwValue>,
    capacity: usize,
    count: Out<usize>,
) -> LwStatus {
    give_list(items, capacity, count, || {
        op.read(|m, it| op.module.wrap_all(it.results(m).to_vec()))
    })
}

/// The regions that the op holds.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_regions(
    op: LwOp,
    items: Out<LwRegion>,
    capacity: usize,
    count: Out<usize>,
) -> LwStatus {
    give_list(items, capacity, count, || {
        op.read(|m, it| op.module.wrap_all(it.regions(m).to_vec()))
    })
}

/// The blocks that this terminator may branch to.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_successors(
    op: LwOp,
    items: Out<LwBlock>,
    capacity: usize,
    count: Out<usize>,
) -> LwStatus {
    give_list(items, capacity, count, || {
        op.read(|m, it| op.module.wrap_all(it.successors(m).to_vec()))
    })
}

/// The inherent or discardable attribute `name`; null if it is absent or has its default value.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_attribute(
    op: LwOp,
    name: In<c_char>,
    attribute: Out<LwAttribute>,
) -> LwStatus {
    give(attribute, || {
        name.string()
            .and_then(|name| op.read(|m, it| op.module.wrap_optional(it.attribute(m, name))))
    })
}

/// Where the op came from.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_location(op: LwOp, location: Out<LwLocation>) -> LwStatus {
    give(location, || op.read(|m, it| op.module.wrap(it.location(m))))
}

/// The block that holds the op; null for the module's own op.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_block(op: LwOp, block: Out<LwBlock>) -> LwStatus {
    give(block, || op.read(|m, it| op.module.wrap_optional(it.parent_block(m))))
}

/// The op that holds this one; null for the module's own op.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_parent(op: LwOp, parent: Out<LwOp>) -> LwStatus {
    give(parent, || op.read(|m, it| op.module.wrap_optional(it.parent_op(m))))
}

/// Whether `other` is nested in `op`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_is_proper_ancestor(op: LwOp, other: LwOp, answer: Out<bool>) -> LwStatus {
    give(answer, || op.read(|m, it| Ok(it.is_proper_ancestor(m, other.get(op.module, m)?)))?)
}

/// The blocks in order.
#[unsafe(no_mangle)]
pub extern "C" fn lw_region_blocks(
    region: LwRegion,
    items: Out<LwBlock>,
    capacity: usize,
    count: Out<usize>,
) -> LwStatus {
    give_list(items, capacity, count, || region.read(|m, it| region.module.wrap_all(it.blocks(m))))
}

/// The op that holds the region.
#[unsafe(no_mangle)]
pub extern "C" fn lw_region_parent(region: LwRegion, parent: Out<LwOp>) -> LwStatus {
    give(parent, || region.read(|m, it| region.module.wrap(it.parent_op(m))))
}

/// The values that the block receives.
#[unsafe(no_mangle)]
pub extern "C" fn lw_block_arguments(
    block: LwBlock,
    items: Out<LwValue>,
    capacity: usize,
    count: Out<usize>,
) -> LwStatus {
    give_list(items, capacity, count, || {
        block.read(|m, it| block.module.wrap_all(it.arguments(m).to_vec()))
    })
}

/// The ops in order, without those nested in them.
#[unsafe(no_mangle)]
pub extern "C" fn lw_block_operations(
    block: LwBlock,
    items: Out<LwOp>,
    capacity: usize,
    count: Out<usize>,
) -> LwStatus {
    give_list(items, capacity, count, || block.read(|m, it| block.module.wrap_all(it.ops(m))))
}

/// The blocks that the terminator may branch to.
#[unsafe(no_mangle)]
pub extern "C" fn lw_block_successors(
    block: LwBlock,
    items: Out<LwBlock>,
    capacity: usize,
    count: Out<usize>,
) -> LwStatus {
    give_list(items, capacity, count, || {
        block.read(|m, it| block.module.wrap_all(it.successors(m).to_vec()))
    })
}

/// The blocks that may branch here, once for each edge, in no particular order.
#[unsafe(no_mangle)]
pub extern "C" fn lw_block_predecessors(
    block: LwBlock,
    items: Out<LwBlock>,
    capacity: usize,
    count: Out<usize>,
) -> LwStatus {
    give_list(items, capacity, count, || {
        block.read(|m, it| block.module.wrap_all(it.predecessors(m)))
    })
}

/// The region that holds the block.
#[unsafe(no_mangle)]
pub extern "C" fn lw_block_region(block: LwBlock, region: Out<LwRegion>) -> LwStatus {
    give(region, || block.read(|m, it| block.module.wrap(it.parent_region(m))))
}

/// The type.
#[unsafe(no_mangle)]
pub extern "C" fn lw_value_type(value: LwValue, result: Out<LwType>) -> LwStatus {
    give(result, || value.read(|m, it| value.module.wrap(it.ty(m))))
}

/// A block argument's own location, or that of a result's op.
#[unsafe(no_mangle)]
pub extern "C" fn lw_value_location(value: LwValue, location: Out<LwLocation>) -> LwStatus {
    give(location, || value.read(|m, it| value.module.wrap(it.location(m))))
}

/// The op whose result this is; null for a block argument.
#[unsafe(no_mangle)]
pub extern "C" fn lw_value_defining_op(value: LwValue, defining_op: Out<LwOp>) -> LwStatus {
    give(defining_op, || value.read(|m, it| value.module.wrap_optional(it.defining_op(m))))
}

/// The block in which the value is defined.
#[unsafe(no_mangle)]
pub extern "C" fn lw_value_block(value: LwValue, block: Out<LwBlock>) -> LwStatus {
    give(block, || value.read(|m, it| value.module.wrap(it.parent_block(m))))
}

/// The operands that read the value, in no particular order.
#[unsafe(no_mangle)]
pub extern "C" fn lw_value_uses(
    value: LwValue,
    items: Out<LwUse>,
    capacity: usize,
    count: Out<usize>,
) -> LwStatus {
    give_list(items, capacity, count, || {
        value.read(|m, it| {
            it.uses(m).map(|at| LwUse { op: value.module.wrap(at.op), index: at.index }).collect()
        })
    })
}

/// Prints a type.
#[unsafe(no_mangle)]
pub extern "C" fn lw_type_print(
    ty: LwType,
    callback: LwTextCallback,
    user_data: *mut c_void,
) -> LwStatus {
    give_text(callback, user_data, || ty.read(|m, it| it.display(m).to_string()))
}

/// Prints an attribute.
#[unsafe(no_mangle)]
pub extern "C" fn lw_attribute_print(
    attribute: LwAttribute,
    callback: LwTextCallback,
    user_data: *mut c_void,
) -> LwStatus {
    give_text(callback, user_data, || attribute.read(|m, it| it.display(m).to_string()))
}

/// The number in an integer attribute of at most 64 bits, sign-extended.
#[unsafe(no_mangle)]
pub extern "C" fn lw_attribute_integer(attribute: LwAttribute, number: Out<i64>) -> LwStatus {
    give(number, || {
        attribute
            .read(|m, it| it.as_int(m))?
            .ok_or_else(|| LwStatus::InvalidArgument.because("the attribute is no integer"))
    })
}
