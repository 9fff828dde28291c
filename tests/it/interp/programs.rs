//! Whole programs and how they end. Each `// run` line of `programs.mlir` gives a function of the
//! part that it stands in, its arguments between `;`, and the outcome.

use loopwright::interp::{Datum, Fault, Interpreter, Limit, Memory, Options, Run, ScalarKind};
use loopwright::ir::{InsertPoint, Location, Type};
use loopwright::scf::{self, Bounds, ForOp};
use loopwright::{Module, Rewriter, arith, func};

/// Runs `@name`, or the top level for `module`, and shows how that ends.
pub fn outcome(
    interpreter: &mut Interpreter<'_>,
    module: &Module,
    name: &str,
    arguments: &str,
) -> (String, Run) {
    let entry = if name == "module" { module.root() } else { interpreter.function(name).unwrap() };
    let (mut memory, types) = (Memory::default(), entry.body(module, 0).argument_types(module));
    let arguments = types.zip(arguments.split(';')).map(|(ty, text)| {
        match Datum::parse(module, ty, text).unwrap() {
            Datum::Array(array) if ty.is_memref(module) => {
                memory.add(module, ty, &array).unwrap().into()
            }
            other => other,
        }
    });
    let run = interpreter.run(entry, &arguments.collect::<Vec<_>>(), memory);
    let shown = match &run.outcome {
        Ok(results) => {
            let types = entry
                .downcast::<func::FuncOp>(module)
                .map_or(&[][..], |it| it.return_types(module));
            let shown = results
                .iter()
                .zip(types)
                .map(|(it, &ty)| it.display(ScalarKind::of(module, ty)).to_string());
            format!("({})", shown.collect::<Vec<_>>().join("; "))
        }
        Err(stop) => stop.to_string(),
    };
    let loose = run.looseness.iter_names().map(|(name, _)| format!(" {name}"));
    (loose.fold(shown, |shown, name| shown + &name), run)
}

