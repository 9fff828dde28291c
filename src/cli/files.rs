//! Reading the input and writing the output. The path `-` is the standard stream.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::Failure;
use crate::text::{Diagnostic, Source, SourceFile};

fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// The text of an input.
pub(super) struct Input(SourceFile);

impl Input {
    pub(super) fn read(path: &Path) -> Result<Self, Failure> {
        let file =
            if is_standard(path) { SourceFile::read_stdin() } else { SourceFile::read(path) };
        Ok(Self(file.map_err(Diagnostic::from)?))
    }

    pub(super) fn source(&self) -> Source<'_> {
        self.0.source()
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
    let failed = |error: io::Error| {
        let message = format!("cannot write the file: {error}");
        Failure::from(Diagnostic::of_file(&path.display().to_string(), message))
    };
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe cannot be replaced.
        return buffered(&mut File::create(path).map_err(failed)?);
    }
    // A link stays, and what it points to is replaced.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(failed)?;
    let folder = target.parent().unwrap_or(&target);
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path));
    // The error's own text names the draft.
    let mut draft = draft.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => failed(io::Error::other("its folder does not exist")),
        kind => failed(kind.into()),
    })?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions()).map_err(failed)?;
    }
    let value = buffered(draft.as_file_mut())?;
    draft.persist(&target).map_err(|error| failed(error.error))?;
    Ok(value)
}
