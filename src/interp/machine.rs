//! The loop that executes instructions.
//!
//! The quick copies of it assume that no register is poison and that no access is watched. When
//! that stops being true they pause, and the careful copy takes over.
//!
//! The compiler takes each arm of so large a `match` for cold, and inlines next to nothing there
//! unless it is told to. So the arms use macros, and neither closures nor iterators.

use std::hint::select_unpredictable;

use super::code::{Binary, Code, Counter, Element, Instruction};
use super::scalar::boolean;
use super::state::State;
use super::step::{poison_memref, shapeless};
use super::window::Window;
use super::{AccessKind, Datum, Fault, Function, Register, Scalar, ScalarKind, Step};
use crate::ir::{Handle, Module, Op, Shape};

/// With at most this many scalar registers a byte names each, and no bounds need checking.
pub(super) const SMALL: usize = 256;

/// Why the loop has stopped, other than by a fault.
pub(super) enum Pause {
    /// The state has become careful, or seems to be out of memory.
    Review,
    /// The last instruction lacked the fuel for so many steps, and must run again.
    Refuel(u32),
    /// At one of the code's calls.
    Call(u32),
    /// At a return of one of the code's lists.
    Return(u32),
}

/// Runs from instruction `start`, and returns the instruction after the last one that it began.
#[inline(never)]
pub(super) fn execute<const CAREFUL: bool, const IS_SMALL: bool>(
    module: &Module,
    code: &Code<'_>,
    start: usize,
    Window { scalars, poison, objects }: Window<'_>,
    state: &mut State,
) -> (usize, Result<Pause, Fault>) {
    use Instruction as I;
    use ScalarKind::{F32, F64, Int};
    let instructions = &code.instructions[..];
    let scalars = if IS_SMALL { &mut scalars[..SMALL] } else { scalars };
    let poison = &mut poison[..scalars.len()];
    let mut rest = instructions[start..].iter();

    macro_rules! leave {
        ($why:expr) => {
            return (instructions.len() - rest.len(), $why)
        };
    }
    macro_rules! op {
        () => {
            code.ops[instructions.len() - rest.len() - 1]
        };
    }
    macro_rules! window {
        () => {
            Window { scalars, poison, objects }
        };
    }
    macro_rules! attempt {
        ($result:expr) => {
            match $result {
                Ok(value) => value,
                Err(fault) => leave!(Err(fault)),
            }
        };
    }
    macro_rules! require {
        ($condition:expr, $reason:expr) => {
            if !$condition {
                leave!(Err(Fault::undefined($reason)))
            }
        };
    }
    macro_rules! get {
        ($register:expr) => {
            scalars[if IS_SMALL { $register as u8 as usize } else { $register as usize }]
        };
    }
    macro_rules! is_poison {
        ($($register:expr),+) => { CAREFUL && ($(poison[$register as usize])|+) };
    }
    macro_rules! set {
        ($register:expr, $value:expr $(, $is_poison:expr)?) => {{
            let is_poison = false $(|| $is_poison)?;
            match $value {
                Some(bits) => {
                    get!($register) = bits;
                    if CAREFUL {
                        poison[$register as usize] = is_poison;
                    }
                }
                None => {
                    (poison[$register as usize], state.is_careful) = (true, true);
                    if !CAREFUL {
                        leave!(Ok(Pause::Review));
                    }
                }
            }
        }};
    }
    macro_rules! compute {
        ($function:ident, $kind:expr, $binary:expr) => {{
            let Binary { to, a, b } = $binary;
            set!(to, Function::$function.basic($kind, get!(a), get!(b)), is_poison!(a, b));
        }};
    }
    macro_rules! multiply_add {
        ($multiply:ident, $add:ident, $kind:expr, $c:expr, $binary:expr) => {{
            let Binary { to, a, b } = $binary;
            let sum = match Function::$multiply.basic($kind, get!(a), get!(b)) {
                Some(product) => Function::$add.basic($kind, product, get!($c)),
                None => None,
            };
            set!(to, sum, is_poison!(a, b, $c));
        }};
    }
    macro_rules! choose {
        ($condition:expr, [$($input:expr),+], $choice:expr) => {{
            let (condition, Binary { to, a, b }) = ($condition, $choice);
            let chosen = select_unpredictable(condition, get!(a), get!(b));
            set!(to, Some(chosen), is_poison!($($input,)+ if condition { a } else { b }));
        }};
    }
    macro_rules! is_plain {
        ($($register:expr),+) => { !(is_poison!($($register),+) || (CAREFUL && state.watch.is_active())) };
    }
    macro_rules! load {
        ($to:expr, $object:expr, $($index:ident),+) => {{
            let object = &objects[$object as usize];
            if is_plain!($($index),+)
                && let Some(cell) = object.quick_cell([$(get!($index)),+])
                && let Some(bits) = state.memory.quick_read(object.buffer, cell)
            {
                set!($to, Some(bits));
            } else {
                set!($to, attempt!(load(module, op!(), window!(), state, $object, &[$(Register($index)),+])));
            }
        }};
    }
    macro_rules! store {
        ($from:expr, $object:expr, $($index:ident),+) => {{
            let object = &objects[$object as usize];
            let is_done = is_plain!($from, $($index),+) && match object.quick_cell([$(get!($index)),+]) {
                Some(cell) => state.memory.quick_write(object.buffer, cell, get!($from)),
                None => false,
            };
            if !is_done {
                attempt!(store(op!(), window!(), state, [$from, $object], &[$(Register($index)),+]));
            }
        }};
    }
    macro_rules! jump_if {
        ($condition:expr, $target:expr) => {
            if $condition {
                rest = instructions[$target as usize..].iter();
            }
        };
    }
    // A call that came back into the loop would cost the hottest paths their registers.
    macro_rules! pay {
        ($cost:expr) => {
            if !state.pay_from_ration($cost) {
                leave!(Ok(Pause::Refuel($cost)))
            }
        };
    }
    macro_rules! next {
        ($counter:expr, $cost:expr, $width:expr, $unsigned:expr) => {{
            let Counter { induction, upper, step, target } = $counter;
            pay!($cost);
            let Some(next) = advance(get!(induction), get!(step), $width, $unsigned) else {
                leave!(Err(Fault::undefined(OVERFLOW)))
            };
            get!(induction) = next;
            jump_if!(is_below(next, get!(upper), $unsigned), target);
        }};
    }

    while let Some(instruction) = rest.next() {
        match *instruction {
            I::Move(Binary { to, a, .. }) => set!(to, Some(get!(a)), is_poison!(a)),
            I::MoveObject { to, from } => move_object(window!(), state, to, from),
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
            I::MulAdd64(c, it) => multiply_add!(Mul, Add, Int(64), c, it),
            I::MulAddF64(c, it) => multiply_add!(MulF, AddF, F64, c, it),
            I::MulAddF32(c, it) => multiply_add!(MulF, AddF, F32, c, it),
            I::Compare(test, Binary { to, a, b }) => {
                set!(to, Some(boolean(test.on_ints(get!(a), get!(b)))), is_poison!(a, b));
            }
            I::Apply { arity, to, operands: [a, b, c], operation } => {
                let operation = &code.operations[operation as usize];
                if is_poison!(a, b, c) {
                    let operands = [a, b, c].map(|it| window!().scalar(Register(it)));
                    set!(to, attempt!(operation.apply(&operands[..arity as usize])));
                } else {
                    match operation.compute([get!(a), get!(b), get!(c)]) {
                        Ok(result) => set!(to, result),
                        Err(reason) => leave!(Err(Fault::undefined(reason))),
                    }
                }
            }
            I::Select(condition, it) => choose!(get!(condition) != 0, [condition], it),
            I::SelectIfEqual([a, b], it) => choose!(get!(a) == get!(b), [a, b], it),
            I::SelectIfLessS([a, b], it) => choose!(is_below(get!(a), get!(b), false), [a, b], it),
            I::SelectIfLessU([a, b], it) => choose!(is_below(get!(a), get!(b), true), [a, b], it),

            I::Load1(Element { scalar, object, indices: [i] }) => load!(scalar, object, i),
            I::Load2(Element { scalar, object, indices: [i, j] }) => load!(scalar, object, i, j),
            I::Load3(Element { scalar, object, indices: [i, j, k] }) => {
                load!(scalar, object, i, j, k)
            }
            I::Load(Element { scalar, object, indices }) => {
                let indices = &code.lists[indices as usize];
                set!(scalar, attempt!(load(module, op!(), window!(), state, object, indices)));
            }
            I::Store1(Element { scalar, object, indices: [i] }) => store!(scalar, object, i),
            I::Store2(Element { scalar, object, indices: [i, j] }) => store!(scalar, object, i, j),
            I::Store3(Element { scalar, object, indices: [i, j, k] }) => {
                store!(scalar, object, i, j, k)
            }
            I::Store(Element { scalar, object, indices }) => {
                let indices = &code.lists[indices as usize];
                attempt!(store(op!(), window!(), state, [scalar, object], indices));
            }

            I::Jump { target } => jump_if!(true, target),
            I::JumpUnless { condition, target } => {
                require!(!is_poison!(condition), POISON_BRANCH);
                jump_if!(get!(condition) == 0, target);
            }
            I::JumpUnlessCompare { test, lhs, rhs, target } => {
                require!(!is_poison!(lhs, rhs), POISON_BRANCH);
                jump_if!(!test.on_ints(get!(lhs), get!(rhs)), target);
            }
            I::Switch { selector, table } => {
                require!(!is_poison!(selector), POISON_BRANCH);
                let (table, selector) = (&code.tables[table as usize], get!(selector) as i64);
                if let Ok(found) = table.binary_search_by_key(&selector, |&(case, _)| case) {
                    jump_if!(true, table[found].1);
                }
            }
            I::Begin { unsigned, lower, counter: Counter { induction, upper, step, target } } => {
                require!(!is_poison!(lower, upper, step), "a bound or the step is poison");
                require!(is_below(0, get!(step), unsigned), "the step is not positive");
                set!(induction, Some(get!(lower)));
                jump_if!(!is_below(get!(lower), get!(upper), unsigned), target);
            }
            I::Next { unsigned, width, cost, counter } => next!(counter, cost, width, unsigned),
            I::NextSigned64 { cost, counter } => next!(counter, cost, 64, false),
            I::Pay { cost } => pay!(cost),
            I::Call { call } => leave!(Ok(Pause::Call(call))),
            I::Return { list } => leave!(Ok(Pause::Return(list))),

            I::Evaluate { evaluation } => {
                let (ports, action) = &code.evaluations[evaluation as usize];
                attempt!(action(&mut Step { module, op: op!(), ports, window: window!(), state }));
                if state.is_careful != CAREFUL || state.seems_full() {
                    leave!(Ok(Pause::Review));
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
                state.watch.enter(op!(), is_parallel);
                if !CAREFUL {
                    state.is_careful = true;
                    leave!(Ok(Pause::Review));
                }
            }
            I::WatchIteration { induction } => state.watch.iterate(get!(induction) as i64),
            I::UnwatchLoop => state.watch.leave(),
        }
        // A plain test is cheaper than the jump through the table, and most loops are short.
        if let [I::NextSigned64 { cost, counter }, ..] = *rest.as_slice() {
            rest.next();
            next!(counter, cost, 64, false);
        }
    }
    leave!(Err(Fault::unsupported("nothing says where control goes after it")))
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
    let (sum, overflows) = match unsigned {
        true => induction.overflowing_add(step),
        false => {
            let (sum, overflows) = (induction as i64).overflowing_add(step as i64);
            (sum as u64, overflows)
        }
    };
    if overflows { None } else { Some((sum as i64 >> spare) as u64) }
}

#[inline(never)]
fn move_object(mut window: Window<'_>, state: &mut State, to: Register, from: Register) {
    let datum = window.take(from);
    window.set(state, to, datum);
}

#[inline]
fn read_indices(window: &Window<'_>, registers: &[Register]) -> Result<Shape, Fault> {
    let mut indices = Shape::new();
    for &register in registers {
        let index =
            window.scalar(register).ok_or_else(|| Fault::undefined("an index is poison"))?;
        indices.push(index as i64);
    }
    Ok(indices)
}

/// Any load, in full.
#[inline(never)]
fn load(
    module: &Module,
    op: Op,
    window: Window<'_>,
    state: &mut State,
    object: u32,
    indices: &[Register],
) -> Result<Scalar, Fault> {
    let indices = read_indices(&window, indices)?;
    match &window.objects[object as usize].datum {
        Datum::View(view) => {
            let cell = view.locate(&indices)?;
            let value = state.memory.read(view.buffer, cell)?;
            state.note(op, view.buffer, cell, AccessKind::Read).map(|()| value)
        }
        Datum::Array(array) => Ok(array.elements[array.locate(&indices)?]),
        _ if op.operand_types(module).any(|ty| ty.is_memref(module)) => Err(poison_memref()),
        _ => Err(shapeless()),
    }
}

/// Any store, in full.
#[inline(never)]
fn store(
    op: Op,
    window: Window<'_>,
    state: &mut State,
    [value, object]: [u32; 2],
    indices: &[Register],
) -> Result<(), Fault> {
    let view = window.objects[object as usize].datum.as_view().ok_or_else(poison_memref)?;
    let cell = view.locate(&read_indices(&window, indices)?)?;
    state.memory.write(view.buffer, cell, window.scalar(Register(value)))?;
    state.note(op, view.buffer, cell, AccessKind::Write)
}
