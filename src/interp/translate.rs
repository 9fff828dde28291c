//! Translating a function: the agenda that stands in for recursion, and the registers of values.

use rustc_hash::FxHashMap;

use super::code::{Code, Instruction, append};
use super::control::{Label, Section};
use super::fingerprint::Fingerprints;
use super::last_use::LastUses;
use super::meaning::Form;
use super::{Fault, Meaning, Options, Register, Registers};
use crate::ir::{Attribute, Block, Handle, Module, Op, SymbolTables, Traits, Type, Value};

const UNASSIGNED: Register = Register(u32::MAX);

/// Something that is still to be translated.
pub(super) enum Task<'m> {
    /// The start of a block, and then its ops other than the terminator.
    Block(Block),
    /// This op and those after it, other than the last.
    Ops(Op),
    /// A block of a region that is laid out whole, and then the blocks after it.
    Graph(Block),
    /// The last op of such a block.
    Terminator(Op),
    /// The end of the innermost section.
    Close,
    Then(Op, Box<dyn FnOnce(&mut Translator<'m>) + 'm>),
}

/// Turns ops into register code, as their [`Meaning`]s direct.
///
/// Most methods emit code at once. [`inline`](Self::inline), [`repeat`](Self::repeat) and
/// [`then`](Self::then) only queue work, which is done in order once the caller has returned: so
/// a deep nest takes no host stack, and whatever must follow queued work goes into a `then`.
pub struct Translator<'m> {
    pub(super) module: &'m Module,
    pub(super) options: Options,
    pub(super) symbols: SymbolTables,
    pub(super) fingerprints: Fingerprints,
    /// The functions that have been mentioned, by their numbers.
    pub(super) functions: indexmap::IndexSet<Op, rustc_hash::FxBuildHasher>,
    /// The functions whose address has been taken, by their tokens.
    pub(super) addresses: FxHashMap<u64, Op>,
    /// By the values' slots. No value belongs to two functions, so it is never reset.
    registers: Vec<Register>,
    last_uses: LastUses,

    pub(super) code: Code<'m>,
    pub(super) function: Op,
    /// The op that is being translated.
    pub(super) op: Op,
    agenda: Vec<Task<'m>>,
    pub(super) sections: Vec<Section>,
    /// The instruction of each label.
    pub(super) labels: Vec<u32>,
    pub(super) block_labels: FxHashMap<Block, Label>,
    /// For each op whose region is laid out whole, the label after it.
    pub(super) exits: FxHashMap<Op, Label>,
    /// The last instruction may be rewritten only if it stands here or later: no jump passes it.
    pub(super) fence: usize,
    /// The first result of the op that was translated last.
    pub(super) latest: Option<Value>,
}

impl<'m> Translator<'m> {
    pub(super) fn new(module: &'m Module, options: Options) -> Self {
        Self {
            module,
            options,
            symbols: SymbolTables::default(),
            fingerprints: Fingerprints::default(),
            functions: Default::default(),
            addresses: FxHashMap::default(),
            registers: vec![UNASSIGNED; Value::slot_count(module)],
            last_uses: LastUses::default(),
            code: Code::default(),
            function: module.root(),
            op: module.root(),
            agenda: Vec::new(),
            sections: Vec::new(),
            labels: Vec::new(),
            block_labels: FxHashMap::default(),
            exits: FxHashMap::default(),
            fence: 0,
            latest: None,
        }
    }

    /// The module that is being run.
    #[inline]
    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// The op that the symbol reference in the current op's property `name` refers to.
    pub fn resolve(&mut self, name: &str) -> Result<Op, Fault> {
        let symbol = self.op.attribute(self.module, name).unwrap_or(Attribute::UNIT);
        let found = self.symbols.lookup(self.module, self.op, symbol);
        found.ok_or_else(|| Fault::unsupported("it refers to a symbol that is not defined"))
    }

    /// The register of a value.
    #[inline]
    pub fn register(&mut self, value: Value) -> Register {
        if self.registers[value.slot()] == UNASSIGNED {
            self.registers[value.slot()] = self.temporary(value.ty(self.module));
        }
        self.registers[value.slot()]
    }

    /// The registers of the operands of `op`, which is the current op or a terminator in it.
    ///
    /// Reading one may empty it, if nothing needs the vector or tensor later: read each only once.
    pub fn operands(&mut self, op: Op) -> Registers {
        let module = self.module;
        let repeated = self.sections.last().map_or(self.function, |section| section.op);
        let operands = op.operands(module).iter().map(|&value| {
            let register = self.register(value);
            let is_array = register.is_object() && !value.ty(module).is_memref(module);
            register.with_last_use(is_array && self.last_uses.is_last(module, value, op, repeated))
        });
        operands.collect()
    }

    /// A new register for values of type `ty`.
    #[inline]
    pub fn temporary(&mut self, ty: Type) -> Register {
        self.fresh(ty.element(self.module).is_some())
    }

    #[inline]
    pub(super) fn fresh(&mut self, is_object: bool) -> Register {
        if !is_object {
            return self.constant(0);
        }
        self.code.object_count += 1;
        Register::object(self.code.object_count - 1)
    }

    /// A register that holds the scalar with these bits.
    #[inline]
    pub fn constant(&mut self, bits: u64) -> Register {
        Register(append(&mut self.code.scalars, bits))
    }

    /// Defines the scalar `value` as a constant, which costs nothing at run time.
    #[inline]
    pub fn define_constant(&mut self, value: Value, bits: u64) {
        let register = self.register(value);
        self.code.scalars[register.index()] = bits;
    }

