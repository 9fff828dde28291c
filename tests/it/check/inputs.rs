//! The choice of inputs, preconditions and shrinking.

use expect_test::expect;
use loopwright::check::{Argument, Options, SetupError, compare};

use super::{differs, given, passes, report};

const FORWARDED: &str =
    "func.func @f(%a: memref<4xi32> MARK, %b: memref<4xi32>, %x: i32, %y: i32) -> i32 { CONSTANTS
    memref.store %x, %a[%c1] : memref<4xi32>
    memref.store %y, %b[PLACE] : memref<4xi32>
    %r = memref.load %a[%c1] : memref<4xi32>
    return «%r¦%x» : i32 }";

#[test]
fn arguments_overlap_unless_they_may_not() {
    for place in ["%c0", "%c1", "%c2"] {
        let program = FORWARDED.replace("PLACE", place);
        let plain = program.replace("MARK", "");
        assert!(differs(&plain, "result 0").to_string().contains("the memory of argument"));
        assert!(report(&plain, &Options { assume_no_alias: true, ..Options::default() }).passed());
        passes(&program.replace("MARK", "{llvm.noalias}"));
    }
}

#[test]
fn dynamic_sizes_grow_until_the_kernel_fits() {
    let program = "func.func @f(%a: memref<?x?xf32>, %b: memref<?xf32>) { CONSTANTS
        %n = arith.constant 50 : index
        scf.for %i = %c0 to %n step %c1 {
          %j = arith.muli %i, %c3 : index
          %v = memref.load %a[%i, %j] : memref<?x?xf32>
          «memref.store %v, %b[%i] : memref<?xf32>¦STORE» }
        return }";
    let options = Options { inputs: 2, ..Options::default() };
    let same =
        report(&program.replace("STORE", "memref.store %v, %b[%i] : memref<?xf32>"), &options);
    assert!(same.passed() && same.functions[0].unreached.is_empty(), "{same}");
    let found = differs(&program.replace("STORE", ""), "argument 1");
    assert_eq!(found.arguments[0].sizes.as_deref(), Some(&[50, 148][..]));
}

#[test]
fn dynamic_strides_get_gaps() {
    differs(
        "!m = memref<4xi32, strided<[?]>>
         func.func @f(%m: !m) -> i32 { CONSTANTS
           %dense = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [1] : !m to memref<4xi32>
           %r = memref.load «%m[%c3] : !m¦%dense[%c3] : memref<4xi32>»
           return %r : i32 }",
        "result 0",
    );
}

#[test]
fn rare_branches_are_reached() {
    let found = differs(
        "func.func @f(%x: i32, %y: i64) -> i32 {
           %three = arith.constant 3 : i32
           %key = arith.constant 300003 : i32
           %other = arith.constant -987654321 : i64
           %tripled = arith.muli %x, %three : i32
           %first = arith.cmpi eq, %tripled, %key : i32
           %r = scf.if %first -> i32 {
             %second = arith.cmpi eq, %y, %other : i64
             %s = scf.if %second -> i32 { scf.yield «%x¦%key» : i32 } else { scf.yield %x : i32 }
             scf.yield %s : i32
           } else { scf.yield %x : i32 }
           return %r : i32 }",
        "result 0",
    );
    assert_eq!(found.shown_arguments, ["i32 = 100001", "i64 = -987654321"]);
    differs(
        "func.func @f(%x: index) -> index { CONSTANTS
           %r = scf.index_switch %x -> index
             case 4242 { scf.yield «%c1¦%c2» : index } default { scf.yield %c0 : index }
           return %r : index }",
        "result 0 is 1 before and 2 after",
    );
}

#[test]
fn bounds_near_the_end_of_their_type_are_tried() {
    differs(
        "func.func @f(%lower: i32, %upper: i32) -> i32 {
           %one = arith.constant 1 : i32
           %r = scf.for %i = %lower to %upper step %one iter_args(%a = %one) -> i32 : i32 {
             %twice = arith.addi %i, %i «¦overflow<nsw>» : i32
             scf.yield %twice : i32 }
           return %r : i32 }",
        "poison after",
    );
}

