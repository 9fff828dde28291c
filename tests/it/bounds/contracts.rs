//! What the transformations promise besides their results: reasons, details, and tidy output.

use loopwright::dialect::func::FuncOp;
use loopwright::ir::Op;
use loopwright::scf::{ForOp, IfOp, WhileOp};
use loopwright::transform::{self, Declined};
use loopwright::{Module, Rewriter};

use super::{parse, transformed};

/// A function that holds `body`, with some arguments and the constants `%c0` to `%c9`.
fn function(body: &str) -> Module {
    let constants: String =
        (0..10).map(|at| format!("%c{at} = arith.constant {at} : index\n")).collect();
    parse(&format!(
        "func.func @f(%m: index, %n: index, %flag: i1, %small: i32, %t: tensor<8xf32>, %a: memref<?xindex>) {{
           {constants}{body}
           return
         }}"
    ))
}

fn counted(bounds: &str) -> String {
    format!("scf.for %i = {bounds} {{ vector.print %i : index }}")
}

fn count(module: &Module, name: &str) -> usize {
    module.ops().filter(|op| op.name(module) == name).count()
}

#[test]
fn a_declined_loop_is_untouched_and_has_its_reason() {
    let (open, short) = (counted("%m to %n step %c2"), counted("%c0 to %c8 step %c1"));
    let nest = |inner: &str| format!("scf.for %o = %c0 to %n step %c1 {{ {inner} }}");
    let parallel = "scf.parallel (%i, %j) = (%c0, %c0) to (%m, %n) step (%c1, %c1) {}";
    let huge = "%big = arith.constant 4294967296 : index\n";
    let cases = [
        ("scf-for-loop-unroll{factor=0}", open.clone(), "of 0"),
        ("scf-for-loop-unroll{factor=100000000}", open.clone(), "the limit is 4194304"),
        ("scf-for-loop-unroll{full}", huge.to_owned() + &counted("%c0 to %big step %c1"), "the limit is"),
        ("scf-for-loop-unroll{full}", open.clone(), "not a constant"),
        ("scf-for-loop-unroll", counted("%c0 to %c8 step %c0"), "step is not positive"),
        ("scf-for-loop-unroll", "%w = arith.extsi %small : i32 to i128\nscf.for %i = %w to %w step %w : i128 {}".into(), "64 bits"),
        ("scf-for-loop-strip-mine{size=0}", open.clone(), "of 0"),
        ("scf-for-loop-strip-mine", short.clone(), "fit one strip"),
        ("scf-for-loop-peeling", counted("%c0 to %c8 step %c4"), "divides"),
        ("scf-for-loop-peeling{peel-front}", counted("%c8 to %c0 step %c4"), "no trip"),
        ("scf-for-loop-normalize", short.clone(), "already"),
        ("scf-for-loop-split{at=8}", short.clone(), "one side"),
        ("scf-for-loop-range-folding", nest("%j = arith.addi %o, %m : index"), "poison"),
        ("scf-for-loop-range-folding", nest("%k = arith.constant -4 : index\n%j = arith.muli %o, %k : index"), "backwards"),
        ("scf-for-loop-coalescing", nest(&counted("%c0 to %o step %c1")), "vary"),
        ("scf-for-loop-coalescing", nest(&format!("vector.print %o : index\n{short}")), "not alone"),
        ("scf-for-loop-coalescing", format!("{huge}scf.for %o = %c0 to %big step %c1 {{ {} }}", counted("%c0 to %big step %c1")), "2^63"),
        ("scf-for-loop-unswitch", nest("%p = arith.cmpi eq, %o, %m : index\nscf.if %p { scf.if %flag {} }"), "poison"),
        ("scf-parallel-loop-collapsing{collapsed-indices-0=0,0}", parallel.into(), "each dimension once"),
        ("scf-parallel-loop-tiling{parallel-loop-tile-sizes=4,0}", parallel.into(), "of 0"),
        ("scf-forall-to-parallel", "%r = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<8xf32> { scf.forall.in_parallel {} }".into(), "shared outputs"),
        ("convert-scf-to-cf", format!("\"other.op\"() ({{ {short}\n\"other.end\"() : () -> () }}) : () -> ()"), "one block"),
        (
            "scf-uplift-while-to-for",
            "%r:2 = scf.while (%i = %c0, %b = %a) : (index, memref<?xindex>) -> (index, memref<?xindex>) {
               %go = arith.cmpi slt, %i, %n : index
               scf.condition(%go) %i, %b : index, memref<?xindex>
             } do {
             ^bb0(%i: index, %b: memref<?xindex>):
               %new = memref.alloca(%n) : memref<?xindex>
               %next = arith.addi %i, %c1 : index
               scf.yield %next, %new : index, memref<?xindex>
             }".into(),
            "stack buffer",
        ),
    ];
    for (pipeline, body, reason) in cases {
        let before = function(&body);
        let (after, report) = transformed(&before, pipeline);
        assert_eq!(after.to_string(), before.to_string(), "{pipeline}");
        let found = report.remarks[0].reason.to_string();
        assert!(found.contains(reason), "{pipeline}: {found}");
    }
}

