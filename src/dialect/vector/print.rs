//! `vector.print`.

use smallvec::smallvec;

use crate::dialect::shaped::{ensure, view};
use crate::interp::Meaning;
use crate::ir::{AttributeKind, Effect, OpDefinition, OpView, Property, Value};
use crate::rewrite::Builder;
use crate::text::{Enumeration, Spelling, Syntax};

static PUNCTUATION: Enumeration = Enumeration::cases(
    "vector.punctuation",
    &["no_punctuation", "newline", "comma", "open", "close"],
);

view! {
    /// `vector.print`: prints a scalar, a vector, a string or punctuation.
    PrintOp = "vector.print", |module, op| {
        /// The value that is printed.
        source: Option<Value> = op.operands(module).first().copied(),
    }
}

/// Prints a scalar or a vector, and a newline.
pub fn print(b: &mut Builder, value: Value) -> PrintOp {
    PrintOp::wrap(b.op(PrintOp::NAME).operands(&[value]).build())
}

/// Prints `text`.
pub fn print_str(b: &mut Builder, text: &str) -> PrintOp {
    let text = b.string_attr(text);
    PrintOp::wrap(b.op(PrintOp::NAME).property("stringLiteral", text).build())
}

pub(super) fn define() -> OpDefinition {
    let punctuation = Property::optional("punctuation", |m, punctuation| {
        PUNCTUATION.value(m, punctuation).is_some()
    });
    OpDefinition::new(PrintOp::NAME)
        .operands(..=1)
        .property(punctuation.with_default("#vector.punctuation<newline>"))
        .property(Property::optional("stringLiteral", |m, text| {
            matches!(text.kind(m), AttributeKind::String(..))
        }))
        .effects(|_, _| smallvec![Effect::Output])
        .verify(|m, op| {
            let fits = op.operand_types(m).all(|ty| ty.is_vector(m) || ty.bit_width(m).is_some());
            ensure!(fits, "expects a scalar or a vector");
            let is_bare = op.operands(m).is_empty() && op.property(m, "punctuation").is_none();
            let fits = is_bare || op.property(m, "stringLiteral").is_none();
            ensure!(fits, "prints a string with no value and no punctuation");
            Ok(())
        })
        .with(
            Syntax::format(
                "source?",
                "($source^ `:` type($source))? (`str` $stringLiteral^)? (`punctuation` \
             $punctuation^)? attr-dict",
            )
            .spell("punctuation", Spelling::Enum(&PUNCTUATION)),
        )
        .with(Meaning::event())
}
