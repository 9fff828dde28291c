//! What it takes to write a loop optimization and to test it: `use loopwright::prelude::*;`.

pub use crate::ir::{Attribute, Block, Context, Module, Op, OpView, Type, Value, WalkOrder};
pub use crate::rewrite::{Builder, Pattern, PatternError, PatternResult, Patterns, Rewriter};
pub use crate::scf::{Bounds, ForOp};
pub use crate::transform::{Declined, Pass, Passes, Pipeline};
pub use crate::{analysis, arith, campaign, func, memref, scf, tensor, transform, vector};