#[test]
fn programs_end_as_their_comments_say() {
    let plain = Options { detect_races: true, ..Options::default() };
    let watched = Options { record_accesses: true, record_blocks: true, ..plain };
    let mut failures = Vec::new();
    for part in include_str!("programs.mlir").split("// -----") {
        let module = loopwright::parse(part).unwrap_or_else(|error| panic!("{error}"));
        let runs: Vec<_> = part.lines().filter_map(|line| line.strip_prefix("// run ")).collect();
        assert!(!runs.is_empty(), "{part}");
        for options in [plain, watched] {
            let mut interpreter = Interpreter::new(&module, options);
            interpreter.limits.fuel = 200_000;
            interpreter.limits.call_depth = 5_000;
            for line in &runs {
                let (call, expected) = line.split_once(" => ").unwrap();
                let (name, arguments) = call.strip_suffix(')').unwrap().split_once('(').unwrap();
                let (actual, _) = outcome(&mut interpreter, &module, name, arguments);
                if actual != expected {
                    failures.push(format!("{line}\n  but gives {actual}"));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_nest_of_any_depth_takes_no_host_stack() {
    let mut module = Module::default();
    let body = module.body();
    let mut rewriter = Rewriter::new(&mut module);
    let function = func::FuncOp::create(&mut rewriter.at_end(body), "f", &[], &[Type::INDEX]);
    let mut block = function.entry(&rewriter).unwrap();
    let mut b = rewriter.at(InsertPoint::End(block), Location::UNKNOWN);
    let (zero, one) = (arith::constant_index(&mut b, 0), arith::constant_index(&mut b, 1));
    let mut sum = zero;
    for depth in 0..20_000 {
        let inner = ForOp::create(&mut b, Bounds::new(zero, one, one), &[sum]);
        let result = inner.result(&b, 0);
        match depth {
            0 => _ = func::return_values(&mut b, &[result]),
            _ => _ = scf::yield_values(&mut b, &[result]),
        }
        block = inner.body(&b);
        b.set_insertion_point(InsertPoint::End(block));
        let carried = inner.iter_args(&b)[0];
        sum = arith::addi(&mut b, carried, one);
    }
    scf::yield_values(&mut b, &[sum]);
    let run = Interpreter::new(&module, Options::default()).run(*function, &[], Memory::default());
    assert_eq!(run.outcome.unwrap(), [Datum::from(20_000)]);
}

#[test]
fn a_stop_names_the_op_and_its_place() {
    let text = "func.func @f(%x: i8) -> i8 {\n  %y = arith.divui %x, %x : i8\n  return %y : i8\n}";
    let module = loopwright::parse(text).unwrap();
    let mut interpreter = Interpreter::new(&module, Options::default());
    let stop = outcome(&mut interpreter, &module, "f", "0").1.outcome.unwrap_err();
    let place = stop.location.file_range(&module).unwrap();
    assert_eq!(
        (stop.op.name(&module), place.start_line, place.start_column),
        ("arith.divui", 2, 8)
    );
    let function = interpreter.function("f").unwrap();
    for misfit in [&[][..], &[Datum::from(300)], &[Datum::from(1), Datum::from(1)]] {
        let stop = interpreter.run(function, misfit, Memory::default()).outcome.unwrap_err();
        assert!(matches!(stop.fault, Fault::Unsupported(_)), "{stop}");
    }
}

#[test]
fn memory_and_the_trace_have_limits_and_dead_tensors_do_not_count() {
    let text = "
        func.func @churn(%n: index) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          scf.for %i = %c0 to %n step %c1 {
            %t = tensor.empty() : tensor<1000xi8>
            %m = memref.alloca() : memref<1000xi8>
          }
          return
        }
        func.func @hoard() {
          %t = tensor.empty() : tensor<1000xi8>
          func.call @hoard() : () -> ()
          \"demo.use\"(%t) : (tensor<1000xi8>) -> ()
          return
        }
        func.func @leak() {
          cf.br ^again
        ^again:
          %m = memref.alloc() : memref<10xi8>
          cf.br ^again
        }
        func.func @chatter() {
          cf.br ^again
        ^again:
          \"demo.say\"() : () -> ()
          cf.br ^again
        }";
    let module = loopwright::parse(text).unwrap();
    let mut interpreter = Interpreter::new(&module, Options::default());
    (interpreter.limits.memory, interpreter.limits.trace) = (100_000, 100_000);
    let mut fault = |name, arguments| {
        outcome(&mut interpreter, &module, name, arguments).1.outcome.err().map(|it| it.fault)
    };
    assert_eq!(fault("churn", "500"), None);
    assert_eq!(fault("hoard", ""), Some(Limit::Memory.into()));
    assert_eq!(fault("leak", ""), Some(Limit::Memory.into()));
    assert_eq!(fault("chatter", ""), Some(Limit::Trace.into()));
}

#[test]
fn values_read_back_as_they_are_shown() {
    let mut module = Module::default();
    let dynamic = loopwright::ir::DYNAMIC;
    let (matrix, empty) =
        (module.tensor_type(&[dynamic, 2], Type::I8), module.tensor_type(&[dynamic, 3], Type::I1));
    let show = |ty, text| {
        Datum::parse(&module, ty, text)
            .map(|it| it.display(ScalarKind::of(&module, ty)).to_string())
    };
    for (ty, text, shown) in [
        (Type::I8, "255", "-1"),
        (Type::I1, "true", "1"),
        (Type::I64, "0x10", "16"),
        (Type::F32, "0.1", "0.10000000149011612"),
        (Type::F16, "1e9", "inf"),
        (Type::F64, "-nan", "nan"),
        (matrix, "[ [1,2], [poison, -4]]", "[[1, 2], [poison, -4]]"),
        (empty, "[]", "[]"),
    ] {
        assert_eq!(show(ty, text).as_deref(), Ok(shown));
        assert_eq!(show(ty, shown).as_deref(), Ok(shown));
    }
    for text in [
        "",
        "1",
        "[1, 2]",
        "[[1, 2], [3]]",
        "[[1, 2]",
        "[[1, 2]]]",
        "[[1, 2]], [[3, 4]]",
        "[[1, 256]]",
        "[[1,]]",
    ] {
        assert!(show(matrix, text).is_err(), "{text}");
    }
}
