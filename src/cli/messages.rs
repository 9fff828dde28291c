//! Errors and notes on standard error. They have colour only on a terminal.

use std::fmt::Display;
use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};

use super::Status;
use crate::ir::{Location, Module};
use crate::text::Diagnostic;

const BOLD: Style = Style::new().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();
const NOTE: Style = AnsiColor::Cyan.on_default().bold();

/// Why a subcommand ends early.
#[derive(Debug)]
pub(super) enum Failure {
    /// Bad input, at a place in a file.
    Located(Diagnostic),
    /// Bad input or usage.
    Plain(String),
    /// Whoever reads the output has seen enough.
    ClosedPipe,
    /// Everything has been said already.
    Reported(Status),
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Located(diagnostic)
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Plain(message)
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        _ = error.print();
        Self::Reported(Status::BadInput)
    }
}

impl From<io::Error> for Failure {
    /// For an error in writing to standard output.
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Plain(format!("cannot write the output: {error}")),
        }
    }
}

impl Failure {
    /// Says what is wrong, and returns the exit status.
    pub(super) fn report(self) -> Status {
        match self {
            Self::Located(diagnostic) => {
                let text = diagnostic.to_string();
                let (place, rest) = text.split_once(" error: ").unwrap_or(("", &text));
                say(format_args!("{BOLD}{place}{BOLD:#} {ERROR}error:{ERROR:#} {rest}"));
            }
            Self::Plain(message) => say(format_args!("{ERROR}error:{ERROR:#} {message}")),
            Self::ClosedPipe => return Status::Fine,
            Self::Reported(status) => return status,
        }
        Status::BadInput
    }
}

/// Writes a line to standard error, in one piece. If that fails, there is nobody left to tell.
pub(super) fn say(line: impl Display) {
    let mut piece =
        anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stderr()));
    _ = writeln!(piece, "{line}");
    _ = io::stderr().write_all(&piece.into_inner());
}

/// Writes `file:line:column: kind: message`.
pub(super) fn note(module: &Module, location: Location, kind: &str, message: impl Display) {
    let place = location.file_range(module).map(|range| {
        format!("{}:{}:{}: ", range.file.as_str(module), range.start_line, range.start_column)
    });
    let place = place.unwrap_or_default();
    say(format_args!("{BOLD}{place}{BOLD:#}{NOTE}{kind}:{NOTE:#} {message}"));
}
