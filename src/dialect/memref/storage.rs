//! Ops that make and free buffers.

use smallvec::smallvec;

use crate::dialect::builtin::{VISIBILITY, is_string, is_unit, verify_symbol};
use crate::dialect::mixed::count_dynamic;
use crate::dialect::shaped::layout::explicit_layout;
use crate::dialect::shaped::rules::{ALIGNMENT, Family::MemRef, shape_of, verify_indices};
use crate::dialect::shaped::{ensure, run, view};
use crate::interp::{Global, Initial, Meaning, Storage};
use crate::ir::{
    Attribute, AttributeKind, DYNAMIC, Effect, Module, Op, OpDefinition, OpView, Property, Shape,
    SymbolTables, Traits, Type, Value, Verdict,
};
use crate::rewrite::Builder;
use crate::text::{Parsed, ParsedOp, Parser, Printer, Spelling, Syntax};

pub(super) fn definitions() -> [OpDefinition; 5] {
    [
        define_allocation(AllocOp::NAME, &["alloc"], Storage::Heap).verify(verify_allocation),
        define_alloca(),
        define_dealloc(),
        define_global(),
        define_get_global(),
    ]
}

view! {
    /// `memref.alloc`: a new buffer, which lives until it is deallocated.
    AllocOp = "memref.alloc", |module, op| {
        /// The size of each dimension that is `?` in the type.
        dynamic_sizes: &[Value] = op.operand_segment(module, 0),
    }
}

/// A new, uninitialised buffer of the type `ty`, with a size for each `?` in its shape.
pub fn alloc(b: &mut Builder, ty: Type, dynamic_sizes: &[Value]) -> Value {
    b.op(AllocOp::NAME).operand_segments(&[dynamic_sizes, &[]]).value(ty)
}

fn define_allocation(name: &str, result_name: &'static [&str], storage: Storage) -> OpDefinition {
    OpDefinition::new(name)
        .operand_segments(2)
        .results(1..=1)
        .property(ALIGNMENT)
        .effects(|m, op| smallvec![Effect::Allocate(op.result(m, 0))])
        .with(
            Syntax::format(
                "sizes*: index, symbols*: index -> memref",
                "`(` $sizes `)` (`` `[` $symbols^ `]`)? attr-dict `:` type($memref)",
            )
            .named(result_name),
        )
        .with(Meaning::evaluate(move |step| {
            let m = step.module();
            let result = step.op().result(m, 0);
            let sizes = run::resolve(step, 0, shape_of(m, result))?;
            step.allocate(result.ty(m), &sizes, storage)
        }))
}

fn verify_allocation(m: &Module, op: Op) -> Verdict {
    MemRef.verify_dynamic_sizes(m, op, op.operand_segment(m, 0))?;
    let symbols = match explicit_layout(m, op.result(m, 0).ty(m)).map(|layout| layout.kind(m)) {
        None => 0,
        Some(AttributeKind::AffineMap(map)) => map.symbols as usize,
        Some(AttributeKind::Strided { strides, offset }) => {
            count_dynamic(strides) + usize::from(*offset == DYNAMIC)
        }
        Some(_) => op.operand_segment(m, 1).len(),
    };
    verify_indices(m, op.operand_segment(m, 1), symbols, "symbols of its layout")
}

view! {
    /// `memref.alloca`: a new buffer, which lives until the innermost allocation scope ends.
    AllocaOp = "memref.alloca", |module, op| {
        /// The size of each dimension that is `?` in the type.
        dynamic_sizes: &[Value] = op.operand_segment(module, 0),
    }
}

/// Like [`alloc`], but the buffer is freed when the innermost allocation scope ends.
pub fn alloca(b: &mut Builder, ty: Type, dynamic_sizes: &[Value]) -> Value {
    b.op(AllocaOp::NAME).operand_segments(&[dynamic_sizes, &[]]).value(ty)
}

