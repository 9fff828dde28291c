//! Linear expressions over integer variables, and what a system of them allows.
//!
//! Equations are solved exactly, by Euclid's algorithm. Inequalities are projected by
//! Fourier-Motzkin elimination, which may keep points that are not integers. Where a number
//! overflows or the system grows too large, anything is allowed. So no solution is ever denied.

use smallvec::{SmallVec, smallvec};

/// The most inequalities that one step of a projection may make.
const MAX_ROWS: usize = 256;
/// An elimination that makes at most this many rows leaves no more than it found.
const FEW_ROWS: usize = 4;
/// Leaves room to negate and add a few numbers without a check.
const MAX_MAGNITUDE: u128 = 1 << 120;

pub(super) type Variable = u32;

/// `constant + Σ coefficient * variable`. The terms are sorted by variable, and none is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Linear {
    pub(super) terms: SmallVec<[(Variable, i128); 2]>,
    pub(super) constant: i128,
}

/// `a + b * factor`.
pub(super) fn add_product(a: i128, b: i128, factor: i128) -> Option<i128> {
    a.checked_add(b.checked_mul(factor)?).filter(|sum| sum.unsigned_abs() < MAX_MAGNITUDE)
}

impl Linear {
    pub(super) fn constant(constant: i128) -> Self {
        Self { terms: SmallVec::new(), constant }
    }

    pub(super) fn variable(variable: Variable) -> Self {
        Self { terms: smallvec![(variable, 1)], constant: 0 }
    }

    pub(super) fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = Variable> {
        self.terms.iter().map(|&(variable, _)| variable)
    }

    fn coefficient(&self, wanted: Variable) -> i128 {
        self.terms.iter().find(|(variable, _)| *variable == wanted).map_or(0, |term| term.1)
    }

    /// `self + other * factor`.
    pub(super) fn plus(&self, other: &Self, factor: i128) -> Option<Self> {
        let constant = add_product(self.constant, other.constant, factor)?;
        let mut terms = self.terms.clone();
        for &(variable, coefficient) in &other.terms {
            match terms.binary_search_by_key(&variable, |term| term.0) {
                Ok(at) => terms[at].1 = add_product(terms[at].1, coefficient, factor)?,
                Err(at) => terms.insert(at, (variable, add_product(0, coefficient, factor)?)),
            }
        }
        terms.retain(|term| term.1 != 0);
        Some(Self { terms, constant })
    }

    pub(super) fn times(&self, factor: i128) -> Option<Self> {
        Self::default().plus(self, factor)
    }

    #[must_use]
    pub(super) fn offset(mut self, amount: i128) -> Self {
        self.constant += amount;
        self
    }

    /// This expression over other variables. `rename` must keep their order.
    pub(super) fn renamed(&self, rename: impl Fn(Variable) -> Variable) -> Self {
        let terms = self.terms.iter().map(|&(variable, by)| (rename(variable), by)).collect();
        Self { terms, constant: self.constant }
    }

    /// Divides by the coefficients' greatest common divisor, rounding the constant down, and
    /// returns whether that lost nothing.
    fn reduce(&mut self) -> bool {
        let divisor = self.terms.iter().fold(0, |divisor, term| gcd(divisor, term.1.abs()));
        if divisor <= 1 {
            return true;
        }
        let is_exact = self.constant % divisor == 0;
        self.terms.iter_mut().for_each(|term| term.1 /= divisor);
        self.constant = self.constant.div_euclid(divisor);
        is_exact
    }
}

fn gcd(mut a: i128, mut b: i128) -> i128 {
    while a > 1 {
        (a, b) = (b % a, a);
    }
    if a == 1 { 1 } else { b }
}

/// The least and the greatest value of an expression, where it has one.
pub(super) type Extremes = (Option<i128>, Option<i128>);

enum Stop {
    NoSolution,
    GaveUp,
}

/// Constraints on integer variables.
#[derive(Debug, Default)]
pub(super) struct System {
    /// Each is zero.
    pub(super) equations: Vec<Linear>,
    /// None is negative.
    pub(super) inequalities: Vec<Linear>,
}

impl System {
    /// The extremes of each of `targets`; `None` where there surely is no solution.
    pub(super) fn extremes(mut self, mut targets: Vec<Linear>) -> Option<Vec<Extremes>> {
        let solved = self.solve_equations(&mut targets).and_then(|()| {
            // What is cheap to eliminate and in no target goes once for all of them.
            let is_wanted = |variable| targets.iter().any(|it| it.coefficient(variable) != 0);
            simplify(&mut self.inequalities, is_wanted, FEW_ROWS)?;
            if targets.iter().all(|target| target.terms.is_empty()) {
                project(&mut self.inequalities)?;
            }
            targets.iter().map(|target| self.extremes_of(target)).collect()
        });
        match solved {
            Ok(extremes) => Some(extremes),
            Err(Stop::GaveUp) => Some(vec![(None, None); targets.len()]),
            Err(Stop::NoSolution) => None,
        }
    }

