//! One execution of an op whose meaning is a function.

use std::sync::Arc;

use super::code::Ports;
use super::state::State;
use super::window::Window;
use super::{AccessKind, Array, Buffer, Datum, Fault, Looseness, Memory, Scalar, Storage, View};
use crate::ir::{Attribute, DYNAMIC, Module, Op, Shape, Type};

/// Making an array, however small, takes about as long as handling this many elements.
const ARRAY_COST: usize = 16;

/// What the function of a [`Meaning`](super::Meaning::evaluate) sees: its operands by their
/// numbers, and the memory.
pub struct Step<'a> {
    pub(super) module: &'a Module,
    pub(super) op: Op,
    pub(super) ports: &'a Ports,
    pub(super) window: Window<'a>,
    pub(super) state: &'a mut State,
}

impl<'a> Step<'a> {
    /// The module that is being run.
    pub fn module(&self) -> &'a Module {
        self.module
    }

    /// The op that is running.
    pub fn op(&self) -> Op {
        self.op
    }

    /// How many operands there are.
    pub fn operand_count(&self) -> usize {
        self.ports.inputs.len()
    }

    /// Any operand.
    #[inline]
    pub fn operand(&self, index: usize) -> Datum {
        match self.ports.inputs[index] {
            object if object.is_object() => self.window.objects[object.index()].datum.clone(),
            scalar => self.window.scalar(scalar).into(),
        }
    }

    /// An operand that is a scalar.
    #[inline]
    pub fn scalar(&self, index: usize) -> Scalar {
        self.window.scalar(self.ports.inputs[index])
    }

    /// An integer operand that is a bound or an address, and so must not be poison.
    #[inline]
    pub fn int(&self, index: usize) -> Result<i64, Fault> {
        let bits =
            self.scalar(index).ok_or_else(|| Fault::undefined("a size or index is poison"))?;
        Ok(bits as i64)
    }

    /// Several such operands.
    pub fn ints(&self, indices: impl IntoIterator<Item = usize>) -> Result<Shape, Fault> {
        indices.into_iter().map(|index| self.int(index)).collect()
    }

    /// An operand that is a vector or tensor.
    pub fn array(&self, index: usize) -> Result<Arc<Array>, Fault> {
        match self.operand(index) {
            Datum::Array(array) => Ok(array),
            _ => Err(shapeless()),
        }
    }

    /// A vector or tensor operand, to be changed. It is copied only if something else needs it.
    /// The operand must not be read afterwards.
    pub fn take_array(&mut self, index: usize) -> Result<Array, Fault> {
        let Datum::Array(array) = self.window.take(self.ports.inputs[index]) else {
            return Err(shapeless());
        };
        Arc::try_unwrap(array)
            .or_else(|shared| self.reserve(&shared.shape).map(|_| (*shared).clone()))
    }

    /// A [pinned](super::Translator::pin) tensor operand, to be changed where it is.
    pub fn array_mut(&mut self, index: usize) -> Result<&mut Array, Fault> {
        let array = self.array(index)?;
        if Arc::strong_count(&array) > 2 {
            self.reserve(&array.shape)?;
        }
        drop(array);
        match &mut self.window.objects[self.ports.inputs[index].index()].datum {
            Datum::Array(array) => Ok(Arc::make_mut(array)),
            _ => Err(shapeless()),
        }
    }

    /// Notes that this parallel iteration writes these elements of the tensor operand `index`,
    /// which all iterations share. The run is loose if another iteration wrote one of them.
    pub fn share_writes(
        &mut self,
        index: usize,
        elements: impl IntoIterator<Item = usize>,
    ) -> Result<(), Fault> {
        if self.state.watch.is_in_parallel() {
            let register = self.ports.inputs[index].index();
            for element in elements {
                if self.state.watch.overlaps(register, element) {
                    self.state.looseness |= Looseness::ORDER;
                }
                self.state.record(0)?;
            }
        }
        Ok(())
    }

    /// An operand that is a memref.
    pub fn view(&self, index: usize) -> Result<Arc<View>, Fault> {
        match self.operand(index) {
            Datum::View(view) => Ok(view),
            _ => Err(poison_memref()),
        }
    }

    /// Accounts for work on this many elements, so that a run with little fuel ends soon.
    /// The methods that make arrays or touch memory do it themselves.
    pub fn charge(&mut self, elements: usize) -> Result<(), Fault> {
        self.state.handle(elements)
    }

    /// Accounts for a new vector or tensor, and returns how many elements it has.
    /// Call it before making one: it fails on a negative size and on a huge shape.
    pub fn reserve(&mut self, shape: &[i64]) -> Result<usize, Fault> {
        let count = self.state.handle_all(shape)?;
        self.charge(ARRAY_COST)?;
        self.state.array_bytes = self.state.array_bytes.saturating_add(count * size_of::<Scalar>());
        Ok(count)
    }

    /// A vector or tensor whose elements are all `element`.
    pub fn splat(&mut self, shape: &[i64], element: Scalar) -> Result<Array, Fault> {
        Ok(Array { elements: vec![element; self.reserve(shape)?], shape: shape.into() })
    }

    /// The vector or tensor that a dense attribute describes.
    pub fn dense(&mut self, attribute: Attribute) -> Result<Array, Fault> {
        let elements = dense_elements(self.module, attribute)?;
        let shape =
            attribute.ty(self.module).and_then(|ty| ty.shape(self.module)).unwrap_or_default();
        Ok(Array { elements: elements.take(self.reserve(shape)?).collect(), shape: shape.into() })
    }

    /// Poison of type `ty`: in each element, for a vector or a tensor of static shape.
    pub fn poison(&mut self, ty: Type) -> Result<Datum, Fault> {
        match ty.shape(self.module) {
            Some(shape) if !ty.is_memref(self.module) && !shape.contains(&DYNAMIC) => {
                Ok(self.splat(shape, None)?.into())
            }
            _ => Ok(Datum::Poison),
        }
    }

    /// Notes that the run is loose.
    pub fn loosen(&mut self, looseness: Looseness) {
        self.state.looseness |= looseness;
    }

    /// The buffers, to look at without it counting as an access.
    pub fn memory(&self) -> &Memory {
        &self.state.memory
    }

    /// Makes a buffer of poison for the memref type `ty`, with these sizes and the type's strides.
    /// An op that makes one on the stack must have [`Effect::Allocate`](crate::ir::Effect).
    pub fn allocate(&mut self, ty: Type, sizes: &[i64], storage: Storage) -> Result<View, Fault> {
        let state = &mut *self.state;
        let view = state.allocate(self.module, ty, sizes, storage)?;
        if storage == Storage::Stack {
            state.stack.push(((state.call_depth, self.ports.scope), view.buffer));
        }
        if state.options.observe_allocations {
            state.observe(self.module, self.op, ty, &view)?;
        }
        Ok(view)
    }

    /// Frees a buffer, which must be on the heap.
    pub fn deallocate(&mut self, buffer: Buffer) -> Result<(), Fault> {
        match self.state.memory.storage(buffer) {
            Some(Storage::Heap) => self.state.free(buffer),
            Some(_) => return Err(Fault::undefined("the memory is not on the heap")),
            None => return Err(Fault::undefined("the memory has been freed already")),
        }
        Ok(())
    }

    /// The buffer of the [global](super::Meaning::global) that `op` defines.
    pub fn global(&mut self, op: Op) -> Result<View, Fault> {
        self.state.global(self.module, op)
    }

    /// Reads one cell.
    #[inline]
    pub fn read(&mut self, buffer: Buffer, cell: usize) -> Result<Scalar, Fault> {
        self.charge(1)?;
        let value = self.state.memory.read(buffer, cell)?;
        self.state.note(self.op, buffer, cell, AccessKind::Read).map(|()| value)
    }

    /// Writes one cell.
    #[inline]
    pub fn write(&mut self, buffer: Buffer, cell: usize, value: Scalar) -> Result<(), Fault> {
        self.charge(1)?;
        self.state.memory.write(buffer, cell, value)?;
        self.state.note(self.op, buffer, cell, AccessKind::Write)
    }

    /// Applies `update` to one cell atomically, and returns what the cell held before.
    ///
    /// `class` tells the kinds of update apart. If parallel iterations update one cell, the run
    /// becomes as loose as `among_equals` if their classes are equal, and otherwise depends on their
    /// [order](Looseness::ORDER).
    pub fn atomic(
        &mut self,
        buffer: Buffer,
        cell: usize,
        (class, among_equals): (u32, Looseness),
        update: impl FnOnce(Scalar) -> Result<Scalar, Fault>,
    ) -> Result<Scalar, Fault> {
        let state = &mut *self.state;
        let old = state.memory.read(buffer, cell)?;
        state.memory.write(buffer, cell, update(old)?)?;
        state.looseness |=
            state.watch.atomic(self.op, (buffer, cell), u64::from(class) + 1, among_equals)?;
        state.record(0).map(|()| old)
    }

    fn define(&mut self, results: impl ExactSizeIterator<Item = Datum>) -> Result<(), Fault> {
        let misfit = || Fault::unsupported("its meaning gives results that do not fit it");
        if results.len() != self.ports.outputs.len() {
            return Err(misfit());
        }
        for input in self.ports.inputs.iter().filter(|input| input.is_last_use()) {
            self.window.take(*input);
        }
        for (&(output, kind), result) in self.ports.outputs.iter().zip(results) {
            let result = match (result, output.is_object()) {
                (Datum::Scalar(bits), false) => Datum::Scalar(kind.wrap(bits)),
                (Datum::Scalar(_), true) | (Datum::Array(_) | Datum::View(_), false) => {
                    return Err(misfit());
                }
                (result, _) => result,
            };
            self.window.set(self.state, output, result);
        }
        Ok(())
    }
}

