//! What `arith`, `index` and `math` share: an op that applies one scalar function to scalars, or
//! to each element of vectors and tensors, is one row of a table.

pub(super) mod flags;
pub(super) mod fold;
mod meaning;
pub(super) mod signature;

use crate::interp::{Function, Meaning, Operation, ScalarKind};
use crate::ir::{Module, Op, OpDefinition, Traits};
use crate::text::Syntax;
use flags::{Flags, format_with};
use signature::Signature;

/// Declares a dialect's elementwise ops: for each row a builder, and one of
/// `elementwise_definitions()`.
/// A row that ends in `-> ty` takes its result type; the others have their first operand's.
macro_rules! elementwise_ops {
    ($dialect:literal; $($(#[$doc:meta])* $name:ident($($operand:ident),+) $(-> $ty:ident)? = $row:expr;)*) => {
        $(
            $(#[$doc])*
            #[inline]
            pub fn $name(
                b: &mut $crate::rewrite::Builder,
                $($operand: $crate::ir::Value,)+
                $($ty: $crate::ir::Type)?
            ) -> $crate::ir::Value {
                let operands = [$($operand),+];
                let ty = [$($ty,)? operands[0].ty(b)][0];
                b.value(concat!($dialect, ".", stringify!($name)), &operands, ty)
            }
        )*

        fn elementwise_definitions() -> impl Iterator<Item = $crate::ir::OpDefinition> {
            const ROWS: &[(&str, u32, $crate::dialect::elementwise::Row)] = &[$((
                concat!($dialect, ".", stringify!($name)),
                [$(stringify!($operand)),+].len() as u32,
                $row,
            )),*];
            ROWS.iter().map(|&(name, operands, row)| row.define(name, operands))
        }
    };
}
pub(super) use elementwise_ops;

/// What an op's results are functions of.
#[derive(Clone, Copy)]
pub(super) enum Computes {
    One(Function),
    Two(Function, Function),
    /// A function that the op's properties choose.
    Chosen(fn(&Module, Op) -> Function),
}

/// Everything that tells one elementwise op from another.
#[derive(Clone, Copy)]
pub(super) struct Row {
    signature: Signature,
    computes: Computes,
    flags: Flags,
    is_commutative: bool,
    /// Whether compiled code may round it otherwise, so that folding could change a result.
    is_approximate: bool,
    /// Where the signature does not imply it.
    syntax: Option<fn() -> Syntax>,
}

impl Row {
    pub(super) const fn new(signature: Signature, function: Function) -> Self {
        Self::computing(signature, Computes::One(function))
    }

    pub(super) const fn computing(signature: Signature, computes: Computes) -> Self {
        let flags = Flags::None;
        Self {
            signature,
            computes,
            flags,
            is_commutative: false,
            is_approximate: false,
            syntax: None,
        }
    }

    pub(super) const fn with(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    pub(super) const fn commutative(self) -> Self {
        Self { is_commutative: true, ..self }
    }

    pub(super) const fn approximate(self) -> Self {
        Self { is_approximate: true, ..self }
    }

    pub(super) const fn written(self, syntax: fn() -> Syntax) -> Self {
        Self { syntax: Some(syntax), ..self }
    }

    pub(super) fn define(self, name: &str, operands: u32) -> OpDefinition {
        let syntax = self.syntax.map_or_else(|| self.usual_syntax(operands), |syntax| syntax());
        let definition = OpDefinition::new(name)
            .arity(operands, if matches!(self.computes, Computes::Two(..)) { 2 } else { 1 })
            .traits(if self.is_commutative { Traits::COMMUTATIVE } else { Traits::empty() })
            .verify(move |module, op| self.signature.verify(module, op))
            .fold(move |module, op| self.fold(module, op))
            .with(self.flags.spell(syntax))
            .with(Meaning::translate(move |t, op| self.translate(t, op)))
            .with(self);
        let definition =
            self.flags.properties().iter().copied().fold(definition, OpDefinition::property);
        let divides_signed = match self.computes {
            Computes::One(function) => function.divides_signed(),
            _ => None,
        };
        definition.traits(Traits::NO_EFFECT).speculatable_if(move |module, op| {
            let is_safe_divisor = |is_signed| {
                let divisor = fold::uniform_constant(module, op.operand(module, 1));
                divisor.is_some_and(|divisor| divisor != 0 && !(is_signed && divisor == u64::MAX))
            };
            signature::shapes_surely_agree(module, op) && divides_signed.is_none_or(is_safe_divisor)
        })
    }

    fn usual_syntax(self, operands: u32) -> Syntax {
        let flags = self.flags;
        let (signature, format) = match (self.signature, operands) {
            (Signature::Index, _) => {
                ("lhs: index, rhs: index -> result: index", "$lhs `,` $rhs attr-dict")
            }
            (Signature::Test(_), _) => ("in -> result: bool(in)", "$in attr-dict `:` type($in)"),
            (Signature::Uniform(_), 1) => {
                ("in: result -> result", format_with!(flags, "$in", "`:` type($result)"))
            }
            (Signature::Uniform(_), 2) => (
                "lhs: result, rhs: result -> result",
                format_with!(flags, "$lhs `,` $rhs", "`:` type($result)"),
            ),
            (Signature::Uniform(_), _) => (
                "a: result, b: result, c: result -> result",
                format_with!(flags, "$a `,` $b `,` $c", "`:` type($result)"),
            ),
            (_, 1) => ("in -> out", format_with!(flags, "$in", "`:` type($in) `to` type($out)")),
            _ => (
                "in, scale -> out",
                format_with!(
                    flags,
                    "$in `,` $scale",
                    "`:` type($in) `,` type($scale) `to` type($out)"
                ),
            ),
        };
        Syntax::format(signature, format)
    }

    /// What gives the result at `index` of `op`; `None` where the types are not ones to compute on.
    #[inline]
    fn operation(self, module: &Module, op: Op, index: usize) -> Option<Operation> {
        let function = match self.computes {
            Computes::Two(_, second) if index == 1 => second,
            Computes::One(function) | Computes::Two(function, _) => function,
            Computes::Chosen(choose) => choose(module, op),
        };
        let operands = op.operands(module);
        let first = operands[0].ty(module);
        let kind = |ty| Some(ScalarKind::of(module, ty)).filter(|&kind| kind != ScalarKind::Token);
        let input = kind(first).filter(|_| !first.is_memref(module))?;
        let other = |ty| if ty == first { Some(input) } else { kind(ty) };
        Some(Operation {
            function,
            input,
            last_input: other(operands[operands.len() - 1].ty(module))?,
            output: other(op.result(module, index).ty(module))?,
            promises: self.flags.promises(module, op),
        })
    }
}

/// The scalar function that gives the first result of an elementwise `arith`, `index` or `math` op.
/// `None` for any other op, and for integers of over 64 bits and floats that cannot be run.
#[inline]
pub fn operation(module: &Module, op: Op) -> Option<Operation> {
    op.hook::<Row>(module)?.operation(module, op, 0)
}
