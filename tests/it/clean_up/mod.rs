//! `canonicalize`, `cse` and `dce`. Each file `NAME.mlir` here has its result in `NAME.after.mlir`.

use std::path::Path;

use expect_test::expect_file;
use loopwright::check::{Options, Verdict, compare};
use loopwright::scf::{self, ForOp};
use loopwright::transform::{Passes, Pipeline};
use loopwright::{Module, Rewriter, parse, parse_file};

use crate::support::{seeded_bytes, seeds};
use crate::targets;

/// Runs a pipeline, and returns how often its passes fired.
fn apply(module: &mut Module, pipeline: &str) -> usize {
    let reports = Pipeline::parse(&Passes::default(), pipeline).unwrap().run(module).unwrap();
    module.verify().unwrap();
    reports.iter().map(|report| report.applied).sum()
}

fn check_file(name: &str, pass: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/clean_up").join(name);
    let before = parse_file(path.with_extension("mlir")).unwrap();
    let mut after = before.clone();
    apply(&mut after, pass);
    expect_file![path.with_extension("after.mlir")].assert_eq(&after.to_string());
    assert_eq!(apply(&mut after, pass), 0, "a second run finds more");
    for function in compare(&before, &after, &Options::default()).unwrap().functions {
        let cannot_run = ["graph_region", "unknown_op"].iter().any(|it| function.name.contains(it));
        let shows_nothing = ["@only_freed"].contains(&&*function.name);
        match function.verdict {
            Verdict::Unchecked(_) if cannot_run || shows_nothing => {}
            _ => assert!(function.verdict == Verdict::Passed, "{function}"),
        }
    }
}

#[test]
fn canonicalize_simplifies_arithmetic() {
    check_file("arith", "canonicalize");
}

#[test]
fn canonicalize_simplifies_loops() {
    check_file("loops", "canonicalize");
}

#[test]
fn canonicalize_simplifies_branches() {
    check_file("branches", "canonicalize");
}

#[test]
fn cse_merges_what_is_equal() {
    check_file("cse", "cse");
}

#[test]
fn dce_erases_what_is_dead() {
    check_file("dce", "dce");
}

const TWO_LOOPS: &str = r#"func.func @f(%n: index, %x: index) -> (index, index) {
  %a = scf.for %i = %x to %n step %n iter_args(%s = %x) -> index {
    %unused = arith.muli %i, %i : index
    "t.print"(%s) : (index) -> ()
    scf.yield %i : index
  } {hot}
  %b = scf.for %i = %x to %n step %n iter_args(%s = %x) -> index {
    %unused = arith.subi %i, %s : index
    scf.yield %i : index
  }
  return %a, %b : index, index
}"#;

#[test]
fn each_pass_erases_the_loop_that_new_yields_leave() {
    for pass in ["canonicalize", "cse", "dce"] {
        let mut module = parse(TWO_LOOPS).unwrap();
        let old = module.find::<ForOp>().next().unwrap();
        let init = old.bounds(&module).upper;
        let rewriter = &mut Rewriter::new(&mut module);
        scf::replace_loop_keeping_init_uses(rewriter, old, &[init], |_, new| Ok([new[0]])).unwrap();
        apply(&mut module, pass);
        assert!(!module.contains(*old) && module.find::<ForOp>().count() == 2, "{pass}");
    }
}

#[test]
fn each_pass_keeps_to_the_marked_loops() {
    for pass in ["canonicalize", "cse", "dce"] {
        let mut module = parse(TWO_LOOPS).unwrap();
        assert_eq!(apply(&mut module, &format!("{pass}{{only=hot}}")), 1);
        let text = module.to_string();
        assert!(!text.contains("arith.muli") && text.contains("arith.subi"), "{pass}");
    }
}

