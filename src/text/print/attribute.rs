//! Attributes and locations, and the cache through which they and types are printed.

use rustc_hash::FxHashMap;

use super::Printer;
use super::alias::Item;
use super::output::Snippet;
use crate::ir::{Attribute, AttributeKind, Location, LocationKind, NamedAttribute, Type};
use crate::text::MAX_NESTING;

/// Stands for what only the API can build: something nested deeper than any text may be.
pub(super) const TOO_DEEP: &str = "<<nested too deeply>>";
/// Longer texts are seldom repeated.
const MAX_CACHED_LENGTH: usize = 512;

/// The text of each type and attribute that has been printed.
#[derive(Default)]
pub(super) struct TextCache {
    /// By [`Item::index`]; empty where the text is not known or not short.
    short: Vec<Snippet>,
    long: FxHashMap<Item, Box<[u8]>>,
}

/// The numbers under which `distinct` attributes are printed.
#[derive(Default)]
pub(super) struct DistinctIds {
    numbers: FxHashMap<u64, usize>,
    /// Whether another dialect's text refers to them, so that they cannot be renumbered.
    are_pinned: Option<bool>,
}

impl<'m> Printer<'m> {
    /// Prints a type or attribute, or its alias.
    #[inline]
    pub(super) fn item(&mut self, item: Item) -> &mut Self {
        match item.index().and_then(|index| self.cache.short.get(index)) {
            Some(text) if !text.is_empty() => text.write(&mut self.out),
            _ => self.new_item(item),
        }
        self
    }

    fn new_item(&mut self, item: Item) {
        let start = self.out.len();
        if self.is_collecting {
            return self.mark(item, false);
        } else if let Some(text) = self.cache.long.get(&item) {
            return self.out.extend_from_slice(text);
        } else if self.nesting > 2 * MAX_NESTING {
            return self.out.extend_from_slice(TOO_DEEP.as_bytes());
        } else if !self.alias(item) {
            self.nesting += 1;
            self.item_in_full(item);
            self.nesting -= 1;
        }
        let (text, TextCache { short, long }) = (&self.out[start..], &mut self.cache);
        match item.index() {
            Some(index) if text.len() <= Snippet::ROOM => {
                short.resize(short.len().max(index + 1), Snippet::default());
                short[index] = Snippet::new(text);
            }
            Some(_) if text.len() <= MAX_CACHED_LENGTH => _ = long.insert(item, text.into()),
            _ => {}
        }
    }

    pub(super) fn item_in_full(&mut self, item: Item) {
        match item {
            Item::Type(ty) => self.type_in_full(ty),
            Item::Attribute(attribute) => self.attribute_in_full(attribute, true),
            Item::Location(location) => _ = self.location_in_full(location),
        }
    }

    /// Prints an attribute.
    #[inline]
    pub fn attribute(&mut self, attribute: Attribute) -> &mut Self {
        self.item(Item::Attribute(attribute))
    }

    /// Prints an attribute without its `: type`.
    pub fn attribute_without_type(&mut self, attribute: Attribute) -> &mut Self {
        if attribute.ty(self.module).is_none() || self.is_collecting {
            return self.attribute(attribute);
        }
        self.attribute_in_full(attribute, false);
        self
    }

    /// Prints an attribute, and leaves out the type that a bare number has anyway.
    pub(super) fn short_attribute(&mut self, attribute: Attribute) -> &mut Self {
        match *attribute.kind(self.module) {
            AttributeKind::Integer(Type::I64, _) => self.attribute_without_type(attribute),
            AttributeKind::Float(Type::F64, _) => {
                let start = self.out.len();
                self.attribute_without_type(attribute);
                if self.out[start..].starts_with(b"0x") { self.text(" : f64") } else { self }
            }
            _ => self.attribute(attribute),
        }
    }

