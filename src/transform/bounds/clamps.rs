//! The minima and maxima that peeling the partial step decides.
//!
//! `upper - i - step` is not negative on a trip that has a whole step left, and negative on the
//! other. That orders any two terms that differ by it, as long as neither wraps.

use crate::analysis::{AffineForm, Interval};
use crate::arith;
use crate::dialect::affine;
use crate::ir::{
    AffineExpr, AffineMap, AffineOperator, Module, Op, Type, Value, Values, sign_extend,
};
use crate::rewrite::{EditError, Mapping, Rewriter};
use crate::scf::ForOp;
use crate::transform::trips::Trips;

/// The most terms of one op, and the deepest expression, that are looked at.
const LIMIT: usize = 8;

/// The trips on one side of the split.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Main,
    Partial,
}

/// A minimum or maximum with two terms that peeling orders.
#[derive(Clone, Copy)]
pub(super) struct Clamp {
    result: Value,
    /// The positions of the term that never wins in the main part, and in the partial one.
    losers: [usize; 2],
    /// Whether a term wraps unless the loop's type holds its span.
    pub needs_short_span: bool,
}

impl Clamp {
    /// Those in the body of `op`, which makes `trips`.
    pub fn find_all(module: &Module, op: ForOp, trips: Trips<'_>) -> Vec<Self> {
        let (bounds, variable) = (op.bounds(module), op.induction_var(module));
        let forms =
            [variable, bounds.upper, bounds.step].map(|value| AffineForm::of(module, value));
        let [Some(induction), Some(upper), Some(step)] = forms else { return Vec::new() };
        let zero = constant(0);
        let (left, next) = (plus(&upper, &induction, -1), plus(&induction, &step, 1));
        let slack = plus(&left, &step, -1);
        let offset = |term: &AffineForm, base: &AffineForm| {
            let AffineForm { constant, terms } = plus(term, base, -1);
            terms.is_empty().then(|| i128::from(sign_extend(constant, trips.ty.width)))
        };
        let never_wraps = |term: &AffineForm, span: i128| {
            let (left_range, none) = (Interval::new(1, span), Interval::from(0));
            let bases = [
                (&step, trips.step.range),
                (&upper, trips.upper.range),
                (&next, (trips.lower.range + 1.into()).union(trips.ty.max().into())),
                (&left, left_range),
                (&plus(&zero, &step, -1), none - trips.step.range),
                (&plus(&zero, &left, -1), none - left_range),
            ];
            let fits = |range: Interval, offset: i128| (range + offset.into()).fits(trips.ty);
            bases.iter().any(|&(base, range)| offset(term, base).is_some_and(|by| fits(range, by)))
        };
        let clamp = |inner: Op| {
            let (terms, is_minimum) =
                terms_of(module, inner, variable.ty(module), bounds.unsigned)?;
            let pairs =
                (0..terms.len()).flat_map(|low| (0..terms.len()).map(move |high| [low, high]));
            pairs.into_iter().find_map(|[low, high]| {
                let pair = [terms[low].as_ref()?, terms[high].as_ref()?];
                offset(pair[1], &plus(pair[0], &slack, 1)).filter(|gap| (0..=1).contains(gap))?;
                let is_exact = |span| pair.iter().all(|term| never_wraps(term, span));
                let needs_short_span = !is_exact(trips.span.range.max);
                let losers = if is_minimum { [high, low] } else { [low, high] };
                is_exact(trips.span.range.max.min(trips.ty.max())).then(|| Self {
                    result: inner.result(module, 0),
                    losers,
                    needs_short_span,
                })
            })
        };
        op.body(module).walk(module).filter_map(clamp).collect()
    }

    /// The counterpart in a copy of the loop.
    pub fn copied(self, mapping: &Mapping) -> Self {
        Self { result: mapping.lookup(self.result), ..self }
    }

