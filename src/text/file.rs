//! Reading a file.

use std::io;
use std::path::Path;

use super::{Diagnostic, Source};

/// The text of a file, with its name.
///
/// ```
/// use loopwright::{Context, text::SourceFile};
///
/// let module = SourceFile::read("examples/sum.mlir")?.source().parse(&Context::default())?;
/// # Ok::<(), loopwright::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
pub struct SourceFile {
    name: String,
    text: String,
}

impl SourceFile {
    /// Reads the file at `path`, which must hold UTF-8.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::new(path.as_ref().display().to_string(), std::fs::read_to_string(path))
    }

    /// Reads standard input to its end.
    pub fn read_stdin() -> Result<Self, ReadError> {
        Self::new("<stdin>".into(), io::read_to_string(io::stdin()))
    }

    fn new(name: String, text: io::Result<String>) -> Result<Self, ReadError> {
        match text {
            Ok(text) => Ok(Self { name, text }),
            Err(cause) => Err(ReadError { name, cause }),
        }
    }

    /// The text, ready to be parsed.
    pub fn source(&self) -> Source<'_> {
        Source::new(&self.name, &self.text)
    }
}

/// A file that cannot be read. It converts to a [`Diagnostic`], or to an [`io::Error`] that names it.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.diagnostic())]
pub struct ReadError {
    name: String,
    cause: io::Error,
}

impl ReadError {
    fn diagnostic(&self) -> Diagnostic {
        let message = match self.cause.kind() {
            io::ErrorKind::InvalidData => {
                "the file is not UTF-8 text; convert it if it is bytecode or in another encoding"
                    .into()
            }
            _ => format!("cannot read the file: {}", self.cause),
        };
        Diagnostic::of_file(&self.name, message)
    }
}

impl From<ReadError> for Diagnostic {
    fn from(error: ReadError) -> Self {
        error.diagnostic()
    }
}

impl From<ReadError> for io::Error {
    fn from(error: ReadError) -> Self {
        Self::new(error.cause.kind(), error)
    }
}
