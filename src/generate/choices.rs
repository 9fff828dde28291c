//! Bytes, read as choices.
//!
//! Zero always picks the plainest alternative, and past their end the bytes are zeros. So cutting
//! or lowering bytes simplifies a program.

/// The bytes that have not been read yet.
pub(crate) struct Choices<'b>(&'b [u8]);

/// A well-mixed number that depends on `seed` and `position` alone: SplitMix64. It is written out
/// because a seed must name the same program whatever versions of other crates are in use.
pub(crate) fn scramble(seed: u64, position: u64) -> u64 {
    let mut bits = seed.wrapping_add(position.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// At least `len` bytes that depend on `seed` alone.
pub(crate) fn expand(seed: u64, len: usize) -> Vec<u8> {
    let words = (0..len.div_ceil(8) as u64).map(|word| scramble(seed, word).to_le_bytes());
    words.collect::<Vec<_>>().into_flattened()
}

impl<'b> Choices<'b> {
    pub(crate) fn new(bytes: &'b [u8]) -> Self {
        Self(bytes)
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    /// A number from `min` to `max`, both included.
    pub(crate) fn between(&mut self, min: i128, max: i128) -> i128 {
        let span = (max - min) as u128;
        // The same as below, without a division of 128 bits.
        if (1..64).contains(&span) {
            return min + i128::from(self.byte() % (span as u8 + 1));
        }
        let mut number = 0;
        // The spare bits keep the remainder close to uniform.
        let mut needed = span << 2;
        while needed > 0 {
            number = number << 8 | u128::from(self.byte());
            needed >>= 8;
        }
        min + (number % (span + 1)) as i128
    }

    /// A number below `count`.
    pub(crate) fn below(&mut self, count: usize) -> usize {
        self.between(0, count as i128 - 1) as usize
    }

    /// True `eighths` times out of eight.
    pub(crate) fn odds(&mut self, eighths: u8) -> bool {
        self.byte() % 8 + eighths > 7
    }

    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// One of `items`, more often a late one.
    pub(crate) fn recent<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        let last = items.len().checked_sub(1)?;
        Some(items[last - self.below(items.len()).min(self.below(items.len()))])
    }

    /// The position of one of `weights`, in proportion to them; `None` where all are zero.
    pub(crate) fn weighted(&mut self, weights: &[usize]) -> Option<usize> {
        let total: usize = weights.iter().sum();
        let mut left = (total > 0).then(|| self.below(total))?;
        weights
            .iter()
            .position(|&weight| left.checked_sub(weight).map(|rest| left = rest).is_none())
    }
}
