//! What the dialects of shaped values share.

pub(super) mod elements;
pub(super) mod fold;
pub(super) mod layout;
pub(super) mod memory;
pub(super) mod query;
pub(super) mod reshape;
pub(super) mod rules;
pub(super) mod run;
pub(super) mod slice;

use crate::text::Syntax;

/// The syntax `%source : from to result`.
pub(super) fn conversion_syntax() -> Syntax {
    Syntax::format("source -> result", "$source attr-dict `:` type($source) `to` type($result)")
}

/// Declares a typed view together with an accessor for each of its parts.
macro_rules! view {
    ($(#[$doc:meta])* $view:ident = $name:literal, |$module:ident, $op:ident| {
        $($(#[$part_doc:meta])* $part:ident: $ty:ty = $read:expr,)*
    }) => {
        $crate::op_view! { $(#[$doc])* $view = $name }

        impl $view {
            $(
                $(#[$part_doc])*
                #[inline]
                pub fn $part(self, $module: &$crate::ir::Module) -> $ty {
                    let $op = *self;
                    $read
                }
            )*
        }
    };
}

/// Leaves a verifier with a message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

pub(super) use {ensure, view};
