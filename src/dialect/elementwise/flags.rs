//! The flags that elementwise ops carry as properties.

use crate::ir::{Attribute, Module, Op, Property};
use crate::rewrite::{EditError, Rewriter};

bitflags::bitflags! {
    /// Promises that an integer op does not wrap. A broken promise gives poison.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct OverflowFlags: u8 {
        /// No signed wrap.
        const NSW = 1;
        /// No unsigned wrap.
        const NUW = 1 << 1;
    }

    /// Licences to depart from strict IEEE arithmetic.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FastMathFlags: u8 {
        /// May be reassociated.
        const REASSOC = 1;
        /// Sees and gives no NaN.
        const NNAN = 1 << 1;
        /// Sees and gives no infinity.
        const NINF = 1 << 2;
        /// The sign of a zero does not matter.
        const NSZ = 1 << 3;
        /// May multiply by a reciprocal instead of dividing.
        const ARCP = 1 << 4;
        /// May be fused with another op.
        const CONTRACT = 1 << 5;
        /// May be approximated.
        const AFN = 1 << 6;
    }
}

/// How a set of flags is written, as in `#arith.overflow<nsw, nuw>`.
pub(in crate::dialect) struct Spelling {
    pub(super) keyword: &'static str,
    /// The name of each bit, the lowest first.
    names: &'static [&'static str],
    all: Option<&'static str>,
    separator: &'static str,
}

impl Spelling {
    pub(super) const OVERFLOW: Self =
        Self { keyword: "overflow", names: &["nsw", "nuw"], all: None, separator: ", " };
    pub(super) const FASTMATH: Self = Self {
        keyword: "fastmath",
        names: &["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"],
        all: Some("fast"),
        separator: ",",
    };

    fn every_bit(&self) -> u8 {
        (1 << self.names.len()) - 1
    }

    pub(super) fn bits_of(&self, name: &str) -> Option<u8> {
        match name {
            "none" => Some(0),
            _ if Some(name) == self.all => Some(self.every_bit()),
            _ => self.names.iter().position(|&known| known == name).map(|bit| 1 << bit),
        }
    }

    fn read(&self, module: &Module, attribute: Attribute) -> Option<u8> {
        let text = attribute.as_opaque(module)?.strip_prefix("arith.")?;
        let list = text.strip_prefix(self.keyword)?.strip_prefix('<')?.strip_suffix('>')?;
        list.split(',').try_fold(0, |bits, name| Some(bits | self.bits_of(name.trim())?))
    }

    fn of(&self, module: &Module, op: Op, property: &str) -> u8 {
        op.property(module, property).and_then(|flags| self.read(module, flags)).unwrap_or(0)
    }

    /// The flags as they stand after the dialect's name: `overflow<nsw>`.
    pub(super) fn text(&self, bits: u8) -> String {
        let set = self.names.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
        let list = match self.all {
            _ if bits == 0 => "none".into(),
            Some(all) if bits == self.every_bit() => all.into(),
            _ => set.map(|(_, &name)| name).collect::<Vec<_>>().join(self.separator),
        };
        format!("{}<{list}>", self.keyword)
    }

    pub(super) fn attribute(&self, module: &mut Module, bits: u8) -> Attribute {
        module.opaque_attr(&format!("arith.{}", self.text(bits)))
    }
}

pub(in crate::dialect) const OVERFLOW: Property =
    Property::optional("overflowFlags", |module, flags| {
        Spelling::OVERFLOW.read(module, flags).is_some()
    })
    .with_default("#arith.overflow<none>");

/// The fast-math flags of the few ops on which `none` is not the same as no attribute.
pub(in crate::dialect) const OPTIONAL_FASTMATH: Property =
    Property::optional("fastmath", |module, flags| {
        Spelling::FASTMATH.read(module, flags).is_some()
    });

pub(in crate::dialect) const FASTMATH: Property =
    OPTIONAL_FASTMATH.with_default("#arith.fastmath<none>");

pub(in crate::dialect) const EXACT: Property =
    Property::optional("isExact", |_, unit| unit == Attribute::UNIT);

pub(in crate::dialect) const ROUNDING: Property =
    Property::optional("roundingmode", |module, mode| {
        mode.ty(module) == Some(crate::ir::Type::I32) && matches!(mode.as_int(module), Some(0..5))
    });

/// The overflow flags of `op`; none if it cannot have any.
pub fn overflow_flags(module: &Module, op: Op) -> OverflowFlags {
    OverflowFlags::from_bits_retain(Spelling::OVERFLOW.of(module, op, OVERFLOW.name))
}

/// Sets the overflow flags of an `addi`, `subi`, `muli`, `shli` or `trunci`.
pub fn set_overflow_flags(
    rewriter: &mut Rewriter,
    op: Op,
    flags: OverflowFlags,
) -> Result<(), EditError> {
    let value = (!flags.is_empty()).then(|| Spelling::OVERFLOW.attribute(rewriter, flags.bits()));
    rewriter.set_property(op, OVERFLOW.name, value)
}

/// The fast-math flags of `op`; none if it cannot have any.
pub fn fastmath_flags(module: &Module, op: Op) -> FastMathFlags {
    FastMathFlags::from_bits_retain(Spelling::FASTMATH.of(module, op, FASTMATH.name))
}

/// Sets the fast-math flags of an op on floats.
pub fn set_fastmath_flags(
    rewriter: &mut Rewriter,
    op: Op,
    flags: FastMathFlags,
) -> Result<(), EditError> {
    let value = (!flags.is_empty()).then(|| Spelling::FASTMATH.attribute(rewriter, flags.bits()));
    rewriter.set_property(op, FASTMATH.name, value)
}

/// Whether a division or right shift promises to lose nothing. A broken promise gives poison.
pub fn is_exact(module: &Module, op: Op) -> bool {
    op.property(module, EXACT.name).is_some()
}
