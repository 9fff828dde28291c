//! Differences, doubts and arguments in words.

use super::argument::join;
use super::difference::{Difference, Mismatch, Place};
use super::input::{Form, Input, MAX_CELLS};
use super::pairing::Pair;
use super::report::Objection;
use super::trial::Doubt;
use super::{Counterexample, Remedy, Side, Values};
use crate::interp::{Datum, Event, Fault, Limit, Looseness, Stop};
use crate::ir::{Attribute, Module, Op};

/// The most elements of an argument that are listed.
const LISTED: usize = 24;

/// `'scf.for' at in.mlir:4:3`.
pub(super) fn op_at(module: &Module, op: Op) -> String {
    let name = op.name(module);
    match op.location(module).file_range(module) {
        Some(at) => {
            format!("'{name}' at {}:{}:{}", at.file.as_str(module), at.start_line, at.start_column)
        }
        None => format!("'{name}'"),
    }
}

fn stop(module: &Module, stop: &Stop) -> String {
    format!("{} {}", op_at(module, stop.op), stop.fault)
}

/// `with_attributes` tells apart two events of one name.
fn event(module: &Module, event: Option<&Event>, with_attributes: bool) -> String {
    let Some(&Event { op, ref name, .. }) = event else { return "missing".into() };
    let mut text = op_at(module, op);
    if name.starts_with('@') {
        text += &format!(" of {name}");
    }
    if with_attributes {
        let attributes = [op.properties(module), op.attributes(module)].into_iter();
        for attribute in attributes.filter(|&it| it != Attribute::EMPTY) {
            text += &format!(" {:.200}", attribute.display(module).to_string());
        }
        text += &format!(" with {} operand(s)", op.operands(module).len());
    }
    text
}

fn difference(modules @ [before, after]: [&Module; 2], difference: &Difference) -> String {
    let (place, mismatch) = match difference {
        Difference::Stopped(Stop { fault: Fault::Limit(_), op, .. }) => {
            return format!(
                "it returns before, but after it is still in {} at a hundred times the steps",
                op_at(after, *op)
            );
        }
        Difference::Stopped(it) => {
            return format!("it returns before, but after {}", stop(after, it));
        }
        Difference::Event(place, events) => {
            let is_namesake = matches!(&**events, [Some(old), Some(new)] if old.name == new.name);
            let [old, new] = [0, 1].map(|it| event(modules[it], events[it].as_ref(), is_namesake));
            return format!("event {place} is {old} before and {new} after");
        }
        Difference::Value(place, mismatch) => (place, mismatch),
    };
    let place = match place {
        Place::Result(position) => format!("result {position}"),
        Place::Argument(position) => format!("argument {position}"),
        Place::Global(name) => format!("global {name}"),
        Place::Operand { event, ops, operand } => {
            format!("operand {operand} of event {event} ({})", op_at(before, ops[0]))
        }
        Place::Allocation(op) => format!("the buffer of {}", op_at(before, *op)),
    };
    match mismatch {
        Mismatch::Element { indices, kind, values } => {
            let [old, new] = values.map(|value| Datum::from(value).display(*kind).to_string());
            match indices.is_empty() {
                true => format!("{place} is {old} before and {new} after"),
                false => format!("element {indices:?} of {place} is {old} before and {new} after"),
            }
        }
        Mismatch::Outside { cell } => {
            format!("cell {cell} of the buffer of {place}, outside the memref, ends up different")
        }
        Mismatch::Shape(shapes) => {
            let [old, new] = &**shapes;
            format!("{place} has sizes {old:?} before and {new:?} after")
        }
        Mismatch::Type => format!("{place} has another type after"),
        Mismatch::Poison => format!("{place} is poison after"),
        Mismatch::Freed => format!("{place} can be read before, but after it is freed"),
        Mismatch::Missing => format!("{place} is public and in use before, and is gone after"),
    }
}

