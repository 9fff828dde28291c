//! `gen`, `fuzz` and `reduce`, with small shell commands as the tools.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use loopwright::generate::from_seed;
use tempfile::TempDir;

use crate::support::{Finished, loopwright};

const BINARY: &str = env!("CARGO_BIN_EXE_loopwright");

fn path(folder: &TempDir, name: &str) -> String {
    folder.path().join(name).to_str().unwrap().into()
}

/// How `fuzz` ends, and the text of each finding.
fn fuzz(arguments: &[&str]) -> (Finished, Vec<String>) {
    let folder = TempDir::new().unwrap();
    let out = path(&folder, "findings");
    let finished = loopwright(&[&["fuzz", "--jobs=1", "--out", &out], arguments].concat(), "");
    let files = fs::read_dir(out).into_iter().flatten();
    (finished, files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect())
}

/// A tool that does `action` on an input that holds `word`, and otherwise copies it.
fn on(word: &str, action: &str) -> String {
    format!("text=$(cat); case $text in *{word}*) {action};; esac; printf '%s\\n' \"$text\"")
}

#[test]
fn a_program_depends_on_its_seed_alone() {
    let program = |seed| loopwright(&["gen", "--seed", seed], "").out;
    assert_eq!(program("7"), from_seed(7).to_string());
    assert_ne!(program("7"), program("8"));
    assert!(
        loopwright(&["gen", "--without=memory,while-loops", "--loop-attr=a b"], "")
            .out
            .contains("\"a b\"")
    );
}

#[test]
fn sound_passes_are_clean_in_process_and_as_a_tool() {
    let tool = format!("'{BINARY}' opt --scf-for-loop-unroll");
    let summaries = [&["--scf-for-loop-unroll"][..], &["--tool", &tool]].map(|subject| {
        let (finished, findings) = fuzz(&[subject, &["--count=40", "--json"]].concat());
        assert_eq!((finished.status, findings.len()), (0, 0), "{}", finished.err);
        let summary: serde_json::Value = serde_json::from_str(&finished.out).unwrap();
        ["programs", "transformed", "conclusive"].map(|field| summary[field].as_u64().unwrap())
    });
    assert!(
        summaries[0] == summaries[1] && summaries[0][0] == 40 && summaries[0][2] > 10,
        "{summaries:?}"
    );
    assert_eq!(fuzz(&["--random-passes", "--count=20"]).0.status, 0);
}

#[test]
fn a_finding_is_a_file_that_shows_the_fault_alone() {
    let (finished, findings) = fuzz(&["--tool", "sed s/arith.muli/arith.addi/", "--count=4"]);
    assert_eq!(finished.status, 1, "{}", finished.err);
    let finding = findings.iter().find(|text| text.starts_with("// different")).unwrap();
    let field =
        |name| finding.lines().find_map(|line| line.strip_prefix(&format!("// {name}: "))).unwrap();
    let run = |text: &str| loopwright(&["run"], text).out.lines().collect::<Vec<_>>().join(", ");
    assert_eq!(field("command"), "sed s/arith.muli/arith.addi/");
    assert!(field("seed").parse::<u64>().unwrap() < 4);
    assert_eq!(run(finding), field("expected"));
    assert_eq!(run(&finding.replace("arith.muli %", "arith.addi %")), field("actual"));
}

#[test]
fn each_way_for_a_tool_to_fail_is_told_apart() {
    let ways = [
        ("kill -s SEGV $$", "// crash"),
        ("echo 'in:1:2: error: no' >&2; exit 1", "// invalid: no"),
        ("echo 'in:1:2: error: no' >&2; exit 134", "// crash"),
        ("echo \"$text\" | grep -v 'arith.constant'; exit", "// invalid"),
    ];
    for (action, header) in ways {
        let (finished, findings) =
            fuzz(&["--tool", &on("@kernel", action), "--count=2", "--size=1", "--timeout=60"]);
        assert!(finished.status == 1 && findings[0].starts_with(header), "{findings:?}");
        assert!(findings[0].lines().count() < 20, "{findings:?}");
    }
    // Only the whole program hangs, so that the reduction has nothing to wait for.
    let length = loopwright(&["gen"], "").out.trim_end().len();
    let hang = on("@main", &format!("[ ${{#text}} -ne {length} ] || sleep 60"));
    // On a machine that is too busy for a time limit, the campaign rightly finds nothing.
    let attempts = ["--timeout=1", "--timeout=5", "--timeout=25"].into_iter();
    let finding =
        attempts.filter_map(|limit| fuzz(&["--tool", &hang, "--count=1", limit]).1.pop()).next();
    assert!(finding.as_ref().is_some_and(|text| text.starts_with("// hang")), "{finding:?}");
}

#[test]
fn a_located_error_is_held_against_its_program_alone() {
    let report =
        r#"echo "$text" | awk '/scf.while/ { print "in:" NR ":1: error: no"; print }' >&2"#;
    let tool = on("scf.while", &format!("{report}; exit 1"));
    let (finished, findings) = fuzz(&["--tool", &tool, "--count=40", "--json", "--timeout=60"]);
    let summary: serde_json::Value = serde_json::from_str(&finished.out).unwrap();
    let has_while = |seed: &u64| from_seed(*seed).to_string().contains("scf.while");
    let failing = (0..40).filter(has_while).count();
    assert!(failing > 1 && summary["failed"] == failing && summary["programs"] == 40, "{summary}");
    assert!(findings.len() == 1 && findings[0].contains("scf.while"), "{findings:?}");
    assert!(findings[0].lines().count() < 25, "{findings:?}");
}

