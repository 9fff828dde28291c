//! What an op does, with all that it holds and calls.
//!
//! Each op with regions, and so each function, is summarised once, from the summaries of the ops
//! directly in it. So asking about every op of a deep nest or a long chain of calls is linear.

use rustc_hash::FxHashMap;

use crate::dialect::func::CallOp;
use crate::ir::{Effect, Module, Op, Region, SymbolTables, Traits};

bitflags::bitflags! {
    /// The kinds of [`Effect`] that some code may have, on whatever memory.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct EffectKinds: u8 {
        /// Reads memory.
        const READ = 1;
        /// Writes memory.
        const WRITE = 1 << 1;
        /// Allocates memory.
        const ALLOCATE = 1 << 2;
        /// Frees memory.
        const FREE = 1 << 3;
        /// Does something that is seen from outside.
        const OUTPUT = 1 << 4;
    }
}

impl EffectKinds {
    /// Whether a load may give another value, or be invalid, afterwards.
    #[inline]
    pub fn changes_memory(self) -> bool {
        self.intersects(Self::WRITE | Self::FREE)
    }

    /// Whether anything but the code's results can tell that it ran.
    #[inline]
    pub fn is_observable(self) -> bool {
        self.changes_memory() || self.contains(Self::OUTPUT)
    }
}

