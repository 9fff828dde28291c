//! How the `scf` ops are written.

use smallvec::SmallVec;

use super::for_op::UNSIGNED;
use super::forall::STATIC_BOUNDS;
use super::{ForallOp, InParallelOp, IndexSwitchOp, ReduceOp, YieldOp};
use crate::dialect::mixed::{Mixed, numbers};
use crate::ir::{Attribute, Op, OpView, Region, Shape, Type, Value};
use crate::text::{Argument, Operands, Parsed, ParsedOp, Parser, Printer, RegionStyle, Syntax};

const SEGMENT_SIZES: &str = "operandSegmentSizes";
/// A body whose arguments the op has named already.
const BODY: RegionStyle = RegionStyle { arguments: false, terminator: true };

type Arguments = SmallVec<[Argument; 4]>;

pub(super) fn yield_values() -> Syntax {
    Syntax::format("values*", "attr-dict ($values^ `:` type($values))?")
}

pub(super) fn condition() -> Syntax {
    let format = "`(` $condition `)` attr-dict ($values^ `:` type($values))?";
    Syntax::format("condition: i1, values*", format)
}

pub(super) fn reduce() -> Syntax {
    Syntax::format("values*", "(`(` $values^ `:` type($values) `)`)? regions attr-dict")
}

pub(super) fn reduce_return() -> Syntax {
    Syntax::format("value", "$value attr-dict `:` type($value)")
}

/// Reads a region whose `terminator` may be left out.
fn parse_body(
    p: &mut Parser<'_>,
    op: &mut ParsedOp,
    arguments: &[Argument],
    terminator: &str,
) -> Parsed<()> {
    let region = p.region(arguments)?;
    p.ensure_terminator(region, terminator, op.location);
    op.regions.push(region);
    Ok(())
}

/// Prints a body, without its terminator if the parser would put back the same one.
fn print_body(p: &mut Printer<'_>, region: Region) {
    let module = p.module();
    let terminator =
        region.entry(module).and_then(|block| block.last_op(module)).is_some_and(|last| {
            !last.operands(module).is_empty()
                || last.attributes(module) != Attribute::EMPTY
                || !region.parent_op(module).results(module).is_empty()
                || last.walk(module).nth(1).is_some()
        });
    p.text(" ").region(region, RegionStyle { arguments: false, terminator });
}

/// Reads `(%a = %x, %b = %y)`, and appends the names to `arguments`.
fn parse_assignments(p: &mut Parser<'_>, arguments: &mut Arguments) -> Parsed<Operands> {
    p.list("(", ")", |p| {
        arguments.push(p.argument(Type::INDEX)?);
        p.expect("=")?;
        p.operand()
    })
}

/// Appends `inits` to the operands, and gives their `types` to the last `arguments`.
fn resolve_inits(
    p: &mut Parser<'_>,
    operands: &mut crate::ir::Values,
    inits: &Operands,
    types: &[Type],
    arguments: &mut [Argument],
) -> Parsed<()> {
    arguments.iter_mut().rev().zip(types.iter().rev()).for_each(|(argument, &ty)| argument.ty = ty);
    p.resolve_all(inits, types, operands)
}

/// Prints `keyword(%a = %x)` for the last arguments of the op's first region, if there are `inits`.
fn print_assignments(p: &mut Printer<'_>, keyword: &str, op: Op, inits: &[Value]) {
    if !inits.is_empty() {
        let arguments = op.body(p.module(), 0).arguments(p.module());
        let pairs = arguments[arguments.len() - inits.len()..].iter().zip(inits);
        p.text(keyword).text("(");
        p.separated(pairs, |p, (&argument, &init)| p.value(argument).text(" = ").value(init))
            .text(")");
    }
}

/// Prints ` -> (i32)`, if the op has results.
fn print_results(p: &mut Printer<'_>, op: Op) {
    if let results @ [_, ..] = op.results(p.module()) {
        p.text(" -> (").types_of(results).text(")");
    }
}

