//! Tokens, read on demand straight from the bytes: shapes such as `4x?xf32` need context.
//!
//! Between any two calls the position is at the start of a token, or at the end of the text.

use std::borrow::Cow;

use super::{Parsed, Parser, SyntaxError};
use crate::ir::Location;

const WORD_START: u8 = 1;
const WORD: u8 = 2;
/// What may follow `%`, `^`, `#` and `!`.
const SUFFIX: u8 = 4;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => WORD_START | WORD | SUFFIX,
            b'0'..=b'9' | b'$' | b'.' => WORD | SUFFIX,
            b'-' => SUFFIX,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn is(byte: u8, class: u8) -> bool {
    CLASSES[byte as usize] & class != 0
}

/// Whether `text` may be written without quotes.
pub(in crate::text) fn is_bare_word(text: &[u8]) -> bool {
    text.first().is_some_and(|&first| is(first, WORD_START)) && text.iter().all(|&b| is(b, WORD))
}

/// Whether `byte` may be part of a value's name.
#[inline]
pub(in crate::text) fn is_name_byte(byte: u8) -> bool {
    is(byte, SUFFIX)
}

/// A place in the text.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub(super) at: usize,
    pub(super) line: u32,
    pub(super) line_start: usize,
}

/// A literal number whose type is not known yet.
#[derive(Clone, Copy)]
pub(super) struct Number<'a> {
    pub(super) at: usize,
    pub(super) is_negative: bool,
    pub(super) kind: NumberKind,
    /// Without the sign and `0x`.
    pub(super) digits: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NumberKind {
    Decimal,
    Hex,
    Float,
}

impl Number<'_> {
    pub(super) fn magnitude(&self) -> Option<u128> {
        match self.kind {
            NumberKind::Decimal => self.digits.parse().ok(),
            NumberKind::Hex => u128::from_str_radix(self.digits, 16).ok(),
            NumberKind::Float => None,
        }
    }
}

impl<'a> Parser<'a> {
    /// The offset of the next token, for [`error_at`](Self::error_at).
    #[inline]
    pub fn position(&self) -> usize {
        self.cursor.at
    }

    /// The location of the next token.
    #[inline]
    pub fn location(&mut self) -> Location {
        let Cursor { at, line, line_start } = self.cursor;
        self.module.file_location(self.file, line, (at - line_start + 1) as u32)
    }

    /// An error at the next token.
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> SyntaxError {
        self.error_at(self.cursor.at, message)
    }

    /// An error at an earlier [`position`](Self::position).
    #[cold]
    pub fn error_at(&self, position: usize, message: impl Into<String>) -> SyntaxError {
        SyntaxError(Box::new((position.min(self.text.len()), message.into())))
    }

    /// The error "expected `what`", with what is there instead.
    #[cold]
    pub fn expected(&self, what: &str) -> SyntaxError {
        let rest = self.text.get(self.cursor.at..).unwrap_or_default();
        let Some(first) = rest.chars().next() else {
            let end = self.text.trim_end().len();
            return self.error_at(end, format!("expected {what}, but the text ends"));
        };
        let name = rest.bytes().skip(1).take(32).take_while(|&byte| is_name_byte(byte)).count();
        let is_name = first.is_ascii_alphanumeric() || "_%^#!@".contains(first);
        let found = if is_name { rest[..=name].into() } else { first.escape_debug().to_string() };
        self.error(format!("expected {what}, but found '{found}'"))
    }

    /// The byte at `at`, or 0 past the end.
    #[inline]
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn peek(&self) -> u8 {
        self.byte(self.cursor.at)
    }

    #[inline]
    pub(super) fn scan(&self, mut at: usize, accepts: impl Fn(u8) -> bool) -> usize {
        while self.text.as_bytes().get(at).is_some_and(|&byte| accepts(byte)) {
            at += 1;
        }
        at
    }

    /// Ends a token at `end`, and moves on to the next.
    #[inline]
    pub(super) fn advance_to(&mut self, mut end: usize) {
        end += usize::from(self.byte(end) == b' ');
        self.cursor.at = end;
        let next = self.byte(end);
        if next <= b' ' || next == b'/' {
            self.skip_blanks();
        }
    }

