//! Run-time values.

use std::sync::Arc;

use super::{Buffer, Fault, ScalarKind};
use crate::ir::{DYNAMIC, Module, Shape, Type};

/// The bits of an integer, float or token, as [`ScalarKind`] describes them; `None` is poison.
pub type Scalar = Option<u64>;

/// What an SSA value holds during a run. A clone is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Datum {
    /// A scalar or memref that is poison, or a tensor of which even the shape is.
    #[default]
    Poison,
    /// The bits of an integer, float or token, as [`ScalarKind`] describes them.
    Scalar(u64),
    /// A vector or tensor.
    Array(Arc<Array>),
    /// A memref.
    View(Arc<View>),
}

/// A vector or tensor, or the contents of a memref.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Array {
    /// The sizes, none negative.
    pub shape: Shape,
    /// As many as the sizes' product, in row-major order.
    pub elements: Vec<Scalar>,
}

/// A memref: the element at some indices is the cell `offset + Σ index × stride` of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// Where the cells are.
    pub buffer: Buffer,
    /// The cell of the first element.
    pub offset: i64,
    /// The sizes, none negative.
    pub sizes: Shape,
    /// One for each size.
    pub strides: Shape,
}

impl Datum {
    /// A scalar, poison included.
    #[inline]
    pub fn as_scalar(&self) -> Option<Scalar> {
        match *self {
            Self::Poison => Some(None),
            Self::Scalar(bits) => Some(Some(bits)),
            _ => None,
        }
    }

    /// A vector or tensor.
    pub fn as_array(&self) -> Option<&Array> {
        match self {
            Self::Array(array) => Some(array),
            _ => None,
        }
    }

    /// A memref.
    pub fn as_view(&self) -> Option<&View> {
        match self {
            Self::View(view) => Some(view),
            _ => None,
        }
    }

    /// The sizes of a vector, tensor or memref.
    pub fn shape(&self) -> Option<&[i64]> {
        match self {
            Self::Array(array) => Some(&array.shape),
            Self::View(view) => Some(&view.sizes),
            _ => None,
        }
    }

    /// Whether a value of type `ty` can hold this.
    pub fn fits(&self, module: &Module, ty: Type) -> bool {
        let is_shaped = ty.element(module).is_some();
        let has_shape = |sizes| has_shape(module, ty, sizes);
        let kind = ScalarKind::of(module, ty);
        match self {
            Self::Poison => true,
            Self::Scalar(bits) => !is_shaped && kind.wrap(*bits) == *bits,
            Self::Array(array) => {
                (is_shaped && !ty.is_memref(module) && has_shape(&array.shape))
                    && element_count(&array.shape) == Some(array.elements.len())
            }
            Self::View(view) => {
                ty.is_memref(module)
                    && has_shape(&view.sizes)
                    && view.strides.len() == view.sizes.len()
            }
        }
    }

    /// This value with every NaN made the same one, so that `==` compares as the semantics do.
    #[must_use]
    pub fn canonical(mut self, kind: ScalarKind) -> Self {
        let differs = |bits: &u64| kind.canonical(*bits) != *bits;
        match &mut self {
            Self::Scalar(bits) => *bits = kind.canonical(*bits),
            Self::Array(array)
                if kind.is_float() && array.elements.iter().flatten().any(differs) =>
            {
                let elements = Arc::make_mut(array).elements.iter_mut();
                elements.flatten().for_each(|bits| *bits = kind.canonical(*bits));
            }
            _ => {}
        }
        self
    }
}

/// Whether `sizes` are valid, and agree with what `ty` says of them.
pub(super) fn has_shape(module: &Module, ty: Type, sizes: &[i64]) -> bool {
    sizes.iter().all(|&size| size >= 0) && ty.shape(module).is_none_or(|it| admits(it, sizes))
}

/// Whether each of `sizes` is as `declared` says, where that is static.
pub(super) fn admits(declared: &[i64], sizes: &[i64]) -> bool {
    let agree = |(&declared, &size): (&i64, &i64)| declared == DYNAMIC || declared == size;
    declared.len() == sizes.len() && declared.iter().zip(sizes).all(agree)
}

