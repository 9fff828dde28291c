//! What the text of two functions suggests about their arguments.
//!
//! Hints only steer the search. A wrong one costs an input and nothing else.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::pairing::Pair;
use crate::dialect::scf::{ForOp, ForallOp, ParallelOp};
use crate::interp::ScalarKind;
use crate::ir::{Module, Op, SymbolTables, Traits, Value};

/// How many ops are looked through on the way from a use to an argument.
const REACH: usize = 24;

/// The most values that are kept of each sort.
const MOST: usize = 256;

/// What an integer argument is for. Of two roles the later counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    #[default]
    Unknown,
    /// A subscript or offset.
    Subscript,
    /// A divisor or shift, which had best be small and positive.
    Divisor,
    /// An upper bound.
    Size,
    /// A lower bound.
    Start,
    /// A step or stride.
    Step,
}

#[derive(Default)]
pub(super) struct Hints {
    /// By the arguments' positions.
    pub(super) roles: Vec<Role>,
    /// An argument's position, and the bits with which it, or its elements, make a comparison turn.
    pub(super) turning_points: IndexSet<(usize, u64), FxBuildHasher>,
    /// The integer constants.
    pub(super) constants: BTreeSet<i64>,
    /// Whether some op can tell where in its buffer a memref starts.
    pub(super) sees_offsets: bool,
}

impl Hints {
    pub(super) fn new(modules: [&Module; 2], pair: &Pair, symbols: &mut [SymbolTables; 2]) -> Self {
        let mut hints =
            Self { roles: vec![Role::Unknown; pair.parameters.len()], ..Self::default() };
        for (side, module) in modules.into_iter().enumerate() {
            let entry = pair.ops[side];
            let (mut pending, mut seen) = (vec![entry], FxHashSet::from_iter([entry]));
            let mut reader = Reader { module, entry, hints: &mut hints, calls: Default::default() };
            while let Some(function) = pending.pop() {
                for op in function.walk(module) {
                    let callee = op.property(module, "callee");
                    let callee = callee.and_then(|name| symbols[side].lookup(module, op, name));
                    // Reading every function for each of its callers would take quadratic time.
                    if let Some(callee) = callee.filter(|&it| seen.len() < REACH && seen.insert(it))
                    {
                        reader.calls.insert(callee, op);
                        pending.push(callee);
                    }
                    reader.read(op, side == 0);
                }
            }
        }
        hints
    }
}

struct Reader<'a> {
    module: &'a Module,
    entry: Op,
    /// The first call of each function.
    calls: FxHashMap<Op, Op>,
    hints: &'a mut Hints,
}

