//! On which trips two references touch one element.
//!
//! Equal subscripts give equations, and each variable brings what is known of it: its loop's
//! bounds and step, say.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::reference::{Place, Reference};
use super::{Cause, Distance, Distances, TooComplex};
use crate::analysis::affine::{Form, Forms, INDEX};
use crate::analysis::alias::Origin;
use crate::analysis::linear::{Extremes, Linear, System, Variable};
use crate::analysis::scope::{Level, VOLATILE};
use crate::ir::{Module, Value};

/// The most systems that are solved for one question.
const MAX_SYSTEMS: usize = 4096;
const MODULUS: i128 = 1 << 64;

/// Which trips are compared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Trips {
    /// The induction variables of the loops that are on the same trip.
    pub(super) shared: SmallVec<[Value; 4]>,
    /// For each further loop, the source's and the sink's induction variable.
    pub(super) loops: SmallVec<[[Value; 2]; 4]>,
    /// Whether the sink is on a later trip of the first of those.
    pub(super) is_carried: bool,
}

pub(super) struct Solver<'m> {
    module: &'m Module,
    pub(super) forms: Forms<'m>,
    /// The accesses of a stencil or an unrolled loop pose the same few systems many times.
    solved: FxHashMap<(Trips, Vec<Linear>), Option<Distances>>,
}

impl<'m> Solver<'m> {
    pub(super) fn new(module: &'m Module) -> Self {
        Self { module, forms: Forms::new(module), solved: FxHashMap::default() }
    }

    /// The distance in each of the further loops at which the places may meet, and why they may.
    pub(super) fn meet(
        &mut self,
        pair: [&Reference; 2],
        trips: Trips,
    ) -> Result<Option<(Cause, Distances)>, TooComplex> {
        let [source, sink] = pair.map(|of| &of.place);
        let varies = |value| self.forms.scope.level(self.module, value) > trips.shared.len();
        let origins = [source.memory.origin, sink.memory.origin];
        if let [Origin::Allocation(buffer), Origin::Allocation(_)] = origins
            && trips.is_carried
            && varies(buffer)
        {
            return Ok(None);
        }
        let is_one_array = source.array == sink.array
            && source.array.is_some_and(|array| self.forms.is_one_array(array, trips.shared.len()));
        let cause = match origins {
            _ if origins.contains(&Origin::Survival) => Cause::Trap,
            _ if origins.contains(&Origin::Everything) => Cause::UnknownEffects,
            [Origin::Outside, _] => Cause::Output,
            [a, b] if a != b => Cause::Aliasing,
            _ => Cause::SameMemory,
        };
        let rank = if is_one_array { source.subscripts.len() } else { 0 };
        let mut equations = Vec::new();
        for dim in 0..rank {
            match self.row_and_column(pair, dim, trips.shared.len()) {
                Some(both) => equations.extend(both),
                None => equations.extend(self.equation([source, sink], dim, trips.shared.len())),
            }
        }
        if equations.iter().any(|equation| equation.as_constant().is_some_and(|gap| gap != 0)) {
            return Ok(None);
        }
        let key = (trips, equations);
        if !self.solved.contains_key(&key) {
            if self.solved.len() == MAX_SYSTEMS {
                return Err(TooComplex::Accesses);
            }
            let distances = self.solve(&key.0, key.1.clone());
            self.solved.insert(key.clone(), distances);
        }
        Ok(self.solved[&key].clone().map(|distances| (cause, distances)))
    }

    fn difference(&self, [source, sink]: [&Linear; 2], shared: Level) -> Option<Linear> {
        self.forms.seen_by(1, sink, shared).plus(&self.forms.seen_by(0, source, shared), -1)
    }

    /// What is zero where the subscripts of `dim` are equal, if they have rows of one length.
    fn row_and_column(
        &self,
        pair: [&Reference; 2],
        dim: usize,
        shared: Level,
    ) -> Option<[Linear; 2]> {
        let [source, sink] = pair.map(|of| of.flattened.get(dim)?.as_ref());
        let (source, sink) = source.zip(sink).filter(|(a, b)| a.length == b.length)?;
        let rows = self.difference([&source.row, &sink.row], shared)?;
        Some([rows, self.difference([&source.column, &sink.column], shared)?])
    }