/// The elements of a dense attribute, followed by junk.
pub(super) fn dense_elements(
    module: &Module,
    attribute: Attribute,
) -> Result<impl Iterator<Item = Scalar>, Fault> {
    let is_empty =
        attribute.ty(module).and_then(|ty| ty.shape(module)).is_some_and(|it| it.contains(&0));
    if !is_empty && attribute.dense_element(module, 0).is_none() {
        return Err(Fault::unsupported(
            "the constant is not a dense list of scalars of at most 64 bits",
        ));
    }
    let read = attribute.dense_reader(module);
    Ok((0..).map(move |index| read.as_ref()?(index)))
}

pub(super) fn shapeless() -> Fault {
    Fault::unsupported("even the shape of its operand is poison")
}

pub(super) fn poison_memref() -> Fault {
    Fault::undefined("the memref is poison")
}

/// What the function of a [`Meaning`](super::Meaning::evaluate) may return: `()`, one thing that
/// converts into a [`Datum`], or a `Vec` of data.
pub trait Results {
    /// Makes this the results of the op that `step` runs.
    fn define(self, step: &mut Step<'_>) -> Result<(), Fault>;
}

impl Results for () {
    fn define(self, step: &mut Step<'_>) -> Result<(), Fault> {
        step.define(std::iter::empty())
    }
}

impl<T: Into<Datum>> Results for T {
    fn define(self, step: &mut Step<'_>) -> Result<(), Fault> {
        step.define(std::iter::once(self.into()))
    }
}

impl Results for Vec<Datum> {
    fn define(self, step: &mut Step<'_>) -> Result<(), Fault> {
        step.define(self.into_iter())
    }
}

impl std::fmt::Debug for Step<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Step").field("op", &self.op).finish_non_exhaustive()
    }
}
