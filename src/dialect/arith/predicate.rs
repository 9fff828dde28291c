//! What a comparison asks.

macro_rules! predicates {
    ($(#[$doc:meta])* $kind:ident { $($case:ident $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $kind {
            $(#[doc = concat!("`", $name, "`.")] $case,)*
        }

        impl $kind {
            /// Every predicate, in the order of the numbers that the generic form gives them.
            pub const ALL: &[Self] = &[$(Self::$case),*];
            pub(in crate::dialect) const NAMES: &[&str] = &[$($name),*];

            /// The predicate as it is written.
            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }
    };
}

predicates! {
    /// A comparison of integers, signed (`s`) or unsigned (`u`).
    CmpIPredicate {
        Eq "eq", Ne "ne", Slt "slt", Sle "sle", Sgt "sgt", Sge "sge",
        Ult "ult", Ule "ule", Ugt "ugt", Uge "uge",
    }
}

predicates! {
    /// A comparison of floats, which on a NaN is false if ordered (`o`), true if unordered (`u`).
    CmpFPredicate {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
        Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", Uno "uno", True "true",
    }
}

impl CmpIPredicate {
    /// The predicate that holds exactly where this one does not.
    #[must_use]
    pub fn inverted(self) -> Self {
        use CmpIPredicate::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }

    /// The predicate that gives the same answer with the operands exchanged.
    #[must_use]
    pub fn swapped(self) -> Self {
        use CmpIPredicate::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }

    /// Compares two integers of one width, both sign-extended.
    #[inline]
    pub fn holds(self, lhs: i64, rhs: i64) -> bool {
        match self {
            Self::Eq => lhs == rhs,
            Self::Ne => lhs != rhs,
            Self::Slt => lhs < rhs,
            Self::Sle => lhs <= rhs,
            Self::Sgt => lhs > rhs,
            Self::Sge => lhs >= rhs,
            Self::Ult => (lhs as u64) < rhs as u64,
            Self::Ule => lhs as u64 <= rhs as u64,
            Self::Ugt => lhs as u64 > rhs as u64,
            Self::Uge => lhs as u64 >= rhs as u64,
        }
    }
}
