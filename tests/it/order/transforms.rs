//! Each file `NAME.mlir` here has its result, and the reasons given, in `NAME.after.mlir`.

use std::fmt::Write;
use std::path::Path;

use expect_test::expect_file;
use loopwright::check::CheckError;
use loopwright::scf::ForOp;
use loopwright::text::Source;
use loopwright::transform::{self, Declined, Legality, Passes, Pipeline};
use loopwright::{Context, Module, Rewriter};

fn read(name: &str) -> Module {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/it/order/{name}.mlir"));
    let text = std::fs::read_to_string(path).unwrap();
    Source::new(name, &text).parse(&Context::default()).unwrap_or_else(|error| panic!("{error}"))
}

fn check_file(name: &str, pipeline: &str) {
    let before = read(name);
    let mut after = before.clone();
    let reports = Pipeline::parse(&Passes::default(), pipeline).unwrap().run(&mut after).unwrap();
    after.verify().unwrap();
    loopwright::check(&before, &after).unwrap();
    let mut text = after.to_string();
    for remark in reports.iter().flat_map(|report| &report.remarks) {
        let line = remark.location.file_range(&after).unwrap().start_line;
        writeln!(text, "// line {line}: {}", remark.reason).unwrap();
    }
    expect_file![format!("{name}.after.mlir")].assert_eq(&text);
}

#[test]
fn interchange() {
    check_file("interchange", "scf-for-loop-interchange");
}

#[test]
fn tiling() {
    check_file("tiling", "scf-for-loop-tiling{sizes=4,4}");
}

#[test]
fn unroll_and_jam() {
    check_file("jam", "scf-for-loop-unroll-and-jam{factor=2}");
}

#[test]
fn fusion() {
    check_file("fusion", "scf-for-loop-fusion,scf-parallel-loop-fusion");
}

#[test]
fn distribution() {
    check_file("distribution", "scf-for-loop-distribution");
}

#[test]
fn for_to_parallel() {
    check_file("parallel", "scf-for-to-parallel");
}

#[test]
fn a_caller_can_vouch_for_the_dependences() {
    let mut module = read("interchange");
    let text = module.to_string();
    let outer =
        module.find::<ForOp>().find(|op| op.attribute(&module, "skewed").is_some()).unwrap();
    let rewriter = &mut Rewriter::new(&mut module);
    let refusal = transform::interchange(rewriter, outer, &[1, 0], &mut Legality::proven());
    let Err(Declined::Dependence(conflict)) = refusal else { panic!("{refusal:?}") };
    let distances: Vec<_> = conflict.distances.iter().map(|of| of.as_constant()).collect();
    assert_eq!(distances, [Some(1), Some(-1)]);
    assert_eq!(rewriter.to_string(), text);

    let loops = transform::interchange(rewriter, outer, &[1, 0], &mut Legality::vouched()).unwrap();
    assert_eq!(loops[1], outer);
    module.verify().unwrap();
    let verdict = loopwright::check(&read("interchange"), &module);
    assert!(matches!(verdict, Err(CheckError::Differs(_))), "the promise was false: {verdict:?}");
}

#[test]
fn bad_arguments_are_refused() {
    let mut module = read("interchange");
    let outer = module.find::<ForOp>().next().unwrap();
    let (rewriter, legality) = (&mut Rewriter::new(&mut module), &mut Legality::proven());
    let mut reorder = |order: &[usize]| transform::interchange(rewriter, outer, order, legality);
    assert_eq!(reorder(&[1, 1]), Err(Declined::InvalidOrder));
    assert_eq!(reorder(&[2, 1, 0]), Err(Declined::ShallowNest { needed: 3, found: 2 }));
    assert!(matches!(reorder(&[]), Err(Declined::NothingToDo(_))));
    assert!(matches!(
        transform::tile(rewriter, outer, &[], legality),
        Err(Declined::NothingToDo(_))
    ));
    assert_eq!(transform::unroll_and_jam(rewriter, outer, 0, legality), Err(Declined::ZeroFactor));
    assert_eq!(transform::fuse(rewriter, outer, outer, legality), Err(Declined::NotNeighbours));

    let mut module = read("tiling");
    let outer = module.find::<ForOp>().next().unwrap();
    let vast =
        transform::unroll_and_jam(&mut Rewriter::new(&mut module), outer, u64::MAX, legality);
    assert!(matches!(vast, Err(Declined::TooLarge { .. })), "{vast:?}");
}

