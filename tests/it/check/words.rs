//! What a report says.

use loopwright::check::{CheckError, Options, Remedy, SetupError, compare};

use super::{assert_unchecked, differs, given, report, sides};

/// The report without the counts of inputs, for a function that passes.
#[track_caller]
fn details(text: &str) -> Vec<String> {
    let report = report(text, &Options { inputs: 4, fuel: 1_000, ..Options::default() });
    assert!(report.passed(), "{report}");
    report.to_string().lines().skip(1).map(|line| line.trim().into()).collect()
}

#[test]
fn a_pass_counts_its_inputs() {
    let program = "func.func @f(%x: i8) -> i8 { %r = arith.divui %x, %x : i8 return %r : i8 }";
    let line = |values| report(program, &given(&[(0, values)])).to_string();
    assert_eq!(line("[1,2,3]"), "@f: passed on 3 inputs\n");
    assert_eq!(line("[0,2,3]"), "@f: passed on 2 of 3 inputs\n");
}

#[test]
fn each_sort_of_unreached_code_is_named() {
    let program = "func.func @f() { CONSTANTS %no = arith.constant false %yes = arith.constant true
scf.if %yes { call_g } else { vector.print %c0 : index }
scf.while : () -> () { scf.condition(%no) } do { vector.print %c0 : index scf.yield }
scf.index_switch %c0 case 1 { vector.print %c0 : index scf.yield } default { scf.yield }
%r = scf.if %no -> index { scf.yield %c0 : index } else { scf.yield %c1 : index }
scf.if %no {}
«cf.cond_br %no, ^a, ^b¦cf.br ^b»
«^a: vector.print %c0 : index return¦»
^b: return }
func.func private @g() { CONSTANTS vector.print %c0 : index
«scf.for %i = %c0 to %c0 step %c1 { vector.print %i : index } scf.for %i = %c0 to %c0 step %c1 { vector.print %i : index }¦»
return }";
    let program = program.replace("call_g", "func.call @g() : () -> ()");
    let common = |side: &str| {
        [
            format!("never ran, {side}: the 'else' branch of 'scf.if' at {side}:2:1"),
            format!("never ran, {side}: the body of 'scf.while' at {side}:3:1"),
            format!("never ran, {side}: region 1 of 'scf.index_switch' at {side}:4:1"),
            format!("never ran, {side}: the 'then' branch of 'scf.if' at {side}:5:6"),
        ]
    };
    let block = "never ran, before: the block that starts with 'vector.print' at before:8:5";
    let more = "never ran, before: 2 more";
    let expected = [&[block.into()][..], &common("before"), &[more.into()], &common("after")];
    assert_eq!(details(&program), expected.concat());
}

#[test]
fn a_function_that_is_not_called_is_not_unreached_code() {
    let program = "CONSTANTS vector.print %c0 : index
        func.func private @g(%x: index) { vector.print %x : index return }
        module { func.func private @h(%x: index) { vector.print %x : index return } }";
    assert_eq!(details(program), [""; 0]);
}

#[test]
fn notes_say_what_limits_a_pass() {
    let guarded = |op: &str| {
        details(&format!(
            "func.func @f(%p: i1) -> i1 {{ CONSTANTS\nscf.if %p {{\n{op} }} return %p : i1 }}"
        ))
    };
    assert_eq!(
        guarded("%q = arith.divui %c1, %c0 : index")[2],
        "note: on other inputs: before, 'arith.divui' at before:3:6 has undefined behaviour: division by zero"
    );
    let unsupported = r#"func.func @f(%n: index) -> index { CONSTANTS
        %t = "tensor.empty"(%n) : (index) -> tensor<?xi8>
        %none = tensor.empty(%c0) : tensor<?xi8>
        %u = ub.poison : tensor<?xi8>
        %is = arith.cmpi eq, %n, %c1 : index
        %v = arith.select %is, %u, %none : tensor<?xi8>
        %w = tensor.insert_slice %none into %v[0] [%c0] [1] : tensor<?xi8> into tensor<?xi8>
        return %n : index }"#;
    assert!(details(unsupported)[0].contains("is unsupported"));

    let sum = |flags: &str, around: &str| {
        let around = around.replace("EVENT", "scf.forall (%i) in (2) { vector.print %x : f32 }");
        details(&format!(
            "func.func @f(%x: f32) -> f32 {{ {around} %r = arith.addf %x, %x {flags} : f32 return %r : f32 }}"
        ))
    };
    let loosened =
        ["note: only the second program depends on fast-math or on a parallel loop's order"];
    assert_eq!(sum("«¦fastmath<fast>»", ""), loosened);
    assert_eq!(sum("«¦fastmath<fast>»", "EVENT"), loosened);
    assert_eq!(
        sum("fastmath<fast>", "«vector.print %x : f32 vector.print %x : f32¦EVENT»"),
        loosened
    );
    assert_eq!(sum("fastmath<fast>", "EVENT"), [""; 0]);
    let reduced = "«¦CONSTANTS %s = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%x) -> f32 {
        scf.reduce(%x : f32) { ^sum(%a: f32, %b: f32): %c = arith.addf %a, %b : f32 scf.reduce.return %c : f32 } }»";
    assert_eq!(sum("", reduced), loosened);
    assert_eq!(sum("fastmath<fast>", reduced), [""; 0]);
}

