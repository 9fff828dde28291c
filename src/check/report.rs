//! What a check found.

use std::fmt::{self, Display};

use super::{Argument, CommandError};
use crate::interp::Stop;
use crate::text::Diagnostic;

/// How many unreached places the text of a report names for one function.
const NAMED_PLACES: usize = 5;

/// What [`compare`](super::compare) found. It displays as one line a function, with details below.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// In the order of the first module.
    pub functions: Vec<FunctionReport>,
}

/// What was found of one function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FunctionReport {
    /// Its name in the first module: `@f`, `@outer::@f`, or `<top level>`.
    pub name: String,
    /// The answer.
    pub verdict: Verdict,
    /// If it is unchecked, what may get it checked.
    pub remedy: Option<Remedy>,
    /// How many inputs were tried.
    pub inputs: usize,
    /// On how many of them both programs were seen to agree.
    pub conclusive: usize,
    /// If it passed, the outermost loops and branches that none of those inputs reached.
    pub unreached: Vec<Unreached>,
    /// What else limits a pass.
    pub notes: Vec<String>,
}

/// The answer for one function.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// Some inputs were conclusive, and none showed a difference.
    Passed,
    /// An input showed a difference.
    Differs(Box<Counterexample>),
    /// Nothing was shown either way, for this reason.
    Unchecked(String),
}

/// What may get an unchecked function checked. It displays as the flags of `loopwright check`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// More [fuel](super::Options::fuel).
    Fuel,
    /// [Preconditions](super::Options::arguments) under which the first program is defined.
    Arguments,
    /// [Lowering](super::Options::lower) both modules.
    Lower,
    /// Lowering an op, or a [`Declaration`](super::Declaration) of it.
    LowerOrDeclare,
    /// A [tolerance](super::Options::float_tolerance) for floats.
    FloatTolerance,
    /// [Observing](super::Options::observe_allocations) local buffers.
    ObserveAllocations,
}

/// Why a function is unchecked.
#[derive(Clone)]
pub(super) struct Objection {
    pub(super) reason: String,
    pub(super) remedy: Option<Remedy>,
}

/// One of the two modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The first.
    Before,
    /// The second.
    After,
}

/// Code that never ran.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unreached {
    /// The module that it is in.
    pub side: Side,
    /// What and where it is, as in `the body of 'scf.for' at in.mlir:4:3`.
    pub place: String,
}

/// An input on which two functions differ.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Counterexample {
    /// The function's name in the first module.
    pub function: String,
    /// Its name in the second.
    pub function_after: String,
    /// The input. As [`Options::arguments`](super::Options::arguments), with `seed`, it replays this.
    pub arguments: Vec<Argument>,
    /// The seed of the random values, and of what unknown ops returned.
    pub seed: u64,
    /// Each argument for a person to read.
    pub shown_arguments: Vec<String>,
    /// The first value, cell or event that differs.
    pub difference: String,
    /// How the second run stopped, if that is the difference.
    pub stop: Option<Stop>,
    /// The undeclared ops on whose events the difference may turn.
    pub undeclared_ops: Vec<String>,
}

/// Why [`check`](super::check) does not pass.
#[derive(Clone, PartialEq, thiserror::Error)]
pub enum CheckError {
    /// The modules behave differently.
    #[error("{0}")]
    Differs(Box<Counterexample>),
    /// Some function could not be checked, for this reason, and none was seen to differ.
    #[error("inconclusive: {0}")]
    Inconclusive(String),
}

/// Why [`compare`](super::compare) cannot begin.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// An [`Entry`](super::Entry) names no function.
    #[error("the {} module has no function '{name}' with a body", side.ordinal())]
    NoSuchEntry {
        /// The module that lacks it.
        side: Side,
        /// The name.
        name: String,
    },
    /// An [`Argument`] fits none of the functions.
    #[error("{0}")]
    Argument(String),
    /// The command that lowers did not succeed.
    #[error("cannot lower {file}: `{command}` {error}")]
    Lowering {
        /// What it was given.
        file: String,
        /// The command line.
        command: String,
        /// What went wrong.
        error: CommandError,
    },
    /// What that command printed is no valid module.
    #[error(transparent)]
    Lowered(#[from] Diagnostic),
}

impl Side {
    pub(super) const BOTH: [Self; 2] = [Self::Before, Self::After];

    fn ordinal(self) -> &'static str {
        ["first", "second"][self as usize]
    }
}

