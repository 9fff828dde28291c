//! Making ops, blocks and values.

use smallvec::SmallVec;

use super::arena::NONE;
use super::block::{BlockData, RegionData};
use super::journal::Undo;
use super::op::{OpContents, OpDetails, OpNode};
use super::pool::List;
use super::value::{ARGUMENT, ValueData};
use super::{
    Attribute, Block, Event, Location, Module, Op, OpName, Region, Type, Types, Value, Values,
};

/// A place between ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InsertPoint {
    /// Just before an op.
    Before(Op),
    /// Just after an op.
    After(Op),
    /// Before the first op of a block.
    Start(Block),
    /// After the last op of a block.
    End(Block),
}

impl InsertPoint {
    /// The block of this place, and the op that follows it. `None` beside the module's root.
    #[inline]
    pub fn resolve(self, module: &Module) -> Option<(Block, Option<Op>)> {
        Some(match self {
            Self::Before(op) => (op.parent_block(module)?, Some(op)),
            Self::After(op) => (op.parent_block(module)?, op.next(module)),
            Self::Start(block) => (block, block.first_op(module)),
            Self::End(block) => (block, None),
        })
    }
}

/// Everything that an op is made from.
#[derive(Clone, Debug)]
pub struct OpState {
    /// Which op to make.
    pub name: OpName,
    /// The values that it reads.
    pub operands: Values,
    /// The types of its results.
    pub result_types: Types,
    /// Its inherent attributes, as a dictionary.
    pub properties: Attribute,
    /// Its discardable attributes, as a dictionary.
    pub attributes: Attribute,
    /// The blocks that it may branch to.
    pub successors: SmallVec<[Block; 2]>,
    /// How many regions it holds. They start empty.
    pub region_count: usize,
}

impl OpState {
    /// An op with nothing but a name.
    #[inline]
    pub fn new(name: OpName) -> Self {
        Self {
            name,
            operands: Values::new(),
            result_types: Types::new(),
            properties: Attribute::EMPTY,
            attributes: Attribute::EMPTY,
            successors: SmallVec::new(),
            region_count: 0,
        }
    }

    /// What makes an op like `op`, with empty regions.
    #[inline]
    pub fn of(module: &Module, op: Op) -> Self {
        Self {
            name: op.op_name(module),
            operands: Values::from_slice(op.operands(module)),
            result_types: op.result_types(module).collect(),
            properties: op.properties(module),
            attributes: op.attributes(module),
            successors: SmallVec::from_slice(op.successors(module)),
            region_count: op.regions(module).len(),
        }
    }
}

impl Module {
    /// Makes an op with empty regions in `block`, before `next` or at the end.
    #[inline]
    #[track_caller]
    pub(crate) fn create_op(
        &mut self,
        state: &OpState,
        location: Location,
        block: Block,
        next: Option<Op>,
    ) -> Op {
        let block = block.live_slot(self);
        let next = next.map_or(NONE, |next| next.live_slot(self));
        self.expect_live(&state.operands, &state.successors);
        let regions: SmallVec<[Region; 2]> =
            (0..state.region_count).map(|_| self.new_region()).collect();
        let op = self.new_op(state, &regions, location);
        self.place_new_op(op, block, next)
    }

    /// [`create_op`](Self::create_op) for a copy of `original`, from pool to pool.
    #[inline]
    #[track_caller]
    pub(crate) fn copy_op(
        &mut self,
        original: Op,
        (operand, successor): (impl Fn(Value) -> Value, impl Fn(Block) -> Block),
        (block, next): (Block, Option<Op>),
    ) -> Op {
        let block = block.live_slot(self);
        let next = next.map_or(NONE, |next| next.live_slot(self));
        let (mut contents, node) = (*original.contents(self), self.ops[original.0.slot]);
        contents.operands = self.operands.map(contents.operands, operand);
        contents.successors = self.successor_lists.map(contents.successors, successor);
        self.expect_live(
            &self.operands[contents.operands],
            &self.successor_lists[contents.successors],
        );
        let id = self.ops.insert(node);
        self.ops[id.slot].regions = self.region_lists.map(node.regions, |region| {
            let data = RegionData {
                op: id.slot,
                first_block: NONE,
                last_block: NONE,
                ..self.regions[region.0.slot]
            };
            Region(self.regions.insert(data))
        });
        contents.results = self.value_lists.map(contents.results, |result| {
            let data = ValueData { first_use: NONE, owner: id.slot, ..self.values[result.0.slot] };
            Value(self.values.insert(data))
        });
        self.set_contents(id.slot, contents);
        self.link_references(id.slot);
        self.place_new_op(Op(id), block, next)
    }

    #[inline]
    fn set_contents(&mut self, op: u32, contents: OpContents) {
        match self.op_contents.get_mut(op as usize) {
            Some(reused) => *reused = contents,
            None => self.op_contents.push(contents),
        }
    }

