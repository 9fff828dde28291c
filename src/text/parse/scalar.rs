//! Numbers of a given type.

use smallvec::{SmallVec, smallvec};

use super::lexer::{Number, NumberKind};
use super::{Parsed, Parser};
use crate::ir::{
    Attribute, AttributeKind, FloatKind, Shape, Signedness, Type, TypeKind, sign_extend,
    zero_extend,
};
use crate::text::{MAX_LITERAL_WIDTH, float};

/// The bits of a number, the lowest word first, and zero above its width.
pub(super) type Words = SmallVec<[u64; 2]>;

/// A literal, whose type is read after it.
#[derive(Clone, Copy)]
pub(super) enum Scalar<'a> {
    Number(Number<'a>),
    Bool(usize, bool),
}

/// The magnitude of an integer literal, if it has at most `width` bits.
fn magnitude(number: &Number<'_>, width: u32) -> Option<Words> {
    let radix = if number.kind == NumberKind::Hex { 16_u64 } else { 10 };
    let mut words: Words = smallvec![0; width.div_ceil(64).max(1) as usize];
    for digits in number.digits.trim_start_matches('0').as_bytes().chunks(15) {
        let value = |digit: &u8| char::from(*digit).to_digit(16).map_or(0, u64::from);
        let mut carry = digits.iter().fold(0, |sum, digit| sum * radix + value(digit));
        let scale = u128::from(radix.pow(digits.len() as u32));
        for word in &mut words {
            let product = u128::from(*word) * scale + u128::from(carry);
            (*word, carry) = (product as u64, (product >> 64) as u64);
        }
        if carry != 0 {
            return None;
        }
    }
    let top = words[words.len() - 1];
    (top == zero_extend(top as i64, width - 64 * (words.len() as u32 - 1))).then_some(words)
}

/// Negates `words`, the lowest first, as an integer of `width` bits.
pub(in crate::text) fn negate(words: &mut [u64], width: u32) {
    let mut carry = true;
    for (word, below) in words.iter_mut().zip((0..).step_by(64)) {
        (*word, carry) = (!*word).overflowing_add(carry.into());
        *word = zero_extend(*word as i64, width.saturating_sub(below));
    }
}

/// Whether the top bit of an integer of `width` bits is set.
pub(in crate::text) fn top_bit(words: &[u64], width: u32) -> bool {
    width.checked_sub(1).is_some_and(|top| words[top as usize / 64] >> (top % 64) & 1 == 1)
}

impl<'a> Parser<'a> {
    pub(super) fn number_attribute(&mut self, ty: Option<Type>) -> Parsed<Attribute> {
        let number = self.number()?;
        let default = if number.kind == NumberKind::Float { Type::F64 } else { Type::I64 };
        let ty = self.attribute_type(ty)?.unwrap_or(default);
        let words = self.scalar_words(Scalar::Number(number), ty)?;
        Ok(match words[..] {
            [bits] => self.module.scalar_attr(ty, bits),
            _ => self.module.intern_attribute(AttributeKind::Wide(ty, words[..].into())),
        })
    }

    pub(super) fn scalar(&mut self) -> Parsed<Scalar<'a>> {
        match self.peek_word() {
            "true" | "false" => Ok(Scalar::Bool(self.cursor.at, self.word()? == "true")),
            _ => self.number().map(Scalar::Number),
        }
    }

    /// Reads an item of a dense array of `ty`s, and appends its words to `items`.
    pub(super) fn array_item(&mut self, ty: Type, items: &mut Shape) -> Parsed<()> {
        let scalar = self.scalar()?;
        let words = self.scalar_words(scalar, ty)?;
        items.extend(words.into_iter().map(|word| match *ty.kind(&self.module) {
            TypeKind::Integer(width, _) => sign_extend(word as i64, width),
            _ => word as i64,
        }));
        Ok(())
    }

    pub(super) fn scalar_words(&self, scalar: Scalar<'_>, ty: Type) -> Parsed<Words> {
        let (at, words) = match (scalar, ty.kind(&self.module)) {
            (Scalar::Bool(_, value), TypeKind::Integer(1, _)) => {
                return Ok(smallvec![value.into()]);
            }
            (Scalar::Bool(at, _), _) => (at, Err("is no value of")),
            (Scalar::Number(number), &TypeKind::Float(kind)) => {
                (number.at, float_words(&number, kind))
            }
            (Scalar::Number(number), &TypeKind::Integer(width, signedness)) => {
                (number.at, integer_words(&number, width, signedness))
            }
            (Scalar::Number(number), TypeKind::Index) => {
                (number.at, integer_words(&number, 64, Signedness::Signed))
            }
            (Scalar::Number(number), _) => (number.at, Err("is no value of")),
        };
        words.map_err(|fault| {
            self.error_at(at, format!("this literal {fault} '{}'", ty.display(&self.module)))
        })
    }
}

fn integer_words(
    number: &Number<'_>,
    width: u32,
    signedness: Signedness,
) -> Result<Words, &'static str> {
    const RANGE: &str = "is out of range for";
    if number.kind == NumberKind::Float {
        return Err("is a float, and so no value of");
    } else if width > MAX_LITERAL_WIDTH {
        return Err("is wider than the limit of 65536 bits, as a value of");
    }
    let mut words = magnitude(number, width).ok_or(RANGE)?;
    let is_negative = number.is_negative && words.iter().any(|&word| word != 0);
    if is_negative {
        negate(&mut words, width);
    }
    let fits = match signedness {
        Signedness::Signless => !is_negative || top_bit(&words, width),
        Signedness::Signed => is_negative == top_bit(&words, width),
        Signedness::Unsigned => !is_negative,
    };
    if fits { Ok(words) } else { Err(RANGE) }
}

fn float_words(number: &Number<'_>, kind: FloatKind) -> Result<Words, &'static str> {
    match number.kind {
        NumberKind::Decimal => Err("needs a decimal point to be a value of"),
        NumberKind::Hex if number.is_negative => Err("gives the bits, and so takes no sign, of"),
        NumberKind::Hex => magnitude(number, kind.width()).ok_or("has more bits than"),
        NumberKind::Float => {
            let value: f64 = number.digits.parse().map_err(|_| "is no value of")?;
            let bits = float::encode(kind, if number.is_negative { -value } else { value });
            Ok([bits as u64, (bits >> 64) as u64][..kind.width().div_ceil(64) as usize].into())
        }
    }
}
