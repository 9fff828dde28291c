//! Reads an op by its [`Format`].

use smallvec::SmallVec;

use super::{Operand, Operands, Parsed, ParsedOp, Parser, SyntaxError};
use crate::ir::{Attribute, Shape, Type, Types};
use crate::text::format::{Element, Format, Group, MAX_GROUPS, Size, TypeSource};
use crate::text::{Enumeration, Spelling};

/// What has been read for each group.
struct Grouped<T> {
    /// For the groups of exactly one value, which most ops have alone.
    single: [T; MAX_GROUPS],
    /// For the other groups, each item with its group.
    listed: SmallVec<[(u8, T); 4]>,
}

impl<T: Copy> Grouped<T> {
    #[inline]
    fn new(filler: T) -> Self {
        Self { single: [filler; MAX_GROUPS], listed: SmallVec::new() }
    }

    #[inline]
    fn list(&self, group: usize) -> impl Iterator<Item = T> {
        self.listed.iter().filter(move |item| usize::from(item.0) == group).map(|item| item.1)
    }

    fn push(&mut self, group: usize, item: T) {
        self.listed.push((group as u8, item));
    }
}

struct Groups {
    operands: Grouped<Operand>,
    types: Grouped<Type>,
}

impl Groups {
    fn operands_of(&self, group: &Group, index: usize) -> Operands {
        let mut operands = Operands::new();
        match group.size {
            Size::One => operands.push(self.operands.single[index]),
            _ => self.operands.list(index).for_each(|operand| operands.push(operand)),
        }
        operands
    }
}

impl Parser<'_> {
    pub(super) fn formatted(&mut self, format: &Format, op: &mut ParsedOp) -> Parsed<()> {
        let mut groups = Groups {
            operands: Grouped::new(Operand { name: 0, number: 0, at: 0 }),
            types: Grouped::new(Type::INDEX),
        };
        let mut steps = format.steps.iter();
        while let Some(step) = steps.next() {
            match step.element {
                Element::Literal(token) => self.expect(token)?,
                Element::Operands(group) if format.groups[group].size == Size::One => {
                    groups.operands.single[group] = self.operand()?;
                }
                Element::Types(group) if format.groups[group].size == Size::One => {
                    groups.types.single[group] = self.ty()?;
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
                let (at, types) = (self.cursor.at, self.function_type()?);
                for (group, types) in [(inputs, types.0), (results, types.1)] {
                    match (format.groups[group].size, &types[..]) {
                        (Size::One, &[ty]) => groups.types.single[group] = ty,
                        (Size::One, _) => {
                            let name = format.groups[group].name;
                            return Err(
                                self.error_at(at, format!("expected one type for '{name}'"))
                            );
                        }
                        _ => types.iter().for_each(|&ty| groups.types.push(group, ty)),
                    }
                }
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
                operands.iter().for_each(|&operand| groups.operands.push(group, operand));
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
            let mut ty = match group.types {
                TypeSource::Written if group.size == Size::One => read.types.single[index],
                TypeSource::Group(other) if format.groups[other].size == Size::One => {
                    read.types.single[other]
                }
                TypeSource::Fixed(ty) => ty,
                TypeSource::Property(name) => self.property_type(op, name)?,
                TypeSource::Written | TypeSource::Group(_) => {
                    self.resolve_listed(format, index, op, read)?;
                    continue;
                }
            };
            if group.rule.is_some() {
                ty = self.derived_type(op, group, ty)?;
            }
            if index >= format.operand_groups {
                op.result_types.push(ty);
            } else if group.size == Size::One {
                op.operands.push(self.resolve(read.operands.single[index], ty)?);
            } else {
                for operand in read.operands.list(index) {
                    op.operands.push(self.resolve(operand, ty)?);
                }
            }
        }
        if format.has_segments {
            let sizes = format.groups[..format.operand_groups].iter().enumerate();
            let sizes = sizes.map(|(index, group)| read.operands_of(group, index).len());
            self.set_segment_sizes(op, &sizes.collect::<SmallVec<[_; MAX_GROUPS]>>());
        }
        Ok(())
    }

    /// Resolves a group whose types are a list.
    fn resolve_listed(
        &mut self,
        format: &Format,
        index: usize,
        op: &mut ParsedOp,
        read: &Groups,
    ) -> Parsed<()> {
        let group = &format.groups[index];
        let source = if let TypeSource::Group(other) = group.types { other } else { index };
        let mut types = Types::new();
        for ty in read.types.list(source) {
            types.push(if group.rule.is_some() { self.derived_type(op, group, ty)? } else { ty });
        }
        if index >= format.operand_groups {
            op.result_types.extend_from_slice(&types);
            return Ok(());
        }
        self.resolve_all(&read.operands_of(group, index), &types, &mut op.operands)
    }

    fn property_type(&self, op: &ParsedOp, name: &str) -> Parsed<Type> {
        let found = op.named.iter().find(|(known, _)| known.as_str(&self.module) == name);
        let ty = found.and_then(|(_, value)| value.ty(&self.module));
        ty.ok_or_else(|| self.op_error(op, &format!("needs a '{name}' that has a type")))
    }

    fn derived_type(&mut self, op: &ParsedOp, group: &Group, from: Type) -> Parsed<Type> {
        group.rule.and_then(|rule| rule(&mut self.module, from)).ok_or_else(|| {
            let (name, from) = (group.name, from.display(&self.module));
            self.op_error(op, &format!("cannot take the type of '{name}' from '{from}'"))
        })
    }

    /// An error at the name of `op`. `fault` continues "'op.name' op ".
    #[cold]
    pub fn op_error(&self, op: &ParsedOp, fault: &str) -> SyntaxError {
        self.error_at(op.at, format!("'{}' op {fault}", op.name.as_str(&self.module)))
    }
}
