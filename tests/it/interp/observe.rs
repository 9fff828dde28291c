//! What a run shows of itself: events, buffers, globals, blocks and accesses; and users' ops.

use loopwright::interp::{AccessKind, Array, Datum, Interpreter, Meaning, Memory, Options, Run};
use loopwright::ir::{Effect, OpDefinition, Traits};
use loopwright::text::Source;
use loopwright::{Context, Module, scf};

use super::programs::outcome;

fn run(module: &Module, options: Options, arguments: &str) -> (String, Run) {
    outcome(&mut Interpreter::new(module, options), module, "f", arguments)
}

fn run_text(text: &str, arguments: &str) -> Run {
    run(&loopwright::parse(text).unwrap(), Options::default(), arguments).1
}

fn ints(elements: &[i64]) -> Array {
    let shape = [elements.len() as i64][..].into();
    Array { shape, elements: elements.iter().map(|&it| Some(it as u64)).collect() }
}

#[test]
fn an_event_records_its_operands_and_answers_by_its_name_and_place_alone() {
    let program = |padding: &str, first: &str, attribute: &str| {
        format!(
            r#"{padding}
            func.func private @outside(i32, memref<3xi32>) -> i32
            func.func @f(%x: i32, %m: memref<3xi32>) -> (i32, !demo.token) {{
              {first}
              %r = func.call @outside(%x, %m) : (i32, memref<3xi32>) -> i32
              %t = "demo.see"(%m) {{key = [{attribute}]}} : (memref<3xi32>) -> !demo.token
              return %r, %t : i32, !demo.token
            }}"#
        )
    };
    let base = run_text(&program("", "", "tensor<2xi7>"), "5; [1, 2, 3]");
    let names: Vec<_> = base.events.iter().map(|event| &*event.name).collect();
    assert_eq!(names, ["@outside", "demo.see"]);
    assert_eq!(*base.events[0].operands, [5.into(), ints(&[1, 2, 3]).into()]);
    assert_ne!(base.events[1].operands[0], ints(&[1, 2, 3]).into());

    let padding = "func.func private @pad(i9) attributes {a.b = 1}";
    let other = run_text(&program(padding, "", "tensor<2xi7>"), "6; [0, 0, 0]");
    assert_eq!(other.outcome.unwrap(), base.outcome.clone().unwrap());
    assert_eq!(other.events[1].operands, base.events[1].operands);
    assert_eq!(other.events[1].attributes, base.events[1].attributes);

    let later = run_text(&program("", "vector.print %x : i32", "tensor<2xi9>"), "5; [1, 2, 3]");
    assert_ne!(later.outcome.unwrap(), base.outcome.unwrap());
    assert_ne!(later.events[2].attributes, base.events[1].attributes);
}

#[test]
fn a_call_of_a_declared_function_is_one_event_whether_direct_or_not() {
    let [direct, indirect] = ["func.call @g(%x)", "func.call_indirect %g(%x)"].map(|call| {
        let text = format!(
            "func.func private @g(f32) -> index
             func.func @f(%x: f32) -> index {{
               %g = func.constant @g : (f32) -> index
               %r = {call} : (f32) -> index
               return %r : index
             }}"
        );
        let run = run_text(&text, "1.5");
        let event = run.events[0].clone();
        (run.outcome.unwrap(), event.name, event.attributes, event.operands)
    });
    assert_eq!(direct, indirect);
}

