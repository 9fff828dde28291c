//! Parts of arrays: views, slices, and transfers to and from vectors.

use super::Features;
use super::array::{Access, Array};
use super::generator::Generator;
use crate::dialect::vector::{self, Transfer};
use crate::dialect::{Mixed, MixedList, Slice, memref, tensor};
use crate::ir::{DYNAMIC, Shape, Type, Value, Values};

/// Whether vectors can be moved from and to `array`, if its access allows.
fn has_rows(array: &Array) -> bool {
    !array.is_view() && !array.shape.is_empty()
}

fn is_wholly_readable(array: &Array) -> bool {
    matches!(array.access, Access::Full | Access::Read)
}

impl Generator<'_> {
    pub(super) fn owns_tensor(&self) -> bool {
        self.frame.place.arrays.iter().any(Array::is_owned_tensor)
    }

    /// Where a part that is `extent` long starts in an axis of `size`.
    fn offset(&mut self, size: i128, extent: i128) -> Value {
        match self.choices.odds(2) {
            true => self.subscript(size - extent + 1, None),
            false => self.fixed_subscript(size - extent + 1),
        }
    }

    /// A slice of `shape` that has these `sizes` and `stride`.
    fn slice(&mut self, shape: &[i128], sizes: &[i128], stride: i128) -> Slice {
        let is_static = !self.choices.odds(1);
        let offset = |(&whole, &size): (&i128, &i128)| {
            let offset = Mixed::Dynamic(self.offset(whole, (size - 1) * stride + 1));
            if is_static { offset.folded(&self.builder) } else { offset }
        };
        let offsets: MixedList = shape.iter().zip(sizes).map(offset).collect();
        let sizes: MixedList = sizes.iter().map(|&size| Mixed::Static(size as i64)).collect();
        Slice::new(&offsets, &sizes, &MixedList::from_elem((stride as i64).into(), shape.len()))
    }

    /// Adds a subview of a memref, or a cast that hides its sizes.
    pub(super) fn view(&mut self) {
        let suits =
            |array: &Array| !array.is_tensor && has_rows(array) && is_wholly_readable(array);
        let Some(at) = self.array(suits) else { return };
        let mut view = self.frame.place.arrays[at].clone();
        if self.choices.odds(2) {
            let hidden = Shape::from_elem(DYNAMIC, view.shape.len());
            let ty = self.builder.memref_type(&hidden, view.element);
            view.value = memref::cast(self.b(), view.value, ty);
        } else {
            let (whole, stride) = (view.shape.clone(), self.choices.pick(&[1, 1, 2]));
            view.shape.iter_mut().for_each(|size| *size = *size / stride - 1);
            let slice = self.slice(&whole, &view.shape, stride);
            view.value = memref::subview(self.b(), view.value, &slice);
        }
        self.frame.place.arrays.push(view);
        self.stencil();
    }

    /// Copies one memref to another of its shape.
    pub(super) fn copy(&mut self) {
        let Some(at) = self.array(|array| !array.is_tensor && array.access == Access::Full) else {
            return;
        };
        let target = self.frame.place.arrays[at].clone();
        let is_twin =
            |array: &Array| (&array.shape, array.element) == (&target.shape, target.element);
        let source = self.array(|array| {
            !array.is_tensor
                && is_wholly_readable(array)
                && is_twin(array)
                && !array.overlaps(&target)
        });
        if let Some(source) = source.map(|source| self.frame.place.arrays[source].value) {
            memref::copy(self.b(), source, target.value);
            self.replace_contents(at, None);
        }
    }

    /// Changes a part of a tensor.
    pub(super) fn update_subset(&mut self) {
        match self.choices.below(8) {
            0..5 => self.update_slice(),
            5 | 6 if self.style.has(Features::VECTORS) => self.update_vector(),
            _ => self.update(),
        }
    }

    /// Takes a slice out of a tensor, changes it, and puts it back, most often in the same place.
    /// Now and then the slice has just been overwritten.
    pub(super) fn update_slice(&mut self) {
        let Some(at) = self.array(Array::is_owned_tensor) else { return };
        let Array { mut value, shape, element, .. } = self.frame.place.arrays[at].clone();
        let sizes = vec![self.choices.pick(&[2, 1, 3]); shape.len()];
        let stride = self.choices.pick(&[1, 1, 1, 2]);
        let mut slice = self.slice(&shape, &sizes, stride);
        let is_overwritten = self.choices.odds(1);
        if is_overwritten {
            let extents: Shape = sizes.iter().map(|&size| size as i64).collect();
            let filler = self.leaf(element);
            let patch = tensor::splat(self.b(), filler, &extents, &[]);
            value = tensor::insert_slice(self.b(), patch, value, &slice);
            // A read of the older tensor would take a copy, which MLIR cannot carry in a loop.
            self.replace_contents(at, Some(value));
        }
        let mut part = tensor::extract_slice(self.b(), value, &slice);
        if !self.choices.odds(1) {
            let cell: Values = sizes.iter().map(|&size| self.subscript(size, None)).collect();
            let old = tensor::extract(self.b(), part, &cell);
            let new = self.accumulate(old);
            part = tensor::insert(self.b(), new, part, &cell);
        }
        if self.choices.odds(if is_overwritten { 6 } else { 1 }) {
            slice = self.slice(&shape, &sizes, stride);
        }
        let changed = tensor::insert_slice(self.b(), part, value, &slice);
        self.replace_contents(at, Some(changed));
    }

    /// A transfer of `lanes` elements along the last axis, which may run past its end.
    fn transfer(&mut self, array: &Array, lanes: i128) -> Transfer {
        let (in_bounds, last) = (!self.choices.odds(2), array.shape.len() - 1);
        let extent = |axis| if in_bounds && axis == last { lanes } else { 1 };
        let offset = |(axis, &size)| self.offset(size, extent(axis));
        Transfer::new(&array.shape.iter().enumerate().map(offset).collect::<Values>(), &[in_bounds])
    }

    fn read_vector(&mut self, array: &Array, ty: Type, transfer: &Transfer) -> Value {
        if !array.is_tensor && transfer.in_bounds[..] == [true] && self.choices.odds(3) {
            return vector::load(self.b(), ty, array.value, &transfer.indices);
        }
        let padding = self.number(array.element, 1);
        vector::transfer_read(self.b(), ty, array.value, transfer, padding)
    }

    /// A run of elements of some array, as a value of the vector type `ty`.
    pub(super) fn loaded_vector(&mut self, ty: Type) -> Value {
        let Some(at) = self.array(|array| has_rows(array) && is_wholly_readable(array)) else {
            return self.loaded(ty);
        };
        let array = self.frame.place.arrays[at].clone();
        let transfer = self.transfer(&array, self.lanes(ty) as i128);
        let row = self.builder.with_element(ty, array.element);
        let row = self.read_vector(&array, row, &transfer);
        self.convert(row, ty)
    }

    /// Reads a vector, changes it, and writes it back.
    pub(super) fn update_vector(&mut self) {
        let Some(at) = self.array(|array| has_rows(array) && array.access == Access::Full) else {
            return;
        };
        let (array, lanes) = (self.frame.place.arrays[at].clone(), self.choices.pick(&[2, 4]));
        let ty = self.builder.vector_type(&[lanes], array.element);
        let transfer = self.transfer(&array, lanes.into());
        let old = self.read_vector(&array, ty, &transfer);
        let new = self.accumulate(old);
        let mut changed = None;
        if !array.is_tensor && transfer.in_bounds[0] && self.choices.odds(3) {
            vector::store(self.b(), new, array.value, &transfer.indices);
        } else {
            let write = vector::transfer_write(self.b(), new, array.value, &transfer);
            changed = write.results(&self.builder).first().copied();
        }
        self.replace_contents(at, changed);
    }

    /// All the elements of an array, as a vector of one dimension.
    pub(super) fn load_whole(&mut self, array: &Array) -> Value {
        let shape: Shape = array.shape.iter().map(|&size| size as i64).collect();
        let origin = Values::from_elem(self.index(0), shape.len());
        let ty = self.builder.vector_type(&shape, array.element);
        let whole = self.read_vector(array, ty, &Transfer::new(&origin, &vec![true; shape.len()]));
        let flat = self.builder.vector_type(&[shape.iter().product()], array.element);
        if ty == flat { whole } else { vector::shape_cast(self.b(), whole, flat) }
    }
}
