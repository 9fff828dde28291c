//! The options of a pass: their declaration, and their text `key=value flag list=1,2`.

use std::marker::PhantomData;

/// A type that an option can have.
pub trait OptionValue: Sized {
    /// Reads a value, or says what was expected, as in "a whole number".
    fn parse(text: &str) -> Result<Self, String>;
}

impl OptionValue for bool {
    /// An option that is given without a value is true.
    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "" | "true" | "True" | "TRUE" | "1" => Ok(true),
            "false" | "False" | "FALSE" | "0" => Ok(false),
            _ => Err("true or false".into()),
        }
    }
}

macro_rules! integer_options {
    ($($integer:ty),*) => {$(
        impl OptionValue for $integer {
            fn parse(text: &str) -> Result<Self, String> {
                let range = |_| format!("a whole number from {} to {}", Self::MIN, Self::MAX);
                text.parse().map_err(range)
            }
        }
    )*};
}

integer_options!(i32, i64, u32, u64, usize);

impl OptionValue for String {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.into())
    }
}

impl<T: OptionValue> OptionValue for Option<T> {
    /// The empty text is `None`.
    fn parse(text: &str) -> Result<Self, String> {
        (!text.is_empty()).then(|| T::parse(text)).transpose()
    }
}

impl<T: OptionValue> OptionValue for Vec<T> {
    /// Commas separate the items.
    fn parse(text: &str) -> Result<Self, String> {
        let items = text.split(',').filter(|_| !text.is_empty()).map(|item| T::parse(item.trim()));
        items.collect::<Result<_, _>>().map_err(|item| format!("a list with commas, each {item}"))
    }
}

/// An option of type `T`. Declare it as a constant, hand it to [`Pass::option`](crate::transform::Pass::option),
/// and read it with [`PassRun::option`](crate::transform::PassRun::option).
#[derive(Debug)]
pub struct PassOption<T> {
    pub(super) info: OptionInfo,
    ty: PhantomData<fn() -> T>,
}

/// An option, whatever its type.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OptionInfo {
    /// Its name.
    pub name: &'static str,
    /// Another name for it, such as MLIR's.
    pub alias: Option<&'static str>,
    /// The text of the value that it has unless it is given.
    pub default: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    pub(super) validate: fn(&str) -> Result<(), String>,
}

impl<T: OptionValue> PassOption<T> {
    /// An option that has the value `default` unless it is given.
    pub const fn new(name: &'static str, default: &'static str, summary: &'static str) -> Self {
        let validate = |text: &str| T::parse(text).map(drop);
        let info = OptionInfo { name, alias: None, default, summary, validate };
        Self { info, ty: PhantomData }
    }

    /// This option, with a second name.
    #[must_use]
    pub const fn alias(mut self, alias: &'static str) -> Self {
        self.info.alias = Some(alias);
        self
    }
}

/// The length of the start of `text` that holds no `end` outside quotes and braces; `None` where
/// one of those stays open.
pub(super) fn span_until(text: &str, end: impl Fn(char) -> bool) -> Option<usize> {
    let (mut quote, mut depth) = (None, 0_usize);
    for (at, character) in text.char_indices() {
        match (quote, character) {
            (Some(open), _) => quote = quote.filter(|_| open != character),
            (None, _) if depth == 0 && end(character) => return Some(at),
            (None, '"' | '\'') => quote = Some(character),
            (None, '{') => depth += 1,
            (None, '}') => depth = depth.checked_sub(1)?,
            (None, _) => {}
        }
    }
    (quote.is_none() && depth == 0).then_some(text.len())
}

fn unwrapped(text: &str) -> &str {
    let inside = |(open, close)| text.strip_prefix(open)?.strip_suffix(close);
    [('"', '"'), ('\'', '\''), ('{', '}')].into_iter().find_map(inside).unwrap_or(text)
}

/// The keys and values in `text`; `None` where a quote or brace stays open.
pub(super) fn split(text: &str) -> Option<Vec<(&str, &str)>> {
    let mut pairs = Vec::new();
    let mut rest = unwrapped(text.trim()).trim_start();
    while !rest.is_empty() {
        let (pair, after) = rest.split_at(span_until(rest, char::is_whitespace)?);
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        pairs.push((key, unwrapped(value)));
        rest = after.trim_start();
    }
    Some(pairs)
}
