//! The interpreter agrees with `mlir-runner` on generated programs.

use std::fmt::Write;

use loopwright::func::FuncOp;
use loopwright::interp::{Interpreter, Memory, ScalarKind};
use loopwright::{Module, generate};

use super::driver;
use crate::support::seeds;

/// The ops that print each result of `@main` as an `i64`, and the lines that they must print.
fn print_results(module: &Module, name: &str) -> (String, Vec<String>) {
    let main = FuncOp::named(module, "main").unwrap();
    let run = Interpreter::new(module, Default::default()).run(*main, &[], Memory::default());
    let types = main.return_types(module);
    let texts: Vec<_> = types.iter().map(|ty| ty.display(module).to_string()).collect();
    let mut ops = format!(
        "%{name}:{} = func.call @{name}main() : () -> ({})\n",
        texts.len(),
        texts.join(", ")
    );
    let mut lines = Vec::new();
    for (at, (result, ty)) in run.outcome.unwrap().iter().zip(&texts).enumerate() {
        let (kind, bits) =
            (ScalarKind::of(module, types[at]), result.as_scalar().flatten().unwrap());
        let (value, new) = (format!("%{name}#{at}"), format!("%{name}{at}"));
        let widened = match ty.as_str() {
            "i64" => format!("arith.bitcast {value} : i64 to i64"),
            "index" => format!("arith.index_cast {value} : index to i64"),
            "f32" | "f64" => {
                let widen = if ty == "f32" { "extf" } else { "bitcast" };
                writeln!(ops, "{new}_wide = arith.{widen} {value} : {ty} to f64").unwrap();
                format!("func.call @bits({new}_wide) : (f64) -> i64")
            }
            _ => format!("arith.extsi {value} : {ty} to i64"),
        };
        writeln!(ops, "{new} = {widened}\nvector.print {new} : i64").unwrap();
        let float_bits = |value: f64| if value.is_nan() { u64::MAX } else { value.to_bits() };
        lines.push(
            (if kind.is_float() { float_bits(kind.to_f64(bits)) } else { bits } as i64).to_string(),
        );
    }
    (ops, lines)
}

/// The bits of a float, with all NaNs alike.
const BITS: &str = "func.func @bits(%x: f64) -> i64 {
  %nan = arith.cmpf uno, %x, %x : f64
  %bits = arith.bitcast %x : f64 to i64
  %all = arith.constant -1 : i64
  %result = arith.select %nan, %all, %bits : i64
  return %result : i64
}\n";

/// The seeds among `seeds` on whose programs MLIR fails or disagrees.
fn disagreements(seeds: &[u64]) -> Vec<(u64, String)> {
    let (mut definitions, mut calls, mut expected) =
        (String::from(BITS), String::new(), Vec::new());
    for &seed in seeds {
        let (module, name) = (generate::from_seed(seed), format!("s{seed}_"));
        for op in module.body().ops(&module) {
            definitions += &op.display(&module).to_string().replace('@', &format!("@{name}"));
            definitions.push('\n');
        }
        let (ops, lines) = print_results(&module, &name);
        calls += &ops;
        expected.extend(lines);
    }
    let text = format!("{definitions}func.func @all() {{\n{calls}return\n}}\n");
    match (driver::run(&text, "all"), seeds) {
        (Ok(printed), _) if printed.lines().eq(&expected) => Vec::new(),
        (outcome, &[seed]) => {
            vec![(seed, format!("{expected:?}, but {:.300}", format!("{outcome:?}")))]
        }
        _ => seeds.chunks(seeds.len().div_ceil(2)).flat_map(disagreements).collect(),
    }
}

#[test]
#[ignore = "needs MLIR"]
fn generated_programs_compute_the_same_when_compiled() {
    let seeds: Vec<u64> = seeds(2000).collect();
    let wrong: Vec<_> = seeds.chunks(100).flat_map(disagreements).take(5).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
