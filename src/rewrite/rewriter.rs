//! The checked edits.
//!
//! An edit that returns an error has changed nothing. Edits keep handles, use lists and types
//! consistent; dominance and each op's own rules may be broken for a while, and are the verifier's.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::{Builder, EditError};
use crate::ir::{
    Attribute, Block, Checkpoint, Event, Handle, InsertPoint, Listener, ListenerId, Location,
    Module, Op, Type, Use, Value, ValueOwner, Values, WalkOrder,
};

pub(super) type Result<T = ()> = std::result::Result<T, EditError>;

/// Edits a module. It dereferences to the module, for reading and interning.
///
/// Listeners and open transactions belong to the module, so every rewriter on it shares them.
#[derive(Debug)]
pub struct Rewriter<'m> {
    pub(super) module: &'m mut Module,
}

impl Deref for Rewriter<'_> {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        self.module
    }
}

impl DerefMut for Rewriter<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Module {
        self.module
    }
}

/// Builders. Each panics on a handle to something erased, and beside the module's root.
impl<'m> Rewriter<'m> {
    /// A rewriter of `module`.
    #[inline]
    pub fn new(module: &'m mut Module) -> Self {
        Self { module }
    }

    /// A builder that inserts at `point`, and gives its ops `location`.
    #[inline]
    pub fn at(&mut self, point: InsertPoint, location: Location) -> Builder<'_> {
        Builder::new(self.module, point, location)
    }

    /// A builder that inserts before `op`, with its location.
    #[inline]
    pub fn before(&mut self, op: impl Into<Op>) -> Builder<'_> {
        let op = op.into();
        self.at(InsertPoint::Before(op), op.location(self))
    }

    /// A builder that inserts after `op`, with its location.
    #[inline]
    pub fn after(&mut self, op: impl Into<Op>) -> Builder<'_> {
        let op = op.into();
        self.at(InsertPoint::After(op), op.location(self))
    }

    /// A builder that inserts at the start of `block`, with the location of the op that holds it.
    #[inline]
    pub fn at_start(&mut self, block: Block) -> Builder<'_> {
        self.at(InsertPoint::Start(block), block.parent_op(self).location(self))
    }

    /// A builder that appends to `block`, with the location of the op that holds it.
    #[inline]
    pub fn at_end(&mut self, block: Block) -> Builder<'_> {
        self.at(InsertPoint::End(block), block.parent_op(self).location(self))
    }
}

/// Listeners, transactions and walks.
impl Rewriter<'_> {
    /// Tells `listener` of every edit of the module from now on, after the earlier listeners.
    pub fn attach<L: Listener>(&mut self, listener: L) -> ListenerId<L> {
        self.module.attach(listener)
    }

    /// A listener that is attached to this module.
    #[inline]
    pub fn listener<L: Listener>(&mut self, id: &ListenerId<L>) -> &mut L {
        self.module.listener(id)
    }

    /// Takes back a listener that is attached to this module.
    pub fn detach<L: Listener>(&mut self, id: ListenerId<L>) -> L {
        self.module.detach(id)
    }

    /// Runs `edits`, and takes them all back if it returns an error or panics.
    ///
    /// Transactions nest. A rollback revives the handles that were erased, leaves those that were
    /// made stale, and sends the listeners the inverse events.
    #[inline]
    pub fn transaction<T, E>(
        &mut self,
        edits: impl FnOnce(&mut Rewriter<'_>) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        struct Guard<'m>(&'m mut Module, Option<Checkpoint>);
        impl Drop for Guard<'_> {
            #[inline]
            fn drop(&mut self) {
                if let Some(checkpoint) = self.1.take() {
                    self.0.rollback(checkpoint);
                }
            }
        }

        let checkpoint = self.begin();
        let mut guard = Guard(self.module, Some(checkpoint));
        let outcome = edits(&mut Rewriter::new(guard.0));
        if let Some(checkpoint) = guard.1.take_if(|_| outcome.is_ok()) {
            guard.0.commit(checkpoint);
        }
        outcome
    }

    /// Opens a transaction that no closure can span. Prefer [`transaction`](Self::transaction).
    #[inline]
    pub fn begin(&mut self) -> Checkpoint {
        self.module.begin()
    }

    /// Whether a rollback to `checkpoint` would undo anything.
    #[inline]
    pub fn is_edited_since(&self, checkpoint: &Checkpoint) -> bool {
        self.module.is_edited_since(checkpoint)
    }

    /// Ends a transaction and keeps its edits, unless one around it is rolled back.
    #[inline]
    pub fn commit(&mut self, checkpoint: Checkpoint) {
        self.module.commit(checkpoint);
    }

    /// Ends a transaction and takes its edits back.
    #[inline]
    pub fn rollback(&mut self, checkpoint: Checkpoint) {
        self.module.rollback(checkpoint);
    }

    /// Calls `visit` on `root` and the ops nested in it, until it returns an error.
    ///
    /// `visit` may move, replace or erase any op. The walk visits the ops that existed when it
    /// began, each at most once, and skips those that have been erased.
    pub fn walk<E>(
        &mut self,
        root: impl Into<Op>,
        order: WalkOrder,
        mut visit: impl FnMut(&mut Rewriter<'_>, Op) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let ops: Vec<Op> = match order {
            WalkOrder::Pre => root.into().walk(self).collect(),
            WalkOrder::Post => root.into().walk_post_order(self).collect(),
        };
        ops.into_iter().try_for_each(|op| if self.contains(op) { visit(self, op) } else { Ok(()) })
    }
}