/// As [`print_results`], without the parentheses that a single type does not need.
fn print_bare_results(p: &mut Printer<'_>, op: Op) {
    let module = p.module();
    if !op.results(module).is_empty() {
        p.text(" -> ").result_types(op.result_types(module));
    }
}

/// `scf.for unsigned %i = %lb to %ub step %s iter_args(%a = %x) -> (f32) : i32 { … }`.
pub(super) fn for_loop() -> Syntax {
    let parse = |p: &mut Parser<'_>, op: &mut ParsedOp| {
        let mut arguments = Arguments::new();
        parse_for_header(p, op, &mut arguments)?;
        parse_body(p, op, &arguments, YieldOp::NAME)?;
        p.attributes(op)
    };
    Syntax::custom(parse, |p, op| {
        let module = p.module();
        let (operands, variable) = (op.operands(module), op.body(module, 0).argument(module, 0));
        p.text(if op.property(module, UNSIGNED).is_some() { " unsigned " } else { " " });
        p.value(variable).text(" = ").value(operands[0]);
        p.text(" to ").value(operands[1]).text(" step ").value(operands[2]);
        print_assignments(p, " iter_args", op, &operands[3..]);
        print_results(p, op);
        if variable.ty(module) != Type::INDEX {
            p.text("  : ").ty(variable.ty(module));
        }
        print_body(p, op.region(module, 0));
        p.attributes(op, &[UNSIGNED]);
    })
}

fn parse_for_header(
    p: &mut Parser<'_>,
    op: &mut ParsedOp,
    arguments: &mut Arguments,
) -> Parsed<()> {
    if p.eat("unsigned") {
        p.set_property(op, UNSIGNED, Attribute::UNIT);
    }
    arguments.push(p.argument(Type::INDEX)?);
    let mut after = |token| p.expect(token).and_then(|()| p.operand());
    let bounds = [after("=")?, after("to")?, after("step")?];
    let mut inits = Operands::new();
    if p.eat("iter_args") {
        inits = parse_assignments(p, arguments)?;
        p.expect("->")?;
        op.result_types = p.result_types()?;
    }
    if p.eat(":") {
        arguments[0].ty = p.ty()?;
    }
    let state = &mut **op;
    p.resolve_each(&bounds, arguments[0].ty, &mut state.operands)?;
    resolve_inits(p, &mut state.operands, &inits, &state.result_types, arguments)
}

/// `scf.if %c -> (f32) { … } else { … }`.
pub(super) fn if_else() -> Syntax {
    let parse = |p: &mut Parser<'_>, op: &mut ParsedOp| {
        let condition = p.operand()?;
        op.operands.push(p.resolve(condition, Type::I1)?);
        op.result_types = p.arrow_types()?;
        parse_body(p, op, &[], YieldOp::NAME)?;
        if p.eat("else") {
            parse_body(p, op, &[], YieldOp::NAME)?;
        } else {
            op.regions.push(p.empty_region());
        }
        p.attributes(op)
    };
    Syntax::custom(parse, |p, op| {
        let module = p.module();
        print_results(p.text(" ").value(op.operand(module, 0)), op);
        print_body(p, op.region(module, 0));
        if !op.region(module, 1).is_empty(module) {
            print_body(p.text(" else"), op.region(module, 1));
        }
        p.attributes(op, &[]);
    })
}

