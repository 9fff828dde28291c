//! The analyses on chosen cases, where the exact answer matters.

use std::fmt::Write;

use expect_test::{Expect, expect};
use loopwright::Module;
use loopwright::analysis::{
    AffineForm, Footprints, NotAReduction, ReductionKind, TooComplex, constant_difference,
    dependences, may_alias, reduction,
};
use loopwright::ir::Value;
use loopwright::scf::ForOp;

/// A function around `body`.
fn function(body: &str) -> Module {
    let numbers = [0, 1, 2, 3, 4, 8, 1024].map(|n| format!("%c{n} = arith.constant {n} : index"));
    let text = format!(
        "memref.global @g : memref<8xi32> = uninitialized
         memref.global @h : memref<8xi32> = uninitialized
         func.func private @outside()
         func.func private @peek(%from: memref<?xi32>, %other: memref<?xi32>, %at: index) -> i32 {{
           %item = memref.load %from[%at] : memref<?xi32>
           return %item : i32
         }}
         func.func @f(%a: memref<?xi32> {{llvm.noalias}}, %p: memref<?xi32>, %q: memref<?xi32>,
                      %grid: memref<?x?xi32> {{llvm.noalias}}, %n: index, %m: index, %x: i32) {{
           {}
           {body}
           return
         }}",
        numbers.join("\n")
    );
    loopwright::parse(&text).unwrap_or_else(|error| panic!("{error}"))
}

fn find(module: &Module) -> Result<String, TooComplex> {
    let root = module.find::<ForOp>().next().unwrap();
    let mut lines = Vec::new();
    for dependence in dependences(module, root, &mut Footprints::new())? {
        let distances: Vec<_> = dependence.distances.iter().map(ToString::to_string).collect();
        lines.push(format!("{:?} ({})", dependence.kind, distances.join(", ")));
    }
    lines.sort();
    Ok(lines.join("; "))
}

fn check(body: &str, expected: Expect) {
    expected.assert_eq(&find(&function(body)).unwrap());
}

/// A loop over `range` that reads `%a[%from]` and writes `%a[%to]`, which `subscripts` defines.
fn check_copy(range: &str, subscripts: &str, expected: Expect) {
    let body = format!(
        "scf.for {range} {{
           {subscripts}
           %v = memref.load %a[%from] : memref<?xi32>
           memref.store %v, %a[%to] : memref<?xi32>
         }}"
    );
    check(&body, expected);
}

fn maps(from: &str, to: &str) -> String {
    format!(
        "%from = affine.apply affine_map<(i)[n] -> ({from})>(%i)[%n]
         %to = affine.apply affine_map<(i)[n] -> ({to})>(%i)[%n]"
    )
}

#[test]
fn distances_are_counted_in_steps() {
    let unit = "%i = %c0 to %n step %c1";
    check_copy(unit, &maps("i", "i"), expect!["Anti (0)"]);
    check_copy(unit, &maps("i", "i + 2"), expect!["Flow (2)"]);
    check_copy(unit, &maps("i + 3", "i"), expect!["Anti (3)"]);
    check_copy(unit, &maps("n - i", "n - i - 1"), expect!["Flow (1)"]);
    check_copy(unit, &maps("i", "i + n"), expect![""]);
    check_copy(unit, &maps("i * 4", "i * 4 + 2"), expect![""]);
    check_copy(unit, &maps("i * 1024", "i * 1024"), expect!["Anti (0)"]);
    check_copy("%i = %m to %n step %c2", &maps("i", "i + 3"), expect![""]);
    check_copy("%i = %m to %n step %c2", &maps("i", "i + 4"), expect!["Flow (2)"]);
    check_copy("unsigned %i = %m to %n step %c2", &maps("i", "i + 4"), expect!["Flow (2)"]);
    check_copy("%i = %c0 to %n step %m", &maps("i", "i + 4"), expect!["Flow (+)"]);
    check_copy("%i = %c0 to %c4 step %c1", &maps("i", "i + 4"), expect![""]);
}

#[test]
fn wrapping_does_not_hide_a_dependence() {
    let huge = "i * 4611686018427387904";
    let any = "%i = %c0 to %n step %m";
    check_copy(any, &maps(huge, huge), expect!["Anti (+); Anti (0); Flow (+); Output (+)"]);
    let narrow = "%low = arith.index_cast %i : index to i8
                  %from = arith.index_castui %low : i8 to index
                  %to = arith.addi %from, %c0 : index";
    let unit = "%i = %c0 to %n step %c1";
    check_copy(unit, narrow, expect!["Anti (+); Anti (0); Flow (+); Output (+)"]);
    check_copy("%i = %c0 to %c8 step %c1", narrow, expect!["Anti (0)"]);
}

