//! The fuzz target `pipeline`, on seeded bytes.

use std::collections::BTreeMap;

use crate::support::{seeded_bytes, seeds};
use crate::targets;

#[test]
fn random_pipelines_keep_what_programs_do() {
    let mut counts: BTreeMap<String, [usize; 2]> = BTreeMap::new();
    for (pass, fired) in
        seeds(60).flat_map(|seed| targets::pipeline::run(&seeded_bytes(seed, 2000)))
    {
        let [fires, runs] = counts.entry(pass).or_default();
        (*fires, *runs) = (*fires + usize::from(fired), *runs + 1);
    }
    for (pass, [fires, runs]) in &counts {
        println!("{pass} fired in {fires} of {runs} runs");
        assert!(*fires > 0 || *runs < 200, "{pass} never fires");
    }
    let fires: usize = counts.values().map(|count| count[0]).sum();
    assert!(fires >= 50, "only {fires} passes fired");
}
