//! Types.

use smallvec::SmallVec;

use super::{Parsed, Parser};
use crate::ir::{
    Attribute, AttributeKind, DYNAMIC, FloatKind, Shape, Signedness, Type, TypeKind, Types,
};

const MAX_INTEGER_WIDTH: u32 = (1 << 24) - 1;
/// The longest text under which a type is remembered.
const MAX_KNOWN_LENGTH: usize = 256;

/// The digits and signedness of a word such as `si32`.
fn integer_word(word: &str) -> Option<(&str, Signedness)> {
    let (prefix, digits) = word.split_once('i')?;
    let signedness = match prefix {
        "" => Signedness::Signless,
        "s" => Signedness::Signed,
        "u" => Signedness::Unsigned,
        _ => return None,
    };
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then_some((digits, signedness))
}

fn float_word(word: &str) -> Option<FloatKind> {
    FloatKind::ALL.iter().copied().find(|kind| kind.name() == word)
}

impl<'a> Parser<'a> {
    /// Whether a type comes next.
    pub fn at_type(&self) -> bool {
        match self.peek_word() {
            "" => matches!(self.peek(), b'(' | b'!'),
            "index" | "memref" | "tensor" | "vector" | "complex" | "tuple" | "none" => true,
            word => float_word(word).is_some() || integer_word(word).is_some(),
        }
    }

    /// Reads a type.
    #[inline]
    pub fn ty(&mut self) -> Parsed<Type> {
        let word = self.peek_word();
        let ty = match word {
            "index" => Type::INDEX,
            "f64" => Type::F64,
            "f32" => Type::F32,
            "i64" => Type::I64,
            "i32" => Type::I32,
            "i1" => Type::I1,
            "memref" | "tensor" | "vector" if self.is_outermost() => return self.known_type(word),
            _ => return self.nested(|parser| parser.any_type(word)),
        };
        self.skip(word);
        Ok(ty)
    }

    /// Reads one type or more, with commas between them.
    pub fn types(&mut self) -> Parsed<Types> {
        let mut types = Types::new();
        self.separated(|parser| parser.ty().map(|ty| types.push(ty)))?;
        Ok(types)
    }

    /// Reads what follows `->`: one type, or any number of them in parentheses.
    pub fn result_types(&mut self) -> Parsed<Types> {
        if self.at("(") {
            self.list("(", ")", Self::ty)
        } else {
            Ok(Types::from_elem(self.ty()?, 1))
        }
    }

    /// Reads `-> i32` or `-> (i32, f32)`, if it comes next.
    pub fn arrow_types(&mut self) -> Parsed<Types> {
        if self.eat("->") { self.result_types() } else { Ok(Types::new()) }
    }

    /// A shaped type, which is likely to have been written in the same way before.
    fn known_type(&mut self, word: &str) -> Parsed<Type> {
        let (start, mut depth) = (self.cursor.at, 0);
        let rest = &self.text.as_bytes()[start..];
        let last = rest.iter().take(MAX_KNOWN_LENGTH).position(|&byte| {
            depth += i32::from(byte == b'<') - i32::from(byte == b'>');
            byte == b'\n' || (byte == b'>' && depth == 0)
        });
        let text = &rest[..last.map_or(0, |last| last + 1)];
        if let Some(&ty) = self.known_types.get(text) {
            self.advance_to(start + text.len());
            return Ok(ty);
        }
        let ty = self.nested(|parser| parser.any_type(word))?;
        if text.ends_with(b">")
            && text == self.text.as_bytes()[start..self.cursor.at].trim_ascii_end()
        {
            self.known_types.insert(text, ty);
        }
        Ok(ty)
    }

    fn any_type(&mut self, word: &str) -> Parsed<Type> {
        let kind = match word {
            "" if self.at("!") => return self.dialect_type(),
            "" if self.at("(") => {
                let (inputs, results) = self.function_type()?;
                TypeKind::Function { inputs, results }
            }
            "memref" | "tensor" | "vector" | "complex" => self.container_type(word)?,
            "tuple" => {
                self.skip(word);
                TypeKind::Tuple(self.list("<", ">", Self::ty)?)
            }
            _ => self.scalar_type(word)?,
        };
        Ok(self.module.intern_type(kind))
    }

    fn scalar_type(&mut self, word: &str) -> Parsed<TypeKind> {
        let kind = match (integer_word(word), float_word(word)) {
            (Some((digits, signedness)), _) => {
                let width = digits.parse().ok().filter(|&width| width <= MAX_INTEGER_WIDTH);
                let too_wide =
                    || self.error(format!("an integer has at most {MAX_INTEGER_WIDTH} bits"));
                TypeKind::Integer(width.ok_or_else(too_wide)?, signedness)
            }
            (_, Some(kind)) => TypeKind::Float(kind),
            _ if word == "none" => TypeKind::None,
            _ => return Err(self.expected("a type")),
        };
        self.skip(word);
        Ok(kind)
    }

    /// Reads `(i32) -> f32` or an alias of such a type, and returns its inputs and results.
    pub fn function_type(&mut self) -> Parsed<(Types, Types)> {
        if self.at("(") {
            let inputs = self.list("(", ")", Self::ty)?;
            self.expect("->")?;
            return Ok((inputs, self.result_types()?));
        }
        let (at, ty) = (self.cursor.at, self.ty()?);
        let types =
            ty.as_function(&self.module).map(|(inputs, results)| (inputs.into(), results.into()));
        types.ok_or_else(|| self.error_at(at, "expected a function type such as '(i32) -> f32'"))
    }

