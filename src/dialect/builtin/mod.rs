//! The ops that belong to no dialect: modules, and casts that stand in for a conversion.

mod meaning;

use crate::ir::{
    Attribute, AttributeKind, Block, Context, FoldResult, Module, NamedAttribute, Op, OpDefinition,
    OpView, Property, Traits, Type, Value, Verdict,
};
use crate::op_view;
use crate::rewrite::Builder;
use crate::text::{Spelling, Syntax};

op_view! {
    /// `builtin.module`: a block of symbols, or of any ops.
    ModuleOp = "builtin.module"
}

op_view! {
    /// `builtin.unrealized_conversion_cast`: stands for a conversion that is yet to be written.
    UnrealizedConversionCastOp = "builtin.unrealized_conversion_cast"
}

impl ModuleOp {
    /// Makes an empty module inside another.
    pub fn create(b: &mut Builder<'_>, name: Option<&str>) -> Self {
        let name = name.map(|name| b.string_attr(name));
        let op = b.op(Self::NAME).property("sym_name", name).regions(1).build();
        let region = op.region(b, 0);
        b.append_block(region, &[]);
        Self(op)
    }

    /// The block of its ops.
    pub fn block(self, module: &Module) -> Block {
        self.body(module, 0)
    }
}

/// Builds `builtin.unrealized_conversion_cast`.
pub fn unrealized_conversion_cast(
    b: &mut Builder<'_>,
    inputs: &[Value],
    results: &[Type],
) -> UnrealizedConversionCastOp {
    UnrealizedConversionCastOp(
        b.op(UnrealizedConversionCastOp::NAME).operands(inputs).results(results).build(),
    )
}

/// Defines the `builtin` ops in `context`.
pub(super) fn register(context: &mut Context) {
    let mut register = |definition| context.register(meaning::attach(definition));
    let body = Traits::NO_TERMINATOR | Traits::SINGLE_BLOCK | Traits::GRAPH_REGIONS;
    let syntax = Syntax::format("", "($sym_name^)? attr-dict-with-keyword block")
        .spell("sym_name", Spelling::SymbolName)
        .default_dialect("builtin");
    register(
        OpDefinition::new(ModuleOp::NAME)
            .traits(body | Traits::ISOLATED_FROM_ABOVE | Traits::SYMBOL_TABLE)
            .regions(1..=1)
            .property(Property::optional("sym_name", is_string))
            .property(VISIBILITY)
            .verify(verify_module)
            .with(syntax),
    );
    register(
        OpDefinition::new(UnrealizedConversionCastOp::NAME)
            .traits(Traits::PURE)
            .operands(..)
            .results(1..)
            .fold(|module, op| {
                let sources = cast_sources(module, op)?;
                Some(sources.iter().copied().map(FoldResult::Value).collect())
            })
            .with(Syntax::format(
                "inputs* -> outputs*",
                "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict",
            )),
    );
}

/// The values that a cast gives back: those of its own types, or those of a cast that it undoes.
fn cast_sources(module: &Module, op: Op) -> Option<&[Value]> {
    let (inputs, fits) =
        (op.operands(module), |values| module.types_of(values).eq(op.result_types(module)));
    if fits(inputs) {
        return Some(inputs);
    }
    let earlier = inputs.first()?.defined_by::<UnrealizedConversionCastOp>(module)?;
    Some(earlier.operands(module))
        .filter(|&sources| earlier.results(module) == inputs && fits(sources))
}

fn verify_module(module: &Module, op: Op) -> Verdict {
    if !op.region(module, 0).entry(module).is_some_and(|block| block.arguments(module).is_empty()) {
        return Err("expects one block, without arguments".into());
    }
    expect_dialect_names(module, op.attributes(module))?;
    if op.property(module, "sym_name").is_some() { verify_symbol(module, op) } else { Ok(()) }
}

/// A symbol's `sym_visibility`.
pub(crate) const VISIBILITY: Property = Property::optional("sym_visibility", |module, value| {
    matches!(value.as_str(module), Some("public" | "private" | "nested"))
});

pub(crate) fn is_string(module: &Module, value: Attribute) -> bool {
    matches!(value.kind(module), AttributeKind::String(..))
}

pub(crate) fn is_unit(_: &Module, value: Attribute) -> bool {
    value == Attribute::UNIT
}

/// Checks that the symbol `op` is where a reference could find it.
pub(crate) fn verify_symbol(module: &Module, op: Op) -> Verdict {
    let may_hold =
        |parent: Op| parent.is_opaque(module) || parent.has_traits(module, Traits::SYMBOL_TABLE);
    if op.parent_op(module).is_none_or(may_hold) {
        return Ok(());
    }
    Err("defines a symbol, and so must be directly in a symbol table such as a module".into())
}

/// Checks that each name in `dictionary` starts with a dialect.
pub(crate) fn expect_dialect_names(module: &Module, dictionary: Attribute) -> Verdict {
    let entries: &[NamedAttribute] = dictionary.as_dictionary(module).unwrap_or_default();
    match entries.iter().map(|(name, _)| name.as_str(module)).find(|name| !name.contains('.')) {
        Some(name) => {
            Err(format!("expects the attribute '{name}' to be a dialect's, as in 'my.{name}'"))
        }
        None => Ok(()),
    }
}
