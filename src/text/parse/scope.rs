//! The names of values and blocks.
//!
//! A name is visible in its region and those nested in it, and may be used before its definition.
//! Closing a region removes nothing from the table: its entries just go stale.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Parsed, Parser, SyntaxError};
use crate::ir::{Block, Type, Value, Values};

/// A value's name: its bytes where they fit, and otherwise a number under a byte that no name has.
pub(super) type Name = u64;
const LONG_NAME: Name = 0xff << 56;

/// A use such as `%x` or `%x#1`, which [`Parser::resolve`] turns into a value.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub(super) name: Name,
    pub(super) number: u32,
    pub(super) at: u32,
}

/// A short list of operands.
pub type Operands = SmallVec<[Operand; 4]>;

#[derive(Clone, Copy)]
struct Definition {
    first: Value,
    count: u32,
    scope: u32,
}

/// The key of the page of `name`, and its place there.
#[inline]
fn page_of(name: Name) -> (Name, usize) {
    let shift = name.max(1).ilog2() & !7;
    match (name >> shift) as u8 {
        digit @ b'0'..=b'9' => (name & !(0xff << shift), usize::from(digit - b'0')),
        0xff => (name & !7, name as usize & 7),
        _ => (name, 10),
    }
}

struct Label {
    block: Block,
    /// Where the block was first used, until it is defined.
    used_at: Option<usize>,
}

#[derive(Default)]
pub(super) struct Scopes<'a> {
    /// Names that differ in their last digit alone share a page, which keeps the table small and
    /// the lookups of a large function close together.
    page_numbers: FxHashMap<Name, u32>,
    pages: Vec<[Option<Definition>; 11]>,
    long_names: FxHashMap<&'a [u8], Name>,
    /// The placeholders of values that are not defined yet, each with its first use.
    forward: FxHashMap<(Name, u32), (Value, u32)>,
    /// Placeholders with their definitions. They are replaced at the very end, since an op that is
    /// still being read may hold one.
    resolved: Vec<(Value, Value)>,
    /// For every scope so far, whether it is still open.
    is_open: Vec<bool>,
    open: Vec<(u32, FxHashMap<&'a str, Label>)>,
}

impl Scopes<'_> {
    pub(super) fn open(&mut self) {
        self.open.push((self.is_open.len() as u32, FxHashMap::default()));
        self.is_open.push(true);
    }

    pub(super) fn depth(&self) -> usize {
        self.open.len()
    }
}

impl<'a> Parser<'a> {
    pub(super) fn close_scope(&mut self) -> Parsed<()> {
        let (scope, labels) = self.scopes.open.pop().expect("a scope is open");
        self.scopes.is_open[scope as usize] = false;
        match labels.iter().filter_map(|(name, label)| Some((label.used_at?, name))).min() {
            Some((at, name)) => {
                Err(self.error_at(at, format!("this region has no block '{name}'")))
            }
            None => Ok(()),
        }
    }

    pub(super) fn replace_placeholders(&mut self) -> Parsed<()> {
        for (placeholder, value) in self.scopes.resolved.drain(..) {
            self.module.resolve_placeholder(placeholder, value);
        }
        match self.scopes.forward.values().map(|&(_, at)| at).min() {
            Some(at) => Err(self.value_error(at, "is not defined")),
            None => Ok(()),
        }
    }

    #[cold]
    fn value_error(&self, at: u32, fault: &str) -> SyntaxError {
        let at = at as usize;
        let end = self.name_end(at);
        let end = if self.byte(end) == b'#' { self.name_end(end) } else { end };
        self.error_at(at, format!("the value '{}' {fault}", &self.text[at..end]))
    }

    #[cold]
    fn type_error(&self, at: u32, actual: Type, expected: Type) -> SyntaxError {
        let (actual, expected) = (actual.display(&self.module), expected.display(&self.module));
        self.value_error(at, &format!("has type '{actual}', but is used as '{expected}'"))
    }

    /// Reads `%name`, where a value is defined.
    #[inline]
    pub(super) fn value_name(&mut self) -> Parsed<Operand> {
        let at = self.cursor.at;
        let end = if self.peek() == b'%' { self.name_end(at) } else { at };
        if end <= at + 1 {
            return Err(self.expected("a value such as '%x'"));
        }
        let (bytes, len) = (&self.text.as_bytes()[at + 1..], end - at - 1);
        let name = match bytes.first_chunk() {
            Some(&word) if len <= 8 => u64::from_le_bytes(word) & (u64::MAX >> (64 - 8 * len)),
            _ => self.unusual_name(&bytes[..len]),
        };
        self.advance_to(end);
        Ok(Operand { name, number: 0, at: at as u32 })
    }

    fn unusual_name(&mut self, bytes: &'a [u8]) -> Name {
        if bytes.len() <= 8 {
            return bytes.iter().rev().fold(0, |name, &byte| name << 8 | Name::from(byte));
        }
        let next = LONG_NAME | self.scopes.long_names.len() as Name;
        *self.scopes.long_names.entry(bytes).or_insert(next)
    }

    /// Reads `%x` or `%x#1`.
    #[inline]
    pub fn operand(&mut self) -> Parsed<Operand> {
        let mut operand = self.value_name()?;
        if self.peek() == b'#' && self.byte(self.cursor.at + 1).is_ascii_digit() {
            self.cursor.at += 1;
            operand.number = self.integer()?;
        }
        Ok(operand)
    }

