//! Calls, and functions as values.

use super::FuncOp;
use super::function::{ARGUMENT_ATTRIBUTES, NO_INLINE, RESULT_ATTRIBUTES, expect_types};
use crate::ir::{
    Attribute, Module, Op, OpDefinition, OpView, Property, SymbolTables, Traits, Type, Types,
    Value, Verdict,
};
use crate::op_view;
use crate::rewrite::Builder;
use crate::text::Syntax;

op_view! {
    /// `func.call`: calls a function by its name.
    CallOp = "func.call"
}

op_view! {
    /// `func.call_indirect`: calls its first operand with the others.
    CallIndirectOp = "func.call_indirect"
}

op_view! {
    /// `func.constant`: a function as a value.
    ConstantOp = "func.constant"
}

/// Builds `func.call`.
pub fn call(b: &mut Builder<'_>, callee: FuncOp, arguments: &[Value]) -> CallOp {
    let (name, results) =
        (callee.sym_name(b).to_owned(), Types::from_slice(callee.return_types(b)));
    CallOp::create(b, &name, arguments, &results)
}

/// Builds `func.call_indirect`.
pub fn call_indirect(b: &mut Builder<'_>, callee: Value, arguments: &[Value]) -> CallIndirectOp {
    let results = Types::from_slice(callee.ty(b).as_function(b).unwrap_or_default().1);
    CallIndirectOp(
        b.op(CallIndirectOp::NAME)
            .operands(&[callee])
            .operands(arguments)
            .results(&results)
            .build(),
    )
}

/// Builds `func.constant`.
pub fn constant(b: &mut Builder<'_>, function: FuncOp) -> Value {
    let (name, ty) = (function.sym_name(b).to_owned(), function.function_type(b));
    let name = b.symbol_attr(&name);
    b.op(ConstantOp::NAME).property("value", name).value(ty)
}

fn is_flat_symbol(module: &Module, value: Attribute) -> bool {
    value.as_symbol(module).is_some()
}

fn symbol<'m>(module: &'m Module, op: Op, property: &str) -> &'m str {
    op.property(module, property).and_then(|symbol| symbol.as_symbol(module)).unwrap_or_default()
}

fn resolve(
    module: &Module,
    op: Op,
    property: &str,
    tables: &mut SymbolTables,
) -> Result<FuncOp, String> {
    let found = op.property(module, property).and_then(|name| tables.lookup(module, op, name));
    let function = found.and_then(|found| found.downcast(module));
    function.ok_or_else(|| {
        format!("refers to '@{}', which is no function", symbol(module, op, property))
    })
}

fn verify_call(module: &Module, op: Op, arguments: &[Value], callee: Type) -> Verdict {
    let (inputs, results) = callee.as_function(module).ok_or("expects to call a function")?;
    expect_types(module, "passes", arguments, inputs)?;
    expect_types(module, "receives", op.results(module), results)
}

impl CallOp {
    /// Makes a call to a function that need not exist yet.
    pub fn create(
        b: &mut Builder<'_>,
        callee: &str,
        arguments: &[Value],
        results: &[Type],
    ) -> Self {
        let callee = b.symbol_attr(callee);
        Self(
            b.op(Self::NAME)
                .property("callee", callee)
                .operands(arguments)
                .results(results)
                .build(),
        )
    }

    /// The name of the function that is called.
    pub fn callee_name(self, module: &Module) -> &str {
        symbol(module, *self, "callee")
    }

    /// The function that is called, which exists in a valid module.
    pub fn callee(self, module: &Module, tables: &mut SymbolTables) -> Option<FuncOp> {
        resolve(module, *self, "callee", tables).ok()
    }

    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .operands(..)
            .results(..)
            .property(Property::required("callee", is_flat_symbol))
            .property(ARGUMENT_ATTRIBUTES)
            .property(RESULT_ATTRIBUTES)
            .property(NO_INLINE)
            .verify_symbols(|module, op, tables| {
                let ty = resolve(module, op, "callee", tables)?.function_type(module);
                verify_call(module, op, op.operands(module), ty)
            })
            .with(Syntax::format(
                "arguments* -> results*",
                "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $results)",
            ))
    }
}

impl CallIndirectOp {
    /// The function that is called.
    pub fn callee(self, module: &Module) -> Value {
        self.operand(module, 0)
    }

    /// The values that are passed.
    pub fn arguments(self, module: &Module) -> &[Value] {
        &self.operands(module)[1..]
    }

    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .operands(1..)
            .results(..)
            .property(ARGUMENT_ATTRIBUTES)
            .property(RESULT_ATTRIBUTES)
            .verify(|module, op| {
                verify_call(
                    module,
                    op,
                    Self(op).arguments(module),
                    Self(op).callee(module).ty(module),
                )
            })
            .with(super::syntax::call_indirect())
    }
}

impl ConstantOp {
    /// The function, which exists in a valid module.
    pub fn function(self, module: &Module, tables: &mut SymbolTables) -> Option<FuncOp> {
        resolve(module, *self, "value", tables).ok()
    }

    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .traits(Traits::PURE | Traits::CONSTANT_LIKE)
            .arity(0, 1)
            .property(Property::required("value", is_flat_symbol))
            .verify_symbols(|module, op, tables| {
                let ty = resolve(module, op, "value", tables)?.function_type(module);
                if op.result(module, 0).ty(module) == ty {
                    return Ok(());
                }
                Err(format!("expects the function's type, '{}'", ty.display(module)))
            })
            .with(Syntax::format("-> result", "attr-dict $value `:` type($result)").named(&["f"]))
    }
}
