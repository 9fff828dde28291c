//! The steps of a reduction. A step need not keep a program's meaning, or even its validity: both
//! are tested afterwards.

use super::{functions, regions};
use crate::analysis::Effects;
use crate::dialect::func::{CallOp, FuncOp};
use crate::dialect::{arith, cf};
use crate::ir::{Attribute, DYNAMIC, InsertPoint, Location, Module, Op, Type, Value, Values};
use crate::rewrite::{Builder, Rewriter};

#[derive(Clone, Debug)]
pub(super) enum Edit {
    /// Erases ops, and the calls of those that are functions. An operand, or zero, stands in for each result.
    Erase(Vec<Op>),
    /// Replaces an op by one run of one of its regions.
    Inline(Op, usize),
    InlineCall(CallOp),
    /// Drops a result of an op with regions, along with what carries it.
    DropResult(Op, usize),
    /// Drops an argument of a function, an init of a while loop, or a dimension of a parallel loop.
    DropArgument(Op, usize),
    /// Makes a function return this one value.
    Return(FuncOp, Value),
    /// Makes a branch always take one of its edges.
    Follow(Op, usize),
    /// Gives the uses of the first value to the second.
    Replace(Value, Value),
    /// Gives the uses of a value to a constant with these bits.
    Fix(Value, u64),
    SetOperand(Op, usize, Value),
    /// Fills a dense attribute with one number, or removes any attribute.
    SetAttribute(Op, String, Option<u64>),
    /// Turns integer arithmetic into an addition, so that equal faults look alike.
    Add(Op),
    /// Makes those of these edits that apply, one after another.
    Sequence(Vec<Edit>),
}

/// What becomes of the ops that an edit leaves dead. Erasing them gets further in one step, but one
/// of them may be what is interesting.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Orphans {
    Erase,
    Keep,
}

impl Edit {
    /// A valid copy of `module` with this edit made; `None` where it does not apply, or has ceased to.
    pub(super) fn applied_to(&self, module: &Module, orphans: Orphans) -> Option<Module> {
        if let Self::Sequence(edits) = self {
            return edits.iter().fold(None, |edited, edit| {
                edit.applied_to(edited.as_ref().unwrap_or(module), orphans).or(edited)
            });
        }
        let mut edited = self.is_live(module).then(|| module.clone())?;
        let rewriter = &mut Rewriter::new(&mut edited);
        self.apply(rewriter)?;
        functions::repair_types(rewriter)?;
        rewriter.verify().ok()?;
        if orphans == Orphans::Erase {
            erase_orphans(rewriter, module);
        }
        Some(edited)
    }

    fn is_live(&self, module: &Module) -> bool {
        match *self {
            Self::Erase(ref ops) => ops.iter().any(|&op| module.contains(op)),
            Self::InlineCall(call) => module.contains(*call),
            Self::Return(function, value) => module.contains(*function) && module.contains(value),
            Self::Replace(old, new) => module.contains(old) && module.contains(new),
            Self::Fix(value, _) => module.contains(value),
            Self::SetOperand(op, _, value) => module.contains(op) && module.contains(value),
            Self::Inline(op, _)
            | Self::DropResult(op, _)
            | Self::DropArgument(op, _)
            | Self::Follow(op, _)
            | Self::SetAttribute(op, ..)
            | Self::Add(op) => module.contains(op),
            Self::Sequence(_) => true,
        }
    }

