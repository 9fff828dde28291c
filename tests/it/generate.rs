//! Generated programs are valid, well defined and varied, through every door.

use std::collections::{BTreeSet, HashMap};

use arbitrary::{Arbitrary, Unstructured};
use loopwright::func::FuncOp;
use loopwright::generate::{self, Features, Options, Program};
use loopwright::interp::{self, Array, Datum, Interpreter, Memory, ScalarKind};
use loopwright::ir::Type;
use loopwright::transform::{Passes, Pipeline};
use loopwright::{Module, check, scf};
use proptest::test_runner::{Config, TestError, TestRunner};

use crate::support::{seeded_bytes, seeds};

fn assert_sound(module: &Module) {
    module.verify().unwrap_or_else(|error| panic!("{error}\n{module}"));
    let text = module.to_string();
    let parsed = loopwright::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(parsed.to_string(), text);

    let options = interp::Options { detect_races: true, ..Default::default() };
    let mut interpreter = Interpreter::new(module, options);
    interpreter.limits.fuel = 1_000_000;
    let main = interpreter.function("main").unwrap();
    let run = interpreter.run(main, &[], Memory::default());
    let results = run.outcome.unwrap_or_else(|stop| panic!("{stop}\n{text}"));
    let is_number = |result: &Datum| matches!(result, Datum::Scalar(_));
    assert!(!results.is_empty() && results.iter().all(is_number), "{results:?}\n{text}");
    assert!(run.looseness.is_empty(), "{:?}\n{text}", run.looseness);
}

fn op_count(module: &Module) -> usize {
    module.ops().count()
}

fn op_names(options: &Options, count: u64) -> BTreeSet<String> {
    let names = |module: Module| module.ops().map(|op| op.name(&module).into()).collect::<Vec<_>>();
    (0..count).flat_map(|seed| names(options.program_from_seed(seed))).collect()
}

#[test]
fn seeded_programs_are_sound() {
    seeds(200).for_each(|seed| assert_sound(&generate::from_seed(seed)));
}

#[test]
fn large_programs_with_any_features_are_sound() {
    for seed in seeds(25) {
        let features =
            Features::from_bits_truncate(!fastrand::Rng::with_seed(seed).u32(..) | seed as u32);
        assert_sound(
            &Options { size: 300, features, ..Options::default() }.program_from_seed(seed),
        );
    }
}

#[test]
fn any_bytes_give_a_sound_program() {
    (0..=255).step_by(5).for_each(|byte| assert_sound(&generate::from_bytes(&[byte; 400])));
    for seed in seeds(100) {
        assert_sound(&generate::from_bytes(&seeded_bytes(seed, seed as usize % 100)));
    }
}

#[test]
fn fewer_bytes_give_smaller_programs_and_the_size_is_the_average() {
    let average = |len| {
        (0..200)
            .map(|seed| op_count(&generate::from_bytes(&seeded_bytes(seed, len))))
            .sum::<usize>()
            / 200
    };
    let averages = [0, 20, 60, 800].map(average);
    assert!(averages.is_sorted() && averages[0] < 20, "{averages:?}");
    assert!((40..70).contains(&averages[3]), "{averages:?}");
}

#[test]
fn programs_hold_all_of_scf_and_each_kind_of_array() {
    let names = op_names(&Options::default(), 600);
    let wanted = "scf.for scf.if scf.while scf.parallel scf.reduce.return scf.forall scf.index_switch \
        scf.execute_region cf.cond_br tensor.parallel_insert_slice tensor.extract_slice memref.subview \
        memref.atomic_rmw memref.dealloc vector.transfer_write vector.load affine.apply affine.min";
    for name in wanted.split(' ') {
        assert!(names.contains(name), "no {name}");
    }
}

#[test]
fn features_that_are_off_stay_out() {
    let names = op_names(&Options { features: Features::empty(), ..Options::default() }, 300);
    let is_basic = |name: &str| {
        name.starts_with("arith.") && !name.ends_with('f')
            || ["scf.for", "scf.yield", "func.func", "func.call", "func.return", "builtin.module"]
                .contains(&name)
    };
    assert!(names.iter().all(|name| is_basic(name)), "{names:?}");
}

#[test]
fn loops_carry_the_attribute_that_is_asked_for() {
    let options = Options { loop_attribute: Some("my.marker".into()), ..Options::default() };
    for module in (0..100).map(|seed| options.program_from_seed(seed)) {
        assert!(module.find::<scf::ForOp>().all(|op| op.attribute(&module, "my.marker").is_some()));
    }
}

#[test]
fn the_loop_attribute_may_have_a_value() {
    let options = |text: &str| Options { loop_attribute: Some(text.into()), ..Options::default() };
    let program = options("my.stages = 3 : i32").program_from_bytes(&[]).to_string();
    assert!(program.contains("{my.stages = 3 : i32}"), "{program}");
    assert!(options("my.stages = [").validate().is_err());
}

#[test]
fn transformations_of_rare_shapes_get_work() {
    let programs: Vec<Module> = (0..300).map(generate::from_seed).collect();
    let passes = "scf-for-loop-unswitch scf-parallel-loop-collapsing scf-parallel-loop-fusion \
        loop-invariant-subset-hoisting scf-for-loop-interchange scf-for-loop-fusion";
    for pass in passes.split(' ') {
        let pipeline = Pipeline::parse(&Passes::default(), pass).unwrap();
        let is_changed = |program: &&Module| {
            let mut after = Module::clone(program);
            pipeline.run(&mut after).unwrap();
            !after.ops().eq(program.ops())
        };
        let changed = programs.iter().filter(is_changed).count();
        assert!(changed >= 9, "{pass} changes {changed} programs");
    }
}