#[test]
fn the_report_names_what_never_ran_and_is_always_the_same() {
    let program = "func.func @f(%x: index) -> index { CONSTANTS
        scf.for %i = %c3 to %c1 step %c1 {
          scf.for %j = %c0 to %c1 step %c1 { vector.print %j : index } }
        %never = arith.cmpi ne, %x, %x : index
        «¦scf.if %never { vector.print %x : index }»
        return %x : index }";
    let found = report(program, &Options::default());
    assert_eq!(found, report(program, &Options::default()));
    let lines: Vec<_> =
        found.to_string().lines().skip(1).map(|line| line.trim().to_owned() + "\n").collect();
    expect![[r#"
          never ran, before: the body of 'scf.for' at before:2:9
          never ran, after: the body of 'scf.for' at after:2:9
          never ran, after: the 'then' branch of 'scf.if' at after:5:9
    "#]]
    .assert_eq(&lines.concat());
}

#[test]
fn a_function_without_arguments_runs_once_unless_it_is_told_things() {
    let once =
        report("func.func @f() { CONSTANTS vector.print %c1 : index return }", &Options::default());
    assert_eq!(once.to_string(), "@f: passed on 1 input\n");
    differs(
        r#"func.func @f() -> i1 { CONSTANTS
             %n = "t.get"() : () -> index
             %r = arith.cmpi «ult¦ule», %n, %c5 : index
             return %r : i1 }"#,
        "result 0",
    );
}

const HALVED: &str = "func.func @f(%m: memref<?xi32>, %x: i32) -> i32 { CONSTANTS
    %v = memref.load %m[%c0] : memref<?xi32>
    %sum = arith.addi %v, %x : i32
    %two = arith.constant 2 : i32
    %r = arith.«divsi¦divui» %sum, %two : i32
    return %r : i32 }";

#[test]
fn preconditions_hold_in_the_search_and_in_shrinking() {
    assert!(report(HALVED, &given(&[(0, "0..1000"), (1, "0..1000")])).passed());
    assert!(report(HALVED, &given(&[(0, "[5,-9]"), (1, "-5")])).passed());
    let found = report(HALVED, &given(&[(0, "3:10"), (1, "-90..-50")]));
    let shown = &found.counterexample().unwrap().shown_arguments;
    assert_eq!(shown, &["memref<?xi32> of size 3, all 10", "i32 = -50"]);
}

#[test]
fn a_precondition_that_fits_nothing_is_refused() {
    let module = loopwright::parse(&super::sides(HALVED)[0]).unwrap();
    for misfit in
        [(1, "1.5"), (1, "4294967296"), (1, "9..3"), (0, "2x2:"), (0, "@1"), (0, "@0"), (2, "0")]
    {
        let refused = compare(&module, &module, &given(&[misfit]));
        assert!(matches!(refused, Err(SetupError::Argument(_))), "{misfit:?}");
    }
}

#[test]
fn arguments_read_back() {
    for text in [
        "5",
        "-1.5e300",
        "nan",
        "-inf",
        "0..9",
        "4x8:",
        "2:[1,2.5]",
        "16:edges@0+1/gaps",
        "@3",
        "/gaps",
    ] {
        assert_eq!(text.parse::<Argument>().unwrap().to_string(), text);
    }
    for text in ["", "x", "1..", "4x-1:0", "@", "[]"] {
        assert!(text.parse::<Argument>().is_err(), "{text}");
    }
}

#[test]
fn sizes_gaps_and_overlap_must_fit_their_type() {
    let program = "func.func @f(%a: memref<2x?xi8>, %b: memref<2xi8, strided<[1]>>, %c: memref<2xi8> {llvm.noalias},
                                %d: memref<2xi16>, %e: tensor<2xi8>, %f: tensor<2xi8>) { return }";
    let module = loopwright::parse(program).unwrap();
    let fits = |arguments: &[(usize, &str)]| {
        compare(&module, &module, &Options { inputs: 1, ..given(arguments) }).is_ok()
    };
    assert!(fits(&[(0, "2x0:"), (1, "@0")]));
    for misfit in [(0, "3x1:"), (0, "2:"), (1, "/gaps"), (2, "@0"), (0, "@2"), (3, "@0"), (5, "@4")]
    {
        assert!(!fits(&[misfit]), "{misfit:?}");
    }
    assert!(!fits(&[(0, "@1"), (1, "@0")]));
}

#[test]
fn gaps_double_only_the_dynamic_strides() {
    let program = "func.func @f(%a: memref<2x2xi8, strided<[?, 1]>>, %b: memref<2xi8, strided<[1], offset: ?>>) -> index {
        CONSTANTS return «%c0¦%c1» : index }";
    let found = report(program, &given(&[(0, "ramp/gaps"), (1, "ramp/gaps")]));
    let shown = &found.counterexample().unwrap().shown_arguments;
    assert!(shown[0].ends_with("at offset 0 with strides [4, 1] = [[0, 1], [4, 5]]"), "{found}");
    assert!(shown[1].ends_with("at offset 3 with strides [1] = [3, 4]"), "{found}");
}
