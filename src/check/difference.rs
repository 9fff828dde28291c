//! Whether one run refines another.

use std::collections::BTreeMap;

use super::pairing::{GlobalPair, Pair};
use crate::interp::{Array, Datum, Event, Memory, Run, Scalar, ScalarKind, Stop, View};
use crate::ir::{Module, Op, Shape};

/// The first thing in which the second run departs from the first.
pub(super) enum Difference {
    /// The second run did not return.
    Stopped(Stop),
    /// The events at this place in the trace are of different ops, or one trace has ended.
    Event(usize, Box<[Option<Event>; 2]>),
    Value(Place, Mismatch),
}

/// Something that a caller can see.
pub(super) enum Place {
    Result(usize),
    Argument(usize),
    Global(String),
    /// An operand of the event at this place in the trace.
    Operand {
        event: usize,
        ops: [Op; 2],
        operand: usize,
    },
    Allocation(Op),
}

pub(super) enum Mismatch {
    Element {
        indices: Shape,
        kind: ScalarKind,
        values: [Scalar; 2],
    },
    /// A cell of an argument's buffer that is no element of it.
    Outside {
        cell: usize,
    },
    Shape(Box<[Shape; 2]>),
    Type,
    Poison,
    Freed,
    Missing,
}

/// Compares two runs, part by part.
pub(super) struct Comparison<'a> {
    pub(super) modules: [&'a Module; 2],
    pub(super) tolerance: Option<f64>,
    /// Whether the two zeros are equal, as fast-math may have them.
    pub(super) ignores_zero_sign: bool,
    /// Whether anything other than poison has been compared.
    pub(super) has_observed: bool,
}