#[test]
fn kernels_are_well_defined_for_any_arguments() {
    let options =
        check::Options { entries: vec!["kernel".into()], inputs: 16, ..Default::default() };
    for module in seeds(100).map(generate::from_seed) {
        let kernel = FuncOp::named(&module, "kernel").unwrap();
        let types = kernel.input_types(&module);
        let mut random = fastrand::Rng::with_seed(types.len() as u64);
        let races = interp::Options { detect_races: true, ..Default::default() };
        let mut interpreter = Interpreter::new(&module, races);
        interpreter.limits.fuel = 1_000_000;
        for _ in 0..8 {
            let (mut memory, mut shared) = (Memory::default(), HashMap::new());
            let argument = |(at, &ty): (usize, &Type)| {
                let kind = ScalarKind::of(&module, ty);
                let bits = [
                    random.u64(..),
                    random.u64(..9),
                    !random.u64(..9),
                    u64::MAX >> random.u32(..64),
                ];
                let bits = kind.wrap(bits[random.usize(..4)]);
                let Some(shape) = ty.shape(&module) else { return Datum::Scalar(bits) };
                let elements = vec![Some(bits); shape.iter().product::<i64>() as usize];
                let own =
                    memory.add(&module, ty, &Array { shape: shape.into(), elements }).unwrap();
                let may_alias =
                    kernel.argument_attributes(&module, at).get(&module, "llvm.noalias").is_none();
                Datum::from(if may_alias { shared.entry(ty).or_insert(own).clone() } else { own })
            };
            let arguments: Vec<Datum> = types.iter().enumerate().map(argument).collect();
            let results = interpreter.run(*kernel, &arguments, memory).outcome;
            let results =
                results.unwrap_or_else(|stop| panic!("{stop} on {arguments:?}\n{module}"));
            assert!(!results.contains(&Datum::Poison), "{arguments:?}\n{module}");
        }
        assert!(check::compare(&module, &module, &options).unwrap().passed(), "{module}");
    }
}

#[test]
fn mutants_are_valid_and_varied_and_keep_unknown_ops() {
    let module = loopwright::parse(
        r#"func.func @f(%n: index, %x: index) -> (index, index) {
          %c1 = arith.constant 1 : index
          %r:2 = scf.for %i = %c1 to %n step %c1 iter_args(%a = %x, %b = %n) -> (index, index) {
            %v = "my.op"(%a, %i) {tag = 3} : (index, index) -> index
            scf.yield %v, %b : index, index
          } {my.marker}
          return %r#0, %r#1 : index, index
        }"#,
    )
    .unwrap();
    let mutants = (0..200).map(|seed| generate::mutate(&module, seed));
    let texts: BTreeSet<_> =
        mutants.inspect(|it| it.verify().unwrap()).map(|it| it.to_string()).collect();
    assert!(texts.len() > 80, "{}", texts.len());
    assert!(
        texts.iter().all(|text| text.contains("{tag = 3 : i64}") && text.contains("{my.marker}"))
    );
    assert!(texts.iter().any(|text| text.contains("scf.yield %arg4, %")), "no yields are swapped");
}

#[test]
fn arbitrary_gives_sound_programs() {
    for bytes in seeds(30).map(|seed| seeded_bytes(seed, 600)) {
        assert_sound(&Program::arbitrary(&mut Unstructured::new(&bytes)).unwrap().module);
        let whole = Program::arbitrary_take_rest(Unstructured::new(&bytes)).unwrap();
        assert_eq!(whole.module.to_string(), generate::from_bytes(&bytes).to_string());
    }
}

fn runner() -> TestRunner {
    let config = Config { cases: 50, failure_persistence: None, ..Config::default() };
    let random = proptest::test_runner::TestRng::deterministic_rng(config.rng_algorithm);
    TestRunner::new_with_rng(config, random)
}

#[test]
fn proptest_gives_sound_programs_and_shrinks_them() {
    let programs = proptest::prelude::any::<Program>();
    let sound = |program: Program| {
        assert_sound(&program.module);
        Ok(())
    };
    runner().run(&programs, sound).unwrap();
    let small = |program: Program| {
        proptest::prop_assert!(op_count(&program.module) < 30);
        Ok(())
    };
    let Err(TestError::Fail(_, shrunk)) = runner().run(&programs, small) else {
        panic!("no failure")
    };
    assert!(op_count(&shrunk.module) < 40 && shrunk.bytes.len() < 100, "{shrunk:?}");
}

#[test]
fn quickcheck_gives_sound_programs_and_shrinks_them() {
    let sound: fn(Program) = |program| assert_sound(&program.module);
    quickcheck::QuickCheck::new().tests(50).quickcheck(sound);
    let large = Program::new(&Options::default(), seeded_bytes(1, 800));
    let mut smaller = quickcheck::Arbitrary::shrink(&large);
    assert!(smaller.any(|program| op_count(&program.module) < op_count(&large.module)));
}
