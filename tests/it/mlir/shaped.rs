//! The ops of `memref`, `tensor`, `vector` and `affine`, against MLIR's.

use std::fmt::Write;
use std::panic::AssertUnwindSafe;

use loopwright::Module;
use loopwright::func::FuncOp;
use loopwright::interp::{Interpreter, Options, ScalarKind};
use loopwright::ir::Type;

use super::driver::{opt, opt_each, run};
use crate::shaped::mutants::Mutants;
use crate::shaped::{OPS, runs};
use crate::support::seeds;

#[test]
#[ignore = "needs MLIR"]
fn mlir_prints_the_examples_as_they_are() {
    assert_eq!(opt(OPS, &[]).unwrap().trim(), OPS.trim());
}

/// MLIR lets some ops through that break these rules: it drops a part of them, or misreads them.
const STRICTER: &[&str] =
    &["has no property", "'vector.insert' op expects", "once, in order", "2^63 elements"];

#[test]
#[ignore = "needs MLIR"]
fn the_verifiers_agree_with_mlir_on_mutants() {
    let mutants = Mutants::new();
    let texts: Vec<_> = seeds(5000).map(|seed| mutants.get(seed)).collect();
    let (mut wrong, mut valid) = (Vec::new(), 0);
    for (text, theirs) in texts.iter().zip(texts.chunks(100).flat_map(opt_each)) {
        match (loopwright::parse(text), theirs) {
            // A mutant may have lost its name, or hold the one number that MLIR's maps cannot.
            (Ok(ours), None) if ours.ops().any(|op| op.is_opaque(&ours)) => {}
            (Ok(_), None)
                if text.contains("affine_map") && text.contains(&i64::MIN.to_string()) => {}
            (Ok(ours), Some(theirs))
                if ours.to_string().replace(" {nontemporal = false}", "").trim() == theirs =>
            {
                valid += 1
            }
            (Ok(ours), Some(theirs)) => wrong.push(format!("printed\n{ours}instead of\n{theirs}")),
            (Ok(_), None) => wrong.push(format!("accepted\n{text}")),
            (Err(error), Some(_)) if !STRICTER.iter().any(|it| error.to_string().contains(it)) => {
                wrong.push(format!("refused: {error}\n{text}"));
            }
            (Err(_), _) => {}
        }
    }
    println!("{valid} of {} are valid", texts.len());
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    assert!(valid > texts.len() / 10);
}

/// A function that calls `function`, and prints the bits of each scalar of its result.
fn printer(m: &Module, function: FuncOp) -> String {
    let (name, result) = (function.sym_name(m), function.return_types(m)[0]);
    let list = |count: usize, item: &dyn Fn(usize) -> String| {
        Vec::from_iter((0..count).map(item)).join(", ")
    };
    let (inputs, shape) = (function.input_types(m).len(), result.shape(m).unwrap_or_default());
    let (ty, element) = (result.display(m), result.element_or_self(m).display(m));
    let mut text = format!(
        "func.func @print_{name}({}) {{ %0 = arith.constant 0 : index  %1 = arith.constant 1 : index
         %r = func.call @{name}({}) : ({}) -> {ty}\n",
        list(inputs, &|at| format!("%a{at}: index")),
        list(inputs, &|at| format!("%a{at}")),
        list(inputs, &|_| "index".into()),
    );
    let dialect = if result.is_memref(m) { "memref" } else { "tensor" };
    let (indices, mut depth) = (list(shape.len(), &|dim| format!("%i{dim}")), shape.len());
    if result.is_vector(m) {
        let flat = format!("vector<{}x{element}>", shape.iter().product::<i64>());
        writeln!(text, "%v = vector.shape_cast %r : {ty} to {flat}").unwrap();
        writeln!(text, "%n = arith.constant {} : index", shape.iter().product::<i64>()).unwrap();
        writeln!(text, "scf.for %i = %0 to %n step %1 {{").unwrap();
        writeln!(text, "%x = vector.extract %v[%i] : {element} from {flat}").unwrap();
        depth = 1;
    } else if result.shape(m).is_some() {
        for dim in 0..depth {
            writeln!(text, "%d{dim} = arith.constant {dim} : index").unwrap();
            writeln!(text, "%n{dim} = {dialect}.dim %r, %d{dim} : {ty}").unwrap();
            writeln!(text, "scf.for %i{dim} = %0 to %n{dim} step %1 {{").unwrap();
        }
        let read = if result.is_memref(m) { "load" } else { "extract" };
        writeln!(text, "%x = {dialect}.{read} %r[{indices}] : {ty}").unwrap();
    }
    let scalar = if result.shape(m).is_some() { "%x" } else { "%r" };
    text += &match result.element_or_self(m) {
        Type::F32 => format!("%b = arith.bitcast {scalar} : f32 to i32  vector.print %b : i32"),
        _ => format!("vector.print {scalar} : {element}"),
    };
    text + &"}".repeat(depth) + " vector.print str \"end\\n\"  return }\n"
}

