//! Ops: their results, the generic form, and what custom syntax shares.

use smallvec::SmallVec;

use super::alias::Item;
use super::output::{Output, Snippet};
use super::{Printer, RegionStyle};
use crate::ir::{Attribute, DYNAMIC, Module, NamedAttribute, Op, OpDefinition, Value};
use crate::text::Syntax;
use crate::text::syntax::Compiled;

/// What is looked up once for each kind of op that has custom syntax.
#[derive(Clone, Copy)]
pub(super) struct Kind<'m> {
    pub(super) syntax: &'m Syntax,
    name: &'m str,
    /// The name again, if it is short.
    snippet: Snippet,
}

impl<'m> Kind<'m> {
    pub(super) fn table(module: &'m Module, is_generic: bool) -> Vec<Option<Self>> {
        let definitions = if is_generic { &[] } else { module.context().definitions() };
        let kind = |definition: &'m OpDefinition| {
            let name = definition.name();
            Some(Self {
                syntax: definition.hook()?,
                name,
                snippet: Snippet::if_short(name.as_bytes()),
            })
        };
        definitions.iter().map(kind).collect()
    }

    #[inline]
    fn write_name(&self, out: &mut Output, dialect: &str) {
        let is_inside =
            !dialect.is_empty() && self.name.as_bytes().get(dialect.len()) == Some(&b'.');
        let rest = is_inside.then(|| self.name.strip_prefix(dialect)).flatten();
        match rest.map(|rest| &rest[1..]).filter(|short| !short.contains('.')) {
            None if !self.snippet.is_empty() => self.snippet.write(out),
            short => out.extend_from_slice(short.unwrap_or(self.name).as_bytes()),
        }
    }
}

#[inline]
pub(super) fn has_attributes(module: &Module, op: Op) -> bool {
    let details = op.details(module);
    (details.properties, details.attributes) != (Attribute::EMPTY, Attribute::EMPTY)
}

