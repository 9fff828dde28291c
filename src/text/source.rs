//! A text to be parsed.

use super::Diagnostic;
use super::parse::{Locations, Parser};
use crate::ir::{Context, Location, Module};

const SPLIT_MARKER: &str = "// -----";

/// MLIR text, with the name by which locations and errors refer to it.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub(super) name: &'a str,
    pub(super) text: &'a str,
    pub(super) first_line: u32,
}

impl<'a> Source<'a> {
    /// The whole of the file `name`.
    pub fn new(name: &'a str, text: &'a str) -> Self {
        Self { name, text: text.strip_prefix('\u{feff}').unwrap_or(text), first_line: 1 }
    }

    /// The file's name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The text.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The parts between the lines that hold `// -----`. They keep their line numbers.
    pub fn split(&self) -> Vec<Self> {
        let mut parts = Vec::new();
        let (mut start, mut end, mut first_line, mut next) =
            (0, 0, self.first_line, self.first_line);
        for line in self.text.split_inclusive(['\n', '\r']) {
            end += line.len();
            next += u32::from(line.ends_with('\n'));
            if line.trim() == SPLIT_MARKER {
                parts.push(Self { text: &self.text[start..end - line.len()], first_line, ..*self });
                (start, first_line) = (end, next);
            }
        }
        parts.push(Self { text: &self.text[start..], first_line, ..*self });
        parts
    }

    /// Parses and verifies. Ops that are not in one `module` are put in one.
    pub fn parse(&self, context: &Context) -> Result<Module, Diagnostic> {
        let module = self.parse_unverified(context)?;
        let Err(fault) = module.verify() else { return Ok(module) };
        // The op's `loc(…)` may point anywhere. Parsing again makes the same handles.
        drop(module);
        let module = Parser::run(self, context, Locations::OfText)?;
        Err(self.diagnose(&module, fault.op.location(&module), fault.message))
    }

    /// Parses without verifying. Only the printer and the verifier accept an invalid module.
    pub fn parse_unverified(&self, context: &Context) -> Result<Module, Diagnostic> {
        Parser::run(self, context, Locations::AsWritten)
    }

    /// An error at `location`, with the source line if the location is in this text.
    pub fn diagnose(
        &self,
        module: &Module,
        location: Location,
        message: impl Into<String>,
    ) -> Diagnostic {
        let Some(range) = location.file_range(module) else {
            return Diagnostic::of_file(self.name, message.into());
        };
        let diagnostic = self.diagnostic(range.start_line, range.start_column, message.into());
        match range.file.as_str(module) {
            file if file == self.name => diagnostic,
            file => Diagnostic { file: file.into(), source_line: String::new(), ..diagnostic },
        }
    }

    pub(crate) fn diagnose_offset(&self, offset: usize, message: String) -> Diagnostic {
        let before = &self.text.as_bytes()[..offset];
        let line = self.first_line + before.iter().filter(|&&byte| byte == b'\n').count() as u32;
        let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count() as u32 + 1;
        self.diagnostic(line, column, message)
    }

    fn diagnostic(&self, line: u32, column: u32, message: String) -> Diagnostic {
        let text =
            line.checked_sub(self.first_line).and_then(|n| self.text.lines().nth(n as usize));
        let source_line = text.unwrap_or_default().into();
        Diagnostic { file: self.name.into(), line, column, message, source_line }
    }
}
