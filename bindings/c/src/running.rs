//! Running and checking.

use std::ffi::{c_char, c_void};

use loopwright::check::CheckError;
use loopwright::func::{find_entry, read_arguments, show_results};
use loopwright::interp::{Fault, Interpreter, Memory, Options};

use crate::boundary::{In, LwTextCallback, give_text};
use crate::registry::LwModule;
use crate::status::{LwStatus, Outcome, call};

/// Runs the function `entry`, or with null `main`, and hands over its results, one a line.
///
/// Arguments and results are written as for `loopwright run`: `-7`, `1.5`, `[[1, 2], [3, 4]]`.
/// The run stops after about `fuel` ops; 0 means no limit.
#[unsafe(no_mangle)]
pub extern "C" fn lw_module_run(
    module: LwModule,
    entry: In<c_char>,
    arguments: In<In<c_char>>,
    count: usize,
    fuel: u64,
    callback: LwTextCallback,
    user_data: *mut c_void,
) -> LwStatus {
    give_text(callback, user_data, || {
        module.read(|m| {
            let m = m.valid()?;
            let entry = find_entry(m, entry.optional()?)
                .map_err(|error| LwStatus::InvalidArgument.because(error))?;
            let texts =
                arguments.items(count)?.iter().map(In::string).collect::<Outcome<Vec<_>>>()?;
            let mut memory = Memory::default();
            let values = read_arguments(m, entry, &texts, &mut memory)
                .map_err(|error| LwStatus::InvalidArgument.because(error))?;
            let mut interpreter = Interpreter::new(m, Options::default());
            interpreter.limits.fuel = if fuel == 0 { u64::MAX } else { fuel };
            let run = interpreter.run(entry, &values, memory);
            let results = run.outcome.map_err(|stop| match stop.fault {
                Fault::Undefined(_) => LwStatus::UndefinedBehaviour.at(m, stop.location, stop),
                _ => LwStatus::Inconclusive.at(m, stop.location, stop),
            })?;
            Ok(show_results(m, entry, &results, &run.memory))
        })
    })
}

/// Succeeds if every public function of `after` was seen to behave as it does in `before`.
/// With `LW_STATUS_COUNTEREXAMPLE`, the message shows the input and what differs.
#[unsafe(no_mangle)]
pub extern "C" fn lw_check(before: LwModule, after: LwModule) -> LwStatus {
    call(|| {
        // A copy, so that no thread waits for one module while it holds another.
        let before = before.read(|m| Ok(m.valid()?.clone()))?;
        after.read(|after| {
            loopwright::check(&before, after.valid()?).map_err(|error| match error {
                CheckError::Differs(_) => LwStatus::Counterexample.because(error),
                CheckError::Inconclusive(_) => LwStatus::Inconclusive.because(error),
            })
        })
    })
}
