//! The number of a loop's trips, as a value.

use super::Declined;
use super::number::Arithmetic;
use super::trips::Trips;
use crate::ir::Value;
use crate::rewrite::Rewriter;
use crate::scf::ForOp;

/// Builds the number of trips of `op` just before it, as an `index` that is to be read as unsigned.
///
/// It is exact for all bounds: reversed, unsigned, narrow, or further apart than their type holds.
/// Where it is a constant, [`Bounds::trip_count`](crate::scf::Bounds::trip_count) has it as a number.
///
/// ```
/// # use loopwright::{parse, prelude::*};
/// let mut module = parse("
///   func.func @f(%from: i8, %to: i8) {
///     %c1 = arith.constant 1 : i8
///     scf.for %i = %from to %to step %c1 : i8 {}
///     return
///   }")?;
/// # let op: ForOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// transform::build_trip_count(rewriter, op)?;
/// let expected = parse("
///   func.func @f(%from: i8, %to: i8) {
///     %c1 = arith.constant 1 : i8
///     %end = arith.maxsi %to, %from : i8
///     %span = arith.subi %end, %from : i8
///     %trips = arith.index_castui %span : i8 to index
///     scf.for %i = %from to %to step %c1 : i8 {}
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn build_trip_count(rewriter: &mut Rewriter<'_>, op: ForOp) -> Result<Value, Declined> {
    let arithmetic = Arithmetic::new(rewriter, op);
    let trips = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?;
    Ok(trips.count.cast(arithmetic.index(0)).emit(&mut rewriter.before(op)))
}
