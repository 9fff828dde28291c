//! Prints an op by its [`Format`].

use super::{Printer, RegionStyle};
use crate::ir::{Attribute, AttributeKind, Module, Op, Value};
use crate::text::Spelling;
use crate::text::format::{Element, Format, Group, Size};

/// The values of group `index`, where at most one of the `groups` varies in size.
#[inline]
fn share<'m>(values: &'m [Value], groups: &[Group], index: usize) -> &'m [Value] {
    let spare = (values.len() + 1).saturating_sub(groups.len());
    let range = match groups[..=index].iter().position(|group| group.size != Size::One) {
        None => index..index + 1,
        Some(varying) if varying == index => index..index + spare,
        Some(_) => index - 1 + spare..index + spare,
    };
    values.get(range).unwrap_or_default()
}

impl Format {
    #[inline]
    fn values<'m>(&self, module: &'m Module, op: Op, group: usize) -> &'m [Value] {
        let (operands, results) = self.groups.split_at(self.operand_groups);
        match group.checked_sub(operands.len()) {
            Some(group) => share(op.results(module), results, group),
            None if self.has_segments => op.operand_segment(module, group),
            None => share(op.operands(module), operands, group),
        }
    }

    #[inline]
    fn is_present(&self, module: &Module, op: Op, element: &Element) -> bool {
        match *element {
            Element::Operands(group) | Element::Types(group) => {
                !self.values(module, op, group).is_empty()
            }
            Element::Property(name, _) | Element::Mixed { property: name, .. } => {
                op.property(module, name).is_some()
            }
            Element::Region(index) | Element::Regions(index) => {
                op.regions(module).get(index).is_some_and(|region| !region.is_empty(module))
            }
            Element::Successor(index) => index < op.successors(module).len(),
            _ => true,
        }
    }
}

impl Printer<'_> {
    #[inline]
    pub(super) fn formatted(&mut self, format: &Format, op: Op) {
        let module = self.module;
        let mut steps = format.steps.iter();
        while let Some(step) = steps.next() {
            if step.spaced {
                self.out.push(b' ');
            }
            match step.element {
                Element::Literal(token) => self.text(token),
                Element::Operands(group) => self.values(format.values(module, op, group)),
                Element::Types(group) => self.types_of(format.values(module, op, group)),
                Element::Attributes { keyword: false } => self.attributes(op, &format.elided),
                Element::Optional { len, anchor } => {
                    if !format.is_present(module, op, &steps.as_slice()[anchor].element) {
                        steps.nth(len - 1);
                    }
                    continue;
                }
                _ => self.rare_element(format, &step.element, op),
            };
        }
    }

    fn rare_element(&mut self, format: &Format, element: &Element, op: Op) -> &mut Self {
        let module = self.module;
        let values = |group| format.values(module, op, group);
        match *element {
            Element::FunctionType(inputs, results) => self
                .function_type(module.types_of(values(inputs)), module.types_of(values(results))),
            Element::Property(name, spelling) => match (op.property(module, name), spelling) {
                (Some(value), Some(spelling)) => self.spelled(value, spelling),
                (Some(value), None) => self.attribute(value),
                (None, _) => {
                    let declared =
                        op.definition(module).map_or(&[][..], |known| known.properties());
                    let default = declared.iter().find(|known| known.name == name);
                    self.text(default.and_then(|known| known.default).unwrap_or_default())
                }
            },
            Element::Mixed { group, property, brackets: [open, close] } => {
                let items =
                    op.property(module, property).and_then(|items| items.as_dense_array(module));
                self.text(open).mixed_list(values(group), items.unwrap_or_default()).text(close)
            }
            Element::Attributes { .. } => self.attributes_with_keyword(op, &format.elided),
            Element::Region(index) | Element::Block(index) => {
                self.region(op.region(module, index), RegionStyle::FULL)
            }
            Element::Regions(first) => self
                .separated(&op.regions(module)[first..], |printer, &region| {
                    printer.region(region, RegionStyle::FULL)
                }),
            Element::Successor(index) => self.successor(op.successors(module)[index]),
            Element::Custom(_, print) => {
                print(self, op);
                self
            }
            _ => self,
        }
    }

    /// Prints an attribute as `spelling` says.
    pub fn spelled(&mut self, value: Attribute, spelling: Spelling) -> &mut Self {
        match (spelling, value.kind(self.module)) {
            (Spelling::Unit, _) => self,
            (Spelling::SymbolName, AttributeKind::String(name, _)) => {
                match std::str::from_utf8(name) {
                    Ok(name) => self.symbol_name(name),
                    Err(_) => self.text("@").string(name),
                }
            }
            (Spelling::Integer(_), _) => self.attribute_without_type(value),
            (Spelling::Array(_), AttributeKind::DenseArray(ty, items)) => {
                self.text("[").array_items(*ty, items).text("]")
            }
            (Spelling::Keyword(_, words), &AttributeKind::Integer(_, place))
                if (place as usize) < words.len() =>
            {
                self.word_or_string(words[place as usize])
            }
            (Spelling::Enum(kind), AttributeKind::Opaque(text, _))
                if text.starts_with(kind.name) =>
            {
                self.text(&text[kind.name.len()..])
            }
            _ => self.attribute(value),
        }
    }
}
