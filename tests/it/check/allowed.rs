//! What refinement allows raises no alarm, and what shows nothing is no pass.

use loopwright::check::{CheckError, Options};

use super::{assert_unchecked, passes, report, unchecked};

#[test]
fn poison_may_become_anything() {
    passes(
        "func.func @f(%x: i8, %m: memref<i8>) -> i8 {
           %r = arith.addi %x, %x «overflow<nsw>¦» : i8
           memref.store %r, %m[] : memref<i8>
           vector.print %r : i8
           return %r : i8 }",
    );
}

#[test]
fn undefined_behaviour_may_become_anything() {
    passes(
        "func.func @f(%x: i32) -> i32 {
           %r = «arith.divui %x, %x¦arith.constant 1» : i32
           return %r : i32 }",
    );
}

#[test]
fn all_nans_are_equal() {
    passes(
        "func.func @f(%m: memref<f32>) -> f32 {
           %nan = arith.constant «0x7FC00000¦0xFFC00001» : f32
           memref.store %nan, %m[] : memref<f32>
           return %nan : f32 }",
    );
}

#[test]
fn addresses_and_interning_order_do_not_count() {
    passes(
        r#"func.func @f(%x: i32) «¦attributes {other = "text", type = tensor<3x!t.u>}» {
             «¦%spare = memref.alloc() : memref<5xi32>»
             %m = memref.alloc() : memref<i32>
             memref.store %x, %m[] : memref<i32>
             "t.use"(%m) {type = !t.v, name = "a"} : (memref<i32>) -> ()
             return }"#,
    );
}

#[test]
fn an_attribute_may_become_a_property() {
    passes(r#""t.use"() «{a = 1, b = 2}¦<{b = 2}> {a = 1}» : () -> ()"#);
}

#[test]
fn a_slower_program() {
    passes(
        "func.func @f() -> index { CONSTANTS
           «¦%n = arith.constant 100000 : index scf.for %i = %c0 to %n step %c1 {}»
           return %c0 : index }",
    );
}

const REVERSED_SUM: &str = "func.func @f(%m: memref<9xf32>, %x: f32) -> f32 { CONSTANTS
    %r = scf.for %i = %c0 to %c9 step %c1 iter_args(%sum = %x) -> f32 {
      %back = arith.subi %c8, %i : index
      %v = memref.load %m[«%i¦%back»] : memref<9xf32>
      TERM
      %next = arith.addf %sum, %term fastmath<reassoc> : f32
      scf.yield %next : f32 }
    return %r : f32 }";

#[test]
fn fast_math_may_be_reordered() {
    passes(&REVERSED_SUM.replace("TERM", "%term = arith.mulf %v, %v : f32"));
    let inexact =
        REVERSED_SUM.replace("TERM", "%term = math.cos %v : f32 ").replace("%term f", "%third f");
    let inexact = inexact.replace(
        "%next =",
        "%k = arith.constant 0.3 : f32 %third = arith.mulf %term, %k : f32 %next =",
    );
    unchecked(&inexact, "rounding");
}

#[test]
fn a_tolerance_covers_rounding_and_no_more() {
    let strict = REVERSED_SUM.replace("fastmath<reassoc>", "");
    let options = Options { float_tolerance: Some(1e-5), ..Options::default() };
    let squares = strict.replace("TERM", "%term = arith.mulf %v, %v : f32");
    assert!(report(&squares, &Options::default()).counterexample().is_some());
    assert!(report(&squares, &options).passed());
    assert!(report(&squares.replace("mulf", "«mulf¦addf»"), &options).counterexample().is_some());
}

#[test]
fn parallel_events_may_come_in_any_order() {
    unchecked(
        "func.func @f(%n: index) { CONSTANTS
           scf.parallel (%i) = (%c0) to (%n) step (%c1) {
             %last = arith.subi %n, %c1 : index
             %back = arith.subi %last, %i : index
             vector.print «%i¦%back» : index }
           return }",
        "order of parallel iterations",
    );
}

#[test]
fn buffers_that_do_not_pair_up_are_not_compared() {
    let program = "func.func @f(%x: f32) RESULT {
        «%spare = memref.alloc() : memref<f32>¦»
        %m = memref.alloc() : memref<f32>
        memref.store %x, %m[] : memref<f32>
        return VALUE }";
    let options = Options { observe_allocations: true, ..Options::default() };
    assert!(
        report(&program.replace("RESULT", "-> f32").replace("VALUE", "%x : f32"), &options)
            .passed()
    );
    assert_unchecked(
        &report(&program.replace("RESULT", "").replace("VALUE", ""), &options),
        "pair up",
    );
}

#[test]
fn seeing_nothing_is_no_pass() {
    unchecked("func.func @f(%x: i32) { return }", "nothing but poison");
    unchecked(
        "func.func @f() -> i32 { %p = ub.poison : i32 return %p : i32 }",
        "nothing but poison",
    );
    unchecked("func.func @f() { cf.br ^a ^a: cf.br ^a }", "--fuel");
    unchecked("func.func @f(%m: memref<99999x99999xi8>) { return }", "elements");
    unchecked(
        "func.func @f() -> index { CONSTANTS %r = arith.divui %c1, %c0 : index return %r : index }",
        "undefined behaviour",
    );
    let empty = loopwright::parse("").unwrap();
    assert!(matches!(loopwright::check(&empty, &empty), Err(CheckError::Inconclusive(_))));
}

#[test]
fn agreeing_only_where_nothing_runs_is_no_pass() {
    let program = r#"func.func @f(%n: index) -> index { CONSTANTS
        scf.for %i = %c0 to %n step %c1 { BODY }
        return %n : index }"#;
    let region = r#""t.region"() ({ "t.end"() : () -> () }) : () -> ()"#;
    unchecked(&program.replace("BODY", region), "before, 't.region' at before:2");
    unchecked(&program.replace("BODY", &format!("«¦{region}»")), "after, 't.region' at after:2");
}
