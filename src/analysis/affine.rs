//! Integers as affine functions of induction variables and of values that are not looked into.
//!
//! Machine arithmetic wraps, so a [`Form`] is only congruent to its value, modulo two to the
//! value's width. Sums, products and truncations keep that. Extensions, divisions, minima and loop
//! bounds need the number itself, and use a form only where its range shows that it did not wrap.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::linear::{Linear, Variable, add_product};
use super::scope::{Counter, Level, Scope, VOLATILE, counters};
use crate::arith::{OverflowFlags, overflow_flags};
use crate::dialect::Mixed;
use crate::ir::{AffineExpr, AffineOperator, Module, Op, Value, ValueOwner};
use crate::scf::InductionType;

/// The most ops and affine operators that are looked into for one value, beyond those known.
const FUEL: u32 = 128;
const MAX_TERMS: usize = 24;
pub(super) const INDEX: InductionType = InductionType { width: 64, unsigned: false };

/// `minuend - subtrahend`, wrapped to their width, if that is the same on every run.
///
/// It looks through `arith`, `index` and `affine.apply`. Both values have one integer type.
pub fn constant_difference(module: &Module, minuend: Value, subtrahend: Value) -> Option<i64> {
    let (mut forms, ty) = (Forms::new(module), signed_type(module, minuend)?);
    let difference = forms.of(minuend)?.linear.plus(&forms.of(subtrahend)?.linear, -1)?;
    Some(ty.read(difference.as_constant()? as i64) as i64)
}

/// An integer as `constant + Σ coefficient * value`, in arithmetic that wraps at its width.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineForm {
    /// The constant.
    pub constant: i64,
    /// Each value with its coefficient. A narrower value counts sign-extended.
    pub terms: Vec<(Value, i64)>,
}

impl AffineForm {
    /// The form of `value`, recovered from `arith`, `index`, casts and `affine.apply`; the value
    /// itself where nothing is. `None` unless it is an integer of at most 64 bits.
    pub fn of(module: &Module, value: Value) -> Option<Self> {
        let (mut forms, ty) = (Forms::new(module), signed_type(module, value)?);
        let linear = forms.of(value)?.linear;
        let wrap = |number: i128| ty.read(number as i64) as i64;
        let term = |&(variable, by): &(Variable, i128)| {
            let info = &forms.variables[variable as usize];
            let own = signed_type(module, info.value?)?;
            (own.width >= ty.width || own.holds(info.max)).then_some((info.value?, wrap(by)))
        };
        Some(match linear.terms.iter().map(term).collect() {
            Some(terms) => Self { constant: wrap(linear.constant), terms },
            None => Self { constant: 0, terms: vec![(value, 1)] },
        })
    }
}

fn signed_type(module: &Module, value: Value) -> Option<InductionType> {
    let width = value.ty(module).int_or_index_width(module)?;
    (1..=64).contains(&width).then_some(InductionType { width, unsigned: false })
}

/// A linear expression, with the least and the greatest number that it may be.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub(super) linear: Linear,
    pub(super) min: i128,
    pub(super) max: i128,
}

impl Form {
    pub(super) fn constant(number: i128) -> Self {
        Self { linear: Linear::constant(number), min: number, max: number }
    }

    /// `self + other * factor`.
    pub(super) fn plus(&self, other: &Self, factor: i128) -> Option<Self> {
        let (low, high) = if factor < 0 { (other.max, other.min) } else { (other.min, other.max) };
        let linear = self.linear.plus(&other.linear, factor)?;
        let (min, max) =
            (add_product(self.min, low, factor)?, add_product(self.max, high, factor)?);
        match linear.as_constant() {
            Some(number) => Some(Self::constant(number)),
            None => (linear.terms.len() <= MAX_TERMS).then_some(Self { linear, min, max }),
        }
    }

