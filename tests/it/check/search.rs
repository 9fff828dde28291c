//! Which runs a check makes, as an op in the first program sees them.

use std::sync::{Arc, Mutex};

use loopwright::Context;
use loopwright::check::{Options, Remedy, Report, Verdict};
use loopwright::interp::{Datum, Meaning};
use loopwright::ir::OpDefinition;

use super::{assert_unchecked, given, report, report_in};

/// The report, and the operands of each `t.probe` that ran.
fn probed(program: &str, options: &Options) -> (Report, Vec<Vec<Datum>>) {
    let (mut context, seen) = (Context::default(), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&seen);
    let meaning = Meaning::evaluate(move |step| {
        log.lock().unwrap().push((0..step.operand_count()).map(|it| step.operand(it)).collect());
        Ok(())
    });
    context.register(OpDefinition::opaque("t.probe").with(meaning));
    let report = report_in(&context, program, options);
    (report, seen.lock().unwrap().clone())
}

fn with_inputs(inputs: usize) -> Options {
    Options { inputs, ..Options::default() }
}

fn inputs(program: &str, usual: usize) -> usize {
    report(program, &with_inputs(usual)).functions[0].inputs
}

/// A function that uses what an event returns, so that no two of its inputs are the same.
fn told(arguments: &str, body: &str) -> String {
    format!(
        r#"func.func private @get() -> index
           func.func @f({arguments}) {{ CONSTANTS
             %told = call @get() : () -> index vector.print %told : index {body} return }}"#
    )
}

