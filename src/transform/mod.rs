//! Transformations, each as a function and as a [`Pass`], and [`Pipeline`]s of passes.
//!
//! A transformation first decides and then edits. It returns what it made, or the reason why it
//! [declined](Declined).

mod band;
mod canonicalize;
mod clamps;
mod coalesce;
mod collapse_parallel;
mod copies;
mod cse;
mod dce;
mod declined;
mod distribute;
mod edges;
mod fold_range;
mod for_to_while;
mod fuse;
mod interchange;
mod invariant;
mod jam;
mod legality;
mod motion;
mod normalize;
mod number;
mod options;
mod outline;
mod parallelize;
mod pass;
mod peel;
mod pipeline;
mod rotate;
mod sequentialize;
mod software_pipeline;
mod split;
mod strength_reduce;
mod strip_mine;
mod test_new_yields;
mod threads;
mod tile;
mod tile_parallel;
mod to_cf;
mod triangle;
mod trips;
mod unroll;
mod unswitch;
mod while_to_for;

pub use canonicalize::{canonical_patterns, canonicalize, canonicalize_with};
pub use coalesce::coalesce;
pub use collapse_parallel::collapse_parallel;
pub use copies::MAX_COPIED_OPS;
pub use cse::cse;
pub use dce::dce;
pub use declined::Declined;
pub use distribute::distribute;
pub use fold_range::{Versioned, fold_range};
pub use for_to_while::for_to_while;
pub use fuse::{fuse, fuse_parallel};
pub use interchange::interchange;
pub use jam::{Jammed, unroll_and_jam};
pub use legality::{Conflict, Legality};
pub use motion::{hoist_invariants, hoist_subsets, promote_memory};
pub use normalize::normalize;
pub use options::{OptionInfo, OptionValue, PassOption};
pub use outline::{Outlined, outline, outline_region};
pub use parallelize::for_to_parallel;
pub use pass::{Pass, PassError, PassReport, PassRun, Remark};
pub use peel::{Peeled, peel_first, peel_last};
pub use pipeline::{Passes, Pipeline, PipelineError};
pub use rotate::rotate_while;
pub use sequentialize::{forall_to_for, forall_to_parallel, parallel_to_for};
pub use software_pipeline::{MAX_STAGES, schedule_early_loads, software_pipeline};
pub use split::{Split, split};
pub use strength_reduce::strength_reduce;
pub use strip_mine::{StripMined, strip_mine};
pub use threads::ThreadPool;
pub use tile::{Tiled, tile};
pub use tile_parallel::{TileEdge, TiledParallel, tile_parallel};
pub use to_cf::lower_to_cf;
pub use unroll::{Unrolled, unroll, unroll_fully};
pub use unswitch::{Unswitched, unswitch};
pub use while_to_for::while_to_for;

/// The built-in passes, in the order in which the command lists them.
const BUILT_IN: &[fn() -> Pass] = &[
    // New yields.
    test_new_yields::pass,
    strength_reduce::pass,
    // Clean-up.
    canonicalize::pass,
    cse::pass,
    dce::pass,
    // Bounds.
    unroll::pass,
    peel::pass,
    normalize::pass,
    fold_range::pass,
    split::pass,
    strip_mine::pass,
    coalesce::pass,
    unswitch::pass,
    collapse_parallel::pass,
    tile_parallel::pass,
    // Form.
    for_to_while::pass,
    while_to_for::pass,
    rotate::pass,
    sequentialize::forall_to_for_pass,
    sequentialize::forall_to_parallel_pass,
    sequentialize::parallel_to_for_pass,
    to_cf::pass,
    outline::pass,
    // Motion.
    motion::hoist_pass,
    motion::subsets_pass,
    motion::memory_pass,
    // Order.
    tile::pass,
    interchange::pass,
    jam::pass,
    fuse::pass,
    fuse::parallel_pass,
    distribute::pass,
    parallelize::pass,
    software_pipeline::pass,
];

impl Default for Passes {
    /// The built-in passes.
    fn default() -> Self {
        let mut passes = Self::empty();
        BUILT_IN.iter().for_each(|pass| passes.register(pass()));
        passes
    }
}
