//! Numbers, alone and as the elements of an attribute.

use smallvec::SmallVec;

use super::Printer;
use crate::ir::{Attribute, AttributeKind, Signedness, Type, TypeKind, sign_extend, zero_extend};
use crate::text::float;
use crate::text::parse::{negate, top_bit};

/// More elements than this are printed as a blob.
const MAX_LISTED: usize = 100;

impl Printer<'_> {
    /// Prints the number of the type `ty` whose bits are `words`, the lowest first.
    pub(super) fn scalar(&mut self, ty: Type, words: &[u64]) -> &mut Self {
        let low = words.first().copied().unwrap_or(0);
        match *ty.kind(self.module) {
            TypeKind::Float(kind) => {
                let bits = u128::from(low) | u128::from(words.get(1).copied().unwrap_or(0)) << 64;
                self.text(&float::decimal(kind, bits).unwrap_or_else(|| format!("{bits:#X}")))
            }
            TypeKind::Integer(width @ 65.., signedness) => {
                self.wide_integer(words, width, signedness != Signedness::Unsigned)
            }
            TypeKind::Integer(width, Signedness::Unsigned) => {
                self.unsigned(zero_extend(low as i64, width))
            }
            TypeKind::Integer(width, _) => self.integer(sign_extend(low as i64, width)),
            _ => self.integer(low as i64),
        }
    }

    fn wide_integer(&mut self, words: &[u64], width: u32, is_signed: bool) -> &mut Self {
        const GROUP: u128 = 10_u128.pow(19);
        let mut words = words.to_vec();
        words.resize(width.div_ceil(64) as usize, 0);
        if is_signed && top_bit(&words, width) {
            negate(&mut words, width);
            self.text("-");
        }
        let mut groups = Vec::new();
        while let Some(top) = words.iter().rposition(|&word| word != 0) {
            words.truncate(top + 1);
            groups.push(words.iter_mut().rev().fold(0, |rest, word| {
                let value = rest << 64 | u128::from(*word);
                *word = (value / GROUP) as u64;
                value % GROUP
            }));
        }
        self.unsigned(groups.pop().unwrap_or(0) as u64);
        groups.iter().rev().fold(self, |printer, group| printer.text(&format!("{group:019}")))
    }

    /// As [`scalar`](Self::scalar), with `true` and `false` for one bit.
    pub(super) fn element(&mut self, ty: Type, words: &[u64]) -> &mut Self {
        match ty.kind(self.module) {
            TypeKind::Integer(1, _) => self.text(if words[0] & 1 == 1 { "true" } else { "false" }),
            _ => self.scalar(ty, words),
        }
    }

    pub(super) fn array_items(&mut self, ty: Type, items: &[i64]) -> &mut Self {
        self.separated(items.chunks(ty.stored_size(self.module).div_ceil(8)), |printer, item| {
            printer.element(ty, &item.iter().map(|&word| word as u64).collect::<SmallVec<[_; 2]>>())
        })
    }

    fn stored_element(&mut self, ty: Type, bytes: &[u8]) -> &mut Self {
        let word =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        self.element(ty, &bytes.chunks(8).map(word).collect::<SmallVec<[u64; 2]>>())
    }

    pub(super) fn sparse(&mut self, indices: Attribute, values: Attribute) -> &mut Self {
        let module = self.module;
        let ty = indices.ty(module).unwrap_or(Type::I64);
        self.text("sparse<");
        match *ty.shape(module).unwrap_or_default() {
            [0, ..] => return self.text(">"),
            // Indices into a shape of rank 0.
            [count, 0] => {
                self.text("[").separated(0..count, |printer, _| printer.text("[]")).text("]")
            }
            [1, ..] => self.elements(indices, false),
            // One number alone would stand for a single index, so equal ones are written out.
            ref shape => {
                let places = 0..shape.iter().product::<i64>() as usize;
                self.nested_lists(ty, places, |printer, place| {
                    printer.unsigned(indices.dense_element(module, place).unwrap_or(0))
                })
            }
        };
        self.text(", ").elements(values, true).text(">")
    }

    /// Prints what stands inside `dense<…>`.
    pub(super) fn elements(&mut self, dense: Attribute, allows_blob: bool) -> &mut Self {
        let module = self.module;
        match dense.kind(module) {
            AttributeKind::DenseStrings(ty, strings) => {
                self.nested_lists(*ty, strings.iter(), Self::string)
            }
            AttributeKind::Dense(ty, bytes) => {
                let element = ty.element_or_self(module);
                let (part, parts) = element.scalar_parts(module).unwrap_or((Type::I8, 1));
                let size = part.stored_size(module);
                let elements = bytes.chunks_exact(size * parts);
                if !allows_blob || elements.len() <= MAX_LISTED {
                    return self.nested_lists(*ty, elements, |printer, bytes| {
                        match bytes.split_at(size) {
                            (_, []) => printer.stored_element(part, bytes),
                            (real, imaginary) => {
                                printer.text("(").stored_element(part, real).text(",");
                                printer.stored_element(part, imaginary).text(")")
                            }
                        }
                    });
                } else if element.bit_width(module) != Some(1) {
                    return self.text("\"0x").hex(bytes).text("\"");
                }
                let pack = |bits: &[u8]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit & 1);
                self.text("\"0x").hex(&bytes.chunks(8).map(pack).collect::<Vec<_>>()).text("\"")
            }
            _ => self,
        }
    }

    fn nested_lists<T>(
        &mut self,
        ty: Type,
        elements: impl ExactSizeIterator<Item = T>,
        print: impl Fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        let shape = ty.shape(self.module).filter(|_| elements.len() > 1).unwrap_or_default();
        // How many lists start at `index`, which is how many end just before it.
        let boundaries = |index: usize| {
            let spans = shape.iter().rev().scan(1_usize, |span, &size| {
                *span = span.saturating_mul(size.max(1) as usize);
                Some(*span)
            });
            spans.take_while(move |span| index.is_multiple_of(*span))
        };
        self.separated(elements.enumerate(), |printer, (index, element)| {
            printer.out.extend(boundaries(index).map(|_| b'['));
            print(printer, element).out.extend(boundaries(index + 1).map(|_| b']'));
            printer
        })
    }
}
