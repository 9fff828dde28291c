//! `replace_loop_with_new_yields` and its variants, case by case and against a model.

use std::sync::{Arc, Mutex};

use expect_test::{Expect, expect};
use loopwright::ir::{InsertPoint, Location, Module, Type, Value, WalkOrder};
use loopwright::rewrite::{EditError, Event};
use loopwright::scf::{self, ForOp, InitUses, NewYieldsError, OldResults, YieldBuilder};
use loopwright::{Rewriter, arith};

use crate::support::{seeded_bytes, seeds};
use crate::targets;
use crate::targets::invariants::{assert_consistent, fingerprint};

/// A function of `%n`, `%x` and `%y` with this body, its first loop, and those three values.
fn function(body: &str) -> (Module, ForOp, [Value; 3]) {
    let text = format!("func.func @f(%n: i32, %x: i32, %y: i32) {{\n{body}\nreturn\n}}");
    let module = loopwright::parse(&text).unwrap();
    let old = module.find::<ForOp>().next().unwrap();
    let arguments = old.parent_block(&module).unwrap().arguments(&module).try_into().unwrap();
    (module, old, arguments)
}

/// Compares the body of the function, with its arguments under their first names.
#[track_caller]
fn assert_body(module: &Module, expected: Expect) {
    module.verify().unwrap();
    assert_consistent(module);
    let text =
        module.to_string().replace("%arg0", "%n").replace("%arg1", "%x").replace("%arg2", "%y");
    let lines = text.lines().filter(|line| *line != "    return");
    expected.assert_eq(
        &lines.filter_map(|l| Some(l.strip_prefix("    ")?.to_owned() + "\n")).collect::<String>(),
    );
}

