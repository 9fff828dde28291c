//! Runs `mlir-opt` and `mlir-runner`. Set `MLIR_OPT` if the former is not `mlir-opt-22`.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

/// Takes every native op down to the LLVM dialect.
const LOWERING: &[&str] = &[
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-linalg-to-loops",
    "--convert-vector-to-scf",
    "--scf-forall-to-for",
    "--expand-strided-metadata",
    "--lower-affine",
    "--math-expand-ops=ops=clampf",
    "--convert-math-to-funcs=min-width-of-fpowi-exponent=33",
    "--convert-scf-to-cf",
    "--arith-expand=include-f8e8m0",
    "--convert-vector-to-llvm",
    "--convert-math-to-llvm=approximate-log1p=false",
    "--convert-math-to-libm",
    "--finalize-memref-to-llvm",
    "--convert-func-to-llvm",
    "--convert-index-to-llvm",
    "--convert-arith-to-llvm",
    "--convert-cf-to-llvm",
    "--convert-ub-to-llvm",
    "--reconcile-unrealized-casts",
];

fn mlir_opt() -> PathBuf {
    let name = PathBuf::from(std::env::var_os("MLIR_OPT").unwrap_or("mlir-opt-22".into()));
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders).find_map(|it| it.join(&name).canonicalize().ok());
    found.expect("mlir-opt-22 is installed, or MLIR_OPT names it")
}

fn feed(command: &mut Command, input: &str) -> Output {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().expect("the tool starts");
    let mut stdin = child.stdin.take().expect("its input is piped");
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().expect("the tool ends")
    })
}

/// What `command` prints for `input`, or its errors if it fails.
fn pipe(command: &mut Command, input: &str) -> Result<String, String> {
    let output = feed(command, input);
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

/// What `mlir-opt` makes of `text`, or its errors.
pub fn opt(text: &str, flags: &[&str]) -> Result<String, String> {
    pipe(Command::new(mlir_opt()).arg("--allow-unregistered-dialect").args(flags), text)
}

/// What `mlir-opt` makes of each of `texts`, in few processes; `None` where it refuses or crashes.
pub fn opt_each(texts: &[String]) -> Vec<Option<String>> {
    let flags = ["--allow-unregistered-dialect", "--split-input-file", "--mlir-disable-threading"];
    let mut command = Command::new(mlir_opt());
    command.args(flags).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let output = feed(&mut command, &texts.join("\n// -----\n"));
    let printed = String::from_utf8_lossy(&output.stdout);
    let answer = |part: &str| Some(part.trim().to_owned()).filter(|part| !part.is_empty());
    let answers: Vec<_> = printed.split("// -----\n").map(answer).collect();
    match texts.len() {
        count if output.status.code().is_some() && answers.len() == count => answers,
        1 => vec![None],
        count => texts.chunks(count.div_ceil(4)).flat_map(opt_each).collect(),
    }
}

/// Whether `mlir-opt` accepts each of `texts`.
pub fn accepts_each(texts: &[String]) -> Vec<bool> {
    opt_each(texts).iter().map(Option::is_some).collect()
}

/// Compiles `text`, runs its function `entry`, which takes and returns nothing, and returns what
/// that prints.
pub fn run(text: &str, entry: &str) -> Result<String, String> {
    let prefix = mlir_opt().ancestors().nth(2).expect("it is in a bin folder").to_owned();
    let library = |name| prefix.join(format!("lib/{name}.{}", std::env::consts::DLL_EXTENSION));
    let mut runner = Command::new(prefix.join("bin/mlir-runner"));
    runner.args(["-e", entry, "--entry-point-result=void"]);
    for name in ["libmlir_c_runner_utils", "libmlir_runner_utils"] {
        runner.arg(format!("--shared-libs={}", library(name).display()));
    }
    pipe(&mut runner, &opt(text, LOWERING)?)
}