#[test]
fn arguments_may_alias_and_globals_start_afresh() {
    let module = loopwright::parse(
        "memref.global @used : memref<2xi8> = dense<[1, 2]>
         memref.global \"private\" constant @idle : memref<2xi8> = dense<9>
         func.func @f(%a: memref<2xi8>, %b: memref<2xi8>) -> i8 {
           %c0 = arith.constant 0 : index
           %g = memref.get_global @used : memref<2xi8>
           %x = memref.load %g[%c0] : memref<2xi8>
           memref.store %x, %a[%c0] : memref<2xi8>
           %y = memref.load %b[%c0] : memref<2xi8>
           %sum = arith.addi %x, %y : i8
           memref.store %sum, %g[%c0] : memref<2xi8>
           return %y : i8
         }",
    )
    .unwrap();
    let mut interpreter = Interpreter::new(&module, Options::default());
    let [function, used, idle] =
        ["f", "used", "idle"].map(|name| interpreter.function(name).unwrap());
    let (ty, mut memory) =
        (function.body(&module, 0).argument(&module, 0).ty(&module), Memory::default());
    let [a, b] = [[5, 6], [7, 8]].map(|it| memory.add(&module, ty, &ints(&it)).unwrap());
    for (second, read) in [(&b, 7), (&a, 1)] {
        let mut run =
            interpreter.run(function, &[a.clone().into(), second.clone().into()], memory.clone());
        assert_eq!(run.outcome, Ok(vec![Datum::from(read)]));
        assert_eq!(run.memory.contents(&a), Ok(ints(&[1, 6])));
        for (global, contents) in [(used, [1 + read, 2]), (idle, [9, 9])] {
            let view = interpreter.global(&mut run, global).unwrap();
            assert_eq!(run.memory.contents(&view), Ok(ints(&contents)));
        }
    }
}

const SHIFT: &str = "
    func.func @f(%n: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %m = memref.alloc() : memref<3xi32>
      %kept = memref.alloc() : memref<3xi32>
      scf.for %i = %c0 to %n step %c1 {
        %next = arith.addi %i, %c1 : index
        %x = memref.load %m[%next] : memref<3xi32>
        memref.store %x, %m[%i] : memref<3xi32>
      }
      memref.dealloc %m : memref<3xi32>
      return
    }";

#[test]
fn blocks_accesses_and_steps_are_recorded() {
    let module = loopwright::parse(SHIFT).unwrap();
    let options = Options { record_blocks: true, record_accesses: true, ..Options::default() };
    let the_loop = module.find::<scf::ForOp>().next().unwrap();
    let [none, two] = ["0", "2"].map(|n| run(&module, options, n).1);
    assert_eq!(
        [&none, &two].map(|run| run.blocks.contains(&the_loop.body(&module))),
        [false, true]
    );
    assert_eq!(two.steps - none.steps, 8);
    let seen = two.accesses.iter().map(|it| (it.kind, it.cell, it.iterations[0].induction));
    let (read, write) = (AccessKind::Read, AccessKind::Write);
    assert_eq!(
        seen.collect::<Vec<_>>(),
        [(read, 1, 0), (write, 0, 0), (read, 2, 1), (write, 1, 1)]
    );
    assert!(
        two.accesses.iter().all(|it| it.iterations.len() == 1 && it.iterations[0].op == *the_loop)
    );

    let plain = run(&module, Options::default(), "2").1;
    assert!(plain.blocks.is_empty() && plain.accesses.is_empty() && plain.allocations.is_empty());
    assert_eq!(plain.steps, two.steps);
}

#[test]
fn observed_allocations_are_filled_and_read_at_their_end() {
    let module = loopwright::parse(SHIFT).unwrap();
    let options = Options { observe_allocations: true, ..Options::default() };
    let [before, after] = ["0", "2"].map(|n| run(&module, options, n).1.allocations);
    let [a, b, c] = before[0].contents.elements[..] else { panic!("{before:?}") };
    assert!(a.is_some() && (a != b || b != c));
    assert_eq!(after[0].contents.elements, [b, c, c]);
    assert_eq!(after[1], before[1]);
    assert_ne!(before[0].contents, before[1].contents);
}

