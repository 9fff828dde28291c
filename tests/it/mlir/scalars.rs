//! Every scalar op, at edge values, against what MLIR prints, accepts and computes.

use std::fmt::Write;

use loopwright::interp::ScalarKind;

use super::driver;
use crate::interp::cases::{Case, all_cases, kind_of};

/// The functions that do not come from one library on both sides, with how many units in the last
/// place they may differ by.
const INEXACT: &[(&str, u64)] = &[
    ("math.erf", 4),
    ("math.erfc", 8),
    ("math.asinh", 4),
    ("math.acosh", 4),
    ("math.atanh", 4),
    ("math.cbrt", 2),
    ("math.expm1", 2),
];

/// Where MLIR leaves the result open, or lowers the op to something that its own text denies.
fn is_beyond_mlir(case: &Case, operands: &[u64]) -> bool {
    let value = |at: usize| kind_of(case.inputs[at]).to_f64(operands[at]);
    match case.name() {
        // The order of the two zeros.
        "arith.maxnumf" | "arith.minnumf" | "arith.maximumf" | "arith.minimumf" | "math.clampf" => {
            (0..operands.len()).filter(|&at| value(at) == 0.0).count() > 1
        }
        // Lowered to `exp(x) - 1`, which cancels.
        "math.expm1" => value(0).abs() < 0.5,
        // The least scale is lowered to zero.
        "arith.scaling_extf" | "arith.scaling_truncf" => value(1).abs() < f32::MIN_POSITIVE.into(),
        // The lowering overflows on the way, or traps.
        "index.ceildivs" | "index.floordivs" => {
            (operands[0] as i64).unsigned_abs() >= i64::MAX as u64
        }
        _ => false,
    }
}

/// Ops that turn the `i64` `%{name}_bits` into `%{name}`.
fn from_bits(name: &str, ty: &str) -> String {
    match (ty, kind_of(ty).width()) {
        ("index", _) => format!("%{name} = arith.index_cast %{name}_bits : i64 to index"),
        (_, 64) => format!("%{name} = arith.bitcast %{name}_bits : i64 to {ty}"),
        (_, width) => format!(
            "%{name}_low = arith.trunci %{name}_bits : i64 to i{width}
             %{name} = arith.bitcast %{name}_low : i{width} to {ty}"
        ),
    }
}

/// Ops that print the bits of `%r#{index}`.
fn print_bits(index: usize, ty: &str) -> String {
    let (value, bits) = (format!("%r#{index}"), format!("%bits{index}"));
    let widen = match (ty, kind_of(ty).width()) {
        ("index", _) => format!("{bits} = arith.index_cast {value} : index to i64"),
        (_, 64) => format!("{bits} = arith.bitcast {value} : {ty} to i64"),
        (_, width) => format!(
            "{bits}_low = arith.bitcast {value} : {ty} to i{width}
             {bits} = arith.extui {bits}_low : i{width} to i64"
        ),
    };
    format!("{widen}\nvector.print {bits} : i64\n")
}

/// A function that applies `case` to each row of a table, so that nothing is folded.
fn over_table(number: usize, case: &Case, rows: &[(Vec<u64>, Vec<u64>)]) -> String {
    let ty = format!("memref<{}x{}xi64>", rows.len(), case.inputs.len());
    let table: Vec<Vec<_>> =
        rows.iter().map(|(row, _)| row.iter().map(|&it| it as i64).collect()).collect();
    let mut body = String::new();
    for (column, (name, input)) in ["a", "b", "c"].iter().zip(&case.inputs).enumerate() {
        writeln!(body, "%{name}_bits = memref.load %table[%row, %c{column}] : {ty}").unwrap();
        writeln!(body, "{}", from_bits(name, input)).unwrap();
    }
    writeln!(body, "%r:{} = {}", case.outputs.len(), case.text).unwrap();
    body.extend(case.outputs.iter().enumerate().map(|(index, ty)| print_bits(index, ty)));
    format!(
        "memref.global constant @table{number} : {ty} = dense<{table:?}>
         func.func @case{number}() {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %c2 = arith.constant 2 : index
           %rows = arith.constant {} : index
           %table = memref.get_global @table{number} : {ty}
           scf.for %row = %c0 to %rows step %c1 {{
             {body}
           }}
           return
         }}\n",
        rows.len()
    )
}

fn agree(case: &Case, kind: ScalarKind, ours: u64, theirs: u64) -> bool {
    let slack =
        INEXACT.iter().find(|(name, _)| *name == case.name()).map_or(0, |&(_, slack)| slack);
    ours.abs_diff(kind.canonical(kind.wrap(theirs))) <= slack
}

