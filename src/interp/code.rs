//! Flat register code: what a function is translated into.
//!
//! Scalars live in a file of untagged 64-bit registers, and vectors, tensors and memrefs in a second
//! file of objects. A constant is a register that is set when the frame is made.

use smallvec::SmallVec;

use super::{Fault, Looseness, Operation, ScalarKind, Step, Test};
use crate::ir::{Block, Op};

/// Where a value is kept while a function runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Register(pub(super) u32);

/// A short list of registers.
pub type Registers = SmallVec<[Register; 4]>;

impl Register {
    const OBJECT: u32 = 1 << 31;
    /// Marks a read after which the object is dead, so that the reader may take it.
    const LAST_USE: u32 = 1 << 30;

    pub(super) fn object(index: u32) -> Self {
        Self(index | Self::OBJECT)
    }

    #[inline]
    pub(super) fn is_object(self) -> bool {
        self.0 & Self::OBJECT != 0
    }

    #[inline]
    pub(super) fn is_last_use(self) -> bool {
        self.0 & Self::LAST_USE != 0
    }

    pub(super) fn with_last_use(self, is_last: bool) -> Self {
        Self(self.0 & !Self::LAST_USE | if is_last { Self::LAST_USE } else { 0 })
    }

    /// The place in its file.
    #[inline]
    pub(super) fn index(self) -> usize {
        (self.0 & (Self::LAST_USE - 1)) as usize
    }
}

/// The scalar registers of `to = f(a, b)`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Binary {
    pub(super) to: u32,
    pub(super) a: u32,
    pub(super) b: u32,
}

/// The scalar registers of a counted loop, and the instruction that it may go on at.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counter {
    pub(super) induction: u32,
    pub(super) upper: u32,
    pub(super) step: u32,
    pub(super) target: u32,
}

/// The registers of `scalar = object[indices]`, or of the reverse.
#[derive(Clone, Copy, Debug)]
pub(super) struct Element<Indices> {
    pub(super) scalar: u32,
    pub(super) object: u32,
    pub(super) indices: Indices,
}

/// Each `u32` is a scalar register, unless its name says that it is an object, a `target`
/// instruction, or an index into one of the tables of [`Code`].
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(super) enum Instruction {
    /// Only `a` is read.
    Move(Binary),
    MoveObject {
        to: Register,
        from: Register,
    },
    Add64(Binary),
    Sub64(Binary),
    Mul64(Binary),
    Shl64(Binary),
    ShrS64(Binary),
    ShrU64(Binary),
    Add32(Binary),
    Sub32(Binary),
    Mul32(Binary),
    And(Binary),
    Or(Binary),
    Xor(Binary),
    MinS(Binary),
    MaxS(Binary),
    AddF64(Binary),
    SubF64(Binary),
    MulF64(Binary),
    DivF64(Binary),
    AddF32(Binary),
    SubF32(Binary),
    MulF32(Binary),
    DivF32(Binary),
    /// `a * b + c` with the addend `c` first. Floats are rounded twice.
    MulAdd64(u32, Binary),
    MulAddF64(u32, Binary),
    MulAddF32(u32, Binary),
    Compare(Test, Binary),
    /// Any operation; the operands that it lacks repeat the first.
    Apply {
        arity: u8,
        to: u32,
        operands: [u32; 3],
        operation: u32,
    },
    /// `a` if the condition holds, and otherwise `b`.
    Select(u32, Binary),
    SelectIfEqual([u32; 2], Binary),
    SelectIfLessS([u32; 2], Binary),
    SelectIfLessU([u32; 2], Binary),

    Load1(Element<[u32; 1]>),
    Load2(Element<[u32; 2]>),
    Load3(Element<[u32; 3]>),
    /// The indices are one of the code's lists.
    Load(Element<u32>),
    Store1(Element<[u32; 1]>),
    Store2(Element<[u32; 2]>),
    Store3(Element<[u32; 3]>),
    Store(Element<u32>),

    Jump {
        target: u32,
    },
    JumpUnless {
        condition: u32,
        target: u32,
    },
    JumpUnlessCompare {
        test: Test,
        lhs: u32,
        rhs: u32,
        target: u32,
    },
    /// Goes on at the next instruction if no case matches.
    Switch {
        selector: u32,
        table: u32,
    },
    /// Checks the bounds, sets the induction variable, and jumps if there is no trip.
    Begin {
        unsigned: bool,
        lower: u32,
        counter: Counter,
    },
    /// Pays for one trip, steps the induction variable, and jumps if there is another trip.
    Next {
        unsigned: bool,
        width: u8,
        cost: u32,
        counter: Counter,
    },
    NextSigned64 {
        cost: u32,
        counter: Counter,
    },
    Pay {
        cost: u32,
    },
    Call {
        call: u32,
    },
    Return {
        list: u32,
    },

    Evaluate {
        evaluation: u32,
    },
    /// Frees the stack buffers of this frame's scopes at this depth and deeper.
    LeaveScope {
        depth: u32,
    },
    Loosen(Looseness),
    Visit(Block),
    WatchLoop {
        is_parallel: bool,
    },
    WatchIteration {
        induction: u32,
    },
    UnwatchLoop,
}

