//! The ways into the printer.

use std::fmt::{self, Display};
use std::io;

use super::{Printer, ValueNames};
use crate::ir::{AffineExpr, AffineMap, Attribute, Location, Module, Op, Type, Value};

/// How to print. The default is what `mlir-opt` prints by default.
///
/// ```
/// use loopwright::text::PrintOptions;
///
/// let module = loopwright::parse("%0 = arith.constant 1 : i32")?;
/// let generic = PrintOptions { generic: true, ..PrintOptions::default() };
/// assert!(module.display(generic).to_string().contains("\"arith.constant\"() <{value = 1 : i32}>"));
/// # Ok::<(), loopwright::text::Diagnostic>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PrintOptions {
    /// Prints every op in generic form. An invalid module is always printed so.
    pub generic: bool,
    /// Prints the locations.
    pub debug_info: bool,
    /// Skips the verifier. Printing an invalid module in custom syntax may then panic.
    pub assume_verified: bool,
}

struct Shown<F>(F);

impl<F: Fn(&mut fmt::Formatter<'_>) -> fmt::Result> Display for Shown<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0(f)
    }
}

fn utf8(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).expect("the printer writes UTF-8")
}

fn show<'m>(module: &'m Module, print: impl Fn(&mut Printer<'m>)) -> impl Display {
    Shown(move |f: &mut fmt::Formatter<'_>| {
        let mut printer = Printer::new(module, PrintOptions::default());
        print(&mut printer);
        f.pad(utf8(&printer.out))
    })
}

impl Module {
    /// The module's text, which ends with a newline.
    pub fn display(&self, options: PrintOptions) -> impl Display {
        self.root().display_with(self, options)
    }

    /// Writes the module's text in large pieces, so `writer` needs no buffer.
    pub fn write_to(&self, mut writer: impl io::Write, options: PrintOptions) -> io::Result<()> {
        Printer::run(self, options, self.root(), &mut |bytes| writer.write_all(bytes))
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display(PrintOptions::default()).fmt(f)
    }
}

impl Op {
    /// The op's text, with the names that values have in the module's. Finding those takes time in
    /// proportion to the whole module.
    pub fn display(self, module: &Module) -> impl Display {
        self.display_with(module, PrintOptions::default())
    }

    /// As [`display`](Self::display), with options.
    pub fn display_with(self, module: &Module, options: PrintOptions) -> impl Display {
        Shown(move |f: &mut fmt::Formatter<'_>| {
            let sink = &mut |bytes: &[u8]| f.write_str(utf8(bytes)).map_err(io::Error::other);
            Printer::run(module, options, self, sink).map_err(|_| fmt::Error)
        })
    }
}

impl Value {
    /// The value's name in the module's text, such as `%3`. For many names, use [`ValueNames`].
    pub fn display(self, module: &Module) -> impl Display {
        ValueNames::new(module).get(self)
    }
}

impl Type {
    /// The type's text.
    pub fn display(self, module: &Module) -> impl Display {
        show(module, move |printer| printer.type_in_full(self))
    }
}

impl Attribute {
    /// The attribute's text.
    pub fn display(self, module: &Module) -> impl Display {
        show(module, move |printer| printer.attribute_in_full(self, true))
    }
}

impl Location {
    /// The location's text, such as `loc("a.mlir":1:2)`.
    pub fn display(self, module: &Module) -> impl Display {
        show(module, move |printer| _ = printer.text("loc(").location_in_full(self).text(")"))
    }
}

impl Display for AffineExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::affine::expression(f, self, false, 0)
    }
}

impl Display for AffineMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::affine::map(f, self, " -> ", |_| "")
    }
}
