//! Carrying a fixed part of a memref or tensor through a loop nest as an iter_arg.
//!
//! The part, a [`Cell`], is read once before the nest and written once after it. In between, every
//! read of it becomes the value last written, threaded through the loops and branches on the way.
//! The callers find the cells, and prove that nothing else in the nest touches them.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::guard::{Guard, filler, guarded, guarded_or, has_filler, may_stop};
use crate::analysis::{AffineForm, Effects};
use crate::dialect::Mixed;
use crate::dialect::access::{Access, AccessKind};
use crate::ir::{Block, InsertPoint, Module, Op, OpState, Traits, Type, Value, Values, WalkOrder};
use crate::rewrite::{Builder, EditError, Rewriter};
use crate::scf::{self, ForOp, IfOp};
use crate::transform::invariant::Invariants;
use crate::transform::{Declined, PassRun};

pub(super) const NO_CELL: Declined =
    Declined::NothingToDo("the loop writes no fixed part of a buffer");

/// The most regions between a loop and an access that is promoted in it.
pub(super) const MAX_DEPTH: usize = 32;

/// Attempts `promote` on each loop, from the outside in, so that a cell leaves the whole nest.
pub(super) fn each_loop_inwards(
    run: &mut PassRun<'_>,
    mut promote: impl FnMut(&mut Rewriter<'_>, ForOp) -> Result<ForOp, Declined>,
) {
    // An inner loop may be replaced before its turn, but its yield stays.
    let loops = run.loops::<ForOp>(WalkOrder::Pre);
    for terminator in loops.into_iter().map(|op| op.yield_op(run)).collect::<Vec<_>>() {
        if let Some(op) = terminator.enclosing::<ForOp>(run) {
            run.attempt(op, &mut promote);
        }
    }
}

/// The offset, size and stride in each dimension, in a form in which equal ones are mostly equal.
pub(super) type Extent = SmallVec<[[AffineForm; 3]; 2]>;

/// The elements that `access` may touch.
pub(super) fn extent(module: &Module, access: &Access) -> Extent {
    let form = |index| match index {
        Mixed::Static(constant) => AffineForm { constant, terms: Vec::new() },
        Mixed::Dynamic(value) => {
            let mut form = AffineForm::of(module, value)
                .unwrap_or(AffineForm { constant: 0, terms: vec![(value, 1)] });
            form.terms.sort_unstable();
            form
        }
    };
    access.spans.iter().map(|span| [span.offset, span.size, span.stride].map(form)).collect()
}

/// An op that only copies a whole box of a buffer to or from a value. It names operands by their
/// positions, since promotion replaces them.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub op: Op,
    buffer: usize,
    /// The operand that is written; `None` for a read, which has the value as its result.
    written: Option<usize>,
}

impl Transfer {
    /// `op`, whose one access is `access`, if it is such a copy.
    pub fn of(module: &Module, op: Op, access: &Access) -> Option<Self> {
        let value = access.value.filter(|&value| !access.is_partial && value != access.buffer)?;
        // A value that is also a subscript comes first in every built-in op; of others, who knows.
        let position = |value| {
            let mut positions =
                op.operands(module).iter().enumerate().filter(|(_, v)| **v == value);
            positions.next().map(|(at, _)| at).filter(|&at| at == 0 || positions.next().is_none())
        };
        let written = match access.kind {
            AccessKind::Read => None,
            AccessKind::Write => Some(position(value)?),
            AccessKind::Update => return None,
        };
        let results = usize::from(written.is_none() || access.buffer.ty(module).is_tensor(module));
        let is_plain = op.regions(module).is_empty() && op.results(module).len() == results;
        is_plain.then_some(Self { op, buffer: position(access.buffer)?, written })
    }

    pub fn is_write(self) -> bool {
        self.written.is_some()
    }

    fn buffer(self, module: &Module) -> Value {
        self.op.operand(module, self.buffer)
    }

    /// What is read or written.
    pub fn value(self, module: &Module) -> Value {
        self.written.map_or_else(|| self.op.result(module, 0), |at| self.op.operand(module, at))
    }

    /// The operands that say where the box is, or how it is padded.
    fn parameters(self, module: &Module) -> impl Iterator<Item = Value> {
        let operands = self.op.operands(module).iter().enumerate();
        operands
            .filter(move |&(at, _)| at != self.buffer && Some(at) != self.written)
            .map(|(_, v)| *v)
    }

    /// The offset, size and stride in each dimension.
    fn subscripts(self, module: &Module) -> impl Iterator<Item = Mixed> {
        let spans = self.op.accesses(module).into_iter().flat_map(|access| access.spans);
        spans.flat_map(|span| [span.offset, span.size, span.stride])
    }
}

