//! The form of an induction variable, and of the result of each op that is looked into.

use super::{Form, Forms, INDEX, signed_type};
use crate::analysis::scope::{Counter, counters};
use crate::arith::{OverflowFlags, overflow_flags};
use crate::dialect::Mixed;
use crate::ir::{AffineExpr, AffineOperator, Op, Value, ValueOwner};
use crate::scf::InductionType;

impl Forms<'_> {
    pub(super) fn look_into(&mut self, value: Value, ty: InductionType) -> Option<Form> {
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
