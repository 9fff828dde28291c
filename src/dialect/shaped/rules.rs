//! Rules that the verifiers of several ops state.

use super::ensure;
use crate::dialect::mixed::count_dynamic;
use crate::ir::{Attribute, DYNAMIC, Module, Op, Property, Type, Value, Verdict};

/// A kind of shaped type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    MemRef,
    Tensor,
    Vector,
}

impl Family {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::MemRef => "memref",
            Self::Tensor => "tensor",
            Self::Vector => "vector",
        }
    }

    /// The element type of `value`, which must be of this family. `role` names it in the message.
    #[inline]
    pub(crate) fn element(self, m: &Module, value: Value, role: &str) -> Result<Type, String> {
        let ty = value.ty(m);
        let belongs = match self {
            Self::MemRef => ty.is_memref(m),
            Self::Tensor => ty.is_tensor(m),
            Self::Vector => ty.is_vector(m),
        };
        ensure!(belongs, "expects its {role} to be a {}", self.name());
        Ok(ty.element_or_self(m))
    }

    /// The shape and element type of `value`, which must be of this family and ranked.
    #[inline]
    pub(crate) fn ranked<'m>(
        self,
        m: &'m Module,
        value: Value,
        role: &str,
    ) -> Result<(&'m [i64], Type), String> {
        let element = self.element(m, value, role)?;
        let shape = value.ty(m).shape(m);
        Ok((shape.ok_or_else(|| format!("expects its {role} to be ranked"))?, element))
    }

    /// Checks an access to the element `scalar` of `operands[0]`, at the indices that follow it.
    #[inline]
    pub(crate) fn verify_access(self, m: &Module, operands: &[Value], scalar: Value) -> Verdict {
        let (shape, element) = self.ranked(m, operands[0], "subscripted operand")?;
        verify_indices(m, &operands[1..], shape.len(), "indices")?;
        ensure!(scalar.ty(m) == element, "expects the element type of its {}", self.name());
        Ok(())
    }

    /// Checks that the result is ranked, and that `sizes` has an index for each `?` in it.
    pub(crate) fn verify_dynamic_sizes(self, m: &Module, op: Op, sizes: &[Value]) -> Verdict {
        let (shape, _) = self.ranked(m, op.result(m, 0), "result")?;
        verify_indices(m, sizes, count_dynamic(shape), "dynamic sizes")
    }
}

/// Checks that there are `count` values, all of type `index`.
#[inline]
pub(crate) fn verify_indices(m: &Module, values: &[Value], count: usize, role: &str) -> Verdict {
    ensure!(values.len() == count, "expects {count} {role}, but has {}", values.len());
    ensure!(m.types_of(values).all(|ty| ty == Type::INDEX), "expects {role} of type 'index'");
    Ok(())
}

pub(crate) fn verify_index_results(m: &Module, op: Op) -> Verdict {
    ensure!(op.result_types(m).all(|ty| ty == Type::INDEX), "expects to return 'index'");
    Ok(())
}

pub(crate) fn verify_same_element(m: &Module, a: Value, b: Value) -> Verdict {
    let same = a.ty(m).element_or_self(m) == b.ty(m).element_or_self(m);
    ensure!(same, "expects one element type throughout");
    Ok(())
}

/// Whether two sizes, strides or offsets may be equal at run time.
pub(crate) fn may_be_equal(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

/// Checks that two values may have the same elements and shape at run time.
pub(crate) fn verify_compatible(m: &Module, a: Value, b: Value) -> Verdict {
    verify_same_element(m, a, b)?;
    if let (Some(a), Some(b)) = (a.ty(m).shape(m), b.ty(m).shape(m)) {
        let fits = a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| may_be_equal(a, b));
        ensure!(fits, "expects compatible shapes");
    }
    Ok(())
}

/// Whether `known` states everything that `claimed` does.
pub(crate) fn implies(known: &[i64], claimed: &[i64]) -> bool {
    known.iter().zip(claimed).all(|(known, claimed)| known == claimed || *claimed == DYNAMIC)
}

/// Whether every value of the type `from` has a shape that fits the compatible type `to`.
pub(crate) fn shape_surely_fits(m: &Module, from: Type, to: Type) -> bool {
    to.shape(m).is_none_or(|to| from.shape(m).is_some_and(|from| implies(from, to)))
}

/// The shape of a value that is known to be ranked.
#[inline]
pub(crate) fn shape_of(m: &Module, value: Value) -> &[i64] {
    value.ty(m).shape(m).unwrap_or_default()
}

/// The element type of a shaped value.
#[inline]
pub(crate) fn element_of(m: &Module, value: Value) -> Type {
    value.ty(m).element_or_self(m)
}

/// The number of elements, unless a size is dynamic or the number is beyond 64 bits.
pub(crate) fn element_count(shape: &[i64]) -> Option<i64> {
    if shape.iter().any(|&size| size < 0) {
        return None;
    }
    let product = || shape.iter().try_fold(1_i64, |count, &size| count.checked_mul(size));
    if shape.contains(&0) { Some(0) } else { product() }
}

/// A required `array<i64: …>`.
pub(crate) const fn index_list(name: &'static str) -> Property {
    Property::required(name, |m, list| list.is_dense_array_of(m, Type::I64))
}

/// The value of an integer attribute of the type `ty`.
pub(crate) fn int_of_type(m: &Module, attribute: Attribute, ty: Type) -> Option<i64> {
    attribute.as_int(m).filter(|_| attribute.ty(m) == Some(ty))
}

pub(crate) fn is_power_of_two(number: Option<i64>) -> bool {
    number.is_some_and(|number| number > 0 && number.count_ones() == 1)
}

pub(crate) const ALIGNMENT: Property =
    Property::optional("alignment", |m, bytes| is_power_of_two(int_of_type(m, bytes, Type::I64)));
