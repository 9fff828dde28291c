//! Campaigns find each kind of planted fault, and nothing in sound transformations.

#[cfg(all(feature = "cli", unix))]
mod command;

use std::num::NonZeroUsize;
use std::time::Duration;

use loopwright::campaign::{self, Campaign, Finding, Kind, Report, Subject};
use loopwright::generate::{self, Program};
use loopwright::ir::{InsertPoint, Type};
use loopwright::scf::{self, ForOp};
use loopwright::transform::{Passes, Pipeline};
use loopwright::{Module, Rewriter, arith};

fn unroll(module: &mut Module) {
    Pipeline::parse(&Passes::default(), "scf-for-loop-unroll{factor=2}")
        .unwrap()
        .run(module)
        .unwrap();
}

fn change_bounds(
    module: &mut Module,
    change: impl Fn(&mut loopwright::Builder, scf::Bounds) -> scf::Bounds,
) {
    for op in module.find::<ForOp>().collect::<Vec<_>>() {
        let (old, rewriter) = (op.bounds(module), &mut Rewriter::new(module));
        let new = change(&mut rewriter.before(op), old);
        op.set_bounds(rewriter, new).unwrap();
    }
}

fn empty_each_loop(module: &mut Module) {
    change_bounds(module, |_, bounds| scf::Bounds { upper: bounds.lower, ..bounds });
}

/// A few seeds on one thread, so that each run goes the same way.
fn hunt(count: u64, transform: impl Fn(&mut Module) + Send + Sync + 'static) -> Report {
    Campaign { count: Some(count), jobs: NonZeroUsize::MIN, ..Campaign::default() }
        .run(Subject::closure(transform))
}

fn first_of(report: &Report, kind: Kind) -> &Finding {
    let finding = report.findings.iter().find(|finding| finding.kind == kind);
    let finding = finding.unwrap_or_else(|| panic!("no {kind} in {report:?}"));
    let read_back = loopwright::parse(&finding.to_string()).unwrap();
    assert!(read_back.to_string().lines().count() <= 25 && finding.expected.is_some(), "{finding}");
    finding
}

#[test]
fn a_sound_transformation_is_clean() {
    let report = campaign::fuzz(100, unroll);
    report.assert_clean();
    assert_eq!((report.programs, report.seeds.clone()), (100, 0..100));
    assert!(report.conclusive == report.transformed && report.transformed > 30, "{report:?}");
}

#[test]
#[should_panic = "none of 20 programs was changed"]
fn a_campaign_that_changes_nothing_is_not_clean() {
    campaign::fuzz(20, |_| {}).assert_clean();
}

#[test]
fn a_wrong_result_is_reduced_and_comes_with_both_values() {
    let report = hunt(3, empty_each_loop);
    let finding = first_of(&report, Kind::Different);
    assert!(finding.actual.is_some() && finding.actual != finding.expected, "{finding}");
    assert!(campaign::test(&finding.program, empty_each_loop).is_err());
}

#[test]
fn undefined_behaviour_that_is_brought_in_is_a_finding() {
    let report = hunt(4, |module| {
        change_bounds(module, |b, bounds| scf::Bounds {
            step: arith::subi(b, bounds.step, bounds.step),
            ..bounds
        });
    });
    assert!(first_of(&report, Kind::Undefined).message.contains("step"));
}

/// Moves each signed remainder of values from outside an `scf.for` in front of it.
fn hoist_remainders(module: &mut Module) {
    for op in module.ops().filter(|op| op.name(module) == "arith.remsi").collect::<Vec<_>>() {
        let around = op.parent_op(module).filter(|around| around.is::<ForOp>(module));
        if let Some(around) = around
            && !op.operands(module).iter().any(|value| value.is_defined_inside(module, around))
        {
            Rewriter::new(module).move_op(op, InsertPoint::Before(around)).unwrap();
        }
    }
}

#[test]
fn a_trap_is_reduced_to_a_program_in_which_compiled_code_traps_too() {
    let program = |divisor: &str, yielded: &str| {
        loopwright::parse(&format!(
            "func.func @f(%n: i32, %x: i32) -> i32 {{
              %c0 = arith.constant 0 : i32
              %c1 = arith.constant 1 : i32
              %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> i32 : i32 {{
                %v = arith.remsi %x, {divisor} : i32
                scf.yield {yielded} : i32
              }}
              return %r : i32
            }}
            func.func @main() -> i32 {{
              %c0 = arith.constant 0 : i32
              %c9 = arith.constant 9 : i32
              %r = call @f(%c0, %c9) : (i32, i32) -> i32
              return %r : i32
            }}"
        ))
    };
    let finding = |divisor, yielded| {
        campaign::test(&program(divisor, yielded).unwrap(), hoist_remainders).unwrap_err()
    };
    let visible = finding("%n", "%v");
    let (module, text) = (&visible.program, visible.to_string());
    let op = module.ops().find(|op| op.name(module) == "arith.remsi").unwrap();
    assert!(op.is_used(module) && op.operand(module, 1).defining_op(module).is_none(), "{text}");
    assert!(visible.is_visible && !text.contains("// note"), "{text}");
    for hidden in [finding("%c0", "%v"), finding("%n", "%a")] {
        assert!(!hidden.is_visible && hidden.to_string().contains("// note"), "{hidden}");
    }
    let report = hunt(1500, hoist_remainders);
    assert!(first_of(&report, Kind::Undefined).is_visible && report.findings.len() == 1);
}