#[test]
fn seed_files_go_to_a_tool_together_unless_renaming_could_matter() {
    let folder = TempDir::new().unwrap();
    let [seeds, log] = ["seeds", "log"].map(|name| path(&folder, name));
    fs::create_dir(&seeds).unwrap();
    let files = [
        ("plain", "func.func @plain() {\n return\n}"),
        ("outside", "func.func private @outside()"),
        ("named", "func.func @named() attributes {my.twin = [@named]} {\n return\n}"),
        ("tagged", "module attributes {my.tag} {\nfunc.func @tagged() {\n return\n}\n}"),
    ];
    for (name, text) in files {
        fs::write(format!("{seeds}/{name}.mlir"), text).unwrap();
    }
    let tool = format!("tee -a {log}");
    let (finished, _) = fuzz(&["--tool", &tool, "--seeds", &seeds, "--count=40", "--timeout=60"]);
    assert!(finished.out.starts_with("40 programs") && finished.out.contains(" 0% transformed"));
    let sent = fs::read_to_string(log).unwrap();
    assert!(sent.contains("@p1_plain"), "{sent}");
    for (name, _) in &files[1..] {
        assert!(
            sent.contains(&format!("@{name}")) && !sent.contains(&format!("_{name}")),
            "{sent}"
        );
    }
}

#[test]
fn a_dialect_that_the_tool_lacks_is_no_finding() {
    let error = "echo \"in:1:2: error: custom op 'func.func' is unknown\" >&2; exit 1";
    let (finished, findings) = fuzz(&["--tool", &on("func.func", error), "--count=2"]);
    assert_eq!((finished.status, findings.len()), (3, 0));
    assert!(finished.out.contains("the tool cannot read its input"), "{}", finished.out);
}

#[test]
fn a_campaign_that_checks_nothing_is_inconclusive() {
    for tool in ["cat", "echo not MLIR", "true"] {
        let (finished, findings) = fuzz(&["--tool", tool, "--count=8"]);
        assert_eq!((finished.status, findings.len()), (3, 0), "{tool}: {}", finished.out);
    }
}

#[test]
fn output_in_another_syntax_is_checked_once_it_is_lowered() {
    let tool = format!("'{BINARY}' opt --scf-for-loop-unroll | sed s/arith.constant/my.constant/");
    let arguments = ["--tool", &tool, "--count=8"];
    assert_eq!(fuzz(&arguments).0.status, 3);
    assert_eq!(
        fuzz(&[&arguments[..], &["--lower=sed s/my.constant/arith.constant/"]].concat()).0.status,
        0
    );
}

#[test]
fn wrong_usage_is_refused() {
    let wrong: [&[&str]; 7] = [
        &["--cse", "--loop-attr=stages=["],
        &[],
        &["--tool=no-such-tool"],
        &["--tool=false"],
        &["--tool=cat", "--cse"],
        &["--cse", "--lower=false"],
        &["--cse", "--seeds=no-such-folder"],
    ];
    for arguments in wrong {
        let (finished, _) = fuzz(arguments);
        assert!(finished.status == 2 && finished.err.starts_with("error"), "{arguments:?}");
    }
}

#[test]
fn ctrl_c_keeps_the_finding_and_leaves_no_child() {
    let folder = TempDir::new().unwrap();
    let [out, calls, child] = ["findings", "calls", "child"].map(|name| path(&folder, name));
    // The first calls crash, and one during the reduction blocks.
    let action = format!(
        "echo >> {calls}; [ $(wc -l < {calls}) = 4 ] || exit 134; echo $$ > {child}; exec sleep 60"
    );
    let mut fuzz = Command::new(BINARY);
    fuzz.args(["fuzz", "--jobs=1", "--timeout=60", "--out", &out, "--tool", &on("@main", &action)]);
    let fuzz = fuzz.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let started = Instant::now();
    while !fs::read_to_string(&child).is_ok_and(|id| id.ends_with('\n')) {
        assert!(started.elapsed() < Duration::from_secs(50), "the tool never blocked");
        std::thread::sleep(Duration::from_millis(10));
    }
    let signal = |name: &str, id: &str| {
        let mut kill = Command::new("sh");
        kill.args(["-c", &format!("kill -s {name} {id}")])
            .stderr(Stdio::null())
            .status()
            .unwrap()
            .success()
    };
    assert!(signal("INT", &fuzz.id().to_string()));
    let finished = fuzz.wait_with_output().unwrap();
    assert_eq!(finished.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&finished.stdout).contains("1 finding(s)"));
    assert_eq!(fs::read_dir(out).unwrap().count(), 1);
    assert!(!signal("0", fs::read_to_string(child).unwrap().trim()), "the child lives");
}

#[test]
fn reduce_follows_the_convention_of_c_reduce() {
    let folder = TempDir::new().unwrap();
    let (file, text) = (path(&folder, "it's big.mlir"), loopwright(&["gen", "--size=1"], "").out);
    fs::write(&file, &text).unwrap();
    let reduced = loopwright(&["reduce", &file, "--test", "grep -q @kernel \"it's big.mlir\""], "");
    assert!(
        reduced.status == 0
            && reduced.out.contains("@kernel")
            && reduced.out.len() < text.len() / 2,
        "{}",
        reduced.out
    );
    assert_eq!(fs::read_to_string(&file).unwrap(), text);
    assert_eq!(loopwright(&["reduce", &file, "--test=false"], "").status, 2);
    assert_eq!(loopwright(&["reduce", &file, "--cse"], "").status, 2);
    let by_tool = loopwright(&["reduce", &file, "--tool", &on("@kernel", "exit 134")], "");
    assert!(
        by_tool.out.starts_with("// crash") && by_tool.out.contains("@kernel"),
        "{}",
        by_tool.out
    );
}
