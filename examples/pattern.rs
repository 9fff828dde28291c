//! A pattern that makes each loop count its trips, and prints the count after it.
//!
//! `cargo run --example pattern`

use loopwright::prelude::*;
use loopwright::rewrite::Logger;

const SOURCE: &str = "
func.func @sum(%from: index, %to: index, %step: index) -> index {
  %sum = scf.for %i = %from to %to step %step iter_args(%partial = %from) -> index {
    %next = arith.addi %partial, %i : index
    scf.yield %next : index
  }
  return %sum : index
}";

fn count_trips(rewriter: &mut Rewriter<'_>, old: ForOp) -> PatternResult {
    // The old loop needs no mark: it is dead, so the driver erases it before any pattern sees it.
    if old.attribute(rewriter, "counted").is_some() {
        return Err(PatternError::NoMatch);
    }
    let zero = arith::constant_index(&mut rewriter.before(old), 0);
    let new = scf::replace_loop_keeping_init_uses(rewriter, old, &[zero], |b, counts| {
        let one = arith::constant_index(b, 1);
        Ok([arith::addi(b, counts[0], one)])
    })?;
    let count = new.result(rewriter, old.results(rewriter).len());
    vector::print(&mut rewriter.after(new), count);
    Ok(rewriter.set_attribute(new, "counted", Attribute::UNIT)?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = loopwright::parse(SOURCE)?;
    Rewriter::new(&mut module).attach(Logger::new(std::io::stderr()));

    Patterns::new().add(Pattern::new("count-trips", count_trips)).apply(&mut module)?;

    module.verify()?;
    assert_eq!(module.find::<ForOp>().count(), 1);
    print!("{module}");
    Ok(())
}
