//! Copying the same ops once or many times.
//!
//! The originals are listed first, so a copy can go inside its original. Their values are numbered
//! then too, so that making a copy looks nothing up in a hash table.

use rustc_hash::FxHashMap;

use super::{Builder, Mapping};
use crate::ir::{Block, Handle, InsertPoint, Module, Op, Place, Region, Use, Value, Values};

/// Ops and blocks to copy. They must not change while the stencil is in use.
#[derive(Default)]
pub(crate) struct Stencil {
    /// In pre-order, but each op is followed at once by all its blocks.
    steps: Vec<Step>,
    /// For each operand of each op, the number of its value. Those of a body's terminator follow.
    operands: Vec<u32>,
    /// Whether an op uses a value that is defined later.
    has_forward_uses: bool,
    /// What stands for each value, by its number: those that the steps define come first, in order,
    /// and then a body's arguments.
    values: Vec<Value>,
    defined_values: usize,
    yielded_values: usize,
    /// What stands for each block, by its number: those of the steps come first, in order.
    blocks: Vec<Block>,
    defined_blocks: usize,
    block_numbers: FxHashMap<Block, u32>,
}

#[derive(Clone, Copy)]
enum Step {
    Op {
        op: Op,
        /// The number of its block, if that is copied too.
        block: Option<u32>,
        /// Where the numbers of its operands start.
        first_operand: u32,
    },
    Block(Block),
}

/// Where the outermost copies go.
#[derive(Clone, Copy)]
pub(super) enum Destination {
    Ops(Place),
    Blocks(Region),
}

impl Destination {
    pub(super) fn at(module: &Module, point: InsertPoint) -> Self {
        Self::Ops(point.place(module))
    }
}

impl Stencil {
    /// The ops of `block` but for its terminator.
    pub(crate) fn of_body(module: &mut Module, block: Block) -> Self {
        let mut stencil = Self { steps: Vec::with_capacity(32), ..Self::default() };
        for op in block.ops_without_terminator(module) {
            stencil.list_op(module, op, None);
        }
        stencil.number_values(module, Some(block));
        stencil
    }

    /// `op` and all that it holds.
    pub(super) fn of_op(module: &mut Module, op: Op) -> Self {
        let mut stencil = Self::default();
        stencil.list_op(module, op, None);
        stencil.number_values(module, None);
        stencil
    }

    /// The blocks of `region`.
    pub(super) fn of_region(module: &mut Module, region: Region) -> Self {
        let mut stencil = Self::default();
        region.blocks(module).for_each(|block| stencil.list_block(block));
        for (block, number) in region.blocks(module).zip(0..) {
            block.ops(module).for_each(|op| stencil.list_op(module, op, Some(number)));
        }
        stencil.number_values(module, None);
        stencil
    }

    #[inline]
    fn list_op(&mut self, module: &Module, op: Op, block: Option<u32>) {
        self.steps.push(Step::Op { op, block, first_operand: 0 });
        if !op.regions(module).is_empty() {
            self.list_contents(module, op);
        }
    }

    fn list_contents(&mut self, module: &Module, outermost: Op) {
        for op in outermost.walk(module) {
            if let Some(parent) = op.parent_block(module).filter(|_| op != outermost) {
                let block = Some(self.block_numbers[&parent]);
                self.steps.push(Step::Op { op, block, first_operand: 0 });
            }
            for region in op.regions(module) {
                region.blocks(module).for_each(|block| self.list_block(block));
            }
        }
    }

    fn list_block(&mut self, block: Block) {
        self.steps.push(Step::Block(block));
        self.block_numbers.insert(block, self.blocks.len() as u32);
        self.blocks.push(block);
        self.defined_blocks += 1;
    }

    fn number_values(&mut self, module: &mut Module, body: Option<Block>) {
        let mut numbers = std::mem::take(module.value_table());
        let Self { steps, operands, values, blocks, .. } = self;
        values.reserve(steps.len() + 8);
        operands.reserve(2 * steps.len() + 4);
        // An entry of `numbers` counts only where `values` points back to it.
        let mut number = |values: &mut Vec<Value>, value: Value| {
            if numbers.len() <= value.slot() {
                numbers.resize(value.slot() + 64, 0);
            }
            let number = &mut numbers[value.slot()];
            if values.get(*number as usize) != Some(&value) {
                *number = values.len() as u32;
                values.push(value);
            }
            *number
        };
        for step in &*steps {
            step.definitions(module).iter().for_each(|&value| _ = number(values, value));
        }
        self.defined_values = values.len();
        for &argument in body.map_or(&[][..], |body| body.arguments(module)) {
            number(values, argument);
        }
        let mut defined = 0;
        for step in steps {
            if let Step::Op { op, first_operand, .. } = step {
                *first_operand = operands.len() as u32;
                for &operand in op.operands(module) {
                    let number = number(values, operand);
                    self.has_forward_uses |=
                        (defined..self.defined_values).contains(&(number as usize));
                    operands.push(number);
                }
                for &successor in op.successors(module) {
                    self.block_numbers.entry(successor).or_insert_with(|| {
                        blocks.push(successor);
                        blocks.len() as u32 - 1
                    });
                }
            }
            defined += step.definitions(module).len();
        }
        for &yielded in body.map_or(&[][..], |body| body.terminator(module).operands(module)) {
            operands.push(number(values, yielded));
            self.yielded_values += 1;
        }
        *module.value_table() = numbers;
    }

