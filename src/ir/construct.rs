//! Making ops, blocks and values.

use super::arena::NONE;
use super::block::{BlockData, RegionData};
use super::journal::Undo;
use super::op::{OpContents, OpDetails, OpNode};
use super::pool::{List, by_len};
use super::value::{ARGUMENT, ValueData};
use super::{
    Block, Event, InsertPoint, Location, Module, Op, OpName, OpParts, OpState, Place, Region, Type,
    Value,
};

impl Module {
    /// Makes an op with empty regions.
    #[track_caller]
    pub(crate) fn create_op(
        &mut self,
        parts: &OpParts<'_>,
        location: Location,
        at: InsertPoint,
    ) -> Op {
        let place = at.place(self);
        self.expect_live(parts.operands, parts.successors);
        let op = self.new_op(parts, location);
        if parts.region_count > 0 {
            self.give_regions(op, parts.region_count, |module, _| module.new_region());
        }
        self.place_new_op(op, place)
    }

    /// Makes an op like `original`, with empty regions. `operand` gives each operand by its index,
    /// and `successor` maps each successor; both must return live handles. Each of `more` adds an
    /// operand, and a result of its type.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn copy_op(
        &mut self,
        original: Op,
        (operand, successor): (impl Fn(&Self, usize) -> Value, impl Fn(Block) -> Block),
        more: &[Value],
        place: Place,
    ) -> Op {
        let OpNode { name, regions, .. } = *original.data(self);
        let mut contents = self.op_contents[original.0.slot as usize];
        let (operands, results) = (contents.operands, contents.results);
        let op = self.new_node(name);
        contents.operands = self.new_uses(
            op.0.slot,
            operands.len as usize + more.len(),
            #[inline(always)]
            |module, index| match index.checked_sub(operands.len as usize) {
                Some(index) if !more.is_empty() => more[index],
                _ => operand(module, index),
            },
        );
        contents.results = self.values_like(op.0.slot, 0, results, more);
        if contents.successors.len > 0 {
            let successors = self.successor_lists[contents.successors].iter();
            let successors: Vec<Block> = successors.copied().map(successor).collect();
            contents.successors = self.new_branches(op.0.slot, &successors);
        }
        self.set_contents(op, contents);
        if regions.len > 0 {
            self.give_regions(op, regions.len as usize, |module, _| module.new_region());
        }
        self.place_new_op(op, place)
    }

    /// Makes a block in `region`, before `next` or at the end.
    pub(crate) fn create_block(
        &mut self,
        region: Region,
        next: Option<Block>,
        mut arguments: impl ExactSizeIterator<Item = (Type, Location)>,
    ) -> Block {
        let region = region.live_slot(self);
        let next = next.map_or(NONE, |next| next.live_slot(self));
        let (block, locations) = (self.new_block(), self.location_lists.allocate(arguments.len()));
        let arguments =
            self.new_values(block.0.slot, ARGUMENT, arguments.len(), |module, index| {
                let (ty, location) = arguments.next().expect("the length is exact");
                module.location_lists[locations][index] = location;
                ty
            });
        self.place_new_block(block, (arguments, locations), region, next)
    }

    /// Appends to `region` an empty block with arguments like those of `original`, and like `more`,
    /// which must be live.
    pub(crate) fn copy_block(&mut self, original: Block, more: &[Value], region: Region) -> Block {
        let (original, region) = (*original.data(self), region.live_slot(self));
        let block = self.new_block();
        let arguments = self.values_like(block.0.slot, ARGUMENT, original.arguments, more);
        let locations = self.location_lists.allocate(arguments.len as usize);
        for index in 0..locations.len {
            let location = match index.checked_sub(original.locations.len) {
                Some(index) => more[index as usize].location(self),
                None => self.location_lists.items[(original.locations.start + index) as usize],
            };
            self.location_lists.items[(locations.start + index) as usize] = location;
        }
        self.place_new_block(block, (arguments, locations), region, NONE)
    }

    /// Panics, before an edit has changed anything, if it would refer to something erased.
    #[inline]
    #[track_caller]
    pub(crate) fn expect_live(&self, operands: &[Value], successors: &[Block]) {
        for operand in operands {
            operand.data(self);
        }
        for successor in successors {
            successor.data(self);
        }
    }

    #[inline(always)]
    fn place_new_op(&mut self, op: Op, Place { block, next }: Place) -> Op {
        self.link_op(op.0.slot, block, next);
        self.log(Undo::CreatedOp(op));
        self.notify(Event::OpInserted(op));
        op
    }

    #[inline]
    fn place_new_block(
        &mut self,
        block: Block,
        lists: (List, List),
        region: u32,
        next: u32,
    ) -> Block {
        let data = &mut self.blocks[block.0.slot];
        (data.arguments, data.locations) = lists;
        self.link_block(block.0.slot, region, next);
        self.log(Undo::CreatedBlock(block));
        self.notify(Event::BlockInserted(block));
        block
    }

    /// Makes an op that is in no block yet, and has no regions yet.
    #[inline(always)]
    pub(super) fn new_op(&mut self, parts: &OpParts<'_>, location: Location) -> Op {
        let OpParts { name, operands, result_types, properties, attributes, successors, .. } =
            *parts;
        let op = self.new_node(name);
        let slot = op.0.slot;
        let contents = OpContents {
            order: 0,
            operands: self.new_uses(slot, operands.len(), |_, index| operands[index]),
            results: self.new_values(slot, 0, result_types.len(), |_, index| result_types[index]),
            successors: self.new_branches(slot, successors),
            details: OpDetails { properties, attributes, location },
        };
        self.set_contents(op, contents);
        op
    }

    #[inline(always)]
    fn new_node(&mut self, name: OpName) -> Op {
        let regions = List::default();
        Op(self.ops.insert(OpNode { name, block: NONE, previous: NONE, next: NONE, regions }))
    }

    #[inline(always)]
    fn set_contents(&mut self, op: Op, contents: OpContents) {
        match self.op_contents.get_mut(op.0.slot as usize) {
            Some(reused) => *reused = contents,
            None => self.op_contents.push(contents),
        }
    }

    /// Gives `op` its `count` regions, which no op holds yet.
    pub(super) fn give_regions(
        &mut self,
        op: Op,
        count: usize,
        region: impl Fn(&mut Self, usize) -> Region,
    ) {
        let list = self.region_lists.allocate(count);
        for position in 0..list.len {
            let region = region(self, position as usize);
            self.region_lists.items[(list.start + position) as usize] = region;
            let data = &mut self.regions[region.0.slot];
            (data.op, data.position) = (op.0.slot, position);
        }
        self.ops[op.0.slot].regions = list;
    }

    /// The results of the op `owner` or, where `kind` is [`ARGUMENT`], the arguments of that block.
    #[inline(always)]
    fn new_values(
        &mut self,
        owner: u32,
        kind: u32,
        count: usize,
        mut type_at: impl FnMut(&mut Self, usize) -> Type,
    ) -> List {
        by_len(
            count,
            #[inline(always)]
            |count| {
                let list = self.value_lists.allocate(count);
                for index in 0..count {
                    let ty = type_at(self, index);
                    let id = self.values.insert(ValueData::new(ty, owner, index as u32 | kind));
                    self.value_lists.items[list.start as usize + index] = Value(id);
                }
                list
            },
        )
    }

    /// [`new_values`](Self::new_values) like `models`, and like `more`.
    #[inline(always)]
    fn values_like(&mut self, owner: u32, kind: u32, models: List, more: &[Value]) -> List {
        self.new_values(
            owner,
            kind,
            models.len as usize + more.len(),
            #[inline(always)]
            |module, index| {
                module.values[module.value_lists.chained(models, more, index).0.slot].ty
            },
        )
    }
}

