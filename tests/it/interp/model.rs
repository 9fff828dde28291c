//! The scalar functions against a plain model, which computes on unbounded numbers and then asks
//! what fits.

use loopwright::interp::{Fault, Options, ScalarKind};

use super::cases::{Case, all_cases, kind_of, run_rows};

#[derive(Clone, Debug, PartialEq)]
enum Expected {
    Undefined,
    Poison,
    /// Modulo the width of the result.
    Ints(Vec<i128>),
}

/// What `case` gives, if it is an op on integers.
fn on_ints(case: &Case, operands: &[u64]) -> Option<Expected> {
    let (width, out) = (kind_of(case.inputs[0]).width(), kind_of(case.outputs[0]).width());
    let [a, b, c] = [0, 1, 2].map(|at| operands.get(at).map_or(0, |&bits| i128::from(bits as i64)));
    let (ua, ub) = (a.rem_euclid(1 << width), b.rem_euclid(1 << width));
    let has = |word: &str| case.text.contains(word);
    let one = |value: i128| Expected::Ints(vec![value]);
    let flagged = |signed: i128, unsigned: i128| {
        let wraps_signed = !(-1 << (out - 1)..1 << (out - 1)).contains(&signed);
        let wraps_unsigned = !(0..1 << out).contains(&unsigned);
        if has("nsw") && wraps_signed || has("nuw") && wraps_unsigned {
            Expected::Poison
        } else {
            one(signed)
        }
    };
    let floor = |a: i128, b: i128| (a * b.signum()).div_euclid(b.abs());
    let exactly = |a: i128, b: i128, value| {
        if has("exact") && a % b != 0 { Expected::Poison } else { one(value) }
    };
    let name = case.name().split_once('.')?.1;
    let is_signed_division =
        ["divsi", "ceildivsi", "floordivsi", "remsi", "divs", "ceildivs", "floordivs", "rems"]
            .contains(&name);
    let is_division = name.contains("div") || name.contains("rem");
    let bit = |at: &u32| ua >> at & 1 == 1;
    Some(match name {
        _ if case.inputs.iter().chain(&case.outputs).any(|ty| kind_of(ty).is_float()) => {
            return None;
        }
        _ if is_division && b == 0 => Expected::Undefined,
        _ if is_signed_division && a == -1 << (width - 1) && b == -1 => Expected::Undefined,
        _ if name.starts_with("sh") && ub >= width.into() => Expected::Poison,
        "addi" | "add" => flagged(a + b, ua + ub),
        "subi" | "sub" => flagged(a - b, ua - ub),
        "muli" | "mul" => flagged(a * b, ua.saturating_mul(ub)),
        "shli" | "shl" => flagged(a * (1 << ub), ua * (1 << ub)),
        "shrsi" | "shrs" => exactly(a, 1 << ub, floor(a, 1 << ub)),
        "shrui" | "shru" => exactly(ua, 1 << ub, ua / (1 << ub)),
        "divsi" | "divs" => exactly(a, b, a / b),
        "divui" | "divu" => exactly(ua, ub, ua / ub),
        "floordivsi" | "floordivs" => one(floor(a, b)),
        "ceildivsi" | "ceildivs" => one(-floor(-a, b)),
        "ceildivui" | "ceildivu" => one(-floor(-ua, ub)),
        "remsi" | "rems" => one(a % b),
        "remui" | "remu" => one(ua % ub),
        "andi" | "and" => one(a & b),
        "ori" | "or" => one(a | b),
        "xori" | "xor" => one(a ^ b),
        "maxsi" | "maxs" => one(a.max(b)),
        "maxui" | "maxu" => one(ua.max(ub)),
        "minsi" | "mins" => one(a.min(b)),
        "minui" | "minu" => one(ua.min(ub)),
        "extsi" | "index_cast" | "casts" => one(a),
        "extui" | "index_castui" | "castu" => one(ua),
        "trunci" => flagged(a, ua),
        "select" => one(if a == 0 { c } else { b }),
        "absi" => one(a.abs()),
        "ctpop" => one((0..width).filter(bit).count() as i128),
        "cttz" => one((0..width).take_while(|at| !bit(at)).count() as i128),
        "ctlz" => one((0..width).rev().take_while(|at| !bit(at)).count() as i128),
        "addui_extended" => Expected::Ints(vec![a + b, (ua + ub) >> width]),
        "mulsi_extended" => Expected::Ints(vec![a * b, (a * b) >> width]),
        "mului_extended" => {
            Expected::Ints(vec![a * b, ((ua as u128 * ub as u128) >> width) as i128])
        }
        "ipowi" => match (a, b) {
            (0, ..0) => Expected::Poison,
            (1 | -1, _) => one(a.pow((b & 1) as u32)),
            (_, ..0) => one(0),
            _ => one((0..64).rev().fold(1, |power: i128, at| {
                power.wrapping_mul(power).wrapping_mul(if b >> at & 1 == 1 { a } else { 1 })
            })),
        },
        "cmpi" | "cmp" => {
            let (a, b) = if has(" u") { (ua, ub) } else { (a, b) };
            let answers = [
                ("eq", a == b),
                ("ne", a != b),
                ("lt", a < b),
                ("le", a <= b),
                ("gt", a > b),
                ("ge", a >= b),
            ];
            one(answers.into_iter().find(|(word, _)| has(word))?.1.into())
        }
        _ => panic!("{name} has no model"),
    })
}