/// `scf.index_switch %i -> f32 case 2 { … } default { … }`. The default is the first region.
pub(super) fn index_switch() -> Syntax {
    let parse = |p: &mut Parser<'_>, op: &mut ParsedOp| {
        let mut cases = Shape::new();
        while p.eat("case") {
            cases.push(p.integer()?);
            parse_body(p, op, &[], YieldOp::NAME)?;
        }
        p.expect("default")?;
        parse_body(p, op, &[], YieldOp::NAME)?;
        op.regions.rotate_right(1);
        let cases = p.module().dense_array_attr(Type::I64, &cases);
        p.set_property(op, "cases", cases);
        Ok(())
    };
    let print = |p: &mut Printer<'_>, op: Op| {
        let module = p.module();
        for (&case, &region) in
            IndexSwitchOp::wrap(op).cases(module).iter().zip(&op.regions(module)[1..])
        {
            p.newline().text("case ").integer(case).text(" ").region(region, BODY);
        }
        print_body(p.newline().text("default"), op.region(module, 0));
    };
    let format = "$selector attr-dict (`->` type($results)^)? custom(cases, $cases)";
    Syntax::format("selector: index -> results*", format).directive("cases", parse, print)
}

/// `scf.execute_region -> f32 no_inline { … }`.
pub(super) fn execute_region() -> Syntax {
    let parse = |p: &mut Parser<'_>, op: &mut ParsedOp| {
        op.result_types = p.arrow_types()?;
        if p.eat("no_inline") {
            p.set_property(op, "no_inline", Attribute::UNIT);
        }
        op.regions.push(p.region(&[])?);
        p.attributes(op)
    };
    Syntax::custom(parse, |p, op| {
        let module = p.module();
        print_bare_results(p, op);
        p.text(if op.property(module, "no_inline").is_some() { " no_inline " } else { " " });
        p.region(op.region(module, 0), BODY).attributes(op, &["no_inline"]);
    })
}

/// `scf.while (%a = %x) : (f32) -> f32 { … } do { … }`.
pub(super) fn while_loop() -> Syntax {
    let parse = |p: &mut Parser<'_>, op: &mut ParsedOp| {
        let mut arguments = Arguments::new();
        parse_while_header(p, op, &mut arguments)?;
        op.regions.push(p.region(&arguments)?);
        p.expect("do")?;
        op.regions.push(p.region(&[])?);
        p.attributes_with_keyword(op)
    };
    Syntax::custom(parse, |p, op| {
        let module = p.module();
        print_assignments(p, " ", op, op.operands(module));
        p.text(" : ").function_type(op.operand_types(module), op.result_types(module));
        p.text(" ").region(op.region(module, 0), BODY);
        p.text(" do ")
            .region(op.region(module, 1), RegionStyle::FULL)
            .attributes_with_keyword(op, &[]);
    })
}

fn parse_while_header(
    p: &mut Parser<'_>,
    op: &mut ParsedOp,
    arguments: &mut Arguments,
) -> Parsed<()> {
    let inits = if p.at("(") { parse_assignments(p, arguments)? } else { Operands::new() };
    p.expect(":")?;
    let inputs;
    (inputs, op.result_types) = p.function_type()?;
    resolve_inits(p, &mut op.operands, &inits, &inputs, arguments)
}

fn parse_variables(p: &mut Parser<'_>) -> Parsed<Arguments> {
    p.list("(", ")", |p| p.argument(Type::INDEX))
}

/// `scf.parallel (%i) = (%lb) to (%ub) step (%s) init (%x) -> f32 { … }`.
pub(super) fn parallel() -> Syntax {
    let parse = |p: &mut Parser<'_>, op: &mut ParsedOp| {
        let variables = parse_variables(p)?;
        parse_parallel_header(p, op)?;
        parse_body(p, op, &variables, ReduceOp::NAME)?;
        p.attributes(op)
    };
    Syntax::custom(parse, |p, op| {
        let module = p.module();
        p.text(" (").values(op.body(module, 0).arguments(module)).text(")");
        for (part, keyword) in [" = (", " to (", " step (", " init ("].into_iter().enumerate() {
            if let values @ [_, ..] = op.operand_segment(module, part) {
                p.text(keyword).values(values).text(")");
            }
        }
        print_bare_results(p, op);
        p.text(" ").region(op.region(module, 0), BODY).attributes(op, &[SEGMENT_SIZES]);
    })
}

