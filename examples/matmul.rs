//! Interchanges, tiles and promotes a matrix product, and times both versions as MLIR compiles them.
//!
//! `cargo run --release --example matmul -- [SIZE]` needs `mlir-opt-22` and `mlir-runner-22`.

use std::time::{Duration, Instant};

use loopwright::check::ShellCommand;
use loopwright::scf::ForOp;
use loopwright::transform::{Legality, interchange, promote_memory, tile};
use loopwright::{Module, Rewriter};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const COMPILE_AND_RUN: &str = "mlir-opt-22 --convert-scf-to-cf --convert-to-llvm \
    --reconcile-unrealized-casts | mlir-runner-22 -O3 --entry-point-result=f32";

fn main() -> Result<()> {
    let size = std::env::args().nth(1).map_or(Ok(1024), |size| size.parse())?;
    let small = product(16)?;
    loopwright::check(&small, &optimize(&small)?)?;

    let original = product(size)?;
    let (before, after) = (time(&original)?, time(&optimize(&original)?)?);
    println!("original:  {:.2?}, trace {}", before.0, before.1);
    println!("optimized: {:.2?}, trace {}", after.0, after.1);
    println!("{:.1} times as fast", before.0.div_duration_f64(after.0));
    if before.1 == after.1 { Ok(()) } else { Err("the results differ".into()) }
}

fn optimize(original: &Module) -> Result<Module> {
    let mut module = original.clone();
    let outer = module.find::<ForOp>().next().ok_or("no loop")?;
    let (rewriter, legality) = (&mut Rewriter::new(&mut module), &mut Legality::proven());
    // i, k, j: the innermost loop walks along rows.
    let nest = interchange(rewriter, outer, &[0, 2, 1], legality)?;
    // A few rows of B stay in the cache for a whole tile of rows of A.
    let points = tile(rewriter, nest[0], &[16, 8], legality)?.points;
    // Within a tile j, k: each cell of C is loaded and stored once for eight products.
    let innermost = interchange(rewriter, points[1], &[1, 0], legality)?[1];
    promote_memory(rewriter, innermost, legality)?;
    Ok(module)
}

/// How long the module takes to compile and run, and what its `@main` prints.
fn time(module: &Module) -> Result<(Duration, String)> {
    let command =
        ShellCommand { time_limit: Duration::from_secs(600), ..ShellCommand::new(COMPILE_AND_RUN) };
    let start = Instant::now();
    let printed = command.run(&module.to_string())?;
    Ok((start.elapsed(), printed.trim().into()))
}

/// `C += A * B` on square matrices, and a `@main` that fills them and returns the trace of `C`.
fn product(size: usize) -> Result<Module> {
    let matrix = format!("memref<{size}x{size}xf32>");
    let bounds = format!(
        "%c0 = arith.constant 0 : index
         %c1 = arith.constant 1 : index
         %n = arith.constant {size} : index"
    );
    Ok(loopwright::parse(&format!(
        "func.func @product(%A: {matrix} {{llvm.noalias}}, %B: {matrix} {{llvm.noalias}},
                            %C: {matrix} {{llvm.noalias}}) {{
           {bounds}
           scf.for %i = %c0 to %n step %c1 {{
             scf.for %j = %c0 to %n step %c1 {{
               scf.for %k = %c0 to %n step %c1 {{
                 %a = memref.load %A[%i, %k] : {matrix}
                 %b = memref.load %B[%k, %j] : {matrix}
                 %c = memref.load %C[%i, %j] : {matrix}
                 %p = arith.mulf %a, %b : f32
                 %s = arith.addf %c, %p : f32
                 memref.store %s, %C[%i, %j] : {matrix}
               }}
             }}
           }}
           return
         }}
         func.func @main() -> f32 {{
           {bounds}
           %zero = arith.constant 0.0 : f32
           %A = memref.alloc() : {matrix}
           %B = memref.alloc() : {matrix}
           %C = memref.alloc() : {matrix}
           scf.for %i = %c0 to %n step %c1 {{
             scf.for %j = %c0 to %n step %c1 {{
               %mixed = arith.xori %i, %j : index
               %whole = arith.index_cast %mixed : index to i8
               %x = arith.sitofp %whole : i8 to f32
               memref.store %x, %A[%i, %j] : {matrix}
               memref.store %x, %B[%i, %j] : {matrix}
               memref.store %zero, %C[%i, %j] : {matrix}
             }}
           }}
           func.call @product(%A, %B, %C) : ({matrix}, {matrix}, {matrix}) -> ()
           %trace = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> f32 {{
             %x = memref.load %C[%i, %i] : {matrix}
             %next = arith.addf %sum, %x : f32
             scf.yield %next : f32
           }}
           return %trace : f32
         }}"
    ))?)
}

#[test]
fn the_optimized_product_is_the_same() -> Result<()> {
    let original = product(20)?;
    let optimized = optimize(&original)?;
    assert!(optimized.find::<ForOp>().count() > original.find::<ForOp>().count());
    Ok(loopwright::check(&original, &optimized)?)
}
