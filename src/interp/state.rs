//! All that changes during a run, other than registers.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::fingerprint::hash;
use super::unknown::made_up;
use super::watch::Watch;
use super::{
    AccessKind, Allocation, Array, Buffer, Event, Fault, Global, Initial, Limit, Limits, Looseness,
    Memory, Options, Scalar, ScalarKind, Storage, View, element_count,
};
use crate::ir::{Block, Module, Op, Type};

/// Watching one access takes about as long as handling this many elements.
const WATCH_COST: usize = 12;

/// The steps between two questions whether to stop.
const RATION: u64 = 4096;

pub(super) type Interrupt = std::sync::Arc<dyn Fn() -> bool + Send + Sync>;

pub(super) struct State {
    pub(super) options: Options,
    pub(super) limits: Limits,
    pub(super) seed: u64,
    /// The fuel at hand. More is in `reserve` if the run can be interrupted.
    fuel: u64,
    reserve: u64,
    interrupt: Option<Interrupt>,
    /// How many more elements may be handled.
    elements: u64,
    /// Set for good once a register holds poison or accesses are watched. Until then the machine
    /// runs without looking for either.
    pub(super) is_careful: bool,
    pub(super) memory: Memory,
    /// At least the bytes in live vectors and tensors: it grows with each, and is counted anew when
    /// it seems too large.
    pub(super) array_bytes: usize,
    trace_bytes: usize,
    pub(super) call_depth: u32,
    /// The stack buffers, each after the depths of its frame and its scope.
    pub(super) stack: Vec<((u32, u32), Buffer)>,
    pub(super) globals: IndexMap<Op, View, FxBuildHasher>,
    /// The memrefs that unknown ops have returned.
    pub(super) made_up: FxHashMap<(u64, Type), View>,
    pub(super) watch: Watch,
    pub(super) looseness: Looseness,
    pub(super) may_have_rounded: bool,
    pub(super) events: Vec<Event>,
    pub(super) blocks: Vec<Block>,
    /// By the blocks' slots.
    pub(super) is_visited: Vec<bool>,
    pub(super) allocations: Vec<Allocation>,
    /// The live ones among `allocations`.
    observed: FxHashMap<Buffer, (usize, View)>,
    /// How many of `allocations` have each kind and size.
    namesakes: FxHashMap<(ScalarKind, usize), u64>,
}

impl State {
    pub(super) fn new(options: Options, limits: Limits, seed: u64, memory: Memory) -> Self {
        Self {
            options,
            limits,
            seed,
            fuel: limits.fuel,
            reserve: 0,
            interrupt: None,
            elements: limits.fuel.saturating_mul(limits.elements_per_step),
            is_careful: options.record_accesses,
            memory,
            array_bytes: 0,
            trace_bytes: 0,
            call_depth: 0,
            stack: Vec::new(),
            globals: IndexMap::default(),
            made_up: FxHashMap::default(),
            watch: Watch::new(options),
            looseness: Looseness::empty(),
            may_have_rounded: !options.watch_rounding,
            events: Vec::new(),
            blocks: Vec::new(),
            is_visited: Vec::new(),
            allocations: Vec::new(),
            observed: FxHashMap::default(),
            namesakes: FxHashMap::default(),
        }
    }

    pub(super) fn pay(&mut self, steps: u32) -> Result<(), Fault> {
        while !self.pay_from_ration(steps) {
            self.refuel(steps)?;
        }
        Ok(())
    }

    /// Pays if the present ration is enough, and returns whether it was.
    #[inline(always)]
    pub(super) fn pay_from_ration(&mut self, steps: u32) -> bool {
        let Some(left) = self.fuel.checked_sub(steps as u64) else { return false };
        self.fuel = left;
        true
    }

    /// Takes the next ration, and enough more to pay for `steps`.
    #[cold]
    pub(super) fn refuel(&mut self, steps: u32) -> Result<(), Fault> {
        let left = self.fuel_left().checked_sub(steps.into()).ok_or(Limit::Fuel)?;
        self.reserve = left.saturating_sub(RATION);
        self.fuel = left - self.reserve + u64::from(steps);
        match self.interrupt.as_ref().is_some_and(|is_wanted| is_wanted()) {
            true => Err(Limit::Interrupt.into()),
            false => Ok(()),
        }
    }

    pub(super) fn fuel_left(&self) -> u64 {
        self.fuel + self.reserve
    }

    /// Hands out the fuel in rations, and asks `interrupt` before each.
    pub(super) fn ration(&mut self, interrupt: Interrupt) {
        (self.fuel, self.reserve, self.interrupt) = (0, self.fuel_left(), Some(interrupt));
    }

    #[inline]
    pub(super) fn handle(&mut self, elements: usize) -> Result<(), Fault> {
        self.elements = self.elements.checked_sub(elements as u64).ok_or(Limit::Elements)?;
        Ok(())
    }

    pub(super) fn element_steps(&self) -> u64 {
        let Limits { fuel, elements_per_step, .. } = self.limits;
        (fuel.saturating_mul(elements_per_step) - self.elements) / elements_per_step.max(1)
    }

