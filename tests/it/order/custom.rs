//! A user's ops take part through the hooks.

use loopwright::Context;
use loopwright::dialect::access::{Access, Span, View, ViewOf};
use loopwright::interp::Meaning;
use loopwright::ir::{OpDefinition, Traits};
use loopwright::text::Source;
use loopwright::transform::{Passes, Pipeline};

/// Each cell takes a mix of its row and of the cell `%shift` columns to the right, one row up.
const PROGRAM: &str = r#"
func.func @f(%a: memref<9x9xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %shift = arith.constant SHIFT : index
  %same = "demo.alias"(%a) : (memref<9x9xi64>) -> memref<9x9xi64>
  scf.for %i = %c0 to %c8 step %c1 {
    scf.for %j = %c0 to %c8 step %c1 {
      %below = arith.addi %i, %c1 : index
      %right = arith.addi %j, %shift : index
      %old = "demo.get"(%same, %i, %right) : (memref<9x9xi64>, index, index) -> i64
      %new = "demo.mix"(%old) : (i64) -> i64
      "demo.put"(%new, %a, %below, %j) : (i64, memref<9x9xi64>, index, index) -> ()
    }
  }
  return
}"#;

fn context() -> Context {
    let get = OpDefinition::new("demo.get").arity(3, 1).accesses(|m, op| {
        [Access::load(op.result(m, 0), op.operand(m, 0), Span::element(&op.operands(m)[1..]))]
            .into()
    });
    let put = OpDefinition::new("demo.put").arity(4, 0).accesses(|m, op| {
        [Access::store(op.operand(m, 0), op.operand(m, 1), Span::element(&op.operands(m)[2..]))]
            .into()
    });
    let pure = |name| OpDefinition::new(name).arity(1, 1).traits(Traits::PURE);
    let mut context = Context::default();
    context.register(get.with(Meaning::evaluate(|step| {
        let view = step.view(0)?;
        step.read(view.buffer, view.locate(&step.ints(1..3)?)?)
    })));
    context.register(put.with(Meaning::evaluate(|step| {
        let view = step.view(1)?;
        step.write(view.buffer, view.locate(&step.ints(2..4)?)?, step.scalar(0))
    })));
    let mix = Meaning::evaluate(|step| Ok(step.scalar(0).map(|x| x.rotate_left(7) ^ 5)));
    context.register(pure("demo.mix").with(mix));
    let view = ViewOf(|m, op, _| Some(View::Same(op.operand(m, 0))));
    context.register(pure("demo.alias").with(view).with(Meaning::forward(0)));
    context
}

#[test]
fn their_accesses_decide_whether_a_nest_is_tiled() {
    let tiling = Pipeline::parse(&Passes::default(), "scf-for-loop-tiling{sizes=4,4}").unwrap();
    let tile = |shift| {
        let before = Source::new("f", &PROGRAM.replace("SHIFT", shift)).parse(&context()).unwrap();
        let mut after = before.clone();
        let report = tiling.run(&mut after).unwrap().remove(0);
        loopwright::check(&before, &after).unwrap();
        report
    };
    assert_eq!(tile("0").applied, 1);
    assert_eq!(
        tile("1").remarks[0].reason.to_string(),
        "'demo.get' at 12:14 may read what 'demo.put' at 14:7 wrote, at distance (1, -1)"
    );
}

#[test]
fn their_ops_are_hoisted_promoted_and_tiled() {
    let text = r#"
        func.func @f(%in: memref<9x9xi64> {llvm.noalias}, %out: memref<9x9xi64>) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c9 = arith.constant 9 : index
          scf.for %i = %c0 to %c9 step %c1 {
            scf.for %j = %c0 to %c9 step %c1 {
              %corner = "demo.get"(%in, %c0, %c0) : (memref<9x9xi64>, index, index) -> i64
              %mixed = "demo.mix"(%corner) : (i64) -> i64
              %old = "demo.get"(%out, %i, %c0) : (memref<9x9xi64>, index, index) -> i64
              %new = arith.addi %old, %mixed : i64
              "demo.put"(%new, %out, %i, %c0) : (i64, memref<9x9xi64>, index, index) -> ()
            }
          }
          return
        }"#;
    let before = Source::new("f", text).parse(&context()).unwrap();
    let mut after = before.clone();
    for pass in
        ["loop-invariant-code-motion", "scf-for-loop-tiling{sizes=3,3}", "scf-promote-memory"]
    {
        assert!(crate::support::apply(&mut after, pass) > 0, "{pass} declined:\n{after}");
        loopwright::check(&before, &after).unwrap();
    }
    let theirs = after.ops().filter(|op| op.name(&after).starts_with("demo."));
    let loops_around =
        theirs.map(|op| op.ancestors(&after).filter(|op| op.name(&after) == "scf.for").count());
    assert_eq!(loops_around.collect::<Vec<_>>(), [0, 0, 3, 3]);
}
