//! What `arith`, `index` and `math` share: an op that applies one scalar function to scalars, or
//! to each element of vectors and tensors, is one row of a table.

pub(super) mod flags;
pub(super) mod signature;

use crate::ir::{OpDefinition, Property, Traits};
use flags::{FASTMATH, OVERFLOW};
use signature::Signature;

/// Declares a dialect's elementwise ops: for each row a builder, and its entry in `ELEMENTWISE`.
/// A row that ends in `-> ty` takes its result type; the others have their first operand's.
macro_rules! elementwise_ops {
    ($dialect:literal; $($(#[$doc:meta])* $name:ident($($operand:ident),+) $(-> $ty:ident)? = $row:expr;)*) => {
        $(
            $(#[$doc])*
            #[inline]
            pub fn $name(
                b: &mut $crate::rewrite::Builder,
                $($operand: $crate::ir::Value,)+
                $($ty: $crate::ir::Type)?
            ) -> $crate::ir::Value {
                let operands = [$($operand),+];
                let ty = [$($ty,)? operands[0].ty(b)][0];
                b.op(concat!($dialect, ".", stringify!($name))).operands(&operands).value(ty)
            }
        )*

        const ELEMENTWISE: &[(&str, u32, $crate::dialect::elementwise::Row)] = &[$((
            concat!($dialect, ".", stringify!($name)),
            [$(stringify!($operand)),+].len() as u32,
            $row,
        )),*];
    };
}
pub(super) use elementwise_ops;

/// Everything that tells one elementwise op from another.
#[derive(Clone, Copy)]
pub(super) struct Row {
    signature: Signature,
    traits: Traits,
    properties: &'static [Property],
}

impl Row {
    pub(super) const fn new(signature: Signature) -> Self {
        Self { signature, traits: Traits::PURE, properties: &[] }
    }

    pub(super) const fn commutative(self) -> Self {
        Self { traits: self.traits.union(Traits::COMMUTATIVE), ..self }
    }

    pub(super) const fn divides(self) -> Self {
        Self { traits: self.traits.difference(Traits::SPECULATABLE), ..self }
    }

    pub(super) const fn with(self, properties: &'static [Property]) -> Self {
        Self { properties, ..self }
    }

    pub(super) const fn overflow(self) -> Self {
        self.with(&[OVERFLOW])
    }

    pub(super) const fn fastmath(self) -> Self {
        self.with(&[FASTMATH])
    }

    pub(super) fn define(self, name: &str, operands: u32) -> OpDefinition {
        let definition = OpDefinition::new(name)
            .arity(operands, self.signature.result_count())
            .traits(self.traits)
            .verify(move |module, op| self.signature.verify(module, op));
        self.properties.iter().copied().fold(definition, OpDefinition::property)
    }
}