const EDGES: [i64; 13] = [0, 1, 2, 3, 4, 5, -1, -2, -7, 127, -128, i64::MAX, i64::MIN + 1];

/// The runs on which MLIR's lowering does not compute what its documentation defines.
fn is_miscompiled(name: &str, arguments: &[i64]) -> bool {
    match (name, arguments) {
        // It takes the stride of a dimension whose dynamic size is 1.
        ("memref_collapse", [2, 1]) => true,
        // It may assume that the product of the basis fits.
        ("delinearize", [_, i64::MAX]) => true,
        // Its test whether a lane is past the end overflows.
        _ => {
            (name.starts_with("read_") || name.starts_with("write_"))
                && arguments.iter().any(|it| it.abs() == i64::MAX)
        }
    }
}

/// Compares the runs of `function` that return, on all choices of edge values, and counts them.
/// `context` defines it and all that it uses.
fn compare(m: &Module, function: FuncOp, context: &str) -> usize {
    let interpreter = &mut Interpreter::new(m, Options::default());
    interpreter.limits.fuel = 100_000;
    let (name, inputs) = (function.sym_name(m), function.input_types(m).len() as u32);
    let (mut main, mut expected) = (String::new(), Vec::new());
    for (at, edge) in EDGES.iter().enumerate() {
        writeln!(main, "%{at} = arith.constant {edge} : index").unwrap();
    }
    for choice in 0..EDGES.len().pow(inputs) {
        let places = (0..inputs).map(|at| choice / EDGES.len().pow(at) % EDGES.len());
        let arguments: Vec<_> = places.clone().map(|at| EDGES[at]).collect();
        if is_miscompiled(name, &arguments) {
            continue;
        }
        let Ok(result) = runs::outcome(interpreter, m, function, &arguments) else { continue };
        let operands = Vec::from_iter(places.map(|at| format!("%{at}"))).join(", ");
        let types = vec!["index"; arguments.len()].join(", ");
        let scalars = result
            .as_array()
            .map_or_else(|| Vec::from_iter(result.as_scalar()), |it| it.elements.clone());
        // Compiled code may do anything to get what is all poison.
        if scalars.is_empty() || scalars.iter().any(Option::is_some) {
            writeln!(main, "func.call @print_{name}({operands}) : ({types}) -> ()").unwrap();
            expected.push((arguments, scalars));
        }
    }
    let text =
        format!("{context}\n{}\nfunc.func @main() {{ {main} return }}", printer(m, function));
    let output = run(&text, "main").unwrap_or_else(|error| panic!("@{name}: {error}"));
    assert_eq!(output.matches("end\n").count(), expected.len(), "@{name}");
    let kind = ScalarKind::of(m, function.return_types(m)[0]);
    for ((arguments, ours), lines) in expected.iter().zip(output.split("end\n")) {
        let bits = |line: &str| kind.canonical(kind.wrap(line.parse::<i128>().unwrap() as u64));
        let theirs: Vec<_> = lines.lines().map(bits).collect();
        let agrees = |(ours, theirs): (&Option<u64>, &u64)| ours.is_none_or(|it| it == *theirs);
        let agree = ours.len() == theirs.len() && ours.iter().zip(&theirs).all(agrees);
        assert!(agree, "@{name}{arguments:?}: {ours:x?}, but MLIR gives {theirs:x?}");
    }
    expected.len()
}

#[test]
#[ignore = "needs MLIR"]
fn compiled_ops_agree_at_edge_values() {
    // MLIR cannot lower an atomic product.
    let text = runs::PROGRAMS.replace("atomic_rmw mul", "atomic_rmw add");
    let (shared, programs): (Vec<_>, Vec<_>) =
        text.split("\n\n").skip(1).partition(|paragraph| paragraph.contains("private"));
    let counts = programs.iter().map(|program| {
        let context = format!("{}\n{program}", shared.join("\n"));
        let m = loopwright::parse(&context).unwrap();
        // Each failure is reported, not only the first.
        let function = m.find::<FuncOp>().last().unwrap();
        std::panic::catch_unwind(AssertUnwindSafe(|| compare(&m, function, &context))).ok()
    });
    let compared: Option<usize> = Vec::from_iter(counts).into_iter().sum();
    println!("{compared:?} runs compared");
    assert!(compared > Some(3000));
}