impl ValueData {
    #[inline]
    fn new(ty: Type, owner: u32, position: u32) -> Self {
        Self { ty, first_use: NONE, owner, position }
    }
}

/// Construction from the inside out, in the order of the text. A parser alone may use it: the
/// parts are detached for a while, and nothing is logged or notified.
impl Module {
    /// A region that no op holds yet.
    #[inline]
    pub(crate) fn new_region(&mut self) -> Region {
        let data = RegionData { op: NONE, position: 0, first_block: NONE, last_block: NONE };
        Region(self.regions.insert(data))
    }

    /// A block that no region holds yet.
    #[inline]
    pub(crate) fn new_block(&mut self) -> Block {
        Block(self.blocks.insert(BlockData {
            region: NONE,
            previous: NONE,
            next: NONE,
            first_op: NONE,
            last_op: NONE,
            arguments: List::default(),
            locations: List::default(),
            branches: List::default(),
        }))
    }

    pub(crate) fn push_block(&mut self, region: Region, block: Block) {
        self.link_block(block.0.slot, region.0.slot, NONE);
    }

    pub(crate) fn push_argument(&mut self, block: Block, ty: Type, location: Location) -> Value {
        let BlockData { arguments, locations, .. } = &mut self.blocks[block.0.slot];
        self.location_lists.push(locations, location);
        let data = ValueData::new(ty, block.0.slot, arguments.len | ARGUMENT);
        let argument = Value(self.values.insert(data));
        self.value_lists.push(arguments, argument);
        argument
    }

    /// Appends an op that holds `regions`; `state.region_count` is ignored.
    pub(crate) fn push_op(
        &mut self,
        block: Block,
        state: &OpState,
        regions: &[Region],
        location: Location,
    ) -> Op {
        let op = self.new_op(&state.into(), location);
        if !regions.is_empty() {
            self.give_regions(op, regions.len(), |_, position| regions[position]);
        }
        self.link_op(op.0.slot, block.0.slot, NONE);
        op
    }

    /// A stand-in for a value that is used before its definition. It has a type and no owner.
    pub(crate) fn new_placeholder(&mut self, ty: Type) -> Value {
        Value(self.values.insert(ValueData::new(ty, NONE, 0)))
    }

    pub(crate) fn resolve_placeholder(&mut self, placeholder: Value, definition: Value) {
        self.redirect_uses(placeholder, definition);
        self.values.set_live(placeholder.0.slot, false);
        self.values.release(placeholder.0.slot);
    }
}
