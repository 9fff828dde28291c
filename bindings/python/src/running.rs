//! Running and checking. `loopwright.running` turns NumPy arrays into the flat lists taken here.

use std::collections::HashMap;

use loopwright::check::{self, Counterexample, FunctionReport, ShellCommand, Verdict};
use loopwright::func::FuncOp;
use loopwright::interp::{
    Array, Datum, Fault, Interpreter, Memory, Options, Scalar, ScalarKind, element_count,
};
use loopwright::ir::{self, Signedness, TypeKind};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::errors;
use crate::interned::Type;
use crate::module::Module;

/// The bits of the Python number `value`. An integer may be given signed or unsigned.
pub fn bits(value: &Bound<'_, PyAny>, kind: ScalarKind) -> PyResult<u64> {
    match kind {
        ScalarKind::Token => {
            Err(PyTypeError::new_err("no Python number stands for a value of this type"))
        }
        ScalarKind::Int(width) => match value.extract::<i128>()? {
            number if (-(1 << width >> 1)..1 << width).contains(&number) => {
                Ok(kind.wrap(number as u64))
            }
            number => {
                Err(PyOverflowError::new_err(format!("{number} does not fit {width} bit(s)")))
            }
        },
        _ => Ok(kind.nearest(value.extract()?)),
    }
}

/// The Python number for a scalar of the type `ty`, or for an element of it.
pub fn number<'py>(
    py: Python<'py>,
    module: &ir::Module,
    ty: ir::Type,
    bits: u64,
) -> PyResult<Bound<'py, PyAny>> {
    let kind = ScalarKind::of(module, ty);
    match *ty.element_or_self(module).kind(module) {
        _ if kind.is_float() => kind.to_f64(bits).into_bound_py_any(py),
        TypeKind::Integer(1, Signedness::Signless) => (bits != 0).into_bound_py_any(py),
        TypeKind::Integer(width, Signedness::Unsigned) => {
            ir::zero_extend(bits as i64, width).into_bound_py_any(py)
        }
        _ => (bits as i64).into_bound_py_any(py),
    }
}

/// A shape, which a scalar lacks, and the elements in row-major order, with `None` for poison.
type Flat<'py> = (Option<Vec<i64>>, Vec<Option<Bound<'py, PyAny>>>);

fn flatten<'py>(
    py: Python<'py>,
    module: &ir::Module,
    ty: ir::Type,
    datum: &Datum,
    memory: &Memory,
) -> PyResult<Flat<'py>> {
    let convert = |scalars: &[Scalar]| -> PyResult<_> {
        scalars
            .iter()
            .map(|scalar| scalar.map(|bits| number(py, module, ty, bits)).transpose())
            .collect()
    };
    // What was freed reads as poison.
    let contents = datum.as_view().and_then(|view| memory.contents(view).ok());
    Ok(match contents.as_ref().or(datum.as_array()) {
        Some(array) => (Some(array.shape.to_vec()), convert(&array.elements)?),
        None => (None, convert(&[datum.as_scalar().flatten()])?),
    })
}

fn unflatten(
    module: &ir::Module,
    ty: ir::Type,
    (shape, elements): &Flat<'_>,
    memory: &mut Memory,
) -> PyResult<Datum> {
    let kind = ScalarKind::of(module, ty);
    let elements =
        elements.iter().map(|element| element.as_ref().map(|value| bits(value, kind)).transpose());
    let elements = elements.collect::<PyResult<Vec<Scalar>>>()?;
    let misfit = || PyValueError::new_err(format!("an argument is no {}", ty.display(module)));
    let datum = match (shape, &elements[..]) {
        (None, &[scalar]) => scalar.into(),
        (Some(shape), _) if element_count(shape) == Some(elements.len()) => {
            let array = Array { shape: shape[..].into(), elements };
            if ty.is_memref(module) {
                memory.add(module, ty, &array).map_err(|_| misfit())?.into()
            } else {
                array.into()
            }
        }
        _ => return Err(misfit()),
    };
    Some(datum).filter(|datum: &Datum| datum.fits(module, ty)).ok_or_else(misfit)
}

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
    module.0.read(py, |ir| {
        py.detach(|| crate::module::require_valid(ir))?;
        let (_, inputs, results) = entry(ir, name)?;
        Ok((module.0.wrap_all(inputs), module.0.wrap_all(results)))
    })
}

/// An argument, or the position of an earlier one whose buffer it is too.
#[derive(FromPyObject)]
pub enum Input<'py> {
    Alias(usize),
    Own(Flat<'py>),
}

/// The results, what the arguments hold at the end, and the name and the operands of each event.
type Outcome<'py> = (Vec<Flat<'py>>, Vec<Flat<'py>>, Vec<(String, Vec<(Type, Flat<'py>)>)>);