    fn apply(&self, rewriter: &mut Rewriter) -> Option<()> {
        match *self {
            Self::Erase(ref ops) => {
                ops.iter().rev().try_for_each(|&op| erase(rewriter, op))?;
                let lost = functions::calls_without_callee(rewriter);
                lost.into_iter().rev().try_for_each(|call| erase(rewriter, *call))
            }
            Self::Sequence(_) => None,
            Self::Inline(op, region) => regions::inline(rewriter, op, region),
            Self::InlineCall(call) => functions::inline(rewriter, call),
            Self::DropResult(op, at) => match op.downcast(rewriter) {
                Some(function) => functions::drop_result(rewriter, function, at),
                None => regions::drop_result(rewriter, op, at),
            },
            Self::DropArgument(op, at) => match op.downcast(rewriter) {
                Some(function) => functions::drop_argument(rewriter, function, at),
                None => regions::drop_argument(rewriter, op, at),
            },
            Self::Return(function, value) => functions::return_only(rewriter, function, value),
            Self::Follow(op, edge) => {
                let (target, arguments) = *cf::edges(rewriter, op)?.get(edge)?;
                let (arguments, block) =
                    (Values::from_slice(arguments), op.parent_block(rewriter)?);
                cf::br(&mut rewriter.before(op), target, &arguments);
                rewriter.erase(op).ok()?;
                regions::straighten(rewriter, block)
            }
            Self::Replace(old, new) => rewriter.replace_all_uses_with(old, new).ok(),
            Self::Fix(value, bits) => fix(rewriter, value, bits),
            Self::SetOperand(op, at, value) => rewriter.set_operand(op, at, value).ok(),
            Self::SetAttribute(op, ref name, bits) => {
                let ty = op.attribute(rewriter, name)?.ty(rewriter);
                let value = ty.zip(bits).and_then(|(ty, bits)| number(rewriter, ty, bits));
                match op.property(rewriter, name) {
                    Some(_) => rewriter.set_property(op, name, value).ok(),
                    None => rewriter.set_attribute(op, name, value).ok(),
                }
            }
            Self::Add(op) => {
                let &[lhs, rhs] = op.operands(rewriter) else { return None };
                let sum = arith::addi(&mut rewriter.before(op), lhs, rhs);
                rewriter.replace_op(op, &[sum]).ok()
            }
        }
    }
}

/// Whether [`number`] can make a constant of type `ty`.
pub(super) fn has_numbers(module: &Module, ty: Type) -> bool {
    let is_static = ty.shape(module).is_some_and(|shape| !shape.contains(&DYNAMIC));
    let element = if is_static && !ty.is_memref(module) { ty.element_or_self(module) } else { ty };
    element.bit_width(module).is_some_and(|width| (1..=64).contains(&width))
}

/// The scalar with these bits, or a vector or tensor full of it.
fn number(module: &mut Module, ty: Type, bits: u64) -> Option<Attribute> {
    has_numbers(module, ty).then(|| arith::splat_attr(module, ty, bits))
}

/// Gives the uses of `value`, if it has any, to a constant with these bits.
pub(super) fn fix(rewriter: &mut Rewriter, value: Value, bits: u64) -> Option<()> {
    if !value.is_used(rewriter) {
        return Some(());
    }
    let ty = value.ty(rewriter);
    let attribute = number(rewriter, ty, bits)?;
    let start = InsertPoint::Start(value.parent_block(rewriter));
    let point = value.defining_op(rewriter).map_or(start, InsertPoint::Before);
    let constant =
        arith::constant(&mut Builder::new(rewriter, point, Location::UNKNOWN), attribute);
    rewriter.replace_all_uses_with(value, constant).ok()
}

/// Gives the uses of each of `values` to one of `sources` of its type, or else to zero. The lists
/// are matched from their ends, which is where loops keep what they carry.
pub(super) fn substitute(
    rewriter: &mut Rewriter,
    values: &[Value],
    sources: &[Value],
) -> Option<()> {
    let mut sources = Values::from_slice(sources);
    for &value in values.iter().rev() {
        let ty = value.ty(rewriter);
        match sources.iter().rposition(|source| source.ty(rewriter) == ty) {
            Some(at) => rewriter.replace_all_uses_with(value, sources.remove(at)).ok()?,
            None => fix(rewriter, value, 0)?,
        }
    }
    Some(())
}

fn erase(rewriter: &mut Rewriter, op: Op) -> Option<()> {
    if !rewriter.contains(op) {
        return Some(());
    }
    let [results, operands] = [op.results(rewriter), op.operands(rewriter)].map(Values::from_slice);
    substitute(rewriter, &results, &operands)?;
    rewriter.erase(op).ok()
}

/// Erases what has become dead since `before`.
fn erase_orphans(rewriter: &mut Rewriter, before: &Module) {
    let (ops, mut effects): (Vec<Op>, _) = (rewriter.ops().collect(), Effects::new());
    for op in ops.into_iter().rev() {
        let was_live = !before.contains(op) || op.is_used(before);
        if was_live && op.regions(rewriter).is_empty() && effects.is_trivially_dead(rewriter, op) {
            _ = rewriter.erase(op);
        }
    }
}