    pub(super) fn attribute_in_full(&mut self, attribute: Attribute, with_type: bool) {
        use AttributeKind::{
            Array, Dense, DenseArray, DenseResource, DenseStrings, Dictionary, Distinct, Float,
            Integer, Opaque, Sparse, Strided, SymbolRef, Unit, Wide,
        };
        let module = self.module;
        match attribute.kind(module) {
            Unit => self.text("unit"),
            &Integer(Type::I1, value) => {
                self.element(Type::I1, &[value as u64]);
                return;
            }
            &Integer(ty, value) => self.scalar(ty, &[value as u64]),
            &Float(ty, bits) => self.scalar(ty, &[bits]),
            Wide(ty, words) => self.scalar(*ty, words),
            AttributeKind::String(text, _) => self.string(text),
            AttributeKind::Type(ty) => self.ty(*ty),
            Array(items) => {
                self.text("[").separated(items.iter().copied(), Self::short_attribute).text("]")
            }
            Dictionary(entries) => self.dictionary(entries),
            SymbolRef(path) => {
                path.iter().enumerate().fold(&mut *self, |printer, (index, name)| {
                    printer.text(if index > 0 { "::" } else { "" }).symbol_name(name.as_str(module))
                })
            }
            AttributeKind::AffineMap(map) => {
                self.text("affine_map<").text(&map.to_string()).text(">")
            }
            AttributeKind::IntegerSet(set) => self.integer_set(set),
            Strided { strides, offset } => {
                self.text("strided<[").separated(strides.iter().copied(), Self::size).text("]");
                if *offset != 0 {
                    self.text(", offset: ").size(*offset);
                }
                self.text(">")
            }
            DenseArray(ty, items) => {
                self.text("array<").ty(*ty).text(if items.is_empty() { "" } else { ": " });
                self.array_items(*ty, items).text(">")
            }
            Dense(..) | DenseStrings(..) => self.text("dense<").elements(attribute, true).text(">"),
            Sparse { indices, values, .. } => self.sparse(*indices, *values),
            DenseResource(_, key) => {
                self.used_resources.insert(*key);
                self.text("dense_resource<").word_or_string(key.as_str(module)).text(">")
            }
            &Distinct(id, value) => self.distinct(id, value),
            &AttributeKind::Location(location) if self.alias(Item::Location(location)) => self,
            &AttributeKind::Location(location) => {
                self.text("loc(").location_in_full(location).text(")")
            }
            Opaque(text, _) => self.text("#").text(text),
        };
        if let Some(ty) = attribute.ty(module).filter(|_| with_type) {
            self.text(" : ").ty(ty);
        }
    }

    pub(super) fn dictionary(&mut self, entries: &[NamedAttribute]) -> &mut Self {
        let entry = Self::named_attribute;
        self.text("{").separated(entries.iter().copied(), entry).text("}")
    }

    pub(super) fn named_attribute(&mut self, (name, value): NamedAttribute) -> &mut Self {
        self.word_or_string(name.as_str(self.module));
        if value == Attribute::UNIT { self } else { self.text(" = ").attribute(value) }
    }

    fn integer_set(&mut self, set: &crate::ir::IntegerSet) -> &mut Self {
        let relation =
            |index| if set.equalities.get(index) == Some(&true) { " == 0" } else { " >= 0" };
        let mut text = String::new();
        super::affine::map(&mut text, &set.constraints, " : ", relation)
            .expect("a string takes any text");
        self.text("affine_set<").text(&text).text(">")
    }

    fn distinct(&mut self, id: u64, value: Attribute) -> &mut Self {
        let DistinctIds { numbers, are_pinned } = &mut self.distinct;
        let mentions = || self.module.opaque_texts().any(|text| text.contains("distinct["));
        let next = numbers.len();
        let number = if *are_pinned.get_or_insert_with(mentions) {
            id
        } else {
            *numbers.entry(id).or_insert(next) as u64
        };
        self.text("distinct[").unsigned(number).text("]<");
        if value != Attribute::UNIT {
            self.attribute(value);
        }
        self.text(">")
    }

    /// Prints what stands inside `loc(…)`.
    pub(super) fn location_in_full(&mut self, location: Location) -> &mut Self {
        let module = self.module;
        let nested: fn(&mut Self, Location) -> &mut Self =
            |printer, inner| printer.item(Item::Location(inner));
        match &*location.kind(module) {
            LocationKind::Unknown => self.text("unknown"),
            LocationKind::Opaque(text) => self.text("#").text(text),
            LocationKind::File(range) => {
                self.string(range.file.as_str(module)).text(":").integer(range.start_line.into());
                self.text(":").integer(range.start_column.into());
                if range.end_line != range.start_line {
                    self.text(" to ")
                        .integer(range.end_line.into())
                        .text(":")
                        .integer(range.end_column.into());
                } else if range.end_column != range.start_column {
                    self.text(" to :").integer(range.end_column.into());
                }
                self
            }
            LocationKind::Name { name, child: Location::UNKNOWN } => {
                self.string(name.as_str(module))
            }
            LocationKind::Name { name, child } => {
                nested(self.string(name.as_str(module)).text("("), *child).text(")")
            }
            LocationKind::CallSite { callee, caller } => {
                nested(nested(self.text("callsite("), *callee).text(" at "), *caller).text(")")
            }
            LocationKind::Fused { locations, metadata } => {
                self.text("fused");
                if let Some(metadata) = metadata {
                    self.text("<").attribute(*metadata).text(">");
                }
                self.text("[").separated(locations.iter().copied(), nested).text("]")
            }
        }
    }
}