#[test]
fn a_users_op_can_have_any_meaning() {
    let mut context = Context::default();
    let mut define = |name, traits, meaning: Meaning| {
        context.register(OpDefinition::opaque(name).traits(traits).with(meaning));
    };
    define(
        "demo.double",
        Traits::PURE,
        Meaning::evaluate(|step| Ok(step.scalar(0).map(|it| it << 1))),
    );
    define("demo.pure", Traits::PURE, Meaning::uninterpreted());
    define("demo.second", Traits::PURE, Meaning::forward(1));
    define("demo.once", Traits::RECURSIVE_EFFECTS, Meaning::run_once());
    define("demo.never", Traits::empty(), Meaning::unsupported());
    let copy =
        OpDefinition::opaque("demo.mix").with(Meaning::uninterpreted()).effects(|module, op| {
            [Effect::Read(op.operand(module, 0)), Effect::Write(op.operand(module, 1))].into()
        });
    context.register(copy);
    let run = |body: &str, arguments: &str| {
        let text = format!(
            "func.func @f(%x: i8, %y: i8, %m: memref<8xi8>) -> i8 {{
               %c0 = arith.constant 0 : index
               {body}
               return %r : i8
             }}"
        );
        let (shown, run) =
            run(&Source::new("", &text).parse(&context).unwrap(), Options::default(), arguments);
        assert!(run.events.is_empty());
        shown
    };
    assert_eq!(run(r#"%r = "demo.double"(%x) : (i8) -> i8"#, "100; 0; 0"), "(-56)");
    assert_eq!(run(r#"%r = "demo.second"(%x, %y) : (i8, i8) -> i8"#, "1; 2; 0"), "(2)");
    assert!(run(r#"%r = "demo.never"() : () -> i8"#, "1; 2; 0").contains("unsupported"));
    let once = r#"%r = "demo.once"(%x) ({
        ^bb0(%a: i8):
          %sum = arith.addi %a, %y : i8
          "demo.yield"(%sum) : (i8) -> ()
        }) : (i8) -> i8"#;
    assert_eq!(run(once, "1; 2; 0"), "(3)");

    let pure = |key: i32, arguments| {
        run(&format!(r#"%r = "demo.pure"(%x) {{key = {key}}} : (i8) -> i8"#), arguments)
    };
    assert_eq!(pure(0, "1; 2; 0"), pure(0, "1; 3; 4"));
    assert_ne!(pure(0, "1; 2; 0"), pure(0, "2; 2; 0"));
    assert_ne!(pure(0, "1; 2; 0"), pure(1, "1; 2; 0"));
    assert_eq!(pure(0, "poison; 2; 0"), "(poison)");

    let mix = r#"%out = memref.alloca() : memref<8xi8>
        "demo.mix"(%m, %out) : (memref<8xi8>, memref<8xi8>) -> ()
        %r = memref.load %out[%c0] : memref<8xi8>"#;
    assert_eq!(run(mix, "1; 2; 5"), run(mix, "3; 4; 5"));
    assert_ne!(run(mix, "1; 2; 5"), run(mix, "1; 2; 6"));
}

#[test]
fn a_run_can_be_interrupted_and_is_otherwise_the_same() {
    use loopwright::interp::{Fault, Limit};
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    let module = loopwright::parse_file("examples/sum.mlir").unwrap();
    let run = |fuel, patience: Option<u32>| {
        let mut interpreter = Interpreter::new(&module, Options::default());
        interpreter.limits.fuel = fuel;
        if let Some(patience) = patience {
            let asked = AtomicU32::new(0);
            interpreter.interrupt_if(move || asked.fetch_add(1, Relaxed) == patience);
        }
        let sum = interpreter.function("sum").unwrap();
        let run = interpreter.run(sum, &[10_000.into(), 2.into()], Memory::default());
        (run.outcome.map_err(|stop| stop.fault), run.steps)
    };
    let (results, steps) = run(u64::MAX, None);
    assert_eq!(results, Ok(vec![99_990_000.into()]));
    assert_eq!(run(steps, Some(u32::MAX)), (results, steps));
    assert_eq!(run(steps - 1, Some(u32::MAX)), run(steps - 1, None));
    assert_eq!(run(u64::MAX, Some(3)).0, Err(Fault::Limit(Limit::Interrupt)));
}