#[test]
fn every_kind_of_change_is_noticed() {
    let text = "func.func @main() -> i32 {
      %a = arith.constant 1 : i32
      %b = arith.constant 2 : i32
      %c = arith.subi %a, %b : i32
      return %c : i32
    }";
    let program = loopwright::parse(text).unwrap();
    let named = |module: &Module, name| module.ops().find(|op| op.name(module) == name).unwrap();
    let changes: [&(dyn Fn(&mut Module) + Send + Sync); 4] = [
        // The same handles, with other meanings.
        &|module| *module = loopwright::parse(&text.replace(" 2 ", " 3 ")).unwrap(),
        &|module| {
            let (op, value) = (named(module, "arith.constant"), module.int_attr(Type::I32, 7));
            Rewriter::new(module).set_property(op, "value", Some(value)).unwrap();
        },
        &|module| {
            let op = named(module, "arith.subi");
            let first = op.operand(module, 0);
            Rewriter::new(module).set_operand(op, 1, first).unwrap();
        },
        &|module| {
            let result = named(module, "arith.subi").result(module, 0);
            Rewriter::new(module).set_type(result, Type::I8).unwrap();
        },
    ];
    for change in changes {
        let once = |module: &mut Module| {
            if module.to_string() == program.to_string() {
                change(module);
            }
        };
        assert!(campaign::test(&program, once).is_err());
    }
    let reread = |module: &mut Module| *module = loopwright::parse(text).unwrap();
    assert!(!campaign::test(&program, reread).unwrap());
}

#[test]
fn a_frequent_crash_is_reported_once_and_hides_no_other_fault() {
    let report = hunt(30, |module| {
        assert!(module.find::<ForOp>().next().is_none(), "a loop in {} ops", module.ops().count());
        if let Some(op) = module.find::<scf::WhileOp>().map(|op| op.condition_op(module)).last() {
            Rewriter::new(module).erase(op).unwrap();
        }
    });
    assert!(first_of(&report, Kind::Crash).message.contains("a loop in"));
    first_of(&report, Kind::Invalid);
    assert!(report.findings.len() == 2 && report.failed > 10, "{report:?}");
}

#[test]
fn a_closure_that_hangs_is_left_behind() {
    let campaign = Campaign { time_limit: Duration::from_millis(100), ..Campaign::default() };
    let report = campaign.run(Subject::closure(|_| std::thread::sleep(Duration::from_secs(1000))));
    assert_eq!(report.findings.iter().map(|it| it.kind).collect::<Vec<_>>(), [Kind::Hang]);
}

#[test]
fn a_timed_campaign_leans_toward_what_gets_changed() {
    let has_while = |module: &Module| module.find::<scf::WhileOp>().next().is_some();
    let usual = (0..400).map(generate::from_seed).filter(has_while).count() as f64 / 400.0;
    let campaign = Campaign { count: None, ..Campaign::default() };
    let subject = Subject::closure(|module| {
        if let Some(op) = module.find::<scf::WhileOp>().last() {
            arith::constant_index(&mut Rewriter::new(module).before(op), 0);
        }
    });
    let report = campaign.run_observed(subject, |report| {
        campaign.stop.fetch_or(report.programs > 600, std::sync::atomic::Ordering::Relaxed);
    });
    let share = report.transformed as f64 / report.programs as f64;
    assert!(share > 1.5 * usual && report.seeds.end > report.programs, "{share} against {usual}");
}

#[test]
fn a_corpus_is_mutated_and_its_findings_keep_their_arguments() {
    let file = r#"func.func @f(%x: i32) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      scf.for %i = %c0 to %c8 step %c1 {
        "my.send"(%i, %x) : (index, i32) -> ()
      }
      return
    }"#;
    let corpus = vec![loopwright::parse(file).unwrap()];
    // This is right on the file itself, and wrong once the lower bound changes.
    let start_at_zero = Subject::closure(|module| {
        change_bounds(module, |b, bounds| match bounds.lower.as_constant_int(b) {
            Some(0..9) => scf::Bounds { lower: arith::constant_index(b, 0), ..bounds },
            _ => bounds,
        });
    });
    assert!(Campaign::default().test(&start_at_zero, &corpus[0]).unwrap());
    let report = Campaign { corpus, count: Some(20), ..Campaign::default() }.run(start_at_zero);
    assert!(report.findings[0].to_string().contains("\"my.send\""), "{report:?}");
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config::with_cases(10))]

    #[test]
    fn a_property_test_takes_one_line(program: Program) {
        campaign::test(&program.module, unroll)?;
    }
}
