//! One loop of any type, with bounds that are constants, partly known or unknown.

use fastrand::Rng;
use loopwright::interp::Datum;

use super::{FUEL, PRIME, Tally, Ty, mix};
use crate::support::seeds;

/// A body that defines `%seen` from `%i`, and the pipelines that have something to do with it.
pub struct Family {
    body: &'static str,
    pub pipelines: &'static [&'static str],
}

pub const FAMILIES: [Family; 4] = [
    Family {
        body: "%seen = arith.ori %i, %i : TYPE",
        pipelines: &[
            "scf-for-loop-unroll{only=it factor=2}",
            "scf-for-loop-unroll{only=it factor=3}",
            "scf-for-loop-peeling{only=it peel-front}",
            "scf-for-loop-normalize{only=it}",
            "scf-for-loop-split{only=it at=3}",
            "scf-for-loop-strip-mine{only=it size=3}",
            "scf-for-to-while{only=it}",
            "scf-for-to-while{only=it},scf-uplift-while-to-for",
            "scf-for-to-while{only=it},scf-rotate-while",
            "convert-scf-to-cf{only=it}",
        ],
    },
    Family {
        body: "%left = arith.subi %ub, %i : TYPE
               %size = arith.minSIGNi %left, %step : TYPE
               %next = arith.addi %i, %step : TYPE
               %end = arith.minSIGNi %next, %ub : TYPE
               %seen = arith.addi %size, %end : TYPE",
        pipelines: &["scf-for-loop-peeling{only=it}"],
    },
    Family {
        body: "%one = arith.constant 1 : TYPE
               %three = arith.constant THREE : TYPE
               %moved = arith.addi %one, %i : TYPE
               %scaled = arith.muli %moved, %three : TYPE
               %seen = arith.subi %scaled, %three : TYPE",
        pipelines: &["scf-for-loop-range-folding{only=it}"],
    },
    Family {
        body: "%above = arith.cmpi sgt, %lb, %step : TYPE
               %seen = scf.if %above -> TYPE {
                 scf.yield %i : TYPE
               } else {
                 %other = arith.subi %step, %i : TYPE
                 scf.yield %other : TYPE
               }",
        pipelines: &["scf-for-loop-unswitch{only=it}", "scf-for-loop-peeling{only=it}"],
    },
];

impl Family {
    /// A function `name` of three bounds that hashes what its loop sees. `bounds` defines `%lb`,
    /// `%ub` and `%step`.
    pub fn function(&self, name: &str, ty: Ty, bounds: &str) -> String {
        let body = self.body.replace("TYPE", ty.name).replace("SIGN", &ty.sign().to_string());
        let body = body.replace("THREE", &ty.bits(3).to_string());
        let (keyword, wide, hash, ty) =
            (ty.keyword(), ty.widen("wide", "seen"), mix("new", "old", "wide"), ty.name);
        format!(
            "func.func @{name}(%lb_in: {ty}, %ub_in: {ty}, %step_in: {ty}) -> i64 {{
               {PRIME}{bounds}
               %hash = scf.for {keyword} %i = %lb to %ub step %step iter_args(%old = %prime) -> i64 : {ty} {{
                 {body}
                 {wide}{hash}
                 scf.yield %new : i64
               }} {{it}}
               return %hash : i64
             }}"
        )
    }
}

const MORE: &[&str] = &[
    "scf-for-loop-unroll{full}",
    "scf-for-loop-unroll{factor=7}",
    "scf-for-loop-strip-mine{size=2}",
    "scf-for-loop-strip-mine{size=4},scf-for-loop-unroll{factor=4}",
    "scf-for-loop-peeling{peel-front},scf-for-loop-peeling{peel-front}",
    "scf-for-loop-normalize,scf-for-loop-unroll{factor=2}",
];

/// `triple` and some of its neighbours.
fn around(random: &mut Rng, ty: Ty, triple: [i128; 3]) -> Vec<Vec<Datum>> {
    let input = |index| match index % 4 {
        _ if index == 0 => triple,
        0 => ty.triple(random, 12),
        _ => triple.map(|number| number + random.i128(-5..=5) * i128::from(random.bool())),
    };
    (0..16).map(input).map(|triple| triple.map(|number| ty.datum(number)).to_vec()).collect()
}

#[test]
fn loops_of_every_type_visit_the_same_values() {
    let mut tally = Tally::default();
    for seed in seeds(120) {
        let random = &mut Rng::with_seed(seed);
        let ty = Ty::random(random);
        let triple = ty.triple(random, 12);
        let operands = ["lb", "ub", "step"].into_iter().zip(triple);
        let bounds: String =
            operands.map(|(name, number)| ty.operand(random, name, number)).collect();
        let inputs = around(random, ty, triple);
        for family in &FAMILIES {
            tally.compare(&family.function("main", ty, &bounds), family.pipelines, &inputs, FUEL);
        }
        // Unrolling a long loop fully would only take time.
        let is_short = (triple[1] - triple[0]) / triple[2].max(1) < 100;
        let more = &MORE[usize::from(!is_short)..];
        tally.compare(&FAMILIES[0].function("main", ty, &bounds), more, &inputs, FUEL);
    }
    tally.assert_each_reached(50);
}

