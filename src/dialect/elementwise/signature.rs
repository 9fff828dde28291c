//! The rules on the types of elementwise ops.

use crate::ir::{DYNAMIC, Module, Op, Type, TypeKind, Value, Verdict};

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
    /// One type for the operands and the results.
    Uniform(Class),
    /// `index` throughout.
    Index,
    /// One type for the operands, and a boolean of that shape.
    Test(Class),
    /// Two of `index`, and an `i1`.
    IndexTest,
    /// A sum and its carry.
    Carry,
    /// A float and an integer of its shape, to that float.
    Power,
    /// To a wider type of the class. A second operand is a scale.
    Extend(Class),
    /// To a narrower type of the class. A second operand is a scale.
    Truncate(Class),
    /// From one class to another.
    Convert(Class, Class),
    /// Between `index` and a signless integer.
    IndexCast,
    /// Between a scalar `index` and an integer of any signedness.
    ScalarIndexCast,
    /// Between types of one width.
    SameWidth,
}

impl Signature {
    #[inline]
    pub(super) fn verify(self, module: &Module, op: Op) -> Verdict {
        let (operands, results) = (op.operands(module), op.results(module));
        let (input, output) = (operands[0].ty(module), results[0].ty(module));
        let uniform = |class: Class, results: &[Value]| {
            let same = |values: &[Value]| values.iter().all(|value| value.ty(module) == input);
            require(
                same(&operands[1..]) && same(results),
                "requires operands and results of one type",
            )?;
            class.expect(module, input)
        };
        let boolean = |ty: Type| {
            let fits = scalar_of(module, ty) == Type::I1 && same_shape(module, input, ty);
            require(fits, "requires a result of i1 with the shape of its operands")
        };
        let index = || require(input == Type::INDEX, "expects operands of type index");
        match self {
            Self::Uniform(class) => uniform(class, results),
            Self::Index => index().and(uniform(Class::Int, results)),
            Self::Test(class) => uniform(class, &[]).and(boolean(output)),
            Self::IndexTest => index().and(uniform(Class::Int, &[])).and(boolean(output)),
            Self::Carry => uniform(Class::Int, &results[..1]).and(boolean(results[1].ty(module))),
            Self::Power => {
                let power = operands[1].ty(module);
                Class::Float.expect(module, input).and(Class::Int.expect(module, power))?;
                require(input == output, "requires its base and its result to have one type")?;
                require(compatible_shape(module, input, power), ONE_SHAPE)
            }
            _ => self.verify_cast(module, input, output).and_then(|()| {
                let Some(scale) = operands.get(1).map(|scale| scale.ty(module)) else {
                    return Ok(());
                };
                Class::Float.expect(module, scale)?;
                require(
                    scale.element(module).is_none() || compatible_shape(module, input, scale),
                    ONE_SHAPE,
                )
            }),
        }
    }

    fn verify_cast(self, module: &Module, input: Type, output: Type) -> Verdict {
        let (from, to) = (input.element_or_self(module), output.element_or_self(module));
        let convert = |source: Class, target: Class| {
            source.expect(module, input).and(target.expect(module, output))
        };
        let widths = || from.bit_width(module).cmp(&to.bit_width(module));
        let with_index = |is_int: &dyn Fn(Type) -> bool| {
            (from == Type::INDEX && is_int(to)) || (to == Type::INDEX && is_int(from))
        };
        let is_fixed = |ty| Class::FixedInt.holds(module, ty);
        let castable = match self {
            Self::Extend(class) => convert(class, class).map(|()| widths().is_lt())?,
            Self::Truncate(class) => convert(class, class).map(|()| widths().is_gt())?,
            Self::Convert(source, target) => convert(source, target).map(|()| true)?,
            Self::IndexCast => with_index(&is_fixed),
            Self::ScalarIndexCast => {
                from == input && with_index(&|ty| matches!(ty.kind(module), TypeKind::Integer(..)))
            }
            _ => {
                let is_plain = |ty| is_fixed(ty) || Class::Float.holds(module, ty);
                is_plain(from) && is_plain(to) && widths().is_eq()
            }
        };
        let is_ranked = from == input || input.shape(module).is_some();
        require(castable && is_ranked, "has operand and result types that are cast incompatible")?;
        let fits = if input.is_memref(module) { compatible_shape } else { same_shape };
        require(fits(module, input, output), ONE_SHAPE)
    }
}

const ONE_SHAPE: &str = "requires operands and results of one shape";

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

/// Whether two types are scalars, or vectors or tensors that differ only in their elements.
pub(in crate::dialect) fn same_shape(module: &Module, a: Type, b: Type) -> bool {
    use TypeKind::{Tensor, Vector};
    match (a.kind(module), b.kind(module)) {
        (Vector { shape, scalable, .. }, Vector { shape: other, scalable: too, .. }) => {
            shape == other && scalable == too
        }
        (Tensor { shape, encoding, .. }, Tensor { shape: other, encoding: too, .. }) => {
            shape == other && encoding == too
        }
        _ => a.element(module).is_none() && b.element(module).is_none(),
    }
}

/// Whether the shaped operands of a valid op have one shape on every run. Otherwise it may have
/// undefined behaviour.
#[inline]
pub(in crate::dialect) fn shapes_surely_agree(module: &Module, op: Op) -> bool {
    let mut tensors = op.operands(module).iter().filter(|it| it.ty(module).is_tensor(module));
    let is_static =
        |it: &Value| it.ty(module).shape(module).is_some_and(|it| !it.contains(&DYNAMIC));
    let Some(first) = tensors.next() else { return true };
    tensors.all(|other| other == first || (is_static(first) && is_static(other)))
}

/// Whether two types may have the same shape at run time.
fn compatible_shape(module: &Module, a: Type, b: Type) -> bool {
    let both = |is: fn(Type, &Module) -> bool| is(a, module) && is(b, module);
    match (a.shape(module), b.shape(module)) {
        _ if !both(Type::is_tensor) && !both(Type::is_memref) => same_shape(module, a, b),
        (Some(a), Some(b)) => {
            let agree = |(&a, &b): (&i64, &i64)| a == b || a == DYNAMIC || b == DYNAMIC;
            a.len() == b.len() && a.iter().zip(b).all(agree)
        }
        _ => both(Type::is_tensor),
    }
}
