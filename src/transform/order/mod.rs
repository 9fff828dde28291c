//! Transformations that change the order of the trips, where [`Legality`](super::Legality) allows.

mod distribute;
mod fuse;
mod interchange;
mod jam;
mod parallelize;
mod software_pipeline;
mod tile;
mod triangle;

pub use distribute::distribute;
pub use fuse::{fuse, fuse_parallel};
pub use interchange::interchange;
pub use jam::{Jammed, unroll_and_jam};
pub use parallelize::for_to_parallel;
pub use software_pipeline::{MAX_STAGES, schedule_early_loads, software_pipeline};
pub use tile::{Tiled, tile};

pub(super) const PASSES: &[fn() -> super::Pass] = &[
    tile::pass,
    interchange::pass,
    jam::pass,
    fuse::pass,
    fuse::parallel_pass,
    distribute::pass,
    parallelize::pass,
    software_pipeline::pass,
];
