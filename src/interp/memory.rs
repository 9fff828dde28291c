//! Buffers, in which each cell holds a scalar or poison.
//!
//! A cell is one word: its scalar xor [`RARE`], or zero for poison. So a fresh buffer is untouched
//! zero pages, and an access touches one cache line. The cells that hold `RARE` itself are listed.

use rustc_hash::FxHashSet;

use super::{Array, Fault, Limit, Limits, Scalar, ScalarKind, View, element_count};
use crate::ir::{AttributeKind, DYNAMIC, Module, Shape, Type, TypeKind};

const RARE: u64 = 0xfff5_c3a9_6e1b_47d2;

/// One allocation. No two allocations of a run have the same handle, even after one is freed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Buffer {
    slot: u32,
    generation: u32,
}

impl Buffer {
    pub(super) const NONE: Self = Self { slot: u32::MAX, generation: 0 };
}

/// Where a buffer lives, which decides how it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Until it is deallocated.
    Heap,
    /// Until control leaves the region of the innermost allocation scope.
    Stack,
    /// For the whole run.
    Global,
    /// For the whole run, and never written.
    Constant,
}

#[derive(Clone, Debug)]
struct Slot {
    generation: u32,
    storage: Storage,
    kind: ScalarKind,
    cells: Vec<u64>,
    /// Of the cells that are zero, those that are not poison.
    rare: FxHashSet<usize>,
}

/// All the buffers of a run. Fill one with the arguments' buffers, and clone it for a second run.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    slots: Vec<Slot>,
    vacant: Vec<u32>,
    bytes: usize,
}

impl Memory {
    /// Makes a buffer that holds `contents`, laid out as the memref type `ty` says.
    /// Several arguments alias if they are views of one buffer.
    pub fn add(&mut self, module: &Module, ty: Type, contents: &Array) -> Result<View, Fault> {
        let room = Limits::default().memory;
        let view = self.allocate(module, ty, &contents.shape, Storage::Heap, room)?;
        self.fill(&view, contents.elements.iter().copied())?;
        Ok(view)
    }

    /// Makes a buffer whose cells hold `bits`.
    pub(crate) fn add_cells(&mut self, kind: ScalarKind, mut bits: Vec<u64>) -> Buffer {
        self.bytes += footprint(bits.len());
        let rare = (0..bits.len()).filter(|&cell| bits[cell] == RARE).collect();
        bits.iter_mut().for_each(|bits| *bits ^= RARE);
        self.slots.push(Slot { generation: 0, storage: Storage::Heap, kind, cells: bits, rare });
        Buffer { slot: self.slots.len() as u32 - 1, generation: 0 }
    }

    /// A quick test that `buffer` is live here and in `other`, with the same bits in every cell.
    pub(crate) fn is_same_in(&self, other: &Self, buffer: Buffer) -> bool {
        let [ours, theirs] = [self, other].map(|it| it.slot(buffer).ok());
        ours.zip(theirs).is_some_and(|(a, b)| a.cells == b.cells && a.rare == b.rare)
    }

    /// The elements of `view`, with every NaN made the same one.
    /// Fails if its buffer is freed, or is too small for it.
    pub fn contents(&self, view: &View) -> Result<Array, Fault> {
        let kind = self.slot(view.buffer)?.kind;
        let most = Limits::default().memory / size_of::<Scalar>();
        let count =
            element_count(&view.sizes).filter(|&count| count <= most).ok_or(Limit::Memory)?;
        let mut elements = Vec::with_capacity(count);
        for cell in view.cells() {
            elements.push(self.read(view.buffer, cell)?.map(|bits| kind.canonical(bits)));
        }
        Ok(Array { shape: view.sizes.clone(), elements })
    }

    /// What one cell holds.
    #[inline]
    pub fn read(&self, buffer: Buffer, cell: usize) -> Result<Scalar, Fault> {
        let slot = self.slot(buffer)?;
        let word = *slot.cells.get(cell).ok_or_else(outside)?;
        Ok((word != 0 || slot.rare.contains(&cell)).then_some(word ^ RARE))
    }

    /// Sets one cell.
    #[inline]
    pub fn write(&mut self, buffer: Buffer, cell: usize, value: Scalar) -> Result<(), Fault> {
        if self.slot(buffer)?.storage == Storage::Constant {
            return Err(Fault::undefined("a constant is written"));
        }
        let slot = &mut self.slots[buffer.slot as usize];
        *slot.cells.get_mut(cell).ok_or_else(outside)? = value.map_or(0, |bits| bits ^ RARE);
        match value {
            Some(RARE) => _ = slot.rare.insert(cell),
            None if !slot.rare.is_empty() => _ = slot.rare.remove(&cell),
            _ => {}
        }
        Ok(())
    }

    /// [`read`](Self::read), where nothing is out of the ordinary.
    #[inline(always)]
    pub(super) fn quick_read(&self, buffer: Buffer, cell: usize) -> Option<u64> {
        match self.slots.get(buffer.slot as usize) {
            Some(Slot { generation, cells, .. })
                if *generation == buffer.generation && cell < cells.len() && cells[cell] != 0 =>
            {
                Some(cells[cell] ^ RARE)
            }
            _ => None,
        }
    }

