//! Allocations.

use smallvec::SmallVec;

use super::require;
use crate::dialect::memref::{AllocOp, DeallocOp};
use crate::ir::Op;
use crate::rewrite::{Pattern, PatternResult, Rewriter};

pub(super) fn patterns() -> [Pattern; 1] {
    [Pattern::new("alloc-only-freed", alloc_only_freed)]
}

fn alloc_only_freed(rewriter: &mut Rewriter<'_>, op: AllocOp) -> PatternResult {
    let users = op.result(rewriter, 0).users(rewriter);
    require(users.clone().all(|user| user.is::<DeallocOp>(rewriter)))?;
    let doomed: SmallVec<[Op; 4]> = users.chain([*op]).collect();
    doomed.into_iter().try_for_each(|op| Ok(rewriter.erase(op)?))
}
