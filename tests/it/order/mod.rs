//! Dependences, and the transformations that reorder trips.

mod analysis;
mod custom;
mod loops;
mod transforms;

use loopwright::transform::{Passes, Pipeline};

use crate::support::{seeded_bytes, seeds};
use crate::targets;

#[test]
fn no_traced_dependence_is_denied() {
    let pairs: usize =
        seeds(100).map(|seed| targets::dependences::run(&seeded_bytes(seed, 800))).sum();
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

#[test]
fn reordered_programs_of_every_kind_pass_the_check() {
    let passes = Passes::default();
    let mut fired = [0; targets::order::PASSES.len()];
    for seed in seeds(60) {
        let before = loopwright::generate::from_seed(seed);
        for ((name, options), fired) in targets::order::PASSES.iter().zip(&mut fired) {
            let (mut after, mut pipeline) = (before.clone(), Pipeline::new());
            pipeline.push(&passes, name, options[seed as usize % options.len()]).unwrap();
            let applied = pipeline.run(&mut after).unwrap()[0].applied;
            if applied > 0 {
                after.verify().unwrap_or_else(|fault| panic!("{name} on seed {seed}: {fault}"));
                let verdict = loopwright::check(&before, &after);
                verdict.unwrap_or_else(|fault| panic!("{name} on seed {seed}: {fault}"));
            }
            *fired += applied;
        }
    }
    eprintln!("fired {fired:?}");
    assert!(fired.iter().sum::<usize>() > 60, "{fired:?}");
}
