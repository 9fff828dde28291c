//! Running a function.

use std::sync::Arc;
use std::time::{Duration, Instant};

use loopwright::embed::diagnose;
use loopwright::func::FuncOp;
use loopwright::interp::{Datum, Fault, Interpreter, Memory, Options, Run};
use loopwright::ir;
use parking_lot::Mutex;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::datum::Crossing;
use crate::errors;
use crate::interned::Type;
use crate::module::Module;

/// How long a run goes on between two looks for a signal. Each look waits for the GIL.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

fn entry(
    module: &ir::Module,
    name: Option<&str>,
) -> PyResult<(ir::Op, Vec<ir::Type>, Vec<ir::Type>)> {
    let op = loopwright::func::find_entry(module, name)
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    let results =
        op.downcast::<FuncOp>(module).map_or(&[][..], |function| function.return_types(module));
    Ok((op, op.body(module, 0).argument_types(module).collect(), results.to_vec()))
}

/// The types of the arguments and of the results of the function that `run` would run.
#[pyfunction]
pub fn signature(
    py: Python<'_>,
    module: Module,
    name: Option<&str>,
) -> PyResult<(Vec<Type>, Vec<Type>)> {
    module.0.read_valid(py, |ir| {
        let (_, inputs, results) = entry(ir, name)?;
        Ok((module.0.wrap_all(inputs), module.0.wrap_all(results)))
    })
}

/// An argument, or the position of an earlier one whose buffer it is too.
#[derive(FromPyObject)]
pub enum Input<'py> {
    Alias((usize,)),
    Own(Crossing<'py>),
}

fn arguments(
    module: &ir::Module,
    inputs: &[Input<'_>],
    types: &[ir::Type],
    memory: &mut Memory,
) -> PyResult<Vec<Datum>> {
    if inputs.len() != types.len() {
        let (wanted, given) = (types.len(), inputs.len());
        return Err(PyTypeError::new_err(format!(
            "expected {wanted} argument(s), but got {given}"
        )));
    }
    let mut arguments = Vec::<Datum>::new();
    for (input, &ty) in inputs.iter().zip(types) {
        arguments.push(match input {
            Input::Own(value) => value.datum(module, ty, memory)?,
            &Input::Alias((earlier,)) => {
                let same = arguments.get(earlier).filter(|datum| datum.fits(module, ty));
                let misfit =
                    || format!("an array that is passed twice is no {}", ty.display(module));
                same.cloned().ok_or_else(|| PyValueError::new_err(misfit()))?
            }
        });
    }
    Ok(arguments)
}

/// Lets `run` use an interpreter while other threads run. What a signal handler raises ends it.
fn interruptibly(
    py: Python<'_>,
    module: &ir::Module,
    run: impl FnOnce(&mut Interpreter<'_>) -> Run + Send,
) -> PyResult<Run> {
    let (raised, last_look) = (Arc::new(Mutex::new(None)), Mutex::new(Instant::now()));
    let kept = raised.clone();
    let is_interrupted = move || {
        if last_look.lock().elapsed() < SIGNAL_INTERVAL {
            return false;
        }
        let outcome = Python::attach(|py| py.check_signals());
        *last_look.lock() = Instant::now();
        outcome.map_err(|error| *kept.lock() = Some(error)).is_err()
    };
    let run = py.detach(|| {
        let mut interpreter = Interpreter::new(module, Options::default());
        interpreter.interrupt_if(is_interrupted);
        run(&mut interpreter)
    });
    raised.lock().take().map_or(Ok(run), Err)
}

/// The results, what each memref argument holds at the end, and the name and the operands of each
/// event.
type Outcome<'py> =
    (Vec<Crossing<'py>>, Vec<Crossing<'py>>, Vec<(String, Vec<(Type, Crossing<'py>)>)>);

/// Runs a function. The events are listed only if they are wanted.
#[pyfunction]
pub fn run<'py>(
    py: Python<'py>,
    module: Module,
    name: Option<&str>,
    inputs: Vec<Input<'py>>,
    fuel: Option<u64>,
    seed: u64,
    wants_events: bool,
) -> PyResult<Outcome<'py>> {
    module.0.read_valid(py, |ir| {
        let (op, input_types, result_types) = entry(ir, name)?;
        let mut memory = Memory::default();
        let arguments = arguments(ir, &inputs, &input_types, &mut memory)?;
        let run = interruptibly(py, ir, |interpreter| {
            (interpreter.limits.fuel, interpreter.seed) = (fuel.unwrap_or(u64::MAX), seed);
            interpreter.run(op, &arguments, memory)
        })?;
        let results = run.outcome.as_ref().map_err(|stop| {
            let message = diagnose(ir, stop.location, stop).to_string();
            match stop.fault {
                Fault::Undefined(_) => errors::UndefinedBehaviour::new_err(message),
                _ => errors::RunError::new_err(message),
            }
        })?;
        let all = |data: &[Datum], types: &[ir::Type]| -> PyResult<Vec<_>> {
            let typed = data.iter().zip(types);
            typed.map(|(datum, &ty)| Crossing::of(py, ir, ty, datum, &run.memory)).collect()
        };
        let own_buffer = |(datum, input): (&Datum, &Input<'_>)| match (datum, input) {
            (Datum::View(_), Input::Own(_)) => datum.clone(),
            _ => Datum::Poison,
        };
        let buffers: Vec<_> = arguments.iter().zip(&inputs).map(own_buffer).collect();
        let events = run.events.iter().take_while(|_| wants_events).map(|event| {
            let types: Vec<_> = event.op.operand_types(ir).collect();
            let types = &types[types.len() - event.operands.len()..];
            let operands =
                module.0.wrap_all(types.to_vec()).into_iter().zip(all(&event.operands, types)?);
            Ok((event.name.to_string(), operands.collect()))
        });
        let events = events.collect::<PyResult<_>>()?;
        Ok((all(results, &result_types)?, all(&buffers, &input_types)?, events))
    })
}