    fn dialect_type(&mut self) -> Parsed<Type> {
        if let Some(alias) = self.alias_use()? {
            return Ok(alias.as_type(&self.module).expect("a '!' alias holds a type"));
        }
        let text = self.dialect_symbol()?;
        Ok(self.module.intern_type(TypeKind::Opaque(text)))
    }

    fn container_type(&mut self, word: &str) -> Parsed<TypeKind> {
        self.skip(word);
        self.expect("<")?;
        let kind = match word {
            "complex" => TypeKind::Complex(self.element_type(word)?),
            "vector" => self.vector_type()?,
            "tensor" => {
                let (shape, element) = (self.dimensions()?, self.element_type(word)?);
                let encoding = (shape.is_some() && self.eat(",")).then(|| self.attribute());
                TypeKind::Tensor { shape, element, encoding: encoding.transpose()? }
            }
            _ => self.memref_type()?,
        };
        self.expect(">")?;
        Ok(kind)
    }

    fn element_type(&mut self, container: &str) -> Parsed<Type> {
        let (at, element) = (self.cursor.at, self.ty()?);
        let is_valid = match element.kind(&self.module) {
            TypeKind::Integer(..) | TypeKind::Float(_) => true,
            TypeKind::Index | TypeKind::Opaque(_) => container != "complex",
            TypeKind::Complex(_) | TypeKind::Vector { .. } => {
                matches!(container, "tensor" | "memref")
            }
            TypeKind::MemRef { .. } => container == "memref",
            _ => false,
        };
        if is_valid {
            return Ok(element);
        }
        Err(self
            .error_at(at, format!("a {container} cannot hold '{}'", element.display(&self.module))))
    }

    /// Decimal digits alone, since `0x4xf32` starts with the size 0.
    fn size(&mut self) -> Parsed<i64> {
        let end = self.scan(self.cursor.at, |byte| byte.is_ascii_digit());
        let size = self.text[self.cursor.at..end].parse();
        let size = size.map_err(|_| self.expected("a size below 2^63"))?;
        self.advance_to(end);
        Ok(size)
    }

    fn times(&mut self) -> Parsed<()> {
        if self.peek() != b'x' {
            return Err(self.expected("'x'"));
        }
        self.skip("x");
        Ok(())
    }

    /// Reads `4x?x`, or `*x` as `None`.
    fn dimensions(&mut self) -> Parsed<Option<Shape>> {
        if self.eat("*") {
            return self.times().map(|()| None);
        }
        let mut shape = Shape::new();
        while self.at("?") || self.peek().is_ascii_digit() {
            shape.push(if self.eat("?") { DYNAMIC } else { self.size()? });
            self.times()?;
        }
        Ok(Some(shape))
    }

    fn vector_type(&mut self) -> Parsed<TypeKind> {
        let (mut shape, mut scalable) = (Shape::new(), SmallVec::new());
        while self.at("[") || self.peek().is_ascii_digit() {
            let (at, is_scalable, size) = (self.cursor.at, self.eat("["), self.size()?);
            if size == 0 {
                return Err(self.error_at(at, "a vector's sizes must be positive"));
            } else if is_scalable {
                self.expect("]")?;
            }
            self.times()?;
            shape.push(size);
            scalable.push(is_scalable);
        }
        Ok(TypeKind::Vector { shape, scalable, element: self.element_type("vector")? })
    }

    fn memref_type(&mut self) -> Parsed<TypeKind> {
        let (shape, element) = (self.dimensions()?, self.element_type("memref")?);
        let (at, mut layout, mut memory_space) = (self.cursor.at, None, None);
        if self.eat(",") {
            let first = self.attribute()?;
            if self.eat(",") {
                (layout, memory_space) = (Some(first), Some(self.attribute()?));
            } else if self.layout_rank(first).is_some() {
                layout = Some(first);
            } else {
                memory_space = Some(first);
            }
        }
        let fault = self.memref_fault(shape.as_ref().map(Shape::len), layout, memory_space);
        if let Some(fault) = fault {
            return Err(self.error_at(at, fault));
        }
        layout.take_if(|layout| {
            layout.as_affine_map(&self.module).is_some_and(|map| map.is_identity())
        });
        memory_space.take_if(|space| space.as_int(&self.module) == Some(0));
        Ok(TypeKind::MemRef { shape, element, layout, memory_space })
    }

    fn layout_rank(&self, layout: Attribute) -> Option<usize> {
        match layout.kind(&self.module) {
            AttributeKind::AffineMap(map) => Some(map.dims as usize),
            AttributeKind::Strided { strides, .. } => Some(strides.len()),
            _ => None,
        }
    }

    fn memref_fault(
        &self,
        rank: Option<usize>,
        layout: Option<Attribute>,
        memory_space: Option<Attribute>,
    ) -> Option<&'static str> {
        use AttributeKind::{Dictionary, Integer, Opaque, String};
        let space = memory_space.map(|space| space.kind(&self.module));
        if !matches!(space, None | Some(Integer(..) | String(..) | Dictionary(_) | Opaque(..))) {
            return Some(
                "a memory space is an integer, a string, a dictionary or a dialect's attribute",
            );
        }
        match (rank, self.layout_rank(layout?)) {
            (None, _) => Some("an unranked memref has no layout"),
            (_, None) if layout?.as_opaque(&self.module).is_none() => Some("expected a layout"),
            (Some(rank), Some(other)) if rank != other => {
                Some("the layout's rank is not the memref's")
            }
            _ => None,
        }
    }
}