/// The value of a float, from its fields.
fn decode(kind: ScalarKind, bits: u64) -> f64 {
    let (fraction_bits, bias) = match kind {
        ScalarKind::F16 => (10, 15),
        ScalarKind::BF16 => (7, 127),
        ScalarKind::F32 => (23, 127),
        _ => return f64::from_bits(bits),
    };
    let (fraction, exponent) =
        (bits % (1 << fraction_bits), (bits >> fraction_bits) as i32 & (2 * bias + 1));
    let whole = fraction + (u64::from(exponent > 0) << fraction_bits);
    let size = match (exponent == 2 * bias + 1, fraction) {
        (true, 0) => f64::INFINITY,
        (true, _) => f64::NAN,
        _ => whole as f64 * 2f64.powi(exponent.max(1) - bias - fraction_bits),
    };
    if bits >> (kind.width() - 1) == 1 { -size } else { size }
}

/// The float nearest to `value`, found by bisection among all of them.
fn round(kind: ScalarKind, value: f64) -> f64 {
    if kind == ScalarKind::F64 || !value.is_finite() {
        return value;
    }
    let (mut low, mut high) = (0, 1 << (kind.width() - 1));
    while high - low > 1 {
        let middle = (low + high) / 2;
        *if decode(kind, middle) <= value.abs() { &mut low } else { &mut high } = middle;
    }
    let (below, above) = (decode(kind, low), decode(kind, high));
    let gap = if above.is_finite() { above - below } else { below - decode(kind, low - 1) };
    let excess = value.abs() - below;
    let goes_up = excess > gap / 2.0 || (excess == gap / 2.0 && low % 2 == 1);
    if goes_up { above } else { below }.copysign(value)
}

/// What `case` gives, if it is basic arithmetic on floats: `None` within for poison.
fn on_floats(case: &Case, operands: &[u64]) -> Option<Option<f64>> {
    let (input, output) = (kind_of(case.inputs[0]), kind_of(case.outputs[0]));
    let [a, b] = [0, 1].map(|at| operands.get(at).map_or(0.0, |&bits| decode(input, bits)));
    let is_below = a < b || (a == b && a.is_sign_negative());
    let (least, most) = if is_below { (a, b) } else { (b, a) };
    let is_unordered = a.is_nan() || b.is_nan();
    let size = 2f64.powi(output.width() as i32);
    let fit = |least: f64| (least..least + size).contains(&a.trunc()).then_some(a.trunc() + 0.0);
    Some(Some(match case.name().split_once('.').filter(|_| input.is_float())?.1 {
        "isinf" => 0.0 - f64::from(a.is_infinite()),
        "isnormal" => {
            let has_exponent = operands[0] & input.nearest(f64::INFINITY) != 0;
            0.0 - f64::from(a.is_finite() && has_exponent)
        }
        "addf" => round(output, a + b),
        "subf" => round(output, a - b),
        "mulf" => round(output, a * b),
        "divf" => round(output, a / b),
        "negf" => -a,
        "extf" | "truncf" => round(output, a),
        "maximumf" | "minimumf" if is_unordered => f64::NAN,
        "maxnumf" | "minnumf" if is_unordered => {
            if a.is_nan() {
                b
            } else {
                a
            }
        }
        "maximumf" | "maxnumf" => most,
        "minimumf" | "minnumf" => least,
        "fptosi" => return Some(fit(-size / 2.0)),
        "fptoui" => return Some(fit(0.0).map(|it| if it >= size / 2.0 { it - size } else { it })),
        "cmpf" => {
            -f64::from(match case.text.split([' ', ',']).nth(1)? {
                "false" => false,
                "true" => true,
                word if is_unordered => word.starts_with('u'),
                word => match &word[1..] {
                    "eq" => a == b,
                    "ne" => a != b,
                    "lt" => a < b,
                    "le" => a <= b,
                    "gt" => a > b,
                    "ge" => a >= b,
                    other => other == "rd",
                },
            }) + 0.0
        }
        _ => return None,
    }))
}