fn define_alloca() -> OpDefinition {
    define_allocation(AllocaOp::NAME, &["alloca"], Storage::Stack).verify(|m, op| {
        let may_be_scope = |op: Op| op.has_traits(m, Traits::ALLOCATION_SCOPE) || op.is_opaque(m);
        ensure!(op.ancestors(m).any(may_be_scope), "must be in an allocation scope");
        verify_allocation(m, op)
    })
}

view! {
    /// `memref.dealloc`: frees a buffer that `memref.alloc` made.
    DeallocOp = "memref.dealloc", |module, op| {
        /// The buffer.
        memref: Value = op.operand(module, 0),
    }
}

/// Frees `memref`.
pub fn dealloc(b: &mut Builder, memref: Value) -> DeallocOp {
    DeallocOp::wrap(b.op(DeallocOp::NAME).operands(&[memref]).build())
}

fn define_dealloc() -> OpDefinition {
    OpDefinition::new(DeallocOp::NAME)
        .arity(1, 0)
        .effects(|m, op| smallvec![Effect::Free(op.operand(m, 0))])
        .verify(|m, op| MemRef.element(m, op.operand(m, 0), "operand").map(drop))
        .with(Syntax::format("memref", "$memref attr-dict `:` type($memref)"))
        .with(Meaning::evaluate(|step| step.deallocate(step.view(0)?.buffer)))
}

view! {
    /// `memref.global`: a buffer with a name, which lives as long as the program.
    GlobalOp = "memref.global", |module, op| {
        /// The type of the buffer.
        ty: Type = op.property(module, "type").and_then(|ty| ty.as_type(module)).expect("verified"),
        /// The elements, or [`Attribute::UNIT`] if uninitialised; `None` if defined elsewhere.
        initial_value: Option<Attribute> = op.property(module, "initial_value"),
        /// Whether a write to the buffer is undefined behaviour.
        is_constant: bool = op.property(module, "constant").is_some(),
    }
}

/// A private global buffer. `initial_value` is as [`GlobalOp::initial_value`] returns it.
pub fn global(
    b: &mut Builder,
    name: &str,
    ty: Type,
    initial_value: Option<Attribute>,
    is_constant: bool,
) -> GlobalOp {
    let (name, private, ty) = (b.string_attr(name), b.string_attr("private"), b.type_attr(ty));
    let op = b.op(GlobalOp::NAME).property("sym_name", name).property("sym_visibility", private);
    let op = op.property("type", ty).property("initial_value", initial_value);
    GlobalOp::wrap(op.property("constant", is_constant.then_some(Attribute::UNIT)).build())
}

fn define_global() -> OpDefinition {
    OpDefinition::new(GlobalOp::NAME)
        .property(Property::required("sym_name", is_string))
        .property(VISIBILITY)
        .property(Property::required("type", |m, ty| {
            ty.as_type(m).is_some_and(|ty| is_static_memref(m, ty))
        }))
        .property(Property::optional("initial_value", |_, _| true))
        .property(Property::optional("constant", is_unit))
        .property(ALIGNMENT)
        .verify(|m, op| {
            verify_symbol(m, op)?;
            let global = GlobalOp::wrap(op);
            let contents = |ty: Type| (ty.shape(m), ty.element(m));
            let fits = global.initial_value(m).is_none_or(|value| {
                value == Attribute::UNIT
                    || value.ty(m).filter(|ty| ty.is_tensor(m)).map(contents)
                        == Some(contents(global.ty(m)))
            });
            ensure!(fits, "expects a tensor with its shape and element type");
            Ok(())
        })
        .with(Syntax::custom(parse_global, print_global))
        .with(Meaning::global(|m, op| {
            let op = GlobalOp::wrap(op);
            let initial = match op.initial_value(m) {
                None => Initial::External,
                Some(Attribute::UNIT) => Initial::Uninitialized,
                Some(elements) => Initial::Elements(elements),
            };
            Global { ty: op.ty(m), initial, is_constant: op.is_constant(m) }
        }))
}

