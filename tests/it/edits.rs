//! The rewriter's edits, transactions and listeners.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use loopwright::ir::{Handle, Module, Op, Type, Use, WalkOrder};
use loopwright::rewrite::{EditError, Event, Mapping, Rewriter};

use crate::support::{seeded_bytes, seeds};
use crate::targets;
use crate::targets::invariants::{assert_consistent, fingerprint};

#[test]
fn random_edits_keep_the_links_consistent() {
    let applied: usize = seeds(40).map(|seed| targets::edits::run(&seeded_bytes(seed, 1500))).sum();
    assert!(applied > 1000, "only {applied} edits took effect");
}

const CHAIN: &str = r#"
    %a = "a"() : () -> i32
    %b = "b"() : () -> i32
    %f = "f"() : () -> f32
    %sum = "sum"(%a, %a) : (i32, i32) -> i32
    "holder"(%a) ({
    ^bb0(%x: i32):
      %inner = "inner"(%a, %x) : (i32, i32) -> i32
      "last"(%inner, %sum) : (i32, i32) -> ()
    }) : (i32) -> ()"#;

/// `CHAIN`, and its ops with these names.
fn chain<const N: usize>(names: [&str; N]) -> (Module, [Op; N]) {
    let module = loopwright::parse(CHAIN).unwrap();
    let ops = names.map(|name| module.ops().find(|op| op.name(&module) == name).unwrap());
    (module, ops)
}

/// The uses of the result of `op`, as `user#index`.
fn uses(module: &Module, op: Op) -> String {
    let uses = op.result(module, 0).uses(module);
    let mut uses: Vec<_> = uses.map(|at| format!("{}#{}", at.op.name(module), at.index)).collect();
    uses.sort();
    uses.join(" ")
}

fn names(module: &Module, ops: impl Iterator<Item = Op>) -> String {
    ops.map(|op| op.name(module)).collect::<Vec<_>>().join(" ")
}

#[test]
fn uses_are_listed_set_and_replaced() {
    let (mut module, [a, b, sum, holder, inner]) = chain(["a", "b", "sum", "holder", "inner"]);
    let (old, new) = (a.result(&module, 0), b.result(&module, 0));
    assert_eq!(uses(&module, a), "holder#0 inner#0 sum#0 sum#1");
    assert_eq!(old.single_use(&module), None);
    let rewriter = &mut Rewriter::new(&mut module);

    rewriter.set_use(Use { op: sum, index: 1 }, new).unwrap();
    assert_eq!(new.single_use(rewriter), Some(Use { op: sum, index: 1 }));
    rewriter.replace_all_uses_except(old, new, [inner, holder]).unwrap();
    assert_eq!(uses(rewriter, b), "sum#0 sum#1");
    rewriter.replace_all_uses_except(old, new, [inner]).unwrap();
    assert_eq!(uses(rewriter, a), "inner#0");
    rewriter.replace_uses_with_if(new, old, |_, operand| operand.index == 1).unwrap();
    assert_eq!(uses(rewriter, a), "inner#0 sum#1");
    rewriter.replace_all_uses_with(old, new).unwrap();
    assert_eq!(uses(rewriter, b), "holder#0 inner#0 sum#0 sum#1");
    assert!(!a.is_used(rewriter));
}

#[test]
fn edits_that_would_corrupt_are_refused() {
    let (mut module, [a, f, sum, holder, inner, last]) =
        chain(["a", "f", "sum", "holder", "inner", "last"]);
    let (old, new, root) = (a.result(&module, 0), f.result(&module, 0), module.root());
    let before = fingerprint(&module);
    let rewriter = &mut Rewriter::new(&mut module);
    let mismatch = Err(EditError::TypeMismatch { old, new });
    assert_eq!(rewriter.replace_all_uses_with(old, new), mismatch);
    assert_eq!(rewriter.replace_all_uses_except(old, new, [sum]), mismatch);
    assert_eq!(rewriter.replace_uses_with_if(old, new, |_, _| true), mismatch);
    assert_eq!(rewriter.set_operand(sum, 0, new), mismatch);
    assert_eq!(rewriter.replace_op(a, &[new]), mismatch);
    assert_eq!(
        rewriter.replace_op(a, &[]),
        Err(EditError::CountMismatch { expected: 1, found: 0 })
    );
    assert_eq!(rewriter.replace_op(a, &[old]), Err(EditError::IntoItself));
    assert_eq!(rewriter.set_operand(sum, 2, old), Err(EditError::OutOfRange { index: 2, len: 2 }));
    assert_eq!(rewriter.erase(sum), Err(EditError::StillUsed { user: last }));
    assert_eq!(rewriter.move_before(holder, inner), Err(EditError::IntoItself));
    assert_eq!(rewriter.erase(root), Err(EditError::Root));
    assert_eq!(fingerprint(&module), before);
}