#[test]
fn the_scalar_functions_agree_with_the_model_in_both_modes_of_the_machine() {
    let mut checked = 0;
    for case in all_cases() {
        let (module, rows) = (loopwright::parse(&case.function("f")).unwrap(), case.edge_rows());
        let outcomes = run_rows(&module, Options::default(), &rows);
        let careful = Options { record_accesses: true, ..Options::default() };
        assert_eq!(run_rows(&module, careful, &rows), outcomes, "{}", case.text);
        for (row, outcome) in rows.iter().zip(outcomes) {
            let output = kind_of(case.outputs[0]);
            let agrees = match (on_ints(&case, row), on_floats(&case, row), &outcome) {
                (Some(Expected::Undefined), _, _) => matches!(outcome, Err(Fault::Undefined(_))),
                (Some(Expected::Poison), _, _) | (_, Some(None), _) => outcome == Ok(vec![None]),
                (Some(Expected::Ints(values)), _, _) => {
                    let wrap = |(value, ty): (i128, &&str)| {
                        let spare = 128 - kind_of(ty).width();
                        Some((value << spare >> spare) as u64)
                    };
                    outcome == Ok(values.into_iter().zip(&case.outputs).map(wrap).collect())
                }
                (_, Some(Some(value)), Ok(results)) => results[0].is_some_and(|bits| {
                    let ours =
                        if output.is_float() { decode(output, bits) } else { bits as i64 as f64 };
                    ours.to_bits() == value.to_bits() || (ours.is_nan() && value.is_nan())
                }),
                (_, Some(_), Err(_)) => false,
                (None, None, _) => continue,
            };
            assert!(agrees, "{} on {row:x?} gives {outcome:x?}", case.text);
            checked += 1;
        }
    }
    assert!(checked > 100_000, "{checked}");
}

#[test]
fn every_elementwise_op_has_a_case() {
    let cases = all_cases();
    for definition in loopwright::Context::default().definitions() {
        let name = definition.name();
        let is_elementwise = ["arith.", "index.", "math."].iter().any(|it| name.starts_with(it))
            && !name.ends_with("constant")
            && name != "index.sizeof";
        assert_eq!(cases.iter().any(|case| case.name() == name), is_elementwise, "{name}");
    }
}

#[test]
fn a_comparison_gives_the_same_answer_when_fused_with_a_select_or_a_branch() {
    let choices = [
        "arith.select %c, %yes, %no : i1",
        "scf.if %c -> i1 { scf.yield %yes : i1 } else { scf.yield %no : i1 }",
    ];
    // With many registers, another copy of the machine runs.
    let padding: String = (0..300).map(|it| format!("%p{it} = index.constant 1\n")).collect();
    for case in all_cases().iter().filter(|it| it.name() == "arith.cmpi" && it.inputs[0] == "i3") {
        for (choice, padding) in choices.iter().flat_map(|it| [(it, ""), (it, &padding)]) {
            let text = format!(
                "func.func @f(%a: i3, %b: i3) -> i1 {{
                   {padding}
                   %yes = arith.constant true
                   %no = arith.constant false
                   %c = {}
                   %r = {choice}
                   return %r : i1
                 }}",
                case.text
            );
            let (rows, expected): (Vec<_>, Vec<_>) = case.run_on_edges().into_iter().unzip();
            let module = loopwright::parse(&text).unwrap();
            assert_eq!(run_rows(&module, Options::default(), &rows), expected, "{}", case.text);
        }
    }
}
