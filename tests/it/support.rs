//! What the tests share.

/// `len` bytes that depend on `seed` alone.
pub fn seeded_bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(|| random.u8(..)).take(len).collect()
}

/// The seeds of a property test: `count` of them, times `LOOPWRIGHT_EFFORT` if that is set.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let effort = std::env::var("LOOPWRIGHT_EFFORT").map(|text| text.parse().expect("a number"));
    0..count * effort.unwrap_or(1)
}
