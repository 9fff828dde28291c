//! Compiles the declaration of a [`Syntax::format`] into steps that parser and printer both follow.

use super::print::Piece;
use super::syntax::TypeRule;
use super::{ParseFn, PrintFn, Spelling, Syntax};
use crate::ir::Type;

/// The most groups of operands and results that a signature has.
pub(super) const MAX_GROUPS: usize = 8;
pub(super) const SEGMENT_SIZES: &str = "operandSegmentSizes";

#[derive(Clone, Debug, Default)]
pub(super) struct Format {
    /// The groups of operands, and then those of results.
    pub(super) groups: Vec<Group>,
    pub(super) operand_groups: usize,
    pub(super) has_segments: bool,
    pub(super) steps: Vec<Step>,
    /// The steps as the printer takes them: for an op without properties or attributes, and for any.
    pub(super) pieces: [Vec<Piece>; 2],
    /// The properties that `attr-dict` leaves out.
    pub(super) elided: Vec<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Group {
    pub(super) name: &'static str,
    pub(super) size: Size,
    pub(super) types: TypeSource,
    pub(super) rule: Option<TypeRule>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Size {
    One,
    Optional,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TypeSource {
    Written,
    Fixed(Type),
    /// A group whose types are written.
    Group(usize),
    Property(&'static str),
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    /// Whether a space is printed first.
    pub(super) spaced: bool,
    pub(super) element: Element,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Element {
    Literal(&'static str),
    Operands(usize),
    Types(usize),
    FunctionType(usize, usize),
    Property(&'static str, Option<Spelling>),
    Mixed {
        group: usize,
        property: &'static str,
        brackets: [&'static str; 2],
    },
    Attributes {
        keyword: bool,
    },
    Region(usize),
    /// A region that has a block even if nothing is written in it.
    Block(usize),
    Regions(usize),
    Successor(usize),
    Custom(ParseFn, PrintFn),
    /// The next `len` steps are optional; `anchor` counts from the first of them.
    Optional {
        len: usize,
        anchor: usize,
    },
}

struct Compiler<'s> {
    syntax: &'s Syntax,
    format: Format,
    rest: &'static str,
    regions: usize,
    successors: usize,
    wants_space: bool,
    after_punctuation: bool,
}

impl Format {
    pub(super) fn compile(
        syntax: &Syntax,
        signature: &'static str,
        format: &'static str,
    ) -> Result<Self, String> {
        let mut compiler = Compiler {
            syntax,
            format: Format::default(),
            rest: format.trim_start(),
            regions: 0,
            successors: 0,
            wants_space: true,
            after_punctuation: false,
        };
        compiler.signature(signature)?;
        while !compiler.rest.is_empty() {
            if compiler.eat("(") { compiler.optional() } else { compiler.element() }?;
        }
        compiler.format.check_coverage()?;
        compiler.format.pieces =
            [true, false].map(|is_bare| compiler.format.cut_into_pieces(is_bare));
        Ok(compiler.format)
    }

    fn check_coverage(&self) -> Result<(), String> {
        let elements = || self.steps.iter().map(|step| step.element);
        let is_written = |index| {
            elements().any(|element| match element {
                Element::Types(group) => group == index,
                Element::FunctionType(inputs, results) => inputs == index || results == index,
                _ => false,
            })
        };
        for (index, group) in self.groups.iter().enumerate() {
            let is_typed = match group.types {
                TypeSource::Written => is_written(index),
                TypeSource::Group(other) => is_written(other),
                TypeSource::Property(name) => self.elided.contains(&name),
                TypeSource::Fixed(_) => true,
            };
            let is_read = elements().any(|element| {
                matches!(element, Element::Operands(group) | Element::Mixed { group, .. } if group == index)
            });
            if !is_typed {
                return Err(format!("nothing gives the type of '{}'", group.name));
            } else if is_read != (index < self.operand_groups) {
                return Err(format!(
                    "'{}' must be written if and only if it is an operand",
                    group.name
                ));
            }
        }
        let has_dictionary =
            elements().any(|element| matches!(element, Element::Attributes { .. }));
        if has_dictionary { Ok(()) } else { Err("'attr-dict' is missing".into()) }
    }
}

impl Compiler<'_> {
    fn signature(&mut self, signature: &'static str) -> Result<(), String> {
        let (operands, results) = signature.split_once("->").unwrap_or((signature, ""));
        let split = |list: &'static str| list.split(',').map(str::trim).filter(|s| !s.is_empty());
        let mut rules = Vec::new();
        for item in split(operands).chain(split(results)) {
            let (name, rule) = item.split_once(':').unwrap_or((item, ""));
            let size = match name.chars().last() {
                Some('*') => Size::Any,
                Some('?') => Size::Optional,
                _ => Size::One,
            };
            let name = name.trim_end_matches(['*', '?']);
            self.format.groups.push(Group { name, size, types: TypeSource::Written, rule: None });
            rules.push(rule.trim());
        }
        for (index, rule) in rules.into_iter().enumerate().filter(|(_, rule)| !rule.is_empty()) {
            let call = rule.strip_suffix(')').and_then(|call| call.split_once('('));
            let types = match call.map_or(rule, |(_, argument)| argument) {
                "index" => TypeSource::Fixed(Type::INDEX),
                "i1" => TypeSource::Fixed(Type::I1),
                "i32" => TypeSource::Fixed(Type::I32),
                "i64" => TypeSource::Fixed(Type::I64),
                name => self.group(name).map_or(TypeSource::Property(name), TypeSource::Group),
            };
            let rule = call.map(|(name, _)| self.type_rule(name)).transpose()?;
            self.format.groups[index] = Group { types, rule, ..self.format.groups[index] };
        }
        let format = &mut self.format;
        format.operand_groups = split(operands).count();
        let (operands, results) = format.groups.split_at(format.operand_groups);
        let variadic = |groups: &[Group]| groups.iter().filter(|g| g.size != Size::One).count();
        if format.groups.len() > MAX_GROUPS || variadic(results) > 1 {
            return Err("the signature has too many groups".into());
        }
        format.has_segments = variadic(operands) > 1;
        format.elided.extend(format.has_segments.then_some(SEGMENT_SIZES));
        Ok(())
    }

    fn type_rule(&self, name: &str) -> Result<TypeRule, String> {
        match (name, self.syntax.type_rules.iter().find(|(known, _)| *known == name)) {
            (_, Some(&(_, rule))) => Ok(rule),
            ("element", _) => Ok(|module, ty| ty.element(module)),
            ("bool", _) => Ok(|module, ty| Some(module.with_element(ty, Type::I1))),
            _ => Err(format!("there is no type rule '{name}'")),
        }
    }

    fn group(&self, name: &str) -> Option<usize> {
        self.format.groups.iter().position(|group| group.name == name)
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.strip_prefix(token);
        self.rest = rest.map_or(self.rest, str::trim_start);
        rest.is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected '{token}' at '{}'", self.rest)) }
    }

    fn word(&mut self) -> &'static str {
        let is_end = |c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c);
        let (word, rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        word
    }

    /// A `$name` after the punctuation `before`.
    fn variable(&mut self, before: &str) -> Result<&'static str, String> {
        self.expect(before)?;
        self.expect("$")?;
        Ok(self.word())
    }

    fn group_variable(&mut self, before: &str) -> Result<usize, String> {
        let name = self.variable(before)?;
        self.group(name).ok_or_else(|| format!("the signature has no '{name}'"))
    }

    fn optional(&mut self) -> Result<(), String> {
        let start = self.format.steps.len();
        self.push(false, Element::Optional { len: 0, anchor: 0 });
        let mut anchor = None;
        while !self.eat(")?") {
            self.element()?;
            if self.eat("^") {
                anchor = (self.format.steps.len() - start).checked_sub(2);
            }
        }
        let anchor = anchor.ok_or("an optional group needs a '^'")?;
        let len = self.format.steps.len() - start - 1;
        self.format.steps[start].element = Element::Optional { len, anchor };
        Ok(())
    }

    fn push(&mut self, spaced: bool, element: Element) {
        self.format.steps.push(Step { spaced, element });
    }

    fn element(&mut self) -> Result<(), String> {
        if let Some(quoted) = self.rest.strip_prefix('`') {
            let (literal, rest) = quoted.split_once('`').ok_or("a '`' is not closed")?;
            self.rest = rest.trim_start();
            self.literal(literal);
            return Ok(());
        }
        let element = if self.eat("$") { self.named() } else { self.directive()? };
        match element {
            Element::Attributes { .. } => {
                self.push(false, element);
                self.after_punctuation = false;
            }
            Element::Property(_, Some(Spelling::Unit)) => self.push(false, element),
            _ => {
                self.push(self.wants_space || !self.after_punctuation, element);
                (self.wants_space, self.after_punctuation) = (true, false);
            }
        }
        Ok(())
    }

    fn literal(&mut self, literal: &'static str) {
        if literal.trim().is_empty() {
            if !literal.is_empty() {
                self.push(true, Element::Literal(""));
            }
            (self.wants_space, self.after_punctuation) = (false, literal.is_empty());
            return;
        }
        let hugging = if self.after_punctuation { ">)}]," } else { "<>(){}[]," };
        let is_one_of = |set: &str| literal.len() == 1 && set.contains(literal);
        self.push(self.wants_space && !is_one_of(hugging), Element::Literal(literal));
        self.wants_space = !is_one_of("<({[");
        self.after_punctuation = !literal.starts_with(|c: char| c.is_alphabetic() || c == '_');
    }

    fn named(&mut self) -> Element {
        let name = self.word();
        self.group(name).map(Element::Operands).unwrap_or_else(|| {
            self.format.elided.push(name);
            let spelling = self.syntax.spellings.iter().find(|(known, _)| *known == name);
            Element::Property(name, spelling.map(|&(_, spelling)| spelling))
        })
    }

    fn directive(&mut self) -> Result<Element, String> {
        let next = |count: &mut usize| std::mem::replace(count, *count + 1);
        let element = match self.word() {
            "attr-dict" => return Ok(Element::Attributes { keyword: false }),
            "attr-dict-with-keyword" => return Ok(Element::Attributes { keyword: true }),
            "region" => return Ok(Element::Region(next(&mut self.regions))),
            "block" => return Ok(Element::Block(next(&mut self.regions))),
            "regions" => return Ok(Element::Regions(self.regions)),
            "successor" => return Ok(Element::Successor(next(&mut self.successors))),
            "type" => Element::Types(self.group_variable("(")?),
            "functional-type" => {
                Element::FunctionType(self.group_variable("(")?, self.group_variable(",")?)
            }
            word @ ("mixed" | "mixed-paren") => {
                let (group, property) = (self.group_variable("(")?, self.variable(",")?);
                self.format.elided.push(property);
                let brackets = if word == "mixed" { ["[", "]"] } else { ["(", ")"] };
                Element::Mixed { group, property, brackets }
            }
            "custom" => {
                self.expect("(")?;
                let name = self.word();
                while self.rest.starts_with(',') {
                    let property = self.variable(",")?;
                    self.format.elided.push(property);
                }
                let found = self.syntax.directives.iter().find(|(known, ..)| *known == name);
                let &(_, parse, print) = found.ok_or(format!("there is no directive '{name}'"))?;
                Element::Custom(parse, print)
            }
            word => return Err(format!("expected an element at '{word}{}'", self.rest)),
        };
        self.expect(")")?;
        Ok(element)
    }
}