/// Changing uses.
impl Rewriter<'_> {
    #[inline]
    pub(super) fn live<H: Handle>(&self, handle: H) -> Result<H> {
        if self.contains(handle) { Ok(handle) } else { Err(EditError::Stale) }
    }

    #[inline]
    fn check_replacement(&self, old: Value, new: Value) -> Result {
        let same_type = self.live(old)?.ty(self) == self.live(new)?.ty(self);
        if same_type { Ok(()) } else { Err(EditError::TypeMismatch { old, new }) }
    }

    #[inline]
    pub(super) fn check_replacements(&self, old: &[Value], new: &[Value]) -> Result {
        if old.len() != new.len() {
            return Err(EditError::CountMismatch { expected: old.len(), found: new.len() });
        }
        old.iter().zip(new).try_for_each(|(&old, &new)| self.check_replacement(old, new))
    }

    /// Makes one operand read `value`, which must have the type of what it reads now.
    pub fn set_use(&mut self, operand: Use, value: Value) -> Result {
        let operands = self.live(operand.op)?.operands(self);
        let out_of_range = EditError::OutOfRange { index: operand.index, len: operands.len() };
        self.check_replacement(*operands.get(operand.index).ok_or(out_of_range)?, value)?;
        self.module.set_use(operand, value);
        Ok(())
    }

    /// [`set_use`](Self::set_use) for the operand `index` of `op`.
    pub fn set_operand(&mut self, op: impl Into<Op>, index: usize, value: Value) -> Result {
        self.set_use(Use { op: op.into(), index }, value)
    }

    /// Gives `op` another list of operands, of any length and types.
    pub fn set_operands(&mut self, op: impl Into<Op>, operands: &[Value]) -> Result {
        let op = self.movable(op.into())?;
        operands.iter().try_for_each(|&operand| self.live(operand).map(drop))?;
        let successors: SmallVec<[Block; 2]> = op.successors(self).into();
        self.module.set_references(op, operands, &successors);
        Ok(())
    }

    /// Appends `operands` to those of `op`.
    pub fn add_operands(&mut self, op: impl Into<Op>, operands: &[Value]) -> Result {
        let op = self.movable(op.into())?;
        operands.iter().try_for_each(|&operand| self.live(operand).map(drop))?;
        self.module.add_operands(op, operands);
        Ok(())
    }

    /// Gives `op` another list of successors.
    pub fn set_successors(&mut self, op: impl Into<Op>, successors: &[Block]) -> Result {
        let op = self.movable(op.into())?;
        successors.iter().try_for_each(|&successor| self.live(successor).map(drop))?;
        let operands = Values::from_slice(op.operands(self));
        self.module.set_references(op, &operands, successors);
        Ok(())
    }

    /// Makes every use of `old` read `new`.
    #[inline]
    pub fn replace_all_uses_with(&mut self, old: Value, new: Value) -> Result {
        self.check_replacement(old, new)?;
        self.module.redirect_uses(old, new);
        Ok(())
    }

    /// Makes every use of `old` read `new`, but for the operands of the ops in `except`.
    pub fn replace_all_uses_except(
        &mut self,
        old: Value,
        new: Value,
        except: impl IntoIterator<Item = impl Into<Op>>,
    ) -> Result {
        let mut except: SmallVec<[Op; 4]> = except.into_iter().map(Into::into).collect();
        except.iter().try_for_each(|&op| self.live(op).map(drop))?;
        except.sort_unstable();
        self.replace_uses_with_if(old, new, |_, operand| except.binary_search(&operand.op).is_err())
    }

    /// Makes the uses of `old` that `predicate` accepts read `new`. The predicate sees every use
    /// before any changes.
    pub fn replace_uses_with_if(
        &mut self,
        old: Value,
        new: Value,
        predicate: impl FnMut(&Module, Use) -> bool,
    ) -> Result {
        self.replace_uses_within_if(self.root(), old, new, predicate)
    }

    /// [`replace_uses_with_if`](Self::replace_uses_with_if) among the uses by `scope` and the ops
    /// nested in it. It costs as much as the smaller of the scope and the use list.
    pub fn replace_uses_within_if(
        &mut self,
        scope: impl Into<Op>,
        old: Value,
        new: Value,
        mut predicate: impl FnMut(&Module, Use) -> bool,
    ) -> Result {
        let scope = self.live(scope.into())?;
        self.check_replacement(old, new)?;
        let mut uses = SmallVec::new();
        match scope == self.root() {
            true => uses.extend(old.uses(self)),
            false => old.find_uses_within(self, scope, &mut uses),
        }
        let (uses, mut accepted) = (&mut uses[..], 0);
        for index in 0..uses.len() {
            uses[accepted] = uses[index];
            accepted += usize::from(predicate(self, uses[index]));
        }
        uses[..accepted].iter().for_each(|&operand| self.module.set_use(operand, new));
        Ok(())
    }
}

