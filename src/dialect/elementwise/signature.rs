//! The rules on the types of elementwise ops.

use crate::ir::{DYNAMIC, Module, Op, Type, TypeKind, Verdict};

/// A set of scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::dialect) enum Class {
    /// Signless integers and `index`.
    Int,
    /// Signless integers.
    FixedInt,
    Float,
}

impl Class {
    #[inline]
    fn holds(self, module: &Module, scalar: Type) -> bool {
        match self {
            Self::Int => scalar.int_or_index_width(module).is_some(),
            Self::FixedInt => scalar.int_width(module).is_some(),
            Self::Float => scalar.float_kind(module).is_some(),
        }
    }

    /// Checks that `ty` is in the class, or is a vector or tensor of such.
    #[inline]
    fn expect(self, module: &Module, ty: Type) -> Verdict {
        let noun = match self {
            Self::Int => "signless integers or indices",
            Self::FixedInt => "signless integers",
            Self::Float => "floats",
        };
        if self.holds(module, scalar_of(module, ty)) {
            return Ok(());
        }
        Err(format!("expects {noun}, or vectors or tensors of them"))
    }
}

/// How the types of an op's operands and results relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::dialect) enum Signature {
    /// One type for the operands and the result.
    Uniform(Class),
    /// One type for the operands and two results.
    Pair(Class),
    /// One type for the operands, and a boolean of that shape.
    Test(Class),
    /// A sum and its carry.
    Carry,
    /// To a wider type of the class.
    Extend(Class),
    /// To a narrower type of the class.
    Truncate(Class),
    /// From one class to another.
    Convert(Class, Class),
    /// Between `index` and a signless integer.
    IndexCast,
    /// Between types of one width.
    Bitcast,
}

impl Signature {
    pub(super) fn result_count(self) -> u32 {
        if matches!(self, Self::Pair(_) | Self::Carry) { 2 } else { 1 }
    }

    #[inline]
    pub(super) fn verify(self, module: &Module, op: Op) -> Verdict {
        let (input, output) = (op.operand(module, 0).ty(module), op.result(module, 0).ty(module));
        let uniform = |class: Class, results: usize| {
            let mut types = op.operand_types(module).chain(op.result_types(module).take(results));
            require(types.all(|ty| ty == input), "requires operands and results of one type")?;
            class.expect(module, input)
        };
        let boolean = |ty: Type| {
            let fits = scalar_of(module, ty) == Type::I1 && same_shape(module, input, ty);
            require(fits, "requires a result of i1 with the shape of its operands")
        };
        let (from, to) = (input.element_or_self(module), output.element_or_self(module));
        let convert = |source: Class, target: Class| {
            source.expect(module, input).and_then(|()| target.expect(module, output))
        };
        let widths = || (from.bit_width(module), to.bit_width(module));
        let castable = match self {
            Self::Uniform(class) | Self::Pair(class) => return uniform(class, 2),
            Self::Test(class) => return uniform(class, 0).and_then(|()| boolean(output)),
            Self::Carry => {
                return uniform(Class::Int, 1).and(boolean(op.result(module, 1).ty(module)));
            }
            Self::Extend(class) => convert(class, class).map(|()| widths().0 < widths().1)?,
            Self::Truncate(class) => convert(class, class).map(|()| widths().0 > widths().1)?,
            Self::Convert(source, target) => convert(source, target).map(|()| true)?,
            Self::IndexCast => {
                (from == Type::INDEX && Class::FixedInt.holds(module, to))
                    || (to == Type::INDEX && Class::FixedInt.holds(module, from))
            }
            Self::Bitcast => {
                let plain =
                    |ty| Class::FixedInt.holds(module, ty) || Class::Float.holds(module, ty);
                plain(from) && plain(to) && widths().0 == widths().1
            }
        };
        require(castable, "has operand and result types that are cast incompatible")?;
        require(same_shape(module, input, output), "requires operands and results of one shape")
    }
}

#[inline]
pub(in crate::dialect) fn require(holds: bool, fault: &str) -> Verdict {
    if holds { Ok(()) } else { Err(fault.into()) }
}

/// The element type of a vector or tensor, and any other type itself.
#[inline]
pub(in crate::dialect) fn scalar_of(module: &Module, ty: Type) -> Type {
    match *ty.kind(module) {
        TypeKind::Vector { element, .. } | TypeKind::Tensor { element, .. } => element,
        _ => ty,
    }
}

/// Whether two types are scalars, or containers of one kind and shape.
pub(in crate::dialect) fn same_shape(module: &Module, a: Type, b: Type) -> bool {
    use TypeKind::{MemRef, Tensor, Vector};
    match (a.kind(module), b.kind(module)) {
        (Vector { shape, scalable, .. }, Vector { shape: other, scalable: too, .. }) => {
            shape == other && scalable == too
        }
        (Tensor { shape, .. }, Tensor { shape: other, .. }) => shape == other,
        (MemRef { shape: Some(a), .. }, MemRef { shape: Some(b), .. }) => {
            let agree = |(&a, &b): (&i64, &i64)| a == b || a == DYNAMIC || b == DYNAMIC;
            a.len() == b.len() && a.iter().zip(b).all(agree)
        }
        _ => a.element(module).is_none() && b.element(module).is_none(),
    }
}
