//! Aliases, other dialects' types and attributes, and the limits on nesting.
//!
//! An alias counts as its definition written out, both in depth and in length. So no chain of
//! aliases builds what is too deep to walk or too long to print.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Parsed, Parser};
use crate::ir::Attribute;
use crate::text::MAX_NESTING;

/// An alias, written out, may be as long as this plus [`EXPANSION_FACTOR`] times the whole text.
const EXPANSION_ALLOWANCE: usize = 1 << 20;
const EXPANSION_FACTOR: usize = 16;

#[derive(Default)]
pub(super) struct Aliases<'a> {
    /// By name with its `#` or `!`. A type is held as an attribute.
    defined: IndexMap<&'a str, Alias, FxBuildHasher>,
    /// The alias that is being defined.
    current: Option<Alias>,
    depth: usize,
}

struct Alias {
    value: Attribute,
    depth: usize,
    length: usize,
    needs: Vec<(usize, Need)>,
    need: Need,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Unused,
    Expanded,
    /// Named in a text that is kept as it is, so the definition has to be kept too.
    Mentioned,
}

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn is_outermost(&self) -> bool {
        self.aliases.depth == 0 && self.aliases.current.is_none()
    }

    /// Reads something one level deeper.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.reach(1)?;
        self.aliases.depth += 1;
        let result = read(self);
        self.aliases.depth -= 1;
        result
    }

    /// Accounts for something that goes `levels` deeper than here.
    pub(super) fn reach(&mut self, levels: usize) -> Parsed<()> {
        let depth = self.aliases.depth + levels;
        if depth > MAX_NESTING {
            return Err(
                self.error(format!("types and attributes nest more than {MAX_NESTING} deep"))
            );
        }
        if let Some(alias) = &mut self.aliases.current {
            alias.depth = alias.depth.max(depth);
        }
        Ok(())
    }

    pub(super) fn alias_definition(&mut self) -> Parsed<()> {
        let (at, name) = (self.cursor.at, self.peek_name(self.peek(), "an alias's name")?);
        if name.contains('.') {
            return Err(self.error("an alias's name cannot hold a '.'"));
        } else if self.aliases.defined.contains_key(name) {
            return Err(self.error(format!("the alias '{name}' is defined twice")));
        }
        self.skip(name);
        self.expect("=")?;
        let (value, needs, need) = (Attribute::UNIT, Vec::new(), Need::Unused);
        self.aliases.current = Some(Alias { value, depth: 1, length: 0, needs, need });
        let value = match name.starts_with('!') {
            true => self.ty().map(|ty| self.module.type_attr(ty))?,
            false => self.attribute()?,
        };
        let alias = self.aliases.current.take().expect("definitions do not nest");
        let length = alias.length.saturating_add(self.cursor.at - at);
        if length
            > self.text.len().saturating_mul(EXPANSION_FACTOR).saturating_add(EXPANSION_ALLOWANCE)
        {
            return Err(
                self.error_at(at, format!("the alias '{name}' is too long when written out"))
            );
        }
        self.aliases.defined.insert(name, Alias { value, length, ..alias });
        Ok(())
    }

    /// The name at `at`, if it is an alias's rather than a dialect's.
    pub(super) fn alias_name_at(&self, at: usize) -> Option<&'a str> {
        let end = self.name_end(at);
        let name = &self.text[at..end];
        (name.len() > 1 && !name.contains('.') && self.byte(end) != b'<').then_some(name)
    }

    pub(super) fn is_alias_defined(&self, name: &str) -> bool {
        self.aliases.defined.contains_key(name)
    }

    /// Reads `#name` or `!name`, if that is an alias.
    pub(super) fn alias_use(&mut self) -> Parsed<Option<Attribute>> {
        let Some(name) = self.alias_name_at(self.cursor.at) else { return Ok(None) };
        let Some((index, _, alias)) = self.aliases.defined.get_full(name) else {
            return Err(self.error(format!("the alias '{name}' is not defined")));
        };
        let (value, depth, length) = (alias.value, alias.depth, alias.length);
        self.reach(depth - 1)?;
        if let Some(current) = &mut self.aliases.current {
            current.length = current.length.saturating_add(length);
        }
        self.need(index, Need::Expanded);
        self.skip(name);
        Ok(Some(value))
    }

    fn need(&mut self, index: usize, need: Need) {
        match &mut self.aliases.current {
            Some(current) => current.needs.push((index, need)),
            None => self.aliases.defined[index].need = self.aliases.defined[index].need.max(need),
        }
    }

    pub(super) fn keep_mentioned_aliases(&mut self) {
        let mut kept = Vec::new();
        while let Some((name, alias)) = self.aliases.defined.pop() {
            for &(index, need) in alias.needs.iter().filter(|_| alias.need != Need::Unused) {
                self.need(index, need);
            }
            if alias.need == Need::Mentioned {
                kept.push((name.into(), alias.value));
            }
        }
        if !kept.is_empty() {
            kept.reverse();
            Arc::make_mut(&mut self.module.extras).aliases = kept;
        }
    }

    /// Reads `#dialect.name<…>` or `#dialect<…>`, or the same with `!`, and returns what follows
    /// that sign in the one of these two forms that MLIR prints.
    pub(super) fn dialect_symbol(&mut self) -> Parsed<Box<str>> {
        let (start, name) = (self.cursor.at, self.peek_name(self.peek(), "a name")?);
        let name_end = start + name.len();
        let end = if self.byte(name_end) == b'<' { self.body_end(name_end)? } else { name_end };
        let text = &self.text[start + 1..end];
        let (dialect, body) = match name[1..].find('.') {
            Some(dot) => (&text[..dot], &text[dot + 1..]),
            None => (&name[1..], &text[name.len()..text.len() - 1]),
        };
        if !super::is_bare_word(dialect.as_bytes()) {
            return Err(self.error_at(start, format!("'{dialect}' is no name of a dialect")));
        }
        self.advance_to(end);
        let body = body.replace("\r\n", "\n");
        let rest =
            body.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '.' || c == '_');
        let is_pretty = body.starts_with(|c: char| c.is_ascii_alphabetic())
            && (rest.is_empty() || is_one_group(rest));
        Ok(if is_pretty { format!("{dialect}.{body}") } else { format!("{dialect}<{body}>") }
            .into())
    }

    /// The end of the brackets that open at `start`.
    fn body_end(&mut self, start: usize) -> Parsed<usize> {
        let (mut closers, mut at) = (Vec::new(), start);
        loop {
            match self.byte(at) {
                0 => return Err(self.error_at(start, "this '<' is not closed")),
                b'(' => closers.push(b')'),
                byte @ (b'<' | b'[' | b'{') => closers.push(byte + 2),
                byte @ (b'>' | b']' | b'}' | b')') if closers.last() != Some(&byte) => {
                    return Err(
                        self.error_at(at, format!("this '{}' closes nothing", byte as char))
                    );
                }
                b'>' | b']' | b'}' | b')' if closers.len() == 1 => return Ok(at + 1),
                b'>' | b']' | b'}' | b')' => drop(closers.pop()),
                b'-' if self.byte(at + 1) == b'>' => at += 1,
                b'"' => at = self.string_at(at)?.1 - 1,
                b'\n' => {
                    (self.cursor.line, self.cursor.line_start) = (self.cursor.line + 1, at + 1)
                }
                b'#' | b'!' => {
                    let name = self.alias_name_at(at);
                    if let Some(index) =
                        name.and_then(|name| self.aliases.defined.get_index_of(name))
                    {
                        self.need(index, Need::Mentioned);
                    }
                }
                _ => {}
            }
            at += 1;
        }
    }
}

/// Whether `text`, whose brackets are balanced, is `<…>` and not `<…> <…>`.
fn is_one_group(text: &str) -> bool {
    let (mut depth, mut previous, mut in_string) = (0, 0, false);
    let end = text.bytes().position(|byte| {
        match byte {
            b'"' if previous != b'\\' || !in_string => in_string = !in_string,
            b'<' if !in_string => depth += 1,
            b'>' if !in_string && previous != b'-' => depth -= 1,
            _ => {}
        }
        previous = if (previous, byte) == (b'\\', b'\\') { 0 } else { byte };
        depth == 0
    });
    text.starts_with('<') && end == Some(text.len() - 1)
}
