//! What we accept and print, against `mlir-opt`.

use fastrand::Rng;
use loopwright::ir::FloatKind;
use loopwright::text::PrintOptions;
use loopwright::{Context, Source};

use super::driver;
use crate::support::seeds;
use crate::targets::text::SAMPLES;
use crate::text::tables::{ATTRIBUTES, PROGRAMS};

fn ours(text: &str, options: PrintOptions) -> String {
    let module = Source::new("<stdin>", text).parse(&Context::default());
    module.map_or(String::new(), |module| module.display(options).to_string().trim().into())
}

fn assert_same(texts: impl Iterator<Item = String>) {
    let texts: Vec<_> = texts.collect();
    for (text, theirs) in texts.iter().zip(driver::opt_each(&texts)) {
        assert_eq!(ours(text, PrintOptions::default()), theirs.unwrap_or_default(), "{text}");
    }
}

#[test]
#[ignore = "needs MLIR"]
fn the_tables_hold_what_mlir_does() {
    assert_same(ATTRIBUTES.cases().chain(PROGRAMS.cases()));
}

#[test]
#[ignore = "needs MLIR"]
fn samples_print_alike_in_every_form() {
    for (generic, debug_info) in [(false, false), (true, false), (false, true), (true, true)] {
        let flags = [("--mlir-print-op-generic", generic), ("--mlir-print-debuginfo", debug_info)];
        let flags: Vec<_> = flags.into_iter().filter_map(|(flag, on)| on.then_some(flag)).collect();
        let options = PrintOptions { generic, debug_info, ..PrintOptions::default() };
        for sample in SAMPLES {
            assert_eq!(ours(sample, options), driver::opt(sample, &flags).unwrap().trim());
        }
    }
}

#[test]
#[ignore = "needs MLIR"]
fn floats_are_rounded_and_printed_alike() {
    let kinds = FloatKind::ALL.iter().filter(|kind| kind.width() <= 64);
    assert_same(kinds.flat_map(|kind| {
        seeds(256).map(|seed| {
            let mut random = Rng::with_seed(seed);
            let bits = if kind.width() <= 8 { seed } else { random.u64(..) } << (64 - kind.width())
                >> (64 - kind.width());
            let value = f64::from(random.u8(..)) / 16.0
                * random.choice([2_f64, 10.0]).unwrap().powi(random.i32(-12..12));
            format!(
                "\"t.op\"() {{a = {bits:#x} : {0}, b = {value:.17e} : {0}}} : () -> ()",
                kind.name()
            )
        })
    }));
}

fn expression(random: &mut Rng, depth: u32, is_symbolic: bool) -> String {
    const LEAVES: [&str; 12] = ["0", "1", "2", "4", "8", "3", "-1", "-4", "s0", "s1", "d0", "d1"];
    if depth == 0 {
        return LEAVES[random.usize(..if is_symbolic { 10 } else { 12 })].into();
    }
    let mut operand = |is_symbolic| {
        let depth = random.u32(..depth);
        expression(random, depth, is_symbolic)
    };
    let (a, b, factor) = (operand(is_symbolic), operand(is_symbolic), operand(true));
    let forms = [
        format!("({a} + {b})"),
        format!("({a} - {b})"),
        format!("({a} * {factor})"),
        format!("({factor} * -{a})"),
        format!("({a} floordiv {factor})"),
        format!("({a} ceildiv {factor})"),
        format!("({a} mod {factor})"),
        format!("({a} - ({a} floordiv {factor}) * {factor})"),
        format!("({b} + {a} - ({a} floordiv {factor}) * {factor})"),
    ];
    random.choice(forms).unwrap()
}

#[test]
#[ignore = "needs MLIR"]
fn affine_expressions_are_simplified_alike() {
    assert_same(seeds(5000).map(|seed| {
        let result = expression(&mut Rng::with_seed(seed), 1 + seed as u32 % 5, false);
        format!("\"t.op\"() {{a = affine_map<(d0, d1)[s0, s1] -> ({result})>}} : () -> ()")
    }));
}
