//! Structured control flow: the loops and branches, and adding yields to a loop.
//!
//! Each op has a view whose `create` makes it with empty blocks, for ops to be moved or built into,
//! and a function that builds it whole from closures.

mod branch;
mod for_op;
mod forall;
mod meaning;
mod new_yields;
mod parallel;
mod syntax;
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
pub(super) fn register(context: &mut Context) {
    let definitions = [
        ForOp::define().with(syntax::for_loop()),
        IfOp::define().with(syntax::if_else()),
        IndexSwitchOp::define().with(syntax::index_switch()),
        ExecuteRegionOp::define().with(syntax::execute_region()),
        WhileOp::define().with(syntax::while_loop()),
        ConditionOp::define().with(syntax::condition()),
        ParallelOp::define().with(syntax::parallel()),
        ReduceOp::define().with(syntax::reduce()),
        ReduceReturnOp::define().with(syntax::reduce_return()),
        ForallOp::define().with(syntax::forall()),
        InParallelOp::define().with(syntax::in_parallel()),
        YieldOp::define().with(syntax::yield_values()),
    ];
    definitions.into_iter().for_each(|definition| context.register(meaning::attach(definition)));
}
