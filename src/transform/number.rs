//! Exact arithmetic on numbers that may be known only at run time.
//!
//! A [`Number`] stands for a mathematical integer: it has the range that the integer lies in, and
//! an expression for its low bits. Sums and products may wrap on the way. Divisions, comparisons
//! and casts pick the signed or the unsigned op by the ranges of their operands, which must fit the
//! type in one of the two ways. What the ranges decide is folded.
//!
//! Computing edits nothing, so a transformation can still decline. Only [`Number::emit`] makes
//! ops, each once, and only those that are needed.

use std::cell::{Cell, RefCell};
use std::ops::{Add, Div, Mul, Rem, Sub};

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::analysis::{Interval, range_of};
use crate::arith::{self, CmpIPredicate};
use crate::ir::{InsertPoint, Module, Op, Type, Value};
use crate::rewrite::{Builder, EditError, Rewriter};
use crate::scf::InductionType;

/// The numbers that the transformation of one op computes.
///
/// A number that depends only on what is defined before that op is emitted there, ahead of all else
/// that the transformation builds. One that depends on an [`inner`](Self::inner) value is emitted
/// where it is first asked for.
pub(super) struct Arithmetic {
    anchor: Op,
    outside: Cell<InsertPoint>,
    nodes: RefCell<Vec<Node>>,
    constants: RefCell<FxHashMap<(Type, i128), usize>>,
}

#[derive(Clone, Copy)]
struct Node {
    expression: Expression,
    ty: Type,
    is_inner: bool,
    emitted: Option<Value>,
}

/// Its operands are the positions of earlier nodes.
#[derive(Clone, Copy)]
enum Expression {
    Given,
    /// The low bits.
    Constant(i64),
    Sum([usize; 2]),
    Difference([usize; 2]),
    Binary(fn(&mut Builder<'_>, Value, Value) -> Value, [usize; 2]),
    Compare(CmpIPredicate, [usize; 2]),
    Select([usize; 3]),
    Cast(fn(&mut Builder<'_>, Value, Type) -> Value, [usize; 1]),
}

impl Expression {
    fn operands(&self) -> &[usize] {
        match self {
            Self::Given | Self::Constant(_) => &[],
            Self::Sum(operands) | Self::Difference(operands) => operands,
            Self::Binary(_, operands) | Self::Compare(_, operands) => operands,
            Self::Select(operands) => operands,
            Self::Cast(_, operands) => operands,
        }
    }
}

/// An integer, or a condition as 0 or 1. See the [module](self).
#[derive(Clone, Copy)]
#[must_use]
pub(super) struct Number<'a> {
    arithmetic: &'a Arithmetic,
    node: usize,
    ty: Type,
    width: u32,
    pub range: Interval,
}

impl Arithmetic {
    /// Arithmetic for transforming `anchor`.
    pub fn new(module: &Module, anchor: impl Into<Op>) -> Self {
        let anchor = anchor.into();
        let start = || anchor.parent_block(module).map(InsertPoint::Start);
        let outside = anchor.previous(module).map(InsertPoint::After).or_else(start);
        let outside = outside.unwrap_or(InsertPoint::Before(anchor)).into();
        Self {
            anchor,
            outside,
            nodes: Vec::with_capacity(32).into(),
            constants: FxHashMap::with_capacity_and_hasher(14, FxBuildHasher).into(),
        }
    }

    /// What `value` stands for, as a `ty`. It is defined before the anchor, is a constant in it, or will
    /// be [hoisted](Self::hoist).
    pub fn read(&self, module: &Module, value: Value, ty: InductionType) -> Number<'_> {
        let constant = ty.constant(module, value).map(Interval::from);
        let range = constant.or_else(|| range_of(module, value, ty.unsigned)).unwrap_or(ty.into());
        let number = self.given(value, value.ty(module), ty.width, range, false);
        if constant.is_some()
            && module.contains(self.anchor)
            && !value.is_defined_inside(module, self.anchor)
        {
            self.nodes.borrow_mut()[number.node].emitted.get_or_insert(value);
        }
        number
    }

    /// `value`, which is defined in a new or changed loop, and has the type of `like`.
    pub fn inner<'a>(&'a self, value: Value, like: Number<'a>, range: Interval) -> Number<'a> {
        self.given(value, like.ty, like.width, range, true)
    }

    /// A constant `index`.
    pub fn index(&self, number: i128) -> Number<'_> {
        self.constant(Type::INDEX, 64, number)
    }

    /// A constant condition.
    pub fn boolean(&self, holds: bool) -> Number<'_> {
        self.constant(Type::I1, 1, holds.into())
    }