#[test]
fn narrow_arithmetic_counts_where_it_cannot_wrap() {
    let copy = |operation: &str| {
        format!(
            "%zero = arith.constant 0 : i32
             %one = arith.constant 1 : i32
             %two = arith.constant 2 : i32
             scf.for %i = %zero to %x step %one : i32 {{
               %next = {operation} : i32
               %from = arith.index_cast %i : i32 to index
               %to = arith.index_cast %next : i32 to index
               %v = memref.load %a[%from] : memref<?xi32>
               memref.store %v, %a[%to] : memref<?xi32>
             }}"
        )
    };
    check(&copy("arith.addi %i, %one"), expect!["Flow (1)"]);
    check(&copy("arith.addi %i, %two overflow<nsw>"), expect!["Flow (2)"]);
    check(&copy("arith.muli %i, %x"), expect!["Anti (+); Anti (0); Flow (+); Output (+)"]);
}

#[test]
fn bounds_and_views_separate_accesses() {
    let transpose = |lower: &str| {
        format!(
            "scf.for %i = %c0 to %n step %c1 {{
               %past = arith.addi %i, %c1 : index
               scf.for %j = {lower} to %n step %c1 {{
                 %v = memref.load %grid[%j, %i] : memref<?x?xi32>
                 memref.store %v, %grid[%i, %j] : memref<?x?xi32>
               }}
             }}"
        )
    };
    check(&transpose("%past"), expect![""]);
    check(&transpose("%c0"), expect!["Anti (+, -); Anti (0, 0); Flow (+, -)"]);
    check(
        "scf.for %i = %c0 to %n step %c1 {
           %row = arith.divui %i, %c8 : index
           %column = arith.remui %i, %c8 : index
           memref.store %x, %grid[%row, %column] : memref<?x?xi32>
         }",
        expect![""],
    );
    let blocks = |step: &str| {
        format!(
            "scf.for %i = %c0 to %n step {step} {{
               %block = memref.subview %a[%i] [4] [1] : memref<?xi32> to memref<4xi32, strided<[1], offset: ?>>
               %all = vector.broadcast %x : i32 to vector<4xi32>
               vector.store %all, %block[%c0] : memref<4xi32, strided<[1], offset: ?>>, vector<4xi32>
             }}"
        )
    };
    check(&blocks("%c4"), expect![""]);
    check(&blocks("%c3"), expect!["Output (1)"]);
}

#[test]
fn calls_touch_what_their_function_does() {
    let with = |call: &str| {
        format!(
            "scf.for %i = %c0 to %n step %c1 {{
               {call}
               memref.store %x, %a[%i] : memref<?xi32>
             }}"
        )
    };
    let peek = |from| {
        format!("func.call @peek({from}, %i) : (memref<?xi32>, memref<?xi32>, index) -> i32")
    };
    check(&with(&peek("%p, %a")), expect![""]);
    check(&with(&peek("%a, %p")), expect!["Anti (+); Anti (0); Flow (+)"]);
    check(&with("vector.print %x : i32"), expect!["Output (+)"]);
    assert!(
        find(&function(&with("func.call @outside() : () -> ()"))).unwrap().contains("Flow (+)")
    );
}