    #[inline]
    fn place_new_op(&mut self, op: Op, block: u32, next: u32) -> Op {
        self.link_op(op.0.slot, block, next);
        self.log(Undo::CreatedOp(op));
        self.notify(Event::OpInserted(op));
        op
    }

    /// Makes a block in `region`, before `next` or at the end.
    pub(crate) fn create_block(
        &mut self,
        region: Region,
        next: Option<Block>,
        arguments: &[(Type, Location)],
    ) -> Block {
        let region = region.live_slot(self);
        let next = next.map_or(NONE, |next| next.live_slot(self));
        let block = self.new_block();
        let arguments = arguments.iter().enumerate().map(|(position, &(ty, location))| {
            let data = ValueData::new(ty, block.0.slot, position as u32 | ARGUMENT, location);
            Value(self.values.insert(data))
        });
        self.blocks[block.0.slot].arguments = self.value_lists.collect(arguments);
        self.link_block(block.0.slot, region, next);
        self.log(Undo::CreatedBlock(block));
        self.notify(Event::BlockInserted(block));
        block
    }

    /// Panics, before an edit has changed anything, if it would refer to something erased.
    #[inline]
    #[track_caller]
    pub(super) fn expect_live(&self, operands: &[Value], successors: &[Block]) {
        for operand in operands {
            operand.data(self);
        }
        for successor in successors {
            successor.data(self);
        }
    }

    /// Makes an op that is in no block yet, and hands it `regions`.
    #[inline]
    pub(super) fn new_op(&mut self, state: &OpState, regions: &[Region], location: Location) -> Op {
        let id = self.ops.insert(OpNode {
            name: state.name,
            block: NONE,
            previous: NONE,
            next: NONE,
            regions: self.region_lists.insert(regions),
        });
        for (position, region) in (0..).zip(regions) {
            let data = &mut self.regions[region.0.slot];
            (data.op, data.position) = (id.slot, position);
        }
        let results = state.result_types.iter().enumerate().map(|(position, &ty)| {
            Value(self.values.insert(ValueData::new(ty, id.slot, position as u32, location)))
        });
        let contents = OpContents {
            order: 0,
            operands: List::default(),
            results: self.value_lists.collect(results),
            successors: List::default(),
            details: OpDetails {
                properties: state.properties,
                attributes: state.attributes,
                location,
            },
        };
        self.set_contents(id.slot, contents);
        self.store_references(id.slot, &state.operands, &state.successors);
        Op(id)
    }
}

impl ValueData {
    #[inline]
    fn new(ty: Type, owner: u32, position: u32, location: Location) -> Self {
        Self { ty, first_use: NONE, owner, position, location }
    }
}

/// Construction from the inside out, in the order of the text. A parser alone may use it: the
/// parts are detached for a while, and nothing is logged or notified.
impl Module {
    /// A region that no op holds yet.
    pub(crate) fn new_region(&mut self) -> Region {
        let data = RegionData { op: NONE, position: 0, first_block: NONE, last_block: NONE };
        Region(self.regions.insert(data))
    }

    /// A block that no region holds yet.
    pub(crate) fn new_block(&mut self) -> Block {
        Block(self.blocks.insert(BlockData {
            region: NONE,
            previous: NONE,
            next: NONE,
            first_op: NONE,
            last_op: NONE,
            arguments: List::default(),
            branches: List::default(),
        }))
    }

    pub(crate) fn push_block(&mut self, region: Region, block: Block) {
        self.link_block(block.0.slot, region.0.slot, NONE);
    }

    pub(crate) fn push_argument(&mut self, block: Block, ty: Type, location: Location) -> Value {
        let arguments = &mut self.blocks[block.0.slot].arguments;
        let data = ValueData::new(ty, block.0.slot, arguments.len | ARGUMENT, location);
        let argument = Value(self.values.insert(data));
        self.value_lists.push(arguments, argument);
        argument
    }

    /// Appends an op that holds `regions`; `state.region_count` is ignored.
    #[inline]
    pub(crate) fn push_op(
        &mut self,
        block: Block,
        state: &OpState,
        regions: &[Region],
        location: Location,
    ) -> Op {
        let op = self.new_op(state, regions, location);
        self.link_op(op.0.slot, block.0.slot, NONE);
        op
    }

    /// A stand-in for a value that is used before its definition. It has a type and no owner.
    pub(crate) fn new_placeholder(&mut self, ty: Type) -> Value {
        Value(self.values.insert(ValueData::new(ty, NONE, 0, Location::UNKNOWN)))
    }

    pub(crate) fn resolve_placeholder(&mut self, placeholder: Value, definition: Value) {
        self.redirect_uses(placeholder, definition);
        self.values.set_live(placeholder.0.slot, false);
        self.values.release(placeholder.0.slot);
    }
}
