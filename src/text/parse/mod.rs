//! The parser: recursive descent that builds the module as it goes.

mod affine;
mod alias;
mod attribute;
mod elements;
mod format;
mod lexer;
mod location;
mod op;
mod region;
mod resource;
mod scalar;
mod scope;
mod types;

use rustc_hash::FxHashMap;

pub(super) use lexer::{is_bare_word, is_name_byte};
pub use op::ParsedOp;
pub use region::Argument;
pub(super) use scalar::{negate, top_bit};
pub use scope::{Operand, Operands};

use super::{Diagnostic, Source, Syntax};
use crate::ir::{Attribute, Context, Identifier, Module, OpDefinition, Type};

/// An op takes about four times as many, so a module can grow a few times before its vectors move.
const BYTES_PER_RESERVED_OP: usize = 8;
const MOST_RESERVED_OPS: usize = 1 << 21;

/// What a parser's methods return.
pub type Parsed<T> = Result<T, SyntaxError>;

/// A fault in the text, made by [`Parser::error`]. It becomes a [`Diagnostic`].
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.1)]
pub struct SyntaxError(Box<(usize, String)>);

/// Which locations ops get.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Locations {
    /// Their `loc(…)`, where they have one.
    AsWritten,
    /// Always their place in the text.
    OfText,
}

/// What hand-written [`Syntax`](super::Syntax) reads from.
pub struct Parser<'a> {
    text: &'a str,
    cursor: lexer::Cursor,
    file: Identifier,
    context: &'a Context,
    /// By the index of an op's name.
    syntaxes: Vec<Option<&'a Syntax>>,
    recent_names: Box<[Option<op::RecentName>; op::RECENT_NAMES]>,
    module: Module,
    scopes: scope::Scopes<'a>,
    default_dialect: &'static str,
    locations: Locations,
    /// Trailing locations that name an alias which is defined further on.
    deferred: Vec<(location::Located, usize)>,
    aliases: alias::Aliases<'a>,
    /// The shaped types read so far, by their text.
    known_types: FxHashMap<&'a [u8], Type>,
    distinct: FxHashMap<u64, Attribute>,
}

impl<'a> Parser<'a> {
    pub(super) fn run(
        source: &Source<'a>,
        context: &'a Context,
        locations: Locations,
    ) -> Result<Module, Diagnostic> {
        let mut module = Module::new(context);
        module.reserve((source.text.len() / BYTES_PER_RESERVED_OP).min(MOST_RESERVED_OPS));
        let (module, outcome) = Self::read(source, context, module, locations, Self::file);
        outcome.map(|()| module)
    }

    /// Lets `read` work on `source`, adding to `module`, and gives the module back.
    fn read<T>(
        source: &Source<'a>,
        context: &'a Context,
        mut module: Module,
        locations: Locations,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> (Module, Result<T, Diagnostic>) {
        if source.text.len() >= (u32::MAX / 2) as usize {
            return (
                module,
                Err(source.diagnose_offset(0, "a text must be smaller than 2 GiB".into())),
            );
        }
        let mut parser = Parser {
            text: source.text,
            cursor: lexer::Cursor { at: 0, line: source.first_line, line_start: 0 },
            file: module.identifier(source.name),
            context,
            syntaxes: context.definitions().iter().map(OpDefinition::hook).collect(),
            recent_names: Box::new([None; op::RECENT_NAMES]),
            module,
            scopes: scope::Scopes::default(),
            default_dialect: "builtin",
            locations,
            deferred: Vec::new(),
            aliases: alias::Aliases::default(),
            known_types: FxHashMap::default(),
            distinct: FxHashMap::default(),
        };
        let outcome = read(&mut parser);
        (
            parser.module,
            outcome.map_err(|SyntaxError(error)| source.diagnose_offset(error.0, error.1)),
        )
    }

    /// The module that is being built, for making types and attributes. The op being read and the
    /// ops around it are not in it yet, and an operand may stand for a value that is defined later:
    /// ask a value for nothing but its type.
    #[inline]
    pub fn module(&mut self) -> &mut Module {
        &mut self.module
    }

    fn file(&mut self) -> Parsed<()> {
        self.advance_to(0);
        let body = self.module.body();
        self.scopes.open();
        while self.cursor.at < self.text.len() {
            match self.peek() {
                b'#' | b'!' => self.alias_definition()?,
                b'{' if self.at("{-#") => self.resources()?,
                _ => self.op(body)?,
            }
        }
        self.close_scope()?;
        self.replace_placeholders()?;
        self.resolve_deferred_locations()?;
        self.keep_mentioned_aliases();
        let (root, location) = (self.module.root(), self.module.file_location(self.file, 0, 0));
        self.module.set_details(root, |details| details.location = location);
        self.adopt_written_module();
        Ok(())
    }

    /// Makes the root stand for the one op of the text, if that is a well-formed module.
    fn adopt_written_module(&mut self) {
        let module = &mut self.module;
        let (root, body) = (module.root(), module.body());
        if let Some(op) = body.first_op(module)
            && op.next(module).is_none()
            && op.op_name(module) == root.op_name(module)
            && op.operands(module).len() + op.results(module).len() + op.successors(module).len()
                == 0
            && let [region] = op.regions(module)
            && let Some(block) = region.single_block(module)
            && block.arguments(module).is_empty()
        {
            let details = op.details(module);
            module.set_details(root, |root| *root = details);
            module.move_ops(block, body, None);
            module.erase_op(op).expect("an empty op without results has no uses");
        }
    }
}

impl Module {
    /// Reads a type, such as `memref<?xf32>`.
    pub fn parse_type(&mut self, text: &str) -> Result<Type, Diagnostic> {
        self.parse_alone(text, |parser| parser.ty())
    }

    /// Reads an attribute, such as `dense<1> : vector<4xi8>`.
    pub fn parse_attribute(&mut self, text: &str) -> Result<Attribute, Diagnostic> {
        self.parse_alone(text, |parser| parser.attribute())
    }

    fn parse_alone<T>(
        &mut self,
        text: &str,
        read: fn(&mut Parser<'_>) -> Parsed<T>,
    ) -> Result<T, Diagnostic> {
        let (context, source) = (self.context().clone(), Source::new("<string>", text));
        let module = std::mem::replace(self, Module::new(&context));
        let outcome;
        (*self, outcome) =
            Parser::read(&source, &context, module, Locations::AsWritten, |parser| {
                parser.advance_to(0);
                let parsed = read(parser)?;
                let at = parser.cursor.at;
                if at < text.len() {
                    Err(parser.error_at(at, "expected the end of the text"))
                } else {
                    Ok(parsed)
                }
            });
        outcome
    }
}

impl std::fmt::Debug for Parser<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Parser").field("line", &self.cursor.line).finish_non_exhaustive()
    }
}
