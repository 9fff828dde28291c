//! What a tool that has failed says of why.

use super::finding::{Fault, Kind};
use super::subject::Outcome;

/// An error in MLIR's form: `file:line:column: error: message`, above the line that it names.
pub(super) struct Error<'s> {
    pub(super) line: Option<usize>,
    pub(super) quote: &'s str,
    message: &'s str,
}

pub(super) fn errors(stderr: &str) -> Vec<Error<'_>> {
    let pairs = stderr.lines().zip(stderr.lines().skip(1).chain([""]));
    let errors = pairs.filter_map(|(text, quote)| {
        let (place, message) = text.split_once(": error: ")?;
        let line = place.rsplit(':').nth(1).and_then(|line| line.parse().ok());
        Some(Error { line, quote, message })
    });
    errors.collect()
}

impl Error<'_> {
    /// A tool that lacks a dialect of its input has not got as far as transforming it.
    pub(super) fn outcome(&self) -> Outcome {
        const UNKNOWN: [&str; 3] =
            ["not found for custom op", "' is unknown", "parsed with an unregistered dialect"];
        match UNKNOWN.iter().any(|words| self.message.contains(words)) {
            true => {
                Outcome::Unreadable(format!("the tool cannot read its input: {}", self.message))
            }
            false => Outcome::Failed(Fault::new(Kind::Invalid, self.message)),
        }
    }
}

/// What best tells one crash from another: its message, or else the top of its stack.
pub(super) fn cause(stderr: &str) -> String {
    const MARKERS: [&str; 4] = ["Assertion", "UNREACHABLE", "ERROR: ", "panicked at"];
    let message = stderr.lines().find(|line| MARKERS.iter().any(|marker| line.contains(marker)));
    let functions = stderr.lines().filter_map(|line| {
        let (_, function) = line.split_once(" 0x")?.1.split_once(' ')?;
        function
            .split(['(', '<'])
            .next()
            .filter(|name| name.contains("::") && !name.contains("::sys::"))
    });
    let stack = functions.take(3).collect::<Vec<_>>().join(" from ");
    let last = stderr.lines().rfind(|line| !line.trim().is_empty());
    match message.or((!stack.is_empty()).then_some(&stack)).or(last) {
        Some(cause) => format!(": {:.300}", cause.trim()),
        None => String::new(),
    }
}
