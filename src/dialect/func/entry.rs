//! Running a function from outside: choosing it, and its arguments and results as text.

use super::FuncOp;
use crate::interp::{Datum, Meaning, Memory, ScalarKind};
use crate::ir::{Module, Op, Type};

/// No function can be chosen to run, or the arguments do not fit it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EntryError(String);

/// What to run: the function `name`; without a name `@main`, or else the top-level ops, or else the
/// only function. A top-level function comes before its namesakes in nested modules.
pub fn find_entry(module: &Module, name: Option<&str>) -> Result<Op, EntryError> {
    let defined = || module.find::<FuncOp>().filter(|function| !function.is_declaration(module));
    let wanted = name.map_or("main", |name| name.strip_prefix('@').unwrap_or(name));
    let top_level = module.body().ops(module).filter_map(|op| op.downcast::<FuncOp>(module));
    let is_wanted = |it: &FuncOp| it.sym_name(module) == wanted && !it.is_declaration(module);
    if let Some(function) = top_level.chain(defined()).find(is_wanted) {
        return Ok(*function);
    }
    if name.is_none() && module.body().ops(module).any(|op| !Meaning::is_definition(module, op)) {
        return Ok(module.root());
    }
    match *defined().take(9).collect::<Vec<_>>() {
        [only] if name.is_none() => Ok(*only),
        [] => Err(EntryError("there is no function with a body to run".into())),
        ref some => {
            let names: Vec<_> = some.iter().take(8).map(|it| it.sym_name(module)).collect();
            let (names, more) = (names.join(", "), if some.len() > 8 { ", …" } else { "" });
            Err(EntryError(format!(
                "no function '{wanted}' has a body; choose the entry among {names}{more}"
            )))
        }
    }
}

/// Reads a text for each argument of `entry`, as [`Datum::parse`] does. Buffers go into `memory`.
pub fn read_arguments(
    module: &Module,
    entry: Op,
    texts: &[impl AsRef<str>],
    memory: &mut Memory,
) -> Result<Vec<Datum>, EntryError> {
    let types = entry.body(module, 0).argument_types(module);
    if types.len() != texts.len() {
        return Err(EntryError(format!(
            "expected {} argument(s), but got {}",
            types.len(),
            texts.len()
        )));
    }
    let mut read = |ty: Type, text: &str| match Datum::parse(module, ty, text)? {
        Datum::Array(array) if ty.is_memref(module) => {
            memory.add(module, ty, &array).map(Datum::from).map_err(|fault| format!("it {fault}"))
        }
        other => Ok(other),
    };
    let each = types.zip(texts).enumerate().map(|(index, (ty, text))| {
        read(ty, text.as_ref())
            .map_err(|why| format!("argument #{index} is no {}: {why}", ty.display(module)))
    });
    each.collect::<Result<_, _>>().map_err(EntryError)
}

/// The results of `entry`, one a line, with a memref as its contents in `memory`.
pub fn show_results(module: &Module, entry: Op, results: &[Datum], memory: &Memory) -> String {
    let types = entry.downcast::<FuncOp>(module).map_or(&[][..], |it| it.return_types(module));
    let line = |(result, &ty): (&Datum, &Type)| {
        let contents = result.as_view().map(|view| memory.contents(view).map(Datum::from));
        match contents.as_ref().map_or(Ok(result), Result::as_ref) {
            Ok(shown) => format!("{}\n", shown.display(ScalarKind::of(module, ty))),
            Err(_) => "unreadable\n".into(),
        }
    };
    results.iter().zip(types).map(line).collect()
}
