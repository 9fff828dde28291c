//! Folding, and running on vectors, against running on scalars.

use loopwright::interp::{Array, Datum, Interpreter, Memory, Options};
use loopwright::ir::{Op, Traits};
use loopwright::{Module, Rewriter, arith};

use super::cases::{Case, Outcome, all_cases, edges, kind_of, run_rows};

/// Folds the last op before the terminator of the only function, if that can be done.
fn fold(module: &mut Module) -> bool {
    let op = last_op(module);
    let is_folded = Rewriter::new(module).fold(op).is_some();
    module.verify().unwrap();
    is_folded
}

fn last_op(module: &Module) -> Op {
    module.ops().filter(|op| !op.has_traits(module, Traits::TERMINATOR)).last().unwrap()
}

/// Checks that folding keeps what `module` computes on `rows`, and returns whether it folded.
fn assert_fold_refines(module: &Module, rows: &[Vec<u64>]) -> bool {
    let mut folded = module.clone();
    if !fold(&mut folded) {
        return false;
    }
    let [before, after] = [module, &folded].map(|it| run_rows(it, Options::default(), rows));
    for ((row, before), after) in rows.iter().zip(before).zip(after) {
        let refines = |before: &Outcome, after: &Outcome| match (before, after) {
            (Ok(before), Ok(after)) => before.iter().zip(after).all(|(a, b)| a.is_none() || a == b),
            _ => before.is_err(),
        };
        assert!(refines(&before, &after), "{module}\non {row:x?}: {before:x?}, folded {after:x?}");
    }
    true
}

fn is_narrow(case: &Case) -> bool {
    case.inputs.iter().all(|ty| ["i1", "i3", "f32"].contains(ty))
        || case.name().starts_with("index.")
}

/// `module` with these operands of its op made constants.
fn with_constants(module: &Module, constants: &[(usize, u64)]) -> Module {
    let (mut module, op) = (module.clone(), last_op(module));
    let mut rewriter = Rewriter::new(&mut module);
    for &(index, bits) in constants {
        let ty = op.operand(&rewriter, index).ty(&rewriter);
        let value = rewriter.scalar_attr(ty, bits);
        let constant = arith::constant(&mut rewriter.before(op), value);
        rewriter.set_operand(op, index, constant).unwrap();
    }
    module
}

#[test]
fn a_fold_with_constant_or_equal_operands_keeps_the_result() {
    let (mut evaluated, mut simplified) = (0, 0);
    for case in all_cases().iter().filter(|case| is_narrow(case)) {
        let (module, rows) = (loopwright::parse(&case.function("f")).unwrap(), case.edge_rows());
        for row in rows.iter().step_by(1 + rows.len() / 12) {
            let constants: Vec<_> = row.iter().copied().enumerate().collect();
            evaluated +=
                u32::from(assert_fold_refines(&with_constants(&module, &constants), &rows[..1]));
        }
        for (index, ty) in case.inputs.iter().enumerate().filter(|_| case.inputs.len() > 1) {
            for bits in edges(ty) {
                simplified += u32::from(assert_fold_refines(
                    &with_constants(&module, &[(index, bits)]),
                    &rows,
                ));
            }
        }
        if case.inputs.len() == 2 && case.inputs[0] == case.inputs[1] {
            let twice = case.function("f").replace("%a, %b", "%a, %a");
            simplified +=
                u32::from(assert_fold_refines(&loopwright::parse(&twice).unwrap(), &rows));
        }
    }
    assert!(evaluated > 1500 && simplified > 200, "{evaluated} {simplified}");
}

