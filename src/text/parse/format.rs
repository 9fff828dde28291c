//! Reads an op by its [`Format`].

use smallvec::SmallVec;

use super::{Operand, Parsed, ParsedOp, Parser, SyntaxError};
use crate::ir::{Attribute, Shape, Type, Types};
use crate::text::format::{Element, Format, Group, MAX_GROUPS, Size, TypeSource};
use crate::text::{Enumeration, Spelling};

/// What has been read for each group, as ranges of one list.
struct Grouped<T> {
    items: SmallVec<[T; 4]>,
    ranges: [(u32, u32); MAX_GROUPS],
}

impl<T: Copy> Grouped<T> {
    #[inline]
    fn new() -> Self {
        Self { items: SmallVec::new(), ranges: [(0, 0); MAX_GROUPS] }
    }

    #[inline]
    fn get(&self, group: usize) -> &[T] {
        let (start, len) = self.ranges[group];
        &self.items[start as usize..][..len as usize]
    }

    /// Each group's items are pushed one after another.
    #[inline]
    fn push(&mut self, group: usize, item: T) {
        let len = self.ranges[group].1;
        self.ranges[group] = (self.items.len() as u32 - len, len + 1);
        self.items.push(item);
    }

    fn extend(&mut self, group: usize, items: &[T]) {
        items.iter().for_each(|&item| self.push(group, item));
    }
}

struct Groups {
    operands: Grouped<Operand>,
    types: Grouped<Type>,
}