impl Comparison<'_> {
    fn refines(&self, kind: ScalarKind, before: Scalar, after: Scalar) -> bool {
        let (Some(before), Some(after)) = (before, after) else { return before.is_none() };
        if kind.canonical(before) == kind.canonical(after) {
            return true;
        }
        let tolerance = self.tolerance.or(self.ignores_zero_sign.then_some(0.0));
        tolerance.filter(|_| kind.is_float()).is_some_and(|tolerance| {
            let (before, after) = (kind.to_f64(before), kind.to_f64(after));
            let gap = (before - after).abs();
            gap.is_finite() && gap <= tolerance * before.abs().max(after.abs()).max(1.0)
        })
    }

    fn arrays(&mut self, kind: ScalarKind, before: &Array, after: &Array) -> Result<(), Mismatch> {
        if before.shape != after.shape {
            return Err(Mismatch::Shape([before.shape.clone(), after.shape.clone()].into()));
        }
        self.has_observed |= before.elements.iter().any(Option::is_some);
        let mut pairs = before.elements.iter().zip(&after.elements);
        pairs.position(|(&old, &new)| !self.refines(kind, old, new)).map_or(Ok(()), |place| {
            let values = [before.elements[place], after.elements[place]];
            Err(Mismatch::Element { indices: indices(place, &before.shape), kind, values })
        })
    }

    fn data(
        &mut self,
        kind: ScalarKind,
        data: [&Datum; 2],
        memories: [&Memory; 2],
    ) -> Result<(), Mismatch> {
        match data {
            [Datum::Poison, _] => Ok(()),
            [&Datum::Scalar(before), after] => {
                self.has_observed = true;
                let values = [Some(before), after.as_scalar().ok_or(Mismatch::Type)?];
                let mismatch = || Mismatch::Element { indices: Shape::new(), kind, values };
                self.refines(kind, values[0], values[1]).then_some(()).ok_or_else(mismatch)
            }
            [Datum::Array(before), Datum::Array(after)] => self.arrays(kind, before, after),
            [Datum::View(before), Datum::View(after)] => {
                self.views(kind, [before, after], memories)
            }
            [Datum::Array(before), Datum::Poison]
                if before.elements.iter().all(Option::is_none) =>
            {
                Ok(())
            }
            [Datum::View(before), Datum::Poison]
                if memories[0].storage(before.buffer).is_none() =>
            {
                Ok(())
            }
            [_, Datum::Poison] => Err(Mismatch::Poison),
            _ => Err(Mismatch::Type),
        }
    }

    fn views(
        &mut self,
        kind: ScalarKind,
        views: [&View; 2],
        memories: [&Memory; 2],
    ) -> Result<(), Mismatch> {
        // No caller may read a buffer that is gone.
        let Ok(before) = memories[0].contents(views[0]) else { return Ok(()) };
        self.arrays(kind, &before, &memories[1].contents(views[1]).map_err(|_| Mismatch::Freed)?)
    }

    /// Compares the events that both runs have. If the second run returned, it must have all.
    pub(super) fn events(&mut self, [before, after]: [&Run; 2]) -> Result<(), Difference> {
        self.has_observed |= !before.events.is_empty();
        let least = if after.outcome.is_ok() { before.events.len() } else { 0 };
        for place in 0..after.events.len().max(least) {
            let events = [before, after].map(|run| run.events.get(place));
            let (old, new) = match events {
                [Some(old), Some(new)]
                    if (&old.name, old.attributes) == (&new.name, new.attributes)
                        && old.operands.len() == new.operands.len() =>
                {
                    (old, new)
                }
                _ => return Err(Difference::Event(place, events.map(Option::<&_>::cloned).into())),
            };
            for (operand, (first, second)) in old.operands.iter().zip(&new.operands).enumerate() {
                let [kind, new_kind] = [(0, old), (1, new)].map(|(side, event)| {
                    let module = self.modules[side];
                    let values = event.op.operands(module);
                    let value = values[values.len() - event.operands.len() + operand];
                    ScalarKind::of(module, value.ty(module))
                });
                let compared = match kind == new_kind {
                    true => self.data(kind, [first, second], [&before.memory, &after.memory]),
                    false => Err(Mismatch::Type),
                };
                let place = Place::Operand { event: place, ops: [old.op, new.op], operand };
                compared.map_err(|mismatch| Difference::Value(place, mismatch))?;
            }
        }
        Ok(())
    }

    /// Compares the results, and the buffers of the first function's `arguments`.
    pub(super) fn results_and_arguments(
        &mut self,
        pair: &Pair,
        arguments: &[Datum],
        runs: [&Run; 2],
    ) -> Result<(), Difference> {
        let memories = runs.map(|run| &run.memory);
        let [before, after] = runs.map(|run| run.outcome.as_deref());
        let after = after.map_err(|stop| Difference::Stopped(stop.clone()))?;
        let results = before.unwrap_or_default().iter().zip(after).zip(&pair.results);
        for (position, ((before, after), &ty)) in results.enumerate() {
            self.data(ScalarKind::of(self.modules[0], ty), [before, after], memories)
                .map_err(|mismatch| Difference::Value(Place::Result(position), mismatch))?;
        }
        let mut outside = None;
        for (parameter, argument) in pair.parameters.iter().zip(arguments) {
            let Some(view) = argument.as_view() else { continue };
            let differs =
                |mismatch| Difference::Value(Place::Argument(parameter.position), mismatch);
            let Some(count) = memories[0].cell_count(view.buffer) else { continue };
            memories[1].cell_count(view.buffer).ok_or_else(|| differs(Mismatch::Freed))?;
            let read = |side: usize, cell| memories[side].read(view.buffer, cell).ok().flatten();
            self.has_observed |= (0..count).any(|cell| read(0, cell).is_some());
            let refines =
                |&cell: &usize| self.refines(parameter.kind, read(0, cell), read(1, cell));
            if !memories[0].is_same_in(memories[1], view.buffer)
                && let Some(cell) = (0..count).find(|cell| !refines(cell))
            {
                self.views(parameter.kind, [view, view], memories).map_err(differs)?;
                // Another argument may hold the cell, and then says more.
                outside = outside.or(Some(differs(Mismatch::Outside { cell })));
            }
        }
        outside.map_or(Ok(()), Err)
    }

    /// Compares a global, which the second module may lack.
    pub(super) fn global(
        &mut self,
        global: &GlobalPair,
        kinds: [ScalarKind; 2],
        views: [&View; 2],
        memories: [&Memory; 2],
    ) -> Result<(), Difference> {
        let compared = match kinds[0] == kinds[1] {
            true => self.views(kinds[0], views, memories),
            false => Err(Mismatch::Type),
        };
        compared.map_err(|mismatch| Difference::Value(Place::Global(global.name.clone()), mismatch))
    }

    pub(super) fn allocations(
        &mut self,
        pairs: &[[usize; 2]],
        runs: [&Run; 2],
    ) -> Result<(), Difference> {
        for &[old, new] in pairs {
            let (old, new) = (&runs[0].allocations[old], &runs[1].allocations[new]);
            let kind = allocated_kind(self.modules[0], old.op);
            let mut after = std::borrow::Cow::Borrowed(&new.contents);
            if after.shape != old.contents.shape {
                after.to_mut().shape = old.contents.shape.clone();
            }
            self.arrays(kind, &old.contents, &after)
                .map_err(|mismatch| Difference::Value(Place::Allocation(old.op), mismatch))?;
        }
        Ok(())
    }
}

fn allocated_kind(module: &Module, op: Op) -> ScalarKind {
    op.result_types(module).next().map_or(ScalarKind::Token, |ty| ScalarKind::of(module, ty))
}

/// The places of the allocations that belong together: those of one kind and size, in order, which
/// is also how they were filled. `None` if one of the first run has no sure partner.
pub(super) fn pair_allocations(modules: [&Module; 2], runs: [&Run; 2]) -> Option<Vec<[usize; 2]>> {
    let mut sorts = BTreeMap::<u64, [Vec<usize>; 2]>::new();
    for (side, run) in runs.iter().enumerate() {
        for (place, allocation) in run.allocations.iter().enumerate() {
            let sort =
                (allocated_kind(modules[side], allocation.op), allocation.contents.elements.len());
            sorts.entry(crate::interp::hash(sort)).or_default()[side].push(place);
        }
    }
    let mut pairs = Vec::new();
    for [old, new] in sorts.values().filter(|[old, _]| !old.is_empty()) {
        if old.len() != new.len() {
            return None;
        }
        pairs.extend(old.iter().zip(new).map(|(&old, &new)| [old, new]));
    }
    pairs.sort_unstable();
    Some(pairs)
}

/// The indices of the element at `place` in row-major order.
fn indices(mut place: usize, shape: &[i64]) -> Shape {
    let mut indices = Shape::from(shape);
    for index in indices.iter_mut().rev() {
        let size = *index as usize;
        (*index, place) = ((place % size) as i64, place / size);
    }
    indices
}
