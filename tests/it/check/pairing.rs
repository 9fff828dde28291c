//! Which functions are compared.

use loopwright::check::{Options, SetupError, compare, compare_parts};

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

#[test]
fn a_reshape_keeps_the_kind_the_space_and_the_number_of_elements() {
    for (old, new, is_alike) in [
        ("vector<2x3xi8>", "vector<6xi8>", true),
        ("vector<[2]x3xi8>", "vector<6xi8>", false),
        ("vector<6xi8>", "vector<[2]x3xi8>", false),
        ("memref<2x3xi8, 1>", "memref<6xi8, 1>", true),
        ("memref<2x3xi8, 1>", "memref<6xi8>", false),
        ("memref<?x6xi8>", "memref<6xi8>", false),
        ("memref<?x6xi8>", "memref<?x4xi8>", false),
        ("memref<6xi8>", "memref<?x?xi8>", false),
    ] {
        let program = format!("func.func @f(%m: «{old}¦{new}», %x: i1) -> i1 {{ return %x : i1 }}");
        let found = report(&program, &Options { inputs: 1, ..Options::default() });
        assert_eq!(!found.to_string().contains("signature changed"), is_alike, "{found}");
    }
    passes(
        "func.func @f(%m: memref<«?x6¦?x2»xi8>) -> index { CONSTANTS
           %rows = memref.dim %m, %c0 : memref<«?x6¦?x2»xi8>
           %r = arith.muli %rows, «%c6¦%c2» : index
           return %r : index }",
    );
}

#[test]
fn results_must_keep_their_number_and_types() {
    let changed = |results: &str, returned: &str| {
        let program =
            format!("func.func @f(%x: i8, %y: i16) -> ({results}) {{ return {returned} }}");
        unchecked(&program, "the signature changed from (i8, i16) -> i8 to");
    };
    changed("«i8¦i16»", "«%x : i8¦%y : i16»");
    changed("i8«¦, i8»", "«%x : i8¦%x, %x : i8, i8»");
}

/// The names of the functions in the report.
fn names(program: &str) -> Vec<String> {
    report(program, &Options::default()).functions.into_iter().map(|it| it.name).collect()
}

#[test]
fn only_what_does_something_is_an_entry() {
    let function = format!("func.func @f{IDENTITY}");
    let event = r#""t.a"() : () -> ()"#;
    let holder =
        |body: &str| format!(r#""t.holder"() ({{ {body} }}) {{sym_name = "h"}} : () -> ()"#);
    for (program, expected) in [
        (format!("CONSTANTS {function}"), &["@f"][..]),
        (format!("{function} {event}"), &["<top level>", "@f"]),
        (format!("{function} %c = arith.constant 0 : i8"), &["<top level>", "@f"]),
        (format!("memref.global @g : memref<i8> func.func private @h() {function}"), &["@f"]),
        (format!("memref.global @g : memref<i8> func.func private @f{IDENTITY}"), &["@f"]),
        (
            format!("module @m {{ {event} }} module @n {{ {function} }}"),
            &["@m::<top level>", "@n::@f"],
        ),
        (holder(&format!("{function} {event}")), &["@h::@f"]),
        (holder(&format!("{event} «¦{event}» {event}")), &["@h"]),
        (holder(r#"CONSTANTS "t.end"(«%c0¦%c1») : (index) -> ()"#), &["@h"]),
        (holder(&format!(r#""t.end"() ({{ «{event}¦» }}) : () -> ()"#)), &["@h"]),
    ] {
        assert_eq!(names(&program), expected, "{program}");
    }
    unchecked(&format!("«{function}¦memref.global @f : memref<i8>»"), "no function of this name");
    unchecked(
        &format!("«{function}¦func.func private @f(i32) -> i32»"),
        "no function of this name",
    );
    let explicit = format!(
        "func.func @f{IDENTITY} func.func public @g{IDENTITY} func.func nested @h{IDENTITY}"
    );
    assert_eq!(names(&explicit), ["@f", "@g"]);
}

#[test]
fn a_global_is_no_entry() {
    let module = loopwright::parse("memref.global @g : memref<i8>").unwrap();
    let options = Options { entries: vec!["g".into()], ..Options::default() };
    assert!(matches!(compare(&module, &module, &options), Err(SetupError::NoSuchEntry { .. })));
}

#[test]
fn no_part_drops_out_because_an_entry_or_an_argument_is_for_another() {
    let texts = [
        format!("func.func @f{ALTERED}"),
        "func.func @g(%x: i1, %y: i1) -> i1 { return %y : i1 }".into(),
        "«func.func @g() { return }¦»".into(),
    ];
    let modules =
        texts.map(|text| super::sides(&text).map(|side| loopwright::parse(&side).unwrap()));
    let parts = modules.each_ref().map(<[_; 2]>::each_ref);
    let entries = vec!["f".into(), "g".into()];
    let reports = compare_parts(&parts, &Options { entries, ..super::given(&[(1, "0")]) }).unwrap();
    assert!(reports[0].counterexample().is_some() && reports[1].passed());
    super::assert_unchecked(&reports[2], "no function of this name");
}

#[cfg(unix)]
#[test]
fn modules_are_lowered_once() {
    let modules = ["11", "2"]
        .map(|it| loopwright::parse(&format!(r#""t.a"() {{n = "x{it}"}} : () -> ()"#)).unwrap());
    let passes = |line: &str| {
        let lower = Some(loopwright::check::ShellCommand::new(line));
        compare(&modules[0], &modules[1], &Options { lower, ..Options::default() })
            .unwrap()
            .passed()
    };
    assert!(passes("sed s/x11/x2/") && !passes("sed -e s/x1./x2/ -e t -e s/x2/x11/"));
}
