//! Running functions: the frames of calls, and the way in and out.

use std::sync::Arc;

use super::code::{Callee, Code, Ports};
use super::control::has_body;
use super::machine::{Pause, SMALL, execute};
use super::state::{Interrupt, State};
use super::unknown::callee_name;
use super::window::{Object, Window};
use super::{
    Datum, Fault, Limit, Limits, Memory, Options, Run, Scalar, ScalarKind, Step, Stop, Translator,
    View,
};
use crate::ir::{Block, Handle, Module, Op};

/// Runs the functions of one verified module. Each is translated when it is first called, so keep
/// one interpreter for many runs. Runs share nothing else: each starts with fresh globals.
pub struct Interpreter<'m> {
    /// Where the next run is cut off.
    pub limits: Limits,
    /// Varies what events and other unknown things give. Two runs agree on those if their seeds do.
    pub seed: u64,
    interrupt: Option<Interrupt>,
    translator: Translator<'m>,
    /// By the functions' numbers.
    codes: Vec<Option<Code<'m>>>,
    stack: Stack,
    /// All false between runs, and kept so that a run costs nothing for the size of the module.
    is_visited: Vec<bool>,
}

/// The calls in progress, and their registers end to end.
#[derive(Default)]
struct Stack {
    frames: Vec<Frame>,
    /// With room for [`SMALL`] registers in the innermost frame, and junk after its own.
    scalars: Vec<u64>,
    poison: Vec<bool>,
    /// How many of the scalars belong to frames.
    scalar_count: usize,
    objects: Vec<Object>,
    /// The arguments or results that are being passed.
    passed: Vec<Datum>,
}

#[derive(Clone, Copy)]
struct Frame {
    function: usize,
    /// The next instruction.
    at: usize,
    /// The call that it waits for.
    call: u32,
    first_scalar: usize,
    first_object: usize,
}

impl Stack {
    /// The registers of the innermost call, and the values being passed.
    fn window(&mut self) -> (Window<'_>, &mut Vec<Datum>) {
        let firsts = self.frames.last().map(|frame| (frame.first_scalar, frame.first_object));
        let (scalar, object) = firsts.unwrap_or_default();
        let (scalars, poison) = (&mut self.scalars[scalar..], &mut self.poison[scalar..]);
        (Window { scalars, poison, objects: &mut self.objects[object..] }, &mut self.passed)
    }

    fn truncate(&mut self, depth: usize) {
        if let Some(&Frame { first_scalar, first_object, .. }) = self.frames.get(depth) {
            self.frames.truncate(depth);
            self.scalar_count = first_scalar;
            self.objects.truncate(first_object);
        }
    }

    fn bytes(&self) -> usize {
        self.scalar_count * (size_of::<u64>() + size_of::<bool>()) + size_of_val(&*self.objects)
    }

    fn array_bytes(&self) -> usize {
        let share = |object: &Object| match &object.datum {
            Datum::Array(array) => array.elements.len() / Arc::strong_count(array),
            _ => 0,
        };
        self.objects.iter().map(share).sum::<usize>() * size_of::<Scalar>()
    }
}

impl<'m> Interpreter<'m> {
    /// An interpreter with the default [`Limits`].
    pub fn new(module: &'m Module, options: Options) -> Self {
        let translator = Translator::new(module, options);
        Self {
            limits: Limits::default(),
            seed: 0,
            interrupt: None,
            translator,
            codes: Vec::new(),
            stack: Stack::default(),
            is_visited: Vec::new(),
        }
    }

    /// Makes each run call `is_wanted` every few thousand steps, and end with [`Limit::Interrupt`]
    /// once that is true.
    pub fn interrupt_if(&mut self, is_wanted: impl Fn() -> bool + Send + Sync + 'static) {
        self.interrupt = Some(Arc::new(is_wanted));
    }

    /// The top-level symbol called `name`.
    pub fn function(&mut self, name: &str) -> Option<Op> {
        let module = self.translator.module;
        self.translator.symbols.lookup_in(module, module.root(), name)
    }