    fn skip_blanks(&mut self) {
        let mut at = self.cursor.at;
        loop {
            match self.byte(at) {
                b' ' | b'\t' | b'\r' => at += 1,
                0 if at < self.text.len() => at += 1,
                b'\n' => {
                    at += 1;
                    self.cursor.line += 1;
                    self.cursor.line_start = at;
                }
                b'/' if self.byte(at + 1) == b'/' => {
                    at = self.scan(at, |byte| byte != b'\n' && byte != b'\r');
                }
                _ => break,
            }
        }
        self.cursor.at = at;
    }

    /// Whether the keyword or punctuation `token` comes next.
    #[inline]
    pub fn at(&self, token: &str) -> bool {
        let (at, token) = (self.cursor.at, token.as_bytes());
        let Some(&first) = token.first() else { return true };
        self.peek() == first
            && (1..token.len()).all(|index| self.byte(at + index) == token[index])
            && !(is(first, WORD_START) && is(self.byte(at + token.len()), WORD))
    }

    /// Reads the keyword or punctuation `token`, if it comes next.
    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.advance_to(self.cursor.at + token.len());
        }
        found
    }

    /// Reads the keyword or punctuation `token`.
    #[inline]
    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected_token(token)) }
    }

    #[cold]
    fn expected_token(&self, token: &str) -> SyntaxError {
        self.expected(&format!("'{token}'"))
    }

    /// The bare word that comes next, or nothing.
    #[inline]
    pub fn peek_word(&self) -> &'a str {
        let start = self.cursor.at;
        if !is(self.peek(), WORD_START) {
            return "";
        }
        &self.text[start..self.scan(start + 1, |byte| is(byte, WORD))]
    }

    #[inline]
    pub(super) fn skip(&mut self, token: &str) {
        self.advance_to(self.cursor.at + token.len());
    }

    /// The next bytes up to a blank or punctuation below `.`, at most 16, and their count. It takes
    /// no branch on the length, which a processor could not predict.
    #[inline]
    pub(super) fn leading_bytes(&self) -> (u128, usize) {
        const ONES: u128 = u128::MAX / 0xff;
        let Some(&bytes) = self.text.as_bytes()[self.cursor.at..].first_chunk() else {
            return (0, 0);
        };
        let bytes = u128::from_le_bytes(bytes);
        let is_low = bytes.wrapping_sub(ONES * u128::from(b'.')) & !bytes & (ONES * 0x80);
        let before_first = (is_low.wrapping_sub(1) & !is_low) >> if is_low == 0 { 0 } else { 7 };
        (bytes & before_first, is_low.trailing_zeros() as usize / 8)
    }

    /// Reads any bare word.
    pub fn word(&mut self) -> Parsed<&'a str> {
        let word = self.peek_word();
        if word.is_empty() {
            return Err(self.expected("a keyword"));
        }
        self.skip(word);
        Ok(word)
    }

    /// Reads one of `words`, bare or in quotes, and returns its place among them.
    pub fn keyword_of(&mut self, words: &[&str]) -> Parsed<usize> {
        let start = self.cursor;
        let word = self.word_or_string().ok();
        let place = word.and_then(|word| words.iter().position(|known| *known == word));
        place.ok_or_else(|| {
            self.cursor = start;
            self.expected(&format!("one of {}", words.join(", ")))
        })
    }

    pub(super) fn word_or_string(&mut self) -> Parsed<Cow<'a, str>> {
        if self.at("\"") { self.string() } else { self.word().map(Cow::Borrowed) }
    }

    /// The end of the name after the `%`, `^`, `#` or `!` at `at`.
    #[inline]
    pub(super) fn name_end(&self, at: usize) -> usize {
        match self.byte(at + 1) {
            b'0'..=b'9' => self.scan(at + 2, |byte| byte.is_ascii_digit()),
            _ => self.scan(at + 1, is_name_byte),
        }
    }

    /// The name that comes next, with its `sigil`, without moving past it.
    #[inline]
    pub(super) fn peek_name(&self, sigil: u8, what: &str) -> Parsed<&'a str> {
        let start = self.cursor.at;
        let end = if self.peek() == sigil { self.name_end(start) } else { start };
        if end > start + 1 { Ok(&self.text[start..end]) } else { Err(self.expected(what)) }
    }

    /// Reads `@name` or `@"name"`.
    pub fn symbol_name(&mut self) -> Parsed<Cow<'a, str>> {
        let next = self.byte(self.cursor.at + 1);
        if self.peek() != b'@' || !(next == b'"' || is(next, WORD_START)) {
            return Err(self.expected("a symbol name such as '@f'"));
        }
        self.cursor.at += 1;
        self.word_or_string()
    }

    /// Reads a string that is UTF-8 once its escapes are decoded.
    pub fn string(&mut self) -> Parsed<Cow<'a, str>> {
        let at = self.cursor.at;
        let text = match self.string_bytes()? {
            Cow::Borrowed(bytes) => Some(self.text[at + 1..][..bytes.len()].into()),
            Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::Owned),
        };
        text.ok_or_else(|| self.error_at(at, "a name must be valid UTF-8"))
    }

    pub(super) fn string_bytes(&mut self) -> Parsed<Cow<'a, [u8]>> {
        let (bytes, end) = self.string_at(self.cursor.at)?;
        self.advance_to(end);
        Ok(bytes)
    }

    /// The contents of the string that starts at `start`, and its end.
    pub(super) fn string_at(&self, start: usize) -> Parsed<(Cow<'a, [u8]>, usize)> {
        if self.byte(start) != b'"' {
            return Err(self.expected("a string"));
        }
        let (mut decoded, mut at) = (Vec::new(), start + 1);
        loop {
            let end = self.scan(at, |byte| !matches!(byte, b'"' | b'\\' | b'\n' | 0x0b | 0x0c));
            let plain = &self.text.as_bytes()[at..end];
            match self.byte(end) {
                b'"' if at == start + 1 => return Ok((plain.into(), end + 1)),
                b'"' => return Ok(([&decoded, plain].concat().into(), end + 1)),
                b'\\' => decoded.extend_from_slice(plain),
                _ => return Err(self.error_at(start, "this string does not end on its line")),
            }
            let (byte, len) = match self.byte(end + 1) {
                byte @ (b'"' | b'\\') => (Some(byte), 2),
                b'n' => (Some(b'\n'), 2),
                b't' => (Some(b'\t'), 2),
                high => (hex_byte(high, self.byte(end + 2)), 3),
            };
            decoded.push(byte.ok_or_else(|| self.error_at(end, "unknown escape in a string"))?);
            at = end + len;
        }
    }

    pub(super) fn at_number(&self) -> bool {
        self.peek().is_ascii_digit() || (self.peek() == b'-' && !self.at("->"))
    }

    pub(super) fn number(&mut self) -> Parsed<Number<'a>> {
        let at = self.cursor.at;
        let is_negative = self.at_number() && self.eat("-");
        let digits = |from| self.scan(from, |byte| byte.is_ascii_digit());
        let (mut start, mut kind) = (self.cursor.at, NumberKind::Decimal);
        let mut end = digits(start);
        if end == start {
            return Err(self.expected("a number"));
        } else if self.at("0x") && self.byte(start + 2).is_ascii_hexdigit() {
            (start, kind) = (start + 2, NumberKind::Hex);
            end = self.scan(start, |byte| byte.is_ascii_hexdigit());
        } else if self.byte(end) == b'.' {
            (end, kind) = (digits(end + 1), NumberKind::Float);
            let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
            if matches!(self.byte(end), b'e' | b'E') && self.byte(exponent).is_ascii_digit() {
                end = digits(exponent);
            }
        }
        self.advance_to(end);
        Ok(Number { at, is_negative, kind, digits: &self.text[start..end] })
    }

    /// Reads an integer that fits a `T`.
    pub fn integer<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let number = self.number()?;
        if number.kind == NumberKind::Float {
            return Err(self.error_at(number.at, "expected an integer"));
        }
        let value = number.magnitude().and_then(|magnitude| i128::try_from(magnitude).ok());
        let value = value.map(|value| if number.is_negative { -value } else { value });
        let value = value.and_then(|value| T::try_from(value).ok());
        value.ok_or_else(|| self.error_at(number.at, "this integer is out of range"))
    }

    /// Reads one item or more, with commas between them.
    #[inline]
    pub fn separated(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        loop {
            item(self)?;
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    /// Reads `open`, any number of items with commas between them, and `close`.
    #[inline]
    pub fn list<T, C: Default + Extend<T>>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<C> {
        self.expect(open)?;
        let mut items = C::default();
        if !self.at(close) {
            self.separated(|parser| item(parser).map(|item| items.extend([item])))?;
        }
        self.expect(close)?;
        Ok(items)
    }
}

pub(super) fn hex_byte(high: u8, low: u8) -> Option<u8> {
    Some((char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?) as u8)
}
