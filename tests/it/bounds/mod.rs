//! The transformations of bounds and of form, and the integer ranges under them.

mod contracts;
mod every_triple;
mod nests;
mod pipeline;
mod ranges;
mod single_loops;
mod trip_count;

use std::collections::BTreeMap;

use fastrand::Rng;
use loopwright::Module;
use loopwright::interp::{Datum, Interpreter, Memory, Options};
use loopwright::ir::sign_extend;
use loopwright::scf::InductionType;
use loopwright::transform::{PassReport, Passes, Pipeline};

/// Enough for a few hundred trips. A source that needs more is not compared.
const FUEL: u64 = 4_000;

fn parse(text: &str) -> Module {
    loopwright::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// `module` after `pipeline`, and what the last pass did.
fn transformed(module: &Module, pipeline: &str) -> (Module, PassReport) {
    let mut after = module.clone();
    let passes = Pipeline::parse(&Passes::default(), pipeline).unwrap();
    let report = passes.run(&mut after).unwrap().pop().unwrap();
    after.verify().unwrap_or_else(|error| panic!("{pipeline}: {error}\n{module}\n{after}"));
    (after, report)
}

/// What `@main` returns on each of `inputs`, where it does.
fn outcomes(module: &Module, inputs: &[Vec<Datum>], fuel: u64) -> Vec<Option<Vec<Datum>>> {
    let mut interpreter = Interpreter::new(module, Options::default());
    interpreter.limits.fuel = fuel;
    let main = interpreter.function("main").unwrap();
    inputs
        .iter()
        .map(|input| interpreter.run(main, input, Memory::default()).outcome.ok())
        .collect()
}

/// For each pipeline, the runs of programs that it changed which were compared.
#[derive(Default)]
struct Tally(BTreeMap<&'static str, usize>);

impl Tally {
    /// Asserts that no pipeline changes what `text` returns, on the inputs on which it returns.
    fn compare(
        &mut self,
        text: &str,
        pipelines: &[&'static str],
        inputs: &[Vec<Datum>],
        fuel: u64,
    ) {
        let before = parse(text);
        let runs = inputs.iter().cloned().zip(outcomes(&before, inputs, fuel));
        let is_defined = |results: &Vec<Datum>| !results.contains(&Datum::Poison);
        let (inputs, expected): (Vec<_>, Vec<_>) =
            runs.filter(|(_, results)| results.as_ref().is_some_and(is_defined)).unzip();
        for &pipeline in pipelines {
            let (after, report) = transformed(&before, pipeline);
            let compared = self.0.entry(pipeline).or_default();
            if report.applied > 0 {
                let found = outcomes(&after, &inputs, fuel.saturating_mul(20));
                for ((input, expected), found) in inputs.iter().zip(&expected).zip(&found) {
                    assert_eq!(found, expected, "{pipeline} on {input:?}\n{before}\n{after}");
                }
                *compared += inputs.len();
            }
        }
    }

    fn assert_each_reached(&self, least: usize) {
        assert!(self.0.values().all(|&runs| runs >= least), "too few runs: {:#?}", self.0);
    }
}

/// An integer type, and how a loop reads it.
#[derive(Clone, Copy)]
struct Ty {
    name: &'static str,
    numbers: InductionType,
}

impl Ty {
    fn new(name: &'static str, unsigned: bool) -> Self {
        let width = name[1..].parse().unwrap_or(64);
        Self { name, numbers: InductionType { width, unsigned } }
    }

    fn random(random: &mut Rng) -> Self {
        let names =
            ["i1", "i2", "i3", "i5", "i8", "i8", "i8", "i16", "i32", "i64", "index", "index"];
        Self::new(random.choice(names).unwrap(), random.bool())
    }

    /// The word after `scf.for`.
    fn keyword(self) -> &'static str {
        if self.numbers.unsigned { "unsigned" } else { "" }
    }

    /// The letter that tells `minsi` from `minui`.
    fn sign(self) -> char {
        if self.numbers.unsigned { 'u' } else { 's' }
    }

    fn bits(self, number: i128) -> i64 {
        sign_extend(number as i64, self.numbers.width)
    }

    fn datum(self, number: i128) -> Datum {
        Datum::Scalar(self.bits(number) as u64)
    }

    fn constant(self, name: &str, number: i128) -> String {
        format!("%{name} = arith.constant {} : {}\n", self.bits(number), self.name)
    }

    /// Defines the `i64` `name` as the bits of `value`.
    fn widen(self, name: &str, value: &str) -> String {
        match self.name {
            "index" => format!("%{name} = arith.index_cast %{value} : index to i64\n"),
            "i64" => format!("%{name} = arith.bitcast %{value} : i64 to i64\n"),
            narrow => format!("%{name} = arith.extui %{value} : {narrow} to i64\n"),
        }
    }

    /// A number near zero, the middle or an end.
    fn edge(self, random: &mut Rng) -> i128 {
        let (min, max) = (self.numbers.min(), self.numbers.max());
        (random.choice([min, 0, 0, max / 2, max]).unwrap() + random.i128(-9..=9)).clamp(min, max)
    }

    /// A lower bound, an upper bound and a step that mostly make at most `trips` trips.
    fn triple(self, random: &mut Rng, trips: i128) -> [i128; 3] {
        let (min, max) = (self.numbers.min(), self.numbers.max());
        let step = match random.u8(..4) {
            0 => 1,
            1 => max / random.i128(1..=9) + random.i128(-1..=1),
            _ => random.i128(1..=7),
        };
        let step = step.clamp(max.min(1), max);
        let span = step * random.i128(-1..=trips) + random.i128(-2..=2) * i128::from(random.bool());
        let edge = self.edge(random);
        let [lower, upper] = if random.bool() { [edge, edge + span] } else { [edge - span, edge] };
        [lower.clamp(min, max), upper.clamp(min, max), step]
    }

    /// Defines `name` as `number`, as `%name_in`, or as that kept close to `number`.
    fn operand(self, random: &mut Rng, name: &str, number: i128) -> String {
        let (ty, sign) = (self.name, self.sign());
        let near = |offset: i128| (number + offset).clamp(self.numbers.min(), self.numbers.max());
        let [least, most] = match random.u8(..5) {
            0 | 1 => return self.constant(name, number),
            2 => [near(-random.i128(0..6)), near(random.i128(0..6))],
            _ => [self.numbers.min(), self.numbers.max()],
        };
        let limits = self.constant(&format!("{name}_least"), least)
            + &self.constant(&format!("{name}_most"), most);
        format!(
            "{limits}%{name}_low = arith.max{sign}i %{name}_in, %{name}_least : {ty}
             %{name} = arith.min{sign}i %{name}_low, %{name}_most : {ty}\n"
        )
    }
}

/// Defines `name` as a hash of the `i64`s `hash` and `value` that depends on their order.
fn mix(name: &str, hash: &str, value: &str) -> String {
    format!(
        "%{name}_sum = arith.addi %{hash}, %{value} : i64
         %{name} = arith.muli %{name}_sum, %prime : i64\n"
    )
}

/// The constant that [`mix`] needs.
const PRIME: &str = "%prime = arith.constant 6364136223846793005 : i64\n";