/// Adds the yields, erases the old loop, and compares the function.
#[track_caller]
fn check(
    body: &str,
    inits: impl FnOnce([Value; 3]) -> Vec<Value>,
    yields: impl FnOnce(&mut YieldBuilder<'_>, &[Value], ForOp) -> Vec<Value>,
    expected: Expect,
) {
    let (mut module, old, arguments) = function(body);
    let rewriter = &mut Rewriter::new(&mut module);
    scf::replace_loop_with_new_yields(rewriter, old, &inits(arguments), |b, args| {
        Ok(yields(b, args, old))
    })
    .unwrap();
    rewriter.erase(old).unwrap();
    assert_body(&module, expected);
}

fn unchanged(_: &mut YieldBuilder<'_>, args: &[Value], _: ForOp) -> Vec<Value> {
    args.to_vec()
}

const SUM: &str = r#"
    %r = scf.for %i = %x to %n step %n iter_args(%acc = %x) -> (i32) : i32 {
      %next = arith.addi %acc, %y : i32
      scf.yield %next : i32
    }
    "use"(%r, %y) : (i32, i32) -> ()"#;

const NEST: &str = r#"
    scf.for %i = %x to %n step %n : i32 {
      "outer"(%y) : (i32) -> ()
      %r = scf.for %j = %i to %y step %n iter_args(%acc = %x) -> (i32) : i32 {
        "inner"(%y) : (i32) -> ()
        scf.yield %j : i32
      }
      "use"(%r) : (i32) -> ()
    }"#;

#[test]
fn leaves_the_old_loop_as_a_dead_no_op() {
    let (mut module, old, [_, _, y]) = function(SUM);
    let body: Vec<_> = old.body(&module).ops(&module).collect();
    let new =
        scf::replace_loop_with_new_yields(&mut Rewriter::new(&mut module), old, &[y], |b, args| {
            let old_yield = b.old_yields()[0];
            Ok([arith::muli(b, args[0], old_yield)])
        })
        .unwrap();
    assert!(body.iter().all(|op| op.parent_op(&module) == Some(*new)));
    assert_body(
        &module,
        expect![[r#"
        %0:2 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %x, %arg5 = %y) -> (i32, i32)  : i32 {
          %2 = arith.addi %arg4, %arg5 : i32
          %3 = arith.muli %arg5, %2 : i32
          scf.yield %2, %3 : i32, i32
        }
        %1 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %x) -> (i32)  : i32 {
          scf.yield %arg4 : i32
        }
        "use"(%0#0, %y) : (i32, i32) -> ()
    "#]],
    );
}

#[test]
fn no_new_inits() {
    check(
        SUM,
        |_| vec![],
        unchanged,
        expect![[r#"
        %0 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %x) -> (i32)  : i32 {
          %1 = arith.addi %arg4, %y : i32
          scf.yield %1 : i32
        }
        "use"(%0, %y) : (i32, i32) -> ()
    "#]],
    );
}

#[test]
fn a_loop_without_results_keeps_its_signedness_and_attributes() {
    let body = "scf.for unsigned %i = %x to %n step %n : i32 {} {tag = 7 : i8}";
    check(
        body,
        |[_, _, y]| vec![y],
        unchanged,
        expect![[r#"
        %0 = scf.for unsigned %arg3 = %x to %n step %n iter_args(%arg4 = %y) -> (i32)  : i32 {
          scf.yield %arg4 : i32
        } {tag = 7 : i8}
    "#]],
    );
}

#[test]
fn the_first_argument_gets_the_uses_of_a_value_passed_twice() {
    check(
        SUM,
        |[_, _, y]| vec![y, y],
        unchanged,
        expect![[r#"
        %0:3 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %x, %arg5 = %y, %arg6 = %y) -> (i32, i32, i32)  : i32 {
          %1 = arith.addi %arg4, %arg5 : i32
          scf.yield %1, %arg5, %arg6 : i32, i32, i32
        }
        "use"(%0#0, %y) : (i32, i32) -> ()
    "#]],
    );
}

#[test]
fn the_first_of_many_arguments_gets_the_uses() {
    let (mut module, old, [_, x, y]) = function(SUM);
    let inits = [x, x, x, x, x, x, x, x, y, y];
    let rewriter = &mut Rewriter::new(&mut module);
    let new = scf::replace_loop_with_new_yields(rewriter, old, &inits, |_, args| Ok(args.to_vec()))
        .unwrap();
    let add = new.body(&module).first_op(&module).unwrap();
    assert_eq!(add.operand(&module, 1), new.iter_args(&module)[9]);
}

#[test]
fn the_loops_own_operands_stay() {
    check(
        SUM,
        |[n, x, _]| vec![n, x],
        unchanged,
        expect![[r#"
        %0:3 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %x, %arg5 = %n, %arg6 = %x) -> (i32, i32, i32)  : i32 {
          %1 = arith.addi %arg4, %y : i32
          scf.yield %1, %arg5, %arg6 : i32, i32, i32
        }
        "use"(%0#0, %y) : (i32, i32) -> ()
    "#]],
    );
}

#[test]
fn uses_in_nested_regions_are_rewired() {
    check(
        NEST,
        |[_, _, y]| vec![y],
        unchanged,
        expect![[r#"
        %0 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %y) -> (i32)  : i32 {
          "outer"(%arg4) : (i32) -> ()
          %1 = scf.for %arg5 = %arg3 to %arg4 step %n iter_args(%arg6 = %x) -> (i32)  : i32 {
            "inner"(%arg4) : (i32) -> ()
            scf.yield %arg5 : i32
          }
          "use"(%1) : (i32) -> ()
          scf.yield %arg4 : i32
        }
    "#]],
    );
}

#[test]
fn uses_by_the_callbacks_ops_are_rewired_and_remapped() {
    let yields = |b: &mut YieldBuilder<'_>, _: &[Value], old: ForOp| {
        let (init, old_argument) = (b.new_loop().inits(b)[1], old.iter_args(b)[0]);
        vec![arith::subi(b, init, old_argument)]
    };
    check(
        SUM,
        |[_, _, y]| vec![y],
        yields,
        expect![[r#"
        %0:2 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %x, %arg5 = %y) -> (i32, i32)  : i32 {
          %1 = arith.addi %arg4, %arg5 : i32
          %2 = arith.subi %arg5, %arg4 : i32
          scf.yield %1, %2 : i32, i32
        }
        "use"(%0#0, %y) : (i32, i32) -> ()
    "#]],
    );
}

#[test]
fn a_callback_may_return_an_init_the_induction_variable_or_an_old_argument() {
    let yields = |b: &mut YieldBuilder<'_>, _: &[Value], old: ForOp| {
        vec![b.new_loop().inits(b)[2], old.induction_var(b), old.iter_args(b)[0]]
    };
    check(
        SUM,
        |[n, x, y]| vec![n, y, x],
        yields,
        expect![[r#"
        %0:4 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %x, %arg5 = %n, %arg6 = %y, %arg7 = %x) -> (i32, i32, i32, i32)  : i32 {
          %1 = arith.addi %arg4, %arg6 : i32
          scf.yield %1, %arg6, %arg3, %arg4 : i32, i32, i32, i32
        }
        "use"(%0#0, %y) : (i32, i32) -> ()
    "#]],
    );
}

#[test]
fn locations_are_carried_along() {
    let (mut module, old, [_, _, y]) = function(SUM);
    let rewriter = &mut Rewriter::new(&mut module);
    let new = scf::replace_loop_with_new_yields(rewriter, old, &[y], |b, args| {
        Ok([arith::addi(b, args[0], y)])
    })
    .unwrap();
    let m = &module;
    assert_eq!(new.location(m), old.location(m));
    assert_eq!(new.yielded(m)[1].location(m), old.location(m));
    assert_eq!(new.induction_var(m).location(m), old.induction_var(m).location(m));
    assert_eq!(new.iter_args(m)[1].location(m), y.location(m));
    assert_ne!(y.location(m), old.location(m));
}

#[test]
fn keeping_the_uses_of_inits() {
    let (mut module, old, [_, _, y]) = function(SUM);
    let rewriter = &mut Rewriter::new(&mut module);
    scf::replace_loop_keeping_init_uses(rewriter, old, &[y], |b, args| {
        Ok([arith::addi(b, args[0], y)])
    })
    .unwrap();
    rewriter.erase(old).unwrap();
    assert_body(
        &module,
        expect![[r#"
        %0:2 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %x, %arg5 = %y) -> (i32, i32)  : i32 {
          %1 = arith.addi %arg4, %y : i32
          %2 = arith.addi %arg5, %y : i32
          scf.yield %1, %2 : i32, i32
        }
        "use"(%0#0, %y) : (i32, i32) -> ()
    "#]],
    );
}

#[test]
fn threading_through_a_nest() {
    let (mut module, _, [_, x, y]) = function(NEST);
    let nest: Vec<ForOp> = module.find().collect();
    let rewriter = &mut Rewriter::new(&mut module);
    let new =
        scf::replace_nest_with_new_yields(rewriter, &nest, &[y], InitUses::Rewire, |b, args| {
            Ok([arith::addi(b, args[0], x)])
        })
        .unwrap();
    nest.iter().for_each(|&old| rewriter.erase(old).unwrap());
    assert!(module.find::<ForOp>().eq(new));
    assert_body(
        &module,
        expect![[r#"
        %0 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %y) -> (i32)  : i32 {
          "outer"(%arg4) : (i32) -> ()
          %1:2 = scf.for %arg5 = %arg3 to %arg4 step %n iter_args(%arg6 = %x, %arg7 = %arg4) -> (i32, i32)  : i32 {
            "inner"(%arg7) : (i32) -> ()
            %2 = arith.addi %arg7, %x : i32
            scf.yield %arg5, %2 : i32, i32
          }
          "use"(%1#0) : (i32) -> ()
          scf.yield %1#1 : i32
        }
    "#]],
    );
}

#[test]
fn a_nest_may_be_deeper_than_any_stack() {
    let (mut module, outermost, [_, _, y]) = function("scf.for %i = %x to %n step %n : i32 {}");
    let rewriter = &mut Rewriter::new(&mut module);
    let (bounds, mut nest) = (outermost.bounds(rewriter), vec![outermost]);
    for depth in 0..20_000 {
        let terminator = nest[depth].yield_op(rewriter);
        nest.push(scf::for_loop(&mut rewriter.before(terminator), bounds, &[], |_, _, _| []));
    }
    let new =
        scf::replace_nest_with_new_yields(rewriter, &nest, &[y], InitUses::Keep, |_, args| {
            Ok([args[0]])
        });
    assert_eq!(new.unwrap().len(), nest.len());
    module.verify().unwrap();
}

#[test]
fn cloning_leaves_the_old_loop_whole() {
    for (old_results, expected) in [
        (
            OldResults::Replace,
            expect![[r#"
        %0:2 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %x, %arg5 = %y) -> (i32, i32)  : i32 {
          %2 = arith.addi %arg4, %arg5 : i32
          scf.yield %2, %2 : i32, i32
        }
        %1 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %x) -> (i32)  : i32 {
          %2 = arith.addi %arg4, %y : i32
          scf.yield %2 : i32
        }
        "use"(%0#0, %y) : (i32, i32) -> ()
    "#]],
        ),
        (
            OldResults::Keep,
            expect![[r#"
        %0:2 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %x, %arg5 = %y) -> (i32, i32)  : i32 {
          %2 = arith.addi %arg4, %arg5 : i32
          scf.yield %2, %2 : i32, i32
        }
        %1 = scf.for %arg3 = %x to %n step %n iter_args(%arg4 = %x) -> (i32)  : i32 {
          %2 = arith.addi %arg4, %y : i32
          scf.yield %2 : i32
        }
        "use"(%1, %y) : (i32, i32) -> ()
    "#]],
        ),
    ] {
        let (mut module, old, [_, _, y]) = function(SUM);
        let next = old.yielded(&module)[0];
        scf::clone_with_new_yields(
            &mut Rewriter::new(&mut module),
            old,
            &[y],
            &[next],
            old_results,
        )
        .unwrap();
        assert_body(&module, expected);
    }
}

#[test]
fn is_safe_inside_a_walk() {
    for order in [WalkOrder::Pre, WalkOrder::Post] {
        let (mut module, _, [_, x, _]) = function(NEST);
        let (root, mut visited) = (module.root(), 0);
        let walked = Rewriter::new(&mut module).walk(root, order, |rewriter, op| {
            let Some(old) = op.downcast(rewriter) else { return Ok(()) };
            visited += 1;
            scf::replace_loop_keeping_init_uses(rewriter, old, &[x], |_, args| Ok([args[0]]))
                .map(drop)
        });
        walked.unwrap();
        assert_eq!((visited, module.find::<ForOp>().count()), (2, 4));
        module.verify().unwrap();
    }
}

#[test]
fn listeners_hear_of_the_replacement_and_of_no_erasure() {
    let (mut module, old, [_, _, y]) = function(SUM);
    let heard = Arc::new(Mutex::new(Vec::new()));
    let (rewriter, log) = (&mut Rewriter::new(&mut module), heard.clone());
    rewriter.attach(move |module: &Module, event: Event<'_>| match event {
        Event::OpReplacing { op, values } => {
            log.lock().unwrap().push((op, values.to_vec(), op.is_used(module)))
        }
        Event::OpErasing(_) => panic!("nothing is erased"),
        _ => {}
    });
    let new =
        scf::replace_loop_with_new_yields(rewriter, old, &[y], |_, args| Ok([args[0]])).unwrap();
    assert_eq!(*heard.lock().unwrap(), [(*old, vec![new.result(&module, 0)], true)]);
}

/// The error of a call on `SUM` that must fail and leave no trace.
#[track_caller]
fn failure<T>(
    call: impl FnOnce(&mut Rewriter<'_>, ForOp, Value) -> Result<T, NewYieldsError>,
) -> NewYieldsError {
    let (mut module, old, [_, _, y]) = function(&format!("{SUM}\n%late = arith.addi %x, %x : i32"));
    let before = fingerprint(&module);
    let error = call(&mut Rewriter::new(&mut module), old, y).err().expect("the call fails");
    assert_eq!(fingerprint(&module), before);
    assert_consistent(&module);
    error
}

/// [`failure`] for one new init and this callback.
#[track_caller]
fn failing_callback(
    callback: impl FnOnce(&mut YieldBuilder<'_>, Value, ForOp) -> Result<Vec<Value>, scf::CallbackError>,
) -> NewYieldsError {
    failure(|rewriter, old, y| {
        scf::replace_loop_with_new_yields(rewriter, old, &[y], |b, args| {
            let doubled = arith::addi(b, args[0], args[0]);
            callback(b, doubled, old)
        })
    })
}

fn late_value(module: &Module, old: ForOp) -> Value {
    old.next(module).unwrap().next(module).unwrap().result(module, 0)
}

#[test]
fn a_failed_callback_keeps_its_error() {
    let error = failing_callback(|_, _, _| Err(std::fmt::Error.into()));
    assert!(matches!(error, NewYieldsError::Callback(cause) if cause.is::<std::fmt::Error>()));
}

#[test]
fn values_that_do_not_fit_are_refused() {
    use NewYieldsError::*;
    assert!(matches!(failing_callback(|_, _, _| Ok(vec![])), WrongCount { inits: 1, yields: 0 }));
    assert!(matches!(
        failing_callback(|_, v, _| Ok(vec![v, v])),
        WrongCount { inits: 1, yields: 2 }
    ));
    let wrong_type = failing_callback(|b, _, _| Ok(vec![arith::constant_index(b, 0)]));
    assert!(matches!(wrong_type, WrongType { index: 0 }));
    let too_late = failing_callback(|b, _, old| Ok(vec![late_value(b, old)]));
    assert!(matches!(too_late, YieldDoesNotDominate { index: 0 }));
    let erased = failing_callback(|b, value, _| {
        let op = value.defining_op(b).unwrap();
        b.erase(op)?;
        Ok(vec![value])
    });
    assert!(matches!(erased, Edit(EditError::Stale)));
}

#[test]
fn a_callback_must_leave_the_loops_in_place() {
    for disturbance in 0..7 {
        let error = failing_callback(|b, value, old| {
            let new = b.new_loop();
            let (terminator, region) = (new.yield_op(b), new.region(b, 0));
            let (old_body, first) = (old.body(b), new.body(b).first_op(b).unwrap());
            match disturbance {
                0 => b.move_after(new, old)?,
                1 => b.erase(terminator)?,
                2 => b.set_operands(terminator, &[])?,
                3 => b.erase(new)?,
                4 => b.move_op(first, InsertPoint::End(old_body))?,
                5 => _ = b.add_argument(old_body, Type::I1, Location::UNKNOWN)?,
                _ => _ = b.append_block(region, &[]),
            }
            Ok(vec![value])
        });
        assert!(matches!(error, NewYieldsError::LoopDisturbed), "{error}");
    }
}

#[test]
fn an_init_must_dominate_the_loop() {
    type Init = fn(&Module, ForOp) -> Value;
    let inits: [Init; 4] = [
        late_value,
        |m, old| old.result(m, 0),
        |m, old| old.induction_var(m),
        |m, old| old.yielded(m)[0],
    ];
    for init in inits {
        let error = failure(|rewriter, old, y| {
            let inits = [y, init(rewriter, old)];
            scf::replace_loop_with_new_yields(rewriter, old, &inits, |_, args| Ok(args.to_vec()))
        });
        assert!(matches!(error, NewYieldsError::InitDoesNotDominate { index: 1 }));
    }
}

#[test]
fn a_top_level_loop_cannot_start_with_or_yield_its_own_result() {
    let text = "%c = arith.constant 1 : index
        %r = scf.for %i = %c to %c step %c iter_args(%a = %c) -> (index) { scf.yield %a : index }";
    let mut module = loopwright::parse(text).unwrap();
    let old = module.find::<ForOp>().next().unwrap();
    let (result, one) = (old.result(&module, 0), old.inits(&module)[0]);
    let rewriter = &mut Rewriter::new(&mut module);
    let as_init = scf::replace_loop_with_new_yields(rewriter, old, &[result], |_, _| Ok([one]));
    assert!(matches!(as_init, Err(NewYieldsError::InitDoesNotDominate { index: 0 })));
    let as_yield = scf::replace_loop_with_new_yields(rewriter, old, &[one], |_, _| Ok([result]));
    assert!(matches!(as_yield, Err(NewYieldsError::YieldDoesNotDominate { index: 0 })));
    let own = scf::replace_loop_with_new_yields(rewriter, old, &[one], |b, _| {
        Ok([b.new_loop().result(b, 0)])
    });
    assert!(matches!(own, Err(NewYieldsError::YieldDoesNotDominate { index: 0 })));
}

#[test]
fn stale_handles_and_broken_nests_are_refused() {
    for nest in [|_| vec![], |old| vec![old, old]] {
        let error = failure(|rewriter, old, _| {
            scf::replace_nest_with_new_yields(rewriter, &nest(old), &[], InitUses::Keep, |_, _| {
                Ok([])
            })
        });
        assert!(matches!(error, NewYieldsError::NotANest));
    }
    let (mut module, old, [_, _, y]) = function(SUM);
    let rewriter = &mut Rewriter::new(&mut module);
    let new = scf::replace_loop_with_new_yields(rewriter, old, &[], |_, _| Ok([])).unwrap();
    let old_result = old.result(rewriter, 0);
    rewriter.erase(old).unwrap();
    for (op, init) in [(old, y), (new, old_result)] {
        let outcome = scf::replace_loop_with_new_yields(rewriter, op, &[init], |_, _| Ok([y]));
        assert!(matches!(outcome, Err(NewYieldsError::Edit(EditError::Stale))));
    }
}

#[test]
fn a_panicking_callback_leaves_no_trace() {
    failure(|rewriter, old, y| {
        let call =
            || scf::replace_loop_with_new_yields(rewriter, old, &[y], |_, args| Ok([args[1]]));
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(call))
            .map_err(|_| NewYieldsError::NotANest)
    });
}

#[test]
fn agrees_with_the_model_on_generated_programs() {
    let outcomes: Vec<_> =
        seeds(400).map(|seed| targets::new_yields::run(&seeded_bytes(seed, 600))).collect();
    let compared = outcomes.iter().filter(|outcome| outcome.compared).count();
    let rewired = outcomes.iter().filter(|outcome| outcome.rewiring_mattered).count();
    assert!(compared * 2 > outcomes.len(), "only {compared} cases were compared");
    assert!(rewired * 20 > outcomes.len(), "rewiring mattered in only {rewired} cases");
}
