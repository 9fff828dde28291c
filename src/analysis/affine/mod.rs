//! Integers as affine functions of induction variables and of values that are not looked into.
//!
//! Machine arithmetic wraps, so a [`Form`] is only congruent to its value, modulo two to the
//! value's width. Sums, products and truncations keep that. Extensions, divisions, minima and loop
//! bounds need the number itself, and use a form only where its range shows that it did not wrap.

mod flattened;
mod recover;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::flattened::Flattened;
use crate::analysis::linear::{Linear, System, Variable, add_product};
use crate::analysis::scope::{Level, Scope, VOLATILE};
use crate::analysis::{Origin, range_of};
use crate::dialect::Mixed;
use crate::ir::{Module, Value};
use crate::scf::InductionType;

/// The most ops and affine operators that are looked into for one value, beyond those known.
const FUEL: u32 = 128;
const MAX_TERMS: usize = 24;
/// The most variables whose facts enter one system.
const MAX_VARIABLES: usize = 64;
pub(super) const INDEX: InductionType = InductionType::INDEX;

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

    /// The terms of `linear` that are not invariant.
    pub(super) fn varying(&self, linear: &Linear) -> impl Iterator<Item = (Variable, i128)> {
        linear.terms.iter().copied().filter(|&(of, _)| self.variables[of as usize].level > 0)
    }

    /// Whether `array` stays the same memory while `shared` loops are on the same trip.
    pub(super) fn is_one_array(&self, array: Origin, shared: Level) -> bool {
        !matches!(array, Origin::Unknown(memref) if self.scope.level(self.module, memref) > shared)
    }

    /// `linear` on the first trip of every loop, if it moves by less than 2^63 a trip.
    pub(super) fn start(&self, linear: &Linear) -> Option<Linear> {
        linear.terms.iter().try_fold(linear.clone(), |start, &(variable, by)| {
            let info = &self.variables[variable as usize];
            if info.level == 0 {
                return Some(start);
            }
            let (first, step) = info.progression.as_ref()?;
            by.checked_mul(*step).filter(|stride| stride.unsigned_abs() < 1 << 63)?;
            start.plus(&Linear::variable(variable), -by)?.plus(first, by)
        })
    }

    /// `linear` over the variables of a system. Each variable has a copy for `side` 0 and one for
    /// `side` 1, unless it is the same on both because `shared` loops are on the same trip.
    pub(super) fn seen_by(&self, side: Variable, linear: &Linear, shared: Level) -> Linear {
        let varies = |variable| self.variables[variable as usize].level > shared;
        linear.renamed(|variable| 2 * variable + if varies(variable) { side } else { 0 })
    }

    /// Adds what is known of the variables in the equations and `targets`, and of those that this
    /// brings in. Returns them all.
    pub(super) fn add_facts(
        &self,
        system: &mut System,
        targets: &[Linear],
        shared: Level,
    ) -> Vec<Variable> {
        let mut variables = Vec::new();
        let mention = |variables: &mut Vec<Variable>, linear: &Linear| {
            for variable in linear.variables() {
                if !variables.contains(&variable) {
                    variables.push(variable);
                }
            }
        };
        targets.iter().chain(&system.equations).for_each(|linear| mention(&mut variables, linear));
        for at in 0..MAX_VARIABLES {
            let Some(&variable) = variables.get(at) else { break };
            let Some(info) = self.variables.get(variable as usize / 2) else { continue };
            let mut seen = |fact| {
                let fact = self.seen_by(variable % 2, fact, shared);
                mention(&mut variables, &fact);
                fact
            };
            system.equations.extend(info.equation.iter().map(&mut seen));
            system.inequalities.extend(info.inequalities.iter().map(&mut seen));
        }
        variables
    }

    /// `form` with the range that the facts about its variables leave it. The end of a tile,
    /// `i + min(n - i, 8)`, stays below `n` although the ranges of its terms do not show it.
    fn tightened(&self, form: Form) -> Form {
        let (mut system, targets) =
            (System::default(), vec![self.seen_by(0, &form.linear, VOLATILE)]);
        let variables = self.add_facts(&mut system, &targets, VOLATILE);
        if system.inequalities.is_empty() || variables.len() > MAX_VARIABLES / 4 {
            return form;
        }
        for variable in variables {
            let VariableInfo { min, max, .. } = self.variables[variable as usize / 2];
            let rows = [(1, -min), (-1, max)].map(|(sign, constant)| Linear {
                terms: [(variable, sign)].into_iter().collect(),
                constant,
            });
            system.inequalities.extend(rows);
        }
        let (min, max) = system.extremes(targets).map_or((None, None), |extremes| extremes[0]);
        let (min, max) = (min.unwrap_or(form.min), max.unwrap_or(form.max));
        form.within(min, max)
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
        let range = range_of(self.module, value, ty.unsigned).unwrap_or(ty.into());
        let form = self.variable_for(value, range.min, range.max);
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
        let fitted = form.fitted(ty).or_else(|| {
            let form = Some(form).filter(|_| !self.opaque.contains_key(&(value, unsigned)))?;
            let form = self.tightened(form);
            self.known.insert(value, form.clone());
            form.fitted(ty)
        });
        Some(fitted.unwrap_or_else(|| self.opaque(value, ty)))
    }
}
