//! Reading values and their uses.

use smallvec::SmallVec;

use super::arena::{NONE, handle};
use super::{Attribute, Block, Location, Module, Op, OpView, Traits, Type};

/// A short list of values.
pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Copy)]
pub(super) struct ValueData {
    pub(super) ty: Type,
    pub(super) first_use: u32,
    /// The slot of the defining op or block.
    pub(super) owner: u32,
    /// The place among the owner's values, with [`ARGUMENT`] set where the owner is a block.
    pub(super) position: u32,
}

pub(super) const ARGUMENT: u32 = 1 << 31;

/// An operand's place in the list of its value's uses. Links are slots of the operand pool.
#[derive(Clone, Copy, Default)]
pub(super) struct UseLink {
    pub(super) op: u32,
    pub(super) previous: u32,
    pub(super) next: u32,
}

handle! {
    /// An SSA value: an op's result or a block's argument.
    Value in values: ValueData
}

/// What defines a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueOwner {
    /// The value is a result of this op.
    Op(Op),
    /// The value is an argument of this block.
    Block(Block),
}

/// One operand of one op. [`Rewriter::set_use`](crate::rewrite::Rewriter::set_use) changes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    /// The op that reads the value.
    pub op: Op,
    /// Which of its operands the value is.
    pub index: usize,
}

impl Use {
    /// The value that is read.
    #[inline]
    pub fn get(self, module: &Module) -> Value {
        self.op.operand(module, self.index)
    }
}

impl Value {
    /// The type.
    #[inline]
    pub fn ty(self, module: &Module) -> Type {
        self.data(module).ty
    }

    /// The op or block that defines the value.
    #[inline]
    pub fn owner(self, module: &Module) -> ValueOwner {
        let data = self.data(module);
        if data.position & ARGUMENT == 0 {
            ValueOwner::Op(Op::at(module, data.owner))
        } else {
            ValueOwner::Block(Block::at(module, data.owner))
        }
    }

    /// Which result or argument of its owner this is.
    #[inline]
    pub fn position(self, module: &Module) -> usize {
        (self.data(module).position & !ARGUMENT) as usize
    }

    /// The op whose result this is.
    #[inline]
    pub fn defining_op(self, module: &Module) -> Option<Op> {
        match self.owner(module) {
            ValueOwner::Op(op) => Some(op),
            ValueOwner::Block(_) => None,
        }
    }

    /// The op whose result this is, if it is a `V`.
    #[inline]
    pub fn defined_by<V: OpView>(self, module: &Module) -> Option<V> {
        self.defining_op(module)?.downcast(module)
    }

    /// The block in which the value is defined.
    #[inline]
    pub fn parent_block(self, module: &Module) -> Block {
        match self.owner(module) {
            ValueOwner::Op(op) => Block::at(module, op.data(module).block),
            ValueOwner::Block(block) => block,
        }
    }

    /// Whether the value is defined in one of the regions of `op`, at any depth.
    #[inline]
    pub fn is_defined_inside(self, module: &Module, op: Op) -> bool {
        op.is_ancestor(module, self.parent_block(module).parent_op(module))
    }

    /// A block argument's own location, or that of a result's op.
    pub fn location(self, module: &Module) -> Location {
        match self.owner(module) {
            ValueOwner::Op(op) => op.location(module),
            ValueOwner::Block(block) => {
                module.location_lists[block.data(module).locations][self.position(module)]
            }
        }
    }

    /// The attribute that a constant op gives this value.
    #[inline]
    pub fn as_constant(self, module: &Module) -> Option<Attribute> {
        let op = self.defining_op(module)?;
        op.has_traits(module, Traits::CONSTANT_LIKE).then(|| op.property(module, "value"))?
    }

    /// The value of an integer or `index` constant, sign-extended to 64 bits.
    #[inline]
    pub fn as_constant_int(self, module: &Module) -> Option<i64> {
        self.as_constant(module)?.as_int(module)
    }

    /// The operands that read this value, in no particular order.
    #[inline]
    pub fn uses(self, module: &Module) -> impl Iterator<Item = Use> + Clone {
        let mut slot = self.data(module).first_use;
        std::iter::from_fn(move || {
            let link = module.use_links.get(slot as usize)?;
            let index = slot - module.op_contents[link.op as usize].operands.start;
            slot = link.next;
            Some(Use { op: Op::at(module, link.op), index: index as usize })
        })
    }

    /// The ops that read this value, once for each use, in no particular order.
    #[inline]
    pub fn users(self, module: &Module) -> impl Iterator<Item = Op> + Clone {
        self.uses(module).map(|operand| operand.op)
    }

    /// Whether any op reads this value.
    #[inline]
    pub fn is_used(self, module: &Module) -> bool {
        self.data(module).first_use != NONE
    }

    /// The use of a value that has exactly one.
    #[inline]
    pub fn single_use(self, module: &Module) -> Option<Use> {
        let mut uses = self.uses(module);
        uses.next().filter(|_| uses.next().is_none())
    }

    /// The uses by `scope` and the ops nested in it, in no particular order.
    ///
    /// Searches the use list and the scope in lockstep, so it costs as much as the shorter.
    pub fn uses_within(self, module: &Module, scope: Op) -> SmallVec<[Use; 4]> {
        let mut uses = SmallVec::new();
        self.find_uses_within(module, scope, &mut uses);
        uses
    }

    /// [`uses_within`](Self::uses_within), into the empty `listed`.
    #[inline]
    pub(crate) fn find_uses_within(
        self,
        module: &Module,
        scope: Op,
        listed: &mut SmallVec<[Use; 4]>,
    ) {
        // Most use lists end within a few steps, before a walk is worth starting.
        let mut uses = self.uses(module);
        for _ in 0..6 {
            match uses.next() {
                Some(operand) if scope.is_ancestor(module, operand.op) => listed.push(operand),
                Some(_) => {}
                None => return,
            }
        }
        self.search_in_lockstep(module, scope, uses, listed);
    }

    #[inline(never)]
    fn search_in_lockstep(
        self,
        module: &Module,
        scope: Op,
        uses: impl Iterator<Item = Use>,
        listed: &mut SmallVec<[Use; 4]>,
    ) {
        let (mut ops, mut walked) = (scope.walk(module), SmallVec::new());
        // The operands of one op are searched a few at a step, so that a step takes constant time.
        let mut operands = [].iter().enumerate();
        let mut op = scope;
        for operand in uses {
            if operands.len() == 0 {
                let Some(next) = ops.next() else {
                    *listed = walked;
                    return;
                };
                (op, operands) = (next, next.operands(module).iter().enumerate());
            }
            for (index, _) in operands.by_ref().take(8).filter(|(_, value)| **value == self) {
                walked.push(Use { op, index });
            }
            if scope.is_ancestor(module, operand.op) {
                listed.push(operand);
            }
        }
    }
}

impl Module {
    /// The types of `values`.
    #[inline]
    pub fn types_of(&self, values: &[Value]) -> impl ExactSizeIterator<Item = Type> + Clone {
        values.iter().map(|value| value.ty(self))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_search_ends_with_the_scope_if_that_is_shorter_than_the_list() {
        let users = r#""user"(%a) : (i8) -> () "#.repeat(99);
        let module = crate::parse(&format!(r#"%a = "a"() : () -> i8 {users}"#)).unwrap();
        let scope = module.ops().last().unwrap();
        let (value, mut found) = (scope.operand(&module, 0), Default::default());
        let mut uses = value.uses(&module);
        value.search_in_lockstep(&module, scope, uses.by_ref(), &mut found);
        assert_eq!((found.len(), uses.count()), (1, 97));
    }
}