    /// Moves `op` ahead of what is emitted from now on.
    pub fn hoist(&self, rewriter: &mut Rewriter<'_>, op: Op) -> Result<(), EditError> {
        rewriter.move_op(op, self.outside.replace(InsertPoint::After(op)))
    }

    fn given(
        &self,
        value: Value,
        ty: Type,
        width: u32,
        range: Interval,
        is_inner: bool,
    ) -> Number<'_> {
        if let Some(number) = range.as_constant() {
            return self.constant(ty, width, number);
        }
        let node =
            self.push(Node { expression: Expression::Given, ty, is_inner, emitted: Some(value) });
        Number { arithmetic: self, node, ty, width, range }
    }

    fn constant(&self, ty: Type, width: u32, number: i128) -> Number<'_> {
        let node = Node {
            expression: Expression::Constant(number as i64),
            ty,
            is_inner: false,
            emitted: None,
        };
        let node =
            *self.constants.borrow_mut().entry((ty, number)).or_insert_with(|| self.push(node));
        Number { arithmetic: self, node, ty, width, range: number.into() }
    }

    fn push(&self, node: Node) -> usize {
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(node);
        nodes.len() - 1
    }
}

/// A [`Number`], or a constant that takes the type of the other operand.
pub(super) trait Operand<'a> {
    fn like(self, other: Number<'a>) -> Number<'a>;
}

impl<'a> Operand<'a> for Number<'a> {
    fn like(self, other: Self) -> Self {
        debug_assert_eq!(self.ty, other.ty, "cast one of the numbers");
        self
    }
}

impl<'a> Operand<'a> for i128 {
    fn like(self, other: Number<'a>) -> Number<'a> {
        other.constant(self)
    }
}

impl<'a> Number<'a> {
    /// The arithmetic that this number belongs to.
    pub fn arithmetic(self) -> &'a Arithmetic {
        self.arithmetic
    }

    /// A constant of this number's type.
    pub fn constant(self, number: i128) -> Self {
        self.arithmetic.constant(self.ty, self.width, number)
    }

    /// The number, if it is the same on every run.
    pub fn known(self) -> Option<i128> {
        self.range.as_constant()
    }

    /// This number's type, read as signed or as unsigned.
    pub fn read_as(self, unsigned: bool) -> InductionType {
        InductionType { width: self.width, unsigned }
    }

    /// This number, of which the caller knows that it lies in `range` wherever it matters.
    pub fn within(self, range: impl Into<Interval>) -> Self {
        let range = self.range.within(range.into());
        range.as_constant().map_or(Self { range, ..self }, |number| self.constant(number))
    }

    /// The lesser of the two.
    pub fn min(self, other: impl Operand<'a>) -> Self {
        let other = other.like(self);
        if self.range.max <= other.range.min || self.node == other.node {
            return self;
        } else if other.range.max <= self.range.min {
            return other;
        }
        let build = if self.is_signed_with(other) { arith::minsi } else { arith::minui };
        self.binary(build, other, self.range.lesser(other.range))
    }

    /// The greater of the two.
    pub fn max(self, other: impl Operand<'a>) -> Self {
        let other = other.like(self);
        if self.range.min >= other.range.max || self.node == other.node {
            return self;
        } else if other.range.min >= self.range.max {
            return other;
        }
        let build = if self.is_signed_with(other) { arith::maxsi } else { arith::maxui };
        self.binary(build, other, self.range.greater(other.range))
    }

