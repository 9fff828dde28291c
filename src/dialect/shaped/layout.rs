//! Where a memref's elements lie in its buffer, as far as its type tells.

use super::ensure;
use crate::ir::{
    AffineExpr, AffineOperator, Attribute, AttributeKind, DYNAMIC, Module, Shape, Type, TypeKind,
    Value, Verdict,
};

/// The element at `indices` lies at `offset + Σ indices[i] * strides[i]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StridedLayout {
    /// A number of elements, or [`DYNAMIC`].
    pub offset: i64,
    /// For each dimension, a number of elements or [`DYNAMIC`].
    pub strides: Shape,
}

/// The sum of two numbers that may be [`DYNAMIC`].
pub(crate) fn add(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.wrapping_add(b) }
}

/// The product of two numbers that may be [`DYNAMIC`].
pub(crate) fn multiply(a: i64, b: i64) -> i64 {
    if a != 0 && b != 0 && (a == DYNAMIC || b == DYNAMIC) { DYNAMIC } else { a.wrapping_mul(b) }
}

impl StridedLayout {
    /// The layout of a ranked memref type, unless it is not strided.
    pub fn of(module: &Module, ty: Type) -> Option<Self> {
        let shape = ty.shape(module).filter(|_| ty.is_memref(module))?;
        let Some(layout) = explicit_layout(module, ty) else { return Some(Self::row_major(shape)) };
        if let AttributeKind::Strided { strides, offset } = layout.kind(module) {
            return Some(Self { offset: *offset, strides: strides.clone() });
        }
        let [address] = &layout.as_affine_map(module)?.results[..] else { return None };
        let mut found = Self { offset: 0, strides: Shape::from_elem(0, shape.len()) };
        found.add_term(address, 1).map(|()| found)
    }

    /// MLIR takes the strides outside a dimension of size 0 to be unknown.
    fn row_major(shape: &[i64]) -> Self {
        let (mut strides, mut stride) = (Shape::from(shape), 1);
        for size in strides.iter_mut().rev() {
            let outer = multiply(stride, if *size == 0 { DYNAMIC } else { *size });
            (*size, stride) = (stride, outer);
        }
        Self { offset: 0, strides }
    }

    fn add_term(&mut self, term: &AffineExpr, factor: i64) -> Option<()> {
        match term {
            AffineExpr::Constant(number) => {
                self.offset = add(self.offset, multiply(*number, factor));
            }
            AffineExpr::Symbol(_) => self.offset = add(self.offset, multiply(DYNAMIC, factor)),
            AffineExpr::Dim(dim) => {
                let stride = self.strides.get_mut(*dim as usize)?;
                *stride = add(*stride, factor);
            }
            AffineExpr::Binary(AffineOperator::Add, terms) => {
                terms.iter().try_for_each(|term| self.add_term(term, factor))?;
            }
            AffineExpr::Binary(AffineOperator::Mul, sides) => {
                let [left, right] = &**sides;
                let (term, scale) = if has_dims(right) { (right, left) } else { (left, right) };
                let scale =
                    if let AffineExpr::Constant(number) = scale { *number } else { DYNAMIC };
                self.add_term(term, multiply(factor, scale))?;
            }
            AffineExpr::Binary(..) => return None,
        }
        Some(())
    }

    /// A memref type with this layout and `shape`, and the elements and memory space of `like`.
    pub fn memref_type(self, module: &mut Module, shape: &[i64], like: Type) -> Type {
        let Self { offset, strides } = self;
        let layout = module.intern_attribute(AttributeKind::Strided { strides, offset });
        memref_like(module, like, shape, Some(layout))
    }
}

fn has_dims(expression: &AffineExpr) -> bool {
    match expression {
        AffineExpr::Binary(_, sides) => sides.iter().any(has_dims),
        leaf => matches!(leaf, AffineExpr::Dim(_)),
    }
}

/// A memref type with the elements and memory space of `like`.
pub(crate) fn memref_like(
    m: &mut Module,
    like: Type,
    shape: &[i64],
    layout: Option<Attribute>,
) -> Type {
    let (element, memory_space) = (like.element_or_self(m), memory_space(m, like));
    m.intern_type(TypeKind::MemRef { shape: Some(shape.into()), element, layout, memory_space })
}

/// The layout of a memref type, unless it is the identity.
pub(crate) fn explicit_layout(m: &Module, ty: Type) -> Option<Attribute> {
    if let TypeKind::MemRef { layout, .. } = ty.kind(m) { *layout } else { None }
}

fn memory_space(m: &Module, ty: Type) -> Option<Attribute> {
    if let TypeKind::MemRef { memory_space, .. } = ty.kind(m) { *memory_space } else { None }
}

/// The layout of `value`, which must be strided. `role` names it in the message.
pub(crate) fn verify_strided(
    m: &Module,
    value: Value,
    role: &str,
) -> Result<StridedLayout, String> {
    StridedLayout::of(m, value.ty(m))
        .ok_or_else(|| format!("expects its {role} to be a memref with a strided layout"))
}

pub(crate) fn verify_same_memory_space(m: &Module, a: Value, b: Value) -> Verdict {
    ensure!(memory_space(m, a.ty(m)) == memory_space(m, b.ty(m)), "cannot change the memory space");
    Ok(())
}
