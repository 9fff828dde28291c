//! The `ub` dialect: poison, and places that are never reached.

use crate::interp::{Fault, Meaning};
use crate::ir::{Context, Op, OpDefinition, Property, Traits, Type, Value};
use crate::rewrite::Builder;
use crate::text::Syntax;

/// Poison of type `ty`.
pub fn poison(b: &mut Builder, ty: Type) -> Value {
    b.op("ub.poison").value(ty)
}

/// Ends a block that it is undefined behaviour to reach the end of.
pub fn unreachable(b: &mut Builder) -> Op {
    b.op("ub.unreachable").build()
}

pub(super) fn register(context: &mut Context) {
    let value = Property::optional("value", |module, value| value.as_opaque(module).is_some());
    context.register(
        OpDefinition::new("ub.poison")
            .arity(0, 1)
            .traits(Traits::PURE)
            .property(value.with_default("#ub.poison"))
            .with(Syntax::format("-> result", "attr-dict (`<` $value^ `>`)? `:` type($result)"))
            .with(Meaning::evaluate(|step| {
                step.poison(step.op().result(step.module(), 0).ty(step.module()))
            })),
    );
    context.register(
        OpDefinition::new("ub.unreachable")
            .traits(Traits::TERMINATOR)
            .with(Syntax::format("->", "attr-dict"))
            .with(Meaning::evaluate(|_| Err::<(), _>(Fault::undefined("it is reached")))),
    );
}