    /// Changes the variables so that every equation holds by itself.
    fn solve_equations(&mut self, targets: &mut [Linear]) -> Result<(), Stop> {
        while let Some(equation) = self.equations.last_mut() {
            if !equation.reduce() || equation.as_constant().is_some_and(|rest| rest != 0) {
                return Err(Stop::NoSolution);
            }
            let Some(&(pivot, least)) = equation.terms.iter().min_by_key(|term| term.1.abs())
            else {
                self.equations.pop();
                continue;
            };
            // With a unit coefficient the pivot vanishes. Otherwise the other coefficients shrink.
            let shift = if least.abs() == 1 {
                equation.times(-least).ok_or(Stop::GaveUp)?
            } else {
                let others = equation.terms.iter().filter(|term| term.0 != pivot);
                Linear { terms: others.map(|&(x, by)| (x, -(by / least))).collect(), constant: 0 }
            };
            for row in self.equations.iter_mut().chain(&mut self.inequalities).chain(&mut *targets)
            {
                let coefficient = row.coefficient(pivot);
                if coefficient != 0 {
                    *row = row.plus(&shift, coefficient).ok_or(Stop::GaveUp)?;
                }
            }
        }
        Ok(())
    }

    fn extremes_of(&self, target: &Linear) -> Result<Extremes, Stop> {
        if let Some(constant) = target.as_constant() {
            return Ok((Some(constant), Some(constant)));
        }
        let above = Linear::variable(KEPT).plus(target, -1).ok_or(Stop::GaveUp)?;
        let below = above.times(-1).ok_or(Stop::GaveUp)?;
        let mut rows = self.inequalities.iter().cloned().chain([above, below]).collect();
        project(&mut rows)?;
        let constant = |sign| rows.iter().find(|row| row.coefficient(KEPT) == sign);
        match (constant(1).map(|row| -row.constant), constant(-1).map(|row| row.constant)) {
            (Some(min), Some(max)) if min > max => Err(Stop::NoSolution),
            extremes => Ok(extremes),
        }
    }
}

/// The one variable that [`project`] does not eliminate.
const KEPT: Variable = Variable::MAX;

fn project(rows: &mut Vec<Linear>) -> Result<(), Stop> {
    simplify(rows, |variable| variable == KEPT, MAX_ROWS)?.then_some(()).ok_or(Stop::GaveUp)
}

/// Eliminates the variables that are not kept, while one makes at most `most` rows. Returns whether
/// all went.
fn simplify(
    rows: &mut Vec<Linear>,
    is_kept: impl Fn(Variable) -> bool,
    most: usize,
) -> Result<bool, Stop> {
    loop {
        if rows.iter().any(|row| row.as_constant().is_some_and(|constant| constant < 0)) {
            return Err(Stop::NoSolution);
        }
        rows.retain(|row| !row.terms.is_empty());
        rows.iter_mut().for_each(|row| _ = row.reduce());
        // Of the rows with equal terms, the tightest comes first.
        rows.sort_unstable();
        rows.dedup_by(|looser, tighter| looser.terms == tighter.terms);
        let mut costs = elimination_costs(rows);
        costs.retain(|&mut (_, variable)| !is_kept(variable));
        let Some(&(least, _)) = costs.first().filter(|(least, _)| *least <= most) else {
            return Ok(costs.is_empty());
        };
        // Tidying the rows costs more than an elimination, so all that are as cheap share it.
        let limit = least.max(FEW_ROWS);
        for &(_, variable) in costs.iter().take_while(|(cost, _)| *cost <= limit) {
            eliminate(rows, variable, limit)?;
        }
    }
}

/// Replaces the rows that hold `variable` by what they imply, unless that is over `limit` rows.
fn eliminate(rows: &mut Vec<Linear>, variable: Variable, limit: usize) -> Result<(), Stop> {
    let [mut lowers, mut uppers]: [SmallVec<[(Linear, i128); 4]>; 2] = Default::default();
    let mut at = 0;
    while let Some(row) = rows.get(at) {
        match row.coefficient(variable) {
            0 => at += 1,
            by @ 1.. => lowers.push((rows.swap_remove(at), by)),
            by => uppers.push((rows.swap_remove(at), -by)),
        }
    }
    if lowers.len() * uppers.len() > limit {
        rows.extend(lowers.into_iter().chain(uppers).map(|(row, _)| row));
        return Ok(());
    }
    for (lower, up) in &lowers {
        for (upper, down) in &uppers {
            let sum = lower.times(*down).and_then(|lower| lower.plus(upper, *up));
            let mut sum = sum.ok_or(Stop::GaveUp)?;
            sum.reduce();
            rows.push(sum);
        }
    }
    Ok(())
}

/// How many rows the elimination of each variable makes, the fewest first.
fn elimination_costs(rows: &[Linear]) -> SmallVec<[(usize, Variable); 16]> {
    let terms = rows.iter().flat_map(|row| &row.terms);
    let mut signs: SmallVec<[_; 32]> = terms.map(|&(variable, by)| (variable, by > 0)).collect();
    signs.sort_unstable();
    let cost = |signs: &[(Variable, bool)]| {
        let below = signs.partition_point(|sign| !sign.1);
        (below * (signs.len() - below), signs[0].0)
    };
    let mut costs: SmallVec<_> = signs.chunk_by(|a, b| a.0 == b.0).map(cost).collect();
    costs.sort_unstable();
    costs
}
