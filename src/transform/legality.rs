//! Whether the trips of a loop may run in another order, and what that takes of its reductions.

use std::fmt;

use super::Declined;
use crate::analysis::{
    self, Cause, Dependence, DependenceKind, Distances, Footprints, Reduction, ReductionKind,
    TooComplex,
};
use crate::arith::{self, FastMathFlags, OverflowFlags};
use crate::ir::{DYNAMIC, Location, Module, Op, Value};
use crate::rewrite::{Builder, EditError, Rewriter};
use crate::scf::ForOp;

/// Who answers for the dependences, in a transformation that reorders trips.
///
/// It also remembers what called functions touch, so use one for many loops of a module.
#[derive(Debug)]
pub struct Legality {
    pub(super) is_vouched: bool,
    pub(super) footprints: Footprints,
    /// The dependences of one op, for a caller who takes every edit back.
    pub(crate) known: Option<(Op, Result<Vec<Dependence>, TooComplex>)>,
}

impl Legality {
    /// The transformation declines unless it proves that the new order keeps every dependence.
    pub fn proven() -> Self {
        Self { is_vouched: false, footprints: Footprints::new(), known: None }
    }

    /// The caller promises that the new order keeps every dependence through memory and output.
    /// Bounds and iter_args are still checked.
    pub fn vouched() -> Self {
        Self { is_vouched: true, ..Self::proven() }
    }

    /// The dependences of `root` that nobody has vouched for.
    pub(super) fn dependences(
        &mut self,
        module: &Module,
        root: impl Into<Op>,
    ) -> Result<Vec<Dependence>, Declined> {
        let root = root.into();
        match &self.known {
            _ if self.is_vouched => Ok(Vec::new()),
            Some((op, known)) if *op == root => Ok(known.clone()?),
            _ => Ok(analysis::dependences(module, root, &mut self.footprints)?),
        }
    }

    /// Declines unless `is_kept` holds for every dependence of `root`.
    pub(super) fn require(
        &mut self,
        module: &Module,
        root: ForOp,
        is_kept: impl Fn(&Dependence) -> bool,
    ) -> Result<(), Declined> {
        refuse(module, self.dependences(module, root)?.iter().find(|of| !is_kept(of)))
    }

    /// Declines unless `is_kept` holds for every dependence from one loop to its later sibling.
    pub(super) fn require_between(
        &mut self,
        module: &Module,
        [first, second]: [Op; 2],
        is_kept: impl Fn(&Dependence) -> bool,
    ) -> Result<(), Declined> {
        if self.is_vouched {
            return Ok(());
        }
        let all = analysis::dependences_between(module, first, second, &mut self.footprints)?;
        refuse(module, all.iter().find(|of| !is_kept(of)))
    }
}

/// Declines if there is a `broken` dependence.
pub(super) fn refuse(module: &Module, broken: Option<&Dependence>) -> Result<(), Declined> {
    broken.map_or(Ok(()), |of| Err(Declined::Dependence(Conflict::new(module, of).into())))
}

/// Two accesses that must stay in order, in words that outlive their ops.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// The location of the earlier access.
    pub source: Location,
    /// The location of the later access.
    pub sink: Location,
    /// Which of them write.
    pub kind: DependenceKind,
    /// Why they may meet.
    pub cause: Cause,
    /// How many trips later the second comes, in each loop.
    pub distances: Distances,
    names: [String; 2],
}

