//! Regions and blocks, and the loop that fills the holes which ops leave for them.

use std::io;

use super::alias::Item;
use super::{Printer, Sink};
use crate::ir::{Block, Op, Region, Traits, Value};
use crate::text::MAX_REGION_DEPTH;

/// The output is handed on whenever it is this long.
const CHUNK: usize = 1 << 15;

/// What is printed of a region's entry block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegionStyle {
    /// Its label, if it has arguments. Without, the op's syntax has to name them.
    pub arguments: bool,
    /// Its terminator. Without, the parser has to put that back.
    pub terminator: bool,
}

impl RegionStyle {
    /// Everything.
    pub const FULL: Self = Self { arguments: true, terminator: true };
}

pub(super) struct Hole {
    /// Its place in the output.
    at: usize,
    region: Region,
    style: RegionStyle,
    /// Whether an empty entry block gets its label, which tells it from no block.
    labels_empty: bool,
    default_dialect: &'static str,
}

enum Task {
    /// Print the last so many of the waiting bytes.
    Text(usize),
    Open(Hole),
    /// Print `block` from the op `next` on, then the blocks after it, and close the region.
    Continue {
        block: Block,
        next: Option<Op>,
        hidden: Option<Op>,
        default_dialect: &'static str,
    },
}

impl Printer<'_> {
    /// Prints `{ … }`.
    pub fn region(&mut self, region: Region, style: RegionStyle) -> &mut Self {
        self.hole(region, style, false)
    }

    pub(super) fn hole(
        &mut self,
        region: Region,
        style: RegionStyle,
        labels_empty: bool,
    ) -> &mut Self {
        let at = self.out.len();
        self.holes.push(Hole { at, region, style, labels_empty, default_dialect: "" });
        self
    }

    /// Starts a new line, indented as the op is.
    #[inline]
    pub fn newline(&mut self) -> &mut Self {
        const BLANK_LINE: [u8; 32] = *b"\n                               ";
        // The indentation stops growing where no text can nest, which keeps the output linear.
        let len = 1 + 2 * self.depth.min(MAX_REGION_DEPTH);
        self.out.push_block(&BLANK_LINE, len.min(BLANK_LINE.len()));
        for done in (BLANK_LINE.len()..len).step_by(32) {
            self.out.push_block(&[b' '; 32], (len - done).min(32));
        }
        self
    }

    /// Prints `op` and all that it holds. The last piece stays in the output.
    pub(super) fn tree(&mut self, op: Op, sink: Sink<'_>) -> io::Result<()> {
        let (mut tasks, mut waiting) = (Vec::new(), Vec::new());
        self.default_dialect = "builtin";
        let inner = self.op(op);
        self.postpone(inner, &mut tasks, &mut waiting);
        while let Some(task) = tasks.pop() {
            match task {
                Task::Text(len) => {
                    let start = waiting.len() - len;
                    self.out.extend_from_slice(&waiting[start..]);
                    waiting.truncate(start);
                }
                Task::Open(hole) => tasks.extend(self.open(&hole)),
                Task::Continue { block, mut next, hidden, default_dialect } => {
                    self.default_dialect = default_dialect;
                    let mut inner = "";
                    while let Some(op) =
                        next.filter(|&op| self.holes.is_empty() && Some(op) != hidden)
                    {
                        if self.out.len() >= CHUNK {
                            sink(&self.out)?;
                            self.out.truncate(0);
                        }
                        inner = self.newline().op(op);
                        next = op.next(self.module);
                    }
                    if self.holes.is_empty() {
                        tasks.extend(self.leave(block, default_dialect));
                    } else {
                        tasks.push(Task::Continue { block, next, hidden, default_dialect });
                        self.postpone(inner, &mut tasks, &mut waiting);
                    }
                }
            }
        }
        Ok(())
    }

    /// Cuts the op that was just printed at its holes.
    fn postpone(
        &mut self,
        default_dialect: &'static str,
        tasks: &mut Vec<Task>,
        waiting: &mut Vec<u8>,
    ) {
        while let Some(hole) = self.holes.pop() {
            if hole.at < self.out.len() {
                tasks.push(Task::Text(self.out.len() - hole.at));
                waiting.extend_from_slice(&self.out[hole.at..]);
                self.out.truncate(hole.at);
            }
            tasks.push(Task::Open(Hole { default_dialect, ..hole }));
        }
    }

    fn open(&mut self, hole: &Hole) -> Option<Task> {
        let module = self.module;
        let Some(block) = hole.region.entry(module) else {
            self.text("{").newline().text("}");
            return None;
        };
        let next = block.first_op(module);
        self.text("{");
        if (hole.style.arguments && !block.arguments(module).is_empty())
            || (hole.labels_empty && next.is_none())
        {
            self.newline().block_header(block);
        }
        self.depth += 1;
        let is_hidden =
            |op: &Op| !hole.style.terminator && op.has_traits(module, Traits::TERMINATOR);
        let hidden = block.last_op(module).filter(is_hidden);
        Some(Task::Continue { block, next, hidden, default_dialect: hole.default_dialect })
    }

    fn leave(&mut self, block: Block, default_dialect: &'static str) -> Option<Task> {
        self.depth -= 1;
        let Some(block) = block.next(self.module) else {
            self.newline().text("}");
            return None;
        };
        self.newline().block_header(block);
        self.depth += 1;
        Some(Task::Continue {
            block,
            next: block.first_op(self.module),
            hidden: None,
            default_dialect,
        })
    }

    fn block_header(&mut self, block: Block) {
        let module = self.module;
        self.successor(block);
        if let arguments @ [_, ..] = block.arguments(module) {
            self.text("(").separated(arguments, |printer, &argument| {
                printer
                    .value(argument)
                    .text(": ")
                    .ty(argument.ty(module))
                    .argument_location(argument)
            });
            self.text(")");
        }
        self.text(":");
        let mut predecessors = block.predecessors(module);
        predecessors.sort_unstable_by_key(|&block| self.names.block(block));
        match predecessors.len() {
            0 if block.is_entry(module) => return,
            0 => self.text("  // no predecessors"),
            1 => self.text("  // pred: "),
            count => self.text("  // ").unsigned(count as u64).text(" preds: "),
        };
        self.separated(predecessors, Self::successor);
    }

    /// Prints `^bb1`.
    pub fn successor(&mut self, block: Block) -> &mut Self {
        let number = self.names.block(block);
        self.text("^bb").integer(number.into())
    }

    /// Prints ` loc(…)` for a block's argument, if locations are printed.
    pub fn argument_location(&mut self, argument: Value) -> &mut Self {
        if !self.options.debug_info {
            return self;
        }
        let location = argument.location(self.module);
        if self.is_collecting {
            return self.item(Item::Location(location));
        }
        self.text(" loc(").location_in_full(location).text(")")
    }
}
