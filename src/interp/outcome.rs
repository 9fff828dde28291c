//! What a run leaves behind.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Array, Buffer, Datum, Memory, View};
use crate::ir::{Block, Location, Op};

/// Why a run cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The program has undefined behaviour.
    #[error("has undefined behaviour: {0}")]
    Undefined(Cow<'static, str>),
    /// The run has reached one of its [`Limits`](super::Limits).
    #[error("exceeds the limit on {0}")]
    Limit(#[from] Limit),
    /// The interpreter does not know what happens next.
    #[error("is unsupported: {0}")]
    Unsupported(Cow<'static, str>),
}

impl Fault {
    /// Undefined behaviour, for this reason.
    #[cold]
    pub fn undefined(reason: impl Into<Cow<'static, str>>) -> Self {
        Self::Undefined(reason.into())
    }

    /// Something that cannot be run, for this reason.
    #[cold]
    pub fn unsupported(reason: impl Into<Cow<'static, str>>) -> Self {
        Self::Unsupported(reason.into())
    }
}

/// One of the [`Limits`](super::Limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Limit {
    /// The steps that the fuel allows.
    #[error("steps")]
    Fuel,
    /// The elements that the fuel allows ops on vectors, tensors and whole buffers to handle.
    #[error("elements handled")]
    Elements,
    /// The calls in progress.
    #[error("call depth")]
    CallDepth,
    /// The bytes in use.
    #[error("memory")]
    Memory,
    /// The bytes recorded.
    #[error("trace size")]
    Trace,
    /// The caller's patience: see [`Interpreter::interrupt_if`](super::Interpreter::interrupt_if).
    #[error("time")]
    Interrupt,
}

/// A [`Fault`] and the op at which the run met it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("'{name}' op {fault}")]
pub struct Stop {
    /// What happened.
    pub fault: Fault,
    /// The op.
    pub op: Op,
    /// The op's name.
    pub name: Box<str>,
    /// The op's location.
    pub location: Location,
}

bitflags::bitflags! {
    /// Why another valid execution of the same program may end differently.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Looseness: u8 {
        /// An op with fast-math flags ran.
        const FAST_MATH = 1;
        /// Parallel iterations added or multiplied floats, so their order affects the rounding.
        const FLOAT_ORDER = 1 << 1;
        /// The order of parallel iterations matters in some other way.
        const ORDER = 1 << 2;
    }
}

/// Something that is seen from outside: printing, a call to a declared function, an unknown op.
#[derive(Clone, Debug)]
pub struct Event {
    /// The op.
    pub op: Op,
    /// The op's name, or `@name` for a call.
    pub name: Arc<str>,
    /// A hash of the op's attributes that depends on their structure alone, not on the module.
    pub attributes: u64,
    /// The operands, a memref as the [`Array`] of its contents, and every NaN made the same one.
    /// They are the op's last operands: the callee of an indirect call is left out.
    pub operands: SmallVec<[Datum; 2]>,
}

/// How a cell is touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    /// It is read.
    Read,
    /// It is written.
    Write,
    /// It is read and written in one indivisible step.
    Atomic,
}

/// One iteration of a counted loop, or of one dimension of a parallel loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Iteration {
    /// The loop.
    pub op: Op,
    /// Differs each time that a loop is entered.
    pub entry: u64,
    /// The induction variable, sign-extended.
    pub induction: i64,
}

/// One access to one cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// The op that made it.
    pub op: Op,
    /// The buffer.
    pub buffer: Buffer,
    /// The cell of the buffer.
    pub cell: usize,
    /// How it was touched.
    pub kind: AccessKind,
    /// The counted loops in progress, outermost first, those of callers included.
    pub iterations: SmallVec<[Iteration; 3]>,
}

/// A buffer that the program allocated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allocation {
    /// The op that allocated it.
    pub op: Op,
    /// What it held when it was freed, or when the run returned.
    pub contents: Array,
}

/// Everything that one run did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// The results, with every NaN made the same one, or why there are none.
    pub outcome: Result<Vec<Datum>, Stop>,
    /// The buffers at the end: the arguments', the globals' and the returned ones among them.
    pub memory: Memory,
    /// The globals that the run used. [`Interpreter::global`](super::Interpreter::global) finds any.
    pub globals: Vec<(Op, View)>,
    /// The events, in order.
    pub events: Vec<Event>,
    /// About how many ops ran. They are counted for each call, loop iteration and block of a
    /// control-flow graph, and both arms of a structured branch count.
    pub steps: u64,
    /// About how many elements the ops on vectors, tensors and whole buffers handled, in steps.
    pub element_steps: u64,
    /// False if rounding was [watched](super::Options::watch_rounding), and every float was exact.
    pub may_have_rounded: bool,
    /// Empty unless another valid execution may end differently.
    pub looseness: Looseness,
    /// The blocks that ran, each once, [if asked for](super::Options::record_blocks).
    pub blocks: Vec<Block>,
    /// The accesses to memory, other than by events, [if asked for](super::Options::record_accesses).
    pub accesses: Vec<Access>,
    /// The program's own buffers, in the order of their allocation,
    /// [if asked for](super::Options::observe_allocations).
    pub allocations: Vec<Allocation>,
}
