//! Running the ops that move the lanes of a vector from or to a memref or tensor.

use super::Transfer;
use crate::dialect::shaped::rules::{element_of, shape_of};
use crate::dialect::shaped::run;
use crate::interp::{Array, Datum, Fault, Step, row_major, strided_cells};
use crate::ir::{Module, Op, Shape, Value};

/// A transfer, as it runs. The op's operands are the vector if it writes, the base, the indices,
/// any padding and any mask.
pub(super) struct Lanes {
    transfer: Transfer,
    /// The place of the base among the operands.
    base: usize,
    shape: Shape,
    /// For each dimension of the vector, its stride in the mask.
    mask_strides: Shape,
    is_tensor: bool,
    is_retyped: bool,
}

impl Lanes {
    pub(super) fn new(m: &Module, op: Op, base: usize, vector: Value, transfer: Transfer) -> Self {
        let shape = Shape::from(shape_of(m, vector));
        let mut mask_strides = Shape::from_elem(0, shape.len());
        if let Some(mask) = transfer.mask {
            for (dim, stride) in
                transfer.masked_dims().into_iter().zip(row_major(shape_of(m, mask)))
            {
                mask_strides[dim] = stride;
            }
        }
        let is_tensor = op.operand(m, base).ty(m).is_tensor(m);
        let is_retyped = element_of(m, op.operand(m, base)) != element_of(m, vector);
        Self { transfer, base, shape, mask_strides, is_tensor, is_retyped }
    }

    /// The lanes of a `vector.load` or `vector.store`.
    pub(super) fn contiguous(m: &Module, op: Op, base: usize, vector: Value) -> Self {
        let in_bounds = vec![true; shape_of(m, vector).len()];
        Self::new(m, op, base, vector, Transfer::new(&op.operands(m)[base + 1..], &in_bounds))
    }

    /// For each lane, its place in a base of these `sizes`, unless it is masked or past the end.
    fn places(
        &self,
        step: &mut Step,
        sizes: &[i64],
        locate: impl Fn(&[i64]) -> Result<usize, Fault>,
    ) -> Result<Vec<Option<usize>>, Fault> {
        if self.is_retyped {
            return Err(Fault::unsupported("the vector's element type is not that of the base"));
        }
        let Transfer { dims, in_bounds, mask, .. } = &self.transfer;
        let start = step.ints((self.base + 1..).take(sizes.len()))?;
        let mask = mask.map(|_| step.array(step.operand_count() - 1)).transpose()?;
        let (mut indices, mut places) =
            (start.clone(), Vec::with_capacity(step.reserve(&self.shape)?));
        if let Some(rows) = self.whole_rows(&start, sizes, &locate) {
            places.extend(rows.map(Some));
            return Ok(places);
        }
        for (mut lane, bit) in (0_i64..).zip(strided_cells(0, &self.shape, &self.mask_strides)) {
            let bit = mask.as_ref().map_or(Some(1), |mask| mask.elements[bit]);
            run::expect(bit.is_some(), "the mask is poison")?;
            let mut is_moved = bit != Some(0);
            for ((&dim, &size), &is_promised) in dims.iter().zip(&self.shape).zip(in_bounds).rev() {
                if let Some(dim) = dim {
                    indices[dim] = start[dim].saturating_add(lane % size);
                    is_moved &= is_promised || indices[dim] < sizes[dim];
                }
                lane /= size;
            }
            places.push(is_moved.then(|| locate(&indices)).transpose()?);
        }
        Ok(places)
    }

    /// The places of all lanes, if none is masked or out of bounds. They then lie a stride apart.
    fn whole_rows(
        &self,
        start: &[i64],
        sizes: &[i64],
        locate: impl Fn(&[i64]) -> Result<usize, Fault>,
    ) -> Option<impl Iterator<Item = usize>> {
        let first = locate(start).ok().filter(|_| self.transfer.mask.is_none())? as i64;
        let stride = |(&dim, &size): (&Option<usize>, &i64)| {
            let Some(dim) = dim.filter(|_| size > 1) else { return Some(0) };
            let mut next = Shape::from_slice(start);
            next[dim] += 1;
            (size <= sizes[dim] - start[dim]).then_some(())?;
            Some((locate(&next).ok()? as i64).wrapping_sub(first))
        };
        let strides: Option<Shape> =
            self.transfer.dims.iter().zip(&self.shape).map(stride).collect();
        Some(strided_cells(first, &self.shape, &strides?))
    }

    pub(super) fn read(step: &mut Step, lanes: &Self) -> Result<Array, Fault> {
        let padding = |step: &Step| step.scalar(1 + lanes.transfer.indices.len());
        let elements = if lanes.is_tensor {
            let tensor = step.array(0)?;
            let places = lanes.places(step, &tensor.shape, |indices| tensor.locate(indices))?;
            places
                .iter()
                .map(|at| at.map_or_else(|| padding(step), |at| tensor.elements[at]))
                .collect()
        } else {
            let view = step.view(0)?;
            let cells = lanes.places(step, &view.sizes, |indices| view.locate(indices))?;
            let read = |cell: Option<usize>| match cell {
                Some(cell) => step.read(view.buffer, cell),
                None => Ok(padding(step)),
            };
            cells.into_iter().map(read).collect::<Result<_, _>>()?
        };
        Ok(Array { shape: lanes.shape.clone(), elements })
    }

    pub(super) fn write(step: &mut Step, lanes: &Self) -> Result<Vec<Datum>, Fault> {
        let vector = step.array(0)?;
        let moved = |places: Vec<Option<usize>>| {
            places.into_iter().zip(&vector.elements).filter_map(|(at, &lane)| Some((at?, lane)))
        };
        if lanes.is_tensor {
            let mut tensor = step.take_array(1)?;
            let places = lanes.places(step, &tensor.shape, |indices| tensor.locate(indices))?;
            moved(places).for_each(|(at, lane)| tensor.elements[at] = lane);
            return Ok(vec![tensor.into()]);
        }
        let view = step.view(1)?;
        let cells = lanes.places(step, &view.sizes, |indices| view.locate(indices))?;
        moved(cells).try_for_each(|(cell, lane)| step.write(view.buffer, cell, lane))?;
        Ok(Vec::new())
    }
}
