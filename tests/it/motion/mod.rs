//! Invariant code motion, promotion, subset hoisting, pipelining and strength reduction.
//! Each file `NAME.mlir` here has its result in `NAME.after.mlir`.

use loopwright::ir::Op;
use loopwright::scf::ForOp;
use loopwright::transform::{
    Declined, Legality, hoist_invariants, promote_memory, software_pipeline,
};
use loopwright::{Module, Rewriter, generate, parse};

use crate::support::{assert_sound, seeds, transform_file};
use crate::targets::invariants::fingerprint;
use crate::targets::refines;

#[track_caller]
fn check_file(name: &str, pipeline: &str) {
    let (before, after) = transform_file(&format!("motion/{name}"), pipeline);
    loopwright::check(&before, &after).unwrap();
}

#[test]
fn hoists_invariant_ops() {
    check_file("hoist", "loop-invariant-code-motion");
    assert_sound("loop-invariant-code-motion", 200, 30);
}

#[test]
fn hoists_no_op_whose_operands_may_differ_in_shape() {
    for (size, op, is_hoisted) in [
        ("?", "arith.addi %a, %b : T", false),
        ("?", "arith.select %c, %a, %b : C, T", false),
        ("?", "arith.addi %a, %a : T", true),
        ("?", "arith.select %flag, %a, %b : T", true),
        ("4", "arith.addi %a, %b : T", true),
        ("4", "arith.select %c, %a, %b : C, T", true),
    ] {
        let text = format!(
            "func.func @f(%n: index, %flag: i1, %c: C, %a: T, %b: T) -> T {{
               %c0 = arith.constant 0 : index
               %c1 = arith.constant 1 : index
               %last = scf.for %i = %c0 to %n step %c1 iter_args(%t = %a) -> T {{
                 %new = {op}
                 scf.yield %new : T
               }}
               return %last : T
             }}"
        );
        let text = text.replace('T', &format!("tensor<{size}xi32>"));
        let mut module = parse(&text.replace('C', &format!("tensor<{size}xi1>"))).unwrap();
        crate::support::apply(&mut module, "loop-invariant-code-motion");
        let name = op.split(' ').next().unwrap();
        let op = module.ops().find(|op| op.name(&module) == name).unwrap();
        let is_in_function = op.parent_op(&module).unwrap().name(&module) == "func.func";
        assert_eq!(is_in_function, is_hoisted, "{module}");
    }
}

#[test]
fn promotes_memory() {
    check_file("memory", "scf-promote-memory");
    assert_sound("scf-promote-memory", 600, 2);
}

#[test]
fn hoists_subsets() {
    check_file("subsets", "loop-invariant-subset-hoisting");
    assert_sound("loop-invariant-subset-hoisting", 600, 2);
}

#[test]
fn issues_loads_early() {
    check_file("pipeline", "scf-for-loop-pipelining{stages=3}");
    assert_sound("scf-for-loop-pipelining", 300, 2);
    assert_sound("scf-for-loop-pipelining{stages=4}", 300, 2);
}

#[test]
fn reduces_strength() {
    check_file("strength", "scf-strength-reduce");
    assert_sound("scf-strength-reduce", 600, 2);
}

#[test]
fn shows_the_new_yields_functions() {
    transform_file("motion/replace", "test-scf-for-utils{test-replace-with-new-yields}");
    transform_file("motion/clone", "test-scf-for-utils{test-clone-with-new-yields}");
}

#[test]
fn any_schedule_is_refused_or_right() {
    let (mut applied, mut refused) = (0, 0);
    for seed in seeds(400) {
        let (before, mut random) = (generate::from_seed(seed), fastrand::Rng::with_seed(seed));
        let Some(op) = random.choice(before.find::<ForOp>().collect::<Vec<_>>()) else { continue };
        // Stages mostly rise along the body, and some ops stray.
        let mut stage = 0;
        let schedule = op.body(&before).ops_without_terminator(&before).map(|op| {
            stage += u32::from(stage < 3 && random.u8(..3) == 0);
            (op, if random.u8(..12) == 0 { random.u32(..4) } else { stage })
        });
        let mut schedule: Vec<(Op, u32)> = schedule.collect();
        if random.bool() {
            schedule.sort_by_key(|&(_, stage)| std::cmp::Reverse(stage));
        }
        let mut after = before.clone();
        match software_pipeline(
            &mut Rewriter::new(&mut after),
            op,
            &schedule,
            &mut Legality::proven(),
        ) {
            Ok(_) => {
                after.verify().unwrap_or_else(|error| panic!("seed {seed}: {error}\n{after}"));
                assert_ne!(
                    refines(&before, &after),
                    Some(false),
                    "seed {seed}:\n{before}\n{after}"
                );
                applied += 1;
            }
            Err(reason) => {
                assert_eq!(fingerprint(&after), fingerprint(&before));
                refused += usize::from(matches!(
                    reason,
                    Declined::UsedTooEarly(_) | Declined::Dependence(_)
                ));
            }
        }
    }
    assert!(applied > 30 && refused > 30, "{applied} applied, {refused} refused");
}

