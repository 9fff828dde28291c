//! The generator as an input for `arbitrary`, `proptest` and `quickcheck`.

use std::fmt::{self, Debug};

use super::Options;
use crate::ir::Module;

/// A generated program with the bytes that describe it, so that shrinking them shrinks it.
///
/// With the cargo features of those names, it implements the `Arbitrary` traits of `arbitrary`,
/// `proptest` and `quickcheck`. Its `Debug` form is the program's text.
#[derive(Clone)]
pub struct Program {
    /// The program.
    pub module: Module,
    /// What [`Options::program_from_bytes`] makes it from.
    pub bytes: Vec<u8>,
}

impl Program {
    /// The program that `bytes` describe.
    pub fn new(options: &Options, bytes: Vec<u8>) -> Self {
        Self { module: options.program_from_bytes(&bytes), bytes }
    }

    /// A `proptest` strategy for programs with these options.
    #[cfg(feature = "proptest")]
    pub fn strategy(options: Options) -> impl proptest::strategy::Strategy<Value = Self> {
        use proptest::prelude::{Strategy, any};
        let most = options.useful_bytes();
        // The length comes first, so that it shrinks by bisection and not a byte at a time.
        let parts = (0..=most, proptest::collection::vec(any::<u8>(), most));
        parts.prop_map(move |(length, bytes)| Self::new(&options, bytes[..length].into()))
    }
}

impl Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}", self.module)
    }
}

#[cfg(feature = "arbitrary")]
impl<'a> arbitrary::Arbitrary<'a> for Program {
    fn arbitrary(input: &mut arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self::new(&Options::default(), input.arbitrary::<&[u8]>()?.into()))
    }

    fn arbitrary_take_rest(input: arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self::new(&Options::default(), input.take_rest().into()))
    }
}

#[cfg(feature = "proptest")]
impl proptest::arbitrary::Arbitrary for Program {
    type Parameters = Options;
    type Strategy = proptest::strategy::BoxedStrategy<Self>;

    fn arbitrary_with(options: Options) -> Self::Strategy {
        proptest::strategy::Strategy::boxed(Self::strategy(options))
    }
}

#[cfg(feature = "quickcheck")]
impl quickcheck::Arbitrary for Program {
    fn arbitrary(random: &mut quickcheck::Gen) -> Self {
        let options = Options::default();
        // `quickcheck` favours 0 and 255, which would end most programs early or repeat them.
        let seed = (0..4).fold(0, |seed, _| super::choices::scramble(seed, u64::arbitrary(random)));
        Self::new(&options, super::choices::expand(seed, options.useful_bytes()))
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        Box::new(self.bytes.shrink().map(|bytes| Self::new(&Options::default(), bytes)))
    }
}
