//! Choosing the function to run.

use super::FuncOp;
use crate::interp::Meaning;
use crate::ir::{Module, Op};

/// No function can be chosen to run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NoEntry(String);

/// What to run: the function `name`; without a name `@main`, or else the top-level ops, or else the
/// only function.
pub fn find_entry(module: &Module, name: Option<&str>) -> Result<Op, NoEntry> {
    let defined = || module.find::<FuncOp>().filter(|function| !function.is_declaration(module));
    let wanted = name.map_or("main", |name| name.strip_prefix('@').unwrap_or(name));
    let top_level = FuncOp::named(module, wanted).filter(|it| !it.is_declaration(module));
    if let Some(function) = top_level.or_else(|| defined().find(|it| it.sym_name(module) == wanted))
    {
        return Ok(*function);
    }
    if name.is_none() && module.body().ops(module).any(|op| !Meaning::is_definition(module, op)) {
        return Ok(module.root());
    }
    match *defined().take(9).collect::<Vec<_>>() {
        [only] if name.is_none() => Ok(*only),
        [] => Err(NoEntry("there is no function with a body to run".into())),
        ref some => {
            let names: Vec<_> = some.iter().take(8).map(|it| it.sym_name(module)).collect();
            let (names, more) = (names.join(", "), if some.len() > 8 { ", …" } else { "" });
            Err(NoEntry(format!(
                "no function '{wanted}' has a body; choose the entry among {names}{more}"
            )))
        }
    }
}