#[test]
fn unreached_code_earns_more_inputs() {
    let never = "%no = arith.constant false «¦scf.if %no { vector.print %c0 : index }»";
    // Seven are planned, and the random ones come in batches of half the usual number.
    assert_eq!(inputs(&told("%t: tensor<2xi8>", ""), 20), 27);
    assert_eq!(inputs(&told("%t: tensor<2xi8>", ""), 14), 14);
    assert_eq!(inputs(&told("%t: tensor<2xi8>", never), 20), 160);
    assert_eq!(
        inputs("func.func @f(%t: tensor<2xi8>) { %r = \"t.get\"() : () -> i8 return }", 2),
        8
    );
    assert_eq!(inputs(&told("", ""), 20), 20);
    let pure =
        r#"func.func @f() -> index { %r = "gpu.lane_id"() : () -> index return %r : index }"#;
    assert_eq!(inputs(pure, 20), 20);
    assert_eq!(inputs(r#"func.func @f() { %r = "t.get"() : () -> i8 return }"#, 20), 1);
    assert_unchecked(&report(&told("%x: i8", ""), &with_inputs(0)), "no input was tried");
}

#[test]
fn an_input_is_repeated_only_if_the_seed_matters() {
    assert_eq!(inputs("func.func @f(%x: i1) -> i1 { return %x : i1 }", 64), 2);
    let identity = "func.func @f(%t: tensor<2xi8>) -> tensor<2xi8> { return %t : tensor<2xi8> }";
    let tried = |values| report(identity, &given(&[(0, values)])).functions[0].inputs;
    assert_eq!((tried("[1,2]"), tried("1..2")), (1, 71));
}

#[test]
fn the_first_sizes_that_fit_are_kept() {
    let program = r#"func.func @f(%m: memref<?xi8>) -> i8 {
        «"t.probe"(%m) : (memref<?xi8>) -> ()¦»
        %k = arith.constant 99 : index
        BODY
        %r = memref.load %m[%k] : memref<?xi8>
        return %r : i8 }"#;
    let sizes = |body: &str| {
        let (_, runs) = probed(&program.replace("BODY", body), &with_inputs(4));
        Vec::from_iter(runs.iter().take(6).map(|run| run[0].shape().unwrap()[0]))
    };
    assert_eq!(sizes(""), [7, 16, 64, 99, 256, 256]);
    // No size helps a run that cannot go on.
    assert_eq!(sizes(r#""t.region"() ({ "t.end"() : () -> () }) : () -> ()"#), [7, 16, 2, 1, 0, 7]);
}

/// Counts to `%n`, in two steps a trip.
const COUNTING: &str = r#"func.func @f(%n: index) -> index { CONSTANTS
    «"t.probe"(%n) : (index) -> ()¦»
    %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0) -> index {
      %next = arith.addi %sum, %c1 : index
      scf.yield %next : index }
    return %r : index }"#;

#[test]
fn a_long_run_gets_a_second_try_only_in_new_code() {
    let tries = |values: &str, fuel| {
        let (report, runs) = probed(COUNTING, &Options { fuel, ..given(&[(0, values)]) });
        let count = |bound| runs.iter().filter(|run| run[0] == Datum::Scalar(bound)).count();
        (report.passed(), count(7), count(25_000), count(25_001))
    };
    assert_eq!(tries("25000", 60_000), (true, 0, 2, 0));
    assert_eq!(tries("25000", 45_000), (false, 0, 2, 0));
    assert_eq!(tries("25000", 30_000), (false, 0, 1, 0));
    assert_eq!(tries("[7,25000]", 9_000_000), (true, 1, 1, 0));
    // The first of the two shows how long a run takes.
    let (_, _, first, second) = tries("[25000,25001]", 9_000_000);
    assert_eq!(first + second, 3);
    // The first spends the reserve for modest inputs, and the second has no such input.
    let (_, _, first, second) = tries("[25000,25001]", 45_000);
    assert_eq!(first + second, 3);
}

#[test]
fn long_runs_and_large_arguments_get_fewer_inputs() {
    let options = Options { inputs: 2, fuel: 100_000, ..Options::default() };
    let tried = |arguments, body| report(&told(arguments, body), &options).functions[0].inputs;
    // Two inputs are worth 800,000 steps, and two cells of an argument count as one.
    assert_eq!(tried("%m: memref<600000xi8>", ""), 3);
    // An element counts as one on each side.
    let splat = "%t = tensor.splat %c0 : tensor<120000xindex>";
    let tried = |fuel| report(&told("%x: i1", splat), &Options { fuel, ..options.clone() });
    assert_eq!(tried(100_000).functions[0].inputs, 4);
}

#[test]
fn a_function_that_is_sure_to_outlast_its_fuel_is_not_run() {
    let program = "func.func private @g(%x: index) { CONSTANTS
          scf.parallel (%i, %j) = (%c0, %c1) to (%c4, %c9) step (%c1, %c2) { vector.print %x : index }
          return }
        func.func @f(%x: index) { CONSTANTS
          scf.for %i = %c0 to %c3 step %c1 { func.call @g(%x) : (index) -> () }
          scf.forall (%i, %j) in (5, %c2) {}
          scf.for %i = %c0 to %x step %c1 { func.call @f(%x) : (index) -> () }
          call @g(%x) : (index) -> ()
          return }";
    let with_fuel = |fuel| report(program, &Options { fuel, ..given(&[(0, "0")]) });
    // @g has 12 ops and 16 trips of 2. @f has 15, 3 trips of 2, 10 of 1, and calls @g 4 times.
    let refused = with_fuel(206);
    assert_unchecked(&refused, "it takes at least 207 steps, and the limit is 206 (see `--fuel`)");
    assert_eq!(refused.functions[0].inputs, 0);
    assert_unchecked(&with_fuel(207), "exceeds the limit on");
    assert!(with_fuel(400).passed());
}

#[test]
fn the_doubt_that_says_most_is_given() {
    const UNDEFINED: &str = "%q = arith.divui %c1, %c0 : index";
    const ENDLESS: &str = "scf.execute_region { cf.br ^a ^a: cf.br ^a }";
    const UNKNOWN: &str = r#""t.region"() ({ "t.end"() : () -> () }) : () -> ()"#;
    let remedy = |limit: u32, small: &str, large: &str| {
        let program = format!(
            "func.func @f(%x: index) {{ CONSTANTS
               %limit = arith.constant {limit} : index
               %is_small = arith.cmpi ule, %x, %limit : index
               scf.if %is_small {{ {small} }} else {{ {large} }}
               return }}"
        );
        let values = format!("[0,{}]", limit + 1);
        let report = report(&program, &Options { fuel: 500, ..given(&[(0, &values)]) });
        assert!(matches!(report.functions[0].verdict, Verdict::Unchecked(_)), "{report}");
        report.functions[0].remedy.unwrap()
    };
    let ranked = [
        (UNDEFINED, Remedy::Arguments),
        ("", Remedy::ObserveAllocations),
        (ENDLESS, Remedy::Fuel),
        (UNKNOWN, Remedy::LowerOrDeclare),
    ];
    for pair in ranked.windows(2) {
        let [(lesser, _), (greater, expected)] = *pair else { unreachable!() };
        assert_eq!([remedy(0, lesser, greater), remedy(0, greater, lesser)], [expected; 2]);
    }
    // That a huge bound takes long says least.
    let program = "func.func @f(%n: index) { CONSTANTS
        scf.for %i = %c0 to %n step %c1 {}
        %q = arith.divui %c1, %c0 : index
        return }";
    let report = report(program, &Options { fuel: 500, ..Options::default() });
    assert_unchecked(&report, "undefined behaviour: division by zero (see `--arg`)");
}

