//! Structured control flow: the loops and branches, and adding yields to a loop.
//!
//! Each op has a view whose `create` makes it with empty blocks, for ops to be moved or built into,
//! and a function that builds it whole from closures.

mod branch;
mod for_op;
mod forall;
mod new_yields;
mod parallel;
mod terminator;
mod trip_count;
mod while_op;

pub use branch::{ExecuteRegionOp, IfOp, IndexSwitchOp, if_else, if_then};
pub use for_op::{Bounds, ForOp, for_loop};
pub use forall::{ForallOp, InParallelOp, MixedBounds, in_parallel};
pub use new_yields::{
    CallbackError, InitUses, NewYieldsError, OldResults, YieldBuilder, clone_with_new_yields,
    replace_loop_keeping_init_uses, replace_loop_with_new_yields, replace_nest_with_new_yields,
};
pub use parallel::{ParallelOp, ReduceOp, ReduceReturnOp, parallel, reduce};
pub use terminator::{YieldOp, yield_values};
pub use trip_count::{ConstantBounds, InductionType};
pub use while_op::{ConditionOp, WhileOp, condition, while_loop};

use crate::ir::Context;

/// Defines the `scf` ops in `context`.
pub fn register(context: &mut Context) {
    let definitions = [
        ForOp::define(),
        IfOp::define(),
        IndexSwitchOp::define(),
        ExecuteRegionOp::define(),
        WhileOp::define(),
        ConditionOp::define(),
        ParallelOp::define(),
        ReduceOp::define(),
        ReduceReturnOp::define(),
        ForallOp::define(),
        InParallelOp::define(),
        YieldOp::define(),
    ];
    definitions.into_iter().for_each(|definition| context.register(definition));
}
