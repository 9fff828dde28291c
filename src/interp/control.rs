//! Emitting control flow: jumps, loops, regions of several blocks, calls.

use std::sync::Arc;

use smallvec::SmallVec;

use super::code::{Callee, Counter, Instruction, append};
use super::fingerprint::hash;
use super::translate::Task;
use super::unknown::callee_name;
use super::{Fault, Meaning, Register, ScalarKind, Translator};
use crate::ir::{Block, Op, Traits, Value};

/// A place in the code that jumps can name before it is [bound](Translator::bind).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

/// One induction variable, which runs from `lower` up to `upper` in steps of `step`.
#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    /// The variable, an integer or `index`.
    pub induction: Value,
    /// Its first value.
    pub lower: Register,
    /// What it stays below.
    pub upper: Register,
    /// What is added to it.
    pub step: Register,
}

/// How a counted loop runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// In order, on signed bounds.
    Signed,
    /// In order, on unsigned bounds.
    Unsigned,
    /// In ascending order on signed bounds, though any order would be valid.
    Parallel,
}

/// Code that pays for its ops each time that it runs: a function, a loop's body or a block.
pub(super) struct Section {
    pub(super) op: Op,
    pub(super) cost: u32,
    /// Whether stack buffers end with it, and whether it may make one.
    is_scope: bool,
    pub(super) allocates: bool,
    /// The instruction that pays, where that stands at the start.
    payment: Option<usize>,
    /// The loops that end with it, outermost first: the step, the exit, and whether it is watched.
    loops: SmallVec<[(Instruction, Label, bool); 1]>,
}

impl Section {
    pub(super) fn new(op: Op, is_scope: bool) -> Self {
        Self { op, cost: 0, is_scope, allocates: false, payment: None, loops: SmallVec::new() }
    }
}

impl<'m> Translator<'m> {
    /// A new label, which must be bound before the function ends.
    pub fn label(&mut self) -> Label {
        Label(append(&mut self.labels, u32::MAX))
    }

    /// Makes `label` name the next instruction.
    pub fn bind(&mut self, label: Label) {
        self.fence = self.code.instructions.len();
        self.labels[label.0 as usize] = self.fence as u32;
    }

    /// Emits a jump. One that goes back must stay within a [`cycle`](Self::cycle).
    pub fn jump(&mut self, label: Label) {
        self.emit(Instruction::Jump { target: label.0 });
    }

    /// Emits a jump that is taken if the `i1` `condition` is false.
    pub fn jump_unless(&mut self, condition: Value, label: Label) {
        let (condition, target) = (self.register(condition), label.0);
        let instruction = match self.take_comparison(condition) {
            Some((test, lhs, rhs)) => Instruction::JumpUnlessCompare { test, lhs, rhs, target },
            None => Instruction::JumpUnless { condition: condition.0, target },
        };
        self.emit(instruction);
    }

    /// Emits a jump to the label of the first case that equals `selector`, if there is one.
    pub fn switch(&mut self, selector: Value, cases: impl IntoIterator<Item = (i64, Label)>) {
        let mut table: Vec<_> = cases.into_iter().map(|(case, label)| (case, label.0)).collect();
        table.sort_by_key(|&(case, _)| case);
        table.dedup_by_key(|(case, _)| *case);
        let (selector, table) = (self.register(selector).0, append(&mut self.code.tables, table));
        self.emit(Instruction::Switch { selector, table });
    }

    /// Emits a branch to another block of the current op's region.
    pub fn branch(&mut self, block: Block, arguments: &[Register]) {
        self.assign(block.arguments(self.module), arguments);
        let label = self.block_label(block);
        self.jump(label);
    }

