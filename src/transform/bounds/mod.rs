//! Transformations that cut up or renumber the trips of a loop.

mod clamps;
mod coalesce;
mod collapse_parallel;
mod fold_range;
mod normalize;
mod peel;
mod split;
mod strip_mine;
mod tile_parallel;
mod unroll;
mod unswitch;

pub use coalesce::coalesce;
pub use collapse_parallel::collapse_parallel;
pub use fold_range::{Versioned, fold_range};
pub use normalize::normalize;
pub use peel::{Peeled, peel_first, peel_last};
pub use split::{Split, split};
pub(super) use strip_mine::strip_mine_around;
pub use strip_mine::{StripMined, strip_mine};
pub use tile_parallel::{TileEdge, TiledParallel, tile_parallel};
pub use unroll::{Unrolled, unroll, unroll_fully};
pub use unswitch::{Unswitched, unswitch};

pub(super) const PASSES: &[fn() -> super::Pass] = &[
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
];