#[test]
fn a_stale_handle_never_reads_what_took_its_slot() {
    let (mut module, [b, f]) = chain(["b", "f"]);
    let value = b.result(&module, 0);
    let rewriter = &mut Rewriter::new(&mut module);
    rewriter.erase(b).unwrap();
    let successor = rewriter.before(f).op("successor").results(&[Type::I32]).build();
    assert_eq!(successor.slot(), b.slot());
    assert!(!rewriter.contains(b) && !rewriter.contains(value));
    assert_eq!(rewriter.erase(b), Err(EditError::Stale));
    assert!(catch_unwind(AssertUnwindSafe(|| b.name(rewriter).len())).is_err());
}

#[test]
fn ancestry_and_walk_orders() {
    let (module, [sum, holder, inner]) = chain(["sum", "holder", "inner"]);
    let m = &module;
    assert!(holder.is_ancestor(m, holder) && !holder.is_proper_ancestor(m, holder));
    assert!(holder.is_proper_ancestor(m, inner) && m.root().is_proper_ancestor(m, inner));
    assert!(!inner.is_ancestor(m, holder) && !holder.is_ancestor(m, sum));
    assert_eq!(names(m, m.ops()), "builtin.module a b f sum holder inner last");
    assert_eq!(names(m, m.root().walk_post_order(m)), "a b f sum inner last holder builtin.module");
    assert_eq!(names(m, sum.walk(m).chain(inner.walk_post_order(m))), "sum inner");
}

#[test]
fn a_walk_survives_any_edit() {
    let (mut module, [a, b, f, holder]) = chain(["a", "b", "f", "holder"]);
    let (root, mut visited) = (module.root(), Vec::new());
    let walked = Rewriter::new(&mut module).walk(root, WalkOrder::Pre, |rewriter, op| {
        visited.push(op.name(rewriter).to_owned());
        if op == a {
            rewriter.erase(b)?;
            rewriter.after(a).op("new").build();
            rewriter.move_after(a, f)?;
        }
        if op == holder { rewriter.erase(holder) } else { Ok(()) }
    });
    assert_eq!((walked, visited.join(" ")), (Ok(()), "builtin.module a f sum holder".into()));
}

#[test]
fn a_clone_goes_through_its_mapping() {
    let (mut module, [a, b, holder, inner]) = chain(["a", "b", "holder", "inner"]);
    let mut mapping = Mapping::new();
    mapping.insert(a.result(&module, 0), b.result(&module, 0));
    let copy = Rewriter::new(&mut module).after(holder).clone_op(holder, &mut mapping);
    let m = &module;
    let inner_copy = mapping.lookup(inner.result(m, 0)).defining_op(m).unwrap();
    assert_eq!(uses(m, b), "holder#0 inner#0");
    assert_eq!(inner_copy.operand(m, 1), copy.body(m, 0).argument(m, 0));
    assert_eq!((uses(m, inner), inner_copy.location(m)), ("last#0".into(), inner.location(m)));
}

#[test]
fn a_clone_resolves_values_that_are_used_before_their_definition() {
    let text =
        r#""graph"() ({ %a = "a"(%b) : (i32) -> i32  %b = "b"(%a) : (i32) -> i32 }) : () -> ()"#;
    let mut module = loopwright::parse(text).unwrap();
    let (original, before) = (module.body().terminator(&module), module.to_string());
    let rewriter = &mut Rewriter::new(&mut module);
    rewriter.after(original).clone_op(original, &mut Mapping::new());
    rewriter.erase(original).unwrap();
    assert_eq!(module.to_string(), before);
}

