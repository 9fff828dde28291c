//! What a pattern may do, and what the greedy driver does about it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use loopwright::ir::{Attribute, Module, Op};
use loopwright::rewrite::PatternError::NoMatch;
use loopwright::rewrite::{
    EditError, Greedy, GreedyError, Pattern, PatternError, PatternResult, Patterns, RewritePattern,
};
use loopwright::scf::{self, ForOp};
use loopwright::{Rewriter, arith, parse};

use super::{first, outline};
use crate::support::{seeded_bytes, seeds};
use crate::targets;
use crate::targets::invariants::fingerprint;

const LOOP: &str = r#"
func.func @f(%n: index, %x: i32) -> i32 {
  "t.a"() : () -> ()
  %r = scf.for %i = %n to %n step %n iter_args(%acc = %x) -> i32 {
    "t.b"() : () -> ()
    "t.c"() : () -> ()
    scf.yield %acc : i32
  }
  "t.d"() : () -> ()
  return %r : i32
}"#;

/// Applies `pattern`, and returns the module and the `t` ops that a later pattern was shown.
fn apply(pattern: Pattern) -> (Module, Vec<String>) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let spy = Pattern::on_any("spy", move |rewriter, op| {
        let name = op.name(rewriter).to_owned();
        let mut log = log.lock().unwrap();
        if name.starts_with("t.") && !log.contains(&name) {
            log.push(name);
        }
        Err(NoMatch)
    });
    let mut module = parse(LOOP).unwrap();
    Patterns::from_iter([pattern, spy]).apply(&mut module).unwrap();
    module.verify().unwrap();
    (module, seen.lock().unwrap().clone())
}

#[test]
fn a_pattern_erases_many_ops_that_are_still_on_the_worklist() {
    let (module, seen) = apply(Pattern::on("t.a", "erase", |rewriter, op| {
        let doomed = [op, first(rewriter, "t.c"), first(rewriter, "t.d")];
        doomed.into_iter().try_for_each(|op| Ok(rewriter.erase(op)?))
    }));
    assert_eq!(outline(&module), "scf.for t.b scf.yield");
    assert_eq!(seen, ["t.b"]);
}

#[test]
fn a_pattern_replaces_an_ancestor() {
    let (module, seen) = apply(Pattern::on("t.b", "erase", |rewriter, op| {
        let outer: ForOp = op.enclosing(rewriter).unwrap();
        let inits = outer.inits(rewriter).to_vec();
        Ok(rewriter.replace_op(outer, &inits)?)
    }));
    assert_eq!(outline(&module), "t.a t.d");
    assert_eq!(seen, ["t.a", "t.d"]);
}

#[test]
fn a_pattern_erases_what_it_has_just_inserted() {
    let (module, seen) = apply(Pattern::on("t.a", "erase", |rewriter, op| {
        let [gone, _] = ["t.gone", "t.new"].map(|name| rewriter.before(op).op(name).build());
        rewriter.erase(gone)?;
        Ok(rewriter.erase(op)?)
    }));
    assert_eq!(outline(&module), "t.new scf.for t.b t.c scf.yield t.d");
    assert_eq!(seen, ["t.new", "t.b", "t.c", "t.d"]);
}

fn erase_and(outcome: fn() -> PatternResult) -> Patterns {
    let erase = move |rewriter: &mut Rewriter<'_>, op: Op| {
        rewriter.before(op).op("t.new").build();
        rewriter.erase(op)?;
        outcome()
    };
    Patterns::from_iter([Pattern::on("t.b", "hasty", erase)])
}

#[test]
fn a_pattern_that_declines_fails_or_panics_is_rolled_back() {
    let mut module = parse(LOOP).unwrap();
    let before = fingerprint(&module);
    assert_eq!(erase_and(|| Err(NoMatch)).apply(&mut module).unwrap(), 0);
    assert_eq!(fingerprint(&module), before);

    let error =
        erase_and(|| Err(PatternError::Failed("no luck".into()))).apply(&mut module).unwrap_err();
    assert_eq!(error.to_string(), "the pattern 'hasty' failed: no luck");
    assert_eq!(error.location(), first(&module, "t.b").location(&module));
    assert_eq!(fingerprint(&module), before);

    assert!(catch_unwind(AssertUnwindSafe(|| erase_and(|| panic!()).apply(&mut module))).is_err());
    assert_eq!(fingerprint(&module), before);
    assert_eq!(erase_and(|| Ok(())).apply(&mut module).unwrap(), 1);
}

#[test]
fn a_refused_edit_stops_the_driver() {
    let erase = Pattern::new("erase", |rewriter, op: ForOp| Ok(rewriter.erase(op)?));
    let error = Patterns::from_iter([erase]).apply(&mut parse(LOOP).unwrap()).unwrap_err();
    let GreedyError::Failed { source, .. } = error else { panic!("{error}") };
    assert!(matches!(source, PatternError::Edit(EditError::StillUsed { .. })));
}

