//! Many programs as one module, because starting a tool costs far more than a program.
//!
//! The symbols of the program at position 7 start with `p7_`.

use rustc_hash::FxHashSet;

use super::unchanged::print_alike;
use crate::dialect::func::FuncOp;
use crate::ir::{
    Attribute, Handle, InsertPoint, Location, Module, NamedAttribute, Op, SymbolTables,
};
use crate::rewrite::{Builder, Importer, Rewriter};

fn properties(module: &Module, op: Op) -> &[NamedAttribute] {
    op.properties(module).as_dictionary(module).unwrap_or_default()
}

/// Appends copies of the top-level `ops` of `source`, with their symbols renamed.
fn append(
    target: &mut Module,
    source: &Module,
    ops: impl Iterator<Item = Op>,
    rename: impl Fn(&str) -> String,
) -> Option<()> {
    let (mut importer, end) = (Importer::new(source), InsertPoint::End(target.body()));
    for op in ops {
        let copy = importer.op(&mut Builder::new(target, end, Location::UNKNOWN), op).ok()?;
        let mut renamed = Vec::new();
        for op in copy.walk(target) {
            renamed.extend(
                op.symbol_name(target).map(|name| (op, "sym_name".to_owned(), rename(name))),
            );
            for (key, value) in properties(target, op) {
                let symbol = value.as_symbol(target);
                renamed
                    .extend(symbol.map(|name| (op, key.as_str(target).to_owned(), rename(name))));
            }
        }
        for (op, key, name) in renamed {
            let value = if key == "sym_name" {
                target.string_attr(&name)
            } else {
                target.symbol_attr(&name)
            };
            Rewriter::new(target).set_property(op, &key, Some(value)).ok()?;
        }
    }
    Some(())
}

/// Whether a tool can get `program` in a batch. It must hold nothing but functions and globals that
/// it defines, since a tool may know an outside function by its name, and renaming must reach
/// every mention of them.
pub(super) fn admits(program: &Module) -> bool {
    let is_plain = |op: Op| match op.downcast::<FuncOp>(program) {
        Some(function) => !function.is_declaration(program),
        None => op.name(program) == "memref.global",
    };
    program.body().ops(program).all(is_plain) && {
        let batch = join(&[program]);
        batch.to_string().split('@').skip(1).all(|symbol| symbol.starts_with("p0_"))
            && split(&batch, 1).is_some_and(|copies| print_alike(program, &copies[0]))
    }
}

pub(super) fn join(programs: &[&Module]) -> Module {
    let mut batch = Module::new(programs[0].context());
    batch.reserve(programs.iter().map(|program| Op::slot_count(program)).sum());
    for (position, program) in programs.iter().enumerate() {
        let ops = program.body().ops(program);
        append(&mut batch, program, ops, |name| format!("p{position}_{name}"))
            .expect("functions and globals use no outer values");
    }
    batch
}

/// The position of the program that a symbol belongs to, and its name there.
fn owner(symbol: &str) -> Option<(usize, &str)> {
    let (position, name) = symbol.strip_prefix('p')?.split_once('_')?;
    Some((position.parse().ok()?, name))
}

/// The position of the program that the last of these `lines` of a batch belongs to.
pub(super) fn last_owner(lines: &[&str]) -> Option<usize> {
    let is_definition = |line: &&&str| {
        ["func.func ", "memref.global "].iter().any(|name| line.trim_start().starts_with(name))
    };
    Some(owner(lines.iter().rfind(is_definition)?.split_once('@')?.1)?.0)
}

/// The `count` programs in `batch`, each with the symbols that a tool has added for it. `None`
/// where they cannot be told apart.
pub(super) fn split(batch: &Module, count: usize) -> Option<Vec<Module>> {
    let mut members = vec![Vec::new(); count];
    for op in batch.body().ops(batch) {
        if let Some((position, _)) = op.symbol_name(batch).and_then(owner) {
            members.get_mut(position)?.push(op);
        }
    }
    let mut symbols = SymbolTables::default();
    let extract = |(position, mut ops): (usize, Vec<Op>)| {
        let (mut known, mut next) = (ops.iter().copied().collect::<FxHashSet<_>>(), 0);
        while let Some(&member) = ops.get(next) {
            let values = member.walk(batch).flat_map(|op| properties(batch, op));
            let names = values.filter_map(|&(_, value)| Attribute::as_symbol(value, batch));
            let used = names.filter_map(|name| symbols.lookup_in(batch, batch.root(), name));
            ops.extend(used.filter(|&op| known.insert(op)));
            next += 1;
        }
        let mut program = Module::new(batch.context());
        program.reserve(2 * Op::slot_count(batch) / count);
        let rename = |symbol: &str| {
            owner(symbol).filter(|own| own.0 == position).map_or(symbol, |own| own.1).into()
        };
        append(&mut program, batch, ops.into_iter(), rename)?;
        program.verify().is_ok().then_some(program)
    };
    members.into_iter().enumerate().map(extract).collect()
}
