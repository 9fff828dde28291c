//! Small programs that each hold one op of `ops.mlir`, slightly changed and so often invalid.

use fastrand::Rng;
use loopwright::Module;
use loopwright::func::FuncOp;
use loopwright::interp::{Array, Datum, Fault, Interpreter, Memory, Options};
use loopwright::ir::{DYNAMIC, Op, Shape, Type};

use crate::support::seeds;

const NUMBERS: &[&str] = &[
    "0",
    "1",
    "1",
    "2",
    "3",
    "4",
    "6",
    "8",
    "12",
    "-1",
    "-2",
    "?",
    "?",
    "-9223372036854775808",
    "4611686018427387904",
];

/// Pieces of text that stand in for each other.
const SWAPS: &[&[&str]] = &[
    &["f32", "i32", "index", "i1", "f64", "si32", "vector<4xf32>", "vector<f32>", "complex<f32>"],
    &["memref<", "tensor<", "vector<"],
    &["<", "<1x", "<2x", "<?x", "<*x", "<[1]x"],
    &["x", "x1x", "x2x"],
    &["4x", "[4]x", "?x", ""],
    &["?x", "*x", "1x", "4x", ""],
    &["f32>", "f32, 1>"],
    &[
        "memref<?x8xf32>",
        "memref<?x8xf32, strided<[8, 2]>>",
        "memref<?x8xf32, strided<[?, 1], offset: ?>>",
    ],
    &[
        "memref<2xf32>",
        "memref<2xf32, strided<[2]>>",
        "memref<2xf32, affine_map<(i) -> (i mod 2)>>",
    ],
    &[", ", ", 1, ", ", 0, ", "], ["],
    &["d0", "d1", "0", "s0", "d0 + 1"],
    &["true", "false", "true, true", "1 : i64"],
    &["<add>", "<and>", "<minimumf>", "<maxui>"],
    &["{", "{alignment = 3, ", "{alignment = 8, ", "{masked, "],
    &["private", "public", "hidden"],
];

/// Ops that need something around them or in them.
const WHOLE_PROGRAMS: &[&str] = &[
    r#"!t = memref<4x1xf32>
    "memref.global"() <{alignment = 4, initial_value = dense<1.0> : tensor<4x1xf32>, sym_name = "g",
        sym_visibility = "private", type = memref<4x1xf32>}> : () -> ()
    func.func @f() { %0 = "memref.get_global"() <{name = @g}> : () -> !t  return }"#,
    r#"!size = index  !element = f32
    func.func @f(%n: !size, %x: !element) {
      %0 = "tensor.generate"(%n) ({ ^bb(%i: index, %j: index):
        "tensor.yield"(%x) : (!element) -> () }) : (!size) -> tensor<?x4xf32>
      return
    }"#,
    r#"!part = tensor<4xf32>  !whole = tensor<?x8xf32>
    func.func @f(%p: !part, %w: !whole) {
      %r = scf.forall (%i) in (4) shared_outs(%o = %w) -> (!whole) { scf.forall.in_parallel {
        tensor.parallel_insert_slice %p into %o[%i, 1] [1, 4] [1, 2] : !part into !whole } }
      return
    }"#,
];

/// The ops that mutants are made from.
pub struct Mutants {
    module: Module,
    ops: Vec<Op>,
}

impl Mutants {
    pub fn new() -> Self {
        let module = loopwright::parse(super::OPS).unwrap();
        let stands_alone = |op: &Op| {
            op.parent_op(&module).is_some_and(|parent| parent.name(&module) == "func.func")
                && op.regions(&module).is_empty()
                && !matches!(op.name(&module), "func.return" | "memref.get_global")
        };
        let ops = module.ops().filter(stands_alone).collect();
        Self { module, ops }
    }

    pub fn get(&self, seed: u64) -> String {
        let random = &mut Rng::with_seed(seed);
        let which = random.usize(..self.ops.len() + WHOLE_PROGRAMS.len());
        let mut text = match self.ops.get(which) {
            Some(&op) => self.program_of(op, random),
            None => WHOLE_PROGRAMS[which - self.ops.len()].into(),
        };
        for _ in 0..random.usize(1..=2) {
            text = mutate(&text, random);
        }
        text
    }