    /// What is zero where the two subscripts of `dim` are equal.
    ///
    /// The forms are then congruent. Unless one of three arguments shows them to be equal, they
    /// may differ by any multiple of the modulus.
    fn equation(&self, places: [&Place; 2], dim: usize, shared: Level) -> Option<Linear> {
        let [source, sink] = places.map(|place| place.subscripts.get(dim)?.as_ref());
        let (source, sink) = (source?, sink?);
        let difference = self.difference([&source.linear, &sink.linear], shared)?;
        let is_within = |linear: &Linear, limit: i128| {
            let range = self.forms.range(linear, |variable| variable / 2);
            range.is_some_and(|range| -limit < range.min && range.max < limit)
        };
        // A subscript in bounds is not negative, and one number in this range is congruent to it.
        let is_exact = |form: &Form| INDEX.min() <= form.min && form.max < MODULUS;
        // A subscript that is in bounds on every trip and moves by small steps never wraps.
        let start_close = || {
            let [source, sink] = [source, sink].map(|form| self.forms.start(&form.linear));
            let gap = self.difference([&source?, &sink?], 0)?;
            Some(places.iter().all(|place| place.is_steady) && is_within(&gap, MODULUS / 2))
        };
        if is_exact(source) && is_exact(sink)
            || is_within(&difference, MODULUS)
            || start_close() == Some(true)
        {
            return Some(difference);
        }
        difference.plus(&Linear::variable(Variable::MAX - 1 - dim as Variable), MODULUS)
    }

    fn solve(&mut self, trips: &Trips, equations: Vec<Linear>) -> Option<Distances> {
        // A loop whose induction variable is not understood gets one of which nothing is known.
        let mut unknown = (0..).map(|at| Linear::variable(Variable::MAX / 2 + at));
        let mut travel = |&pair: &[Value; 2]| {
            let [source, sink] = pair.map(|variable| self.forms.counter(variable));
            let ((source, step), (sink, _)) = (source?, sink?);
            Some((self.difference([&source, &sink], trips.shared.len())?, step))
        };
        let (targets, steps): (Vec<_>, Vec<_>) = (trips.loops.iter())
            .filter_map(|pair| travel(pair).or_else(|| Some((unknown.next()?, None))))
            .unzip();
        let mut system = System { equations, inequalities: Vec::new() };
        if trips.is_carried {
            system.inequalities.push(targets[0].clone().offset(-1));
        }
        // That the loops around both make a trip says something of their bounds.
        let mut concerned = targets.clone();
        for &variable in &trips.shared {
            let counter = self.forms.counter(variable);
            concerned.extend(counter.map(|(linear, _)| self.forms.seen_by(0, &linear, VOLATILE)));
        }
        self.forms.add_facts(&mut system, &concerned, trips.shared.len());
        let extremes = system.extremes(targets)?;
        let mut distances: Distances = extremes.into_iter().zip(steps).map(in_steps).collect();
        if trips.is_carried {
            distances[0].min = distances[0].min.max(1);
        }
        Some(distances)
    }
}

/// A difference of induction variables as a number of steps, rounded away from zero.
fn in_steps(((min, max), step): (Extremes, Option<i128>)) -> Distance {
    // `far` is the end of the range of `i64` that the bound gives way to.
    let convert = |bound: Option<i128>, far: i64| match (bound, step) {
        (Some(bound), Some(step)) => {
            let steps = bound.signum() * ((bound.abs() + step - 1) / step);
            steps.clamp(i64::MIN.into(), i64::MAX.into()) as i64
        }
        (Some(bound), None) if bound.signum() != far.signum().into() => bound.signum() as i64,
        _ => far,
    };
    Distance { min: convert(min, i64::MIN), max: convert(max, i64::MAX) }
}
