//! Building and editing.

use std::ffi::{c_char, c_void};

use loopwright::embed::require_valid;
use loopwright::ir::{InsertPoint, Module, OpState};
use loopwright::rewrite::{EditError, Mapping};
use loopwright::scf::{self, ForOp, InitUses, NewYieldsError};

use crate::boundary::{In, Out, callback_failed, present};
use crate::handle::{Handle, LwAttribute, LwBlock, LwLocation, LwOp, LwRegion, LwType, LwValue};
use crate::registry::LwModule;
use crate::status::{LwStatus, Outcome, call, give};

/// A place between ops: before `before` or, if that is null, at the end of `block`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LwInsertionPoint {
    pub before: LwOp,
    pub block: LwBlock,
}

impl LwInsertionPoint {
    fn module(self) -> LwModule {
        if self.before.is_null() { self.block.module } else { self.before.module }
    }

    fn get(self, owner: LwModule, module: &Module) -> Outcome<InsertPoint> {
        let point = match self.before.get_optional(owner, module)? {
            Some(op) => InsertPoint::Before(op),
            None => InsertPoint::End(self.block.get(owner, module)?),
        };
        Ok(point.resolve(module).map(|_| point).ok_or(EditError::Root)?)
    }
}

/// An inherent or discardable attribute.
#[repr(C)]
pub struct LwNamedAttribute {
    pub name: In<c_char>,
    pub value: LwAttribute,
}

/// Everything that an op is made from. Zero it, then set what is needed.
#[repr(C)]
pub struct LwOpState {
    /// The full name, such as `arith.addi`.
    pub name: In<c_char>,
    pub operands: In<LwValue>,
    pub operand_count: usize,
    pub result_types: In<LwType>,
    pub result_count: usize,
    pub attributes: In<LwNamedAttribute>,
    pub attribute_count: usize,
    pub successors: In<LwBlock>,
    pub successor_count: usize,
    /// How many regions the op holds. They start empty.
    pub region_count: u16,
    /// If null, that of the op around the new one.
    pub location: LwLocation,
}

/// Reads a type, such as `memref<?xf32>`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_type_parse(module: LwModule, text: In<c_char>, ty: Out<LwType>) -> LwStatus {
    give(ty, || module.intern(|m| Ok(module.wrap(m.parse_type(text.string()?)?))))
}

/// Reads an attribute, such as `7 : i32`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_attribute_parse(
    module: LwModule,
    text: In<c_char>,
    attribute: Out<LwAttribute>,
) -> LwStatus {
    give(attribute, || module.intern(|m| Ok(module.wrap(m.parse_attribute(text.string()?)?))))
}

/// Inserts an op of any kind. Only `lw_module_verify` checks its types.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_create(
    point: LwInsertionPoint,
    state: In<LwOpState>,
    op: Out<LwOp>,
) -> LwStatus {
    let owner = point.module();
    give(op, || {
        owner.edit(|r, _| {
            let (point, given) = (point.get(owner, r)?, &state.items(1)?[0]);
            let name = Some(given.name.string()?).filter(|name| !name.is_empty());
            let name = name.ok_or_else(|| LwStatus::InvalidArgument.because("an op has a name"))?;
            let mut state = OpState {
                operands: owner.get_all(r, given.operands.items(given.operand_count)?)?.into(),
                result_types: owner
                    .get_all(r, given.result_types.items(given.result_count)?)?
                    .into(),
                successors: owner
                    .get_all(r, given.successors.items(given.successor_count)?)?
                    .into(),
                region_count: given.region_count.into(),
                ..OpState::new(r.op_name(name))
            };
            for LwNamedAttribute { name, value } in given.attributes.items(given.attribute_count)? {
                let value = value.get(owner, r)?;
                state.set_attribute(r, name.string()?, Some(value));
            }
            let around = point.resolve(r).ok_or(EditError::Root)?.0.parent_op(r).location(r);
            let location = given.location.get_optional(owner, r)?.unwrap_or(around);
            Ok(owner.wrap(r.at(point, location).create(&state)))
        })
    })
}

/// Inserts a copy of `op` and all that it holds.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_clone(op: LwOp, point: LwInsertionPoint, copy: Out<LwOp>) -> LwStatus {
    give(copy, || {
        op.edit(|r, it| {
            let (point, location) = (point.get(op.module, r)?, it.location(r));
            Ok(op.module.wrap(r.at(point, location).clone_op(it, &mut Mapping::new())))
        })
    })
}

/// Moves `op`, with all that it holds.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_move(op: LwOp, point: LwInsertionPoint) -> LwStatus {
    call(|| op.edit(|r, it| Ok(r.move_op(it, point.get(op.module, r)?)?)))
}

/// Erases `op` and all that it holds. Nothing outside it may still use its results.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_erase(op: LwOp) -> LwStatus {
    call(|| op.edit(|r, it| Ok(r.erase(it)?)))
}

/// Makes the uses of the results of `op` read `values`, and erases `op`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_replace(op: LwOp, values: In<LwValue>, count: usize) -> LwStatus {
    call(|| op.edit(|r, it| Ok(r.replace_op(it, &op.module.get_all(r, values.items(count)?)?)?)))
}

/// Makes one operand read `value`, which must have the type of what it reads now.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_set_operand(op: LwOp, index: usize, value: LwValue) -> LwStatus {
    call(|| op.edit(|r, it| Ok(r.set_operand(it, index, value.get(op.module, r)?)?)))
}