/// Reads `"private" constant @name : memref<2xf32> = dense<1.0>`, where the value's type is implied.
fn parse_global(p: &mut Parser, op: &mut ParsedOp) -> Parsed<()> {
    if p.at("\"") {
        let visibility = p.attribute()?;
        p.set_property(op, "sym_visibility", visibility);
    }
    if p.eat("constant") {
        p.set_property(op, "constant", Attribute::UNIT);
    }
    let name = p.spelled(Spelling::SymbolName)?;
    p.set_property(op, "sym_name", name);
    p.expect(":")?;
    let (at, ty) = (p.position(), p.ty()?);
    if !is_static_memref(p.module(), ty) {
        return Err(p.error_at(at, "expected a memref type of static shape"));
    }
    let m = p.module();
    let (shape, element) = (Shape::from(ty.shape(m).unwrap_or_default()), ty.element_or_self(m));
    let (tensor, ty) = (m.tensor_type(&shape, element), m.type_attr(ty));
    p.set_property(op, "type", ty);
    if p.eat("=") {
        let value =
            if p.eat("uninitialized") { Attribute::UNIT } else { p.attribute_of_type(tensor)? };
        p.set_property(op, "initial_value", value);
    }
    p.attributes(op)
}

fn print_global(p: &mut Printer, op: Op) {
    let (m, op) = (p.module(), GlobalOp::wrap(op));
    if let Some(visibility) = op.property(m, "sym_visibility") {
        p.text(" ").attribute(visibility);
    }
    p.text(if op.is_constant(m) { " constant " } else { " " });
    p.spelled(op.property(m, "sym_name").expect("verified"), Spelling::SymbolName)
        .text(" : ")
        .ty(op.ty(m));
    match op.initial_value(m) {
        None => p,
        Some(Attribute::UNIT) => p.text(" = uninitialized"),
        Some(elements) => p.text(" = ").attribute_without_type(elements),
    }
    .attributes(*op, &["sym_visibility", "constant", "sym_name", "type", "initial_value"]);
}

fn is_static_memref(m: &Module, ty: Type) -> bool {
    ty.is_memref(m) && ty.shape(m).is_some_and(|shape| !shape.contains(&DYNAMIC))
}

view! {
    /// `memref.get_global`: the buffer of a `memref.global`.
    GetGlobalOp = "memref.get_global", |module, op| {
        /// The reference to the global's symbol.
        symbol: Attribute = op.property(module, "name").expect("verified"),
    }
}

impl GetGlobalOp {
    /// The global that the op names.
    pub fn global(self, module: &Module, symbols: &mut SymbolTables) -> Option<GlobalOp> {
        symbols.lookup(module, *self, self.symbol(module))?.downcast(module)
    }
}

/// The buffer of the global `name`, which has the type `ty`.
pub fn get_global(b: &mut Builder, name: &str, ty: Type) -> Value {
    let name = b.symbol_attr(name);
    b.op(GetGlobalOp::NAME).property("name", name).value(ty)
}

fn define_get_global() -> OpDefinition {
    OpDefinition::new(GetGlobalOp::NAME)
        .arity(0, 1)
        .traits(Traits::PURE)
        .property(Property::required("name", |m, name| name.as_symbol(m).is_some()))
        .verify_symbols(|m, op, symbols| {
            let op = GetGlobalOp::wrap(op);
            let name = op.symbol(m).as_symbol(m).unwrap_or_default();
            let global =
                op.global(m, symbols).ok_or_else(|| format!("finds no global '{name}'"))?;
            ensure!(global.ty(m) == op.result(m, 0).ty(m), "expects the type of '{name}'");
            Ok(())
        })
        .with(Syntax::format("-> memref", "$name `:` type($memref) attr-dict"))
        .with(Meaning::translate(|t, _| {
            let global = t.resolve("name")?;
            t.evaluate(move |step| step.global(global));
            Ok(())
        }))
}
