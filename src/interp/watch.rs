//! Watching accesses: races between parallel iterations, and the trace of accesses.
//!
//! A clock ticks at the start of each iteration. An earlier access is concurrent with the present
//! one if it was made in an earlier iteration of a parallel loop that is still running. For each
//! cell and kind of access one time is enough: while the old one is concurrent with the present, it
//! is concurrent with all that the present one will be.

use rustc_hash::FxHashMap;

use super::{Access, AccessKind, Buffer, Fault, Iteration, Looseness, Options};
use crate::ir::Op;

/// How many cells share an entry of the table.
const PAGE: usize = 8;

struct Loop {
    /// Its `entry` is the time at which the loop began.
    iteration: Iteration,
    /// When the present iteration began.
    since: u64,
    is_parallel: bool,
}

/// When a cell was touched; 0 is never.
#[derive(Clone, Copy, Default)]
struct Times {
    /// By [`AccessKind`].
    last: [u64; 3],
    /// Which function the atomic access applied.
    atomic_class: u64,
}

#[derive(Default)]
pub(super) struct Watch {
    options: Options,
    clock: u64,
    loops: Vec<Loop>,
    parallel_depth: usize,
    /// In pages, because neighbours are touched together.
    cells: FxHashMap<(Buffer, usize), [Times; PAGE]>,
    /// When an element of a tensor that iterations share was written, by the tensor's register.
    elements: FxHashMap<(usize, usize), u64>,
    pub(super) accesses: Vec<Access>,
}

impl Watch {
    pub(super) fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    #[inline]
    pub(super) fn is_in_parallel(&self) -> bool {
        self.parallel_depth > 0
    }

    #[inline(always)]
    pub(super) fn is_active(&self) -> bool {
        self.is_in_parallel() || self.options.record_accesses
    }

    /// About how much memory the watch takes.
    pub(super) fn bytes(&self) -> usize {
        let recorded = self.accesses.len() * (size_of::<Access>() + size_of_val(&*self.loops));
        recorded + (self.cells.len() * PAGE + self.elements.len()) * 2 * size_of::<Times>()
    }

    pub(super) fn enter(&mut self, op: Op, is_parallel: bool) {
        self.clock += 1;
        let is_parallel = is_parallel && self.options.detect_races;
        let iteration = Iteration { op, entry: self.clock, induction: 0 };
        self.loops.push(Loop { iteration, since: self.clock, is_parallel });
        self.parallel_depth += usize::from(is_parallel);
    }

    pub(super) fn iterate(&mut self, induction: i64) {
        self.clock += 1;
        if let Some(innermost) = self.loops.last_mut() {
            (innermost.since, innermost.iteration.induction) = (self.clock, induction);
        }
    }

    pub(super) fn leave(&mut self) {
        if self.loops.pop().is_some_and(|left| left.is_parallel) {
            self.parallel_depth -= 1;
            if !self.is_in_parallel() {
                (self.cells, self.elements) = Default::default();
            }
        }
    }

    /// Notes an access, and returns the times of the cell if races are being looked for.
    fn touch(
        &mut self,
        op: Op,
        buffer: Buffer,
        cell: usize,
        kind: AccessKind,
    ) -> Result<Option<(bool, &mut Times)>, Fault> {
        if self.options.record_accesses {
            let iterations = self.loops.iter().map(|it| it.iteration).collect();
            self.accesses.push(Access { op, buffer, cell, kind, iterations });
        }
        if !self.is_in_parallel() {
            return Ok(None);
        }
        let times = &mut self.cells.entry((buffer, cell / PAGE)).or_default()[cell % PAGE];
        let concurrent = times.last.map(|time| is_concurrent(&self.loops, time));
        let conflicts = |other: usize| other != kind as usize || kind == AccessKind::Write;
        if (0..3).any(|other| concurrent[other] && conflicts(other)) {
            return Err(Fault::undefined(format!(
                "two parallel iterations race on cell {cell} of a buffer"
            )));
        }
        let is_shared = concurrent[kind as usize];
        if !is_shared {
            times.last[kind as usize] = self.clock;
        }
        Ok(Some((is_shared, times)))
    }

    pub(super) fn access(
        &mut self,
        op: Op,
        buffer: Buffer,
        cell: usize,
        kind: AccessKind,
    ) -> Result<(), Fault> {
        self.touch(op, buffer, cell, kind).map(|_| ())
    }

    /// Notes an atomic access, and returns how loose it makes the run.
    pub(super) fn atomic(
        &mut self,
        op: Op,
        (buffer, cell): (Buffer, usize),
        class: u64,
        among_equals: Looseness,
    ) -> Result<Looseness, Fault> {
        Ok(match self.touch(op, buffer, cell, AccessKind::Atomic)? {
            Some((true, times)) if times.atomic_class == class => among_equals,
            Some((true, _)) => Looseness::ORDER,
            Some((false, times)) => {
                let is_first = times.atomic_class == 0 || times.atomic_class == class;
                // Once two functions have been applied, no later access commutes with both.
                times.atomic_class = if is_first { class } else { u64::MAX };
                Looseness::empty()
            }
            None => Looseness::empty(),
        })
    }

    /// Notes a write to an element of a shared tensor, and returns whether another iteration made one.
    pub(super) fn overlaps(&mut self, register: usize, element: usize) -> bool {
        self.is_in_parallel()
            && self.elements.insert((register, element), self.clock).is_some_and(|time| {
                // The tensor belongs to the innermost parallel op, whose dimensions are all its loops.
                let op = self.loops.last().map(|innermost| innermost.iteration.op);
                let own =
                    self.loops.iter().rev().take_while(|it| Some(it.iteration.op) == op).count();
                is_concurrent(&self.loops[self.loops.len() - own..], time)
            })
    }
}

fn is_concurrent(loops: &[Loop], time: u64) -> bool {
    let began_before = loops.partition_point(|it| it.iteration.entry <= time);
    loops[..began_before].last().is_some_and(|it| it.is_parallel && time < it.since)
}
