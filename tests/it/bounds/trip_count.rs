//! `build_trip_count`, against a counter that the loop carries.

use loopwright::arith::CmpIPredicate;
use loopwright::prelude::*;
use loopwright::{cf, generate};

use crate::support::seeds;
use crate::targets::refines;

#[test]
fn the_built_count_is_that_of_the_trips_made() {
    let mut counted = 0;
    for seed in seeds(150) {
        let before = generate::from_seed(seed);
        let mut after = before.clone();
        let rewriter = &mut Rewriter::new(&mut after);
        for old in before.find::<ForOp>() {
            let Ok(built) = transform::build_trip_count(rewriter, old) else { continue };
            let [zero, one] = [0, 1].map(|n| arith::constant_index(&mut rewriter.before(old), n));
            let new = scf::replace_loop_keeping_init_uses(rewriter, old, &[zero], |b, count| {
                Ok([arith::addi(b, count[0], one)])
            });
            let (new, b) = (new.unwrap(), &mut rewriter.before(old));
            let made = *new.results(b).last().unwrap();
            let is_right = arith::cmpi(b, CmpIPredicate::Eq, built, made);
            cf::assert(b, is_right, "the count is right");
            rewriter.erase(old).unwrap();
            counted += 1;
        }
        after.verify().unwrap();
        assert_ne!(refines(&before, &after), Some(false), "seed {seed}:\n{after}");
    }
    assert!(counted >= seeds(150).end, "only {counted} loops were counted");
}
