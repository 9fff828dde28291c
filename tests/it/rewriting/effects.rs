//! The effects of ops, regions and functions.

use loopwright::analysis::{EffectKinds, Effects};
use loopwright::dialect::func::FuncOp;
use loopwright::{Rewriter, parse};

use super::first;

const TEXT: &str = r#"
func.func private @declared()
func.func @pure(%x: i32) -> i32 {
  %c2 = arith.constant 2 : i32
  %y = arith.divsi %x, %c2 : i32
  return %y : i32
}
func.func @divides(%x: i32) -> i32 {
  %y = arith.divsi %x, %x : i32
  return %y : i32
}
func.func @reads(%m: memref<i32>, %c: i1) {
  scf.if %c { %x = memref.load %m[] : memref<i32> }
  return
}
func.func @recurses() {
  call @recurses() : () -> ()
  return
}
func.func @main(%m: memref<i32>, %c: i1, %x: i32) {
  %0 = call @pure(%x) : (i32) -> i32
  %1 = call @divides(%x) : (i32) -> i32
  call @reads(%m, %c) : (memref<i32>, i1) -> ()
  call @recurses() : () -> ()
  call @declared() : () -> ()
  memref.store %0, %m[] : memref<i32>
  vector.print %x : i32
  %2 = memref.alloc() : memref<i32>
  return
}"#;

#[test]
fn each_op_has_its_effects_with_those_of_its_callee() {
    use EffectKinds as K;
    let module = parse(TEXT).unwrap();
    let mut effects = Effects::new();
    let ops = FuncOp::named(&module, "main").unwrap().children(&module);
    let found = ops.map(|op| {
        let is_dead = effects.is_trivially_dead(&module, op);
        (effects.of_op(&module, op), effects.is_pure(&module, op), is_dead)
    });
    let expected = [
        (K::empty(), true, false),
        (K::empty(), false, true),
        (K::READ, false, true),
        (K::all(), false, false),
        (K::all(), false, false),
        (K::WRITE, false, false),
        (K::OUTPUT, false, false),
        (K::ALLOCATE, false, true),
        (K::empty(), true, false),
    ];
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

#[test]
fn an_answer_changes_once_it_is_forgotten() {
    let mut module = parse(TEXT).unwrap();
    let (mut effects, reads) = (Effects::new(), FuncOp::named(&module, "reads").unwrap());
    assert_eq!(effects.of_function(&module, reads), EffectKinds::READ);
    assert_eq!(effects.of_region(&module, reads.region(&module, 0)), EffectKinds::READ);
    let load = first(&module, "memref.load");
    let unknown = Rewriter::new(&mut module).before(load).op("t.unknown").build();
    effects.forget(&module, unknown);
    assert_eq!(effects.of_function(&module, reads), EffectKinds::all());
}

#[test]
fn a_long_chain_of_calls_needs_no_stack() {
    let link = |at| format!("func.func @f{at}() {{ call @f{}() : () -> () return }}\n", at + 1);
    let text = (0..10_000).map(link).collect::<String>() + "func.func @f10000() { return }";
    let module = parse(&text).unwrap();
    assert!(Effects::new().is_pure(&module, first(&module, "func.call")));
}
