//! The hook through which an op says what it does.

use super::{Fault, Results, Step, Translator};
use crate::ir::{Attribute, Module, Op, Type};

type Translate = dyn for<'m> Fn(&mut Translator<'m>, Op) -> Result<(), Fault> + Send + Sync;
type Evaluate = dyn Fn(&mut Step<'_>) -> Result<(), Fault> + Send + Sync;

/// What an op does when it runs. Attach it with [`OpDefinition::with`](crate::ir::OpDefinition::with).
///
/// An op without one is an [event](Self::event) if it has no regions and no successors, a
/// [definition](Self::definition) if it only defines a symbol, and otherwise unsupported.
///
/// ```
/// use loopwright::interp::Meaning;
/// use loopwright::ir::{OpDefinition, Traits};
///
/// let increment = OpDefinition::new("demo.increment")
///     .arity(1, 1)
///     .traits(Traits::PURE)
///     .with(Meaning::evaluate(|step| Ok(step.scalar(0).map(|bits| bits.wrapping_add(1)))));
/// ```
pub struct Meaning(pub(super) Form);

pub(super) enum Form {
    Translate(Box<Translate>),
    Evaluate(Box<Evaluate>),
    Definition,
    Global(fn(&Module, Op) -> Global),
}

/// A buffer that lives as long as a run.
#[derive(Clone, Copy, Debug)]
pub struct Global {
    /// Its memref type, which has a static shape.
    pub ty: Type,
    /// What it holds at first.
    pub initial: Initial,
    /// Whether writing it is undefined behaviour.
    pub is_constant: bool,
}

/// What a [`Global`] holds at first.
#[derive(Clone, Copy, Debug)]
pub enum Initial {
    /// Poison.
    Uninitialized,
    /// Made-up numbers that depend on its name: it is defined elsewhere.
    External,
    /// The elements of a dense attribute.
    Elements(Attribute),
}

impl Meaning {
    /// A function from the op's operands to its results, called each time that the op runs.
    pub fn evaluate<R: Results>(
        function: impl Fn(&mut Step<'_>) -> Result<R, Fault> + Send + Sync + 'static,
    ) -> Self {
        Self(Form::Evaluate(Box::new(move |step| function(step)?.define(step))))
    }

    /// A function that emits the op's code, called once. This is the way to read attributes only
    /// once, to use the fast instructions, and to run regions.
    ///
    /// A fault must be returned before anything is emitted. It is raised if a run reaches the op.
    pub fn translate(
        function: impl for<'m> Fn(&mut Translator<'m>, Op) -> Result<(), Fault> + Send + Sync + 'static,
    ) -> Self {
        Self(Form::Translate(Box::new(function)))
    }

    /// The op is recorded in the trace, and then overwrites the memref operands that its effects
    /// allow. What it returns and writes depends only on its name and its place in the trace.
    pub fn event() -> Self {
        Self::translate(|t, _| {
            t.event();
            Ok(())
        })
    }

    /// The op is no event: what it returns, and writes to the operands that its effects name,
    /// depends on its name, its attributes, its operands and the memory that its effects read.
    pub fn uninterpreted() -> Self {
        Self::translate(|t, _| {
            t.uninterpreted();
            Ok(())
        })
    }

    /// The op returns its operands from `first` on, one for each result.
    pub fn forward(first: usize) -> Self {
        Self::translate(move |t, op| {
            let module = t.module();
            let (results, operands) = (op.results(module), op.operands(module));
            let forwarded = operands.get(first..).and_then(|rest| rest.get(..results.len()));
            let forwarded =
                forwarded.ok_or_else(|| Fault::unsupported("it has too few operands"))?;
            t.check_assignable(results, forwarded)?;
            let sources = t.operands(op);
            t.assign(results, &sources[first..]);
            Ok(())
        })
    }

    /// The op runs its one region once. The region's arguments are the op's first operands, and the
    /// op returns the operands of the terminator that leaves the region.
    pub fn run_once() -> Self {
        Self::translate(|t, op| t.run_once(op))
    }

    /// The op defines something, such as a function, and does nothing when it is passed.
    pub fn definition() -> Self {
        Self(Form::Definition)
    }

    /// The op defines a global, which [`Step::global`] finds.
    pub fn global(describe: fn(&Module, Op) -> Global) -> Self {
        Self(Form::Global(describe))
    }

    /// The op cannot be run.
    pub fn unsupported() -> Self {
        Self::translate(|_, _| Err(Fault::unsupported("it cannot be run")))
    }

    /// Whether `op` only defines something, so that passing it does nothing.
    pub fn is_definition(module: &Module, op: Op) -> bool {
        match op.hook::<Self>(module) {
            Some(Self(form)) => matches!(form, Form::Definition | Form::Global(_)),
            None => {
                let is_bare = op.results(module).is_empty() && op.operands(module).is_empty();
                is_bare && op.symbol_name(module).is_some()
            }
        }
    }
}

impl Global {
    /// The global that `op` defines, if it defines one.
    pub fn of(module: &Module, op: Op) -> Option<Self> {
        match op.hook::<Meaning>(module)?.0 {
            Form::Global(describe) => Some(describe(module, op)),
            _ => None,
        }
    }
}

impl std::fmt::Debug for Meaning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Meaning").finish_non_exhaustive()
    }
}
