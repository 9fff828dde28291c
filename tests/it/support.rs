//! What the tests share.

use loopwright::Module;
use loopwright::transform::{Passes, Pipeline};

/// `len` bytes that depend on `seed` alone.
pub fn seeded_bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(|| random.u8(..)).take(len).collect()
}

/// The seeds of a property test: `count` of them, times `LOOPWRIGHT_EFFORT` if that is set.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let effort = std::env::var("LOOPWRIGHT_EFFORT").map(|text| text.parse().expect("a number"));
    0..count * effort.unwrap_or(1)
}

/// How a run of the command ended.
#[cfg(feature = "cli")]
pub struct Finished {
    pub status: i32,
    pub out: String,
    pub err: String,
}

/// Runs the command, with `input` as its standard input.
#[cfg(feature = "cli")]
pub fn loopwright(arguments: &[&str], input: &str) -> Finished {
    use std::io::{Seek, Write};
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_loopwright"));
    let output = command.args(arguments).stdin(stdin).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { status: output.status.code().expect("no signal ends the command"), out, err }
}

/// Runs a pipeline, verifies the result, and returns how often the passes fired.
pub fn apply(module: &mut Module, pipeline: &str) -> usize {
    let reports = Pipeline::parse(&Passes::default(), pipeline).unwrap().run(module).unwrap();
    module.verify().unwrap_or_else(|error| panic!("{error}\n{module}"));
    reports.iter().map(|report| report.applied).sum()
}

/// Runs a pipeline on `NAME.mlir` among the tests, compares the result with `NAME.after.mlir`, and
/// returns both modules.
#[track_caller]
pub fn transform_file(name: &str, pipeline: &str) -> (Module, Module) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it").join(name);
    let before = loopwright::parse_file(path.with_extension("mlir")).unwrap();
    let mut after = before.clone();
    apply(&mut after, pipeline);
    expect_test::expect_file![path.with_extension("after.mlir")].assert_eq(&after.to_string());
    (before, after)
}

/// Checks a pipeline on the generated programs of [`seeds`]`(count)`, and that it changes at least
/// `percent` of them.
#[track_caller]
pub fn assert_sound(pipeline: &str, count: u64, percent: u64) {
    let changed = seeds(count).filter(|&seed| {
        let before = loopwright::generate::from_seed(seed);
        let mut after = before.clone();
        let fired = apply(&mut after, pipeline) > 0;
        let verdict = fired.then(|| crate::targets::refines(&before, &after)).flatten();
        assert_ne!(verdict, Some(false), "{pipeline}, seed {seed}:\n{before}\n{after}");
        verdict.is_some()
    });
    let (changed, all) = (changed.count() as u64, seeds(count).end);
    assert!(100 * changed >= percent * all, "{pipeline} changed only {changed} of {all} programs");
}