pub(super) fn doubt(modules: [&Module; 2], doubt: &Doubt) -> Objection {
    match doubt {
        Doubt::Unmade(Fault::Limit(_)) => {
            format!("its arguments have more than {MAX_CELLS} elements").into()
        }
        Doubt::Unmade(fault) => format!("an argument {fault}").into(),
        Doubt::Stopped(side, it) => {
            let module = modules[*side as usize];
            let remedy = match (side, &it.fault) {
                (Side::Before, Fault::Limit(Limit::Fuel | Limit::Elements)) => Some(Remedy::Fuel),
                (_, Fault::Undefined(_)) => Some(Remedy::Arguments),
                (_, Fault::Unsupported(_)) if it.op.is_opaque(module) => {
                    Some(Remedy::LowerOrDeclare)
                }
                _ => None,
            };
            Objection { reason: format!("{side}, {}", stop(module, it)), remedy }
        }
        Doubt::Loose(looseness, it) => {
            let due = format!("{}, which may be due to", difference(modules, it));
            match looseness.contains(Looseness::ORDER) {
                true => format!("{due} the order of parallel iterations").into(),
                false => Remedy::FloatTolerance.of(format!("{due} rounding")),
            }
        }
        Doubt::Unobserved => {
            Remedy::ObserveAllocations.of("nothing but poison can be observed".into())
        }
        Doubt::Unpaired => {
            "only local buffers can be observed, and they do not pair up".to_owned().into()
        }
    }
}

fn arguments(module: &Module, pair: &Pair, input: &Input) -> Vec<String> {
    let Ok(call) = input.call(module, &pair.parameters) else { return Vec::new() };
    let described = pair.parameters.iter().zip(&input.arguments).zip(&call.arguments[0]);
    let described = described.map(|((parameter, argument), datum)| {
        let mut text = parameter.types[0].display(module).to_string();
        if let Some(sizes) = argument.sizes.as_ref().filter(|_| parameter.is_dynamic()) {
            text += &format!(" of size {}", join(sizes, "x"));
        }
        if let Some(view) = datum.as_view().filter(|_| argument.has_gaps) {
            text += &format!(" at offset {} with strides {:?}", view.offset, view.strides);
        }
        let is_short =
            datum.shape().and_then(crate::interp::element_count).is_none_or(|it| it <= LISTED);
        let contents = || match datum.as_view() {
            Some(view) => call.memory.contents(view).map(Datum::from).unwrap_or_default(),
            None => datum.clone(),
        };
        text + &match (argument.alias, &argument.values) {
            (Some(alias), _) if alias.offset == 0 => {
                format!(", in the memory of argument {}", alias.argument)
            }
            (Some(alias), _) => {
                format!(", {} cell(s) into the memory of argument {}", alias.offset, alias.argument)
            }
            (_, Some(Values::Constant(number))) if parameter.form != Form::Scalar => {
                format!(", all {number}")
            }
            (_, Some(values)) if !is_short => format!(", filled with {values}"),
            _ => format!(" = {}", contents().display(parameter.kind)),
        }
    });
    described.collect()
}

pub(super) fn counterexample(
    modules: [&Module; 2],
    pair: &Pair,
    input: Input,
    found: &Difference,
) -> Counterexample {
    let involved = match found {
        Difference::Event(_, events) => events.each_ref().map(|it| Some(it.as_ref()?.op)),
        Difference::Value(Place::Operand { ops, .. }, _) => ops.map(Some),
        _ => [None; 2],
    };
    // A pure op has results.
    let undeclared = involved.into_iter().zip(modules).filter_map(|(op, module)| {
        let op =
            op.filter(|op| op.definition(module).is_none() && !op.results(module).is_empty())?;
        Some(op.name(module).to_owned())
    });
    let mut undeclared_ops: Vec<_> = undeclared.collect();
    undeclared_ops.dedup();
    Counterexample {
        function: pair.names[0].clone(),
        function_after: pair.names[1].clone(),
        shown_arguments: arguments(modules[0], pair, &input),
        arguments: input.arguments,
        seed: input.seed,
        difference: difference(modules, found),
        stop: if let Difference::Stopped(stop) = found { Some(stop.clone()) } else { None },
        undeclared_ops,
    }
}
