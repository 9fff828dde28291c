//! Declared ops, as the interpreter and the passes see them.

use loopwright::check::{Options, Report, declare_ops};
use loopwright::{Context, Source};

use super::{assert_unchecked, differs, passes, report_in};

fn declared(toml: &str, program: &str) -> Report {
    let mut context = Context::default();
    declare_ops(&mut context, Source::new("ops.toml", toml)).unwrap();
    report_in(&context, program, &Options::default())
}

const MERGED: &str = r#"func.func @f(%x: i32, %y: i32) -> (i32, i32) {
    %a = "t.mix"(%x) {k = 1} : (i32) -> i32
    «%b = "t.mix"(%x) {k = 1} : (i32) -> i32¦»
    return %a, «%b¦%a» : i32, i32 }"#;

#[test]
fn the_suggested_line_ends_the_alarm() {
    let lines: Vec<_> = differs(MERGED, "event 1").suggested_declarations().collect();
    assert_eq!(lines, [r#""t.mix" = { pure = true }"#]);
    assert!(declared(&lines[0], MERGED).passed());
}

#[test]
fn a_pure_op_depends_on_its_name_attributes_and_operands() {
    for other in [r#""t.other"(%x) {k = 1}"#, r#""t.mix"(%x) {k = 2}"#, r#""t.mix"(%y) {k = 1}"#] {
        let program = MERGED.replace(r#"%b = "t.mix"(%x) {k = 1}"#, &format!("%b = {other}"));
        assert!(declared(r#""t.*" = { pure = true }"#, &program).counterexample().is_some());
    }
}

#[test]
fn the_most_specific_name_counts() {
    let toml = "\u{feff}\"t.m?x\" = { pure = true }\r\n\"t.*\" = { cannot_run = true }\r\n";
    assert!(declared(toml, MERGED).passed());
    assert_unchecked(&declared(toml, &MERGED.replace("t.mix", "t.mixer")), "cannot be run");
    assert!(declared(&format!("{toml}\"t.mix\" = {{}}"), MERGED).counterexample().is_some());
}

#[test]
fn upstream_pure_ops_need_no_declaration() {
    passes(&MERGED.replace("t.mix", "llvm.intr.ctpop"));
    differs(&MERGED.replace("t.mix", "llvm.load"), "event 1");
}

#[test]
fn reads_and_writes_are_ordered_only_by_their_memory() {
    let toml = "'t.sum' = { reads = 0 }\n't.fill' = { writes = [0] }";
    let sum = r#"%r = "t.sum"(%a) : (memref<4xi32>) -> i32"#;
    let program = format!(
        r#"func.func @f(%a: memref<4xi32> {{llvm.noalias}}, %b: memref<4xi32>) -> i32 {{
             «{sum}¦» "t.fill"(TARGET) : (memref<4xi32>) -> () «¦{sum}»
             return %r : i32 }}"#
    );
    assert!(declared(toml, &program.replace("TARGET", "%b")).passed());
    assert!(declared(toml, &program.replace("TARGET", "%a")).counterexample().is_some());
}

#[test]
fn a_write_through_an_unknown_type_stays_an_event() {
    let program = r#"func.func @f(%p: !t.ptr) -> !t.ptr {
        «"t.fill"(%p) : (!t.ptr) -> ()¦» return %p : !t.ptr }"#;
    assert!(declared("'t.fill' = { writes = 0 }", program).counterexample().is_some());
}

#[test]
fn regions_casts_and_functions_can_be_run() {
    let toml = "'t.scope' = { runs_region = true }\n't.tag' = { returns = 0 }
                't.func' = { function = true }\n't.return' = { ends_function = true }";
    let program = r#""t.func"() ({ ^entry(%x: i32):
        «%r = "t.scope"(%x) ({ ^inner(%a: i32):
          %b = "t.tag"(%a) : (i32) -> i32
          %c = arith.addi %b, %b : i32
          "t.yield"(%c) : (i32) -> () }) : (i32) -> i32¦%r = arith.OP %x, %x : i32»
        "t.return"(%r) : (i32) -> ()
      }) {sym_name = "f", function_type = (i32) -> i32} : () -> ()"#;
    declared(toml, &program.replace("OP", "addi")).into_result().unwrap();
    assert!(declared(toml, &program.replace("OP", "muli")).counterexample().is_some());
}

#[test]
fn a_bad_file_gets_a_located_error() {
    for (toml, error) in [
        ("\n't.a' = { pure = 1 }", "2:18: error: expected true or false"),
        ("'t.a' = { reads = [-1] }", "1:20: error: expected an operand's position"),
        ("'t.a' = { puer = true }", "1:11: error: 'puer' is none of"),
        ("t.a = { pure = true }", "needs quotes: \"t.a\""),
        ("'t.a' = 'pure'", "1:1: error: expected a table"),
        ("'t.a' = { pure = true, writes = 0 }", "both pure and writes"),
        ("'arith.addi' = {}", "defined already"),
        ("'t.a' = {", "ops.toml:1:"),
    ] {
        let refused = declare_ops(&mut Context::default(), Source::new("ops.toml", toml));
        let message = refused.unwrap_err().to_string();
        assert!(message.contains(error), "{message}");
    }
}