    /// Reads any number of operands, with commas between them.
    pub fn operands(&mut self) -> Parsed<Operands> {
        let mut operands = Operands::new();
        if self.at("%") {
            self.separated(|parser| parser.operand().map(|operand| operands.push(operand)))?;
        }
        Ok(operands)
    }

    /// The value that `operand` names, which must have the type `ty`.
    #[inline]
    pub fn resolve(&mut self, operand: Operand, ty: Type) -> Parsed<Value> {
        let (key, place) = page_of(operand.name);
        let page = self.scopes.page_numbers.get(&key);
        let value = match page.and_then(|&page| self.scopes.pages[page as usize][place]) {
            Some(found) if self.scopes.is_open[found.scope as usize] => match operand.number {
                0 => found.first,
                _ => self.later_result(operand, found)?,
            },
            _ => self.placeholder(operand, ty),
        };
        match value.ty(&self.module) {
            actual if actual == ty => Ok(value),
            actual => Err(self.type_error(operand.at, actual, ty)),
        }
    }

    fn later_result(&self, operand: Operand, found: Definition) -> Parsed<Value> {
        let op = found.first.defining_op(&self.module).filter(|_| operand.number < found.count);
        let op = op.ok_or_else(|| self.value_error(operand.at, "is past the last result"))?;
        Ok(op.result(&self.module, found.first.position(&self.module) + operand.number as usize))
    }

    #[cold]
    fn placeholder(&mut self, operand: Operand, ty: Type) -> Value {
        let entry = self.scopes.forward.entry((operand.name, operand.number));
        entry.or_insert_with(|| (self.module.new_placeholder(ty), operand.at)).0
    }

    /// Appends to `values` those that `operands` name, which must have `types`, one each.
    #[inline]
    pub fn resolve_all(
        &mut self,
        operands: &[Operand],
        types: &[Type],
        values: &mut Values,
    ) -> Parsed<()> {
        if operands.len() != types.len() {
            let at = operands.first().map_or(self.cursor.at, |operand| operand.at as usize);
            let (operands, types) = (operands.len(), types.len());
            return Err(self.error_at(at, format!("{operands} operand(s) have {types} type(s)")));
        }
        for (&operand, &ty) in operands.iter().zip(types) {
            values.push(self.resolve(operand, ty)?);
        }
        Ok(())
    }

    /// Appends to `values` those that `operands` name, which must all have the type `ty`.
    #[inline]
    pub fn resolve_each(
        &mut self,
        operands: &[Operand],
        ty: Type,
        values: &mut Values,
    ) -> Parsed<()> {
        for &operand in operands {
            values.push(self.resolve(operand, ty)?);
        }
        Ok(())
    }

    /// Gives `name` to `first` and the results after it, `count` in all.
    #[inline]
    pub(super) fn define(&mut self, name: Operand, first: Value, count: u32) -> Parsed<()> {
        let scope = self.scopes.open.last().expect("a scope is open").0;
        let definition = Definition { first, count, scope };
        let ((key, place), Scopes { page_numbers, pages, .. }) =
            (page_of(name.name), &mut self.scopes);
        let page = *page_numbers.entry(key).or_insert_with(|| {
            pages.push([None; 11]);
            pages.len() as u32 - 1
        });
        let earlier = pages[page as usize][place].replace(definition);
        if earlier.is_some_and(|earlier| self.scopes.is_open[earlier.scope as usize]) {
            return Err(self.value_error(name.at, "is defined twice"));
        }
        if self.scopes.forward.is_empty() { Ok(()) } else { self.resolve_forward(name, definition) }
    }

    fn resolve_forward(&mut self, name: Operand, definition: Definition) -> Parsed<()> {
        for number in 0..definition.count {
            let Some((placeholder, at)) = self.scopes.forward.remove(&(name.name, number)) else {
                continue;
            };
            let value =
                self.resolve(Operand { number, at, ..name }, placeholder.ty(&self.module))?;
            self.scopes.resolved.push((placeholder, value));
        }
        Ok(())
    }

    /// Reads `^name`, where a block is used.
    pub fn successor(&mut self) -> Parsed<Block> {
        let (at, name) = (self.cursor.at, self.peek_name(b'^', "a block such as '^bb1'")?);
        self.skip(name);
        let labels = &mut self.scopes.open.last_mut().expect("a scope is open").1;
        let label = || Label { block: self.module.new_block(), used_at: Some(at) };
        Ok(labels.entry(name).or_insert_with(label).block)
    }

    /// Reads `^name`, where a block is defined.
    pub(super) fn label(&mut self) -> Parsed<Block> {
        let (at, name) = (self.cursor.at, self.peek_name(b'^', "a block such as '^bb1'")?);
        self.skip(name);
        let labels = &mut self.scopes.open.last_mut().expect("a scope is open").1;
        let block = match labels.entry(name) {
            Entry::Occupied(mut label) => label.get_mut().used_at.take().map(|_| label.get().block),
            Entry::Vacant(label) => {
                Some(label.insert(Label { block: self.module.new_block(), used_at: None }).block)
            }
        };
        block.ok_or_else(|| self.error_at(at, format!("the block '{name}' is defined twice")))
    }
}
