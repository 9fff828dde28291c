//! Dependences, and the transformations that reorder trips.

mod analysis;
mod custom;
mod loops;
mod transforms;

use crate::support::{seeded_bytes, seeds};
use crate::targets;

#[test]
fn no_traced_dependence_is_denied() {
    let pairs: usize = seeds(100).map(|seed| targets::dependences::run(&seeded_bytes(seed, 800))).sum();
    eprintln!("{pairs} pairs of accesses");
    assert!(pairs > 5_000, "only {pairs} pairs of accesses");
}

#[test]
fn reordered_nests_keep_their_results() {
    let mut fired = [0; targets::order::PASSES.len()];
    for seed in seeds(100) {
        let counts = targets::order::run(&seeded_bytes(seed, 800));
        fired.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    }
    for ((name, _), count) in targets::order::PASSES.iter().zip(fired) {
        eprintln!("{name} fired {count} times");
        assert!(count > 0, "{name} never fired");
    }
}