    /// The quotient, rounded up. As for `/` and `%`, this is not negative and `other` is positive.
    pub fn ceil_div(self, other: impl Operand<'a>) -> Self {
        let other = other.like(self);
        match other.known() {
            Some(1) => self,
            _ if self.range.max <= other.range.min => self.min(1),
            _ => self.binary(arith::ceildivui, other, self.range.ceil_div(other.range)),
        }
    }

    /// Whether this is not above `other`.
    pub fn at_most(self, other: impl Operand<'a>) -> Self {
        self.compare(other.like(self), true)
    }

    /// Whether this is below `other`.
    pub fn less_than(self, other: impl Operand<'a>) -> Self {
        self.compare(other.like(self), false)
    }

    /// `then` where this condition holds, and else `otherwise`. The one not chosen may be poison.
    pub fn select(self, then: Self, otherwise: impl Operand<'a>) -> Self {
        let otherwise = otherwise.like(then);
        match self.known() {
            Some(0) => otherwise,
            None if then.node != otherwise.node => {
                let expression = Expression::Select([self.node, then.node, otherwise.node]);
                then.derive(expression, then.range.union(otherwise.range))
            }
            Some(_) => then,
            None => Self { range: then.range.union(otherwise.range), ..then },
        }
    }

    /// Whether both conditions hold. Where this one fails, `other` may be poison.
    pub fn and(self, other: Self) -> Self {
        if other.known() == Some(1) { self } else { self.select(other, 0) }
    }

    /// This number in the type of `like`.
    pub fn cast(self, like: Self) -> Self {
        if self.ty == like.ty {
            return self;
        }
        let signed = self.is_signed_with(self) || like.width <= self.width;
        let build = match (self.ty == Type::INDEX || like.ty == Type::INDEX, signed) {
            (true, true) => arith::index_cast,
            (true, false) => arith::index_castui,
            (false, _) if like.width < self.width => arith::trunci,
            (false, true) => arith::extsi,
            (false, false) => arith::extui,
        };
        like.derive(Expression::Cast(build, [self.node]), self.range)
    }

    /// The value that holds this number's low bits, built unless it exists.
    pub fn emit(self, b: &mut Builder<'_>) -> Value {
        let nodes = &mut self.arithmetic.nodes.borrow_mut()[..];
        // The nodes that wait for an operand, outermost first.
        let mut waiting = SmallVec::<[usize; 8]>::new();
        let mut at = self.node;
        loop {
            let node = &nodes[at];
            let mut operands = node.expression.operands().iter();
            let value = if let Some(value) = node.emitted {
                value
            } else if let Some(&missing) = operands.find(|&&at| nodes[at].emitted.is_none()) {
                waiting.push(std::mem::replace(&mut at, missing));
                continue;
            } else if node.is_inner {
                node.build(b, nodes)
            } else {
                let (outside, location) = (&self.arithmetic.outside, b.location());
                let value = node.build(&mut b.at(outside.get(), location), nodes);
                outside.set(InsertPoint::After(value.defining_op(b).expect("it was built")));
                value
            };
            nodes[at].emitted = Some(value);
            let Some(outer) = waiting.pop() else { return value };
            at = outer;
        }
    }

    fn compare(self, other: Self, or_equal: bool) -> Self {
        use CmpIPredicate::{Sle, Slt, Ule, Ult};
        let lead = if self.node == other.node { 0.into() } else { other.range - self.range };
        let needed = i128::from(!or_equal);
        if lead.min >= needed || lead.max < needed {
            return self.arithmetic.boolean(lead.min >= needed);
        }
        let predicates = if self.is_signed_with(other) { [Slt, Sle] } else { [Ult, Ule] };
        let expression =
            Expression::Compare(predicates[usize::from(or_equal)], [self.node, other.node]);
        self.arithmetic.boolean(true).derive(expression, Interval::new(0, 1))
    }

    fn expression(self) -> Expression {
        self.arithmetic.nodes.borrow()[self.node].expression
    }

