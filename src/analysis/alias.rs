//! Which memrefs may share an element, and which memory an op touches.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Effects;
use crate::dialect::access::View;
use crate::ir::{Attribute, Effect, Module, Op, Value, ValueOwner};

/// The longest chain of views that is followed.
pub(super) const MAX_VIEWS: usize = 64;
/// The longest chain of calls that is followed.
const MAX_CALLS: usize = 16;
/// The most pieces of memory that are told apart for one function.
const MAX_TOUCHES: usize = 64;

/// Whether the memrefs `a` and `b` may share an element, where both are defined.
///
/// Allocations, globals, `llvm.noalias` arguments and the results of one
/// `memref.distinct_objects` are told apart, through any views of them.
pub fn may_alias(module: &Module, a: Value, b: Value) -> bool {
    Memory::of(module, a).may_alias(Memory::of(module, b))
}

/// Where some memory comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// This result of an allocating op.
    Allocation(Value),
    /// The global that this symbol reference names.
    Global(Attribute),
    /// This argument of a function, which is marked `llvm.noalias`.
    ExclusiveArgument(Value),
    /// This argument of a function, which may be a global or another argument.
    Argument(Value),
    /// This memref, which may be any memory: the result of a call or a choice, say.
    Unknown(Value),
    /// What output changes. It is no memory, and keeps events in order.
    Outside,
    /// That the program has not ended. An op that may trap or run forever reads it, and so stays
    /// behind an assertion or an unknown op that may be what makes it safe.
    Survival,
    /// All memory, and what output changes.
    Everything,
}

impl Origin {
    /// Whether it may share an element with another origin.
    pub(super) fn is_vague(self) -> bool {
        matches!(self, Self::Argument(_) | Self::Unknown(_) | Self::Everything)
    }

    fn may_alias(self, other: Self) -> bool {
        use Origin::*;
        match (self, other) {
            (Everything, _) | (_, Everything) => true,
            (Outside | Survival, _) | (_, Outside | Survival) => self == other,
            (Unknown(_), _) | (_, Unknown(_)) => true,
            (Argument(_), Argument(_) | Global(_)) | (Global(_), Argument(_)) => true,
            _ => self == other,
        }
    }

    /// The origin of a memref that is no view.
    fn of(module: &Module, memref: Value) -> Self {
        match memref.owner(module) {
            // The shared output of an `scf.forall` is written, and no memref can see it.
            _ if memref.ty(module).is_tensor(module) => Self::Allocation(memref),
            ValueOwner::Op(op) if op.own_effects(module).contains(&Effect::Allocate(memref)) => {
                Self::Allocation(memref)
            }
            ValueOwner::Block(block)
                if block.is_entry(module)
                    && block.parent_op(module).name(module) == "func.func" =>
            {
                let noalias = || {
                    let all = block.parent_op(module).property(module, "arg_attrs")?;
                    all.as_array(module)?.get(memref.position(module))?.get(module, "llvm.noalias")
                };
                noalias().map_or(Self::Argument(memref), |_| Self::ExclusiveArgument(memref))
            }
            _ => Self::Unknown(memref),
        }
    }
}

/// The memory behind a memref, whatever its subscripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    /// Where it comes from.
    pub origin: Origin,
    /// The op, and its result, that promises distinct objects.
    pub(super) promise: Option<(Op, usize)>,
}

impl From<Origin> for Memory {
    fn from(origin: Origin) -> Self {
        Self { origin, promise: None }
    }
}

impl Memory {
    /// The memory behind `memref`.
    pub fn of(module: &Module, mut memref: Value) -> Self {
        // A reinterpreted view may reach past the object that a promise was made about.
        let (mut promise, mut is_inside) = (None, true);
        for _ in 0..MAX_VIEWS {
            memref = match memref.view(module) {
                None => return Self { origin: Origin::of(module, memref), promise },
                Some(View::Global(name)) => return Self { origin: Origin::Global(name), promise },
                Some(View::Distinct(source)) => {
                    let here = memref.defining_op(module).map(|op| (op, memref.position(module)));
                    promise = promise.or(here.filter(|_| is_inside));
                    source
                }
                Some(View::Reinterpreted(source)) => {
                    is_inside = false;
                    source
                }
                Some(View::Same(source) | View::Reshaped(source) | View::Slice { source, .. }) => {
                    source
                }
            };
        }
        Self { origin: Origin::Unknown(memref), promise }
    }

    /// Whether the two may share an element, at one moment.
    pub fn may_alias(self, other: Self) -> bool {
        let promises = self.promise.zip(other.promise);
        let are_distinct = promises.is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1);
        !are_distinct && self.origin.may_alias(other.origin)
    }
}