#[test]
fn listeners_hear_before_uses_change_and_after_they_are_gone() {
    let (mut module, [b, sum]) = chain(["b", "sum"]);
    let replacement = b.result(&module, 0);
    let heard = Arc::new(Mutex::new(Vec::new()));
    let (rewriter, log) = (&mut Rewriter::new(&mut module), heard.clone());
    rewriter.attach(move |m: &Module, event: Event<'_>| {
        log.lock().unwrap().push(match event {
            Event::OpReplacing { op, values } if values == [replacement] => {
                format!("replacing [{}]", uses(m, op))
            }
            Event::OperandsChanged { op, .. } => format!("changed {}", op.name(m)),
            Event::OpErasing(op) => format!("erasing [{}]", uses(m, op)),
            Event::OpInserted(op) => format!("inserted {}", op.name(m)),
            other => format!("{other:?}"),
        });
    });
    let checkpoint = rewriter.begin();
    rewriter.replace_op(sum, &[replacement]).unwrap();
    rewriter.rollback(checkpoint);
    let expected =
        ["replacing [last#1]", "changed last", "erasing []", "inserted sum", "changed last"];
    assert_eq!(*heard.lock().unwrap(), expected);
}

#[test]
fn transactions_nest_and_survive_lending_the_module() {
    let (mut module, [b, f]) = chain(["b", "f"]);
    let mut made = None;
    let outcome = Rewriter::new(&mut module).transaction(|rewriter| {
        let mut lent: Module = std::mem::take(rewriter);
        Rewriter::new(&mut lent).transaction(|inner| inner.erase(b)).unwrap();
        **rewriter = lent;
        made = Some(rewriter.before(f).op("made").build());
        assert!(!rewriter.contains(b));
        Err::<(), _>("changed my mind")
    });
    assert!(outcome.is_err() && module.contains(b) && !module.contains(made.unwrap()));
    assert_eq!(fingerprint(&module), fingerprint(&chain([]).0));
}

#[test]
fn order_survives_crowded_insertions() {
    let (mut module, [a, b]) = chain(["a", "b"]);
    let rewriter = &mut Rewriter::new(&mut module);
    let mut middle = b;
    for step in 0..20_000 {
        rewriter.after(a).op("front").build();
        let mut beside =
            if step % 2 == 0 { rewriter.before(middle) } else { rewriter.after(middle) };
        middle = beside.op("middle").build();
    }
    assert_consistent(&module);
}

#[test]
fn depth_costs_no_stack() {
    let mut module = Module::default();
    let mut block = module.body();
    let rewriter = &mut Rewriter::new(&mut module);
    for _ in 0..50_000 {
        let region = rewriter.at_end(block).op("nest").regions(1).build().region(rewriter, 0);
        block = rewriter.append_block(region, &[]);
    }
    let outermost = rewriter.body().terminator(rewriter);
    rewriter.after(outermost).clone_op(outermost, &mut Mapping::new());
    rewriter.erase(outermost).unwrap();
    module.verify().unwrap();
    assert_eq!(module.clone().root().walk_post_order(&module).count(), 50_001);
}

#[test]
fn a_module_can_cross_threads() {
    let module = chain([]).0;
    let count = std::thread::scope(|scope| scope.spawn(|| module.ops().count()).join().unwrap());
    assert_eq!(std::thread::spawn(move || module.ops().count()).join().unwrap(), count);
}

#[test]
fn the_uses_within_an_op_are_found_however_long_the_list_or_the_op() {
    for (outside, inside, idle) in [(1, 2, 0), (3, 9, 40), (40, 3, 0)] {
        let users = |name: &str, count| format!(r#""{name}"(%a) : (i8) -> () "#).repeat(count);
        let (outer, inner) = (users("outer", outside), users("inner", inside));
        let idle = r#""idle"() : () -> () "#.repeat(idle);
        let text = format!(
            r#"%a = "a"() : () -> i8 {outer} "scope"() ({{ {idle} {inner} }}) : () -> () {outer}"#
        );
        let module = loopwright::parse(&text).unwrap();
        let find = |name| module.ops().find(|op| op.name(&module) == name).unwrap();
        let uses = find("a").result(&module, 0).uses_within(&module, find("scope"));
        assert_eq!(names(&module, uses.iter().map(|it| it.op)), vec!["inner"; inside].join(" "));
    }
}

#[test]
fn moving_a_block_to_where_it_is_edits_nothing() {
    let (mut module, [holder]) = chain(["holder"]);
    let (block, region) = (holder.body(&module, 0), holder.region(&module, 0));
    let mut rewriter = Rewriter::new(&mut module);
    let checkpoint = rewriter.begin();
    rewriter.move_block_to_end(block, region).unwrap();
    assert!(!rewriter.is_edited_since(&checkpoint));
    rewriter.commit(checkpoint);
}
