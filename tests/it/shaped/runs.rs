//! The programs of `runs.mlir`, against the outcomes that are written above them.

use loopwright::func::FuncOp;
use loopwright::interp::{Datum, Fault, Interpreter, Memory, Options, ScalarKind};
use loopwright::{Module, Rewriter, arith};

pub const PROGRAMS: &str = include_str!("runs.mlir");

/// What `function` returns, with a memref as its contents, or why it does not.
pub fn outcome(
    interpreter: &mut Interpreter<'_>,
    module: &Module,
    function: FuncOp,
    arguments: &[i64],
) -> Result<Datum, String> {
    let arguments: Vec<Datum> = arguments.iter().map(|&number| number.into()).collect();
    let run = interpreter.run(*function, &arguments, Memory::default());
    match run.outcome.as_deref() {
        Ok([Datum::View(view)]) => {
            run.memory.contents(view).map(Datum::from).map_err(|_| "unreadable".into())
        }
        Ok(results) => Ok(results[0].clone()),
        Err(stop) => {
            let is_undefined = matches!(stop.fault, Fault::Undefined(_));
            assert!(!is_undefined || !stop.op.is_itself_speculatable(module), "{stop}");
            Err(stop.fault.to_string())
        }
    }
}

/// Each run's function, arguments and outcome.
fn cases() -> Vec<(&'static str, Vec<i64>, &'static str)> {
    let mut cases = Vec::new();
    for paragraph in PROGRAMS.split("\n\n").skip(1) {
        let name = paragraph.split(['@', '(']).nth(1).unwrap_or_default();
        for (arguments, expected) in paragraph.lines().filter_map(|line| line.split_once(" => ")) {
            let arguments = arguments.split(' ').skip(1).map(|word| word.parse().unwrap());
            cases.push((name, arguments.collect(), expected));
        }
    }
    assert!(cases.len() > 90);
    cases
}

fn shown(module: &Module, name: &str, arguments: &[i64]) -> Result<String, String> {
    let function = FuncOp::named(module, name).unwrap();
    let kind = ScalarKind::of(module, function.return_types(module)[0]);
    let interpreter = &mut Interpreter::new(module, Options::default());
    Ok(outcome(interpreter, module, function, arguments)?.display(kind).to_string())
}

#[test]
fn each_run_ends_as_written() {
    let module = loopwright::parse(PROGRAMS).unwrap();
    let mut wrong = Vec::new();
    for (name, arguments, expected) in cases() {
        match shown(&module, name, &arguments) {
            Ok(found) if found == expected => {}
            Err(found) if expected.split(": ").all(|part| found.contains(part)) => {}
            found => wrong.push(format!("@{name}{arguments:?}: {found:?}")),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn folding_with_constant_arguments_keeps_each_result() {
    let original = loopwright::parse(PROGRAMS).unwrap();
    for (name, arguments, expected) in cases() {
        if shown(&original, name, &arguments).is_err() || expected.contains("poison") {
            continue;
        }
        let mut module = original.clone();
        let function = FuncOp::named(&module, name).unwrap();
        let (entry, mut rewriter) = (function.entry(&module).unwrap(), Rewriter::new(&mut module));
        for (at, &number) in arguments.iter().enumerate() {
            let constant = arith::constant_index(&mut rewriter.at_start(entry), number);
            rewriter.replace_all_uses_with(entry.argument(&rewriter, at), constant).unwrap();
        }
        loopwright::transform::canonicalize(&mut rewriter, function).unwrap();
        module.verify().unwrap();
        assert_eq!(shown(&module, name, &arguments).as_deref(), Ok(expected), "@{name}");
    }
}
