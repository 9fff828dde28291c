//! Taking results away from an op.

use super::{EditError, Rewriter};
use crate::ir::{Event, Op, OpState, Values};

impl Rewriter<'_> {
    /// Replaces `op` by one without the results whose positions `erased` accepts, which must be
    /// unused. The new op takes over the operands, attributes and regions, and is returned.
    ///
    /// In the event [`OpReplacing`](Event::OpReplacing), an erased result stands for itself.
    pub fn erase_results(
        &mut self,
        op: impl Into<Op>,
        mut erased: impl FnMut(usize) -> bool,
    ) -> Result<Op, EditError> {
        let op = op.into();
        if !self.contains(op) {
            return Err(EditError::Stale);
        }
        op.parent_block(self).ok_or(EditError::Root)?;
        let mut values = Values::from_slice(op.results(self));
        let kept: Values =
            values.iter().copied().filter(|old| !erased(old.position(self))).collect();
        let state =
            OpState { result_types: self.types_of(&kept).collect(), ..OpState::of(self, op) };
        self.transaction(|rewriter| {
            let new = rewriter.before(op).create(&state);
            for index in 0..state.region_count {
                let (from, to) = (op.region(rewriter, index), new.region(rewriter, index));
                rewriter.move_region(from, to)?;
            }
            for (old, &value) in kept.iter().zip(new.results(rewriter)) {
                values[old.position(rewriter)] = value;
            }
            rewriter.notify(Event::OpReplacing { op, values: &values });
            for old in kept {
                let value = values[old.position(rewriter)];
                rewriter.replace_all_uses_with(old, value)?;
            }
            rewriter.erase(op).map(|()| new)
        })
    }
}