#[test]
fn canonicalize_takes_mlirs_options() {
    let text = include_str!("branches.mlir");
    let result = |options: &str| {
        let mut module = parse(text).unwrap();
        let pipeline = Pipeline::parse(&Passes::default(), &format!("canonicalize{{{options}}}"));
        pipeline.unwrap().run(&mut module).map(|_| module.to_string())
    };
    let has = |options, op: &str| result(options).unwrap().contains(op);
    assert!(has("disable-patterns=switch-constant", "index_switch") && !has("", "index_switch"));
    assert!(has("enable-patterns=switch-constant", "cf.assert") && !has("", "cf.assert"));
    assert!(has("max-num-rewrites=1", "cf.switch") && !has("", "cf.switch"));
    assert!(has("region-simplify=disabled", "no predecessors") && !has("", "no predecessors"));
    assert!(result("max-num-rewrites=1 test-convergence").unwrap_err().message.contains("settle"));
}

#[test]
fn the_passes_keep_what_generated_programs_do() {
    let mut fired = [0; 3];
    for seed in seeds(120) {
        let counts = targets::clean_up::run(&seeded_bytes(seed, 200 + seed as usize % 800));
        fired.iter_mut().zip(counts).for_each(|(total, count)| *total += usize::from(count > 0));
    }
    assert!(fired.iter().all(|&programs| programs >= 20), "{fired:?}");
}

/// Each constant branch makes the next one constant.
#[test]
fn a_cascade_of_branches_takes_one_round() {
    let branch = |at: usize| {
        format!(
            "^b{at}(%c{at}: i1): cf.cond_br %c{at}, ^yes{at}, ^no{at}
             ^yes{at}: vector.print %x : i1 cf.br ^b{next}(%true : i1)
             ^no{at}: vector.print %true : i1 cf.br ^b{next}(%x : i1)\n",
            next = at + 1
        )
    };
    let branches: String = (0..50).map(branch).collect();
    let start = "func.func @f(%x: i1) { %true = arith.constant true cf.br ^b0(%true : i1)";
    let mut module = parse(&format!("{start} {branches} ^b50(%c: i1): return }}")).unwrap();
    apply(&mut module, "canonicalize{max-iterations=1}");
    assert!(!module.to_string().contains("cf."));
}

#[test]
fn what_dead_code_elimination_uncovers_takes_a_second_round() {
    let text = "func.func @f(%c: i1, %d: i1, %e: i1) {
      %r = scf.if %c -> i1 { vector.print %c : i1 scf.yield %c : i1 }
           else { %y = arith.xori %d, %e : i1 scf.yield %y : i1 }
      return
    }";
    let has_else = |pipeline| {
        let mut module = parse(text).unwrap();
        apply(&mut module, pipeline);
        module.to_string().contains("else")
    };
    assert!(has_else("canonicalize{max-iterations=1}") && !has_else("canonicalize"));
}

#[test]
fn a_branch_that_is_the_scope_keeps_its_operands() {
    let text =
        "func.func @f(%x: i8) -> i8 { cf.br ^next(%x : i8) {hot}\n^next(%y: i8): return %y : i8 }";
    for pass in ["dce{only=hot}", "canonicalize{only=hot}", "cse{only=hot}"] {
        let mut module = parse(text).unwrap();
        apply(&mut module, pass);
        loopwright::check(&parse(text).unwrap(), &module).unwrap();
    }
}

/// Each carried value is invariant only once the one before it is known to be.
#[test]
fn values_of_a_while_loop_settle_in_one_rewrite() {
    let list = |item: fn(usize) -> String| (0..40).map(item).collect::<Vec<_>>().join(", ");
    let types = list(|_| "i64".into());
    let sums: String =
        (1..40).map(|at| format!("%s{at} = arith.addi %b{at}, %b{} : i64\n", at - 1)).collect();
    let text = format!(
        "func.func @f(%go: i1) -> i64 {{
           %zero = arith.constant 0 : i64
           %r:40 = scf.while ({}) : ({types}) -> ({types}) {{
             scf.condition(%go) {} : {types}
           }} do {{
           ^bb0({}):
             {sums}
             scf.yield {} : {types}
           }}
           return %r#39 : i64
         }}",
        list(|at| format!("%a{at} = %zero")),
        list(|at| format!("%a{at}")),
        list(|at| format!("%b{at}: i64")),
        list(|at| if at == 0 { "%b0".into() } else { format!("%s{at}") }),
    );
    let mut module = parse(&text).unwrap();
    apply(&mut module, "canonicalize{max-num-rewrites=3}");
    assert!(module.to_string().contains("return %c0_i64"), "{module}");
}