/// A box of a buffer that can be carried through a loop.
pub(super) struct Cell {
    /// Every access to it in the loop.
    pub transfers: Vec<Transfer>,
    /// The iter_arg that carries the tensor; `None` for memory.
    iter_arg: Option<usize>,
    /// The models for the read before the loop, which a cell that is never read lacks, and for the
    /// write after it.
    read: Option<Transfer>,
    write: Transfer,
    /// Where it holds, the loop accesses the cell; elsewhere it does not.
    guard: Guard,
    /// The ops in the loop that the models and the guard need, each after those that it needs.
    needed: Vec<Op>,
    /// What the models' subscripts give way to: those of an access that surely runs. Those of any
    /// other are equal, but may be poison where it does not run.
    subscripts: FxHashMap<Value, Value>,
}

impl Cell {
    /// The cell that `transfers`, all of one box and type, access in `root`, if it can be carried.
    /// `stop` is the first op in `root` in which the program may end.
    pub fn new(
        module: &Module,
        root: ForOp,
        transfers: Vec<Transfer>,
        iter_arg: Option<usize>,
        stop: Option<Op>,
    ) -> Result<Self, Declined> {
        let model = |is_write| transfers.iter().copied().find(|t| t.is_write() == is_write);
        let write = model(true).ok_or(NO_CELL)?;
        let read = model(false);
        let models = || read.into_iter().chain([write]);
        let buffer = iter_arg.is_none().then_some(write.buffer(module));
        let parameters = || models().flat_map(|model| model.parameters(module)).chain(buffer);
        let needed = Invariants::ops_for(module, *root, parameters()).ok_or(NO_CELL)?;
        let (guard, subscripts) = Default::default();
        let mut cell = Self { iter_arg, read, write, guard, needed, subscripts, transfers };

        let paths = cell.transfers.iter().map(|transfer| path(module, root, transfer.op));
        let paths: Vec<_> = paths.collect::<Option<_>>().ok_or(Declined::HiddenAccess)?;
        // A part of a tensor that is surely there can be taken out and put back whatever happens.
        let is_safe = iter_arg.is_some()
            && read.is_some()
            && models().all(|model| model.op.is_itself_speculatable(module));
        if !is_safe {
            let sure = cell.choose_guard(module, &paths, stop);
            let sure = sure.ok_or(Declined::ConditionalAccess)?;
            for pair in models().flat_map(|of| of.subscripts(module).zip(sure.subscripts(module))) {
                if let (Mixed::Dynamic(own), Mixed::Dynamic(sure)) = pair {
                    cell.subscripts.insert(own, sure);
                }
            }
            let values = parameters().map(|of| cell.parameter(of)).chain(cell.guard.values());
            cell.needed =
                Invariants::ops_for(module, *root, values).ok_or(Declined::ConditionalAccess)?;
        }
        let needs_filler = read.is_none() || !cell.guard.is_sure();
        if needs_filler && !has_filler(module, cell.ty(module)) {
            return Err(Declined::ConditionalAccess);
        }
        Ok(cell)
    }

    fn ty(&self, module: &Module) -> Type {
        self.write.value(module).ty(module)
    }

    fn parameter(&self, value: Value) -> Value {
        self.subscripts.get(&value).copied().unwrap_or(value)
    }

    /// Builds a copy of `model` on `buffer` that reads, or writes `value`, and returns its results.
    fn copy(
        &self,
        b: &mut Builder<'_>,
        model: Transfer,
        buffer: Value,
        value: Option<Value>,
    ) -> Values {
        let mut state = OpState::of(b, model.op);
        state.operands.iter_mut().for_each(|operand| *operand = self.parameter(*operand));
        state.operands[model.buffer] = buffer;
        model.written.zip(value).into_iter().for_each(|(at, value)| state.operands[at] = value);
        let (point, location) = (b.insertion_point(), model.op.location(b));
        b.at(point, location).create(&state).results(b).into()
    }

    /// Guards the cell by the loops around all its accesses, and returns one that then surely runs.
    /// That must be a write, unless the old contents are read and belong to a tensor: a store that
    /// the loop never made could race with another thread's, or hit a constant.
    fn choose_guard(
        &mut self,
        module: &Module,
        paths: &[Path],
        stop: Option<Op>,
    ) -> Option<Transfer> {
        let shared =
            paths.iter().map(|path| path.iter().zip(&paths[0]).take_while(|(a, b)| a == b).count());
        let shared = shared.min()?;
        for &holder in &paths[0][..shared] {
            self.guard.and(Guard::of(module, holder)?);
        }
        let any_will_do = self.iter_arg.is_some() && self.read.is_some();
        let is_sure = |(transfer, path): &(Transfer, &Path)| {
            (transfer.is_write() || any_will_do)
                && stop.is_none_or(|stop| transfer.op.text_order(module, stop).is_lt())
                && path[shared..]
                    .iter()
                    .all(|&holder| Guard::of(module, holder).is_some_and(|guard| guard.is_sure()))
        };
        self.transfers.iter().copied().zip(paths).find(is_sure).map(|(transfer, _)| transfer)
    }
}

