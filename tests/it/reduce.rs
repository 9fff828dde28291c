//! Reductions are small, and stay valid, well defined and interesting.

use loopwright::interp::{Datum, Interpreter, Memory};
use loopwright::reduce::{reduce, reduce_in_batches};
use loopwright::scf::ForOp;
use loopwright::{Module, generate, parse};

use crate::support::seeds;

fn holds(module: &Module, name: &str) -> bool {
    module.ops().any(|op| op.name(module) == name)
}

fn results(module: &Module) -> Vec<Datum> {
    let mut interpreter = Interpreter::new(module, Default::default());
    let main = interpreter.function("main").unwrap();
    interpreter
        .run(main, &[], Memory::default())
        .outcome
        .unwrap_or_else(|stop| panic!("{stop}\n{module}"))
}

#[test]
fn the_test_sees_only_valid_and_well_defined_programs() {
    let names = [
        "scf.while",
        "scf.parallel",
        "tensor.insert_slice",
        "arith.remsi",
        "cf.cond_br",
        "memref.store",
    ];
    for (seed, name) in seeds(6).zip(names.into_iter().cycle()) {
        let program = (seed * 1000..).map(generate::from_seed).find(|it| holds(it, name)).unwrap();
        let reduced = reduce(&program, |candidate| {
            candidate.verify().unwrap();
            let results = results(candidate);
            assert!(!results.is_empty() && !results.contains(&Datum::Poison), "{candidate}");
            holds(candidate, name)
        });
        assert!(holds(&reduced, name) && reduced.ops().count() <= 14, "{reduced}");
    }
}

#[test]
fn loops_results_arguments_and_constants_shrink() {
    let module = parse(
        r#"func.func @f(%n: index, %x: i32, %y: f32) -> (i32, f32) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %big = arith.constant 123456 : i32
          %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %y) -> (i32, f32) {
            %s = scf.execute_region -> i32 {
              %m = arith.muli %a, %big overflow<nsw> {note} : i32
              scf.yield %m : i32
            }
            %t = "my.op"(%b) : (f32) -> f32
            scf.yield %s, %t : i32, f32
          }
          return %r#0, %r#1 : i32, f32
        }"#,
    )
    .unwrap();
    let reduced = reduce(&module, |candidate| {
        let products = candidate.ops().filter(|op| op.name(candidate) == "arith.muli");
        let factors = products.filter_map(|op| op.operand(candidate, 1).as_constant_int(candidate));
        factors.max().is_some_and(|factor| factor >= 8)
    });
    let names: Vec<_> = reduced.ops().map(|op| op.name(&reduced)).skip(1).collect();
    assert_eq!(names, ["func.func", "arith.constant", "arith.muli", "func.return"]);
    let text = reduced.to_string();
    assert!(text.contains("@f() {") && text.contains("constant 8 :"), "{text}");
    assert!(!text.contains("nsw") && !text.contains("note"), "{text}");
}

#[test]
fn a_large_file_takes_few_tests() {
    let function = |number| {
        format!("func.func @f{number}() {{\n \"my.op{number}\"() : () -> ()\n return\n}}\n")
    };
    let (module, mut tests) = (parse(&(0..500).map(function).collect::<String>()).unwrap(), 0);
    let reduced = reduce(&module, |candidate| {
        tests += 1;
        holds(candidate, "my.op137")
    });
    assert!(reduced.ops().count() == 4 && tests < 40, "{tests} tests gave {reduced}");
}

#[test]
fn a_large_file_with_results_and_calls_takes_few_tests() {
    let function = |number: usize| {
        let callee = number / 2;
        format!(
            r#"func.func @f{number}(%x: i32) -> i32 {{
              %y = "my.op{number}"(%x) : (i32) -> i32
              %z = call @f{callee}(%y) : (i32) -> i32
              return %z : i32
            }}"#
        )
    };
    let text = (1..200).map(function).collect::<String>() + "func.func private @f0(i32) -> i32";
    let (module, mut tests) = (parse(&text).unwrap(), 0);
    let reduced = reduce(&module, |candidate| {
        tests += 1;
        holds(candidate, "my.op137")
    });
    assert!(reduced.ops().count() <= 5 && tests < 60, "{tests} tests gave {reduced}");
}

#[test]
fn a_nest_loses_what_it_carries_and_gains_no_flaw() {
    let module = parse(
        "func.func @f(%n: index, %t: tensor<4xi8>, %x: i8) {
          %c1 = arith.constant 1 : index
          %r:2 = scf.for %i = %c1 to %n step %c1 iter_args(%a = %t, %b = %x) -> (tensor<4xi8>, i8) {
            %s:2 = scf.for %j = %c1 to %n step %c1 iter_args(%c = %a, %d = %b) -> (tensor<4xi8>, i8) {
              %e = tensor.insert %d into %c[%j] : tensor<4xi8>
              scf.yield %e, %d : tensor<4xi8>, i8
            }
            scf.yield %s#0, %s#1 : tensor<4xi8>, i8
          }
          return
        }",
    )
    .unwrap();
    let reduced = reduce(&module, |candidate| {
        let &[outer, inner] = &candidate.find::<ForOp>().collect::<Vec<_>>()[..] else {
            return false;
        };
        for op in [outer, inner] {
            assert_ne!(op.bounds(candidate).step.as_constant_int(candidate), Some(0));
        }
        inner.inits(candidate) == outer.iter_args(candidate)
            && inner.result_types(candidate).any(|ty| ty.is_tensor(candidate))
    });
    let inner = reduced.find::<ForOp>().last().unwrap();
    let yielded = inner.body(&reduced).terminator(&reduced).operands(&reduced);
    assert!(yielded.len() == 1 && yielded == inner.iter_args(&reduced), "{reduced}");
}

#[test]
fn candidates_without_an_answer_come_again() {
    let has_loop = |module: &Module| holds(module, "scf.for");
    let program = (0..).map(generate::from_seed).find(has_loop).unwrap();
    let reduced = reduce_in_batches(&program, 3, |candidates| Some(vec![has_loop(&candidates[0])]));
    assert!(has_loop(&reduced) && reduced.ops().count() < 12, "{reduced}");
}

#[test]
fn a_reduction_that_is_stopped_gives_the_best_so_far() {
    let (program, mut last) = (generate::from_seed(3), None);
    let reduced = reduce_in_batches(&program, 4, |candidates| {
        let is_first = last.is_none();
        last.get_or_insert_with(|| candidates[0].to_string());
        is_first.then(|| (0..candidates.len()).map(|at| at == 0).collect())
    });
    assert_eq!(Some(reduced.to_string()), last);
}
