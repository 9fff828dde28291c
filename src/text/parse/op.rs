//! Ops: their results, the generic form, and what custom syntax shares.
//!
//! Nested regions recurse through here, so each function on that path keeps a small frame.

use crate::text::inherent::canonical;
use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::location::{Located, Trailing};
use super::{Operand, Operands, Parsed, Parser, SyntaxError};
use crate::ir::{
    Attribute, Block, DYNAMIC, Location, NamedAttribute, OpDefinition, OpName, OpState, Region,
    Shape, Traits, Type,
};
use crate::text::format::SEGMENT_SIZES;
use crate::text::syntax::Compiled;

/// The op that is being read. It dereferences to its [`OpState`], whose `operands`, `result_types`
/// and `successors` custom syntax fills in.
#[derive(Debug)]
pub struct ParsedOp {
    state: OpState,
    /// Its regions, in order.
    pub regions: SmallVec<[Region; 2]>,
    /// Its place in the text.
    pub location: Location,
    pub(super) named: SmallVec<[NamedAttribute; 2]>,
    pub(super) at: usize,
}

impl Deref for ParsedOp {
    type Target = OpState;

    #[inline]
    fn deref(&self) -> &OpState {
        &self.state
    }
}

impl DerefMut for ParsedOp {
    #[inline]
    fn deref_mut(&mut self) -> &mut OpState {
        &mut self.state
    }
}

pub(super) const RECENT_NAMES: usize = 128;

/// An op's name that was looked up lately.
#[derive(Clone, Copy)]
pub(super) struct RecentName {
    /// Its [leading bytes](Parser::leading_bytes), which are all of it.
    text: u128,
    /// The default dialect that completed it, if one did.
    only_in: Option<&'static str>,
    name: OpName,
}

/// The names before `=`, each with its count of results as its `number`.
type ResultNames = SmallVec<[Operand; 1]>;

impl<'a> Parser<'a> {
    pub(super) fn op(&mut self, block: Block) -> Parsed<()> {
        let mut names = ResultNames::new();
        if self.peek() == b'%' {
            self.result_names(&mut names)?;
        }
        let (at, location, is_generic) = (self.cursor.at, self.location(), self.peek() == b'"');
        let name = if is_generic { self.generic_name()? } else { self.custom_name()? };
        let (state, regions, named) = (OpState::new(name), SmallVec::new(), SmallVec::new());
        let mut op = ParsedOp { state, regions, location, named, at };
        if is_generic {
            self.generic_op(&mut op)?;
        } else {
            let syntax = self.syntaxes.get(name.index()).copied().flatten();
            let Some(syntax) = syntax else { return Err(self.unknown_syntax(at, name)) };
            let outer = std::mem::replace(&mut self.default_dialect, syntax.default_dialect);
            match syntax.compiled() {
                Compiled::Format(format) => self.formatted(format, &mut op)?,
                Compiled::Written(parse, _) => parse(self, &mut op)?,
            }
            self.default_dialect = outer;
        }
        self.finish_op(block, &mut op, &names)
    }

    #[inline]
    fn result_names(&mut self, names: &mut ResultNames) -> Parsed<()> {
        self.separated(|parser| {
            let name = parser.value_name()?;
            let number = if parser.eat(":") { parser.integer()? } else { 1 };
            if number == 0 {
                return Err(parser.error_at(name.at as usize, "a name needs at least one result"));
            }
            names.push(Operand { number, ..name });
            Ok(())
        })?;
        self.expect("=")
    }