impl Printer<'_> {
    /// Prints `op` with holes for its regions, and returns the default dialect inside them.
    #[inline]
    pub(super) fn op(&mut self, op: Op) -> &'static str {
        let module = self.module;
        if self.is_collecting && self.options.debug_info {
            self.mark(Item::Location(op.location(module)), true);
        }
        match op.results(module) {
            [] => {}
            &[result] => _ = self.value(result).text(" = "),
            results => self.result_groups(results),
        }
        let kind = self.kinds.get(op.op_name(module).index()).and_then(Option::as_ref);
        let syntax = kind
            .inspect(|kind| kind.write_name(&mut self.out, self.default_dialect))
            .map(|kind| kind.syntax);
        match syntax {
            Some(syntax) => match syntax.compiled() {
                Compiled::Format(format) => self.formatted(format, op),
                Compiled::Written(_, print) => print(self, op),
            },
            None if self.is_collecting => self.mark_generic_op(op),
            None => self.generic_op(op),
        }
        if self.options.debug_info && !self.is_collecting {
            self.text(" loc(").item(Item::Location(op.location(module))).text(")");
        }
        syntax.map_or("", |syntax| syntax.default_dialect)
    }

    /// Prints `%a, %0:2 = `. Only the last name may cover several results.
    fn result_groups(&mut self, results: &[Value]) {
        for (index, &result) in results.iter().enumerate() {
            self.text(if index > 0 { ", " } else { "" }).value(result);
            if self.out.ends_with(b"#0") {
                self.out.truncate(self.out.len() - 2);
                self.text(":").unsigned((results.len() - index) as u64);
                break;
            }
        }
        self.text(" = ");
    }

    fn generic_op(&mut self, op: Op) {
        let module = self.module;
        self.string(op.name(module)).text("(").values(op.operands(module)).text(")");
        if let successors @ [_, ..] = op.successors(module) {
            self.text("[").separated(successors.iter().copied(), Self::successor).text("]");
        }
        self.properties(op);
        if let regions @ [_, ..] = op.regions(module) {
            self.text(" (").separated(regions, |printer, &region| {
                printer.hole(region, RegionStyle::FULL, true)
            });
            self.text(")");
        }
        if op.attributes(module) != Attribute::EMPTY {
            self.text(" ").attribute(op.attributes(module));
        }
        self.text(" : ").function_type(op.operand_types(module), op.result_types(module));
    }

    /// Prints ` <{…}>`, with the defaults of the absent properties.
    fn properties(&mut self, op: Op) {
        let (module, stored) = (self.module, op.properties(self.module));
        let declared = op.definition(module).map_or(&[][..], |definition| definition.properties());
        let absent = declared
            .iter()
            .filter(|known| known.default.is_some() && stored.get(module, known.name).is_none());
        let mut all: SmallVec<[_; 4]> =
            absent.map(|known| (known.name, Err(known.default.unwrap_or_default()))).collect();
        match stored.as_dictionary(module) {
            Some(entries) if !all.is_empty() => {
                all.extend(entries.iter().map(|&entry| (entry.0.as_str(module), Ok(entry))));
                all.sort_unstable_by_key(|&(name, _)| name);
                self.text(" <{").separated(all, |printer, (name, entry)| match entry {
                    Ok(entry) => printer.named_attribute(entry),
                    Err(default) => printer.word_or_string(name).text(" = ").text(default),
                });
                self.text("}>");
            }
            Some([]) => {}
            _ => _ = self.text(" <").attribute(stored).text(">"),
        }
    }

    /// MLIR numbers the aliases of a generic op in this order, and none in unknown properties.
    fn mark_generic_op(&mut self, op: Op) {
        let module = self.module;
        for &region in op.regions(module) {
            self.region(region, RegionStyle::FULL);
        }
        self.types_of(op.operands(module)).types_of(op.results(module));
        if op.is_opaque(module) {
            self.dictionary(op.attributes(module).as_dictionary(module).unwrap_or_default());
        } else {
            self.attributes(op, &[]);
        }
    }

    /// Prints a value's name.
    #[inline]
    pub fn value(&mut self, value: Value) -> &mut Self {
        self.names.write(&mut self.out, value);
        self
    }

    /// Prints the names of `values`, with commas between them.
    #[inline]
    pub fn values(&mut self, values: &[Value]) -> &mut Self {
        self.separated(values.iter().copied(), Self::value)
    }

    /// Prints `4, %n`: the `items`, with the next of `values` for each that is [`DYNAMIC`].
    pub fn mixed_list(&mut self, values: &[Value], items: &[i64]) -> &mut Self {
        let mut values = values.iter();
        self.separated(items, |printer, &item| {
            match (item == DYNAMIC).then(|| values.next()).flatten() {
                Some(&value) => printer.value(value),
                None => printer.integer(item),
            }
        })
    }

    /// Prints ` {a = 1}`: the attributes and properties of `op` but the `elided` properties, if any
    /// remain.
    #[inline]
    pub fn attributes(&mut self, op: Op, elided: &[&str]) -> &mut Self {
        self.attributes_after(" ", op, elided)
    }

    /// As [`attributes`](Self::attributes), after the keyword `attributes`.
    pub fn attributes_with_keyword(&mut self, op: Op, elided: &[&str]) -> &mut Self {
        self.attributes_after(" attributes ", op, elided)
    }

    #[inline]
    fn attributes_after(&mut self, prefix: &str, op: Op, elided: &[&str]) -> &mut Self {
        if has_attributes(self.module, op) {
            self.remaining_attributes(prefix, op, elided);
        }
        self
    }

    fn remaining_attributes(&mut self, prefix: &str, op: Op, elided: &[&str]) {
        let module = self.module;
        let entries = |dictionary: Attribute| dictionary.as_dictionary(module).unwrap_or_default();
        let mut all = SmallVec::<[NamedAttribute; 4]>::new();
        for &(name, value) in entries(op.properties(module)) {
            if !elided.contains(&name.as_str(module)) {
                all.push((name, value));
            }
        }
        all.extend_from_slice(entries(op.attributes(module)));
        if !all.is_empty() {
            all.sort_by_key(|(name, _)| name.as_str(module));
            self.text(prefix).dictionary(&all);
        }
    }
}