impl Instruction {
    /// The one scalar register that this writes, after it has read all its operands.
    pub(super) fn destination(&mut self) -> Option<&mut u32> {
        use Instruction::*;
        match self {
            Add64(it)
            | Sub64(it)
            | Mul64(it)
            | Shl64(it)
            | ShrS64(it)
            | ShrU64(it)
            | Add32(it)
            | Sub32(it)
            | Mul32(it)
            | And(it)
            | Or(it)
            | Xor(it)
            | MinS(it)
            | MaxS(it)
            | AddF64(it)
            | SubF64(it)
            | MulF64(it)
            | DivF64(it)
            | AddF32(it)
            | SubF32(it)
            | MulF32(it)
            | DivF32(it)
            | Compare(_, it) => Some(&mut it.to),
            Move(it) | MulAdd64(_, it) | MulAddF64(_, it) | MulAddF32(_, it) => Some(&mut it.to),
            Select(_, it) | SelectIfEqual(_, it) | SelectIfLessS(_, it) | SelectIfLessU(_, it) => {
                Some(&mut it.to)
            }
            Apply { to, .. } => Some(to),
            Load1(Element { scalar, .. })
            | Load2(Element { scalar, .. })
            | Load3(Element { scalar, .. })
            | Load(Element { scalar, .. }) => Some(scalar),
            _ => None,
        }
    }

    pub(super) fn target(&mut self) -> Option<&mut u32> {
        use Instruction::*;
        match self {
            Jump { target } | JumpUnless { target, .. } | JumpUnlessCompare { target, .. } => {
                Some(target)
            }
            Begin { counter, .. } | Next { counter, .. } | NextSigned64 { counter, .. } => {
                Some(&mut counter.target)
            }
            _ => None,
        }
    }
}

/// What a [`Step`] reads and defines.
pub(super) struct Ports {
    pub(super) inputs: Registers,
    /// Each with the kind that a scalar is wrapped to.
    pub(super) outputs: SmallVec<[(Register, ScalarKind); 2]>,
    /// How deep the allocation scope around the op is in its function.
    pub(super) scope: u32,
}

pub(super) type Action<'m> = Box<dyn Fn(&mut Step<'_>) -> Result<(), Fault> + 'm>;

#[derive(Clone, Copy)]
pub(super) enum Callee {
    /// A function with a body, by its number in the program.
    Known(u32),
    /// The scalar register that holds a function's token.
    Indirect(Register),
}

/// One translated function.
#[derive(Default)]
pub(super) struct Code<'m> {
    pub(super) instructions: Vec<Instruction>,
    /// For each instruction, the op to blame.
    pub(super) ops: Vec<Op>,
    /// What the scalar registers hold at the start.
    pub(super) scalars: Vec<u64>,
    pub(super) object_count: u32,
    pub(super) parameters: Registers,
    /// The steps that a call costs, loops aside.
    pub(super) cost: u32,
    pub(super) operations: Vec<Operation>,
    pub(super) lists: Vec<Registers>,
    /// Cases and their targets, sorted.
    pub(super) tables: Vec<Vec<(i64, u32)>>,
    pub(super) evaluations: Vec<(Ports, Action<'m>)>,
    pub(super) calls: Vec<(Ports, Callee)>,
}

/// Appends `item` to one of the tables of [`Code`], and returns its index.
pub(super) fn append<T>(table: &mut Vec<T>, item: T) -> u32 {
    table.push(item);
    table.len() as u32 - 1
}