impl Reader<'_> {
    fn read(&mut self, op: Op, gives_roles: bool) {
        let module = self.module;
        let (name, operands) = (op.name(module), op.operands(module));
        let constant = op.results(module).first().and_then(|it| it.as_constant_int(module));
        if self.hints.constants.len() < MOST {
            self.hints.constants.extend(constant);
        }
        self.hints.sees_offsets |= matches!(
            name,
            "memref.reinterpret_cast"
                | "memref.cast"
                | "memref.extract_strided_metadata"
                | "memref.assume_alignment"
                | "memref.dealloc"
        );
        match (name, operands) {
            ("arith.cmpi" | "index.cmp" | "arith.cmpf", &[left, right]) => {
                self.compare(left, right);
                self.compare(right, left);
            }
            ("scf.for", &[lower, upper, ..]) => {
                self.compare(lower, upper);
                self.compare(upper, lower);
            }
            ("scf.index_switch", &[selector]) => {
                let cases = op.property(module, "cases").and_then(|it| it.as_dense_array(module));
                for &case in cases.unwrap_or_default() {
                    self.solve(selector, case);
                }
            }
            ("cf.switch", &[selector, ..]) => {
                let cases = op.property(module, "case_values");
                for case in (0..op.successors(module).len())
                    .filter_map(|it| cases?.dense_element(module, it))
                {
                    self.solve(selector, case as i64);
                }
            }
            _ => {}
        }
        if gives_roles {
            self.assign_roles(op);
        }
    }

    fn assign_roles(&mut self, op: Op) {
        let module = self.module;
        let (name, operands) = (op.name(module), op.operands(module));
        let bounds = [Role::Start, Role::Size, Role::Step];
        if op.is::<ForOp>(module) {
            operands.iter().zip(bounds).for_each(|(&value, role)| self.assign(&[value], role));
        } else if op.is::<ParallelOp>(module) || op.is::<ForallOp>(module) {
            bounds
                .into_iter()
                .enumerate()
                .for_each(|(it, role)| self.assign(op.operand_segment(module, it), role));
        } else if name.ends_with("subview") || name.ends_with("_slice") {
            let first = if name.ends_with("insert_slice") { 2 } else { 1 };
            for (segment, role) in (first..).zip([Role::Subscript, Role::Size, Role::Step]) {
                self.assign(op.operand_segment(module, segment), role);
            }
        } else if ["div", "rem", ".sh"].iter().any(|part| name.contains(part))
            && operands.len() == 2
        {
            self.assign(&operands[1..], Role::Divisor);
        } else if !op.is_opaque(module)
            && op.property(module, "callee").is_none()
            && let Some(last) =
                operands.iter().rposition(|it| it.ty(module).element(module).is_some())
        {
            self.assign(&operands[last + 1..], Role::Subscript);
        } else if name.ends_with("alloc") || name.ends_with("alloca") || name == "tensor.empty" {
            self.assign(operands, Role::Size);
        }
    }

    /// The position of the entry's argument that `value` is, or else what is passed for it.
    fn origin(&self, value: Value) -> Result<usize, Option<Value>> {
        let module = self.module;
        let block = value.parent_block(module);
        let (holder, position) = (block.parent_op(module), value.position(module));
        match value.defining_op(module) {
            None if block.is_entry(module) && holder == self.entry => Ok(position),
            None if holder.is::<ForOp>(module) && position > 0 => {
                Err(holder.operands(module).get(position + 2).copied())
            }
            None if block.is_entry(module) => {
                let call = self.calls.get(&holder).copied();
                let call = call.or(Some(holder).filter(|it| it.name(module) == "scf.while"));
                Err(call.and_then(|call| call.operands(module).get(position).copied()))
            }
            _ => Err(None),
        }
    }

    /// Gives `role` to the integer arguments that `values` are computed from.
    fn assign(&mut self, values: &[Value], role: Role) {
        let module = self.module;
        let mut pending = smallvec::SmallVec::<[Value; 8]>::from_slice(values);
        for _ in 0..REACH + values.len() {
            let Some(value) = pending.pop() else { return };
            let ty = value.ty(module);
            match (self.origin(value), value.defining_op(module)) {
                _ if ty.int_or_index_width(module).is_none() => {}
                (Ok(position), _) => {
                    self.hints.roles[position] = self.hints.roles[position].max(role)
                }
                (Err(passed), None) => pending.extend(passed),
                (_, Some(op)) if op.has_traits(module, Traits::NO_EFFECT) => {
                    pending.extend(op.operands(module).iter().take(REACH).copied());
                }
                _ => {}
            }
        }
    }

    fn compare(&mut self, value: Value, other: Value) {
        let module = self.module;
        let Some(bits) = other.as_constant(module).and_then(|it| it.as_bits(module)) else {
            return;
        };
        for step in [0, 1, -1] {
            self.solve(value, (bits as i64).wrapping_add(step));
        }
    }

    /// Looks for an argument's value with which `value` becomes `target`.
    fn solve(&mut self, mut value: Value, mut target: i64) {
        let module = self.module;
        for _ in 0..REACH {
            let Some(op) = value.defining_op(module) else {
                match self.origin(value) {
                    Ok(position) if self.hints.turning_points.len() < MOST => {
                        let bits = ScalarKind::of(module, value.ty(module)).wrap(target as u64);
                        self.hints.turning_points.insert((position, bits));
                        return;
                    }
                    Err(Some(passed)) => value = passed,
                    _ => return,
                }
                continue;
            };
            let operands = op.operands(module);
            let is_variable = |it: &Value| it.as_constant(module).is_none();
            let Some(variable) = operands.iter().position(is_variable) else { return };
            let constant = operands.iter().find_map(|it| it.as_constant_int(module));
            let verb = op.name(module).rsplit('.').next().unwrap_or_default();
            target = match (verb.get(..3).unwrap_or(verb), constant) {
                ("add", Some(constant)) => target.wrapping_sub(constant),
                ("sub", Some(constant)) if variable == 0 => target.wrapping_add(constant),
                ("sub", Some(constant)) => constant.wrapping_sub(target),
                ("mul", Some(constant)) => target.checked_div(constant).unwrap_or(target),
                ("div" | "cei" | "flo", Some(constant)) => target.wrapping_mul(constant),
                ("xor", Some(constant)) => target ^ constant,
                ("shl", Some(constant)) => target.wrapping_shr(constant as u32),
                ("shr", Some(constant)) => target.wrapping_shl(constant as u32),
                // A size is no element.
                ("dim", _) => return,
                _ => target,
            };
            value = operands[variable];
        }
    }
}