#[test]
#[ignore = "needs MLIR 22"]
fn every_scalar_op_computes_what_mlir_computes() {
    let (mut program, mut calls, mut expected) = (String::new(), String::new(), Vec::new());
    let mut cases = all_cases();
    // MLIR has no lowering of these for a CPU.
    cases.retain(|case| !["math.isinf", "math.isnormal"].contains(&case.name()));
    for (number, case) in cases.iter().enumerate() {
        let defined = case.run_on_edges().into_iter().filter_map(|(operands, outcome)| {
            let results = outcome.ok()?.into_iter().collect::<Option<Vec<_>>>()?;
            (!is_beyond_mlir(case, &operands)).then_some((operands, results))
        });
        let rows: Vec<_> = defined.collect();
        assert!(!rows.is_empty(), "{} is never defined", case.text);
        program += &over_table(number, case, &rows);
        writeln!(calls, "func.call @case{number}() : () -> ()").unwrap();
        expected.extend(rows.into_iter().map(|row| (case, row)));
    }
    let printed = driver::run(&format!("{program}func.func @all() {{\n{calls}return\n}}"), "all");
    let printed =
        printed.unwrap_or_else(|errors| panic!("{}", errors.lines().next().unwrap_or("")));
    let mut printed = printed.lines().map(|line| line.parse::<i64>().unwrap() as u64);
    let mut differences = Vec::new();
    for (case, (operands, results)) in &expected {
        for (&ours, ty) in results.iter().zip(&case.outputs) {
            let theirs = printed.next().expect("a line for each result");
            if !agree(case, kind_of(ty), ours, theirs) {
                differences
                    .push((&case.text, format!("on {operands:x?}: {ours:x}, MLIR {theirs:x}")));
            }
        }
    }
    differences.dedup_by_key(|(text, _)| *text);
    let differences: Vec<_> =
        differences.iter().map(|(text, how)| format!("{text} {how}")).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    println!("{} ops and types agree on {} inputs", cases.len(), expected.len());
}

#[test]
#[ignore = "needs MLIR 22"]
fn every_scalar_op_prints_as_mlir_prints_it() {
    let functions =
        all_cases().into_iter().enumerate().map(|(at, case)| case.function(&format!("f{at}")));
    let text = functions.collect::<String>() + include_str!("../interp/spellings.mlir");
    let module = loopwright::parse(&text).unwrap();
    let (ours, theirs) = (module.to_string(), driver::opt(&text, &[]).unwrap());
    for (ours, theirs) in ours.lines().zip(theirs.lines()) {
        assert_eq!(ours, theirs);
    }
    let generic = driver::opt(&text, &["--mlir-print-op-generic"]).unwrap();
    assert_eq!(loopwright::parse(&generic).unwrap().to_string(), ours);
}

#[test]
#[ignore = "needs MLIR 22"]
fn the_verifiers_reject_what_mlir_rejects() {
    const TYPES: &[&str] = &[
        "i1",
        "i32",
        "i64",
        "si32",
        "index",
        "f32",
        "f64",
        "bf16",
        "vector<2xi1>",
        "vector<2xi32>",
        "vector<2xi64>",
        "vector<[2]xi64>",
        "vector<2xf32>",
        "vector<3xf64>",
        "tensor<2xi32>",
        "tensor<?xi64>",
        "tensor<2xi16>",
        "tensor<2xi1>",
        "tensor<*xf32>",
        "tensor<*xi1>",
        "tensor<*xi32>",
        "tensor<2xf32>",
        "memref<2xi32>",
        "memref<?xindex>",
        "memref<2xf32>",
    ];
    let mut cases = all_cases();
    cases.sort_by_key(|case| case.name().to_owned());
    cases.dedup_by_key(|case| case.name().to_owned());
    let (mut random, mut texts) = (fastrand::Rng::with_seed(0), Vec::new());
    for case in &cases {
        let properties = match case.name() {
            "arith.cmpi" | "arith.cmpf" => "<{predicate = 1}>",
            "index.cmp" => "<{pred = #index<cmp_predicate eq>}>",
            _ => "",
        };
        for _ in 0..if case.inputs.len() == 1 && case.text.contains(" to ") { 600 } else { 60 } {
            let pair = [(); 2].map(|()| *random.choice(TYPES).unwrap());
            let mut pick = |count| (0..count).map(|_| pair[random.usize(..2)]).collect::<Vec<_>>();
            let (inputs, outputs) = (pick(case.inputs.len()), pick(case.outputs.len()));
            // On a cast of an unranked tensor, MLIR's verifier reads out of bounds.
            if case.text.contains(" to ") && pair.iter().any(|ty| ty.contains('*')) {
                continue;
            }
            let names = &["%a", "%b", "%c"][..inputs.len()];
            let parameters: Vec<_> =
                names.iter().zip(&inputs).map(|(it, ty)| format!("{it}: {ty}")).collect();
            texts.push(format!(
                "func.func @f({}) {{\n\"{}\"({}) {properties} : ({}) -> ({})\nreturn\n}}\n",
                parameters.join(", "),
                case.name(),
                names.join(", "),
                inputs.join(", "),
                outputs.join(", "),
            ));
        }
    }
    texts.sort();
    texts.dedup();
    let mut differences = Vec::new();
    for (text, is_valid) in texts.iter().zip(driver::accepts_each(&texts)) {
        if loopwright::parse(text).is_ok() != is_valid {
            differences.push(format!("MLIR accepts: {is_valid}: {}", text.lines().nth(1).unwrap()));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
