//! What a run watches, and how far it may go.

/// What an [`Interpreter`](super::Interpreter) watches. Each is off by default, and then free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Makes it undefined behaviour for two parallel iterations to touch one cell, one writing and
    /// not both atomically, and notes the events and atomics that make a parallel loop loose.
    pub detect_races: bool,
    /// Lists the blocks that ran, in [`Run::blocks`](super::Run::blocks).
    pub record_blocks: bool,
    /// Lists the accesses to memory, in [`Run::accesses`](super::Run::accesses).
    pub record_accesses: bool,
    /// Fills each buffer that the program allocates with made-up numbers instead of poison, and
    /// lists its last contents in [`Run::allocations`](super::Run::allocations).
    pub observe_allocations: bool,
    /// Sets [`Run::may_have_rounded`](super::Run::may_have_rounded) only if an op gives a float
    /// that is too large or too fine for sums and products to be exact.
    pub watch_rounding: bool,
}

/// Where a run is cut off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most [steps](super::Run::steps). Unlimited by default.
    pub fuel: u64,
    /// For each step of fuel, how many elements the ops on vectors, tensors and whole buffers may
    /// handle besides: 32 by default. An access that is watched counts as several.
    pub elements_per_step: u64,
    /// The most calls in progress: 100,000 by default.
    pub call_depth: usize,
    /// The most bytes in buffers, vectors, tensors and frames: 2 GiB by default.
    pub memory: usize,
    /// The most bytes in recorded events, accesses and allocations: 512 MiB by default.
    pub trace: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel: u64::MAX,
            elements_per_step: 32,
            call_depth: 100_000,
            memory: 2 << 30,
            trace: 512 << 20,
        }
    }
}
