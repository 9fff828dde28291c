//! Types.

use super::Printer;
use super::alias::Item;
use crate::ir::{Attribute, DYNAMIC, Signedness, Type, TypeKind, Value};

impl Printer<'_> {
    /// Prints a type.
    #[inline]
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        self.item(Item::Type(ty))
    }

    /// Prints types, with commas between them.
    pub fn types(&mut self, types: impl IntoIterator<Item = Type>) -> &mut Self {
        self.separated(types, Self::ty)
    }

    /// Prints the types of `values`, with commas between them.
    #[inline]
    pub fn types_of(&mut self, values: &[Value]) -> &mut Self {
        self.types(self.module.types_of(values))
    }

    /// Prints what follows `->`: one type, or any number of them in parentheses.
    pub fn result_types(
        &mut self,
        types: impl IntoIterator<Item = Type, IntoIter: Clone>,
    ) -> &mut Self {
        let types = types.into_iter();
        let mut probe = types.clone();
        match (probe.next(), probe.next()) {
            (Some(ty), None) if ty.as_function(self.module).is_none() => self.ty(ty),
            _ => self.text("(").types(types).text(")"),
        }
    }

    /// Prints `(i32, f32) -> i1`.
    pub fn function_type(
        &mut self,
        inputs: impl IntoIterator<Item = Type>,
        results: impl IntoIterator<Item = Type, IntoIter: Clone>,
    ) -> &mut Self {
        self.text("(").types(inputs).text(") -> ").result_types(results)
    }

    pub(super) fn type_in_full(&mut self, ty: Type) {
        match ty.kind(self.module) {
            &TypeKind::Integer(width, signedness) => {
                let prefix = match signedness {
                    Signedness::Signless => "i",
                    Signedness::Signed => "si",
                    Signedness::Unsigned => "ui",
                };
                self.text(prefix).integer(width.into())
            }
            TypeKind::Index => self.text("index"),
            TypeKind::Float(kind) => self.text(kind.name()),
            TypeKind::None => self.text("none"),
            TypeKind::Complex(part) => self.text("complex<").ty(*part).text(">"),
            TypeKind::Tuple(items) => self.text("tuple<").types(items.iter().copied()).text(">"),
            TypeKind::Function { inputs, results } => {
                self.function_type(inputs.iter().copied(), results.iter().copied())
            }
            TypeKind::Vector { shape, scalable, element } => {
                self.text("vector<").sizes(Some(shape), scalable).ty(*element).text(">")
            }
            TypeKind::Tensor { shape, element, encoding } => {
                self.text("tensor<").sizes(shape.as_deref(), &[]).ty(*element);
                self.parameter(*encoding, Self::attribute).text(">")
            }
            TypeKind::MemRef { shape, element, layout, memory_space } => {
                self.text("memref<").sizes(shape.as_deref(), &[]).ty(*element);
                self.parameter(*layout, Self::attribute)
                    .parameter(*memory_space, Self::short_attribute);
                self.text(">")
            }
            TypeKind::Opaque(text) => self.text("!").text(text),
        };
    }

    fn parameter(
        &mut self,
        value: Option<Attribute>,
        print: fn(&mut Self, Attribute) -> &mut Self,
    ) -> &mut Self {
        match value {
            Some(value) => print(self.text(", "), value),
            None => self,
        }
    }

    fn sizes(&mut self, shape: Option<&[i64]>, scalable: &[bool]) -> &mut Self {
        let Some(shape) = shape else { return self.text("*x") };
        for (index, &size) in shape.iter().enumerate() {
            match scalable.get(index) {
                Some(true) => self.text("[").size(size).text("]x"),
                _ => self.size(size).text("x"),
            };
        }
        self
    }

    pub(super) fn size(&mut self, size: i64) -> &mut Self {
        if size == DYNAMIC { self.text("?") } else { self.integer(size) }
    }
}
