//! Writing down each edit.

use std::io::{self, Write};

use crate::ir::{Block, Event, Listener, Module, Op, Value, ValueOwner};

/// A listener that writes a line for each event. It names an op by its kind, line and column:
///
/// ```text
/// replace arith.addi@4:8 with [argument 0 of func.func@1:1]
/// operands of func.return@5:3 are [argument 0 of func.func@1:1]
/// erase arith.addi@4:8
/// ```
#[derive(Debug)]
pub struct Logger<W> {
    output: io::Result<W>,
}

impl<W: Write> Logger<W> {
    /// A logger that writes to `output`, such as [`io::stderr()`] or a `Vec<u8>`.
    pub fn new(output: W) -> Self {
        Self { output: Ok(output) }
    }

    /// The output, or the error that ended the writing.
    pub fn finish(self) -> io::Result<W> {
        self.output
    }
}

impl<W: Write + Send + Sync + 'static> Listener for Logger<W> {
    fn notify(&mut self, module: &Module, event: Event<'_>) {
        if let Ok(output) = &mut self.output
            && let Err(error) = output.write_all((describe(module, event) + "\n").as_bytes())
        {
            self.output = Err(error);
        }
    }
}

fn describe(module: &Module, event: Event<'_>) -> String {
    let name = |op: Op| match op.location(module).file_range(module) {
        Some(range) => format!("{}@{}:{}", op.name(module), range.start_line, range.start_column),
        None => op.name(module).into(),
    };
    let holder = |block: Block| name(block.parent_op(module));
    let value = |value: &Value| match value.owner(module) {
        ValueOwner::Op(op) => format!("result {} of {}", value.position(module), name(op)),
        ValueOwner::Block(block) => {
            format!("argument {} of {}", value.position(module), holder(block))
        }
    };
    let list = |values: &[Value]| values.iter().map(value).collect::<Vec<_>>().join(", ");
    match event {
        Event::OpInserted(op) => format!("insert {}", name(op)),
        Event::OpMoved { op, from } => format!("move {} from {}", name(op), holder(from)),
        Event::OperandsChanged { op, .. } => {
            format!("operands of {} are [{}]", name(op), list(op.operands(module)))
        }
        Event::OpModified(op) => format!("modify {}", name(op)),
        Event::OpReplacing { op, values } => {
            format!("replace {} with [{}]", name(op), list(values))
        }
        Event::OpErasing(op) => format!("erase {}", name(op)),
        Event::BlockInserted(block) => format!("insert block in {}", holder(block)),
        Event::BlockMoved { block, from } => {
            format!("move block from {} to {}", name(from.parent_op(module)), holder(block))
        }
        Event::ArgumentsChanged(block) => format!("change block arguments in {}", holder(block)),
        Event::BlockErasing(block) => format!("erase block in {}", holder(block)),
    }
}