impl Conflict {
    /// Describes `dependence` by the last of its sources and the first of its sinks, or, within
    /// one trip, by the first source and the last sink.
    pub fn new(module: &Module, dependence: &Dependence) -> Self {
        let Dependence { sources, sinks, kind, cause, distances, .. } = dependence.clone();
        let ops = match dependence.carrier() {
            Some(_) => [sources[sources.len() - 1], sinks[0]],
            None => [sources[0], sinks[sinks.len() - 1]],
        };
        let names = ops.map(|op| match op.location(module).file_range(module) {
            Some(at) => format!("'{}' at {}:{}", op.name(module), at.start_line, at.start_column),
            None => format!("'{}'", op.name(module)),
        });
        let [source, sink] = ops.map(|op| op.location(module));
        Self { source, sink, kind, cause, distances, names }
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [source, sink] = &self.names;
        match (self.cause, self.kind) {
            (Cause::Trap, _) => write!(f, "{sink} must follow {source}"),
            (Cause::Output, _) => write!(f, "the output of {sink} follows that of {source}"),
            (_, DependenceKind::Flow) => write!(f, "{sink} may read what {source} wrote"),
            (_, DependenceKind::Anti) => write!(f, "{sink} may overwrite what {source} read"),
            (_, DependenceKind::Output) => write!(f, "{sink} may overwrite what {source} wrote"),
        }?;
        let distances: Vec<String> = self.distances.iter().map(ToString::to_string).collect();
        write!(f, ", at distance ({})", distances.join(", "))?;
        f.write_str(match self.cause {
            Cause::Aliasing => ", as their memrefs may alias",
            Cause::UnknownEffects => ", as one of them has unknown effects",
            Cause::Trap => ", as one may end the program before the other traps",
            _ => "",
        })
    }
}

/// The reduction that the iter_arg at `index` must carry for the trips of `op` to be reordered.
pub(super) fn reduction(module: &Module, op: ForOp, index: usize) -> Result<Reduction, Declined> {
    analysis::reduction(module, op, index).map_err(|reason| Declined::Carried { index, reason })
}

/// [`reduction`] for every iter_arg.
pub(super) fn reductions(module: &Module, op: ForOp) -> Result<Vec<Reduction>, Declined> {
    (0..op.inits(module).len()).map(|index| reduction(module, op, index)).collect()
}

/// Drops the promises not to overflow, which other partial results may break.
pub(super) fn loosen<'r>(
    rewriter: &mut Rewriter<'_>,
    reductions: impl IntoIterator<Item = &'r Reduction>,
) -> Result<(), EditError> {
    for &op in reductions.into_iter().flat_map(|reduction| &reduction.combiners) {
        if !arith::overflow_flags(rewriter, op).is_empty() {
            arith::set_overflow_flags(rewriter, op, OverflowFlags::empty())?;
        }
    }
    Ok(())
}

/// A value that may be combined any number of times with a reduction that `member` is a part of.
pub(super) fn neutral(
    b: &mut Builder<'_>,
    kind: ReductionKind,
    member: Value,
) -> Result<Value, Declined> {
    let ty = member.ty(b);
    let is_static = ty.shape(b).map_or(!ty.is_tensor(b), |shape| !shape.contains(&DYNAMIC));
    let element = ty.element_or_self(b);
    let has_constants = is_static
        && match element.float_kind(b) {
            Some(kind) => matches!(kind.name(), "f16" | "bf16" | "f32" | "f64"),
            None => element.int_or_index_width(b).is_some_and(|width| (1..=64).contains(&width)),
        };
    Ok(match kind {
        ReductionKind::AddI | ReductionKind::XorI if has_constants => arith::constant_int(b, ty, 0),
        ReductionKind::MulI if has_constants => arith::constant_int(b, ty, 1),
        ReductionKind::AddF if has_constants => arith::constant_float(b, ty, -0.0),
        ReductionKind::MulF if has_constants => arith::constant_float(b, ty, 1.0),
        ReductionKind::AddI
        | ReductionKind::XorI
        | ReductionKind::MulI
        | ReductionKind::AddF
        | ReductionKind::MulF => return Err(Declined::NoNeutralValue),
        _ => member,
    })
}

/// Combines two partial results.
pub(super) fn combine(b: &mut Builder<'_>, kind: ReductionKind, parts: [Value; 2]) -> Value {
    let ty = parts[0].ty(b);
    let op = b.op(kind.op_name()).operands(&parts).results(&[ty]).build();
    if kind.rounds() {
        arith::set_fastmath_flags(b, op, FastMathFlags::REASSOC).expect("the op was just built");
    }
    op.result(b, 0)
}