    /// Emits the head of a nest of counted loops, the first dimension outermost, and queues the
    /// ops of `body` and then `end`, which translates the terminator.
    ///
    /// A bound that is poison, a step that is not positive and an induction variable that overflows
    /// are undefined behaviour.
    pub fn repeat(
        &mut self,
        dimensions: &[Dimension],
        schedule: Schedule,
        body: Block,
        end: impl FnOnce(&mut Self) + 'm,
    ) -> Result<(), Fault> {
        let module = self.module;
        let kind = |dimension: &Dimension| ScalarKind::of(module, dimension.induction.ty(module));
        if dimensions.iter().any(|dimension| !matches!(kind(dimension), ScalarKind::Int(_))) {
            return Err(Fault::unsupported("its induction variable does not have 1 to 64 bits"));
        }
        let (unsigned, is_parallel) =
            (schedule == Schedule::Unsigned, schedule == Schedule::Parallel);
        // The inner bounds must be valid even if an outer dimension is empty.
        for dimension in dimensions.iter().skip(1) {
            let next = self.label();
            self.begin(dimension, unsigned, next);
            self.bind(next);
        }
        let is_watched = self.options.record_accesses || (is_parallel && self.options.detect_races);
        let mut section =
            Section::new(self.op, self.op.has_traits(module, Traits::ALLOCATION_SCOPE));
        for dimension in dimensions {
            let (head, exit) = (self.label(), self.label());
            if is_watched {
                self.emit(Instruction::WatchLoop { is_parallel });
            }
            let counter = Counter { target: head.0, ..self.begin(dimension, unsigned, exit) };
            self.bind(head);
            if is_watched {
                self.emit(Instruction::WatchIteration { induction: counter.induction });
            }
            let next = match kind(dimension).width() as u8 {
                64 if !unsigned => Instruction::NextSigned64 { cost: 1, counter },
                width => Instruction::Next { unsigned, width, cost: 1, counter },
            };
            section.loops.push((next, exit, is_watched));
        }
        self.sections.push(section);
        self.inline(body);
        self.then(end);
        self.queue(Task::Close);
        Ok(())
    }

    fn begin(&mut self, dimension: &Dimension, unsigned: bool, exit: Label) -> Counter {
        let induction = self.register(dimension.induction).0;
        let (upper, step) = (dimension.upper.0, dimension.step.0);
        let counter = Counter { induction, upper, step, target: exit.0 };
        self.emit(Instruction::Begin { unsigned, lower: dimension.lower.0, counter });
        counter
    }

    /// Emits the head of a loop that is not counted. `body` gets the label to jump back to, and
    /// emits or queues all that belongs to the loop.
    pub fn cycle(&mut self, body: impl FnOnce(&mut Self, Label)) {
        let head = self.label();
        self.open_section(self.op, head);
        body(self, head);
        self.queue(Task::Close);
    }

    fn open_section(&mut self, op: Op, head: Label) {
        self.bind(head);
        let payment = Some(self.code.instructions.len());
        self.sections.push(Section { payment, ..Section::new(op, false) });
        self.op = op;
        self.emit(Instruction::Pay { cost: 0 });
    }

    pub(super) fn close_section(&mut self) {
        let Some(section) = self.sections.pop() else { return };
        self.op = section.op;
        if section.allocates {
            self.emit(Instruction::LeaveScope { depth: self.sections.len() as u32 });
        }
        if let Some(at) = section.payment {
            self.code.instructions[at] = Instruction::Pay { cost: section.cost };
        }
        let mut unpaid = section.cost;
        for (mut next, exit, is_watched) in section.loops.into_iter().rev() {
            if let Instruction::Next { cost, .. } | Instruction::NextSigned64 { cost, .. } =
                &mut next
            {
                *cost = std::mem::replace(&mut unpaid, 1);
            }
            self.emit(next);
            self.bind(exit);
            if is_watched {
                self.emit(Instruction::UnwatchLoop);
            }
        }
    }

    /// The depth of the innermost allocation scope.
    pub(super) fn scope(&self) -> u32 {
        self.sections.iter().rposition(|section| section.is_scope).unwrap_or(0) as u32
    }

    fn block_label(&mut self, block: Block) -> Label {
        let labels = &mut self.labels;
        *self.block_labels.entry(block).or_insert_with(|| Label(append(labels, u32::MAX)))
    }

    /// Queues `block`, terminator and all, and then the rest of its region.
    pub(super) fn lay_out(&mut self, block: Block) {
        let module = self.module;
        // No branch goes to an entry block, so it runs as often as its op does.
        let is_entry = block.is_entry(module);
        if !is_entry {
            let head = self.block_label(block);
            self.open_section(block.parent_op(module), head);
        }
        self.inline(block);
        match block.last_op(module) {
            Some(last) => self.queue(Task::Terminator(last)),
            None => self.fall_out(block.parent_op(module)),
        }
        if !is_entry {
            self.queue(Task::Close);
        }
        if let Some(next) = block.next(module) {
            self.queue(Task::Graph(next));
        }
    }

