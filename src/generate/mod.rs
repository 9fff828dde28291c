//! Random programs that are valid, end soon, and have no undefined behaviour.
//!
//! A program has a public `@kernel`, which is well defined for every value of its arguments, and a
//! `@main()`, which calls it on chosen arguments and returns scalars that every effect reaches.
//! Bytes drive each choice. Any bytes give a program, and fewer bytes give a smaller one, so a
//! fuzzer can mutate them and a property test can shrink them.
//!
//! ```
//! let module = loopwright::generate::from_seed(7);
//! assert!(module.verify().is_ok());
//! ```

mod access;
mod adapters;
mod array;
mod bounds;
mod branch;
mod choices;
mod digest;
mod expression;
mod for_loop;
mod generator;
mod mutate;
mod parallel;
mod program;
mod statement;
mod style;
mod subset;
mod while_loop;

pub use adapters::Program;
pub(crate) use choices::{Choices, expand, scramble};
pub use mutate::mutate;

use crate::ir::{Attribute, Context, Module};
use crate::text::Diagnostic;

bitflags::bitflags! {
    /// What programs may hold besides `scf.for`, integer arithmetic and the calls in `@main`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Features: u32 {
        /// `f32` and `f64`.
        const FLOATS = 1;
        /// Induction variables that are not `index`.
        const NARROW_LOOPS = 1 << 1;
        /// Loops that compare unsigned.
        const UNSIGNED_LOOPS = 1 << 2;
        /// `scf.if`, `scf.index_switch` and `scf.execute_region`.
        const BRANCHES = 1 << 3;
        /// `scf.while`.
        const WHILE_LOOPS = 1 << 4;
        /// `scf.parallel` and `scf.forall`.
        const PARALLEL_LOOPS = 1 << 5;
        /// Memrefs: globals, allocations, views, and arguments that may alias.
        const MEMORY = 1 << 6;
        /// Tensors and their slices.
        const TENSORS = 1 << 7;
        /// Vectors and their transfers.
        const VECTORS = 1 << 8;
        /// `affine.apply`, `affine.min` and `affine.max`.
        const AFFINE = 1 << 9;
        /// Calls from the kernel to other functions.
        const CALLS = 1 << 10;
        /// `vector.print`. It is off by default, because what is printed does not reach the results.
        const PRINTS = 1 << 11;
    }
}

impl Default for Features {
    fn default() -> Self {
        Self::all() - Self::PRINTS
    }
}

/// What kind of programs to generate.
#[derive(Clone, Debug)]
pub struct Options {
    /// About how many ops a program has, on average over seeds.
    pub size: usize,
    /// What programs may hold. Each program uses a part of it.
    pub features: Features,
    /// An attribute to put on each loop, for passes that wait for a marker: `NAME` or `NAME=VALUE`.
    /// Generating panics if [`validate`](Self::validate) refuses it.
    pub loop_attribute: Option<String>,
    /// The context of the modules, which must know the built-in dialects.
    pub context: Context,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            size: 50,
            features: Features::default(),
            loop_attribute: None,
            context: Context::default(),
        }
    }
}

impl Options {
    /// Fails if the value of the loop attribute cannot be read.
    pub fn validate(&self) -> Result<(), Diagnostic> {
        self.marker(&mut Module::new(&self.context)).map(drop)
    }

    /// The name and the value of the loop attribute.
    fn marker(&self, module: &mut Module) -> Result<Option<(&str, Attribute)>, Diagnostic> {
        let Some(text) = &self.loop_attribute else { return Ok(None) };
        Ok(Some(match text.split_once('=') {
            Some((name, value)) => (name.trim_end(), module.parse_attribute(value)?),
            None => (text, Attribute::UNIT),
        }))
    }

    /// The program that `bytes` describe.
    pub fn program_from_bytes(&self, bytes: &[u8]) -> Module {
        program::build(self, Choices::new(bytes))
    }

    /// The program of `seed`, which depends on nothing else but these options.
    pub fn program_from_seed(&self, seed: u64) -> Module {
        self.program_from_bytes(&expand(seed, self.useful_bytes()))
    }

    /// The number of the statement that the program of `seed` is built around.
    pub(crate) fn shape_of_seed(&self, seed: u64) -> usize {
        statement::draw_focus(&mut Choices::new(&expand(seed, 8)), self.features)
    }

    /// The number of bytes past which a program hardly grows.
    pub fn useful_bytes(&self) -> usize {
        self.size.saturating_mul(12).saturating_add(200)
    }
}

/// The program that `bytes` describe, with the default [`Options`].
pub fn from_bytes(bytes: &[u8]) -> Module {
    Options::default().program_from_bytes(bytes)
}

/// The program of `seed`, with the default [`Options`].
pub fn from_seed(seed: u64) -> Module {
    Options::default().program_from_seed(seed)
}