#[test]
fn arguments_are_shown_for_a_person() {
    let program = "func.func @f(%a: memref<?xi8, strided<[?], offset: ?>>, %b: memref<2xi8>, %c: memref<2xi8>,
                                %d: tensor<24xi8>, %e: tensor<25xi8>, %f: tensor<25xi8>, %x: f32) -> index {
        CONSTANTS return «%c0¦%c1» : index }";
    let arguments = [
        (0, "2:ramp/gaps"),
        (1, "@0"),
        (2, "@0+1"),
        (3, "[1,2]"),
        (4, "25:[1,2]"),
        (5, "3"),
        (6, "0.5"),
    ];
    let found = report(program, &given(&arguments));
    let listed = format!("tensor<24xi8> = [{}]", ["1, 2"; 12].join(", "));
    assert_eq!(
        found.counterexample().unwrap().shown_arguments,
        [
            "memref<?xi8, strided<[?], offset: ?>> of size 2 at offset 3 with strides [2] = [3, 5]",
            "memref<2xi8>, in the memory of argument 0",
            "memref<2xi8>, 1 cell(s) into the memory of argument 0",
            &listed,
            "tensor<25xi8>, filled with [1,2]",
            "tensor<25xi8>, all 3",
            "f32 = 0.5",
        ]
    );
}

#[test]
fn attributes_are_shown_only_to_tell_namesakes_apart() {
    let difference = |program| differs(program, "event 0").to_string();
    assert_eq!(
        difference(r#""t.«a¦b»"() {n} : () -> ()"#),
        "<top level>: differs: event 0 is 't.a' at before:1:1 before and 't.b' at after:1:1 after"
    );
    assert_eq!(
        difference(r#""t.a"() «¦{n}» : () -> ()"#),
        "<top level>: differs: event 0 is 't.a' at before:1:1 with 0 operand(s) before and 't.a' at after:1:1 {n} with 0 operand(s) after"
    );
}

#[test]
fn an_undeclared_op_with_results_gets_a_suggestion() {
    let program = r#"CONSTANTS %r = "t.mix"(«%c0¦%c1») : (index) -> index"#;
    let found = differs(program, "operand 0").to_string();
    let advice = "an undeclared op counts as an event; if it is pure, add to `--ops`:";
    assert!(
        found.ends_with(&format!("\n  {advice}\n    \"t.mix\" = {{ pure = true }}")),
        "{found}"
    );
}

#[test]
fn errors_read_well_when_they_are_unwrapped() {
    let check = |text: &str| {
        let [before, after] = sides(text).map(|side| loopwright::parse(&side).unwrap());
        loopwright::check(&before, &after).unwrap_err()
    };
    let error = check("func.func @f() -> index { CONSTANTS return «%c0¦%c1» : index }");
    let CheckError::Differs(found) = &error else { panic!("{error}") };
    let expected = "@f: differs: result 0 is 0 before and 1 after";
    assert_eq!([format!("{error:?}"), format!("{found:?}")], [expected; 2]);
    let error = check("func.func @f(%x: i1) -> i1 { return %x : i1 } func.func @g() { return }");
    assert_eq!(
        error.to_string(),
        "inconclusive: @g: unchecked: nothing but poison can be observed (see `--observe-allocs`)"
    );

    let [before, after] =
        ["func.func @f() { return }", ""].map(|it| loopwright::parse(it).unwrap());
    for (entry, message) in
        [("g=f", "first module has no function 'g'"), ("f=g", "second module has no function 'g'")]
    {
        let options = Options { entries: vec![entry.into()], ..Options::default() };
        let error: SetupError = compare(&before, &after, &options).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn a_remedy_is_named_only_where_it_can_help() {
    let remedy = |text: &str| {
        let report = report(text, &Options { inputs: 1, ..Options::default() });
        assert_unchecked(&report, "");
        report.functions[0].remedy
    };
    let undefined = "{ CONSTANTS %q = arith.divui %c1, %c0 : index return }";
    assert_eq!(remedy(&format!("func.func @f(%x: i1) {undefined}")), Some(Remedy::Arguments));
    assert_eq!(remedy(&format!("func.func @f() {undefined}")), None);
    assert_eq!(
        remedy("func.func @f(%x: i8) { %v = vector.broadcast %x : i8 to vector<[4]xi8> return }"),
        None
    );
    assert_eq!(Remedy::LowerOrDeclare.to_string(), "`--lower` and `--ops`");
    let negative =
        report("func.func @f(%m: memref<2xi8, strided<[-1]>>) { return }", &Options::default());
    assert_unchecked(&negative, "an argument is unsupported");
}