#[test]
fn every_new_op_has_a_location() {
    for (name, pipeline) in [
        ("interchange", "scf-for-loop-interchange"),
        ("tiling", "scf-for-loop-tiling{sizes=4,4}"),
        ("jam", "scf-for-loop-unroll-and-jam"),
        ("fusion", "scf-for-loop-fusion,scf-parallel-loop-fusion"),
        ("distribution", "scf-for-loop-distribution"),
        ("parallel", "scf-for-to-parallel"),
    ] {
        let mut module = read(name);
        Pipeline::parse(&Passes::default(), pipeline).unwrap().run(&mut module).unwrap();
        let unplaced = module.ops().find(|op| op.location(&module).file_range(&module).is_none());
        assert_eq!(unplaced, None, "{pipeline}");
    }
}

#[test]
fn the_tiles_of_a_run_time_range_are_independent() {
    let source = "func.func @f(%a: memref<?xindex>, %lower: index, %upper: index) {
                    %c1 = arith.constant 1 : index
                    scf.for %i = %lower to %upper step %c1 {
                      memref.store %i, %a[%i] : memref<?xindex>
                    }
                    return
                  }";
    let mut module = loopwright::parse(source).unwrap();
    let pipeline = Pipeline::parse(&Passes::default(), "scf-for-loop-tiling,scf-for-to-parallel");
    pipeline.unwrap().run(&mut module).unwrap();
    assert_eq!(module.to_string().matches("scf.parallel").count(), 2, "{module}");
}

#[test]
fn what_may_trap_stays_behind_an_assertion() {
    let test = "%ok = arith.cmpi ne, %d, %c0 : index \n cf.assert %ok, \"zero\"";
    let counted = |before: &str, name: &str| {
        format!(
            "%r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c0) -> index {{
               %b = arith.addi %a, %c1 : index
               {before}
               %q = arith.{name} %b, %d : index
               scf.yield %q : index
             }}"
        )
    };
    let fires = |pass: &str, body: String| {
        let text = format!(
            "func.func @f(%n: index, %d: index, %m: memref<?xindex>) -> index {{
               %c0 = arith.constant 0 : index
               %c1 = arith.constant 1 : index
               {body}
               return %r : index
             }}"
        );
        crate::support::apply(&mut loopwright::parse(&text).unwrap(), pass) > 0
    };
    let filling = "scf.for %i = %c0 to %n step %c1 { memref.store %i, %m[%i] : memref<?xindex> }";
    for (name, is_safe) in [("muli", true), ("divui", false)] {
        assert_eq!(fires("scf-for-loop-distribution", counted(test, name)), is_safe);
        let siblings = format!("{filling} \n {test} \n {}", counted("", name));
        assert_eq!(fires("scf-for-loop-fusion", siblings), is_safe);
    }
}

#[test]
fn a_nest_keeps_its_order_where_an_op_between_its_loops_may_trap() {
    let nest = |last: &str| {
        let text = format!(
            "func.func @f(%d: index, %m: memref<9x9xindex>) {{
               %c0 = arith.constant 0 : index
               %c1 = arith.constant 1 : index
               %n = arith.constant 9 : index
               scf.for %i = %c0 to %n step %c1 {{
                 %q = arith.divui %i, %d : index
                 scf.for %j = %c0 to %n step %c1 {{
                   memref.store %q, %m[%j, %i] : memref<9x9xindex>
                   {last}
                 }}
               }}
               return
             }}"
        );
        loopwright::parse(&text).unwrap()
    };
    for (last, is_legal) in [("", true), ("\"my.use\"(%q) : (index) -> ()", false)] {
        let (mut swapped, mut tiled) = (nest(last), nest(last));
        let outer: ForOp = swapped.find().next().unwrap();
        let legality = &mut Legality::proven();
        let outcome =
            transform::interchange(&mut Rewriter::new(&mut swapped), outer, &[1, 0], legality);
        assert_eq!(outcome.is_ok(), is_legal);
        let legality = &mut Legality::proven();
        let outcome = transform::tile(&mut Rewriter::new(&mut tiled), outer, &[2, 2], legality);
        assert_eq!(outcome.is_ok(), is_legal);
    }
}