    /// The product, if a factor is a constant.
    pub(super) fn times(&self, other: &Self) -> Option<Self> {
        match other.linear.as_constant() {
            Some(factor) => Self::constant(0).plus(self, factor),
            None => Self::constant(0).plus(other, self.linear.as_constant()?),
        }
    }

    /// The congruent form that is always a number of `ty`, if there is one.
    fn fitted(&self, ty: InductionType) -> Option<Self> {
        let wraps = (self.min - ty.min()) >> ty.width;
        self.plus(&Self::constant(1 << ty.width), -wraps).filter(|form| ty.holds(form.max))
    }

    /// This form, which is known to lie between `min` and `max`.
    fn within(self, min: i128, max: i128) -> Self {
        Self { min: self.min.max(min).min(max), max: self.max.min(max).max(min), ..self }
    }
}

/// A number that forms are made of.
#[derive(Debug, Default)]
pub(super) struct VariableInfo {
    value: Option<Value>,
    min: i128,
    max: i128,
    pub(super) level: Level,
    /// Zero wherever the variable is defined.
    pub(super) equation: Option<Linear>,
    /// Not negative wherever the variable is defined.
    pub(super) inequalities: SmallVec<[Linear; 2]>,
    /// For a variable that counts by a constant, its first value and its step.
    pub(super) progression: Option<(Linear, i128)>,
}

/// The forms of the values of one scope.
pub(super) struct Forms<'m> {
    module: &'m Module,
    pub(super) scope: Scope,
    pub(super) variables: Vec<VariableInfo>,
    known: FxHashMap<Value, Form>,
    /// The variables for values that are not looked into, signed or unsigned.
    opaque: FxHashMap<(Value, bool), Form>,
    quotients: FxHashMap<(Linear, i128), Form>,
    fuel: u32,
}

impl<'m> Forms<'m> {
    pub(super) fn new(module: &'m Module) -> Self {
        let (known, opaque, quotients) = Default::default();
        Self { module, scope: Scope::new(), variables: vec![], known, opaque, quotients, fuel: 0 }
    }

    /// A form that is congruent to `index`; `None` unless that is an integer of at most 64 bits.
    pub(super) fn of(&mut self, index: impl Into<Mixed>) -> Option<Form> {
        self.fuel = FUEL;
        self.congruent(index.into())
    }

    /// An induction variable as its loop reads it, with its step if that is a constant.
    pub(super) fn counter(&mut self, variable: Value) -> Option<(Linear, Option<i128>)> {
        let linear = self.of(variable)?.linear;
        let info = &self.variables[linear.variables().next()? as usize];
        let step = info.progression.as_ref().map(|progression| progression.1);
        // Without its bounds it was read as signed, which may not be the loop's order.
        (!info.inequalities.is_empty()).then_some((linear, step))
    }

    /// A new variable that takes each value from 0 to below `size`, within one op.
    pub(super) fn lane(&mut self, size: Mixed) -> Option<Form> {
        self.fuel = FUEL;
        let size = self.exact(size, false)?;
        let lane = self.variable(None, 0, (size.max - 1).max(0), VOLATILE);
        let below = size.linear.plus(&lane.linear, -1)?.offset(-1);
        let info = self.variables.last_mut()?;
        info.inequalities.extend([lane.linear.clone(), below]);
        info.progression = Some((Linear::constant(0), 1));
        Some(lane)
    }

    /// The least and the greatest value of `linear`, whose variables `info_of` looks up.
    pub(super) fn range(
        &self,
        linear: &Linear,
        info_of: impl Fn(Variable) -> Variable,
    ) -> Option<Form> {
        linear.terms.iter().try_fold(Form::constant(linear.constant), |sum, &(variable, by)| {
            let VariableInfo { min, max, .. } = self.variables[info_of(variable) as usize];
            sum.plus(&Form { linear: Linear::variable(variable), min, max }, by)
        })
    }

