//! Prints an op by its [`Format`].

use super::op::has_attributes;
use super::output::Snippet;
use super::{Printer, RegionStyle};
use crate::ir::{Attribute, AttributeKind, Module, Op, Value};
use crate::text::Spelling;
use crate::text::format::{Element, Format, Group, Size, Step};

/// Fixed text, and then something that depends on the op.
#[derive(Clone, Debug)]
pub(in crate::text) struct Piece {
    lead: Snippet,
    action: Action,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Nothing,
    /// A group of one value whose place is fixed.
    Operand(usize),
    OperandType(usize),
    ResultType(usize),
    /// Skips `len` pieces unless `anchor` is present.
    Optional {
        len: usize,
        anchor: Element,
    },
    Other(Element),
}

/// The values of group `index`, where at most one of the `groups` varies in size.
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
    /// `is_bare` leaves out what an op without properties or attributes never prints.
    pub(in crate::text) fn cut_into_pieces(&self, is_bare: bool) -> Vec<Piece> {
        let mut pieces = Vec::new();
        self.cut(&self.steps, is_bare, &mut pieces);
        pieces
    }

    fn cut(&self, mut steps: &[Step], is_bare: bool, pieces: &mut Vec<Piece>) {
        let mut lead = Vec::new();
        let flush = |lead: &mut Vec<u8>, action, pieces: &mut Vec<Piece>| {
            let (whole, rest) = lead.as_chunks::<{ Snippet::ROOM }>();
            pieces.extend(
                whole
                    .iter()
                    .map(|text| Piece { lead: Snippet::new(text), action: Action::Nothing }),
            );
            pieces.push(Piece { lead: Snippet::new(rest), action });
            lead.clear();
        };
        while let Some(step) = steps.split_off_first() {
            lead.extend(step.spaced.then_some(b' '));
            match step.element {
                Element::Literal(token) => lead.extend(token.bytes()),
                Element::Attributes { .. } if is_bare => {}
                Element::Optional { len, anchor } => {
                    let group = steps.split_off(..len).expect("the group's steps follow");
                    let anchor = group[anchor].element;
                    if !(is_bare && matches!(anchor, Element::Property(..))) {
                        let mut inner = Vec::new();
                        self.cut(group, is_bare, &mut inner);
                        flush(&mut lead, Action::Optional { len: inner.len(), anchor }, pieces);
                        pieces.append(&mut inner);
                    }
                }
                element => flush(&mut lead, self.action(element), pieces),
            }
        }
        if !lead.is_empty() {
            flush(&mut lead, Action::Nothing, pieces);
        }
    }

    fn action(&self, element: Element) -> Action {
        let results = self.operand_groups;
        let is_fixed =
            |first, last| self.groups[first..=last].iter().all(|group| group.size == Size::One);
        match element {
            Element::Operands(group) if is_fixed(0, group) => Action::Operand(group),
            Element::Types(group) if group < results && is_fixed(0, group) => {
                Action::OperandType(group)
            }
            Element::Types(group) if group >= results && is_fixed(results, group) => {
                Action::ResultType(group - results)
            }
            _ => Action::Other(element),
        }
    }

    #[inline]
    fn values<'m>(&self, module: &'m Module, op: Op, group: usize) -> &'m [Value] {
        let (operands, results) = self.groups.split_at(self.operand_groups);
        match group.checked_sub(operands.len()) {
            Some(group) => share(op.results(module), results, group),
            None if self.has_segments => op.operand_segment(module, group),
            None => share(op.operands(module), operands, group),
        }
    }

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
        let (operands, results) = (op.operands(module), op.results(module));
        let mut pieces = format.pieces[usize::from(has_attributes(module, op))].iter();
        while let Some(piece) = pieces.next() {
            piece.lead.write(&mut self.out);
            match &piece.action {
                Action::Nothing => {}
                &Action::Operand(index) => _ = self.value(operands[index]),
                &Action::OperandType(index) => _ = self.ty(operands[index].ty(module)),
                &Action::ResultType(index) => _ = self.ty(results[index].ty(module)),
                Action::Optional { len, anchor } if !format.is_present(module, op, anchor) => {
                    pieces = pieces.as_slice()[*len..].iter();
                }
                Action::Optional { .. } => {}
                Action::Other(element) => _ = self.element_of(format, element, op),
            }
        }
    }

    fn element_of(&mut self, format: &Format, element: &Element, op: Op) -> &mut Self {
        let module = self.module;
        let values = |group| format.values(module, op, group);
        match *element {
            Element::Operands(group) => self.values(values(group)),
            Element::Types(group) => self.types_of(values(group)),
            Element::Attributes { keyword: false } => self.attributes(op, &format.elided),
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
