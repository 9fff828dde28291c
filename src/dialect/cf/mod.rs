//! Branches between blocks, and assertions.

mod meaning;
mod switch;

pub use switch::{SwitchOp, switch};

use super::builtin::is_string;
use super::mixed::numbers;
use crate::ir::{
    Block, Context, Effect, Module, Op, OpDefinition, OpView, Property, Traits, Type, Value,
    Verdict,
};
use crate::op_view;
use crate::rewrite::Builder;
use crate::text::{Spelling, Syntax};

op_view! {
    /// `cf.br`: goes to a block, with its operands as the arguments.
    BranchOp = "cf.br"
}

op_view! {
    /// `cf.cond_br`: goes to one of two blocks.
    CondBranchOp = "cf.cond_br"
}

op_view! {
    /// `cf.assert`: stops the program unless a condition holds.
    AssertOp = "cf.assert"
}

/// A block to go to, and the values of its arguments.
pub type Edge<'a> = (Block, &'a [Value]);

/// Builds `cf.br`.
pub fn br(b: &mut Builder<'_>, target: Block, arguments: &[Value]) -> BranchOp {
    BranchOp(b.op(BranchOp::NAME).operands(arguments).successors(&[target]).build())
}

/// Builds `cf.cond_br`.
pub fn cond_br(
    b: &mut Builder<'_>,
    condition: Value,
    if_true: Edge<'_>,
    if_false: Edge<'_>,
) -> CondBranchOp {
    let op = b.op(CondBranchOp::NAME).operand_segments(&[&[condition], if_true.1, if_false.1]);
    CondBranchOp(op.successors(&[if_true.0, if_false.0]).build())
}

/// Builds `cf.assert`.
pub fn assert(b: &mut Builder<'_>, condition: Value, message: &str) -> AssertOp {
    let message = b.string_attr(message);
    AssertOp(b.op(AssertOp::NAME).operands(&[condition]).property("msg", message).build())
}

impl BranchOp {
    /// Where it goes.
    pub fn edge(self, module: &Module) -> Edge<'_> {
        (self.successors(module)[0], self.operands(module))
    }
}

impl CondBranchOp {
    /// The `i1` that chooses.
    pub fn condition(self, module: &Module) -> Value {
        self.operand(module, 0)
    }

    /// Where it goes if the condition is `value`.
    pub fn edge(self, module: &Module, value: bool) -> Edge<'_> {
        let index = usize::from(!value);
        (self.successors(module)[index], self.operand_segment(module, index + 1))
    }
}

impl AssertOp {
    /// The `i1` that must be true.
    pub fn condition(self, module: &Module) -> Value {
        self.operand(module, 0)
    }

    /// What is reported if it is not; empty if that is not UTF-8.
    pub fn message(self, module: &Module) -> &str {
        self.property(module, "msg").and_then(|message| message.as_str(module)).unwrap_or_default()
    }
}

/// The edges of a `cf` branch, in the order of its successors. `None` for any other op.
pub fn edges(module: &Module, op: Op) -> Option<Vec<Edge<'_>>> {
    match op.name(module) {
        BranchOp::NAME => Some(vec![BranchOp(op).edge(module)]),
        CondBranchOp::NAME => {
            Some([true, false].map(|value| CondBranchOp(op).edge(module, value)).into())
        }
        _ => Some(op.downcast::<SwitchOp>(module)?.edges(module).collect()),
    }
}

/// Defines the `cf` ops in `context`.
pub(super) fn register(context: &mut Context) {
    let mut register = |definition| context.register(meaning::attach(definition));
    let branch = |name| OpDefinition::new(name).traits(Traits::TERMINATOR | Traits::PURE);
    register(
        branch(BranchOp::NAME)
            .operands(..)
            .successors(1..=1)
            .verify(|module, op| verify_edges(module, [BranchOp(op).edge(module)]))
            .with(Syntax::format(
                "values*",
                "successor (`(` $values^ `:` type($values) `)`)? attr-dict",
            )),
    );
    let syntax = Syntax::format(
        "condition: i1, if_true*, if_false*",
        "$condition (`weights` `(` $branch_weights^ `)`)? `,`
         successor (`(` $if_true^ `:` type($if_true) `)`)? `,`
         successor (`(` $if_false^ `:` type($if_false) `)`)? attr-dict",
    );
    register(
        branch(CondBranchOp::NAME)
            .operand_segments(3)
            .successors(2..=2)
            .property(Property::optional("branch_weights", |module, weights| {
                weights.is_dense_array_of(module, Type::I32)
            }))
            .verify(verify_cond_br)
            .with(syntax.spell("branch_weights", Spelling::Array(Type::I32))),
    );
    register(SwitchOp::define(branch(SwitchOp::NAME)));
    register(
        OpDefinition::new(AssertOp::NAME)
            .arity(1, 0)
            .property(Property::required("msg", is_string))
            .effects(|_, _| smallvec::smallvec![Effect::Output])
            .verify(|module, op| expect_condition(module, op.operands(module)))
            .with(Syntax::format("condition: i1", "$condition `,` $msg attr-dict")),
    );
}

fn expect_condition(module: &Module, values: &[Value]) -> Verdict {
    if module.types_of(values).eq([Type::I1]) {
        Ok(())
    } else {
        Err("expects one i1 condition".into())
    }
}

fn verify_cond_br(module: &Module, op: Op) -> Verdict {
    expect_condition(module, op.operand_segment(module, 0))?;
    if !matches!(numbers(module, op, "branch_weights"), [] | [_, _]) {
        return Err("expects two weights".into());
    } else if numbers(module, op, "branch_weights") == [0, 0] {
        return Err("expects a weight that is not zero".into());
    }
    verify_edges(module, [true, false].map(|value| CondBranchOp(op).edge(module, value)))
}

fn verify_edges<'m>(module: &Module, edges: impl IntoIterator<Item = Edge<'m>>) -> Verdict {
    let is_wrong =
        |(block, values): Edge<'_>| block.argument_types(module).ne(module.types_of(values));
    match edges.into_iter().position(is_wrong) {
        Some(index) => {
            Err(format!("passes successor #{index} values that do not match its arguments"))
        }
        None => Ok(()),
    }
}
