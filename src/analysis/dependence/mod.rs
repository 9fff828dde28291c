//! Which accesses of a loop nest must stay in order.
//!
//! Accesses with the same buffer, subscripts and loops are tested as one, and only against those
//! whose memory may be the same. A dependence that some run has is never denied.

mod pairs;
mod reference;
mod solve;

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use self::pairs::conflicts;
use self::reference::Reference;
use self::solve::{Solver, Trips};
use super::alias::Footprints;
use super::scope::counters;
use crate::ir::{Module, Op};

/// The most loops inside each other that are analysed, in twice as many regions of any kind.
pub(super) const MAX_DEPTH: usize = 16;

/// A nest that is past a limit of the analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TooComplex {
    /// More than 16 loops, or 32 regions, lie inside each other.
    #[error("the nest is more than 16 loops or 32 regions deep")]
    Depth,
    /// More than 32,768 pairs of different accesses, or 4,096 different systems, need a test.
    #[error("the nest has too many different accesses to the same memory")]
    Accesses,
}

/// How far one loop's induction variable is ahead at the later access: the difference over the
/// step, rounded away from zero. `i64::MIN` and `i64::MAX` stand for no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Distance {
    /// The least distance.
    pub min: i64,
    /// The greatest distance.
    pub max: i64,
}

/// A distance for each loop, outermost first.
pub type Distances = SmallVec<[Distance; 4]>;

impl Distance {
    /// The same trip.
    pub const ZERO: Self = Self { min: 0, max: 0 };

    /// The distance, if there is only one.
    pub fn as_constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    /// Whether the distance may be `steps`.
    pub fn contains(self, steps: i64) -> bool {
        (self.min..=self.max).contains(&steps)
    }
}

/// A number, or a direction: `+`, `0+`, `-`, `0-`, or `*` for any.
impl fmt::Display for Distance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.min, self.max) {
            (min, max) if min == max => write!(f, "{min}"),
            (1.., _) => f.write_str("+"),
            (0, _) => f.write_str("0+"),
            (_, ..0) => f.write_str("-"),
            (_, 0) => f.write_str("0-"),
            _ => f.write_str("*"),
        }
    }
}

/// What the earlier and the later access do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DependenceKind {
    /// A write, then a read.
    Flow,
    /// A read, then a write.
    Anti,
    /// Two writes.
    Output,
}

/// Why two accesses may meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// They are in one buffer, and their subscripts may be equal.
    SameMemory,
    /// They are in different memrefs, which may alias.
    Aliasing,
    /// Both are seen from outside.
    Output,
    /// One may do anything.
    UnknownEffects,
    /// One may end the program, and the other may trap or run forever unless it does.
    Trap,
}

/// An order between accesses that a transformation must keep: each of the `sinks` may touch an
/// element after each of the `sources` did.
///
/// Where every distance is zero, that holds only for a sink that comes after the source in the
/// text, or shares an `scf.while` or another uncounted loop with it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependence {
    /// The earlier accesses, in the order of the text. All lie in the same loops.
    pub sources: Arc<[Op]>,
    /// The later accesses, likewise.
    pub sinks: Arc<[Op]>,
    /// Which of them write.
    pub kind: DependenceKind,
    /// Why they may meet.
    pub cause: Cause,
    /// The distance in each dimension of each `scf.for`, `scf.parallel` and `scf.forall` that holds
    /// both, up to the first uncounted loop.
    pub distances: Distances,
}

impl Dependence {
    /// The first loop whose distance is not zero.
    pub fn carrier(&self) -> Option<usize> {
        self.distances.iter().position(|&distance| distance != Distance::ZERO)
    }

    fn new([source, sink]: [&Reference; 2], (cause, distances): (Cause, Distances)) -> Self {
        let kind = match (source.place.is_write, sink.place.is_write) {
            (true, true) => DependenceKind::Output,
            (true, false) => DependenceKind::Flow,
            (false, _) => DependenceKind::Anti,
        };
        Self { sources: source.ops.clone(), sinks: sink.ops.clone(), kind, cause, distances }
    }
}

/// The dependences within one run of `root`, which is usually a loop and then comes first in every
/// list of distances.
///
/// Each is carried by one loop, whose distance is positive after distances of zero, or by none.
///
/// ```
/// use loopwright::analysis::{DependenceKind, Footprints, dependences};
/// use loopwright::scf::ForOp;
///
/// let module = loopwright::parse(
///     "func.func @shift(%a: memref<?xf32>, %n: index) {
///        %c2 = arith.constant 2 : index
///        %c6 = arith.constant 6 : index
///        scf.for %i = %c6 to %n step %c2 {
///          %back = arith.subi %i, %c6 : index
///          %x = memref.load %a[%back] : memref<?xf32>
///          memref.store %x, %a[%i] : memref<?xf32>
///        }
///        return
///      }",
/// )?;
/// let root = module.find::<ForOp>().next().unwrap();
/// let [flow] = &dependences(&module, root, &mut Footprints::new())?[..] else { panic!() };
/// assert_eq!((flow.kind, flow.distances[0].as_constant()), (DependenceKind::Flow, Some(3)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn dependences(
    module: &Module,
    root: impl Into<Op>,
    footprints: &mut Footprints,
) -> Result<Vec<Dependence>, TooComplex> {
    let mut solver = Solver::new(module);
    let references = reference::collect(module, root.into(), &mut solver.forms, footprints)?;
    let mut found = Vec::new();
    for pair in conflicts(&references, &references, &solver.forms)? {
        let [from, to] = pair.map(|of| &solver.forms.scope.surroundings[of.place.surroundings]);
        let both = from.loops.iter().zip(&to.loops).map(|(&from, &to)| [from, to]);
        let common: SmallVec<[_; 4]> = both.take_while(|[from, to]| from == to).collect();
        let may_follow = pair[0].extent.0 < pair[1].extent.1
            || from.repeater.is_some() && from.repeater == to.repeater;
        let from_loops = from.loops.clone();
        for shared in 0..common.len() + usize::from(may_follow) {
            let (loops, is_carried) = (common[shared..].into(), shared < common.len());
            let trips = Trips { shared: from_loops[..shared].into(), loops, is_carried };
            if let Some((cause, mut distances)) = solver.meet(pair, trips)? {
                distances.insert_many(0, std::iter::repeat_n(Distance::ZERO, shared));
                found.push(Dependence::new(pair, (cause, distances)));
            }
        }
    }
    Ok(found)
}

/// The dependences from the accesses of `first` to those of `second`, which runs after it.
///
/// Where both are loops over the same values, there is a distance for each dimension, as if they
/// were one loop. It may be negative.
pub fn dependences_between(
    module: &Module,
    first: impl Into<Op>,
    second: impl Into<Op>,
    footprints: &mut Footprints,
) -> Result<Vec<Dependence>, TooComplex> {
    let (roots, mut solver) = ([first.into(), second.into()], Solver::new(module));
    let [sources, sinks] =
        roots.map(|root| reference::collect(module, root, &mut solver.forms, footprints));
    let [from, to] = roots.map(|root| counters(module, root));
    let loops = from.iter().zip(&to).map(|(from, to)| [from.variable, to.variable]).collect();
    let trips = Trips { shared: SmallVec::new(), loops, is_carried: false };
    let (sources, sinks, mut found) = (sources?, sinks?, Vec::new());
    for pair in conflicts(&sources, &sinks, &solver.forms)? {
        let meeting = solver.meet(pair, trips.clone())?;
        found.extend(meeting.map(|meeting| Dependence::new(pair, meeting)));
    }
    Ok(found)
}
