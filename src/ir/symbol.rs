//! Finding ops by their symbol names.

use rustc_hash::FxHashMap;

use super::{Attribute, AttributeKind, Identifier, Module, Op, Traits};

/// Resolves symbol references. It indexes a table when first asked, so make a new one after
/// adding, renaming or erasing a symbol.
#[derive(Debug, Default)]
pub struct SymbolTables {
    tables: FxHashMap<Op, FxHashMap<Attribute, Op>>,
}

impl Op {
    /// The name by which symbol references find this op.
    pub fn symbol_name(self, module: &Module) -> Option<&str> {
        self.attribute(module, "sym_name")?.as_str(module)
    }

    /// The innermost symbol table around this op. An unknown op with one region may be one.
    pub fn enclosing_symbol_table(self, module: &Module) -> Option<Op> {
        self.ancestors(module).skip(1).find(|op| op.may_be_symbol_table(module))
    }

    fn may_be_symbol_table(self, module: &Module) -> bool {
        self.has_traits(module, Traits::SYMBOL_TABLE)
            || (self.is_opaque(module) && self.regions(module).len() == 1)
    }
}

impl SymbolTables {
    /// The op that the symbol reference `symbol` names, as seen from `user`.
    ///
    /// An unknown op may or may not be a symbol table, so the search goes on outside it.
    pub fn lookup(&mut self, module: &Module, user: Op, symbol: Attribute) -> Option<Op> {
        let AttributeKind::SymbolRef(path) = symbol.kind(module) else { return None };
        let mut table = user.enclosing_symbol_table(module)?;
        loop {
            let found = path.iter().try_fold(table, |at, &name| self.member(module, at, name));
            if found.is_some() || !table.is_opaque(module) {
                return found;
            }
            table = table.enclosing_symbol_table(module)?;
        }
    }

    /// The op directly in `table` that is called `name`.
    pub fn lookup_in(&mut self, module: &Module, table: Op, name: &str) -> Option<Op> {
        let name = module.find_string_attr(name)?;
        let members = self.tables.entry(table).or_insert_with(|| {
            let blocks = table.regions(module).iter().flat_map(|region| region.blocks(module));
            let ops = blocks.flat_map(|block| block.ops(module));
            ops.filter_map(|op| Some((op.attribute(module, "sym_name")?, op))).collect()
        });
        members.get(&name).copied()
    }

    fn member(&mut self, module: &Module, table: Op, name: Identifier) -> Option<Op> {
        self.lookup_in(module, table, name.as_str(module))
    }
}