    fn variable(&mut self, value: Option<Value>, min: i128, max: i128, level: Level) -> Form {
        let linear = Linear::variable(self.variables.len() as Variable);
        self.variables.push(VariableInfo { value, min, max, level, ..VariableInfo::default() });
        Form { linear, min, max }
    }

    fn variable_for(&mut self, value: Value, min: i128, max: i128) -> Form {
        self.variable(Some(value), min, max, self.scope.level(self.module, value))
    }

    fn opaque(&mut self, value: Value, ty: InductionType) -> Form {
        if let Some(form) = self.opaque.get(&(value, ty.unsigned)) {
            return form.clone();
        }
        let form = self.variable_for(value, ty.min(), ty.max());
        self.opaque.insert((value, ty.unsigned), form.clone());
        form
    }

    fn congruent(&mut self, index: Mixed) -> Option<Form> {
        let value = match index {
            Mixed::Static(number) => return Some(Form::constant(number.into())),
            Mixed::Dynamic(value) => value,
        };
        if let Some(form) = self.known.get(&value) {
            return Some(form.clone());
        }
        let ty = signed_type(self.module, value)?;
        let form = match ty.constant(self.module, value) {
            Some(number) => Form::constant(number),
            None => self.look_into(value, ty).unwrap_or_else(|| self.opaque(value, ty)),
        };
        self.known.insert(value, form.clone());
        Some(form)
    }

    /// A form that equals `index`, read as a signed or an unsigned number.
    fn exact(&mut self, index: Mixed, unsigned: bool) -> Option<Form> {
        let form = self.congruent(index)?;
        let Mixed::Dynamic(value) = index else { return Some(form) };
        let ty = InductionType { unsigned, ..signed_type(self.module, value)? };
        Some(form.fitted(ty).unwrap_or_else(|| self.opaque(value, ty)))
    }

    fn look_into(&mut self, value: Value, ty: InductionType) -> Option<Form> {
        let module = self.module;
        match value.owner(module) {
            ValueOwner::Op(op) => {
                self.fuel = self.fuel.checked_sub(1)?;
                self.result(op, ty)
            }
            ValueOwner::Block(block) => {
                let counters = counters(module, block.parent_op(module));
                self.fuel = self.fuel.checked_sub(1)?;
                self.induction_variable(*counters.get(value.position(module))?, ty)
            }
        }
    }

    fn induction_variable(&mut self, counter: Counter, ty: InductionType) -> Option<Form> {
        let Counter { variable, bounds: [lower, upper, step], unsigned } = counter;
        let (lower, upper) = (self.exact(lower, unsigned)?, self.exact(upper, unsigned)?);
        let step = counter.number(self.module, step).filter(|&step| step > 0);
        let level = self.scope.level(self.module, variable);
        let trip = self.variable(None, 0, u64::MAX.into(), level);
        // The last step does not overflow.
        let last = (upper.max - 1).min(InductionType { unsigned, ..ty }.max() - step.unwrap_or(1));
        let form = self.variable_for(variable, lower.min, last.max(lower.min));
        let travelled = form.linear.plus(&lower.linear, -1)?;
        let info = self.variables.last_mut()?;
        info.equation = step.filter(|&by| by > 1).and_then(|by| travelled.plus(&trip.linear, -by));
        info.inequalities.extend([travelled, upper.linear.plus(&form.linear, -1)?.offset(-1)]);
        info.progression = step.map(|step| (lower.linear, step));
        Some(form)
    }

