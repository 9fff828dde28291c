//! Which functions are compared.

use loopwright::check::{Options, SetupError, compare};

use super::{differs, passes, report, unchecked};

const IDENTITY: &str = "(%x: i32) -> i32 { return %x : i32 }";
const ALTERED: &str = "(%x: i32) -> i32 { %y = arith.«addi¦muli» %x, %x : i32 return %y : i32 }";

#[test]
fn private_functions_may_change_or_vanish_and_public_ones_may_not() {
    passes(&format!(
        "func.func @f{IDENTITY} «func.func private @g{IDENTITY}¦» func.func private @h{ALTERED}"
    ));
    unchecked(
        &format!("func.func @f{IDENTITY} «func.func @g{IDENTITY}¦»"),
        "no function of this name",
    );
}

#[test]
fn a_private_function_counts_if_nothing_else_would_run_it() {
    differs(&format!("func.func private @h{ALTERED}"), "result 0");
    let caller = r#"func.func @f() { "t.launch"() {kernel = @h} : () -> () return }"#;
    differs(&format!("{caller} func.func private @h{ALTERED}"), "result 0");
}

#[test]
fn nested_modules_pair_by_path() {
    let nested = format!(
        "module @a {{ func.func @f{IDENTITY} }} module {{ module @b {{ func.func @f{ALTERED} }} }}"
    );
    assert_eq!(differs(&nested, "result 0").function, "#0::@b::@f");
}

#[test]
fn entries_choose_and_rename() {
    let program = format!("func.func @«old¦new»{IDENTITY} func.func @other{ALTERED}");
    let entry = |name: &str| Options { entries: vec![name.into()], ..Options::default() };
    assert!(report(&program, &entry("old=@new")).passed());
    assert!(report(&program, &entry("old=other")).counterexample().is_some());
    let module = loopwright::parse("").unwrap();
    assert!(matches!(compare(&module, &module, &entry("f")), Err(SetupError::NoSuchEntry { .. })));
}

#[test]
fn top_level_ops_are_an_entry() {
    assert_eq!(
        differs("CONSTANTS vector.print «%c1¦%c2» : index", "event 0").function,
        "<top level>"
    );
    differs("CONSTANTS «vector.print %c1 : index¦»", "missing after");
    differs("CONSTANTS «¦vector.print %c1 : index»", "missing before");
}

#[test]
fn a_reshaped_argument_matches_in_row_major_order() {
    for (old, new) in [("2x3", "6"), ("?x3", "?")] {
        for (kind, read) in [("memref", "memref.load"), ("tensor", "tensor.extract")] {
            let program = format!(
                "!t = {kind}<«{old}¦{new}»xi32>
                 func.func @f(%m: !t) -> i32 {{ CONSTANTS
                   %r = {read} %m[«%c1, %c2¦PLACE»] : !t
                   return %r : i32 }}"
            );
            passes(&program.replace("PLACE", "%c5"));
            differs(&program.replace("PLACE", "%c4"), "result 0");
        }
    }
}

#[test]
fn any_other_change_of_signature_is_inconclusive() {
    for arguments in [
        "%m: memref<«6¦7»xi32>",
        "%m: memref<6x«i32¦f32»>",
        "%m: «memref¦tensor»<6xi32>",
        "«¦%x: i1»",
        "%t: !t.«a¦b»",
    ] {
        unchecked(&format!("func.func @f({arguments}) {{ return }}"), "the signature changed");
    }
}

#[test]
fn an_unknown_function_must_stay_as_it_is() {
    let program = format!(
        r#"func.func @f{IDENTITY}
           "t.func"() ({{ ^entry(%a: i32, %b: i32): "t.return"(OPERAND) : (i32) -> () }})
             {{sym_name = "g", function_type = (i32, i32) -> i32}} : () -> ()"#
    );
    passes(&program.replace("OPERAND", "%a"));
    unchecked(&program.replace("OPERAND", "«%a¦%b»"), "nothing says how to run 't.func'");
}
