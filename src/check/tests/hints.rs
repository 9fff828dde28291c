use super::{Subject, set};
use crate::check::Options;
use crate::check::hints::Role::{self, Divisor, Size, Start, Step, Subscript, Unknown};

const ARGUMENTS: &str = "%a: index, %b: index, %c: index, %m: memref<?xindex>, %t: tensor<?xindex>";

#[track_caller]
fn assert_roles(body: &str, roles: [Role; 3]) {
    let found = Subject::new(ARGUMENTS, body).hints().roles;
    assert_eq!(found, [&roles[..], &[Unknown; 2]].concat(), "{body}");
}

#[test]
fn an_argument_has_the_role_of_its_use() {
    for body in [
        "scf.for %i = %a to %b step %c {}",
        "scf.parallel (%i) = (%a) to (%b) step (%c) {}",
        "scf.forall (%i) = (%a) to (%b) step (%c) {}",
    ] {
        assert_roles(body, [Start, Size, Step]);
    }
    for body in [
        "%r = memref.subview %m[%a] [%b] [%c] : memref<?xindex> to memref<?xindex, strided<[?], offset: ?>>",
        "%r = tensor.extract_slice %t[%a] [%b] [%c] : tensor<?xindex> to tensor<?xindex>",
        "%r = tensor.insert_slice %t into %t[%a] [%b] [%c] : tensor<?xindex> into tensor<?xindex>",
    ] {
        assert_roles(body, [Subscript, Size, Step]);
    }
    for (body, role) in [
        ("%r = arith.divsi %a, %b : index", Divisor),
        ("%r = arith.shli %a, %b : index", Divisor),
        (r#""t.div"(%a, %b, %c) : (index, index, index) -> ()"#, Unknown),
        ("%r = arith.addi %a, %b : index", Unknown),
        ("memref.store %a, %m[%b] : memref<?xindex>", Subscript),
        (r#""t.use"(%m, %b) : (memref<?xindex>, index) -> ()"#, Unknown),
        ("%r = memref.alloc(%b) : memref<?xi8>", Size),
        ("%r = memref.alloca(%b) : memref<?xi8>", Size),
        ("%r = tensor.empty(%b) : tensor<?xi8>", Size),
    ] {
        assert_roles(body, [Unknown, role, Unknown]);
    }
}

#[test]
fn a_role_passes_through_arithmetic_and_loops_but_not_memory() {
    for (before, roles) in [
        ("%n = arith.addi %a, %c : index", [Size, Unknown, Size]),
        ("%n = memref.load %m[%a] : memref<?xindex>", [Subscript, Unknown, Unknown]),
        ("%n = memref.dim %m, %c0 : memref<?xindex>", [Unknown; 3]),
    ] {
        assert_roles(&format!("{before} %r = tensor.empty(%n) : tensor<?xi8>"), roles);
    }
    assert_roles(
        "%r:3 = scf.for %i = %c0 to %c9 step %c iter_args(%x = %a, %y = %a, %z = %b) -> (index, index, index) {
           %e = tensor.empty(%z) : tensor<?xi8>
           scf.yield %x, %y, %z : index, index, index }",
        [Unknown, Size, Step],
    );
    assert_roles(
        "%r:2 = scf.while (%x = %a, %y = %b) : (index, index) -> (index, index) {
           %e = tensor.empty(%y) : tensor<?xi8>
           %no = arith.constant false
           scf.condition(%no) %x, %y : index, index
         } do { ^body(%x: index, %y: index): scf.yield %x, %y : index, index }",
        [Unknown, Size, Unknown],
    );
    // Neither an induction variable nor the argument of a later block is what stands in its place.
    assert_roles(
        "scf.parallel (%i) = (%c0) to (%c9) step (%c1) { %e = tensor.empty(%i) : tensor<?xi8> }
         cf.br ^next(%c1 : index) ^next(%n: index): %e = tensor.empty(%n) : tensor<?xi8>",
        [Unknown; 3],
    );
}

#[test]
fn every_dimension_of_a_large_allocation_is_a_size() {
    let list = |item: &dyn Fn(usize) -> String| Vec::from_iter((0..30).map(item)).join(", ");
    let (arguments, sizes) = (list(&|it| format!("%a{it}: index")), list(&|it| format!("%a{it}")));
    let body = format!("%e = tensor.empty({sizes}) : tensor<{}i8>", "?x".repeat(30));
    assert_eq!(Subject::new(&arguments, &body).hints().roles, [Size; 30]);
}

