//! Integer ranges, against the values that the interpreter finds.

use fastrand::Rng;
use loopwright::analysis::{Interval, is_never_poison, range_of, span_of};
use loopwright::interp::Datum;
use loopwright::scf::ForOp;

use super::{FUEL, Ty, outcomes, parse};
use crate::support::seeds;

const OPERATORS: &str = "addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui andi \
                         ori shrsi shrui shli minsi minui maxsi maxui";

#[test]
fn every_value_lies_in_its_range() {
    let (mut compared, mut narrowed) = (0, 0);
    for seed in seeds(400) {
        let random = &mut Rng::with_seed(seed);
        let ty = Ty::random(random);
        let (name, centres) = (ty.name, [(); 3].map(|()| ty.edge(random)));
        let mut body: String =
            (0..3).map(|at| ty.operand(random, &format!("v{at}"), centres[at])).collect();
        for at in 3..6 {
            let [lhs, rhs] = [at - 1, random.usize(..at)];
            let operator = random.choice(OPERATORS.split(' ').collect::<Vec<_>>()).unwrap();
            let flag = match operator {
                "addi" | "subi" | "muli" => {
                    random.choice(["", "overflow<nsw>", "overflow<nuw>"]).unwrap()
                }
                _ => "",
            };
            let map = random
                .choice(["d0 + s0 * 3", "d0 mod 5", "d0 floordiv 4 - s0", "d0 ceildiv 3"])
                .unwrap();
            body += &match random.u8(..4) {
                0 if name == "index" => format!(
                    "%v{at} = affine.min affine_map<(d0)[s0] -> ({map}, s0)>(%v{lhs})[%v{rhs}]\n"
                ),
                1 if ty.numbers.width > 3 && name != "index" => {
                    let extend = random.choice(["extsi", "extui"]).unwrap();
                    format!(
                        "%n{at} = arith.trunci %v{lhs} : {name} to i3\n%v{at} = arith.{extend} %n{at} : i3 to {name}\n"
                    )
                }
                _ => format!("%v{at} = arith.{operator} %v{lhs}, %v{rhs} {flag} : {name}\n"),
            };
        }
        let module = parse(&format!(
            "func.func @main(%v0_in: {name}, %v1_in: {name}, %v2_in: {name}) -> ({name}, {name}, {name}) {{
               {body}return %v3, %v4, %v5 : {name}, {name}, {name}
             }}"
        ));
        let input = |_| {
            centres.map(
                |centre| if random.bool() { centre + random.i128(-6..=6) } else { ty.edge(random) },
            )
        };
        let inputs: Vec<_> =
            (0..30).map(input).map(|input| input.map(|it| ty.datum(it)).to_vec()).collect();
        let values = module.ops().last().unwrap().operands(&module);
        for results in outcomes(&module, &inputs, FUEL).into_iter().flatten() {
            for (&value, result) in values.iter().zip(&results) {
                let Datum::Scalar(bits) = *result else {
                    assert!(!is_never_poison(&module, value), "{module}");
                    continue;
                };
                for reading in [false, true].map(|unsigned| Ty::new(name, unsigned).numbers) {
                    let (range, number) = (
                        range_of(&module, value, reading.unsigned).unwrap(),
                        reading.read(bits as i64),
                    );
                    assert!(
                        (range.min..=range.max).contains(&number),
                        "{number} {range:?}\n{module}"
                    );
                    compared += 1;
                    narrowed += usize::from(range != reading.into());
                }
            }
        }
    }
    assert!(narrowed * 2 > compared && compared > 10_000, "{narrowed} of {compared}");
}

fn loop_with(bounds: &str, keyword: &str) -> (loopwright::Module, ForOp) {
    let module = parse(&format!(
        "func.func @f(%x: i8) {{
           %c2 = arith.constant 2 : i8
           %c7 = arith.constant 7 : i8
           {bounds}
           scf.for {keyword} %i = %lb to %ub step %c2 : i8 {{}}
           return
         }}"
    ));
    let op = module.find().next().unwrap();
    (module, op)
}

#[test]
fn an_offset_gives_a_trip_count_only_under_the_matching_flag() {
    let cases = [
        ("nsw", "", Some(3)),
        ("nuw", "unsigned", Some(3)),
        ("nuw", "", None),
        ("nsw", "unsigned", None),
        ("none", "", None),
    ];
    for (flag, keyword, trips) in cases {
        let bounds = format!(
            "%lb = arith.addi %x, %c2 overflow<{flag}> : i8\n%ub = arith.addi %c7, %x overflow<{flag}> : i8"
        );
        let (module, op) = loop_with(&bounds, keyword);
        assert_eq!(op.bounds(&module).trip_count(&module), trips, "{flag} {keyword}");
    }
}

#[test]
fn ranges_give_a_span_and_bound_the_induction_variable() {
    let (module, op) =
        loop_with("%lb = arith.remui %x, %c7 : i8\n%ub = arith.addi %lb, %c7 : i8", "");
    assert_eq!(span_of(&module, op.bounds(&module)), Some(7.into()));
    assert_eq!(range_of(&module, op.induction_var(&module), false), Some(Interval::new(0, 12)));
}
