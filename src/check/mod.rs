//! Checks that a transformed module behaves as the original does, by running both.

mod command;

pub use command::{CommandError, ShellCommand};
