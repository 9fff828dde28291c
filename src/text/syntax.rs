//! How an op is written.

use std::sync::OnceLock;

use super::format::Format;
use super::{Enumeration, Parsed, ParsedOp, Parser, Printer};
use crate::ir::{Module, Op, Type};

/// Reads custom syntax, or a part of it, into an op.
pub type ParseFn = fn(&mut Parser<'_>, &mut ParsedOp) -> Parsed<()>;
/// Prints custom syntax, or a part of it. It only ever sees a valid op.
pub type PrintFn = fn(&mut Printer<'_>, Op);
pub(super) type TypeRule = fn(&mut Module, Type) -> Option<Type>;

/// An op's custom syntax, attached by [`OpDefinition::with`](crate::ir::OpDefinition::with).
///
/// ```
/// use loopwright::ir::OpDefinition;
/// use loopwright::text::{Source, Syntax};
///
/// let mut context = loopwright::Context::default();
/// context.register(OpDefinition::new("demo.peek").operands(1..).results(1..=1).with(
///     Syntax::format(
///         "buffer, indices*: index -> result: element(buffer)",
///         "$buffer `[` $indices `]` attr-dict `:` type($buffer)",
///     )
///     .named(&["peeked"]),
/// ));
/// let text = "func.func @f(%m: memref<f32>) { %x = demo.peek %m[] : memref<f32> return }";
/// let module = Source::new("demo.mlir", text).parse(&context)?;
/// assert!(module.to_string().contains("%peeked = demo.peek %arg0[] : memref<f32>"));
/// # Ok::<(), loopwright::text::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Syntax {
    pub(super) form: Form,
    pub(super) spellings: Vec<(&'static str, Spelling)>,
    pub(super) directives: Vec<(&'static str, ParseFn, PrintFn)>,
    pub(super) type_rules: Vec<(&'static str, TypeRule)>,
    pub(super) result_names: ResultNames,
    pub(super) default_dialect: &'static str,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    /// Compiled when first used, so that building a context stays cheap.
    Declared {
        signature: &'static str,
        format: &'static str,
        compiled: OnceLock<Box<Format>>,
    },
    Written(ParseFn, PrintFn),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum ResultNames {
    Fixed(&'static [&'static str]),
    Computed(fn(&Module, Op, &mut String)),
}

/// How a property is written in custom syntax, where that is not as a plain attribute.
#[derive(Clone, Copy, Debug)]
pub enum Spelling {
    /// Nothing: a `unit` that is set where its optional group is written.
    Unit,
    /// `@name`, for a string.
    SymbolName,
    /// `16`, for an integer of this type.
    Integer(Type),
    /// `[1, 0]`, for a dense array of this integer type.
    Array(Type),
    /// `slt`, for an integer of this type: the word's place in the list.
    Keyword(Type, &'static [&'static str]),
    /// `<nsw, nuw>`, for an attribute such as `#arith.overflow<nsw, nuw>`. In generic form too,
    /// the property is then read into its canonical text.
    Enum(&'static Enumeration),
}

impl Syntax {
    /// Syntax that is declared once for both parsing and printing.
    ///
    /// `signature` names the operands and then, after `->`, the results, each in their order:
    /// `"value: element(memref), memref, indices*: index ->"`. A `*` marks a group of any size and
    /// a `?` one of at most one. With several such groups of operands, the property
    /// `operandSegmentSizes` divides them. A type that the text does not give follows a `:`:
    ///
    /// | rule | type |
    /// |---|---|
    /// | `index`, `i1`, `i32`, `i64` | that type |
    /// | `lhs` | that of another group, value by value, or else that of a property's value |
    /// | `element(lhs)` | its element type |
    /// | `bool(lhs)` | `i1`, in its shape |
    /// | `name(lhs)` | what the [`type_rule`](Self::type_rule) of that name makes of it |
    ///
    /// `format` is MLIR's `assemblyFormat` in small, and is spaced in the same way:
    ///
    /// | element | text |
    /// |---|---|
    /// | `` `to` ``, `` `,` `` | a keyword or punctuation |
    /// | ``` `` ```, `` ` ` `` | no space here; a space here |
    /// | `$name` | the operands of a group; or else a property, [spelled](Self::spell) as set |
    /// | `type($name)` | the types of a group of operands or results |
    /// | `functional-type($operands, $results)` | `(i32, f32) -> i1` |
    /// | `mixed($sizes, $static_sizes)` | `[4, %n]`: a group, and an `array<i64>` that is [dynamic](crate::ir::DYNAMIC) in its places |
    /// | `mixed-paren($basis, $static_basis)` | `(4, %n)` |
    /// | `attr-dict`, `attr-dict-with-keyword` | the attributes, and the properties written nowhere else |
    /// | `region`, `regions` | the op's next region; all the remaining ones, with commas |
    /// | `block` | the op's next region, which has a block even if it is written `{}` |
    /// | `successor` | the op's next successor |
    /// | `custom(name)` | what the [`directive`](Self::directive) of that name reads and prints |
    /// | `( … $name^ … )?` | printed where the element before `^` is present, read where the first element is |
    ///
    /// A malformed declaration panics when it is first used, or in [`check`](Self::check).
    pub fn format(signature: &'static str, format: &'static str) -> Self {
        Self::of(Form::Declared { signature, format, compiled: OnceLock::new() })
    }

    /// Syntax that is written by hand. Both functions start just after the op's name.
    pub fn custom(parse: ParseFn, print: PrintFn) -> Self {
        Self::of(Form::Written(parse, print))
    }

    fn of(form: Form) -> Self {
        Self {
            form,
            spellings: Vec::new(),
            directives: Vec::new(),
            type_rules: Vec::new(),
            result_names: ResultNames::Fixed(&[]),
            default_dialect: "",
        }
    }

    /// Sets how the format writes `property`.
    pub fn spell(mut self, property: &'static str, spelling: Spelling) -> Self {
        self.spellings.push((property, spelling));
        self
    }

    /// Defines `custom(name)`, for properties and regions. Properties that it writes are named
    /// after it, as in `custom(name, $a, $b)`, which keeps them out of `attr-dict`.
    pub fn directive(mut self, name: &'static str, parse: ParseFn, print: PrintFn) -> Self {
        self.directives.push((name, parse, print));
        self
    }

    /// Defines the rule `name(…)` for the signature. `None` refuses the type.
    pub fn type_rule(
        mut self,
        name: &'static str,
        rule: fn(&mut Module, Type) -> Option<Type>,
    ) -> Self {
        self.type_rules.push((name, rule));
        self
    }

    /// Names the first results, as in `%alloc`. The last name covers the remaining results.
    pub fn named(self, names: &'static [&'static str]) -> Self {
        Self { result_names: ResultNames::Fixed(names), ..self }
    }

    /// Names the results by what `name` writes, as in `%c0`. Writing nothing keeps the number.
    pub fn named_by(self, name: fn(&Module, Op, &mut String)) -> Self {
        Self { result_names: ResultNames::Computed(name), ..self }
    }

    /// Lets the ops of `dialect` drop their prefix directly inside this op.
    pub fn default_dialect(self, dialect: &'static str) -> Self {
        Self { default_dialect: dialect, ..self }
    }

    /// Says what is wrong with the declaration, if anything is.
    pub fn check(&self) -> Result<(), String> {
        match &self.form {
            Form::Declared { signature, format, .. } => {
                Format::compile(self, signature, format).map(drop)
            }
            Form::Written(..) => Ok(()),
        }
    }

    #[inline]
    pub(super) fn compiled(&self) -> Compiled<'_> {
        match &self.form {
            Form::Declared { signature, format, compiled } => {
                Compiled::Format(compiled.get_or_init(|| {
                    let compiled = Format::compile(self, signature, format);
                    Box::new(compiled.unwrap_or_else(|fault| panic!("{fault} in \"{format}\"")))
                }))
            }
            &Form::Written(parse, print) => Compiled::Written(parse, print),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Compiled<'a> {
    Format(&'a Format),
    Written(ParseFn, PrintFn),
}
