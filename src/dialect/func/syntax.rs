//! The syntax of the `func` ops that no format describes.

use smallvec::SmallVec;

use super::function::{ARGUMENT_ATTRIBUTES, RESULT_ATTRIBUTES};
use super::{CallIndirectOp, FuncOp};
use crate::dialect::builtin::VISIBILITY;
use crate::ir::{Attribute, Op, OpView, Type, Types};
use crate::text::{
    Argument, Operands, Parsed, ParsedOp, Parser, Printer, RegionStyle, Spelling, Syntax,
};

/// `func.func private @f(%a: i32 {my.attribute}) -> i32 attributes {…} { … }`.
pub(super) fn function() -> Syntax {
    Syntax::custom(parse_function, print_function).default_dialect("func")
}

/// The types of the arguments or results, each with its dictionary.
#[derive(Default)]
struct Typed {
    types: Types,
    dictionaries: SmallVec<[Attribute; 4]>,
}

impl Typed {
    fn push(&mut self, p: &mut Parser<'_>, ty: Type) -> Parsed<()> {
        self.types.push(ty);
        self.dictionaries.push(if p.at("{") { p.dictionary()? } else { Attribute::EMPTY });
        Ok(())
    }

    fn store(&self, p: &mut Parser<'_>, op: &mut ParsedOp, property: &str) {
        if self.dictionaries.iter().any(|&dictionary| dictionary != Attribute::EMPTY) {
            let all = p.module().array_attr(&self.dictionaries);
            p.set_property(op, property, all);
        }
    }
}

fn parse_function(p: &mut Parser<'_>, op: &mut ParsedOp) -> Parsed<()> {
    let mut arguments = SmallVec::new();
    parse_signature(p, op, &mut arguments)?;
    let (at, has_body) = (p.position(), p.at("{") && !p.at("{-#"));
    let region = if has_body { p.region(&arguments)? } else { p.empty_region() };
    if has_body && region.is_empty(p.module()) {
        return Err(p.error_at(at, "a function's body must not be empty"));
    }
    op.regions.push(region);
    Ok(())
}

fn parse_signature(
    p: &mut Parser<'_>,
    op: &mut ParsedOp,
    named: &mut SmallVec<[Argument; 4]>,
) -> Parsed<()> {
    if let "public" | "private" | "nested" = p.peek_word() {
        let word = p.word()?;
        let visibility = p.module().string_attr(word);
        p.set_property(op, VISIBILITY.name, visibility);
    }
    let name = p.spelled(Spelling::SymbolName)?;
    p.set_property(op, "sym_name", name);
    let (mut inputs, mut results) = (Typed::default(), Typed::default());
    p.list::<_, ()>("(", ")", |p| {
        if named.is_empty() && !(inputs.types.is_empty() && p.at("%")) {
            p.ty().and_then(|ty| inputs.push(p, ty))?;
            return if p.at("loc") { p.attribute().map(drop) } else { Ok(()) };
        }
        let mut argument = p.typed_argument()?;
        inputs.push(p, argument.ty)?;
        p.argument_location(&mut argument)?;
        named.push(argument);
        Ok(())
    })?;
    match p.eat("->") {
        true if p.at("(") => p.list("(", ")", |p| p.ty().and_then(|ty| results.push(p, ty)))?,
        true => results.types.push(p.ty()?),
        false => {}
    }
    let ty = p.module().function_type(&inputs.types, &results.types);
    let ty = p.module().type_attr(ty);
    p.set_property(op, "function_type", ty);
    inputs.store(p, op, ARGUMENT_ATTRIBUTES.name);
    results.store(p, op, RESULT_ATTRIBUTES.name);
    p.attributes_with_keyword(op)
}

fn print_dictionary<'p, 'm>(p: &'p mut Printer<'m>, dictionary: Attribute) -> &'p mut Printer<'m> {
    if dictionary == Attribute::EMPTY { p } else { p.text(" ").attribute(dictionary) }
}

fn print_function(p: &mut Printer<'_>, op: Op) {
    let (module, function) = (p.module(), FuncOp::wrap(op));
    let (inputs, results) = function.function_type(module).as_function(module).unwrap_or_default();
    let entry = function.entry(module);
    if let Some(word) = op.property(module, VISIBILITY.name).and_then(|word| word.as_str(module)) {
        p.text(" ").text(word);
    }
    if let Some(name) = op.property(module, "sym_name") {
        p.text(" ").spelled(name, Spelling::SymbolName);
    }
    p.text("(").separated(inputs.iter().enumerate(), |p, (index, &ty)| {
        let dictionary = function.argument_attributes(module, index);
        match entry.map(|entry| entry.argument(module, index)) {
            Some(value) => print_dictionary(p.value(value).text(": ").ty(ty), dictionary)
                .argument_location(value),
            None => print_dictionary(p.ty(ty), dictionary),
        }
    });
    p.text(")");
    match results {
        [] => &mut *p,
        &[ty] if function.result_attributes(module, 0) == Attribute::EMPTY => {
            p.text(" -> ").result_types([ty])
        }
        _ => {
            p.text(" -> (").separated(results.iter().enumerate(), |p, (index, &ty)| {
                print_dictionary(p.ty(ty), function.result_attributes(module, index))
            });
            p.text(")")
        }
    };
    let written = [
        "function_type",
        "sym_name",
        VISIBILITY.name,
        ARGUMENT_ATTRIBUTES.name,
        RESULT_ATTRIBUTES.name,
    ];
    p.attributes_with_keyword(op, &written);
    if entry.is_some() {
        p.text(" ")
            .region(op.region(module, 0), RegionStyle { arguments: false, terminator: true });
    }
}

/// `func.call_indirect %f(%a) : (i32) -> i32`.
pub(super) fn call_indirect() -> Syntax {
    Syntax::custom(parse_call_indirect, |p, op| {
        let (module, call) = (p.module(), CallIndirectOp::wrap(op));
        p.text(" ").value(call.callee(module)).text("(").values(call.arguments(module)).text(")");
        p.attributes(op, &[]).text(" : ").ty(call.callee(module).ty(module));
    })
}

fn parse_call_indirect(p: &mut Parser<'_>, op: &mut ParsedOp) -> Parsed<()> {
    let callee = p.operand()?;
    let arguments: Operands = p.list("(", ")", Parser::operand)?;
    p.attributes(op)?;
    p.expect(":")?;
    let (inputs, results) = p.function_type()?;
    let ty = p.module().function_type(&inputs, &results);
    op.operands.push(p.resolve(callee, ty)?);
    op.result_types = results;
    p.resolve_all(&arguments, &inputs, &mut op.operands)
}