    /// Runs the first region of `entry`: a function's body, or the top-level ops of a module.
    /// Memref arguments are views of the buffers in `memory`.
    pub fn run(&mut self, entry: Op, arguments: &[Datum], memory: Memory) -> Run {
        let Translator { module, options, .. } = self.translator;
        let mut state = State::new(options, self.limits, self.seed, memory);
        if let Some(interrupt) = &self.interrupt {
            state.ration(interrupt.clone());
        }
        if options.record_blocks {
            state.is_visited = std::mem::take(&mut self.is_visited);
            state.is_visited.resize(Block::slot_count(module), false);
        }
        let outcome = self.call_entry(entry, arguments, &mut state).map_err(|fault| {
            let reached = self.stack.frames.last().and_then(|frame| {
                self.codes[frame.function].as_ref()?.ops.get(frame.at.checked_sub(1)?).copied()
            });
            let op = reached.unwrap_or(entry);
            Stop { fault, op, name: op.name(module).into(), location: op.location(module) }
        });
        self.stack.truncate(0);
        if !matches!(outcome, Err(Stop { fault: Fault::Limit(_), .. })) {
            state.finish_observing();
        }
        state.blocks.iter().for_each(|block| state.is_visited[block.slot()] = false);
        self.is_visited = std::mem::take(&mut state.is_visited);
        state.globals.sort_unstable_by_key(|op, _| op.slot());
        Run {
            outcome,
            steps: self.limits.fuel - state.fuel_left(),
            element_steps: state.element_steps(),
            may_have_rounded: state.may_have_rounded,
            memory: state.memory,
            globals: state.globals.into_iter().collect(),
            events: state.events,
            looseness: state.looseness,
            blocks: state.blocks,
            accesses: state.watch.accesses,
            allocations: state.allocations,
        }
    }

    /// The buffer, in the memory of `run`, of the global that `op` defines. One that the run never
    /// used is added with its first contents. The seed must still be that of the run.
    pub fn global(&self, run: &mut Run, op: Op) -> Result<View, Fault> {
        if let Ok(used) = run.globals.binary_search_by_key(&op.slot(), |(op, _)| op.slot()) {
            return Ok(run.globals[used].1.clone());
        }
        let memory = std::mem::take(&mut run.memory);
        let limits = Limits { fuel: u64::MAX, ..self.limits };
        let mut state = State::new(Options::default(), limits, self.seed, memory);
        let view = state.global(self.translator.module, op);
        run.memory = state.memory;
        view
    }

    fn call_entry(
        &mut self,
        entry: Op,
        arguments: &[Datum],
        state: &mut State,
    ) -> Result<Vec<Datum>, Fault> {
        let module = self.translator.module;
        if !has_body(module, entry) {
            return Err(Fault::unsupported("it has no body"));
        }
        let types = entry.body(module, 0).argument_types(module);
        if types.len() != arguments.len() {
            let (wanted, given) = (types.len(), arguments.len());
            return Err(Fault::unsupported(format!(
                "it takes {wanted} argument(s), but is given {given}"
            )));
        }
        if let Some(index) = types.zip(arguments).position(|(ty, it)| !it.fits(module, ty)) {
            return Err(Fault::unsupported(format!("argument #{index} does not fit its type")));
        }
        self.stack.passed.clear();
        self.stack.passed.extend_from_slice(arguments);
        let function = self.translator.functions.insert_full(entry).0;
        self.enter(function, state)?;
        self.finish(state)
    }

    /// Starts a call of `function` on the values being passed.
    fn enter(&mut self, function: usize, state: &mut State) -> Result<(), Fault> {
        let Self { translator, codes, stack, .. } = self;
        if codes.len() <= function {
            codes.resize_with(function + 1, || None);
        }
        let code = codes[function]
            .get_or_insert_with(|| translator.translate(translator.functions[function]));
        if stack.frames.len() >= state.limits.call_depth {
            return Err(Limit::CallDepth.into());
        }
        if stack.bytes() + state.memory.bytes() > state.limits.memory {
            return Err(Limit::Memory.into());
        }
        state.pay(code.cost)?;
        state.handle(code.scalars.len() / 16)?;
        let (first_scalar, first_object) = (stack.scalar_count, stack.objects.len());
        stack.frames.push(Frame { function, at: 0, call: 0, first_scalar, first_object });
        stack.scalar_count += code.scalars.len();
        let room = stack.scalars.len().max(stack.scalar_count).max(first_scalar + SMALL);
        stack.scalars.resize(room, 0);
        stack.poison.resize(room, false);
        stack.scalars[first_scalar..stack.scalar_count].copy_from_slice(&code.scalars);
        stack.poison[first_scalar..stack.scalar_count].fill(false);
        stack.objects.resize(first_object + code.object_count as usize, Object::EMPTY);
        state.call_depth += 1;
        let (mut window, passed) = stack.window();
        for (&parameter, argument) in code.parameters.iter().zip(passed.drain(..)) {
            window.set(state, parameter, argument);
        }
        Ok(())
    }

