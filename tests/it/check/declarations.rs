//! Declared ops, as the interpreter and the passes see them.

use loopwright::check::{Options, Report, declare_ops};
use loopwright::ir::{Effect, Traits};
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
        ("'t.a' = { pure = true, reads = 0, writes = 0 }", "both pure and reads"),
        ("'t.a' = { returns = 0, function = true }", "both returns and function"),
        ("'arith.addi' = {}", "defined already"),
        ("'t.a' = {", "ops.toml:1:"),
    ] {
        let refused = declare_ops(&mut Context::default(), Source::new("ops.toml", toml));
        let message = refused.unwrap_err().to_string();
        assert!(message.contains(error), "{message}");
    }
}

#[test]
fn each_field_gives_its_traits_and_effects() {
    for (fields, traits, effects) in [
        ("", Traits::empty(), "?"),
        ("pure = true", Traits::NO_EFFECT, ""),
        ("returns = 0, speculatable = true", Traits::PURE, ""),
        ("runs_region = true, pure = true", Traits::RECURSIVE_EFFECTS, ""),
        ("reads = [0, 1]", Traits::empty(), "r"),
        ("writes = [0, 2, 9]", Traits::empty(), "w??"),
        ("reads = 0, writes = 0", Traits::empty(), "rw"),
    ] {
        let mut context = Context::default();
        declare_ops(&mut context, Source::new("ops", &format!("'t.a' = {{ {fields} }}"))).unwrap();
        let program = r#"func.func @f(%m: memref<i8>, %t: tensor<i8>, %p: !t.p) {
            "t.a"(%m, %t, %p) : (memref<i8>, tensor<i8>, !t.p) -> () return }"#;
        let module = Source::new("in", program).parse(&context).unwrap();
        let op = module.ops().find(|op| op.name(&module) == "t.a").unwrap();
        let all = [Traits::NO_EFFECT, Traits::SPECULATABLE, Traits::RECURSIVE_EFFECTS];
        assert_eq!(
            all.map(|it| op.has_traits(&module, it)),
            all.map(|it| traits.contains(it)),
            "{fields}"
        );
        let letters = op.own_effects(&module).into_iter().map(|effect| match effect {
            Effect::Read(_) => 'r',
            Effect::Write(_) => 'w',
            _ => '?',
        });
        assert_eq!(String::from_iter(letters), effects, "{fields}");
    }
}

#[test]
fn upstream_ops_that_trap_cast_or_view_are_told_apart() {
    for (name, is_speculatable) in [("llvm.add", true), ("llvm.sdiv", false), ("memref.view", true)]
    {
        let module = loopwright::parse(&format!(r#""{name}"() : () -> ()"#)).unwrap();
        let op = module.ops().last().unwrap();
        assert!(op.has_traits(&module, Traits::NO_EFFECT));
        assert_eq!(op.has_traits(&module, Traits::SPECULATABLE), is_speculatable, "{name}");
    }
    let program = r#"func.func @f(%m: memref<i8>) -> i8 {
        «¦%c = "NAME"(%m) : (memref<i8>) -> memref<i8, 1>»
        %r = memref.load «%m[] : memref<i8>¦%c[] : memref<i8, 1>»
        return %r : i8 }"#;
    passes(&program.replace("NAME", "memref.memory_space_cast"));
    super::unchecked(&program.replace("NAME", "memref.view"), "cannot be run");
}

#[test]
fn an_op_that_does_not_fit_its_declaration_cannot_be_run() {
    let toml = "'t.pure' = { pure = true }\n't.return' = { ends_function = true }";
    for (body, reason) in [
        (r#""t.pure"() ({}) : () -> () return"#, "how control flows"),
        (r#""t.pure"()[^a] : () -> () ^a: return"#, "how control flows"),
        (r#""t.return"(%x) : (i8) -> ()"#, "does not fit a function"),
    ] {
        assert_unchecked(&declared(toml, &format!("func.func @f(%x: i8) {{ {body} }}")), reason);
    }
}

#[test]
fn wildcards_do_not_make_a_name_more_specific() {
    for pure in ["t.mi*", "t.m?x", "t.?i?"] {
        let rivals = ["t.*?*?*", "*t.*", "t.???"].map(|it| format!("'{it}' = {{}}\n")).concat();
        assert!(
            declared(&format!("'{pure}' = {{ pure = true }}\n{rivals}"), MERGED).passed(),
            "{pure}"
        );
    }
    assert!(declared("'t.mix' = { pure = true }\n't.mix*' = {}", MERGED).passed());
}

#[test]
fn an_empty_declaration_leaves_a_definition_a_definition() {
    let program =
        r#""t.global"() {sym_name = "g"} : () -> () func.func @f(%x: i1) -> i1 { return %x : i1 }"#;
    assert_eq!(declared("'t.global' = {}", program).to_string(), "@f: passed on 2 inputs\n");
}
