//! Making a counterexample's input simpler.

use std::cell::Cell;

use super::difference::Difference;
use super::input::{Form, Input, Parameter};
use super::pairing::Pair;
use super::trial::{Bench, Outcome};
use super::{Argument, Number, Values};
use crate::ir::DYNAMIC;

/// The steps that shrinking may take, and the least that a trial counts for.
const WORK: u64 = 50_000_000;
const TRIAL_WORK: u64 = 25_000;

/// An input that is no more complex than the one found, and the difference that it shows.
pub(super) fn shrink(
    bench: &mut Bench<'_>,
    pair: &Pair,
    found: (Input, Difference),
) -> (Input, Difference) {
    let (mut input, mut difference) = found;
    if input.arguments.is_empty() {
        return (input, difference);
    }
    let first = bench.judge(pair, &input, bench.options.fuel, false);
    let fuel = first.steps.saturating_mul(2).saturating_add(1_000).min(bench.options.fuel);
    let left = Cell::new(WORK.saturating_sub(first.work));
    let mut improve = |input: &mut Input, candidate: Input| {
        if left.get() == 0 || candidate.arguments == input.arguments {
            return false;
        }
        let trial = bench.judge(pair, &candidate, fuel, false);
        left.set(left.get().saturating_sub(trial.work.max(TRIAL_WORK)));
        let Outcome::Differs(shown) = trial.outcome else { return false };
        (*input, difference) = (candidate, shown);
        true
    };
    let mut has_improved = true;
    while std::mem::take(&mut has_improved) {
        // Sizes and bounds that must agree can only fall together.
        for step in [|size| size / 2, |size| size - 1] {
            while let candidate = all_smaller(&pair.parameters, &input, step)
                && improve(&mut input, candidate)
            {
                has_improved = true;
            }
        }
        for parameter in pair.parameters.iter().take_while(|_| left.get() != 0) {
            while simpler(parameter, &input.arguments[parameter.position]).into_iter().any(|it| {
                let mut candidate = input.clone();
                candidate.arguments[parameter.position] = it;
                improve(&mut input, candidate)
            }) {
                has_improved = true;
            }
        }
    }
    for argument in input.arguments.iter_mut().filter(|argument| argument.alias.is_some()) {
        argument.values = None;
    }
    (input, difference)
}

/// The places among an argument's sizes that may change.
fn open_sizes(parameter: &Parameter) -> impl Iterator<Item = usize> {
    let shape = parameter.shape.as_deref().unwrap_or(&[DYNAMIC]);
    (0..shape.len()).filter(move |&it| shape[it] == DYNAMIC && parameter.given.sizes.is_none())
}

fn allows(parameter: &Parameter, values: &Values) -> bool {
    match *values {
        Values::Constant(number) => parameter.allows(number),
        _ => parameter.given.values.is_none(),
    }
}

fn all_smaller(parameters: &[Parameter], input: &Input, step: fn(i128) -> i128) -> Input {
    let mut smaller = input.clone();
    for (parameter, argument) in parameters.iter().zip(&mut smaller.arguments) {
        if let Some(sizes) = &mut argument.sizes {
            for place in open_sizes(parameter) {
                sizes[place] = step(sizes[place].into()).max(sizes[place].min(1).into()) as i64;
            }
        }
        if let Some(Values::Constant(Number::Int(value @ 2..))) = argument.values
            && parameter.is_int_scalar()
            && allows(parameter, &Values::int(step(value)))
        {
            argument.values = Some(Values::int(step(value)));
        }
    }
    smaller
}

/// The numbers between 0 and `value` that a binary search for the least would try.
pub(super) fn toward_zero(value: i128) -> impl Iterator<Item = i128> {
    let gaps =
        std::iter::successors(Some(value / 2), |gap| Some(gap / 2)).take_while(|&gap| gap != 0);
    let small = [0, 1, -1, 2].into_iter().filter(move |&it| {
        (i128::abs(it), i128::is_negative(it)) < (value.abs(), value.is_negative())
    });
    small.chain(gaps.map(move |gap| value - gap))
}

/// Arguments that are strictly simpler, the simplest first.
pub(super) fn simpler(parameter: &Parameter, argument: &Argument) -> Vec<Argument> {
    let mut all = Vec::new();
    if argument.alias.is_some() && parameter.given.alias.is_none() {
        all.push(Argument { alias: None, ..argument.clone() });
    }
    if argument.has_gaps && !parameter.given.has_gaps {
        all.push(Argument { has_gaps: false, ..argument.clone() });
    }
    if let Some(sizes) = &argument.sizes {
        for place in open_sizes(parameter) {
            for size in toward_zero(sizes[place].into()).filter(|&size| size >= 0) {
                let mut sizes = sizes.clone();
                sizes[place] = size as i64;
                all.push(Argument { sizes: Some(sizes), ..argument.clone() });
            }
        }
    }
    let mut ladder = vec![Values::int(0), Values::int(1), Values::int(2)];
    if parameter.form != Form::Scalar {
        ladder.extend([Values::Ramp, Values::Whole]);
    }
    let values = match &argument.values {
        Some(Values::Constant(Number::Int(value))) => {
            toward_zero(*value).map(Values::int).collect()
        }
        Some(Values::Constant(Number::Float(value))) if value.abs() < 1e15 => {
            let rounded = [1.0, 10.0, 1000.0].map(|unit| (value * unit).round() / unit);
            let shorter = rounded.into_iter().take_while(|it| it != value).map(Number::Float);
            let whole = (value.fract() == 0.0).then_some(Number::Int(*value as i128));
            ladder
                .into_iter()
                .chain(whole.into_iter().chain(shorter).map(Values::Constant))
                .collect()
        }
        values => {
            ladder.into_iter().take_while(|it| Some(it) != values.as_ref()).collect::<Vec<_>>()
        }
    };
    let values = values.into_iter().filter(|it| it.fit(parameter.kind) && allows(parameter, it));
    all.extend(values.map(|values| Argument { values: Some(values), ..argument.clone() }));
    all
}
