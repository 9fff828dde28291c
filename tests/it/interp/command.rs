//! `loopwright run`, as a user runs it.

use crate::support::loopwright;

const TEXT: &str = r#"
func.func @scale(%m: memref<?xf32>, %by: f32, %i: index) -> (memref<?xf32>, f32, i1) {
  %x = memref.load %m[%i] : memref<?xf32>
  %y = arith.mulf %x, %by : f32
  memref.store %y, %m[%i] : memref<?xf32>
  vector.print %i : index
  %grew = arith.cmpf ogt, %y, %x : f32
  return %m, %y, %grew : memref<?xf32>, f32, i1
}
func.func @main() -> i8 {
  %c = arith.constant 200 : i8
  return %c : i8
}
func.func @forever() {
  func.call @forever() : () -> ()
  return
}"#;

fn scale(index: &str) -> [&str; 9] {
    ["run", "--entry", "scale", "--arg", "[1, -0.25]", "--arg", "-2", "--arg", index]
}

#[test]
fn results_go_to_standard_output_and_events_to_standard_error() {
    let run = loopwright(&scale("1"), TEXT);
    assert_eq!((run.status, &*run.out), (0, "[1.0, 0.5]\n0.5\n1\n"));
    assert_eq!(run.err, "<stdin>:6:3: event: vector.print(1)\n");
}

#[test]
fn the_entry_is_main_or_else_the_top_level_or_else_the_only_function() {
    assert_eq!(loopwright(&["run", "-"], TEXT).out, "-56\n");
    let only = "func.func @f() -> i1 { %t = arith.constant true return %t : i1 }";
    assert_eq!(loopwright(&["run"], only).out, "1\n");
    let run = loopwright(&["run"], &format!("{only} \"demo.hello\"() : () -> ()"));
    assert!(run.out.is_empty() && run.err.contains("demo.hello()"), "{}", run.err);
}

#[test]
fn each_way_to_fail_has_its_status_and_says_where() {
    for (flags, status, message) in [
        (
            &scale("2")[..],
            1,
            "<stdin>:3:8: error: 'memref.load' op has undefined behaviour: index 2",
        ),
        (&scale("two"), 2, "<stdin>:2:1: error: argument #2 is no index: cannot read \"two\""),
        (&scale("1")[..5], 2, "<stdin>:2:1: error: expected 3 argument(s), but got 1"),
        (
            &["run", "--entry=mian"],
            2,
            "error: no function 'mian' has a body; choose the entry among scale, main",
        ),
        (
            &["run", "--entry=forever"],
            3,
            "<stdin>:15:3: error: 'func.call' op exceeds the limit on call depth",
        ),
        (
            &["run", "--entry=forever", "--fuel=9"],
            3,
            "<stdin>:15:3: error: 'func.call' op exceeds the limit on steps",
        ),
    ] {
        let run = loopwright(flags, TEXT);
        assert!(
            run.status == status && run.out.is_empty() && run.err.starts_with(message),
            "{}",
            run.err
        );
    }
}

#[test]
fn a_top_level_function_comes_before_a_nested_namesake() {
    let main =
        |n| format!("func.func @main() -> i8 {{ %n = arith.constant {n} : i8 return %n : i8 }}");
    let nested = format!("module @inner {{ {} }}", main(1));
    assert_eq!(loopwright(&["run"], &format!("{nested} {}", main(2))).out, "2\n");
    assert_eq!(loopwright(&["run"], &format!("module {{ {nested} }}")).out, "1\n");
}
