//! The options that each program draws for itself.
//!
//! A fault usually needs a few features together and none of many others. So a program does not
//! take a little of everything: it drops some features, and leans hard on others.

use super::Features;
use super::choices::{Choices, scramble};

/// Each `u8` is odds in eighths.
pub(super) struct Style {
    pub(super) features: Features,
    salt: u64,
    /// That a bound or a step is known only at run time.
    pub(super) opaque: u8,
    /// That bounds come from anywhere in their type, and are not just small.
    pub(super) wild: u8,
    /// That an induction variable is not an `index`.
    pub(super) narrow: u8,
    /// That a loop is unsigned.
    pub(super) unsigned: u8,
    /// That an operand is valid only if the loop around it runs.
    pub(super) traps: u8,
    /// That a yield is not an accumulation.
    pub(super) odd_yields: u8,
    /// That a subscript is just its loop's induction variable, so that loops may be reordered.
    pub(super) regular: u8,
    /// That a loop on memory only overwrites it.
    pub(super) fills: u8,
    /// That a constant stands next to its use, and not at the start of the function.
    pub(super) local_constants: u8,
}

impl Style {
    /// A style within the `allowed` features that keeps the `needed` ones.
    pub(super) fn draw(choices: &mut Choices, allowed: Features, needed: Features) -> Self {
        let salt = choices.between(0, 1 << 12) as u64;
        let dropped = if salt == 0 { 0 } else { scramble(salt, 1 << 16) & scramble(salt, 1 << 17) };
        let features = (allowed - Features::from_bits_truncate(dropped as u32)) | needed;
        let mut odds =
            |feature, levels: &[u8]| choices.pick(levels) * features.contains(feature) as u8;
        Self {
            features,
            salt,
            opaque: odds(Features::empty(), &[0, 2, 4, 7]),
            wild: odds(Features::empty(), &[0, 2, 4, 8]),
            narrow: odds(Features::NARROW_LOOPS, &[0, 0, 3, 8]),
            unsigned: odds(Features::UNSIGNED_LOOPS, &[0, 0, 2, 6]),
            traps: odds(Features::empty(), &[0, 0, 2, 6]),
            odd_yields: odds(Features::empty(), &[0, 1, 2, 4]),
            regular: odds(Features::empty(), &[0, 0, 6, 8]),
            fills: odds(Features::empty(), &[0, 0, 1, 7]),
            local_constants: odds(Features::empty(), &[0, 0, 0, 3]),
        }
    }

    pub(super) fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// How much this program likes the rule numbered `rule`.
    pub(super) fn liking(&self, rule: usize) -> usize {
        if self.salt == 0 { 1 } else { [0, 1, 1, 4][scramble(self.salt, rule as u64) as usize % 4] }
    }
}