    fn result(&mut self, op: Op, ty: InductionType) -> Option<Form> {
        let module = self.module;
        let operand = |index| Mixed::from(op.operand(module, index));
        let name = op.name(module);
        let is_unsigned = name.ends_with("ui") || name.ends_with('u');
        let right = || {
            InductionType { unsigned: is_unsigned, ..ty }.constant(module, op.operand(module, 1))
        };
        let divisor = || right().filter(|&divisor| divisor > 0);
        let power = || right().filter(|by| (0..ty.width.into()).contains(by)).map(|by| 1 << by);
        match name {
            "arith.addi" | "index.add" => self.wrapping(op, ty, |a, b| a.plus(b, 1)),
            "arith.subi" | "index.sub" => self.wrapping(op, ty, |a, b| a.plus(b, -1)),
            "arith.muli" | "index.mul" => self.wrapping(op, ty, Form::times),
            "arith.shli" | "index.shl" => {
                self.wrapping(op, ty, |a, _| a.times(&Form::constant(power()?)))
            }
            "arith.trunci" | "arith.extsi" | "arith.extui" | "arith.index_cast"
            | "arith.index_castui" | "index.casts" | "index.castu" => {
                match signed_type(module, op.operand(module, 0))?.width < ty.width {
                    true => self.exact(operand(0), is_unsigned),
                    false => self.congruent(operand(0)),
                }
            }
            "arith.floordivsi" | "index.floordivs" | "arith.divui" | "index.divu" => {
                self.divided(operand(0), is_unsigned, AffineOperator::FloorDiv, divisor()?)
            }
            "arith.ceildivsi" | "index.ceildivs" | "arith.ceildivui" | "index.ceildivu" => {
                self.divided(operand(0), is_unsigned, AffineOperator::CeilDiv, divisor()?)
            }
            "arith.shrsi" | "index.shrs" | "arith.shrui" | "index.shru" => {
                self.divided(operand(0), is_unsigned, AffineOperator::FloorDiv, power()?)
            }
            "arith.remui" | "index.remu" => {
                self.divided(operand(0), true, AffineOperator::Mod, divisor()?)
            }
            "arith.divsi" | "index.divs" | "arith.remsi" | "index.rems" => {
                let dividend = self.exact(operand(0), false).filter(|form| form.min >= 0)?;
                let is_remainder = name.contains("rem");
                let operator =
                    if is_remainder { AffineOperator::Mod } else { AffineOperator::FloorDiv };
                self.divide(dividend, operator, divisor()?)
            }
            // The low bits are the same in every congruent number.
            "arith.andi" | "index.and" => {
                let modulus = Some(right()? + 1).filter(|m| *m > 0 && m.count_ones() == 1)?;
                let dividend = self.congruent(operand(0))?;
                self.divide(dividend, AffineOperator::Mod, modulus)
            }
            "arith.minsi" | "arith.minui" | "index.mins" | "index.minu" | "arith.maxsi"
            | "arith.maxui" | "index.maxs" | "index.maxu" => {
                let choices = [0, 1].map(|index| self.exact(operand(index), is_unsigned));
                self.extreme(op, &choices)
            }
            "affine.apply" | "affine.min" | "affine.max" => {
                let map = op.property(module, "map")?.as_affine_map(module)?;
                let (dims, symbols) = op.operands(module).split_at_checked(map.dims as usize)?;
                let mut results = map.results.iter().map(|of| self.expression(of, dims, symbols));
                if name == "affine.apply" {
                    return results.next()?;
                }
                let choices: Vec<_> = results.map(|form| form?.fitted(INDEX)).collect();
                self.extreme(op, &choices)
            }
            _ => None,
        }
    }

    /// The result of an op that may wrap. A flag rules that out: poison is no subscript or bound.
    fn wrapping(
        &mut self,
        op: Op,
        ty: InductionType,
        combine: impl Fn(&Form, &Form) -> Option<Form>,
    ) -> Option<Form> {
        let [left, right] = [0, 1].map(|at| self.congruent(op.operand(self.module, at).into()));
        let (left, right, flags) = (left?, right?, overflow_flags(self.module, op));
        let promised = [(OverflowFlags::NSW, false), (OverflowFlags::NUW, true)];
        let exact = promised.iter().filter(|(flag, _)| flags.contains(*flag)).find_map(|promise| {
            let ty = InductionType { unsigned: promise.1, ..ty };
            Some(combine(&left.fitted(ty)?, &right.fitted(ty)?)?.within(ty.min(), ty.max()))
        });
        exact.or_else(|| combine(&left, &right))
    }

