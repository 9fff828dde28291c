//! The registers of a call.

use super::state::State;
use super::{Buffer, Datum, Register, Scalar};

/// The highest rank that has loads and stores of its own.
const QUICK_RANK: usize = 3;

/// A register for a vector, tensor or memref, with all that a load needs of a view close at hand.
#[derive(Clone)]
pub(super) struct Object {
    pub(super) datum: Datum,
    pub(super) buffer: Buffer,
    offset: u64,
    /// Sizes and strides. Unless the datum is a view of low rank, the sizes are zero.
    dimensions: [(u64, u64); QUICK_RANK],
}

impl Object {
    pub(super) const EMPTY: Self = Self {
        datum: Datum::Poison,
        buffer: Buffer::NONE,
        offset: 0,
        dimensions: [(0, 0); QUICK_RANK],
    };

    #[inline]
    fn new(datum: Datum) -> Self {
        let mut object = Self::EMPTY;
        if let Some(view) = datum.as_view().filter(|view| view.sizes.len() <= QUICK_RANK) {
            (object.buffer, object.offset) = (view.buffer, view.offset as u64);
            let dimensions = view.sizes.iter().zip(&view.strides);
            for (quick, (&size, &stride)) in object.dimensions.iter_mut().zip(dimensions) {
                *quick = (size as u64, stride as u64);
            }
        }
        object.datum = datum;
        object
    }

    /// The cell at `indices`, if this is a view of low rank and they are in bounds.
    #[inline(always)]
    pub(super) fn quick_cell<const RANK: usize>(&self, indices: [u64; RANK]) -> Option<usize> {
        // Iterators would not be inlined into a function as large as the machine.
        let (mut cell, mut at) = (self.offset, 0);
        while at < RANK {
            let (size, stride) = self.dimensions[at];
            if indices[at] >= size {
                return None;
            }
            cell = cell.wrapping_add(indices[at].wrapping_mul(stride));
            at += 1;
        }
        Some(cell as usize)
    }
}

pub(super) struct Window<'a> {
    pub(super) scalars: &'a mut [u64],
    /// Beside `scalars`. All false until the run is careful.
    pub(super) poison: &'a mut [bool],
    pub(super) objects: &'a mut [Object],
}

impl Window<'_> {
    #[inline]
    pub(super) fn scalar(&self, register: Register) -> Scalar {
        let index = register.index();
        (!register.is_object() && !self.poison[index]).then(|| self.scalars[index])
    }

    /// What `register` holds. A vector or tensor is moved out if this is its last use.
    #[inline]
    pub(super) fn take(&mut self, register: Register) -> Datum {
        if !register.is_object() {
            return self.scalar(register).into();
        }
        let datum = &mut self.objects[register.index()].datum;
        if register.is_last_use() { std::mem::take(datum) } else { datum.clone() }
    }

    #[inline]
    pub(super) fn set(&mut self, state: &mut State, register: Register, datum: Datum) {
        let index = register.index();
        match datum {
            _ if register.is_object() => self.objects[index] = Object::new(datum),
            Datum::Scalar(bits) => (self.scalars[index], self.poison[index]) = (bits, false),
            _ => (self.poison[index], state.is_careful) = (true, true),
        }
    }
}