impl Report {
    /// The first counterexample.
    pub fn counterexample(&self) -> Option<&Counterexample> {
        self.functions.iter().find_map(|function| match &function.verdict {
            Verdict::Differs(counterexample) => Some(&**counterexample),
            _ => None,
        })
    }

    /// Whether there are functions, and all passed.
    pub fn passed(&self) -> bool {
        !self.functions.is_empty() && self.functions.iter().all(|it| it.verdict == Verdict::Passed)
    }

    /// The answer of [`check`](super::check).
    pub fn into_result(self) -> Result<(), CheckError> {
        if self.passed() {
            return Ok(());
        }
        if let Some(counterexample) = self.counterexample() {
            return Err(CheckError::Differs(Box::new(counterexample.clone())));
        }
        let mut unchecked = self;
        unchecked.functions.retain(|function| function.verdict != Verdict::Passed);
        Err(CheckError::Inconclusive(unchecked.to_string().trim_end().into()))
    }
}

impl FunctionReport {
    pub(super) fn new(name: &str, verdict: Verdict) -> Self {
        let (unreached, notes) = Default::default();
        let name = name.into();
        Self { name, verdict, remedy: None, inputs: 0, conclusive: 0, unreached, notes }
    }

    pub(super) fn unchecked(name: &str, objection: impl Into<Objection>) -> Self {
        let Objection { reason, remedy } = objection.into();
        Self { remedy, ..Self::new(name, Verdict::Unchecked(reason)) }
    }
}

impl From<String> for Objection {
    fn from(reason: String) -> Self {
        Self { reason, remedy: None }
    }
}

impl Remedy {
    pub(super) fn of(self, reason: String) -> Objection {
        Objection { reason, remedy: Some(self) }
    }

    /// The flags of `loopwright check` that go with it.
    pub fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Fuel => &["--fuel"],
            Self::Arguments => &["--arg"],
            Self::Lower => &["--lower"],
            Self::LowerOrDeclare => &["--lower", "--ops"],
            Self::FloatTolerance => &["--float-tolerance"],
            Self::ObserveAllocations => &["--observe-allocs"],
        }
    }
}

impl Counterexample {
    /// For each of the [undeclared ops](Self::undeclared_ops), the line that declares it pure.
    pub fn suggested_declarations(&self) -> impl Iterator<Item = String> {
        self.undeclared_ops.iter().map(|name| format!("{name:?} = {{ pure = true }}"))
    }
}

impl Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["before", "after"][*self as usize])
    }
}

impl Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.flags().join("` and `"))
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.functions.is_empty() {
            return writeln!(f, "there is no function to check");
        }
        self.functions.iter().try_for_each(|function| writeln!(f, "{function}"))
    }
}

impl Display for FunctionReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, inputs, conclusive, .. } = self;
        match &self.verdict {
            Verdict::Differs(counterexample) => return counterexample.fmt(f),
            Verdict::Unchecked(reason) => {
                write!(f, "{name}: unchecked: {reason}")?;
                return self.remedy.iter().try_for_each(|remedy| write!(f, " (see {remedy})"));
            }
            Verdict::Passed if *inputs == 1 => write!(f, "{name}: passed on 1 input")?,
            Verdict::Passed if inputs == conclusive => {
                write!(f, "{name}: passed on {inputs} inputs")?
            }
            Verdict::Passed => write!(f, "{name}: passed on {conclusive} of {inputs} inputs")?,
        }
        for side in Side::BOTH {
            let mut places = self.unreached.iter().filter(|it| it.side == side);
            for unreached in places.by_ref().take(NAMED_PLACES) {
                write!(f, "\n  never ran, {side}: {}", unreached.place)?;
            }
            if let more @ 1.. = places.count() {
                write!(f, "\n  never ran, {side}: {more} more")?;
            }
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n  note: {note}"))
    }
}

impl Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: differs: {}", self.function, self.difference)?;
        for (position, shown) in self.shown_arguments.iter().enumerate() {
            write!(f, "\n  argument {position}: {shown}")?;
        }
        if !self.undeclared_ops.is_empty() {
            f.write_str("\n  an undeclared op counts as an event; if it is pure, add to `--ops`:")?;
        }
        self.suggested_declarations().try_for_each(|line| write!(f, "\n    {line}"))
    }
}

/// The same as `Display`, so that `unwrap` shows something that a person can read.
impl fmt::Debug for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// The same as `Display`, so that `unwrap` shows something that a person can read.
impl fmt::Debug for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
