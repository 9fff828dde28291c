//! Buffers, in which each cell holds a scalar or poison.

use super::{Array, Fault, Limit, Limits, Scalar, ScalarKind, View, element_count};
use crate::ir::{AttributeKind, DYNAMIC, Module, Shape, Type, TypeKind};

/// One allocation. No two allocations of a run have the same handle, even after one is freed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Buffer {
    slot: u32,
    generation: u32,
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
    bits: Vec<u64>,
    /// Apart from `bits`, and false for poison, so that a fresh buffer is untouched zero pages.
    defined: Vec<bool>,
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
    pub(crate) fn add_cells(&mut self, kind: ScalarKind, bits: Vec<u64>) -> Buffer {
        self.bytes += footprint(bits.len());
        let defined = vec![true; bits.len()];
        self.slots.push(Slot { generation: 0, storage: Storage::Heap, kind, bits, defined });
        Buffer { slot: self.slots.len() as u32 - 1, generation: 0 }
    }

    /// The bits of a live buffer's cells, and which of them are not poison.
    pub(crate) fn cells(&self, buffer: Buffer) -> Option<(&[u64], &[bool])> {
        self.slot(buffer).ok().map(|slot| (&*slot.bits, &*slot.defined))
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
    #[inline(always)]
    pub fn read(&self, buffer: Buffer, cell: usize) -> Result<Scalar, Fault> {
        let slot = self.slot(buffer)?;
        match (slot.bits.get(cell), slot.defined.get(cell)) {
            (Some(&bits), Some(&defined)) => Ok(defined.then_some(bits)),
            _ => Err(outside()),
        }
    }

    /// Sets one cell.
    #[inline(always)]
    pub fn write(&mut self, buffer: Buffer, cell: usize, value: Scalar) -> Result<(), Fault> {
        if self.slot(buffer)?.storage == Storage::Constant {
            return Err(Fault::undefined("a constant is written"));
        }
        let slot = &mut self.slots[buffer.slot as usize];
        let (Some(bits), Some(defined)) = (slot.bits.get_mut(cell), slot.defined.get_mut(cell))
        else {
            return Err(outside());
        };
        (*bits, *defined) = (value.unwrap_or(0), value.is_some());
        Ok(())
    }

    /// How many cells a buffer has; `None` once it is freed.
    pub fn cell_count(&self, buffer: Buffer) -> Option<usize> {
        Some(self.slot(buffer).ok()?.bits.len())
    }

    /// Where a buffer lives; `None` once it is freed.
    pub fn storage(&self, buffer: Buffer) -> Option<Storage> {
        Some(self.slot(buffer).ok()?.storage)
    }

    #[inline(always)]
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
        let (bits, defined) = (vec![0; cells], vec![false; cells]);
        let slot = self.vacant.pop().unwrap_or(self.slots.len() as u32);
        let generation = self.slots.get(slot as usize).map_or(0, |vacant| vacant.generation);
        let filled = Slot { generation, storage, kind, bits, defined };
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
        self.bytes -= footprint(slot.bits.len());
        (slot.bits, slot.defined) = Default::default();
        slot.generation += 1;
        if slot.generation < u32::MAX {
            self.vacant.push(buffer.slot);
        }
    }
}

fn footprint(cells: usize) -> usize {
    cells.saturating_mul(size_of::<u64>() + size_of::<bool>()).saturating_add(size_of::<Slot>())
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
