//! The verifier's general rules, those of `scf`, and dominance.

use loopwright::ir::{Block, Dominance, Module};
use loopwright::{Rewriter, scf};

use crate::support::seeds;

/// Function bodies that are invalid, each with a part of its message.
pub const INVALID: &[(&str, &str)] = &[
    ("%a = arith.addi %b, %b : index\n%b = arith.addi %n, %n : index", "does not dominate"),
    ("%a = arith.addi %a, %a : index", "does not dominate"),
    ("%a = scf.execute_region -> index { scf.yield %a : index }", "does not dominate"),
    (
        "cf.cond_br %c, ^a, ^b\n^a: %v = arith.addi %n, %n : index\ncf.br ^b\n^b: \"t.use\"(%v) : (index) -> ()",
        "does not dominate",
    ),
    (r#""builtin.module"() ({ "t.use"(%n) : (index) -> () }) : () -> ()"#, "isolated from above"),
    (
        "builtin.module { func.func private @g()\nfunc.func private @g() }",
        "redefines the symbol 'g'",
    ),
    ("return", "must be the last op"),
    ("scf.execute_region { %a = arith.addi %n, %n : index }", "without a terminator"),
    (r#""t.op"() ({ ^entry: "t.br"()[^entry] : () -> () }) : () -> ()"#, "entry block"),
    (r#""t.op"() ({ scf.yield }) : () -> ()"#, "directly in 'scf.for'"),
    (
        r#""scf.for"(%n, %n) ({ ^b(%i: index): scf.yield }) : (index, index) -> ()"#,
        "at least 3 operand",
    ),
    (
        r#""scf.for"(%n, %n, %c) ({ ^b(%i: index): scf.yield }) : (index, index, i1) -> ()"#,
        "one signless",
    ),
    (r#""scf.for"(%n, %n, %n) ({}) : (index, index, index) -> ()"#, "needs a block"),
    (
        r#""scf.for"(%n, %n, %n) ({ scf.yield }) : (index, index, index) -> ()"#,
        "takes 0 value(s) where 1",
    ),
    (
        r#""scf.for"(%n, %n, %n) ({ ^b(%i: i1): scf.yield }) : (index, index, index) -> ()"#,
        "wrong type",
    ),
    (
        r#""scf.for"(%n, %n, %n) ({ ^b(%i: index): "t.end"() : () -> () }) : (index, index, index) -> ()"#,
        "must end with",
    ),
    (
        r#""scf.for"(%n, %n, %n, %n) ({ ^b(%i: index): scf.yield }) : (index, index, index, index) -> ()"#,
        "starts with 1",
    ),
    (
        r#""scf.for"(%n, %n, %n) <{unsignedCmp = 1}> ({ ^b(%i: index): scf.yield }) : (index, index, index) -> ()"#,
        "unsignedCmp",
    ),
    ("scf.for %i = %n to %n step %n { scf.yield %n : index }", "yields 1 value(s) where 0"),
    (
        "%r = scf.for %i = %n to %n step %n iter_args(%a = %n) -> index { scf.yield %c : i1 }",
        "wrong type",
    ),
    ("scf.for %i = %n to %n step %n { cf.br ^next\n^next: scf.yield }", "only one block"),
    ("%r = scf.if %c -> index { scf.yield %n : index }", "needs an else"),
    (r#""scf.if"(%n) ({ scf.yield }, {}) : (index) -> ()"#, "i1 condition"),
    ("scf.if %c {} else { scf.yield %n : index }", "region #1 yields"),
    (
        "scf.index_switch %n case 1 { scf.yield } case 1 { scf.yield } default { scf.yield }",
        "case 1 twice",
    ),
    (
        r#""scf.index_switch"(%n) <{cases = array<i64: 1>}> ({ scf.yield }) : (index) -> ()"#,
        "a region for each case",
    ),
    (r#""scf.index_switch"(%n) ({ scf.yield }) : (index) -> ()"#, "requires the attribute 'cases'"),
    ("%r = scf.execute_region -> index { cf.br ^exit\n^exit: scf.yield }", "yields 0"),
    ("scf.while : () -> () { scf.yield } do { scf.yield }", "must end with 'scf.condition'"),
    ("scf.while : () -> () { scf.condition(%c) %n : index } do { scf.yield }", "forwards 1"),
    ("scf.while (%a = %n) : (index) -> () { scf.condition(%c) } do { scf.yield }", "yields 0"),
    ("%z = arith.constant 0 : index\nscf.parallel (%i) = (%n) to (%n) step (%z) {}", "positive"),
    (
        "%r = scf.parallel (%i) = (%n) to (%n) step (%n) init(%n) -> index { scf.reduce }",
        "reduces 0",
    ),
    (
        "%r = scf.parallel (%i) = (%n) to (%n) step (%n) init(%n) -> index { scf.reduce(%n : index) { ^b(%x: index, %y: index): scf.reduce.return %c : i1 } }",
        "combines into",
    ),
    (
        r#""scf.parallel"(%n) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> ({ ^b(%i: index): scf.reduce }) : (index) -> ()"#,
        "4 groups",
    ),
    (
        "scf.forall (%i) in (4) { scf.forall.in_parallel { %k = arith.constant 1 : i8 } }",
        "cannot hold",
    ),
    ("scf.forall (%i) in (4) {} {mapping = [#gpu.thread<x>, #gpu.thread<y>]}", "each dimension"),
    (
        "%t = tensor.empty() : tensor<1xi8>\nscf.forall (%i) in (4) { scf.forall.in_parallel { tensor.parallel_insert_slice %t into %t[0][1][1] : tensor<1xi8> into tensor<1xi8> } }",
        "shared outputs",
    ),
];

/// Function bodies that look wrong and are not.
pub const VALID: &[&str] = &[
    r#""t.graph"() ({ %a = "t.op"(%b) : (i1) -> i1  %b = "t.op"(%a) : (i1) -> i1 }) : () -> ()"#,
    "return\n^dead: %a = arith.addi %b, %b : index\n%b = arith.addi %a, %a : index",
    "cf.br ^second\n^third: \"t.use\"(%v) : (index) -> ()\nreturn\n^second: %v = arith.addi %n, %n : index\ncf.br ^third\n^dead:",
    "%z = arith.constant 0 : index\nscf.for %i = %n to %n step %z {}",
    "scf.forall () in () {}",
];

/// A function of `%n: index` and `%c: i1`.
pub fn function(body: &str) -> String {
    format!("func.func @f(%n: index, %c: i1) {{\n{body}\nreturn\n}}")
}

#[test]
fn invalid_programs_are_rejected() {
    for (body, message) in INVALID {
        let error = loopwright::parse(&function(body)).expect_err(body).to_string();
        assert!(error.contains(message), "{body}\n{error}");
    }
}

#[test]
fn valid_programs_are_accepted() {
    for body in VALID {
        loopwright::parse(&function(body)).unwrap_or_else(|error| panic!("{body}\n{error}"));
    }
}

#[test]
fn a_value_of_a_sibling_region_does_not_dominate() {
    let body =
        "scf.if %c { %a = arith.addi %n, %n : index } else { %b = arith.addi %n, %n : index }";
    let mut module = loopwright::parse(&function(body)).unwrap();
    let branch = module.find::<scf::IfOp>().next().unwrap();
    let [first, second] = [0, 1].map(|arm| branch.body(&module, arm).first_op(&module).unwrap());
    let value = first.result(&module, 0);
    assert!(!Dominance::default().value_dominates(&module, value, second));
    assert!(!Dominance::default().properly_dominates(&module, first, second));
    assert!(Dominance::default().properly_dominates(&module, *branch, second));
    Rewriter::new(&mut module).set_operand(second, 1, value).unwrap();
    assert_eq!(module.verify().unwrap_err().op, second);
}

/// Whether a path from the entry reaches `target` without passing `avoided`.
fn reaches(module: &Module, target: Block, avoided: Block) -> bool {
    let (mut seen, mut pending) =
        (vec![avoided], Vec::from_iter(target.parent_region(module).entry(module)));
    while let Some(block) = pending.pop() {
        if !seen.contains(&block) {
            seen.push(block);
            pending.extend(block.successors(module));
        }
    }
    seen[1..].contains(&target)
}

#[test]
fn dominance_agrees_with_its_definition_on_random_graphs() {
    for seed in seeds(200) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut module = Module::default();
        let body = module.body();
        let rewriter = &mut Rewriter::new(&mut module);
        let region = rewriter.at_end(body).op("t.graph").regions(1).build().region(rewriter, 0);
        let blocks: Vec<Block> =
            (0..random.usize(2..10)).map(|_| rewriter.append_block(region, &[])).collect();
        for &block in &blocks {
            let targets: Vec<_> =
                (0..random.usize(..4)).map(|_| blocks[random.usize(1..blocks.len())]).collect();
            rewriter.at_end(block).op("t.branch").successors(&targets).build();
        }
        let mut dominance = Dominance::default();
        for (&first, &second) in blocks.iter().flat_map(|a| blocks.iter().map(move |b| (a, b))) {
            let expected = !reaches(&module, second, first);
            assert_eq!(dominance.block_dominates(&module, first, second), expected, "seed {seed}");
        }
    }
}