    fn divided(
        &mut self,
        dividend: Mixed,
        unsigned: bool,
        operator: AffineOperator,
        divisor: i128,
    ) -> Option<Form> {
        let dividend = self.exact(dividend, unsigned)?;
        self.divide(dividend, operator, divisor)
    }

    /// A quotient and a remainder of the same numbers share a variable, which ties them together.
    fn divide(&mut self, dividend: Form, operator: AffineOperator, divisor: i128) -> Option<Form> {
        let rounding = if operator == AffineOperator::CeilDiv { divisor - 1 } else { 0 };
        let dividend = dividend.plus(&Form::constant(rounding), 1)?;
        let key = (dividend.linear.clone(), divisor);
        let (min, max) = (dividend.min.div_euclid(divisor), dividend.max.div_euclid(divisor));
        // A flag may have narrowed this dividend's range and not its twin's, so the variable
        // takes its own from the terms.
        let quotient = match self.quotients.get(&key) {
            _ if min == max => Form::constant(min),
            Some(quotient) => quotient.clone(),
            None => {
                let whole = self.range(&dividend.linear, |variable| variable)?;
                let [min, max] = [whole.min, whole.max].map(|end| end.div_euclid(divisor));
                let levels = whole.linear.variables().map(|of| self.variables[of as usize].level);
                let quotient = self.variable(None, min, max, levels.max()?);
                let remainder = dividend.linear.plus(&quotient.linear, -divisor)?;
                let room = remainder.times(-1)?.offset(divisor - 1);
                self.variables.last_mut()?.inequalities.extend([remainder, room]);
                self.quotients.insert(key, quotient.clone());
                quotient
            }
        };
        Some(match operator {
            AffineOperator::Mod => dividend.plus(&quotient, -divisor)?.within(0, divisor - 1),
            _ => quotient.within(min, max),
        })
    }

    /// The result of a minimum or maximum. A choice that is not known only tells less.
    fn extreme(&mut self, op: Op, choices: &[Option<Form>]) -> Option<Form> {
        let ends = |end: fn(&Form) -> i128, unknown: i128| {
            choices.iter().map(move |choice| choice.as_ref().map_or(unknown, end))
        };
        let (mins, maxes) = (ends(|of| of.min, INDEX.min()), ends(|of| of.max, INDEX.max()));
        let (sign, min, max) = match op.name(self.module).contains(".min") {
            true => (-1, mins.min()?, maxes.min()?),
            false => (1, mins.max()?, maxes.max()?),
        };
        let form = self.variable_for(op.result(self.module, 0), min, max);
        let margin = |choice: &Form| form.linear.plus(&choice.linear, -1)?.times(sign);
        self.variables.last_mut()?.inequalities.extend(choices.iter().flatten().filter_map(margin));
        Some(form)
    }

    fn expression(&mut self, of: &AffineExpr, dims: &[Value], symbols: &[Value]) -> Option<Form> {
        let (operator, [left, right]) = match of {
            AffineExpr::Constant(number) => return Some(Form::constant((*number).into())),
            AffineExpr::Dim(at) => return self.congruent((*dims.get(*at as usize)?).into()),
            AffineExpr::Symbol(at) => return self.congruent((*symbols.get(*at as usize)?).into()),
            AffineExpr::Binary(operator, sides) => (*operator, &**sides),
        };
        self.fuel = self.fuel.checked_sub(1)?;
        let left = self.expression(left, dims, symbols)?;
        let right = self.expression(right, dims, symbols)?;
        match operator {
            AffineOperator::Add => left.plus(&right, 1),
            AffineOperator::Mul => left.times(&right),
            _ => {
                let divisor = right.fitted(INDEX)?.linear.as_constant().filter(|&by| by > 0)?;
                self.divide(left.fitted(INDEX)?, operator, divisor)
            }
        }
    }
}
