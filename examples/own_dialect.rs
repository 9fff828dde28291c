//! The whole command, for a dialect of two ops and a pass of one's own.
//!
//! ```sh
//! cargo run --example own_dialect -- opt examples/own_dialect.mlir --demo-cancel --check
//! cargo run --example own_dialect -- run examples/own_dialect.mlir
//! ```

use std::process::ExitCode;

use loopwright::interp::Meaning;
use loopwright::ir::{OpDefinition, OpView, Traits, Type};
use loopwright::rewrite::PatternError::NoMatch;
use loopwright::rewrite::{Greedy, Pattern, PatternResult, Patterns};
use loopwright::text::Syntax;
use loopwright::transform::{Pass, Passes};
use loopwright::{Context, Rewriter, op_view};

op_view! {
    /// Rotates an `i64` left by a byte.
    LeftOp = "demo.left"
}

op_view! {
    /// Rotates an `i64` right by a byte.
    RightOp = "demo.right"
}

fn rotation(name: &str, bits: u32) -> OpDefinition {
    OpDefinition::new(name)
        .arity(1, 1)
        .traits(Traits::PURE)
        .verify(|module, op| {
            let mut types = op.operand_types(module).chain(op.result_types(module));
            types.all(|ty| ty == Type::I64).then_some(()).ok_or_else(|| "works on i64".into())
        })
        .with(Syntax::format("input: i64 -> result: i64", "$input attr-dict"))
        .with(Meaning::evaluate(move |step| Ok(step.scalar(0).map(|x| x.rotate_left(bits)))))
}

/// `right(left(x))` is `x`.
fn cancel(rewriter: &mut Rewriter<'_>, right: RightOp) -> PatternResult {
    let left: LeftOp = right.operand(rewriter, 0).defined_by(rewriter).ok_or(NoMatch)?;
    let original = left.operand(rewriter, 0);
    Ok(rewriter.replace_op(right, &[original])?)
}

fn cancel_pass() -> Pass {
    let patterns = Patterns::from_iter([Pattern::new("cancel", cancel)]);
    Pass::new("demo-cancel", "Cancels rotations that undo each other", move |run| {
        let mut driver = Greedy::new(&patterns);
        for scope in run.scopes() {
            let rewrites = driver.apply(run, scope)?;
            run.count_applied(rewrites);
        }
        Ok(())
    })
}

fn registered() -> (Context, Passes) {
    let (mut context, mut passes) = (Context::default(), Passes::default());
    context.register(rotation(LeftOp::NAME, 8));
    context.register(rotation(RightOp::NAME, 56));
    passes.register(cancel_pass());
    (context, passes)
}

fn main() -> ExitCode {
    let (context, passes) = registered();
    loopwright::cli::main(&context, &passes)
}

#[test]
fn the_command_knows_the_ops_and_the_pass() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.mlir");
    let input = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/own_dialect.mlir");
    let (context, passes) = registered();
    let arguments =
        ["demo", "opt", input, "--demo-cancel", "--check", "-o", output.to_str().unwrap()];
    assert_eq!(loopwright::cli::run(&context, &passes, arguments), loopwright::cli::Status::Fine);
    let text = std::fs::read_to_string(output).unwrap();
    assert_eq!((text.matches("demo.left %").count(), text.matches("demo.right").count()), (1, 0));
}