/// Some memory that an op reads or changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch {
    /// The memory.
    pub memory: Memory,
    /// The memref that holds every element touched, if the op has one at hand.
    pub memref: Option<Value>,
    /// Whether the memory is written or freed, rather than read.
    pub is_write: bool,
}

/// What one op touches.
pub type Touches = SmallVec<[Touch; 2]>;

impl Touch {
    const EVERYTHING: [Self; 2] =
        [Self::unnamed(Origin::Everything, false), Self::unnamed(Origin::Everything, true)];

    const fn unnamed(origin: Origin, is_write: bool) -> Self {
        Self { memory: Memory { origin, promise: None }, memref: None, is_write }
    }

    fn through(module: &Module, memref: Value, is_write: bool) -> Self {
        Self { memory: Memory::of(module, memref), memref: Some(memref), is_write }
    }

    /// Whether the order of the two may matter.
    pub fn conflicts_with(self, other: Self) -> bool {
        (self.is_write || other.is_write) && self.memory.may_alias(other.memory)
    }
}

/// Says which memory ops touch, and remembers that of each called function.
///
/// A correct transformation makes a function touch nothing new, so the answers outlive edits.
#[derive(Debug, Default)]
pub struct Footprints {
    effects: Effects,
    functions: FxHashMap<Op, Touches>,
}

impl Footprints {
    /// Knows nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// What `op` touches itself or in the function that it calls, without the ops that it holds.
    pub fn of_op(&mut self, module: &Module, op: Op) -> Touches {
        self.touches(module, op, 0)
    }

    fn touches(&mut self, module: &Module, op: Op, calls: usize) -> Touches {
        let mut touches = Touches::new();
        let effects = op.own_effects(module);
        let computes = !op.results(module).is_empty() || !op.regions(module).is_empty();
        if effects.is_empty() && computes && !op.is_itself_speculatable(module) {
            touches.push(Touch::unnamed(Origin::Survival, false));
        }
        for effect in effects {
            match effect {
                Effect::Read(memref) => touches.push(Touch::through(module, memref, false)),
                Effect::Write(memref) | Effect::Free(memref) => {
                    touches.push(Touch::through(module, memref, true));
                }
                Effect::Allocate(_) => {}
                // An assertion may be what makes any later access safe.
                Effect::Output if op.name(module) == "cf.assert" => {
                    touches.extend(Touch::EVERYTHING)
                }
                Effect::Output => touches.push(Touch::unnamed(Origin::Outside, true)),
                Effect::Unknown => return self.call(module, op, calls),
            }
        }
        touches
    }

    fn call(&mut self, module: &Module, call: Op, calls: usize) -> Touches {
        let Some(callee) = self.effects.callee(module, call).filter(|_| calls < MAX_CALLS) else {
            return Touch::EVERYTHING.into();
        };
        if !self.functions.contains_key(&callee) {
            // What a recursive call finds.
            self.functions.insert(callee, Touch::EVERYTHING.into());
            let touches = self.function(module, callee, calls + 1);
            self.functions.insert(callee, touches.unwrap_or(Touch::EVERYTHING.into()));
        }
        // The callee may reinterpret its argument, and so reach all of the allocation.
        let at_call = |touch: &Touch| match touch.memory.origin {
            Origin::Argument(argument) | Origin::ExclusiveArgument(argument) => {
                let passed = call.operand(module, argument.position(module));
                match touch.memref {
                    Some(_) => Touch::through(module, passed, touch.is_write),
                    None => Touch::unnamed(Memory::of(module, passed).origin, touch.is_write),
                }
            }
            _ => *touch,
        };
        self.functions[&callee].iter().map(at_call).collect()
    }

    /// What `function` touches of its arguments and of globals. A touch names the argument as its
    /// memref if it stays inside that.
    fn function(&mut self, module: &Module, function: Op, calls: usize) -> Option<Touches> {
        let mut all: Touches = smallvec![];
        for op in function.walk(module).skip(1) {
            for Touch { memory, memref, is_write } in self.touches(module, op, calls) {
                let touch = match memory.origin {
                    Origin::Allocation(_) => continue,
                    Origin::Unknown(_) => Touch::unnamed(Origin::Everything, is_write),
                    Origin::Argument(argument) | Origin::ExclusiveArgument(argument) => {
                        let memref = memref.filter(|&view| view == argument);
                        Touch { memref, ..Touch::unnamed(memory.origin, is_write) }
                    }
                    origin => Touch::unnamed(origin, is_write),
                };
                if !all.contains(&touch) {
                    all.push(touch);
                }
            }
            if all.len() > MAX_TOUCHES {
                return None;
            }
        }
        Some(all)
    }
}