    pub(super) fn terminate(&mut self, op: Op) {
        let module = self.module;
        let holder = op.parent_op(module).unwrap_or(op);
        let is_terminator = op.has_traits(module, Traits::TERMINATOR);
        let is_known = op.hook::<Meaning>(module).is_some();
        // In a region that is run once, the last op yields unless something else is known of it.
        let yields = if is_terminator { !is_known } else { op.is_opaque(module) };
        if holder != self.function
            && yields
            && op.successors(module).is_empty()
            && op.regions(module).is_empty()
            && op.results(module).is_empty()
        {
            self.op = op;
            if let Err(fault) = self.leave_region() {
                self.fail(fault);
            }
        } else {
            self.translate_op(op);
            if !(is_terminator && is_known) {
                self.then(move |t| t.fall_out(holder));
            }
        }
    }

    /// Emits what happens after the last op of a block that has no terminator.
    fn fall_out(&mut self, holder: Op) {
        let module = self.module;
        let signature = holder.attribute(module, "function_type").and_then(|it| it.as_type(module));
        let returns = signature.and_then(|ty| ty.as_function(module)).map_or(0, |(_, it)| it.len());
        match self.exits.get(&holder) {
            _ if returns + holder.results(module).len() > 0 => {
                self.fail(Fault::unsupported("nothing says what is returned after it"));
            }
            Some(&exit) if holder != self.function => self.jump(exit),
            _ => self.return_from_function(&[]),
        }
    }

    pub(super) fn run_once(&mut self, op: Op) -> Result<(), Fault> {
        let module = self.module;
        let entry = match *op.regions(module) {
            [region] => region.entry(module),
            _ => None,
        };
        let entry = entry.ok_or_else(|| Fault::unsupported("it does not have exactly one body"))?;
        let (arguments, operands) = (entry.arguments(module), op.operands(module));
        self.check_assignable(arguments, operands.get(..arguments.len()).unwrap_or_default())?;
        let (sources, exit) = (self.operands(op), self.label());
        self.assign(arguments, &sources);
        self.exits.insert(op, exit);
        self.queue(Task::Graph(entry));
        self.then(move |t| t.bind(exit));
        Ok(())
    }

    /// Emits the current op as the terminator that leaves a region which is
    /// [run once](Meaning::run_once): its operands become the results of the op around it.
    pub fn leave_region(&mut self) -> Result<(), Fault> {
        let module = self.module;
        let holder = self.op.parent_op(module).unwrap_or(self.op);
        let exit = self.exits.get(&holder).copied();
        let exit =
            exit.ok_or_else(|| Fault::unsupported("nothing says where control goes after it"))?;
        self.check_assignable(holder.results(module), self.op.operands(module))?;
        let sources = self.operands(self.op);
        self.assign(holder.results(module), &sources);
        self.jump(exit);
        Ok(())
    }

    /// Emits the return of `results` from the function.
    pub fn return_from_function(&mut self, results: &[Register]) {
        let list = append(&mut self.code.lists, results.into());
        self.emit(Instruction::Return { list });
    }

    /// Emits a call of `callee`, from the current op's operands to its results. A function is an op
    /// whose first region is its body. A call of one without a body is an event.
    pub fn call(&mut self, callee: Op) {
        if has_body(self.module, callee) {
            let (ports, number) = (self.ports(), self.functions.insert_full(callee).0);
            let call = append(&mut self.code.calls, (ports, Callee::Known(number as u32)));
            return self.emit(Instruction::Call { call });
        }
        let name: Arc<str> = callee_name(self.module, callee).into();
        let attributes = self.fingerprints.attribute(self.module, self.op.attributes(self.module));
        self.act(Box::new(move |step| step.happen(&name, attributes)));
    }

    /// Emits a call of the function whose [token](Self::address) is the current op's first operand,
    /// from its other operands to its results.
    pub fn call_indirect(&mut self) {
        let mut ports = self.ports();
        let callee = Callee::Indirect(ports.inputs.remove(0));
        let call = append(&mut self.code.calls, (ports, callee));
        self.emit(Instruction::Call { call });
    }

    /// The token that stands for `function`. It depends on the names of the function and of the
    /// symbols around it alone.
    pub fn address(&mut self, function: Op) -> u64 {
        let names = function.ancestors(self.module).map(|op| op.symbol_name(self.module));
        let token = hash(names.collect::<Vec<_>>());
        self.addresses.insert(token, function);
        token
    }
}

pub(super) fn has_body(module: &crate::ir::Module, function: Op) -> bool {
    function.regions(module).first().is_some_and(|body| !body.is_empty(module))
}
