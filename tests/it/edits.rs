//! The rewriter's edits, transactions and listeners.

use crate::support::{seeded_bytes, seeds};
use crate::targets;

#[test]
fn random_edits_keep_the_links_consistent() {
    let applied: usize = seeds(40).map(|seed| targets::edits::run(&seeded_bytes(seed, 1500))).sum();
    assert!(applied > 1000, "only {applied} edits took effect");
}
