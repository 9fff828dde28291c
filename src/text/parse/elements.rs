//! Attributes with many elements: `dense`, `sparse`, `dense_resource` and `array`.
//!
//! The type follows the literal, so a literal is read twice: for its shape, and then for its values.

use super::lexer::{Cursor, hex_byte};
use super::{Parsed, Parser};
use crate::ir::{Attribute, AttributeKind, DYNAMIC, Shape, Type};

/// A literal that has been skipped.
struct Literal {
    start: Cursor,
    /// The sizes of its nested lists; `None` for a lone element.
    shape: Option<Shape>,
    is_empty: bool,
}

/// The bytes that `"0x…"` holds.
pub(super) fn hex_bytes(text: &[u8]) -> Option<Vec<u8>> {
    let (pairs, []) = text.strip_prefix(b"0x")?.as_chunks() else { return None };
    pairs.iter().map(|&[high, low]| hex_byte(high, low)).collect()
}

impl Parser<'_> {
    pub(super) fn dense_array(&mut self) -> Parsed<Attribute> {
        self.expect("<")?;
        let (at, ty) = (self.cursor.at, self.ty()?);
        let width = ty.bit_width(&self.module).filter(|_| ty != Type::INDEX);
        if !width.is_some_and(|width| width == 1 || width % 8 == 0) {
            let fault = "an array holds 'i1', or integers or floats of whole bytes";
            return Err(self.error_at(at, fault));
        }
        let mut items = Shape::new();
        if self.eat(":") {
            self.separated(|parser| parser.array_item(ty, &mut items))?;
        }
        self.expect(">")?;
        Ok(self.module.intern_attribute(AttributeKind::DenseArray(ty, items)))
    }

    pub(super) fn dense_resource(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        self.expect("<")?;
        let key = self.word_or_string()?;
        let key = self.module.identifier(&key);
        let ty = self.elements_type(ty, false)?;
        Ok(self.module.intern_attribute(AttributeKind::DenseResource(ty, key)))
    }

    pub(super) fn dense(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        self.expect("<")?;
        let literal = self.literal()?;
        let ty = self.elements_type(ty, true)?;
        self.elements(&literal, ty)
    }

    pub(super) fn sparse(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        self.expect("<")?;
        let indices = self.literal()?;
        if !indices.is_empty {
            self.expect(",")?;
        }
        let values = self.literal()?;
        let ty = self.elements_type(ty, true)?;
        let shape = Shape::from_slice(ty.shape(&self.module).unwrap_or_default());
        let lone = [i64::from(!indices.is_empty), shape.len() as i64];
        let index_shape = indices.shape.as_deref().unwrap_or(&lone);
        let value_shape = values.shape.as_deref().unwrap_or(&index_shape[..1]);
        let (at, count) = (indices.start.at, index_shape[0]);
        if value_shape != [count]
            || !(index_shape[1..] == lone[1..] || (index_shape.len(), shape.len()) == (1, 1))
        {
            return Err(self.error_at(at, "expected a list of indices, and one value for each"));
        }
        let index_type = self.module.tensor_type(index_shape, Type::I64);
        let value_type = self.module.tensor_type(value_shape, ty.element_or_self(&self.module));
        let (indices, values) =
            (self.elements(&indices, index_type)?, self.elements(&values, value_type)?);
        for (place, size) in shape.iter().cycle().take(count as usize * shape.len()).enumerate() {
            if indices.dense_element(&self.module, place).is_none_or(|index| index >= *size as u64)
            {
                return Err(self.error_at(at, "a sparse index is out of bounds"));
            }
        }
        Ok(self.module.intern_attribute(AttributeKind::Sparse { ty, indices, values }))
    }

    /// Reads `> : type`.
    fn elements_type(&mut self, given: Option<Type>, is_static: bool) -> Parsed<Type> {
        self.expect(">")?;
        if given.is_none() {
            self.expect(":")?;
        }
        let at = self.cursor.at;
        let ty = given.map_or_else(|| self.ty(), Ok)?;
        match ty.shape(&self.module) {
            Some(shape) if !shape.contains(&DYNAMIC) && element_count(shape).is_none() => {
                Err(self.error_at(at, "this shape has 2^63 elements or more"))
            }
            Some(shape) if !shape.contains(&DYNAMIC) => Ok(ty),
            _ if !is_static && ty.element(&self.module).is_some() => Ok(ty),
            _ => Err(self.error_at(at, "expected a vector, tensor or memref type of static shape")),
        }
    }

    fn literal(&mut self) -> Parsed<Literal> {
        let (start, is_empty) = (self.cursor, self.at(">"));
        let shape = if is_empty { Shape::new() } else { self.skip_literal()? };
        Ok(Literal { start, shape: (!shape.is_empty()).then_some(shape), is_empty })
    }

    fn skip_literal(&mut self) -> Parsed<Shape> {
        match self.peek() {
            b'[' => return self.nested(Self::skip_list),
            b'"' => drop(self.string_bytes()?),
            b'(' => self.list::<_, ()>("(", ")", |parser| parser.scalar().map(drop))?,
            _ => drop(self.scalar()?),
        }
        Ok(Shape::new())
    }

    fn skip_list(&mut self) -> Parsed<Shape> {
        let (mut count, mut inner) = (0, None);
        self.list::<_, ()>("[", "]", |parser| {
            let (at, shape) = (parser.cursor.at, parser.skip_literal()?);
            count += 1;
            if *inner.get_or_insert_with(|| shape.clone()) != shape {
                return Err(parser.error_at(at, "this item's shape differs from the first's"));
            }
            Ok(())
        })?;
        Ok([count].into_iter().chain(inner.unwrap_or_default()).collect())
    }

    fn elements(&mut self, literal: &Literal, ty: Type) -> Parsed<Attribute> {
        let shape = ty.shape(&self.module).unwrap_or_default();
        let count = element_count(shape).unwrap_or_default();
        if literal.shape.as_ref().is_some_and(|written| written[..] != *shape)
            || (literal.is_empty && count > 0)
        {
            let fault =
                format!("these elements do not have the shape of '{}'", ty.display(&self.module));
            return Err(self.error_at(literal.start.at, fault));
        }
        let written = if literal.shape.is_some() { count } else { usize::from(!literal.is_empty) };
        let end = std::mem::replace(&mut self.cursor, literal.start);
        let element = ty.element_or_self(&self.module);
        let kind = match element.scalar_parts(&self.module) {
            Some(_) if self.at("\"") => AttributeKind::Dense(ty, self.blob(element, count)?),
            Some((part, parts)) => {
                let mut bytes = Vec::new();
                self.each_element(written, |parser| parser.push_element(part, parts, &mut bytes))?;
                AttributeKind::Dense(ty, compact(bytes, written))
            }
            None => {
                let mut strings = Vec::new();
                self.each_element(written, |parser| {
                    parser.string_bytes().map(|text| strings.push(text.into()))
                })?;
                AttributeKind::DenseStrings(ty, compact(strings, written))
            }
        };
        self.cursor = end;
        Ok(self.module.intern_attribute(kind))
    }

    fn each_element(
        &mut self,
        count: usize,
        mut read: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        (0..count).try_for_each(|_| {
            while self.eat(",") || self.eat("[") || self.eat("]") {}
            read(self)
        })
    }

    fn push_element(&mut self, part: Type, parts: usize, bytes: &mut Vec<u8>) -> Parsed<()> {
        let size = part.stored_size(&self.module);
        let mut push = |parser: &mut Self| {
            let scalar = parser.scalar()?;
            let words = parser.scalar_words(scalar, part)?;
            bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()).take(size));
            Ok(())
        };
        if parts == 1 {
            return push(self);
        }
        self.expect("(")?;
        push(self)?;
        self.expect(",")?;
        push(self)?;
        self.expect(")")
    }

    fn blob(&mut self, element: Type, count: usize) -> Parsed<Box<[u8]>> {
        let (at, text) = (self.cursor.at, self.string_bytes()?);
        let fault = |fault| self.error_at(at, fault);
        let mut bytes =
            hex_bytes(&text).ok_or_else(|| fault("expected \"0x\" and pairs of hex digits"))?;
        let (part, parts) = element.scalar_parts(&self.module).unwrap_or((element, 1));
        let (size, width) =
            (part.stored_size(&self.module), part.bit_width(&self.module).unwrap_or(0));
        if width == 1 && parts == 1 {
            // Booleans are packed, and one byte of equal bits stands for any number of them.
            let bit = |place: usize| bytes[place / 8] >> (place % 8) & 1;
            bytes = match bytes[..] {
                [0 | 0xff] => vec![bit(0)],
                _ if bytes.len() == count.div_ceil(8) => (0..count).map(bit).collect(),
                _ => return Err(fault("this blob's size does not fit its type")),
            };
        }
        let written = bytes.len() / (size * parts);
        if bytes.len() % (size * parts) != 0 || (written != 1 && written != count) {
            return Err(fault("this blob's size does not fit its type"));
        }
        let spare = 8 * size as u32 - width;
        for top in bytes.iter_mut().skip(size - 1).step_by(size).filter(|_| spare > 0) {
            *top &= (0xff_u32 >> spare) as u8;
        }
        Ok(compact(bytes, written))
    }
}

fn element_count(shape: &[i64]) -> Option<usize> {
    let product = shape.iter().try_fold(1_i64, |product, &size| product.checked_mul(size));
    if shape.contains(&0) { Some(0) } else { product?.try_into().ok() }
}

/// What is stored of the `written` elements in `items`: one, if all are equal.
fn compact<T: PartialEq>(mut items: Vec<T>, written: usize) -> Box<[T]> {
    let size = items.len().checked_div(written).unwrap_or(0);
    if items[size..] == items[..items.len() - size] {
        items.truncate(size);
    }
    items.into()
}
