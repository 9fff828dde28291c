//! What a comparison asks.

use crate::dialect::keywords::keywords;
use crate::interp::Test;

keywords! {
    /// A comparison of integers, signed (`s`) or unsigned (`u`).
    CmpIPredicate {
        Eq "eq", Ne "ne", Slt "slt", Sle "sle", Sgt "sgt", Sge "sge",
        Ult "ult", Ule "ule", Ugt "ugt", Uge "uge",
    }
}

keywords! {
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
        self.test().on_ints(lhs as u64, rhs as u64)
    }

    #[inline]
    pub(in crate::dialect) fn test(self) -> Test {
        let orders = [EQ, LT.or(GT), LT, LT.or(EQ), GT, GT.or(EQ)];
        match self as usize {
            signed @ ..6 => orders[signed],
            unsigned => orders[unsigned - 4].or(Test::UNSIGNED),
        }
    }
}

impl CmpFPredicate {
    #[inline]
    pub(super) fn test(self) -> Test {
        let orders = [Test::NEVER, EQ, GT, GT.or(EQ), LT, LT.or(EQ), LT.or(GT), LT.or(EQ).or(GT)];
        match self {
            Self::Uno => Test::UNORDERED,
            Self::True => orders[7].or(Test::UNORDERED),
            _ if self as usize <= 7 => orders[self as usize],
            _ => orders[self as usize - 7].or(Test::UNORDERED),
        }
    }
}

const LT: Test = Test::LESS;
const EQ: Test = Test::EQUAL;
const GT: Test = Test::GREATER;
