//! Passes, their options, pipelines, and threads.

use loopwright::ir::{Attribute, Module, WalkOrder};
use loopwright::parse;
use loopwright::scf::ForOp;
use loopwright::text::PrintOptions;
use loopwright::transform::{Declined, Pass, PassError, PassOption, Passes, Pipeline, ThreadPool};

const NAME: PassOption<String> = PassOption::new("name", "marked", "the attribute").alias("n");
const SIZES: PassOption<Vec<u64>> = PassOption::new("sizes", "", "unused");

/// The built-in passes, and `mark`, which edits every loop and then declines those with results.
fn passes() -> Passes {
    let mark = Pass::new("mark", "Marks loops", |run| {
        let name = run.option(NAME);
        run.each_loop(WalkOrder::Pre, |rewriter, op: ForOp| {
            rewriter.set_attribute(op, &name, Attribute::UNIT)?;
            op.results(rewriter).is_empty().then_some(()).ok_or(Declined::NothingToDo("results"))
        });
        Ok(())
    });
    let fail = Pass::new("fail", "Fails at the last loop", |run| {
        let last = run.loops::<ForOp>(WalkOrder::Pre).pop();
        last.map_or(Ok(()), |op| Err(PassError::new(op.location(run), "no")))
    });
    let mut passes = Passes::default();
    passes.register(mark.option(NAME).option(SIZES));
    passes.register(fail);
    passes
}

fn pipeline(text: &str) -> Pipeline {
    Pipeline::parse(&passes(), text).unwrap()
}

#[test]
fn a_pipeline_reads_back_what_it_prints() {
    for (text, expected) in [
        ("", ""),
        ("builtin.module()", ""),
        (" cse , dce ", "cse,dce"),
        ("builtin.module(func.func(cse,dce),cse)", "func.func(cse),func.func(dce),cse"),
        ("any(builtin.module(any(cse)))", "builtin.module(any(cse))"),
        ("func.func(mark{n=a sizes={1, 2}})", "func.func(mark{name=a sizes=\"1, 2\"})"),
        (
            "mark{name='a }\"b'},canonicalize{top-down}",
            "mark{name='a }\"b'},canonicalize{top-down}",
        ),
    ] {
        let printed = pipeline(text).to_string();
        assert_eq!(printed, format!("builtin.module({expected})"));
        assert_eq!(pipeline(&printed).to_string(), printed);
    }
}

#[test]
fn a_bad_pipeline_says_what_is_wrong() {
    for (text, expected) in [
        ("nope", "there is no pass 'nope'"),
        ("mark{x=1}", "the pass 'mark' has no option 'x'; it takes name, sizes, only"),
        ("mark{sizes=1,-2}", "the option 'sizes' of 'mark' takes a list with commas, each a whole"),
        ("mark{name='a}", "expected '}' to close the options at '{name='a}'"),
        ("func.func(cse", "expected ',' or ')' at the end"),
        ("func.func(", "expected the name of a pass at the end"),
        ("cse)", "expected ',' or the end at ')'"),
        ("cse,,dce", "expected the name of a pass at ',dce'"),
        ("cse dce", "expected ',' or ')' at 'dce'"),
    ] {
        let message = Pipeline::parse(&passes(), text).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{text}: {message}");
    }
}

fn function(name: usize) -> String {
    format!(
        r#"func.func @f{name}(%n: index) -> index {{
  %c0 = arith.constant 0 : index
  scf.for %i = %c0 to %n step %n {{ "t.a"(%i) : (index) -> () }} {{hot}}
  scf.for %i = %c0 to %n step %n {{ "t.b"(%i) : (index) -> () }}
  %same = arith.addi %n, %c0 : index
  %unused = call @pure(%n) : (index) -> index
  %r = scf.for %i = %c0 to %n step %n iter_args(%a = %same) -> index {{ scf.yield %i : index }}
  return %r : index
}}
"#
    )
}

fn functions(count: usize) -> Module {
    let pure = "func.func @pure(%x: index) -> index { return %x : index }";
    parse(&((0..count).map(function).collect::<String>() + pure)).unwrap()
}

#[test]
fn a_report_counts_successes_and_locates_reasons() {
    let mut module = functions(1);
    let mut observed = Vec::new();
    let reports = pipeline("mark,mark{name=again only=hot},gpu.func(mark)").run_observed(
        &mut module,
        |module, report| {
            observed.push((report.applied, module.to_string().matches("again").count()));
            Ok::<(), PassError>(())
        },
    );
    assert_eq!(observed, [(2, 0), (1, 1), (0, 1)]);
    assert_eq!(module.to_string().matches("marked").count(), 2, "a declined edit is rolled back");
    let [remark] = &reports.unwrap()[0].remarks[..] else { panic!("one loop has results") };
    assert_eq!(remark.location.file_range(&module).unwrap().start_line, 7);
}

/// Runs the tasks last to first, on this many threads.
struct Threads(usize);

impl ThreadPool for Threads {
    fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        assert!(count > 2, "the work is spread");
        std::thread::scope(|scope| {
            for first in 0..self.0 {
                scope.spawn(move || (first..count).step_by(self.0).rev().for_each(task));
            }
        });
    }
}

#[test]
fn any_number_of_threads_gives_what_one_does() {
    let pipeline = pipeline("mark,func.func(canonicalize),dce,cse");
    let outcome = |threads: Option<usize>| {
        let mut module = functions(100);
        let reports = match threads {
            Some(count) => pipeline.run_parallel(&mut module, &Threads(count)),
            None => pipeline.run(&mut module),
        };
        let reports = reports.unwrap().into_iter().map(|report| {
            let places = report.remarks.iter().map(|it| it.location.display(&module).to_string());
            (report.applied, places.collect::<Vec<_>>())
        });
        let options = PrintOptions { debug_info: true, ..PrintOptions::default() };
        (module.display(options).to_string(), reports.collect::<Vec<_>>())
    };
    let expected = outcome(None);
    assert!(!expected.0.contains("call @pure") && !expected.0.contains("arith.addi"));
    for count in [1, 2, 5] {
        assert!(outcome(Some(count)) == expected, "{count} threads");
    }
}

#[test]
fn a_failure_in_a_worker_is_located_and_merges_nothing() {
    let mut module = functions(100);
    let before = module.to_string();
    let error = pipeline("mark,fail").run_parallel(&mut module, &Threads(2)).unwrap_err();
    assert_eq!(error.message, "the pass 'fail' failed: no");
    assert_eq!(error.location.file_range(&module).unwrap().start_line % 9, 7);
    assert_eq!(module.to_string(), before);
}