impl From<Effect> for EffectKinds {
    #[inline]
    fn from(effect: Effect) -> Self {
        match effect {
            Effect::Read(_) => Self::READ,
            Effect::Write(_) => Self::WRITE,
            Effect::Allocate(_) => Self::ALLOCATE,
            Effect::Free(_) => Self::FREE,
            Effect::Output => Self::OUTPUT,
            Effect::Unknown => Self::all(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Summary {
    kinds: EffectKinds,
    is_speculatable: bool,
}

impl Summary {
    const NOTHING: Self = Self { kinds: EffectKinds::empty(), is_speculatable: true };
    const ANYTHING: Self = Self { kinds: EffectKinds::all(), is_speculatable: false };

    #[inline]
    fn and(self, other: Self) -> Self {
        let is_speculatable = self.is_speculatable && other.is_speculatable;
        Self { kinds: self.kinds | other.kinds, is_speculatable }
    }
}

/// Answers questions about effects, and remembers what each op holds.
///
/// Taking ops out of an op leaves the answers about it safe. After putting ops into one that it
/// was asked about, call [`forget`](Self::forget). An unknown op, a declared function and a
/// function that may recurse have every effect.
#[derive(Debug, Default)]
pub struct Effects {
    /// For an op with regions, the summary of the ops in them.
    contents: FxHashMap<Op, Summary>,
    symbols: SymbolTables,
}

impl Effects {
    /// Knows nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// What running `op` may do, with the ops that it holds and the functions that it calls.
    #[inline]
    pub fn of_op(&mut self, module: &Module, op: impl Into<Op>) -> EffectKinds {
        self.summary(module, op.into(), false).kinds
    }

    /// What running `region` may do.
    pub fn of_region(&mut self, module: &Module, region: Region) -> EffectKinds {
        let ops = region.blocks(module).flat_map(|block| block.ops(module));
        ops.map(|op| self.of_op(module, op)).collect()
    }

    /// What a call of `function` may do.
    pub fn of_function(&mut self, module: &Module, function: impl Into<Op>) -> EffectKinds {
        let function = function.into();
        if has_body(module, function) {
            self.contents(module, function).kinds
        } else {
            EffectKinds::all()
        }
    }

    /// The function that `op` calls, if it is a direct call of one that has a body.
    #[inline]
    pub fn callee(&mut self, module: &Module, op: Op) -> Option<Op> {
        let callee = *op.downcast::<CallOp>(module)?.callee(module, &mut self.symbols)?;
        has_body(module, callee).then_some(callee)
    }

    /// Whether `op`, with all that it holds and calls, surely ends without undefined behaviour
    /// wherever its operands are defined. A division by a variable does not, nor a load.
    pub fn is_speculatable(&mut self, module: &Module, op: impl Into<Op>) -> bool {
        self.summary(module, op.into(), true).is_speculatable
    }

    /// Whether `op` is speculatable and has no effect, so that it may be moved freely.
    #[inline]
    pub fn is_pure(&mut self, module: &Module, op: impl Into<Op>) -> bool {
        let summary = self.summary(module, op.into(), true);
        summary.is_speculatable && summary.kinds.is_empty()
    }

    /// Whether `op` may be erased once its results are unused.
    #[inline]
    pub fn is_erasable(&mut self, module: &Module, op: impl Into<Op>) -> bool {
        let op = op.into();
        !op.is_structural(module) && !self.of_op(module, op).is_observable()
    }

    /// Whether `op` is unused and [erasable](Self::is_erasable).
    #[inline]
    pub fn is_trivially_dead(&mut self, module: &Module, op: impl Into<Op>) -> bool {
        let op = op.into();
        !op.is_used(module) && self.is_erasable(module, op)
    }

    /// Forgets what `op` and the ops around it hold. The callers of its function are not
    /// forgotten: a correct transformation gives a function no new effect.
    pub fn forget(&mut self, module: &Module, op: impl Into<Op>) {
        for holder in op.into().ancestors(module) {
            self.contents.remove(&holder);
        }
    }

    /// What `op` does itself, and the op whose contents it runs. Finding out whether it is
    /// speculatable is slow, so unless that `matters` the answer may be no.
    #[inline]
    fn parts(&mut self, module: &Module, op: Op, matters: bool) -> (Summary, Option<Op>) {
        let Some(definition) = op.definition(module) else { return (Summary::ANYTHING, None) };
        let holder = definition.has_traits(Traits::RECURSIVE_EFFECTS).then_some(op);
        if definition.has_traits(Traits::NO_EFFECT) {
            let is_speculatable = matters && op.is_itself_speculatable(module);
            return (Summary { is_speculatable, ..Summary::NOTHING }, holder);
        }
        let mut kinds = EffectKinds::empty();
        op.own_effects(module).iter().for_each(|&effect| kinds |= effect.into());
        if kinds == EffectKinds::WRITE && !op.is_itself_observable(module) {
            kinds = EffectKinds::empty();
        } else if kinds.is_all()
            && let Some(callee) = self.callee(module, op)
        {
            return (Summary::NOTHING, Some(callee));
        }
        (Summary { kinds, is_speculatable: matters && op.is_itself_speculatable(module) }, holder)
    }

    #[inline]
    fn summary(&mut self, module: &Module, op: Op, speculation_matters: bool) -> Summary {
        let (own, holder) = self.parts(module, op, speculation_matters);
        holder.map_or(own, |holder| own.and(self.contents(module, holder)))
    }

    fn contents(&mut self, module: &Module, holder: Op) -> Summary {
        if let Some(&known) = self.contents.get(&holder) {
            return known;
        }
        let open = |contents: &mut FxHashMap<Op, Summary>, holder: Op| {
            // What a recursive call finds.
            contents.insert(holder, Summary::ANYTHING);
            // Branches between blocks may form a cycle that never ends.
            let is_speculatable = holder.blocks(module).all(|block| block.is_entry(module));
            let summary = Summary { is_speculatable, ..Summary::NOTHING };
            (holder, holder.children(module), summary)
        };
        let mut outer = Vec::new();
        let mut current = open(&mut self.contents, holder);
        loop {
            let (holder, ops, summary) = &mut current;
            let Some(op) = ops.next() else {
                let done = *summary;
                self.contents.insert(*holder, done);
                let Some(resumed) = outer.pop() else { return done };
                current = resumed;
                current.2 = current.2.and(done);
                continue;
            };
            let (own, inner) = self.parts(module, op, summary.is_speculatable);
            *summary = summary.and(own);
            if let Some(inner) = inner {
                match self.contents.get(&inner) {
                    Some(&known) => *summary = summary.and(known),
                    None => {
                        let entered = open(&mut self.contents, inner);
                        outer.push(std::mem::replace(&mut current, entered));
                    }
                }
            }
        }
    }
}

fn has_body(module: &Module, function: Op) -> bool {
    function.regions(module).first().is_some_and(|region| !region.is_empty(module))
}
