//! Run-time values to and from Python. `loopwright.running` packs and unpacks the NumPy arrays.

use loopwright::interp::{Array, Datum, Memory, Scalar, ScalarKind, element_count};
use loopwright::ir::{self, Signedness, TypeKind};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

/// The bits of the Python number `value`. An integer may be given signed or unsigned.
pub fn bits(value: &Bound<'_, PyAny>, kind: ScalarKind) -> PyResult<u64> {
    match kind {
        ScalarKind::Int(_) => integer_bits(value.extract()?, kind),
        ScalarKind::Token => Err(no_number()),
        _ => Ok(kind.nearest(value.extract()?)),
    }
}

fn integer_bits(number: i128, kind: ScalarKind) -> PyResult<u64> {
    match kind {
        ScalarKind::Int(width) if (-(1 << width >> 1)..1 << width).contains(&number) => {
            Ok(kind.wrap(number as u64))
        }
        ScalarKind::Int(width) => {
            Err(PyOverflowError::new_err(format!("{number} does not fit {width} bit(s)")))
        }
        ScalarKind::Token => Err(no_number()),
        _ => Ok(kind.nearest(number as f64)),
    }
}

fn no_number() -> PyErr {
    PyTypeError::new_err("no Python number stands for a value of this type")
}

/// The Python number for a scalar of the type `ty`, or for an element of it.
pub fn number<'py>(
    py: Python<'py>,
    module: &ir::Module,
    ty: ir::Type,
    bits: u64,
) -> PyResult<Bound<'py, PyAny>> {
    let kind = ScalarKind::of(module, ty);
    match *ty.element_or_self(module).kind(module) {
        _ if kind.is_float() => kind.to_f64(bits).into_bound_py_any(py),
        TypeKind::Integer(1, Signedness::Signless) => (bits != 0).into_bound_py_any(py),
        TypeKind::Integer(width, Signedness::Unsigned) => {
            ir::zero_extend(bits as i64, width).into_bound_py_any(py)
        }
        _ => (bits as i64).into_bound_py_any(py),
    }
}

/// An array's shape, the NumPy kind of its words (`i`, `u` or `f`), a word of eight bytes for each
/// element in row-major order, and a byte for each that says whether it is poison, or none at all.
type Packed<'py> = (Vec<i64>, char, Bound<'py, PyBytes>, Bound<'py, PyBytes>);

/// A run-time value as it crosses to or from Python.
#[derive(FromPyObject, IntoPyObject)]
pub enum Crossing<'py> {
    Array(Packed<'py>),
    /// A number, or `None` for poison.
    Scalar(Option<Bound<'py, PyAny>>),
}

impl<'py> Crossing<'py> {
    pub fn of(
        py: Python<'py>,
        module: &ir::Module,
        ty: ir::Type,
        datum: &Datum,
        memory: &Memory,
    ) -> PyResult<Self> {
        // What was freed reads as poison.
        let contents = datum.as_view().and_then(|view| memory.contents(view).ok());
        let Some(Array { shape, elements }) = contents.as_ref().or(datum.as_array()) else {
            let scalar = datum.as_scalar().flatten().map(|bits| number(py, module, ty, bits));
            return scalar.transpose().map(Self::Scalar);
        };
        let (kind, element) = (ScalarKind::of(module, ty), ty.element_or_self(module).kind(module));
        let widen = |bits: u64| match *element {
            _ if kind.is_float() => kind.to_f64(bits).to_bits(),
            TypeKind::Integer(width, Signedness::Unsigned) => ir::zero_extend(bits as i64, width),
            _ => bits,
        };
        let words = PyBytes::new_with(py, 8 * elements.len(), |bytes| {
            for (word, element) in bytes.as_chunks_mut().0.iter_mut().zip(elements) {
                *word = element.map_or(0, widen).to_ne_bytes();
            }
            Ok(())
        })?;
        let masked = if elements.contains(&None) { &elements[..] } else { &[] };
        let mask: Vec<u8> = masked.iter().map(|element| element.is_none().into()).collect();
        let word = if kind.is_float() { 'f' } else { 'i' };
        Ok(Self::Array((shape.to_vec(), word, words, PyBytes::new(py, &mask))))
    }

    /// This as a `ty`. A memref gets a buffer in `memory`.
    pub fn datum(&self, module: &ir::Module, ty: ir::Type, memory: &mut Memory) -> PyResult<Datum> {
        let kind = ScalarKind::of(module, ty);
        let misfit = || PyValueError::new_err(format!("an argument is no {}", ty.display(module)));
        let datum: Datum = match self {
            Self::Scalar(value) => {
                value.as_ref().map(|value| bits(value, kind)).transpose()?.into()
            }
            Self::Array(packed) => {
                let array = Array { shape: packed.0[..].into(), elements: unpack(packed, kind)? };
                if element_count(&array.shape) != Some(array.elements.len()) {
                    return Err(misfit());
                } else if ty.is_memref(module) {
                    memory.add(module, ty, &array).map_err(|_| misfit())?.into()
                } else {
                    array.into()
                }
            }
        };
        Some(datum).filter(|datum| datum.fits(module, ty)).ok_or_else(misfit)
    }
}

fn unpack((_, word, words, mask): &Packed<'_>, kind: ScalarKind) -> PyResult<Vec<Scalar>> {
    let (words, mask) = (words.as_bytes().as_chunks().0, mask.as_bytes());
    let mut elements = Vec::with_capacity(words.len());
    for (index, &bytes) in words.iter().enumerate() {
        elements.push(match word {
            _ if mask.get(index).is_some_and(|&is_poison| is_poison != 0) => None,
            'i' => Some(integer_bits(i64::from_ne_bytes(bytes).into(), kind)?),
            'u' => Some(integer_bits(u64::from_ne_bytes(bytes).into(), kind)?),
            _ if kind.is_float() => Some(kind.nearest(f64::from_ne_bytes(bytes))),
            _ => return Err(PyTypeError::new_err("an array holds floats, but its type does not")),
        });
    }
    Ok(elements)
}