#[test]
fn no_kind_of_loop_passes_while_it_is_empty() {
    let region = r#""t.region"() ({ "t.end"() : () -> () }) : () -> ()"#;
    let within = |op: &str, body: &str| {
        let op = op.replace("BODY", body);
        let program = format!(
            "func.func @f(%n: index) -> index {{ CONSTANTS
               %go = arith.cmpi sgt, %n, %c0 : index {op} return %n : index }}"
        );
        report(&program, &with_inputs(4))
    };
    for op in [
        "scf.parallel (%i) = (%c0) to (%n) step (%c1) { BODY }",
        "scf.forall (%i) in (%n) { BODY }",
        "scf.while : () -> () { scf.condition(%go) } do { BODY scf.yield }",
    ] {
        assert_unchecked(&within(op, region), "'t.region'");
        // Where the loop is undefined, there is nothing to check.
        assert!(within(op, "%q = arith.divui %c1, %c0 : index").passed());
    }
    let branch = within("scf.if %go { BODY }", region);
    assert!(branch.passed() && branch.functions[0].notes[0].contains("'t.region'"), "{branch}");
}

#[test]
fn a_counterexample_shrinks_to_the_least_that_shows_it() {
    let shown = |arguments: &str, condition: &str, options: &Options| {
        let program = format!(
            "func.func @f({arguments}) -> i1 {{ CONSTANTS
               %no = arith.constant false {condition} return «%r¦%no» : i1 }}"
        );
        let found = report(&program, options);
        let arguments = &found.counterexample().unwrap_or_else(|| panic!("{found}")).arguments;
        Vec::from_iter(arguments.iter().map(ToString::to_string)).join(" ")
    };
    let least = |arguments: &str, condition: &str| shown(arguments, condition, &Options::default());
    let compare = |test: &str, bound: &str, ty: &str| {
        format!("%k = arith.constant {bound} : {ty} %r = arith.{test}, %x, %k : {ty}")
    };
    let from = |start: &str, ty: &str, test: &str, bound: &str| {
        shown(&format!("%x: {ty}"), &compare(test, bound, ty), &given(&[(0, start)]))
    };
    assert_eq!(least("%x: i32", &compare("cmpi ne", "0", "i32")), "1");
    assert_eq!(least("%x: i32", &compare("cmpi ugt", "1", "i32")), "-1");
    assert_eq!(from("-9000..-5", "i32", "cmpi slt", "-1000"), "-1001");
    assert_eq!(from("9000", "i32", "cmpi sgt", "1000"), "9000");
    assert_eq!(least("%x: f32", &compare("cmpf ogt", "1.5", "f32")), "2");
    assert_eq!(least("%x: f32", &compare("cmpf olt", "-1.5", "f32")), "-2");
    assert_eq!(least("%x: f64", &compare("cmpf oeq", "1.0e15", "f64")), "1000000000000000.0");
    let between = |low: &str, high: &str| {
        let condition = format!(
            "%low = arith.constant {low} : f64 %high = arith.constant {high} : f64
             %a = arith.cmpf ogt, %x, %low : f64 %b = arith.cmpf olt, %x, %high : f64
             %r = arith.andi %a, %b : i1"
        );
        least("%x: f64", &condition)
    };
    assert_eq!(between("0.46", "0.54"), "0.5");

    // A size and a bound that must be equal fall together.
    let equal = "%d = memref.dim %m, %c1 : memref<9x?xi8>
        %a = arith.cmpi eq, %d, %n : index %b = arith.cmpi sgt, %n, %c2 : index
        %r = arith.andi %a, %b : i1";
    assert_eq!(least("%n: index, %m: memref<9x?xi8>", equal), "3 9x3:0");
    assert_eq!(
        least("%n: index, %m: memref<9x?xi8>", &equal.replace("%n, %c2", "%n, %c4")),
        "5 9x5:0"
    );
    let always = "%r = arith.constant true";
    assert_eq!(least("%m: memref<?x?xi8>, %u: tensor<*xf32>", always), "0x0:0 0:0");
    let unequal =
        "%a = tensor.extract %t[%c0] : tensor<2xf32> %b = tensor.extract %t[%c1] : tensor<2xf32>";
    for (test, values) in [("one", "ramp"), ("ogt", "whole")] {
        let condition = format!("{unequal} %r = arith.cmpf {test}, %a, %b : f32");
        let mut found = (0..9).map(|seed| {
            shown("%t: tensor<2xf32>", &condition, &Options { seed, ..Options::default() })
        });
        assert!(found.any(|it| it == values));
    }

    let strided = "%a: memref<2xi8, strided<[?]>>, %b: memref<2xi8, strided<[?]>>";
    assert_eq!(shown(strided, always, &given(&[(1, "@0/gaps")])), "0 @0/gaps");
}