    /// Runs until the outermost call returns.
    fn finish(&mut self, state: &mut State) -> Result<Vec<Datum>, Fault> {
        let module = self.translator.module;
        loop {
            let depth = self.stack.frames.len() - 1;
            let frame = self.stack.frames[depth];
            let code = translated(&self.codes, frame);
            let execute = match (state.is_careful, code.scalars.len() <= SMALL) {
                (true, _) => execute::<true, false>,
                (false, true) => execute::<false, true>,
                (false, false) => execute::<false, false>,
            };
            let (at, pause) = execute(module, code, frame.at, self.stack.window().0, state);
            self.stack.frames[depth].at = at;
            match pause? {
                Pause::Review if state.seems_full() => {
                    state.handle(self.stack.objects.len())?;
                    state.array_bytes = self.stack.array_bytes();
                    if state.seems_full() {
                        return Err(Limit::Memory.into());
                    }
                }
                Pause::Review => {}
                Pause::Refuel(steps) => {
                    state.refuel(steps)?;
                    self.stack.frames[depth].at -= 1;
                }
                Pause::Call(call) => {
                    self.stack.frames[depth].call = call;
                    let (ports, callee) = &code.calls[call as usize];
                    let site = (code.ops[at - 1], ports);
                    let (window, _) = self.stack.window();
                    let Some(function) =
                        resolve(&mut self.translator, *callee, site, window, state)?
                    else {
                        continue;
                    };
                    let (mut window, passed) = self.stack.window();
                    passed.extend(ports.inputs.iter().map(|&input| window.take(input)));
                    self.enter(function, state)?;
                }
                Pause::Return(list) => {
                    let (mut window, passed) = self.stack.window();
                    passed.extend(
                        code.lists[list as usize].iter().map(|&result| window.take(result)),
                    );
                    state.leave_scope(0);
                    state.call_depth -= 1;
                    self.stack.truncate(depth);
                    let Some(&caller) = self.stack.frames.last() else {
                        let kinds = code.ops[at - 1]
                            .operand_types(module)
                            .map(|ty| ScalarKind::of(module, ty));
                        return Ok(self
                            .stack
                            .passed
                            .drain(..)
                            .zip(kinds)
                            .map(|(it, kind)| it.canonical(kind))
                            .collect());
                    };
                    let (ports, _) = &translated(&self.codes, caller).calls[caller.call as usize];
                    let (mut window, passed) = self.stack.window();
                    for (&(output, _), result) in ports.outputs.iter().zip(passed.drain(..)) {
                        window.set(state, output, result);
                    }
                }
            }
        }
    }
}

fn translated<'c, 'm>(codes: &'c [Option<Code<'m>>], frame: Frame) -> &'c Code<'m> {
    codes[frame.function].as_ref().expect("a function is translated before it has a frame")
}

/// The number of the function to enter; `None` if the call was an event, which has now happened.
fn resolve(
    translator: &mut Translator<'_>,
    callee: Callee,
    (op, ports): (Op, &Ports),
    mut window: Window<'_>,
    state: &mut State,
) -> Result<Option<usize>, Fault> {
    let module = translator.module;
    let token = match callee {
        Callee::Known(function) => return Ok(Some(function as usize)),
        Callee::Indirect(register) => window.take(register).as_scalar().flatten(),
    };
    let token = token.ok_or_else(|| Fault::undefined("the callee is poison"))?;
    let name = match translator.addresses.get(&token) {
        Some(&function) => {
            let signature =
                function.attribute(module, "function_type").and_then(|it| it.as_type(module));
            if signature != op.operand_types(module).next() {
                return Err(Fault::undefined("the callee has another type"));
            }
            if has_body(module, function) {
                return Ok(Some(translator.functions.insert_full(function).0));
            }
            callee_name(module, function)
        }
        None => format!("@{token:#x}"),
    };
    let attributes = translator.fingerprints.attribute(module, op.attributes(module));
    Step { module, op, ports, window, state }.happen(&name.into(), attributes).map(|()| None)
}

impl std::fmt::Debug for Interpreter<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Interpreter").field("limits", &self.limits).finish_non_exhaustive()
    }
}