    /// [`write`](Self::write), where nothing is out of the ordinary. Returns whether it wrote.
    #[inline(always)]
    pub(super) fn quick_write(&mut self, buffer: Buffer, cell: usize, bits: u64) -> bool {
        match self.slots.get_mut(buffer.slot as usize) {
            Some(Slot { generation, cells, storage, .. })
                if *generation == buffer.generation
                    && !matches!(storage, Storage::Constant)
                    && cell < cells.len()
                    && bits != RARE =>
            {
                cells[cell] = bits ^ RARE;
                true
            }
            _ => false,
        }
    }

    /// How many cells a buffer has; `None` once it is freed.
    pub fn cell_count(&self, buffer: Buffer) -> Option<usize> {
        Some(self.slot(buffer).ok()?.cells.len())
    }

    /// Where a buffer lives; `None` once it is freed.
    pub fn storage(&self, buffer: Buffer) -> Option<Storage> {
        Some(self.slot(buffer).ok()?.storage)
    }

    #[inline]
    fn slot(&self, buffer: Buffer) -> Result<&Slot, Fault> {
        match self.slots.get(buffer.slot as usize) {
            Some(slot) if slot.generation == buffer.generation => Ok(slot),
            _ => Err(Fault::undefined("the memory has been freed")),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Makes a buffer of poison, unless all buffers would then take more than `room` bytes.
    pub(super) fn allocate(
        &mut self,
        module: &Module,
        ty: Type,
        sizes: &[i64],
        storage: Storage,
        room: usize,
    ) -> Result<View, Fault> {
        let (offset, strides, cells) = lay_out(module, ty, sizes)?;
        let bytes = footprint(cells).saturating_add(self.bytes);
        if bytes > room {
            return Err(Limit::Memory.into());
        }
        self.bytes = bytes;
        let kind = ScalarKind::of(module, ty);
        let (cells, rare) = (vec![0; cells], FxHashSet::default());
        let slot = self.vacant.pop().unwrap_or(self.slots.len() as u32);
        let generation = self.slots.get(slot as usize).map_or(0, |vacant| vacant.generation);
        let filled = Slot { generation, storage, kind, cells, rare };
        match self.slots.get_mut(slot as usize) {
            Some(vacant) => *vacant = filled,
            None => self.slots.push(filled),
        }
        Ok(View { buffer: Buffer { slot, generation }, offset, sizes: sizes.into(), strides })
    }

    pub(super) fn fill(
        &mut self,
        view: &View,
        values: impl Iterator<Item = Scalar>,
    ) -> Result<(), Fault> {
        view.cells().zip(values).try_for_each(|(cell, value)| self.write(view.buffer, cell, value))
    }

    /// Makes a live buffer read-only.
    pub(super) fn seal(&mut self, buffer: Buffer) {
        self.slots[buffer.slot as usize].storage = Storage::Constant;
    }

    /// Frees a live buffer.
    pub(super) fn free(&mut self, buffer: Buffer) {
        let slot = &mut self.slots[buffer.slot as usize];
        self.bytes -= footprint(slot.cells.len());
        (slot.cells, slot.rare) = Default::default();
        slot.generation += 1;
        if slot.generation < u32::MAX {
            self.vacant.push(buffer.slot);
        }
    }
}

fn footprint(cells: usize) -> usize {
    cells.saturating_mul(size_of::<u64>()).saturating_add(size_of::<Slot>())
}

#[cold]
fn outside() -> Fault {
    Fault::undefined("the access is out of the bounds of its allocation")
}

/// An offset and strides that agree with the static ones of `ty`, and how many cells they span.
///
/// A layout that is an affine map is laid out in row-major order: no access can tell the two apart.
pub(crate) fn lay_out(
    module: &Module,
    ty: Type,
    sizes: &[i64],
) -> Result<(i64, Shape, usize), Fault> {
    if sizes.iter().any(|&size| size < 0) {
        return Err(Fault::undefined("a size is negative"));
    }
    let layout = match ty.kind(module) {
        TypeKind::MemRef { layout, .. } => layout.map(|layout| layout.kind(module)),
        _ => None,
    };
    let (offset, mut strides) = match layout {
        Some(AttributeKind::Strided { strides, offset }) if strides.len() == sizes.len() => {
            (if *offset == DYNAMIC { 0 } else { *offset }, strides.clone())
        }
        _ => (0, smallvec::smallvec![DYNAMIC; sizes.len()]),
    };
    if offset < 0 || strides.iter().any(|&stride| stride < 0 && stride != DYNAMIC) {
        return Err(Fault::unsupported("a buffer's layout has a negative stride or offset"));
    }
    let reach = |stride: i64, size: i64| stride.saturating_mul((size - 1).max(0));
    let known = strides.iter().zip(sizes).filter(|(stride, _)| **stride != DYNAMIC);
    let mut span =
        known.fold(1_i64, |span, (&stride, &size)| span.saturating_add(reach(stride, size)));
    for (stride, &size) in strides.iter_mut().zip(sizes).rev() {
        if *stride == DYNAMIC {
            *stride = span;
            span = span.saturating_add(reach(span, size));
        }
    }
    let cells = if sizes.contains(&0) { 0 } else { offset.saturating_add(span) };
    Ok((offset, strides, cells.try_into().unwrap_or(usize::MAX)))
}