    /// Drops the term that never wins in `part`.
    pub fn decide(self, rewriter: &mut Rewriter<'_>, part: Part) -> Result<(), EditError> {
        let op = self.result.defining_op(rewriter).expect("a clamp is an op");
        let loser = self.losers[part as usize];
        let Some(mut map) = map_of(rewriter, op).cloned() else {
            let winner = op.operand(rewriter, 1 - loser);
            return rewriter.replace_op(op, &[winner]);
        };
        map.results.remove(loser);
        let operands = Values::from_slice(op.operands(rewriter));
        let b = &mut rewriter.before(op);
        let winner = match map.results[..] {
            [AffineExpr::Constant(number)] => arith::constant_index(b, number),
            [AffineExpr::Dim(at)] => operands[at as usize],
            [AffineExpr::Symbol(at)] => operands[(map.dims + at) as usize],
            [_] => affine::apply(b, map, &operands),
            _ => {
                let map = b.affine_map_attr(map);
                return b.set_property(op, "map", map);
            }
        };
        rewriter.replace_op(op, &[winner])
    }
}

fn map_of(module: &Module, op: Op) -> Option<&AffineMap> {
    op.property(module, "map")?.as_affine_map(module)
}

/// The terms of a minimum or maximum of this type and signedness, and whether it is a minimum.
fn terms_of(
    module: &Module,
    op: Op,
    ty: Type,
    unsigned: bool,
) -> Option<(Vec<Option<AffineForm>>, bool)> {
    let (name, operands) = (op.name(module), op.operands(module));
    let terms = match (name, unsigned) {
        ("arith.minsi" | "arith.maxsi", false) | ("arith.minui" | "arith.maxui", true) => {
            operands.iter().map(|&operand| AffineForm::of(module, operand)).collect()
        }
        ("affine.min" | "affine.max", false) => {
            let map = map_of(module, op)?;
            let leaf = |at: u32| AffineForm::of(module, operands[at as usize]);
            map.results
                .iter()
                .take(LIMIT)
                .map(|term| form_of(term, map.dims, &leaf, LIMIT))
                .collect()
        }
        _ => return None,
    };
    (op.result(module, 0).ty(module) == ty).then_some((terms, name.contains("min")))
}

fn form_of(
    expression: &AffineExpr,
    dims: u32,
    leaf: &impl Fn(u32) -> Option<AffineForm>,
    depth: usize,
) -> Option<AffineForm> {
    let (operator, sides) = match *expression {
        AffineExpr::Constant(number) => return Some(constant(number)),
        AffineExpr::Dim(at) => return leaf(at),
        AffineExpr::Symbol(at) => return leaf(dims + at),
        AffineExpr::Binary(operator, ref sides) => (operator, sides),
    };
    let side = |at: usize| form_of(&sides[at], dims, leaf, depth.checked_sub(1)?);
    match (operator, side(0)?, side(1)?) {
        (AffineOperator::Add, lhs, rhs) => Some(plus(&lhs, &rhs, 1)),
        (AffineOperator::Mul, form, factor) if factor.terms.is_empty() => {
            Some(plus(&constant(0), &form, factor.constant))
        }
        _ => None,
    }
}

fn constant(constant: i64) -> AffineForm {
    AffineForm { constant, terms: Vec::new() }
}

/// `form + other * factor`.
fn plus(form: &AffineForm, other: &AffineForm, factor: i64) -> AffineForm {
    let add = |sum: i64, more: i64| sum.wrapping_add(more.wrapping_mul(factor));
    let mut terms = form.terms.clone();
    for &(value, coefficient) in &other.terms {
        match terms.iter_mut().find(|term| term.0 == value) {
            Some(term) => term.1 = add(term.1, coefficient),
            None => terms.push((value, add(0, coefficient))),
        }
    }
    terms.retain(|term| term.1 != 0);
    AffineForm { constant: add(form.constant, other.constant), terms }
}
