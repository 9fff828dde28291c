//! Enums that are written as keywords.

/// Declares an enum whose variants are written as keywords, in the order of MLIR's numbers.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $keyword:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $keyword, "`.")] $variant,)*
        }

        impl $name {
            /// Every variant, in the order of the numbers that the generic form gives them.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
            pub(in crate::dialect) const NAMES: &[&str] = &[$($keyword),*];

            /// How it is written.
            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }
    };
}

pub(super) use keywords;
