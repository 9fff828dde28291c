//! `cf.switch`.

use super::{Edge, verify_edges};
use crate::dialect::mixed::numbers;
use crate::ir::{
    Attribute, AttributeKind, Module, Op, OpDefinition, OpView, Property, Shape, Type, TypeKind,
    Value, Values, Verdict, stored_bytes, zero_extend,
};
use crate::op_view;
use crate::rewrite::Builder;
use crate::text::{MAX_LITERAL_WIDTH, Parsed, ParsedOp, Parser, Printer, Syntax};

op_view! {
    /// `cf.switch`: goes to the block of the case that equals an integer, or else to the default.
    SwitchOp = "cf.switch"
}

const CASES: &str = "case_values";
const CASE_SIZES: &str = "case_operand_segments";

/// Builds `cf.switch`.
pub fn switch(
    b: &mut Builder<'_>,
    flag: Value,
    default: Edge<'_>,
    cases: &[(i64, Edge<'_>)],
) -> SwitchOp {
    let passed: Values = cases.iter().flat_map(|(_, edge)| edge.1).copied().collect();
    let sizes: Shape = cases.iter().map(|(_, edge)| edge.1.len() as i64).collect();
    let (values, targets): (Vec<_>, Vec<_>) =
        cases.iter().map(|&(value, edge)| (value, edge.0)).unzip();
    let ty = flag.ty(b);
    let (values, sizes) = (case_values(b, ty, &values), b.dense_array_attr(Type::I32, &sizes));
    let op = b.op(SwitchOp::NAME).operand_segments(&[&[flag], default.1, &passed]);
    let op = op.successors(&[default.0]).successors(&targets);
    SwitchOp(op.property(CASES, values).property(CASE_SIZES, sizes).build())
}

fn case_values(module: &mut Module, flag: Type, values: &[i64]) -> Option<Attribute> {
    let ty = (!values.is_empty()).then(|| module.vector_type(&[values.len() as i64], flag))?;
    Some(module.dense_attr(ty, &values.iter().map(|&value| value as u64).collect::<Vec<_>>()))
}

/// The case at `index`, if it fits 64 bits as a signed number.
fn case_value(module: &Module, values: Attribute, index: usize) -> Option<i64> {
    let AttributeKind::Dense(ty, bytes) = values.kind(module) else { return None };
    let flag = ty.element_or_self(module);
    let Some(width @ 65..) = flag.bit_width(module) else {
        return values.dense_element(module, index).map(|bits| bits as i64);
    };
    let mut cases = bytes.chunks(flag.stored_size(module));
    let stored = cases.clone().nth(index).or(cases.next())?;
    let value = i64::from_le_bytes(*stored.first_chunk()?);
    stored.iter().copied().eq(stored_bytes(value as u64, width)).then_some(value)
}

impl SwitchOp {
    /// The integer that chooses.
    pub fn flag(self, module: &Module) -> Value {
        self.operand(module, 0)
    }

    /// Where it goes if no case matches.
    pub fn default_edge(self, module: &Module) -> Edge<'_> {
        (self.successors(module)[0], self.operand_segment(module, 1))
    }

    /// Each case's value, sign-extended, and where it goes.
    pub fn cases(self, module: &Module) -> impl Iterator<Item = (i64, Edge<'_>)> {
        let (values, mut passed) = (self.property(module, CASES), self.operand_segment(module, 2));
        let sizes = numbers(module, *self, CASE_SIZES).iter().zip(&self.successors(module)[1..]);
        sizes.enumerate().map_while(move |(index, (&size, &target))| {
            let value = case_value(module, values?, index)?;
            Some((value, (target, passed.split_off(..size as usize)?)))
        })
    }

    pub(super) fn edges(self, module: &Module) -> impl Iterator<Item = Edge<'_>> {
        [self.default_edge(module)].into_iter().chain(self.cases(module).map(|(_, edge)| edge))
    }

    pub(super) fn define(branch: OpDefinition) -> OpDefinition {
        branch
            .operand_segments(3)
            .successors(1..)
            .property(Property::optional(CASES, |module, values| {
                matches!(values.kind(module), AttributeKind::Dense(..))
            }))
            .property(Property::required(CASE_SIZES, |module, sizes| {
                sizes.is_dense_array_of(module, Type::I32)
            }))
            .verify(verify)
            .with(Syntax::custom(parse, print))
    }
}

