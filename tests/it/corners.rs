//! Corners of the analyses and transformations that random programs rarely reach.

use loopwright::analysis::{Interval, range_of, reduction, span_of};
use loopwright::check::{Options, compare};
use loopwright::scf::ForOp;
use loopwright::transform::{Declined, unroll};
use loopwright::{Module, Rewriter};

use crate::support::apply;

/// A function with this body, in which `%c0` to `%c16` are `index` constants.
#[track_caller]
fn function(body: &str) -> Module {
    let constants =
        String::from_iter((0..=16).map(|it| format!("%c{it} = arith.constant {it} : index ")));
    let arguments = "%m: !m, %n: index, %k: index, %p: i1";
    let text =
        format!("!m = memref<16xindex> func.func @f({arguments}) {{ {constants} {body} return }}");
    loopwright::parse(&text).unwrap()
}

/// Whether the passes fire on a function with this body, and what it becomes, which is checked.
#[track_caller]
fn transform(body: &str, pipeline: &str) -> (bool, String) {
    let before = function(body);
    let mut after = before.clone();
    let fired = apply(&mut after, pipeline) > 0;
    if fired {
        let options = Options { inputs: 16, fuel: 100_000, ..Options::default() };
        let verdict = compare(&before, &after, &options).unwrap().into_result();
        verdict.unwrap_or_else(|error| panic!("{error}\n{after}"));
    }
    (fired, after.to_string())
}

#[track_caller]
fn is_parallel(body: &str) -> bool {
    transform(&format!("scf.for %i = %c0 to %c8 step %c1 {{ {body} }}"), "scf-for-to-parallel").0
}

#[test]
fn a_mask_that_keeps_every_bit_keeps_subscripts_apart() {
    let masked = |mask| format!("%j = arith.andi %i, {mask} : index memref.store %i, %m[%j] : !m");
    assert!(is_parallel(&masked("%c15")));
    assert!(!is_parallel(&masked("%c3")) && !is_parallel(&masked("%c14")));
}

#[test]
fn a_subscript_with_an_unknown_offset_under_a_branch() {
    assert!(is_parallel(
        "%far = arith.muli %n, %c9 : index
         scf.if %p { %j = arith.addi %i, %far : index memref.store %i, %m[%j] : !m }"
    ));
    let cube = "%cube = memref.alloc() : memref<1x1x16xindex>
        scf.for %i = %c0 to %c8 step %c1 { scf.if %p {
          %j = arith.muli %i, %c2 : index
          %far = arith.muli %n, %c9 : index
          %a = arith.addi %j, %far : index
          %b = arith.addi %j, %k : index
          %v = memref.load %cube[%c0, %c0, %a] : memref<1x1x16xindex>
          memref.store %v, %cube[%c0, %c0, %b] : memref<1x1x16xindex> } }";
    assert!(!transform(cube, "scf-for-to-parallel").0);
}

#[test]
fn freeing_a_view_touches_the_whole_buffer() {
    let view = "memref<1xindex, strided<[1], offset: ?>>";
    let body = format!(
        "%cell = memref.subview %m[%i] [1] [1] : !m to {view}
         memref.store %i, %cell[%c0] : {view}"
    );
    assert!(is_parallel(&body));
    assert!(!is_parallel(&format!("{body} scf.if %p {{ memref.dealloc %cell : {view} }}")));
}

#[test]
fn a_span_is_known_only_if_the_upper_bound_adds_to_the_lower() {
    let span = |sum: &str| {
        let module = function(&format!(
            "%upper = arith.addi {sum} overflow<nsw> : index scf.for %i = %n to %upper step %c1 {{}}"
        ));
        let bounds = module.find::<ForOp>().next().unwrap().bounds(&module);
        span_of(&module, bounds).filter(|span| span.max < 99)
    };
    assert_eq!([span("%n, %c5"), span("%c5, %n")], [Some(Interval::new(5, 5)); 2]);
    assert_eq!([span("%k, %c5"), span("%c5, %k")], [None; 2]);
}

#[test]
fn the_range_of_a_foralls_variable() {
    let module = function("scf.forall (%i, %j) in (3, 9) { vector.print %j : index }");
    let print = module.ops().find(|op| op.name(&module) == "vector.print").unwrap();
    assert_eq!(range_of(&module, print.operand(&module, 0), false), Some(Interval::new(0, 8)));
}

/// A sum of `%x` through `depth` loops.
fn nested_sum(depth: usize, ty: &str) -> String {
    let open = |at| {
        let next = at + 1;
        format!(
            "%r{at} = scf.for %i{at} = %c0 to %c2 step %c1 iter_args(%s{next} = %s{at}) -> {ty} {{ "
        )
    };
    format!(
        "%s0 = arith.constant 5 : {ty} %x = arith.constant 1 : {ty} {}
         %r{depth} = arith.addi %s{depth}, %x : {ty} {} vector.print %r0 : {ty}",
        String::from_iter((0..depth).map(open)),
        String::from_iter((1..=depth).rev().map(|at| format!("scf.yield %r{at} : {ty} }} ")))
    )
}