/// The loops and branches around an op, from the promoted loop inwards.
type Path = SmallVec<[Op; 4]>;

fn path(module: &Module, root: ForOp, op: Op) -> Option<Path> {
    let mut path = Path::new();
    for holder in op.ancestors(module).skip(1).take(MAX_DEPTH) {
        (holder.is::<ForOp>(module) || holder.is::<IfOp>(module)).then(|| path.push(holder))?;
        if holder == *root {
            path.reverse();
            return Some(path);
        }
    }
    None
}

/// The cells among `candidates`, or else the most telling reason why there is none.
pub(super) fn any_cells(
    candidates: impl Iterator<Item = Result<Cell, Declined>>,
) -> Result<Vec<Cell>, Declined> {
    let (mut cells, mut reason) = (Vec::new(), NO_CELL);
    for candidate in candidates {
        match candidate {
            Ok(cell) => cells.push(cell),
            Err(other) if reason == NO_CELL => reason = other,
            Err(_) => {}
        }
    }
    if cells.is_empty() { Err(reason) } else { Ok(cells) }
}

/// The first op in `root` in which the program may end.
pub(super) fn first_stop(module: &Module, root: ForOp, effects: &mut Effects) -> Option<Op> {
    if !may_stop(module, *root, effects) {
        return None;
    }
    let mut ops = root.walk(module).filter(|op| !op.has_traits(module, Traits::RECURSIVE_EFFECTS));
    ops.find(|&op| may_stop(module, op, effects))
}

/// Carries `cells` through `root`, and returns the loop that replaces it.
pub(super) fn promote(
    rewriter: &mut Rewriter<'_>,
    root: ForOp,
    cells: &[Cell],
) -> Result<ForOp, Declined> {
    for &op in cells.iter().flat_map(|cell| &cell.needed) {
        if root.is_ancestor(rewriter, op) {
            rewriter.move_before(op, root)?;
        }
    }
    // A read of a tensor sees the version that it names, wherever it stands.
    let tensors = cells.iter().filter(|cell| cell.iter_arg.is_some());
    for read in tensors.flat_map(|cell| &cell.transfers).filter(|transfer| !transfer.is_write()) {
        let start = InsertPoint::Start(read.buffer(rewriter).parent_block(rewriter));
        rewriter.move_op(
            read.op,
            read.buffer(rewriter).defining_op(rewriter).map_or(start, InsertPoint::After),
        )?;
    }

    let b = &mut rewriter.before(root);
    let mut conditions = FxHashMap::default();
    let mut current = Vec::new();
    for cell in cells {
        let condition = *conditions.entry(&cell.guard).or_insert_with(|| cell.guard.emit(b, *root));
        let (ty, buffer) =
            (cell.ty(b), cell.iter_arg.map_or(cell.write.buffer(b), |at| root.inits(b)[at]));
        current.push(match cell.read {
            Some(read) => guarded(b, condition, &[ty], |b| cell.copy(b, read, buffer, None))[0],
            None => filler(b, ty),
        });
    }

    let mut threader = Threader::new(rewriter, root, cells, current);
    let new = threader.through_loop(rewriter, root)?;

    let mut point = InsertPoint::After(*new);
    let mut tensors: FxHashMap<usize, Value> = FxHashMap::default();
    let old_users: Vec<Vec<_>> =
        new.results(rewriter).iter().map(|result| result.uses(rewriter).collect()).collect();
    for (cell, &value) in cells.iter().zip(&threader.current) {
        let location = new.location(rewriter);
        let b = &mut rewriter.at(point, location);
        let tensor = cell.iter_arg.map(|at| tensors.entry(at).or_insert(new.result(b, at)));
        let before = tensor.as_deref().copied();
        let write = |b: &mut Builder<'_>| {
            cell.copy(b, cell.write, before.unwrap_or(cell.write.buffer(b)), Some(value))
        };
        let after = match conditions[&cell.guard] {
            Some(condition) => guarded_or(b, condition, before.as_slice(), write),
            None => write(b),
        };
        tensor.into_iter().for_each(|tensor| *tensor = after[0]);
        point = b.insertion_point();
    }
    for (at, tensor) in tensors {
        old_users[at].iter().try_for_each(|&operand| rewriter.set_use(operand, tensor))?;
    }
    // Only now, since they were the models.
    cells
        .iter()
        .flat_map(|cell| &cell.transfers)
        .try_for_each(|transfer| rewriter.erase(transfer.op))?;
    Ok(new)
}