#[test]
fn overlap_and_gaps_are_dropped_where_they_do_not_matter() {
    let program = "!m = memref<2xi8, strided<[?], offset: ?>>
        func.func @f(%a: !m, %b: !m, %x: i32, %y: i32) -> i32 {
          %k = arith.constant 7000 : i32
          %zero = arith.constant 0 : i32
          %is_y = arith.cmpi eq, %y, %k : i32
          %r = scf.if %is_y -> i32 {
            %is_x = arith.cmpi eq, %x, %k : i32
            %t = arith.select %is_x, «%k¦%zero», %k : i32
            scf.yield %t : i32
          } else { scf.yield %k : i32 }
          return %r : i32 }";
    for seed in 0..12 {
        let found = report(program, &Options { seed, inputs: 256, ..Options::default() });
        let arguments = &found.counterexample().unwrap().arguments;
        assert_eq!(
            Vec::from_iter(arguments.iter().map(|it| it.to_string())),
            ["0", "0", "7000", "7000"]
        );
    }
}

#[test]
fn shrinking_tries_no_input_twice_in_a_row() {
    let program = r#"func.func @f(%x: i8) -> i8 {
        «"t.probe"(%x) : (i8) -> ()¦»
        %r = arith.constant «1¦2» : i8
        return %r : i8 }"#;
    let (_, runs) = probed(program, &Options::default());
    let tried = Vec::from_iter(runs.iter().map(|run| run[0].as_scalar().flatten().unwrap()));
    // Found, measured, halved twice, set to 0; then the same for the replay.
    assert_eq!(tried, [7, 7, 3, 1, 0, 0, 0]);
}

#[test]
fn a_function_that_shows_nothing_earns_more_inputs() {
    let options = Options { inputs: 4, ..given(&[(0, "0..9")]) };
    assert_eq!(
        report("func.func @f(%t: tensor<2xi8>) { return }", &options).functions[0].inputs,
        32
    );
}

#[test]
fn rounding_is_looked_into_only_where_it_is_in_doubt() {
    let program = r#"func.func @f(%t: tensor<16xf32>) -> tensor<16xf32> {
        «"t.probe"(%t) : (tensor<16xf32>) -> ()¦» return %t : tensor<16xf32> }"#;
    let signs = [-1.0_f32, 0.0, 1.0].map(|it| Some(it.to_bits().into()));
    let is_signs =
        |run: &Vec<Datum>| run[0].as_array().unwrap().elements.iter().all(|it| signs.contains(it));
    assert!(!probed(program, &Options::default()).1.iter().any(is_signs));

    // Each of the two inputs runs once without the watch on rounding, and once with it.
    let program = r#"func.func @f(%x: f32) -> f32 {
        «"t.probe"(%x) : (f32) -> ()¦»
        %r = arith.«addf¦mulf» %x, %x fastmath<fast> : f32 return %r : f32 }"#;
    assert_eq!(probed(program, &given(&[(0, "[0.3,0.7]")])).1.len(), 4);
}
