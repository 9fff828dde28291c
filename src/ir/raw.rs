//! Handles as plain numbers, for bindings to other languages.

use std::num::NonZeroU32;

use super::arena::Id;
use super::{Block, Module, Op, Region, Value};

/// A handle that can travel as a number, and is checked when it comes back.
pub trait RawHandle: Copy {
    /// The number.
    fn to_bits(self) -> u64;

    /// The handle with this number, if it names something in `module` that was not erased.
    fn from_bits(module: &Module, bits: u64) -> Option<Self>;
}

macro_rules! arena_handles {
    ($($handle:ident),*) => {$(
        impl RawHandle for $handle {
            fn to_bits(self) -> u64 {
                u64::from(self.0.generation.get()) << 32 | u64::from(self.0.slot)
            }

            fn from_bits(module: &Module, bits: u64) -> Option<Self> {
                // An even generation would match a dead slot.
                let generation = NonZeroU32::new((bits >> 32) as u32).filter(|it| it.get() % 2 == 1)?;
                Some(Self(Id { slot: bits as u32, generation })).filter(|&it| module.contains(it))
            }
        }
    )*};
}
arena_handles!(Op, Block, Region, Value);

/// Implements [`RawHandle`] for an index into one of the module's interners.
macro_rules! interned_handle {
    ($handle:ident in $interner:ident) => {
        impl super::RawHandle for $handle {
            fn to_bits(self) -> u64 {
                self.0.into()
            }

            fn from_bits(module: &Module, bits: u64) -> Option<Self> {
                (bits < module.$interner.len() as u64).then_some(Self(bits as u32))
            }
        }
    };
}
pub(super) use interned_handle;
