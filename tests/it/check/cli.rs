//! `loopwright check`, and `--ops` on the other subcommands.

use std::fs;

use crate::support::{Finished, loopwright};

/// The files `before` and `after`, and `ops`, in a folder whose name needs quoting.
struct Files(tempfile::TempDir);

impl Files {
    fn new(text: &str, ops: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("it's $a b").tempdir().unwrap();
        let [before, after] = super::sides(text);
        for (name, text) in [("before", &*before), ("after", &after), ("ops", ops)] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        Self(folder)
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    fn check(&self, flags: &[&str]) -> Finished {
        loopwright(&[&["check", &self.path("before"), &self.path("after")], flags].concat(), "")
    }
}

const HALVED: &str = "func.func @f(%x: i32) -> i32 {
    %two = arith.constant 2 : i32
    %r = arith.«divsi¦divui» %x, %two : i32
    return %r : i32 }\n";

#[test]
fn the_exit_status_is_the_verdict() {
    let files = Files::new(HALVED, "");
    assert_eq!(files.check(&["--arg", "0=0..99"]).status, 0);
    assert_eq!(files.check(&[]).status, 1);
    for flags in
        [["--arg", "0=x"], ["--arg", "1=0"], ["--entry", "g"], ["--float-tolerance", "nan"]]
    {
        assert_eq!(files.check(&flags).status, 2, "{flags:?}");
    }
    let idle = Files::new(&format!("{HALVED} func.func @idle() {{ return }}"), "");
    assert_eq!(idle.check(&[]).status, 1);
    assert_eq!(idle.check(&["--arg", "0=4"]).status, 3);
}

#[test]
fn the_replay_command_gives_the_same_counterexample() {
    let files =
        Files::new(&format!("// -----\nfunc.func @g() {{ return }}\n// -----\n{HALVED}"), "");
    let found = files.check(&["--split-input-file", "--json", "--ops", &files.path("ops")]);
    let report: serde_json::Value = serde_json::from_str(&found.out).unwrap();
    assert_eq!(report["functions"][0]["verdict"], "unchecked");
    let counterexample = &report["functions"][1]["counterexample"];
    assert_eq!(counterexample["arguments"][0], "-1");
    let words = shlex::split(counterexample["replay"].as_str().unwrap()).unwrap();
    let replayed = loopwright(&words[1..].iter().map(String::as_str).collect::<Vec<_>>(), "");
    assert_eq!(replayed.status, 1, "{}", replayed.err);
    let first =
        format!("part 3: @f: differs: {}\n", counterexample["difference"].as_str().unwrap());
    assert!(replayed.out.starts_with(&first), "{}", replayed.out);
}

#[cfg(unix)]
#[test]
fn both_sides_are_lowered_before_they_are_read() {
    let files = Files::new(&HALVED.replace("arith.«divsi¦divui»", "«my.halve¦my.half»"), "");
    assert_eq!(files.check(&[]).status, 2);
    assert_eq!(files.check(&["--lower", "sed 's/my.hal[a-z]*/arith.divsi/'"]).status, 0);
    let failed = files.check(&["--lower", "echo no such pass >&2; false"]);
    assert!(failed.status == 2 && failed.err.contains("no such pass"), "{}", failed.err);
}

#[test]
fn passes_and_runs_obey_declarations() {
    let program = r#"func.func @main() -> index { CONSTANTS
        %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%a = %c0) -> index {
          %v = "t.tag"(%c3) : (index) -> index
          %sum = arith.addi %a, %v : index
          scf.yield %sum : index }
        return %r : index }"#;
    let files = Files::new(program, "'t.tag' = { returns = 0, speculatable = true }");
    let (before, ops) = (files.path("before"), files.path("ops"));
    assert_eq!(loopwright(&["run", &before, "--ops", &ops], "").out, "12\n");
    let is_hoisted = |flags: &[&str]| {
        let out =
            loopwright(&[&["opt", &before, "--loop-invariant-code-motion"], flags].concat(), "")
                .out;
        out.find("t.tag").unwrap() < out.find("scf.for").unwrap()
    };
    assert!(is_hoisted(&["--ops", &ops]) && !is_hoisted(&[]));
}
