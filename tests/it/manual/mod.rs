//! Runs the `loopwright` commands that the README, the pages in `docs` and `--help` show.
//!
//! | where a command stands | what must hold |
//! |---|---|
//! | an `sh` block, or the help | it exits with 0, or with `N` if it ends in `# exits N` |
//! | a `console` block, after `$ ` | it prints the lines below it, in which `…` is any text |
//! | anywhere else | its subcommand has each flag |
//!
//! The commands of a page run in one folder, with `examples` and the files of the folder here that
//! is named after the page. Any other `.mlir` file that they read is a copy of `kernel.mlir`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::loopwright;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Starts each command. It keeps a campaign short.
const PREAMBLE: &str = r#"
exec 2>&1
set -o pipefail
loopwright() {
  [ "$1" = fuzz ] || { "$LOOPWRIGHT" "$@"; return; }
  local kept=()
  while [ $# -gt 0 ]; do
    case $1 in --seconds | --count) shift ;; *) kept+=("$1") ;; esac
    shift
  done
  "$LOOPWRIGHT" "${kept[@]}" --count 20
}
"#;

/// The programs on the path of a command, each with its script.
const TOOLS: [(&str, &str); 2] = [
    ("mlir-opt", r#"exec mlir-opt-22 "$@""#),
    ("my-opt", r#"echo Assertion >&2; exec "$LOOPWRIGHT" opt --scf-for-to-while"#),
];

/// A command, and what it prints if the page shows that.
struct Example {
    command: String,
    output: Option<String>,
}

/// Each page's name and text. The examples in a subcommand's help are a page of one `sh` block.
fn pages() -> Vec<(String, String)> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap();
    let files = docs.map(|entry| entry.unwrap().path()).chain([Path::new(ROOT).join("README.md")]);
    let read = |path: PathBuf| {
        (path.file_stem().unwrap().to_str().unwrap().into(), fs::read_to_string(&path).unwrap())
    };
    let help = subcommands().into_iter().map(|name| {
        let help = loopwright(&[&name, "--help"], "").out;
        let (_, examples) = help.split_once("\nExample").expect("each help has an example");
        assert!(examples.contains(&format!("loopwright {name}")), "{name} has no example");
        let examples = examples.lines().skip(1).take_while(|line| !line.is_empty());
        (format!("{name} --help"), format!("```sh\n{}\n```", Vec::from_iter(examples).join("\n")))
    });
    files.map(read).chain(help).collect()
}

fn subcommands() -> Vec<String> {
    let help = loopwright(&["--help"], "").out;
    let rows = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let names = rows.map_while(|row| row.split_whitespace().next());
    names.filter(|&name| name != "help").map(String::from).collect()
}

/// The text of each fenced block in `language`.
fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn join_lines(text: &str) -> String {
    text.replace("\\\n", "").replace("|\n", "|").replace("cargo run --release --", "loopwright")
}

fn examples(page: &str) -> Vec<Example> {
    let mut examples = Vec::new();
    for block in blocks(page, "sh").map(join_lines) {
        let commands = block.lines().filter(|line| !line.starts_with('#'));
        examples.extend(commands.map(|line| Example { command: line.into(), output: None }));
    }
    for block in blocks(page, "console") {
        for session in format!("\n{}", block.replace("\\\n", "")).split("\n$ ").skip(1) {
            let (command, output) = session.split_once('\n').unwrap_or((session, ""));
            examples.push(Example { command: command.into(), output: Some(output.into()) });
        }
    }
    let is_ours = |command: &str| {
        command.split(['|', '(', '&']).any(|part| part.trim_start().starts_with("loopwright "))
    };
    examples.retain(|example| is_ours(&example.command));
    examples
}

/// Whether `text` is `pattern`, in which `…` stands for any text.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('…') else { return pattern == text };
    let Some(text) = text.strip_prefix(start) else { return false };
    (0..=text.len()).any(|skipped| text.get(skipped..).is_some_and(|text| matches(rest, text)))
}

