//! Turning one kind of loop into another.

mod for_to_while;
mod outline;
mod rotate;
mod sequentialize;
mod to_cf;
mod while_to_for;

pub use for_to_while::for_to_while;
pub use outline::{Outlined, outline, outline_region};
pub use rotate::rotate_while;
pub(super) use sequentialize::build_nest;
pub use sequentialize::{forall_to_for, forall_to_parallel, parallel_to_for};
pub use to_cf::lower_to_cf;
pub use while_to_for::while_to_for;

pub(super) const PASSES: &[fn() -> super::Pass] = &[
    for_to_while::pass,
    while_to_for::pass,
    rotate::pass,
    sequentialize::forall_to_for_pass,
    sequentialize::forall_to_parallel_pass,
    sequentialize::parallel_to_for_pass,
    to_cf::pass,
    outline::pass,
];
