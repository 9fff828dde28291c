//! Makes every loop of a file count its trips, checks that nothing else changed, and prints it.
//!
//! `cargo run --example count_trips -- examples/sum.mlir`

use loopwright::prelude::*;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let path = std::env::args_os().nth(1).ok_or("usage: count_trips FILE")?;
    print!("{}", count_trips(&loopwright::parse_file(path)?)?);
    Ok(())
}

fn count_trips(before: &Module) -> Result<Module> {
    let mut module = before.clone();
    Rewriter::new(&mut module).walk(before.root(), WalkOrder::Post, |rewriter, op| -> Result {
        let Some(old) = op.downcast::<ForOp>(rewriter) else { return Ok(()) };
        let zero = arith::constant_index(&mut rewriter.before(old), 0);
        scf::replace_loop_with_new_yields(rewriter, old, &[zero], |b, args| {
            let one = arith::constant_index(b, 1);
            Ok([arith::addi(b, args[0], one)])
        })?;
        Ok(rewriter.erase(old)?)
    })?;
    loopwright::check(before, &module)?;
    Ok(module)
}

#[test]
fn the_loop_carries_a_count() -> Result {
    let counted = count_trips(&loopwright::parse(include_str!("sum.mlir"))?)?;
    assert_eq!(counted.find::<ForOp>().map(|op| op.results(&counted).len()).sum::<usize>(), 2);
    Ok(())
}
