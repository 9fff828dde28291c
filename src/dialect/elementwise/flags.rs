//! The flags that elementwise ops carry as properties.

use crate::interp::{Promises, Rounding};
use crate::ir::{Attribute, Module, Op, Property, Type};
use crate::rewrite::{EditError, Rewriter};
use crate::text::{Enumeration, Spelling, Syntax};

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

static OVERFLOW_WORDS: Enumeration = Enumeration::flags("arith.overflow", &["nsw", "nuw"], ", ");
pub(crate) static FASTMATH_WORDS: Enumeration = Enumeration::flags(
    "arith.fastmath",
    &["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"],
    ",",
)
.with_all("fast");
const ROUNDING_WORDS: &[&str] =
    &["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"];

const OVERFLOW: Property =
    Property::optional("overflowFlags", |module, it| OVERFLOW_WORDS.value(module, it).is_some())
        .with_default("#arith.overflow<none>");
const OPTIONAL_FASTMATH: Property =
    Property::optional("fastmath", |module, it| FASTMATH_WORDS.value(module, it).is_some());
pub(crate) const FASTMATH: Property = OPTIONAL_FASTMATH.with_default("#arith.fastmath<none>");
const EXACT: Property = Property::optional("isExact", |_, unit| unit == Attribute::UNIT);
const ROUNDING: Property = Property::optional("roundingmode", |module, mode| {
    mode.ty(module) == Some(Type::I32) && matches!(mode.as_int(module), Some(0..5))
});

/// Which flags an op may carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::dialect) enum Flags {
    None,
    Overflow,
    Exact,
    FastMath,
    /// Fast-math flags of which `none` is not the same as no attribute.
    OptionalFastMath,
    /// A rounding mode, and optional fast-math flags.
    Rounding,
}

impl Flags {
    pub(super) fn properties(self) -> &'static [Property] {
        match self {
            Self::None => &[],
            Self::Overflow => &[OVERFLOW],
            Self::Exact => &[EXACT],
            Self::FastMath => &[FASTMATH],
            Self::OptionalFastMath => &[OPTIONAL_FASTMATH],
            Self::Rounding => &[ROUNDING, OPTIONAL_FASTMATH],
        }
    }

    pub(super) fn spell(self, syntax: Syntax) -> Syntax {
        let fastmath =
            |syntax: Syntax| syntax.spell(FASTMATH.name, Spelling::Enum(&FASTMATH_WORDS));
        match self {
            Self::None => syntax,
            Self::Overflow => syntax.spell(OVERFLOW.name, Spelling::Enum(&OVERFLOW_WORDS)),
            Self::Exact => syntax.spell(EXACT.name, Spelling::Unit),
            Self::FastMath | Self::OptionalFastMath => fastmath(syntax),
            Self::Rounding => {
                fastmath(syntax).spell(ROUNDING.name, Spelling::Keyword(Type::I32, ROUNDING_WORDS))
            }
        }
    }

    /// What the flags of `op` promise.
    #[inline]
    pub(super) fn promises(self, module: &Module, op: Op) -> Promises {
        match self {
            Self::Overflow => Promises::from_bits_retain(overflow_flags(module, op).bits()),
            Self::Exact if is_exact(module, op) => Promises::EXACT,
            _ => Promises::empty(),
        }
    }
}

/// The text of a format with the optional groups for `$flags` between `$head` and `$tail`.
macro_rules! format_with {
    ($flags:expr, $head:literal, $tail:literal) => {{
        use $crate::dialect::elementwise::flags::Flags;
        match $flags {
            Flags::None => concat!($head, " attr-dict ", $tail),
            Flags::Overflow => {
                concat!($head, " (`overflow` `` $overflowFlags^)? attr-dict ", $tail)
            }
            Flags::Exact => concat!($head, " (`exact` $isExact^)? attr-dict ", $tail),
            Flags::FastMath | Flags::OptionalFastMath => {
                concat!($head, " (`fastmath` `` $fastmath^)? attr-dict ", $tail)
            }
            Flags::Rounding => {
                concat!($head, " ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict ", $tail)
            }
        }
    }};
}
pub(in crate::dialect) use format_with;

#[inline]
fn read(module: &Module, op: Op, property: Property, words: &Enumeration) -> u8 {
    op.property(module, property.name).and_then(|it| words.value(module, it)).unwrap_or(0) as u8
}

fn write(
    rewriter: &mut Rewriter,
    op: Op,
    property: Property,
    words: &Enumeration,
    bits: u8,
) -> Result<(), EditError> {
    let value = (bits != 0).then(|| words.attribute(rewriter, bits.into()));
    rewriter.set_property(op, property.name, value)
}

/// How a narrowing of floats rounds.
pub(in crate::dialect) fn rounding(module: &Module, op: Op) -> Rounding {
    let mode = op.property(module, ROUNDING.name).and_then(|mode| mode.as_int(module));
    Rounding::ALL[mode.unwrap_or(0) as usize]
}

/// The overflow flags of `op`; none if it cannot have any.
#[inline]
pub fn overflow_flags(module: &Module, op: Op) -> OverflowFlags {
    OverflowFlags::from_bits_retain(read(module, op, OVERFLOW, &OVERFLOW_WORDS))
}

/// Sets the overflow flags of an `addi`, `subi`, `muli`, `shli` or `trunci`.
pub fn set_overflow_flags(
    rewriter: &mut Rewriter,
    op: Op,
    flags: OverflowFlags,
) -> Result<(), EditError> {
    write(rewriter, op, OVERFLOW, &OVERFLOW_WORDS, flags.bits())
}

/// The fast-math flags of `op`; none if it cannot have any.
#[inline]
pub fn fastmath_flags(module: &Module, op: Op) -> FastMathFlags {
    FastMathFlags::from_bits_retain(read(module, op, FASTMATH, &FASTMATH_WORDS))
}

/// Sets the fast-math flags of an op on floats.
pub fn set_fastmath_flags(
    rewriter: &mut Rewriter,
    op: Op,
    flags: FastMathFlags,
) -> Result<(), EditError> {
    write(rewriter, op, FASTMATH, &FASTMATH_WORDS, flags.bits())
}

/// Whether a division or right shift promises to lose nothing. A broken promise gives poison.
pub fn is_exact(module: &Module, op: Op) -> bool {
    op.property(module, EXACT.name).is_some()
}