fn parse_parallel_header(p: &mut Parser<'_>, op: &mut ParsedOp) -> Parsed<()> {
    let mut sizes = [0; 4];
    for (size, token) in sizes.iter_mut().zip(["=", "to", "step"]) {
        p.expect(token)?;
        let bounds: Operands = p.list("(", ")", Parser::operand)?;
        p.resolve_each(&bounds, Type::INDEX, &mut op.operands)?;
        *size = bounds.len();
    }
    let inits = if p.eat("init") { p.list("(", ")", Parser::operand)? } else { Operands::new() };
    sizes[3] = inits.len();
    p.set_segment_sizes(op, &sizes);
    let state = &mut **op;
    state.result_types = p.arrow_types()?;
    p.resolve_all(&inits, &state.result_types, &mut state.operands)
}

/// `scf.forall (%i) = (0) to (%n) step (2) shared_outs(%o = %t) -> (tensor<4xf32>) { … }`, or
/// `scf.forall (%i) in (%n)` where the lower bounds are 0 and the steps 1.
pub(super) fn forall() -> Syntax {
    let parse = |p: &mut Parser<'_>, op: &mut ParsedOp| {
        let mut arguments = parse_variables(p)?;
        parse_forall_header(p, op, &mut arguments)?;
        parse_body(p, op, &arguments, InParallelOp::NAME)?;
        p.attributes(op)
    };
    Syntax::custom(parse, |p, op| {
        let (module, forall) = (p.module(), ForallOp::wrap(op));
        let list = |part: usize| {
            (op.operand_segment(module, part), numbers(module, op, STATIC_BOUNDS[part]))
        };
        let is_all = |part, number| {
            let (values, numbers) = list(part);
            Mixed::join(numbers, values).iter().all(|item| item.as_constant(module) == Some(number))
        };
        let written: &[_] = match is_all(0, 0) && is_all(2, 1) {
            true => &[(1, " in (")],
            false => &[(0, " = ("), (1, " to ("), (2, " step (")],
        };
        p.text(" (").values(&op.body(module, 0).arguments(module)[..forall.rank(module)]).text(")");
        for &(part, keyword) in written {
            p.text(keyword).mixed_list(list(part).0, list(part).1).text(")");
        }
        print_assignments(p, " shared_outs", op, forall.outputs(module));
        print_results(p, op);
        print_body(p, op.region(module, 0));
        p.attributes(op, &[SEGMENT_SIZES, STATIC_BOUNDS[0], STATIC_BOUNDS[1], STATIC_BOUNDS[2]]);
    })
}

fn parse_forall_header(
    p: &mut Parser<'_>,
    op: &mut ParsedOp,
    arguments: &mut Arguments,
) -> Parsed<()> {
    let parts = match p.at("in") {
        true => [Err(0), Ok("in"), Err(1)],
        false => [Ok("="), Ok("to"), Ok("step")],
    };
    let mut sizes = [0; 4];
    for (part, written_or_implied) in parts.into_iter().enumerate() {
        let (bounds, numbers) = match written_or_implied {
            Ok(token) => p.expect(token).and_then(|()| p.mixed_list("(", ")"))?,
            Err(number) => (
                Operands::new(),
                p.module().dense_array_attr(Type::I64, &vec![number; arguments.len()]),
            ),
        };
        p.resolve_each(&bounds, Type::INDEX, &mut op.operands)?;
        p.set_property(op, STATIC_BOUNDS[part], numbers);
        sizes[part] = bounds.len();
    }
    if p.eat("shared_outs") {
        let (outputs, state) = (parse_assignments(p, arguments)?, &mut **op);
        state.result_types = p.arrow_types()?;
        resolve_inits(p, &mut state.operands, &outputs, &state.result_types, arguments)?;
        sizes[3] = outputs.len();
    }
    p.set_segment_sizes(op, &sizes);
    Ok(())
}

/// `scf.forall.in_parallel { … }`.
pub(super) fn in_parallel() -> Syntax {
    Syntax::format("", "block attr-dict")
}
