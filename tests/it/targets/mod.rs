//! The fuzz targets. Each is a function of bytes that panics on a fault; `fuzz/` drives them with
//! libFuzzer, and the tests with seeded bytes. They use nothing from the other test modules.

pub mod clean_up;
pub mod dependences;
pub mod edits;
pub mod invariants;
pub mod nests;
pub mod new_yields;
pub mod order;
pub mod patterns;
pub mod pipeline;
pub mod text;

use arbitrary::Unstructured;
use loopwright::Module;
use loopwright::check::{self, CheckError};

/// Whether `after` refines `before`, on few inputs and with little fuel; `None` if nothing was seen.
pub fn refines(before: &Module, after: &Module) -> Option<bool> {
    let mut options = check::Options::default();
    (options.inputs, options.fuel) = (4, 20_000);
    match check::compare(before, after, &options).expect("nothing is set up").into_result() {
        Ok(()) => Some(true),
        Err(CheckError::Differs(_)) => Some(false),
        Err(CheckError::Inconclusive(_)) => None,
    }
}

/// A number below `count`, which is positive. 0 once the bytes have run out.
pub fn below(bytes: &mut Unstructured<'_>, count: usize) -> usize {
    bytes.choose_index(count).unwrap_or(0)
}

/// One of `items`, if there are any.
pub fn pick<T: Copy>(bytes: &mut Unstructured<'_>, items: &[T]) -> Option<T> {
    bytes.choose(items).ok().copied()
}