fn rename(from: &'static str, to: &'static str) -> Pattern {
    Pattern::on(from, format!("{from} to {to}"), move |rewriter, op| {
        rewriter.before(op).op(to).build();
        Ok(rewriter.erase(op)?)
    })
}

#[test]
fn patterns_that_never_settle_are_named() {
    let patterns =
        Patterns::from_iter([rename("t.a", "t.p"), rename("t.p", "t.q"), rename("t.q", "t.p")]);
    let mut module = parse(LOOP).unwrap();
    let error = patterns.apply(&mut module).unwrap_err();
    let GreedyError::NeverSettles { patterns, .. } = error else { panic!("{error}") };
    assert_eq!(patterns, ["t.p to t.q", "t.q to t.p"]);
    module.verify().unwrap();
}

#[test]
fn the_highest_benefit_wins_and_then_the_first_pattern() {
    let mut module = parse(LOOP).unwrap();
    let low = rename("t.a", "t.low");
    let high = ["t.first", "t.second"].map(|to| rename("t.a", to).with_benefit(2));
    Patterns::from_iter([low].into_iter().chain(high)).apply(&mut module).unwrap();
    assert!(outline(&module).starts_with("t.first "));
}

#[test]
fn the_driver_keeps_to_its_scope() {
    let mut module = parse(LOOP).unwrap();
    let intrude = Pattern::on("t.b", "intrude", |rewriter, op| {
        let outside = first(rewriter, "t.d");
        rewriter.before(outside).op("t.c").build();
        Ok(rewriter.erase(op)?)
    });
    let patterns = Patterns::from_iter([intrude, rename("t.a", "t.x"), rename("t.c", "t.y")]);
    let scope = first(&module, "scf.for");
    Greedy::new(&patterns).apply(&mut Rewriter::new(&mut module), scope).unwrap();
    assert_eq!(outline(&module), "t.a scf.for t.y scf.yield t.c t.d");
}

/// Each replacement lets the op before it in the text match. With one sweep for each, the driver
/// would try the pattern about `LENGTH`² / 2 times.
#[test]
fn replacing_an_op_requeues_its_users() {
    const LENGTH: usize = 100;
    let link = |at| format!("%v{at} = \"t.link\"(%v{}) : (i1) -> i1\n", at + 1);
    let text =
        (0..LENGTH).map(link).collect::<String>() + &format!("%v{LENGTH} = \"t.end\"() : () -> i1");
    let tries = Arc::new(Mutex::new(0));
    let counter = tries.clone();
    let shorten = Pattern::on("t.link", "shorten", move |rewriter, op| {
        *counter.lock().unwrap() += 1;
        let end =
            op.operand(rewriter, 0).defining_op(rewriter).filter(|op| op.name(rewriter) == "t.end");
        Ok(rewriter.replace_op_with_op(op, end.ok_or(NoMatch)?)?)
    });
    let mut module = parse(&text).unwrap();
    assert_eq!(Patterns::from_iter([shorten]).apply(&mut module).unwrap(), LENGTH);
    assert!(*tries.lock().unwrap() <= 2 * LENGTH);
}

struct CountTrips;

impl RewritePattern for CountTrips {
    type Root = ForOp;

    fn rewrite(&self, rewriter: &mut Rewriter<'_>, old: ForOp) -> PatternResult {
        if old.attribute(rewriter, "counted").is_some() {
            return Err(NoMatch);
        }
        let zero = arith::constant_index(&mut rewriter.before(old), 0);
        let new = scf::replace_loop_with_new_yields(rewriter, old, &[zero], |b, counts| {
            let one = arith::constant_index(b, 1);
            Ok([arith::addi(b, counts[0], one)])
        })?;
        Ok(rewriter.set_attribute(new, "counted", Attribute::UNIT)?)
    }
}

#[test]
fn the_driver_sweeps_away_the_loop_that_new_yields_leave() {
    let mut module = parse(LOOP).unwrap();
    let old = first(&module, "scf.for");
    Patterns::new().add(CountTrips).apply(&mut module).unwrap();
    module.verify().unwrap();
    assert!(!module.contains(old));
    let expected = "arith.constant arith.constant t.a scf.for t.b t.c arith.addi scf.yield t.d";
    assert_eq!(outline(&module), expected);
}

#[test]
fn arbitrary_patterns_keep_every_invariant() {
    let run = |seed| targets::patterns::run(&seeded_bytes(seed, 60 + seed as usize % 400));
    let rewrites: usize = seeds(150).map(run).sum();
    assert!(rewrites > 1000, "{rewrites}");
}
