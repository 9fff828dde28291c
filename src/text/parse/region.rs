//! Regions, blocks and their arguments.

use super::location::{Located, Trailing};
use super::{Operand, Parsed, Parser};
use crate::ir::{Block, Location, OpState, Region, Traits, Type};
use crate::text::MAX_REGION_DEPTH;

/// An argument of an entry block that is named before its region, as a loop's induction variable is.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// Its type, to be set before the region is read.
    pub ty: Type,
    name: Operand,
    location: Trailing,
}

impl Parser<'_> {
    /// Reads `%name`, as an argument of the type `ty`.
    #[inline]
    pub fn argument(&mut self, ty: Type) -> Parsed<Argument> {
        let location = Trailing::Known(self.location());
        Ok(Argument { ty, name: self.value_name()?, location })
    }

    /// Reads `%name: type`.
    pub fn typed_argument(&mut self) -> Parsed<Argument> {
        let argument = self.argument(Type::INDEX)?;
        self.expect(":")?;
        Ok(Argument { ty: self.ty()?, ..argument })
    }

    /// Reads the `loc(…)` of `argument`, if there is one.
    #[inline]
    pub fn argument_location(&mut self, argument: &mut Argument) -> Parsed<()> {
        self.trailing_location(&mut argument.location)
    }

    /// Reads `{ … }`. With `arguments`, the entry block has those and no label.
    pub fn region(&mut self, arguments: &[Argument]) -> Parsed<Region> {
        let (region, mut block) = self.open_region(arguments)?;
        loop {
            match (self.peek(), block) {
                (b'}', _) => break,
                (b'^', _) | (_, None) => block = Some(self.block_header(region)?),
                (_, Some(block)) => self.op(block)?,
            }
        }
        self.skip("}");
        self.close_scope()?;
        Ok(region)
    }

    fn open_region(&mut self, arguments: &[Argument]) -> Parsed<(Region, Option<Block>)> {
        if self.scopes.depth() > MAX_REGION_DEPTH {
            return Err(self.error(format!("regions nest more than {MAX_REGION_DEPTH} deep")));
        }
        self.expect("{")?;
        self.scopes.open();
        let region = self.module.new_region();
        if arguments.is_empty() && (self.at("}") || self.at("^")) {
            return Ok((region, None));
        } else if self.at("^") {
            return Err(self.error("an entry block whose arguments are named above has no label"));
        }
        let block = self.module.new_block();
        self.module.push_block(region, block);
        arguments.iter().try_for_each(|argument| self.add_argument(block, argument))?;
        Ok((region, Some(block)))
    }

    fn block_header(&mut self, region: Region) -> Parsed<Block> {
        let block = self.label()?;
        self.module.push_block(region, block);
        if self.at("(") {
            self.list::<(), ()>("(", ")", |parser| {
                let mut argument = parser.typed_argument()?;
                parser.argument_location(&mut argument)?;
                parser.add_argument(block, &argument)
            })?;
        }
        self.expect(":")?;
        Ok(block)
    }

    #[inline]
    fn add_argument(&mut self, block: Block, argument: &Argument) -> Parsed<()> {
        let value = self.module.push_argument(block, argument.ty, argument.location.so_far());
        self.defer(argument.location, Located::Argument(value));
        self.define(argument.name, value, 1)
    }

    /// A region without blocks, for one that is not written.
    pub fn empty_region(&mut self) -> Region {
        self.module.new_region()
    }

    /// The last block of `region`, which gets an empty one if it has none.
    pub fn ensure_block(&mut self, region: Region) -> Block {
        region.blocks(&self.module).last().unwrap_or_else(|| {
            let block = self.module.new_block();
            self.module.push_block(region, block);
            block
        })
    }

    /// Ends `region` with the op `name`, with nothing in it, unless a terminator ends it already.
    pub fn ensure_terminator(&mut self, region: Region, name: &str, location: Location) {
        let block = self.ensure_block(region);
        let module = &mut self.module;
        if !block.last_op(module).is_some_and(|op| op.has_traits(module, Traits::TERMINATOR)) {
            let state = OpState::new(module.op_name(name));
            let regions = state.name.definition(module).map_or(0, |known| known.least_regions());
            let regions: Vec<_> = (0..regions).map(|_| module.new_region()).collect();
            module.push_op(block, &state, &regions, location);
            for region in regions {
                self.ensure_block(region);
            }
        }
    }
}
