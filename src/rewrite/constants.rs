//! Folding an op, and keeping one of each constant at the start of its function.

use rustc_hash::FxHashMap;

use super::{Builder, EditError, Rewriter};
use crate::ir::{
    Attribute, Block, FoldResult, InsertPoint, Module, Op, OpName, Traits, Type, Value, Values,
};

/// The hook by which an op whose folder gives an attribute makes a constant of it, of the given
/// type. An op without the hook gets an `arith.constant`.
#[derive(Clone, Copy, Debug)]
pub struct Materialize(pub fn(&mut Builder<'_>, Attribute, Type) -> Option<Value>);

fn arith_constant(b: &mut Builder<'_>, value: Attribute, ty: Type) -> Option<Value> {
    (value.ty(b) == Some(ty)).then(|| b.op("arith.constant").property("value", value).value(ty))
}

impl Rewriter<'_> {
    /// Replaces `op` by what it folds to, and returns those values. Constants are made before it.
    #[inline]
    pub fn fold(&mut self, op: impl Into<Op>) -> Option<Values> {
        let op = op.into();
        let folded = op.fold(self)?;
        let Materialize(materialize) =
            op.hook(self).copied().unwrap_or(Materialize(arith_constant));
        let replace = |rewriter: &mut Rewriter<'_>| {
            let types: crate::ir::Types = op.result_types(rewriter).collect();
            let values = folded.iter().zip(types).map(|(&result, ty)| match result {
                FoldResult::Value(value) => Some(value),
                FoldResult::Constant(value) => materialize(&mut rewriter.before(op), value, ty),
            });
            let values: Values = values.collect::<Option<_>>().ok_or(())?;
            // Where uses may precede definitions, an op can fold to itself.
            rewriter.replace_op(op, &values).map(|()| values).map_err(drop)
        };
        self.transaction(replace).ok()
    }
}

#[inline]
pub(super) fn is_constant(module: &Module, op: Op) -> bool {
    op.has_traits(module, Traits::CONSTANT_LIKE)
}

/// Puts the constant among the two operands of a commutative op on the right.
#[inline]
pub(super) fn commute(rewriter: &mut Rewriter<'_>, op: Op) -> Result<bool, EditError> {
    let is_fixed =
        |value: Value| value.defining_op(rewriter).is_some_and(|op| is_constant(rewriter, op));
    match *op.operands(rewriter) {
        [lhs, rhs] if is_fixed(lhs) && !is_fixed(rhs) => {
            rewriter.set_operands(op, &[rhs, lhs]).map(|()| true)
        }
        _ => Ok(false),
    }
}

/// The constant ops met so far. A pattern may have changed any of them since, so each is looked at
/// again before it is trusted.
#[derive(Default)]
pub(super) struct Constants {
    known: FxHashMap<(Block, Key), Op>,
    /// The constant that was settled last, and behind which the next one goes.
    last: Option<Op>,
}

type Key = (OpName, Attribute, Attribute, Type);

fn key(module: &Module, op: Op) -> Key {
    let ty = op.result(module, 0).ty(module);
    (op.op_name(module), op.properties(module), op.attributes(module), ty)
}

impl Constants {
    pub(super) fn clear(&mut self) {
        // Clearing costs as much as the table once grew to, and small functions may follow a huge one.
        self.known.clear();
        self.known.shrink_to(64);
    }

    /// Merges the constant `op` with its twin, or hoists it. Returns whether that edited anything.
    pub(super) fn settle(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        op: Op,
    ) -> Result<bool, EditError> {
        let Some((home, outermost)) = home(rewriter, op) else { return Ok(false) };
        let wanted = key(rewriter, op);
        let is_home = |op: Op| rewriter.contains(op) && op.parent_block(rewriter) == Some(home);
        let dominates = |other: Op| !outermost.is_before_in_block(rewriter, other);
        let twin = self.known.entry((home, wanted)).or_insert(op);
        if *twin != op && is_home(*twin) && key(rewriter, *twin) == wanted {
            if !dominates(*twin) {
                rewriter.move_op(*twin, InsertPoint::Start(home))?;
            }
            return rewriter.replace_op_with_op(op, *twin).map(|()| true);
        }
        *twin = op;
        let last = self.last.replace(op).filter(|&last| last != op && is_home(last));
        if is_home(op) && op.previous(rewriter).is_none_or(|other| is_constant(rewriter, other)) {
            return Ok(false);
        }
        let last = last.filter(|&last| dominates(last));
        rewriter.move_op(op, last.map_or(InsertPoint::Start(home), InsertPoint::After))?;
        Ok(true)
    }
}

/// The block to which a constant rises, and the op around it in that block's region. An unknown op
/// may be isolated from above, so nothing leaves it.
fn home(module: &Module, constant: Op) -> Option<(Block, Op)> {
    let mut outermost = constant;
    loop {
        let holder = outermost.parent_op(module)?;
        if holder.has_traits(module, Traits::ISOLATED_FROM_ABOVE) || holder.is_opaque(module) {
            return Some((outermost.parent_region(module)?.entry(module)?, outermost));
        }
        outermost = holder;
    }
}