/// A loop that copies between two cells which may be one, and the ops of its body.
fn copying_loop() -> (Module, ForOp, Vec<Op>) {
    let module = parse(
        "func.func @f(%from: memref<i32>, %to: memref<i32>) {
           %c1 = arith.constant 1 : index
           %c5 = arith.constant 5 : index
           scf.for %i = %c1 to %c5 step %c1 {
             %x = memref.load %from[] : memref<i32>
             %y = arith.addi %x, %x : i32
             memref.store %y, %to[] : memref<i32>
           }
           return
         }",
    )
    .unwrap();
    let op = module.find::<ForOp>().next().unwrap();
    let body = op.body(&module).ops_without_terminator(&module).collect();
    (module, op, body)
}

#[test]
fn a_caller_can_vouch_for_dependences() {
    type Transform = fn(&mut Rewriter<'_>, ForOp, &[Op], &mut Legality) -> Result<(), Declined>;
    let transforms: [Transform; 3] = [
        |rewriter, op, _, legality| hoist_invariants(rewriter, op, legality).map(drop),
        |rewriter, op, _, legality| promote_memory(rewriter, op, legality).map(drop),
        |rewriter, op, body, legality| {
            software_pipeline(rewriter, op, &[(body[0], 0), (body[1], 1), (body[2], 1)], legality)
                .map(drop)
        },
    ];
    for transform in transforms {
        let (before, op, body) = copying_loop();
        let mut after = before.clone();
        let rewriter = &mut Rewriter::new(&mut after);
        let reason = transform(rewriter, op, &body, &mut Legality::proven()).unwrap_err();
        assert!(reason.to_string().ends_with("may alias"), "{reason}");
        transform(rewriter, op, &body, &mut Legality::vouched()).unwrap();
        assert!(loopwright::check(&before, &after).is_err(), "the refusal was needless");
    }
}

#[test]
fn a_faulty_schedule_is_refused_with_its_reason() {
    let (mut module, op, body) = copying_loop();
    let too_early = Declined::UsedTooEarly(body[1].location(&module));
    let mut refusal = |schedule: &[(usize, u32)]| {
        let schedule: Vec<_> = schedule.iter().map(|&(at, stage)| (body[at], stage)).collect();
        software_pipeline(&mut Rewriter::new(&mut module), op, &schedule, &mut Legality::vouched())
            .unwrap_err()
    };
    assert_eq!(refusal(&[(0, 0), (1, 1)]), Declined::IncompleteSchedule);
    assert_eq!(refusal(&[(0, 0), (1, 1), (1, 1)]), Declined::IncompleteSchedule);
    assert_eq!(refusal(&[(0, 1), (1, 0), (2, 1)]), too_early);
    assert_eq!(refusal(&[(1, 0), (0, 0), (2, 1)]), too_early);
    assert_eq!(refusal(&[(0, 0), (1, 0), (2, u32::MAX)]), Declined::TooManyStages);
    assert!(matches!(refusal(&[(0, 0), (1, 0), (2, 5)]), Declined::NothingToDo(_)));
}

#[test]
fn a_promoted_cell_takes_no_subscript_that_may_be_poison() {
    let before = parse(
        "func.func @f(%m: memref<256xi32>, %a: i8, %x: i32) {
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %c2 = arith.constant 2 : index
           %one = arith.constant 1 : i8
           %max = arith.constant 127 : i8
           %wide = arith.index_cast %a : i8 to index
           %at = arith.addi %wide, %c1 : index
           scf.for %i = %c0 to %c2 step %c1 {
             %fits = arith.cmpi slt, %a, %max : i8
             scf.if %fits {
               %next = arith.addi %a, %one overflow<nsw> : i8
               %same = arith.index_cast %next : i8 to index
               %old = memref.load %m[%same] : memref<256xi32>
               %new = arith.addi %old, %x : i32
               memref.store %new, %m[%same] : memref<256xi32>
             }
             memref.store %x, %m[%at] : memref<256xi32>
           }
           return
         }",
    )
    .unwrap();
    let mut after = before.clone();
    assert_eq!(crate::support::apply(&mut after, "scf-promote-memory"), 1);
    loopwright::check(&before, &after).unwrap();
}