    /// Each operand's type is an alias, so that one change reaches its definition and its use.
    fn program_of(&self, op: Op, random: &mut Rng) -> String {
        let m = &self.module;
        let mut operands: Vec<_> =
            op.operand_types(m).map(|ty| ty.display(m).to_string()).collect();
        let mut results: Vec<_> = op.result_types(m).map(|ty| ty.display(m).to_string()).collect();
        match random.u8(..24) {
            0 => drop(operands.pop()),
            1 => operands.push("index".into()),
            2 => drop(results.pop()),
            3 => results.extend(operands.first().cloned()),
            _ => {}
        }
        let each = |item: &dyn Fn(char, &str) -> String, separator| {
            let items = ('A'..).zip(&operands).map(|(name, ty)| item(name, ty));
            items.collect::<Vec<_>>().join(separator)
        };
        format!(
            "{}\nfunc.func @f({}) {{\n\"{}\"({}) {} : ({}) -> ({})\nreturn }}",
            each(&|name, ty| format!("!{name} = {ty}"), "\n"),
            each(&|name, _| format!("%{name}:!{name}"), ","),
            op.name(m),
            each(&|name, _| format!("%{name}"), ","),
            format!("<{}>", op.properties(m).display(m)).replace("<{}>", ""),
            each(&|name, _| format!("!{name}"), ","),
            results.join(","),
        )
    }
}

/// The numbers in `text` that are no part of a name, with their places.
fn numbers(text: &str) -> Vec<(usize, &str)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let starts = text.match_indices(|c| is_digit(c) || c == '?' || c == '-');
    let starts = starts.filter(|&(at, _)| text[..at].ends_with([' ', '<', '[', '(', 'x']));
    let number = |(at, _): (usize, &str)| {
        let digits = text[at + 1..].find(|c| !is_digit(c))?;
        Some((at, &text[at..=at + digits])).filter(|&(_, number)| number != "-")
    };
    starts.filter_map(number).collect()
}

/// `text` with one piece replaced, in one place or in all.
fn mutate(text: &str, random: &mut Rng) -> String {
    loop {
        let (mut places, choices) = if random.bool() {
            (numbers(text), NUMBERS)
        } else {
            let swaps = *random.choice(SWAPS).unwrap();
            (text.match_indices(random.choice(swaps).unwrap()).collect(), swaps)
        };
        let Some(&(at, old)) = random.choice(&places).filter(|(_, old)| !old.is_empty()) else {
            continue;
        };
        let (new, is_everywhere) = (random.choice(choices).unwrap(), random.u8(..3) == 0);
        places.retain(|&(other, found)| other == at || (is_everywhere && found == old));
        let mut text = text.to_owned();
        places.iter().rev().for_each(|&(at, _)| text.replace_range(at..at + old.len(), new));
        return text;
    }
}

/// A value of the type `ty`, unless it would be large.
fn argument(m: &Module, ty: Type, memory: &mut Memory, random: &mut Rng) -> Option<Datum> {
    if ty == Type::INDEX {
        return random.choice([0, 0, 1, 1, 2, 3, 4, 8, -1, i64::MIN, i64::MAX]).map(Datum::from);
    }
    if ty.element(m).is_none() {
        return Some(Datum::Scalar(0));
    }
    let size = |&size: &i64| if size == DYNAMIC { random.i64(0..5) } else { size };
    let shape: Shape = ty.shape(m).unwrap_or(&[3]).iter().map(size).collect();
    let count = loopwright::interp::element_count(&shape).filter(|&count| count < 4096)?;
    let array = Array { shape, elements: vec![Some(0); count] };
    Some(if ty.is_memref(m) { memory.add(m, ty, &array).ok()?.into() } else { array.into() })
}

#[test]
fn valid_mutants_print_fold_and_run() {
    let (mutants, mut valid, mut returned) = (Mutants::new(), 0, 0);
    for seed in seeds(3000) {
        let text = mutants.get(seed);
        let Ok(mut m) = loopwright::parse(&text) else { continue };
        let printed = m.to_string();
        let again = loopwright::parse(&printed).unwrap_or_else(|error| panic!("{text}\n{error}"));
        assert_eq!(again.to_string(), printed);
        for op in Vec::from_iter(m.ops()) {
            op.fold(&mut m);
            op.accesses(&m);
        }
        valid += 1;

        let (random, mut memory) = (&mut Rng::with_seed(seed), Memory::default());
        let function = FuncOp::named(&m, "f").unwrap();
        let arguments =
            function.input_types(&m).iter().map(|&ty| argument(&m, ty, &mut memory, random));
        let Some(arguments) = arguments.collect::<Option<Vec<_>>>() else { continue };
        let mut interpreter = Interpreter::new(&m, Options::default());
        interpreter.limits.fuel = 10_000;
        match interpreter.run(*function, &arguments, memory).outcome {
            Ok(_) => returned += 1,
            Err(stop) if matches!(stop.fault, Fault::Undefined(_)) => {
                assert!(!stop.op.is_itself_speculatable(&m), "{text}\n{arguments:?}\n{stop}");
            }
            Err(_) => {}
        }
    }
    assert!(valid > 300 && returned > 150, "{valid} were valid, and {returned} returned");
}
