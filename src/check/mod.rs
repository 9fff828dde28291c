//! Checks that a transformed module behaves as the original does, by running both.
//!
//! [`check`] answers yes or no, and [`compare`] takes [`Options`] and gives a whole [`Report`].
//!
//! ```
//! use loopwright::check::CheckError;
//!
//! let halve = |op: &str, by: i32| {
//!     loopwright::parse(&format!(
//!         "func.func @halve(%x: i32) -> i32 {{
//!            %by = arith.constant {by} : i32
//!            %y = {op} %x, %by : i32
//!            return %y : i32
//!          }}"
//!     ))
//! };
//! loopwright::check(&halve("arith.divui", 2)?, &halve("arith.shrui", 1)?)?;
//!
//! let wrong = loopwright::check(&halve("arith.divsi", 2)?, &halve("arith.shrsi", 1)?);
//! let Err(CheckError::Differs(counterexample)) = wrong else { panic!() };
//! assert_eq!(counterexample.difference, "result 0 is 0 before and -1 after");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Why a counterexample is real
//!
//! The second program must *refine* the first: wherever the first is defined, it may do only what
//! the first may do. A counterexample is an input on which all of these hold.
//!
//! 1. A caller could pass it. It fits the types, buffers overlap only where nothing forbids that,
//!    and it keeps to the user's [`Argument`]s.
//! 2. The first program returned, without undefined behaviour or a race. So it is defined there.
//! 3. No other execution of the first program ends differently: the run was not
//!    [loose](crate::interp::Looseness). Or it was loose only through floats and neither run
//!    rounded, so that the two differ in the real numbers, where order does not matter.
//! 4. Both runs began with the same memory, and were told the same by unknown ops: an answer
//!    depends on the seed and on names and values, never on a handle or an address.
//! 5. The second run had undefined behaviour, ran a hundred times as long, or showed something
//!    other than the first where the first did not show poison.
//!
//! Every other end of a run is inconclusive. How inputs are chosen and shrunk plays no part in the
//! argument, because the last input is judged like any other.
//!
//! A pass proves nothing about inputs that were not tried. It does say that something was seen: a
//! run counts only if it observed a value that is not poison.

mod argument;
mod budget;
mod choice;
mod command;
mod cost;
mod declaration;
mod defaults;
mod difference;
mod explain;
mod hints;
mod input;
#[cfg(feature = "toml")]
mod ops_file;
mod options;
mod pairing;
mod report;
mod search;
mod shrink;
mod tally;
#[cfg(test)]
mod tests;
mod trial;
mod upstream;

pub use argument::{Alias, Argument, ArgumentSyntaxError, Number, Values};
pub use command::{CommandError, ShellCommand};
pub use declaration::Declaration;
#[cfg(feature = "toml")]
pub use ops_file::declare_ops;
pub use options::{Entry, Options};
pub use report::{
    CheckError, Counterexample, FunctionReport, Remedy, Report, SetupError, Side, Unreached,
    Verdict,
};
pub(crate) use upstream::declare_upstream_ops;

use crate::ir::Module;
use crate::text::Source;

/// Succeeds if every public function of `after` was seen to behave as it does in `before`.
///
/// Both modules must be valid. They may come from different texts and contexts.
pub fn check(before: &Module, after: &Module) -> Result<(), CheckError> {
    let report = compare(before, after, &Options::default());
    report.map_err(|error| CheckError::Inconclusive(error.to_string()))?.into_result()
}

/// Runs the functions of two valid modules side by side. Equal calls give equal reports.
pub fn compare(before: &Module, after: &Module, options: &Options) -> Result<Report, SetupError> {
    Ok(compare_parts(&[[before, after]], options)?.swap_remove(0))
}

/// [Compares](compare) each pair of modules, such as the [parts](Source::split) of two files.
/// An entry or an argument of `options` need only fit one of them.
pub fn compare_parts(parts: &[[&Module; 2]], options: &Options) -> Result<Vec<Report>, SetupError> {
    if let Some(command) = &options.lower {
        let lower = |module: &Module, name| {
            lower(command, Source::new(name, &module.to_string()), module.context())
        };
        let lowered =
            parts.iter().map(|[old, new]| Ok([lower(old, "<before>")?, lower(new, "<after>")?]));
        let lowered = lowered.collect::<Result<Vec<_>, SetupError>>()?;
        let parts: Vec<_> = lowered.iter().map(<[_; 2]>::each_ref).collect();
        return compare_parts(&parts, &Options { lower: None, ..options.clone() });
    }
    let pairings: Vec<_> = parts.iter().map(|&modules| pairing::pair(modules, options)).collect();
    pairing::validate(&pairings, options)?;
    Ok(parts.iter().zip(&pairings).map(|(&modules, it)| report(modules, it, options)).collect())
}

fn report(modules: [&Module; 2], pairing: &pairing::Pairing, options: &Options) -> Report {
    let bench = |modules| trial::Bench::new(modules, &pairing.globals, options);
    let defaults = defaults::Defaults::find(modules);
    let mut exact = bench(modules);
    let mut lenient = defaults.as_ref().map(|it| (it, bench(it.stripped.each_ref())));
    let functions = pairing.entries.iter().map(|entry| match (entry, &mut lenient) {
        (Err(unchecked), _) => unchecked.clone(),
        (Ok(pair), None) => search::search(&mut exact, pair),
        (Ok(pair), Some((defaults, lenient))) => {
            defaults.judge(search::search(lenient, pair), || search::search(&mut exact, pair))
        }
    });
    Report { functions: functions.collect() }
}

/// Pipes a text through `command` and parses what comes out. The text may be in any syntax.
pub fn lower(
    command: &ShellCommand,
    source: Source<'_>,
    context: &crate::Context,
) -> Result<Module, SetupError> {
    let text = command.run(source.text()).map_err(|error| SetupError::Lowering {
        file: source.name().into(),
        command: command.line.clone(),
        error,
    })?;
    Ok(Source::new(&format!("{} (lowered)", source.name()), &text).parse(context)?)
}
