//! Descriptions of ops that are yet to be made.

use smallvec::SmallVec;

use super::{Attribute, Block, Module, Op, OpName, Type, Types, Value, Values};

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

/// An [`OpState`] that borrows its lists, which makes it cheaper.
#[derive(Clone, Copy)]
pub(crate) struct OpParts<'a> {
    pub(crate) name: OpName,
    pub(crate) operands: &'a [Value],
    pub(crate) result_types: &'a [Type],
    pub(crate) properties: Attribute,
    pub(crate) attributes: Attribute,
    pub(crate) successors: &'a [Block],
    pub(crate) region_count: usize,
}

impl<'a> OpParts<'a> {
    /// An op without attributes, successors or regions.
    #[inline]
    pub(crate) fn plain(name: OpName, operands: &'a [Value], result_types: &'a [Type]) -> Self {
        let (properties, attributes) = (Attribute::EMPTY, Attribute::EMPTY);
        Self {
            name,
            operands,
            result_types,
            properties,
            attributes,
            successors: &[],
            region_count: 0,
        }
    }
}

impl<'a> From<&'a OpState> for OpParts<'a> {
    #[inline]
    fn from(state: &'a OpState) -> Self {
        Self {
            name: state.name,
            operands: &state.operands,
            result_types: &state.result_types,
            properties: state.properties,
            attributes: state.attributes,
            successors: &state.successors,
            region_count: state.region_count,
        }
    }
}
