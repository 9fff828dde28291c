//! Times each phase in process, on one thread, and prints `phase milliseconds`: the best of three.
//!
//! `cargo bench --bench phases -- FILE [PHASE…]`

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use loopwright::ir::{OpView, Values};
use loopwright::scf::{self, ForOp};
use loopwright::text::PrintOptions;
use loopwright::transform::{Passes, Pipeline, unroll};
use loopwright::{Context, Module, Rewriter, Source, arith};

/// MLIR's second and third runs reuse the heap of its first. glibc would hand our large vectors back
/// to the kernel each time; this allocator can keep them, and gives them huge pages.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Works on the source or its module. A module that it returns is dropped after the clock stops.
type Phase = fn(&str, &mut Module) -> Option<Module>;

const PHASES: &[(&str, Phase)] = &[
    ("parse", |source, _| Some(parse(source))),
    ("verify", |_, module| done(module.verify().map(|()| true).expect("a valid module"))),
    ("print", |_, module| done(print(module))),
    ("clone", |_, module| Some(module.clone())),
    ("walk", |_, module| done(loops(module))),
    ("new-yields", |_, module| done(add_yields(module))),
    ("unroll-4", |_, module| done(unroll_innermost(module))),
    ("canonicalize", |_, module| run_pass(module, "canonicalize")),
    ("cse", |_, module| run_pass(module, "cse")),
    ("licm", |_, module| run_pass(module, "loop-invariant-code-motion")),
];

fn main() -> Result<(), Box<dyn Error>> {
    #[cfg(target_os = "linux")]
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
    // Cargo adds `--bench`.
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let path = arguments.next().ok_or("usage: cargo bench --bench phases -- FILE [PHASE…]")?;
    let source = std::fs::read_to_string(path)?;
    let wanted: Vec<String> = arguments.collect();
    for (name, phase) in PHASES {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            let best = (0..3).map(|_| milliseconds(&source, *phase)).fold(f64::INFINITY, f64::min);
            println!("{name} {best:.3}");
        }
    }
    Ok(())
}

fn milliseconds(source: &str, phase: Phase) -> f64 {
    let mut module = parse(source);
    let start = Instant::now();
    let _product = black_box(phase(source, &mut module));
    start.elapsed().as_secs_f64() * 1e3
}

fn done<T>(outcome: T) -> Option<Module> {
    black_box(outcome);
    None
}

fn parse(source: &str) -> Module {
    Source::new("benchmark.mlir", source).parse_unverified(&Context::default()).expect("valid text")
}

/// Verifying is a phase of its own.
fn print(module: &Module) -> String {
    module.display(PrintOptions { assume_verified: true, ..PrintOptions::default() }).to_string()
}

fn loops(module: &Module) -> Vec<ForOp> {
    let name = module.find_op_name(ForOp::NAME);
    let ops = module.root().walk_post_order(module);
    ops.filter(|op| Some(op.op_name(module)) == name).map(ForOp::wrap).collect()
}

/// Carries each init a second time, yields the doubled value for it, and erases the old loop.
fn add_yields(module: &mut Module) -> usize {
    let loops = loops(module);
    let rewriter = &mut Rewriter::new(module);
    for &old in &loops {
        let inits = Values::from_slice(old.inits(rewriter));
        if inits.is_empty() {
            continue;
        }
        let new = scf::replace_loop_with_new_yields(rewriter, old, &inits, |b, _| {
            Ok(b.old_yields().into_iter().map(|y| arith::addf(b, y, y)).collect::<Values>())
        });
        new.expect("the inits dominate their loop");
        rewriter.erase(old).expect("the old loop is dead");
    }
    loops.len()
}

fn unroll_innermost(module: &mut Module) -> usize {
    let loops = loops(module);
    let rewriter = &mut Rewriter::new(module);
    for &op in &loops {
        if !op.body(rewriter).ops(rewriter).any(|inner| inner.is::<ForOp>(rewriter)) {
            unroll(rewriter, op, 4).expect("the loop can be unrolled");
        }
    }
    loops.len()
}

fn run_pass(module: &mut Module, name: &str) -> Option<Module> {
    let pipeline = Pipeline::parse(&Passes::default(), name).expect("a built-in pass");
    done(pipeline.run(module).expect("the pass succeeds"))
}