#[test]
fn loops_keep_their_attributes_and_locations() {
    let before = function(
        "scf.for %i = %c2 to %n step %c3 {
           scf.for %j = %c1 to %m step %c2 {
             %k = arith.addi %j, %c1 : index loc(\"sum\")
             scf.if %flag { vector.print %k : index loc(\"print\") } loc(\"if\")
           } {inner} loc(\"inner\")
         } {outer} loc(\"outer\")",
    );
    let passes = "scf-for-loop-unroll scf-for-loop-peeling scf-for-loop-peeling{peel-front} scf-for-loop-normalize \
        scf-for-loop-range-folding scf-for-loop-split{at=5} scf-for-loop-strip-mine scf-for-loop-unswitch \
        scf-for-to-while scf-for-to-while,scf-rotate-while scf-for-to-while,scf-uplift-while-to-for scf-outline-loops";
    let details = |module: &Module, op: Op| (op.attributes(module), op.location(module));
    let originals: Vec<_> = before.find::<ForOp>().map(|op| details(&before, *op)).collect();
    for pipeline in passes.split(' ') {
        let (after, report) = transformed(&before, pipeline);
        assert!(report.applied > 0, "{pipeline}");
        for op in after.ops() {
            assert_ne!(op.location(&after), loopwright::ir::Location::UNKNOWN, "{pipeline}");
            let is_loop = op.is::<ForOp>(&after) || op.is::<WhileOp>(&after);
            assert!(!is_loop || originals.contains(&details(&after, op)), "{pipeline}\n{after}");
        }
    }
    let (coalesced, _) = transformed(&before, "scf-for-loop-coalescing");
    assert!(coalesced.to_string().contains("} {inner, outer}"), "{coalesced}");
}

#[test]
fn known_bounds_need_no_guard_and_leave_no_dead_loop() {
    let narrow = "%ub = arith.index_cast %small : i32 to index\n";
    let offset = "%ub = arith.addi %m, %c8 overflow<nsw> : index\n";
    // The pipeline, the code, and how many loops and how many ops of some kind remain.
    let cases = [
        ("scf-for-loop-unroll", counted("%c0 to %c8 step %c1"), 1, ("arith.remui", 0)),
        ("scf-for-loop-unroll", counted("%c0 to %c9 step %c1"), 1, ("vector.print", 5)),
        ("scf-for-loop-unroll", counted("%c0 to %c7 step %c1"), 1, ("arith.addi", 0)),
        ("scf-for-loop-unroll{factor=9}", counted("%c0 to %c3 step %c1"), 0, ("vector.print", 3)),
        ("scf-for-loop-unroll", offset.to_owned() + &counted("%m to %ub step %c1"), 1, ("arith.maxsi", 0)),
        ("scf-for-loop-unroll{full}", offset.to_owned() + &counted("%m to %ub step %c3"), 0, ("vector.print", 3)),
        ("scf-for-loop-peeling", counted("%c0 to %c9 step %c2"), 1, ("vector.print", 2)),
        ("scf-for-loop-peeling{peel-front}", counted("%c0 to %c9 step %c2"), 1, ("scf.if", 0)),
        ("scf-for-loop-strip-mine", narrow.to_owned() + &counted("%c0 to %ub step %c1"), 2, ("arith.ceildivui", 0)),
        ("scf-for-loop-strip-mine{size=4}", counted("%c0 to %c8 step %c1"), 2, ("arith.minsi", 0)),
        ("scf-for-to-while,scf-uplift-while-to-for", counted("%m to %n step %c3"), 1, ("scf.while", 0)),
        (
            "scf-for-loop-range-folding",
            format!("{narrow}scf.for %i = %c0 to %ub step %c1 {{ %j = arith.muli %i, %c4 : index\nvector.print %j : index }}"),
            1,
            ("scf.if", 0),
        ),
        (
            "scf-for-loop-range-folding",
            "scf.for %i = %c0 to %n step %c1 { %j = arith.addi %i, %m : index\nmemref.store %c0, %a[%j] : memref<?xindex> }".into(),
            2,
            ("scf.if", 1),
        ),
    ];
    for (pipeline, body, loops, (name, ops)) in cases {
        let (after, report) = transformed(&function(&body), pipeline);
        assert_eq!(
            (report.applied, count(&after, "scf.for"), count(&after, name)),
            (1, loops, ops),
            "{pipeline}\n{after}"
        );
    }
}

#[test]
fn peeling_decides_the_clamps_that_it_can() {
    // The op, and how many of its kind remain.
    let cases = [
        ("affine.min affine_map<(d0)[s0] -> (4, s0 - d0)>(%i)[%n]", 0),
        ("affine.min affine_map<(d0)[s0, s1] -> (d0 + s1, s0)>(%i)[%n, %c4]", 0),
        ("affine.max affine_map<(d0)[s0] -> (-4, d0 - s0)>(%i)[%n]", 0),
        ("affine.min affine_map<(d0)[s0] -> (3, s0 - d0)>(%i)[%n]", 0),
        ("affine.min affine_map<(d0)[s0] -> (5, s0 - d0)>(%i)[%n]", 2),
        ("affine.min affine_map<(d0)[s0] -> (4, s0 - d0)>(%i)[%m]", 2),
    ];
    for (clamp, remaining) in cases {
        let body =
            format!("scf.for %i = %c0 to %n step %c4 {{ %v = {clamp}\nvector.print %v : index }}");
        let (before, name) = (function(&body), &clamp[..10]);
        let (after, _) = transformed(&before, "scf-for-loop-peeling");
        assert_eq!(count(&after, name), remaining, "{after}");
    }
}

#[test]
fn a_split_point_must_suit_the_loop() {
    let mut module = function(&counted("%m to %n step %c2"));
    let op: ForOp = module.find().next().unwrap();
    let flag = FuncOp::named(&module, "f").unwrap().body(&module, 0).argument(&module, 2);
    for point in [flag, op.induction_var(&module)] {
        let outcome = transform::split(&mut Rewriter::new(&mut module), op, point);
        assert!(matches!(outcome, Err(Declined::Argument(_))), "{outcome:?}");
    }
}

#[test]
fn an_outlined_region_returns_what_its_terminator_needs() {
    let mut module = function(
        "%r:2 = scf.if %flag -> (index, index) {
           %x = arith.muli %m, %c3 : index
           %y = arith.addi %x, %n : index
           scf.yield %y, %m : index, index
         } else {
           scf.yield %c0, %c1 : index, index
         }",
    );
    let region = module.find::<IfOp>().next().unwrap().region(&module, 0);
    let rewriter = &mut Rewriter::new(&mut module);
    assert_eq!(
        transform::outline_region(rewriter, region, "f"),
        Err(Declined::Argument("the name is taken"))
    );
    transform::outline_region(rewriter, region, "then").unwrap();
    module.verify().unwrap();
    let text = module.to_string();
    assert!(
        text.contains("func.func private @then(%arg0: index, %arg1: index) -> index"),
        "{text}"
    );
    assert!(text.contains("scf.yield %1, %arg0 : index, index"), "{text}");
}