    fn is_signed_with(self, other: Self) -> bool {
        let both = self.range.union(other.range);
        let signed = both.fits(self.read_as(false));
        debug_assert!(
            signed || both.fits(self.read_as(true)),
            "the type cannot tell {both:?} apart"
        );
        signed
    }

    fn binary(
        self,
        build: fn(&mut Builder<'_>, Value, Value) -> Value,
        other: Self,
        range: Interval,
    ) -> Self {
        self.derive(Expression::Binary(build, [self.node, other.node]), range)
    }

    /// A number of this one's type.
    #[inline]
    fn derive(self, expression: Expression, range: Interval) -> Self {
        if let Some(number) = range.as_constant() {
            return self.constant(number);
        }
        let mut nodes = self.arithmetic.nodes.borrow_mut();
        let is_inner = expression.operands().iter().any(|&at| nodes[at].is_inner);
        nodes.push(Node { expression, ty: self.ty, is_inner, emitted: None });
        Self { node: nodes.len() - 1, range, ..self }
    }
}

impl Node {
    /// Its operands among `nodes` must have been emitted.
    fn build(&self, b: &mut Builder<'_>, nodes: &[Node]) -> Value {
        let value = |at: usize| nodes[at].emitted.expect("operands come first");
        match self.expression {
            Expression::Given => unreachable!("a given value exists"),
            Expression::Constant(number) => arith::constant_int(b, self.ty, number),
            Expression::Sum([lhs, rhs]) => arith::addi(b, value(lhs), value(rhs)),
            Expression::Difference([lhs, rhs]) => arith::subi(b, value(lhs), value(rhs)),
            Expression::Binary(build, [lhs, rhs]) => build(b, value(lhs), value(rhs)),
            Expression::Compare(predicate, [lhs, rhs]) => {
                arith::cmpi(b, predicate, value(lhs), value(rhs))
            }
            Expression::Select([condition, then, otherwise]) => {
                arith::select(b, value(condition), value(then), value(otherwise))
            }
            Expression::Cast(build, [input]) => build(b, value(input), self.ty),
        }
    }
}

impl<'a, T: Operand<'a>> Add<T> for Number<'a> {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.like(self);
        let range = self.range + other.range;
        match (self.known(), other.known(), other.expression()) {
            (_, Some(0), _) => self,
            (Some(0), ..) => other,
            (.., Expression::Difference([node, base])) if base == self.node => {
                Self { node, range, ..self }
            }
            (Some(_), ..) => self.derive(Expression::Sum([other.node, self.node]), range),
            _ => self.derive(Expression::Sum([self.node, other.node]), range),
        }
    }
}

impl<'a, T: Operand<'a>> Sub<T> for Number<'a> {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        let other = other.like(self);
        let range = self.range - other.range;
        match self.expression() {
            _ if other.known() == Some(0) => self,
            _ if other.node == self.node => self.constant(0),
            Expression::Sum([base, node] | [node, base]) if base == other.node => {
                Self { node, range, ..self }
            }
            _ => self.derive(Expression::Difference([self.node, other.node]), range),
        }
    }
}

impl<'a, T: Operand<'a>> Mul<T> for Number<'a> {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.like(self);
        match (self.known(), other.known()) {
            (_, Some(1)) => self,
            (Some(1), _) => other,
            (Some(_), _) => other.binary(arith::muli, self, self.range * other.range),
            _ => self.binary(arith::muli, other, self.range * other.range),
        }
    }
}

impl<'a, T: Operand<'a>> Div<T> for Number<'a> {
    type Output = Self;

    fn div(self, other: T) -> Self {
        let other = other.like(self);
        match other.known() {
            Some(1) => self,
            _ => self.binary(arith::divui, other, self.range.floor_div(other.range)),
        }
    }
}

impl<'a, T: Operand<'a>> Rem<T> for Number<'a> {
    type Output = Self;

    fn rem(self, other: T) -> Self {
        let other = other.like(self);
        match self.range.max < other.range.min {
            true => self,
            false => self.binary(arith::remui, other, self.range.modulo(other.range)),
        }
    }
}