#[test]
fn a_reduction_is_followed_only_so_deep() {
    for (depth, is_found) in [(30, true), (40, false)] {
        let module = function(&nested_sum(depth, "i8"));
        assert_eq!(reduction(&module, module.find().next().unwrap(), 0).is_ok(), is_found);
    }
}

#[test]
fn a_sum_is_not_split_without_a_zero_to_start_from() {
    let jam = "scf-for-loop-unroll-and-jam{factor=2}";
    assert!(transform(&nested_sum(2, "i64"), jam).0);
    assert_eq!(apply(&mut function(&nested_sum(2, "i128")), jam), 0);
}

#[test]
fn only_a_long_loop_needs_a_test_before_it_moves_out() {
    for (trips, is_tested) in [(32, false), (33, true)] {
        let nest = format!(
            "%end = arith.constant {trips} : index %bound = arith.minui %n, %c4 : index
             scf.for %i = %c0 to %bound step %c1 {{ scf.for %j = %c0 to %end step %c1 {{
               memref.store %j, %m[%i] : !m }} }}"
        );
        let (fired, text) = transform(&nest, "scf-for-loop-interchange{order=1,0}");
        assert_eq!((fired, text.contains("scf.if")), (true, is_tested), "{text}");
    }
}

#[test]
fn a_triangle_keeps_a_bound_that_its_body_uses() {
    let nest = "scf.for %i = %c0 to %c8 step %c1 {
          %next = arith.addi %i, %c1 : index
          scf.for %j = %next to %c9 step %c1 { memref.store %j, %m[%next] : !m } }";
    assert!(transform(nest, "scf-for-loop-interchange{order=1,0}").0);
}

#[test]
fn peeling_keeps_a_clamp_with_a_product_of_variables() {
    let clamp = |term: &str| {
        let body = format!(
            "scf.for %i = %c0 to %c15 step %c4 {{
               %size = affine.min affine_map<(i)[n, k] -> (4, n - i {term})>(%i)[%c15, %k]
               vector.print %size : index }}"
        );
        let (fired, text) = transform(&body, "scf-for-loop-peeling");
        fired
            && text
                .split("scf.for")
                .nth(1)
                .unwrap()
                .split('}')
                .next()
                .unwrap()
                .contains("affine.min")
    };
    assert!(!clamp("") && clamp("+ i * k"));
}

#[test]
fn poison_is_not_folded_into_bounds_because_it_is_stored() {
    let body = "%amount = arith.addi %n, %n overflow<nsw> : index
        scf.for %i = %c0 to %c4 step %c1 {
          %j = arith.addi %i, %amount : index
          memref.store OPERANDS : !m }";
    let fires =
        |operands| transform(&body.replace("OPERANDS", operands), "scf-for-loop-range-folding").0;
    assert!(fires("%k, %m[%j]") && !fires("%j, %m[%c0]"));
}

#[test]
fn unrolling_by_one_is_declined() {
    let mut module = function("scf.for %i = %c0 to %n step %c1 { vector.print %i : index }");
    let op = module.find().next().unwrap();
    assert!(matches!(
        unroll(&mut Rewriter::new(&mut module), op, 1),
        Err(Declined::NothingToDo(_))
    ));
}

#[test]
fn unswitching_decides_only_the_invariant_branch() {
    let body = "scf.for %i = %c0 to %c4 step %c1 {
          %is_early = arith.cmpi ult, %i, %c2 : index
          scf.if %is_early { vector.print %i : index }
          scf.if %p { vector.print %n : index } }";
    let (_, text) = transform(body, "scf-for-loop-unswitch");
    assert_eq!(["scf.for", "scf.if"].map(|op| text.matches(op).count()), [2, 3], "{text}");
}

#[test]
fn parallel_loops_merge_if_the_inner_bound_is_read_anyway() {
    let loops = |inner: &str| {
        let nest = format!(
            "scf.parallel (%i) = (%c0) to (%n) step (%c1) {{
               scf.parallel (%j) = (%c0) to ({inner}) step (%c1) {{ vector.print %j : index }} }}"
        );
        transform(&nest, "canonicalize").1.matches("scf.parallel").count()
    };
    assert_eq!([loops("%n"), loops("%k")], [1, 2]);
}

#[test]
fn uplifting_drops_the_increment() {
    let body = "%r = scf.while (%i = %c0) : (index) -> index {
          %go = arith.cmpi slt, %i, %c8 : index
          scf.condition(%go) %i : index
        } do { ^body(%i: index):
          vector.print %i : index
          %next = arith.addi %i, %c1 : index
          scf.yield %next : index }";
    let (fired, text) = transform(body, "scf-uplift-while-to-for");
    assert!(fired && !text.contains("arith.addi"), "{text}");
}

#[test]
fn fusion_looks_past_256_ops() {
    for (between, fuses) in [(256, true), (257, false)] {
        let fill = "scf.for %i = %c0 to %c8 step %c1 { memref.store %i, %m[%i] : !m }";
        let idle =
            String::from_iter((0..between).map(|it| format!("%t{it} = arith.constant 0 : i8 ")));
        assert_eq!(transform(&format!("{fill} {idle} {fill}"), "scf-for-loop-fusion").0, fuses);
    }
}