/// A folder in which the commands of `page` find their files and tools.
fn folder_for(page: &str) -> tempfile::TempDir {
    use std::os::unix::fs::PermissionsExt;
    let (folder, here) = (tempfile::tempdir().unwrap(), Path::new(ROOT).join("tests/it/manual"));
    symlink(Path::new(ROOT).join("examples"), folder.path().join("examples")).unwrap();
    for entry in fs::read_dir(here.join(page)).into_iter().flatten().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    fs::create_dir(folder.path().join("tests")).unwrap();
    fs::copy(Path::new(ROOT).join("examples/sum.mlir"), folder.path().join("tests/sum.mlir"))
        .unwrap();
    for (name, script) in TOOLS {
        let path = folder.path().join(name);
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    folder
}

/// Runs `example` in `folder`, and says what is wrong with it.
fn fault(folder: &Path, Example { command, output }: &Example) -> Option<String> {
    for path in command.split_whitespace().map(|word| folder.join(word)) {
        match path.extension().filter(|_| !path.exists()).and_then(|it| it.to_str()) {
            Some("mlir") => _ = fs::write(path, include_str!("kernel.mlir")),
            Some("toml") => _ = fs::write(path, "'acme.*' = { pure = true }"),
            _ => {}
        }
    }
    let mut bash = Command::new("bash");
    bash.args(["-c", &format!("{PREAMBLE}{command}")]).current_dir(folder).stdin(Stdio::null());
    bash.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    let finished = bash.env("LOOPWRIGHT", env!("CARGO_BIN_EXE_loopwright")).output().unwrap();
    let (status, printed) = (finished.status.code(), String::from_utf8(finished.stdout).unwrap());
    let stated = command.split_once("# exits ").map(|(_, status)| status.parse().unwrap());
    let is_right = match (output, status) {
        (Some(output), _) => matches(output.trim_end(), printed.trim_end()),
        // What a campaign finds in another tool is that tool's affair.
        (None, Some(0 | 1)) if command.contains("fuzz --tool") => true,
        // No sound pass fails on a file, and so there is nothing to reduce.
        (None, Some(2)) if command.contains(" reduce ") => printed.contains("does not fail"),
        (None, _) => status == stated.or(Some(0)),
    };
    (!is_right).then(|| format!("{command}\nexits with {status:?}, and prints:\n{printed}"))
}

fn assert_examples_work(with_mlir: bool) {
    let (mut count, mut faults) = (0, Vec::new());
    for (name, page) in pages() {
        let folder = folder_for(&name);
        for example in examples(&page) {
            if example.command.contains("mlir-opt") == with_mlir {
                count += 1;
                faults.extend(fault(folder.path(), &example).map(|it| format!("{name}: {it}")));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(count >= if with_mlir { 4 } else { 20 }, "only {count} commands were found");
}

#[test]
fn the_commands_work() {
    assert_examples_work(false);
}

#[test]
#[ignore = "needs MLIR 22"]
fn the_commands_with_mlir_work() {
    assert_examples_work(true);
}

#[test]
fn each_flag_that_is_named_exists() {
    let (pages, mut count) = (pages(), 0);
    for subcommand in subcommands() {
        let help = loopwright(&[&subcommand, "--help"], "").out;
        let flags = Vec::from_iter(help.split(|c: char| !c.is_alphanumeric() && c != '-'));
        for (name, page) in &pages {
            for rest in join_lines(page).split(&format!("loopwright {subcommand} ")).skip(1) {
                let line = rest.split(['\n', '`', '|']).next().unwrap();
                let words = line.split('\'').step_by(2).flat_map(|text| text.split([' ', '=']));
                for flag in words.filter(|word| word.starts_with("--") && !word.contains("PASS")) {
                    assert!(flags.contains(&flag), "{name}: {subcommand} has no flag {flag}");
                    count += 1;
                }
            }
        }
    }
    assert!(count >= 50, "only {count} flags were found");
}

#[test]
fn each_page_is_a_doctest_and_is_in_the_readme() {
    let (readme, doctests) =
        (include_str!("../../../README.md"), include_str!("../../../src/manual.rs"));
    for entry in fs::read_dir(Path::new(ROOT).join("docs")).unwrap() {
        let path = entry.unwrap().path();
        let name = format!("docs/{}", path.file_name().unwrap().display());
        assert!(readme.contains(&format!("]({name})")), "the README does not link to {name}");
        let has_rust = fs::read_to_string(&path).unwrap().contains("```rust");
        assert!(!has_rust || doctests.contains(&name), "src/manual.rs does not list {name}");
    }
}