/// `@f` passes its second argument down a chain of `depth` calls, to the function with `body`.
fn chain(depth: usize, body: &str) -> Subject {
    let mut text =
        "func.func @f(%m: memref<2xi8>, %n: index) { call @g1(%n, %m, %n) : TYPE return }"
            .to_owned();
    for place in 1..=depth {
        let call = format!("call @g{}(%n, %m, %n) : TYPE", place + 1);
        let body = if place == depth { body } else { &call };
        text += &format!(
            "func.func @g{place}(%n: index, %m: memref<2xi8>, %o: index) {{ {body} return }}"
        );
    }
    Subject::with(&text.replace("TYPE", "(index, memref<2xi8>, index) -> ()"), Options::default())
}

#[test]
fn calls_are_followed_so_far() {
    assert_eq!(chain(3, "%e = tensor.empty(%n) : tensor<?xi8>").hints().roles, [Unknown, Size]);
    assert_eq!(chain(1, "call @g1(%n, %m, %n) : TYPE").hints().roles, [Unknown; 2]);
    let later =
        "CONSTANTS cf.br ^b(%c1 : index) ^b(%k: index): %e = tensor.empty(%k) : tensor<?xi8>";
    assert_eq!(chain(1, later).hints().roles, [Unknown; 2]);
    let compared = chain(2, "CONSTANTS %r = arith.cmpi eq, %n, %c5 : index").hints();
    assert_eq!(set(compared.turning_points), set([(1, 4), (1, 5), (1, 6)]));
    assert_eq!(chain(23, "CONSTANTS").hints().constants, set(0..10));
    assert_eq!(chain(24, "CONSTANTS").hints().constants, set([]));
}

#[track_caller]
fn assert_turns(body: &str, points: &[(usize, i64)]) {
    let found = Subject::new(ARGUMENTS, &format!("%k = arith.constant 60 : index {body}")).hints();
    let found = found.turning_points.into_iter().map(|(position, bits)| (position, bits as i64));
    assert_eq!(set(found), set(points.iter().copied()), "{body}");
}

#[test]
fn a_comparison_turns_around_its_constant() {
    for body in [
        "%r = arith.cmpi slt, %b, %k : index",
        "%r = index.cmp ult(%k, %b)",
        "scf.for %i = %b to %k step %c1 {}",
        "scf.for %i = %k to %b step %c1 {}",
        "%x = arith.index_cast %b : index to i32 %y = arith.constant 60 : i32
         cf.switch %x : i32, [default: ^a, 59: ^a, 60: ^a, 61: ^a] ^a:",
    ] {
        assert_turns(body, &[(1, 59), (1, 60), (1, 61)]);
    }
    assert_turns("%r = arith.cmpi slt, %a, %b : index", &[]);
    assert_turns("scf.for %i = %c0 to %c9 step %a { %r = arith.cmpi slt, %i, %k : index }", &[]);
}

#[test]
fn arithmetic_is_undone() {
    let switch = "scf.index_switch %x case 60 { scf.yield } default { scf.yield }";
    for (op, argument) in [
        ("addi %c4, %a", 56),
        ("subi %a, %c4", 64),
        ("subi %c4, %a", -56),
        ("muli %a, %c4", 15),
        ("muli %a, %c0", 60),
        ("divui %a, %c4", 240),
        ("floordivsi %a, %c4", 240),
        ("xori %a, %c5", 57),
        ("shli %a, %c2", 15),
        ("shrsi %a, %c2", 240),
        ("maxsi %a, %c2", 60),
    ] {
        assert_turns(&format!("%x = arith.{op} : index {switch}"), &[(0, argument)]);
    }
    assert_turns(&format!("%x = memref.load %m[%c0] : memref<?xindex> {switch}"), &[(3, 60)]);
    assert_turns(&format!("%x = memref.dim %m, %c0 : memref<?xindex> {switch}"), &[]);
}

#[test]
fn only_so_many_values_are_kept() {
    let compare = |it| {
        format!("%k{it} = arith.constant {it}0 : index %r{it} = arith.cmpi eq, %a, %k{it} : index ")
    };
    let hints = Subject::new(ARGUMENTS, &String::from_iter((1..300).map(compare))).hints();
    assert_eq!((hints.constants.len(), hints.turning_points.len()), (256, 256));
}

#[test]
fn a_role_passes_through_24_ops() {
    for (count, role) in [(24, Size), (25, Unknown)] {
        let ops = String::from_iter(
            (0..count).map(|it| format!("%x{} = math.absi %x{it} : index ", it + 1)),
        );
        let body = format!("{ops} %e = tensor.empty(%x{count}) : tensor<?xi8>");
        assert_eq!(Subject::new("%x0: index", &body).hints().roles, [role]);
    }
}