#[test]
fn only_memory_of_one_origin_aliases() {
    let module = function(
        "%heap = memref.alloc(%n) {label = \"heap\"} : memref<?xi32>
         %g = memref.get_global @g : memref<8xi32> {label = \"g\"}
         %again = memref.get_global @g : memref<8xi32> {label = \"again\"}
         %h = memref.get_global @h : memref<8xi32> {label = \"h\"}
         %cast = memref.cast %heap {label = \"cast\"} : memref<?xi32> to memref<8xi32>
         %d:2 = memref.distinct_objects %p, %q {label = \"d\"} : memref<?xi32>, memref<?xi32>",
    );
    let named =
        module.ops().filter_map(|op| Some((op.attributes(&module).get(&module, "label")?, op)));
    let mut memrefs: Vec<(&str, Value)> = Vec::new();
    for (name, op) in named {
        memrefs.extend(
            op.results(&module).iter().map(|&value| (name.as_str(&module).unwrap(), value)),
        );
    }
    let arguments = memrefs[0].1.parent_block(&module).arguments(&module);
    memrefs.extend(["a", "p", "q"].into_iter().zip(arguments.iter().copied()));
    let mut pairs = String::new();
    for (at, &(first, a)) in memrefs.iter().enumerate() {
        for &(second, _) in memrefs[at + 1..].iter().filter(|other| may_alias(&module, a, other.1))
        {
            write!(pairs, "{first}={second} ").unwrap();
        }
    }
    expect!["heap=cast g=again g=d g=d g=p g=q again=d again=d again=p again=q h=d h=d h=p h=q d=p d=q d=p d=q p=q "].assert_eq(&pairs);
}

#[test]
fn forms_are_recovered() {
    let module = function(
        "%twice = arith.shli %n, %c1 : index
         %sum = index.add %twice, %m
         %more = affine.apply affine_map<(d0, d1) -> (d0 * 2 + d1 + 5)>(%n, %m)",
    );
    let result =
        |name| module.ops().find(|op| op.name(&module) == name).unwrap().result(&module, 0);
    let [twice, sum, more] = ["arith.shli", "index.add", "affine.apply"].map(result);
    let [n, m] = [4, 5].map(|at| sum.parent_block(&module).argument(&module, at));
    let expected = AffineForm { constant: 5, terms: vec![(n, 2), (m, 1)] };
    assert_eq!(AffineForm::of(&module, more), Some(expected));
    assert_eq!(constant_difference(&module, sum, more), Some(-5));
    assert_eq!(constant_difference(&module, sum, twice), None);
}

#[test]
fn reductions_are_recognised() {
    let kind = |ty: &str, body: &str| {
        let module = function(&format!(
            "%y = arith.bitcast %x : i32 to {ty}
             %r = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %y) -> {ty} {{
               {body}
               scf.yield %next : {ty}
             }}"
        ));
        reduction(&module, module.find::<ForOp>().next().unwrap(), 0).map(|found| found.kind)
    };
    assert_eq!(kind("i32", "%next = arith.subi %acc, %y : i32"), Ok(ReductionKind::AddI));
    assert_eq!(kind("i32", "%next = arith.subi %y, %acc : i32"), Err(NotAReduction::Shape));
    assert_eq!(kind("i32", "%next = arith.addi %acc, %acc : i32"), Err(NotAReduction::Shape));
    let mixed = "%t = arith.muli %acc, %y : i32 \n %next = arith.addi %t, %y : i32";
    assert_eq!(kind("i32", mixed), Err(NotAReduction::Shape));
    let observed = "vector.print %acc : i32 \n %next = arith.addi %acc, %y : i32";
    assert_eq!(kind("i32", observed), Err(NotAReduction::Shape));
    assert_eq!(kind("f32", "%next = arith.addf %acc, %y : f32"), Err(NotAReduction::Rounding));
    let loose = "%next = arith.addf %acc, %y fastmath<reassoc> : f32";
    assert_eq!(kind("f32", loose), Ok(ReductionKind::AddF));
    assert_eq!(kind("f32", "%next = arith.maximumf %y, %acc : f32"), Ok(ReductionKind::MaximumF));
    let branch = |otherwise: &str| {
        format!(
            "%odd = arith.index_cast %i : index to i1
             %next = scf.if %odd -> i32 {{
               %more = arith.xori %acc, %y : i32
               scf.yield %more : i32
             }} else {{
               scf.yield {otherwise} : i32
             }}"
        )
    };
    assert_eq!(kind("i32", &branch("%acc")), Ok(ReductionKind::XorI));
    assert_eq!(kind("i32", &branch("%y")), Err(NotAReduction::Shape));
}

#[test]
fn limits_are_reported_and_equal_accesses_count_once() {
    let stores = |count: usize, is_distinct: bool| {
        let store = |k: usize| {
            let offset = if is_distinct { k } else { 0 };
            format!(
                "%s{k} = affine.apply affine_map<(i) -> (i + {offset})>(%i)
                 memref.store %x, %a[%s{k}] : memref<?xi32>\n"
            )
        };
        let all: String = (0..count).map(store).collect();
        find(&function(&format!("scf.for %i = %c0 to %n step %c1024 {{ {all} }}")))
    };
    assert_eq!(stores(2000, false).unwrap(), "Output (0)");
    assert_eq!(stores(100, true).unwrap(), "");
    assert_eq!(stores(300, true), Err(TooComplex::Accesses));
    let nest = |depth: usize| {
        let open: String =
            (0..depth).map(|k| format!("scf.for %i{k} = %c0 to %n step %c1 {{")).collect();
        find(&function(&(open + &"}".repeat(depth))))
    };
    assert_eq!((nest(16), nest(17)), (Ok(String::new()), Err(TooComplex::Depth)));
}

/// A nest over `%m` rows that reads `%a[%from]` and writes `%a[%i * %n + %j]`.
fn check_flattened(rows: &str, columns: &str, from: &str, expected: Expect) {
    let body = format!(
        "scf.for %i = {rows} {{
           scf.for %j = {columns} {{
             %row = arith.muli %i, %n : index
             %to = arith.addi %row, %j : index
             {from}
             %v = memref.load %a[%from] : memref<?xi32>
             memref.store %v, %a[%to] : memref<?xi32>
           }}
         }}"
    );
    check(&body, expected);
}

#[test]
fn rows_of_a_length_known_at_run_time_are_told_apart() {
    let (rows, columns) = ("%c1 to %m step %c1", "%c0 to %n step %c1");
    let at = |row: &str, product: &str, column: &str| {
        format!(
            "%r = affine.apply affine_map<(i) -> ({row})>(%i)
             %start = arith.muli {product} : index
             %c = affine.apply affine_map<(j) -> ({column})>(%j)
             %from = arith.addi %c, %start : index"
        )
    };
    let same = at("i", "%n, %r", "j");
    check_flattened(rows, columns, &same, expect!["Anti (0, 0)"]);
    check_flattened(rows, columns, &at("i - 1", "%r, %n", "j"), expect!["Flow (1, 0)"]);
    check_flattened(
        rows,
        "%c1 to %n step %c1",
        &at("i - 1", "%r, %n", "j - 1"),
        expect!["Flow (1, 1)"],
    );
    check_flattened(
        rows,
        columns,
        &at("i + 1", "%r, %n overflow<nsw>", "j"),
        expect!["Anti (1, 0)"],
    );
    // The product may wrap, the column may leave its row, or the rows have another length.
    check_flattened(
        rows,
        columns,
        &at("i + 1", "%r, %n", "j"),
        expect!["Anti (+, *); Anti (0, +); Anti (0, 0); Flow (+, *); Flow (0, +)"],
    );
    check_flattened(
        rows,
        columns,
        &at("i", "%r, %n", "j + 1"),
        expect!["Anti (+, *); Anti (0, +); Anti (0, 0); Flow (+, *); Flow (0, +)"],
    );
    check_flattened(
        rows,
        columns,
        &at("i", "%r, %n", "j - 1"),
        expect!["Anti (+, *); Anti (0, +); Anti (0, 0); Flow (+, *); Flow (0, +)"],
    );
    check_flattened(
        rows,
        columns,
        &at("i", "%r, %m overflow<nsw>", "j"),
        expect!["Anti (+, *); Anti (0, +); Anti (0, 0); Flow (+, *); Flow (0, +)"],
    );
    check_flattened(
        "%c0 to %m step %c4",
        columns,
        &same,
        expect!["Anti (+, *); Anti (0, +); Anti (0, 0); Flow (+, *); Flow (0, +); Output (+, *)"],
    );
    check_flattened(
        rows,
        "%c0 to %m step %c1",
        &same,
        expect!["Anti (+, *); Anti (0, +); Anti (0, 0); Flow (+, *); Flow (0, +); Output (+, *)"],
    );
    check_flattened(
        rows,
        "%i to %n step %c1",
        &same,
        expect!["Anti (+, *); Anti (0, +); Anti (0, 0); Flow (+, *); Flow (0, +); Output (+, *)"],
    );
}

#[test]
fn constant_subscripts_are_not_compared_in_pairs() {
    let store = |k: usize| {
        format!(
            "%k{k} = arith.constant {} : index
             memref.store %x, %grid[%i, %k{k}] : memref<?x?xi32>\n",
            k.min(998)
        )
    };
    let all: String = (0..1000).map(store).collect();
    check(&format!("scf.for %i = %c0 to %n step %c1 {{ {all} }}"), expect!["Output (0)"]);
    check(
        &format!(
            "scf.for %i = %c0 to %n step %c1 {{ {} {} %v = memref.load %grid[%i, %m] : memref<?x?xi32> }}",
            store(0),
            store(1)
        ),
        expect!["Flow (0); Flow (0)"],
    );
}
