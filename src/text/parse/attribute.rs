//! Attributes.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Parsed, Parser};
use crate::ir::{Attribute, AttributeKind, DYNAMIC, NamedAttribute, Type, TypeKind};

impl Parser<'_> {
    /// Whether an attribute comes next, other than a dictionary.
    pub fn at_attribute(&self) -> bool {
        const WORDS: [&str; 12] = [
            "true",
            "false",
            "unit",
            "dense",
            "dense_resource",
            "sparse",
            "array",
            "affine_map",
            "affine_set",
            "strided",
            "distinct",
            "loc",
        ];
        matches!(self.peek(), b'"' | b'[' | b'@' | b'#')
            || self.at_number()
            || self.at_type()
            || WORDS.contains(&self.peek_word())
    }

    /// Reads an attribute.
    pub fn attribute(&mut self) -> Parsed<Attribute> {
        self.nested(|parser| parser.any_attribute(None))
    }

    /// Reads an attribute that is written without its `: type`.
    pub fn attribute_of_type(&mut self, ty: Type) -> Parsed<Attribute> {
        self.nested(|parser| parser.any_attribute(Some(ty)))
    }

    fn any_attribute(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        match self.peek() {
            b'0'..=b'9' | b'-' => self.number_attribute(ty),
            b'"' => self.string_attribute(ty),
            b'[' => self.array(),
            b'{' => self.dictionary(),
            b'@' => self.symbol_reference(),
            b'#' => self.dialect_attribute(ty),
            _ => self.keyword_attribute(ty),
        }
    }

    fn keyword_attribute(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        let word = self.peek_word();
        let read: fn(&mut Self, Option<Type>) -> Parsed<Attribute> = match word {
            "true" => |parser, _| Ok(parser.module.bool_attr(true)),
            "false" => |parser, _| Ok(parser.module.bool_attr(false)),
            "unit" => |_, _| Ok(Attribute::UNIT),
            "dense" => Self::dense,
            "dense_resource" => Self::dense_resource,
            "sparse" => Self::sparse,
            "array" => |parser, _| parser.dense_array(),
            "affine_map" => |parser, _| parser.affine_map(),
            "affine_set" => |parser, _| parser.integer_set(),
            "strided" => |parser, _| parser.strided(),
            "distinct" => Self::distinct,
            "loc" => |parser, _| parser.location_attribute(),
            _ if self.at_type() => return self.ty().map(|ty| self.module.type_attr(ty)),
            _ => return Err(self.expected("an attribute")),
        };
        self.skip(word);
        read(self, ty)
    }

    /// The type that is `given`, or else the one after a `:`, if any.
    pub(super) fn attribute_type(&mut self, given: Option<Type>) -> Parsed<Option<Type>> {
        if given.is_none() && self.eat(":") { self.ty().map(Some) } else { Ok(given) }
    }

    fn type_unless_none(&mut self, given: Option<Type>) -> Parsed<Option<Type>> {
        Ok(self.attribute_type(given)?.filter(|ty| *ty.kind(&self.module) != TypeKind::None))
    }

    fn string_attribute(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        let kind = AttributeKind::String(self.string_bytes()?.into(), self.type_unless_none(ty)?);
        Ok(self.module.intern_attribute(kind))
    }

    pub(super) fn dialect_attribute(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        if let Some(alias) = self.alias_use()? {
            return Ok(alias);
        }
        let kind = AttributeKind::Opaque(self.dialect_symbol()?, self.type_unless_none(ty)?);
        Ok(self.module.intern_attribute(kind))
    }

    fn array(&mut self) -> Parsed<Attribute> {
        let items = self.list("[", "]", Self::attribute)?;
        Ok(self.module.intern_attribute(AttributeKind::Array(items)))
    }

    /// Reads `{a = 1, b}`.
    pub fn dictionary(&mut self) -> Parsed<Attribute> {
        let mut seen = FxHashSet::default();
        let entries: SmallVec<[NamedAttribute; 4]> = self.list("{", "}", |parser| {
            let (at, name) = (parser.cursor.at, parser.word_or_string()?);
            let key = parser.module.identifier(&name);
            if name.is_empty() {
                return Err(parser.error_at(at, "an attribute's name must not be empty"));
            } else if !seen.insert(key) {
                return Err(parser.error_at(at, format!("the attribute '{name}' is given twice")));
            }
            Ok((key, if parser.eat("=") { parser.attribute()? } else { Attribute::UNIT }))
        })?;
        Ok(self.module.dictionary_attr(&entries))
    }

    fn symbol_reference(&mut self) -> Parsed<Attribute> {
        let mut path = SmallVec::new();
        while path.is_empty() || self.eat("::") {
            let name = self.symbol_name()?;
            path.push(self.module.identifier(&name));
        }
        Ok(self.module.intern_attribute(AttributeKind::SymbolRef(path)))
    }

    fn strided(&mut self) -> Parsed<Attribute> {
        let size =
            |parser: &mut Self| if parser.eat("?") { Ok(DYNAMIC) } else { parser.static_size() };
        self.expect("<")?;
        let (strides, mut offset) = (self.list("[", "]", size)?, 0);
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            offset = size(self)?;
        }
        self.expect(">")?;
        Ok(self.module.intern_attribute(AttributeKind::Strided { strides, offset }))
    }

    fn distinct(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        self.expect("[")?;
        let (at, id) = (self.cursor.at, self.integer()?);
        self.expect("]")?;
        self.expect("<")?;
        let value = match self.at(">") {
            true => Attribute::UNIT,
            false => self.nested(|parser| parser.any_attribute(ty))?,
        };
        self.expect(">")?;
        if *self.distinct.entry(id).or_insert(value) != value {
            return Err(
                self.error_at(at, format!("'distinct[{id}]' held another attribute before"))
            );
        }
        Ok(self.module.intern_attribute(AttributeKind::Distinct(id, value)))
    }
}
