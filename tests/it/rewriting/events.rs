//! The order of events that docs/rewriting.md gives, and the two listeners.

use expect_test::{Expect, expect};
use loopwright::ir::{Attribute, InsertPoint, Module};
use loopwright::rewrite::{EditError, Logger, Mapping, Tracker};
use loopwright::scf::{self, ForOp};
use loopwright::{Rewriter, parse};

use super::first;

const TEXT: &str = r#"func.func @f(%c: i1, %x: i32) -> i32 {
%a = "t.a"() : () -> i32
%r = scf.execute_region -> i32 {
"t.b"(%a) : (i32) -> ()
scf.yield %x : i32
}
"t.c"(%a) : (i32) -> ()
return %r : i32
}"#;

fn check(edit: impl FnOnce(&mut Rewriter<'_>) -> Result<(), EditError>, expected: Expect) {
    let mut module = parse(TEXT).unwrap();
    let rewriter = &mut Rewriter::new(&mut module);
    let loggers = [(); 2].map(|()| rewriter.attach(Logger::new(Vec::new())));
    edit(rewriter).unwrap();
    let [log, second] = loggers.map(|id| rewriter.detach(id).finish().unwrap());
    assert_eq!(log, second);
    expected.assert_eq(&String::from_utf8(log).unwrap());
}

fn x(module: &Module) -> [loopwright::ir::Value; 1] {
    [first(module, "func.func").body(module, 0).argument(module, 1)]
}

#[test]
fn replacing_an_op() {
    check(
        |r| r.replace_op(first(r, "scf.execute_region"), &x(r)),
        expect![[r#"
        replace scf.execute_region@3:6 with [argument 1 of func.func@1:1]
        operands of func.return@8:1 are [argument 1 of func.func@1:1]
        erase scf.yield@5:1
        erase t.b@4:1
        erase block in scf.execute_region@3:6
        erase scf.execute_region@3:6
    "#]],
    );
}

#[test]
fn replacing_within_a_block() {
    let edit = |r: &mut Rewriter<'_>| {
        let block = first(r, "t.b").parent_block(r).unwrap();
        r.replace_op_within_block(first(r, "t.a"), &x(r), block).map(|all| assert!(!all))
    };
    check(
        edit,
        expect![[r#"
        replace t.a@2:6 with [argument 1 of func.func@1:1]
        operands of t.b@4:1 are [argument 1 of func.func@1:1]
    "#]],
    );
}

#[test]
fn changing_in_place_and_splitting() {
    let edit = |r: &mut Rewriter<'_>| {
        r.set_attribute(first(r, "t.a"), "new", Attribute::UNIT)?;
        r.split_block(InsertPoint::Before(first(r, "t.c"))).map(drop)
    };
    check(
        edit,
        expect![[r#"
        modify t.a@2:6
        insert block in func.func@1:1
        move t.c@7:1 from func.func@1:1
        move func.return@8:1 from func.func@1:1
    "#]],
    );
}

#[test]
fn cloning_and_inlining() {
    let edit = |r: &mut Rewriter<'_>| {
        let op = first(r, "scf.execute_region");
        r.before(op).clone_op(op, &mut Mapping::new());
        r.inline_block(op.body(r, 0), InsertPoint::Before(op), &[])
    };
    check(
        edit,
        expect![[r#"
        insert scf.execute_region@3:6
        insert block in scf.execute_region@3:6
        insert t.b@4:1
        insert scf.yield@5:1
        move t.b@4:1 from scf.execute_region@3:6
        move scf.yield@5:1 from scf.execute_region@3:6
        erase block in scf.execute_region@3:6
    "#]],
    );
}

#[test]
fn rolling_back() {
    let edit = |r: &mut Rewriter<'_>| {
        let start = r.begin();
        r.replace_op(first(r, "scf.execute_region"), &x(r)).map(|()| r.rollback(start))
    };
    check(
        edit,
        expect![[r#"
        replace scf.execute_region@3:6 with [argument 1 of func.func@1:1]
        operands of func.return@8:1 are [argument 1 of func.func@1:1]
        erase scf.yield@5:1
        erase t.b@4:1
        erase block in scf.execute_region@3:6
        erase scf.execute_region@3:6
        insert scf.execute_region@3:6
        insert block in scf.execute_region@3:6
        insert t.b@4:1
        insert scf.yield@5:1
        operands of func.return@8:1 are [result 0 of scf.execute_region@3:6]
    "#]],
    );
}

const LOOPS: &str = r#"func.func @f(%n: index) -> index {
  %r = scf.for %i = %n to %n step %n iter_args(%a = %n) -> index { scf.yield %i : index }
  scf.for %i = %n to %n step %n { "t.a"() : () -> () }
  return %r : index
}"#;

fn extend(rewriter: &mut Rewriter<'_>, op: ForOp) -> ForOp {
    let init = op.bounds(rewriter).lower;
    scf::replace_loop_with_new_yields(rewriter, op, &[init], |_, new| Ok([new[0]])).unwrap()
}

#[test]
fn a_tracker_follows_loops_with_and_without_results() {
    let mut module = parse(LOOPS).unwrap();
    let rewriter = &mut Rewriter::new(&mut module);
    let id = rewriter.attach(Tracker::new());
    let tracked =
        |rewriter: &mut Rewriter<'_>, op: ForOp| rewriter.listener(&id).clone().op(rewriter, op);
    for old in rewriter.find::<ForOp>().collect::<Vec<_>>() {
        let middle = extend(rewriter, old);
        assert_eq!(tracked(rewriter, old), Some(*middle));
        let start = rewriter.begin();
        rewriter.erase(old).unwrap();
        let last = extend(rewriter, middle);
        rewriter.erase(middle).unwrap();
        assert_eq!(tracked(rewriter, old), Some(*last));
        rewriter.rollback(start);
        assert_eq!(tracked(rewriter, old), Some(*middle));
    }
}

#[test]
fn a_tracker_follows_a_value_where_no_op_is_left() {
    let mut module = parse(TEXT).unwrap();
    let rewriter = &mut Rewriter::new(&mut module);
    let id = rewriter.attach(Tracker::new());
    let (region, a, x) =
        (first(rewriter, "scf.execute_region"), first(rewriter, "t.a"), x(rewriter));
    let (result, inner) = (region.result(rewriter, 0), first(rewriter, "t.b"));
    rewriter.replace_op_with_op(region, a).unwrap();
    rewriter.replace_op(a, &x).unwrap();
    let tracker = rewriter.detach(id);
    assert_eq!(tracker.value(rewriter, result), Some(x[0]));
    assert_eq!([region, inner].map(|op| tracker.op(rewriter, op)), [None; 2]);
}
