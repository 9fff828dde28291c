//! What a trial costs.

use crate::check::Options;
use crate::check::input::Input;
use crate::check::pairing::pair;
use crate::check::trial::Bench;

/// The steps and the work of a trial of two functions with these bodies.
fn cost(bodies: [&str; 2], watch_rounding: bool) -> (u64, u64) {
    let modules = bodies.map(|body| {
        crate::parse(&format!("func.func @f(%t: tensor<9xi8>, %x: f32) {{ {body} return }}"))
            .unwrap()
    });
    let options = Options { observe_allocations: true, ..Options::default() };
    let mut pairing = pair(modules.each_ref(), &options);
    let pair = pairing.entries.remove(0).unwrap();
    let input = Input { arguments: vec!["0".parse().unwrap(), "0.3".parse().unwrap()], seed: 0 };
    let mut bench = Bench::new(modules.each_ref(), &pairing.globals, &options);
    let trial = bench.judge(&pair, &input, 10_000, watch_rounding);
    (trial.steps, trial.work)
}

#[test]
fn work_counts_both_runs_their_elements_and_the_arguments() {
    let (steps, work) = cost([""; 2], false);
    assert_eq!(work, 1 + 2 * steps + 10 / 2);
    let (steps, more) = cost(["%s = tensor.splat %x : tensor<300xf32>"; 2], false);
    assert!((100..120).contains(&steps) && (600..660).contains(&(more - work)), "{steps} {more}");
}

#[test]
fn work_counts_a_trial_that_is_repeated() {
    let loose = ["addf", "mulf"]
        .map(|op| format!("%y = arith.{op} %x, %x fastmath<fast> : f32 vector.print %y : f32"));
    let loose = loose.each_ref().map(String::as_str);
    assert_eq!(cost(loose, false).1, 2 * cost(loose, true).1);
    let [one, other] = ["i8", "i16"].map(|ty| format!("%m = memref.alloc() : memref<{ty}>"));
    assert_eq!(cost([&one, &other], false).1, 2 * cost([&one, &one], false).1);
}

#[test]
fn arguments_may_have_as_many_elements_as_the_limit() {
    let subject = super::Subject::new("%m: memref<?xi8>", "");
    let fits = |size: u32| {
        let input = Input { arguments: vec![format!("{size}:0").parse().unwrap()], seed: 0 };
        input.call(&subject.module, &subject.pair.parameters).is_ok()
    };
    assert!(fits(1 << 25) && !fits((1 << 25) + 1));
}