/// Runs a function.
#[pyfunction]
pub fn run<'py>(
    py: Python<'py>,
    module: Module,
    name: Option<&str>,
    inputs: Vec<Input<'py>>,
    fuel: Option<u64>,
    seed: u64,
) -> PyResult<Outcome<'py>> {
    let ir = &module.snapshot(py)?;
    let (op, input_types, result_types) = entry(ir, name)?;
    if inputs.len() != input_types.len() {
        return Err(PyTypeError::new_err(format!(
            "expected {} argument(s), but got {}",
            input_types.len(),
            inputs.len()
        )));
    }
    let (mut memory, mut arguments) = (Memory::default(), Vec::<Datum>::new());
    for (input, &ty) in inputs.iter().zip(&input_types) {
        arguments.push(match input {
            Input::Own(flat) => unflatten(ir, ty, flat, &mut memory)?,
            Input::Alias(earlier) => {
                arguments.get(*earlier).filter(|datum| datum.fits(ir, ty)).cloned().ok_or_else(
                    || {
                        PyValueError::new_err(format!(
                            "an array that is passed twice is no {}",
                            ty.display(ir)
                        ))
                    },
                )?
            }
        });
    }
    let run = py.detach(|| {
        let mut interpreter = Interpreter::new(ir, Options::default());
        (interpreter.limits.fuel, interpreter.seed) = (fuel.unwrap_or(u64::MAX), seed);
        interpreter.run(op, &arguments, memory)
    });
    let results = run.outcome.as_ref().map_err(|stop| {
        let message = errors::located(ir, stop.location, stop).to_string();
        match stop.fault {
            Fault::Undefined(_) => errors::UndefinedBehaviour::new_err(message),
            _ => errors::RunError::new_err(message),
        }
    })?;
    let all = |data: &[Datum], types: &[ir::Type]| -> PyResult<Vec<_>> {
        data.iter().zip(types).map(|(datum, &ty)| flatten(py, ir, ty, datum, &run.memory)).collect()
    };
    let events = run.events.iter().map(|event| {
        let types: Vec<_> = event.op.operand_types(ir).collect();
        let types = &types[types.len() - event.operands.len()..];
        let operands =
            module.0.wrap_all(types.to_vec()).into_iter().zip(all(&event.operands, types)?);
        Ok((event.name.to_string(), operands.collect()))
    });
    Ok((
        all(results, &result_types)?,
        all(&arguments, &input_types)?,
        events.collect::<PyResult<_>>()?,
    ))
}

/// The fields of `loopwright.CheckOptions`.
#[derive(FromPyObject)]
pub struct CheckOptions {
    entries: Vec<String>,
    arguments: HashMap<usize, String>,
    assume_no_alias: bool,
    seed: u64,
    fuel: Option<u64>,
    inputs: Option<usize>,
    float_tolerance: Option<f64>,
    observe_allocs: bool,
    lower: Option<String>,
}

impl CheckOptions {
    /// These options, with `options` as their defaults.
    pub fn over(self, mut options: check::Options) -> PyResult<check::Options> {
        options.entries = self.entries.iter().map(|entry| entry.as_str().into()).collect();
        for (position, text) in self.arguments {
            let argument = text
                .parse()
                .map_err(|error| PyValueError::new_err(format!("argument {position}: {error}")))?;
            options.arguments.insert(position, argument);
        }
        (options.assume_no_alias, options.seed) = (self.assume_no_alias, self.seed);
        (options.fuel, options.inputs) =
            (self.fuel.unwrap_or(options.fuel), self.inputs.unwrap_or(options.inputs));
        (options.float_tolerance, options.observe_allocations) =
            (self.float_tolerance, self.observe_allocs);
        options.lower = self.lower.map(ShellCommand::new);
        Ok(options)
    }
}

/// A counterexample's text, function, arguments as they are shown and as they replay, seed and
/// difference.
type Found = (String, String, Vec<String>, Vec<String>, u64, String);

/// A function's name, text, why it is unchecked, counterexample, inputs, conclusive inputs, and
/// what was not reached.
type Checked = (String, String, Option<String>, Option<Found>, usize, usize, Vec<String>);

/// Runs the functions of two modules side by side.
#[pyfunction]
pub fn compare(
    py: Python<'_>,
    before: Module,
    after: Module,
    options: CheckOptions,
) -> PyResult<Vec<Checked>> {
    let (options, before) = (options.over(check::Options::default())?, before.snapshot(py)?);
    let report = after.0.read_detached(py, |after| {
        crate::module::require_valid(after)?;
        check::compare(&before, after, &options)
            .map_err(|error| PyValueError::new_err(error.to_string()))
    })?;
    let found = |example: Box<Counterexample>| -> Found {
        let replay = example.arguments.iter().map(ToString::to_string).collect();
        (
            example.to_string(),
            example.function,
            example.shown_arguments,
            replay,
            example.seed,
            example.difference,
        )
    };
    let convert = |function: FunctionReport| -> Checked {
        let (text, unreached) =
            (function.to_string(), function.unreached.into_iter().map(|it| it.place).collect());
        let (reason, example) = match function.verdict {
            Verdict::Passed => (None, None),
            Verdict::Unchecked(reason) => (Some(reason), None),
            Verdict::Differs(example) => (None, Some(found(example))),
        };
        (function.name, text, reason, example, function.inputs, function.conclusive, unreached)
    };
    Ok(report.functions.into_iter().map(convert).collect())
}
