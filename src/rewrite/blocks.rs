//! The checked edits of blocks and regions.

use smallvec::SmallVec;

use super::rewriter::Result;
use super::{EditError, Rewriter};
use crate::ir::{Block, InsertPoint, Location, Region, Type, Value, ValueOwner};

/// Editing blocks.
impl Rewriter<'_> {
    /// A region that may gain or lose blocks.
    fn editable(&self, region: Region) -> Result<Region> {
        self.movable(self.live(region)?.parent_op(self)).map(|_| region)
    }

    fn movable_block(&self, block: Block) -> Result<Block> {
        self.editable(self.live(block)?.parent_region(self)).map(|_| block)
    }

    /// Appends a block to `region`. Its arguments have the location of the op that holds it.
    /// Panics if the region was erased.
    pub fn append_block(&mut self, region: Region, argument_types: &[Type]) -> Block {
        let location = region.parent_op(self).location(self);
        self.module.create_block(region, None, argument_types.iter().map(|&ty| (ty, location)))
    }

    /// Appends a block to `region` whose arguments have the types and locations of `values`.
    /// Panics if one of them, or the region, was erased.
    pub fn append_block_like(&mut self, region: Region, values: &[Value]) -> Block {
        let like = |value: &Value| (value.ty(self), value.location(self));
        let arguments: SmallVec<[_; 4]> = values.iter().map(like).collect();
        self.module.create_block(region, None, arguments.into_iter())
    }

    /// Makes a block just after `block`. Its arguments have the location of the op that holds it.
    pub fn insert_block_after(&mut self, block: Block, argument_types: &[Type]) -> Result<Block> {
        let region = self.movable_block(block)?.parent_region(self);
        let location = region.parent_op(self).location(self);
        let arguments = argument_types.iter().map(|&ty| (ty, location));
        Ok(self.module.create_block(region, block.next(self.module), arguments))
    }

    /// Appends an argument to `block`.
    pub fn add_argument(&mut self, block: Block, ty: Type, location: Location) -> Result<Value> {
        self.live(block)?;
        Ok(self.module.add_argument(block, ty, location))
    }

    /// Erases the arguments of `block` whose positions `erased` accepts. They must be unused.
    pub fn erase_arguments(&mut self, block: Block, erased: impl FnMut(usize) -> bool) -> Result {
        let arguments = self.live(block)?.arguments(self);
        let erased: SmallVec<[bool; 16]> = (0..arguments.len()).map(erased).collect();
        let mut doomed = arguments.iter().zip(&erased).filter(|(_, erased)| **erased);
        if let Some(user) = doomed.find_map(|(argument, _)| argument.users(self).next()) {
            return Err(EditError::StillUsed { user });
        }
        self.module.erase_arguments(block, &erased);
        Ok(())
    }

    /// Erases `block` and all that it holds. Nothing outside it may still refer to them.
    pub fn erase_block(&mut self, block: Block) -> Result {
        self.movable_block(block)?;
        Ok(self.module.erase_block(block)?)
    }

    /// Moves `block` to the end of `region`.
    pub fn move_block_to_end(&mut self, block: Block, region: Region) -> Result {
        self.move_block(block, region, None)
    }

    /// Moves `block` to just before `next`.
    pub fn move_block_before(&mut self, block: Block, next: Block) -> Result {
        self.move_block(block, self.live(next)?.parent_region(self), Some(next))
    }

    fn move_block(&mut self, block: Block, region: Region, next: Option<Block>) -> Result {
        let holder = self.editable(region)?.parent_op(self);
        if self.movable_block(block)?.ancestor_of(self, holder).is_some() {
            return Err(EditError::IntoItself);
        }
        self.module.move_block(block, region, next);
        Ok(())
    }

    /// Moves the blocks of `from` to the end of `to`.
    pub fn move_region(&mut self, from: Region, to: Region) -> Result {
        self.move_blocks(from, to, None)
    }

    /// Moves the blocks of `region` to just before `next`.
    pub fn inline_region_before(&mut self, region: Region, next: Block) -> Result {
        self.move_blocks(region, self.live(next)?.parent_region(self), Some(next))
    }

    fn move_blocks(&mut self, from: Region, to: Region, next: Option<Block>) -> Result {
        let holder = self.editable(to)?.parent_op(self);
        if self.editable(from)? == to || from.ancestor_of(self, holder).is_some() {
            return Err(EditError::IntoItself);
        }
        while let Some(block) = from.entry(self) {
            self.module.move_block(block, to, next);
        }
        Ok(())
    }

    /// Moves every op of `block` to `point`. The block stays, empty, with its arguments.
    pub fn splice_ops(&mut self, block: Block, point: InsertPoint) -> Result {
        let (target, next) = self.resolve(point)?;
        if self.live(block)? == target || block.ancestor_of(self, target.parent_op(self)).is_some()
        {
            return Err(EditError::IntoItself);
        }
        self.module.move_ops(block, target, next);
        Ok(())
    }

    /// Replaces the arguments of `block` by `arguments`, moves its ops, the terminator too, to
    /// `point`, and erases it.
    pub fn inline_block(
        &mut self,
        block: Block,
        point: InsertPoint,
        arguments: &[Value],
    ) -> Result {
        self.check_replacements(self.movable_block(block)?.arguments(self), arguments)?;
        if arguments.iter().any(|value| value.owner(self) == ValueOwner::Block(block)) {
            return Err(EditError::IntoItself);
        }
        self.transaction(|rewriter| {
            rewriter.splice_ops(block, point)?;
            for (index, &value) in arguments.iter().enumerate() {
                rewriter.replace_all_uses_with(block.argument(rewriter, index), value)?;
            }
            rewriter.erase_block(block)
        })
    }

    /// Moves the ops from `point` to the end of its block into a new block just after it.
    pub fn split_block(&mut self, point: InsertPoint) -> Result<Block> {
        let (block, mut next) = self.resolve(point)?;
        let tail = self.insert_block_after(block, &[])?;
        while let Some(op) = next {
            next = op.next(self);
            self.module.move_op(op, tail, None);
        }
        Ok(tail)
    }
}