impl Parser<'_> {
    pub(super) fn formatted(&mut self, format: &Format, op: &mut ParsedOp) -> Parsed<()> {
        let mut groups = Groups { operands: Grouped::new(), types: Grouped::new() };
        let mut steps = format.steps.iter();
        while let Some(step) = steps.next() {
            match step.element {
                Element::Literal(token) => self.expect(token)?,
                Element::Operands(group) if format.groups[group].size == Size::One => {
                    groups.operands.push(group, self.operand()?);
                }
                Element::Types(group) if format.groups[group].size == Size::One => {
                    groups.types.push(group, self.ty()?);
                }
                Element::Attributes { keyword: false } => self.attributes(op)?,
                Element::Optional { len, .. } => {
                    if !self.at_element(&steps.as_slice()[0].element) {
                        steps.nth(len - 1);
                    }
                }
                Element::Region(_) => op.regions.push(self.region(&[])?),
                Element::Block(_) => {
                    op.regions.push(self.region(&[])?);
                    self.ensure_block(op.regions[op.regions.len() - 1]);
                }
                Element::Regions(_) => self.remaining_regions(op)?,
                Element::Custom(parse, _) => parse(self, op)?,
                _ => self.rare_element(format, &step.element, op, &mut groups)?,
            }
        }
        self.resolve_groups(format, op, &groups)
    }

    fn remaining_regions(&mut self, op: &mut ParsedOp) -> Parsed<()> {
        let mut more = self.at("{");
        while more {
            op.regions.push(self.region(&[])?);
            more = self.eat(",");
        }
        Ok(())
    }

    #[inline]
    fn at_element(&self, element: &Element) -> bool {
        match *element {
            Element::Literal(token) | Element::Mixed { brackets: [token, _], .. } => self.at(token),
            Element::Operands(_) => self.at("%"),
            Element::Types(_) | Element::FunctionType(..) => self.at_type(),
            Element::Region(_) | Element::Block(_) | Element::Regions(_) => self.at("{"),
            Element::Successor(_) => self.at("^"),
            Element::Property(_, None) => self.at_attribute(),
            Element::Property(_, Some(Spelling::SymbolName)) => self.at("@"),
            Element::Property(_, Some(Spelling::Integer(_))) => self.at_number(),
            Element::Property(_, Some(Spelling::Array(_))) => self.at("["),
            Element::Property(_, Some(Spelling::Enum(_))) => self.at("<") || self.at("#"),
            Element::Property(_, Some(Spelling::Keyword(_, words))) => {
                self.at("\"") || words.contains(&self.peek_word())
            }
            _ => true,
        }
    }

    fn rare_element(
        &mut self,
        format: &Format,
        element: &Element,
        op: &mut ParsedOp,
        groups: &mut Groups,
    ) -> Parsed<()> {
        match *element {
            Element::Operands(group) if self.at("%") => loop {
                groups.operands.push(group, self.operand()?);
                if format.groups[group].size != Size::Any || !self.eat(",") {
                    break;
                }
            },
            Element::Types(group) if self.at_type() => loop {
                groups.types.push(group, self.ty()?);
                if format.groups[group].size != Size::Any || !self.eat(",") {
                    break;
                }
            },
            Element::FunctionType(inputs, results) => {
                let types = self.function_type()?;
                groups.types.extend(inputs, &types.0);
                groups.types.extend(results, &types.1);
            }
            Element::Property(name, spelling) => {
                let value = match spelling {
                    Some(spelling) => self.spelled(spelling)?,
                    None => self.attribute()?,
                };
                self.set_property(op, name, value);
            }
            Element::Mixed { group, property, brackets: [open, close] } => {
                let (operands, items) = self.mixed_list(open, close)?;
                groups.operands.extend(group, &operands);
                self.set_property(op, property, items);
            }
            Element::Attributes { .. } => self.attributes_with_keyword(op)?,
            Element::Successor(_) => op.successors.push(self.successor()?),
            _ => {}
        }
        Ok(())
    }

    /// Reads an attribute that is written as `spelling` says.
    pub fn spelled(&mut self, spelling: Spelling) -> Parsed<Attribute> {
        Ok(match spelling {
            Spelling::Unit => Attribute::UNIT,
            Spelling::SymbolName => {
                let name = self.symbol_name()?;
                self.module.string_attr(&name)
            }
            Spelling::Integer(ty) => self.attribute_of_type(ty)?,
            Spelling::Array(_) | Spelling::Enum(_) if self.at("#") || self.at("array") => {
                self.attribute()?
            }
            Spelling::Array(ty) => {
                let mut items = Shape::new();
                self.list::<_, ()>("[", "]", |parser| parser.array_item(ty, &mut items))?;
                self.module.dense_array_attr(ty, &items)
            }
            Spelling::Keyword(ty, words) => {
                let place = self.keyword_of(words)?;
                self.module.int_attr(ty, place as i64)
            }
            Spelling::Enum(kind) => self.enumeration(kind)?,
        })
    }

    fn enumeration(&mut self, kind: &Enumeration) -> Parsed<Attribute> {
        self.expect("<")?;
        let mut value = 0;
        loop {
            let word = self.peek_word();
            value |= kind
                .word(word)
                .ok_or_else(|| self.expected(&format!("one of {}", kind.choices())))?;
            self.skip(word);
            if !(kind.has_flags() && self.eat(",")) {
                break;
            }
        }
        self.expect(">")?;
        Ok(kind.attribute(&mut self.module, value))
    }

    #[inline]
    fn resolve_groups(&mut self, format: &Format, op: &mut ParsedOp, read: &Groups) -> Parsed<()> {
        for (index, group) in format.groups.iter().enumerate() {
            let (one, derived);
            let mut types = match group.types {
                TypeSource::Written => read.types.get(index),
                TypeSource::Group(other) => read.types.get(other),
                TypeSource::Fixed(ty) => {
                    one = [ty];
                    &one
                }
                TypeSource::Property(name) => {
                    one = [self.property_type(op, name)?];
                    &one
                }
            };
            if group.rule.is_some() {
                derived = self.derived_types(op, group, types)?;
                types = &derived;
            }
            if index >= format.operand_groups {
                types.iter().for_each(|&ty| op.result_types.push(ty));
                continue;
            }
            let operands = read.operands.get(index);
            match *types {
                [ty] if group.types != TypeSource::Written => {
                    self.resolve_each(operands, ty, &mut op.operands)?;
                }
                _ => self.resolve_all(operands, types, &mut op.operands)?,
            }
        }
        if format.has_segments {
            let sizes = read.operands.ranges.map(|(_, len)| len as usize);
            self.set_segment_sizes(op, &sizes[..format.operand_groups]);
        }
        Ok(())
    }

    fn property_type(&self, op: &ParsedOp, name: &str) -> Parsed<Type> {
        let found = op.named.iter().find(|(known, _)| known.as_str(&self.module) == name);
        let ty = found.and_then(|(_, value)| value.ty(&self.module));
        ty.ok_or_else(|| self.op_error(op, &format!("needs a '{name}' that has a type")))
    }

    fn derived_types(&mut self, op: &ParsedOp, group: &Group, from: &[Type]) -> Parsed<Types> {
        let mut types = Types::from_slice(from);
        for ty in &mut types {
            *ty = group.rule.and_then(|rule| rule(&mut self.module, *ty)).ok_or_else(|| {
                let (name, ty) = (group.name, ty.display(&self.module));
                self.op_error(op, &format!("cannot take the type of '{name}' from '{ty}'"))
            })?;
        }
        Ok(types)
    }

    /// An error at the name of `op`. `fault` continues "'op.name' op ".
    #[cold]
    pub fn op_error(&self, op: &ParsedOp, fault: &str) -> SyntaxError {
        self.error_at(op.at, format!("'{}' op {fault}", op.name.as_str(&self.module)))
    }
}
