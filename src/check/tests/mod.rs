//! Tests of how inputs are chosen. A verdict rarely shows that, so they look at the parts.

mod budget;
mod choice;
mod hints;
mod random;
mod shrink;
mod trial;
mod values;

use std::collections::BTreeSet;

use super::choice::Chooser;
use super::hints::Hints;
use super::input::Input;
use super::pairing::{self, Pair};
use super::{Number, Options, Values};
use crate::ir::Module;

/// The function `@f` of a text, paired with itself.
struct Subject {
    module: Module,
    pair: Pair,
    options: Options,
}

impl Subject {
    /// `%c0` to `%c9` are `index` constants after `CONSTANTS`.
    #[track_caller]
    fn with(text: &str, options: Options) -> Self {
        let constants = (0..10).map(|it| format!("%c{it} = arith.constant {it} : index "));
        let module = crate::parse(&text.replace("CONSTANTS", &String::from_iter(constants)));
        let (module, options) = (module.unwrap(), Options { entries: vec!["f".into()], ..options });
        let pair = pairing::pair([&module; 2], &options).entries.remove(0).unwrap();
        Self { module, pair, options }
    }

    #[track_caller]
    fn new(arguments: &str, body: &str) -> Self {
        Self::given(arguments, body, &[])
    }

    #[track_caller]
    fn given(arguments: &str, body: &str, given: &[(usize, &str)]) -> Self {
        let text = format!("func.func @f({arguments}) {{ CONSTANTS {body} return }}");
        let arguments = given.iter().map(|&(position, it)| (position, it.parse().unwrap()));
        Self::with(&text, Options { arguments: arguments.collect(), ..Options::default() })
    }

    fn hints(&self) -> Hints {
        Hints::new([&self.module; 2], &self.pair, &mut Default::default())
    }

    fn chooser(&self) -> Chooser<'_> {
        Chooser::new(&self.pair.parameters, self.hints(), &self.options)
    }
}

/// The arguments as `--arg` takes them.
fn show(input: &Input) -> String {
    super::argument::join(&input.arguments, " ")
}

/// The value of an integer scalar.
#[track_caller]
fn int(input: &Input, position: usize) -> i128 {
    match input.arguments[position].values {
        Some(Values::Constant(Number::Int(value))) => value,
        _ => panic!("{}", show(input)),
    }
}

fn set<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeSet<T> {
    items.into_iter().collect()
}
