//! `loopwright opt`, and what all subcommands share, as a user runs them.

use std::fs;
use std::process::{Command, Stdio};

use crate::support::loopwright;

const TEXT: &str = r#"func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %y = arith.addi %x, %c0 : i32
  return %y : i32
}
"#;

const FOLDED: &str =
    "module {\n  func.func @f(%arg0: i32) -> i32 {\n    return %arg0 : i32\n  }\n}\n\n";

#[test]
fn every_spelling_runs_the_pass() {
    for flags in [
        &["opt", "-", "--canonicalize"][..],
        &["opt", "-canonicalize", "-allow-unregistered-dialect", "-mlir-disable-threading"],
        &["opt", "-canonicalize=top-down=true max-iterations=5", "-", "--o", "-", "-verify-each=0"],
        &["opt", "-pass-pipeline", "builtin.module(func.func(canonicalize))", "-j2"],
        &["opt", "--pass-pipeline=cse,canonicalize{region-simplify=disabled}"],
    ] {
        let run = loopwright(flags, TEXT);
        assert_eq!(
            (run.status, run.out.trim_end(), &*run.err),
            (0, FOLDED.trim_end(), ""),
            "{flags:?}"
        );
    }
}

#[test]
fn passes_run_in_the_order_given() {
    let flags = ["opt", "--dce", "--pass-pipeline=canonicalize", "--cse", "--dce"];
    let run =
        loopwright(&[&flags[..], &["--mlir-print-ir-after-all", "--mlir-timing"]].concat(), TEXT);
    let dumps = run.err.lines().filter_map(|line| line.strip_prefix("// -----// IR Dump After "));
    let names: Vec<_> = dumps.filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names, ["dce", "canonicalize", "cse", "dce"]);
    assert!(run.err.contains("%  canonicalize\n") && run.err.ends_with("100.0%  total\n"));
}

#[test]
fn the_printing_flags_work() {
    let run = loopwright(&["opt", "-mlir-print-op-generic", "-mlir-print-debuginfo"], TEXT);
    assert!(run.out.contains("\"arith.addi\"(") && run.out.contains("loc(\"<stdin>\":3:8)"));
    let run = loopwright(&["opt", "--canonicalize", "--log-edits"], TEXT);
    assert!(run.err.starts_with("replace arith.addi@3:8 with [argument 0 of func.func@1:1]\n"));
}

#[test]
fn a_mistake_gets_a_suggestion_and_status_2() {
    for (flag, tip) in [
        ("--canonicalise", "'--canonicalize'"),
        ("-canonicalise", "'--canonicalize'"),
        ("--explian", "'--explain'"),
        ("--pass-pipeline=canonicalise", "did you mean 'canonicalize'?"),
        ("--pass-pipeline=dec", "did you mean 'dce'?"),
        ("--unroll", "'--scf-for-loop-unroll' or '--scf-for-loop-unroll-and-jam'?"),
        ("--tile", "'--scf-for-loop-tiling'"),
        ("--licm", "did you mean '--loop-invariant-code-motion'?"),
        ("-outline", "unexpected argument '--outline'"),
        ("--cse=onyl=hot", "did you mean 'only'?"),
        ("--canonicalize=max-iterations=many", "takes a whole number"),
        ("missing.mlir", "missing.mlir: error: cannot read the file"),
    ] {
        let run = loopwright(&["opt", flag], "");
        assert_eq!((run.status, &*run.out), (2, ""));
        assert!(run.err.contains(tip) && !run.err.contains('\x1b'), "{}", run.err);
    }
    let run = loopwright(&["opt", "-", "--scf-for-loop-unroll", "factor=2"], "");
    assert!(run.err.contains("--PASS='factor=2'"), "{}", run.err);
}

#[test]
fn an_error_has_colour_only_where_that_is_wanted() {
    let has_colour = |variables: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_loopwright"));
        command.env_clear().envs(variables.iter().map(|&name| (name, "1")));
        command.args(["opt", "missing.mlir"]).output().unwrap().stderr.contains(&0x1b)
    };
    assert!(has_colour(&["CLICOLOR_FORCE"]));
    assert!(!has_colour(&[]) && !has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = format!("// é\n{TEXT}// -----\n{TEXT}");
    let read = |text: &str| loopwright(&["opt", "--split-input-file"], text).out;
    assert_eq!(read(&text).matches("func.func @f").count(), 2);
    let saved = [text.replace('\n', "\r\n"), text.replace('\n', "\r"), format!("\u{feff}{text}")];
    saved.iter().for_each(|saved| assert_eq!(read(saved), read(&text), "{saved:?}"));

    let utf16 = tempfile::NamedTempFile::new().unwrap();
    fs::write(&utf16, b"\xff\xfe/\0/\0").unwrap();
    let run = loopwright(&["opt", utf16.path().to_str().unwrap()], "");
    assert!(run.status == 2 && run.err.contains("error: the file is not UTF-8"), "{}", run.err);
}

