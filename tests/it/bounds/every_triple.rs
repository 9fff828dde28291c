//! Every well-defined `i8` lower bound, upper bound and step, passed at run time.

use fastrand::Rng;

use super::single_loops::FAMILIES;
use super::{PRIME, Tally, Ty, mix};
use crate::support::seeds;

/// Compares each transformation on every upper bound that is well defined with one of `rows`, a
/// lower bound and a step. `step` defines `%step`. Returns the number of triples.
fn compare_rows(ty: Ty, step: &str, rows: &[[i128; 2]]) -> i128 {
    let (min, max) = (ty.numbers.min(), ty.numbers.max());
    // The upper bounds from the least one up to the last value that the loop can step to.
    let count = |&[lower, step]: &[i128; 2]| max - (max - lower) % step - min + 1;
    let input = |row: &[i128; 2]| {
        vec![ty.datum(row[0]), ty.datum(row[1]), Ty::new("i32", false).datum(count(row))]
    };
    let inputs: Vec<_> = rows.iter().map(input).collect();
    let (least, hash) = (ty.constant("least", min), mix("new", "old", "seen"));
    let main = format!(
        "func.func @main(%lb: i8, %step: i8, %count: i32) -> i64 {{
           {PRIME}{least}
           %c0 = arith.constant 0 : i32
           %c1 = arith.constant 1 : i32
           %hash = scf.for %k = %c0 to %count step %c1 iter_args(%old = %prime) -> i64 : i32 {{
             %offset = arith.trunci %k : i32 to i8
             %ub = arith.addi %least, %offset : i8
             %seen = func.call @kernel(%lb, %ub, %step) : (i8, i8, i8) -> i64
             {hash}
             scf.yield %new : i64
           }}
           return %hash : i64
         }}"
    );
    let mut tally = Tally::default();
    for family in &FAMILIES {
        let kernel =
            family.function("kernel", ty, step).replace("%lb_in", "%lb").replace("%ub_in", "%ub");
        let kernel = if step.is_empty() { kernel.replace("%step_in", "%step") } else { kernel };
        tally.compare(&(kernel + &main), family.pipelines, &inputs, u64::MAX);
    }
    // A constant step leaves some transformations nothing to do.
    tally.0.retain(|_, runs| step.is_empty() || *runs > 0);
    tally.assert_each_reached(rows.len());
    rows.iter().map(count).sum()
}

fn rows(ty: Ty, steps: impl Iterator<Item = i128>) -> Vec<[i128; 2]> {
    steps
        .flat_map(|step| (ty.numbers.min()..=ty.numbers.max()).map(move |lower| [lower, step]))
        .collect()
}

fn compare_all(unsigned: bool) -> i128 {
    let ty = Ty::new("i8", unsigned);
    compare_rows(ty, "", &rows(ty, 1..=ty.numbers.max()))
}

#[test]
fn a_sample_visits_the_same_values() {
    for seed in seeds(2) {
        let (random, ty) = (&mut Rng::with_seed(seed), Ty::new("i8", seed % 2 == 1));
        let row = |_| [ty.edge(random), ty.triple(random, 1)[2].max(3)];
        compare_rows(ty, "", &(0..6).map(row).collect::<Vec<_>>());
    }
}

#[test]
#[ignore = "exhaustive; run it in release"]
fn every_signed_triple_visits_the_same_values() {
    println!("{} triples", compare_all(false));
}

#[test]
#[ignore = "exhaustive; run it in release"]
fn every_unsigned_triple_visits_the_same_values() {
    println!("{} triples", compare_all(true));
}

#[test]
#[ignore = "exhaustive; run it in release"]
fn every_pair_of_bounds_with_a_constant_step_visits_the_same_values() {
    for ty in [false, true].map(|unsigned| Ty::new("i8", unsigned)) {
        for step in [1, 3, 42, 43, 63, 64, 85, 86, 127, 128, 255]
            .into_iter()
            .filter(|&step| ty.numbers.holds(step))
        {
            compare_rows(ty, &ty.constant("step", step), &rows(ty, step..=step));
        }
    }
}