    /// Accounts for visiting every element of `shape`, and returns how many there are.
    pub(super) fn handle_all(&mut self, shape: &[i64]) -> Result<usize, Fault> {
        if shape.iter().any(|&size| size < 0) {
            return Err(Fault::undefined("a size is negative"));
        }
        let most = self.limits.memory / size_of::<Scalar>();
        let count = element_count(shape).filter(|&count| count <= most).ok_or(Limit::Memory)?;
        self.handle(count).map(|()| count)
    }

    #[inline]
    pub(super) fn seems_full(&self) -> bool {
        self.memory.bytes().saturating_add(self.array_bytes) > self.limits.memory
    }

    /// Accounts for `bytes` more of trace.
    pub(super) fn record(&mut self, bytes: usize) -> Result<(), Fault> {
        self.trace_bytes = self.trace_bytes.saturating_add(bytes);
        let is_full = self.trace_bytes.saturating_add(self.watch.bytes()) > self.limits.trace;
        if is_full { Err(Limit::Trace.into()) } else { Ok(()) }
    }

    #[inline]
    pub(super) fn note(
        &mut self,
        op: Op,
        buffer: Buffer,
        cell: usize,
        kind: AccessKind,
    ) -> Result<(), Fault> {
        if !self.watch.is_active() {
            return Ok(());
        }
        self.watch.access(op, buffer, cell, kind)?;
        self.handle(WATCH_COST)?;
        self.record(0)
    }

    pub(super) fn allocate(
        &mut self,
        module: &Module,
        ty: Type,
        sizes: &[i64],
        storage: Storage,
    ) -> Result<View, Fault> {
        let view = self.memory.allocate(module, ty, sizes, storage, self.limits.memory)?;
        // Fresh pages are far cheaper than elements that are computed.
        self.handle(self.memory.cell_count(view.buffer).unwrap_or(0) / 32)?;
        Ok(view)
    }

    pub(super) fn fill(
        &mut self,
        view: &View,
        values: impl Iterator<Item = Scalar>,
    ) -> Result<(), Fault> {
        self.handle_all(&view.sizes)?;
        self.memory.fill(view, values)
    }

    /// Fills a buffer that `op` has allocated, and lists it.
    pub(super) fn observe(
        &mut self,
        module: &Module,
        op: Op,
        ty: Type,
        view: &View,
    ) -> Result<(), Fault> {
        let count = element_count(&view.sizes).unwrap_or(usize::MAX);
        self.record(
            count.saturating_mul(size_of::<Scalar>()).saturating_add(size_of::<Allocation>()),
        )?;
        // Counting among its like keeps a buffer's contents when an unrelated one comes or goes.
        let sort = (ScalarKind::of(module, ty), count);
        let namesakes = self.namesakes.entry(sort).or_default();
        *namesakes += 1;
        let key = hash((sort, *namesakes, self.seed));
        self.fill(view, made_up(module, ty, key))?;
        self.observed.insert(view.buffer, (self.allocations.len(), view.clone()));
        self.allocations.push(Allocation { op, contents: Array::default() });
        Ok(())
    }

    /// Frees a live buffer.
    pub(super) fn free(&mut self, buffer: Buffer) {
        if let Some((place, view)) = self.observed.remove(&buffer) {
            self.allocations[place].contents = self.memory.contents(&view).unwrap_or_default();
        }
        self.memory.free(buffer);
    }

    /// Reads the observed buffers that were never freed.
    pub(super) fn finish_observing(&mut self) {
        for (_, (place, view)) in self.observed.drain() {
            self.allocations[place].contents = self.memory.contents(&view).unwrap_or_default();
        }
    }

    #[inline]
    pub(super) fn leave_scope(&mut self, depth: u32) {
        let scope = (self.call_depth, depth);
        while let Some((_, buffer)) = self.stack.pop_if(|(owner, _)| *owner >= scope) {
            self.free(buffer);
        }
    }

    /// The buffer of the global that `op` defines, which is made when it is first asked for.
    pub(super) fn global(&mut self, module: &Module, op: Op) -> Result<View, Fault> {
        if let Some(view) = self.globals.get(&op) {
            return Ok(view.clone());
        }
        let global =
            Global::of(module, op).ok_or_else(|| Fault::unsupported("the symbol is no global"))?;
        let sizes = global.ty.shape(module).unwrap_or_default();
        let view = self.allocate(module, global.ty, sizes, Storage::Global)?;
        match global.initial {
            Initial::Uninitialized => {}
            Initial::External => {
                let key = hash((op.symbol_name(module), self.seed));
                self.fill(&view, made_up(module, global.ty, key))?;
            }
            Initial::Elements(dense) => {
                self.fill(&view, super::step::dense_elements(module, dense)?)?
            }
        }
        if global.is_constant {
            self.memory.seal(view.buffer);
        }
        self.globals.insert(op, view.clone());
        Ok(view)
    }
}
