//! What went wrong, and how to tell whether it has been seen before.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use crate::dialect::func::FuncOp;
use crate::dialect::scf::ForOp;
use crate::generate::scramble;
use crate::interp::ScalarKind;
use crate::ir::{Module, Traits};
use crate::reduce::run_main;

const HIDDEN: &str = "compiled code may happen to give the expected values all the same";

/// The ways in which a transformation can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The output computes something else.
    Different,
    /// The output has undefined behaviour, and the input has none.
    Undefined,
    /// The output does not verify, or a tool reports an error in a valid input.
    Invalid,
    /// The transformation panics, is killed by a signal, or fails without a diagnostic.
    Crash,
    /// The transformation does not end, or prints without end.
    Hang,
}

impl Kind {
    /// Whether the transformation gives a valid program all the same.
    pub(super) fn has_output(self) -> bool {
        matches!(self, Self::Different | Self::Undefined)
    }
}

impl Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Different => "different",
            Self::Undefined => "undefined",
            Self::Invalid => "invalid",
            Self::Crash => "crash",
            Self::Hang => "hang",
        })
    }
}

/// What stays the same while a failing program is reduced.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Symptom {
    pub(super) kind: Kind,
    pub(super) detail: String,
    /// Whether it takes a call of another function than `@main()`.
    pub(super) needs_call: bool,
}

/// One failure, without its program.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub(super) symptom: Symptom,
    pub(super) message: String,
    /// What the output's `@main` returns, if that is known.
    pub(super) actual: Option<String>,
    /// Whether compiled code is likely to show the failure too.
    pub(super) is_visible: bool,
}

impl Fault {
    /// A fault that `message` tells from others, whatever numbers and types it names.
    pub(super) fn new(kind: Kind, message: impl Into<String>) -> Self {
        let message = message.into();
        let symptom = Symptom { kind, detail: generalize(&message), needs_call: false };
        Self { symptom, message, actual: None, is_visible: true }
    }

    /// Whether this is the failure `original`, and shows at least as well.
    pub(super) fn repeats(&self, original: &Self) -> bool {
        self.symptom == original.symptom && (self.is_visible || !original.is_visible)
    }
}

/// `message` without its numbers and quoted types.
pub(super) fn generalize(message: &str) -> String {
    let is_type = |(at, part): &(usize, &str)| at % 2 == 1 && !part.contains('.');
    let text: String =
        message.split('\'').enumerate().filter(|part| !is_type(part)).map(|part| part.1).collect();
    let words = text.split(|character: char| !character.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty()).map(|word| match word {
        _ if word.starts_with(|first: char| first.is_ascii_digit()) => "n",
        _ => word.trim_end_matches(|last: char| last.is_ascii_digit()),
    });
    words.collect::<Vec<_>>().join(" ")
}

/// What `@main()` returns, if it does, with parallel iterations run one after another.
pub(super) fn returned(module: &Module) -> Option<String> {
    let results = run_main(module, 1_000_000, false)?.outcome.ok()?;
    let types = FuncOp::named(module, "main")?.return_types(module);
    let shown = results
        .iter()
        .zip(types)
        .map(|(result, &ty)| result.display(ScalarKind::of(module, ty)).to_string());
    Some(shown.collect::<Vec<_>>().join(", "))
}

/// What a program is made of. A wrong result says nothing of its cause, so such findings are told
/// apart by this; the others have no ingredients.
pub(super) fn ingredients(kind: Kind, program: &Module) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for op in program.ops().filter(|_| kind == Kind::Different) {
        let name = op.name(program);
        // These carry a wrong value to the results, and come in too many spellings.
        let is_plumbing =
            ["func.", "builtin.", "arith.add", "arith.ext", "memref.g", "memref.alloc"]
                .iter()
                .any(|prefix| name.starts_with(prefix));
        if !is_plumbing && !op.has_traits(program, Traits::CONSTANT_LIKE) {
            names.insert(name.into());
        }
        if let Some(op) = op.downcast::<ForOp>(program) {
            names.extend(op.is_unsigned(program).then(|| "unsigned".into()));
            names.extend(
                op.ancestors(program)
                    .skip(1)
                    .find(|outer| outer.is::<ForOp>(program))
                    .map(|_| "nest".into()),
            );
        }
    }
    names
}

/// A program on which a transformation fails. It displays as a file that MLIR's tools read: the
/// program below a header of comments.
#[derive(Clone)]
#[non_exhaustive]
pub struct Finding {
    /// How the transformation fails.
    pub kind: Kind,
    /// The details, such as the first value that differs.
    pub message: String,
    /// The reduced program.
    pub program: Module,
    /// The seed of the program that it was reduced from, in a campaign.
    pub seed: Option<u64>,
    /// The command that fails on it. A caller may fill this in for the header.
    pub command: Option<String>,
    /// What `@main()` returns, unless the failure is in a call of another function.
    pub expected: Option<String>,
    /// What `@main()` returns after the transformation, if it does.
    pub actual: Option<String>,
    /// Whether compiled code is likely to show the failure too. Undefined behaviour need not trap.
    pub is_visible: bool,
    pub(super) symptom: Symptom,
}

impl Finding {
    pub(super) fn new(program: Module, seed: u64, fault: Fault) -> Self {
        let Fault { symptom, message, actual, is_visible } = fault;
        let expected = returned(&program).filter(|_| !symptom.needs_call);
        let (kind, seed) = (symptom.kind, Some(seed));
        Self { kind, message, program, seed, command: None, expected, actual, is_visible, symptom }
    }

    /// A name such as `crash-1f0c92ab`, which is the same on every machine for findings of one
    /// command that look alike.
    pub fn name(&self) -> String {
        let ingredients = ingredients(self.kind, &self.program);
        let parts = self.command.iter().chain([&self.symptom.detail]).chain(&ingredients);
        let bytes = parts.flat_map(|part| part.bytes()).chain([self.symptom.needs_call.into()]);
        let hash = bytes.fold(0, |hash, byte| scramble(hash, byte.into()));
        format!("{}-{:08x}", self.kind, hash >> 32)
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = [
            (&*self.kind.to_string(), Some(&self.message)),
            ("command", self.command.as_ref()),
            ("seed", self.seed.map(|seed| seed.to_string()).as_ref()),
            ("expected", self.expected.as_ref()),
            ("actual", self.actual.as_ref()),
            ("note", (!self.is_visible).then(|| HIDDEN.to_owned()).as_ref()),
        ]
        .map(|(name, text)| text.map(|text| format!("{name}: {text}")));
        for line in fields.iter().flatten().flat_map(|field| field.split_terminator(['\n', '\r'])) {
            writeln!(f, "// {line}")?;
        }
        self.program.fmt(f)
    }
}

/// As `Display`, so that `unwrap` shows the program.
impl fmt::Debug for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Finding {}