#[test]
#[ignore = "a dense grid; run it in release"]
fn constant_edge_bounds_visit_the_same_values() {
    let mut tally = Tally::default();
    for ty in [false, true].map(|unsigned| Ty::new("i8", unsigned)) {
        let edges = [
            -128, -127, -126, -100, -65, -64, -3, -2, -1, 0, 1, 2, 3, 5, 63, 64, 100, 124, 125,
            126, 127,
        ];
        let steps = [1, 2, 3, 7, 42, 43, 63, 64, 100, 127, 128, 255];
        let triples = edges
            .iter()
            .flat_map(|&lb| edges.iter().flat_map(move |&ub| steps.map(|step| [lb, ub, step])));
        for [lb, ub, step] in triples {
            let bounds =
                ty.constant("lb", lb) + &ty.constant("ub", ub) + &ty.constant("step", step);
            let inputs = [vec![ty.datum(0); 3]];
            for family in &FAMILIES {
                tally.compare(
                    &family.function("main", ty, &bounds),
                    family.pipelines,
                    &inputs,
                    FUEL,
                );
            }
            tally.compare(&FAMILIES[0].function("main", ty, &bounds), MORE, &inputs, FUEL);
        }
    }
    tally.assert_each_reached(500);
}

#[test]
fn while_loops_that_count_down_or_wrap_keep_their_results() {
    let mut tally = Tally::default();
    for seed in seeds(300) {
        let random = &mut Rng::with_seed(seed);
        let ty = Ty::random(random);
        let mut triple = ty.triple(random, 8);
        triple[2] *= random.choice([1, 1, 1, 1, 0, -1]).unwrap();
        let operands = ["lb", "ub", "step"].into_iter().zip(triple);
        let bounds: String =
            operands.map(|(name, number)| ty.operand(random, name, number)).collect();
        let tests = [
            "SIGNlt, %i, %ub",
            "SIGNle, %i, %ub",
            "SIGNgt, %ub, %i",
            "SIGNge, %ub, %i",
            "ne, %i, %ub",
        ];
        let test = random.choice(tests).unwrap().replace("SIGN", &ty.sign().to_string());
        let flag = random.choice(["", "", "overflow<nsw>", "overflow<nuw>"]).unwrap();
        let (wide, tested, hash) =
            (ty.widen("wide", "i"), mix("tested", "old", "wide"), mix("new", "h", "prime"));
        let mut inputs = around(random, ty, triple);
        inputs[1..4].iter_mut().for_each(|input| input[2] = Datum::Poison);
        let ty = ty.name;
        let text = format!(
            "func.func @main(%lb_in: {ty}, %ub_in: {ty}, %step_in: {ty}) -> ({ty}, i64) {{
               {PRIME}{bounds}
               %r:2 = scf.while (%old = %prime, %i = %lb) : (i64, {ty}) -> ({ty}, i64) {{
                 {wide}{tested}
                 %go = arith.cmpi {test} : {ty}
                 scf.condition(%go) %i, %tested : {ty}, i64
               }} do {{
               ^bb0(%j: {ty}, %h: i64):
                 %next = arith.addi %step, %j {flag} : {ty}
                 {hash}
                 scf.yield %new, %next : i64, {ty}
               }}
               return %r#0, %r#1 : {ty}, i64
             }}"
        );
        tally.compare(
            &text,
            &["scf-uplift-while-to-for", "scf-rotate-while", "convert-scf-to-cf"],
            &inputs,
            FUEL,
        );
    }
    tally.assert_each_reached(500);
}

#[test]
fn an_amount_known_at_run_time_folds_where_it_is_safe() {
    let mut tally = Tally::default();
    for seed in seeds(200) {
        let random = &mut Rng::with_seed(seed);
        let (ty, operator) = (Ty::random(random), random.choice(["addi", "subi", "muli"]).unwrap());
        let triple = ty.triple(random, 8);
        let operands = ["lb", "ub", "step"].into_iter().zip(triple);
        let bounds: String =
            operands.map(|(name, number)| ty.operand(random, name, number)).collect();
        let mut inputs = around(random, ty, triple);
        inputs.iter_mut().for_each(|input| {
            input.push(Datum::Scalar(Ty::new("index", false).edge(random).clamp(-999, 999) as u64))
        });
        let amount = match ty.name {
            "index" => "arith.ori %o, %o : index".into(),
            other => format!("arith.index_cast %o : index to {other}"),
        };
        let (keyword, wide, hash, ty) =
            (ty.keyword(), ty.widen("wide", "seen"), mix("new", "old", "wide"), ty.name);
        // An induction variable is known not to be poison.
        let text = format!(
            "func.func @main(%lb_in: {ty}, %ub_in: {ty}, %step_in: {ty}, %from: index) -> i64 {{
               {PRIME}{bounds}
               %c1 = arith.constant 1 : index
               %to = arith.addi %from, %c1 : index
               %all = scf.for %o = %from to %to step %c1 iter_args(%start = %prime) -> i64 {{
                 %amount = {amount}
                 %hash = scf.for {keyword} %i = %lb to %ub step %step iter_args(%old = %start) -> i64 : {ty} {{
                   %seen = arith.{operator} %i, %amount : {ty}
                   {wide}{hash}
                   scf.yield %new : i64
                 }}
                 scf.yield %hash : i64
               }}
               return %all : i64
             }}"
        );
        tally.compare(&text, &["scf-for-loop-range-folding"], &inputs, FUEL);
    }
    tally.assert_each_reached(500);
}
