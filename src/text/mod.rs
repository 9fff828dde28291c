//! MLIR's textual form: reading it, printing it, and declaring an op's [`Syntax`].
//!
//! Nothing here knows an op by name. [`Source`] parses, [`PrintOptions`] prints, and every handle
//! has a `display` method.

mod diagnostic;
mod enumeration;
mod file;
mod float;
mod format;
mod inherent;
mod parse;
mod print;
mod source;
mod syntax;

pub use diagnostic::Diagnostic;
pub use enumeration::Enumeration;
pub use file::{ReadError, SourceFile};
pub use parse::{Argument, Operand, Operands, Parsed, ParsedOp, Parser, SyntaxError};
pub use print::{PrintOptions, Printer, RegionStyle, ValueNames};
pub use source::Source;
pub use syntax::{ParseFn, PrintFn, Spelling, Syntax};

/// How deeply regions may nest in text, counting that of a `module`.
pub const MAX_REGION_DEPTH: usize = 400;

/// How deeply types, attributes, locations and affine expressions may nest, aliases included.
pub const MAX_NESTING: usize = 200;

/// The widest integer type that may have a literal, since decimal conversion is quadratic.
pub const MAX_LITERAL_WIDTH: u32 = 1 << 16;
