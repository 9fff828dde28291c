//! Lists of indices of which each is a number or a value, as in `[0, %i, 4]`.
//!
//! An op stores such a list in two parts: an `array<i64: …>` property with [`DYNAMIC`] in the place
//! of each value, and a run of operands.

use smallvec::SmallVec;

use crate::ir::{Attribute, DYNAMIC, Module, Op, Shape, Type, Value, Values, Verdict};

/// An index that is written as a number or as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mixed {
    /// A number, which is not [`DYNAMIC`].
    Static(i64),
    /// A value of type `index`.
    Dynamic(Value),
}

/// A short list of indices.
pub type MixedList = SmallVec<[Mixed; 4]>;

impl From<i64> for Mixed {
    fn from(number: i64) -> Self {
        Self::Static(number)
    }
}

impl From<Value> for Mixed {
    fn from(value: Value) -> Self {
        Self::Dynamic(value)
    }
}

impl Mixed {
    /// The number, or that of a value that is a constant.
    pub fn as_constant(self, module: &Module) -> Option<i64> {
        match self {
            Self::Static(number) => Some(number),
            Self::Dynamic(value) => value.as_constant_int(module),
        }
    }

    /// This index, as a number if it is a constant that can be written as one.
    #[must_use]
    pub fn folded(self, module: &Module) -> Self {
        self.as_constant(module).filter(|&number| number != DYNAMIC).map_or(self, Self::Static)
    }

    /// Whether both are the same value or the same constant.
    pub fn is_same(self, module: &Module, other: Self) -> bool {
        self.folded(module) == other.folded(module)
    }

    /// The list of `numbers`, with the next of `values` for each [`DYNAMIC`].
    pub fn join(numbers: &[i64], values: &[Value]) -> MixedList {
        let mut values = values.iter().copied();
        let item = |&number: &i64| match number {
            DYNAMIC => values.next().map(Self::Dynamic),
            _ => Some(Self::Static(number)),
        };
        numbers.iter().filter_map(item).collect()
    }

    /// The two parts of a list: the inverse of [`join`](Self::join).
    pub fn split(list: &[Self]) -> (Shape, Values) {
        let mut values = Values::new();
        let number = |item: &Self| match *item {
            Self::Static(number) => number,
            Self::Dynamic(value) => {
                values.push(value);
                DYNAMIC
            }
        };
        (list.iter().map(number).collect(), values)
    }

    /// The list that `op` stores in `property` and in its operands `values`.
    pub fn read(module: &Module, op: Op, property: &str, values: &[Value]) -> MixedList {
        Self::join(numbers(module, op, property), values)
    }

    /// A list as an op stores it: the property, and the operands.
    pub fn store(module: &mut Module, list: &[Self]) -> (Attribute, Values) {
        let (numbers, values) = Self::split(list);
        (module.dense_array_attr(Type::I64, &numbers), values)
    }

    /// Checks that `values` are indices, one for each [`DYNAMIC`] in `op`'s `property`.
    pub fn verify(module: &Module, op: Op, property: &str, values: &[Value]) -> Verdict {
        let expected = count_dynamic(numbers(module, op, property));
        if values.len() != expected {
            let found = values.len();
            return Err(format!("expects {expected} value(s) for '{property}', but has {found}"));
        }
        if module.types_of(values).any(|ty| ty != Type::INDEX) {
            return Err(format!("expects the values for '{property}' to be of type 'index'"));
        }
        Ok(())
    }
}

/// The items of `op`'s dense array `property`; none where it is absent.
pub(crate) fn numbers<'m>(module: &'m Module, op: Op, property: &str) -> &'m [i64] {
    op.property(module, property).and_then(|array| array.as_dense_array(module)).unwrap_or_default()
}

/// How many of `numbers` are [`DYNAMIC`].
pub(crate) fn count_dynamic(numbers: &[i64]) -> usize {
    numbers.iter().filter(|&&number| number == DYNAMIC).count()
}