    /// Defines each of `results` as the value beside it in `values`, which are dead from here on.
    pub fn rename(&mut self, results: &[Value], values: &[Value]) {
        for (&result, &value) in results.iter().zip(values) {
            let register = self.register(value);
            match self.registers[result.slot()] {
                UNASSIGNED => self.registers[result.slot()] = register,
                _ => self.assign(&[result], &[register]),
            }
        }
    }

    /// Keeps a vector or tensor in its register after its last use, because it is
    /// [updated there](super::Step::array_mut).
    pub fn pin(&mut self, value: Value) {
        self.last_uses.pin(value);
    }

    /// Declares that the current op runs at most one of its blocks, which lets each of them update
    /// a tensor in place.
    pub fn note_choice(&mut self) {
        if self.code.object_count > 0 {
            self.last_uses.note_choice(self.op);
        }
    }

    /// Queues the ops of `block`, other than its terminator.
    pub fn inline(&mut self, block: Block) {
        self.agenda.push(Task::Block(block));
    }

    /// Queues one op that [`inline`](Self::inline) does not reach, such as a terminator.
    pub fn inline_op(&mut self, op: Op) {
        self.then(move |t| t.translate_op(op));
    }

    /// Queues `next`, to be called when all that is queued before it has been translated.
    pub fn then(&mut self, next: impl FnOnce(&mut Self) + 'm) {
        self.agenda.push(Task::Then(self.op, Box::new(next)));
    }

    pub(super) fn queue(&mut self, task: Task<'m>) {
        self.agenda.push(task);
    }

    #[inline]
    pub(super) fn emit(&mut self, instruction: Instruction) {
        self.code.instructions.push(instruction);
        self.code.ops.push(self.op);
    }

    /// Translates `function`, whose first region has a block.
    pub(super) fn translate(&mut self, function: Op) -> Code<'m> {
        let entry = function.body(self.module, 0);
        (self.function, self.op, self.fence, self.latest) = (function, function, 0, None);
        let expected = Value::slot_count(self.module).min(256);
        self.code.instructions.reserve(expected);
        self.code.ops.reserve(expected);
        self.code.scalars.reserve(expected);
        self.code.parameters =
            entry.arguments(self.module).iter().map(|&it| self.register(it)).collect();
        self.sections.push(Section::new(function, true));
        self.agenda.push(Task::Graph(entry));
        while let Some(task) = self.agenda.pop() {
            let queued = self.agenda.len();
            self.perform(task);
            self.agenda[queued..].reverse();
        }
        self.code.cost = self.sections.pop().map_or(0, |section| section.cost);
        let cases = self.code.tables.iter_mut().flatten().map(|(_, target)| target);
        for target in self.code.instructions.iter_mut().filter_map(Instruction::target).chain(cases)
        {
            *target = self.labels[*target as usize];
        }
        self.labels.clear();
        std::mem::take(&mut self.code)
    }

    fn perform(&mut self, task: Task<'m>) {
        let module = self.module;
        match task {
            Task::Block(block) => {
                self.count(1);
                for &argument in block.arguments(module) {
                    self.register(argument);
                }
                if self.options.record_blocks {
                    self.emit(Instruction::Visit(block));
                }
                self.agenda.extend(block.first_op(module).map(Task::Ops));
            }
            Task::Ops(mut op) => {
                let queued = self.agenda.len();
                while let Some(next) = op.next(module) {
                    self.translate_op(op);
                    if self.agenda.len() > queued {
                        return self.agenda.push(Task::Ops(next));
                    }
                    op = next;
                }
            }
            Task::Graph(block) => self.lay_out(block),
            Task::Terminator(op) => self.terminate(op),
            Task::Close => self.close_section(),
            Task::Then(op, next) => {
                self.op = op;
                next(self);
            }
        }
    }

    #[inline]
    fn count(&mut self, steps: u32) {
        if let Some(section) = self.sections.last_mut() {
            section.cost = section.cost.saturating_add(steps);
        }
    }

    pub(super) fn translate_op(&mut self, op: Op) {
        self.op = op;
        self.count(1);
        if let Err(fault) = self.apply_meaning(op) {
            self.fail(fault);
        }
        self.latest = op.results(self.module).first().copied();
        if self.options.watch_rounding {
            self.watch_rounding(op);
        }
    }

    #[inline]
    fn apply_meaning(&mut self, op: Op) -> Result<(), Fault> {
        let module = self.module;
        if self.function.has_traits(module, Traits::GRAPH_REGIONS) {
            let is_early = |value: &Value| {
                value.parent_block(module).parent_op(module) == self.function
                    && self.registers[value.slot()] == UNASSIGNED
            };
            if op.operands(module).iter().any(is_early) {
                return Err(Fault::unsupported("it uses a value before its definition"));
            }
        }
        match op.hook::<Meaning>(module) {
            Some(Meaning(Form::Translate(translate))) => return translate(self, op),
            Some(Meaning(Form::Evaluate(evaluate))) => self.act(Box::new(&**evaluate)),
            _ if Meaning::is_definition(module, op) => {}
            _ if op.regions(module).is_empty() && op.successors(module).is_empty() => self.event(),
            _ => return Err(Fault::unsupported("nothing says how control flows through it")),
        }
        Ok(())
    }
}

impl std::fmt::Debug for Translator<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Translator").field("options", &self.options).finish_non_exhaustive()
    }
}
