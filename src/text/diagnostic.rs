//! An error at a place in a file.

use std::fmt;

/// Why a text was refused. It displays as `file:line:column: error: message`, above the source
/// line and a caret.
#[derive(Clone, PartialEq, Eq)]
pub struct Diagnostic {
    /// The file's name.
    pub file: String,
    /// The line, from 1; or 0 where the error has no place, as when the file cannot be read.
    pub line: u32,
    /// The column, in bytes from 1.
    pub column: u32,
    /// What is wrong.
    pub message: String,
    /// The text of the line.
    pub source_line: String,
}

impl Diagnostic {
    /// An error that has no place in `file`.
    pub fn of_file(file: &str, message: String) -> Self {
        Self { file: file.into(), line: 0, column: 0, message, source_line: String::new() }
    }
}

/// How many characters of a long line are shown on each side of the caret.
const CONTEXT: usize = 160;

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column, message, source_line } = self;
        if *line == 0 {
            return write!(f, "{file}: error: {message}");
        }
        write!(f, "{file}:{line}:{column}: error: {message}")?;
        if source_line.is_empty() {
            return Ok(());
        }
        let caret =
            source_line.char_indices().take_while(|(at, _)| at + 1 < *column as usize).count();
        let skipped = caret.saturating_sub(CONTEXT);
        // Control characters would act on a terminal.
        let harmless = |c: char| if c.is_control() && c != '\t' { '\u{fffd}' } else { c };
        let shown = || source_line.chars().skip(skipped).map(harmless);
        let text: String = shown().take(caret - skipped + CONTEXT).collect();
        let blank = |c| if c == '\t' { c } else { ' ' };
        let margin: String = shown().take(caret - skipped).map(blank).collect();
        write!(f, "\n{text}\n{margin}^")
    }
}

/// The same as `Display`, so that `unwrap` and `main` show something that a person can read.
impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}
