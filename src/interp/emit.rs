//! Emitting the instructions that compute and move data.

use smallvec::SmallVec;

use super::code::{Action, Binary, Element, Instruction, Ports, append};
use super::datum::admits;
use super::{
    Fault, Function, Looseness, Operation, Register, Registers, Results, ScalarKind, Step, Test,
    Translator,
};
use crate::ir::{Effect, Type, Value};

type Maker<Indices> = fn(Element<Indices>) -> Instruction;
type ByRank = (Maker<[u32; 1]>, Maker<[u32; 2]>, Maker<[u32; 3]>, Maker<u32>);

impl<'m> Translator<'m> {
    /// Emits a call of `function`, from the current op's operands to its results.
    pub fn evaluate<R: Results>(
        &mut self,
        function: impl Fn(&mut Step<'_>) -> Result<R, Fault> + 'm,
    ) {
        self.act(Box::new(move |step| function(step)?.define(step)));
    }

    /// Emits a call of `function`, from `inputs` to `outputs`.
    pub fn evaluate_on<R: Results>(
        &mut self,
        inputs: &[Register],
        outputs: &[Register],
        function: impl Fn(&mut Step<'_>) -> Result<R, Fault> + 'm,
    ) {
        let outputs = outputs.iter().map(|&output| (output, ScalarKind::Token)).collect();
        let ports = Ports { inputs: inputs.into(), outputs, scope: self.scope() };
        self.act_on(ports, Box::new(move |step| function(step)?.define(step)));
    }

    pub(super) fn act(&mut self, action: Action<'m>) {
        let ports = self.ports();
        self.act_on(ports, action);
    }

    fn act_on(&mut self, ports: Ports, action: Action<'m>) {
        let allocates = |effect: &Effect| matches!(effect, Effect::Allocate(_) | Effect::Unknown);
        if ports.outputs.iter().any(|(output, _)| output.is_object())
            && self.op.own_effects(self.module).iter().any(allocates)
        {
            self.sections[ports.scope as usize].allocates = true;
        }
        let evaluation = append(&mut self.code.evaluations, (ports, action));
        self.emit(Instruction::Evaluate { evaluation });
    }

    /// The current op's operands and results.
    pub(super) fn ports(&mut self) -> Ports {
        let module = self.module;
        let results = self.op.results(module).iter();
        let outputs = results.map(|&it| (self.register(it), ScalarKind::of(module, it.ty(module))));
        Ports { outputs: outputs.collect(), inputs: self.operands(self.op), scope: self.scope() }
    }

    /// Emits the end of the run, with `fault`.
    pub fn fail(&mut self, fault: Fault) {
        self.evaluate_on(&[], &[], move |_| Err::<(), _>(fault.clone()));
    }

    /// Emits a note that the run is loose.
    pub fn loosen(&mut self, looseness: Looseness) {
        if !looseness.is_empty() {
            self.emit(Instruction::Loosen(looseness));
        }
    }

    /// Emits `result = operation(operands)`, on one to three scalars.
    #[inline]
    pub fn apply(&mut self, operation: Operation, result: Register, operands: &[Register]) {
        use Function as F;
        use Instruction as I;
        use ScalarKind::{F32, F64, Int};
        let (to, arity) = (result.0, operands.len() as u8);
        let operands = [0, 1, 2].map(|at| operands.get(at).unwrap_or(&operands[0]).0);
        let binary = Binary { to, a: operands[0], b: operands[1] };
        let special = match (operation.function, operation.input) {
            _ if !operation.promises.is_empty() => None,
            (F::Add, Int(64)) => Some(I::Add64(binary)),
            (F::Sub, Int(64)) => Some(I::Sub64(binary)),
            (F::Mul, Int(64)) => Some(I::Mul64(binary)),
            (F::Shl, Int(64)) => Some(I::Shl64(binary)),
            (F::ShrS, Int(64)) => Some(I::ShrS64(binary)),
            (F::ShrU, Int(64)) => Some(I::ShrU64(binary)),
            (F::Add, Int(32)) => Some(I::Add32(binary)),
            (F::Sub, Int(32)) => Some(I::Sub32(binary)),
            (F::Mul, Int(32)) => Some(I::Mul32(binary)),
            (F::And, _) => Some(I::And(binary)),
            (F::Or, _) => Some(I::Or(binary)),
            (F::Xor, _) => Some(I::Xor(binary)),
            (F::MinS, _) => Some(I::MinS(binary)),
            (F::MaxS, _) => Some(I::MaxS(binary)),
            (F::AddF, F64) => Some(I::AddF64(binary)),
            (F::SubF, F64) => Some(I::SubF64(binary)),
            (F::MulF, F64) => Some(I::MulF64(binary)),
            (F::DivF, F64) => Some(I::DivF64(binary)),
            (F::AddF, F32) => Some(I::AddF32(binary)),
            (F::SubF, F32) => Some(I::SubF32(binary)),
            (F::MulF, F32) => Some(I::MulF32(binary)),
            (F::DivF, F32) => Some(I::DivF32(binary)),
            (F::Compare(test), _) => Some(I::Compare(test, binary)),
            (F::ResizeS, input) if input.width() <= operation.output.width() => {
                Some(I::Move(binary))
            }
            _ => None,
        };
        let instruction = special.unwrap_or_else(|| I::Apply {
            arity,
            to,
            operands,
            operation: append(&mut self.code.operations, operation),
        });
        self.emit(instruction);
    }

    /// Emits the current op, which has one scalar result, as `operation` of its operands.
    #[inline]
    pub fn compute(&mut self, operation: Operation) {
        use Instruction as I;
        let (module, op) = (self.module, self.op);
        let mut operands = [Register(0); 3];
        for (register, &value) in operands.iter_mut().zip(op.operands(module)) {
            *register = self.register(value);
        }
        let result = self.register(op.result(module, 0));
        self.apply(operation, result, &operands[..op.operands(module).len()]);
        let (fuse, product, sum): (fn(u32, Binary) -> I, _, _) = match *self.code.instructions {
            [.., I::Mul64(product), I::Add64(sum)] => (I::MulAdd64, product, sum),
            [.., I::MulF64(product), I::AddF64(sum)] => (I::MulAddF64, product, sum),
            [.., I::MulF32(product), I::AddF32(sum)] => (I::MulAddF32, product, sum),
            _ => return,
        };
        if [sum.a, sum.b].contains(&product.to)
            && self.code.instructions.len() > self.fence + 1
            && self.is_only_read_here(Register(product.to))
        {
            self.retract(2);
            let addend = if sum.a == product.to { sum.b } else { sum.a };
            self.emit(fuse(addend, Binary { to: sum.to, ..product }));
        }
    }

    fn retract(&mut self, count: usize) {
        self.code.ops.truncate(self.code.ops.len() - count);
        self.code.instructions.truncate(self.code.ops.len());
    }

    /// Emits `result = if condition { chosen[0] } else { chosen[1] }`, on scalars.
    pub fn select(&mut self, result: Value, condition: Value, chosen: [Value; 2]) {
        let [to, a, b] = [result, chosen[0], chosen[1]].map(|value| self.register(value).0);
        let (condition, choice) = (self.register(condition), Binary { to, a, b });
        let Some((test, lhs, rhs)) = self.take_comparison(condition) else {
            return self.emit(Instruction::Select(condition.0, choice));
        };
        // A test that has two of the three answers is the opposite of the one that has the third.
        let answers = [Test::LESS, Test::EQUAL, Test::GREATER].map(|it| test.includes(it));
        let is_opposite = answers.iter().filter(|&&it| it).count() == 2;
        let choice = if is_opposite { Binary { to, a: b, b: a } } else { choice };
        let if_less = match test.includes(Test::UNSIGNED) {
            true => Instruction::SelectIfLessU,
            false => Instruction::SelectIfLessS,
        };
        self.emit(match answers.map(|answer| answer != is_opposite) {
            [true, false, false] => if_less([lhs, rhs], choice),
            [false, false, true] => if_less([rhs, lhs], choice),
            [false, true, false] => Instruction::SelectIfEqual([lhs, rhs], choice),
            [true, ..] => Instruction::SelectIfEqual([lhs, lhs], choice),
            [false, ..] => if_less([lhs, lhs], choice),
        });
    }

    /// Emits `result = source[indices]`, from a memref, vector or tensor of scalars.
    pub fn load(&mut self, result: Value, source: Value, indices: &[Value]) -> Result<(), Fault> {
        use Instruction::{Load, Load1, Load2, Load3};
        self.access(result, source, indices, (Load1, Load2, Load3, Load))
    }

    /// Emits `memref[indices] = value`, into a memref of scalars.
    pub fn store(&mut self, value: Value, memref: Value, indices: &[Value]) -> Result<(), Fault> {
        use Instruction::{Store, Store1, Store2, Store3};
        self.access(value, memref, indices, (Store1, Store2, Store3, Store))
    }

    fn access(
        &mut self,
        element: Value,
        whole: Value,
        indices: &[Value],
        by_rank: ByRank,
    ) -> Result<(), Fault> {
        let (element, whole) = (self.register(element), self.register(whole));
        let indices: Registers = indices.iter().map(|&index| self.register(index)).collect();
        if element.is_object() || !whole.is_object() || indices.iter().any(|it| it.is_object()) {
            return Err(Fault::unsupported("the elements are not scalars"));
        }
        let (scalar, object) = (element.0, whole.index() as u32);
        let instruction = match *indices {
            [i] => by_rank.0(Element { scalar, object, indices: [i.0] }),
            [i, j] => by_rank.1(Element { scalar, object, indices: [i.0, j.0] }),
            [i, j, k] => by_rank.2(Element { scalar, object, indices: [i.0, j.0, k.0] }),
            _ => by_rank.3(Element {
                scalar,
                object,
                indices: append(&mut self.code.lists, indices),
            }),
        };
        self.emit(instruction);
        Ok(())
    }

    /// Checks that each of `targets` is held as the value beside it in `sources` is.
    pub fn check_assignable(&self, targets: &[Value], sources: &[Value]) -> Result<(), Fault> {
        let module = self.module;
        let fits = |(target, source): (&Value, &Value)| {
            let (target, source) = (target.ty(module), source.ty(module));
            let form = |ty: Type| {
                (ScalarKind::of(module, ty), ty.element(module).is_some(), ty.is_memref(module))
            };
            let known = source.shape(module);
            form(target) == form(source)
                && target
                    .shape(module)
                    .is_none_or(|it| known.is_some_and(|known| admits(it, known)))
        };
        if targets.len() == sources.len() && targets.iter().zip(sources).all(fits) {
            return Ok(());
        }
        Err(Fault::unsupported("it passes on values of other types than it receives"))
    }

    /// Emits the copy of each of `sources` into the value beside it in `targets`, all at once.
    pub fn assign(&mut self, targets: &[Value], sources: &[Register]) {
        let pairs =
            targets.iter().zip(sources).map(|(&target, &from)| (self.register(target), from));
        let mut moves: SmallVec<[_; 4]> =
            pairs.filter(|&(to, from)| to != from.with_last_use(false)).collect();
        if let Some(at) = moves.iter().position(|&(_, from)| self.is_only_read_here(from))
            && moves
                .iter()
                .enumerate()
                .all(|(other, it)| other == at || it.1 != moves[at].0 && it.1 != moves[at].1)
            && let Some(to) = self.code.instructions.last_mut().and_then(Instruction::destination)
            && *to == moves[at].1.0
        {
            *to = moves.swap_remove(at).0.0;
        }
        if moves.len() > 1 {
            moves.sort_unstable();
            for at in 0..moves.len() {
                let from = moves[at].1;
                if moves.binary_search_by_key(&from.with_last_use(false), |&(to, _)| to).is_ok() {
                    let saved = self.fresh(from.is_object());
                    self.copy(saved, from);
                    moves[at].1 = saved.with_last_use(from.is_object());
                }
            }
        }
        moves.into_iter().for_each(|(to, from)| self.copy(to, from));
        self.latest = None;
    }

    fn copy(&mut self, to: Register, from: Register) {
        self.emit(match to.is_object() {
            true => Instruction::MoveObject { to, from },
            false => Instruction::Move(Binary { to: to.0, a: from.0, b: from.0 }),
        });
    }

    /// Whether `register` is the result of the op just translated, and has no other reader than the
    /// caller, who may therefore rewrite the last instruction.
    fn is_only_read_here(&mut self, register: Register) -> bool {
        self.code.instructions.len() > self.fence
            && self.latest.is_some_and(|latest| {
                self.register(latest) == register && latest.single_use(self.module).is_some()
            })
    }

    /// Removes the last instruction if it is a comparison that only feeds the caller.
    pub(super) fn take_comparison(&mut self, condition: Register) -> Option<(Test, u32, u32)> {
        let &Instruction::Compare(test, Binary { to, a, b }) = self.code.instructions.last()?
        else {
            return None;
        };
        (to == condition.0 && self.is_only_read_here(condition)).then(|| {
            self.retract(1);
            (test, a, b)
        })
    }
}
