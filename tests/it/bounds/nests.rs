//! Nests and parallel loops, with edge values in each dimension.

use fastrand::Rng;
use loopwright::interp::Datum;

use super::{FUEL, PRIME, Tally, Ty, mix};
use crate::support::seeds;

/// Bounds `%lbN`, `%ubN` and `%stepN` for loops of some types.
struct Dimensions {
    parameters: String,
    definitions: String,
    inputs: Vec<Vec<Datum>>,
}

impl Dimensions {
    fn new(random: &mut Rng, types: &[Ty]) -> Self {
        let (mut parameters, mut definitions, mut inputs) =
            (Vec::new(), String::new(), vec![Vec::new(); 24]);
        for (level, &ty) in types.iter().enumerate() {
            let triple = ty.triple(random, 6);
            for (name, number) in ["lb", "ub", "step"].into_iter().zip(triple) {
                parameters.push(format!("%{name}{level}_in: {}", ty.name));
                definitions += &ty.operand(random, &format!("{name}{level}"), number);
            }
            for input in &mut inputs {
                let [lower, upper, step] = triple.map(|number| ty.datum(number));
                // A loop that is never reached may have any bounds.
                input.extend(match random.u8(..12) {
                    0 => [lower, Datum::Poison, Datum::Poison],
                    1 => [lower, upper, ty.datum(0)],
                    2 | 3 => [upper, lower, step],
                    4..8 => triple.map(|number| ty.datum(number + random.i128(-2..=2))),
                    _ => [lower, upper, step],
                });
            }
        }
        Self { parameters: parameters.join(", "), definitions, inputs }
    }
}

#[test]
fn coalesced_nests_visit_the_same_points_in_order() {
    let mut tally = Tally::default();
    for seed in seeds(250) {
        let random = &mut Rng::with_seed(seed);
        let (first, is_mixed) = (Ty::random(random), random.bool());
        let types: Vec<Ty> = (0..random.usize(2..=3))
            .map(|_| if is_mixed { Ty::random(random) } else { first })
            .collect();
        let Dimensions { parameters, definitions, inputs } = Dimensions::new(random, &types);
        let depth = types.len();
        let mut nest = mix(&format!("r{depth}"), &format!("h{depth}"), &format!("p{depth}"));
        for (at, ty) in types.iter().enumerate().rev() {
            let (next, keyword, wide) =
                (at + 1, ty.keyword(), ty.widen(&format!("w{at}"), &format!("i{at}")));
            let (point, ty) =
                (mix(&format!("p{next}"), &format!("p{at}"), &format!("w{at}")), ty.name);
            nest = format!(
                "%r{at} = scf.for {keyword} %i{at} = %lb{at} to %ub{at} step %step{at} iter_args(%h{next} = %h{at}) -> i64 : {ty} {{
                   {wide}{point}{nest}
                   scf.yield %r{next} : i64
                 }}"
            );
        }
        let text = format!(
            "func.func @main({parameters}) -> i64 {{
               {PRIME}{definitions}
               %h0 = arith.constant 1 : i64
               %p0 = arith.constant 2 : i64
               {nest}
               return %r0 : i64
             }}"
        );
        let pipelines =
            ["scf-for-loop-coalescing", "scf-for-loop-coalescing{depth=2}", "scf-outline-loops"];
        tally.compare(&text, &pipelines, &inputs, FUEL);
    }
    tally.assert_each_reached(1000);
}

#[test]
fn parallel_loops_visit_each_point_once() {
    let mut tally = Tally::default();
    for seed in seeds(150) {
        let random = &mut Rng::with_seed(seed);
        let Dimensions { parameters, definitions, inputs } =
            Dimensions::new(random, &[Ty::new("index", false); 3]);
        let combiner = match random
            .choice(["addi", "addi", "muli", "xori", "minsi", "maxsi", "minui", "andi", ""])
        {
            Some("") => "%t = arith.addi %x, %y : i64\n%z = arith.addi %t, %prime : i64".into(),
            name => format!("%z = arith.{} %y, %x : i64", name.unwrap()),
        };
        let mut point = "%p0 = arith.constant 1 : i64\n".to_owned();
        for at in 0..3 {
            point += &format!("%w{at} = arith.index_cast %i{at} : index to i64\n");
            point += &mix(&format!("q{at}"), &format!("p{at}"), &format!("w{at}"));
            point += &format!("%p{} = arith.xori %q{at}, %w{at} : i64\n", at + 1);
        }
        let text = format!(
            "func.func @main({parameters}) -> i64 {{
               {PRIME}{definitions}
               %r = scf.parallel (%i0, %i1, %i2) = (%lb0, %lb1, %lb2) to (%ub0, %ub1, %ub2)
                   step (%step0, %step1, %step2) init (%prime) -> i64 {{
                 {point}
                 scf.reduce(%p3 : i64) {{
                 ^bb0(%x: i64, %y: i64):
                   {combiner}
                   scf.reduce.return %z : i64
                 }}
               }}
               return %r : i64
             }}"
        );
        let pipelines = [
            "scf-parallel-loop-collapsing",
            "scf-parallel-loop-collapsing{collapsed-indices-0=2,0 collapsed-indices-1=1}",
            "scf-parallel-loop-tiling{parallel-loop-tile-sizes=2,3}",
            "scf-parallel-loop-tiling{parallel-loop-tile-sizes=1,4,2}",
            "scf-parallel-loop-tiling{parallel-loop-tile-sizes=3,1,2 no-min-max-bounds}",
            "scf-parallel-for-to-nested-fors",
            "convert-scf-to-cf",
        ];
        tally.compare(&text, &pipelines, &inputs, FUEL);
    }
    tally.assert_each_reached(300);
}
