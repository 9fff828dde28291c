//! The printer.
//!
//! It does not recurse into regions. An op's syntax prints the whole op at once and leaves a hole
//! for each region; the text after the first hole then waits on a stack while the holes are filled.

mod affine;
mod alias;
mod attribute;
mod display;
mod elements;
mod format;
mod names;
mod op;
mod output;
mod region;
mod resource;
mod types;

use std::io;

pub use display::PrintOptions;
pub(super) use format::Piece;
pub use names::ValueNames;
pub use region::RegionStyle;

use super::parse::is_bare_word;
use crate::ir::{Identifier, Module, Op};

/// Where finished text goes, in pieces that end between ops.
type Sink<'s> = &'s mut dyn FnMut(&[u8]) -> io::Result<()>;

/// What hand-written [`Syntax`](super::Syntax) prints to. Its methods chain.
pub struct Printer<'m> {
    module: &'m Module,
    options: PrintOptions,
    /// Always UTF-8, but for the marks that are left while aliases are collected.
    out: output::Output,
    names: ValueNames,
    /// By the index of an op's name, for those that are printed in custom syntax.
    kinds: Vec<Option<op::Kind<'m>>>,
    /// The number of open regions.
    depth: usize,
    holes: Vec<region::Hole>,
    default_dialect: &'static str,
    /// How deep in a type, attribute or location the printer is.
    nesting: usize,
    is_collecting: bool,
    aliases: alias::Aliases,
    cache: attribute::TextCache,
    distinct: attribute::DistinctIds,
    used_resources: indexmap::IndexSet<Identifier, rustc_hash::FxBuildHasher>,
}

impl<'m> Printer<'m> {
    fn new(module: &'m Module, options: PrintOptions) -> Self {
        Self {
            module,
            options,
            out: Default::default(),
            names: ValueNames::default(),
            kinds: Vec::new(),
            depth: 0,
            holes: Vec::new(),
            default_dialect: "builtin",
            nesting: 0,
            is_collecting: false,
            aliases: Default::default(),
            cache: Default::default(),
            distinct: Default::default(),
            used_resources: Default::default(),
        }
    }

    /// Prints the module as a file, or any other op alone and without aliases.
    fn run(
        module: &'m Module,
        mut options: PrintOptions,
        op: Op,
        sink: Sink<'_>,
    ) -> io::Result<()> {
        // Custom syntax may assume that its op is valid.
        options.generic |= !options.assume_verified && module.verify().is_err();
        let mut printer = Self::new(module, options);
        printer.kinds = op::Kind::table(module, options.generic);
        printer.names = ValueNames::number(module, &printer.kinds, options.generic);
        if op == module.root() {
            printer.collect_aliases();
            printer.alias_definitions(false);
            printer.tree(op, sink)?;
            printer.text("\n").alias_definitions(true);
            printer.resources();
        } else {
            printer.tree(op, sink)?;
        }
        sink(&printer.out)
    }

    /// The module that is printed.
    #[inline]
    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// Prints `text` as it is.
    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.out.extend_from_slice(text.as_bytes());
        self
    }

    /// Prints a number in decimal.
    pub fn integer(&mut self, value: i64) -> &mut Self {
        if value < 0 {
            self.out.push(b'-');
        }
        self.unsigned(value.unsigned_abs())
    }

    fn unsigned(&mut self, value: u64) -> &mut Self {
        self.out.push_decimal(value);
        self
    }

    /// Prints each of `items`, with commas between them.
    #[inline]
    pub fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(", ");
            }
            print(self, item);
        }
        self
    }

    /// Prints a string in quotes.
    pub fn string(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.out.push(b'"');
        for &byte in text.as_ref() {
            match byte {
                b'\\' => self.out.extend_from_slice(b"\\\\"),
                b' '..=b'~' if byte != b'"' => self.out.push(byte),
                _ => _ = self.text("\\").hex(&[byte]),
            }
        }
        self.text("\"")
    }

    fn hex(&mut self, bytes: &[u8]) -> &mut Self {
        let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble & 15)];
        self.out.extend(bytes.iter().flat_map(|&byte| [digit(byte >> 4), digit(byte)]));
        self
    }

    fn word_or_string(&mut self, word: &str) -> &mut Self {
        if is_bare_word(word.as_bytes()) { self.text(word) } else { self.string(word) }
    }

    /// Prints `@name`, in quotes if it needs them.
    pub fn symbol_name(&mut self, name: &str) -> &mut Self {
        self.text("@").word_or_string(name)
    }
}

impl std::fmt::Debug for Printer<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Printer").field("options", &self.options).finish_non_exhaustive()
    }
}
