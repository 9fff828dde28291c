//! What refinement allows raises no alarm, and what shows nothing is no pass.

use loopwright::check::{CheckError, Options, Verdict};

use super::{assert_unchecked, differs, given, passes, report, unchecked};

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

#[test]
fn a_property_that_may_be_a_default_raises_no_alarm() {
    for name in ["t.event", "llvm.add"] {
        let program = r#"func.func @f(%x: i8) -> i8 {
            %a = "NAME"(%x) «{k = 1}¦<{k = 1}>» : (i8) -> i8
            %b = "NAME"(OPERAND) «¦<{k = 0}>» : (i8) -> i8
            return %b : i8 }
          func.func @g(%x: i8) -> i8 { return %x : i8 }"#;
        let program = program.replace("NAME", name);
        let found = report(&program.replace("OPERAND", "%a"), &Options::default());
        assert_unchecked(&found, &format!("may be defaults: k to '{name}' (see `--lower`)"));
        let [f, g] = &found.functions[..] else { panic!("{found}") };
        assert!(f.inputs > 0 && f.conclusive == 0 && g.verdict == Verdict::Passed, "{found}");
        // Other differences still show, and so does a property that a namesake lacks.
        differs(&program.replace("OPERAND", "«%a¦%x»"), "");
        differs(&program.replace("OPERAND", "%a").replace("«{k = 1}¦<{k = 1}>»", ""), "");
    }
    differs(r#""t.a"() «<{k = 0}>¦» : () -> ()"#, "event 0");
    differs(r#""t.a"() <{k = «0¦1»}> : () -> ()"#, "event 0");
}

#[test]
fn a_tolerance_is_a_share_of_the_larger_float_or_of_one() {
    for (ty, old, new, agree) in [
        ("f32", "6.0", "8.0", true),
        ("f32", "8.0", "5.9", false),
        ("f32", "0.0", "0.25", true),
        ("f32", "0.0", "0.26", false),
        ("f32", "1.0", "0x7F800000", false),
        ("i32", "100", "101", false),
    ] {
        let program = format!("%x = arith.constant «{old}¦{new}» : {ty} vector.print %x : {ty}");
        let options = Options { float_tolerance: Some(0.25), ..Options::default() };
        assert_eq!(report(&program, &options).passed(), agree, "{program}");
    }
}

#[test]
fn fast_math_may_lose_the_sign_of_a_zero() {
    passes(
        "%x = arith.constant «0.0¦-0.0» : f32
         %y = arith.addf %x, %x fastmath<nsz> : f32 vector.print %y : f32",
    );
}

#[test]
fn a_difference_is_firm_only_if_no_float_is_rounded() {
    let program = |old: &str, new: &str| {
        format!(
            "func.func @f(%x: f32) {{
               %one = arith.constant 1.0 : f32
               %two = arith.addf %one, %one fastmath<fast> : f32
               «{old}¦{new}» vector.print «%one¦%two» : f32
               return }}"
        )
    };
    let third = "%k = arith.constant 3.0 : f32 %third = arith.divf %one, %k : f32";
    for (old, new, argument) in [(third, "", "1"), ("", third, "1"), ("", "", "0.3")] {
        let found = report(&program(old, new), &given(&[(0, argument)]));
        assert_unchecked(&found, "due to rounding (see `--float-tolerance`)");
    }
    assert!(report(&program("", ""), &given(&[(0, "1")])).counterexample().is_some());
}

#[test]
fn what_cannot_be_read_may_become_poison() {
    let returning = |ty: &str, old: &str| {
        format!(
            "func.func @f(%x: i8) -> (i8, {ty}) {{ CONSTANTS
               «{old}¦%r = ub.poison : {ty}» return %x, %r : i8, {ty} }}"
        )
    };
    passes(&returning("tensor<?xi8>", "%r = tensor.empty(%c2) : tensor<?xi8>"));
    differs(
        &returning("tensor<?xi8>", "%r = tensor.splat %x[%c2] : tensor<?xi8>"),
        "result 1 is poison after",
    );
    let allocate = "%r = memref.alloc() : memref<i8>";
    passes(&returning("memref<i8>", &format!("{allocate} memref.dealloc %r : memref<i8>")));
    differs(&returning("memref<i8>", allocate), "result 1 is poison after");
}

#[test]
fn an_empty_or_freed_argument_shows_nothing() {
    unchecked("func.func @f(%m: memref<0xi8>) { return }", "nothing but poison");
    passes("func.func @f(%m: memref<1xi8>, %n: memref<0xi16>) { return }");
    unchecked(
        "func.func @f(%m: memref<i8>) { memref.dealloc %m : memref<i8> return }",
        "nothing but",
    );
}
