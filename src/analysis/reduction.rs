//! Recognising the iter_args whose trips may run in any order.

use smallvec::SmallVec;

use super::dependence::MAX_DEPTH;
use crate::arith::{FastMathFlags, fastmath_flags};
use crate::ir::{Block, Module, Op, Use, Value};
use crate::scf::{ForOp, IfOp, IndexSwitchOp};

/// The most uses of one partial result: one in each branch that passes it on.
const MAX_USES: usize = 64;

macro_rules! reduction_kinds {
    ($($kind:ident $name:literal,)*) => {
        /// An associative and commutative way to combine two values.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ReductionKind {
            $(#[doc = concat!("`", $name, "`.")] $kind,)*
        }

        impl ReductionKind {
            const ALL: &[Self] = &[$(Self::$kind),*];

            /// The name of the op that combines two values.
            pub fn op_name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }
        }
    };
}

reduction_kinds! {
    AddI "arith.addi", MulI "arith.muli", AndI "arith.andi", OrI "arith.ori", XorI "arith.xori",
    MinSI "arith.minsi", MaxSI "arith.maxsi", MinUI "arith.minui", MaxUI "arith.maxui",
    AddF "arith.addf", MulF "arith.mulf", MinimumF "arith.minimumf", MaximumF "arith.maximumf",
    MinNumF "arith.minnumf", MaxNumF "arith.maxnumf",
}

impl ReductionKind {
    /// Whether rounding makes the order matter, so that reordering needs `reassoc`.
    pub fn rounds(self) -> bool {
        matches!(self, Self::AddF | Self::MulF)
    }

    /// The kind whose op is called `name`.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.op_name() == name)
    }

    /// How the user of a partial result combines it with another value.
    fn of(module: &Module, Use { op, index }: Use) -> Option<Self> {
        match (op.name(module), index) {
            ("arith.subi", 0) => Some(Self::AddI),
            ("arith.subf", 0) => Some(Self::AddF),
            (name, _) => Self::named(name),
        }
    }
}

/// An iter_arg that is only ever combined with other values, in one way.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reduction {
    /// How. A subtraction from the partial result counts as an addition.
    pub kind: ReductionKind,
    /// The ops that do it. Their overflow flags hold only for the present order.
    pub combiners: Vec<Op>,
}

/// Why the trips that update an iter_arg must stay in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotAReduction {
    /// It is used in some other way, or not combined at all.
    #[error("is no reduction")]
    Shape,
    /// It is a float sum or product without `fastmath<reassoc>`.
    #[error("is a float reduction without 'fastmath<reassoc>'")]
    Rounding,
}

/// The reduction that the iter_arg at `index` of `op` carries. Its partial results may pass
/// through inner `scf.for`s and branches.
pub fn reduction(module: &Module, op: ForOp, index: usize) -> Result<Reduction, NotAReduction> {
    let mut chain = Chain { module, kind: None, combiners: Vec::new() };
    let yielded_at = chain.follow(op.iter_args(module)[index], op.body(module), 0);
    let kind = chain.kind.filter(|_| yielded_at == Some(index)).ok_or(NotAReduction::Shape)?;
    let is_strict = |&op: &Op| !fastmath_flags(module, op).contains(FastMathFlags::REASSOC);
    if kind.rounds() && chain.combiners.iter().any(is_strict) {
        return Err(NotAReduction::Rounding);
    }
    Ok(Reduction { kind, combiners: chain.combiners })
}

struct Chain<'m> {
    module: &'m Module,
    kind: Option<ReductionKind>,
    combiners: Vec<Op>,
}

impl Chain<'_> {
    /// Follows a partial result through `block`, and returns where the terminator yields it.
    fn follow(&mut self, mut value: Value, block: Block, depth: usize) -> Option<usize> {
        let module = self.module;
        loop {
            if depth > 2 * MAX_DEPTH || value.uses(module).nth(MAX_USES).is_some() {
                return None;
            }
            let in_block = |used: Use| Some((block.ancestor_of(module, used.op)?, used));
            let uses: SmallVec<[_; 2]> = value.uses(module).filter_map(in_block).collect();
            let &(user, used) = uses.first()?;
            let position = if user.is::<IfOp>(module) || user.is::<IndexSwitchOp>(module) {
                if uses.iter().any(|&(other, used)| other != user || used.op == user) {
                    return None;
                }
                let branches = user.regions(module).iter();
                let mut ends = branches.map(|of| self.follow(value, of.entry(module)?, depth + 1));
                let first = ends.next()?;
                first.filter(|_| ends.all(|end| end == first))?
            } else if uses.len() > 1 || used.op != user {
                return None;
            } else if user.next(module).is_none() {
                return Some(used.index);
            } else if let Some(inner) = user.downcast::<ForOp>(module) {
                let at = used.index.checked_sub(inner.bounds(module).values().len())?;
                let end = self.follow(inner.iter_args(module)[at], inner.body(module), depth + 1);
                end.filter(|&end| end == at)?
            } else {
                let kind = ReductionKind::of(module, used)?;
                self.combiners.push(user);
                (*self.kind.get_or_insert(kind) == kind).then_some(0)?
            };
            value = user.result(module, position);
        }
    }
}