/// Replacing, erasing, moving and changing ops.
impl Rewriter<'_> {
    #[inline]
    pub(super) fn movable(&self, op: Op) -> Result<Op> {
        if self.live(op)? == self.root() { Err(EditError::Root) } else { Ok(op) }
    }

    /// Checks that `values` can replace the results of `op`, and tells the listeners that they will.
    #[inline]
    fn announce_replacement(&mut self, op: Op, values: &[Value]) -> Result {
        self.check_replacements(self.movable(op)?.results(self), values)?;
        let holds_values = !op.regions(self).is_empty();
        let is_own = |value: &Value| {
            value.defining_op(self) == Some(op)
                || (holds_values && value.is_defined_inside(self, op))
        };
        if values.iter().any(is_own) {
            return Err(EditError::IntoItself);
        }
        self.module.notify(Event::OpReplacing { op, values });
        Ok(())
    }

    /// Makes the uses of the results of `op` read `values`, and leaves `op` in place.
    #[inline]
    pub fn replace_all_op_uses_with(&mut self, op: impl Into<Op>, values: &[Value]) -> Result {
        let op = op.into();
        self.announce_replacement(op, values)?;
        for (index, &value) in values.iter().enumerate() {
            self.module.redirect_uses(op.result(self.module, index), value);
        }
        Ok(())
    }

    /// Makes the uses of the results of `op` read `values`, and erases `op`.
    #[inline]
    pub fn replace_op(&mut self, op: impl Into<Op>, values: &[Value]) -> Result {
        let op = self.live(op.into())?;
        let replace = |rewriter: &mut Rewriter<'_>| {
            rewriter.replace_all_op_uses_with(op, values)?;
            rewriter.erase(op)
        };
        // Only a value inside the op can still be in use when its results are not.
        if op.regions(self).is_empty() { replace(self) } else { self.transaction(replace) }
    }

    /// [`replace_op`](Self::replace_op) with the results of `new`.
    pub fn replace_op_with_op(&mut self, op: impl Into<Op>, new: impl Into<Op>) -> Result {
        let values = Values::from_slice(self.live(new.into())?.results(self));
        self.replace_op(op, &values)
    }

    /// Makes those uses of the results of `op` that `predicate` accepts read `values`, and leaves
    /// `op` in place. Returns whether that was all of them.
    pub fn replace_op_with_if(
        &mut self,
        op: impl Into<Op>,
        values: &[Value],
        mut predicate: impl FnMut(&Module, Use) -> bool,
    ) -> Result<bool> {
        let op = op.into();
        self.announce_replacement(op, values)?;
        for (index, &value) in values.iter().enumerate() {
            self.replace_uses_with_if(op.result(self, index), value, &mut predicate)?;
        }
        Ok(!op.is_used(self))
    }

    /// [`replace_op_with_if`](Self::replace_op_with_if) for the users directly in `block`.
    pub fn replace_op_within_block(
        &mut self,
        op: impl Into<Op>,
        values: &[Value],
        block: Block,
    ) -> Result<bool> {
        let block = Some(self.live(block)?);
        self.replace_op_with_if(op, values, |module, operand| {
            operand.op.parent_block(module) == block
        })
    }

    /// Erases `op` and all that it holds. Nothing outside it may still use its values.
    #[inline]
    pub fn erase(&mut self, op: impl Into<Op>) -> Result {
        let op = self.movable(op.into())?;
        Ok(self.module.erase_op(op)?)
    }

    #[inline]
    pub(super) fn resolve(&self, point: InsertPoint) -> Result<(Block, Option<Op>)> {
        match point {
            InsertPoint::Before(op) | InsertPoint::After(op) => self.live(op).map(drop)?,
            InsertPoint::Start(block) | InsertPoint::End(block) => self.live(block).map(drop)?,
        }
        point.resolve(self).ok_or(EditError::Root)
    }

    /// Moves `op`, with all that it holds, to `point`.
    pub fn move_op(&mut self, op: impl Into<Op>, point: InsertPoint) -> Result {
        let op = self.movable(op.into())?;
        let (block, next) = self.resolve(point)?;
        if op.is_ancestor(self, block.parent_op(self)) {
            return Err(EditError::IntoItself);
        }
        self.module.move_op(op, block, next);
        Ok(())
    }

    /// Moves `op` to just before `anchor`.
    pub fn move_before(&mut self, op: impl Into<Op>, anchor: impl Into<Op>) -> Result {
        self.move_op(op, InsertPoint::Before(anchor.into()))
    }

    /// Moves `op` to just after `anchor`.
    pub fn move_after(&mut self, op: impl Into<Op>, anchor: impl Into<Op>) -> Result {
        self.move_op(op, InsertPoint::After(anchor.into()))
    }

    /// Sets or removes the inherent attribute `name`.
    pub fn set_property(
        &mut self,
        op: impl Into<Op>,
        name: &str,
        value: impl Into<Option<Attribute>>,
    ) -> Result {
        let op = self.live(op.into())?;
        let properties = self.module.with_entry(op.properties(self.module), name, value.into());
        self.set_properties(op, properties)
    }

    /// Replaces the dictionary of inherent attributes.
    pub fn set_properties(&mut self, op: impl Into<Op>, properties: Attribute) -> Result {
        let op = self.live(op.into())?;
        self.module.set_details(op, |details| details.properties = properties);
        Ok(())
    }

    /// Sets or removes the discardable attribute `name`.
    pub fn set_attribute(
        &mut self,
        op: impl Into<Op>,
        name: &str,
        value: impl Into<Option<Attribute>>,
    ) -> Result {
        let op = self.live(op.into())?;
        let attributes = self.module.with_entry(op.attributes(self.module), name, value.into());
        self.set_attributes(op, attributes)
    }

    /// Replaces the dictionary of discardable attributes.
    pub fn set_attributes(&mut self, op: impl Into<Op>, attributes: Attribute) -> Result {
        let op = self.live(op.into())?;
        self.module.set_details(op, |details| details.attributes = attributes);
        Ok(())
    }

    /// Sets the location of `op`.
    pub fn set_location(&mut self, op: impl Into<Op>, location: Location) -> Result {
        let op = self.live(op.into())?;
        self.module.set_details(op, |details| details.location = location);
        Ok(())
    }

    /// Sets the location of a block argument, or of a result's op.
    pub fn set_value_location(&mut self, value: Value, location: Location) -> Result {
        match self.live(value)?.owner(self) {
            ValueOwner::Op(op) => self.set_location(op, location)?,
            ValueOwner::Block(_) => self.module.set_value(value, value.ty(self.module), location),
        }
        Ok(())
    }

    /// Changes the type of `value`. Its users are not consulted.
    pub fn set_type(&mut self, value: Value, ty: Type) -> Result {
        let location = self.live(value)?.location(self);
        self.module.set_value(value, ty, location);
        Ok(())
    }
}
