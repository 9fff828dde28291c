//! `loopwright reduce`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use clap::{ArgMatches, Args, FromArgMatches};

use super::files::{Input, write_output};
use super::messages::say;
use super::subject::{Named, SubjectFlags, quoted};
use super::{Failure, Registered, Status, Subcommand};
use crate::Module;
use crate::check::CommandError;
use crate::reduce::reduce_in_batches;

pub(super) const SUBCOMMAND: Subcommand =
    Subcommand { name: "reduce", define: Arguments::augment_args, takes_passes: true, run };

/// Shrink a file while it keeps failing in the same way, and print it
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopwright reduce big.mlir --tool 'mlir-opt --canonicalize' -o small.mlir
  loopwright reduce big.mlir --test 'my-opt big.mlir 2>&1 | grep -q Assertion'

Ctrl-C prints the smallest program so far.")]
struct Arguments {
    /// The MLIR file, or - for standard input
    file: PathBuf,
    /// Write to this file
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    subject: SubjectFlags,
    /// Keep a candidate if this shell command exits with status 0
    ///
    /// As with C-Reduce, it runs in an empty folder that holds the candidate under FILE's name. The
    /// candidate is also its standard input and, if CMD is just a script, that script's argument.
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
}

fn run(registered: Registered<'_>, matches: &ArgMatches) -> Result<Status, Failure> {
    let arguments = Arguments::from_arg_matches(matches)?;
    let named =
        arguments.subject.subject(registered, matches, ("--test", arguments.test.is_some()))?;
    let module = Input::read(&arguments.file)?.source().parse(registered.context)?;
    let campaign = arguments.subject.campaign()?;
    let (reduced, text) = match named {
        Some(Named { subject, command }) => {
            let mut finding = match campaign.test(&subject, &module) {
                Err(finding) => finding,
                Ok(true) => {
                    return Err("the file does not fail: it computes the same afterwards"
                        .to_owned()
                        .into());
                }
                Ok(false) => {
                    return Err("the file does not fail: it is unchanged, or cannot be checked"
                        .to_owned()
                        .into());
                }
            };
            finding.command = Some(command);
            (finding.program.clone(), finding.to_string())
        }
        None => {
            let reduced = reduce_by_test(&arguments, &module, &campaign.stop)?;
            let text = reduced.to_string();
            (reduced, text)
        }
    };
    write_output(&arguments.output, |output| Ok(output.write_all(text.as_bytes())?))?;
    say(format_args!("reduced from {} to {} ops", module.ops().count(), reduced.ops().count()));
    Ok(Status::Fine)
}

/// `line` for another folder: with the full path of its script, and with `file` if it has no more.
fn relocated(line: &str, file: &str) -> String {
    let (script, rest) = match Path::new(line).is_file() {
        true => (line, &*quoted(&format!("./{file}"))),
        false => line.split_once(' ').unwrap_or((line, "")),
    };
    match std::path::absolute(script).ok().filter(|path| path.is_file()) {
        Some(path) => format!("{} {rest}", quoted(&path.to_string_lossy())),
        None => line.into(),
    }
}

fn reduce_by_test(
    arguments: &Arguments,
    module: &Module,
    stop: &AtomicBool,
) -> Result<Module, Failure> {
    let name = arguments.file.file_name().filter(|&name| name != "-");
    let name = name.map_or("input.mlir".into(), |name| name.to_string_lossy());
    let line = relocated(arguments.test.as_deref().unwrap_or_default(), &name);
    let test = |candidate: &Module| {
        let (folder, text) = (tempfile::tempdir()?, candidate.to_string());
        fs::write(folder.path().join(&*name), &text)?;
        let line = format!("cd {} || exit; {line}", quoted(&folder.path().to_string_lossy()));
        arguments.subject.command(line).run_until(&text, stop)
    };
    test(module).map_err(|error| {
        format!("the file is not interesting: in an empty folder with a copy of {name}, the test {error}")
    })?;
    Ok(reduce_in_batches(module, 1, |candidates| match test(&candidates[0]) {
        Err(CommandError::Cancelled) => None,
        outcome => Some(vec![outcome.is_ok()]),
    }))
}
