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
        /// The number of its first result.
        first_result: u32,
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
        self.steps.push(Step::Op { op, block, first_operand: 0, first_result: 0 });
        if !op.regions(module).is_empty() {
            self.list_contents(module, op);
        }
    }

    fn list_contents(&mut self, module: &Module, outermost: Op) {
        for op in outermost.walk(module) {
            if let Some(parent) = op.parent_block(module).filter(|_| op != outermost) {
                let block = Some(self.block_numbers[&parent]);
                self.steps.push(Step::Op { op, block, first_operand: 0, first_result: 0 });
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
        let values = Vec::with_capacity(self.steps.len() + 8);
        let mut numbering = Numbering { values, numbers: std::mem::take(module.value_table()) };
        for step in &mut self.steps {
            if let Step::Op { first_result, .. } = step {
                *first_result = numbering.values.len() as u32;
            }
            step.definitions(module).iter().for_each(|&value| _ = numbering.add(value));
        }
        self.defined_values = numbering.values.len();
        for &argument in body.map_or(&[][..], |body| body.arguments(module)) {
            numbering.add(argument);
        }
        self.operands.reserve(2 * self.steps.len() + 4);
        for step in &mut self.steps {
            let Step::Op { op, first_operand, first_result, .. } = step else { continue };
            *first_operand = self.operands.len() as u32;
            for &operand in op.operands(module) {
                let number = numbering.number(operand);
                self.has_forward_uses |=
                    (*first_result..self.defined_values as u32).contains(&number);
                self.operands.push(number);
            }
            for &successor in op.successors(module) {
                self.block_numbers.entry(successor).or_insert_with(|| {
                    self.blocks.push(successor);
                    self.blocks.len() as u32 - 1
                });
            }
        }
        for &yielded in body.map_or(&[][..], |body| body.terminator(module).operands(module)) {
            self.operands.push(numbering.number(yielded));
            self.yielded_values += 1;
        }
        (self.values, *module.value_table()) = (numbering.values, numbering.numbers);
    }

    /// How many ops one copy has.
    pub(crate) fn op_count(&self) -> usize {
        self.steps.len() - self.defined_blocks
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
    /// defines to `mapping`.
    pub(super) fn copy_through(
        mut self,
        module: &mut Module,
        destination: Destination,
        mapping: &mut Mapping,
    ) {
        let values = &mut self.values[self.defined_values..];
        values.iter_mut().for_each(|value| *value = mapping.lookup(*value));
        let blocks = &mut self.blocks[self.defined_blocks..];
        blocks.iter_mut().for_each(|block| *block = mapping.lookup_block(*block));
        module.expect_live(values, blocks);

        self.copy_to(module, destination);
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
    }

    fn copy_to(&mut self, module: &mut Module, destination: Destination) {
        let (mut last, mut copies) = (None::<Op>, Vec::new());
        let (mut next_value, mut next_block) = (0, 0);
        let (values, operands) = (&mut self.values[..], &self.operands[..]);
        for &step in &self.steps {
            let definitions = match step {
                Step::Op { op, block, first_operand, .. } => {
                    let place = match (block, destination) {
                        (None, Destination::Ops(place)) => place,
                        (block, _) => Place::end_of(self.blocks[block.unwrap_or(0) as usize]),
                    };
                    let numbers = &operands[first_operand as usize..];
                    let operand = |_: &Module, index: usize| values[numbers[index] as usize];
                    let successor = |block| self.blocks[self.block_numbers[&block] as usize];
                    let copy = module.copy_op(op, (operand, successor), &[], place);
                    last = Some(copy);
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
            match *definitions {
                [only] => values[next_value] = only,
                [] => {}
                _ => values[next_value..][..definitions.len()].copy_from_slice(definitions),
            }
            next_value += definitions.len();
        }
        let mut numbers = self.operands.iter();
        for op in copies {
            for (index, &number) in (0..op.operands(module).len()).zip(&mut numbers) {
                module.set_use(Use { op, index }, self.values[number as usize]);
            }
        }
    }
}

/// Numbers values in the order in which it meets them.
struct Numbering {
    values: Vec<Value>,
    /// By slot. An entry counts only where `values` points back to it, so junk does no harm.
    numbers: Vec<u32>,
}

impl Numbering {
    #[inline(always)]
    fn number(&mut self, value: Value) -> u32 {
        match self.numbers.get(value.slot()) {
            Some(&number) if self.values.get(number as usize) == Some(&value) => number,
            _ => self.add(value),
        }
    }

    #[inline(always)]
    fn add(&mut self, value: Value) -> u32 {
        if self.numbers.len() <= value.slot() {
            self.numbers.resize(value.slot() + 256, 0);
        }
        self.numbers[value.slot()] = self.values.len() as u32;
        self.values.push(value);
        self.numbers[value.slot()]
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