#[test]
fn a_bad_part_is_located_and_does_not_hide_the_others() {
    let text = format!("{TEXT}// -----\n\"t.a\"(%oops) : (i1) -> ()\n// -----\n{TEXT}");
    let run = loopwright(&["opt", "--split-input-file", "--canonicalize"], &text);
    assert_eq!(run.status, 2);
    assert_eq!(
        (run.out.matches("return %arg0").count(), run.out.matches("// -----\n").count()),
        (2, 2)
    );
    assert!(run.err.starts_with("<stdin>:7:7: error: ") && run.err.contains("\n\"t.a\"(%oops)"));
}

#[test]
fn an_output_file_is_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in place.mlir");
    let name = path.to_str().unwrap();
    fs::write(&path, TEXT).unwrap();
    let half_bad = format!("{TEXT}// -----\nnonsense");
    assert_eq!(loopwright(&["opt", "--split-input-file", "-o", name], &half_bad).status, 2);
    assert_eq!(fs::read_to_string(&path).unwrap(), TEXT);
    assert_eq!(loopwright(&["opt", name, "--canonicalize", "-o", name], "").status, 0);
    assert_eq!(fs::read_to_string(&path).unwrap().trim_end(), FOLDED.trim_end());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let run = loopwright(&["opt", "-o", &format!("{name}.d/out.mlir")], TEXT);
    assert!(
        run.status == 2 && run.err.contains("cannot write the file: its folder does not exist")
    );
}

#[cfg(unix)]
#[test]
fn an_output_file_keeps_its_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    fs::write(&file, "").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    assert_eq!(loopwright(&["opt", "-o", link.to_str().unwrap()], TEXT).status, 0);
    assert!(link.is_symlink() && fs::read_to_string(&file).unwrap().contains("@f"));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_closed_pipe_is_no_error() {
    for flags in [&["opt", "--list-passes"][..], &["opt", "-"], &["completions", "zsh"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_loopwright"));
        let output = command.args(flags).stdin(Stdio::null()).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]));
    }
}

#[test]
fn every_listed_pass_runs_without_options_and_is_completed() {
    let completions = loopwright(&["completions", "bash"], "").out;
    let list = loopwright(&["opt", "--list-passes"], "").out;
    let flags: Vec<_> =
        list.lines().map(|line| format!("--{}", line.split(' ').next().unwrap())).collect();
    assert!(flags.len() >= 3 && flags.iter().all(|flag| completions.contains(flag)));
    let arguments: Vec<_> = ["opt"].into_iter().chain(flags.iter().map(String::as_str)).collect();
    assert_eq!(loopwright(&arguments, TEXT).status, 0);
}

#[test]
fn check_names_the_pass_at_fault_and_lists_what_it_cannot_run() {
    let reads_its_init = "func.func @f(%n: index, %x: f32) -> f32 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> f32 {
        %b = arith.addf %a, %x : f32
        scf.yield %b : f32
      }
      return %r : f32
    }";
    let rewire = "--test-scf-for-utils=test-replace-with-new-yields";
    let run = loopwright(&["opt", "--cse", rewire, "--dce", "--check"], reads_its_init);
    assert_eq!((run.status, &*run.out), (1, ""));
    assert!(run.err.starts_with("error: the pass 'test-scf-for-utils' changed"), "{}", run.err);

    let text = format!(
        "{TEXT}func.func @g() {{ \"t.a\"() ({{ \"t.b\"() : () -> () }}) : () -> () return }}"
    );
    let run = loopwright(&["opt", "--canonicalize", "--check"], &text);
    assert_eq!((run.status, run.err.lines().count()), (0, 1));
    assert!(run.err.starts_with("note: @g is unchecked after 'canonicalize': "), "{}", run.err);
}

#[test]
fn explain_gives_the_reason_at_the_loop() {
    let text = "func.func @f(%n: index) {\n  scf.for %i = %n to %n step %n {}\n  return\n}";
    let run = loopwright(&["opt", "--scf-for-loop-unroll=factor=0", "--explain"], text);
    assert_eq!(run.status, 0);
    assert!(run.err.starts_with("<stdin>:2:3: remark: scf-for-loop-unroll left this alone: "));
    assert_eq!(loopwright(&["opt", "--scf-for-loop-unroll=factor=0"], text).err, "");
}