/// Follows the ops of a nest in order, knowing what each cell holds.
struct Threader {
    current: Vec<Value>,
    /// Each access, with its cell.
    transfers: FxHashMap<Op, (usize, Transfer)>,
    /// Each loop and branch that holds an access, with the cells that are written in it.
    holders: FxHashMap<Op, IndexSet<usize, FxBuildHasher>>,
}

impl Threader {
    fn new(module: &Module, root: ForOp, cells: &[Cell], current: Vec<Value>) -> Self {
        let mut threader =
            Self { current, transfers: FxHashMap::default(), holders: FxHashMap::default() };
        for (index, cell) in cells.iter().enumerate() {
            for &transfer in &cell.transfers {
                threader.transfers.insert(transfer.op, (index, transfer));
                for holder in path(module, root, transfer.op).unwrap_or_default() {
                    threader
                        .holders
                        .entry(holder)
                        .or_default()
                        .extend(transfer.is_write().then_some(index));
                }
            }
        }
        threader
    }

    fn get(&self, cells: &[usize]) -> Values {
        cells.iter().map(|&cell| self.current[cell]).collect()
    }

    /// Lets `cells` hold the last of `values`.
    fn set(&mut self, cells: &[usize], values: &[Value]) {
        cells
            .iter()
            .rev()
            .zip(values.iter().rev())
            .for_each(|(&cell, &value)| self.current[cell] = value);
    }

    fn written_in(&self, holder: Op) -> Vec<usize> {
        self.holders[&holder].iter().copied().collect()
    }

    fn through_block(&mut self, rewriter: &mut Rewriter<'_>, block: Block) -> Result<(), Declined> {
        let is_concerned =
            |op: &Op| self.transfers.contains_key(op) || self.holders.contains_key(op);
        for op in block.ops(rewriter).filter(is_concerned).collect::<Vec<_>>() {
            if let Some(&(cell, transfer)) = self.transfers.get(&op) {
                self.through_transfer(rewriter, cell, transfer)?;
            } else if let Some(op) = op.downcast(rewriter) {
                self.through_loop(rewriter, op)?;
            } else {
                self.through_branch(rewriter, op)?;
            }
        }
        Ok(())
    }

    /// Leaves the op unused.
    fn through_transfer(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        cell: usize,
        transfer: Transfer,
    ) -> Result<(), EditError> {
        let mut replacement = self.current[cell];
        if transfer.is_write() {
            (self.current[cell], replacement) =
                (transfer.value(rewriter), transfer.buffer(rewriter));
        }
        match transfer.op.results(rewriter) {
            [] => Ok(()),
            _ => rewriter.replace_all_op_uses_with(transfer.op, &[replacement]),
        }
    }

    fn through_loop(&mut self, rewriter: &mut Rewriter<'_>, old: ForOp) -> Result<ForOp, Declined> {
        let cells = self.written_in(*old);
        if cells.is_empty() {
            return self.through_block(rewriter, old.body(rewriter)).map(|()| old);
        }
        let new =
            scf::replace_loop_keeping_init_uses(rewriter, old, &self.get(&cells), |b, carried| {
                self.set(&cells, carried);
                let body = b.new_loop().body(b);
                self.through_block(b, body)?;
                Ok(self.get(&cells))
            })?;
        rewriter.erase(old)?;
        self.set(&cells, new.results(rewriter));
        Ok(new)
    }

    fn through_branch(&mut self, rewriter: &mut Rewriter<'_>, old: Op) -> Result<(), Declined> {
        let cells = self.written_in(old);
        let before = self.get(&cells);
        let mut state = OpState::of(rewriter, old);
        state.result_types.extend(rewriter.types_of(&before));
        let new = rewriter.before(old).create(&state);
        for index in 0..2 {
            let region = new.region(rewriter, index);
            rewriter.move_region(old.region(rewriter, index), region)?;
            if region.is_empty(rewriter) && !cells.is_empty() {
                let block = rewriter.append_block(region, &[]);
                scf::yield_values(&mut rewriter.at_end(block), &[]);
            }
            let Some(block) = region.entry(rewriter) else { continue };
            self.set(&cells, &before);
            self.through_block(rewriter, block)?;
            let terminator = block.terminator(rewriter);
            rewriter.set_operands(
                terminator,
                &[terminator.operands(rewriter), &self.get(&cells)].concat(),
            )?;
        }
        let results = Values::from_slice(new.results(rewriter));
        rewriter.replace_op(old, &results[..results.len() - cells.len()])?;
        self.set(&cells, &results);
        Ok(())
    }
}