impl From<Scalar> for Datum {
    #[inline]
    fn from(scalar: Scalar) -> Self {
        scalar.map_or(Self::Poison, Self::Scalar)
    }
}

impl From<i64> for Datum {
    /// An integer or `index`.
    #[inline]
    fn from(value: i64) -> Self {
        Self::Scalar(value as u64)
    }
}

impl From<Array> for Datum {
    fn from(array: Array) -> Self {
        Self::Array(Arc::new(array))
    }
}

impl From<View> for Datum {
    fn from(view: View) -> Self {
        Self::View(Arc::new(view))
    }
}

impl Array {
    /// The place among the elements of the one at `indices`.
    #[inline]
    pub fn locate(&self, indices: &[i64]) -> Result<usize, Fault> {
        check_bounds(indices, &self.shape)?;
        let place = |place: i64, (index, size): (&i64, &i64)| place * size + index;
        Ok(indices.iter().zip(&self.shape).fold(0, place) as usize)
    }
}

impl View {
    /// The cell of the element at `indices`. Whether the buffer has it is checked on access.
    #[inline]
    pub fn locate(&self, indices: &[i64]) -> Result<usize, Fault> {
        check_bounds(indices, &self.sizes)?;
        let Some(strides) = self.strides.get(..indices.len()) else { return Err(wrong_rank()) };
        let step = |cell: i64, (index, stride): (&i64, &i64)| {
            cell.wrapping_add(index.wrapping_mul(*stride))
        };
        Ok(indices.iter().zip(strides).fold(self.offset, step) as usize)
    }

    /// The cells of the elements, in row-major order.
    pub fn cells(&self) -> impl Iterator<Item = usize> + use<> {
        strided_cells(self.offset, &self.sizes, &self.strides)
    }
}

#[inline]
fn check_bounds(indices: &[i64], sizes: &[i64]) -> Result<(), Fault> {
    if indices.len() != sizes.len() {
        return Err(wrong_rank());
    }
    for (dimension, (&index, &size)) in indices.iter().zip(sizes).enumerate() {
        if index as u64 >= size as u64 {
            return Err(out_of_bounds(index, dimension, size));
        }
    }
    Ok(())
}

#[cold]
fn wrong_rank() -> Fault {
    Fault::undefined("the number of indices differs from the rank")
}

#[cold]
fn out_of_bounds(index: i64, dimension: usize, size: i64) -> Fault {
    Fault::undefined(format!(
        "index {index} is out of bounds: dimension {dimension} has size {size}"
    ))
}

/// The product of `sizes`; `None` if one is negative or the product is too large.
pub fn element_count(sizes: &[i64]) -> Option<usize> {
    let start = usize::from(!sizes.contains(&0));
    sizes.iter().try_fold(start, |count, &size| count.checked_mul(size.try_into().ok()?))
}

/// The strides that lay out `sizes` without gaps, the last index varying fastest.
pub fn row_major(sizes: &[i64]) -> Shape {
    let mut strides: Shape = smallvec::smallvec![1; sizes.len()];
    for dimension in (1..sizes.len()).rev() {
        strides[dimension - 1] = strides[dimension].wrapping_mul(sizes[dimension]);
    }
    strides
}

/// `offset + Σ index × stride`, wrapping, for all indices below `sizes` in row-major order.
pub fn strided_cells(
    offset: i64,
    sizes: &[i64],
    strides: &[i64],
) -> impl Iterator<Item = usize> + use<> {
    let mut dimensions: smallvec::SmallVec<[_; 4]> =
        sizes.iter().zip(strides).rev().map(|(&size, &stride)| (0, size, stride)).collect();
    let first = sizes.iter().all(|&size| size > 0).then_some(offset);
    let next = move |&(mut cell): &i64| {
        for (index, size, stride) in &mut dimensions {
            if *index + 1 < *size {
                *index += 1;
                return Some(cell.wrapping_add(*stride));
            }
            cell = cell.wrapping_sub(std::mem::take(index).wrapping_mul(*stride));
        }
        None
    };
    std::iter::successors(first, next).map(|cell| cell as usize)
}