    #[inline]
    fn custom_name(&mut self) -> Parsed<OpName> {
        let (key, len) = self.leading_bytes();
        let folded = (key as u64 ^ (key >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (slot, dialect) =
            ((folded >> (64 - RECENT_NAMES.ilog2())) as usize, self.default_dialect);
        if let Some(recent) = self.recent_names[slot]
            && recent.text == key
            && self.byte(self.cursor.at + len) != b'$'
            && recent.only_in.is_none_or(|only| std::ptr::eq(only, dialect))
        {
            self.advance_to(self.cursor.at + len);
            return Ok(recent.name);
        }
        let word = self.peek_word();
        let name = self.look_up_name()?;
        if word.len() == len && len < 16 {
            let only_in = (name.as_str(&self.module) != word).then_some(dialect);
            self.recent_names[slot] = Some(RecentName { text: key, only_in, name });
        }
        Ok(name)
    }

    fn look_up_name(&mut self) -> Parsed<OpName> {
        let word = self.peek_word();
        if word.is_empty() {
            return Err(self.expected(if self.scopes.depth() > 1 {
                "an op or '}'"
            } else {
                "an op"
            }));
        }
        self.skip(word);
        Ok(self
            .module
            .find_op_name(word)
            .filter(|name| name.index() < self.context.definitions().len())
            .unwrap_or_else(|| self.prefixed_name(word)))
    }

    fn prefixed_name(&mut self, word: &str) -> OpName {
        let mut full = SmallVec::<[u8; 64]>::from_slice(self.default_dialect.as_bytes());
        full.push(b'.');
        full.extend_from_slice(word.as_bytes());
        let full = std::str::from_utf8(&full).ok().filter(|_| !word.contains('.'));
        full.and_then(|full| self.module.find_op_name(full))
            .unwrap_or_else(|| self.module.op_name(word))
    }

    #[cold]
    fn unknown_syntax(&self, at: usize, name: OpName) -> SyntaxError {
        let name = name.as_str(&self.module);
        let mut known = self.context.definitions().iter().map(OpDefinition::name);
        let message = match known
            .find(|full| full.split_once('.').is_some_and(|(_, short)| short == name))
        {
            Some(full) => format!("'{name}' needs its dialect here, as in '{full}'"),
            None => format!(
                "the custom syntax of '{name}' is not known; any op is read in generic form, which \
                 `mlir-opt --mlir-print-op-generic` prints"
            ),
        };
        self.error_at(at, message)
    }

    fn generic_name(&mut self) -> Parsed<OpName> {
        let (at, name) = (self.cursor.at, self.string()?);
        if name.is_empty() || name.contains('\0') {
            return Err(self.error_at(at, "an op's name must not be empty or hold a null byte"));
        }
        Ok(self.module.op_name(&name))
    }

    fn generic_op(&mut self, op: &mut ParsedOp) -> Parsed<()> {
        let mut operands = Operands::new();
        self.generic_head(op, &mut operands)?;
        if self.eat("(") {
            loop {
                op.regions.push(self.region(&[])?);
                if !self.eat(",") {
                    break;
                }
            }
            self.expect(")")?;
        }
        self.generic_tail(op, &operands)
    }

    fn generic_head(&mut self, op: &mut ParsedOp, operands: &mut Operands) -> Parsed<()> {
        *operands = self.list("(", ")", Self::operand)?;
        if self.at("[") {
            op.successors = self.list("[", "]", Self::successor)?;
        }
        if self.eat("<") {
            op.properties = self.attribute()?;
            self.expect(">")?;
        }
        Ok(())
    }

    fn generic_tail(&mut self, op: &mut ParsedOp, operands: &[Operand]) -> Parsed<()> {
        self.attributes(op)?;
        self.expect(":")?;
        let inputs;
        (inputs, op.result_types) = self.function_type()?;
        self.resolve_all(operands, &inputs, &mut op.operands)
    }

    #[inline]
    fn finish_op(&mut self, block: Block, op: &mut ParsedOp, names: &[Operand]) -> Parsed<()> {
        if !op.named.is_empty()
            || (op.properties, op.attributes) != (Attribute::EMPTY, Attribute::EMPTY)
        {
            self.settle_properties(op)?;
        }
        let mut location = Trailing::Known(op.location);
        self.trailing_location(&mut location)?;
        let named: u64 = names.iter().map(|name| u64::from(name.number)).sum();
        if named != 0 && named != op.result_types.len() as u64 {
            return Err(self.result_count_error(op, names[0], named));
        }
        let made = self.module.push_op(block, &op.state, &op.regions, location.so_far());
        self.defer(location, Located::Op(made));
        let mut index = 0;
        for &name in names {
            self.define(name, made.result(&self.module, index), name.number)?;
            index += name.number as usize;
        }
        Ok(())
    }

    #[cold]
    fn result_count_error(&self, op: &ParsedOp, first: Operand, named: u64) -> SyntaxError {
        let (name, count) = (op.name.as_str(&self.module), op.result_types.len());
        self.error_at(
            first.at as usize,
            format!("'{name}' has {count} result(s), but {named} are named"),
        )
    }

    /// Gathers a known op's inherent attributes, wherever they were written, in canonical form.
    fn settle_properties(&mut self, op: &mut ParsedOp) -> Parsed<()> {
        let definition = self.context.definitions().get(op.name.index());
        let Some(definition) = definition.filter(|known| !known.has_traits(Traits::OPAQUE)) else {
            if !op.named.is_empty() {
                op.properties = self.module.dictionary_attr(&op.named);
            }
            return Ok(());
        };
        if op.properties != Attribute::EMPTY || op.attributes != Attribute::EMPTY {
            let has_none = definition.properties().is_empty() && op.named.is_empty();
            if has_none || op.properties.as_dictionary(&self.module).is_none() {
                // The verifier refuses whatever is in `<…>`.
                return Ok(());
            }
            self.gather_inherent(definition, op)?;
        }
        let module = &mut self.module;
        let spellings = self.syntaxes[op.name.index()].map_or(&[][..], |syntax| &syntax.spellings);
        if !spellings.is_empty()
            || definition.properties().iter().any(|known| known.default.is_some())
        {
            op.named.retain(|(name, value)| {
                canonical(module, definition, spellings, *name, *value)
                    .map(|kept| *value = kept)
                    .is_some()
            });
        }
        op.properties = module.dictionary_attr(&op.named);
        Ok(())
    }

    /// Takes the inherent attributes out of `<{…}>` and `{…}`. As in MLIR, whatever else is in
    /// `<{…}>` is dropped.
    fn gather_inherent(&mut self, definition: &OpDefinition, op: &mut ParsedOp) -> Parsed<()> {
        let mut discardable = SmallVec::<[NamedAttribute; 4]>::new();
        for (dictionary, keeps_others) in [(op.properties, false), (op.attributes, true)] {
            let entries = dictionary.as_dictionary(&self.module).unwrap_or_default();
            for (name, value) in SmallVec::<[NamedAttribute; 4]>::from_slice(entries) {
                let text = name.as_str(&self.module);
                let text = if text == "operand_segment_sizes" { SEGMENT_SIZES } else { text };
                let Some(property) =
                    definition.properties().iter().find(|known| known.name == text)
                else {
                    discardable.extend(keeps_others.then_some((name, value)));
                    continue;
                };
                let name = self.module.identifier(property.name);
                match op.named.iter().find(|(set, _)| *set == name) {
                    None => op.named.push((name, value)),
                    Some(&(_, earlier)) if earlier == value => {}
                    Some(_) => {
                        return Err(
                            self.op_error(op, &format!("has two values for '{}'", property.name))
                        );
                    }
                }
            }
        }
        op.attributes = self.module.dictionary_attr(&discardable);
        Ok(())
    }

    /// Sets the inherent attribute `name` of `op`.
    #[inline]
    pub fn set_property(&mut self, op: &mut ParsedOp, name: &str, value: Attribute) {
        op.named.push((self.module.identifier(name), value));
    }

    /// Sets `operandSegmentSizes`.
    pub fn set_segment_sizes(&mut self, op: &mut ParsedOp, sizes: &[usize]) {
        let sizes: Shape = sizes.iter().map(|&size| size as i64).collect();
        let sizes = self.module.dense_array_attr(Type::I32, &sizes);
        self.set_property(op, SEGMENT_SIZES, sizes);
    }

    /// Reads `{a = 1}`, if it comes next. The inherent attributes in it become properties.
    #[inline]
    pub fn attributes(&mut self, op: &mut ParsedOp) -> Parsed<()> {
        if self.at("{") && !self.at("{-#") {
            op.attributes = self.dictionary()?;
        }
        Ok(())
    }

    /// Reads `attributes {a = 1}`, if it comes next.
    pub fn attributes_with_keyword(&mut self, op: &mut ParsedOp) -> Parsed<()> {
        if self.eat("attributes") {
            op.attributes = self.dictionary()?;
        }
        Ok(())
    }

    /// Reads a list such as `[4, %n]`: the operands, and an `array<i64>` of all the items that is
    /// [`DYNAMIC`] in the operands' places.
    pub fn mixed_list(&mut self, open: &str, close: &str) -> Parsed<(Operands, Attribute)> {
        let mut operands = Operands::new();
        let items: Shape = self.list(open, close, |parser| {
            if !parser.at("%") {
                return parser.static_size();
            }
            operands.push(parser.operand()?);
            Ok(DYNAMIC)
        })?;
        Ok((operands, self.module.dense_array_attr(Type::I64, &items)))
    }

    /// An integer that cannot be mistaken for [`DYNAMIC`].
    pub(super) fn static_size(&mut self) -> Parsed<i64> {
        match (self.cursor.at, self.integer()?) {
            (at, DYNAMIC) => Err(self.error_at(at, "this integer is out of range")),
            (_, size) => Ok(size),
        }
    }
}
