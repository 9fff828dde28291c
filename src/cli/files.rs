//! Reading the input and writing the output. The path `-` is the standard stream.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::Failure;
use crate::text::{Diagnostic, Source};

fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

fn file_error(path: &Path, verb: &str, error: io::Error) -> Failure {
    let (file, message) = (path.display().to_string(), format!("cannot {verb} the file: {error}"));
    Diagnostic { file, line: 0, column: 0, message, source_line: String::new() }.into()
}

/// The text of an input.
pub(super) struct Input {
    name: String,
    text: String,
}

impl Input {
    pub(super) fn read(path: &Path) -> Result<Self, Failure> {
        let (name, text) = match is_standard(path) {
            true => (Path::new("<stdin>"), io::read_to_string(io::stdin())),
            false => (path, fs::read_to_string(path)),
        };
        let text = text.map_err(|error| file_error(name, "read", error))?;
        Ok(Self { name: name.display().to_string(), text })
    }

    pub(super) fn source(&self) -> Source<'_> {
        Source::new(&self.name, &self.text)
    }
}

/// Lets `produce` write the output. A file is replaced whole once that succeeds, or else not at all.
pub(super) fn write_output<T>(
    path: &Path,
    produce: impl FnOnce(&mut dyn Write) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let buffered = |output: &mut dyn Write| {
        let mut output = BufWriter::new(output);
        let outcome = produce(&mut output);
        let flushed = output.flush();
        outcome.and_then(|value| Ok(flushed.map(|()| value)?))
    };
    if is_standard(path) {
        return buffered(&mut io::stdout().lock());
    }
    let failed = |error| file_error(path, "write", error);
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe cannot be replaced.
        return buffered(&mut File::create(path).map_err(failed)?);
    }
    // A link stays, and what it points to is replaced.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(failed)?;
    let folder = target.parent().unwrap_or(&target);
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path));
    let mut draft = draft.map_err(|error| failed(error.kind().into()))?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions()).map_err(failed)?;
    }
    let value = buffered(draft.as_file_mut())?;
    draft.persist(&target).map_err(|error| failed(error.error))?;
    Ok(value)
}
