use std::sync::atomic::AtomicBool;
use std::time::Duration;

use loopwright::check::{CommandError, ShellCommand};

#[test]
fn pipes_more_text_than_a_pipe_holds() {
    let text = "ü $HOME `line`\n".repeat(50_000);
    assert_eq!(ShellCommand::new("cat | cat").run(&text).unwrap(), text);
    assert_eq!(ShellCommand::new("echo unread").run(&text).unwrap(), "unread\n");
}

#[test]
fn a_failure_carries_the_status_and_the_message() {
    let error = ShellCommand::new("echo broken >&2; exit 4").run("").unwrap_err();
    assert_eq!(error.to_string(), "failed (exit status: 4):\nbroken");
}

#[test]
fn keeps_to_its_limits() {
    let slow =
        ShellCommand { time_limit: Duration::from_millis(50), ..ShellCommand::new("sleep 60") };
    assert!(matches!(slow.run(""), Err(CommandError::TimedOut(_))));
    let loud = ShellCommand { output_limit: 1000, ..ShellCommand::new("yes") };
    assert!(matches!(loud.run(""), Err(CommandError::TooMuchOutput(1000))));
    let cancelled = ShellCommand::new("sleep 60").run_until("", &AtomicBool::new(true));
    assert!(matches!(cancelled, Err(CommandError::Cancelled)));
}

#[test]
fn kills_what_the_command_left_behind() {
    // The output stays open, past the time limit, unless the sleeper is killed.
    assert_eq!(ShellCommand::new("sleep 100 & echo done").run("").unwrap(), "done\n");
}

#[test]
fn output_up_to_the_limit_is_kept() {
    assert_eq!(ShellCommand::new("cat").output_limit, 256 * 1024 * 1024);
    let exact = ShellCommand { output_limit: 3, ..ShellCommand::new("cat") };
    assert_eq!(exact.run("abc").unwrap(), "abc");
    assert!(matches!(exact.run("abcd"), Err(CommandError::TooMuchOutput(3))));
}

#[test]
fn a_command_that_is_given_up_does_not_run_on() {
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("given-up.pid");
    let command = ShellCommand::new(format!("echo $$ > '{}'; exec yes", file.display()));
    assert!(ShellCommand { output_limit: 9, ..command }.run("").is_err());
    let id = std::fs::read_to_string(file).unwrap();
    assert!(ShellCommand::new(format!("kill -0 {id}")).run("").is_err());
}