    /// Inserts a copy of a body that reads `arguments`, which must be live, in place of the block's.
    /// Returns what stands for the terminator's operands.
    pub(crate) fn copy_body(
        &mut self,
        b: &mut Builder<'_>,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Values {
        for (stand_in, argument) in self.values[self.defined_values..].iter_mut().zip(arguments) {
            *stand_in = argument;
        }
        let destination = Destination::at(b, b.insertion_point());
        self.copy_to(b, destination);
        let mut yielded = Values::new();
        for &number in &self.operands[self.operands.len() - self.yielded_values..] {
            yielded.push(self.values[number as usize]);
        }
        yielded
    }

    /// Makes one copy whose references to the outside go through `mapping`, and adds what it
    /// defines to `mapping`. Returns the first op that it made.
    pub(super) fn copy_through(
        mut self,
        module: &mut Module,
        destination: Destination,
        mapping: &mut Mapping,
    ) -> Option<Op> {
        let values = &mut self.values[self.defined_values..];
        values.iter_mut().for_each(|value| *value = mapping.lookup(*value));
        let blocks = &mut self.blocks[self.defined_blocks..];
        blocks.iter_mut().for_each(|block| *block = mapping.lookup_block(*block));
        module.expect_live(values, blocks);

        let first = self.copy_to(module, destination);
        mapping.reserve(self.defined_values);
        let (mut values, mut blocks) = (self.values.iter(), self.blocks.iter());
        for step in self.steps {
            for (&old, &new) in step.definitions(module).iter().zip(&mut values) {
                mapping.insert(old, new);
            }
            if let Step::Block(old) = step {
                mapping.insert_block(old, *blocks.next().expect("each block was copied"));
            }
        }
        first
    }

    fn copy_to(&mut self, module: &mut Module, destination: Destination) -> Option<Op> {
        let (mut first, mut last, mut copies) = (None, None::<Op>, Vec::new());
        let (mut next_value, mut next_block) = (0, 0);
        let (values, operands) = (&mut self.values[..], &self.operands[..]);
        for &step in &self.steps {
            let definitions = match step {
                Step::Op { op, block, first_operand } => {
                    let place = match (block, destination) {
                        (None, Destination::Ops(place)) => place,
                        (block, _) => Place::end_of(self.blocks[block.unwrap_or(0) as usize]),
                    };
                    let numbers = &operands[first_operand as usize..];
                    let operand = |_: &Module, index: usize| values[numbers[index] as usize];
                    let successor = |block| self.blocks[self.block_numbers[&block] as usize];
                    let copy = module.copy_op(op, (operand, successor), &[], place);
                    (first, last) = (first.or(Some(copy)), Some(copy));
                    if self.has_forward_uses {
                        copies.push(copy);
                    }
                    copy.results(module)
                }
                Step::Block(block) => {
                    let region = match (last, destination) {
                        (None, Destination::Blocks(region)) => region,
                        (holder, _) => {
                            let position = block.parent_region(module).position(module);
                            holder.expect("a block follows its op").region(module, position)
                        }
                    };
                    let copy = module.copy_block(block, &[], region);
                    self.blocks[next_block] = copy;
                    next_block += 1;
                    copy.arguments(module)
                }
            };
            for &value in definitions {
                values[next_value] = value;
                next_value += 1;
            }
        }
        let mut numbers = self.operands.iter();
        for op in copies {
            for (index, &number) in (0..op.operands(module).len()).zip(&mut numbers) {
                module.set_use(Use { op, index }, self.values[number as usize]);
            }
        }
        first
    }
}

impl Step {
    #[inline(always)]
    fn definitions(self, module: &Module) -> &[Value] {
        match self {
            Self::Op { op, .. } => op.results(module),
            Self::Block(block) => block.arguments(module),
        }
    }
}