/// Sets the inherent or discardable attribute `name`, or with a null `value` removes it.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_set_attribute(op: LwOp, name: In<c_char>, value: LwAttribute) -> LwStatus {
    call(|| {
        op.edit(|r, it| {
            let (mut state, value) = (OpState::of(r, it), value.get_optional(op.module, r)?);
            state.set_attribute(r, name.string()?, value);
            r.set_properties(it, state.properties)?;
            Ok(r.set_attributes(it, state.attributes)?)
        })
    })
}

/// Sets the location of `op`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_set_location(op: LwOp, location: LwLocation) -> LwStatus {
    call(|| op.edit(|r, it| Ok(r.set_location(it, location.get(op.module, r)?)?)))
}

/// Makes a block at the end of `region`, with arguments of these types.
#[unsafe(no_mangle)]
pub extern "C" fn lw_region_append_block(
    region: LwRegion,
    types: In<LwType>,
    count: usize,
    block: Out<LwBlock>,
) -> LwStatus {
    give(block, || {
        region.edit(|r, it| {
            if it.parent_op(r) == r.root() {
                return Err(EditError::Root.into());
            }
            let types = region.module.get_all(r, types.items(count)?)?;
            Ok(region.module.wrap(r.append_block(it, &types)))
        })
    })
}

/// Makes every use of `old` read `replacement`, which must have the same type.
#[unsafe(no_mangle)]
pub extern "C" fn lw_value_replace_all_uses_with(old: LwValue, replacement: LwValue) -> LwStatus {
    call(|| old.edit(|r, it| Ok(r.replace_all_uses_with(it, replacement.get(old.module, r)?)?)))
}

/// Makes every use of `old` read `replacement`, but for the operands of the `count` ops in `except`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_value_replace_all_uses_except(
    old: LwValue,
    replacement: LwValue,
    except: In<LwOp>,
    count: usize,
) -> LwStatus {
    call(|| {
        old.edit(|r, it| {
            let (new, except) =
                (replacement.get(old.module, r)?, old.module.get_all(r, except.items(count)?)?);
            Ok(r.replace_all_uses_except(it, new, except)?)
        })
    })
}

/// Gets the place before the new loop's yield and the `count` new iter_args, and writes a value to
/// yield for each into `yields`. Returning false takes the whole call back.
pub type LwYieldsCallback = Option<
    extern "C" fn(
        point: LwInsertionPoint,
        arguments: *const LwValue,
        yields: *mut LwValue,
        count: usize,
        user_data: *mut c_void,
    ) -> bool,
>;

/// Replaces the `scf.for` `loop` by one that also carries `new_inits`.
///
/// This changes what the program computes where the body reads a new init: every such use is
/// rewired to the new iter_arg. The body moves, so handles to its ops stay valid. The old loop
/// stays as a dead no-op, for the caller to erase.
#[unsafe(no_mangle)]
pub extern "C" fn lw_scf_replace_loop_with_new_yields(
    r#loop: LwOp,
    new_inits: In<LwValue>,
    count: usize,
    callback: LwYieldsCallback,
    user_data: *mut c_void,
    new_loop: Out<LwOp>,
) -> LwStatus {
    give(new_loop, || {
        replace_loop(r#loop, new_inits.items(count)?, InitUses::Rewire, callback, user_data)
    })
}

/// `lw_scf_replace_loop_with_new_yields` without the rewiring, so the old results keep their values.
#[unsafe(no_mangle)]
pub extern "C" fn lw_scf_replace_loop_keeping_init_uses(
    r#loop: LwOp,
    new_inits: In<LwValue>,
    count: usize,
    callback: LwYieldsCallback,
    user_data: *mut c_void,
    new_loop: Out<LwOp>,
) -> LwStatus {
    give(new_loop, || {
        replace_loop(r#loop, new_inits.items(count)?, InitUses::Keep, callback, user_data)
    })
}

fn replace_loop(
    op: LwOp,
    inits: &[LwValue],
    uses: InitUses,
    callback: LwYieldsCallback,
    user_data: *mut c_void,
) -> Outcome<LwOp> {
    let (owner, callback) = (op.module, present(callback)?);
    owner.edit(|r, cell| {
        let old = op.get(owner, r)?.downcast::<ForOp>(r);
        let old = old.ok_or_else(|| LwStatus::InvalidArgument.because("the op is no 'scf.for'"))?;
        require_valid(r, *old)?;
        let (inits, mut failure) = (owner.get_all(r, inits)?, None);
        let new = scf::replace_nest_with_new_yields(r, &[old], &inits, uses, |b, arguments| {
            let point = LwInsertionPoint {
                before: owner.wrap(*b.new_loop().yield_op(b)),
                block: owner.wrap(b.insertion_block()),
            };
            let arguments: Vec<LwValue> = owner.wrap_all(arguments.to_vec());
            let mut yields: Vec<LwValue> = vec![owner.wrap_optional(None); arguments.len()];
            let succeeded = cell.lend(b, || {
                callback(point, arguments.as_ptr(), yields.as_mut_ptr(), yields.len(), user_data)
            });
            let yields = if succeeded { owner.get_all(b, &yields) } else { Err(callback_failed()) };
            yields.map_err(|error| failure.insert(error).1.clone().into())
        });
        match new {
            Ok(new) => Ok(owner.wrap(*new[0])),
            Err(NewYieldsError::Edit(error)) => Err(error.into()),
            Err(error) => Err(failure.unwrap_or_else(|| LwStatus::Refused.because(error))),
        }
    })
}
