//! What is checked, and on which inputs.

use std::collections::BTreeMap;

use super::{Argument, ShellCommand};

/// How [`compare`](super::compare) works. Change the fields of the default that you need.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The functions to check. If there are none, every public one is checked.
    pub entries: Vec<Entry>,
    /// What is known of the arguments, by their positions. It holds in each function that is checked.
    pub arguments: BTreeMap<usize, Argument>,
    /// Never lets two memref arguments overlap, unless `arguments` says that they do.
    pub assume_no_alias: bool,
    /// Picks the inputs, and what unknown ops return.
    pub seed: u64,
    /// The most steps of one run of the first program: 50 million by default.
    pub fuel: u64,
    /// How many inputs a function gets: 64 by default. It gets up to eight times as many while
    /// some of its code is unreached, and fewer if its runs are long.
    pub inputs: usize,
    /// Lets two floats differ by this share of the larger one, or of 1 if that is larger still.
    pub float_tolerance: Option<f64>,
    /// Fills the buffers that the programs allocate, and compares what they hold at the end.
    pub observe_allocations: bool,
    /// A command through which both modules are piped first.
    pub lower: Option<ShellCommand>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            arguments: BTreeMap::new(),
            assume_no_alias: false,
            seed: 0,
            fuel: 50_000_000,
            inputs: 64,
            float_tolerance: None,
            observe_allocations: false,
            lower: None,
        }
    }
}

/// A function to check, by its names as a [`Report`](super::Report) gives them. The first `@` may
/// be left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its name in the first module.
    pub before: String,
    /// Its name in the second.
    pub after: String,
}

impl From<&str> for Entry {
    /// Reads `OLD=NEW`, or one name for both.
    fn from(text: &str) -> Self {
        let (before, after) = text.split_once('=').unwrap_or((text, text));
        Self { before: before.into(), after: after.into() }
    }
}
