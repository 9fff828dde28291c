//! Run-time values as text: what `display` writes, `parse` reads.

use std::fmt::{self, Display};

use super::{Array, Datum, Limits, Scalar, ScalarKind, element_count, row_major};
use crate::ir::{DYNAMIC, Module, Shape, Type};

impl Datum {
    /// Shows integers in signed decimal (`i1` as 0 or 1), floats so that they read back exactly,
    /// and a vector or tensor in nested brackets.
    pub fn display(&self, kind: ScalarKind) -> impl Display {
        Shown(self, kind)
    }

    /// Reads a value of type `ty`, and a memref as the [`Array`] of its contents. An integer may be
    /// signed, unsigned or hexadecimal, and one scalar fills a static shape. The error says why not.
    pub fn parse(module: &Module, ty: Type, text: &str) -> Result<Self, String> {
        let (kind, text) = (ScalarKind::of(module, ty), text.trim());
        if ty.element(module).is_none() {
            return parse_scalar(kind, text).map(Self::from);
        }
        let declared = ty.shape(module);
        let mut array = parse_array(kind, text)?;
        match (declared, &*array.elements) {
            (Some(shape), &[element]) if array.shape.is_empty() => {
                let count =
                    element_count(shape).ok_or("a dynamic size needs elements in brackets")?;
                if count > Limits::default().memory / size_of::<Scalar>() {
                    return Err("it has too many elements".into());
                }
                array = Array { shape: shape.into(), elements: vec![element; count] };
            }
            (Some(shape), []) if text == "[]" => {
                array.shape =
                    shape.iter().map(|&size| if size == DYNAMIC { 0 } else { size }).collect();
            }
            _ => {}
        }
        let is_whole = element_count(&array.shape) == Some(array.elements.len());
        if !is_whole || !super::datum::has_shape(module, ty, &array.shape) {
            return Err("the elements have another shape".into());
        }
        Ok(array.into())
    }
}

fn parse_scalar(kind: ScalarKind, text: &str) -> Result<Scalar, String> {
    let integer = |text: &str| match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(i128::from),
        None => text.parse().ok(),
    };
    let bits = match (kind, text) {
        (_, "poison") => return Ok(None),
        (ScalarKind::Int(1), "true") => Some(1),
        (ScalarKind::Int(1), "false") => Some(0),
        (ScalarKind::Int(_) | ScalarKind::Token, _) => {
            let bare = text.strip_prefix("token(").and_then(|rest| rest.strip_suffix(')'));
            let number = integer(bare.filter(|_| kind == ScalarKind::Token).unwrap_or(text));
            let range = -1 << (kind.width() - 1)..1 << kind.width();
            number.filter(|number| range.contains(number)).map(|number| number as u64)
        }
        (ScalarKind::F32, _) => text.parse().ok().map(|value: f32| value.to_bits().into()),
        _ => text.parse().ok().map(|value| kind.nearest(value)),
    };
    bits.map(|bits| Some(kind.wrap(bits))).ok_or_else(|| format!("cannot read {text:?}"))
}

/// Reads nested brackets, or one scalar as an array of rank 0.
fn parse_array(kind: ScalarKind, text: &str) -> Result<Array, String> {
    let uneven = || "the brackets are uneven".to_owned();
    let rank = text
        .chars()
        .take_while(|&it| it == '[' || it.is_whitespace())
        .filter(|&it| it == '[')
        .count();
    let (mut shape, mut elements): (Shape, _) = (smallvec::smallvec![DYNAMIC; rank], Vec::new());
    // How many items each open bracket holds so far.
    let mut open: Vec<i64> = Vec::new();
    for (place, item) in text.split(',').enumerate() {
        if place > 0 && open.is_empty() {
            return Err(uneven());
        }
        let rest = item.trim_start_matches(|it: char| it == '[' || it.is_whitespace());
        let scalar = rest.trim_end_matches(|it: char| it == ']' || it.is_whitespace());
        open.extend(item[..item.len() - rest.len()].matches('[').map(|_| 0));
        if open.len() != rank {
            return Err(uneven());
        }
        if !(scalar.is_empty() && open.last() == Some(&0)) {
            elements.push(parse_scalar(kind, scalar)?);
            open.last_mut().into_iter().for_each(|count| *count += 1);
        }
        for _ in rest[scalar.len()..].matches(']') {
            let count = open.pop().ok_or_else(uneven)?;
            if ![DYNAMIC, count].contains(&std::mem::replace(&mut shape[open.len()], count)) {
                return Err(uneven());
            }
            open.last_mut().into_iter().for_each(|count| *count += 1);
        }
    }
    if open.is_empty() { Ok(Array { shape, elements }) } else { Err(uneven()) }
}

struct Shown<'a>(&'a Datum, ScalarKind);

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0, self.1) {
            (Datum::Poison, _) => f.write_str("poison"),
            (Datum::Scalar(bits), ScalarKind::Int(1)) => write!(f, "{}", bits & 1),
            (Datum::Scalar(bits), ScalarKind::Int(_)) => write!(f, "{}", *bits as i64),
            (Datum::Scalar(bits), ScalarKind::Token) => write!(f, "token({bits:#x})"),
            (Datum::Scalar(bits), kind) => match kind.to_f64(*bits) {
                value if value.is_nan() => f.write_str("nan"),
                value => write!(f, "{value:?}"),
            },
            (Datum::View(view), _) => write!(f, "memref{:?}", view.sizes),
            (Datum::Array(array), _) if array.elements.is_empty() => f.write_str("[]"),
            (Datum::Array(array), kind) => {
                let spans = row_major(&array.shape).into_iter().zip(&array.shape);
                let spans: Vec<_> = spans.map(|(stride, size)| (stride * size) as usize).collect();
                let edges =
                    |at: usize| spans.iter().filter(|&&span| at.is_multiple_of(span)).count();
                array.elements.iter().enumerate().try_for_each(|(at, &element)| {
                    let comma = if at == 0 { "" } else { ", " };
                    let (open, close) = (edges(at), edges(at + 1));
                    write!(
                        f,
                        "{comma}{:[<open$}{}{:]<close$}",
                        "",
                        Shown(&element.into(), kind),
                        ""
                    )
                })
            }
        }
    }
}