#[test]
fn a_fold_of_one_op_on_another_keeps_the_result() {
    let cases = all_cases();
    let is_cast = |case: &&Case| case.inputs.len() == 1 && case.name().starts_with("arith.");
    let is_additive = |case: &&Case| {
        case.inputs[0] == "i3"
            && ["addi", "subi", "xori", "ori"].iter().any(|it| case.name()[6..] == **it)
    };
    let mut folded = 0;
    for family in [
        cases.iter().filter(is_cast).collect::<Vec<_>>(),
        cases.iter().filter(is_additive).collect(),
    ] {
        for (inner, outer) in
            family.iter().flat_map(|inner| family.iter().map(move |outer| (inner, outer)))
        {
            if outer.inputs[0] != inner.outputs[0] || outer.outputs[0] != inner.inputs[0] {
                continue;
            }
            let forms: &[_] = if inner.inputs.len() == 1 {
                &["%x"]
            } else {
                &["%x, %a", "%x, %b", "%a, %x", "%b, %x"]
            };
            for form in forms {
                let text = outer.text.replacen(&"%a, %b"[..form.len()], form, 1);
                let both =
                    Case { text, inputs: inner.inputs.clone(), outputs: outer.outputs.clone() };
                let text =
                    both.function("f").replacen("%r:", &format!("%x = {}\n%r:", inner.text), 1);
                folded += u32::from(assert_fold_refines(
                    &loopwright::parse(&text).unwrap(),
                    &inner.edge_rows(),
                ));
            }
        }
    }
    assert!(folded > 150, "{folded}");
}

#[test]
fn vectors_are_computed_and_folded_element_by_element() {
    let mut folded = 0;
    for case in
        all_cases().iter().filter(|case| is_narrow(case) && !case.name().starts_with("index."))
    {
        let rows: Vec<_> =
            case.run_on_edges().into_iter().filter_map(|(row, it)| Some((row, it.ok()?))).collect();
        let shape = [rows.len() as i64];
        let mut module = loopwright::parse(&case.function("f")).unwrap();
        let (op, body) = (last_op(&module), last_op(&module).parent_block(&module).unwrap());
        let mut rewriter = Rewriter::new(&mut module);
        let values: Vec<_> =
            body.arguments(&rewriter).iter().chain(op.results(&rewriter)).copied().collect();
        for &value in &values {
            let element = value.ty(&rewriter);
            let ty = rewriter.vector_type(&shape, element);
            rewriter.set_type(value, ty).unwrap();
        }
        let array = |elements| Datum::from(Array { shape: shape[..].into(), elements });
        let arguments: Vec<_> = (0..case.inputs.len())
            .map(|at| array(rows.iter().map(|(row, _)| Some(row[at])).collect()))
            .collect();
        let expected: Vec<_> = (0..case.outputs.len())
            .map(|at| array(rows.iter().map(|(_, results)| results[at]).collect()))
            .collect();
        let run = |module: &Module| {
            let function = body.parent_op(module);
            Interpreter::new(module, Options::default())
                .run(function, &arguments, Memory::default())
                .outcome
        };
        assert_eq!(run(&module).unwrap(), expected, "{}", case.text);

        let mut rewriter = Rewriter::new(&mut module);
        for (at, argument) in values[..case.inputs.len()].iter().enumerate() {
            let ty = argument.ty(&rewriter);
            let dense =
                rewriter.dense_attr(ty, &rows.iter().map(|(row, _)| row[at]).collect::<Vec<_>>());
            let constant = arith::constant(&mut rewriter.before(op), dense);
            rewriter.set_operand(op, at, constant).unwrap();
        }
        folded += u32::from(rewriter.fold(op).is_some());
        assert_eq!(run(&module).unwrap(), expected, "{} when folded", case.text);
    }
    assert!(folded > 100, "{folded}");
}

#[test]
fn a_division_is_speculatable_only_by_a_constant_that_cannot_trap() {
    for case in all_cases().iter().filter(|case| case.inputs.len() == 2 && is_narrow(case)) {
        let module = loopwright::parse(&case.function("f")).unwrap();
        let outcomes = case.run_on_edges();
        let never_traps = |only: Option<u64>| {
            outcomes.iter().all(|(row, it)| it.is_ok() || only.is_some_and(|bits| bits != row[1]))
        };
        assert_eq!(
            last_op(&module).is_itself_speculatable(&module),
            never_traps(None),
            "{}",
            case.text
        );
        for bits in
            edges(case.inputs[1]).into_iter().filter(|_| !kind_of(case.inputs[1]).is_float())
        {
            let module = with_constants(&module, &[(1, bits)]);
            assert_eq!(
                last_op(&module).is_itself_speculatable(&module),
                never_traps(Some(bits)),
                "{module}"
            );
        }
    }
}
