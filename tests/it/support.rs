//! What the tests share.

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