fn verify(module: &Module, op: Op) -> Verdict {
    let &[flag] = op.operand_segment(module, 0) else { return Err("expects one flag".into()) };
    let (flag, count) = (flag.ty(module), op.successors(module).len() - 1);
    if !matches!(flag.kind(module), TypeKind::Integer(..)) {
        return Err("expects its flag to be an integer".into());
    }
    let values = op.property(module, CASES).and_then(|values| values.ty(module));
    let fits =
        |ty: Type| ty.element(module) == Some(flag) && ty.shape(module) == Some(&[count as i64]);
    if !values.map_or(count == 0, fits) {
        return Err("expects a value of the flag's type for each case".into());
    }
    let sizes = numbers(module, op, CASE_SIZES);
    let total = op.operand_segment(module, 2).len() as i64;
    if sizes.len() != count
        || sizes.iter().any(|&size| size < 0)
        || sizes.iter().sum::<i64>() != total
    {
        return Err(format!("expects '{CASE_SIZES}' to divide the cases' operands"));
    }
    if SwitchOp(op).cases(module).count() != count {
        return Err("expects each case to fit 64 bits".into());
    }
    verify_edges(module, SwitchOp(op).edges(module))
}

/// Reads `: ^bb1(%a : i32)`, and returns how many values it passes.
fn parse_edge(p: &mut Parser<'_>, op: &mut ParsedOp) -> Parsed<usize> {
    p.expect(":")?;
    op.successors.push(p.successor()?);
    if !p.eat("(") {
        return Ok(0);
    }
    let operands = p.operands()?;
    p.expect(":")?;
    let types = p.types()?;
    p.resolve_all(&operands, &types, &mut op.operands)?;
    p.expect(")").map(|()| operands.len())
}

fn parse(p: &mut Parser<'_>, op: &mut ParsedOp) -> Parsed<()> {
    let flag = p.operand()?;
    p.expect(":")?;
    let ty = p.ty()?;
    if !matches!(ty.kind(p.module()), TypeKind::Integer(..=MAX_LITERAL_WIDTH, _)) {
        return Err(p.op_error(op, "expects its flag to be an integer"));
    }
    op.operands.push(p.resolve(flag, ty)?);
    [",", "[", "default"].into_iter().try_for_each(|token| p.expect(token))?;
    let (default, mut values, mut sizes) = (parse_edge(p, op)?, Shape::new(), Shape::new());
    while p.eat(",") {
        let (at, value) = (p.position(), p.integer::<i128>()?);
        let range = match ty.bit_width(p.module()) {
            Some(width @ ..=64) => -(1 << width >> 1)..1 << width,
            _ => -(1 << 63)..1 << 63,
        };
        if !range.contains(&value) {
            return Err(p.error_at(at, "this case is out of the flag's range"));
        }
        values.push(value as i64);
        sizes.push(parse_edge(p, op)? as i64);
    }
    p.expect("]")?;
    if let Some(values) = case_values(p.module(), ty, &values) {
        p.set_property(op, CASES, values);
    }
    let (sizes, passed) =
        (p.module().dense_array_attr(Type::I32, &sizes), op.operands.len() - 1 - default);
    p.set_property(op, CASE_SIZES, sizes);
    p.set_segment_sizes(op, &[1, default, passed]);
    p.attributes(op)
}

fn print_edge(p: &mut Printer<'_>, (target, values): Edge<'_>) {
    p.text(": ").successor(target);
    if !values.is_empty() {
        p.text("(").values(values).text(" : ").types_of(values).text(")");
    }
}

fn print(p: &mut Printer<'_>, op: Op) {
    let (module, switch) = (p.module(), SwitchOp(op));
    let (flag, ty) = (switch.flag(module), switch.flag(module).ty(module));
    p.text(" ").value(flag).text(" : ").ty(ty).text(", [").newline().text("  default");
    print_edge(p, switch.default_edge(module));
    for (value, edge) in switch.cases(module) {
        let value = zero_extend(value, ty.bit_width(module).unwrap_or(64)) as i64;
        print_edge(p.text(",").newline().text("  ").integer(value), edge);
    }
    if op.successors(module).len() > 1 {
        p.newline();
    }
    p.text("]").attributes(op, &[CASES, CASE_SIZES, "operandSegmentSizes"]);
}
