//! The loop that executes instructions.
//!
//! It is compiled twice. The quick copy assumes that no register is poison and that no access is
//! watched. When that stops being true it pauses, and the careful copy takes over.

use std::hint::select_unpredictable;

use super::code::{Binary, Code, Counter, Instruction};
use super::scalar::boolean;
use super::state::State;
use super::step::{Window, poison_memref, shapeless};
use super::{AccessKind, Datum, Fault, Function, Operation, Scalar, ScalarKind, Step};
use crate::ir::{Handle, Module, Shape};

/// Why the loop has stopped, other than by a fault.
pub(super) enum Pause {
    /// The state has become careful, or seems to be out of memory.
    Review,
    /// At one of the code's calls.
    Call(u32),
    /// At a return of one of the code's lists.
    Return(u32),
}

/// Runs from instruction `at`, and returns the instruction after the last one that it began.
#[inline(never)]
pub(super) fn execute<const CAREFUL: bool>(
    module: &Module,
    code: &Code<'_>,
    mut at: usize,
    Window { scalars, poison, objects }: Window<'_>,
    state: &mut State,
) -> (usize, Result<Pause, Fault>) {
    use Instruction as I;
    use ScalarKind::{F32, F64, Int};
    let instructions = &code.instructions[..];
    let poison = &mut poison[..scalars.len()];

    macro_rules! attempt {
        ($result:expr) => {
            match $result {
                Ok(value) => value,
                Err(fault) => return (at, Err(fault)),
            }
        };
    }
    macro_rules! undefined {
        ($reason:expr) => {
            return (at, Err(Fault::undefined($reason)))
        };
    }
    macro_rules! get {
        ($register:expr) => {
            scalars[$register as usize]
        };
    }
    macro_rules! is_poison {
        ($($register:expr),+) => { CAREFUL && ($(poison[$register as usize])|+) };
    }
    macro_rules! scalar {
        ($register:expr) => {
            (!is_poison!($register)).then_some(get!($register))
        };
    }
    macro_rules! set {
        ($register:expr, $value:expr) => {{
            let (register, value): (usize, Scalar) = ($register as usize, $value);
            scalars[register] = value.unwrap_or(0);
            if CAREFUL {
                poison[register] = value.is_none();
            } else if value.is_none() {
                (poison[register], state.is_careful) = (true, true);
                return (at, Ok(Pause::Review));
            }
        }};
    }
    macro_rules! compute {
        ($function:ident, $kind:expr, $binary:expr) => {{
            let Binary { to, a, b } = $binary;
            let operation = const { Operation::new(Function::$function, $kind) };
            let result = operation.compute_inline([get!(a), get!(b), 0]).unwrap_or(None);
            set!(to, result.filter(|_| !is_poison!(a, b)));
        }};
    }
    macro_rules! choose {
        ($condition:expr, $is_poison:expr, $choice:expr) => {{
            let (condition, Binary { to, a, b }) = ($condition, $choice);
            let is_poison = $is_poison || is_poison!(if condition { a } else { b });
            let chosen = select_unpredictable(condition, get!(a), get!(b));
            set!(to, (!is_poison).then_some(chosen));
        }};
    }
    macro_rules! indices {
        ($registers:expr, $indices:expr) => {{
            if CAREFUL && $registers.any(|register| is_poison!(register)) {
                undefined!("an index is poison");
            }
            $indices
        }};
    }
    macro_rules! fixed {
        ($registers:expr) => {
            indices!($registers.into_iter(), $registers.map(|register| get!(register) as i64))
        };
    }
    macro_rules! listed {
        ($list:expr) => {{
            let registers = || code.lists[$list as usize].iter().map(|register| register.0);
            indices!(registers(), registers().map(|it| get!(it) as i64).collect::<Shape>())
        }};
    }
    macro_rules! load {
        ($to:expr, $object:expr, $indices:expr) => {{
            let indices = $indices;
            let value = match &objects[$object as usize] {
                Datum::View(view) => {
                    let cell = attempt!(view.locate(&indices));
                    let value = attempt!(state.memory.read(view.buffer, cell));
                    if CAREFUL {
                        attempt!(state.note(code.ops[at - 1], view.buffer, cell, AccessKind::Read));
                    }
                    value
                }
                other => attempt!(extract(module, code.ops[at - 1], other, &{ indices })),
            };
            set!($to, value);
        }};
    }
    macro_rules! store {
        ($from:expr, $object:expr, $indices:expr) => {{
            let indices = $indices;
            let Datum::View(view) = &objects[$object as usize] else {
                return (at, Err(poison_memref()));
            };
            let cell = attempt!(view.locate(&indices));
            attempt!(state.memory.write(view.buffer, cell, scalar!($from)));
            if CAREFUL {
                attempt!(state.note(code.ops[at - 1], view.buffer, cell, AccessKind::Write));
            }
        }};
    }
    macro_rules! jump_if {
        ($condition:expr, $target:expr) => {
            if $condition {
                // Left to itself the compiler picks the next instruction without a branch, and then
                // nothing after it can start until the condition is known.
                std::hint::black_box(());
                at = $target as usize;
            }
        };
    }

    loop {
        let instruction = &instructions[at];
        at += 1;
        match *instruction {
            I::Move { to, from } => set!(to, scalar!(from)),
            I::MoveObject { to, from } => {
                objects[to.index()] = Window { scalars, poison, objects }.take(from);
            }
            I::Add64(it) => compute!(Add, Int(64), it),
            I::Sub64(it) => compute!(Sub, Int(64), it),
            I::Mul64(it) => compute!(Mul, Int(64), it),
            I::Shl64(it) => compute!(Shl, Int(64), it),
            I::ShrS64(it) => compute!(ShrS, Int(64), it),
            I::ShrU64(it) => compute!(ShrU, Int(64), it),
            I::Add32(it) => compute!(Add, Int(32), it),
            I::Sub32(it) => compute!(Sub, Int(32), it),
            I::Mul32(it) => compute!(Mul, Int(32), it),
            I::And(it) => compute!(And, Int(64), it),
            I::Or(it) => compute!(Or, Int(64), it),
            I::Xor(it) => compute!(Xor, Int(64), it),
            I::MinS(it) => compute!(MinS, Int(64), it),
            I::MaxS(it) => compute!(MaxS, Int(64), it),
            I::AddF64(it) => compute!(AddF, F64, it),
            I::SubF64(it) => compute!(SubF, F64, it),
            I::MulF64(it) => compute!(MulF, F64, it),
            I::DivF64(it) => compute!(DivF, F64, it),
            I::AddF32(it) => compute!(AddF, F32, it),
            I::SubF32(it) => compute!(SubF, F32, it),
            I::MulF32(it) => compute!(MulF, F32, it),
            I::DivF32(it) => compute!(DivF, F32, it),
            I::Compare(test, Binary { to, a, b }) => {
                set!(to, (!is_poison!(a, b)).then_some(boolean(test.on_ints(get!(a), get!(b)))));
            }
            I::Apply { arity, to, operands: [a, b, c], operation } => {
                let operation = &code.operations[operation as usize];
                let result = if is_poison!(a, b, c) {
                    operation.apply(&[scalar!(a), scalar!(b), scalar!(c)][..arity as usize])
                } else {
                    operation.compute([get!(a), get!(b), get!(c)]).map_err(Fault::undefined)
                };
                set!(to, attempt!(result));
            }
            I::Select { condition, choice } => {
                choose!(get!(condition) != 0, is_poison!(condition), choice)
            }
            I::CompareSelect { test, lhs, rhs, choice } => {
                choose!(test.on_ints(get!(lhs), get!(rhs)), is_poison!(lhs, rhs), choice);
            }

            I::Load1 { to, object, indices } => load!(to, object, fixed!(indices)),
            I::Load2 { to, object, indices } => load!(to, object, fixed!(indices)),
            I::Load { to, object, list } => load!(to, object, listed!(list)),
            I::Store1 { from, object, indices } => store!(from, object, fixed!(indices)),
            I::Store2 { from, object, indices } => store!(from, object, fixed!(indices)),
            I::Store { from, object, list } => store!(from, object, listed!(list)),

            I::Jump { target } => at = target as usize,
            I::JumpUnless { condition, .. } if is_poison!(condition) => undefined!(POISON_BRANCH),
            I::JumpUnless { condition, target } => jump_if!(get!(condition) == 0, target),
            I::JumpUnlessCompare { lhs, rhs, .. } if is_poison!(lhs, rhs) => {
                undefined!(POISON_BRANCH)
            }
            I::JumpUnlessCompare { test, lhs, rhs, target } => {
                jump_if!(!test.on_ints(get!(lhs), get!(rhs)), target);
            }
            I::Switch { selector, table } => {
                let Some(selector) = scalar!(selector) else { undefined!(POISON_BRANCH) };
                let table = &code.tables[table as usize];
                if let Ok(found) = table.binary_search_by_key(&(selector as i64), |&(case, _)| case)
                {
                    at = table[found].1 as usize;
                }
            }
            I::Begin { unsigned, lower, counter: Counter { induction, upper, step, target } } => {
                if is_poison!(lower, upper, step) {
                    undefined!("a bound or the step is poison");
                }
                if !is_below(0, get!(step), unsigned) {
                    undefined!("the step is not positive");
                }
                set!(induction, Some(get!(lower)));
                jump_if!(!is_below(get!(lower), get!(upper), unsigned), target);
            }
            I::Next {
                unsigned,
                width,
                cost,
                counter: Counter { induction, upper, step, target },
            } => {
                attempt!(state.pay(cost));
                let Some(next) = advance(get!(induction), get!(step), width, unsigned) else {
                    undefined!(OVERFLOW)
                };
                get!(induction) = next;
                jump_if!(is_below(next, get!(upper), unsigned), target);
            }
            I::NextSigned64 { cost, counter: Counter { induction, upper, step, target } } => {
                attempt!(state.pay(cost));
                let Some(next) = advance(get!(induction), get!(step), 64, false) else {
                    undefined!(OVERFLOW)
                };
                get!(induction) = next;
                jump_if!(is_below(next, get!(upper), false), target);
            }
            I::Pay { cost } => attempt!(state.pay(cost)),
            I::Call { call } => return (at, Ok(Pause::Call(call))),
            I::Return { list } => return (at, Ok(Pause::Return(list))),

            I::Evaluate { evaluation } => {
                let (ports, action) = &code.evaluations[evaluation as usize];
                let window = Window { scalars, poison, objects };
                attempt!(action(&mut Step { module, op: code.ops[at - 1], ports, window, state }));
                if state.is_careful != CAREFUL || state.seems_full() {
                    return (at, Ok(Pause::Review));
                }
            }
            I::LeaveScope { depth } => state.leave_scope(depth),
            I::Loosen(looseness) => state.looseness |= looseness,
            I::Visit(block) => {
                if !std::mem::replace(&mut state.is_visited[block.slot()], true) {
                    state.blocks.push(block);
                }
            }
            I::WatchLoop { is_parallel } => {
                state.watch.enter(code.ops[at - 1], is_parallel);
                if !CAREFUL {
                    state.is_careful = true;
                    return (at, Ok(Pause::Review));
                }
            }
            I::WatchIteration { induction } => state.watch.iterate(get!(induction) as i64),
            I::UnwatchLoop => state.watch.leave(),
        }
    }
}

const POISON_BRANCH: &str = "it branches on poison";
const OVERFLOW: &str = "the induction variable overflows";

#[inline(always)]
fn is_below(lhs: u64, rhs: u64, unsigned: bool) -> bool {
    if unsigned { lhs < rhs } else { (lhs as i64) < rhs as i64 }
}

/// `induction + step`, unless that overflows `width` bits.
#[inline(always)]
fn advance(induction: u64, step: u64, width: u8, unsigned: bool) -> Option<u64> {
    let spare = 64 - width;
    let (induction, step) = (induction << spare, step << spare);
    let sum = match unsigned {
        true => induction.checked_add(step)? as i64,
        false => (induction as i64).checked_add(step as i64)?,
    };
    Some((sum >> spare) as u64)
}

/// The element of anything but a view, for the load that `op` makes.
#[inline(never)]
fn extract(
    module: &Module,
    op: crate::ir::Op,
    source: &Datum,
    indices: &[i64],
) -> Result<Scalar, Fault> {
    match source {
        Datum::Array(array) => Ok(array.elements[array.locate(indices)?]),
        _ if op.operand_types(module).any(|ty| ty.is_memref(module)) => Err(poison_memref()),
        _ => Err(shapeless()),
    }
}
